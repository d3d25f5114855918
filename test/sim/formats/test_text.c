/* test_text.c: encodings, numbers, paths and error reports. */
#include "sim/formats/text.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define assert_decodes(bytes, expected) check_decodes(bytes, sizeof(bytes) - 1, expected)

static void check_decodes(const char *bytes, size_t size, const char *expected) {
    ash_bytes text;
    assert_ok(ash_text_read(&(ash_source){.data = bytes, .size = size}, &text, NULL));
    assert_string_equal(text.data, expected);
    assert_int_equal(text.size, strlen(expected));
    ash_bytes_release(&text);
}

static void every_encoding_and_line_end_gives_the_same_text(void **state) {
    const char *clean = "a\xc3\xa9\nz";
    (void)state;

    assert_decodes("a\xc3\xa9\nz", clean);
    assert_decodes("\xef\xbb\xbf"
                   "a\xc3\xa9\r\nz",
                   clean);
    assert_decodes("a\xc3\xa9\rz", clean);
    assert_decodes("a\xc3\xa9\r\r\nz", clean);
    assert_decodes("\xff\xfe"
                   "a\0\xe9\0\r\0\n\0z\0",
                   clean);
    assert_decodes("\xfe\xff\0a\0\xe9\0\n\0z", clean);
    assert_decodes("\r\n\r\n\r\r", "\n\n\n\n");
    check_decodes(NULL, 0, "");
}

#define assert_refuses(bytes, message) check_refuses(bytes, sizeof(bytes) - 1, message)

static void check_refuses(const char *bytes, size_t size, const char *message) {
    ash_bytes text;
    ash_error err;
    assert_int_equal(ash_text_read(&(ash_source){.data = bytes, .size = size}, &text, &err),
                     ASH_BAD_DATA);
    assert_contains(err.message, message);
    assert_null(text.data);
}

static void utf16_pairs_join_and_halves_are_refused(void **state) {
    (void)state;
    assert_decodes("\xff\xfe\x34\xd8\x1e\xdd", "\xf0\x9d\x84\x9e");
    assert_refuses("\xff\xfe\x34\xd8", "input:1:1: half a UTF-16 character");
    assert_refuses("\xff\xfe\n\0z\0\x1e\xddz\0", "input:2:2: half a UTF-16 character");
    assert_refuses("\xff\xfez\0z", "input:1:2: half a UTF-16 character");
}

static void no_encoding_is_guessed(void **state) {
    (void)state;
    assert_refuses("{\r\n\"Joe\x92s \x80\"}", "input:2:5: the byte 0x92 is not UTF-8");
    assert_refuses("\xc3\xa9\xc3\xa9\xe9", "input:1:3: the byte 0xE9 is not UTF-8");
    assert_refuses("\xef\xbb\xbfz\xe9", "input:1:2: the byte 0xE9");
    assert_refuses("z\xe2\x82", "input:1:2: the byte 0xE2");
    assert_refuses("\xed\xa0\x80", "input:1:1: the byte 0xED");
    assert_refuses("{\0}\0", "input:1:2: a NUL byte");
    assert_refuses("\0{\0}", "in UTF-16 with a byte-order mark");
    assert_refuses("<?xml version='1.0'?><a encoding='latin1'>\xe9", "is not UTF-8");
}

#define DECLARING(name) "<?xml version=\"1.0\" encoding = '" name "'?>\n"

static void an_xml_declaration_names_the_encoding(void **state) {
    (void)state;
    assert_decodes(DECLARING("Windows-1252") "Joe\x92s \x80\x80\xe9",
                   DECLARING("Windows-1252") "Joe\xe2\x80\x99s \xe2\x82\xac\xe2\x82\xac\xc3\xa9");
    assert_decodes(DECLARING("ISO-8859-1") "\xc3\xa9", DECLARING("ISO-8859-1") "\xc3\x83\xc2\xa9");
    assert_decodes(DECLARING("utf-16") "\xc3\xa9", DECLARING("utf-16") "\xc3\xa9");
    assert_decodes(DECLARING("Shift_JIS") "plain", DECLARING("Shift_JIS") "plain");
    assert_decodes("\xef\xbb\xbf" DECLARING("latin1") "\xc3\xa9", DECLARING("latin1") "\xc3\xa9");
    assert_decodes("<\0?\0x\0m\0l\0\xe9\0", "<?xml\xc3\xa9");

    assert_refuses(DECLARING("UTF-8") "\xe9", "input:2:1: the byte 0xE9 is not UTF-8");
    assert_refuses(DECLARING("ISO-8859-1") "Joe\x92", ":2:4: the byte 0x92 is no character in");
    assert_refuses(DECLARING("cp1252") "\x81", "no character in \"cp1252\"");
    assert_refuses(DECLARING("ISO-8859-15") "\xa4", "no more of \"ISO-8859-15\" is read");
}

static void what_is_not_text_is_refused_with_its_place(void **state) {
    ash_bytes text;
    ash_error err;
    (void)state;

    ash_source source = {.data = "one\n\xc3\xa9\0x", .size = 8, .name = "a.txt"};
    assert_int_equal(ash_text_read(&source, &text, &err), ASH_BAD_DATA);
    assert_contains(err.message, "a.txt:2:2: a NUL byte");
    assert_null(text.data);

    source.size = ASH_MAX_TEXT_SIZE + (size_t)1;
    assert_int_equal(ash_text_read(&source, &text, &err), ASH_LIMIT);
}

/* ---- Numbers ---- */

static double double_of(const char *text) {
    double value = NAN;
    assert_int_equal(ash_text_double(text, strlen(text), &value), strlen(text));
    return value;
}

static float float_of(const char *text) {
    float value = NAN;
    assert_int_equal(ash_text_float(text, strlen(text), &value), strlen(text));
    return value;
}

static void hard_numbers_round_to_nearest_and_ties_to_even(void **state) {
    (void)state;

    assert_true(double_of("0.1") == 0x1.999999999999ap-4);
    assert_true(double_of("1e23") == 0x1.52d02c7e14af6p+76);
    assert_true(double_of("9007199254740993") == 0x1p53);
    assert_true(double_of("9007199254740995") == 0x1.0000000000002p53);
    assert_true(double_of("2.2250738585072011e-308") == 0x0.fffffffffffffp-1022);
    assert_true(double_of("1.7976931348623158e308") == DBL_MAX);
    assert_true(double_of("2.4703282292062328e-324") == 0x1p-1074);
    assert_true(double_of("2.4703282292062327e-324") == 0);
    assert_true(double_of("1e-99999999999999999999") == 0);
    assert_true(signbit(double_of("-0")));

    /* By way of a double, this one would round twice and come out as 1. */
    assert_true(float_of("1.00000005960464477539062500000001") == 0x1.000002p0F);
    assert_true(float_of("1.000000059604644775390625") == 1);
    assert_true(float_of("1e-45") == 0x1p-149F);
}

static void a_digit_a_thousand_places_on_breaks_a_tie(void **state) {
    char *above = repeated("9007199254740993.", "0", 1000, "1");
    char *small = repeated("0.", "0", 1000, "25e1001");
    char *longest = repeated("", "9", 2000, "e-2323");
    (void)state;

    assert_true(double_of(above) == 0x1.0000000000001p53);
    assert_true(double_of(small) == 2.5);
    assert_true(double_of(longest) == 0x1p-1073);
    free(above);
    free(small);
    free(longest);
}

static void printed_floats_read_back_bit_for_bit(void **state) {
    uint64_t bits = 1;
    (void)state;

    for (int i = 0; i < 5000; i++) {
        bits = bits * UINT64_C(6364136223846793005) + 1442695040888963407;
        double wide;
        float single;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&single, (char *)&bits + 4, sizeof single);

        char text[40];
        (void)snprintf(text, sizeof text, "%.17g", wide);
        assert_true(!isfinite(wide) || double_of(text) == wide);
        (void)snprintf(text, sizeof text, "%.9g", (double)single);
        assert_true(!isfinite(single) || float_of(text) == single);
    }
}

static void a_number_ends_where_its_grammar_does(void **state) {
    static const struct {
        const char *text;
        size_t used;
    } cases[] = {{"1,5", 1}, {"+.5x", 3}, {"2.e+3", 5}, {"7e", 1},  {"7e-", 1},   {"1.2.3", 3},
                 {".", 0},   {"-", 0},    {"", 0},      {"nan", 0}, {"1e309", 0}, {"2e999", 0}};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = -1;
        float single = -1;
        assert_int_equal(ash_text_double(cases[i].text, strlen(cases[i].text), &value),
                         cases[i].used);
        assert_int_equal(ash_text_float(cases[i].text, strlen(cases[i].text), &single),
                         cases[i].used);
        assert_int_equal(value == -1, cases[i].used == 0);
    }
}

static void integers_are_exact_to_the_ends_of_64_bits(void **state) {
    int64_t value = 0;
    uint64_t wide = 0;
    (void)state;

    assert_int_equal(ash_text_int64("-9223372036854775808", 20, &value), 20);
    assert_true(value == INT64_MIN);
    assert_int_equal(ash_text_int64("9223372036854775808", 19, &value), 0);
    assert_int_equal(ash_text_uint64("18446744073709551615", 20, &wide), 20);
    assert_true(wide == UINT64_MAX);
    assert_int_equal(ash_text_uint64("18446744073709551616", 20, &wide), 0);
    assert_int_equal(ash_text_uint64("-1", 2, &wide), 0);
    assert_int_equal(ash_text_uint64("+129", 3, &wide), 3);
    assert_int_equal(wide, 12);
}

/* ---- Paths and reports ---- */

static void a_path_is_relative_to_the_file_that_names_it(void **state) {
    static const char *const cases[][3] = {
        {"levels/a.json", "tank.vox", "levels/tank.vox"},
        {"levels/a.json", "../art/./tank.vox", "art/tank.vox"},
        {"a.json", "..\\..\\x", "../../x"},
        {"../a/b.json", "../../c", "../../c"},
        {"/game/a.json", "sub//b", "/game/sub/b"},
        {"levels/a.json", "/art/b", "/art/b"},
        {"C:\\game\\a.json", "b", "C:/game/b"},
        {"levels/a.json", "..", "."},
        {NULL, "caf\xc3\xa9.vox", "caf\xc3\xa9.vox"},
    };
    char path[ASH_MAX_SOURCE_PATH + 1];
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(ash_files_resolve(cases[i][0], cases[i][1], path, NULL));
        assert_string_equal(path, cases[i][2]);
    }

    char *longest = repeated("", "x", ASH_MAX_SOURCE_PATH, "");
    assert_ok(ash_files_resolve("a", longest, path, NULL));
    assert_int_equal(ash_files_resolve("a/b", longest, path, NULL), ASH_LIMIT);
    free(longest);
}

static ash_status fail_silently(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    (void)user, (void)path, (void)bytes, (void)err;
    return ASH_IO;
}

static void a_file_that_cannot_be_read_is_always_named(void **state) {
    ash_bytes bytes = {0};
    ash_error err;
    (void)state;

    assert_int_equal(ash_files_read(NULL, "a.vox", &bytes, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "a.vox");
    assert_int_equal(ash_files_read(&(ash_files){fail_silently, NULL}, "b.vox", &bytes, &err),
                     ASH_IO);
    assert_contains(err.message, "b.vox");
}

static void a_report_keeps_its_first_error_unless_memory_ran_out(void **state) {
    char *path = repeated("", "folder/", 100, "a.json");
    ash_report report = {.file = path};
    ash_error err;
    (void)state;

    assert_ok(ash_report_status(&report, &err));
    ash_report_at(&report, (ash_place){3, 7}, "bad \x1b%s", "name");
    ash_report_at(&report, (ash_place){4, 1}, "second");
    assert_int_equal(ash_report_status(&report, &err), ASH_BAD_DATA);
    assert_contains(err.message, "folder/a.json:3:7: bad ?name");

    ash_report_error(&report, (ash_place){0, 0}, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    assert_int_equal(ash_report_status(&report, NULL), ASH_NO_MEMORY);
    assert_int_equal(report.count, 3);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_and_line_end_gives_the_same_text),
        cmocka_unit_test(utf16_pairs_join_and_halves_are_refused),
        cmocka_unit_test(no_encoding_is_guessed),
        cmocka_unit_test(an_xml_declaration_names_the_encoding),
        cmocka_unit_test(what_is_not_text_is_refused_with_its_place),
        cmocka_unit_test(hard_numbers_round_to_nearest_and_ties_to_even),
        cmocka_unit_test(a_digit_a_thousand_places_on_breaks_a_tie),
        cmocka_unit_test(printed_floats_read_back_bit_for_bit),
        cmocka_unit_test(a_number_ends_where_its_grammar_does),
        cmocka_unit_test(integers_are_exact_to_the_ends_of_64_bits),
        cmocka_unit_test(a_path_is_relative_to_the_file_that_names_it),
        cmocka_unit_test(a_file_that_cannot_be_read_is_always_named),
        cmocka_unit_test(a_report_keeps_its_first_error_unless_memory_ran_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
