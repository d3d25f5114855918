/* test_builder.c: blueprints made from cells, written as .vox files, and judged fit or not. */
#include "sim/machines/builder.h"
#include "test/sim/machines/rig.h"

#define DESIGN(...)                                                                                \
    (&(ash_design){.cells = (const ash_design_cell[]){__VA_ARGS__},                                \
                   .cell_count = COUNT_OF(((const ash_design_cell[]){__VA_ARGS__}))})

enum { SIDE = 6, CELLS = SIDE * SIDE * SIDE, SEEDS = 60 };

static ash_asset make(ash_world *world, const ash_design *design) {
    ash_error err;
    const ash_asset blueprint = ash_blueprint_make(world, design, &err);

    if (!blueprint.bits) {
        fail_msg("%s", err.message);
    }
    return blueprint;
}

static void expect_refusal(ash_world *world, const ash_design *design, ash_status status,
                           const char *message) {
    ash_error err;

    assert_false(ash_blueprint_make(world, design, &err).bits);
    assert_int_equal(err.status, status);
    assert_contains(err.message, message);
    assert_false(ash_blueprint_make(world, design, NULL).bits);
}

/* Fills some of a cube whose cells are `stride` apart, in a shuffled order. */
static uint32_t random_cells(ash_rng *rng, int32_t stride, ash_design_cell cells[CELLS]) {
    static const char *const kinds[] = {"armour", "armour", "armour", "gun", "wheel", "core"};
    const uint32_t percent = 20 + ash_rng_below(rng, 80);
    const uint32_t kind_count = 5 + ash_rng_below(rng, 2);
    const int32_t start = (int32_t)ash_rng_below(rng, 600) - 500;
    uint32_t count = 0;

    for (int32_t i = 0; i < CELLS; i++) {
        if (i == 0 || ash_rng_below(rng, 100) < percent) {
            const uint32_t place = ash_rng_below(rng, count + 1);

            cells[count++] = cells[place];
            cells[place] =
                (ash_design_cell){start + i % SIDE * stride, i / SIDE % SIDE * stride - start,
                                  i / SIDE / SIDE * stride, (uint8_t)(1 + ash_rng_below(rng, 255)),
                                  kinds[ash_rng_below(rng, kind_count)]};
        }
    }
    return count;
}

static uint32_t find_cell(const ash_design *design, ash_design_cell wanted) {
    for (uint32_t i = 0; i < design->cell_count; i++) {
        const ash_design_cell cell = design->cells[i];
        if (cell.x == wanted.x && cell.y == wanted.y && cell.z == wanted.z) {
            return i;
        }
    }
    return ASH_NO_BLOCK;
}

/* ---- Making and writing ---- */

static void a_design_plays_as_the_same_model_from_a_file_does(void **state) {
    const rig_model car = rig_car();
    const ash_asset loaded = rig_load(*state, &car);
    ash_design_cell cells[CAR_BLOCKS];
    for (uint32_t i = 0; i < CAR_BLOCKS; i++) {
        cells[CAR_BLOCKS - 1 - i] = ash_blueprint_cell(*state, loaded, i);
    }

    const ash_asset made = make(*state, &(ash_design){.cells = cells, .cell_count = CAR_BLOCKS});
    rig_assert_alike(ash_blueprint_get(*state, made), ash_blueprint_get(*state, loaded));

    const ash_entity machine = rig_place(*state, made);
    rig_snipe(*state, 4, 2, 4);
    run_sync_ticks(*state, 2);
    assert_int_equal(rig_alive(*state, machine, NULL), CAR_BLOCKS - 6);
    assert_true(ash_get(*state, machine, ash_machine)->firepower == 0);
}

static void random_designs_keep_every_cell_and_read_back_the_same(void **state) {
    static const int32_t strides[] = {1, 1, 51, 255, 256, 13106};

    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ash_rng rng = {seed};
        ash_design_cell cells[CELLS] = {0};
        uint8_t palette[256][4] = {{0}};
        for (uint32_t i = 4; i < sizeof palette; i++) {
            palette[i / 4][i % 4] = (uint8_t)ash_rng_next(&rng);
        }

        const uint32_t count = random_cells(&rng, strides[seed % COUNT_OF(strides)], cells);
        const ash_design design = {.cells = cells, .cell_count = count, .palette = palette};
        const ash_asset made = make(*state, &design);
        assert_int_equal(ash_blueprint_get(*state, made)->block_count, count);
        assert_memory_equal(ash_blueprint_get(*state, made)->palette, palette, sizeof palette);

        for (uint32_t block = 0; block < count; block++) {
            const ash_design_cell cell = ash_blueprint_cell(*state, made, block);
            const uint32_t given = find_cell(&design, cell);

            assert_in_range(given, 0, count - 1);
            assert_int_equal(cell.colour, cells[given].colour);
            assert_string_equal(cell.kind, cells[given].kind);
        }
        assert_same(rig_round_trip(*state, made), made);
    }
}

ASH_TAG(test_anvil, 0);
ASH_TAG(test_zinc, 0);

static void the_id_does_not_depend_on_the_order_of_cells_or_of_kinds(void **state) {
    const ash_block_kind_desc kinds[] = {{.name = "anvil", .tag = ASH_ID(test_anvil)},
                                         {.name = "zinc", .tag = ASH_ID(test_zinc)}};
    const ash_design_cell anvil = {0, 0, 0, .kind = "anvil"};
    const ash_design_cell zinc = {1, 0, 0, .kind = "zinc"};
    ash_world *other = rig_world(NULL, NULL);

    for (uint32_t i = 0; i < 2; i++) {
        assert_ok(ash_block_kind_add(*state, &kinds[i], NULL));
        assert_ok(ash_block_kind_add(other, &kinds[1 - i], NULL));
    }
    assert_same(make(*state, DESIGN(anvil, zinc)), make(other, DESIGN(zinc, anvil)));
    ash_world_destroy(other);
}

static void a_mapped_model_is_written_with_its_kinds_which_outrank_a_later_mapping(void **state) {
    const rig_model car = rig_car();
    const ash_asset loaded = rig_load(*state, &car);
    ash_bytes bytes = {0};
    assert_ok(ash_blueprint_write(*state, loaded, &bytes, NULL));

    const ash_blueprint_file file = {.source = {.data = bytes.data, .size = bytes.size},
                                     .mappings = &(ash_block_mapping){ARMOUR, "gun"},
                                     .mapping_count = 1};
    rig_assert_alike(ash_blueprint_get(*state, ash_blueprint_load(*state, &file, NULL)),
                     ash_blueprint_get(*state, loaded));
    ash_bytes_release(&bytes);
}

static void a_model_that_faces_another_way_is_written_as_it_was_turned(void **state) {
    ash_bytes bytes = {0};
    const ash_asset made =
        make(*state, DESIGN({INT32_MIN, 5, 0, 1, "core"}, {INT32_MIN, 6, 0, 1, "gun"}));
    assert_ok(ash_blueprint_write(*state, made, &bytes, NULL));

    const ash_blueprint_file file = {.source = {.data = bytes.data, .size = bytes.size},
                                     .forward = ASH_FORWARD_Y};
    const ash_asset turned = rig_round_trip(*state, ash_blueprint_load(*state, &file, NULL));
    const ash_design_cell gun = ash_blueprint_cell(*state, turned, 1);

    assert_string_equal(gun.kind, "gun");
    assert_true(gun.x == 6 && gun.y == INT32_MAX);
    ash_bytes_release(&bytes);
}

static void a_made_machine_opens_from_a_save(void **state) {
    const ash_asset made = make(*state, DESIGN({0, 0, 0, 9, "core"}, {1, 0, 0, 9, "gun"}));
    const ash_entity machine = rig_place(*state, made);
    ash_world *other = rig_world(NULL, NULL);
    ash_bytes save = {0};

    assert_ok(ash_save(*state, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(ash_load(other, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    rig_assert_alike(rig_blueprint_of(other, machine), ash_blueprint_get(*state, made));

    ash_bytes_release(&save);
    ash_world_destroy(other);
}

static void a_cell_that_is_all_zero_is_armour_of_the_first_colour(void **state) {
    const ash_asset made = make(*state, DESIGN({0}));

    assert_string_equal(ash_blueprint_cell(*state, made, 0).kind, "armour");
    assert_int_equal(ash_blueprint_cell(*state, made, 0).colour, 1);
    assert_memory_equal(ash_blueprint_get(*state, made)->palette[1], "\xff\xff\xff\xff", 4);
    assert_null(ash_blueprint_cell(*state, made, 1).kind);
}

static void a_design_may_lie_at_the_ends_of_the_integers(void **state) {
    const ash_asset made = make(*state, DESIGN({INT32_MAX, INT32_MIN, 0, 1, NULL},
                                               {INT32_MAX - 65534, INT32_MIN + 1, 0, 1, NULL}));

    assert_int_equal(ash_blueprint_get(*state, made)->size[0], 65535);
    rig_round_trip(*state, made);
}

static void a_bad_design_is_refused_with_the_cell_and_the_cause(void **state) {
    expect_refusal(*state, &(ash_design){.name = "tank"}, ASH_BAD_DATA, "tank: it has 0 blocks");
    expect_refusal(*state, &(ash_design){.cell_count = ASH_MAX_BLOCKS + 1}, ASH_LIMIT,
                   "16000001 blocks");
    expect_refusal(*state, DESIGN({-3, 2, 1, 1, "gun"}, {0}, {-3, 2, 1, 2, "seat"}), ASH_INVALID,
                   "the cell (-3, 2, 1) has two blocks");
    expect_refusal(*state, DESIGN({0}, {-1, 0, 0, 1, "weel"}), ASH_NOT_FOUND,
                   "(-1, 0, 0): unknown kind of block \"weel\"; did you mean \"wheel\"?");
    expect_refusal(*state, DESIGN({0}, {.y = 65535}), ASH_LIMIT, "from y = 0 to 65535");
    expect_refusal(*state, DESIGN({.z = INT32_MIN}, {.z = INT32_MAX}), ASH_LIMIT, "from z = -");
}

static void a_developers_kind_is_refused_in_a_players_design_and_in_its_file(void **state) {
    const ash_block_kind_desc anvil = {
        .name = "anvil", .tag = ASH_ID(test_anvil), .developer_only = true};
    ash_design *design = DESIGN({-5, 0, 0, 1, "core"}, {-4, 0, 0, 1, "anvil"});
    assert_ok(ash_block_kind_add(*state, &anvil, NULL));
    expect_refusal(*state, design, ASH_BAD_DATA, "(-4, 0, 0) is a \"anvil\", which is for dev");

    ash_bytes bytes = {0};
    design->by_developer = true;
    assert_ok(ash_blueprint_write(*state, make(*state, design), &bytes, NULL));

    ash_error err;
    ash_world *other = rig_world(NULL, NULL);
    const ash_blueprint_file upload = {.source = {.data = bytes.data, .size = bytes.size}};
    assert_false(ash_blueprint_load(*state, &upload, &err).bits);
    assert_contains(err.message, "for developers only");
    assert_false(ash_blueprint_load(other, &upload, &err).bits);
    assert_contains(err.message, "unknown kind of block \"anvil\"");

    ash_world_destroy(other);
    ash_bytes_release(&bytes);
}

static void a_builders_world_does_not_grow_with_its_edits(void **state) {
    test_heap heap = {0};
    ash_world *world = rig_world(&(ash_world_desc){.allocator = test_allocator(&heap)},
                                 &(ash_machines_desc){.pool_capacity = 1});
    size_t early = 0;

    (void)state;
    for (uint8_t edit = 1; edit <= 200; edit++) {
        const ash_entity machine =
            rig_place(world, make(world, DESIGN({0}, {1, 0, 0, edit, NULL})));
        assert_ok(ash_pool_return(world, machine));
        assert_ok(ash_compact(world));
        early = edit == 20 ? heap.live_bytes : early;
    }
    assert_in_range(heap.live_bytes, 1, early);
    ash_world_destroy(world);
}

static ash_status make_and_write(ash_allocator allocator, void *user) {
    ash_error err = {ASH_OK, ""};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);
    ash_bytes file = {.allocator = allocator};

    if (world && ash_machines_install(world, NULL, &err) == ASH_OK) {
        const ash_asset made = ash_blueprint_make(world, user, &err);

        if (made.bits && ash_blueprint_write(world, made, &file, &err) != ASH_OK) {
            assert_true(file.size == 0 && !file.failed);
        }
    }
    ash_bytes_release(&file);
    ash_world_destroy(world);
    return err.status;
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(make_and_write, DESIGN({0}, {300, 0, 0, 2, "gun"}));
}

/* ---- Fitness ---- */

/* Gives an island's number to the cell and to all that are joined to it, and returns how many. */
static uint32_t flood(const ash_design *design, uint32_t cell, uint32_t island, uint32_t *islands) {
    if (cell == ASH_NO_BLOCK || islands[cell] != 0) {
        return 0;
    }

    uint32_t count = 1;
    islands[cell] = island;
    for (int face = 0; face < 6; face++) {
        ash_design_cell next = design->cells[cell];
        *(face < 2 ? &next.x : face < 4 ? &next.y : &next.z) += face % 2 ? -1 : 1;
        count += flood(design, find_cell(design, next), island, islands);
    }
    return count;
}

static void the_loose_blocks_are_those_outside_the_largest_island(void **state) {
    uint32_t fit = 0;

    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ash_design_cell cells[CELLS] = {0};
        const uint32_t count = random_cells(&(ash_rng){seed}, 1, cells);
        const ash_design design = {.cells = cells, .cell_count = count};
        const ash_asset made = make(*state, &design);

        uint32_t islands[CELLS] = {0};
        const uint32_t anchor = ash_blueprint_get(*state, made)->anchors[0];
        const uint32_t largest = flood(
            &design, find_cell(&design, ash_blueprint_cell(*state, made, anchor)), 1, islands);
        bool has_core = false;
        for (uint32_t i = 0; i < count; i++) {
            assert_true(flood(&design, i, 2, islands) <= largest);
            has_core |= islands[i] == 1 && strcmp(cells[i].kind, "core") == 0;
        }

        uint32_t loose[CELLS];
        assert_int_equal(ash_blueprint_loose(*state, made, loose, CELLS), count - largest);
        for (uint32_t i = 0; i < count - largest; i++) {
            const ash_design_cell cell = ash_blueprint_cell(*state, made, loose[i]);
            assert_int_equal(islands[find_cell(&design, cell)], 2);
            assert_true(i == 0 || loose[i - 1] < loose[i]);
        }

        ash_blueprint_flaws flaws;
        const ash_status status = ash_blueprint_check(*state, made, NULL, &flaws, NULL);
        assert_int_equal(
            status, has_core && count == largest && !flaws.raised_wheels ? ASH_OK : ASH_BAD_DATA);
        assert_int_equal(flaws.loose_blocks, count - largest);
        assert_int_equal(flaws.no_core, !has_core);
        fit += status == ASH_OK;
    }
    assert_in_range(fit, 1, SEEDS - 1);
}

static void the_message_names_every_flaw(void **state) {
    const ash_asset made = make(*state, DESIGN({0}, {.x = 1}, {-2, 3, 4, 1, "core"}));
    const ash_blueprint_limits limits = {.max_blocks = 2, .max_size = {3, 2, 2}};
    ash_blueprint_flaws flaws;
    ash_error err;

    assert_int_equal(ash_blueprint_check(*state, made, &limits, &flaws, &err), ASH_BAD_DATA);
    assert_string_equal(err.message,
                        "no core in the main body; 1 loose block at (-2, 3, 4); "
                        "1 block too many; too long by 1; too wide by 2; too tall by 3");
    assert_int_equal(flaws.excess_blocks, 1);
    assert_memory_equal(flaws.excess_size, ((uint32_t[]){1, 2, 3}), sizeof flaws.excess_size);
}

static void wheels_that_do_not_reach_the_ground_are_a_flaw(void **state) {
    const ash_asset raised =
        make(*state, DESIGN({.kind = "core"}, {.z = 1}, {.z = 2}, {0, 1, 2, .kind = "wheel"}));
    const ash_asset level = make(*state, DESIGN({.kind = "core"}, {.y = 1, .kind = "wheel"}));
    ash_blueprint_flaws flaws;
    ash_error err;

    assert_int_equal(ash_blueprint_check(*state, raised, NULL, &flaws, &err), ASH_BAD_DATA);
    assert_int_equal(flaws.raised_wheels, 2);
    assert_string_equal(err.message, "wheels too high by 2");
    assert_ok(ash_blueprint_check(*state, level, NULL, NULL, NULL));
}

static void a_blueprint_at_the_limits_is_fit(void **state) {
    const rig_model car = rig_car();
    const ash_blueprint_limits limits = {.max_blocks = CAR_BLOCKS, .max_size = {9, 5, 6}};

    assert_ok(ash_blueprint_check(*state, rig_load(*state, &car), &limits, NULL, NULL));
}

static void a_blueprint_that_the_world_lacks_is_not_found(void **state) {
    const ash_asset none = {7};

    assert_int_equal(ash_blueprint_check(*state, none, NULL, NULL, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_blueprint_write(*state, none, &(ash_bytes){0}, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_blueprint_loose(*state, none, NULL, 0), 0);
    assert_null(ash_blueprint_cell(*state, none, 0).kind);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(a_design_plays_as_the_same_model_from_a_file_does),
        machine_test(random_designs_keep_every_cell_and_read_back_the_same),
        machine_test(the_id_does_not_depend_on_the_order_of_cells_or_of_kinds),
        machine_test(a_mapped_model_is_written_with_its_kinds_which_outrank_a_later_mapping),
        machine_test(a_model_that_faces_another_way_is_written_as_it_was_turned),
        machine_test(a_made_machine_opens_from_a_save),
        machine_test(a_cell_that_is_all_zero_is_armour_of_the_first_colour),
        machine_test(a_design_may_lie_at_the_ends_of_the_integers),
        machine_test(a_bad_design_is_refused_with_the_cell_and_the_cause),
        machine_test(a_developers_kind_is_refused_in_a_players_design_and_in_its_file),
        cmocka_unit_test(a_builders_world_does_not_grow_with_its_edits),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
        machine_test(the_loose_blocks_are_those_outside_the_largest_island),
        machine_test(the_message_names_every_flaw),
        machine_test(wheels_that_do_not_reach_the_ground_are_a_flaw),
        machine_test(a_blueprint_at_the_limits_is_fit),
        machine_test(a_blueprint_that_the_world_lacks_is_not_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
