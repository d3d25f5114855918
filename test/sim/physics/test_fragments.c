/* test_fragments.c: pieces that break off bodies. */
#include "test/sim/physics/pieces.h"

enum { LENGTH = 24, SIDE = 3, SLICE = SIDE * SIDE };

/* Far above the ground, and with no gravity. */
static ash_entity float_machine(ash_world *world, ash_asset blueprint) {
    assert_ok(ash_set(world, ASH_WORLD, ash_gravity, {{0, 0, 0}}));
    return yard_machine(world, blueprint, (ash_vec3){0, 0, 20});
}

static ash_entity float_bar(ash_world *world) {
    return float_machine(world, load_bar(world, LENGTH, SIDE));
}

/* Returns a fragment of the last 15 slices of a bar. */
static ash_entity break_bar(ash_world *world, ash_entity bar) {
    blast_across(world, bar, 8);
    run_ticks(world, 1);
    return only_fragment(world);
}

static void assert_close(ash_vec3 found, ash_vec3 expected, float error) {
    assert_below(ash_vec3_distance(found, expected), error);
}

/* ---- Breaking off ---- */

static void a_piece_cut_off_a_body_is_a_fragment_where_its_blocks_were(void **state) {
    const ash_entity bar = float_bar(*state);
    yard_turn(*state, bar, (ash_vec3){0.6F, 0, 0.8F}, 1);
    run_ticks(*state, 1);
    const uint32_t entities = ash_world_stats(*state).entities;

    const ash_entity piece = break_bar(*state, bar);
    run_ticks(*state, 1);

    assert_int_equal(ash_world_stats(*state).entities, entities + 1);
    assert_int_equal(ash_get(*state, piece, ash_body)->type, ASH_DYNAMIC);
    assert_same(ash_get(*state, piece, ash_fragment)->machine, bar);
    assert_int_equal(ash_get(*state, piece, ash_fragment)->block_count, 15 * SLICE);
    assert_int_equal(ash_get(*state, bar, ash_health)->current, 8 * SLICE);

    bool alive[LENGTH * SLICE];
    piece_blocks(*state, piece, alive);
    for (uint32_t block = 0; block < COUNT_OF(alive); block++) {
        assert_int_equal(alive[block], piece_blueprint(*state, bar)->cells[block].x > 8);
        assert_close(piece_point(*state, piece, block), piece_point(*state, bar, block), 1e-4F);
    }
}

static void a_machine_that_is_no_body_sheds_nothing(void **state) {
    const ash_entity bar = rig_place(*state, load_bar(*state, LENGTH, SIDE));

    blast_across(*state, bar, 8);
    run_ticks(*state, 1);

    assert_int_equal(piece_blocks(*state, bar, NULL), 8 * SLICE);
    assert_int_equal(list_fragments(*state).count, 0);
}

static void small_pieces_and_rods_are_debris(void **state) {
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, 2, 9, 2, ARMOUR);
    rig_fill(&model, 2, 0, 0, 20, 1, 1, ARMOUR); /* A rod. */
    rig_fill(&model, 2, 3, 0, 5, 1, 1, ARMOUR);  /* A plate of 4 by 2, on a neck. */
    rig_fill(&model, 3, 3, 1, 4, 1, 1, ARMOUR);
    rig_fill(&model, 2, 6, 0, 5, 1, 1, ARMOUR); /* The same, less a block. */
    rig_fill(&model, 3, 6, 1, 3, 1, 1, ARMOUR);
    model.colours[0][0][0] = CORE;

    const ash_entity machine = float_machine(*state, rig_load(*state, &model));
    for (int y = 0; y <= 6; y += 3) {
        piece_hit(*state, machine, 2, y, 0, UINT16_MAX);
    }
    run_ticks(*state, 1);

    assert_int_equal(piece_blocks(*state, machine, NULL), 36);
    assert_int_equal(piece_blocks(*state, only_fragment(*state), NULL), 8);
}

static void the_blocks_of_a_fragment_are_not_debris_too(void **state) {
    const ash_entity bar = float_bar(*state);

    saw_across(*state, bar, 8);
    run_ticks(*state, 1);
    assert_int_equal(ash_debris_get(*state, NULL, 0), 0);

    piece_hit(*state, only_fragment(*state), 20, 0, 0, UINT16_MAX);
    run_ticks(*state, 1);
    assert_int_equal(ash_debris_get(*state, NULL, 0), 1);
}

static void a_body_that_loses_its_core_falls_to_pieces(void **state) {
    const ash_entity bar = float_bar(*state);

    piece_hit(*state, bar, 0, 0, 0, UINT16_MAX);
    blast_across(*state, bar, 8);
    run_ticks(*state, 1);

    const piece_list pieces = list_fragments(*state);
    assert_true(ash_get(*state, bar, ash_machine)->wrecked);
    assert_int_equal(piece_blocks(*state, bar, NULL), 0);
    assert_int_equal(pieces.count, 2);
    assert_int_equal(piece_blocks(*state, pieces.items[0], NULL) +
                         piece_blocks(*state, pieces.items[1], NULL),
                     23 * SLICE - 1);
}

static void the_pool_gets_the_whole_machine_back_while_a_fragment_lives_on(void **state) {
    const ash_entity bar = float_bar(*state);
    const ash_entity piece = break_bar(*state, bar);

    assert_ok(ash_pool_return(*state, bar));
    const ash_entity again = yard_machine(*state, load_bar(*state, LENGTH, SIDE), (ash_vec3){0});
    run_ticks(*state, 1);

    assert_int_equal(ash_resource(*state, ash_machine_totals)->reused, 1);
    assert_int_equal(piece_blocks(*state, again, NULL), LENGTH * SLICE);
    assert_int_equal(piece_blocks(*state, piece, NULL), 15 * SLICE);
}

static void in_a_full_world_a_piece_is_debris(void **state) {
    ash_world *world = yard_world(&(ash_world_desc){.max_entities = 300});
    const ash_entity piece = break_bar(world, float_bar(world));

    (void)state;
    run_ticks(world, 1);
    while (ash_spawn(world, NULL).bits) {
    }
    blast_across(world, piece, 12);
    run_ticks(world, 1);

    assert_int_equal(piece_blocks(world, only_fragment(world), NULL), 11 * SLICE);
    ash_world_destroy(world);
}

/* ---- Motion ---- */

typedef struct momentum {
    float mass;
    ash_vec3 linear;
    ash_vec3 angular;
} momentum;

static momentum total_momentum(ash_world *world, ash_entity machine) {
    piece_list bodies = list_fragments(world);
    momentum sum = {0};

    bodies.items[bodies.count++] = machine;
    for (uint32_t i = 0; i < bodies.count; i++) {
        const float mass = mass_of(world, bodies.items[i]).mass;

        sum.mass += mass;
        sum.linear =
            ash_vec3_add(sum.linear, ash_vec3_scale(velocity_of(world, bodies.items[i]), mass));
        sum.angular = ash_vec3_add(sum.angular, angular_momentum_of(world, bodies.items[i]));
    }
    return sum;
}

static void check_momentum_across_splits(ash_world *world, ash_entity bar) {
    *ash_edit(world, bar, ash_transform) =
        (ash_transform){{0, 0, 4}, ash_quat_axis_angle((ash_vec3){0, 0, 1}, 0.7F)};
    *ash_edit(world, bar, ash_velocity) = (ash_velocity){{0.3F, -0.2F, 0.1F}, {0, 0, 2}};
    run_ticks(world, 2);
    const momentum before = total_momentum(world, bar);

    for (uint32_t splits = 1; splits <= 2; splits++) {
        saw_across(world, splits == 1 ? bar : only_fragment(world), splits == 1 ? 6 : 17);
        run_ticks(world, 2);

        const momentum after = total_momentum(world, bar);
        assert_int_equal(list_fragments(world).count, splits);
        assert_near(after.mass, before.mass, 1e-5F * before.mass);
        assert_close(after.linear, before.linear, 1e-4F * ash_vec3_length(before.linear));
        assert_close(after.angular, before.angular, 1e-3F * ash_vec3_length(before.angular));
    }
}

static void splits_keep_mass_and_momentum(void **state) {
    check_momentum_across_splits(*state, float_bar(*state));
}

static void they_do_so_when_the_mass_is_given(void **state) {
    const ash_entity bar = float_bar(*state);

    assert_ok(ash_set(*state, bar, ash_mass, {5000}));
    check_momentum_across_splits(*state, bar);
    assert_near(mass_of(*state, bar).mass, 5000.0F * 7 / LENGTH, 0.01F);
}

static void a_piece_of_a_kinematic_body_keeps_the_speed_of_its_place(void **state) {
    const ash_entity bar = float_bar(*state);

    ash_edit(*state, bar, ash_body)->type = ASH_KINEMATIC;
    ash_edit(*state, bar, ash_velocity)->angular.z = 1;
    saw_across(*state, bar, 11);
    run_ticks(*state, 1);

    assert_close(velocity_of(*state, only_fragment(*state)), (ash_vec3){0, 6 * YARD_BLOCK, 0},
                 0.03F);
}

static void a_piece_of_a_static_body_falls_and_comes_to_rest(void **state) {
    const ash_entity bar =
        yard_machine(*state, load_bar(*state, LENGTH, SIDE), (ash_vec3){0, 0, 2});

    ash_edit(*state, bar, ash_body)->type = ASH_STATIC;
    assert_ok(ash_set(*state, bar, ash_material, {.friction = 0.9F}));
    yard_throw(*state, bar, (ash_vec3){9, 0, 0});
    const ash_entity piece = break_bar(*state, bar);
    run_ticks(*state, 3 * SECOND);

    assert_true(is_asleep(*state, piece));
    assert_true(ash_get(*state, piece, ash_material)->friction == 0.9F);
    assert_close(position_of(*state, piece), (ash_vec3){4.5F * YARD_BLOCK, 0, 1.5F * YARD_BLOCK},
                 0.02F);
}

static void a_body_sawn_in_two_on_the_ground_stays_as_it_lay(void **state) {
    const ash_entity bar = yard_machine(*state, load_bar(*state, LENGTH, SIDE), (ash_vec3){0});

    run_ticks(*state, SECOND);
    saw_across(*state, bar, 11);
    run_ticks(*state, 1);

    assert_below(yard_top_speed(*state, only_fragment(*state), SECOND), 0.05F);
    assert_true(is_asleep(*state, bar));
}

/* ---- Being hit ---- */

static void rays_and_overlaps_find_its_blocks_and_no_others(void **state) {
    const ash_entity bar = float_bar(*state);
    const ash_entity piece = break_bar(*state, bar);
    const ash_ray ray = {yard_cell(*state, bar, 8, 1, 1), yard_cell(*state, bar, 30, 1, 1)};
    ash_hit hit;

    piece_hit(*state, piece, 9, 1, 1, UINT16_MAX);
    run_ticks(*state, 1);

    assert_true(ash_cast_ray(*state, &ray, NULL, &hit));
    assert_same(hit.entity, piece);
    assert_int_equal(hit.block, rig_block_at(piece_blueprint(*state, piece), 10, 1, 1));
    assert_close(hit.normal, (ash_vec3){-1, 0, 0}, 1e-4F);
    assert_false(ash_cast_ray(*state, &ray, &(ash_hit_filter){.ignored = piece}, NULL));

    const ash_hit_filter only = {.only = piece};
    const ash_box box = {position_of(*state, piece), {9, 9, 9}, {0, 0, 0, 1}};
    assert_int_equal(ash_overlap_box(*state, &box, &only, NULL, 0), 15 * SLICE - 1);
    assert_int_equal(ash_overlap_sphere(*state, &(ash_sphere){ray.from, 0.2F}, &only, NULL, 0), 4);
}

static void a_fragments_blocks_keep_the_damage_that_they_had_and_add_to_it(void **state) {
    const ash_entity bar = float_bar(*state);

    piece_hit(*state, bar, 20, 0, 0, 40);
    run_ticks(*state, 1);
    const ash_entity piece = break_bar(*state, bar);

    piece_hit(*state, piece, 20, 0, 0, 59);
    run_ticks(*state, 1);
    assert_int_equal(piece_blocks(*state, piece, NULL), 15 * SLICE);

    piece_hit(*state, piece, 20, 0, 0, 1);
    run_ticks(*state, 1);
    assert_int_equal(piece_blocks(*state, piece, NULL), 15 * SLICE - 1);
}

static void when_a_fragment_splits_its_largest_piece_keeps_the_entity(void **state) {
    const ash_entity piece = break_bar(*state, float_bar(*state));

    blast_across(*state, piece, 12);
    run_ticks(*state, 1);

    const piece_list pieces = list_fragments(*state);
    assert_int_equal(pieces.count, 2);
    assert_int_equal(ash_get(*state, piece, ash_fragment)->block_count, 11 * SLICE);
    assert_int_equal(piece_blocks(*state, pieces.items[1], NULL), 3 * SLICE);
}

static void a_fragment_that_is_blown_away_goes(void **state) {
    const ash_entity piece = break_bar(*state, float_bar(*state));
    const ash_blast blast = {position_of(*state, piece), 9, 100, .only = piece};

    /* More than one batch, so that the later ones find it empty. */
    for (uint32_t i = 0; i < 300; i++) {
        assert_ok(ash_blast_raise(*state, &blast));
    }
    run_ticks(*state, 1);

    assert_false(ash_alive(*state, piece));
    assert_int_equal(list_fragments(*state).count, 0);
}

static void a_blast_pushes_a_fragment(void **state) {
    const ash_entity piece = break_bar(*state, float_bar(*state));
    const ash_vec3 below = ash_vec3_add(position_of(*state, piece), (ash_vec3){0, 0, -0.5F});

    assert_ok(ash_blast_raise(*state, &(ash_blast){below, 0.4F, .push = 270}));
    run_ticks(*state, 1);

    assert_close(velocity_of(*state, piece), (ash_vec3){0, 0, 270.0F / (15 * SLICE)}, 0.01F);
}

/* ---- The lifetime and the cap ---- */

static void a_fragment_and_its_own_pieces_go_when_its_time_is_up(void **state) {
    assert_ok(ash_set(*state, ASH_WORLD, ash_fragment_rule, {.ticks = 10}));
    const ash_entity piece = break_bar(*state, float_bar(*state));

    blast_across(*state, piece, 12);
    run_ticks(*state, 9);
    assert_int_equal(list_fragments(*state).count, 2);

    run_ticks(*state, 1);
    assert_int_equal(list_fragments(*state).count, 0);
}

static void past_the_cap_the_oldest_go_and_then_the_smallest(void **state) {
    const ash_entity bar = float_bar(*state);
    assert_ok(ash_set(*state, ASH_WORLD, ash_fragment_rule, {.capacity = 2}));

    blast_across(*state, bar, 17);
    run_ticks(*state, 1);
    const ash_entity oldest = only_fragment(*state);

    blast_across(*state, bar, 4);
    blast_across(*state, bar, 8);
    blast_across(*state, bar, 11);
    run_ticks(*state, 1);

    const piece_list left = list_fragments(*state);
    assert_false(ash_alive(*state, oldest));
    assert_int_equal(left.count, 2);
    assert_int_equal(piece_blocks(*state, left.items[0], NULL) +
                         piece_blocks(*state, left.items[1], NULL),
                     (3 + 5) * SLICE);
}

static void a_fragment_that_is_not_one_harms_nothing(void **state) {
    const ash_entity piece = break_bar(*state, float_bar(*state));
    const ash_fragment copy = *ash_get(*state, piece, ash_fragment);

    ash_spawn_with(*state, ASH_VALUE(ash_fragment, copy), ASH_DEFAULT(ash_body));
    ash_spawn_with(*state, ASH_VALUE(ash_fragment, {.end_tick = 99}), ASH_DEFAULT(ash_body));
    assert_ok(ash_blast_raise(*state, &(ash_blast){.radius = 5, .damage = 100, .push = 9}));
    run_ticks(*state, 3);

    assert_int_equal(ash_overlap_sphere(*state, &(ash_sphere){.radius = 5}, NULL, NULL, 0), 0);
    assert_int_equal(piece_blocks(*state, piece, NULL), 15 * SLICE);
}

/* ---- State ---- */

ASH_STRUCT(Range, (ash_asset, bar), (ash_entity, target));
ASH_DEFINE(Range, ASH_RESOURCE);

enum { ROUND_TICKS = 40 };

/* Each round drops a bar, and then blasts, saws and chips it and its pieces. */
static void shoot(ash_iter *it) {
    ash_world *world = it->world;
    const Range range = *ash_resource(world, Range);
    const uint64_t tick = ash_tick(world) % ROUND_TICKS;

    if (tick == 0) {
        (void)ash_pool_return(world, range.target);
        const ash_entity target = yard_machine(world, range.bar, (ash_vec3){0, 0, 1});
        ash_edit(world, ASH_WORLD, Range)->target = target;
    } else if (tick == 5) {
        blast_across(world, range.target, 6);
    }

    for (ash_iter each = ash_iterate(world, *(ash_query *)it->user); ash_next(&each);) {
        ASH_EACH(&each, row) {
            const ash_entity piece = each.entities[row];

            if (tick == 10) {
                saw_across(world, piece, 15);
                (void)ash_block_sever(world, piece, 21, ASH_PLUS_Y, ASH_NO_ENTITY);
            } else if (tick == 15 || tick == 20) {
                (void)ash_blast_raise(
                    world, &(ash_blast){position_of(world, piece), 0.4F, 60, .push = 50});
            }
        }
    }
}

typedef struct range_world {
    ash_world *world;
    ash_query fragments;
} range_world;

static void open_range(range_world *range, const ash_world_desc *desc) {
    ash_world *world = range->world = yard_world(desc);
    const ash_system_desc system = {
        .name = "shoot", .run = shoot, .user = &range->fragments, .after = {"physics.step"}};

    range->fragments =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_fragment)}}, NULL);
    assert_ok(ash_system_add(world, &system, NULL));
    assert_ok(ash_set(world, ASH_WORLD, Range, {.bar = load_bar(world, LENGTH, SIDE)}));
    assert_ok(ash_set(world, ASH_WORLD, ash_fragment_rule, {.ticks = 30}));
}

static void breaking_passes_the_sync_test(void **state) {
    range_world range;

    (void)state;
    open_range(&range, NULL);
    run_sync_ticks(range.world, 2 * ROUND_TICKS + 25);

    assert_true(list_fragments(range.world).count > 2);
    ash_world_destroy(range.world);
}

static void a_save_from_any_tick_goes_on_alike(void **state) {
    range_world first;

    (void)state;
    open_range(&first, NULL);
    for (uint32_t saves = 0; saves < 12; saves++) {
        range_world second;
        ash_bytes file = {0};

        open_range(&second, NULL);
        assert_ok(ash_save(first.world, &(ash_save_desc){.sink = ash_bytes_sink(&file)}, NULL));
        assert_ok(
            ash_load(second.world, &(ash_load_desc){.data = file.data, .size = file.size}, NULL));
        run_ticks(first.world, 7);
        run_ticks(second.world, 7);

        assert_int_equal(ash_hash(second.world), ash_hash(first.world));
        ash_bytes_release(&file);
        ash_world_destroy(second.world);
    }
    ash_world_destroy(first.world);
}

/* The fragment of the second try has the handle of the first, and other blocks. */
static void a_rollback_undoes_a_split_and_another_may_take_its_place(void **state) {
    ash_world *worlds[] = {*state, yard_world(NULL)};

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        const ash_entity bar =
            yard_machine(worlds[i], load_bar(worlds[i], LENGTH, SIDE), (ash_vec3){0, 0, 1});
        run_ticks(worlds[i], 1);

        if (i == 0) {
            assert_ok(ash_checkpoint(*state, NULL));
            break_bar(*state, bar);
            run_ticks(*state, 5);
            assert_ok(ash_restore(*state, 1, NULL, NULL));
            assert_int_equal(list_fragments(*state).count, 0);
        }

        blast_across(worlds[i], bar, 16);
        run_ticks(worlds[i], SECOND);
    }

    assert_int_equal(piece_blocks(*state, only_fragment(*state), NULL), 7 * SLICE);
    assert_int_equal(ash_hash(worlds[0]), ash_hash(worlds[1]));
    ash_world_destroy(worlds[1]);
}

static void steady_breaking_allocates_nothing(void **state) {
    test_heap heap = {0};
    range_world range;

    (void)state;
    open_range(&range, &(ash_world_desc){.allocator = test_allocator(&heap)});
    run_ticks(range.world, 10 * ROUND_TICKS);

    const size_t calls = heap.calls;
    run_ticks(range.world, 5 * ROUND_TICKS + 25);
    assert_int_equal(heap.calls, calls);
    assert_true(list_fragments(range.world).count > 2);

    ash_world_destroy(range.world);
    assert_int_equal(heap.live_bytes, 0);
}

static void each_allocation_of_a_split_may_fail(void **state) {
    (void)state;

    for (size_t refused = 1;; refused++) {
        test_heap heap = {0};
        ash_world *world = yard_world(&(ash_world_desc){.allocator = test_allocator(&heap)});
        const ash_entity bar = float_bar(world);
        ash_status status = ASH_OK;

        saw_across(world, bar, 6);
        blast_across(world, bar, 3);
        assert_ok(ash_blast_raise(
            world, &(ash_blast){yard_cell(world, bar, 15, 1, 1), 0.4F, 100, .push = 0}));
        heap.fail_at = heap.calls + refused;
        for (uint32_t tick = 0; tick < 3 && status == ASH_OK; tick++) {
            status = ash_step(world, NULL);
        }

        heap.fail_at = 0;
        assert_true(status == ASH_OK || status == ASH_NO_MEMORY);
        assert_true(heap.refused || list_fragments(world).count == 3);
        ash_world_destroy(world);
        assert_int_equal(heap.live_bytes, 0);
        if (!heap.refused) {
            assert_true(refused > 10);
            return;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        physics_test(a_piece_cut_off_a_body_is_a_fragment_where_its_blocks_were),
        physics_test(a_machine_that_is_no_body_sheds_nothing),
        physics_test(small_pieces_and_rods_are_debris),
        physics_test(the_blocks_of_a_fragment_are_not_debris_too),
        physics_test(a_body_that_loses_its_core_falls_to_pieces),
        physics_test(the_pool_gets_the_whole_machine_back_while_a_fragment_lives_on),
        cmocka_unit_test(in_a_full_world_a_piece_is_debris),
        physics_test(splits_keep_mass_and_momentum),
        physics_test(they_do_so_when_the_mass_is_given),
        physics_test(a_piece_of_a_kinematic_body_keeps_the_speed_of_its_place),
        physics_test(a_piece_of_a_static_body_falls_and_comes_to_rest),
        physics_test(a_body_sawn_in_two_on_the_ground_stays_as_it_lay),
        physics_test(rays_and_overlaps_find_its_blocks_and_no_others),
        physics_test(a_fragments_blocks_keep_the_damage_that_they_had_and_add_to_it),
        physics_test(when_a_fragment_splits_its_largest_piece_keeps_the_entity),
        physics_test(a_fragment_that_is_blown_away_goes),
        physics_test(a_blast_pushes_a_fragment),
        physics_test(a_fragment_and_its_own_pieces_go_when_its_time_is_up),
        physics_test(past_the_cap_the_oldest_go_and_then_the_smallest),
        physics_test(a_fragment_that_is_not_one_harms_nothing),
        cmocka_unit_test(breaking_passes_the_sync_test),
        cmocka_unit_test(a_save_from_any_tick_goes_on_alike),
        physics_test(a_rollback_undoes_a_split_and_another_may_take_its_place),
        cmocka_unit_test(steady_breaking_allocates_nothing),
        cmocka_unit_test(each_allocation_of_a_split_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
