/* drivers.h: puts each player on a team and in a machine, applies their input, respawns them and
 * keeps their scores. It also has a bot that plays through the same input.
 *
 *     ash_drivers_install(world, NULL, &err);
 *     ash_entity tank = ash_spawn_with(world, ASH_VALUE(ash_wave, {.blueprint = model}));
 *     ash_player_team_add(world, &(ash_player_team){.team = 1, .machines = {tank}}, &err);
 *
 *     ash_submit(world, 1, ash_player_join, {.name = "Red"});
 *     ash_submit(world, 1, ash_driver_input, {.controls = {.throttle = 1}});
 *     ash_step(world, &err);
 *     ash_entity machine = ash_get(world, ash_player_find(world, 1), ash_driver)->machine;
 *
 * "drivers.seat", "drivers.spawn" and "drivers.tally" run in ASH_CREATE. "drivers.obey" and
 * "drivers.work" apply the inputs in ASH_UPDATE, before machines drive and fire; the second is
 * ASH_PREDICTED. drivers.md has a whole program and a whole scene. */
#ifndef ASH_DRIVERS_H
#define ASH_DRIVERS_H

#include "../machines/machines.h"
#include "mission.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reserved for future settings: pass NULL. */
typedef struct ash_drivers_desc ash_drivers_desc;

/* Installs drivers, along with machines, physics, movement, fog of war, scenes, waves, pickups,
 * cutscenes and the scoreboard. To give one of those settings, install it first. If the scoreboard
 * has categories named "kills", "deaths", "hits" or "damage", this module keeps them.
 * ash_mission_install includes it, and installing again changes nothing. */
ash_status ash_drivers_install(ash_world *world, const ash_drivers_desc *desc, ash_error *err);
extern const ash_module ash_drivers_module;

enum { ASH_MAX_TEAM_MACHINES = 8 };

/* A replicated buffer resource that lists the teams which take players. Without it, this module
 * leaves players alone. A player whose own team is full or not listed goes to the emptiest team
 * that has room. If none has, they wait on team 0 for a seat. */
typedef struct ash_player_team {
    uint32_t team;          /* From 1 to 255. */
    uint32_t seats;         /* 0 means no limit. */
    uint32_t bots;          /* How many bots the host should start. The module ignores it. */
    uint32_t respawn_ticks; /* From a death to the next machine. 0 means 180. */

    /* Entities with an ash_wave and no tree, each of which describes a machine. Players who do not
     * choose are given them in turn. If there are none, the team's players get no machines. */
    ash_entity machines[ASH_MAX_TEAM_MACHINES];
} ash_player_team;
ASH_DECLARE(ash_player_team);

/* The module keeps this on the entity of each player who has a seat. It is replicated, and
 * read-only for your code. */
/* clang-format off */
ASH_STRUCT(ash_driver,
    (ash_entity, machine),   /* Null while they wait for one. Its ash_owner is the player. */
    (ash_entity, choice),    /* The wave that their next machine comes from. */
    (uint64_t, spawn_tick)); /* When the machine came, or when the next is due. */

/* The input of a player who drives. It stays in force until the next one, but after a second with
 * none the machine stops. A number out of range is clamped, one that is not finite counts as 0, and
 * aiming at such a point does not fire. During a cutscene only `choice` and `skip` count. */
ASH_STRUCT(ash_driver_input,
    (ash_controls, controls),
    (ash_aim, aim),

    /* Null, or one of the team's `machines`, for the player's next life. Anything else is ignored,
     * and reported once as a fault of the player. The first life's machine is replaced at once if
     * it is unhurt and has not yet driven or fired. */
    (ash_entity, choice),

    (bool, scuttle), /* Wrecks the machine, as a kill for whoever hurt it last. */
    (bool, skip));   /* Ends the cutscene. */
/* clang-format on */

/* An input that only the host submits. It gives a player a model of their own, which replaces their
 * wave's from their next machine on; null goes back to the wave's. It is then kept as a component
 * of the player's entity. An asset that is not a blueprint is a fault of the player. */
ASH_STRUCT(ash_driver_model, (ash_asset, blueprint));

/* Appends a copy of the team to the resource ash_player_team. Returns ASH_INVALID if its number is
 * out of range or already listed, if it has more bots than seats, or if one of its machines is not
 * a wave without a tree; also if drivers are not installed, and where changes are queued. */
ash_status ash_player_team_add(ash_world *world, const ash_player_team *team, ash_error *err);

/* Returns that team's entry, or NULL. The pointer is valid until the world next changes. */
const ash_player_team *ash_player_team_find(const ash_world *world, uint32_t team);

/* Writes the input that a bot in the player's seat would send for the next tick, for you to submit.
 * The bot decides about fifteen times a second. On the other ticks, and while it has no machine or
 * a cutscene plays, this returns ASH_NOT_FOUND and you submit nothing. Returns ASH_INVALID if
 * drivers are not installed. It reads only replicated state and changes none, so it also works on a
 * client. Call it between ticks. */
ash_status ash_bot_think(ash_world *world, uint32_t player, ash_driver_input *input);

#ifdef __cplusplus
}
#endif

#endif
