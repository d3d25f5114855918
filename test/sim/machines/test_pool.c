/* test_pool.c: taking, returning, warming and evicting. */
#include "test/sim/base/faults.h"
#include "test/sim/machines/rig.h"

typedef struct Heat {
    float degrees;
} Heat;
ASH_COMPONENT(Heat, 0, ASH_FIELD(Heat, degrees));
ASH_TAG(Burning, ASH_SPARSE);

static ash_asset load_car(ash_world *world) {
    const rig_model car = rig_car();
    return rig_load(world, &car);
}

static ash_asset load_cube(ash_world *world, int side) {
    rig_model cube = {0};
    rig_fill(&cube, 0, 0, 0, side, side, side, ARMOUR);
    return rig_load(world, &cube);
}

static ash_machine_totals totals(const ash_world *world) {
    return *ash_resource(world, ash_machine_totals);
}

static uint32_t count_with(ash_world *world, const ash_component *component) {
    const ash_query query =
        ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, NULL);
    const uint32_t count = ash_count(world, query);

    ash_query_destroy(world, query);
    return count;
}

/* Compares all but the group that a machine names. */
static void assert_alike(const ash_world *world, ash_entity first, ash_entity second) {
    const ash_component *components[32];
    const uint32_t count = ash_components_of(world, first, components, 32);

    assert_int_equal(ash_components_of(world, second, NULL, 0), count);
    assert_int_equal(ash_active(world, first), ash_active(world, second));
    for (uint32_t i = 0; i < count; i++) {
        assert_true(ash_has_id(world, second, components[i]));

        for (uint32_t f = 0; f < components[i]->field_count; f++) {
            const ash_field field = components[i]->fields[f];
            const char *one = ash_get_id(world, first, components[i]);
            const char *other = ash_get_id(world, second, components[i]);

            if (field.type != ASH_GROUP) {
                assert_memory_equal(one + field.offset, other + field.offset, field.size);
            }
        }
    }
}

static void a_reused_machine_equals_a_new_one_field_for_field(void **state) {
    ash_world *world = *state;
    const ash_descriptor_desc warm = {.name = "warm", .values = ASH_VALUES(ASH_VALUE(Heat, {20}))};
    const ash_block_kind_desc armour = {"armour",
                                        .descriptor = ash_descriptor_add(world, &warm, NULL)};
    assert_ok(ash_block_kind_add(world, &armour, NULL));

    const ash_entity veteran = rig_place(world, load_car(world));
    const ash_entity plate = ash_machine_block(world, veteran, 7);
    ash_edit(world, plate, Heat)->degrees = 900;
    assert_ok(ash_add(world, plate, Burning));
    assert_ok(ash_add(world, veteran, Burning));
    assert_ok(ash_blast_raise(world, &(ash_blast){.radius = 99, .damage = 30}));
    rig_snipe(world, 4, 2, 4);
    run_ticks(world, 2);
    assert_ok(ash_pool_return(world, veteran));

    const ash_machine_desc desc = {.blueprint = load_car(world), .player = 4, .team = 2};
    const ash_entity reused = ash_pool_take(world, &desc, NULL);
    const ash_entity fresh = ash_pool_take(world, &desc, NULL);
    run_ticks(world, 1);

    assert_int_equal(totals(world).reused, 1);
    assert_int_equal(totals(world).built, 2);
    assert_int_equal(ash_owner_of(world, reused), 4);
    assert_int_equal(ash_team_of(world, reused), 2);
    assert_alike(world, reused, fresh);
    for (uint32_t i = 0; i < CAR_BLOCKS; i++) {
        assert_alike(world, ash_machine_block(world, reused, i),
                     ash_machine_block(world, fresh, i));
    }

    assert_false(ash_alive(world, veteran));
    assert_same(ash_machine_block(world, veteran, 7), ASH_NO_ENTITY);
    assert_same(ash_machine_block(world, reused, 7), plate);
    assert_same(ash_group_machine(world, ash_group_of(world, plate)), reused);
}

static void a_second_return_is_an_error_and_the_next_two_machines_differ(void **state) {
    ash_world *world = *state;
    const ash_entity machine = rig_place(world, load_car(world));

    assert_ok(ash_pool_return(world, machine));
    assert_int_equal(ash_pool_return(world, machine), ASH_STALE);
    assert_int_equal(ash_pool_return(world, ash_spawn(world, NULL)), ASH_INVALID);

    const ash_entity first = rig_place(world, load_car(world));
    const ash_entity second = rig_place(world, load_car(world));
    assert_int_not_equal(ash_machine_group(world, first).bits,
                         ash_machine_group(world, second).bits);
    assert_int_equal(count_with(world, ASH_ID(ash_block)), 2 * CAR_BLOCKS);
}

static void whatever_else_is_in_the_group_is_parked_and_woken_with_it(void **state) {
    ash_world *world = *state;
    const ash_entity machine = rig_place(world, load_car(world));
    ash_spawn(world, &(ash_spawn_desc){.values = ASH_VALUES(ASH_DEFAULT(Heat)),
                                       .group = ash_machine_group(world, machine)});

    assert_ok(ash_pool_return(world, machine));
    assert_int_equal(count_with(world, ASH_ID(Heat)) + count_with(world, ASH_ID(ash_block)), 0);
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){.radius = 99}, NULL, NULL, 0), 0);

    rig_place(world, load_car(world));
    assert_int_equal(count_with(world, ASH_ID(Heat)), 1);
}

static void warming_builds_only_what_is_missing_and_takes_go_by_factory_id(void **state) {
    ash_world *world = *state;
    ash_error err;

    assert_ok(ash_pool_warm(world, load_car(world), 2, NULL));
    assert_ok(ash_pool_warm(world, load_car(world), 3, NULL));
    assert_int_equal(totals(world).built, 3);
    assert_int_equal(count_with(world, ASH_ID(ash_block)), 0);

    rig_place(world, load_cube(world, 2));
    const ash_entity first = rig_place(world, load_car(world));
    assert_int_equal(totals(world).built, 4);
    assert_int_equal(totals(world).parked, 2);

    /* Blocks are reused only once they have served another machine. */
    assert_int_equal(totals(world).reused, 0);
    assert_ok(ash_pool_return(world, first));
    rig_place(world, load_car(world));
    assert_int_equal(totals(world).reused, 1);

    assert_int_equal(ash_pool_warm(world, load_car(world), 129, &err), ASH_LIMIT);
    assert_contains(err.message, "capacity is 128");
    assert_int_equal(ash_pool_warm(world, (ash_asset){0xabc}, 1, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "0000000000000abc");
}

static void past_its_capacity_the_pool_frees_the_longest_parked(void **state) {
    ash_world *world = rig_world(NULL, &(ash_machines_desc){.pool_capacity = 2});
    ash_group groups[3];

    (void)state;
    for (int i = 0; i < 3; i++) {
        const ash_entity machine = rig_place(world, load_cube(world, i + 1));
        groups[i] = ash_machine_group(world, machine);
        assert_ok(ash_pool_return(world, machine));
    }
    assert_int_equal(ash_group_state_of(world, groups[0]), ASH_GROUP_GONE);
    assert_int_equal(ash_world_stats(world).entities, 8 + 27);

    /* Warming keeps the machines that it counts on, though they are the older. */
    assert_ok(ash_pool_warm(world, load_cube(world, 2), 2, NULL));
    assert_int_equal(ash_group_state_of(world, groups[1]), ASH_GROUP_PARKED);
    assert_int_equal(ash_group_state_of(world, groups[2]), ASH_GROUP_GONE);
    assert_int_equal(totals(world).evicted, 2);
    ash_world_destroy(world);
}

static void a_wreck_lingers_and_then_goes_back_unless_wrecks_are_kept(void **state) {
    (void)state;
    for (uint32_t keep = 0; keep < 2; keep++) {
        ash_world *world =
            rig_world(NULL, &(ash_machines_desc){.linger_ticks = 3, .keep_wrecks = keep});
        const ash_entity machine = rig_place(world, load_car(world));

        rig_snipe(world, 4, 2, 2);
        run_ticks(world, 3);
        assert_true(ash_alive(world, machine));

        run_ticks(world, 1);
        assert_int_equal(ash_alive(world, machine), keep);
        assert_int_equal(totals(world).parked, !keep);
        ash_world_destroy(world);
    }
}

static void a_plain_entity_is_given_blocks_and_a_despawn_gives_them_back(void **state) {
    ash_world *world = *state;
    const ash_entity machine = ash_spawn_with(world, ASH_DEFAULT(ash_machine));
    ash_edit(world, machine, ash_machine)->blueprint = load_car(world);
    assert_int_equal(ash_machine_repair(world, machine, 1, NULL), ASH_INVALID);

    run_ticks(world, 1);
    assert_alike(world, machine,
                 ash_pool_take(world, &(ash_machine_desc){.blueprint = load_car(world)}, NULL));
    assert_int_equal(rig_alive(world, machine, NULL), CAR_BLOCKS);

    assert_ok(ash_despawn(world, machine));
    run_ticks(world, 1);
    assert_int_equal(totals(world).parked, 1);
}

static void a_machine_with_no_blueprint_fails_alone_with_the_reason(void **state) {
    const ash_entity bad = ash_spawn_with(*state, ASH_DEFAULT(ash_machine));
    const ash_entity good =
        ash_spawn_with(*state, ASH_VALUE(ash_machine, {.blueprint = load_car(*state)}));
    assert_int_equal(ash_pool_settle(*state, NULL), ASH_NOT_FOUND);

    assert_same(assert_tick_faults(*state, "no blueprint").entity, bad);

    assert_false(ash_has(*state, bad, ash_machine));
    assert_int_equal(rig_alive(*state, good, NULL), CAR_BLOCKS);
}

typedef struct swap {
    ash_asset blueprint;
    ash_entity machine;
} swap;

static void swap_machine(ash_iter *it) {
    swap *job = it->user;
    ash_error err;

    assert_ok(ash_pool_return(it->world, job->machine));
    assert_int_equal(ash_pool_return(it->world, job->machine), ASH_STALE);
    job->machine = rig_place(it->world, job->blueprint);

    assert_int_equal(ash_pool_warm(it->world, job->blueprint, 1, &err), ASH_INVALID);
    assert_contains(err.message, "immediate");
}

static void a_system_that_queues_can_return_and_take(void **state) {
    ash_world *world = *state;
    swap job = {.blueprint = load_car(world)};
    job.machine = rig_place(world, job.blueprint);
    assert_ok(ash_system_add(
        world, &(ash_system_desc){.name = "swap", .run = swap_machine, .user = &job}, NULL));

    for (uint32_t tick = 1; tick <= 3; tick++) {
        rig_snipe(world, 4, 2, 4);
        run_ticks(world, 1);

        assert_int_equal(rig_alive(world, job.machine, NULL), CAR_BLOCKS - 6);
        assert_float_equal(ash_get(world, job.machine, ash_machine)->firepower, 0, 0);
        assert_int_equal(totals(world).reused, tick);
        assert_int_equal(totals(world).built, 1);
    }
}

static void a_group_that_the_game_has_broken_is_not_reused(void **state) {
    ash_world *world = *state;
    const ash_entity machines[] = {rig_place(world, load_car(world)),
                                   rig_place(world, load_car(world)),
                                   rig_place(world, load_car(world))};
    const ash_group doomed = ash_machine_group(world, machines[2]);

    assert_ok(ash_despawn(world, ash_machine_block(world, machines[0], 5)));
    assert_ok(ash_group_destroy(world, ash_machine_group(world, machines[1])));
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        assert_ok(ash_pool_return(world, machines[i]));
    }
    assert_ok(ash_group_destroy(world, doomed));

    assert_int_equal(rig_alive(world, rig_place(world, load_car(world)), NULL), CAR_BLOCKS);
    assert_int_equal(totals(world).reused + totals(world).parked, 0);
    assert_int_equal(ash_world_stats(world).entities, CAR_BLOCKS + 1);
}

static void values_override_what_a_machine_is_given_and_faults_are_refused(void **state) {
    static const ash_value too_many[57];
    ash_world *world = *state;
    const ash_machine_desc frail = {
        .blueprint = load_car(world),
        .values = ASH_VALUES(ASH_VALUE(ash_health, {.current = 5, .maximum = 9}))};
    const ash_machine_desc faulty[] = {{.blueprint = frail.blueprint, .block_size = -1},
                                       {.blueprint = frail.blueprint, .descriptor = {99}},
                                       {.blueprint = frail.blueprint, .values = {too_many, 57}},
                                       {.blueprint = {1}}};
    const uint64_t before = ash_hash(world);

    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_same(ash_pool_take(world, &faulty[i], NULL), ASH_NO_ENTITY);
    }
    assert_int_equal(ash_hash(world), before);
    assert_int_equal(ash_get(world, ash_pool_take(world, &frail, NULL), ash_health)->maximum, 9);
}

static void a_machine_that_does_not_fit_leaves_nothing_behind(void **state) {
    ash_world *world = rig_world(&(ash_world_desc){.max_entities = CAR_BLOCKS - 2}, NULL);
    ash_error err;

    (void)state;
    assert_false(
        ash_pool_take(world, &(ash_machine_desc){.blueprint = load_car(world)}, &err).bits);

    assert_int_equal(err.status, ASH_LIMIT);
    assert_int_equal(ash_world_stats(world).entities, 0);
    assert_int_equal(totals(world).built, 0);
    ash_world_destroy(world);
}

static void a_descriptor_gives_what_the_desc_leaves_at_its_default(void **state) {
    ash_world *world = *state;
    const ash_descriptor_desc scout = {
        .name = "scout",
        .values = ASH_VALUES(ASH_VALUE(ash_health, {.current = 30, .maximum = 30}),
                             ASH_VALUE(ash_team, {2}), ASH_VALUE(ash_velocity, {.linear.x = 4}),
                             ASH_VALUE(ash_owner, {7}))};
    const ash_machine_desc desc = {.blueprint = load_car(world),
                                   .player = 9,
                                   .descriptor = ash_descriptor_add(world, &scout, NULL)};

    const ash_entity machine = ash_pool_take(world, &desc, NULL);

    assert_int_equal(ash_get(world, machine, ash_health)->maximum, 30);
    assert_float_equal(ash_get(world, machine, ash_velocity)->linear.x, 4, 0);
    assert_int_equal(ash_team_of(world, machine), 2);
    assert_int_equal(ash_owner_of(world, machine), 9);
}

static void an_owner_among_the_values_is_refused_a_developers_kind_too(void **state) {
    ash_world *world = *state;
    const ash_machine_desc desc = {.blueprint = load_car(world),
                                   .values = ASH_VALUES(ASH_VALUE(ash_owner, {7}))};
    ash_error err;
    assert_ok(
        ash_block_kind_add(world, &(ash_block_kind_desc){"seat", .developer_only = true}, NULL));

    assert_same(ash_pool_take(world, &desc, &err), ASH_NO_ENTITY);
    assert_contains(err.message, "for developers only");
}

static void a_machine_given_only_its_blueprint_can_fire_and_move(void **state) {
    ash_world *world = *state;
    const ash_asset car = load_car(world);
    const ash_entity machine = ash_spawn_with(world, ASH_VALUE(ash_machine, {.blueprint = car}));

    run_sync_ticks(world, 1);
    const ash_machine built = *ash_get(world, machine, ash_machine);
    assert_true(built.block_size == 1 && built.firepower == 1 && built.mobility == 1);

    ash_spawn_with(world, ASH_VALUE(ash_machine, {.blueprint = car, .block_size = -2}));
    assert_tick_faults(world, "block_size must be finite and positive");
}

static void a_disturbed_machine_fails_alone_though_nothing_hits_it(void **state) {
    (void)state;

    for (int fault = 0; fault < 4; fault++) {
        ash_world *world = rig_world(NULL, NULL);
        const ash_entity sound = rig_place(world, load_car(world));
        const ash_entity machine = rig_place(world, load_car(world));
        const ash_entity block = ash_machine_block(world, machine, 3);
        const ash_asset cube = load_cube(world, 2);
        run_ticks(world, 5);

        if (fault == 0) {
            assert_ok(ash_despawn(world, block));
        } else if (fault == 1) {
            assert_ok(ash_add(world, block, Heat));
        } else if (fault == 2) {
            assert_ok(ash_set_parked(world, ash_machine_group(world, machine), true));
        } else {
            ash_edit(world, machine, ash_machine)->blueprint = cube;
        }

        heard_faults heard;
        hear_faults(world, &heard);
        run_sync_ticks(world, 8 * 3 + 61);

        assert_int_equal(heard.count, 1);
        assert_same(heard.last.entity, machine);
        assert_contains(heard.last.message, "a block has left its row, its group is parked, or");
        assert_false(ash_alive(world, machine));
        assert_int_equal(rig_alive(world, sound, NULL), CAR_BLOCKS);

        /* The pool does not hand the disturbed blocks on. */
        assert_int_equal(rig_alive(world, rig_place(world, load_car(world)), NULL), CAR_BLOCKS);
        ash_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(a_reused_machine_equals_a_new_one_field_for_field),
        machine_test(a_second_return_is_an_error_and_the_next_two_machines_differ),
        machine_test(whatever_else_is_in_the_group_is_parked_and_woken_with_it),
        machine_test(warming_builds_only_what_is_missing_and_takes_go_by_factory_id),
        cmocka_unit_test(past_its_capacity_the_pool_frees_the_longest_parked),
        cmocka_unit_test(a_wreck_lingers_and_then_goes_back_unless_wrecks_are_kept),
        machine_test(a_plain_entity_is_given_blocks_and_a_despawn_gives_them_back),
        machine_test(a_machine_with_no_blueprint_fails_alone_with_the_reason),
        machine_test(a_system_that_queues_can_return_and_take),
        machine_test(a_group_that_the_game_has_broken_is_not_reused),
        machine_test(values_override_what_a_machine_is_given_and_faults_are_refused),
        cmocka_unit_test(a_machine_that_does_not_fit_leaves_nothing_behind),
        machine_test(a_descriptor_gives_what_the_desc_leaves_at_its_default),
        machine_test(an_owner_among_the_values_is_refused_a_developers_kind_too),
        machine_test(a_machine_given_only_its_blueprint_can_fire_and_move),
        cmocka_unit_test(a_disturbed_machine_fails_alone_though_nothing_hits_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
