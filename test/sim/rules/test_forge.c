/* test_forge.c: recipes, and orders at the authority. */
#include "test/sim/rules/forge_fixture.h"
#include "test/support/test.h"

#include <string.h>

#define order_at(forge, now, ...) ash_forge_order(forge, 1, now, &(ash_order){__VA_ARGS__}, NULL)

static ash_forge *forge_of(void **state) {
    return ((forge_fixture *)*state)->forge;
}

static void one_order_buys_and_another_atomises(void **state) {
    ash_forge *forge = forge_of(state);

    assert_ok(order_at(forge, 0, 1, ASH_FORGE, {{"wheel", 4}}));
    assert_ok(order_at(forge, 0, 2, ASH_ATOMISER, {{"melt", 3}}));

    assert_int_equal(count_at(forge, 0, "scrap"), 100 - 40 + 18);
    assert_int_equal(count_at(forge, 0, "wheel"), 1);
    assert_int_equal(ash_forge_inventory(forge, 2, 0, NULL)->item_count, 0);
    assert_string_equal(ash_forge_recipes(forge)->items[0].name, "gun");
}

static void crafts_are_paid_for_at_once_and_delivered_in_turn(void **state) {
    ash_forge *forge = forge_of(state);
    assert_ok(ash_forge_grant(forge, 1, "wheel", 6, NULL));

    assert_ok(order_at(forge, 1000, 1, ASH_FORGE, {{"gun", 2}}));
    assert_ok(order_at(forge, 1010, 2, ASH_FORGE, {{"gun", 1}}));

    assert_int_equal(count_at(forge, 1010, "scrap"), 40);
    assert_int_equal(count_at(forge, 1119, "gun"), 0);
    assert_int_equal(count_at(forge, 1120, "gun"), 2);
    assert_int_equal(ash_forge_inventory(forge, 1, 1120, NULL)->crafts[0].due, 1180);

    assert_ok(order_at(forge, 1180, 3, ASH_FORGE, {{"wheel", 1}}));
    assert_int_equal(count_at(forge, 9999, "gun"), 3);
    assert_int_equal(count_at(forge, 9999, "xp"), 9);
}

static void a_refused_order_says_why_and_stores_nothing(void **state) {
    const struct {
        ash_order order;
        ash_status status;
        const char *message;
    } cases[] = {
        {{1, ASH_FORGE, {{"wheel", 6}, {"wheel", 5}}}, ASH_INVALID, "too little \"scrap\" for 5"},
        {{1, ASH_FORGE, {{"wheel", 2}, {"gun", 1}}}, ASH_INVALID, "too little \"wheel\""},
        {{1, ASH_FORGE, {{"wheel", UINT32_MAX}}}, ASH_INVALID, "too little \"scrap\""},
        {{1, ASH_FORGE, {{"wheel", 1}, {"whele", 1}}}, ASH_NOT_FOUND, "did you mean \"wheel\""},
        {{1, ASH_FORGE, {{"melt", 1}}}, ASH_INVALID, "a recipe of the atomiser"},
        {{1, ASH_FORGE, {{"wheel", 0}}}, ASH_INVALID, "0 of \"wheel\""},
        {{.id = 1}, ASH_INVALID, "empty"},
        {{0, ASH_FORGE, {{"wheel", 1}}}, ASH_STALE, "order id 0"},
        {{1, ASH_FORGE, {{"wheel", 1}, {"jackpot", 2}}}, ASH_LIMIT, "\"xp\" would pass"},
        {{1, ASH_FORGE, {{"jackpot", 1}, {"jackpot", 1}}}, ASH_LIMIT, "\"xp\" would pass"},
    };
    forge_fixture *fixture = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_error err;
        assert_int_equal(ash_forge_order(fixture->forge, 1, 0, &cases[i].order, &err),
                         cases[i].status);
        assert_contains(err.message, cases[i].message);
        assert_int_equal(count_at(fixture->forge, 0, "scrap"), 100);
    }

    ash_order unended = {.id = 1};
    memset(unended.lines[0].recipe, 'x', sizeof unended.lines[0].recipe);
    assert_int_equal(ash_forge_order(fixture->forge, 1, 0, &unended, NULL), ASH_INVALID);
    assert_int_equal(ash_forge_grant(fixture->forge, 1, "", 1, NULL), ASH_INVALID);

    ash_error err;
    assert_int_equal(ash_forge_grant(fixture->forge, 1, "scarp", 1, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "did you mean \"scrap\"");
    assert_int_equal(fixture->stores, 1);
}

static void an_order_id_is_applied_once(void **state) {
    ash_forge *forge = forge_of(state);

    assert_ok(order_at(forge, 0, 5, ASH_FORGE, {{"wheel", 1}}));
    assert_ok(order_at(forge, 0, 5, ASH_FORGE, {{"wheel", 1}}));
    assert_int_equal(order_at(forge, 0, 5, ASH_FORGE, {{"wheel", 2}}), ASH_STALE);
    assert_ok(order_at(forge, 0, 6, ASH_FORGE, {{"wheel", 1}}));
    assert_int_equal(order_at(forge, 0, 5, ASH_FORGE, {{"wheel", 1}}), ASH_STALE);

    assert_int_equal(count_at(forge, 0, "wheel"), 2);
}

static void what_is_being_crafted_keeps_its_room(void **state) {
    ash_forge *forge = forge_of(state);
    assert_ok(ash_forge_grant(forge, 1, "wheel", 4, NULL));
    assert_ok(order_at(forge, 0, 1, ASH_FORGE, {{"gun", 1}}));

    assert_int_equal(ash_forge_grant(forge, 1, "xp", UINT64_MAX - 2, NULL), ASH_LIMIT);
    assert_ok(ash_forge_grant(forge, 1, "xp", UINT64_MAX - 3, NULL));
    assert_int_equal(order_at(forge, 0, 2, ASH_FORGE, {{"gun", 1}}), ASH_LIMIT);

    assert_int_equal(count_at(forge, 60, "xp"), UINT64_MAX);
}

static void the_craft_queue_is_bounded_in_length_and_time(void **state) {
    ash_forge *forge = forge_of(state);
    assert_ok(ash_forge_grant(forge, 1, "wheel", 1000, NULL));
    assert_ok(ash_forge_grant(forge, 1, "scrap", 1000, NULL));

    for (uint64_t id = 1; id <= ASH_MAX_CRAFTS; id++) {
        assert_ok(order_at(forge, 0, id, ASH_FORGE, {{"gun", 1}}));
    }

    assert_int_equal(order_at(forge, 59, 99, ASH_FORGE, {{"gun", 1}}), ASH_LIMIT);
    assert_int_equal(order_at(forge, UINT64_MAX - 1, 99, ASH_FORGE, {{"gun", 1}}), ASH_LIMIT);
    assert_ok(order_at(forge, 60, 99, ASH_FORGE, {{"gun", 1}}));
}

static void random_orders_match_a_plain_model(void **state) {
    ash_forge *forge = forge_of(state);
    ash_rng rng = {8};
    uint64_t scrap = 100;
    uint64_t wheels = 0;

    for (uint64_t id = 1; id <= 2000; id++) {
        const uint32_t count = 1 + ash_rng_below(&rng, 12);
        if (ash_rng_below(&rng, 2)) {
            const bool affordable = scrap >= 10 * count;
            assert_int_equal(order_at(forge, 0, id, ASH_FORGE, {{"wheel", count}}) == ASH_OK,
                             affordable);
            scrap -= affordable ? 10 * count : 0;
            wheels += affordable ? count : 0;
        } else if (order_at(forge, 0, id, ASH_ATOMISER, {{"melt", count}}) == ASH_OK) {
            assert_true(wheels >= count);
            wheels -= count;
            scrap += 6 * count;
        } else {
            assert_true(wheels < count);
            assert_ok(ash_forge_grant(forge, 1, "scrap", 40, NULL));
            scrap += 40;
        }

        assert_int_equal(count_at(forge, 0, "scrap"), scrap);
        assert_int_equal(count_at(forge, 0, "wheel"), wheels);
    }
}

static void an_order_that_the_ledger_lost_can_be_given_again(void **state) {
    forge_fixture *fixture = *state;
    const ash_order order = {1, ASH_FORGE, {{"wheel", 1}}};
    ash_error err;

    fixture->broken = true;
    assert_int_equal(ash_forge_order(fixture->forge, 1, 0, &order, &err), ASH_IO);
    assert_contains(err.message, "the database is full");
    assert_int_equal(count_at(fixture->forge, 0, "wheel"), 0);

    fixture->broken = false;
    assert_ok(ash_forge_order(fixture->forge, 1, 0, &order, NULL));
    assert_int_equal(count_at(fixture->forge, 0, "wheel"), 1);
}

static void a_damaged_record_is_refused_and_never_overwritten(void **state) {
    forge_fixture *fixture = *state;
    ash_bytes *record = &fixture->records[1];

    for (size_t at = 0; at < record->size; at++) {
        ash_error err;
        record->data[at] ^= 4;
        assert_int_equal(ash_forge_grant(fixture->forge, 1, "scrap", 1, &err), ASH_BAD_DATA);
        assert_contains(err.message, "account 1");
        assert_null(ash_forge_inventory(fixture->forge, 1, 0, NULL));
        record->data[at] ^= 4;
    }
    assert_int_equal(fixture->stores, 1);
}

#define WITH_RECIPE(body) "{\"items\": [\"scrap\"], \"recipes\": [\n{" body "}]}"

static void a_faulty_recipe_file_gets_its_place_and_cause(void **state) {
    const char *const cases[][2] = {
        {"{\"items\": [", "r.json:1:"},
        {"[]", "r.json:1:1:"},
        {"{\"items\": []}", "\"recipes\""},
        {"{\"items\": [\"a\",\n\"a\"], \"recipes\": []}", "2:1: \"a\" is already on line 1"},
        {"{\"items\": [\"\"], \"recipes\": []}", "cannot be empty"},
        {"{\"items\": [], \"recipes\": [3]}", "r.json:1:27:"},
        {WITH_RECIPE("\"name\": \"a\", \"cost\": {}"), "did you mean \"costs\""},
        {WITH_RECIPE("\"name\": \"a\", \"costs\": {}"), "\"returns\""},
        {WITH_RECIPE("\"name\": \"a\", \"station\": \"atomizer\""), "did you mean \"atomiser\""},
        {WITH_RECIPE("\"name\": \"a\", \"costs\": {\"scarp\": 1}"),
         "2:25: \"scarp\" is not in \"items\"; did you mean \"scrap\""},
        {WITH_RECIPE("\"name\": \"a\", \"costs\": {\"scrap\": -1}"), "r.json:2:34:"},
        {WITH_RECIPE("\"name\": \"a\", \"costs\": {\"scrap\": 1, \"scrap\": 2}"), "twice"},
        {WITH_RECIPE("\"name\": \"a\", \"costs\": {\"a\":1,\"b\":1,\"c\":1,\"d\":1,\"e\":1,\"f\":1,"
                     "\"g\":1,\"h\":1,\"i\":1}"),
         "the limit is 8"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ash_forge_desc desc = {
            {.data = cases[i][0], .size = strlen(cases[i][0]), .name = "r.json"},
            fixture_ledger(*state)};
        ash_error err;

        assert_null(ash_forge_create(&desc, &err));
        assert_contains(err.message, cases[i][1]);
    }
    assert_null(ash_forge_create(&(ash_forge_desc){.recipes = fixture_recipes()}, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        forge_test(one_order_buys_and_another_atomises),
        forge_test(crafts_are_paid_for_at_once_and_delivered_in_turn),
        forge_test(a_refused_order_says_why_and_stores_nothing),
        forge_test(an_order_id_is_applied_once),
        forge_test(what_is_being_crafted_keeps_its_room),
        forge_test(the_craft_queue_is_bounded_in_length_and_time),
        forge_test(random_orders_match_a_plain_model),
        forge_test(an_order_that_the_ledger_lost_can_be_given_again),
        forge_test(a_damaged_record_is_refused_and_never_overwritten),
        forge_test(a_faulty_recipe_file_gets_its_place_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
