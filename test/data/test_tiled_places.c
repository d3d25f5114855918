/* test_tiled_places.c: where the objects of real Tiled maps lie, in XML and in JSON. */
#include "sim/base/file.h"
#include "sim/formats/tiled.h"
#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>

static ash_tiled *read_map(const char *name) {
    char path[1024];
    ash_bytes bytes = {0};
    (void)snprintf(path, sizeof path, "%s/tiled/%s", getenv("ASHLAR_DATA"), name);
    assert_ok(ash_file_read(path, 0, &bytes, NULL));

    const ash_source source = {.data = bytes.data, .size = bytes.size, .name = path};
    ash_tiled *map = ash_tiled_read(&source, &(ash_files){.read = ash_file_reader}, NULL);
    ash_bytes_release(&bytes);
    assert_non_null(map);
    return map;
}

static void assert_middle(const ash_tiled_object *object, double x, double y) {
    assert_float_equal((float)(object->x + object->middle.x), (float)x, 0.01F);
    assert_float_equal((float)(object->y + object->middle.y), (float)y, 0.01F);
}

static void each_shape_has_its_middle(void **state) {
    ash_tiled *map = read_map("tmx/rs_gzip_shapes.tmx");
    (void)state;

    assert_middle(&map->objects[0], 156.5, 76.5);
    assert_middle(&map->objects[1], 380, 271.5);
    assert_middle(&map->objects[2], 211.5, 314.5);
    assert_middle(&map->objects[3], 531, 123.5);
    ash_tiled_destroy(map);
}

static void a_groups_offset_reaches_the_tile_layers_within_it(void **state) {
    ash_tiled *map = read_map("tmx/tmxparser_group_offsets.tmx");
    (void)state;

    for (uint32_t i = 0; i < 3; i++) {
        assert_float_equal(map->tile_layers[i].offset.x, i < 2 ? 11 : 0, 0);
        assert_float_equal(map->tile_layers[i].offset.y, i < 2 ? 2 : 0, 0);
    }
    ash_tiled_destroy(map);
}

/* The JSON comes without its templates, so only the objects that need none are compared. */
static void a_map_saved_both_ways_has_its_objects_in_the_same_places(void **state) {
    static const char *const pairs[][2] = {
        {"tmx/excalibur_infinite/orthogonal-infinite.tmx", "excalibur_infinite.tmj"},
        {"tmx/tileson_ultimate/ultimate_test.tmx", "tileson_base64.json"}};
    uint32_t compared = 0;
    (void)state;

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        ash_tiled *xml = read_map(pairs[i][0]);
        ash_tiled *json = read_map(pairs[i][1]);
        assert_int_equal(xml->object_count, json->object_count);

        for (uint32_t k = 0; k < xml->object_count; k++) {
            const ash_tiled_object *object = &json->objects[k];
            if (!object->missing_file) {
                assert_middle(&xml->objects[k], object->x + object->middle.x,
                              object->y + object->middle.y);
                compared++;
            }
        }
        ash_tiled_destroy(xml);
        ash_tiled_destroy(json);
    }
    assert_true(compared > 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_has_its_middle),
        cmocka_unit_test(a_groups_offset_reaches_the_tile_layers_within_it),
        cmocka_unit_test(a_map_saved_both_ways_has_its_objects_in_the_same_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
