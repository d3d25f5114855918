/* game.c: a game that host.c loads as a shared library. All that it remembers is in the world. */
#include "game.h"

#include <stdio.h>

ASH_STRUCT(Purse, (int32_t, coins));
ASH_DEFINE(Purse, ASH_RESOURCE);

static void earn(ash_iter *it) {
    const Purse *old = ash_resource(it->world, Purse);
    Purse purse = old ? *old : (Purse){0};

    purse.coins += 1;
    ash_set(it->world, ASH_WORLD, Purse, purse);
    printf("%d coins\n", (int)purse.coins);
}

static const ash_component *const components[] = {ASH_ID(Purse)};
static const ash_system_desc systems[] = {{.name = "earn", .run = earn}};

const game_build game = {components, sizeof components / sizeof *components, systems,
                         sizeof systems / sizeof *systems};
