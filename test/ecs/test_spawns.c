/* test_spawns.c: single spawns of every shape against ash_spawn_many, reserving room, and emptying
 * a whole table. */
#include "test/ecs/fixture.h"

/* ---- Shapes ---- */

enum { GROUPS = 3 };

/* One of two worlds that get the same calls, but for the one that spawns. */
typedef struct twin {
    ash_world *world;
    bool one_by_one;
    ash_rng rng;
    ash_group groups[GROUPS];
    ash_descriptor descriptor;
    ash_entity last;
} twin;

static void ignore(ash_iter *it) {
    (void)it;
}

static twin open_twin(bool one_by_one) {
    twin self = {fixture_world(NULL), one_by_one, .rng = {7}};
    const ash_descriptor_desc desc = {
        .name = "brute", .values = ASH_VALUES(ASH_VALUE(Health, {77}), ASH_DEFAULT(Marked))};

    self.descriptor = ash_descriptor_add(self.world, &desc, NULL);
    for (uint32_t i = 1; i < GROUPS; i++) {
        self.groups[i] = ash_group_create(self.world);
    }
    return self;
}

static void spawn_something(twin *self) {
    const uint32_t number = ash_rng_below(&self->rng, 1000);
    const ash_value choices[] = {ASH_VALUE(Health, {(int32_t)number}),
                                 ASH_VALUE(Position, {(float)number, 1}),
                                 ASH_VALUE(Target, {self->last}),
                                 ASH_VALUE(Waypoint, {3}),
                                 ASH_DEFAULT(Label),
                                 ASH_DEFAULT(Health),
                                 ASH_DEFAULT(Enemy),
                                 ASH_DEFAULT(Marked)};

    ash_value values[2];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = choices[ash_rng_below(&self->rng, COUNT_OF(choices))];
    }

    const ash_spawn_desc desc = {.descriptor = {number % 3 ? 0 : self->descriptor.bits},
                                 .values = {values, ash_rng_below(&self->rng, 3)},
                                 .group = self->groups[number % 4 % GROUPS],
                                 .count = 1};
    if (self->one_by_one) {
        self->last = ash_spawn(self->world, &desc);
    } else {
        assert_ok(ash_spawn_many(self->world, &desc, &self->last));
    }
    assert_true(ash_alive(self->world, self->last));
}

/* Does what could leave a shape pointing at the wrong place. */
static void disturb(twin *self, uint32_t round) {
    ash_world *world = self->world;

    if (round % 5 == 0) {
        assert_ok(ash_group_destroy(world, self->groups[1]));
        assert_false(ash_spawn(world, &(ash_spawn_desc){.group = self->groups[1]}).bits);
        self->groups[1] = ash_group_create(world);
    }
    if (round % 15 == 0) {
        assert_ok(ash_compact(world));
    }
    if (round == 22) {
        add_listener(world, "ear", ignore, ASH_ON_ADD, .terms = {ASH_READ(Health)});
    }
}

static uint64_t play_round(twin *self, uint32_t round) {
    if (round % 2) {
        ash_defer(self->world);
    }
    for (uint32_t i = 0; i < 300; i++) {
        spawn_something(self);
        if (i % 7 == 0) {
            assert_ok(ash_despawn(self->world, self->last));
        }
    }
    if (round % 2) {
        assert_ok(ash_flush(self->world, NULL));
    }

    disturb(self, round);
    return ash_hash(self->world);
}

static void a_single_spawn_of_any_shape_equals_a_bulk_spawn_of_one(void **state) {
    (void)state;
    twin single = open_twin(true);
    twin bulk = open_twin(false);

    for (uint32_t round = 1; round <= 40; round++) {
        assert_int_equal(play_round(&single, round), play_round(&bulk, round));
    }
    assert_int_equal(cold_hash(single.world), ash_hash(bulk.world));

    ash_world_destroy(single.world);
    ash_world_destroy(bulk.world);
}

static void a_queued_spawn_is_dropped_with_its_group(void **state) {
    ash_world *world = *state;
    const ash_spawn_desc desc = {.values = ASH_VALUES(ASH_DEFAULT(Health)),
                                 .group = ash_group_create(world)};
    ash_spawn(world, &desc);

    ash_defer(world);
    assert_ok(ash_group_destroy(world, desc.group));
    const ash_entity late = ash_spawn(world, &desc);
    assert_true(ash_alive(world, late));
    assert_ok(ash_flush(world, NULL));

    assert_false(ash_alive(world, late));
    assert_int_equal(ash_world_stats(world).entities, 0);
}

/* ---- Reserving ---- */

enum { CROWD = 10000, VOLLEY = 100 };

static const Waypoint path[3] = {{1}, {2}, {3}};
static const ash_value soldier[] = {ASH_DEFAULT(Health), ASH_DEFAULT(Target), ASH_DEFAULT(Enemy),
                                    ASH_ARRAY(Waypoint, path, 3)};

static void reserved_room_is_not_state_and_fills_with_no_allocation(void **state) {
    (void)state;
    test_heap heap = {.calls = 0};
    ash_world *world =
        fixture_world(&(ash_world_desc){.allocator = test_allocator(&heap), .checkpoints = 1});
    ash_spawn_desc desc = {.values = {soldier, COUNT_OF(soldier)}, .count = VOLLEY};
    add_listener(world, "ear", ignore, ASH_ON_ADD, .terms = {ASH_READ(Health)});
    assert_ok(ash_spawn_many(world, &desc, NULL));
    assert_ok(ash_checkpoint(world, NULL));

    const uint64_t before = ash_hash(world);
    desc.count = CROWD;
    assert_ok(ash_reserve(world, &desc, NULL));
    assert_int_equal(cold_hash(world), before);
    assert_ok(ash_restore(world, 0, NULL, NULL));
    assert_int_equal(cold_hash(world), before);
    assert_ok(ash_checkpoint(world, NULL));

    const size_t calls = heap.calls;
    for (desc.count = VOLLEY; ash_world_stats(world).entities < VOLLEY + CROWD;) {
        assert_ok(ash_spawn_many(world, &desc, NULL));
        assert_ok(ash_checkpoint(world, NULL));
    }
    assert_int_equal(heap.calls, calls);
    ash_world_destroy(world);
}

static void reserving_refuses_what_could_not_be_spawned(void **state) {
    (void)state;
    ash_world *world = fixture_world(&(ash_world_desc){.max_entities = 10});
    ash_error err;

    assert_int_equal(ash_reserve(world, &(ash_spawn_desc){.count = 11}, &err), ASH_LIMIT);
    assert_string_equal(err.message, "reserving room for 11 entities: limit reached");
    assert_int_equal(ash_reserve(world, &(ash_spawn_desc){.group = {9}}, &err), ASH_STALE);
    assert_contains(err.message, "its group or its descriptor is gone");
    assert_int_equal(ash_reserve(world, NULL, &err), ASH_INVALID);

    ash_defer(world);
    assert_int_equal(ash_reserve(world, &(ash_spawn_desc){.count = 1}, &err), ASH_INVALID);
    assert_ok(ash_flush(world, NULL));
    ash_world_destroy(world);
}

/* ---- Destroying a group ---- */

/* A group of 300 entities, a third of them inactive, in a world that has been hashed. */
static ash_world *world_with_a_crowd(ash_group *group, ash_entity crowd[300]) {
    ash_world *world = fixture_world(NULL);
    *group = ash_group_create(world);
    spawn_numbered(world, *group, 300, crowd);

    for (uint32_t i = 0; i < 300; i += 3) {
        assert_ok(ash_set_active(world, crowd[i], false));
    }
    assert_ok(ash_step(world, NULL));
    (void)ash_hash(world);
    return world;
}

static void destroying_a_group_equals_despawning_its_members_last_first(void **state) {
    (void)state;

    for (uint32_t marked = 0; marked < 2; marked++) {
        ash_group group;
        ash_entity crowd[300];
        ash_world *worlds[] = {world_with_a_crowd(&group, crowd),
                               world_with_a_crowd(&group, crowd)};

        for (size_t i = COUNT_OF(crowd); i-- > 0;) {
            assert_ok(ash_despawn(worlds[0], crowd[i]));
        }
        if (marked) {
            assert_ok(ash_set_id(worlds[1], crowd[7], ASH_ID(Marked), NULL));
        }

        /* The next group takes the slot, and so the table and its active bits. */
        for (size_t i = 0; i < COUNT_OF(worlds); i++) {
            assert_ok(ash_group_destroy(worlds[i], group));
            assert_int_equal(visit_terms(worlds[i], ASH_READ(Health)).count, 0);

            spawn_numbered(worlds[i], ash_group_create(worlds[i]), 100, NULL);
            assert_int_equal(visit_terms(worlds[i], ASH_READ(Health)).count, 100);
        }
        assert_int_equal(ash_hash(worlds[1]), cold_hash(worlds[0]));
        ash_world_destroy(worlds[0]);
        ash_world_destroy(worlds[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_single_spawn_of_any_shape_equals_a_bulk_spawn_of_one),
        world_test(a_queued_spawn_is_dropped_with_its_group),
        cmocka_unit_test(reserved_room_is_not_state_and_fills_with_no_allocation),
        cmocka_unit_test(reserving_refuses_what_could_not_be_spawned),
        cmocka_unit_test(destroying_a_group_equals_despawning_its_members_last_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
