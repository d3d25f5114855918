/* scoreboard.h: keeps a row of scores for each player, which stays after they leave.
 *
 *     enum { KILLS, POINTS };
 *     ash_scoreboard_install(world, &(ash_scoreboard_desc){
 *         .categories = {[KILLS] = {"kills", 8}, [POINTS] = {"points", 16}}}, NULL);
 *     ash_score_add(world, player, POINTS, 50);
 *
 *     ash_entity rows[16];
 *     uint32_t count = ash_scoreboard_rows(world, rows, 16);
 *     ash_scoreboard_sort(world, rows, count < 16 ? count : 16, POINTS, ASH_HIGHEST_FIRST);
 *
 * "scoreboard.lock" and "scoreboard.enrol" run in ASH_CREATE, after "players.admit". A player who
 * leaves and joins again gets a new row.
 *
 * On a replica, the calls that change a score do nothing, since the server sends the scores. */
#ifndef ASH_SCOREBOARD_H
#define ASH_SCOREBOARD_H

#include "../../ecs/module.h"
#include "../base/players.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_CATEGORIES = 16, ASH_MAX_CATEGORY_NAME = 31 };

/* The component of a row's entity: who the row belongs to, as of their joining. It is replicated.
 */
typedef struct ash_score_row {
    uint64_t order;  /* Rises with each row made. */
    uint32_t player; /* 0 in the row of an ash_scorer. */
    uint32_t team;
    uint32_t avatar;
    uint32_t frame;
    uint32_t banner;
    char name[ASH_MAX_NAME + 1];
    bool left; /* The player has gone, and the scores are locked. */
} ash_score_row;
ASH_DECLARE(ash_score_row);

/* Gives a row to an entity that has a team and no owner, such as an AI machine. The row has the
 * entity's name, and is locked when the entity is despawned. Entities whose parent also has this
 * component share one row under the parent's name, as a wave's machines do. The module writes
 * `row`. */
ASH_STRUCT(ash_scorer, (ash_entity, row));

/* A row's scores, by category. Clients get them through net/sim/scores.h, and not by replication.
 */
typedef struct ash_scores {
    uint16_t values[ASH_MAX_CATEGORIES];
} ash_scores;
ASH_DECLARE(ash_scores);

/* A column of the scoreboard. It is also a buffer resource of the rule book, which lets a scene add
 * categories after the installed ones. */
typedef struct ash_score_category {
    char name[ASH_MAX_CATEGORY_NAME + 1];
    uint32_t bits; /* 8 or 16. 0 means 16. */
} ash_score_category;
ASH_DECLARE(ash_score_category);

typedef struct ash_scoreboard_desc {
    ash_score_category categories[ASH_MAX_CATEGORIES]; /* From 0, with no gaps. */

    /* How many locked rows to keep. Beyond that, the earliest joiner's is removed. 0 means 64. */
    uint32_t kept_leavers;
} ash_scoreboard_desc;

/* Installs the scoreboard and players. `desc` is copied, and may be NULL. The first install that
 * has categories fixes the settings, and a later one with a different `desc` is ASH_INVALID. If the
 * scoreboard was only installed by another module, it makes no rows unless the rule book has
 * categories. */
ash_status ash_scoreboard_install(ash_world *world, const ash_scoreboard_desc *desc,
                                  ash_error *err);
extern const ash_module ash_scoreboard_module;

/* Returns category number `category`, or NULL past the last and in a world with no scoreboard. The
 * pointer is valid until the world next changes. */
const ash_score_category *ash_score_category_at(const ash_world *world, uint32_t category);

/* Writes the number of the category with exactly that name, or returns ASH_NOT_FOUND and suggests
 * one. */
ash_status ash_score_category_find(const ash_world *world, const char *name, uint32_t *category,
                                   ash_error *err);

/* Returns the row of a player who is in the match now, or null. */
ash_entity ash_scoreboard_find(ash_world *world, uint32_t player);

/* These change a player's score at once, clamped to 0 and the category's largest value. They return
 * ASH_NOT_FOUND if the player has no row or has left, and ASH_INVALID for an unknown category. With
 * no scoreboard installed they return ASH_INVALID too, and fail any tick that is running. */
ash_status ash_score_add(ash_world *world, uint32_t player, uint32_t category, int32_t amount);
ash_status ash_score_set(ash_world *world, uint32_t player, uint32_t category, uint32_t value);

/* Returns the row that an entity scores in, or null. That is the player's row for a player's entity
 * and for anything that they own, and otherwise the row of its ash_scorer. */
ash_entity ash_score_row_of(ash_world *world, ash_entity entity);

/* As ash_score_add, but takes a row, so it also works for an ash_scorer. */
ash_status ash_score_row_add(ash_world *world, ash_entity row, uint32_t category, int32_t amount);

/* Returns a row's score in a category, or 0 if there is no such row or category. */
uint32_t ash_score_get(const ash_world *world, ash_entity row, uint32_t category);

/* Writes up to `capacity` rows in order of joining, locked ones included. Returns how many rows
 * there are, which may be more than it wrote. */
uint32_t ash_scoreboard_rows(ash_world *world, ash_entity *rows, uint32_t capacity);

typedef enum ash_score_order { ASH_HIGHEST_FIRST = 0, ASH_LOWEST_FIRST = 1 } ash_score_order;

/* Sorts your array of rows by one category, and does not change the world. The sort is stable, so
 * to break ties by a second category, sort by that one first. */
void ash_scoreboard_sort(const ash_world *world, ash_entity *rows, uint32_t count,
                         uint32_t category, ash_score_order order);

#ifdef __cplusplus
}
#endif

#endif
