/* players.h: who is in the match, what they own, and which side things are on.
 *
 *     ash_players_install(world, NULL, NULL);
 *     ash_submit(world, 1, ash_player_join, {.name = "Red leader", .team = 2});
 *     ash_step(world, NULL);
 *     ash_entity player = ash_player_find(world, 1);
 *     ash_spawn_with(world, ASH_VALUE(ash_owner, {1}), ASH_VALUE(ash_team, {2}));
 *
 * A player id is the number that the host gives to ash_submit. 0 is the host itself: it cannot
 * join, and as an owner it means nobody.
 *
 * "players.admit" applies joins and leaves in ASH_CREATE, and "players.dismiss" despawns those who
 * left in ASH_CLEANUP. What a player owned stays, unless it is a child of the player's entity.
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
    uint32_t avatar; /* These three are the game's own numbers for its artwork. */
    uint32_t frame;
    uint32_t banner;
} ash_player;
ASH_DECLARE(ash_player);

/* Transient tags of a player's entity, on its first tick and on its last. */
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

/* Inputs, submitted by the host under the player's id. A join of someone who is in the match, or
 * a leave of someone who is not, is dropped. */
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

/* The reason with which a server submits a leave. The world remembers such players, so that a
 * server can keep their numbers from strangers even after a load. */
#define ASH_PLAYER_DISCONNECTED UINT32_MAX

/* There are no settings yet: pass NULL. */
typedef struct ash_players_desc ash_players_desc;

/* Installs names too. Installing again changes nothing. */
ash_status ash_players_install(ash_world *world, const ash_players_desc *desc, ash_error *err);
extern const ash_module ash_players_module;

/* Returns the player's entity, or null if they have not joined or are leaving. */
ash_entity ash_player_find(ash_world *world, uint32_t player);

/* Returns the least id above `player` in the match, or 0 when there is none. Start from 0. */
uint32_t ash_player_next(ash_world *world, uint32_t player);

/* True once the player has left as ASH_PLAYER_DISCONNECTED, even if they have joined again. */
bool ash_player_has_left(const ash_world *world, uint32_t player);

/* Return 0 for an entity that is gone or lacks the component. */
uint32_t ash_owner_of(const ash_world *world, ash_entity entity);
uint32_t ash_team_of(const ash_world *world, ash_entity entity);

/* True when the teams differ and neither is neutral. */
static inline bool ash_teams_hostile(uint32_t first, uint32_t second) {
    return first != second && first != 0 && second != 0;
}

#ifdef __cplusplus
}
#endif

#endif
