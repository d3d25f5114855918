/* test_scene_shapes.c: what the shapes and the typed properties of a Tiled map give a scene. */
#include "sim/ai/leaves.h"
#include "sim/rules/graph.h"
#include "test/sim/rules/scene_fixture.h"

#include <stdio.h>

typedef enum Mood { CALM, ANGRY } Mood;
ASH_ENUM(Mood, CALM, ANGRY);

typedef struct Lamp {
    uint8_t tint[4];
    ash_vec3 aim;
    uint16_t steps[5];
    Mood mood;
} Lamp;
ASH_COMPONENT(Lamp, 0, ASH_FIELD(Lamp, tint), ASH_FIELD_AS(Lamp, aim, ASH_F32),
              ASH_FIELD(Lamp, steps), ASH_FIELD_ENUM(Lamp, mood, Mood));

#define SQUARE "tilewidth='16' tileheight='16'"

static const char scene[] =
    "{'maps': [{'file': 'm.tmx', 'cell_size': 4, 'origin': [100, 0, 1]}], 'descriptors': {"
    " 'zone': {'components': {'ash_area': {}}}, 'road': {'components': {'ash_patrol_point': []}},"
    " 'light': {'components': {'Lamp': {'tint': [1, 2, 3, 4], 'aim': [7, 8, 9]}}}}}";

static const char loop[] =
    "<template><object type='road'><polygon points='16,0 32,0 32,64'/></object></template>";
static const char flasher[] =
    "<template><object type='light'><properties><property name='steps' type='list'>"
    "<item type='int' value='5'/><item type='int' value='6'/></property></properties></object>"
    "</template>";

/* Returns the entity of a map's one object, or null. `rest` follows the object's name. */
static ash_entity try_object(stage *self, const char *grid, const char *rest) {
    char map[1200];
    (void)snprintf(map, sizeof map,
                   "<map width='9' height='9' %s><objectgroup><object name='a' %s</object>"
                   "</objectgroup></map>",
                   grid, rest);
    const sample_file files[] = {{"levels/m.tmx", map, 0},
                                 {"levels/loop.tx", loop, 0},
                                 {"levels/flasher.tx", flasher, 0},
                                 {0}};

    self->files = files;
    const ash_entity loaded = stage_try(self, scene);
    self->files = NULL;
    return loaded.bits ? stage_find(self, "a") : ASH_NO_ENTITY;
}

static void assert_place(ash_vec3 place, float x, float y, float z) {
    assert_float_equal(place.x, x, 1e-4F);
    assert_float_equal(place.y, y, 1e-4F);
    assert_float_equal(place.z, z, 1e-4F);
}

#define PROPERTIES(list) "<properties>" list "</properties>"
#define WIDE "type='zone' width='160' height='64'"

static void rectangles_and_ellipses_become_areas(void **state) {
    static const struct {
        const char *grid;
        const char *object;
        ash_area area;
    } cases[] = {
        {SQUARE, WIDE ">", {{20, 8, 1e6F}, 0}},
        {SQUARE, WIDE "><ellipse/>", {{12, 0, 1e6F}, 8}},
        {SQUARE, "type='zone' width='32' height='32'><ellipse/>", {{0, 0, 1e6F}, 4}},
        {"tilewidth='16' tileheight='8'", WIDE " rotation='90'>", {{40, 8, 1e6F}, 0}},
        {"orientation='isometric' tilewidth='32' tileheight='16'", WIDE ">", {{20, 8, 1e6F}, 0}},
        {SQUARE, WIDE ">" PROPERTIES("<property name='radius' value='3'/>"), {{0, 0, 0}, 3}},
        {SQUARE,
         WIDE ">" PROPERTIES("<property name='half_size' type='class'>" PROPERTIES(
             "<property name='z' type='int' value='2'/>") "</property>"),
         {{20, 8, 2}, 0}},
        {SQUARE, "type='zone'><point/>", {{0, 0, 0}, 0}},
    };
    stage *self = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_entity zone = try_object(self, cases[i].grid, cases[i].object);
        const ash_area *area = ash_get(self->world, zone, ash_area);
        const ash_vec3 expected = cases[i].area.half_size;

        assert_place(area->half_size, expected.x, expected.y, expected.z);
        assert_float_equal(area->radius, cases[i].area.radius, 1e-4F);
        assert_ok(ash_despawn(self->world, zone));
    }
}

static void a_line_becomes_a_route_at_whose_start_the_entity_stands(void **state) {
    stage *self = *state;
    const ash_entity road =
        try_object(self, SQUARE, "template='loop.tx' x='80' y='40' rotation='90'>");

    uint32_t count;
    const ash_patrol_point *points = ash_buffer_get(self->world, road, ash_patrol_point, &count);
    assert_int_equal(count, 3);
    assert_place(points[0].position, 120, 14, 1);
    assert_place(points[2].position, 104, 18, 1);
    assert_place(ash_get(self->world, road, ash_transform)->position, 120, 14, 1);
}

static void a_route_that_is_given_as_a_list_is_kept(void **state) {
    stage *self = *state;
    const ash_entity road =
        try_object(self, SQUARE,
                   "template='loop.tx'><properties><property name='ash_patrol_point' type='list'>"
                   "<item type='class'><properties><property name='y' type='float' value='2.5'/>"
                   "</properties></item></property></properties>");

    uint32_t count;
    const ash_patrol_point *points = ash_buffer_get(self->world, road, ash_patrol_point, &count);
    assert_int_equal(count, 1);
    assert_place(points[0].position, 0, 2.5F, 0);
}

static void colours_lists_enums_and_vectors_fill_fields(void **state) {
    stage *self = *state;
    const ash_entity light = try_object(
        self, SQUARE,
        "template='flasher.tx'><properties><property name='tint' type='color' value='#80ff0001'/>"
        "<property name='mood' propertytype='Mood' value='ANGRY'/>"
        "<property name='steps' type='list'><item type='int' value='3'/></property>"
        "<property name='aim' type='class' propertytype='Vector'><properties>"
        "<property name='x' type='float' value='0.5'/></properties></property></properties>");

    const Lamp *lamp = ash_get(self->world, light, Lamp);
    assert_memory_equal(lamp->tint, ((const uint8_t[]){255, 0, 1, 128}), sizeof lamp->tint);
    assert_memory_equal(lamp->steps, ((const uint16_t[5]){3}), sizeof lamp->steps);
    assert_int_equal(lamp->mood, ANGRY);
    assert_place(lamp->aim, 0.5F, 8, 9);
}

static void a_colour_that_is_not_set_keeps_the_descriptors(void **state) {
    stage *self = *state;
    const ash_entity light = try_object(
        self, SQUARE, "type='light'>" PROPERTIES("<property name='tint' type='color' value=''/>"));

    assert_int_equal(ash_get(self->world, light, Lamp)->tint[2], 3);
}

static void a_shape_or_a_value_that_cannot_be_used_says_why(void **state) {
    static const char *const cases[][2] = {
        {"type='road'><polyline points='0,0 1'/>", "expected points as"},
        {"type='road'><polyline points='0,0 -1e300,0 1e300,0'/>", "too far away"},
        {"type='light'>" PROPERTIES("<property name='mood' value='ANGY'/>"), "\"ANGRY\"?"},
        {"type='guard'>" PROPERTIES("<property name='alert' type='bool' value='yes'/>"),
         "expected true or false"},
    };
    stage *self = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_same(try_object(self, SQUARE, cases[i][0]), ASH_NO_ENTITY);
        assert_contains(self->errors, "levels/m.tmx:1:");
        assert_contains(self->errors, cases[i][1]);
        assert_int_equal(self->error_count, 1);
    }
}

static int set_up(void **state) {
    const int failed = set_up_stage(state);
    const stage *self = *state;

    return failed || ash_register(self->world, ASH_ID(ash_area), NULL) ||
           ash_register(self->world, ASH_ID(ash_patrol_point), NULL) ||
           ash_register(self->world, ASH_ID(Lamp), NULL);
}

#define shape_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down_stage)

int main(void) {
    const struct CMUnitTest tests[] = {
        shape_test(rectangles_and_ellipses_become_areas),
        shape_test(a_line_becomes_a_route_at_whose_start_the_entity_stands),
        shape_test(a_route_that_is_given_as_a_list_is_kept),
        shape_test(colours_lists_enums_and_vectors_fill_fields),
        shape_test(a_colour_that_is_not_set_keeps_the_descriptors),
        shape_test(a_shape_or_a_value_that_cannot_be_used_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
