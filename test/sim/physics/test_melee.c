/* test_melee.c: many random bodies in a rough, walled yard: what must never happen to them, and
 * that rollback, saves and threads change nothing. */
#include "sim/base/threads.h"
#include "test/sim/base/faults.h"
#include "test/sim/physics/yard.h"

#include <stdlib.h>

enum { BODIES = 12 };

static ash_vec3 random_vector(ash_rng *rng, float most) {
    const float x = ash_rng_float(rng, -most, most);
    const float y = ash_rng_float(rng, -most, most);
    return (ash_vec3){x, y, ash_rng_float(rng, -most, most)};
}

static ash_entity random_body(ash_world *world, ash_rng *rng, ash_vec3 position) {
    if (ash_rng_below(rng, 3) == 0) {
        const ash_vec3 half_size =
            ash_vec3_add(random_vector(rng, 0.4F), (ash_vec3){0.5F, 0.5F, 0.5F});
        return yard_crate(world, half_size, position);
    }

    /* Springs would store energy, so it has no wheels. */
    rig_model model = {0};
    for (uint32_t i = 0; i < 4; i++) {
        const ash_vec3 at = random_vector(rng, 2.9F);
        const ash_vec3 size = random_vector(rng, 2.9F);

        rig_fill(&model, 3 - abs((int)at.x), 3 - abs((int)at.y), 3 - abs((int)at.z),
                 abs((int)at.x) + 1 + abs((int)size.x), abs((int)at.y) + 1 + abs((int)size.y),
                 abs((int)at.z) + 1 + abs((int)size.z), ARMOUR);
    }

    const ash_entity machine = yard_machine(world, rig_load(world, &model), position);
    ash_edit(world, machine, ash_machine)->block_size = ash_rng_float(rng, 0.1F, 0.3F);
    return machine;
}

/* No two bodies touch at first. */
static void throw_bodies(ash_world *world, uint64_t seed, ash_entity bodies[BODIES]) {
    ash_rng rng = {seed};
    yard_set_land(world, YARD_ROUGH, (float)(seed % 4) * 0.4F);

    for (int i = 0; i < BODIES; i++) {
        const ash_vec3 position = {(float)(i % 2 * 5 - 2), (float)(i / 2 % 2 * 5 - 2),
                                   (float)(4 + 5 * (i >> 2))};
        const ash_entity body = bodies[i] = random_body(world, &rng, position);
        const ash_vec3 axis = random_vector(&rng, 1);

        yard_turn(world, body, axis, ash_rng_float(&rng, 0, 6));
        yard_throw(world, body, random_vector(&rng, seed % 3 ? 4 : 20));
        ash_edit(world, body, ash_velocity)->angular = random_vector(&rng, 4);
        if (i % 4 == 0) {
            assert_ok(ash_set(world, body, ash_material, {0.1F * (float)i, 0.6F}));
        }
    }
}

static void no_body_goes_through_the_ground_or_gains_energy_from_nowhere(void **state) {
    (void)state;

    for (uint64_t seed = 0; seed < 24; seed++) {
        ash_world *world = yard_world(NULL);
        ash_entity bodies[BODIES];
        float last = INFINITY;
        throw_bodies(world, seed, bodies);

        /* A contact gives a little, and may hold energy for a few ticks. */
        for (uint32_t tick = 0; tick < 6 * SECOND; tick += BODIES) {
            float energy = 0;
            float weight = 0;

            for (uint32_t i = 0; i < BODIES; i++) {
                energy += energy_of(world, bodies[i]);
                weight += YARD_GRAVITY * mass_of(world, bodies[i]).mass;
            }
            assert_below(energy, last + 0.01F * weight);
            last = energy;

            for (uint32_t i = 0; i < BODIES; i++) {
                run_ticks(world, 1);
                assert_above(yard_clearance(world, bodies[i]), 0);
                assert_near(centre_of(world, bodies[i]).x, 0, 8.5F);
                assert_near(centre_of(world, bodies[i]).y, 0, 8.5F);
            }
        }
        ash_world_destroy(world);
    }
}

static void extreme_sizes_masses_and_speeds_stay_finite(void **state) {
    static const float sizes[] = {0.01F, 0.1F, 1, 30};
    static const float masses[] = {1e-3F, 1, 1e4F, 1e9F};
    static const float speeds[] = {0, 3, 300, 1e6F};
    (void)state;

    for (uint64_t seed = 0; seed < 40; seed++) {
        ash_world *world = yard_world(NULL);
        const rig_model car = rig_car();
        ash_rng rng = {seed};
        ash_entity bodies[3];
        heard_faults heard = {0};
        hear_faults(world, &heard);
        yard_set_land(world, YARD_ROUGH, (float)(seed % 2));

        for (uint32_t i = 0; i < COUNT_OF(bodies); i++) {
            const float size = sizes[ash_rng_below(&rng, 4)];
            const ash_vec3 position = random_vector(&rng, 0.5F);

            bodies[i] = i ? yard_machine(world, rig_load(world, &car), position)
                          : yard_crate(world, (ash_vec3){size, 1, size}, position);
            if (i) {
                ash_edit(world, bodies[i], ash_machine)->block_size = size;
            }
            assert_ok(ash_set(world, bodies[i], ash_mass, {masses[ash_rng_below(&rng, 4)]}));
            yard_throw(world, bodies[i], random_vector(&rng, speeds[ash_rng_below(&rng, 4)]));
        }
        run_ticks(world, SECOND / 2);

        assert_int_equal(heard.count, 0);
        for (uint32_t i = 0; i < COUNT_OF(bodies); i++) {
            assert_below(speed_of(world, bodies[i]), ASH_MAX_BODY_SPEED + 1);
            assert_below(ash_vec3_length(position_of(world, bodies[i])), 500);
        }
        ash_world_destroy(world);
    }
}

/* ---- Determinism ---- */

/* Adds cars that drive in circles, and damage from impacts. */
static ash_world *start_melee(const ash_world_desc *desc) {
    ash_world *world = yard_world(desc);
    const rig_model model = rig_car();
    ash_entity bodies[BODIES];

    throw_bodies(world, 9, bodies);
    assert_ok(ash_set(world, ASH_WORLD, ash_impact_rule, {6, 25, 0.2F}));
    for (int i = 0; i < 3; i++) {
        const ash_entity car =
            yard_machine(world, rig_load(world, &model), (ash_vec3){(float)(4 * i - 4), 0, 0.5F});
        assert_ok(ash_set(world, car, ash_controls, {0.5F, 0.8F, 0}));
    }
    return world;
}

/* The same number on every platform and with every compiler. */
static void a_melee_has_a_known_hash_on_any_number_of_threads(void **state) {
    (void)state;

    for (uint32_t count = 1; count < 8; count += 3) {
        ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = count}, NULL);
        ash_world *world = start_melee(&(ash_world_desc){.workers = ash_threads_workers(threads)});

        run_ticks(world, 4 * SECOND);

        assert_above(ash_resource(world, ash_machine_totals)->blocks_destroyed, 10);
        assert_int_equal(ash_hash(world), 0x34c7c84cd4dc31a4);
        ash_world_destroy(world);
        ash_threads_destroy(threads);
    }
}

static void a_melee_passes_the_sync_test(void **state) {
    ash_world *world = start_melee(NULL);
    (void)state;

    run_sync_ticks(world, 3 * SECOND);
    ash_world_destroy(world);
}

static void a_melee_goes_on_alike_from_a_save_or_a_checkpoint(void **state) {
    ash_world *world = start_melee(NULL);
    ash_world *loaded = *state;
    ash_bytes save = {0};
    run_ticks(world, 90);
    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(ash_checkpoint(world, NULL));
    run_ticks(world, 90);
    const uint64_t expected = ash_hash(world);

    assert_ok(ash_load(loaded, &(ash_load_desc){save.data, .size = save.size}, NULL));
    assert_ok(ash_restore(world, 90, NULL, NULL));
    run_ticks(loaded, 90);
    run_ticks(world, 90);

    assert_int_equal(ash_hash(loaded), expected);
    assert_int_equal(ash_hash(world), expected);
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

/* ---- Memory ---- */

static void a_steady_tick_allocates_nothing(void **state) {
    test_heap heap = {0};
    ash_world *world = start_melee(&(ash_world_desc){.allocator = test_allocator(&heap)});
    (void)state;
    run_ticks(world, 10 * SECOND);
    const size_t calls = heap.calls;

    run_ticks(world, 5 * SECOND);

    assert_int_equal(heap.calls, calls);
    ash_world_destroy(world);
    assert_int_equal(heap.live_bytes, 0);
}

static void a_step_that_runs_out_of_memory_says_so_and_leaks_nothing(void **state) {
    bool refused = true;
    (void)state;

    for (size_t call = 1; refused; call++) {
        test_heap heap = {0};
        ash_world *world = yard_world(&(ash_world_desc){.allocator = test_allocator(&heap)});
        const ash_entity ram =
            yard_machine(world, yard_cuboid(world, 3, 3, 3), (ash_vec3){-1, 0, 0});
        yard_crate(world, (ash_vec3){0.5F, 0.5F, 0.5F}, (ash_vec3){0, 0, 0.5F});
        yard_throw(world, ram, (ash_vec3){30, 0, 0});

        heap.fail_at = heap.calls + call;
        const ash_status status = ash_step(world, NULL);
        refused = heap.refused;

        assert_true(status == ASH_OK ? velocity_of(world, ram).x < 20
                                     : status == ASH_NO_MEMORY && refused);
        ash_world_destroy(world);
        assert_int_equal(heap.live_bytes, 0);
    }
}

/* Makes each call that can allocate: a car is weighed, pushed, cut and blasted, and fires a shell
 * as it rams a crate. */
static ash_status ram_and_shoot(ash_world *world, ash_error *err) {
    const rig_model model = rig_car();
    const ash_machine_desc desc = {
        rig_try_load(world, &model, err), .block_size = YARD_BLOCK,
        .values = ASH_VALUES(ASH_DEFAULT(ash_body), ASH_DEFAULT(ash_weapon),
                             ASH_VALUE(ash_ballistics, {.speed = 200, .push = 10}),
                             ASH_VALUE(ash_aim, {{2, 0, 0.5F}, true}))};
    const ash_entity car = desc.blueprint.bits ? ash_pool_take(world, &desc, err) : ASH_NO_ENTITY;
    if (!car.bits) {
        return err->status;
    }

    const ash_entity crate =
        ash_spawn_with(world, ASH_DEFAULT(ash_body), ASH_VALUE(ash_solid, {{0.5F, 0.5F, 0.5F}}),
                       ASH_VALUE(ash_transform, {.position = {2, 0, 0.5F}}));
    ash_mass_properties mass;
    ASH_TRY(crate.bits ? ash_body_mass(world, car, &mass, err) : ASH_NO_MEMORY);
    ASH_TRY(ash_body_push(world, car, (ash_vec3){30 * mass.mass, 0, 0}, mass.centre, err));
    ASH_TRY(ash_add(world, ASH_WORLD, ash_impact_rule));
    ASH_TRY(ash_block_sever(world, car, rig_block_at(rig_blueprint_of(world, car), 4, 2, 4),
                            ASH_MINUS_Z, crate));
    ASH_TRY(ash_blast_raise(world, &(ash_blast){{-1, 0, 0.5F}, 0.3F, 100, .push = 10}));

    for (uint32_t tick = 0; tick < 3; tick++) {
        ASH_TRY(ash_step(world, err));
    }
    assert_above(position_of(world, crate).x, 2.1F);
    return ASH_OK;
}

static ash_status attempt_ramming(ash_allocator allocator, void *user) {
    ash_error err = {0};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    ash_status status = world ? ash_physics_install(world, NULL, NULL) : ASH_NO_MEMORY;
    (void)user;

    status = status == ASH_OK ? ram_and_shoot(world, &err) : status;
    ash_world_destroy(world);
    return status;
}

static void every_allocation_from_the_install_on_may_fail(void **state) {
    (void)state;
    fail_each_allocation(attempt_ramming, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_body_goes_through_the_ground_or_gains_energy_from_nowhere),
        cmocka_unit_test(extreme_sizes_masses_and_speeds_stay_finite),
        cmocka_unit_test(a_melee_has_a_known_hash_on_any_number_of_threads),
        cmocka_unit_test(a_melee_passes_the_sync_test),
        physics_test(a_melee_goes_on_alike_from_a_save_or_a_checkpoint),
        cmocka_unit_test(a_steady_tick_allocates_nothing),
        cmocka_unit_test(a_step_that_runs_out_of_memory_says_so_and_leaks_nothing),
        cmocka_unit_test(every_allocation_from_the_install_on_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
