/* test_pushing.c: what a player sees, and hits, of a crate in front of their machine. */
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "sim/base/attachments.h"
#include "sim/physics/physics.h"
#include "test/net/lan.h"
#include "test/sim/machines/rig.h"

#include <math.h>

/* The player's controls, and a ray for both ends to cast against that player's view. */
ASH_STRUCT(Wish, (ash_controls, controls), (ash_vec3, point), (bool, casts));
ASH_DEFINE(Wish, 0);

enum { SECOND = 60 };

/* From the middle of the car to the middle of a crate that touches its bumper. */
#define TOUCHING (4.5F * 0.4F + 0.5F)

typedef struct yard {
    lan *net;
    guest *who;
    ash_entity car; /* These two are the server's. */
    ash_entity crate;
    Wish wish;
    uint32_t casts; /* On the server. */
    uint32_t hits;
} yard;

static yard the;

static void obey(ash_iter *it) {
    ash_controls *controls = ash_write(it, ash_controls);
    ASH_EACH_INPUT(it->world, Wish, input) {
        ASH_EACH(it, row) {
            controls[row] = ((const Wish *)input->value)->controls;
        }
    }
}

/* From the side, so that a pose from another time is missed. */
static void cast(ash_iter *it) {
    ASH_EACH_INPUT(it->world, Wish, input) {
        const Wish *wish = input->value;
        const ash_ray ray = {ash_vec3_add(wish->point, ash_vec3_make(0, 5, 0)), wish->point};
        const ash_hit_filter filter = {.only = the.crate, .seen_by = input->player};

        the.casts += wish->casts;
        the.hits += wish->casts && ash_cast_ray(it->world, &ray, &filter, NULL);
    }
}

static void install(ash_world *world) {
    const ash_system_desc systems[] = {
        {"obey", obey, .query.terms = {ASH_WRITE(ash_controls)}, .role = ASH_PREDICTED,
         .before = {"physics.step"}},
        {"cast", cast, .immediate = true, .before = {"physics.step"}},
    };

    assert_ok(ash_physics_install(world, NULL, NULL));
    assert_ok(ash_attachments_install(world, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(ash_system_add(world, &systems[i], NULL));
    }
}

static ash_vec3 drawn(ash_entity entity) {
    ash_transform pose;
    assert_true(ash_client_sample(the.who->client, lan_copy(the.who, entity), ASH_ID(ash_transform),
                                  &pose));
    return pose.position;
}

static void play(guest *who) {
    the.wish.point = drawn(the.crate);
    assert_ok(ash_client_submit(who->client, Wish, the.wish));
}

/* Sets off towards a crate 12 m ahead, at a round trip of 100 ms. */
static void begin(float kilograms, const ash_component *predicted) {
    the = (yard){0};
    the.net = lan_create(&(lan_desc){
        .link.delay_ns = 50 * MILLISECOND,
        .protocol = {.inputs = {ASH_ID(Wish)},
                     .adapters = {ash_players_adapter(predicted), ash_machines_adapter()}},
        .install = install});
    the.who = lan_add(the.net);

    ash_world *world = the.net->world;
    const rig_model model = rig_car();
    const ash_machine_desc car = {.blueprint = rig_load(world, &model),
                                  .block_size = 0.4F,
                                  .player = the.who->info->self.player,
                                  .position = {0, 0, 0.3F},
                                  .values =
                                      ASH_VALUES(ASH_DEFAULT(ash_body), ASH_DEFAULT(ash_controls),
                                                 ASH_VALUE(ash_mass, {400}))};
    the.car = ash_pool_take(world, &car, NULL);
    the.crate = ash_spawn_with(
        world, ASH_DEFAULT(ash_body), ASH_VALUE(ash_solid, {{0.5F, 0.9F, 0.7F}}),
        ASH_VALUE(ash_mass, {kilograms}), ASH_VALUE(ash_transform, {.position = {12, 0, 0.7F}}));
    lan_run(the.net, 2 * SECOND);

    the.who->play = play;
    the.wish.controls.throttle = 1;
}

static float speed_of(ash_entity entity) {
    return ash_get(the.net->world, entity, ash_velocity)->linear.x;
}

/* The client's physics ignores the light crate, and cannot move the heavy one. */
static void a_pushed_crate_is_drawn_at_the_bumper_and_moves_evenly(void **state) {
    (void)state;
    const float masses[] = {40, 150};

    for (size_t i = 0; i < COUNT_OF(masses); i++) {
        begin(masses[i], ASH_ID(ash_controls));
        float least_gap = FLT_MAX;
        float longest_step = 0;
        float shortest_step = 0;

        for (uint32_t frame = 0; frame < 6 * SECOND; frame++) {
            const float from = drawn(the.crate).x;
            lan_run(the.net, 1);

            least_gap = fminf(least_gap, drawn(the.crate).x - drawn(the.car).x - TOUCHING);
            longest_step = fmaxf(longest_step, drawn(the.crate).x - from);
            shortest_step = fminf(shortest_step, drawn(the.crate).x - from);
        }

        assert_true(speed_of(the.crate) > 5);
        assert_true(least_gap > -0.2F);
        assert_true(drawn(the.crate).x - drawn(the.car).x - TOUCHING < 0.3F);
        assert_true(shortest_step > -0.05F && longest_step < 0.4F);
        lan_finish(the.net);
        lan_destroy(the.net);
    }
}

static void expect_hits_where_drawn(uint32_t frames) {
    the.wish.casts = true;
    lan_run(the.net, frames);

    assert_true(speed_of(the.crate) > 5);
    assert_true(the.casts > frames / 2);
    assert_int_equal(the.hits, the.casts);
}

static void a_pushed_crate_is_hit_where_it_is_drawn(void **state) {
    (void)state;
    const ash_component *const predicted[] = {ASH_ID(ash_controls), NULL};

    for (size_t i = 0; i < COUNT_OF(predicted); i++) {
        begin(150, predicted[i]);
        lan_run(the.net, 5 * SECOND);
        expect_hits_where_drawn(2 * SECOND);
        lan_destroy(the.net);
    }
}

static void a_crate_that_slides_past_is_hit_where_it_is_drawn_at_every_distance(void **state) {
    (void)state;
    begin(150, ASH_ID(ash_controls));
    ash_world *world = the.net->world;
    the.wish.controls = (ash_controls){.brake = 1};

    ash_edit(world, the.crate, ash_transform)->position = ash_vec3_make(-30, -3, 0.7F);
    assert_ok(ash_set(world, the.crate, ash_material, {0}));
    assert_ok(ash_set(world, the.crate, ash_velocity, {.linear = {10, 0, 0}}));
    lan_run(the.net, SECOND);

    expect_hits_where_drawn(4 * SECOND);
    assert_true(drawn(the.crate).x > 15);
    lan_destroy(the.net);
}

static void what_is_attached_to_a_pushed_crate_is_drawn_on_it(void **state) {
    (void)state;
    begin(150, ASH_ID(ash_controls));
    const ash_entity flag =
        ash_spawn_with(the.net->world, ASH_VALUE(ash_attachment, {.position = {0, 0, 1}}));
    assert_ok(ash_set_parent(the.net->world, flag, the.crate));
    lan_run(the.net, SECOND);

    for (uint32_t frame = 0; frame < 5 * SECOND; frame++) {
        lan_run(the.net, 1);
        assert_true(fabsf(ash_vec3_distance(drawn(flag), drawn(the.crate)) - 1) < 0.05F);
    }
    lan_destroy(the.net);
}

static void a_pushed_crate_that_is_teleported_never_falls_back_into_the_machine(void **state) {
    (void)state;
    begin(150, ASH_ID(ash_controls));
    lan_run(the.net, 6 * SECOND);
    ash_edit(the.net->world, the.crate, ash_transform)->position.x += 100;

    for (uint32_t frame = 0; frame < SECOND; frame++) {
        lan_run(the.net, 1);
        assert_true(drawn(the.crate).x - drawn(the.car).x - TOUCHING > -0.2F);
    }
    assert_true(drawn(the.crate).x - drawn(the.car).x > 50);
    lan_destroy(the.net);
}

static void a_crate_that_falls_nearby_is_never_drawn_in_the_ground(void **state) {
    (void)state;
    begin(150, ASH_ID(ash_controls));
    the.wish.controls = (ash_controls){.brake = 1};
    ash_edit(the.net->world, the.crate, ash_transform)->position = ash_vec3_make(3.5F, 0, 9);
    float lowest = FLT_MAX;

    for (uint32_t frame = 0; frame < 3 * SECOND; frame++) {
        lan_run(the.net, 1);
        lowest = fminf(lowest, drawn(the.crate).z);
    }
    assert_true(lowest > 0.6F && drawn(the.crate).z < 0.8F);
    lan_destroy(the.net);
}

static void a_static_body_is_drawn_where_it_is_whatever_its_velocity(void **state) {
    (void)state;
    begin(150, ASH_ID(ash_controls));
    the.wish.controls = (ash_controls){.brake = 1};
    const ash_entity belt = ash_spawn_with(
        the.net->world, ASH_VALUE(ash_body, {.type = ASH_STATIC}),
        ASH_VALUE(ash_solid, {{1, 1, 1}}), ASH_VALUE(ash_transform, {.position = {0, 3, 1}}),
        ASH_VALUE(ash_velocity, {.linear = {4, 0, 0}}));
    lan_run(the.net, SECOND);

    assert_true(fabsf(drawn(belt).x) < 0.01F);
    lan_destroy(the.net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pushed_crate_is_drawn_at_the_bumper_and_moves_evenly),
        cmocka_unit_test(a_pushed_crate_is_hit_where_it_is_drawn),
        cmocka_unit_test(a_crate_that_slides_past_is_hit_where_it_is_drawn_at_every_distance),
        cmocka_unit_test(what_is_attached_to_a_pushed_crate_is_drawn_on_it),
        cmocka_unit_test(a_pushed_crate_that_is_teleported_never_falls_back_into_the_machine),
        cmocka_unit_test(a_crate_that_falls_nearby_is_never_drawn_in_the_ground),
        cmocka_unit_test(a_static_body_is_drawn_where_it_is_whatever_its_velocity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
