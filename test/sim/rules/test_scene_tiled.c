/* test_scene_tiled.c: Tiled maps in scenes. */
#include "sim/ai/terrain.h"
#include "test/sim/rules/scene_fixture.h"

#include <stdio.h>

#define MAP "{'width': 3, 'height': 2, 'tilewidth': 16, 'tileheight': 8, "
#define OBJECTS(list) MAP "'layers': [{'type': 'objectgroup', 'objects': [" list "]}]}"

static const sample_file files[] = {
    {"levels/ground.tmj",
     MAP "'tilesets': [{'firstgid': 1}, {'firstgid': 101}], 'layers': ["
         "{'type': 'tilelayer', 'name': 'walls', 'width': 3, 'height': 2,"
         " 'data': [0, 2147483653, 0, 0, 0, 7]},"
         "{'type': 'tilelayer', 'name': 'hills', 'width': 3, 'height': 2,"
         " 'data': [0, 101, 103, 0, 0, 0]},"
         "{'type': 'tilelayer', 'name': 'peaks', 'width': 1, 'height': 1, 'data': [400]},"
         "{'type': 'objectgroup', 'objects': [{'name': 'a', 'type': 'guard', 'x': 16}]}]}",
     0},
    {"levels/endless.tmj",
     MAP "'infinite': true, 'layers': [{'type': 'tilelayer', 'name': 'walls', 'chunks': ["
         "{'x': -4, 'y': -2, 'width': 2, 'height': 1, 'data': [0, 1]},"
         "{'x': 4, 'y': 2, 'width': 1, 'height': 1, 'data': [1]}]}]}",
     0},
    {"levels/vast.tmj",
     MAP "'layers': [{'type': 'tilelayer', 'name': 'walls', 'chunks': ["
         "{'width': 1, 'height': 1, 'data': [0]}, {'x': 99999, 'width': 1, 'height': 1, 'data': "
         "[1]}]}]}",
     0},
    {"levels/heirs.tmj",
     MAP "'tilesets': [{'firstgid': 1, 'source': 'unused.tsx'},"
         " {'firstgid': 50, 'source': '../art/people.tsx'}],"
         "'layers': [{'type': 'objectgroup', 'objects': [{'name': 'plain', 'gid': 52},"
         " {'template': '../art/sentry.tj', 'y': 16},"
         " {'template': '../art/chief.tx', 'name': 'chief', 'properties': {'health': 7}}]}]}",
     0},
    {"art/people.tsx",
     "<tileset><image source='a.png'/><tile id='9'/><tile id='2' type='guard'><properties>"
     "<property name='health' type='int' value='5'/><property name='alert' type='bool' "
     "value='true'/><property name='Guard' type='class'><properties><property name='speed' "
     "type='float' value='0.5'/></properties></property></properties></tile></tileset>",
     0},
    {"art/sentry.tj",
     "{'tileset': {'firstgid': 1, 'source': 'people.tsx'}, 'object': {'name': 'sentry', 'gid': 3,"
     " 'width': 32, 'height': 16, 'properties': [{'name': 'health', 'value': 6}]}}",
     0},
    {"art/chief.tx",
     "<template><tileset firstgid='1' source='people.tsx'/><object name='x' gid='3' visible='0'>"
     "<properties><property name='health' type='int' value='6'/></properties></object></template>",
     0},
    {"levels/scaled.tmx",
     "<map width='1' height='1' tilewidth='8' tileheight='8'><properties>"
     "<property name='ash_terrain_scale.level_height' type='float' value='0.25'/>"
     "<property name='ash_terrain_scale.wall_height' type='int' value='9'/></properties>"
     "<layer name='walls' width='1' height='1'><data encoding='csv'>1</data></layer></map>",
     0},
    {"levels/sunk.tmj",
     MAP "'properties': [{'name': 'ash_terrain_scale.wall_height', 'value': -1}], 'layers': []}",
     0},
    {"levels/hex.tmj", MAP "'orientation': 'hexagonal', 'layers': []}", 0},
    {0},
};

static void use_map(stage *self, sample_file storage[2], const char *text) {
    storage[0] = (sample_file){"levels/m.tmj", text, 0};
    storage[1] = (sample_file){NULL, NULL, 0};
    self->files = storage;
}

static void assert_at(const stage *self, const char *name, float x, float y) {
    const ash_transform *transform = ash_get(self->world, stage_find(self, name), ash_transform);
    assert_float_equal(transform->position.x, x, 1e-4F);
    assert_float_equal(transform->position.y, y, 1e-4F);
}

static void type_and_class_spawn_the_same_thing_and_no_class_nothing(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(
        self, map,
        OBJECTS("{'name': 'a', 'type': 'guard'}, {'name': 'b', 'class': 'guard'}, {'name': 'c'}"));
    stage_load(self, "{'maps': [{'file': 'm.tmj'}]}");

    assert_int_equal(ash_get(self->world, stage_find(self, "a"), Guard)->health, 100);
    assert_int_equal(ash_get(self->world, stage_find(self, "b"), Guard)->health, 100);
    assert_int_equal(ash_world_stats(self->world).entities, 3);
}

static void an_entity_stands_at_the_middle_of_its_object(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(
        self, map,
        OBJECTS("{'name': 'box', 'type': 'guard', 'x': 16, 'y': 8, 'width': 16, 'height': 8},"
                "{'name': 'tile', 'type': 'guard', 'gid': 1, 'x': 16, 'y': 8, 'width': 16, "
                "'height': 8},"
                "{'name': 'turned', 'type': 'guard', 'width': 16, 'height': 0, 'rotation': 90}"));
    stage_load(self, "{'maps': [{'file': 'm.tmj', 'cell_size': 2, 'origin': [100, 0, 0]}]}");

    assert_at(self, "box", 103, 3);
    assert_at(self, "tile", 103, 1);
    assert_at(self, "turned", 100, 2);
}

static void properties_become_fields_and_object_ids_become_entities(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(self, map,
            OBJECTS("{'id': 4, 'name': 'a', 'type': 'Sentry', 'properties': ["
                    " {'name': 'hp', 'value': 7}, {'name': 'post', 'type': 'object', 'value': 9},"
                    " {'name': 'ZIndex', 'value': 1}, {'name': 'Shiny', 'value': true},"
                    " {'name': 'speech', 'value': ''}]},"
                    "{'id': 9, 'name': 'b', 'type': 'spawn_point', 'x': 32, 'properties': "
                    " {'team': '2', 'Guard.speed': '0.5', 'alert': 'true', 'post': 0}},"
                    "{'id': 10, 'type': 'Camera'}"));
    stage_load(self, "{'descriptors': {'elite': {'extends': 'guard'}},"
                     " 'maps': [{'file': 'm.tmj', 'properties': {'hp': 'health', 'ZIndex': null},"
                     "  'classes': {'Sentry': 'elite', 'spawn_point': 'spawn_point', '*': null}}],"
                     " 'entities': [{'name': 'c', 'at': 'b'}]}");

    const ash_entity a = stage_find(self, "a");
    const ash_entity b = stage_find(self, "b");
    assert_int_equal(ash_get(self->world, a, Guard)->health, 7);
    assert_same(ash_get(self->world, a, Guard)->post, b);
    assert_true(ash_has(self->world, a, Shiny));
    assert_true(ash_get(self->world, b, Guard)->speed == 0.5F &&
                ash_get(self->world, b, Guard)->alert);
    assert_same(ash_spawn_point_find(self->world, 2, 0), b);
    assert_at(self, "c", 2, 0);
}

static void an_object_whose_file_is_missing_is_never_dropped_silently(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(self, map,
            MAP "'tilesets': [{'firstgid': 1, 'source': 'art.tsx'}], 'layers': [{'type': "
                "'objectgroup', 'objects': [{'name': 'a', 'template': 'guard.tx'}, {'gid': 1}]}]}");

    stage_try(self, "{'maps': [{'file': 'm.tmj'}]}");
    assert_contains(self->errors, "inherits from \"guard.tx\", which was not found");
    assert_contains(self->errors, "inherits from \"art.tsx\", which was not found");

    stage_load(self,
               "{'maps': [{'file': 'm.tmj', 'classes': {'guard.tx': 'guard', 'art.tsx': null}}]}");
    assert_true(ash_has(self->world, stage_find(self, "a"), Guard));
}

static void an_object_inherits_from_its_template_and_its_tile(void **state) {
    stage *self = *state;
    self->files = files;
    stage_load(self, "{'maps': [{'file': 'heirs.tmj'}]}");

    const Guard *plain = ash_get(self->world, stage_find(self, "plain"), Guard);
    const Guard *sentry = ash_get(self->world, stage_find(self, "sentry"), Guard);
    const Guard *chief = ash_get(self->world, stage_find(self, "chief"), Guard);
    assert_true(plain->health == 5 && plain->alert && plain->speed == 0.5F);
    assert_true(sentry->health == 6 && sentry->alert);
    assert_true(chief->health == 7 && chief->alert);
    assert_at(self, "sentry", 1, 1);
}

static void a_fault_in_a_tileset_or_a_template_is_placed_there(void **state) {
    static const char *const cases[][2] = {
        {"<template>\n<object type='guard'><properties>\n<property name='helth'/>"
         "</properties></object></template>",
         "levels/t:3:1: no component of this class has a field \"helth\""},
        {"<template>\n<object width='wide'/></template>", "levels/t:2:"},
        {"<template><object></template>", "levels/t:1:"},
        {"{'tiles': []}", "levels/t:1:1: "},
    };
    stage *self = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const sample_file both[] = {
            {"levels/m.tmj", OBJECTS("{'template': 't'}"), 0}, {"levels/t", cases[i][0], 0}, {0}};
        self->files = both;

        stage_try(self, "{'maps': [{'file': 'm.tmj'}]}");
        assert_contains(self->errors, cases[i][1]);
        assert_int_equal(self->error_count, 1);
    }
}

static void faults_in_a_map_are_placed_in_the_map(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(self, map,
            OBJECTS("\n{'type': 'gard'},\n{'name': 'twin', 'type': 'guard', 'properties':"
                    "{'helth': 1, 'Guard.x': 1, 'Patrol.pause': 1, 'ash_velocity.linear': [0, 0, "
                    "0], 'speed': 'x'}},"
                    "{'name': 'twin', 'type': 'guard', 'x': 1e300}"));
    stage_try(self, "{'maps': [{'file': 'm.tmj'}], 'entities': [{'parent': 'twin'}]}");

    assert_int_equal(self->error_count, 7);
    assert_contains(self->errors, "levels/m.tmj:2:1: unknown descriptor \"gard\"");
    assert_contains(self->errors, "has a field \"helth\"; did you mean \"health\"?");
    assert_contains(self->errors, "Patrol is a buffer");
    assert_contains(self->errors, "\"speed\": expected a number");
    assert_contains(self->errors, "too far away");
    assert_contains(self->errors, "levels/a.json:1:55: more than one entity is named \"twin\"");
}

static void tile_layers_become_walls_and_heights_until_the_unload(void **state) {
    stage *self = *state;
    self->files = files;
    const ash_entity scene = stage_load(
        self, "{'maps': [{'file': 'ground.tmj', 'navigation': 'walls', 'heights': 'hills'}]}");

    for (int32_t i = 0; i < 6; i++) {
        const ash_cell cell = {i % 3, i / 3};
        assert_int_equal(ash_terrain_is_open(self->world, cell), "\1\0\1\1\1\0"[i]);
        assert_int_equal(ash_terrain_height(self->world, cell), "\0\1\3\0\0\0"[i]);
    }

    assert_null(ash_resource(self->world, ash_terrain_scale));

    stage_try(self, "{'maps': [{'file': 'endless.tmj', 'navigation': 'walls'}]}");
    assert_contains(self->errors, "a world has one terrain");
    assert_ok(ash_scene_unload(self->world, scene, NULL));
    assert_null(ash_resource(self->world, ash_terrain));
}

static void a_map_gives_its_terrain_a_scale_which_the_scene_may_replace(void **state) {
    stage *self = *state;
    self->files = files;
    const ash_entity scene = stage_load(
        self, "{'maps': [{'file': 'scaled.tmx', 'navigation': 'walls', 'wall_height': 2.5}]}");

    const ash_terrain_scale *scale = ash_resource(self->world, ash_terrain_scale);
    assert_true(scale->level_height == 0.25F && scale->wall_height == 2.5F);

    assert_ok(ash_scene_unload(self->world, scene, NULL));
    assert_null(ash_resource(self->world, ash_terrain_scale));
}

static void an_infinite_maps_terrain_covers_its_chunks(void **state) {
    stage *self = *state;
    self->files = files;
    stage_load(self, "{'maps': [{'file': 'endless.tmj', 'navigation': 'walls', 'cell_size': 2}]}");

    const ash_terrain *terrain = ash_resource(self->world, ash_terrain);
    assert_true(terrain->width == 9 && terrain->height == 5);
    assert_false(
        ash_terrain_is_open(self->world, ash_terrain_cell(terrain, (ash_vec3){-5, -3, 0})));
    assert_true(ash_terrain_is_open(self->world, ash_terrain_cell(terrain, (ash_vec3){0, 0, 0})));
}

static void a_map_that_cannot_be_used_says_why(void **state) {
    static const char *const cases[][2] = {
        {"{'maps': [{'file': 'ground.tmj', 'navigation': 'wals'}]}", "did you mean \"walls\"?"},
        {"{'maps': [{'file': 'ground.tmj', 'heights': 'peaks'}]}", "the first 255 tiles"},
        {"{'maps': [{'file': 'ground.tmj', 'cell_size': 0}]}", "more than 0"},
        {"{'maps': [{'file': 'ground.tmj', 'level_height': 0}]}", "\"level_height\" must be more"},
        {"{'maps': [{'file': 'sunk.tmj'}]}", "sunk.tmj:1:"},
        {"{'resources': {'ash_terrain_scale': {}}}", "under \"maps\""},
        {"{'maps': [{'file': 'vast.tmj', 'navigation': 'walls'}]}", "span 100000 by 2 cells"},
        {"{'maps': [{'file': 'hex.tmj'}]}", "orthogonal and isometric"},
        {"{'maps': [{}]}", "needs the key \"file\""},
    };
    stage *self = *state;
    self->files = files;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        stage_try(self, cases[i][0]);
        assert_contains(self->errors, cases[i][1]);
        assert_int_equal(self->error_count, 1);
    }
}

static ash_status load_with(ash_allocator allocator, void *user) {
    static const char text[] =
        "{'maps': [{'file': 'ground.tmj', 'navigation': 'walls', "
        "'heights': 'hills', 'classes': {'x': null}}, {'file': 'heirs.tmj'}]}";
    stage self = {.files = files};
    ash_status status = stage_open(&self, allocator);
    (void)user;

    if (status == ASH_OK && !stage_try(&self, text).bits) {
        status = self.err.status;
        assert_null(ash_resource(self.world, ash_terrain));
    }
    ash_world_destroy(self.world);
    return status;
}

static void running_out_of_memory_imports_nothing_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(load_with, NULL);
}

/* ---- Where Tiled draws things ---- */

#define SQUARE "{'width': 4, 'height': 4, 'tilewidth': 32, 'tileheight': 32, "
#define ISOMETRIC                                                                                  \
    "{'orientation': 'isometric', 'width': 4, 'height': 4, 'tilewidth': 64, 'tileheight': 32, "

typedef struct placement {
    const char *tileset; /* Its keys, and likewise the object's. */
    const char *object;
    float x, y, degrees;
} placement;

/* The object is at (64, 64), in a layer in two groups whose offsets add up to (32, 16). */
static void check_placements(stage *self, const char *map, const placement *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[900];
        sample_file storage[2];
        (void)snprintf(
            text, sizeof text,
            "%s 'tilesets': [{'firstgid': 1, 'tilewidth': 16, 'tileheight': 32, %s}],"
            "'layers': [{'type': 'group', 'offsetx': 40, 'layers': [{'type': 'group',"
            " 'offsety': 16, 'layers': [{'type': 'objectgroup', 'offsetx': -8, 'objects':"
            " [{'name': 'a', 'type': 'guard', 'x': 64, 'y': 64, %s}]}]}]}]}",
            map, cases[i].tileset, cases[i].object);
        use_map(self, storage, text);
        const ash_entity scene = stage_load(self, "{'maps': [{'file': 'm.tmj'}]}");

        const ash_quat rotation =
            ash_get(self->world, stage_find(self, "a"), ash_transform)->rotation;
        assert_at(self, "a", cases[i].x, cases[i].y);
        assert_float_equal(ash_quat_heading(rotation) * 180 / ASH_PI, cases[i].degrees, 0.01F);
        assert_ok(ash_scene_unload(self->world, scene, NULL));
    }
}

#define TILE "'gid': 1, 'width': 32, 'height': 64"
#define NUDGED "'tileoffset': {'x': 8, 'y': 16}"
#define TRIANGLE "[{'x': 0, 'y': 0}, {'x': 64, 'y': 0}, {'x': 64, 'y': -32}]"

static void an_object_lands_where_tiled_draws_it_on_a_square_grid(void **state) {
    static const placement cases[] = {
        {"", "'point': true", 3, 2.5F, 0},
        {"", TILE, 3.5F, 1.5F, 0},
        {"'objectalignment': 'unspecified'", TILE, 3.5F, 1.5F, 0},
        {"'objectalignment': 'topleft'", TILE, 3.5F, 3.5F, 0},
        {"'objectalignment': 'top'", TILE, 3, 3.5F, 0},
        {"'objectalignment': 'topright'", TILE, 2.5F, 3.5F, 0},
        {"'objectalignment': 'left'", TILE, 3.5F, 2.5F, 0},
        {"'objectalignment': 'center'", TILE, 3, 2.5F, 0},
        {"'objectalignment': 'right'", TILE, 2.5F, 2.5F, 0},
        {"'objectalignment': 'bottom'", TILE, 3, 1.5F, 0},
        {"'objectalignment': 'bottomright'", TILE, 2.5F, 1.5F, 0},
        {"'objectalignment': 'top'", TILE ", 'rotation': 90", 2, 2.5F, 90},
        {"'objectalignment': 'center'", "'width': 32, 'height': 64", 3.5F, 3.5F, 0},
        {"", "'gid': 1", 3.25F, 2, 0},
        {NUDGED, TILE, 4, 2.5F, 0},
        {NUDGED, "'gid': 3221225473, 'width': 32, 'height': 64", 4, 2.5F, 0},
        {NUDGED, TILE ", 'rotation': 90", 3, 3.5F, 90},
        {NUDGED ", 'fillmode': 'preserve-aspect-fit'", "'gid': 1, 'width': 64, 'height': 32", 4.25F,
         2.5F, 0},
        {NUDGED ", 'tiles': [{'id': 0, 'image': 'a', 'imagewidth': 32, 'imageheight': 64}]", TILE,
         3.75F, 2, 0},
        {"", "'polygon': " TRIANGLE, 4, 2, 0},
        {"", "'polyline': " TRIANGLE ", 'rotation': 90", 3.5F, 3.5F, 90},
    };
    check_placements(*state, SQUARE, cases, COUNT_OF(cases));
}

static void an_object_lands_where_tiled_draws_it_on_an_isometric_grid(void **state) {
    static const placement cases[] = {
        {"", "'point': true", 3, 2, 0},
        {"", "'width': 64, 'height': 32", 4, 2.5F, 0},
        {"", "'width': 64, 'height': 0, 'rotation': 90", 3.75F, 3.25F, 59.04F},
        {"", "'polygon': " TRIANGLE, 4, 1.5F, 0},
        {"", "'text': {}, 'width': 64, 'height': 32", 4, 2, 0},
        {"", TILE, 3, 2, 0},
        {"'objectalignment': 'topleft'", TILE, 5.25F, 3.75F, 0},
        {NUDGED, TILE, 4.25F, 2.75F, 0},
    };
    check_placements(*state, ISOMETRIC, cases, COUNT_OF(cases));
}

static const char moved_rooms[] =
    "<?xml version='1.0'?>\r\n<map orientation='orthogonal' width='2' height='1' tilewidth='32' "
    "tileheight='32'>"
    "<tileset firstgid='1' tilewidth='32' tileheight='64'><tileoffset x='4' y='8'/></tileset>"
    "<tileset firstgid='5' source='art.tsx'/>"
    "<layer name='trim' offsetx='13' width='2' height='1'><data><tile/><tile "
    "gid='1'/></data></layer>"
    "<group offsetx='72'><group offsety='-32'>"
    " <layer name='walls' width='2' height='1'><data encoding='csv'>\r\n1,\r\n0\r\n</data></layer>"
    " <objectgroup><object name='tile' template='tile.tx' x='32' width='0'/>"
    "  <object template='shape.tx' name='' rotation='90'/>"
    "  <object template='shape.tx' name='dot'><point/></object></objectgroup></group></group>"
    "<layer name='walls' offsetx='8' width='2' height='1'><data "
    "encoding='base64'>BQAAgAAAAAA=</data></layer>"
    "</map>";

static const sample_file xml_files[] = {
    {"levels/m.tmx", moved_rooms, 0},
    {"levels/art.tsx",
     "<tileset tilewidth='32' tileheight='32' objectalignment='right'><tileoffset x='-32' y='0'/>"
     "<tile id='1' class='guard'><image source='a.png' width='16' height='16'/></tile></tileset>",
     0},
    {"levels/tile.tx",
     "<template><tileset firstgid='1' source='art.tsx'/><object gid='2147483650' width='32' "
     "height='32'/></template>",
     0},
    {"levels/shape.tx",
     "<template><object name='shape' type='guard'><polygon points='0,0 64,0 "
     "64,-32'/></object></template>",
     0},
    {0},
};

static void objects_in_xml_take_their_shapes_and_tiles_from_templates(void **state) {
    stage *self = *state;
    self->files = xml_files;
    stage_load(self, "{'maps': [{'file': 'm.tmx'}]}");

    assert_at(self, "tile", 0.75F, -1);
    assert_at(self, "shape", 2.75F, 0);
    assert_at(self, "dot", 2.25F, -1);
}

/* `expected` is the terrain's rows, with '#' for a blocked cell. */
static void assert_walls(const stage *self, float x, float y, const char *expected) {
    const ash_terrain *terrain = ash_resource(self->world, ash_terrain);
    char found[64] = "";
    char *out = found;

    assert_in_range((terrain->width + 1) * terrain->height, 1, sizeof found - 1);
    for (ash_cell cell = {0, 0}; cell.y < (int32_t)terrain->height; cell.y++, *out++ = '/') {
        for (cell.x = 0; cell.x < (int32_t)terrain->width; cell.x++) {
            *out++ = ash_terrain_is_open(self->world, cell) ? '.' : '#';
        }
    }
    assert_string_equal(found, expected);
    assert_true(terrain->origin.x == x && terrain->origin.y == y);
}

static void walls_follow_their_groups_and_tilesets_in_every_layer_of_the_name(void **state) {
    stage *self = *state;
    self->files = xml_files;
    stage_load(self, "{'maps': [{'file': 'm.tmx', 'navigation': 'walls'}]}");

    assert_walls(self, -0.75F, -1, "...#./#..../");
}

#define LAYER(name, keys)                                                                          \
    "{'type': 'tilelayer', 'name': '" name "', 'width': 1, 'height': 1, 'data': [1], " keys "}"

static void an_isometric_layers_offset_is_on_the_screen(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(self, map, ISOMETRIC "'layers': [" LAYER("walls", "'offsetx': 32, 'offsety': 48") "]}");
    stage_load(self, "{'maps': [{'file': 'm.tmj', 'navigation': 'walls'}]}");

    assert_walls(self, 0, 0, "..../..#./..../..../");
}

#define ONE_OBJECT(keys)                                                                           \
    "'layers': [" LAYER("walls", "") "," LAYER("hills", "") ", {'type': 'objectgroup', 'objects':" \
                                                            " [{'id': 2}, {'type': 'guard', " keys \
                                                            "}]}]}"

static void what_cannot_be_placed_or_kept_is_refused_by_name(void **state) {
    static const char *const cases[][2] = {
        {SQUARE "'layers': [" LAYER("walls", "") "," LAYER("hills", "'offsety': 8") "]}",
         "the layers \"walls\" and \"hills\" differ by part of a tile"},
        {SQUARE "'layers': [" LAYER("walls", "'offsetx': 1e300") "," LAYER("hills", "") "]}",
         "the layer \"walls\" is too far away"},
        {SQUARE "'tilesets': [{'objectalignment': 'centre'}]," ONE_OBJECT(""), "\"center\""},
        {SQUARE "'tilesets': [{'tiles': [{'id': 0, 'image': 'a'}]}]," ONE_OBJECT("'gid': 1"),
         "depends on the size of its tile's image"},
        {SQUARE ONE_OBJECT("'polygon': '0,0 1'"), "expected points"},
        {SQUARE ONE_OBJECT("'properties': {'post': 2}"), "with a class"},
        {SQUARE ONE_OBJECT(
             "'name': 'a name of sixty-four bytes, which is one more than any can have.'"),
         "a name has 1 to 63 bytes"},
        {"<map width='1' height='1' tilewidth='1' tileheight='1'><layer width='2' height='1'>"
         "<data encoding='csv'>1,x</data></layer></map>",
         "item 2 of the data is not a tile"},
    };
    stage *self = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sample_file map[2];
        use_map(self, map, cases[i][0]);
        stage_try(self, "{'maps': [{'file': 'm.tmj', 'navigation': 'walls', 'heights': 'hills'}]}");
        assert_contains(self->errors, cases[i][1]);
        assert_int_equal(self->error_count, 1);
    }
}

static void a_class_property_replaces_its_tiles_whole(void **state) {
    stage *self = *state;
    sample_file map[2];
    use_map(self, map,
            SQUARE "'tilesets': [{'tiles': [{'id': 0, 'type': 'spawn_point', 'properties':"
                   " {'Guard': {'speed': 9, 'health': 9}, 'alert': true}}]}],"
                   "'layers': [{'type': 'objectgroup', 'objects': ["
                   " {'name': 'a', 'gid': 1, 'properties': {'Guard': {'health': 7}}}]}]}");
    stage_load(self, "{'maps': [{'file': 'm.tmj'}]}");

    const Guard *guard = ash_get(self->world, stage_find(self, "a"), Guard);
    assert_true(guard->health == 7 && guard->speed != 9 && guard->alert);
}

static ash_status load_xml_with(ash_allocator allocator, void *user) {
    stage self = {.files = xml_files};
    ash_status status = stage_open(&self, allocator);
    (void)user;

    if (status == ASH_OK &&
        !stage_try(&self, "{'maps': [{'file': 'm.tmx', 'navigation': 'walls'}]}").bits) {
        status = self.err.status;
    }
    ash_world_destroy(self.world);
    return status;
}

static void running_out_of_memory_in_xml_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(load_xml_with, NULL);
}

static void any_memory_limit_gives_the_scene_or_one_error_about_the_limit(void **state) {
    stage *self = *state;
    self->files = xml_files;

    for (self->max_bytes = 1;
         !stage_try(self, "{'maps': [{'file': 'm.tmx', 'navigation': 'walls'}]}").bits;
         self->max_bytes += 97) {
        assert_int_equal(self->err.status, ASH_LIMIT);
        assert_int_equal(self->error_count, 1);
    }
    assert_in_range(self->max_bytes, 10000, 200000);
}

#define stage_test(test) cmocka_unit_test_setup_teardown(test, set_up_stage, tear_down_stage)

int main(void) {
    const struct CMUnitTest tests[] = {
        stage_test(type_and_class_spawn_the_same_thing_and_no_class_nothing),
        stage_test(an_entity_stands_at_the_middle_of_its_object),
        stage_test(properties_become_fields_and_object_ids_become_entities),
        stage_test(an_object_whose_file_is_missing_is_never_dropped_silently),
        stage_test(an_object_inherits_from_its_template_and_its_tile),
        stage_test(a_fault_in_a_tileset_or_a_template_is_placed_there),
        stage_test(faults_in_a_map_are_placed_in_the_map),
        stage_test(tile_layers_become_walls_and_heights_until_the_unload),
        stage_test(a_map_gives_its_terrain_a_scale_which_the_scene_may_replace),
        stage_test(an_infinite_maps_terrain_covers_its_chunks),
        stage_test(a_map_that_cannot_be_used_says_why),
        stage_test(running_out_of_memory_imports_nothing_and_leaks_nothing),
        stage_test(an_object_lands_where_tiled_draws_it_on_a_square_grid),
        stage_test(an_object_lands_where_tiled_draws_it_on_an_isometric_grid),
        stage_test(objects_in_xml_take_their_shapes_and_tiles_from_templates),
        stage_test(walls_follow_their_groups_and_tilesets_in_every_layer_of_the_name),
        stage_test(an_isometric_layers_offset_is_on_the_screen),
        stage_test(what_cannot_be_placed_or_kept_is_refused_by_name),
        stage_test(a_class_property_replaces_its_tiles_whole),
        stage_test(running_out_of_memory_in_xml_leaks_nothing),
        stage_test(any_memory_limit_gives_the_scene_or_one_error_about_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
