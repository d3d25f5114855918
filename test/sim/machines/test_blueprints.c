/* test_blueprints.c: blueprints, their factory ids, and the kinds of block. */
#include "test/sim/machines/rig.h"

#include <stdio.h>
#include <string.h>

typedef struct Charge {
    uint32_t joules;
} Charge;
ASH_COMPONENT(Charge, 0, ASH_FIELD(Charge, joules));
ASH_TAG(Laser, 0);
ASH_TAG(Shield, 0);
ASH_TAG(Loose, ASH_SPARSE);

static ash_asset load_car(ash_world *world, ash_blueprint_file desc, ash_error *err) {
    const rig_model car = rig_car();
    ash_bytes file = rig_vox(&car);

    desc.source.data = file.data;
    desc.source.size = file.size;
    desc.source.name = "car.vox";
    const ash_asset blueprint = ash_blueprint_load(world, &desc, err);
    ash_bytes_release(&file);
    return blueprint;
}

static ash_blueprint_file mapping(const ash_block_mapping *mappings, uint32_t count) {
    return (ash_blueprint_file){.mappings = mappings, .mapping_count = count};
}

static void blocks_are_numbered_by_kind_and_then_by_place(void **state) {
    const rig_model car = rig_car();
    const ash_blueprint *blueprint = ash_blueprint_get(*state, rig_load(*state, &car));
    const ash_part expected[] = {
        {"armour", 0, 135}, {"core", 135, 1}, {"gun", 136, 4}, {"seat", 140, 1}, {"wheel", 141, 4}};

    assert_int_equal(blueprint->block_count, CAR_BLOCKS);
    assert_memory_equal(blueprint->size, ((uint32_t[]){9, 5, 6}), sizeof blueprint->size);
    assert_int_equal(blueprint->part_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(blueprint->parts[i].kind, expected[i].kind);
        assert_int_equal(blueprint->parts[i].first, expected[i].first);
        assert_int_equal(blueprint->parts[i].count, expected[i].count);
        assert_int_equal(blueprint->cells[expected[i].first].part, i);
    }

    assert_int_equal(rig_block_at(blueprint, 1, 0, 1), 1);
    assert_int_equal(rig_block_at(blueprint, 0, 1, 1), 9);
    assert_int_equal(rig_block_at(blueprint, 8, 4, 0), 144);
    assert_int_equal(blueprint->cells[144].colour, WHEEL);
}

static void the_factory_id_follows_the_bytes_and_the_meaning_of_the_mapping(void **state) {
    const ash_block_mapping plain[] = {{GUN, "gun"}, {WHEEL, "wheel"}};
    const ash_block_mapping wordy[] = {
        {WHEEL, "seat"}, {SEAT, "armour"}, {WHEEL, "wheel"}, {GUN, "gun"}};
    ash_world *other = rig_world(NULL, NULL);

    const ash_asset first = load_car(*state, mapping(plain, 2), NULL);

    assert_same(load_car(*state, mapping(wordy, 4), NULL), first);
    assert_same(load_car(other, mapping(plain, 2), NULL), first);
    assert_int_equal(ash_world_stats(*state).assets, 1);
    assert_int_not_equal(load_car(*state, mapping(plain, 1), NULL).bits, first.bits);
    ash_world_destroy(other);
}

static void
each_island_is_anchored_at_its_deepest_block_and_the_largest_has_the_core(void **state) {
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, 3, 3, 3, ARMOUR);
    rig_fill(&model, 10, 0, 0, 5, 5, 5, ARMOUR);
    rig_fill(&model, 3, 3, 3, 1, 1, 1, ARMOUR); /* It meets the first cube at a corner only. */

    const ash_blueprint *blueprint = ash_blueprint_get(*state, rig_load(*state, &model));

    assert_int_equal(blueprint->island_count, 3);
    assert_int_equal(blueprint->anchors[0], rig_block_at(blueprint, 12, 2, 2));
    assert_int_equal(blueprint->anchors[1], rig_block_at(blueprint, 1, 1, 1));
    assert_int_equal(blueprint->anchors[2], rig_block_at(blueprint, 3, 3, 3));
    assert_string_equal(blueprint->parts[1].kind, "core");
    assert_int_equal(blueprint->parts[1].count, 1);
    assert_int_equal(blueprint->parts[1].first, blueprint->anchors[0]);
}

static void a_block_mapped_to_the_core_outranks_a_deeper_one(void **state) {
    rig_model model = {0};
    rig_fill(&model, 0, 0, 0, 5, 5, 5, ARMOUR);
    model.colours[4][0][0] = CORE;

    const ash_blueprint *blueprint = ash_blueprint_get(*state, rig_load(*state, &model));

    assert_int_equal(blueprint->anchors[0], rig_block_at(blueprint, 4, 0, 0));
}

static void islands_are_counted_as_a_blueprint_has_them(void **state) {
    for (uint32_t seed = 0; seed < 20; seed++) {
        ash_rng rng = ash_rng_open(*state, "islands", (ash_entity){seed});
        const rig_model model = rig_random(&rng, 8, 5 * seed);
        ash_bytes file = rig_vox(&model);
        ash_vox *vox = ash_vox_read(&(ash_source){.data = file.data, .size = file.size}, NULL);
        uint32_t count = 0;

        assert_ok(ash_vox_count_islands(NULL, vox, &count, NULL));
        assert_int_equal(count, ash_blueprint_get(*state, rig_load(*state, &model))->island_count);
        ash_vox_destroy(vox);
        ash_bytes_release(&file);
    }
}

static ash_status count_islands(ash_allocator allocator, void *vox) {
    uint32_t count = 0;
    const ash_status status = ash_vox_count_islands(&allocator, vox, &count, NULL);

    assert_true(status != ASH_OK || count == 1);
    return status;
}

static void every_allocation_in_counting_islands_may_fail(void **state) {
    const rig_model car = rig_car();
    ash_bytes file = rig_vox(&car);
    ash_vox *vox = ash_vox_read(&(ash_source){.data = file.data, .size = file.size}, NULL);

    (void)state;
    fail_each_allocation(count_islands, vox);
    ash_vox_destroy(vox);
    ash_bytes_release(&file);
}

static void the_estimates_of_memory_are_within_a_factor_of_two(void **state) {
    test_heap heap = {0};
    ash_world *world = rig_world(&(ash_world_desc){.allocator = test_allocator(&heap)}, NULL);
    const rig_model model = rig_random(&(ash_rng){1}, RIG_SIDE, 90);
    const size_t empty = heap.live_bytes;

    (void)state;
    const ash_asset blueprint = rig_load(world, &model);
    rig_place(world, blueprint);
    const size_t with_one = heap.live_bytes;
    assert_ok(ash_pool_warm(world, blueprint, 16, NULL));

    const size_t machine = (heap.live_bytes - with_one) / 16;
    const size_t shared = with_one - empty - machine;
    assert_in_range(ash_machine_bytes(world, blueprint), machine / 2, machine * 2);
    assert_in_range(ash_blueprint_bytes(world, blueprint), shared / 2, shared * 2);
    assert_int_equal(ash_blueprint_bytes(world, (ash_asset){0}), 0);
    ash_world_destroy(world);
}

static void put_chunk(ash_bytes *file, const char *id, const void *content, size_t size) {
    rig_put(file, id, 4);
    rig_put(file, (uint32_t[]){(uint32_t)size, 0}, 8);
    rig_put(file, content, size);
}

static void put_transform(ash_bytes *file, uint32_t id, uint32_t child, const char *translation) {
    ash_bytes node = {0};

    rig_put(&node, (uint32_t[]){id, 0, child, UINT32_MAX, UINT32_MAX, 1, 1, 2}, 32);
    rig_put(&node, "_t", 2);
    rig_put_u32(&node, (uint32_t)strlen(translation));
    rig_put(&node, translation, strlen(translation));
    put_chunk(file, "nTRN", node.data, node.size);
    ash_bytes_release(&node);
}

/* Two voxels, 60,000 cells apart on every axis. */
static ash_bytes far_flung_vox(void) {
    ash_bytes file = {0};

    rig_put(&file, "VOX \x96\0\0\0MAIN\0\0\0\0\0\0\0\0", 20);
    put_chunk(&file, "SIZE", (uint32_t[]){1, 1, 1}, 12);
    put_chunk(&file, "XYZI", (uint32_t[]){1, 1U << 24}, 8);
    put_transform(&file, 0, 1, "0 0 0");
    put_chunk(&file, "nGRP", (uint32_t[]){1, 0, 2, 2, 3}, 20);
    put_transform(&file, 2, 4, "-30000 -30000 -30000");
    put_transform(&file, 3, 5, "30000 30000 30000");
    put_chunk(&file, "nSHP", (uint32_t[]){4, 0, 1, 0, 0}, 20);
    put_chunk(&file, "nSHP", (uint32_t[]){5, 0, 1, 0, 0}, 20);

    const uint32_t children = (uint32_t)file.size - 20;
    memcpy(file.data + 16, &children, sizeof children);
    return file;
}

static void a_far_flung_model_costs_by_its_blocks_and_still_plays(void **state) {
    test_heap heap = {0};
    ash_world *world = rig_world(&(ash_world_desc){.allocator = test_allocator(&heap)}, NULL);
    ash_bytes file = far_flung_vox();
    const size_t before = heap.live_bytes;

    (void)state;
    const ash_asset blueprint = ash_blueprint_load(
        world, &(ash_blueprint_file){.source.data = file.data, .source.size = file.size}, NULL);
    assert_int_equal(ash_blueprint_get(world, blueprint)->size[2], 60001);
    assert_in_range(heap.live_bytes - before, 1, 16384);

    const ash_entity machine = rig_place(world, blueprint);
    const ash_ray diagonal = {{70000, 70000, 70000}, {0, 0, 0}};
    assert_true(ash_cast_ray(world, &diagonal, NULL, NULL));
    assert_int_equal(ash_overlap_sphere(world, &(ash_sphere){.radius = 2e5F}, NULL, NULL, 0), 2);

    rig_snipe(world, 60000, 60000, 60000);
    run_ticks(world, 1);
    assert_int_equal(rig_alive(world, machine, NULL), 1);

    ash_bytes_release(&file);
    ash_world_destroy(world);
}

static void a_bad_or_empty_model_is_refused_by_name(void **state) {
    const rig_model nothing = {0};
    const ash_blueprint_file text = {
        .source.data = "not a model", .source.size = 11, .source.name = "notes.txt"};
    ash_error err;

    assert_int_equal(rig_try_load(*state, &nothing, &err).bits, 0);
    assert_string_equal(err.message, "rig.vox: the model has no visible blocks");
    assert_int_equal(ash_blueprint_load(*state, &text, &err).bits, 0);
    assert_contains(err.message, "notes.txt");
    assert_null(ash_blueprint_get(*state, (ash_asset){7}));
}

static void an_unknown_kind_gets_the_nearest_name(void **state) {
    ash_error err;

    assert_int_equal(load_car(*state, mapping(&(ash_block_mapping){3, "weel"}, 1), &err).bits, 0);
    assert_int_equal(err.status, ASH_NOT_FOUND);
    assert_string_equal(
        err.message, "car.vox: colour 3: unknown kind of block \"weel\"; did you mean \"wheel\"?");
}

/* Saves and the wire hand the decoder options that no one has checked. */
static void malformed_options_are_refused(void **state) {
    static const struct {
        const char *bytes;
        size_t size;
    } cases[] = {{"\2gun", 4}, {"\2", 1}, {"\2", 2}, {"\3gun\0\2gun", 10}, {"\2gun\0\2gun", 10}};
    const rig_model car = rig_car();
    ash_bytes file = rig_vox(&car);
    ash_bytes many = {0};
    ash_asset_desc desc = {.kind = &ash_blueprint_kind, .data = file.data, .size = file.size};
    ash_error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        desc.options = cases[i].bytes;
        desc.options_size = cases[i].size;
        assert_int_equal(ash_asset_load(*state, &desc, &err).bits, 0);
        assert_contains(err.message, "the mapping is malformed");
    }

    for (int colour = 1; colour < ASH_MAX_BLOCK_KINDS; colour++) {
        rig_put(&many, (uint8_t[]){(uint8_t)colour, (uint8_t)colour, 0}, 3);
    }
    desc.options = many.data;
    desc.options_size = many.size;
    assert_int_equal(ash_asset_load(*state, &desc, &err).bits, 0);

    ash_bytes_release(&many);
    ash_bytes_release(&file);
}

static void a_kind_gives_its_blocks_its_health_tag_and_descriptor(void **state) {
    ash_world *world = *state;
    const ash_descriptor_desc parts = {
        .name = "laser", .values = ASH_VALUES(ASH_VALUE(Charge, {9}), ASH_DEFAULT(ash_gun))};
    const ash_block_kind_desc laser = {.name = "laser",
                                       .tag = ASH_ID(Laser),
                                       .health = 7,
                                       .descriptor = ash_descriptor_add(world, &parts, NULL)};
    assert_ok(ash_block_kind_add(world, &laser, NULL));
    assert_ok(
        ash_block_kind_add(world, &(ash_block_kind_desc){.name = "armour", .health = 55}, NULL));

    const ash_asset car = load_car(world, mapping(&(ash_block_mapping){GUN, "laser"}, 1), NULL);
    const ash_entity machine = rig_place(world, car);
    const ash_blueprint *blueprint = ash_blueprint_get(world, car);
    const ash_entity tip = ash_machine_block(world, machine, rig_block_at(blueprint, 8, 2, 5));
    const ash_entity plate = ash_machine_block(world, machine, 0);

    assert_true(ash_has(world, tip, Laser));
    assert_int_equal(ash_get(world, tip, Charge)->joules, 9);
    assert_int_equal(ash_get(world, tip, ash_block_health)->points, 7);
    assert_int_equal(ash_get(world, plate, ash_block_health)->points, 55);
    assert_false(ash_has(world, plate, Charge));

    rig_snipe(world, 8, 2, 5);
    run_ticks(world, 1);
    assert_float_equal(ash_get(world, machine, ash_machine)->firepower, 0.75F, 0);
}

static void a_developer_only_kind_is_refused_to_a_player(void **state) {
    ash_world *world = *state;
    const ash_block_kind_desc shield = {"shield", ASH_ID(Shield), .developer_only = true};
    ash_blueprint_file desc = mapping(&(ash_block_mapping){SEAT, "shield"}, 1);
    ash_error err;
    assert_ok(ash_block_kind_add(world, &shield, NULL));

    assert_int_equal(load_car(world, desc, &err).bits, 0);
    assert_string_equal(
        err.message,
        "car.vox: the block at (4, 2, 4) is a \"shield\", which is for developers only");

    desc.by_developer = true;
    const ash_asset escort = load_car(world, desc, NULL);
    assert_true(ash_pool_take(world, &(ash_machine_desc){.blueprint = escort}, NULL).bits);

    /* Neither the cache nor knowing the factory id gets a player round it. */
    desc.by_developer = false;
    assert_int_equal(load_car(world, desc, NULL).bits, 0);
    assert_false(
        ash_pool_take(world, &(ash_machine_desc){.blueprint = escort, .player = 1}, &err).bits);
    assert_contains(err.message, "for developers only");
}

static void a_faulty_kind_is_refused_with_the_reason(void **state) {
    static const struct {
        ash_block_kind_desc kind;
        const char *reason;
    } cases[] = {
        {{.tag = ASH_ID(Laser)}, "needs a name"},
        {{.name = "laser"}, "needs a tag with no flags"},
        {{.name = "laser", .tag = ASH_ID(Loose)}, "needs a tag with no flags"},
        {{.name = "laser", .tag = ASH_ID(Charge)}, "needs a tag with no flags"},
        {{.name = "laser", .tag = ASH_ID(ash_gun)}, "needs a tag of its own"},
        {{.name = "gun", .tag = ASH_ID(Laser)}, "keeps its tag"},
        {{.name = "gun", .descriptor = {99}}, "no such descriptor"},
    };
    ash_error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(ash_block_kind_add(*state, &cases[i].kind, &err), ASH_INVALID);
        assert_contains(err.message, cases[i].reason);
    }

    rig_place(*state, load_car(*state, mapping(NULL, 0), NULL));
    assert_int_equal(ash_block_kind_add(*state, &(ash_block_kind_desc){.name = "gun"}, &err),
                     ASH_INVALID);
    assert_contains(err.message, "too late");
}

static void a_world_takes_a_stated_number_of_kinds(void **state) {
    static char names[ASH_MAX_BLOCK_KINDS + 1][16];
    static ash_component tags[ASH_MAX_BLOCK_KINDS + 1];

    for (int i = 5; i <= ASH_MAX_BLOCK_KINDS; i++) {
        (void)snprintf(names[i], sizeof names[i], "kind%d", i);
        tags[i] = (ash_component){.name = names[i], .align = 1};

        const ash_block_kind_desc kind = {.name = names[i], .tag = &tags[i]};
        assert_int_equal(ash_block_kind_add(*state, &kind, NULL),
                         i < ASH_MAX_BLOCK_KINDS ? ASH_OK : ASH_LIMIT);
    }
}

static void a_world_without_the_module_says_so(void **state) {
    ash_error err;

    assert_int_equal(load_car(*state, mapping(NULL, 0), &err).bits, 0);
    assert_contains(err.message, "ash_machines_install");
    assert_int_equal(ash_block_kind_add(*state, &(ash_block_kind_desc){0}, NULL), ASH_INVALID);
    assert_int_equal(ash_blast_raise(*state, &(ash_blast){0}), ASH_INVALID);
    assert_int_equal(ash_pool_settle(*state, NULL), ASH_INVALID);
    assert_false(ash_cast_ray(*state, &(ash_ray){0}, NULL, NULL));
    assert_int_equal(ash_debris_get(*state, NULL, 0), 0);

    assert_ok(ash_machines_install(*state, NULL, NULL));
    assert_ok(ash_machines_install(*state, NULL, NULL));
    assert_true(load_car(*state, mapping(NULL, 0), NULL).bits);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        machine_test(blocks_are_numbered_by_kind_and_then_by_place),
        machine_test(the_factory_id_follows_the_bytes_and_the_meaning_of_the_mapping),
        machine_test(each_island_is_anchored_at_its_deepest_block_and_the_largest_has_the_core),
        machine_test(a_block_mapped_to_the_core_outranks_a_deeper_one),
        cmocka_unit_test(a_far_flung_model_costs_by_its_blocks_and_still_plays),
        machine_test(a_bad_or_empty_model_is_refused_by_name),
        machine_test(islands_are_counted_as_a_blueprint_has_them),
        cmocka_unit_test(every_allocation_in_counting_islands_may_fail),
        cmocka_unit_test(the_estimates_of_memory_are_within_a_factor_of_two),
        machine_test(an_unknown_kind_gets_the_nearest_name),
        machine_test(malformed_options_are_refused),
        machine_test(a_kind_gives_its_blocks_its_health_tag_and_descriptor),
        machine_test(a_developer_only_kind_is_refused_to_a_player),
        machine_test(a_faulty_kind_is_refused_with_the_reason),
        machine_test(a_world_takes_a_stated_number_of_kinds),
        world_test(a_world_without_the_module_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
