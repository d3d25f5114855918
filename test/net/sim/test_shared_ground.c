/* test_shared_ground.c: a client stands on the same ground as its server. */
#include "sim/ai/terrain.h"
#include "test/net/lan.h"

static void install_terrain(ash_world *world) {
    assert_ok(ash_terrain_install(world, NULL, NULL));
}

static void assert_second_cell(const ash_world *world, float height, float wall) {
    const ash_ground ground = ash_ground_get(world);
    const ash_ground_cell cell = ash_ground_cell_at(&ground, 1, 0);

    assert_true(cell.height == height && cell.wall == wall);
}

static void hills_walls_and_their_scale_replicate(void **state) {
    (void)state;
    const uint8_t open[] = {1, 0};
    const uint8_t heights[] = {0, 3};
    lan *net = lan_create(&(lan_desc){.install = install_terrain});
    const ash_terrain_map scaled = {2, 1, open, heights, .level_height = 0.3F, .wall_height = 7};
    assert_ok(ash_terrain_set(net->world, &scaled, NULL));

    const guest *who = lan_add(net);
    lan_settle(net);
    assert_second_cell(who->world, 3 * 0.3F, 7);
    assert_int_equal(ash_ground_get(who->world).revision, ash_ground_get(net->world).revision);

    assert_ok(ash_terrain_set(net->world, &(ash_terrain_map){2, 1, .heights = heights}, NULL));
    lan_settle(net);
    assert_second_cell(who->world, 1.5F, 0);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hills_walls_and_their_scale_replicate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
