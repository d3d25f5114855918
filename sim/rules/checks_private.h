/* checks_private.h: the checks of one module's data that a mission's check and units share. */
#ifndef ASH_CHECKS_PRIVATE_H
#define ASH_CHECKS_PRIVATE_H

#include "ecs/ecs.h"

/* ASH_BAD_DATA unless the entity has camera keys, and its keys and captions are in order and within
 * its length. */
ash_status ash__cutscene_check(const ash_world *world, ash_entity cutscene, ash_error *err);

/* ASH_NOT_FOUND, with the nearest name, unless the world has that kind of objective. */
ash_status ash__objective_kind_check(const ash_world *world, const char *kind, ash_error *err);

/* ASH_BAD_DATA for the first entry of ash_player_team that cannot work. */
ash_status ash__player_teams_check(const ash_world *world, ash_error *err);

/* ASH_NOT_FOUND unless the scene's recipes list the item. With no recipes, any valid name passes.
 */
ash_status ash__reward_check(ash_world *world, const char *item, ash_error *err);

/* Checks the installed categories and those of the rule book together. */
ash_status ash__score_categories_check(const ash_world *world, ash_error *err);

#endif
