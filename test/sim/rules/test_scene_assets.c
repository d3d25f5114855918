/* test_scene_assets.c: blueprints, trees and graphs in scenes. */
#include "sim/ai/tree.h"
#include "sim/machines/machines.h"
#include "sim/rules/graph.h"
#include "sim/rules/scene_assets.h"
#include "test/sim/rules/scene_fixture.h"

typedef struct workshop {
    stage stage; /* First, so that it can be torn down as one. */
    vox_writer cart;
    sample_file files[7];
} workshop;

static int set_up(void **state) {
    workshop *self = test_calloc(1, sizeof *self);
    *state = self;

    vox_begin(&self->cart, 150);
    vox_model(&self->cart, (const uint32_t[]){3, 1, 1},
              (const uint8_t[]){0, 0, 0, 1, 1, 0, 0, 1, 2, 0, 0, 7}, 3);
    self->files[0] = (sample_file){"levels/cart.vox", self->cart.data, self->cart.size};
    self->files[1] = (sample_file){"levels/cut.vox", self->cart.data, 30};
    self->files[2] =
        (sample_file){"levels/idle.xml",
                      "<root BTCPP_format='4'><BehaviorTree ID='A'><AlwaysSuccess/></BehaviorTree>"
                      "<BehaviorTree ID='B'><AlwaysFailure/></BehaviorTree></root>",
                      0};
    self->files[3] = (sample_file){"levels/typo.xml",
                                   "<root><BehaviorTree><AlwaysSucess/></BehaviorTree></root>", 0};
    self->files[4] = (sample_file){"levels/logic.json", "{'units': []}", 0};
    self->files[5] =
        (sample_file){"levels/typo.json",
                      "{'units': [{'id': 'a', 'unit': 'brnch'},\n{'id': 'b', 'unit': 'ad'}]}", 0};
    self->stage.files = self->files;

    assert_ok(stage_open(&self->stage, (ash_allocator){0}));
    assert_ok(ash_machines_install(self->stage.world, NULL, NULL));
    assert_ok(ash_tree_install(self->stage.world, NULL, NULL));
    assert_ok(ash_graph_install(self->stage.world, NULL, NULL));
    assert_ok(ash_scene_assets_install(self->stage.world, NULL, NULL));
    return 0;
}

static void a_scene_makes_a_machine_that_runs_a_tree_and_a_graph(void **state) {
    stage *self = *state;
    const ash_entity scene = stage_load(
        self,
        "{'assets': {'cart': {'file': 'cart.vox', 'options': {'blocks': {'gun': [7], 'seat': 9}}},"
        "            'idle': {'file': 'idle.xml', 'options': {'main': 'B'}}, 'logic': "
        "'logic.json'},"
        " 'entities': [{'name': 'a', 'position': [0, 0, 0], 'components': {"
        "   'ash_machine': {'blueprint': 'cart'}, 'ash_tree_agent': {'tree': 'idle'},"
        "   'ash_script': {'graph': 'logic'}}}]}");
    run_sync_ticks(self->world, 2);

    const ash_entity cart = stage_find(self, "a");
    assert_true(ash_has(self->world, ash_machine_block(self->world, cart, 2), ash_gun));
    assert_non_null(ash_asset_get(self->world, ash_get(self->world, cart, ash_tree_agent)->tree,
                                  &ash_tree_kind));
    assert_non_null(
        ash_asset_get(self->world, ash_get(self->world, cart, ash_script)->graph, &ash_graph_kind));

    assert_ok(ash_scene_unload(self->world, scene, NULL));
    run_sync_ticks(self->world, 2);
    assert_int_equal(ash_resource(self->world, ash_machine_totals)->parked, 1);
}

static void a_scene_says_on_which_faces_a_kind_joins(void **state) {
    stage *self = *state;
    stage_load(
        self,
        "{'assets': {'plain': 'cart.vox', 'flat': {'file': 'cart.vox',"
        "            'options': {'joins': {'armour': ['+y', '-y'], 'core': '+z'}}}},"
        " 'entities': [{'name': 'a', 'components': {'ash_machine': {'blueprint': 'plain'}}},"
        "              {'name': 'b', 'components': {'ash_machine': {'blueprint': 'flat'}}}]}");

    const ash_machine *plain = ash_get(self->world, stage_find(self, "a"), ash_machine);
    const ash_machine *flat = ash_get(self->world, stage_find(self, "b"), ash_machine);
    assert_int_equal(ash_blueprint_get(self->world, plain->blueprint)->island_count, 1);
    assert_true(ash_blueprint_get(self->world, flat->blueprint)->island_count > 1);

    stage_try(self, "{'assets': {'a': {'file': 'cart.vox', 'options': {'joins':\n"
                    "{'gun': ['up'], 'seat': [], 'weel': '+x'}}}}}");
    assert_contains(self->errors, "levels/a.json:2:10: a face is \"+x\"");
    assert_contains(self->errors, "a kind joins on at least one face");
    assert_contains(self->errors, "unknown kind of block \"weel\"");
}

static void the_faults_of_every_asset_come_in_one_pass(void **state) {
    stage *self = *state;
    stage_try(self,
              "{'assets': {'a': 'cut.vox', 'b': 'typo.xml', 'c': 'typo.json',\n"
              " 'd': {'file': 'cart.vox', 'options': {'blocks': {'gnu': [1, 256], 'seat': 1}}}}}");

    assert_contains(self->errors, "levels/cut.vox: offset 8");
    assert_contains(self->errors, "levels/typo.xml:1:");
    assert_contains(self->errors, "levels/typo.json:1:");
    assert_contains(self->errors, "levels/typo.json:2:");
    assert_contains(self->errors, "from 0 to 255, found 256");
    assert_contains(self->errors, "colour 1 is already \"gnu\"");
    assert_contains(self->errors, "levels/a.json:2:39: ");
    assert_int_equal(self->error_count, 7);
}

static void a_machine_with_no_blueprint_is_refused_at_its_place(void **state) {
    stage *self = *state;
    const ash_entity scene =
        stage_try(self, "{'entities': [{'components': {'ash_machine': {}}},\n"
                        "{'components': {'ash_machine': {'blueprint': null}, 'ash_script': {}}}]}");

    assert_int_equal(scene.bits, 0);
    assert_contains(self->errors, "levels/a.json:1:15: ash_machine.blueprint must name an asset");
    assert_contains(self->errors, "levels/a.json:2:1: ash_machine.blueprint must name an asset");
    assert_int_equal(self->error_count, 2);
}

#define workshop_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down_stage)

static void a_checker_finds_a_palette_that_matches_no_block(void **state) {
    const stage *self = *state;
    static const char text[] = "{\"assets\": {\"cart\": {\"file\": \"cart.vox\", \"options\": "
                               "{\"blocks\": {\"gun\": 30}}}}}";
    ash_scene_file file = {.source = {text, sizeof text - 1, "levels/a.json"},
                           .files = sample_files(self->files)};
    ash_error err = {0};
    assert_non_null(ash_scene_load(self->world, &file, &err).bits);

    file.keep_faulty = true;
    (void)ash_scene_load(self->world, &file, &err);
    assert_contains(err.message, "no block has any of these colours; the model uses 1 7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        workshop_test(a_scene_makes_a_machine_that_runs_a_tree_and_a_graph),
        workshop_test(a_scene_says_on_which_faces_a_kind_joins),
        workshop_test(the_faults_of_every_asset_come_in_one_pass),
        workshop_test(a_machine_with_no_blueprint_is_refused_at_its_place),
        workshop_test(a_checker_finds_a_palette_that_matches_no_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
