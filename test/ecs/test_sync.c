/* test_sync.c: the sync test passes a sound game, and finds each planted fault. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

static void fire_wildly(void *user, ash_world *world) {
    ++*(int *)user;
    assert_ok(ash_submit(world, 1, Salvo, {.damage = 200}));
}

static void a_sound_game_passes_and_ends_as_it_would_have(void **state) {
    (void)state;
    ash_world *tested = harbour_world(NULL, 0);
    ash_world *plain = harbour_world(NULL, 40);
    int wrong_ticks = 0;

    for (int tick = 0; tick < 40; tick++) {
        assert_ok(harbour_submit(tested));
        assert_ok(
            ash_sync_test(tested, &(ash_sync_test_desc){3, fire_wildly, &wrong_ticks}, NULL, NULL));
    }
    assert_int_equal(ash_hash(tested), ash_hash(plain));
    assert_int_equal(wrong_ticks, 120);
    ash_world_destroy(tested);
    ash_world_destroy(plain);
}

static void walk(ash_iter *it) {
    ash_write(it, Position)->x += 1;
}

/* Puts the suspect between two innocent systems, and returns what the sync test finds. */
static ash_difference find_fault(ash_world *world, ash_system_desc suspect, const char *lead) {
    suspect.name = "suspect";
    ash_spawn_with(world, ASH_DEFAULT(Position));
    add_system(world, .name = "before", .run = walk, .query.terms = {ASH_WRITE(Position)});
    assert_ok(ash_system_add(world, &suspect, NULL));
    add_system(world, .name = "after", .run = walk, .query.terms = {ASH_WRITE(Position)});

    ash_difference found;
    ash_error err = {ASH_OK, ""};
    while (ash_tick(world) < 10 && err.status == ASH_OK) {
        (void)ash_sync_test(world, NULL, &found, &err);
    }
    assert_int_equal(err.status, ASH_DESYNC);
    assert_contains(err.message, lead);
    assert_string_equal(found.system, "suspect");
    return found;
}

static void count_outside(ash_iter *it) {
    if (ash_tick(it->world) == 4) {
        ash_write(it, Health)->hp = ++*(int32_t *)it->user;
    }
}

static void state_kept_outside_the_world_is_found(void **state) {
    int32_t counter = 0;
    const ash_entity entity = spawn_health(*state, 0);
    const ash_difference found =
        find_fault(*state,
                   (ash_system_desc){
                       .run = count_outside, .user = &counter, .query.terms = {ASH_WRITE(Health)}},
                   "a second run differs");

    assert_int_equal(found.tick, 4);
    assert_same(found.entity, entity);
    assert_string_equal(found.component, "Health");
    assert_string_equal(found.field, "hp");
    assert_string_not_equal(found.first, found.second);
}

static void act_only_once(ash_iter *it) {
    if (!*(bool *)it->user) {
        spawn_health(it->world, 1);
    }
    *(bool *)it->user = true;
}

static void a_system_that_does_nothing_the_second_time_is_found(void **state) {
    bool done = false;
    const ash_difference found = find_fault(
        *state, (ash_system_desc){.run = act_only_once, .user = &done}, "a second run differs");

    assert_string_equal(found.component, "(entity)");
}

static void write_through_read(ash_iter *it) {
    ((Health *)ash_read(it, Health))[1].hp++;
}

static void a_write_through_a_read_pointer_is_found(void **state) {
    ash_entity pair[2];
    spawn_numbered(*state, ASH_DEFAULT_GROUP, 2, pair);
    const ash_difference found = find_fault(
        *state, (ash_system_desc){.run = write_through_read, .query.terms = {ASH_READ(Health)}},
        "a write bypassed the stamps");

    assert_same(found.entity, pair[1]);
    assert_string_equal(found.field, "hp");
}

static void write_through_kept_pointer(ash_iter *it) {
    ((Waypoint *)it->user)[1].x++;
}

static void a_write_through_a_kept_buffer_pointer_is_found(void **state) {
    const Waypoint path[2] = {{0}};
    ash_spawn_with(*state, ASH_ARRAY(Waypoint, path, 2));
    const ash_entity entity = ash_spawn_with(*state, ASH_ARRAY(Waypoint, path, 2));
    const ash_difference found =
        find_fault(*state,
                   (ash_system_desc){.run = write_through_kept_pointer,
                                     .user = ash_buffer_edit(*state, entity, Waypoint, NULL)},
                   "a write bypassed the stamps");

    assert_same(found.entity, entity);
    assert_string_equal(found.field, "[1].x");
}

static void a_hosts_write_through_a_kept_pointer_is_found(void **state) {
    ash_world *world = *state;
    Health *kept = ash_edit(world, spawn_health(world, 1), Health);
    ash_error err;
    run_ticks(world, 1);
    assert_ok(ash_checkpoint(world, NULL));

    kept->hp = 2;
    assert_int_equal(ash_sync_test(world, NULL, NULL, &err), ASH_DESYNC);
    assert_contains(err.message, "a write before this tick bypassed the stamps");
}

static void forget_route(ash_world *world, void *self) {
    (void)world;
    *(bool *)self = false;
}

static const ash_extension route_cache = {
    .name = "routes", .size = sizeof(bool), .forget = forget_route};

static void move_once_the_route_is_cached(ash_iter *it) {
    bool *cached = ash_extension_get(it->world, &route_cache);
    ash_write(it, Health)->hp += *cached;
    *cached = true;
}

static void a_result_that_depends_on_a_cache_is_found(void **state) {
    spawn_health(*state, 0);
    assert_non_null(ash_extension_add(*state, &route_cache));
    const ash_difference found = find_fault(
        *state,
        (ash_system_desc){.run = move_once_the_route_is_cached, .query.terms = {ASH_WRITE(Health)}},
        "a second run differs");

    assert_int_equal(found.tick, 1);
}

static void score_changes(ash_iter *it) {
    ash_edit(it->world, ASH_WORLD, Score)->points += it->rows.count;
}

static void a_result_that_depends_on_changed_only_is_found(void **state) {
    spawn_health(*state, 0);
    assert_ok(ash_add(*state, ASH_WORLD, Score));
    const ash_difference found = find_fault(
        *state, (ash_system_desc){.run = score_changes, .query.terms = {ASH_CHANGED(Health)}},
        "a second run differs");

    assert_string_equal(found.field, "points");
}

static void nudge_through_read(ash_iter *it) {
    ((Position *)ash_read(it, Position))->y += 1;
}

static void an_unstamped_write_is_found_on_a_page_that_other_systems_stamp(void **state) {
    const ash_difference found = find_fault(
        *state, (ash_system_desc){.run = nudge_through_read, .query.terms = {ASH_READ(Position)}},
        "a write bypassed the stamps");

    assert_int_equal(found.tick, 0);
    assert_string_equal(found.component, "Position");
}

static void spawn_a_boss_once(ash_iter *it) {
    if (!*(bool *)it->user && ash_tick(it->world) == 5) {
        *(bool *)it->user = true;
        spawn_health(it->world, 1);
    }
}

static void a_flag_that_a_wrong_tick_uses_up_is_found(void **state) {
    bool done = false;
    ash_error err;
    add_task(*state, "boss", spawn_a_boss_once, &done);
    run_sync_ticks(*state, 5);

    assert_int_equal(ash_sync_test(*state, NULL, NULL, &err), ASH_DESYNC);

    assert_contains(err.message, "in ticks 4 to 5, a second run differs");
    run_sync_ticks(*state, 2);
}

static void the_hosts_checkpoints_are_neither_replaced_nor_evicted(void **state) {
    (void)state;

    for (uint32_t kept = 1; kept <= 3; kept++) {
        ash_world *world = harbour_world(&(ash_world_desc){.checkpoints = kept}, 0);
        uint64_t hashes[3];

        for (uint32_t i = 0; i < kept; i++) {
            hashes[i] = ash_hash(world);
            assert_ok(ash_checkpoint(world, NULL));
            assert_true(ash_spawn_with(world, ASH_DEFAULT(Position)).bits);

            for (uint32_t tick = 0; tick < 12; tick++) {
                assert_ok(harbour_submit(world));
                run_sync_ticks(world, 1);
            }
        }

        assert_int_equal(ash_restore(world, ash_tick(world) - 1, NULL, NULL), ASH_NOT_FOUND);
        for (uint64_t i = kept; i-- > 0;) {
            assert_ok(ash_restore(world, 12 * i, NULL, NULL));
            assert_int_equal(ash_hash(world), hashes[i]);
            assert_int_equal(cold_hash(world), hashes[i]);
        }
        ash_world_destroy(world);
    }
}

static void confirm_everything(void *user, ash_world *world) {
    (void)user;
    ash_confirm(world, ash_tick(world));
}

static void keep_everything(void *user, ash_world *world) {
    (void)user;
    assert_ok(ash_checkpoint(world, NULL));
}

static void a_hook_that_loses_the_way_back_fails_the_tick(void **state) {
    (void)state;
    const ash_sync_test_desc descs[] = {{4, confirm_everything, NULL}, {4, keep_everything, NULL}};

    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        ash_world *world = harbour_world(&(ash_world_desc){.checkpoints = 2}, 0);
        ash_bytes save = save_of(world);
        for (uint32_t tick = 0; tick < 2; tick++) {
            assert_ok(ash_checkpoint(world, NULL));
            run_ticks(world, 1);
        }

        assert_int_equal(ash_sync_test(world, &descs[i], NULL, NULL), ASH_NOT_FOUND);
        assert_int_equal(ash_step(world, NULL), ASH_INVALID);

        assert_ok(load_bytes(world, &save, NULL));
        run_sync_ticks(world, 1);
        ash_bytes_release(&save);
        ash_world_destroy(world);
    }
}

static void spawn_a_crowd(ash_iter *it) {
    (void)ash_spawn_many(it->world, &(ash_spawn_desc){.count = 50}, NULL);
}

static ash_status attempt_sync_test(ash_allocator allocator, void *user) {
    const ash_system_desc system = {.name = "crowd", .run = spawn_a_crowd};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status = world ? ash_system_add(world, &system, NULL) : ASH_NO_MEMORY;
    (void)user;

    if (status == ASH_OK && (status = ash_sync_test(world, NULL, NULL, NULL)) != ASH_OK &&
        ash_tick(world) > 0) {
        assert_int_equal(ash_step(world, NULL), ASH_INVALID);
    }
    ash_world_destroy(world);
    return status;
}

static void no_world_goes_on_from_a_rehearsal_that_ran_out_of_memory(void **state) {
    (void)state;
    fail_each_allocation(attempt_sync_test, NULL);
}

static void publish_directly(ash_iter *it) {
    ash_publish(ash_world_bus(it->world), Health, {1});
}

static void publishing_from_a_system_is_a_mistake(void **state) {
    (void)state;
    ash_error mistake = {0};
    ash_world *world = forgiving_world(&mistake);
    add_task(world, "shout", publish_directly, NULL);

    run_sync_ticks(world, 1);

    assert_contains(mistake.message, "use ash_emit");
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_game_passes_and_ends_as_it_would_have),
        world_test(state_kept_outside_the_world_is_found),
        world_test(a_system_that_does_nothing_the_second_time_is_found),
        world_test(a_write_through_a_read_pointer_is_found),
        world_test(a_write_through_a_kept_buffer_pointer_is_found),
        world_test(a_hosts_write_through_a_kept_pointer_is_found),
        world_test(a_result_that_depends_on_a_cache_is_found),
        world_test(a_result_that_depends_on_changed_only_is_found),
        world_test(an_unstamped_write_is_found_on_a_page_that_other_systems_stamp),
        world_test(a_flag_that_a_wrong_tick_uses_up_is_found),
        cmocka_unit_test(the_hosts_checkpoints_are_neither_replaced_nor_evicted),
        cmocka_unit_test(a_hook_that_loses_the_way_back_fails_the_tick),
        cmocka_unit_test(no_world_goes_on_from_a_rehearsal_that_ran_out_of_memory),
        cmocka_unit_test(publishing_from_a_system_is_a_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
