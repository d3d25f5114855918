/* test_vox.c: the .vox reader and writer. */
#include "sim/formats/vox.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const uint32_t lopsided_size[3] = {2, 3, 4};
static const uint8_t lopsided[] = {0, 0, 0, 1, 1, 0, 0, 2, 1, 2, 0, 3, 1, 2, 3, 4};
static const uint32_t first_model[] = {0};

static int set_up(void **state) {
    vox_writer *file = test_malloc(sizeof *file);
    vox_begin(file, 150);
    vox_model(file, lopsided_size, lopsided, 4);
    *state = file;
    return 0;
}

static int tear_down(void **state) {
    test_free(*state);
    return 0;
}

static ash_vox *read_vox(const vox_writer *file) {
    const ash_source source = vox_source(file);
    ash_error err = {0};
    ash_vox *vox = ash_vox_read(&source, &err);
    assert_string_equal(err.message, "");
    return vox;
}

static ash_error refusal(const vox_writer *file) {
    const ash_source source = vox_source(file);
    ash_error err = {0};
    assert_null(ash_vox_read(&source, &err));
    return err;
}

/* Returns the colour at a cell in the editor's coordinates, or 0. */
static int colour_at(const ash_vox *vox, int x, int y, int z) {
    for (uint32_t i = 0; i < vox->block_count; i++) {
        const ash_vox_block block = vox->blocks[i];
        if (block.x + vox->origin[0] == x && block.y + vox->origin[1] == y &&
            block.z + vox->origin[2] == z) {
            return block.colour;
        }
    }
    return 0;
}

/* Shows the first model once for each list of frames. */
static void place_copies(vox_writer *file, const char *const *frames, uint32_t count) {
    vox_transform(file, 0, "", 1, -1, "");
    vox_group(file, 1, (const uint32_t[]){3, 4, 5}, count);
    vox_shape(file, 2, first_model, "");
    for (uint32_t i = 0; i < count; i++) {
        vox_transform(file, 3 + i, "", 2, (int32_t)i, frames[i]);
    }
}

static void the_first_palette_entry_is_colour_one(void **state) {
    const uint8_t colours[256][4] = {{255, 0, 0, 255}, {0, 255, 0, 255}};
    vox_chunk(*state, "RGBA", colours, sizeof colours);

    ash_vox *vox = read_vox(*state);
    assert_memory_equal(vox->palette[colour_at(vox, 0, 0, 0)], colours[0], 4);
    ash_vox_destroy(vox);
}

static void a_file_with_no_palette_gets_the_editors(void **state) {
    ash_vox *vox = read_vox(*state);
    assert_memory_equal(vox->palette[1], "\xff\xff\xff\xff", 4);
    assert_memory_equal(vox->palette[2], "\xff\xff\xcc\xff", 4);
    assert_memory_equal(vox->palette[215], "\0\0\x33\xff", 4);
    assert_memory_equal(vox->palette[216], "\xee\0\0\xff", 4);
    assert_memory_equal(vox->palette[236], "\0\0\xee\xff", 4);
    assert_memory_equal(vox->palette[255], "\x11\x11\x11\xff", 4);
    ash_vox_destroy(vox);
}

static void with_no_graph_only_the_first_model_shows(void **state) {
    vox_chunk(*state, "what", "unknown", 7);
    vox_model(*state, lopsided_size, lopsided, 1);
    vox_model(*state, lopsided_size, NULL, 0);

    ash_vox *vox = read_vox(*state);
    assert_int_equal(vox->model_count, 3);
    assert_int_equal(vox->voxel_count, 5);
    assert_int_equal(vox->block_count, 4);
    assert_memory_equal(vox->size, lopsided_size, sizeof lopsided_size);
    ash_vox_destroy(vox);
}

static void versions_150_and_200_give_the_same_blocks(void **state) {
    vox_writer *file = *state;
    place_copies(file, (const char *const[]){"_t=5 6 7"}, 1);
    ash_vox *old = read_vox(file);
    file->data[4] = 200;
    ash_vox *newer = read_vox(file);

    assert_int_equal(newer->version, 200);
    assert_int_equal(colour_at(newer, 4, 5, 5), 1);
    assert_int_equal(old->block_count, newer->block_count);
    assert_memory_equal(old->blocks, newer->blocks, 4 * sizeof *old->blocks);
    ash_vox_destroy(old);
    ash_vox_destroy(newer);
}

static void plain_turned_and_mirrored_copies_fill_the_editors_cells(void **state) {
    place_copies(*state, (const char *const[]){"", "_r=17;_t=10 0 0", "_r=20;_t=20 0 0"}, 3);

    ash_vox *vox = read_vox(*state);
    assert_int_equal(vox->block_count, 12);
    assert_int_equal(colour_at(vox, -1, -1, -2), 1);
    assert_int_equal(colour_at(vox, 0, 1, 1), 4);
    assert_int_equal(colour_at(vox, 10, -1, -2), 1);
    assert_int_equal(colour_at(vox, 8, 0, 1), 4);
    assert_int_equal(colour_at(vox, 20, -1, -2), 1);
    assert_int_equal(colour_at(vox, 19, 1, 1), 4);
    ash_vox_destroy(vox);
}

/* The model to test against: a point times the rotation's matrix, plus the translation. */
static void move_point(int rotation, const double shift[3], double point[3]) {
    const int columns[3] = {rotation & 3, rotation >> 2 & 3,
                            3 - (rotation & 3) - (rotation >> 2 & 3)};
    const double before[3] = {point[0], point[1], point[2]};

    for (int row = 0; row < 3; row++) {
        point[row] = before[columns[row]] * (rotation >> (4 + row) & 1 ? -1 : 1) + shift[row];
    }
}

static void check_nested(vox_writer *file, int outer, int inner) {
    char frame[40];
    vox_begin(file, 200);
    vox_model(file, lopsided_size, lopsided, 4);
    (void)snprintf(frame, sizeof frame, "_r=%d;_t=-7 3 40", outer);
    vox_transform(file, 0, "", 1, -1, frame);
    (void)snprintf(frame, sizeof frame, "_r=%d;_t=1 -20 5", inner);
    vox_transform(file, 1, "", 2, -1, frame);
    vox_shape(file, 2, first_model, "");

    ash_vox *vox = read_vox(file);
    for (const uint8_t *voxel = lopsided; voxel < lopsided + sizeof lopsided; voxel += 4) {
        double centre[3] = {voxel[0] + 0.5 - 1, voxel[1] + 0.5 - 1, voxel[2] + 0.5 - 2};
        move_point(inner, (const double[]){1, -20, 5}, centre);
        move_point(outer, (const double[]){-7, 3, 40}, centre);
        assert_int_equal(
            colour_at(vox, (int)floor(centre[0]), (int)floor(centre[1]), (int)floor(centre[2])),
            voxel[3]);
    }
    ash_vox_destroy(vox);
}

static void every_pair_of_nested_rotations_moves_centres_as_matrices_do(void **state) {
    static const int orders[6] = {1, 2, 4, 6, 8, 9};

    for (int outer = 0; outer < 48; outer++) {
        for (int inner = 0; inner < 48; inner++) {
            check_nested(*state, orders[outer % 6] + outer / 6 * 16,
                         orders[inner % 6] + inner / 6 * 16);
        }
    }
}

static void overlapping_blocks_count_once_with_the_later_colour(void **state) {
    place_copies(*state, (const char *const[]){"", "_t=1 0 0"}, 2);

    ash_vox *vox = read_vox(*state);
    assert_int_equal(vox->block_count, 7);
    assert_int_equal(colour_at(vox, 0, -1, -2), 1);
    ash_vox_destroy(vox);
}

static void a_hidden_layer_or_node_drops_all_below_it(void **state) {
    vox_writer *file = *state;
    const size_t model_only = file->size;
    place_copies(file, (const char *const[]){"", "_t=9 0 0"}, 2);
    vox_layer(file, 1, "_hidden=0");
    vox_layer(file, 0, "_name=roof;_hidden=1");

    ash_vox *vox = read_vox(file);
    assert_int_equal(vox->block_count, 4);
    assert_int_equal(vox->origin[0], 8);
    ash_vox_destroy(vox);

    file->size = model_only;
    vox_transform(file, 0, "_hidden=1", 1, -1, "");
    vox_shape(file, 1, first_model, "");
    vox = read_vox(file);
    assert_int_equal(vox->block_count + vox->size[0], 0);
    ash_vox_destroy(vox);
}

static void the_earliest_frame_shows_wherever_it_is_listed(void **state) {
    vox_model(*state, (const uint32_t[]){1, 1, 1}, (const uint8_t[]){0, 0, 0, 9}, 1);
    vox_transform(*state, 0, "", 1, -1, "_f=8;_t=1 1 1|_f=3;_t=50 0 0|_f=4");
    vox_shape(*state, 1, (const uint32_t[]){0, 1}, "_f=2|_f=1");

    ash_vox *vox = read_vox(*state);
    assert_int_equal(vox->block_count, 1);
    assert_int_equal(colour_at(vox, 50, 0, 0), 9);
    ash_vox_destroy(vox);
}

static void a_file_cut_at_any_length_is_an_error(void **state) {
    place_copies(*state, (const char *const[]){"_t=1 2 3"}, 1);
    vox_layer(*state, 0, "_name=a");

    for (ash_source cut = vox_source(*state); cut.size-- > 0;) {
        ash_error err;
        assert_null(ash_vox_read(&cut, &err));
        assert_contains(err.message, "in.vox: offset ");
    }
}

static void any_changed_byte_gives_an_error_or_blocks_within_bounds(void **state) {
    vox_writer *file = *state;
    place_copies(file, (const char *const[]){"_r=17;_t=1 2 3", ""}, 2);
    const ash_source source = vox_source(file);

    for (size_t at = 0; at < file->size * 8; at++) {
        ash_error err = {0};
        file->data[at / 8] ^= (uint8_t)(1 << at % 8);
        ash_vox *vox = ash_vox_read(&source, &err);
        file->data[at / 8] ^= (uint8_t)(1 << at % 8);

        assert_int_equal(vox == NULL, err.status != ASH_OK);
        for (uint32_t i = 0; vox && i < vox->block_count; i++) {
            const ash_vox_block block = vox->blocks[i];
            assert_true(block.x < vox->size[0] && block.y < vox->size[1] && block.z < vox->size[2]);
        }
        ash_vox_destroy(vox);
    }
}

static void a_broken_graph_names_its_fault(void **state) {
    static const struct {
        uint32_t child;
        const char *frame;
        const char *message;
    } cases[] = {
        {0, "", "cycle: node 0 is inside itself"},
        {7, "", "has no node 7"},
        {1, "", "node 1 shows model 5, and the last is 0"},
        {2, "_r=3", "\"3\" is not one of the 48 rotations"},
        {2, "_t=1 2", "\"1 2\" is not a translation"},
        {2, "_f=x", "not a frame number"},
        {2, "_t=-2147483648 0 0", "within 32 bits"},
    };
    vox_writer *file = *state;
    vox_shape(file, 1, (const uint32_t[]){5}, "");
    vox_shape(file, 2, first_model, "");

    for (size_t i = 0, size = file->size; i < COUNT_OF(cases); i++) {
        file->size = size;
        vox_transform(file, 0, "", cases[i].child, -1, cases[i].frame);
        assert_contains(refusal(file).message, cases[i].message);
    }
}

static void a_broken_model_names_its_fault(void **state) {
    vox_writer *file = *state;
    vox_model(file, (const uint32_t[]){2, 2, 4}, lopsided, 4);
    assert_contains(refusal(file).message, "a voxel at y = 2 lies outside a model of size 2");

    vox_begin(file, 150);
    vox_chunk(file, "SIZE", lopsided_size, sizeof lopsided_size);
    assert_contains(refusal(file).message, "holds no model");

    vox_chunk(file, "XYZI", &(uint32_t){UINT32_MAX}, 4);
    assert_contains(refusal(file).message, "what XYZI lists does not fit in its 4 bytes");
}

/* Shows the last model 2^levels times. */
static void double_up(vox_writer *file, uint32_t model, uint32_t levels) {
    vox_transform(file, 0, "", 1, -1, "");
    for (uint32_t id = 1; id <= levels; id++) {
        vox_group(file, id, (const uint32_t[]){id + 1, id + 1}, 2);
    }
    vox_shape(file, levels + 1, &model, "");
}

static void too_many_blocks_are_refused_before_their_memory_is_spent(void **state) {
    static const uint8_t voxels[4 * 1024] = {0};
    vox_model(*state, lopsided_size, voxels, 1024);
    double_up(*state, 1, 14);

    test_heap heap = {0};
    ash_source source = vox_source(*state);
    ash_error err;
    source.allocator = test_allocator(&heap);

    /* The lists of models and nodes are all that may be asked for. */
    heap.fail_at = 6;
    assert_null(ash_vox_read(&source, &err));
    assert_int_equal(err.status, ASH_LIMIT);
    assert_contains(err.message, "more than 16 million blocks");
    assert_false(heap.refused);
}

static void endless_instances_of_nothing_are_refused(void **state) {
    vox_model(*state, lopsided_size, NULL, 0);
    double_up(*state, 1, 60);
    assert_contains(refusal(*state).message, "expands to more than");
}

static void a_graph_too_deep_is_refused(void **state) {
    double_up(*state, 0, ASH_MAX_VOX_DEPTH);
    assert_contains(refusal(*state).message, "more than 256 deep");
}

static void a_scene_may_be_sparse_up_to_its_size_limit(void **state) {
    vox_writer *file = *state;
    const size_t model_only = file->size;
    place_copies(file, (const char *const[]){"", "_t=65533 60000 60000"}, 2);

    ash_vox *vox = read_vox(file);
    assert_int_equal(vox->block_count, 8);
    assert_int_equal(vox->size[0], ASH_MAX_VOX_SIZE);
    ash_vox_destroy(vox);

    file->size = model_only;
    place_copies(file, (const char *const[]){"", "_t=65534 0 0"}, 2);
    assert_int_equal(refusal(file).status, ASH_LIMIT);
}

static ash_status read_with(ash_allocator allocator, void *user) {
    ash_source source = vox_source(user);
    ash_error err = {0};

    source.allocator = allocator;
    ash_vox_destroy(ash_vox_read(&source, &err));
    return err.status;
}

static ash_status write_with(ash_allocator allocator, void *user) {
    ash_bytes file = {.allocator = allocator};
    const ash_status status = ash_vox_write(user, &file, NULL);

    assert_true((file.size > 0) == (status == ASH_OK));
    ash_bytes_release(&file);
    return status;
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    place_copies(*state, (const char *const[]){"", "_t=1 0 0"}, 2);
    vox_layer(*state, 0, "");
    fail_each_allocation(read_with, *state);

    ash_vox *vox = read_vox(*state);
    fail_each_allocation(write_with, vox);
    ash_vox_destroy(vox);
}

static void a_rearranged_palette_is_reported_and_renumbers_no_cell(void **state) {
    ash_vox *plain = read_vox(*state);
    uint8_t reversed[256];
    for (int i = 0; i < 256; i++) {
        reversed[i] = (uint8_t)(255 - i);
    }
    vox_chunk(*state, "IMAP", reversed, sizeof reversed);
    ash_vox *rearranged = read_vox(*state);

    for (int index = 1; index < 256; index++) {
        assert_int_equal(plain->shown_colours[index], index);
        assert_int_equal(rearranged->shown_colours[index], 256 - index);
    }
    assert_memory_equal(plain->blocks, rearranged->blocks, 4 * sizeof *plain->blocks);
    ash_vox_destroy(plain);
    ash_vox_destroy(rearranged);

    vox_chunk(*state, "IMAP", reversed, 255);
    assert_contains(refusal(*state).message, "IMAP: the palette's order has 255 bytes");
}

static void teardowns_compressed_models_are_refused_by_name(void **state) {
    vox_begin(*state, 150);
    vox_chunk(*state, "SIZE", lopsided_size, sizeof lopsided_size);
    vox_chunk(*state, "TDCZ", lopsided_size, sizeof lopsided_size);

    assert_contains(refusal(*state).message, "offset 44: TDCZ, Teardown's compressed model");
}

/* ---- Kinds ---- */

static void a_block_has_the_kind_of_the_innermost_object_that_names_one(void **state) {
    static const char *const names[] = {"_name=ashlar.kind:gun", "_name=turret", ""};
    vox_transform(*state, 0, "_name=ashlar.kind:seat", 1, -1, "");
    vox_group(*state, 1, (const uint32_t[]){3, 4, 5}, 3);
    vox_shape(*state, 2, first_model, "");
    for (uint32_t i = 0; i < 3; i++) {
        char frame[32];
        assert_true(snprintf(frame, sizeof frame, "_t=%u 0 0", 10 * i) > 0);
        vox_transform(*state, 3 + i, names[i], 2, 0, frame);
    }

    ash_vox *vox = read_vox(*state);
    assert_int_equal(vox->block_count, 12);
    for (uint32_t i = 0; i < 12; i++) {
        assert_string_equal(vox->kinds[vox->blocks[i].kind], i < 4 ? "gun" : "seat");
    }
    ash_vox_destroy(vox);
}

static void a_kind_with_no_name_is_refused(void **state) {
    vox_transform(*state, 0, "_name=ashlar.kind:", 1, -1, "");

    assert_contains(refusal(*state).message, "a name of 1 to 63 bytes");
}

static void more_kinds_than_the_limit_are_refused(void **state) {
    vox_shape(*state, ASH_MAX_VOX_KINDS, first_model, "");
    for (uint32_t i = 0; i < ASH_MAX_VOX_KINDS; i++) {
        char name[32];
        assert_true(snprintf(name, sizeof name, "_name=ashlar.kind:k%u", i) > 0);
        vox_transform(*state, i, name, i + 1, 0, "");
    }
    ash_vox_destroy(read_vox(*state));

    vox_transform(*state, 99, "_name=ashlar.kind:k", 0, 0, "");
    assert_contains(refusal(*state).message, "more than 64 kinds");
}

/* ---- Writing ---- */

static ash_vox *written_and_read(const ash_vox *vox) {
    ash_bytes file = {0};
    assert_ok(ash_vox_write(vox, &file, NULL));

    ash_vox *copy = ash_vox_read(&(ash_source){.data = file.data, .size = file.size}, NULL);
    assert_non_null(copy);
    ash_bytes_release(&file);
    return copy;
}

/* The expected chunks follow MagicaVoxel's description of its format, field by field. */
static void a_written_file_has_the_chunks_that_the_editor_describes(void **state) {
    const ash_vox_block blocks[] = {{2, 0, 1, 9, 1}, {0, 0, 0, 7, 1}};
    const ash_vox vox = {
        .blocks = blocks, .block_count = 2, .origin = {-5, 0, 3}, .kinds = {"", "gun"}};
    vox_writer *expected = *state;

    vox_begin(expected, 150);
    vox_model(expected, (const uint32_t[]){3, 1, 2}, (const uint8_t[]){0, 0, 0, 7, 2, 0, 1, 9}, 2);
    vox_transform(expected, 0, "", 1, -1, "");
    vox_group(expected, 1, (const uint32_t[]){2}, 1);
    vox_transform(expected, 2, "_name=ashlar.kind:gun", 3, 0, "_t=-4 0 4");
    vox_shape(expected, 3, first_model, "");
    vox_layer(expected, 0, "");

    ash_bytes file = {0};
    assert_ok(ash_vox_write(&vox, &file, NULL));
    assert_int_equal(file.size, expected->size);
    assert_memory_equal(file.data, expected->data, file.size);
    ash_bytes_release(&file);
}

static void a_long_row_is_cut_into_models_and_reads_back_in_place(void **state) {
    enum { LENGTH = 600 };
    ash_vox_block blocks[LENGTH];
    ash_vox vox = {.blocks = blocks, .block_count = LENGTH, .origin = {4, -301, 7}};

    (void)state;
    for (uint32_t i = 0; i < LENGTH; i++) {
        blocks[i] = (ash_vox_block){.y = (uint16_t)i, .colour = (uint8_t)(1 + i % 255)};
        vox.palette[1 + i % 255][i % 4] = (uint8_t)i;
        vox.shown_colours[1 + i % 255] = (uint8_t)(255 - i % 255);
    }

    ash_vox *copy = written_and_read(&vox);
    assert_int_equal(copy->model_count, 3);
    assert_int_equal(copy->block_count, LENGTH);
    assert_memory_equal(copy->blocks, blocks, sizeof blocks);
    assert_memory_equal(copy->origin, vox.origin, sizeof vox.origin);
    assert_memory_equal(copy->palette, vox.palette, sizeof vox.palette);
    assert_memory_equal(copy->shown_colours, vox.shown_colours, sizeof vox.shown_colours);
    ash_vox_destroy(copy);
}

static void a_scene_with_no_blocks_can_be_written(void **state) {
    ash_vox *copy = written_and_read(&(ash_vox){0});

    (void)state;
    assert_int_equal(copy->block_count, 0);
    ash_vox_destroy(copy);
}

static void expect_unwritable(const ash_vox *vox, ash_status status, const char *message) {
    ash_bytes file = {0};
    ash_error err;

    assert_int_equal(ash_vox_write(vox, &file, &err), status);
    assert_contains(err.message, message);
    assert_int_equal(file.size, 0);
    ash_bytes_release(&file);
}

static void what_could_not_be_read_back_is_not_written(void **state) {
    ash_vox_block blocks[2] = {{0}, {.x = 65535}};
    ash_vox vox = {.blocks = blocks, .block_count = 2};

    (void)state;
    expect_unwritable(&vox, ASH_LIMIT, "from x = 0 to 65535");
    blocks[1] = (ash_vox_block){.z = 1, .kind = ASH_MAX_VOX_KINDS + 1};
    expect_unwritable(&vox, ASH_INVALID, "(0, 0, 1) has a kind past the last");
    blocks[1].kind = 1;
    memset(vox.kinds[1], 'k', sizeof vox.kinds[1]);
    expect_unwritable(&vox, ASH_INVALID, "whose name does not end");
    vox.origin[2] = INT32_MAX;
    expect_unwritable(&vox, ASH_LIMIT, "to 2147483648");
    vox.block_count = ASH_MAX_VOX_BLOCKS + 1;
    expect_unwritable(&vox, ASH_LIMIT, "16000001 blocks");
}

static void blocks_in_more_models_than_a_graph_can_place_are_not_written(void **state) {
    enum { COUNT = ASH_MAX_VOX_NODES / 2 };
    ash_vox_block *blocks = test_calloc(COUNT, sizeof *blocks);

    (void)state;
    for (uint32_t i = 0; i < COUNT; i++) {
        blocks[i] = (ash_vox_block){(uint16_t)(i << 8), (uint16_t)(i & 0xff00),
                                    (uint16_t)(i >> 16 << 8), .colour = 1};
    }
    expect_unwritable(&(ash_vox){.blocks = blocks, .block_count = COUNT}, ASH_LIMIT,
                      "more than 524287 models");
    test_free(blocks);
}

#define vox_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        vox_test(the_first_palette_entry_is_colour_one),
        vox_test(a_file_with_no_palette_gets_the_editors),
        vox_test(with_no_graph_only_the_first_model_shows),
        vox_test(versions_150_and_200_give_the_same_blocks),
        vox_test(plain_turned_and_mirrored_copies_fill_the_editors_cells),
        vox_test(every_pair_of_nested_rotations_moves_centres_as_matrices_do),
        vox_test(overlapping_blocks_count_once_with_the_later_colour),
        vox_test(a_hidden_layer_or_node_drops_all_below_it),
        vox_test(the_earliest_frame_shows_wherever_it_is_listed),
        vox_test(a_file_cut_at_any_length_is_an_error),
        vox_test(any_changed_byte_gives_an_error_or_blocks_within_bounds),
        vox_test(a_broken_graph_names_its_fault),
        vox_test(a_broken_model_names_its_fault),
        vox_test(too_many_blocks_are_refused_before_their_memory_is_spent),
        vox_test(endless_instances_of_nothing_are_refused),
        vox_test(a_graph_too_deep_is_refused),
        vox_test(a_scene_may_be_sparse_up_to_its_size_limit),
        vox_test(running_out_of_memory_is_an_error_and_leaks_nothing),
        vox_test(a_rearranged_palette_is_reported_and_renumbers_no_cell),
        vox_test(teardowns_compressed_models_are_refused_by_name),
        vox_test(a_block_has_the_kind_of_the_innermost_object_that_names_one),
        vox_test(a_kind_with_no_name_is_refused),
        vox_test(more_kinds_than_the_limit_are_refused),
        vox_test(a_written_file_has_the_chunks_that_the_editor_describes),
        vox_test(a_long_row_is_cut_into_models_and_reads_back_in_place),
        vox_test(a_scene_with_no_blocks_can_be_written),
        vox_test(what_could_not_be_read_back_is_not_written),
        vox_test(blocks_in_more_models_than_a_graph_can_place_are_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
