/* test_diff.c: the first difference between two worlds, and worlds as JSON. */
#include "test/ecs/fixture.h"
#include "test/ecs/harbour.h"

#include <math.h>
#include <stdlib.h>

typedef struct Sample {
    int8_t small[2];
    uint64_t big;
    bool flag;
    char text[600];
    float real;
    ash_asset asset;
} Sample;

ASH_COMPONENT(Sample, 0, ASH_FIELD(Sample, small), ASH_FIELD(Sample, big), ASH_FIELD(Sample, flag),
              ASH_FIELD(Sample, text), ASH_FIELD(Sample, real), ASH_FIELD(Sample, asset));

static const ash_entity first_entity = {UINT64_C(1) << 32 | 1};
static const ash_entity second_entity = {UINT64_C(1) << 32 | 2};

static ash_world *sample_world(void) {
    ash_world *world = fixture_world(NULL);
    for (int i = 0; i < 2; i++) {
        ash_spawn_with(world, ASH_VALUE(Sample, {.real = NAN}),
                       ASH_ARRAY(Waypoint, &(Waypoint){4}, 1), ASH_DEFAULT(Marked));
    }
    return world;
}

/* Compares a changed sample world with an unchanged one, and starts it again. */
static void assert_differs(ash_world **changed, const char *message) {
    ash_world *unchanged = sample_world();
    ash_error err;

    assert_int_equal(ash_diff(unchanged, *changed, NULL, &err), ASH_DESYNC);
    assert_contains(err.message, message);
    assert_int_equal(ash_diff(*changed, unchanged, NULL, NULL), ASH_DESYNC);
    ash_world_destroy(*changed);
    *changed = unchanged;
}

static void a_difference_names_the_entity_component_field_and_values(void **state) {
    (void)state;
    ash_world *worlds[] = {sample_world(), sample_world()};
    ash_difference found;
    assert_ok(ash_diff(worlds[0], worlds[1], &found, NULL));

    ash_edit(worlds[1], second_entity, Sample)->small[1] = -5;
    assert_int_equal(ash_diff(worlds[0], worlds[1], &found, NULL), ASH_DESYNC);
    assert_same(found.entity, second_entity);
    assert_string_equal(found.component, "Sample");
    assert_string_equal(found.field, "small[1]");
    assert_string_equal(found.first, "0");
    assert_string_equal(found.second, "-5");

    ash_world_destroy(worlds[0]);
    ash_world_destroy(worlds[1]);
}

static void each_kind_of_value_is_put_into_words(void **state) {
    (void)state;
    ash_world *world = sample_world();

    ash_edit(world, first_entity, Sample)->real = -0.0F;
    assert_differs(&world, "entity 1:1, Sample.real: \"nan\" against -0");
    memset(ash_edit(world, first_entity, Sample)->text, 'x', 600);
    assert_differs(&world, "Sample.text: \"\" against \"xxxx");
    ash_buffer_edit(world, second_entity, Waypoint, NULL)->x = 5;
    assert_differs(&world, "entity 2:1, Waypoint[0].x: 4 against 5");
    assert_ok(ash_buffer_push(world, first_entity, Waypoint, {1}));
    assert_differs(&world, "Waypoint.(length): 1 against 2");
    assert_ok(ash_add(world, ASH_WORLD, Score));
    assert_differs(&world, "Score: absent against present");
    ash_world_destroy(world);
}

static void state_that_is_in_no_field_is_put_into_words_too(void **state) {
    (void)state;
    ash_world *world = sample_world();

    assert_ok(ash_despawn(world, second_entity));
    assert_differs(&world, "(entity): alive against dead");
    assert_ok(ash_set_active(world, first_entity, false));
    assert_differs(&world, "(active): active against inactive");
    assert_ok(ash_set_group(world, first_entity, ash_group_create(world)));
    assert_differs(&world, "(group): 0 against 1");
    assert_ok(ash_add(world, first_entity, Enemy));
    assert_ok(ash_remove(world, first_entity, Enemy));
    assert_differs(&world, "(row): 0 against 1");
    assert_ok(ash_remove(world, first_entity, Marked));
    assert_ok(ash_add(world, first_entity, Marked));
    assert_differs(&world, "Marked.(order): 0 against 1");
    assert_ok(ash_despawn(world, ash_spawn(world, NULL)));
    assert_differs(&world, "(next free entity): 0 against 3");
    ash_group_create(world);
    assert_differs(&world, "(hash of the groups)");
    ash_freeze(world);
    assert_differs(&world, "(rule book): open against frozen");
    run_ticks(world, 1);
    assert_differs(&world, "(tick): 0 against 1");
    ash_world_destroy(world);
}

static const char *text_of(ash_bytes *bytes) {
    const ash_sink sink = ash_bytes_sink(bytes);
    assert_true(sink.put(sink.user, "", 1));
    return (const char *)bytes->data;
}

static void a_value_is_a_json_object_in_which_text_stays_text(void **state) {
    (void)state;
    const Sample sample = {{-1, 2}, UINT64_MAX, true, "</\"\n\xc3\xa9\xff", -INFINITY, {0xab}};
    ash_bytes json = {.data = NULL};

    assert_ok(ash_value_json(ASH_ID(Sample), &sample, ash_bytes_sink(&json)));
    assert_string_equal(
        text_of(&json),
        "{\"small\":[-1,2],\"big\":18446744073709551615,\"flag\":true,"
        "\"text\":\"\\u003c/"
        "\\\"\\u000a\xc3\xa9\\ufffd\",\"real\":\"-inf\",\"asset\":\"00000000000000ab\"}");

    size_t room = 3;
    assert_int_equal(
        ash_value_json(ASH_ID(Sample), &sample, (ash_sink){put_while_there_is_room, &room}),
        ASH_IO);
    ash_bytes_release(&json);
}

static void floats_in_json_read_back_bit_for_bit(void **state) {
    (void)state;
    ash_bytes json = {.data = NULL};
    ash_rng rng = {1};

    for (int i = 0; i < 1000; i++) {
        const uint64_t bits = ash_rng_next(&rng) & ~UINT64_C(0x0010000000800000);
        Position position = {0, 0};
        Label label = {0, 0, ""};
        memcpy(&position.x, &bits, sizeof position.x);
        memcpy(&label.weight, &bits, sizeof label.weight);

        json.size = 0;
        assert_ok(ash_value_json(ASH_ID(Position), &position, ash_bytes_sink(&json)));
        assert_ok(ash_value_json(ASH_ID(Label), &label, ash_bytes_sink(&json)));
        const char *text = text_of(&json);
        assert_true(strtof(text + strlen("{\"x\":"), NULL) == position.x);
        assert_true(strtod(strstr(text, "weight") + strlen("weight\":"), NULL) == label.weight);
    }
    ash_bytes_release(&json);
}

static void a_dump_holds_the_state_and_no_local_component(void **state) {
    (void)state;
    ash_world *world = harbour_world(NULL, 2);
    ash_bytes json = {.data = NULL};

    assert_ok(ash_dump_json(world, ash_bytes_sink(&json), NULL));
    const char *text = text_of(&json);
    assert_contains(text, "{\"tick\":2,\"seed\":0,\"hash\":\"");
    assert_contains(text, "\"groups\":[{\"group\":\"1:1\",\"parked\":false}]");
    assert_contains(text, "\"size\":6,\"kind\":\"chart\"}]");
    assert_contains(text, "\"Tide\":{\"pull\":0.25}}");
    assert_contains(text, "{\"entity\":\"6:1\",\"group\":null,\"active\":true,\"components\":"
                          "{\"Afloat\":{},\"Crate\":[{\"weight\":11},{\"weight\":10}],");
    assert_null(strstr(text, "Pennant"));

    size_t room = 70000;
    spawn_numbered(world, ASH_DEFAULT_GROUP, 2000, NULL);
    assert_int_equal(ash_dump_json(world, (ash_sink){put_while_there_is_room, &room}, NULL),
                     ASH_IO);
    ash_bytes_release(&json);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_difference_names_the_entity_component_field_and_values),
        cmocka_unit_test(each_kind_of_value_is_put_into_words),
        cmocka_unit_test(state_that_is_in_no_field_is_put_into_words_too),
        cmocka_unit_test(a_value_is_a_json_object_in_which_text_stays_text),
        cmocka_unit_test(floats_in_json_read_back_bit_for_bit),
        cmocka_unit_test(a_dump_holds_the_state_and_no_local_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
