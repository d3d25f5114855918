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
typedef struct siege_strike {
    float x;
    float y;
} siege_strike;
ASH_DECLARE(siege_strike);

/* In the rule book. A scene that leaves it out gives its players no strikes. */
typedef struct siege_strike_rules {
    float radius;
    uint16_t damage;
    uint32_t recharge_ticks;
} siege_strike_rules;
ASH_DECLARE(siege_strike_rules);

/* On the entity of a player who has called a strike. */
typedef struct siege_recharge {
    uint64_t ready_tick;
} siege_recharge;
ASH_DECLARE(siege_recharge);

/* The game's extension of the world. */
typedef struct siege_setup {
    ash_query targets; /* With ash_health, ash_transform and ash_team. */
    ash_query objectives;
    ash_asset stand_in; /* For each .vox file of the scene, while that loads. */
} siege_setup;

extern const ash_extension siege_extension;

ash_status siege_add_strikes(ash_world *world, ash_error *err);
ash_status siege_bot(ash_world *world, const game_controls *controls);

#endif
