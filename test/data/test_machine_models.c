/* test_machine_models.c: every real .vox file makes a blueprint that agrees with the recorded
 * facts and reads back the same when written, a machine that shots wreck, and a siege that reaches
 * an outcome. */
#include "sim/base/file.h"
#include "test/sim/machines/picture.h"
#include "test/sim/machines/rig.h"
#include "tools/games/game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 1024 };

static void path_of(const char *name, char path[PATH_SIZE]) {
    assert_non_null(getenv("ASHLAR_DATA"));
    assert_in_range(snprintf(path, PATH_SIZE, "%s/vox/%s", getenv("ASHLAR_DATA"), name), 1,
                    PATH_SIZE - 1);
}

/* `mapping` may be NULL. */
static ash_asset load_model(ash_world *world, const char *path, const ash_block_mapping *mapping) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(path, 0, &bytes, NULL));

    const ash_blueprint_file file = {.source = {.data = bytes.data, .size = bytes.size},
                                     .mappings = mapping,
                                     .mapping_count = mapping != NULL};
    const ash_asset blueprint = ash_blueprint_load(world, &file, NULL);
    ash_bytes_release(&bytes);
    return blueprint;
}

static void check_blueprint(ash_world *world, const char *path, unsigned blocks, unsigned islands) {
    const ash_blueprint *blueprint = ash_blueprint_get(world, load_model(world, path, NULL));

    assert_non_null(blueprint);
    assert_int_equal(blueprint->block_count, blocks);
    assert_int_equal(blueprint->island_count, islands);
}

/* With no mapping, and with the colour of its first block mapped to guns. */
static void check_writing(ash_world *world, const char *path) {
    const ash_asset plain = load_model(world, path, NULL);
    const ash_block_mapping guns = {ash_blueprint_get(world, plain)->cells[0].colour, "gun"};

    rig_round_trip(world, plain);
    rig_round_trip(world, load_model(world, path, &guns));
}

/* Shoots at the core from above until little is left, which must make a wreck in that tick. Its
 * mesh must be right before and after. */
static void check_shooting(const char *path) {
    ash_world *world = rig_world(NULL, NULL);
    const ash_entity machine = rig_place(world, load_model(world, path, NULL));
    const ash_blueprint *blueprint = rig_blueprint_of(world, machine);
    const ash_block_cell core = blueprint->cells[blueprint->anchors[0]];
    const ash_vec3 aim = {core.x + 0.5F, core.y + 0.5F, core.z + 0.5F};
    const ash_ray ray = {{aim.x, aim.y, 1000}, aim};
    const ash_sphere beside_core = {aim, 0.6F};
    picture *view = picture_create(NULL);
    picture_follow(view, world, machine);

    for (ash_hit hit; ash_overlap_sphere(world, &beside_core, NULL, NULL, 0) > 1;) {
        assert_true(ash_cast_ray(world, &ray, NULL, &hit));
        assert_ok(ash_blast_raise(world, &(ash_blast){hit.point, .radius = 3, .damage = 100}));
        run_ticks(world, 1);
    }

    assert_true(ash_get(world, machine, ash_machine)->wrecked);
    assert_true(picture_follow(view, world, machine) > 0);
    picture_destroy(view);
    ash_world_destroy(world);
}

/* This model's artist moved colours, so that eleven are not at the index that the file stores. */
static void a_mapping_of_a_real_model_follows_its_rearranged_palette(void **state) {
    enum { SHOWN = 24, STORED = 21 };
    char path[PATH_SIZE];
    path_of("ogt_multiple_model_scene.vox", path);

    const ash_blueprint *blueprint =
        ash_blueprint_get(*state, load_model(*state, path, &(ash_block_mapping){SHOWN, "gun"}));
    uint32_t guns = 0;
    for (uint32_t i = 0; i < blueprint->block_count; i++) {
        const ash_block_cell cell = blueprint->cells[i];
        if (strcmp(blueprint->parts[cell.part].kind, "gun") == 0) {
            assert_int_equal(cell.colour, STORED);
            guns++;
        }
    }
    assert_true(guns > 0);
}

static void check_siege(const game *siege, ash_world *world, const char *path) {
    assert_ok(game_start(siege, world, &(game_options){.machine = path}, NULL));
    assert_ok(game_join_bots(siege, world, 0, NULL));

    while (!siege->outcome(world)) {
        assert_ok(game_play_bots(siege, world, NULL));
        run_ticks(world, 1);
        assert_true(ash_tick(world) < 20000);
    }

    assert_true(game_figures_of(siege, world).blocks_destroyed > 0);
    assert_true(game_figures_of(siege, world).machines_reused > 0);
}

static void every_real_model_agrees_with_the_facts_and_plays_a_siege(void **state) {
    const game *siege = game_find("siege", NULL);
    char path[PATH_SIZE];
    char name[128];
    unsigned blocks = 0;
    unsigned islands = 0;
    unsigned files = 0;

    (void)state;
    path_of("facts.tsv", path);
    FILE *facts = fopen(path, "r");
    assert_non_null(facts);
    assert_non_null(fgets(path, sizeof path, facts));

    for (; fscanf(facts, "%127s %*u %*u %*u %u %*u %*u %*u %u", name, &blocks, &islands) == 3;
         files++) {
        ash_world *world = game_create_world(siege, NULL, NULL);

        print_message("%s\n", name);
        path_of(name, path);
        check_blueprint(world, path, blocks, islands);
        check_writing(world, path);
        check_shooting(path);
        check_siege(siege, world, path);
        ash_world_destroy(world);
    }

    assert_true(files > 0 && feof(facts));
    assert_int_equal(fclose(facts), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_real_model_agrees_with_the_facts_and_plays_a_siege),
        machine_test(a_mapping_of_a_real_model_follows_its_rearranged_palette),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
