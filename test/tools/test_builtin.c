/* test_builtin.c: the behaviour trees that any scene can name under /builtin/. */
#include "sim/base/health.h"
#include "sim/rules/objectives.h"
#include "test/support/test.h"
#include "tools/games/game.h"

static const char scene[] =
    "{\"assets\": {\"model\": \"/builtin/scout.vox\", \"escort\": \"/builtin/escort.xml\","
    "              \"turret\": \"/builtin/turret.xml\"},"
    " \"entities\": ["
    "  {\"name\": \"truck\", \"position\": [0, 0, 0], \"bake\": {\"wave\": {\"count\": 1}},"
    "   \"components\": {\"ash_wave\": {\"blueprint\": \"model\", \"tree\": \"escort\", \"size\": "
    "4}}},"
    "  {\"name\": \"road\", \"descriptor\": \"objective.escort\", \"components\": {"
    "    \"ash_objective\": {\"target\": \"truck\", \"state\": 1},"
    "    \"ash_escort_point\": [{\"position\": [10, 0, 0]}, {\"position\": [20, 4, 0]}]}},"
    "  {\"position\": [0, 50, 0], \"bake\": {\"wave\": {\"count\": 1}}, \"components\": {"
    "    \"ash_wave\": {\"blueprint\": \"model\", \"tree\": \"turret\", \"size\": 4, \"team\": 1},"
    "    \"ash_weapon\": {}}},"
    "  {\"name\": \"mark\", \"position\": [30, 50, 1], \"components\": {"
    "    \"ash_solid\": [1, 1, 1], \"ash_team\": 2, \"ash_health\": {\"maximum\": 300}}}]}";

static ash_status read_scene(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const ash_sink sink = ash_bytes_sink(bytes);
    (void)user, (void)path;
    return sink.put(sink.user, scene, sizeof scene - 1) ? ASH_OK : ash_no_memory(err);
}

static void the_escort_drives_its_route_and_the_turret_keeps_firing(void **state) {
    const game_options options = {.scene = "scene.json", .files = {read_scene, NULL}};
    ash_world *world = game_create_world(game_for_scenes(), NULL, NULL);
    (void)state;
    assert_ok(game_start(game_for_scenes(), world, &options, NULL));

    run_ticks(world, 600);

    const ash_health *mark = ash_get(world, ash_name_find(world, "mark", NULL), ash_health);
    const ash_objective *road = ash_get(world, ash_name_find(world, "road", NULL), ash_objective);
    assert_int_equal(mark->current, 0);
    assert_int_equal(road->state, ASH_OBJECTIVE_SUCCEEDED);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_escort_drives_its_route_and_the_turret_keeps_firing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
