/* scoreboard.h: a row of scores for each player, which outlives their stay.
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
 * comes back gets a new row.
 */
#ifndef ASH_SCOREBOARD_H
#define ASH_SCOREBOARD_H

#include "../../ecs/module.h"
#include "../base/players.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_CATEGORIES = 16, ASH_MAX_CATEGORY_NAME = 31 };

/* Whose row an entity is, as they were on joining. Replicated. */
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

/* Gives an entity that has a team, and is no player's, a row under its own name until it is gone.
 * Those whose parent has this too share one row, under the parent's name, as a wave's machines do.
 * `row` is written for you. */
ASH_STRUCT(ash_scorer, (ash_entity, row));

/* The row's values, by category. Not replicated: the score message carries them. */
typedef struct ash_scores {
    uint16_t values[ASH_MAX_CATEGORIES];
} ash_scores;
ASH_DECLARE(ash_scores);

/* Also a buffer in the rule book, by which a scene adds categories after those of the install. */
typedef struct ash_score_category {
    char name[ASH_MAX_CATEGORY_NAME + 1];
    uint32_t bits; /* 8 or 16. 0 means 16. */
} ash_score_category;
ASH_DECLARE(ash_score_category);

typedef struct ash_scoreboard_desc {
    ash_score_category categories[ASH_MAX_CATEGORIES]; /* From 0, with no gaps. */
    uint32_t kept_leavers; /* Locked rows kept; past it the earliest joiner's goes. 0 means 64. */
} ash_scoreboard_desc;

/* Installs players too. `desc` may be NULL. The first install with categories sets the settings,
 * and a later one with a different `desc` is ASH_INVALID. Where the scoreboard is there only as
 * another module's need, it makes no rows unless the rule book has categories. */
ash_status ash_scoreboard_install(ash_world *world, const ash_scoreboard_desc *desc,
                                  ash_error *err);
extern const ash_module ash_scoreboard_module;

/* Lists the categories: returns NULL past the last, and in a world with no scoreboard. */
const ash_score_category *ash_score_category_at(const ash_world *world, uint32_t category);

/* Gives the number of the category, or ASH_NOT_FOUND with the nearest name. */
ash_status ash_score_category_find(const ash_world *world, const char *name, uint32_t *category,
                                   ash_error *err);

/* Returns the row of a player who is in the match, or null. */
ash_entity ash_scoreboard_find(ash_world *world, uint32_t player);

/* Change a score at once, stopping at 0 and at the category's largest value. ASH_NOT_FOUND when
 * the player has no row or it is locked, and ASH_INVALID for no such category. */
ash_status ash_score_add(ash_world *world, uint32_t player, uint32_t category, int32_t amount);
ash_status ash_score_set(ash_world *world, uint32_t player, uint32_t category, uint32_t value);

/* Returns the row that an entity scores in, or null: that of a player, for their own entity and
 * all that they own, or that of an ash_scorer. */
ash_entity ash_score_row_of(ash_world *world, ash_entity entity);

/* As ash_score_add, for any row. */
ash_status ash_score_row_add(ash_world *world, ash_entity row, uint32_t category, int32_t amount);

/* Returns 0 for no such row or category. */
uint32_t ash_score_get(const ash_world *world, ash_entity row, uint32_t category);

/* Returns how many rows there are, and writes the first `capacity` in order of joining. */
uint32_t ash_scoreboard_rows(ash_world *world, ash_entity *rows, uint32_t capacity);

typedef enum ash_score_order { ASH_HIGHEST_FIRST = 0, ASH_LOWEST_FIRST = 1 } ash_score_order;

/* Sorts your list, and leaves equal rows in the order they had. So to break ties by another
 * category, sort by that one first. */
void ash_scoreboard_sort(const ash_world *world, ash_entity *rows, uint32_t count,
                         uint32_t category, ash_score_order order);

#ifdef __cplusplus
}
#endif

#endif
