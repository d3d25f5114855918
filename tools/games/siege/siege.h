/* siege.h: waves of machines attack a team of defenders, whose players call down strikes. It is the
 * sample of destruction and pooling. */
#ifndef SIEGE_H
#define SIEGE_H

#include "sim/machines/machines.h"
#include "tools/game.h"

enum { SIEGE_DEFENDERS = 1, SIEGE_ATTACKERS = 2 }; /* Teams. */

/* What the systems and the bot look through, kept as an extension of the world. */
typedef struct siege_queries {
    ash_query machines; /* With ash_machine, ash_transform and ash_team. */
} siege_queries;

extern const ash_extension siege_extension;
extern const game siege_game;

/* Returns the machine of the team, wrecks aside, that is nearest to the point, or null. */
ash_entity siege_nearest(ash_world *world, uint32_t team, ash_vec3 point);

/* ---- siege_strikes.c: what players do, and how a wreck ends ---- */

/* A player's input. It is dropped while that player's last strike is still recharging. */
typedef struct siege_strike {
    float x;
    float y;
} siege_strike;
ASH_DECLARE(siege_strike);

/* On the entity of a player who has called a strike. */
typedef struct siege_recharge {
    uint64_t ready_tick;
} siege_recharge;
ASH_DECLARE(siege_recharge);

ash_status siege_add_strikes(ash_world *world, ash_error *err);
ash_status siege_bot(ash_world *world, const game_controls *controls);

/* ---- siege_steering.c: what machines do ---- */

/* Closes on the nearest enemy and fires at it. With no enemy, goes back to its post. */
typedef struct siege_pilot {
    ash_vec3 post;
    float standoff; /* How near it goes. */
} siege_pilot;
ASH_DECLARE(siege_pilot);

ash_status siege_add_steering(ash_world *world, ash_error *err);

/* ---- siege_mission.c: waves and the outcome ---- */

/* The rule book. */
typedef struct siege_rules {
    ash_asset defender; /* Blueprints. */
    ash_asset attackers[2];
    uint32_t defender_count;
    uint32_t wave_size;
    uint32_t waves;   /* 0 in an endless match. */
    float field_size; /* Multiplies the distances from the middle. */
} siege_rules;
ASH_DECLARE(siege_rules);

/* A resource. */
typedef struct siege_match {
    uint32_t waves_beaten;
    uint32_t arrived; /* Attackers of this wave so far. */
    bool won;
    bool lost;
} siege_match;
ASH_DECLARE(siege_match);

ash_status siege_add_mission(ash_world *world, ash_error *err);

/* Places the defenders and the first wave. The rules are set. */
ash_status siege_start_mission(ash_world *world, ash_error *err);

#endif
