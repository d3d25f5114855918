/* test_destruction.c: blasts, fall-off, repair and debris. */
#include "test/sim/base/faults.h"
#include "test/sim/machines/rig.h"

#include <string.h>

static ash_entity place_car(ash_world *world) {
    const rig_model car = rig_car();
    return rig_place(world, rig_load(world, &car));
}

static ash_entity block_at(ash_world *world, ash_entity machine, int x, int y, int z) {
    const uint32_t index = rig_block_at(rig_blueprint_of(world, machine), x, y, z);
    return ash_machine_block(world, machine, index);
}

static void damage_adds_up_until_a_block_is_destroyed_in_its_row(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    const ash_entity corner = block_at(world, machine, 0, 0, 3);
    const ash_blast graze = {.centre = {0, 0, 4}, .radius = 0.5F, .damage = 60};

    assert_ok(ash_blast_raise(world, &graze));
    run_ticks(world, 1);
    assert_int_equal(ash_get(world, corner, ash_block_health)->points, 40);
    assert_true(ash_active(world, corner));

    assert_ok(ash_blast_raise(world, &graze));
    run_ticks(world, 2);
    assert_int_equal(ash_get(world, corner, ash_block_health)->points, 0);
    assert_false(ash_active(world, corner));
    assert_same(block_at(world, machine, 0, 0, 3), corner);
    assert_int_equal(rig_alive(world, machine, NULL), CAR_BLOCKS - 1);
}

static void count_rows(ash_iter *it) {
    uint32_t *calls_and_rows = it->user;

    calls_and_rows[0]++;
    calls_and_rows[1] += it->rows.count;
}

static void
what_is_cut_off_falls_in_the_same_tick_and_a_listener_hears_only_its_kind(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    uint32_t heard[2] = {0};
    const ash_listener_desc guns = {.name = "guns",
                                    .run = count_rows,
                                    .on = ASH_ON_DEACTIVATE,
                                    .terms = {ASH_READ(ash_gun)},
                                    .user = heard};
    assert_ok(ash_listener_add(world, &guns, NULL));

    rig_snipe(world, 4, 2, 4);
    run_ticks(world, 1);

    assert_int_equal(rig_alive(world, machine, NULL), CAR_BLOCKS - 6);
    assert_int_equal(ash_resource(world, ash_machine_totals)->blocks_destroyed, 6);
    assert_int_equal(heard[0], 1);
    assert_int_equal(heard[1], 4);
}

static void lost_blocks_are_damage_from_the_source_and_the_core_is_death_once(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    const ash_entity gunner = ash_spawn(world, NULL);
    const ash_blast lethal = {.centre = {4.5F, 2.5F, 2.5F}, .damage = 400, .source = gunner};

    rig_snipe(world, 4, 2, 4);
    run_ticks(world, 2);
    assert_true(ash_has(world, machine, ash_damaged));
    assert_int_equal(ash_get(world, machine, ash_health)->current, CAR_BLOCKS - 6);

    assert_ok(ash_blast_raise(world, &lethal));
    assert_ok(ash_blast_raise(world, &lethal));
    run_ticks(world, 1);
    assert_int_equal(rig_alive(world, machine, NULL), 0);
    assert_true(ash_get(world, machine, ash_machine)->wrecked);
    assert_int_equal(ash_resource(world, ash_machine_totals)->blocks_destroyed, CAR_BLOCKS);

    run_ticks(world, 1);
    assert_true(ash_has(world, machine, ash_dead));
    assert_same(ash_get(world, machine, ash_health)->attacker, gunner);
    run_ticks(world, 1);
    assert_false(ash_has(world, machine, ash_dead));
}

static void a_machine_with_no_health_is_a_wreck_though_it_has_its_blocks(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);

    assert_ok(ash_damage(world, machine, CAR_BLOCKS, ASH_NO_ENTITY));
    run_ticks(world, 1);

    assert_true(ash_get(world, machine, ash_machine)->wrecked);
    assert_float_equal(ash_get(world, machine, ash_machine)->mobility, 0, 0);
    assert_int_equal(rig_alive(world, machine, NULL), CAR_BLOCKS);
    assert_int_equal(ash_machine_repair(world, machine, 1, NULL), ASH_INVALID);
}

static void a_blast_spares_a_team_or_picks_one_target_and_hurts_solids(void **state) {
    ash_world *world = *state;
    const ash_entity machines[] = {place_car(world), place_car(world), place_car(world)};
    const ash_entity wall = ash_spawn_with(world, ASH_VALUE(ash_solid, {{1, 1, 1}}),
                                           ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_health));
    ash_edit(world, machines[0], ash_team)->id = 3;

    const ash_blast sparing = {.centre = {0.5F, 0.5F, 0.5F}, .damage = 100, .spared_team = 3};
    const ash_blast aimed = {.centre = {8.5F, 0.5F, 0.5F}, .damage = 100, .only = machines[2]};
    assert_ok(ash_blast_raise(world, &sparing));
    assert_ok(ash_blast_raise(world, &aimed));
    run_ticks(world, 2);

    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(rig_alive(world, machines[i], NULL), CAR_BLOCKS - i);
    }
    assert_true(ash_has(world, wall, ash_dead));
}

static void a_blast_that_is_not_finite_is_refused(void **state) {
    assert_int_equal(ash_blast_raise(*state, &(ash_blast){.radius = -1}), ASH_INVALID);
    assert_int_equal(ash_blast_raise(*state, &(ash_blast){.radius = INFINITY}), ASH_INVALID);
    assert_int_equal(ash_blast_raise(*state, &(ash_blast){.centre.y = NAN}), ASH_INVALID);
}

static void a_block_taken_from_its_row_wrecks_its_machine_with_one_fault(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    run_ticks(world, 1);

    assert_ok(ash_despawn(world, ash_machine_block(world, machine, 3)));
    rig_snipe(world, 0, 0, 0);
    rig_snipe(world, 1, 0, 1);

    assert_same(assert_tick_faults(world, "a block has left its row").entity, machine);
    run_ticks(world, 1);
    assert_true(ash_has(world, machine, ash_dead));
}

/* ---- Against a flood fill ---- */

/* Clears every block that no living anchor reaches, and returns how many are left. */
static uint32_t keep_what_the_anchors_reach(const ash_blueprint *blueprint, bool *alive) {
    static uint32_t waiting[RIG_SIDE + 2][RIG_SIDE + 2][RIG_SIDE + 2]; /* Index + 1, or 0. */
    static uint32_t queue[RIG_MOST_BLOCKS];
    uint32_t count = 0;

    memset(waiting, 0, sizeof waiting);
    for (uint32_t i = 0; i < blueprint->island_count; i++) {
        if (alive[blueprint->anchors[i]]) {
            alive[blueprint->anchors[i]] = false;
            queue[count++] = blueprint->anchors[i];
        }
    }
    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        const ash_block_cell cell = blueprint->cells[i];
        waiting[cell.x + 1][cell.y + 1][cell.z + 1] = alive[i] ? i + 1 : 0;
        alive[i] = false;
    }

    for (uint32_t at = 0; at < count; at++) {
        const ash_block_cell cell = blueprint->cells[queue[at]];
        alive[queue[at]] = true;

        for (int face = 0; face < 6; face++) {
            int place[3] = {cell.x + 1, cell.y + 1, cell.z + 1};
            place[face / 2] += face % 2 ? 1 : -1;

            uint32_t *next = &waiting[place[0]][place[1]][place[2]];
            if (*next) {
                queue[count++] = *next - 1;
                *next = 0;
            }
        }
    }
    return count;
}

/* Raises a blast, and clears the blocks that it touches. */
static void blast_at_random(ash_world *world, ash_rng *rng, int side, bool *alive) {
    static ash_hit hits[RIG_MOST_BLOCKS];
    ash_sphere sphere = {.radius = ash_rng_float(rng, 0, 1.6F)};

    sphere.centre.x = ash_rng_float(rng, 0, (float)side);
    sphere.centre.y = ash_rng_float(rng, 0, (float)side);
    sphere.centre.z = ash_rng_float(rng, 0, (float)side);

    const uint32_t count = ash_overlap_sphere(world, &sphere, NULL, hits, RIG_MOST_BLOCKS);
    for (uint32_t i = 0; i < count; i++) {
        alive[hits[i].block] = false;
    }
    assert_ok(ash_blast_raise(
        world, &(ash_blast){.centre = sphere.centre, .radius = sphere.radius, .damage = 400}));
}

/* Models a third full are all thin joints, and full ones all faces and corners. */
static void the_blocks_left_are_those_of_a_flood_fill_from_the_living_anchors(void **state) {
    static const uint32_t fullness[] = {30, 36, 42, 55, 75, 100};
    static bool expected[RIG_MOST_BLOCKS];
    static bool found[RIG_MOST_BLOCKS];
    ash_world *world = *state;
    ash_rng rng = {1};
    uint32_t fallen = 0;

    for (uint32_t trial = 0; trial < 60; trial++) {
        const int side = 5 + (int)ash_rng_below(&rng, 9);
        const rig_model model = rig_random(&rng, side, fullness[trial % COUNT_OF(fullness)]);
        const ash_entity machine = rig_place(world, rig_load(world, &model));
        const ash_blueprint *blueprint = rig_blueprint_of(world, machine);

        for (uint32_t tick = 0; tick < 40; tick++) {
            ash_machine_repair(world, machine, ash_rng_below(&rng, 12), NULL);
            rig_alive(world, machine, expected);
            for (uint32_t blasts = 1 + tick % 2; blasts > 0; blasts--) {
                blast_at_random(world, &rng, side, expected);
            }

            for (uint32_t i = 0; i < blueprint->block_count; i++) {
                fallen += expected[i];
            }
            fallen -= keep_what_the_anchors_reach(blueprint, expected);

            run_ticks(world, 1);
            rig_alive(world, machine, found);
            assert_memory_equal(found, expected, blueprint->block_count);
        }
        assert_ok(ash_pool_return(world, machine));
    }
    assert_true(fallen > 5000);
}

/* A machine whose blasts are applied one at a time, each followed by a flood fill. */
typedef struct plain_machine {
    ash_entity entity;
    bool alive[RIG_MOST_BLOCKS];
    uint16_t points[RIG_MOST_BLOCKS];
} plain_machine;

static void copy_machine(ash_world *world, plain_machine *copy) {
    rig_alive(world, copy->entity, copy->alive);
    for (uint32_t i = 0; i < rig_blueprint_of(world, copy->entity)->block_count; i++) {
        copy->points[i] =
            ash_get(world, ash_machine_block(world, copy->entity, i), ash_block_health)->points;
    }
}

/* Returns how many blocks the blast costs. */
static int32_t blast_plainly(ash_world *world, plain_machine *model, const ash_blast *blast) {
    static ash_hit hits[RIG_MOST_BLOCKS];
    const ash_blueprint *blueprint = rig_blueprint_of(world, model->entity);
    const uint32_t count = ash_overlap_sphere(world, &(ash_sphere){blast->centre, blast->radius},
                                              NULL, hits, RIG_MOST_BLOCKS);
    const uint32_t before = keep_what_the_anchors_reach(blueprint, model->alive);

    for (uint32_t i = 0; i < count; i++) {
        uint16_t *points = &model->points[hits[i].block];

        if (model->alive[hits[i].block]) {
            *points = *points > blast->damage ? (uint16_t)(*points - blast->damage) : 0;
            model->alive[hits[i].block] = *points > 0;
        }
    }
    return (int32_t)(before - keep_what_the_anchors_reach(blueprint, model->alive));
}

static void note_losses(ash_iter *it) {
    const ash_health_request *request = ash_read(it, ash_health_request);
    int32_t *losses = it->user;

    ASH_EACH(it, row) {
        if (request[row].change < 0) {
            losses[(uint32_t)request[row].source.bits] = -request[row].change;
        }
    }
}

enum { MOST_BLASTS = 150 };

/* Each blast has a source of its own, whose number is its place among the losses. */
static void check_volley(ash_world *world, ash_rng *rng, plain_machine *model, int32_t *losses) {
    static plain_machine found;
    const ash_blueprint *blueprint = rig_blueprint_of(world, model->entity);
    const uint32_t count = ash_rng_below(rng, 8) ? 1 + ash_rng_below(rng, 12) : MOST_BLASTS;
    int32_t expected[MOST_BLASTS];

    copy_machine(world, model);
    for (uint32_t i = 0; i < count; i++) {
        const ash_block_cell cell = blueprint->cells[ash_rng_below(rng, blueprint->block_count)];
        ash_blast blast = {.centre = {cell.x, cell.y, cell.z}, .source = {i + 1}};

        blast.radius = ash_rng_float(rng, 0, 2);
        blast.damage = (uint16_t)ash_rng_below(rng, 220);
        expected[i] = blast_plainly(world, model, &blast);
        assert_ok(ash_blast_raise(world, &blast));
    }

    memset(losses, 0, (MOST_BLASTS + 1) * sizeof *losses);
    run_ticks(world, 2);
    found.entity = model->entity;
    copy_machine(world, &found);
    assert_memory_equal(found.alive, model->alive, blueprint->block_count);
    assert_memory_equal(found.points, model->points, blueprint->block_count * sizeof *found.points);

    /* From the blast that wrecks a machine on, each that costs it a block takes all its health. */
    for (uint32_t i = 0; i < count; i++) {
        const bool wrecks = losses[i + 1] == INT32_MAX && expected[i] > 0 &&
                            ash_get(world, model->entity, ash_machine)->wrecked;
        assert_true(wrecks || losses[i + 1] == expected[i]);
    }
}

static void a_ticks_blasts_hurt_and_earn_as_they_would_one_at_a_time(void **state) {
    static const uint32_t fullness[] = {33, 40, 55, 100};
    static plain_machine model;
    int32_t losses[MOST_BLASTS + 1];
    ash_world *world = *state;
    ash_rng rng = {2};

    assert_ok(ash_system_add(world,
                             &(ash_system_desc){.name = "losses",
                                                .run = note_losses,
                                                .query.terms = {ASH_READ(ash_health_request)},
                                                .user = losses,
                                                .phase = ASH_CREATE,
                                                .before = {"health.apply"}},
                             NULL));

    for (uint32_t trial = 0; trial < 40; trial++) {
        const rig_model cells = rig_random(&rng, 6 + (int)trial % 7, fullness[trial % 4]);
        const ash_asset blueprint = rig_load(world, &cells);

        /* The live mask must follow a restore, a repair, and the reuse of its group. */
        for (uint32_t life = 0; life < 2; life++) {
            model.entity = rig_place(world, blueprint);
            check_volley(world, &rng, &model, losses);

            const uint64_t tick = ash_tick(world);
            assert_ok(ash_checkpoint(world, NULL));
            check_volley(world, &rng, &model, losses);
            assert_ok(ash_restore(world, tick, NULL, NULL));
            check_volley(world, &rng, &model, losses);

            ash_machine_repair(world, model.entity, ash_rng_below(&rng, 200), NULL);
            check_volley(world, &rng, &model, losses);
            assert_ok(ash_pool_return(world, model.entity));
        }
    }
}

static void blasts_destroy_blocks_that_the_game_has_left_hanging_from_nothing(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    assert_ok(ash_set_active(world, block_at(world, machine, 4, 2, 4), false));

    rig_snipe(world, 8, 2, 5);
    rig_snipe(world, 0, 0, 0);
    run_sync_ticks(world, 2);

    assert_int_equal(ash_get(world, block_at(world, machine, 8, 2, 5), ash_block_health)->points,
                     0);
    assert_int_equal(rig_alive(world, machine, NULL), CAR_BLOCKS - 3);
    assert_int_equal(ash_get(world, machine, ash_health)->current, CAR_BLOCKS - 2);
}

static void the_large_side_falls_when_the_anchor_is_on_the_small_one(void **state) {
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, 3, 1, 1, ARMOUR);
    rig_fill(&model, 3, 0, 0, 10, 10, 10, ARMOUR);
    model.colours[0][0][0] = CORE;
    const ash_entity machine = rig_place(*state, rig_load(*state, &model));

    rig_snipe(*state, 2, 0, 0);
    run_ticks(*state, 1);

    assert_int_equal(rig_alive(*state, machine, NULL), 2);
}

/* ---- Repair ---- */

static void repair_grows_outwards_from_the_living_and_restores_health(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    const ash_entity seat = block_at(world, machine, 4, 2, 4);
    uint32_t repaired = 0;
    rig_snipe(world, 4, 2, 4);
    run_ticks(world, 1);

    assert_ok(ash_machine_repair(world, machine, 3, &repaired));
    assert_int_equal(repaired, 3);
    assert_int_equal(ash_get(world, seat, ash_block_health)->points, 100);
    assert_true(ash_active(world, block_at(world, machine, 5, 2, 5)));
    assert_false(ash_active(world, block_at(world, machine, 6, 2, 5)));
    run_ticks(world, 1);
    assert_float_equal(ash_get(world, machine, ash_machine)->firepower, 0.25F, 0);

    assert_ok(ash_machine_repair(world, machine, UINT32_MAX, &repaired));
    assert_int_equal(repaired, 3);
    run_ticks(world, 1);
    assert_int_equal(ash_get(world, machine, ash_health)->current, CAR_BLOCKS);

    assert_ok(ash_machine_repair(world, machine, 1, &repaired));
    assert_int_equal(repaired, 0);
    assert_int_equal(ash_machine_repair(world, ASH_NO_ENTITY, 1, NULL), ASH_STALE);
}

static void repair_regrows_a_lost_island_from_its_anchor(void **state) {
    rig_model model = rig_car();
    rig_fill(&model, 12, 0, 0, 3, 3, 3, ARMOUR);
    const ash_entity machine = rig_place(*state, rig_load(*state, &model));

    rig_snipe(*state, 13, 1, 1);
    run_ticks(*state, 1);
    assert_int_equal(rig_alive(*state, machine, NULL), CAR_BLOCKS);

    assert_ok(ash_machine_repair(*state, machine, 1, NULL));
    assert_true(ash_active(*state, block_at(*state, machine, 13, 1, 1)));
}

static void alive_bits_can_be_set_to_any_pattern(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    ash_rng rng = {5};

    for (uint32_t trial = 0; trial < 20; trial++) {
        uint64_t wanted[3];
        uint64_t found[3];
        for (uint32_t i = 0; i < 3; i++) {
            wanted[i] = ash_rng_next(&rng);
        }

        assert_ok(ash_machine_set_alive(world, machine, wanted, 3));
        assert_ok(ash_machine_get_alive(world, machine, found, 3));

        wanted[2] &= (UINT64_C(1) << CAR_BLOCKS % 64) - 1;
        assert_memory_equal(found, wanted, sizeof found);
        assert_int_equal(ash_active(world, ash_machine_block(world, machine, 140)),
                         wanted[2] >> 12 & 1);
    }
    assert_int_equal(ash_machine_get_alive(world, machine, NULL, 2), ASH_INVALID);
    assert_same(ash_machine_block(world, machine, CAR_BLOCKS), ASH_NO_ENTITY);
}

/* ---- Debris ---- */

static void a_lost_block_is_thrown_in_its_colour_and_lands_and_goes(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);
    ash_debris piece;

    rig_snipe(world, 8, 2, 5);
    run_ticks(world, 1);
    assert_int_equal(ash_debris_get(world, &piece, 1), 1);
    assert_memory_equal(piece.colour, rig_blueprint_of(world, machine)->palette[GUN], 4);
    assert_true(ash_vec3_distance(piece.position, ash_vec3_make(8.5F, 2.5F, 5.5F)) < 1);
    assert_true(piece.velocity.z > 0);

    run_ticks(world, 89);
    assert_int_equal(ash_debris_get(world, &piece, 1), 1);
    assert_float_equal(piece.position.z, 0.5F, 0);
    assert_float_equal(piece.age, 1, 0);

    run_ticks(world, 1);
    assert_int_equal(ash_debris_get(world, &piece, 1), 0);
}

static void debris_is_bounded_and_is_not_state(void **state) {
    ash_world *worlds[] = {*state, rig_world(NULL, &(ash_machines_desc){.debris_capacity = 5})};
    ash_debris pieces[5];

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        place_car(worlds[i]);
        rig_snipe(worlds[i], 0, 0, 0);
        run_ticks(worlds[i], 9);
        rig_snipe(worlds[i], 4, 2, 2);
        run_ticks(worlds[i], 1);
    }

    assert_in_range(ash_debris_get(worlds[0], NULL, 0), 6, CAR_BLOCKS / 2);
    assert_int_equal(ash_debris_get(worlds[1], pieces, 5), 5);
    assert_float_equal(pieces[0].age, pieces[4].age, 0);
    assert_int_equal(ash_hash(worlds[0]), ash_hash(worlds[1]));
    ash_world_destroy(worlds[1]);
}

static void a_restore_takes_back_the_debris_of_the_ticks_undone(void **state) {
    ash_world *world = *state;
    place_car(world);
    rig_snipe(world, 0, 0, 0);
    run_ticks(world, 1);
    assert_ok(ash_checkpoint(world, NULL));

    rig_snipe(world, 4, 2, 4);
    run_ticks(world, 1);
    assert_int_equal(ash_debris_get(world, NULL, 0), 7);

    assert_ok(ash_restore(world, 1, NULL, NULL));
    run_ticks(world, 2);
    assert_int_equal(ash_debris_get(world, NULL, 0), 1);
}

/* ---- Wrecks ---- */

/* A row of `length` blocks along x whose first is the core, beside `loose` islands of one block. */
static ash_entity place_row(ash_world *world, int length, int loose) {
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, length, 1, 1, ARMOUR);
    model.colours[0][0][0] = CORE;
    for (int i = 0; i < loose; i++) {
        model.colours[i % 12 * 2][2 + i / 12 * 2][0] = ARMOUR;
    }
    return rig_place(world, rig_load(world, &model));
}

static bool is_wreck(const ash_world *world, ash_entity machine) {
    return ash_get(world, machine, ash_machine)->wrecked;
}

static void shots_that_leave_the_core_alone_wreck_the_machine_for_their_source(void **state) {
    ash_world *world = *state;
    rig_model cube = {0};
    rig_fill(&cube, 0, 0, 0, 11, 11, 11, ARMOUR);
    const ash_entity machine = rig_place(world, rig_load(world, &cube));
    const ash_entity gunner = ash_spawn(world, NULL);
    const ash_ray ray = {{5.5F, 5.5F, 90}, {5.5F, 5.5F, 0}};

    for (ash_hit hit; rig_alive(world, machine, NULL) > 1; run_sync_ticks(world, 1)) {
        assert_false(is_wreck(world, machine));
        assert_true(ash_cast_ray(world, &ray, NULL, &hit));
        assert_ok(ash_blast_raise(
            world, &(ash_blast){hit.point, .radius = 3, .damage = 100, .source = gunner}));
    }

    const ash_machine left = *ash_get(world, machine, ash_machine);
    assert_int_equal(rig_alive(world, machine, NULL), 1);
    assert_true(left.wrecked && left.firepower == 0 && left.mobility == 0);

    run_sync_ticks(world, 1);
    assert_true(ash_has(world, machine, ash_dead));
    assert_same(ash_get(world, machine, ash_health)->attacker, gunner);
}

static void a_remnant_is_a_tenth_or_one_block_of_the_cores_island(void **state) {
    static const struct {
        int length, loose, kept;
        bool wrecked;
    } cases[] = {{20, 0, 3, false}, {20, 0, 2, true},   {4, 0, 2, false},
                 {4, 0, 1, true},   {20, 60, 3, false}, {20, 60, 2, true}};
    ash_world *world = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_entity machine = place_row(world, cases[i].length, cases[i].loose);
        rig_snipe(world, cases[i].kept, 0, 0);
        run_ticks(world, 1);

        assert_int_equal(rig_alive(world, machine, NULL), cases[i].kept + cases[i].loose);
        assert_int_equal(is_wreck(world, machine), cases[i].wrecked);
        assert_ok(ash_pool_return(world, machine));
    }
}

static void a_whole_core_island_can_be_the_remnant_of_many(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_row(world, 3, 37);

    for (int i = 0; i < 36; i++) {
        assert_false(is_wreck(world, machine));
        rig_snipe(world, i % 12 * 2, 2 + i / 12 * 2, 0);
        run_ticks(world, 1);
    }
    assert_true(is_wreck(world, machine));
}

static void no_health_keeps_a_remnant_alive(void **state) {
    static const ash_health healths[] = {{1000, 1000, {0}}, {1000, 10, {0}}, {10, 10, {0}}};
    ash_world *world = *state;

    for (size_t i = 0; i < COUNT_OF(healths); i++) {
        const ash_entity machine = place_row(world, 20, 0);

        for (int x = 19; x > 1; x--) {
            assert_false(is_wreck(world, machine));
            rig_snipe(world, x, 0, 0);
            *ash_edit(world, machine, ash_health) = healths[i];
            run_sync_ticks(world, 2);
        }
        assert_true(is_wreck(world, machine));

        run_ticks(world, 1);
        assert_int_equal(ash_get(world, machine, ash_health)->current, 0);
        assert_ok(ash_pool_return(world, machine));
    }
}

static void a_core_that_the_game_deactivates_wrecks_its_machine(void **state) {
    ash_world *world = *state;
    const ash_entity machine = place_car(world);

    assert_ok(ash_set_active(world, block_at(world, machine, 4, 2, 2), false));
    run_sync_ticks(world, 2);

    assert_true(is_wreck(world, machine));
    assert_int_equal(ash_get(world, machine, ash_health)->current, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(damage_adds_up_until_a_block_is_destroyed_in_its_row),
        machine_test(what_is_cut_off_falls_in_the_same_tick_and_a_listener_hears_only_its_kind),
        machine_test(lost_blocks_are_damage_from_the_source_and_the_core_is_death_once),
        machine_test(a_machine_with_no_health_is_a_wreck_though_it_has_its_blocks),
        machine_test(a_blast_spares_a_team_or_picks_one_target_and_hurts_solids),
        machine_test(a_blast_that_is_not_finite_is_refused),
        machine_test(a_block_taken_from_its_row_wrecks_its_machine_with_one_fault),
        machine_test(the_blocks_left_are_those_of_a_flood_fill_from_the_living_anchors),
        machine_test(a_ticks_blasts_hurt_and_earn_as_they_would_one_at_a_time),
        machine_test(blasts_destroy_blocks_that_the_game_has_left_hanging_from_nothing),
        machine_test(the_large_side_falls_when_the_anchor_is_on_the_small_one),
        machine_test(repair_grows_outwards_from_the_living_and_restores_health),
        machine_test(repair_regrows_a_lost_island_from_its_anchor),
        machine_test(alive_bits_can_be_set_to_any_pattern),
        machine_test(a_lost_block_is_thrown_in_its_colour_and_lands_and_goes),
        machine_test(debris_is_bounded_and_is_not_state),
        machine_test(a_restore_takes_back_the_debris_of_the_ticks_undone),
        machine_test(shots_that_leave_the_core_alone_wreck_the_machine_for_their_source),
        machine_test(a_remnant_is_a_tenth_or_one_block_of_the_cores_island),
        machine_test(a_whole_core_island_can_be_the_remnant_of_many),
        machine_test(no_health_keeps_a_remnant_alive),
        machine_test(a_core_that_the_game_deactivates_wrecks_its_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
