/* test_nodes.c: `ashlar nodes` and `ashlar components` list what is registered. */
#define _POSIX_C_SOURCE 200809L

#include "sim/ai/tree.h"
#include "sim/formats/json.h"
#include "sim/rules/graph.h"
#include "sim/rules/mission.h"
#include "test/support/test.h"

#include <stdio.h>
#include <string.h>

enum { CAPACITY = 1 << 17 };

/* Returns whether the command succeeded. */
static bool run_ashlar(const char *arguments, char *out) {
    char line[128];
    (void)snprintf(line, sizeof line, "\"$ASHLAR\" %s 2>&1", arguments);

    FILE *pipe = popen(line, "r");
    assert_non_null(pipe);
    out[fread(out, 1, CAPACITY - 1, pipe)] = '\0';
    return pclose(pipe) == 0;
}

static void the_reference_has_every_unit_and_leaf_with_its_documentation(void **state) {
    char out[CAPACITY];
    assert_ok(ash_mission_install(*state, NULL, NULL));
    assert_true(run_ashlar("nodes", out));

    for (uint32_t i = 0; ash_unit_at(*state, i); i++) {
        assert_contains(out, ash_unit_at(*state, i)->doc);
    }
    for (uint32_t i = 0; ash_tree_type_at(*state, i); i++) {
        assert_contains(out, ash_tree_type_at(*state, i)->name);
    }
    assert_contains(out, "exits true, false");
    assert_contains(out, "Default: [0, 0, 0].");
}

static void json_is_one_object_of_both_lists(void **state) {
    (void)state;
    char out[CAPACITY];
    assert_true(run_ashlar("nodes --json", out));

    const ash_source source = {.data = out, .size = strlen(out)};
    ash_json *root = ash_json_read(&source, ASH_JSON_STRICT, NULL);
    assert_non_null(root);
    assert_true(ash_json_get(root, "units")->count > 0);
    assert_true(ash_json_get(root, "tree_nodes")->count > 0);
    ash_json_destroy(root);
}

static void groot_gets_a_model_of_the_leaves(void **state) {
    (void)state;
    char out[CAPACITY];

    assert_true(run_ashlar("nodes --groot", out));
    assert_contains(out, "<TreeNodesModel>");
    assert_contains(out, "ID=\"NextRoutePoint\"");
    assert_false(run_ashlar("nodes --groot --json", out));
}

static void components_are_listed_with_their_defaults_and_types(void **state) {
    (void)state;
    char out[CAPACITY];

    assert_true(run_ashlar("components", out));
    assert_contains(out, "ash_player_team, a resource, a list\n");
    assert_null(strstr(out, "ash__"));

    assert_true(run_ashlar("components body", out));
    assert_contains(out, "ASH_DYNAMIC | ASH_KINEMATIC");
    assert_null(strstr(out, "ash_weapon"));

    assert_true(run_ashlar("components ash_transform", out));
    assert_contains(out, "\"rotation\": [0, 0, 0, 1]");

    assert_false(run_ashlar("components ash_helth", out));
    assert_contains(out, "did you mean \"ash_health\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(the_reference_has_every_unit_and_leaf_with_its_documentation),
        cmocka_unit_test(json_is_one_object_of_both_lists),
        cmocka_unit_test(groot_gets_a_model_of_the_leaves),
        cmocka_unit_test(components_are_listed_with_their_defaults_and_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
