/* test_views.c: what the inspector shows of any world, and edits to it. */
#include "ecs/module.h"
#include "test/net/inspect/browser.h"

#include <math.h>
#include <stdio.h>

typedef struct Name {
    char text[100];
} Name;
ASH_COMPONENT(Name, 0, ASH_FIELD(Name, text));

typedef struct Position {
    float x, y;
} Position;
ASH_COMPONENT(Position, 0, ASH_FIELD(Position, x), ASH_FIELD(Position, y));

typedef struct Kinds {
    bool on;
    int8_t tiny;
    uint16_t pair[2];
    int64_t deep;
    uint64_t vast;
    float single;
    double wide;
    ash_entity other;
    ash_asset asset;
} Kinds;
ASH_COMPONENT(Kinds, 0, ASH_FIELD(Kinds, on), ASH_FIELD(Kinds, tiny), ASH_FIELD(Kinds, pair),
              ASH_FIELD(Kinds, deep), ASH_FIELD(Kinds, vast), ASH_FIELD(Kinds, single),
              ASH_FIELD(Kinds, wide), ASH_FIELD(Kinds, other), ASH_FIELD(Kinds, asset));

typedef struct Step {
    int32_t to;
} Step;
ASH_COMPONENT(Step, ASH_BUFFER, ASH_FIELD(Step, to));

typedef struct Rules {
    int32_t limit;
} Rules;
ASH_COMPONENT(Rules, ASH_RULE, ASH_FIELD(Rules, limit));
ASH_TAG(Burning, ASH_SPARSE);

static browser open_paused(ash_world *world) {
    const ash_inspector_desc desc = {.start_paused = true};
    return browser_open(ash_inspector_create(world, &desc, NULL), world);
}

static const char *ask(browser *page, const char *path, ash_entity entity, const char *body) {
    char id[32];
    char full[256];
    (void)snprintf(full, sizeof full, "%s&id=%s", path, browser_id(entity, id));
    return browser_post(page, full, body);
}

static void every_type_of_field_is_shown_exactly(void **state) {
    const Kinds kinds = {true, -128, {1, 65535}, INT64_MIN, UINT64_MAX, 0.1F, NAN, ASH_WORLD, {0}};
    const ash_entity entity = ash_spawn_with(*state, ASH_VALUE(Kinds, kinds), ASH_DEFAULT(Burning));
    browser page = open_paused(*state);

    ask(&page, "entity,components?", entity, NULL);
    assert_answer(&page, "entity.values.name=Kinds.elements",
                  "[[[true], [-128], [1, 65535], ['-9223372036854775808'], "
                  "['18446744073709551615'], [0.1], ['nan'], ['0:1'], [null]]]");
    assert_answer(&page, "entity.components", "['Burning', 'Kinds']");
    assert_answer(&page, "components.name=Kinds.fields.name=other.type", "'entity'");

    assert_ok(ash_despawn(*state, entity));
    ask(&page, "entity?", entity, NULL);
    assert_answer(&page, "entity", "null");
    browser_close(&page);
}

static void names_stay_text_even_when_unterminated(void **state) {
    Name name = {"</script>\"\x1b\xff"};
    memset(name.text + strlen(name.text), 'x', sizeof name.text - strlen(name.text));
    ash_spawn_with(*state, ASH_VALUE(Name, name));
    browser page = open_paused(*state);

    const char *json = browser_get(&page, "search");
    const char *shown = browser_value(&page, "search.found.1.name");
    assert_contains(shown, "</script>\"\x1b\xef\xbf\xbdxxx");
    assert_int_equal(strlen(shown), sizeof name.text + 2); /* U+FFFD takes three bytes. */
    assert_null(strchr(json, '<'));
    browser_close(&page);
}

static void a_long_buffer_is_shown_a_page_at_a_time(void **state) {
    const ash_entity entity = ash_spawn_with(*state, ASH_DEFAULT(Step));
    for (int32_t i = 0; i < 66; i++) {
        assert_ok(ash_buffer_push(*state, entity, Step, {i}));
    }
    browser page = open_paused(*state);

    ask(&page, "entity?", entity, NULL);
    assert_answer(&page, "entity.values.0.elements.63", "[[63]]");
    assert_null(browser_at(&page, "entity.values.0.elements.64"));

    ask(&page, "entity?from=64", entity, NULL);
    assert_answer(&page, "entity.values.0",
                  "{'count': 66, 'from': 64, 'elements': [[[64]], [[65]]]}");

    ask(&page, "entity?from=x", entity, NULL);
    assert_contains(browser_value(&page, "entity.error"), "from is not a whole number");
    browser_close(&page);
}

static void assert_finds(browser *page, const char *path, const char *total) {
    browser_get(page, path);
    assert_answer(page, "search.total", total);
}

static void search_needs_every_word_in_a_name_component_or_handle(void **state) {
    ash_world *world = *state;
    const ash_entity gate =
        ash_spawn_with(world, ASH_VALUE(Name, {"North Gate"}), ASH_DEFAULT(Position));
    ash_spawn_with(world, ASH_VALUE(Name, {"south gate"}), ASH_DEFAULT(Burning));

    const ash_group group = ash_group_create(world);
    const ash_spawn_desc crowd = {
        .values = ASH_VALUES(ASH_DEFAULT(Position)), .group = group, .count = 500};
    assert_ok(ash_spawn_many(world, &crowd, NULL));
    assert_ok(ash_set_parked(world, group, true));
    browser page = open_paused(world);

    assert_finds(&page, "search", "503");
    assert_finds(&page, "search?q=GATE", "2");
    assert_finds(&page, "search?q=gate+burn", "1");
    assert_finds(&page, "search?q=%20posi%20north", "1");
    assert_finds(&page, "search?q=posi&limit=0", "501");
    assert_answer(&page, "search.found", "[]");
    browser_get(&page, "search?q=a+b+c+d+e");
    assert_contains(browser_value(&page, "search.error"), "at most 4 words");

    char id[32];
    char path[64];
    (void)snprintf(path, sizeof path, "search?q=%s", browser_id(gate, id));
    browser_get(&page, path);
    assert_answer(&page, "search.found", "[{'name': 'North Gate'}]");
    (void)snprintf(path, sizeof path, "search?q=%u", (unsigned)gate.bits);
    assert_finds(&page, path, "1");
    (void)snprintf(path, sizeof path, "search?q=group:%s",
                   browser_id((ash_entity){group.bits}, id));
    assert_finds(&page, path, "500");
    browser_close(&page);
}

static void tables_of_the_same_components_are_added_up(void **state) {
    ash_entity entities[70];
    const ash_spawn_desc many = {.values = ASH_VALUES(ASH_DEFAULT(Position)), .count = 70};
    assert_ok(ash_spawn_many(*state, &many, entities));
    assert_ok(ash_add(*state, entities[0], Burning));
    assert_ok(ash_set_active(*state, entities[3], false));
    assert_ok(ash_set_active(*state, entities[68], false));

    const ash_group group = ash_group_create(*state);
    assert_ok(ash_set_group(*state, entities[69], group));
    assert_ok(ash_set_parked(*state, group, true));
    browser page = open_paused(*state);

    browser_get(&page, "tables");
    assert_answer(&page, "tables.archetypes",
                  "[{'components': ['Position'], 'tables': 2, 'rows': 70, 'active': 67, "
                  "'parked': 1, 'bytes': 1120}]");
    browser_close(&page);
}

static void a_world_with_positions_gets_a_scene_for_free(void **state) {
    ash_spawn_with(*state, ASH_VALUE(Position, {-1.25F, 0.0501F}));
    ash_spawn_with(*state, ASH_VALUE(Position, {INFINITY, 1200}));
    browser page = open_paused(*state);

    browser_get(&page, "scene");
    assert_answer(&page, "scene.bodies", "[{'at': [-1.25, 0.05, 0]}, {'at': [0, 1200, 0]}]");
    browser_close(&page);
}

static void an_edit_waits_for_the_next_tick(void **state) {
    static const char long_name[] = "a name that is longer than the sixty-four bytes of one patch, "
                                    "\xc3\xa9 and all";
    ash_world *world = *state;
    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Kinds), ASH_DEFAULT(Name),
                                             ASH_ARRAY(Step, ((Step[]){{1}, {2}}), 2));
    browser page = open_paused(world);
    const uint64_t hash = ash_hash(world);

    ask(&page, "edit?component=Kinds&field=on", entity, "true");
    ask(&page, "edit?component=Kinds&field=tiny", entity, "-128");
    ask(&page, "edit?component=Kinds&field=pair&index=1", entity, "65535");
    ask(&page, "edit?component=Kinds&field=vast", entity, "18446744073709551615");
    ask(&page, "edit?component=Kinds&field=single", entity, "-2.5e1");
    ask(&page, "edit?component=Kinds&field=wide", entity, ".1");
    ask(&page, "edit?component=Kinds&field=other", entity, "0:1");
    ask(&page, "edit?component=Step&field=to&element=1", entity, "-7");
    ask(&page, "edit?component=Name&field=text", entity, long_name);
    assert_string_equal(browser_value(&page, "edit.value"), long_name);
    assert_int_equal(ash_hash(world), hash);

    browser_post(&page, "control?step=1", "");
    const Kinds *kinds = ash_get(world, entity, Kinds);
    assert_true(kinds->on && kinds->tiny == -128 && kinds->pair[0] == 0 && kinds->pair[1] == 65535);
    assert_true(kinds->vast == UINT64_MAX && kinds->single == -25 && kinds->wide == 0.1);
    assert_same(kinds->other, ASH_WORLD);
    assert_int_equal(ash_buffer_get(world, entity, Step, NULL)[1].to, -7);
    assert_string_equal(ash_get(world, entity, Name)->text, long_name);
    browser_close(&page);
}

static void an_edit_that_does_not_fit_says_why_and_changes_nothing(void **state) {
    static const char *const cases[][3] = {
        {"Kinds&field=tiny", "128", "from -128 to 127"},
        {"Kinds&field=tiny", "1.5", "not a whole number"},
        {"Kinds&field=pair", "-1", "from 0 to 65535"},
        {"Kinds&field=vast", "18446744073709551616", "not a whole number"},
        {"Kinds&field=pair&index=2", "1", "no such element or index"},
        {"Kinds&field=tiny&element=1", "1", "no such element or index"},
        {"Kinds&field=single", "1e39", "not a number"},
        {"Kinds&field=single", "nan", "not a number"},
        {"Kinds&field=wide", "1,5", "not a number"},
        {"Kinds&field=wide", "", "not a number"},
        {"Kinds&field=on", "yes", "neither true nor false"},
        {"Kinds&field=other", "12", "not a handle"},
        {"Kinds&field=asset", "1", "cannot be edited"},
        {"Kinds&field=singel", "1", "did you mean \"single\""},
        {"Knids&field=on", "true", "did you mean \"Kinds\""},
        {"%zz", "1", "malformed"},
        {"Name&field=text", "\xff", "not UTF-8"},
        {"Name&field=text",
         "0123456789012345678901234567890123456789012345678901234567890123456789"
         "012345678901234567890123456789",
         "holds 99 bytes"},
        {"Position&field=x", "1", "has no Position"},
        {"Rules&field=limit", "1", "cannot be edited"},
    };
    ash_world *world = *state;
    const ash_entity entity = ash_spawn_with(world, ASH_DEFAULT(Kinds), ASH_DEFAULT(Name));
    assert_ok(ash_register(world, ASH_ID(Position), NULL));
    assert_ok(ash_add(world, ASH_WORLD, Rules));
    browser page = open_paused(world);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[96];
        (void)snprintf(path, sizeof path, "edit?component=%s", cases[i][0]);
        ask(&page, path, entity, cases[i][1]);
        assert_contains(browser_value(&page, "edit.error"), cases[i][2]);
    }

    browser_post(&page, "control?paused=0", "");
    ask(&page, "edit?component=Kinds&field=on", entity, "true");
    assert_contains(browser_value(&page, "edit.error"), "pause");
    browser_poll(&page, 1);
    ask(&page, "entity?", entity, NULL);
    assert_answer(&page, "entity.values.name=Kinds.elements",
                  "[[[false], [0], [0, 0], ['0'], ['0'], [0], [0], [null], [null]]]");
    browser_close(&page);
}

static ash_status echo(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    char text[64];
    (void)snprintf(text, sizeof text, "\"%s%s\"", (const char *)request->user, request->argument);
    browser_append(json, text);
    return request->argument[0] == '!' ? ash_fail(err, ASH_INVALID, "<refused>") : ASH_OK;
}

static void a_host_adds_and_replaces_views(void **state) {
    browser page = open_paused(*state);
    char greeting[] = "hello ";
    ash_view_desc view = {"scene", ASH_VIEW_WORLD, echo, greeting};
    assert_ok(ash_inspector_view_add(page.inspector, &view, NULL));

    browser_get(&page, "scene?q=%41+b");
    assert_answer(&page, "scene", "'hello A b'");
    assert_null(strchr(browser_get(&page, "scene,time?q=!"), '<'));
    assert_answer(&page, "", "{'scene': {'error': '<refused>'}, 'time': {'tick': 0}}");

    view.name = "Not a name";
    assert_int_equal(ash_inspector_view_add(page.inspector, &view, NULL), ASH_INVALID);
    browser_close(&page);
}

static void looking_changes_no_state(void **state) {
    ash_world *unwatched = ash_world_create(NULL, NULL);
    ash_world *const worlds[] = {*state, unwatched};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        ash_spawn_with(worlds[i], ASH_DEFAULT(Position), ASH_DEFAULT(Burning));
    }
    browser page = open_paused(*state);

    for (int tick = 0; tick < 3; tick++) {
        browser_get(&page, "about,time,components,search,tables,systems,scene,entity?id=0:1");
        run_sync_ticks(*state, 1);
        run_ticks(unwatched, 1);
        assert_int_equal(ash_hash(*state), ash_hash(unwatched));
    }

    browser_close(&page);
    ash_world_destroy(unwatched);
}

static ash_status spawn_one(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    (void)err;
    browser_append(json, ash_spawn_with(request->world, ASH_DEFAULT(Position)).bits ? "1" : "0");
    return ASH_OK;
}

static void only_an_action_may_change_state(void **state) {
    browser page = open_paused(*state);
    const ash_view_desc action = {"spawn", ASH_VIEW_ACTION, spawn_one, NULL};
    const ash_view_desc view = {"meddle", ASH_VIEW_WORLD, spawn_one, NULL};
    assert_ok(ash_inspector_view_add(page.inspector, &action, NULL));
    assert_ok(ash_inspector_view_add(page.inspector, &view, NULL));

    browser_post(&page, "spawn", "");
    assert_answer(&page, "spawn", "1");
    assert_ok(ash_inspector_trouble(page.inspector)->status);

    browser_get(&page, "meddle");
    assert_contains(browser_value(&page, "meddle.error"), "changed the world's state");
    assert_contains(ash_inspector_trouble(page.inspector)->message, "\"meddle\"");
    browser_close(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(every_type_of_field_is_shown_exactly),
        world_test(names_stay_text_even_when_unterminated),
        world_test(a_long_buffer_is_shown_a_page_at_a_time),
        world_test(search_needs_every_word_in_a_name_component_or_handle),
        world_test(tables_of_the_same_components_are_added_up),
        world_test(a_world_with_positions_gets_a_scene_for_free),
        world_test(an_edit_waits_for_the_next_tick),
        world_test(an_edit_that_does_not_fit_says_why_and_changes_nothing),
        world_test(a_host_adds_and_replaces_views),
        world_test(looking_changes_no_state),
        world_test(only_an_action_may_change_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
