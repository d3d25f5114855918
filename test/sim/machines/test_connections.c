/* test_connections.c: a block's neighbours, severed connections, and the faces that kinds join on.
 */
#include "sim/machines/builder.h"
#include "test/sim/machines/rig.h"

static uint32_t block_at(const ash_world *world, ash_entity machine, int x, int y, int z) {
    return rig_block_at(rig_blueprint_of(world, machine), x, y, z);
}

static ash_neighbours neighbours_at(ash_world *world, ash_entity machine, int x, int y, int z) {
    ash_neighbours found;

    assert_ok(ash_block_neighbours(world, machine, block_at(world, machine, x, y, z), &found));
    return found;
}

static void sever(ash_world *world, ash_entity machine, int x, int y, int z, ash_face face) {
    const uint32_t block = block_at(world, machine, x, y, z);
    assert_ok(ash_block_sever(world, machine, block, face, ASH_NO_ENTITY));
}

static uint32_t count_severed(const ash_world *world, ash_entity machine) {
    uint32_t count = 0;

    ash_buffer_get(world, machine, ash_severed, &count);
    return count;
}

static ash_entity place_car(ash_world *world) {
    const rig_model car = rig_car();
    return rig_place(world, rig_load(world, &car));
}

/* The outline of a square of 6, with the core at its origin. */
enum { RING_BLOCKS = 20 };

static ash_entity place_ring(ash_world *world) {
    rig_model ring = {0};

    rig_fill(&ring, 0, 0, 0, 6, 6, 1, ARMOUR);
    rig_fill(&ring, 1, 1, 0, 4, 4, 1, 0);
    ring.colours[0][0][0] = CORE;
    return rig_place(world, rig_load(world, &ring));
}

/* ---- Neighbours ---- */

static void a_block_gives_its_living_neighbours_by_face(void **state) {
    const ash_entity car = place_car(*state);

    rig_snipe(*state, 3, 0, 2);
    run_ticks(*state, 1);
    const ash_neighbours found = neighbours_at(*state, car, 4, 0, 2);

    const uint32_t expected[ASH_FACES] = {[ASH_PLUS_X] = block_at(*state, car, 5, 0, 2),
                                          [ASH_MINUS_X] = ASH_NO_BLOCK,
                                          [ASH_PLUS_Y] = block_at(*state, car, 4, 1, 2),
                                          [ASH_MINUS_Y] = ASH_NO_BLOCK,
                                          [ASH_PLUS_Z] = block_at(*state, car, 4, 0, 3),
                                          [ASH_MINUS_Z] = block_at(*state, car, 4, 0, 1)};
    for (uint32_t face = 0; face < ASH_FACES; face++) {
        assert_int_equal(found.blocks[face], expected[face]);
        assert_int_equal(found.joined[face], expected[face] != ASH_NO_BLOCK);
    }
}

static void what_is_not_there_is_refused(void **state) {
    const ash_entity car = place_car(*state);
    const ash_entity other = ash_spawn(*state, NULL);
    const uint32_t wheel = block_at(*state, car, 0, 0, 0);
    ash_neighbours found;

    assert_int_equal(ash_block_neighbours(*state, car, CAR_BLOCKS, &found), ASH_NOT_FOUND);
    assert_int_equal(ash_block_neighbours(*state, other, 0, &found), ASH_INVALID);
    assert_int_equal(ash_block_sever(*state, car, ASH_NO_BLOCK, ASH_PLUS_Z, car), ASH_NOT_FOUND);
    assert_int_equal(ash_block_sever(*state, car, wheel, ASH_MINUS_Z, car), ASH_NOT_FOUND);
    assert_int_equal(ash_block_sever(*state, car, wheel, (ash_face)ASH_FACES, car), ASH_INVALID);
    assert_false(ash_has(*state, car, ash_severed));

    rig_snipe(*state, 0, 0, 0);
    run_ticks(*state, 1);
    assert_int_equal(ash_block_neighbours(*state, car, wheel, &found), ASH_NOT_FOUND);

    assert_ok(ash_pool_return(*state, car));
    assert_int_equal(ash_block_sever(*state, car, wheel, ASH_PLUS_Z, other), ASH_STALE);
}

/* ---- Severing ---- */

static void a_severed_connection_is_broken_from_both_sides_and_hurts_neither(void **state) {
    const ash_entity ring = place_ring(*state);

    sever(*state, ring, 3, 0, 0, ASH_PLUS_X);
    sever(*state, ring, 4, 0, 0, ASH_MINUS_X);
    run_ticks(*state, 2);

    assert_int_equal(count_severed(*state, ring), 1);
    assert_int_equal(rig_alive(*state, ring, NULL), RING_BLOCKS);
    assert_int_equal(ash_get(*state, ring, ash_health)->current, RING_BLOCKS);

    const ash_neighbours left = neighbours_at(*state, ring, 3, 0, 0);
    const ash_neighbours right = neighbours_at(*state, ring, 4, 0, 0);
    assert_int_equal(left.blocks[ASH_PLUS_X], block_at(*state, ring, 4, 0, 0));
    assert_false(left.joined[ASH_PLUS_X] || right.joined[ASH_MINUS_X]);
    assert_true(left.joined[ASH_MINUS_X] && right.joined[ASH_PLUS_X]);
}

static void severing_the_last_connection_drops_the_piece_to_the_credit_of_the_source(void **state) {
    const ash_entity car = place_car(*state);
    const ash_entity saw = ash_spawn(*state, NULL);

    assert_ok(ash_block_sever(*state, car, block_at(*state, car, 4, 2, 5), ASH_PLUS_X, saw));
    run_ticks(*state, 2);

    assert_int_equal(rig_alive(*state, car, NULL), CAR_BLOCKS - 4);
    assert_true(ash_get(*state, car, ash_machine)->firepower == 0);
    assert_int_equal(ash_get(*state, car, ash_health)->current, CAR_BLOCKS - 4);
    assert_same(ash_get(*state, car, ash_health)->attacker, saw);
    assert_int_equal(count_severed(*state, car), 0);
}

static void a_blast_finds_no_way_across_a_severed_connection(void **state) {
    const ash_entity ring = place_ring(*state);

    sever(*state, ring, 3, 0, 0, ASH_PLUS_X);
    run_ticks(*state, 1);
    rig_snipe(*state, 5, 3, 0);
    run_ticks(*state, 1);

    assert_int_equal(rig_alive(*state, ring, NULL), RING_BLOCKS - 5);
}

static void removing_an_entry_mends_the_connection(void **state) {
    const ash_entity ring = place_ring(*state);

    sever(*state, ring, 3, 0, 0, ASH_PLUS_X);
    run_ticks(*state, 1);
    assert_ok(ash_buffer_splice(*state, ring, ash_severed, 0, 1, NULL, 0));
    rig_snipe(*state, 5, 3, 0);
    run_ticks(*state, 1);

    assert_int_equal(rig_alive(*state, ring, NULL), RING_BLOCKS - 1);
}

static void a_repaired_block_comes_back_joined(void **state) {
    const ash_entity ring = place_ring(*state);

    sever(*state, ring, 3, 0, 0, ASH_PLUS_X);
    run_ticks(*state, 1);
    rig_snipe(*state, 5, 3, 0);
    run_ticks(*state, 1);
    assert_ok(ash_machine_repair(*state, ring, RING_BLOCKS, NULL));

    assert_int_equal(rig_alive(*state, ring, NULL), RING_BLOCKS);
    assert_true(neighbours_at(*state, ring, 3, 0, 0).joined[ASH_PLUS_X]);
}

static void a_reused_machine_has_all_its_connections(void **state) {
    const ash_entity first = place_ring(*state);

    sever(*state, first, 3, 0, 0, ASH_PLUS_X);
    run_ticks(*state, 1);
    assert_ok(ash_pool_return(*state, first));

    assert_true(neighbours_at(*state, place_ring(*state), 3, 0, 0).joined[ASH_PLUS_X]);
    assert_int_equal(ash_resource(*state, ash_machine_totals)->reused, 1);
}

static void saw_off_wheels(ash_iter *it) {
    ASH_EACH(it, row) {
        sever(it->world, it->entities[row], 0, 0, 0, ASH_PLUS_Z);
        sever(it->world, it->entities[row], 8, 4, 1, ASH_MINUS_Z);
    }
}

static void a_system_may_sever_under_the_sync_test(void **state) {
    const ash_entity cars[] = {place_car(*state), place_car(*state)};
    const ash_system_desc saw = {
        .name = "saw", .run = saw_off_wheels, .query.terms = {ASH_READ(ash_machine)}};

    assert_ok(ash_system_add(*state, &saw, NULL));
    run_sync_ticks(*state, 10);

    for (size_t i = 0; i < COUNT_OF(cars); i++) {
        assert_true(ash_get(*state, cars[i], ash_machine)->mobility == 0.5F);
    }
}

static void entries_that_name_no_connection_are_ignored(void **state) {
    const ash_entity ring = place_ring(*state);
    const ash_severed nonsense[] = {{UINT32_MAX, 0}, {0, 200}, {0, ASH_PLUS_Z}};

    assert_ok(ash_add(*state, ring, ash_severed));
    assert_ok(ash_buffer_splice(*state, ring, ash_severed, 0, 0, nonsense, COUNT_OF(nonsense)));
    rig_snipe(*state, 5, 3, 0);
    run_ticks(*state, 1);

    assert_int_equal(rig_alive(*state, ring, NULL), RING_BLOCKS - 1);
    assert_true(neighbours_at(*state, ring, 1, 0, 0).joined[ASH_PLUS_X]);
}

/* ---- The faces of kinds ---- */

/* A row of armour, with a row of seats on it. */
static ash_asset load_bench(ash_world *world, const ash_block_joins *joins, ash_error *err) {
    rig_model bench = {0};
    rig_fill(&bench, 0, 0, 0, 12, 1, 1, ARMOUR);
    rig_fill(&bench, 8, 0, 1, 4, 1, 1, SEAT);

    ash_bytes bytes = rig_vox(&bench);
    const ash_blueprint_file file = {.source = {bytes.data, bytes.size, "bench.vox", {0}},
                                     .mappings = &(ash_block_mapping){SEAT, "seat"},
                                     .mapping_count = 1,
                                     .joins = joins,
                                     .join_count = joins != NULL};
    const ash_asset blueprint = ash_blueprint_load(world, &file, err);

    ash_bytes_release(&bytes);
    return blueprint;
}

static const ash_block_kind_desc bolted_seat = {.name = "seat", .joins = 1 << ASH_MINUS_Z};

static void a_block_hangs_only_by_the_faces_that_its_kind_joins_on(void **state) {
    assert_ok(ash_block_kind_add(*state, &bolted_seat, NULL));
    const ash_entity bench = rig_place(*state, load_bench(*state, NULL, NULL));

    const ash_neighbours seat = neighbours_at(*state, bench, 10, 0, 1);
    assert_int_equal(seat.blocks[ASH_PLUS_X], block_at(*state, bench, 11, 0, 1));
    assert_false(seat.joined[ASH_PLUS_X] || seat.joined[ASH_MINUS_X]);
    assert_true(seat.joined[ASH_MINUS_Z]);

    rig_snipe(*state, 10, 0, 0);
    run_ticks(*state, 1);
    assert_int_equal(rig_alive(*state, bench, NULL), 12);

    /* A seat is beside a living one, but only the armour can come back first. */
    assert_ok(ash_machine_repair(*state, bench, 1, NULL));
    assert_true(neighbours_at(*state, bench, 10, 0, 0).joined[ASH_MINUS_X]);
}

static void faces_are_part_of_the_factory_id_and_a_blueprint_may_give_its_own(void **state) {
    ash_world *other = rig_world(NULL, NULL);
    assert_ok(ash_block_kind_add(other, &bolted_seat, NULL));

    const ash_asset plain = load_bench(*state, NULL, NULL);
    const ash_asset bolted = load_bench(other, NULL, NULL);
    assert_int_not_equal(plain.bits, bolted.bits);
    assert_same(load_bench(*state, &(ash_block_joins){"seat", 1 << ASH_MINUS_Z}, NULL), bolted);
    assert_same(load_bench(other, &(ash_block_joins){"seat", ASH_ALL_FACES}, NULL), plain);
    assert_same(load_bench(*state, &(ash_block_joins){"gun", 1}, NULL), plain);
    ash_world_destroy(other);
}

static void a_block_that_touches_only_by_other_faces_is_loose(void **state) {
    const ash_design_cell cells[] = {
        {0, 0, 0, .kind = "core"}, {0, 0, 1, .kind = "seat"}, {1, 0, 0, .kind = "seat"}};
    assert_ok(ash_block_kind_add(*state, &bolted_seat, NULL));

    const ash_asset design =
        ash_blueprint_make(*state, &(ash_design){.cells = cells, .cell_count = 3}, NULL);
    ash_blueprint_flaws flaws;

    assert_int_not_equal(ash_blueprint_check(*state, design, NULL, &flaws, NULL), ASH_OK);
    assert_int_equal(flaws.loose_blocks, 1);
}

static void wrong_or_late_faces_are_refused_by_name(void **state) {
    ash_error err;

    assert_false(load_bench(*state, &(ash_block_joins){"saet", 1}, &err).bits);
    assert_contains(err.message, "bench.vox: joins: unknown kind of block \"saet\"");
    assert_false(load_bench(*state, &(ash_block_joins){"seat", 64}, &err).bits);
    assert_contains(err.message, "\"seat\" joins on a face that is no ash_face");

    const ash_block_kind_desc seventh = {.name = "gun", .joins = 64};
    assert_int_equal(ash_block_kind_add(*state, &seventh, &err), ASH_INVALID);

    assert_true(load_bench(*state, NULL, NULL).bits);
    assert_int_equal(ash_block_kind_add(*state, &bolted_seat, &err), ASH_INVALID);
    assert_contains(err.message, "\"seat\" changes its faces too late");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(a_block_gives_its_living_neighbours_by_face),
        machine_test(what_is_not_there_is_refused),
        machine_test(a_severed_connection_is_broken_from_both_sides_and_hurts_neither),
        machine_test(severing_the_last_connection_drops_the_piece_to_the_credit_of_the_source),
        machine_test(a_blast_finds_no_way_across_a_severed_connection),
        machine_test(removing_an_entry_mends_the_connection),
        machine_test(a_repaired_block_comes_back_joined),
        machine_test(a_reused_machine_has_all_its_connections),
        machine_test(a_system_may_sever_under_the_sync_test),
        machine_test(entries_that_name_no_connection_are_ignored),
        machine_test(a_block_hangs_only_by_the_faces_that_its_kind_joins_on),
        machine_test(faces_are_part_of_the_factory_id_and_a_blueprint_may_give_its_own),
        machine_test(a_block_that_touches_only_by_other_faces_is_loose),
        machine_test(wrong_or_late_faces_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
