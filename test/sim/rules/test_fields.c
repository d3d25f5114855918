/* test_fields.c: JSON into reflected fields, and the services that bakers and units ask for. */
#include "sim/rules/fields.h"
#include "sim/rules/services.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#include <math.h>

typedef enum Sense { SEES = 1, HEARS = 2, SMELLS = 8 } Sense;
ASH_ENUM(Sense, SEES, HEARS, SMELLS);

typedef struct Sample {
    bool on;
    int8_t small;
    uint16_t list[5];
    int64_t large;
    uint64_t huge;
    float vector[3];
    double wide;
    char label[6];
    ash_entity target;
    ash_group group;
    uint8_t paint[4];
    uint32_t packed;
    uint32_t senses;
    Sense best;
} Sample;
ASH_COMPONENT(Sample, 0, ASH_FIELD(Sample, on), ASH_FIELD(Sample, small), ASH_FIELD(Sample, list),
              ASH_FIELD(Sample, large), ASH_FIELD(Sample, huge), ASH_FIELD(Sample, vector),
              ASH_FIELD(Sample, wide), ASH_FIELD(Sample, label), ASH_FIELD(Sample, target),
              ASH_FIELD(Sample, group), ASH_FIELD(Sample, paint), ASH_FIELD(Sample, packed),
              ASH_FIELD_ENUM(Sample, senses, Sense), ASH_FIELD_ENUM(Sample, best, Sense));

static ash_report fill(const char *text, Sample *sample) {
    const ash_source source = text_source(text);
    ash_report report = {.file = "in"};
    ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, NULL);
    assert_non_null(root);

    const bool filled = ash_json_component(&report, root, ASH_ID(Sample), NULL, sample);
    assert_int_equal(filled, report.count == 0);
    ash_json_destroy(root);
    return report;
}

static void every_type_is_filled_exactly_and_the_rest_is_kept(void **state) {
    Sample sample = {.list = {9, 9, 9, 9, 9}, .target = {5}};
    (void)state;

    const ash_report report =
        fill("{\"on\": true, \"small\": -128, \"list\": [1, 65535], \"large\": -9007199254740993,"
             " \"huge\": 18446744073709551615, \"vector\": [0.1, \"-inf\", 3], \"wide\": 0.1,"
             " \"label\": \"caf\xc3\xa9\", \"target\": null}",
             &sample);

    assert_int_equal(report.count, 0);
    assert_true(sample.on && sample.small == -128);
    assert_memory_equal(sample.list, ((const uint16_t[]){1, 65535, 9, 9, 9}), sizeof sample.list);
    assert_true(sample.large == -9007199254740993 && sample.huge == UINT64_MAX);
    assert_true(sample.vector[0] == 0.1F && sample.vector[1] == -INFINITY && sample.wide == 0.1);
    assert_string_equal(sample.label, "caf\xc3\xa9");
    assert_int_equal(sample.target.bits, 0);
}

static void axes_colours_and_flags_fill_fields(void **state) {
    Sample sample = {.vector = {7, 8, 9}};
    (void)state;

    assert_int_equal(fill("{\"vector\": {\"y\": 2, \"x\": 1}, \"paint\": \"#80ff0A01\","
                          " \"packed\": \"#123456\", \"senses\": \"SEES,SMELLS\"}",
                          &sample)
                         .count,
                     0);
    assert_memory_equal(sample.vector, ((const float[]){1, 2, 9}), sizeof sample.vector);
    assert_memory_equal(sample.paint, ((const uint8_t[]){255, 10, 1, 128}), sizeof sample.paint);
    assert_int_equal(sample.packed, 0xff123456);
    assert_int_equal(sample.senses, SEES | SMELLS);

    assert_int_equal(fill("{\"vector\": \"#00ff0033\", \"senses\": \"\"}", &sample).count, 0);
    assert_memory_equal(sample.vector, ((const float[]){1, 0, 0.2F}), sizeof sample.vector);
    assert_int_equal(sample.senses, 0);
}

static void a_value_that_does_not_fit_is_refused_with_its_place(void **state) {
    static const char *const cases[][2] = {
        {"{\"small\": 128}", "in:1:11: \"small\": expected a whole number from -128 to 127"},
        {"{\"huge\": -1}", "from 0 to 18446744073709551615"},
        {"{\"on\": 1}", "expected true or false"},
        {"{\"wide\": \"1\"}", "expected a number"},
        {"{\"vector\": [1, 2]}", "\"vector\": expected an array of 3 values"},
        {"{\"list\": [1, 2, 3, 4, 5, 6]}", "an array of at most 5 values"},
        {"{\"label\": \"123456\"}", "at most 5 bytes"},
        {"{\"target\": \"gate\"}", "\"target\" can only be null"},
        {"{\"group\": 3}", "\"group\" can only be null"},
        {"{\"on\": true,\n \"on\": false}", "in:2:2: \"on\" is already given on line 1"},
        {"{\"labl\": \"a\"}", "did you mean \"label\"?"},
        {"{\"vector\": {\"w\": 1}}", "in:1:13: \"vector\" has x, y, z, and no \"w\""},
        {"{\"vector\": {\"x\": 1, \"x\": 2}}", "\"x\" is already given"},
        {"{\"paint\": \"#12345g\"}", "expected a colour as #RRGGBB or #AARRGGBB"},
        {"{\"huge\": \"#123456\"}", "expected a"},
        {"{\"senses\": \"SEES,HERS\"}", "did you mean \"HEARS\"?"},
        {"{\"best\": \"SEES,HEARS\"}", "Sense has no constant"},
        {"7", "expected an object"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sample sample = {0};
        const ash_report report = fill(cases[i][0], &sample);
        assert_int_equal(report.count, 1);
        assert_contains(report.first.message, cases[i][1]);
    }
}

static void a_service_is_found_by_its_one_name(void **state) {
    ash_world *world = ash_world_create(NULL, NULL);
    int mixer;
    int other;
    ash_error err;
    (void)state;

    assert_null(ash_service_find(world, "audio", NULL));
    assert_ok(ash_service_add(world, "audio", &mixer, NULL));
    assert_ok(ash_service_add(world, "audio", &mixer, NULL));
    assert_int_equal(ash_service_add(world, "audio", &other, NULL), ASH_INVALID);
    assert_int_equal(ash_service_add(world, "", &other, NULL), ASH_INVALID);

    assert_ptr_equal(ash_service_find(world, "audio", NULL), &mixer);
    assert_null(ash_service_find(world, "adio", &err));
    assert_contains(err.message, "did you mean \"audio\"?");
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_filled_exactly_and_the_rest_is_kept),
        cmocka_unit_test(axes_colours_and_flags_fill_fields),
        cmocka_unit_test(a_value_that_does_not_fit_is_refused_with_its_place),
        cmocka_unit_test(a_service_is_found_by_its_one_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
