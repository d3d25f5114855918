/* step2.c: a tank, built from blocks. */
#include "page.h"
#include "tank.h"

int main(int argc, char **argv) {
    ash_world *world = ash_world_create(NULL, &error);
    CHECK(world);
    CHECK(ash_machines_install(world, NULL, &error) == ASH_OK);

    const ash_machine_desc desc = {.blueprint = make_tank_blueprint(world), .block_size = 0.25F};
    const ash_entity tank = ash_pool_take(world, &desc, &error);
    CHECK(ash_alive(world, tank));

    const ash_blueprint *blueprint = ash_blueprint_get(world, desc.blueprint);
    for (uint32_t i = 0; i < blueprint->part_count; i++) {
        printf("%3u %s\n", blueprint->parts[i].count, blueprint->parts[i].kind);
    }

    const int health = ash_get(world, tank, ash_health)->current;
    printf("health %d, entities %u\n", health, ash_world_stats(world).entities);
    CHECK(health == 606);

    if (argc > 1) {
        write_page(world, argv[1]);
    }
    ash_world_destroy(world);
    return 0;
}
