/* test_json.c: the JSON reader, and the checks for typed files. */
#include "sim/formats/json.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#include <stdlib.h>
#include <string.h>

static ash_json *parse(const char *text) {
    const ash_source source = text_source(text);
    ash_error err = {0};
    ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, &err);
    assert_string_equal(err.message, "");
    return root;
}

static ash_error refusal(const char *text, ash_json_dialect dialect) {
    const ash_source source = text_source(text);
    ash_error err = {0};
    assert_null(ash_json_read(&source, dialect, &err));
    return err;
}

static void every_key_and_value_knows_its_line_and_column(void **state) {
    ash_json *root = parse("{\r\n  \"\xc3\xa9\": [1.50, true, null],\r\n  \"b\": {\"c\": \"d\"}}");
    const ash_json *list = ash_json_get(root, "\xc3\xa9");
    const ash_json *inner = ash_json_get(ash_json_get(root, "b"), "c");
    (void)state;

    assert_memory_equal(&list->key_place, (&(ash_place){2, 3}), sizeof(ash_place));
    assert_memory_equal(&list->items[1].place, (&(ash_place){2, 15}), sizeof(ash_place));
    assert_memory_equal(&inner->place, (&(ash_place){3, 14}), sizeof(ash_place));
    assert_int_equal(list->count, 3);
    assert_string_equal(list->items[0].text, "1.50");
    assert_int_equal(list->items[2].type, ASH_JSON_NULL);
    assert_string_equal(inner->text, "d");
    assert_null(ash_json_get(list, "c"));
    ash_json_destroy(root);
}

static void escapes_are_decoded_and_a_nul_is_kept(void **state) {
    static const char expected[] = "\"\\/\b\f\n\r\t\xc3\xa9\xf0\x9d\x84\x9e\xef\xbf\xbd\0z";
    ash_json *root = parse("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u00E9\\ud834\\udd1e\\ud834\\u0000z\"");
    (void)state;

    assert_int_equal(root->length, sizeof expected - 1);
    assert_memory_equal(root->text, expected, sizeof expected);
    ash_json_destroy(root);
}

static void only_typed_files_take_comments_and_trailing_commas(void **state) {
    ash_json *root = parse("// top\n{\"a\" /* x */ : [1, 2, /**/], \"b\": \"/*\",} // end");
    (void)state;

    assert_int_equal(ash_json_get(root, "a")->count, 2);
    assert_string_equal(ash_json_get(root, "b")->text, "/*");
    assert_contains(refusal("[1,]", ASH_JSON_STRICT).message, "in:1:3: plain JSON has no trailing");
    assert_contains(refusal("/**/1", ASH_JSON_STRICT).message,
                    "in:1:1: plain JSON has no comments");
    ash_json_destroy(root);
}

static void a_syntax_error_gives_its_place_and_cause(void **state) {
    static const char *const cases[][2] = {
        {"", "in:1:1: expected a value, found the end of the file"},
        {"{\"a\": 1\n \"b\": 2}", "in:2:2: expected ',' or '}', found '\"'"},
        {"{name: 1}", "in:1:2: expected a key in double quotes, found 'name'"},
        {"{\"a\" 1}", "in:1:6: expected ':'"},
        {"[1,,2]", "in:1:4: expected a value"},
        {"[True]", "found 'True'"},
        {"\n [[1]", "in:2:2: the file ends before this '[' is closed"},
        {"[\"a\n\"]", "in:1:2: this string is not closed"},
        {"\"a\tb\"", "in:1:3: a control character"},
        {"\"C:\\art\"", "in:1:4: unknown escape"},
        {"\"\\u12g4\"", "unknown escape"},
        {"\"\\", "unknown escape"},
        {"012", "cannot start with a zero"},
        {"1.e2", "expected a digit"},
        {"1e+\n", "expected a digit, found the end of the line"},
        {"1 /* x", "in:1:3: this comment is never closed"},
        {"{} x", "expected the end of the file"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_error err = refusal(cases[i][0], ASH_JSON_TYPED);
        assert_int_equal(err.status, ASH_BAD_DATA);
        assert_contains(err.message, cases[i][1]);
    }
}

static void nesting_stops_at_its_limit(void **state) {
    char *closers = repeated("", "]", ASH_MAX_JSON_DEPTH, "");
    char *deepest = repeated("", "[", ASH_MAX_JSON_DEPTH, closers);
    char *endless = repeated("", "[", 100000, "");
    (void)state;

    ash_json_destroy(parse(deepest));
    assert_int_equal(refusal(endless, ASH_JSON_TYPED).status, ASH_LIMIT);
    free(closers);
    free(deepest);
    free(endless);
}

static void whole_numbers_are_exact_however_they_are_spelt(void **state) {
    ash_json *root =
        parse("[18446744073709551615, -9223372036854775808, 3.0, 25e2, -0, 2.5, 1e20]");
    ash_report report = {.file = "in"};
    uint64_t wide = 0;
    int64_t value = 0;
    uint32_t narrow = 0;
    (void)state;

    assert_true(ash_json_uint64(&report, &root->items[0], 0, UINT64_MAX, &wide) &&
                wide == UINT64_MAX);
    assert_true(ash_json_int64(&report, &root->items[1], INT64_MIN, 0, &value) &&
                value == INT64_MIN);
    assert_true(ash_json_int64(&report, &root->items[2], 0, 9, &value) && value == 3);
    assert_true(ash_json_uint32(&report, &root->items[3], 0, 9999, &narrow) && narrow == 2500);
    assert_true(ash_json_uint64(&report, &root->items[4], 0, 9, &wide) && wide == 0);

    assert_false(ash_json_int64(&report, &root->items[5], 0, 9, &value));
    assert_false(ash_json_uint64(&report, &root->items[6], 0, UINT64_MAX, &wide));
    assert_false(ash_json_uint32(&report, &root->items[1], 0, 9, &narrow));
    assert_int_equal(report.count, 3);
    assert_contains(report.first.message, "expected a whole number from 0 to 9, found 2.5");
    assert_int_equal(value, 3);
    ash_json_destroy(root);
}

static void collect(void *user, const ash_error *error) {
    char *all = user;
    memcpy(all + strlen(all), error->message, strlen(error->message) + 1);
}

static void the_checks_report_every_fault_in_one_pass(void **state) {
    ash_json *root =
        parse("{\"helth\": 1, \"on\": [], \"mode\": \"fsat\", \"name\": \"too long\",\n"
              "\"speed\": 1, \"speed\": 1e39, \"far\": 1e999, \"nul\": \"a\\u0000\"}");
    static const char *const keys[] = {"health", "on", "mode", "name", "speed", "far", "nul", NULL};
    char all[2000] = "";
    ash_report report = {.file = "in", .on_error = collect, .user = all};
    char name[8];
    (void)state;

    assert_false(ash_json_check_keys(&report, root, keys));
    assert_null(ash_json_required(&report, root, "health", ASH_JSON_NUMBER));
    assert_false(ash_json_bool(&report, ash_json_get(root, "on"), &(bool){false}));
    assert_false(ash_json_choice(&report, ash_json_get(root, "mode"),
                                 (const char *const[]){"slow", "fast", NULL}, &(uint32_t){0}));
    assert_false(ash_json_text(&report, ash_json_get(root, "name"), name, sizeof name));
    assert_false(ash_json_float(&report, ash_json_get(root, "speed"), &(float){0}));
    assert_false(ash_json_double(&report, ash_json_get(root, "far"), &(double){0}));
    assert_null(ash_json_optional(&report, root, "nul", ASH_JSON_STRING));

    assert_int_equal(report.count, 9);
    assert_contains(all, "in:1:2: unknown key \"helth\"; did you mean \"health\"?");
    assert_contains(all, "in:2:13: \"speed\" is already given on line 2");
    assert_contains(all, "needs the key \"health\"");
    assert_contains(all, "\"on\": expected true or false, found an array");
    assert_contains(all, "unknown mode \"fsat\"; did you mean \"fast\"?");
    assert_contains(all, "at most 7 bytes");
    ash_json_destroy(root);
}

static void a_missing_value_keeps_its_default_and_is_no_fault(void **state) {
    ash_report report = {.file = "in"};
    uint32_t count = 7;
    (void)state;

    assert_false(ash_json_uint32(&report, ash_json_get(NULL, "count"), 0, 9, &count));
    assert_null(ash_json_required(&report, NULL, "name", ASH_JSON_STRING));
    assert_int_equal(count, 7);
    assert_int_equal(report.count, 0);
}

static ash_status read_with(ash_allocator allocator, void *user) {
    ash_source source = text_source("[[],[],[],[],[],{\"a\":[1]}]");
    ash_error err = {0};
    (void)user;

    source.allocator = allocator;
    ash_json_destroy(ash_json_read(&source, ASH_JSON_STRICT, &err));
    return err.status;
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(read_with, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_and_value_knows_its_line_and_column),
        cmocka_unit_test(escapes_are_decoded_and_a_nul_is_kept),
        cmocka_unit_test(only_typed_files_take_comments_and_trailing_commas),
        cmocka_unit_test(a_syntax_error_gives_its_place_and_cause),
        cmocka_unit_test(nesting_stops_at_its_limit),
        cmocka_unit_test(whole_numbers_are_exact_however_they_are_spelt),
        cmocka_unit_test(the_checks_report_every_fault_in_one_pass),
        cmocka_unit_test(a_missing_value_keeps_its_default_and_is_no_fault),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
