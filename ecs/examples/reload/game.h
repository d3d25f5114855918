/* game.h: what the host asks of each build of the game. */
#ifndef GAME_H
#define GAME_H

#include "ecs/ecs.h"

typedef struct game_build {
    const ash_component *const *components;
    uint32_t component_count;
    const ash_system_desc *systems;
    uint32_t system_count;
} game_build;

#endif
