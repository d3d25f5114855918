/* test_groups.c: groups that travel as the active bits of the entity that stands for them. */
#include "test/net/lan.h"

enum { BRICKS = 10000, CAPSTONES = 77 };

/* A wall stands for a group of bricks in two tables. */
typedef struct Wall {
    uint32_t bricks;
    ash_group group;
} Wall;

ASH_COMPONENT(Wall, ASH_REPLICATED, ASH_FIELD(Wall, bricks), ASH_FIELD(Wall, group));
ASH_TAG(Brick, 0);
ASH_TAG(Capstone, 0);

static void lay_bricks(ash_world *world, ash_entity entity, ash_entity *bricks) {
    const ash_group group = ash_group_create(world);
    const uint32_t plain = ash_get(world, entity, Wall)->bricks - CAPSTONES;
    const ash_spawn_desc low = {
        .values = ASH_VALUES(ASH_DEFAULT(Brick)), .group = group, .count = plain};
    const ash_spawn_desc high = {.values = ASH_VALUES(ASH_DEFAULT(Brick), ASH_DEFAULT(Capstone)),
                                 .group = group,
                                 .count = CAPSTONES};

    assert_ok(ash_spawn_many(world, &low, bricks));
    assert_ok(ash_spawn_many(world, &high, bricks ? bricks + plain : NULL));
    ash_edit(world, entity, Wall)->group = group;
}

static ash_group group_of(void *user, ash_world *world, ash_entity entity) {
    const Wall *wall = ash_get(world, entity, Wall);
    (void)user;
    return wall ? wall->group : ASH_DEFAULT_GROUP;
}

typedef struct scene {
    lan *net;
    guest *who;
    ash_entity wall;
    ash_entity bricks[BRICKS];
    ash_entity copies[BRICKS]; /* The last client's. */
    uint32_t calls;            /* Of its listener. */
    uint32_t rows_heard;
} scene;

static ash_status build_copy(ash_channel *channel, ash_entity entity, ash_error *err) {
    const Wall *wall = ash_get(channel->world, entity, Wall);
    scene *self = channel->user;
    (void)err;

    if (wall && !wall->group.bits) {
        lay_bricks(channel->world, entity, self->copies);
    }
    return ASH_OK;
}

static void hear_fall(ash_iter *it) {
    scene *self = it->user;
    self->calls++;
    self->rows_heard += it->rows.count;
}

static void install_walls(ash_world *world) {
    assert_ok(ash_register(world, ASH_ID(Wall), NULL));
}

static scene *begin(ash_link_desc link, bool with_bricks) {
    scene *self = test_calloc(1, sizeof *self);
    const ash_adapter walls = {.name = "walls",
                               .user = self,
                               .group = group_of,
                               .group_rows = ASH_ID(Brick),
                               .applied = build_copy};

    self->net = lan_create(
        &(lan_desc){.link = link, .protocol.adapters = {walls}, .install = install_walls});
    self->wall = ash_spawn_with(self->net->world, ASH_VALUE(Wall, {.bricks = BRICKS}));
    if (with_bricks) {
        lay_bricks(self->net->world, self->wall, self->bricks);
    }
    self->who = lan_add(self->net);
    return self;
}

static void expect_same_bricks(const scene *self) {
    for (uint32_t i = 0; i < BRICKS; i++) {
        assert_true(ash_active(self->who->world, self->copies[i]) ==
                    ash_active(self->net->world, self->bricks[i]));
    }
}

static void end(scene *self) {
    lan_finish(self->net);
    expect_same_bricks(self);
    lan_destroy(self->net);
    test_free(self);
}

static void set_bricks(const scene *self, uint32_t first, uint32_t count, bool active) {
    for (uint32_t i = first; i < first + count && i < BRICKS; i++) {
        assert_ok(ash_set_active(self->net->world, self->bricks[i], active));
    }
}

static uint64_t cost_of_settling(const scene *self) {
    const uint64_t before = lan_seat(self->who)->traffic.payload_sent;
    lan_settle(self->net);
    expect_same_bricks(self);
    return lan_seat(self->who)->traffic.payload_sent - before;
}

static void a_wipe_a_hit_and_noise_each_stay_within_their_bytes(void **state) {
    (void)state;
    scene *self = begin((ash_link_desc){0}, true);
    ash_rng rng = {1};

    for (uint32_t i = 0; i < BRICKS; i++) {
        set_bricks(self, i, 1, ash_rng_below(&rng, 2));
    }
    assert_in_range(cost_of_settling(self), 1250, 1270);

    set_bricks(self, 0, BRICKS, true);
    assert_in_range(cost_of_settling(self), 1, 16);

    for (uint32_t run = 0; run < 10; run++) {
        set_bricks(self, 5000 + run / 3 * 400 + run % 3 * 20, 3, false);
    }
    assert_in_range(cost_of_settling(self), 1, 48);

    set_bricks(self, 0, BRICKS, false);
    assert_in_range(cost_of_settling(self), 1, 16);
    end(self);
}

static void a_small_hit_on_a_ruin_is_still_small(void **state) {
    (void)state;
    scene *self = begin((ash_link_desc){0}, true);
    for (uint32_t i = 0; i < BRICKS; i += 3) {
        set_bricks(self, i, 1, false);
    }
    lan_settle(self->net);

    set_bricks(self, 4000, 2, false);
    set_bricks(self, 9000, 1, true);
    assert_in_range(cost_of_settling(self), 1, 20);
    end(self);
}

static void the_clients_listeners_hear_the_net_change_a_table_at_a_time(void **state) {
    (void)state;
    scene *self = begin((ash_link_desc){0}, true);
    const ash_listener_desc listener = {.name = "fall",
                                        .run = hear_fall,
                                        .on = ASH_ON_DEACTIVATE,
                                        .terms = {ASH_READ(Brick)},
                                        .user = self,
                                        .role = ASH_PRESENTATION};
    assert_ok(ash_listener_add(self->who->world, &listener, NULL));

    self->who->tap.deaf = true;
    set_bricks(self, BRICKS - 1000, 1000, false);
    lan_run(self->net, 6);
    set_bricks(self, BRICKS - 1000, 400, true);
    lan_run(self->net, 6);
    self->who->tap.deaf = false;
    lan_settle(self->net);
    lan_run(self->net, 2);

    assert_int_equal(self->calls, 2);
    assert_int_equal(self->rows_heard, 600);
    end(self);
}

static void a_group_that_comes_after_its_entity_is_noticed(void **state) {
    (void)state;
    scene *self = begin((ash_link_desc){0}, false);
    lay_bricks(self->net->world, self->wall, self->bricks);
    set_bricks(self, 100, 100, false);

    assert_in_range(cost_of_settling(self), 1, 20);
    end(self);
}

static void random_damage_and_repair_reach_a_late_joiner_over_a_bad_link(void **state) {
    (void)state;
    scene *self = begin((ash_link_desc)BAD_LINK, true);
    ash_rng rng = {2};

    for (uint32_t frame = 1; frame <= 600; frame++) {
        const uint32_t first =
            ash_rng_below(&rng, BRICKS) / (frame % 2 ? 1 : 64) * (frame % 2 ? 1 : 64);
        const uint32_t count = frame % 3 ? ash_rng_below(&rng, 9) : ash_rng_below(&rng, 4) * 64;
        set_bricks(self, first, count, ash_rng_below(&rng, 3) == 0);

        lan_run(self->net, 1);
        if (frame % 100 == 0) {
            lan_settle(self->net);
        }
    }

    self->who = lan_add(self->net);
    end(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wipe_a_hit_and_noise_each_stay_within_their_bytes),
        cmocka_unit_test(a_small_hit_on_a_ruin_is_still_small),
        cmocka_unit_test(the_clients_listeners_hear_the_net_change_a_table_at_a_time),
        cmocka_unit_test(a_group_that_comes_after_its_entity_is_noticed),
        cmocka_unit_test(random_damage_and_repair_reach_a_late_joiner_over_a_bad_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
