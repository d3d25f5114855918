/* test_battle.c: a small battle that uses the whole module, under rollback, saves and a heap that
 * counts or fails. */
#include "test/sim/machines/rig.h"

typedef struct Duel {
    ash_asset blueprints[2];
    ash_entity machines[2];
} Duel;
ASH_COMPONENT(Duel, ASH_RESOURCE, ASH_FIELD(Duel, blueprints), ASH_FIELD(Duel, machines));

static ash_entity enter(ash_world *world, uint32_t side, ash_error *err) {
    const ash_weapon weapon = {.range = 99, .blast_radius = 1, .damage = 250, .reload_ticks = 1};
    const ash_machine_desc desc = {
        .blueprint = ash_resource(world, Duel)->blueprints[ash_tick(world) / 7 % 2],
        .position = {(float)side * 30, 0, 0},
        .rotation = ash_quat_yaw((float)ash_tick(world)),
        .team = side + 1,
        .values = ASH_VALUES(ASH_VALUE(ash_weapon, weapon), ASH_VALUE(ash_drive, {2}),
                             ASH_VALUE(ash_velocity, {.linear = {0, 3, 0}}))};

    return ash_pool_take(world, &desc, err);
}

static void fight(ash_iter *it) {
    for (uint32_t side = 0; side < 2; side++) {
        const Duel duel = *ash_resource(it->world, Duel);
        ash_error err;

        if (ash_alive(it->world, duel.machines[side])) {
            ash_machine_fire(it->world, duel.machines[side], duel.machines[1 - side]);
            ash_machine_repair(it->world, duel.machines[side], 2, NULL);
            continue;
        }

        const ash_entity machine = enter(it->world, side, &err);
        ash_edit(it->world, ASH_WORLD, Duel)->machines[side] = machine;
        if (!machine.bits) {
            ash_fail_tick(it->world, &err);
        }
    }
}

static ash_status set_up_duel(ash_world *world, uint32_t pool_capacity, bool immediate) {
    const ash_machines_desc machines = {.pool_capacity = pool_capacity, .linger_ticks = 2};
    const ash_system_desc system = {.name = "fight", .run = fight, .immediate = immediate};
    rig_model models[] = {rig_car(), rig_car()};
    Duel duel = {0};
    ash_error err;

    ash_status status = ash_machines_install(world, &machines, NULL);
    rig_fill(&models[1], 11, 0, 0, 2, 2, 2, ARMOUR);
    for (uint32_t i = 0; i < 2 && status == ASH_OK; i++) {
        duel.blueprints[i] = rig_try_load(world, &models[i], &err);
        status = duel.blueprints[i].bits ? ASH_OK : err.status;
    }

    status = status == ASH_OK ? ash_pool_warm(world, duel.blueprints[1], 1, NULL) : status;
    status = status == ASH_OK ? ash_set(world, ASH_WORLD, Duel, duel) : status;
    return status == ASH_OK ? ash_system_add(world, &system, NULL) : status;
}

static void a_battle_passes_the_sync_test(void **state) {
    (void)state;
    for (uint32_t immediate = 0; immediate < 2; immediate++) {
        ash_world *world = ash_world_create(NULL, NULL);
        assert_ok(set_up_duel(world, 1, immediate));

        run_sync_ticks(world, 200);

        const ash_machine_totals *totals = ash_resource(world, ash_machine_totals);
        assert_true(totals->reused > 1 && totals->evicted > 0 && totals->blocks_destroyed > 500);
        ash_world_destroy(world);
    }
}

static void a_saved_battle_goes_on_to_the_same_hash(void **state) {
    const ash_system_desc system = {.name = "fight", .run = fight};
    ash_world *loaded = rig_world(NULL, &(ash_machines_desc){.linger_ticks = 2});
    ash_bytes file = {0};

    assert_ok(set_up_duel(*state, 0, false));
    run_ticks(*state, 100);
    assert_ok(ash_save(*state, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));

    assert_ok(ash_register(loaded, ASH_ID(Duel), NULL));
    assert_ok(ash_system_add(loaded, &system, NULL));
    assert_ok(ash_load(loaded, &(ash_load_desc){.data = file.data, .size = file.size}, NULL));
    const uint64_t reused = ash_resource(loaded, ash_machine_totals)->reused;
    run_ticks(*state, 200);
    run_ticks(loaded, 200);

    assert_int_equal(ash_hash(loaded), ash_hash(*state));
    assert_true(ash_resource(loaded, ash_machine_totals)->reused > reused);
    ash_bytes_release(&file);
    ash_world_destroy(loaded);
}

static void a_save_from_before_the_game_had_machines_can_have_them(void **state) {
    const rig_model car = rig_car();
    ash_world *newer = rig_world(NULL, NULL);
    ash_bytes file = {0};

    assert_ok(ash_save(*state, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
    assert_ok(ash_load(newer, &(ash_load_desc){.data = file.data, .size = file.size}, NULL));

    const ash_entity machine = rig_place(newer, rig_load(newer, &car));
    rig_snipe(newer, 0, 0, 0);
    run_ticks(newer, 1);

    assert_int_equal(rig_alive(newer, machine, NULL), CAR_BLOCKS - 1);
    ash_bytes_release(&file);
    ash_world_destroy(newer);
}

static void a_steady_battle_allocates_nothing(void **state) {
    test_heap heap = {0};
    ash_world *world =
        ash_world_create(&(ash_world_desc){.allocator = test_allocator(&heap)}, NULL);

    (void)state;
    assert_ok(set_up_duel(world, 0, false));
    run_ticks(world, 3000);
    const size_t calls = heap.calls;
    const uint64_t reused = ash_resource(world, ash_machine_totals)->reused;

    run_ticks(world, 1000);

    assert_int_equal(heap.calls, calls);
    assert_true(ash_resource(world, ash_machine_totals)->reused > reused + 5);
    ash_world_destroy(world);
}

static ash_status attempt_battle(ash_allocator allocator, void *user) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status = world ? set_up_duel(world, 1, *(const bool *)user) : ASH_NO_MEMORY;

    for (uint32_t tick = 0; tick < 60 && status == ASH_OK; tick++) {
        status = ash_step(world, NULL);
    }
    ash_world_destroy(world);
    return status;
}

static void every_failed_allocation_is_an_error_with_no_leak(void **state) {
    (void)state;
    fail_each_allocation(attempt_battle, &(bool){false});
    fail_each_allocation(attempt_battle, &(bool){true});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_battle_passes_the_sync_test),
        world_test(a_saved_battle_goes_on_to_the_same_hash),
        world_test(a_save_from_before_the_game_had_machines_can_have_them),
        cmocka_unit_test(a_steady_battle_allocates_nothing),
        cmocka_unit_test(every_failed_allocation_is_an_error_with_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
