/* siege.h: strikes, which are all that the siege has in C. Any scene may use them. */
#ifndef SIEGE_H
#define SIEGE_H

#include "tools/games/game.h"

/* A player's input: a blast from the sky. It is dropped while their last is still recharging. */
ASH_STRUCT(siege_strike, (float, x), (float, y));

/* In the rule book. A scene that leaves it out gives its players no strikes. */
ASH_STRUCT(siege_strike_rules, (float, radius), (uint16_t, damage), (uint32_t, recharge_ticks));

/* On the entity of a player who has called a strike. */
ASH_STRUCT(siege_recharge, (uint64_t, ready_tick));

/* The missions, and the strikes of siege_strikes.c. */
extern const ash_module siege_module;

ash_status siege_bot(ash_world *world, const game_controls *controls);

#endif
