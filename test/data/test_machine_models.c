/* test_machine_models.c: every real .vox file makes a blueprint that agrees with the recorded
 * facts, and a siege that reaches an outcome. */
#include "sim/base/file.h"
#include "sim/machines/machines.h"
#include "test/support/test.h"
#include "tools/game.h"

#include <stdio.h>
#include <stdlib.h>

enum { PATH_SIZE = 1024 };

static void path_of(const char *name, char path[PATH_SIZE]) {
    assert_non_null(getenv("ASHLAR_DATA"));
    assert_in_range(snprintf(path, PATH_SIZE, "%s/vox/%s", getenv("ASHLAR_DATA"), name), 1,
                    PATH_SIZE - 1);
}

static void check_blueprint(ash_world *world, const char *path, unsigned blocks, unsigned islands) {
    ash_bytes file = {0};
    assert_ok(ash_file_read(path, 0, &file, NULL));

    const ash_blueprint *blueprint = ash_blueprint_get(
        world, ash_blueprint_load(
                   world, &(ash_blueprint_file){.source.data = file.data, .source.size = file.size},
                   NULL));
    ash_bytes_release(&file);

    assert_non_null(blueprint);
    assert_int_equal(blueprint->block_count, blocks);
    assert_int_equal(blueprint->island_count, islands);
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
        check_siege(siege, world, path);
        ash_world_destroy(world);
    }

    assert_true(files > 0 && feof(facts));
    assert_int_equal(fclose(facts), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_real_model_agrees_with_the_facts_and_plays_a_siege),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
