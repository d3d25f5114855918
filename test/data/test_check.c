/* test_check.c: `ashlar check` on the real files in ASHLAR_DATA, against each folder's facts.tsv.
 */
#define _POSIX_C_SOURCE 200809L

#include "test/support/test.h"
#include "test/tools/checker.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A key of the command's result, or an axis of "size". */
static const char *column_fact(const ash_json *facts, const char *key) {
    const ash_json *size = ash_json_get(facts, "size");
    return size && strlen(key) == 1 ? size->items[key[0] - 'x'].text : fact(facts, key);
}

/* `keys` names the fact in each column after the file's name. */
static void check_table(const char *folder, const char *name, const char *kind,
                        const char *const *keys) {
    char path[1024];
    char line[512];
    (void)snprintf(path, sizeof path, "%s/%s/%s", getenv("ASHLAR_DATA"), folder, name);
    FILE *table = fopen(path, "r");
    assert_non_null(table);
    assert_non_null(fgets(line, sizeof line, table));

    int rows = 0;
    for (; fgets(line, sizeof line, table); rows++) {
        (void)snprintf(path, sizeof path, "%s/%s/%s", getenv("ASHLAR_DATA"), folder,
                       strtok(line, "\t"));
        ash_json *facts = facts_of(path, kind);

        for (const char *const *key = keys; *key; key++) {
            const char *expected = strtok(NULL, "\t\r\n");
            if (strcmp(column_fact(facts, *key), expected) != 0) {
                fail_msg("%s: %s is %s, not %s", path, *key, column_fact(facts, *key), expected);
            }
        }
        ash_json_destroy(facts);
    }

    assert_true(rows > 0);
    (void)fclose(table);
}

/* Every file that matches is of the kind, and gives the fact something other than `wrong`. */
static void check_each(const char *pattern, const char *kind, const char *key, const char *wrong) {
    char path[1024];
    glob_t found;
    (void)snprintf(path, sizeof path, "%s/%s", getenv("ASHLAR_DATA"), pattern);
    assert_int_equal(glob(path, 0, NULL, &found), 0);

    for (size_t i = 0; i < found.gl_pathc; i++) {
        ash_json *facts = facts_of(found.gl_pathv[i], kind);
        assert_non_null(ash_json_get(facts, key));
        assert_string_not_equal(fact(facts, key), wrong);
        ash_json_destroy(facts);
    }
    globfree(&found);
}

static void every_fact_of_the_models_holds(void **state) {
    (void)state;
    check_table("vox", "facts.tsv", "vox",
                (const char *const[]){"version", "models", "voxels", "blocks", "x", "y", "z",
                                      "islands", NULL});
}

static void every_fact_of_the_tiled_maps_holds(void **state) {
    static const char *const keys[] = {"width", "height", "tile_layers", "objects", "tiles", NULL};
    (void)state;

    check_table("tiled", "facts.tsv", "tiled", keys);
    check_table("tiled", "facts-tmx.tsv", "tiled", keys);
}

static void every_fact_of_the_trees_holds(void **state) {
    (void)state;
    check_table("bt", "facts.tsv", "tree", (const char *const[]){"format", "trees", "nodes", NULL});
}

static void all_valid_json_is_accepted_strictly(void **state) {
    (void)state;
    check_each("json/y_*.json", "json", "strict", "false");
}

static void every_grid_map_and_scenario_is_read(void **state) {
    (void)state;
    check_each("maps/*.map", "map", "open_cells", "0");
    check_each("maps/*.scen", "scenario", "problems", "0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fact_of_the_models_holds),
        cmocka_unit_test(every_fact_of_the_tiled_maps_holds),
        cmocka_unit_test(every_fact_of_the_trees_holds),
        cmocka_unit_test(all_valid_json_is_accepted_strictly),
        cmocka_unit_test(every_grid_map_and_scenario_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
