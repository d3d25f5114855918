/* fitness.h: whether an entity has what its tree, its weapon or its route needs. */
#ifndef ASH_MISSION_FITNESS_H
#define ASH_MISSION_FITNESS_H

#include "sim/rules/mission/survey.h"

/* Gives the first thing that it lacks. `tree` is the one that it or its machines run, or null. */
ash_status ash__fitness_check(const ash__survey *survey, ash_entity entity, ash_asset tree,
                              ash_error *err);

/* Checks the kinds of objective that a tree names, whoever runs it. Any other asset passes. */
ash_status ash__tree_names_check(const ash_world *world, ash_asset tree, ash_error *err);

#endif
