/* step5.c: two bots duel, and the duel is undone and fought again. */
#include "bot.h"

#include <inttypes.h>

static uint64_t report(ash_world *world, const char *moment) {
    const uint64_t hash = ash_hash(world);
    printf("%-9s tick %3d, health %d and %d, hash %016" PRIx64 "\n", moment, (int)ash_tick(world),
           ash_get(world, tank_of(world, 1), ash_health)->current,
           ash_get(world, tank_of(world, 2), ash_health)->current, hash);
    return hash;
}

static void duel(ash_world *world, bool is_tested) {
    while (ash_tick(world) < 300) {
        CHECK(ash_submit(world, 1, Command, think(world, 1)) == ASH_OK);
        CHECK(ash_submit(world, 2, Command, think(world, 2)) == ASH_OK);

        if (is_tested) {
            CHECK(ash_sync_test(world, NULL, NULL, &error) == ASH_OK);
        } else {
            CHECK(ash_step(world, &error) == ASH_OK);
        }
    }
}

int main(void) {
    ash_world *world = create_game(&(ash_world_desc){.seed = 7});
    CHECK(ash_submit(world, 1, ash_player_join, {.name = "Ada"}) == ASH_OK);
    CHECK(ash_submit(world, 2, ash_player_join, {.name = "Bob"}) == ASH_OK);
    CHECK(ash_step(world, &error) == ASH_OK);

    CHECK(ash_checkpoint(world, &error) == ASH_OK);
    const uint64_t start = report(world, "start");
    duel(world, false);
    const uint64_t end = report(world, "fought");

    CHECK(ash_restore(world, 1, NULL, &error) == ASH_OK);
    CHECK(report(world, "restored") == start);
    duel(world, true);
    CHECK(report(world, "again") == end);

    ash_world_destroy(world);
    return 0;
}
