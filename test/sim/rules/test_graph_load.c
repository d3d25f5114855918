/* test_graph_load.c: what loading a graph accepts, and what it says of the rest. */
#include "sim/base/health.h"
#include "sim/base/name.h"
#include "sim/formats/json.h"
#include "sim/rules/services.h"
#include "test/sim/rules/scripts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */

typedef struct fault_list {
    char text[4096];
    uint32_t count;
} fault_list;

static void list_fault(void *user, const ash_graph_fault *fault) {
    fault_list *list = user;
    const size_t used = strlen(list->text);

    (void)snprintf(list->text + used, sizeof list->text - used, "[%s|%s|%s] %s\n", fault->graph,
                   fault->unit, fault->port, fault->error->message);
    list->count++;
}

/* `user` is paths and texts by turns. */
static ash_status read_listed(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    for (const char **file = user; file && *file; file += 2) {
        if (strcmp(file[0], path) == 0) {
            char json[1024];
            const ash_sink sink = ash_bytes_sink(bytes);
            (void)sink.put(sink.user, swap_quotes(json, sizeof json, file[1]), strlen(file[1]));
            return ASH_OK;
        }
    }

    err->status = ASH_NOT_FOUND;
    (void)snprintf(err->message, sizeof err->message, "%s: no such file", path);
    return ASH_NOT_FOUND;
}

static fault_list check_json(ash_world *world, const char *json, const char **files) {
    fault_list list = {0};
    const ash_graph_file file = {.source = {json, strlen(json), .name = "maps/top.json"},
                                 .files = {read_listed, files}, .on_fault = list_fault,
                                 .user = &list, .find_names = true};

    assert_ok(install_scripts(world, NULL));
    const ash_status status = ash_graph_check(world, &file, NULL);
    assert_int_equal(status == ASH_OK, list.count == 0);
    return list;
}

static fault_list check(ash_world *world, const char *text, const char **files) {
    char json[4096];
    return check_json(world, swap_quotes(json, sizeof json, text), files);
}

#define NESTED(name, keys, units) "'" name "':{" keys "'units':[" units "]}"
#define CALL(id, graph) VALUE(id, "call", "'graph':'" graph "'")
#define ENTER VALUE("in", "enter", "")

static const char *const faulty[][2] = {
    {"{'units':[", "maps/top.json:1:"},
    {"[]", "top.json:1:1"},
    {"{}", "\"units\""},
    {"{'version':2,'units':[]}", "version 2"},
    {"{'units':[],'units':[]}", "\"units\" is given twice"},
    {"{'units':[],'varaibles':{}}", "did you mean \"variables\"?"},
    {GRAPH("{'unit':'stop'}"), "\"id\""},
    {GRAPH("{'id':'a.b','unit':'stop'}"), "no dot"},
    {GRAPH("{'id':'a','unit':'on_start','nxt':'a'}"),
     "[|a|] maps/top.json:2:29: unit \"a\": unknown key \"nxt\"; did you mean \"next\"?"},
    {GRAPH(VALUE("a", "stop", "") VALUE("a", "stop", "")),
     "top.json:3:7: unit \"a\": the name \"a\" is used twice"},
    {GRAPH(VALUE("a", "brunch", "") NOTE("b", FROM("a.x"), "'a'")), "did you mean \"branch\"?"},
    {GRAPH(VALUE("a", "wait_ticks", "'tick':1")), "unknown input \"tick\"; did you mean \"ticks\"?"},
    {GRAPH(VALUE("a", "wait_ticks", "'ticks':1,'ticks':2")), "\"ticks\" is given twice"},
    {GRAPH(VALUE("a", "branch", "")),
     "[|a|condition] maps/top.json:2:1: unit \"a\", port \"condition\": needs a value of type "
     "bool"},
    {GRAPH(VALUE("a", "branch", "'condition':3")), "[|a|condition]"},
    {GRAPH(VALUE("a", "split_vector", "'vector':[1,2]")), "expected a vector"},
    {GRAPH(VALUE("now", "tick", "") VALUE("a", "branch", "'condition':" FROM("now"))),
     "takes the type bool, and \"now\" gives number"},
    {GRAPH(VALUE("now", "tick", "") VALUE("a", "equals", "'a':true,'b':" FROM("now"))),
     "takes the type bool"},
    {GRAPH(VALUE("now", "tick", "") NOTE("a", FROM("mow"), "null")), "did you mean \"now\"?"},
    {GRAPH(VALUE("now", "tick", "") NOTE("a", FROM("now.valeu"), "null")),
     "did you mean \"value\"?"},
    {GRAPH(VALUE("end", "stop", "") NOTE("a", FROM("end"), "null")), "\"end\" has no outputs"},
    {GRAPH(VALUE("now", "tick", "") START("now")), "tick is not an action"},
    {GRAPH(UNIT("a", "branch", "'condition':true", "{'ture':'a'}")), "did you mean \"true\"?"},
    {GRAPH(UNIT("a", "stop", "", "'a'")), "stop has no exits"},
    {GRAPH(VALUE("a", "compare", "'a':1,'is':'=>','b':2")), "[|a|is]"},
    {GRAPH(VALUE("a", "count", "'with':'ash_helth'")), "ash_health"},
    {GRAPH(VALUE("a", "count", "'with':'ash__script_cell'")), "local or private"},
    {GRAPH(VALUE("a", "spawn", "'descriptor':'tank'")), "[|a|descriptor]"},
    {GRAPH(VALUE("a", "despawn", "'entity':'nobody'")), "[|a|]"},
    {GRAPH(VALUE("a", "get_field", "'component':'ash_health','field':'curent'")), "current"},
    {GRAPH(VALUE("a", "get_field", "'component':'ash_transform','field':'rotation'")),
     "rotation[0] to rotation[3]"},
    {GRAPH(VALUE("a", "get_field", "'component':'ash_transform','field':'position[3]'")),
     "position[2]"},
    {GRAPH(VALUE("a", "get_field", "'component':'ash_transform','field':'position[x'")),
     "expected a field"},
    {GRAPH(VALUE("a", "set_field", "'component':'ash_health','field':'current','value':'full'")),
     "[|a|value]"},
    {GRAPH_WITH("'variables':{'lives':{'type':'number'}}",
     VALUE("a", "get_variable", "'variable':'live'")), "did you mean \"lives\"?"},
    {GRAPH_WITH("'variables':{'v':{'type':'numbre'}}",
     VALUE("a", "set_variable", "'variable':'v','value':1")), "number"},
    {GRAPH_WITH("'variables':{'v':{'type':'asset','value':1}}", ""), "null"},
    {GRAPH(VALUE("a", "call", "'graph':'wave','count':2")), "no nested graph \"wave\""},
    {GRAPH_WITH("'graphs':{" NESTED("g", "", "") "}", CALL("a", "g")), "has no \"enter\" unit"},
    {GRAPH_WITH("'graphs':{" NESTED("g", "", ENTER VALUE("b", "enter", "")) "}", ""), "[g|b|]"},
    {GRAPH_WITH("'graphs':{" NESTED("g", "'inputs':{'n':{'type':'text'}},", ENTER) "}",
     CALL("a", "g")), "[|a|n]"},
    {GRAPH_WITH("'graphs':{" NESTED("g", "'inputs':{'graph':{'type':'text'}},", ENTER) "}", ""),
     "is taken"},
    {GRAPH_WITH("'graphs':{" NESTED("g", "", ENTER CALL("a", "h")) ","
     NESTED("h", "", ENTER CALL("b", "g")) "}", ""),
     "[h|b|] maps/top.json:4:1: unit \"b\": this makes the graph \"g\" call itself"},
    {GRAPH_WITH("'graphs':{'g':'gone.json'}", CALL("a", "g")), "maps/gone.json: no such file"},
    {GRAPH_WITH("'graphs':{'g':'./top.json'}", ""), "is nested in itself"},
};

static void each_fault_gets_one_message_with_its_place(void **state) {
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        const fault_list list = check(*state, faulty[i][0], NULL);

        assert_contains(list.text, faulty[i][1]);
        if (list.count != 1) {
            fail_msg("%s gave:\n%s", faulty[i][0], list.text);
        }
    }
}

static void values_that_feed_each_other_are_refused_by_name(void **state) {
    const fault_list list = check(*state, GRAPH(
        VALUE("A", "add", "'a':" FROM("B") ",'b':1")
        VALUE("B", "add", "'a':" FROM("A") ",'b':1")), NULL);

    assert_int_equal(list.count, 1);
    assert_contains(list.text, "unit \"B\": its data links form a cycle: it reads \"A\"");
}

static void one_pass_reports_the_faults_of_every_file(void **state) {
    const char *files[] = {"maps/parts/wave.json", GRAPH(ENTER VALUE("x", "brunch", "")), NULL};
    const fault_list list = check(*state, GRAPH_WITH("'graphs':{'wave':'parts/wave.json'}",
        VALUE("a", "branch", "") START("b")), files);

    assert_int_equal(list.count, 3);
    assert_contains(list.text, "[wave|x|] maps/parts/wave.json:3:");
    assert_contains(list.text, "[|a|condition]");
    assert_contains(list.text, "[|start|then]");
}

static void an_editors_own_keys_and_comments_are_accepted(void **state) {
    const fault_list list = check(*state, "\xef\xbb\xbf// A mission.\r\n"
        "{'editor':{'zoom':2},"
        "'units':[{'id':'a','unit':'stop','at':[1,2],'colour':'red','editor':[]},]}",
        NULL);

    assert_string_equal(list.text, "");
}

static void a_graph_is_the_same_asset_from_any_folder_and_needs_no_files_after(void **state) {
    ash_world *world = *state;
    const char *inner = GRAPH(UNIT("in", "enter", "", "'n'") NOTE("n", "7", "null"));
    const char *files[] = {"a/inner.json", inner, "b/inner.json", inner,
                           "c/inner.json", GRAPH(ENTER), NULL};
    char json[512];
    swap_quotes(json, sizeof json, GRAPH_WITH("'graphs':{'g':'inner.json'}", START("c")
        CALL("c", "g")));
    assert_ok(install_scripts(world, NULL));

    const char *names[] = {"a/top.json", "b/top.json", "c/top.json"};
    ash_asset graphs[3];
    for (size_t i = 0; i < 3; i++) {
        const ash_graph_file file = {.source = {json, strlen(json), .name = names[i]},
                                     .files = {read_listed, files}};
        graphs[i] = ash_graph_load(world, &file, NULL);
    }
    assert_same(graphs[0], graphs[1]);
    assert_int_not_equal(graphs[0].bits, graphs[2].bits);

    const ash_entity script = ash_spawn_with(world, ASH_VALUE(ash_script, {graphs[0]}));
    run_sync_ticks(world, 1);
    assert_trail(world, script, "7");
}

/* Each unit reads the one before: values if `unit` is "not", and else actions that are faulty. */
static fault_list check_chain(ash_world *world, const char *unit, uint32_t length) {
    char *json = malloc((size_t)length * 80 + 100);
    assert_non_null(json);

    int used = sprintf(json, "{\"units\":[{\"id\":\"0\",\"unit\":\"not\",\"in\":{\"a\":true}}");
    for (uint32_t i = 1; i < length; i++) {
        used += sprintf(json + used,
            ",{\"id\":\"%u\",\"unit\":\"%s\",\"in\":{\"a\":{\"from\":\"%u\"}}}",
                        i, unit, i - 1);
    }
    memcpy(json + used, "]}", 3);

    const fault_list list = check_json(world, json, NULL);
    free(json);
    return list;
}

static void limits_are_stated_in_their_errors(void **state) {
    assert_int_equal(check_chain(*state, "not", ASH_MAX_VALUE_CHAIN).count, 0);

    fault_list list = check_chain(*state, "not", 5000);
    assert_int_equal(list.count, 1);
    assert_contains(list.text, "more than 100 value units");

    list = check_chain(*state, "not", ASH_MAX_GRAPH_UNITS + 1);
    assert_contains(list.text, "more than 65536 units");
    assert_int_equal(check_chain(*state, "nut", 5000).count, 100);
}

static void a_graph_that_1_0_stored_in_latin_1_still_runs_but_no_such_file_loads(void **state) {
    static const char json[] =
        "{\"variables\": {\"\xe2ge\": {\"type\": \"number\", \"value\": 7}}, \"units\": []}";
    ash_world *world = *state;
    ash_error err;
    assert_ok(install_scripts(world, NULL));

    const ash_graph_file file = {.source = {.data = json, .size = sizeof json - 1}};
    assert_int_equal(ash_graph_load(world, &file, &err).bits, 0);
    assert_contains(err.message, "1:17: the byte 0xE2 is not UTF-8");

    const ash_asset_desc stored = {.kind = &ash_graph_kind, .data = json, .size = sizeof json - 1};
    const ash_asset graph = ash_asset_load(world, &stored, NULL);
    const ash_entity script = ash_spawn_with(world, ASH_VALUE(ash_script, {graph}));
    run_ticks(world, 1);

    ash_graph_value age;
    assert_ok(ash_script_get(world, script, "\xc3\xa2ge", &age, NULL));
    assert_true(age.number == 7);
}

/* clang-format on */

static ash_unit_result read_dial(ash_unit_call *call) {
    call->out[0].number = *(const double *)call->services[0] * call->in[0].number;
    return ASH_UNIT_DONE;
}

static const ash_unit dial_unit = {
    .name = "dial",
    .doc = "Reads \"the\" dial.",
    .kind = ASH_UNIT_VALUE,
    .run = read_dial,
    .inputs = {{.name = "times", .initial = "2"}},
    .outputs = {{.name = "value"}},
    .services = {"dial"},
};

static void a_custom_unit_gets_its_service_in_a_nested_graph_too(void **state) {
    ash_world *world = *state;
    const char *graph =
        GRAPH_WITH("'graphs':{" NESTED("g", "",
                                       UNIT("in", "enter", "", "'n'") VALUE("d", "dial", "")
                                           NOTE("n", FROM("d"), "null")) "}",
                   START("c") CALL("c", "g"));
    assert_ok(ash_unit_add(world, &dial_unit, NULL));

    const fault_list list = check(world, graph, NULL);
    assert_contains(list.text, "[g|d|]");
    assert_contains(list.text, "service");

    double dial = 21;
    assert_ok(ash_service_add(world, "dial", &dial, NULL));
    const ash_entity script = start_script(world, graph);
    run_sync_ticks(world, 1);
    assert_trail(world, script, "42");
}

static void a_faulty_unit_is_refused_when_it_is_added(void **state) {
    static const ash_unit units[] = {
        {.run = read_dial},
        {.name = "lazy"},
        {.name = "branch", .run = read_dial},
        {.name = "a", .run = read_dial, .inputs = {{.name = "x", .type = ASH_PORT_CHOICE}}},
        {.name = "b", .run = read_dial, .inputs = {{.name = "x", .type = ASH_PORT_FIELD}}},
        {.name = "c", .run = read_dial, .outputs = {{.name = "x", .type = ASH_PORT_ANY}}},
    };

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        assert_int_equal(ash_unit_add(*state, &units[i], NULL), ASH_INVALID);
    }
    assert_ok(ash_unit_add(*state, &dial_unit, NULL));
    assert_ok(ash_unit_add(*state, &dial_unit, NULL));
}

static void the_reference_is_json_with_every_unit_documented(void **state) {
    ash_bytes bytes = {0};
    assert_ok(ash_unit_add(*state, &dial_unit, NULL));
    assert_ok(ash_units_json(*state, ash_bytes_sink(&bytes), NULL));

    ash_json *units =
        ash_json_read(&(ash_source){.data = bytes.data, .size = bytes.size}, ASH_JSON_STRICT, NULL);
    assert_non_null(units);
    assert_null(ash_unit_at(*state, units->count));
    for (uint32_t i = 0; i < units->count; i++) {
        assert_string_equal(ash_json_get(&units->items[i], "doc")->text,
                            ash_unit_at(*state, i)->doc);
    }

    const ash_json *dial = &units->items[units->count - 1];
    assert_string_equal(ash_json_get(ash_json_get(dial, "inputs")->items, "default")->text, "2");
    assert_string_equal(ash_json_get(dial, "services")->items[0].text, "dial");
    assert_int_equal(ash_json_get(dial, "exits")->count, 0);

    ash_json_destroy(units);
    ash_bytes_release(&bytes);
}

static void a_checker_finds_a_port_that_is_written_in_the_wrong_place(void **state) {
    const char *const graph = "{'units':["
                              "{'id':'a','unit':'on_died','inputs':{'team':2},'then':'b'},"
                              "{'id':'b','unit':'wait_ticks','ticks':9,'at':[1,2]}]}";
    const fault_list list = check(*state, graph, NULL);

    assert_int_equal(list.count, 3);
    assert_contains(list.text, "\"inputs\" is ignored here: call it \"in\"");
    assert_contains(list.text, "\"then\" is ignored here: put it inside \"next\"");
    assert_contains(list.text, "\"ticks\" is ignored here: put it inside \"in\"");
    assert_non_null(start_script(*state, graph).bits);
}

static void a_link_that_is_written_as_a_name_is_shown_its_form(void **state) {
    const fault_list list = check(*state,
                                  GRAPH(UNIT("died", "on_died", "", "'go'")
                                            VALUE("go", "despawn", "'entity':'died.attacker'")),
                                  NULL);

    assert_contains(list.text, "write {\"from\": \"died.attacker\"}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(a_graph_that_1_0_stored_in_latin_1_still_runs_but_no_such_file_loads),
        world_test(each_fault_gets_one_message_with_its_place),
        world_test(values_that_feed_each_other_are_refused_by_name),
        world_test(one_pass_reports_the_faults_of_every_file),
        world_test(an_editors_own_keys_and_comments_are_accepted),
        world_test(a_graph_is_the_same_asset_from_any_folder_and_needs_no_files_after),
        world_test(limits_are_stated_in_their_errors),
        world_test(a_custom_unit_gets_its_service_in_a_nested_graph_too),
        world_test(a_faulty_unit_is_refused_when_it_is_added),
        world_test(the_reference_is_json_with_every_unit_documented),
        world_test(a_checker_finds_a_port_that_is_written_in_the_wrong_place),
        world_test(a_link_that_is_written_as_a_name_is_shown_its_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
