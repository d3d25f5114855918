/* objectives_private.h: what the objectives' system and their built-in kinds share. */
#ifndef ASH_OBJECTIVES_PRIVATE_H
#define ASH_OBJECTIVES_PRIVATE_H

#include "ecs/support.h"
#include "sim/rules/objectives.h"

typedef struct ash__known_kind {
    const ash_objective_kind *kind;
    ash_descriptor descriptor;
} ash__known_kind;

typedef struct ash__objectives {
    bool installed;
    ASH_LIST(ash__known_kind) kinds;
    ash_descriptor base;
    ash_query all;
    ash_query fighters; /* Those with health and a team. */
    ash_query fallen;   /* Those with a team that died this tick. */
    ASH_LIST(ash_entity) found;
} ash__objectives;

extern const ash_extension ash__objectives_extension;

/* A buffer of an extermination that has no fixed goal: the enemies that have yet to die. Having the
 * buffer, even empty, is what marks it as such. */
typedef struct ash__quarry {
    ash_entity entity;
} ash__quarry;
ASH_DECLARE(ash__quarry);

/* Ends with a kind that has no name. */
extern const ash_objective_kind ash__objective_kinds[];

/* Stops at 0 and at UINT32_MAX. */
uint32_t ash__objective_sum(uint32_t value, int64_t change);

#endif
