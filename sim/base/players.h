/* players.h: the players in a match, the entities that they own, and teams.
 *
 *     ash_players_install(world, NULL, NULL);
 *     ash_submit(world, 1, ash_player_join, {.name = "Red leader", .team = 2});
 *     ash_step(world, NULL);
 *     ash_entity player = ash_player_find(world, 1);
 *     ash_spawn_with(world, ASH_VALUE(ash_owner, {1}), ASH_VALUE(ash_team, {2}));
 *
 * A player's id is the number that the host passes to ash_submit. Id 0 is the host itself, which
 * cannot join. As an owner, 0 means nobody.
 *
 * The system "players.admit" applies joins and leaves in ASH_CREATE, and "players.dismiss" despawns
 * the players who left in ASH_CLEANUP. The entities that a player owned remain, unless they are
 * children of the player's entity.
 */
#ifndef ASH_PLAYERS_H
#define ASH_PLAYERS_H

#include "../../ecs/module.h"
#include "name.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A player in the match. The entity also has ash_name and ash_team. Replicated. */
typedef struct ash_player {
    uint32_t id;
    uint32_t avatar; /* These three select the player's artwork. The game defines them. */
    uint32_t frame;
    uint32_t banner;
} ash_player;
ASH_DECLARE(ash_player);

/* Transient tags that a player's entity has on its first tick and on its last. */
ASH_DECLARE(ash_player_joined);
ASH_DECLARE(ash_player_leaving);

/* The player that an entity belongs to. Replicated. */
typedef struct ash_owner {
    uint32_t player;
} ash_owner;
ASH_DECLARE(ash_owner);

/* The side that an entity is on. Team 0 is neutral. Replicated. */
typedef struct ash_team {
    uint32_t id;
} ash_team;
ASH_DECLARE(ash_team);

/* The inputs for joining and leaving, which the host submits under the player's id. A join is
 * dropped if that player is already in the match, and a leave if they are not. */
typedef struct ash_player_join {
    char name[ASH_MAX_NAME + 1]; /* Cleaned as by ash_name_make. */
    uint32_t team;
    uint32_t avatar;
    uint32_t frame;
    uint32_t banner;
} ash_player_join;
ASH_DECLARE(ash_player_join);

typedef struct ash_player_leave {
    uint32_t reason; /* The host's own code, kept in recordings. */
} ash_player_leave;
ASH_DECLARE(ash_player_leave);

/* The reason that a server uses when it submits a leave. The world remembers these players, so that
 * the server does not assign their ids to other people, even after a load. */
#define ASH_PLAYER_DISCONNECTED UINT32_MAX

/* This module has no settings, so pass NULL. */
typedef struct ash_players_desc ash_players_desc;

/* Installs this module and the name module. Installing it again does nothing. */
ash_status ash_players_install(ash_world *world, const ash_players_desc *desc, ash_error *err);
extern const ash_module ash_players_module;

/* Returns the player's entity, or a null handle if they have not joined or are leaving. The cost is
 * proportional to the number of players. */
ash_entity ash_player_find(ash_world *world, uint32_t player);

/* Returns the lowest id in the match that is greater than `player`, or 0 if there is none. Start
 * from 0 to visit all the players in order. */
uint32_t ash_player_next(ash_world *world, uint32_t player);

/* Returns true if the player has ever left with ASH_PLAYER_DISCONNECTED, even if they have joined
 * again since. */
bool ash_player_has_left(const ash_world *world, uint32_t player);

/* Return the entity's owner or team, or 0 if the entity is gone or lacks that component. */
uint32_t ash_owner_of(const ash_world *world, ash_entity entity);
uint32_t ash_team_of(const ash_world *world, ash_entity entity);

/* Returns true if the teams differ and neither is neutral. */
static inline bool ash_teams_hostile(uint32_t first, uint32_t second) {
    return first != second && first != 0 && second != 0;
}

#ifdef __cplusplus
}
#endif

#endif
