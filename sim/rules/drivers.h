/* drivers.h: players who drive machines, die, and come back; and a bot that plays as they do.
 *
 *     "resources": {"ash_player_team": [{"team": 1, "machines": ["tank", "scout"]}]}
 *
 *     ash_submit(world, 1, ash_player_join, {.name = "Ada"});
 *     ash_submit(world, 1, ash_driver_input, {.controls = {.throttle = 1}, .aim = {target, true}});
 *     ash_step(world, &err);
 *     ash_entity machine = ash_get(world, ash_player_find(world, 1), ash_driver)->machine;
 *
 * ash_mission_install installs this, and drivers.md has a whole scene. "drivers.seat",
 * "drivers.spawn" and "drivers.tally" run in ASH_CREATE, and "drivers.obey" and "drivers.work"
 * apply the inputs in ASH_UPDATE, before machines drive and fire. The last is ASH_PREDICTED.
 */
#ifndef ASH_DRIVERS_H
#define ASH_DRIVERS_H

#include "../machines/machines.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_TEAM_MACHINES = 8 };

/* A buffer resource: the teams that take players. Without it, this module leaves players alone.
 * A player whose own team is full or not listed goes to the emptiest that has room. With none, they
 * wait on team 0 for a seat. Replicated. */
typedef struct ash_player_team {
    uint32_t team;
    uint32_t seats;         /* 0 means no limit. */
    uint32_t bots;          /* For the host: the seats that it fills with bots, by default. */
    uint32_t respawn_ticks; /* From a death to the next machine. 180 by default. */

    /* Entities with ash_wave, each of which describes a machine. They are dealt in turn to players
     * who do not choose. A team with none gives its players no machines. */
    ash_entity machines[ASH_MAX_TEAM_MACHINES];
} ash_player_team;
ASH_DECLARE(ash_player_team);

/* On the entity of a player who has a seat. Only read it. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_driver,
    (ash_entity, machine),   /* Null while they wait for one. Its ash_owner is the player. */
    (ash_entity, choice),    /* The wave that their next comes from. */
    (uint64_t, spawn_tick)); /* When the machine came, or when the next is due. */

/* All that a player does. One holds until the next, or for a second, and then the machine stops.
 * A number out of its range counts as the end of it, and one that is not finite as 0; an aim at no
 * real point fires nothing. While a cutscene plays, only `choice` and `skip` count. */
ASH_STRUCT(ash_driver_input,
    (ash_controls, controls),
    (ash_aim, aim),

    /* One of the team's machines, for the next life; anything else is ignored. It takes the place
     * of the first life's at once, if that is unhurt and has yet to be driven or fired. */
    (ash_entity, choice),

    (bool, scuttle), /* Wrecks the machine, as a kill for whoever hurt it last. */
    (bool, skip));   /* Ends the cutscene. */
/* clang-format on */

/* An input that only the host submits, and then a component of the player's entity: a model of
 * their own, which takes the place of their wave's from their next machine on. */
ASH_STRUCT(ash_driver_model, (ash_asset, blueprint));

/* A part of a mission. The score categories "kills", "deaths", "damage" and "hits" are kept for
 * every row, where there are such. */
extern const ash_module ash_drivers_module;

/* Returns that team's entry, or NULL. */
const ash_player_team *ash_player_team_find(const ash_world *world, uint32_t team);

/* Gives what a bot in the player's seat does in the next tick, or ASH_NOT_FOUND if that is nothing
 * new: it thinks some fifteen times a second. It goes by replicated state alone, so it works on a
 * client, and changes none. Between ticks only. */
ash_status ash_bot_think(ash_world *world, uint32_t player, ash_driver_input *input);

#ifdef __cplusplus
}
#endif

#endif
