/* test_check.c: `ashlar check`, as a user meets it. */
#include "sim/base/file.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"
#include "test/tools/checker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct scratch_file {
    char path[1024];
} scratch_file;

static scratch_file write_bytes(const char *name, const void *data, size_t size) {
    scratch_file file;
    (void)snprintf(file.path, sizeof file.path, "%s/%s", getenv("SCRATCH"), name);
    assert_ok(ash_file_replace(file.path, data, size, NULL));
    return file;
}

/* Single quotes become double. */
static scratch_file write_text(const char *name, const char *text) {
    char copy[1024] = "";
    for (size_t i = 0; text[i]; i++) {
        copy[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }
    return write_bytes(name, copy, strlen(copy));
}

static scratch_file write_model(const char *name, uint32_t voxels) {
    vox_writer *model = test_malloc(sizeof *model);
    vox_begin(model, 150);
    vox_model(model, (const uint32_t[]){4, 2, 1},
              (const uint8_t[]){0, 0, 0, 1, 1, 0, 0, 1, 2, 1, 0, 1}, voxels);

    const scratch_file file = write_bytes(name, model->data, model->size);
    test_free(model);
    return file;
}

static void a_model_gives_its_blocks_size_and_islands_whatever_its_name(void **state) {
    const scratch_file file = write_model("caf\xc3\xa9.json", 3);
    ash_json *facts = facts_of(file.path, "vox");
    (void)state;

    assert_string_equal(fact(facts, "blocks"), "3");
    assert_string_equal(fact(facts, "islands"), "2");
    assert_string_equal(ash_json_get(facts, "size")->items[1].text, "2");
    assert_contains(run_check(file.path, "").out, "3 x 2 x 1\n  colours       1\n");
    ash_json_destroy(facts);

    facts = facts_of(write_model("empty.vox", 0).path, "vox");
    assert_string_equal(fact(facts, "islands"), "0");
    ash_json_destroy(facts);
}

static void a_text_file_is_known_by_what_it_holds(void **state) {
    static const char *const cases[][4] = {
        {"tree", "nodes", "2",
         "\n<root><BehaviorTree><Inverter><Fly/></Inverter></BehaviorTree></root>"},
        {"map", "open_cells", "1", "type octile\nheight 1\nwidth 2\nmap\n.@"},
        {"scenario", "problems", "1", "version 1\n0 a 2 1 0 0 0 0 0"},
        {"tiled", "tiles", "1",
         "{'width': 2, 'height': 1, 'tilewidth': 8, 'tileheight': 8, 'layers':"
         " [{'type': 'tilelayer', 'width': 2, 'height': 1, 'data': [2147483648, 3]}]}"},
        {"scene", "entities", "2", "{'entities': [{}, {'components': {'ash_team': 1}}]}"},
        {"scene", "entities", "0", "{'name': 'a', 'assets': {}}"},
        {"json", "values", "3", "{'licence': 'a', 'assets': {}}"},
        {"graph", "units", "1", "{'units': [{'id': 'a', 'unit': 'on_start'}]}"},
        {"recipes", "recipes", "0", "{'items': [], 'recipes': []}"},
        {"json", "strict", "true", "{'a': [1]}"},
        {"json", "strict", "false", "/* note */ [1,]"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ash_json *facts = facts_of(write_text("plain", cases[i][3]).path, cases[i][0]);
        assert_string_equal(fact(facts, cases[i][1]), cases[i][2]);
        ash_json_destroy(facts);
    }
}

static void a_tree_lists_what_the_host_must_supply(void **state) {
    const scratch_file file =
        write_text("a.xml", "<root BTCPP_format='4'><BehaviorTree ID='A'><Sequence><Fly/><SubTree "
                            "ID='Land'/></Sequence></BehaviorTree></root>");
    const checked result = run_check(file.path, "");
    (void)state;

    assert_int_equal(result.status, 0);
    assert_contains(result.out, "host_nodes    \"Fly\"");
    assert_contains(result.out, "host_subtrees \"Land\"");
}

static void a_bad_file_exits_with_one_and_prints_only_its_fault(void **state) {
    static const char *const cases[][3] = {
        {"a.VOX", "text", "a.VOX: offset 0: not a MagicaVoxel file"},
        {"a.json", "{'a': }", "a.json:1:7: expected a value"},
        {"a.json", "{'entites': []}", "did you mean \"entities\"?"},
        {"a.json", "{'units': [{'id': 'a', 'unit': 'on_strat'}]}", "on_start"},
        {"a.json", "{'recipes': 3, 'recipe': []}", "a.json:1:"},
        {"a.tmj", "{}", "needs the key \"layers\""},
        {"a.map", "type octile", "expected 'height'"},
        {"a.scen", "", "expected 'version 1'"},
        {"a.xml", "<root>", "a.xml:1:1: "},
        {"a.xml", "<map/>", "needs the key \"width\""},
        {"a.tsx", "<tileset/>", "this is a tileset: give a map that uses it"},
        {"a.txt", "hello", "not a kind of file"},
        {"a.txt", "", "the file is empty"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const checked result = run_check(write_text(cases[i][0], cases[i][1]).path, "--json");
        assert_contains(result.err, cases[i][2]);
        assert_string_equal(result.out, "");
        assert_int_equal(result.status, 1);
    }

    assert_int_equal(run_check("no such file", "").status, 1);
    assert_int_equal(run_check("a.txt", "--jsno").status, 2);
}

static void a_scene_reports_its_own_faults_and_its_assets_together(void **state) {
    (void)write_model("good.vox", 3);
    (void)write_text("broken.xml", "<root>\n<BehaviorTree>");
    const scratch_file file = write_text(
        "scene.json", "{'assets': {'a': 'good.vox', 'b': 'gone.vox', 'c': 'broken.xml'},\n"
                      " 'entities': [{'components': {'ash_transform': {'postion': [0, 0, 0]}}}]}");
    const checked result = run_check(file.path, "");
    (void)state;

    assert_int_equal(result.status, 1);
    assert_contains(result.err, "gone.vox");
    assert_contains(result.err, "broken.xml:2:1: ");
    assert_contains(result.err, "scene.json:2:49: ");
    assert_contains(result.err, "did you mean \"position\"?");
    assert_contains(result.err, "3 errors");
}

static void no_fault_of_a_mission_hides_another(void **state) {
    static const char *const faults[] = {
        "two.xml:1:56: unknown node \"Flie\"",
        "has no port \"gaol\"",
        "unknown unit \"endmatch\"",
        "\"bandit\"",
        "the entity \"ford\" has no ash_wave",
        "has no field \"topspeed\"",
        "is its own ancestor",
        "gone.vox",
        "ash_wave.tree must be a behaviour tree",
        "ash_wave.toughness is a share",
        "ash_area's radius and half_size cannot be negative",
        "11 errors",
    };
    (void)write_model("good.vox", 3);
    (void)write_text("two.xml", "<root BTCPP_format='4'><BehaviorTree ID='A'><Sequence> <Flie/>"
                                "<MoveTo gaol='{a}'/></Sequence></BehaviorTree></root>");
    (void)write_text("flow.json", "{'units': [{'id': 'a', 'unit': 'endmatch'},"
                                  " {'id': 'b', 'unit': 'spawn_wave', 'in': {'wave': 'bandit'}},"
                                  " {'id': 'c', 'unit': 'spawn_wave', 'in': {'wave': 'ford'}}]}");
    const scratch_file file = write_text(
        "scene.json",
        "{'assets': {'good': 'good.vox', 'gone': 'gone.vox', 'a': 'two.xml', 'b': 'flow.json'},"
        " 'entities': [{'name': 'ford', 'parent': 'ford', 'components': {'ash_area': {'radius': "
        "-1}}},"
        "  {'name': 'bandits', 'components': {'ash_drive': {'topspeed': 1},"
        "   'ash_wave': {'blueprint': 'gone', 'tree': 'good', 'toughness': 30}}}]}");
    const checked result = run_check(file.path, "");
    (void)state;

    assert_int_equal(result.status, 1);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_contains(result.err, faults[i]);
    }
}

static void what_a_sound_scene_leaves_out_is_a_fault(void **state) {
    const scratch_file file =
        write_text("scene.json", "{'entities': [{'descriptor': 'objective.escort'},"
                                 " {'components': {'ash_area': {}, 'ash_wave': {}}}]}");
    const checked result = run_check(file.path, "");
    (void)state;

    assert_contains(result.err, "an escort needs a route");
    assert_contains(result.err, "an area needs a position");
    assert_contains(result.err, "ash_wave.blueprint must be a model");
}

static void saves_and_recordings_give_their_label_and_ticks(void **state) {
    ash_world *world = ash_world_create(NULL, NULL);
    ash_bytes recording = {0};
    ash_bytes save = {0};
    (void)state;

    assert_ok(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(&recording)}, NULL));
    run_ticks(world, 3);
    assert_ok(ash_record_stop(world, NULL, NULL));
    assert_ok(
        ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save), .label = "mine"}, NULL));

    ash_json *recorded =
        facts_of(write_bytes("a", recording.data, recording.size).path, "recording");
    ash_json *saved = facts_of(write_bytes("b", save.data, save.size).path, "save");
    assert_string_equal(fact(recorded, "ticks"), "3");
    assert_string_equal(fact(saved, "label"), "mine");
    assert_int_equal(run_check(write_bytes("c", save.data, save.size - 1).path, "").status, 1);

    ash_json_destroy(recorded);
    ash_json_destroy(saved);
    ash_bytes_release(&recording);
    ash_bytes_release(&save);
    ash_world_destroy(world);
}

static void a_journal_lists_what_each_account_holds(void **state) {
    ash_json *facts = facts_of("test/golden/forge-1.journal", "journal");
    const ash_json *accounts = ash_json_get(facts, "accounts");
    (void)state;

    assert_int_equal(accounts->count, 2);
    assert_string_equal(fact(ash_json_get(accounts, "1"), "wheel"), "1");
    assert_string_equal(fact(ash_json_get(accounts, "1099511627776"), "xp"), "9223372036854775808");
    assert_contains(run_check("test/golden/forge-1.journal", "").out, "\"wheel\": 1");
    ash_json_destroy(facts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_gives_its_blocks_size_and_islands_whatever_its_name),
        cmocka_unit_test(a_text_file_is_known_by_what_it_holds),
        cmocka_unit_test(a_tree_lists_what_the_host_must_supply),
        cmocka_unit_test(a_bad_file_exits_with_one_and_prints_only_its_fault),
        cmocka_unit_test(a_scene_reports_its_own_faults_and_its_assets_together),
        cmocka_unit_test(no_fault_of_a_mission_hides_another),
        cmocka_unit_test(what_a_sound_scene_leaves_out_is_a_fault),
        cmocka_unit_test(saves_and_recordings_give_their_label_and_ticks),
        cmocka_unit_test(a_journal_lists_what_each_account_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
