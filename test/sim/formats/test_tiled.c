/* test_tiled.c: the Tiled reader, in both formats, and its decompressors. */
#include "sim/formats/tiled.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAP "{'width': 2, 'height': 2, 'tilewidth': 16, 'tileheight': 8, "
#define XML_MAP "<map width='2' height='2' tilewidth='16' tileheight='8'>"

/* The tiles of expected_tile, packed by zlib: with its own codes, with fixed ones, and as gzip. */
static const char dynamic_data[] =
    "eNq1lNsOAiEMRKuikJV1ySp8r5/uEI+JDz5IUiaZ0JRbO7SYmUXxLO5iFTfxYG+s+PvY8N3Eu1jEkxjEB3ZHZk3krL73"
    "KF6YT+aPlXMLd/a7FvLavnyZdTsxZ+xCHp8Y/9XEGxWtKjFEdA/MX4k5YCfeohFjY+8yqMkMeNRJGtTEG151Mto73vCq"
    "k9He8YZXnYz2zow8Zv+xvzTxhN74+QIyQwqu";
static const char fixed_data[] =
    "eAFjYGBgYAdiViAWAmJRIOYHYkYGCOCFioNoMagYHxALA7EAEDMDMQsQi0DZIMADVcMONQuklwmI2aDyHAzUB7xQcwWg"
    "doLs4oL6ix9JjAeqTgjqZh4oWwDqD5gbiQ0TagNRaFiJQt3ADg13Fqg8N9TNLFA2BzQuxKBuFIPq5SIxTGgBqJFOOEgM"
    "E2oDaqUTUvMOtQG10gmpeYfagFrphNS8Qwt/0LqMxRYm1ATAOG4AADJDCq4=";
static const char gzip_data[] =
    "H4sIHgAAAAAAAwIAeHlhAGIAU1+1lNsOAiEMRKuikJV1ySp8r5/uEI+JDz5IUiaZ0JRbO7SYmUXxLO5iFTfxYG+s+PvY"
    "8N3Eu1jEkxjEB3ZHZk3krL73KF6YT+aPlXMLd/a7FvLavnyZdTsxZ+xCHp8Y/9XEGxWtKjFEdA/MX4k5YCfeohFjY+8y"
    "qMkMeNRJGtTEG151Mto73vCqk9He8YZXnYz2zow8Zv+xvzTxhN74+QJWtWz3QAYAAA==";

/* The same, packed by zstd at levels 1 and 19. */
static const char quick_zstd_data[] =
    "KLUv/WBABQ0HAPKGEBawpVkDDMMwzAG5GwUhI1sHIa1J22wKhQlk6ihnHhmKcVdMYGStZJRBxot0lsWHH2L+uD3wdMIH"
    "388JOPq6OnHyAT8gcAKZoanzYYI4xAgqFFoE4NBPR9CKFsEUQbCNfCOiQOGnOYxv5hZIZovIMnPZVdFoMAJweEEBulcr"
    "JBqZIhjjLcSx2Z1ssLvFsemuxIqNQuQEXCjeMTI7I8vj5HuZjTGLb749MttUlhdk95WMMuFFCpz6YFl34zp2Kydr3Z0j"
    "2557tzjZdE8dsUQ0QUM+mcXZrD+ylTVdHRObeA==";
static const char small_zstd_data[] =
    "KLUv/WBABW0EAOKPFROw5xwMwzDMQcgIm5VloQhRt5YCySYNd39nfz+eTrxcnfiXv6Ojuwd3Py833q6OvD1dsZsPP2c3"
    "nr6m/3nwdXb04uovHHm5cOPHi/9rX3/g7O7t5ugDFqhwl/9nrAMwcFrcARBmBEf8/4co/KsxmFuQaQpm++eYafjjCsED"
    "En0080UrdUJ5sg0oCQ==";

/* The tiles 1, 0, 0x80000005 and 1: as they are, in a stored block, and in zstd's plain blocks. */
static const char plain_data[] = "AQAAAAAAAAAFAACAAQAAAA==";
static const char stored_data[] = "eAEBEADv/wEAAAAAAAAABQAAgAEAAAACzACI";
static const char plain_zstd_data[] = "KLUv/SAQCAAAAToAAABBAAAFAACAAQAAAA==";

static const char whole_map[] = MAP
    "'infinite': true, 'properties': [{'name': 'gravity', 'type': 'float', 'value': 9.5}],"
    "'tilesets': [{'firstgid': 9, 'tiles': {'1': {'type': 'old'}}},"
    "             {'firstgid': 1, 'tiles': [{'id': 4, 'class': 'coin'}, {'id': 2, 'type': "
    "'key'}]}],"
    "'layers': [{'type': 'imagelayer'}, {'type': 'tilelayer', 'name': 'empty'},"
    " {'type': 'group', 'offsetx': 100, 'visible': false, 'layers': ["
    "  {'type': 'tilelayer', 'name': 'ground', 'chunks': ["
    "   {'x': -16, 'y': 0, 'width': 2, 'height': 1, 'data': [2147483653, 0]},"
    "   {'x': 0, 'y': 16, 'width': 1, 'height': 1, 'data': 'BwAAAA=='}]},"
    "  {'type': 'objectgroup', 'name': 'things', 'offsety': 0.5, 'objects': ["
    "   {'id': 1, 'type': 'door', 'x': 1, 'y': 2, 'properties': {'hp': '5'},"
    "    'propertytypes': {'hp': 'int'}},"
    "   {'id': 2, 'class': 'door', 'properties': [{'name': 'open', 'value': true}]},"
    "   {'id': 3, 'gid': 2147483653}, {'id': 4, 'gid': 10}, {'id': 5, 'template': 'a.tx'}]}]}]}";

static uint32_t expected_tile(uint32_t i) {
    return i == 399 ? 0x80000005 : i % 50 < 30 ? (i * i * 7 + i / 3) % 23 : 0;
}

/* Reads JSON that is written with single quotes. */
static ash_tiled *read_map(const char *text, ash_allocator allocator, ash_error *err) {
    char json[2000] = "";
    for (size_t i = 0; text[i]; i++) {
        json[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }

    ash_source source = text_source(json);
    source.allocator = allocator;
    return ash_tiled_read(&source, NULL, err);
}

static ash_tiled *read_layer(const char *compression, const char *data, int width, int height,
                             ash_error *err) {
    char text[1500];
    (void)snprintf(text, sizeof text,
                   MAP "'layers': [{'type': 'tilelayer', 'encoding': 'base64', "
                       "'compression': '%s', 'data': '%s', 'width': %d, 'height': %d}]}",
                   compression, data, width, height);
    return read_map(text, (ash_allocator){0}, err);
}

static void every_packing_gives_the_same_tiles(void **state) {
    const char *const cases[][2] = {{"zlib", dynamic_data},
                                    {"zlib", fixed_data},
                                    {"gzip", gzip_data},
                                    {"zstd", quick_zstd_data},
                                    {"zstd", small_zstd_data}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_tiled *map = read_layer(cases[i][0], cases[i][1], 20, 20, NULL);
        for (uint32_t k = 0; k < 400; k++) {
            assert_int_equal(map->tile_layers[0].chunks[0].tiles[k], expected_tile(k));
        }
        ash_tiled_destroy(map);
    }
}

static void every_encoding_gives_the_same_tiles_in_xml(void **state) {
    const uint32_t expected[] = {1, 0, 0x80000005, 1};
    const char *const cases[][2] = {
        {"encoding='csv'", "1,0,\r\n2147483653,1"},
        {"", "<tile gid='1'/><tile/><tile gid='2147483653'/><tile gid='1'/>"},
        {"encoding='base64'", plain_data},
        {"encoding='base64' compression='zlib'", stored_data},
        {"encoding='base64' compression='zstd'", plain_zstd_data}};
    (void)state;

    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const bool is_chunk = i % 2;
        char text[500];
        (void)snprintf(
            text, sizeof text,
            XML_MAP "<layer width='2' height='2'><data %s>%s\n  %s\n %s</data></layer></map>",
            cases[i / 2][0], is_chunk ? "<chunk x='-16' y='0' width='2' height='2'>" : "",
            cases[i / 2][1], is_chunk ? "</chunk>" : "");

        ash_tiled *map = read_map(text, (ash_allocator){0}, NULL);
        assert_int_equal(map->tile_layers[0].chunks[0].x, is_chunk ? -16 : 0);
        assert_memory_equal(map->tile_layers[0].chunks[0].tiles, expected, sizeof expected);
        ash_tiled_destroy(map);
    }
}

/* With no checksum a changed frame may still unpack, but one that is cut never does. */
static void zstd_data_that_is_cut_or_changed_is_refused_or_fills_the_layer(void **state) {
    const char *const packings[] = {quick_zstd_data, small_zstd_data};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        for (size_t at = 0; at + 3 < strlen(packings[i]); at++) {
            char data[1000] = "";
            memcpy(data, packings[i], at);
            assert_null(read_layer("zstd", data, 20, 20, NULL));

            memcpy(data, packings[i], strlen(packings[i]) + 1);
            data[at] = data[at] == '/' ? 'A' : '/';
            ash_error err;
            ash_tiled *map = read_layer("zstd", data, 20, 20, &err);
            assert_true(map || strstr(err.message, "zstd"));
            ash_tiled_destroy(map);
        }
    }
}

static void packed_data_that_is_cut_or_changed_never_gives_other_tiles(void **state) {
    const char *const packings[] = {dynamic_data, fixed_data, gzip_data};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        for (size_t at = 0; at + 3 < strlen(packings[i]); at++) {
            char data[1000] = "";
            memcpy(data, packings[i], at);
            assert_null(read_layer("zlib", data, 20, 20, NULL));

            memcpy(data, packings[i], strlen(packings[i]) + 1);
            data[at] = data[at] == '/' ? 'A' : '/';
            ash_tiled *map = read_layer("zlib", data, 20, 20, NULL);
            for (uint32_t k = 0; map && k < 400; k++) {
                assert_int_equal(map->tile_layers[0].chunks[0].tiles[k], expected_tile(k));
            }
            ash_tiled_destroy(map);
        }
    }
}

static void bad_layer_data_names_its_fault(void **state) {
    const struct {
        const char *compression;
        const char *data;
        int side;
        const char *message;
    } cases[] = {
        {"zstd", plain_data, 2, "the data is not zstd"},
        {"zstd", "KLUv/SAQ", 2, "cut short"},
        {"zstd", small_zstd_data, 19, "holds more than it should"},
        {"zstd", small_zstd_data, 21, "holds less than it should"},
        {"zstd", small_zstd_data, 8000, "does not hold 8000 by 8000 tiles"},
        {"gzp", "AAAA", 2, "did you mean \"gzip\"?"},
        {"", "AA*A", 2, "byte 2 of the data is not base64"},
        {"", plain_data, 3, "does not hold 3 by 3 tiles"},
        {"zlib", plain_data, 2, "neither zlib nor gzip"},
        {"zlib", dynamic_data, 19, "holds more than it should"},
        {"zlib", stored_data, 1, "holds more than it should"},
        {"zlib", dynamic_data, 21, "holds less than it should"},
        {"zlib", dynamic_data, 8000, "does not hold 8000 by 8000 tiles"},
        {"zlib", dynamic_data, 9000, "at most 67108864 cells"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_error err;
        assert_null(
            read_layer(cases[i].compression, cases[i].data, cases[i].side, cases[i].side, &err));
        assert_contains(err.message, cases[i].message);
        assert_contains(err.message, "in:1:");
    }
}

static void a_malformed_map_names_its_fault(void **state) {
    static const char *const cases[][2] = {
        {"[", "is closed"},
        {MAP "}", "needs the key \"layers\""},
        {MAP "'layers': [{'type': 'tilelayr'}]}", "did you mean \"tilelayer\"?"},
        {MAP "'layers': [{'type': 'tilelayer', 'width': 1, 'height': 1}]}", "the key \"data\""},
        {MAP "'layers': [{'type': 'objectgroup', 'objects': [3]}]}", "expected an object"},
        {MAP "'layers': [], 'properties': [{'name': 'a'}]}", "has no value"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_error err;
        assert_null(read_map(cases[i][0], (ash_allocator){0}, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static void groups_are_flattened_and_pass_down_offsets_and_hiding(void **state) {
    ash_tiled *map = read_map(whole_map, (ash_allocator){0}, NULL);
    const ash_tiled_layer *ground = &map->tile_layers[1];
    (void)state;

    assert_true(map->infinite);
    assert_int_equal(map->tile_layer_count, 2);
    assert_int_equal(map->tile_layers[0].chunk_count, 0);
    assert_false(ground->visible);
    assert_int_equal(ground->chunks[0].x, -16);
    assert_int_equal(ground->chunks[1].tiles[0], 7);
    assert_int_equal(map->object_count, 5);
    assert_true(map->objects[0].x == 101 && map->objects[0].y == 2.5);
    assert_string_equal(map->objects[0].layer_name, "things");
    ash_tiled_destroy(map);
}

static void an_objects_tile_has_the_same_flags_as_a_layers(void **state) {
    ash_tiled *map = read_map(whole_map, (ash_allocator){0}, NULL);
    (void)state;

    assert_int_equal(map->objects[2].tile, 5 | ASH_TILED_FLIP_X);
    assert_int_equal(map->objects[2].tile, map->tile_layers[1].chunks[0].tiles[0]);
    ash_tiled_destroy(map);
}

static void a_class_comes_from_type_or_class_or_the_tile(void **state) {
    static const char *const expected[] = {"door", "door", "coin", "old", ""};
    ash_tiled *map = read_map(whole_map, (ash_allocator){0}, NULL);
    (void)state;

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(map->objects[i].class_name, expected[i]);
    }
    ash_tiled_destroy(map);
}

static void old_and_new_properties_read_alike(void **state) {
    ash_tiled *map = read_map(whole_map, (ash_allocator){0}, NULL);
    (void)state;

    assert_string_equal(map->properties[0].name, "gravity");
    assert_string_equal(map->objects[0].properties[0].name, "hp");
    assert_string_equal(map->objects[0].properties[0].type, "int");
    assert_string_equal(map->objects[0].properties[0].value->text, "5");
    assert_string_equal(map->objects[1].properties[0].name, "open");
    assert_int_equal(map->objects[2].property_count, 0);
    ash_tiled_destroy(map);
}

static ash_status read_with(ash_allocator allocator, void *user) {
    ash_error err = {0};
    (void)user;

    ash_tiled_destroy(read_map(whole_map, allocator, &err));
    return err.status;
}

static void lists_and_shapes_read_alike_in_both_formats(void **state) {
    static const char *const texts[] = {
        MAP
        "'layers': [{'type': 'objectgroup', 'objects': [{'ellipse': true}, {'gid': 1},"
        " {'polyline': [{'x': 0, 'y': 0}, {'x': 1.5, 'y': -2}], 'properties': ["
        "  {'name': 'a', 'type': 'list', 'value': [{'type': 'int', 'value': 4},"
        "   {'type': 'class', 'value': {'type': 'x', 'value': [{'type': 'bool', 'value': true}]}}"
        "]}]}]}]}",
        XML_MAP "<objectgroup><object><ellipse/></object><object gid='1'/><object><properties>"
                "<property name='a' type='list'><item type='int' value='4'/><item type='class'>"
                "<properties><property name='type' value='x'/><property name='value' type='list'>"
                "<item type='bool' value='true'/></property></properties></item></property>"
                "</properties><polyline points='0,0 1.5,-2'/></object></objectgroup></map>"};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ash_tiled *map = read_map(texts[i], (ash_allocator){0}, NULL);
        const ash_tiled_object *line = &map->objects[2];
        assert_int_equal(map->objects[0].shape, ASH_TILED_ELLIPSE);
        assert_int_equal(map->objects[1].shape, ASH_TILED_TILE);
        assert_int_equal(line->shape, ASH_TILED_POLYLINE);
        assert_int_equal(line->point_count, 2);
        assert_true(line->points[1].x == 1.5 && line->points[1].y == -2);

        const ash_json *list = line->properties[0].value;
        assert_int_equal(list->count, 2);
        assert_null(list->items[0].key);
        assert_string_equal(list->items[0].text, "4");
        assert_string_equal(ash_json_get(&list->items[1], "type")->text, "x");
        assert_int_equal(ash_json_get(&list->items[1], "value")->items[0].type, ASH_JSON_BOOL);
        ash_tiled_destroy(map);
    }
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(read_with, NULL);
}

static void inheriting_cannot_multiply_properties_past_the_limit(void **state) {
    char *start = repeated("{\"width\": 1, \"height\": 1, \"tilewidth\": 1, \"tileheight\": 1,"
                           "\"tilesets\": [{\"tiles\": [{\"id\": 0, \"properties\": {",
                           "\"a\": 1,", 1500,
                           "}}]}], \"layers\": [{\"type\": \"objectgroup\", \"objects\": [");
    char *text = repeated(start, "{\"gid\": 1},", 1500, "]}]}");
    const ash_source source = text_source(text);
    ash_error err;
    (void)state;

    assert_null(ash_tiled_read(&source, NULL, &err));
    assert_int_equal(err.status, ASH_LIMIT);
    assert_contains(err.message, "properties, with those inherited");
    free(start);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inheriting_cannot_multiply_properties_past_the_limit),
        cmocka_unit_test(every_packing_gives_the_same_tiles),
        cmocka_unit_test(every_encoding_gives_the_same_tiles_in_xml),
        cmocka_unit_test(zstd_data_that_is_cut_or_changed_is_refused_or_fills_the_layer),
        cmocka_unit_test(packed_data_that_is_cut_or_changed_never_gives_other_tiles),
        cmocka_unit_test(bad_layer_data_names_its_fault),
        cmocka_unit_test(a_malformed_map_names_its_fault),
        cmocka_unit_test(groups_are_flattened_and_pass_down_offsets_and_hiding),
        cmocka_unit_test(an_objects_tile_has_the_same_flags_as_a_layers),
        cmocka_unit_test(a_class_comes_from_type_or_class_or_the_tile),
        cmocka_unit_test(old_and_new_properties_read_alike),
        cmocka_unit_test(lists_and_shapes_read_alike_in_both_formats),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
