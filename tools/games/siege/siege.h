/* siege.h: the sample of a mission made of data. siege.json is the scene and mission.json the
 * script. The C here is what any scene can rely on: the players' strikes, their bot, and a few
 * models made by code. So this game also plays a designer's own scene. */
#ifndef SIEGE_H
#define SIEGE_H

#include "sim/formats/source.h"
#include "sim/machines/machines.h"
#include "tools/games/game.h"

extern const game siege_game;

/* Reaches the files on disk, and the models of siege_models.h as "/builtin/NAME.vox". */
ash_files siege_files(void);

/* A player's input: a blast from the sky. It is dropped while their last is still recharging. */
ASH_STRUCT(siege_strike, (float, x), (float, y));

/* In the rule book. A scene that leaves it out gives its players no strikes. */
ASH_STRUCT(siege_strike_rules, (float, radius), (uint16_t, damage), (uint32_t, recharge_ticks));

/* On the entity of a player who has called a strike. */
ASH_STRUCT(siege_recharge, (uint64_t, ready_tick));

/* The memory of siege_module. */
typedef struct siege_setup {
    ash_query targets; /* With ash_health, ash_transform and ash_team. */
    ash_query objectives;
    ash_asset stand_in; /* For each .vox file of the scene, while that loads. */
    bool stood_in;      /* The scene had such a file. */
} siege_setup;

/* The missions, and the strikes of siege_strikes.c. */
extern const ash_module siege_module;

ash_status siege_bot(ash_world *world, const game_controls *controls);

#endif
