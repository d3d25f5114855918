/* test_mission_summary.c: what the commands say of a mission: its log, objectives and rewards. */
#include "sim/base/file.h"
#include "sim/rules/rewards.h"
#include "test/support/test.h"
#include "test/tools/command.h"

static const char recipes[] = "{\"items\": [\"scrap\"], \"recipes\": []}";

static void write_file(const char *path, const char *quoted) {
    char text[2048];
    size_t size = 0;
    for (; quoted[size]; size++) {
        text[size] = quoted[size] == '\'' ? '"' : quoted[size];
    }
    assert_ok(ash_file_replace(path, text, size, NULL));
}

static int write_mission(void **state) {
    const int status = enter_scratch(state);
    write_file("forge.json", recipes);
    write_file("watch.json",
               "{'assets':{'script':'script.json','forge':{'file':'forge.json','kind':'recipes'}},"
               "'entities':[{'components':{'ash_script':'script'}},"
               "{'name':'hold','descriptor':'objective.defend','components':{'ash_objective':"
               "{'title':'Keep watch','state':1,'time_limit':30}}},"
               "{'name':'later','descriptor':'objective.defend'}]}");
    write_file(
        "script.json",
        "{'units':[{'id':'a','unit':'on_start','next':'b'},"
        "{'id':'b','unit':'wait_objective','in':{'objective':'hold'},'next':'c'},"
        "{'id':'c','unit':'log','in':{'text':'All quiet'},'next':'d'},"
        "{'id':'d','unit':'grant_reward','in':{'item':'scrap','count':7,'team':1},'next':'e'},"
        "{'id':'e','unit':'end_match','in':{'outcome':'dawn'}}]}");
    return status;
}

static uint64_t scrap_in(const char *path) {
    ash_journal *journal = ash_journal_open(&(ash_journal_desc){.path = path}, NULL);
    const ash_forge_desc desc = {{.data = recipes, .size = sizeof recipes - 1},
                                 ash_journal_ledger(journal)};
    ash_forge *forge = ash_forge_create(&desc, NULL);
    const uint64_t count = ash_inventory_count(
        ash_forge_inventory(forge, ash_account_of_name("Bot 1"), 0, NULL), "scrap");

    ash_forge_destroy(forge);
    ash_journal_close(journal);
    return count;
}

static void run_prints_the_log_and_how_each_objective_ended(void **state) {
    (void)state;
    const result run = ashlar("run watch.json --players 1");

    assert_contains(run.out, "tick 29: All quiet\n");
    assert_contains(run.out, "Keep watch: succeeded after 0.5 s\n");
    assert_contains(run.out, "later: never started\n");
    assert_contains(run.out, "Bot 1: 7 scrap\n");
}

static void with_json_the_log_goes_to_standard_error(void **state) {
    (void)state;
    assert_contains(ashlar("run watch.json --json --ticks 40").err, "All quiet");

    ash_json *summary = read_json("out");
    const ash_json *objectives = ash_json_get(summary, "objectives");
    assert_string_equal(text_of(&objectives->items[0], "state"), "succeeded");
    assert_string_equal(text_of(&objectives->items[1], "state"), "waiting");
    ash_json_destroy(summary);
}

static void each_match_pays_the_ledger_once(void **state) {
    (void)state;
    assert_int_equal(ashlar("run watch.json --players 1 --ledger l --sync-test --save end").status,
                     0);
    assert_int_equal(scrap_in("l"), 7);

    assert_int_equal(ashlar("run --load end --ledger l").status, 0);
    assert_int_equal(scrap_in("l"), 7);

    assert_int_equal(ashlar("run watch.json --players 1 --ticks 9 --save half").status, 0);
    assert_int_equal(ashlar("run --load half --ledger l").status, 0);
    assert_int_equal(scrap_in("l"), 14);

    assert_refused("run arena --ledger other", 1, "of the kind \"recipes\"");
    assert_refused("run watch.json --ledger l --save l", 2, "--ledger");
}

static void check_reports_what_would_stall(void **state) {
    (void)state;
    assert_refused("check watch.json", 1, "entity \"later\": this objective is never started");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_prints_the_log_and_how_each_objective_ended),
        cmocka_unit_test(with_json_the_log_goes_to_standard_error),
        cmocka_unit_test(each_match_pays_the_ledger_once),
        cmocka_unit_test(check_reports_what_would_stall),
    };
    return cmocka_run_group_tests(tests, write_mission, NULL);
}
