/* test_tree_scripts.c: the script language. */
#include "test/sim/ai/tree_fixtures.h"

#include <stdio.h>
#include <string.h>

#define CONDITION(code) V4("<ScriptCondition code=\"" code "\"/>")
#define assert_holds(code) assert_trace(CONDITION(code), "-> S|")
#define assert_does_not_hold(code) assert_trace(CONDITION(code), "-> F|")
#define assert_faulty(code, part) assert_refused(CONDITION(code), part)

static void operators_bind_from_assignment_up_to_unary(void **state) {
    (void)state;
    assert_holds("1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 8 - 2 - 1 == 5 && -2 * -3 == 6");
    assert_holds("(1 | 2 & 6) == 3 && 1 | 2 == 3 && (5 ^ 1 | 2) == 6 && 2 & 1 + 1");
    assert_holds("1 || 0 && 0");
    assert_holds("x := 0 ? 1 : 0 ? 2 : 3; x == 3");
    assert_holds("a := b := 4; a + b == 8");
    assert_holds("~5 == -6 && !0 && !!7");
}

static void numbers_are_doubles_and_equal_within_epsilon(void **state) {
    (void)state;
    assert_holds("7 / 2 == 3.5 && 0xfF == 255 && 1e3 == 1000 && 2.5e-1 == 0.25 && true - false");
    assert_holds("0.1 + 0.2 == 0.3 && 1.0000001 == 1 && 1.000001 != 1");
}

static void comparisons_chain_and_stop_at_the_first_that_fails(void **state) {
    (void)state;
    assert_holds("1 < 2 <= 2 < 3 > 0 >= 0");
    assert_does_not_hold("3 > 2 > 2");
    assert_does_not_hold("2 < 1 < unknown");
}

static void logic_evaluates_both_sides_and_a_choice_only_one(void **state) {
    (void)state;
    assert_holds("x := 0; 0 && (x = 5); x == 5");
    assert_holds("x := 0; 1 ? (x = 1) : (x = 2); x == 1");
    assert_holds("('word' ? 1 : 0) && ('' ? 0 : 1) && 'true'");
}

static void text_joins_and_compares(void **state) {
    (void)state;
    assert_holds("s := 'a' + 'b'; s += 'c'; s == 'abc' && s < 'abd' && s != 'ab' < 'b'");
    assert_holds("'n' .. 3 == 'n3' && 1 / 2 .. '' == '0.500000' && '' .. -1 / 0 == '-inf'");
    assert_holds("'2.0' == 2 && 'true' == 1");
}

static void entry_keeps_its_type(void **state) {
    (void)state;
    assert_holds("n := 0.0; n += 0.5; n *= 4; n /= 2; n -= 1; n == 0");
    assert_holds("n := 1; n = 6 / 2; '' .. n == '3'");
    assert_holds("n := 1; n = '5'; n + 1 == 6");
    assert_faulty("n := 0; n += 0.5", "\"n\" is an integer");
    assert_faulty("s := 'a'; s := 1", "\"s\" cannot change its type");
    assert_faulty("n := 1; n = 'one'", "cannot change its type");
}

static void only_colon_equals_creates_an_entry(void **state) {
    (void)state;
    assert_faulty("n = 1", "test.xml:1:76: ScriptCondition: the entry \"n\" is not set, and only");
    assert_faulty("n += 1", "only \":=\" creates one");
    assert_faulty("n := n + 1", "\"n\" is not set");
    assert_trace(V4(IN("Sequence", SCRIPT("wait = '0'") "<Sleep msec='{wait}'/>")), "-> S|");
}

static void wrong_types_are_errors(void **state) {
    (void)state;
    assert_faulty("'a' * 2", "\"*\" cannot take this text and integer");
    assert_faulty("'a' == 2", "\"==\" cannot take");
    assert_faulty("-'a'", "take a number");
    assert_faulty("~1e300", "too large");
    assert_faulty("1.5 & 1", "whole numbers");
    assert_faulty("'maybe'", "neither true nor false");
    assert_faulty("'' .. 1e200", "cannot be written as text");
}

static void malformed_script_is_refused_with_its_place(void **state) {
    (void)state;
    assert_faulty(" ", "the script is empty");
    assert_faulty("1 +", "expected a value at character 4 of the script \"1 +\"");
    assert_faulty("(1", "expected \")\"");
    assert_faulty("1 ? 2", "expected \":\"");
    assert_faulty("'open", "no closing quote");
    assert_faulty("12ab", "a malformed number");
    assert_faulty("0x", "a malformed number");
    assert_faulty("1.", "a malformed number");
    assert_faulty("1e999", "a malformed number");
    assert_faulty("0xffffffffffffffff", "above 2^53");
    assert_faulty("a + b = 1", "an assignment to what is not an entry");
}

static void text_and_nesting_have_limits(void **state) {
    (void)state;
    char piece[200] = "";
    char xml[500];

    memset(piece, 'x', ASH_MAX_TREE_TEXT);
    snprintf(xml, sizeof xml, CONDITION("s := '%s'; s != ''"), piece);
    assert_trace(xml, "-> S|");
    snprintf(xml, sizeof xml, CONDITION("s := '%s' .. 'x'"), piece);
    assert_refused(xml, "joined text is longer");
    snprintf(xml, sizeof xml, CONDITION("s := '%sx'"), piece);
    assert_refused(xml, "text longer than an entry");
    snprintf(xml, sizeof xml, V4("<SetBlackboard output_key='s' value='%sx'/>"), piece);
    assert_refused(xml, "holds 127 bytes of text, and was given 128");

    memset(piece, 0, sizeof piece);
    memset(piece, '(', ASH_MAX_SCRIPT_DEPTH);
    snprintf(xml, sizeof xml, CONDITION("%s1"), piece);
    assert_refused(xml, "nested too deeply");
}

/* Appends a random sum of products, and returns its value. */
static double write_sum(ash_rng *rng, char *text, size_t *length, uint32_t depth) {
    double sum = 0;
    double product = 1;
    for (uint32_t left = 1 + ash_rng_below(rng, 3);; left--) {
        if (depth > 0 && ash_rng_below(rng, 2)) {
            text[(*length)++] = '(';
            product *= write_sum(rng, text, length, depth - 1);
            text[(*length)++] = ')';
        } else {
            const uint32_t digit = ash_rng_below(rng, 3);
            text[(*length)++] = (char)('0' + digit);
            product *= digit;
        }
        if (left == 1) {
            return sum + product;
        }

        const char sign = "*+-"[ash_rng_below(rng, 3)];
        text[(*length)++] = sign;
        if (sign != '*') {
            sum += product;
            product = sign == '+' ? 1 : -1;
        }
    }
}

static void random_arithmetic_agrees_with_c(void **state) {
    ash_rng rng = {1};
    for (uint32_t round = 0; round < 200; round++) {
        char sum[400] = "";
        char xml[600];
        size_t length = 0;
        const double expected = write_sum(&rng, sum, &length, 3);
        snprintf(xml, sizeof xml, V4(SCRIPT("x := %s")), sum);

        const ash_entity agent = spawn_agent(*state, xml);
        run_ticks(*state, 1);

        assert_true(entry_of(*state, agent, "x").number == expected);
        assert_ok(ash_despawn(*state, agent));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_from_assignment_up_to_unary),
        cmocka_unit_test(numbers_are_doubles_and_equal_within_epsilon),
        cmocka_unit_test(comparisons_chain_and_stop_at_the_first_that_fails),
        cmocka_unit_test(logic_evaluates_both_sides_and_a_choice_only_one),
        cmocka_unit_test(text_joins_and_compares),
        cmocka_unit_test(entry_keeps_its_type),
        cmocka_unit_test(only_colon_equals_creates_an_entry),
        cmocka_unit_test(wrong_types_are_errors),
        cmocka_unit_test(malformed_script_is_refused_with_its_place),
        cmocka_unit_test(text_and_nesting_have_limits),
        world_test(random_arithmetic_agrees_with_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
