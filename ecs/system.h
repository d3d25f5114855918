/* system.h: the schedule of systems. */
#ifndef ASH_SYSTEM_H
#define ASH_SYSTEM_H

#include "query.h"

typedef struct ash__system {
    ash_system_desc desc;
    ash__query *query; /* NULL when its terms select no entities. */
    bool is_gated;     /* It has no query, and some resource must be absent for it to run. */
    bool constrained;
    bool placed;
} ash__system;

typedef struct ash__systems {
    ASH_LIST(ash__system *) schedule;
    ASH_LIST(ash__system *) all; /* As added. */
    bool names_unchecked;        /* Of their constraints. */

    /* For a parallel system: a handle of the world for each piece, and the rows that they share. */
    ASH_LIST(ash_world *) pieces;
    ash__slice_list slices;
} ash__systems;

void ash__systems_release(ash__store *store);

/* Fails if a constraint names a system that is missing and not optional. */
ash_status ash__check_constraints(ash__store *store, ash_error *err);

/* Runs a parallel system, and applies its pieces' queues. */
void ash__run_in_pieces(ash__store *store, const ash__system *system);

#endif
