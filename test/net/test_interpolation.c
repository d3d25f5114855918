/* test_interpolation.c: the default blend, and delays of any length. */
#include "sim/base/motion.h"
#include "test/net/lan.h"

#include <math.h>

/* A rotation in each way that one can be described, and floats that are none. */
typedef struct Pose {
    float coarse[4];
    double wide[4];
    float joints[8];
    float w, x, y, z;
    float colour[4];
    float range;
} Pose;
ASH_COMPONENT(Pose, ASH_REPLICATED, ASH_FIELD_WITH(Pose, coarse, ASH_F32, NULL, 1.0F / 128),
              ASH_FIELD(Pose, wide), ASH_FIELD(Pose, joints), ASH_FIELD(Pose, w),
              ASH_FIELD(Pose, x), ASH_FIELD(Pose, y), ASH_FIELD(Pose, z), ASH_FIELD(Pose, colour),
              ASH_FIELD(Pose, range));

static void install(ash_world *world) {
    assert_ok(ash_register(world, ASH_ID(Pose), NULL));
}

static double half_radians(double degrees) {
    return degrees * acos(-1) / 360;
}

static Pose facing(double degrees, float red) {
    const float z = (float)sin(half_radians(degrees));
    const float w = (float)cos(half_radians(degrees));
    return (Pose){
        {0, 0, z, w}, {0, 0, z, w}, {0, 0, 0, 1, 0, 0, z, w}, w, 0, 0, z, {red, 0, 0, 1}, INFINITY,
    };
}

/* A rotation about z has a length of 1, and is no further from `middle` than `reach`. */
static void expect_near(double z, double w, double middle, double reach) {
    assert_true(fabs(hypot(z, w) - 1) < 0.01);
    const double likeness = z * sin(half_radians(middle)) + w * cos(half_radians(middle));
    assert_true(fabs(likeness) / hypot(z, w) >= cos(half_radians(reach + 1)));
}

static void rotations_turn_the_short_way_and_other_floats_go_straight(void **state) {
    (void)state;
    const struct {
        double from, to, middle, reach;
    } turns[] = {{179, -179, 180, 1}, {0, 120, 60, 60}, {10, 370, 10, 0}, {-100, 100, 180, 80}};

    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        lan *net = lan_create(&(lan_desc){.install = install});
        const ash_entity unit =
            ash_spawn_with(net->world, ASH_VALUE(Pose, facing(turns[i].from, 0)));
        guest *who = lan_connect(net, NULL);
        lan_join(who, &(ash_join_desc){.interpolated = {{ASH_ID(Pose), NULL}}});
        lan_run(net, 60);
        assert_ok(ash_set(net->world, unit, Pose, facing(turns[i].to, 1)));

        uint32_t blended = 0;
        for (int frame = 0; frame < 20; frame++) {
            lan_run(net, 1);
            Pose drawn;
            assert_true(ash_client_sample(who->client, lan_copy(who, unit), ASH_ID(Pose), &drawn));

            expect_near(drawn.coarse[2], drawn.coarse[3], turns[i].middle, turns[i].reach);
            expect_near(drawn.wide[2], drawn.wide[3], turns[i].middle, turns[i].reach);
            expect_near(drawn.joints[6], drawn.joints[7], turns[i].middle, turns[i].reach);
            expect_near(drawn.z, drawn.w, turns[i].middle, turns[i].reach);
            assert_true(drawn.colour[3] == 1 && drawn.range == INFINITY);
            blended += drawn.colour[0] > 0 && drawn.colour[0] < 1;
        }

        assert_true(blended >= 3);
        lan_destroy(net);
    }
}

ASH_STRUCT(Turret, (ash_vec3, mount), (ash_quat, aim));
ASH_STRUCT(Tank, (Turret, turrets, 2));
ASH_DEFINE(Turret, 0);
ASH_DEFINE(Tank, ASH_REPLICATED);

static void install_tanks(ash_world *world) {
    assert_ok(ash_motion_install(world, NULL, NULL));
    assert_ok(ash_register(world, ASH_ID(Tank), NULL));
}

static void a_transform_turns_from_an_unset_rotation_and_a_nested_one_turns_too(void **state) {
    (void)state;
    lan *net = lan_create(&(lan_desc){.install = install_tanks});
    const ash_entity tank =
        ash_spawn_with(net->world, ASH_VALUE(ash_transform, {.position = {1, 0, 0}}),
                       ASH_VALUE(Tank, {.turrets[1].aim = ash_quat_yaw(3.1F)}));
    guest *who = lan_connect(net, NULL);
    lan_join(who, &(ash_join_desc){
                      .interpolated = {{ASH_ID(ash_transform), NULL}, {ASH_ID(Tank), NULL}}});
    lan_run(net, 60);
    ash_edit(net->world, tank, ash_transform)->rotation = ash_quat_yaw(ASH_PI / 2);
    ash_edit(net->world, tank, Tank)->turrets[1].aim = ash_quat_yaw(-3.1F);

    uint32_t turning = 0;
    for (int frame = 0; frame < 20; frame++) {
        lan_run(net, 1);
        ash_transform hull;
        Tank guns;
        const ash_entity copy = lan_copy(who, tank);
        assert_true(ash_client_sample(who->client, copy, ASH_ID(ash_transform), &hull));
        assert_true(ash_client_sample(who->client, copy, ASH_ID(Tank), &guns));

        expect_near(guns.turrets[1].aim.z, guns.turrets[1].aim.w, 180, 3);
        if (hull.rotation.z != 0) {
            expect_near(hull.rotation.z, hull.rotation.w, 45, 45);
            turning += hull.rotation.z < 0.7F;
        }
    }

    assert_true(turning >= 3);
    lan_destroy(net);
}

static void steady_motion_is_drawn_steadily_at_any_delay(void **state) {
    (void)state;
    const uint32_t delays[] = {0, 21, 24, 60, 600};

    for (size_t i = 0; i < COUNT_OF(delays); i++) {
        lan *net = lan_create(&(lan_desc){.link.delay_ns = 50 * MILLISECOND});
        const ash_entity cart = ash_spawn_with(net->world, ASH_DEFAULT(Place));
        guest *who = lan_connect(net, NULL);

        /* An empty entry hides nothing after it. */
        lan_join(who, &(ash_join_desc){.interpolated[1] = {ASH_ID(Place), NULL},
                                       .interpolation_ticks = delays[i]});

        Place last = {0, 0};
        for (uint32_t frame = 0; frame < delays[i] + 400; frame++) {
            const float real = ++ash_edit(net->world, cart, Place)->x;
            lan_run(net, 1);

            Place shown = last;
            (void)ash_client_sample(who->client, lan_copy(who, cart), ASH_ID(Place), &shown);
            if (frame > delays[i] + 200) {
                assert_true(fabsf(shown.x - last.x - 1) < 0.1F);
                assert_in_range(real - shown.x, delays[i] + 1, delays[i] + 11);
            }
            last = shown;
        }
        lan_destroy(net);
    }
}

typedef struct drawing {
    uint32_t frozen;
    float longest_step;
    float lag; /* In the last frame. */
} drawing;

/* Moves the first cart by 1 every frame, and `count - 1` others every `every` frames. */
static drawing watch_carts(const guest *who, const ash_entity *carts, uint32_t count,
                           uint32_t every, uint32_t frames) {
    ash_world *world = who->lan->world;
    drawing seen = {0};
    Place last = {0, 0};

    for (uint32_t frame = 0; frame < frames; frame++) {
        for (uint32_t i = 0; i < count; i++) {
            if (i == 0 || (frame + i) % every == 0) {
                ash_edit(world, carts[i], Place)->x++;
            }
        }
        lan_run(who->lan, 1);

        Place shown;
        assert_true(ash_client_sample(who->client, lan_copy(who, carts[0]), ASH_ID(Place), &shown));
        seen.frozen += shown.x == last.x;
        seen.longest_step = frame ? fmaxf(seen.longest_step, shown.x - last.x) : 0;
        seen.lag = ash_get(world, carts[0], Place)->x - shown.x;
        last = shown;
    }
    return seen;
}

static void the_default_delay_follows_how_often_entities_arrive(void **state) {
    (void)state;
    static ash_entity carts[1400];
    const uint32_t counts[] = {200, 300, 400, 1400};

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        lan *net = lan_create(&(lan_desc){.link.delay_ns = 50 * MILLISECOND});
        for (uint32_t k = 0; k < counts[i]; k++) {
            carts[k] = ash_spawn_with(net->world, ASH_DEFAULT(Place));
        }
        guest *who = lan_connect(net, NULL);
        lan_join(who, &(ash_join_desc){.interpolated = {{ASH_ID(Place), NULL}}});
        lan_run(net, 120);

        /* A few entities that seldom change delay nothing. */
        assert_true(watch_carts(who, carts, 10, 60, 600).lag < 11);

        watch_carts(who, carts, counts[i], 1, 600);
        const drawing crowded = watch_carts(who, carts, counts[i], 1, 300);
        assert_int_equal(crowded.frozen, 0);
        assert_true(crowded.longest_step < 1.2F);

        assert_true(watch_carts(who, carts, 1, 1, 1200).lag < 11);
        lan_destroy(net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rotations_turn_the_short_way_and_other_floats_go_straight),
        cmocka_unit_test(a_transform_turns_from_an_unset_rotation_and_a_nested_one_turns_too),
        cmocka_unit_test(steady_motion_is_drawn_steadily_at_any_delay),
        cmocka_unit_test(the_default_delay_follows_how_often_entities_arrive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
