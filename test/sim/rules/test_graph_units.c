/* test_graph_units.c: what the built-in units compute, hear and do to the world. */
#include "sim/base/health.h"
#include "sim/base/motion.h"
#include "sim/base/players.h"
#include "sim/base/requests.h"
#include "test/sim/rules/scripts.h"

#include <stdio.h>
#include <string.h>

typedef struct Every {
    bool flag;
    int8_t small;
    uint16_t pair[2];
    int64_t wide;
    uint64_t huge;
    float real;
    double exact;
    char word[4];
    ash_vec3 place;
    ash_entity friend;
    ash_group group;
    ash_asset asset;
} Every;
ASH_COMPONENT(Every, 0, ASH_FIELD(Every, flag), ASH_FIELD(Every, small), ASH_FIELD(Every, pair),
              ASH_FIELD(Every, wide), ASH_FIELD(Every, huge), ASH_FIELD(Every, real),
              ASH_FIELD(Every, exact), ASH_FIELD(Every, word), ASH_FIELD_AS(Every, place, ASH_F32),
              ASH_FIELD(Every, friend), ASH_FIELD(Every, group), ASH_FIELD(Every, asset));

typedef struct Score {
    int32_t points;
} Score;
ASH_COMPONENT(Score, ASH_RESOURCE, ASH_FIELD(Score, points));

typedef struct Step {
    int32_t height;
} Step;
ASH_COMPONENT(Step, ASH_BUFFER, ASH_FIELD(Step, height));

static ash_entity soldier(ash_world *world, const char *name, uint32_t team, float x) {
    return ash_spawn_with(
        world, ASH_VALUE(ash_name, ash_name_make(name)), ASH_VALUE(ash_team, {team}),
        ASH_VALUE(ash_transform, {.position = {x, 0, 0}}), ASH_DEFAULT(ash_health));
}

/* clang-format off */

/* ---- Values ---- */

#define NUMBER(unit, inputs) GRAPH(START("n") VALUE("v", unit, inputs) NOTE("n", FROM("v"), "null"))
#define TRUTH(unit, inputs) GRAPH(START("n") VALUE("v", unit, inputs)                              \
    VALUE("s", "select", "'condition':" FROM("v") ",'true':1,'false':0")                           \
    NOTE("n", FROM("s"), "null"))

static const char *const sums[][2] = {
    {NUMBER("divide", "'a':7,'b':2"), "3.5"},
    {NUMBER("divide", "'a':7,'b':0"), "0"},
    {NUMBER("modulo", "'a':-7,'b':3"), "2"},
    {NUMBER("modulo", "'a':7,'b':0"), "0"},
    {NUMBER("min", "'a':7,'b':2"), "2"},
    {NUMBER("max", "'a':7,'b':2"), "7"},
    {NUMBER("function", "'function':'abs','x':-2.5"), "2.5"},
    {NUMBER("function", "'function':'floor','x':-2.5"), "-3"},
    {NUMBER("function", "'function':'round','x':2.5"), "3"},
    {NUMBER("function", "'function':'sqrt','x':81"), "9"},
    {NUMBER("function", "'function':'sqrt','x':-1"), "0"},
    {NUMBER("function", "'function':'sin','x':390"), "0.5"},
    {NUMBER("function", "'function':'cos','x':180"), "-1"},
    {NUMBER("distance", "'a':[1,1,1],'b':[4,5,1]"), "5"},
    {TRUTH("compare", "'a':2,'is':'<','b':2"), "0"},
    {TRUTH("compare", "'a':2,'is':'<=','b':2"), "1"},
    {TRUTH("compare", "'a':2,'b':2"), "1"},
    {TRUTH("compare", "'a':2,'is':'!=','b':2"), "0"},
    {TRUTH("compare", "'a':1,'is':'>=','b':2"), "0"},
    {TRUTH("compare", "'a':3,'is':'>','b':2"), "1"},
    {TRUTH("equals", "'a':'red','b':'red'"), "1"},
    {TRUTH("equals", "'a':true,'b':false"), "0"},
    {TRUTH("equals", "'a':[1,2,3],'b':[1,2,4]"), "0"},
    {TRUTH("equals", "'a':null,'b':null"), "1"},
    {TRUTH("and", "'a':true,'b':false"), "0"},
    {TRUTH("or", "'a':true,'b':false"), "1"},
    {TRUTH("not", "'a':false"), "1"},
    {GRAPH(START("n") VALUE("v", "vector", "'y':2,'z':5")
           VALUE("sum", "add_vectors", "'a':[1,1,1],'b':" FROM("v") ",'factor':-2")
           VALUE("s", "split_vector", "'vector':" FROM("sum")) NOTE("n", FROM("s.x"), "'m'")
           NOTE("m", FROM("s.y"), "'o'") NOTE("o", FROM("s.z"), "null")), "1 -3 -9"},
    {GRAPH(START("n") VALUE("r", "random", "")
     VALUE("v", "subtract", "'a':" FROM("r") ",'b':" FROM("r"))
           NOTE("n", FROM("v"), "null")), "0"},
};

static void value_units_compute_what_they_say(void **state) {
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        const ash_entity script = start_script(*state, sums[i][0]);
        run_ticks(*state, 1);
        assert_trail(*state, script, sums[i][1]);

        assert_ok(ash_despawn(*state, script));
        assert_ok(ash_compact(*state));
    }
}

static void hear(void *user, const ash_event *event) {
    const ash_signal *signal = event->value;
    assert_string_equal(signal->name, "die");
    assert_in_range((int)signal->number, 1, 6);
    ((uint32_t *)user)[(int)signal->number]++;
}

static void a_die_shows_every_face_and_the_host_hears_each_throw(void **state) {
    uint32_t faces[7] = {0};
    const ash_subscription listener = {ASH_ID(ash_signal), hear, .user = faces};
    assert_ok(ash_subscribe(ash_world_bus(*state), &listener));
    start_script(*state, GRAPH(START("loop") UNIT("loop", "repeat", "'count':120", "'a'")
        VALUE("r", "random", "'min':1,'max':6,'whole':true")
        VALUE("a", "announce", "'name':'die','number':" FROM("r"))));
    run_ticks(*state, 1);

    uint32_t throws = 0;
    for (int face = 1; face <= 6; face++) {
        assert_in_range(faces[face], 5, 40);
        throws += faces[face];
    }
    assert_int_equal(throws, 120);
}

/* ---- Events ---- */

#define INFO(entity) VALUE("info", "entity_info", "'entity':" FROM(entity))

static void damage_and_death_are_heard_once_and_only_where_wanted(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world, GRAPH(START("hit")
        UNIT("hit", "change_health", "'entity':'a','amount':-30", "'heal'")
        VALUE("heal", "change_health", "'entity':'a','amount':5")
        UNIT("hurt", "on_damaged", "'entity':'a'", "'n'") INFO("hurt")
        NOTE("n", FROM("info.health"), "null")
        UNIT("died", "on_died", "'team':2", "'m'")
        VALUE("killer", "entity_info", "'entity':" FROM("died.attacker"))
        NOTE("m", FROM("killer.team"), "null")));
    const ash_entity a = soldier(world, "a", 1, 0);
    const ash_entity b = soldier(world, "b", 2, 0);
    const ash_entity c = soldier(world, "c", 3, 0);
    run_sync_ticks(world, 2);

    assert_ok(ash_damage(world, b, 500, a));
    assert_ok(ash_damage(world, b, 500, c));
    assert_ok(ash_damage(world, c, 500, b));
    run_sync_ticks(world, 3);
    assert_trail(world, script, "75 1");
}

static void an_area_tells_of_each_coming_and_going(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world, GRAPH(VALUE("now", "tick", "")
        UNIT("in", "on_area_entered", "'area':'gate','team':2", "'n'")
        NOTE("n", FROM("now"), "null")
        UNIT("out", "on_area_left", "'team':2", "'m'")
        VALUE("minus", "subtract", "'a':0,'b':" FROM("now")) NOTE("m", FROM("minus"), "null")));
    ash_spawn_with(world, ASH_VALUE(ash_name, {"gate"}), ASH_VALUE(ash_area, {{0, 1, 0}, 0.6F}),
                   ASH_VALUE(ash_transform, {{5, 0, 0}, ash_quat_yaw(ASH_PI / 2)}));
    soldier(world, "ally", 1, 5);
    const ash_entity walker = soldier(world, "walker", 2, 0);
    const ash_entity sitter = soldier(world, "sitter", 2, 5);
    assert_ok(ash_set(world, walker, ash_velocity, {.linear = {60, 0, 0}}));

    run_sync_ticks(world, 9);
    assert_ok(ash_despawn(world, sitter));
    run_sync_ticks(world, 2);
    assert_trail(world, script, "0 3 -6 -9");
}

/* ---- Entities ---- */

static void queries_count_and_find_the_living_of_a_team(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world, GRAPH(START("a")
        VALUE("living", "count", "'with':'ash_health','team':2") NOTE("a", FROM("living"), "'b'")
        VALUE("all", "count", "'with':'ash_health','dead_too':true") NOTE("b", FROM("all"), "'c'")
        VALUE("near", "nearest", "'with':'ash_health','team':2,'to':[1,0,0]")
        NOTE("c", FROM("near.distance"), "null")));
    soldier(world, "", 1, 1);
    soldier(world, "", 2, 9);
    soldier(world, "", 2, 4);
    ash_edit(world, soldier(world, "", 2, 2), ash_health)->current = 0;

    run_sync_ticks(world, 1);
    assert_trail(world, script, "2 4 3");
}

static void for_each_may_wait_and_skips_those_that_have_gone(void **state) {
    ash_world *world = *state;
    const ash_entity script = start_script(world, GRAPH(START("each")
        UNIT("each", "for_each", "'with':'ash_health'", "{'body':'n','done':'end'}") INFO("each")
        NOTE("n", FROM("info.team"), "'kill'") VALUE("b", "find", "'name':'b'")
        UNIT("kill", "despawn", "'entity':" FROM("b"), "'w'") VALUE("w", "wait_ticks", "")
        NOTE("end", "0", "null")));
    soldier(world, "a", 1, 0);
    soldier(world, "b", 2, 0);
    soldier(world, "c", 3, 0);

    run_sync_ticks(world, 1);
    soldier(world, "late", 4, 0);
    run_sync_ticks(world, 4);
    assert_trail(world, script, "1 3 0");
}

static void a_spawned_entity_can_be_changed_at_once(void **state) {
    ash_world *world = *state;
    const ash_descriptor_desc crate =
        {"crate", .values = ASH_VALUES(ASH_DEFAULT(ash_transform), ASH_DEFAULT(ash_velocity))};
    assert_true(ash_descriptor_add(world, &crate, NULL).bits);
    const ash_entity script = start_script(world,
        GRAPH_WITH("'variables':{'made':{'type':'entity'}}", START("s")
        UNIT("s", "spawn", "'descriptor':'crate','position':[1,2,3],'team':4", "'add'")
        UNIT("add", "add_component", "'component':'ash_health','entity':" FROM("s"), "'cut'")
        UNIT("cut", "remove_component", "'component':'ash_velocity','entity':" FROM("s"), "'keep'")
        VALUE("keep", "set_variable", "'variable':'made','value':" FROM("s"))));
    run_sync_ticks(world, 1);

    ash_graph_value made;
    assert_ok(ash_script_get(world, script, "made", &made, NULL));
    assert_true(ash_get(world, made.entity, ash_transform)->position.z == 3);
    assert_int_equal(ash_team_of(world, made.entity), 4);
    assert_true(ash_has(world, made.entity, ash_health));
    assert_false(ash_has(world, made.entity, ash_velocity));
}

static void a_script_may_despawn_itself(void **state) {
    const ash_entity script = start_script(*state, GRAPH(START("d") VALUE("me", "self", "")
        UNIT("d", "despawn", "'entity':" FROM("me"), "'w'") VALUE("w", "wait_ticks", "")));

    run_sync_ticks(*state, 2);
    assert_false(ash_alive(*state, script));
}

/* ---- Fields ---- */

static const Every *set_field(ash_world *world, const char *field, const char *value) {
    char graph[1024];
    (void)snprintf(graph, sizeof graph, GRAPH(START("set") VALUE("me", "self", "")
        VALUE("get", "get_field", "'component':'Every','field':'%s','entity':'model'")
        VALUE("set", "set_field", "'component':'Every','field':'%s','entity':" FROM("me")
            ",'value':%s")),
        field, field, value);

    const ash_entity script = start_script(world, graph);
    assert_ok(ash_add(world, script, Every));
    run_ticks(world, 1);
    return ash_get(world, script, Every);
}

static void every_type_of_field_can_be_read_and_written(void **state) {
    ash_world *world = *state;
    const Every model = {true, -5, {1, 9}, -(INT64_C(1) << 40), UINT64_C(1) << 63, 0.5F, 0.1, "abc",
                         {1, 2, 3}, ASH_WORLD, ash_group_create(world), {77}};
    ash_spawn_with(world, ASH_VALUE(Every, model), ASH_VALUE(ash_name, {"model"}));

    for (uint32_t i = 0; i < ASH_ID(Every)->field_count; i++) {
        const ash_field *field = &ASH_ID(Every)->fields[i];
        if (strcmp(field->name, "pair") != 0) {
            const char *copy = (const char *)set_field(world, field->name, FROM("get"));
            assert_memory_equal(copy + field->offset, (const char *)&model + field->offset,
                field->size);
        }
    }

    const Every *copy = set_field(world, "pair[1]", FROM("get"));
    assert_int_equal(copy->pair[0], 0);
    assert_int_equal(copy->pair[1], 9);
}

static void what_does_not_fit_a_field_is_clamped_or_cut_whole(void **state) {
    ash_world *world = *state;
    ash_spawn_with(world, ASH_DEFAULT(Every), ASH_VALUE(ash_name, {"model"}));

    assert_int_equal(set_field(world, "small", "1000")->small, 127);
    assert_int_equal(set_field(world, "small", "-1000")->small, -128);
    assert_int_equal(set_field(world, "small", "-2.9")->small, -2);
    assert_int_equal(set_field(world, "pair[0]", "-1")->pair[0], 0);
    assert_int_equal(set_field(world, "huge", "1e30")->huge, UINT64_MAX);
    assert_int_equal(set_field(world, "wide", "-1e30")->wide, INT64_MIN);
    assert_string_equal(set_field(world, "word", "'ab\xc3\xa9'")->word, "ab");
}

static void resources_and_buffer_elements_are_fields_too(void **state) {
    ash_world *world = *state;
    const Step steps[] = {{3}, {4}};
    const ash_entity stairs = ash_spawn_with(world, ASH_ARRAY(Step, steps, 2),
        ASH_VALUE(ash_name, {"stairs"}));
    assert_ok(ash_add(world, ASH_WORLD, Score));
    const ash_entity script = start_script(world, GRAPH(START("a")
        VALUE("top", "get_field", "'component':'Step','field':'height','entity':'stairs','index':1")
        VALUE("past", "get_field",
            "'component':'Step','field':'height','entity':'stairs','index':2")
        VALUE("has", "has_component", "'component':'Step','entity':'stairs'")
        UNIT("a", "set_field", "'component':'Score','field':'points','value':" FROM("top"), "'b'")
        UNIT("b", "set_field", "'component':'Step','field':'height','entity':'stairs','value':8",
            "'c'")
        UNIT("c", "branch", "'condition':" FROM("past.found"), "{'false':'n'}")
        NOTE("n", FROM("has.length"), "null")));

    run_sync_ticks(world, 1);
    assert_int_equal(ash_resource(world, Score)->points, 4);
    assert_int_equal(ash_buffer_get(world, stairs, Step, NULL)->height, 8);
    assert_trail(world, script, "2");
}

static void a_write_that_cannot_happen_is_an_error(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {GRAPH(START("a") VALUE("a", "set_field",
         "'component':'ash_health','field':'current','entity':'x','value':1")),
         "ash_health is not on that entity"},
        {GRAPH(START("a") VALUE("a", "set_field",
         "'component':'ash_family','field':'parent','entity':'x','value':null")), "read-only"},
        {GRAPH(START("a") VALUE("a", "add_component", "'component':'Score','entity':'x'")),
         "cannot be added"},
        {GRAPH(START("a") VALUE("a", "remove_component", "'component':'ash_family','entity':'x'")),
         "cannot be added"},
        {GRAPH(START("a") VALUE("a", "raise_request", "'component':'Score'")), "cannot be added"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_world *world = ash_world_create(NULL, NULL);
        assert_ok(ash_register(world, ASH_ID(Score), NULL));
        assert_ok(ash_register(world, ASH_ID(ash_family), NULL));
        ash_spawn_with(world, ASH_VALUE(ash_name, {"x"}));

        start_script(world, cases[i][0]);
        assert_tick_faults(world, cases[i][1]);
        ash_world_destroy(world);
    }
}

/* ---- Requests ---- */

static void count_to_three(ash_iter *it) {
    Every *question = ash_write(it, Every);
    ASH_EACH(it, row) {
        if (++question[row].small == 3) {
            assert_ok(ash_request_finish(it->world, it->entities[row], true));
        }
    }
}

static void a_coroutine_waits_for_a_request_to_be_answered(void **state) {
    ash_world *world = *state;
    const ash_system_desc answer = {.name = "answer", .run = count_to_three, .phase = ASH_CLEANUP,
                                    .query.terms = {ASH_WRITE(Every), ASH_READ(ash_pending)}};
    assert_ok(ash_system_add(world, &answer, NULL));
    const ash_entity script = start_script(world, GRAPH(START("ask") VALUE("now", "tick", "")
        UNIT("ask", "raise_request", "'component':'Every'", "'brief'")
        UNIT("brief", "wait_request", "'request':" FROM("ask") ",'timeout':1", "{'timeout':'a'}")
        NOTE("a", FROM("now"), "'long'")
        UNIT("long", "wait_request", "'request':" FROM("ask"), "'b'")
        NOTE("b", FROM("now"), "'end'")
        UNIT("end", "despawn", "'entity':" FROM("ask"), "'again'")
        UNIT("again", "wait_request", "'request':" FROM("ask"), "{'failed':'c'}")
        NOTE("c", "-1", "null")));

    run_sync_ticks(world, 5);
    assert_trail(world, script, "1 3 -1");
}

/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(value_units_compute_what_they_say),
        world_test(a_die_shows_every_face_and_the_host_hears_each_throw),
        world_test(damage_and_death_are_heard_once_and_only_where_wanted),
        world_test(an_area_tells_of_each_coming_and_going),
        world_test(queries_count_and_find_the_living_of_a_team),
        world_test(for_each_may_wait_and_skips_those_that_have_gone),
        world_test(a_spawned_entity_can_be_changed_at_once),
        world_test(a_script_may_despawn_itself),
        world_test(every_type_of_field_can_be_read_and_written),
        world_test(what_does_not_fit_a_field_is_clamped_or_cut_whole),
        world_test(resources_and_buffer_elements_are_fields_too),
        cmocka_unit_test(a_write_that_cannot_happen_is_an_error),
        world_test(a_coroutine_waits_for_a_request_to_be_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
