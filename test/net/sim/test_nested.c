/* test_nested.c: nested structs and enums reach every module that reads fields. */
#include "test/net/inspect/browser.h"
#include "test/net/lan.h"
#include "test/sim/rules/scene_fixture.h"
#include "test/sim/rules/scripts.h"

typedef enum Shell { SMOKE, PIERCING = 7 } Shell;
ASH_ENUM(Shell, SMOKE, PIERCING);

ASH_STRUCT(Mount, (ash_vec3, muzzle), (Shell, shell), (ash_entity, target));
ASH_STRUCT(Battery, (int8_t, crew), (Mount, mounts, 2));
ASH_DEFINE(Mount, 0);
ASH_DEFINE(Battery, ASH_REPLICATED);

static void a_scene_gives_nested_objects_and_the_names_of_enums(void **state) {
    stage *self = *state;
    assert_ok(ash_register(self->world, ASH_ID(Battery), NULL));

    stage_load(self, "{'entities': [{'name': 'gun', 'components': {'Battery': {'mounts': ["
                     "{'shell': 7}, {'muzzle': [1, 2, 3], 'shell': 'PIERCING', 'target': 'keep'}"
                     "]}}}, {'name': 'keep'}]}");

    const Mount *mounts = ash_get(self->world, stage_find(self, "gun"), Battery)->mounts;
    assert_true(mounts[0].shell == PIERCING && mounts[1].shell == PIERCING);
    assert_true(mounts[1].muzzle.z == 3);
    assert_same(mounts[1].target, stage_find(self, "keep"));

    stage_try(self, "{'entities': [{'components': {'Battery': {'mounts': [{'shell': 'SMOK'}]}}}]}");
    assert_contains(self->errors, "Shell has no constant \"SMOK\"; did you mean \"SMOKE\"?");
}

static void a_script_reads_a_nested_field_by_its_path(void **state) {
    ash_world *world = *state;
    assert_ok(install_scripts(world, NULL));
    assert_ok(ash_register(world, ASH_ID(Battery), NULL));

    /* clang-format off */
    const ash_entity script = start_script(world, GRAPH(START("a") VALUE("me", "self", "")
        NOTE("a", FROM("shell"), "'b'")
        NOTE("b", FROM("y"), "null")
        VALUE("shell", "get_field",
            "'component':'Battery','field':'mounts[1].shell','entity':" FROM("me"))
        VALUE("y", "get_field",
            "'component':'Battery','field':'mounts[1].muzzle[1]','entity':" FROM("me"))));
    /* clang-format on */
    assert_ok(ash_set(world, script, Battery, {.mounts[1] = {{1, 2, 3}, PIERCING, {0}}}));
    run_sync_ticks(world, 2);

    assert_trail(world, script, "7 2");
}

static void copy_orders(ash_iter *it) {
    Battery *battery = ash_write(it, Battery);
    ASH_EACH_INPUT(it->world, Mount, input) {
        battery->mounts[0] = *(const Mount *)input->value;
    }
}

static void install_battery(ash_world *world) {
    const ash_system_desc system = {
        .name = "orders", .run = copy_orders, .query.terms = {ASH_WRITE(Battery)}};
    assert_ok(ash_system_add(world, &system, NULL));
}

static void order_piercing(guest *self) {
    assert_ok(ash_client_submit(self->client, Mount, {{4, 5, 6}, PIERCING, {0}}));
}

static void nested_state_and_inputs_travel_with_their_handles(void **state) {
    lan *net =
        lan_create(&(lan_desc){.install = install_battery, .protocol.inputs = {ASH_ID(Mount)}});
    const ash_entity keep = ash_spawn_with(net->world, ASH_VALUE(Vigour, {1, 1}));
    const ash_entity gun =
        ash_spawn_with(net->world, ASH_VALUE(Battery, {.mounts[1].target = keep}));
    guest *player = lan_add(net);
    (void)state;

    player->play = order_piercing;
    lan_run(net, 30);
    lan_settle(net);

    const Battery *seen = ash_get(player->world, lan_copy(player, gun), Battery);
    assert_true(seen->mounts[0].shell == PIERCING && seen->mounts[0].muzzle.y == 5);
    assert_same(seen->mounts[1].target, lan_copy(player, keep));
    lan_destroy(net);
}

static void the_inspector_shows_and_edits_an_enum_by_name(void **state) {
    ash_world *world = *state;
    ash_spawn_with(world, ASH_DEFAULT(Battery));
    browser page = browser_open(
        ash_inspector_create(
            world, &(ash_inspector_desc){.page = ash_viewer_page, .start_paused = true}, NULL),
        world);
    const char *edit = "edit?id=1:1&component=Battery&field=mounts%5B1%5D.shell";

    assert_contains(browser_get(&page, "components"), "\"mounts[1].shell\",\"type\":\"Shell\"");
    assert_contains(browser_get(&page, "entity?id=1:1"), "[\"SMOKE\"]");
    assert_contains(browser_post(&page, edit, "PIERCE"), "did you mean");
    assert_contains(browser_post(&page, edit, "PIERCING"), "PIERCING");
    browser_post(&page, "control?step=1", "");

    assert_contains(browser_get(&page, "entity?id=1:1"), "[\"PIERCING\"]");
    browser_close(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_scene_gives_nested_objects_and_the_names_of_enums,
                                        set_up_stage, tear_down_stage),
        world_test(a_script_reads_a_nested_field_by_its_path),
        cmocka_unit_test(nested_state_and_inputs_travel_with_their_handles),
        world_test(the_inspector_shows_and_edits_an_enum_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
