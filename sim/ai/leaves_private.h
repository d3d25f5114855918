/* leaves_private.h: what the ready leaves share. Each is given it as its `user`. */
#ifndef ASH_LEAVES_PRIVATE_H
#define ASH_LEAVES_PRIVATE_H

#include "sim/ai/leaves.h"
#include "sim/ai/spatial.h"
#include "sim/ai/tree_private.h"

typedef struct ash__turn {
    ash_entity agent;
    ash_quat rotation;
} ash__turn;

/* "leaves.reset" clears what a tick leaves here, so none of it outlives one. */
typedef struct ash__leaves {
    ash_query targets;
    ash_spatial *grid;
    bool surveyed; /* The grid holds this tick's targets. */

    ash_entity steered; /* The last agent to be steered, and the node that did it. */
    const ash_tree_node *steerer;

    /* For "leaves.turn". Made together afterwards, so that every shot of a tick meets the machines
     * as they stood, and all can share one survey of them. */
    ASH_LIST(ash__turn) turns;
} ash__leaves;

/* MoveTo, Follow, KeepAway and Patrol, ended by an entry with no name. */
extern const ash_tree_type ash__moving_leaves[];

/* False for an entity that is gone, inactive or out of health. */
bool ash__leaf_living(const ash_world *world, ash_entity entity);

/* Returns the entity in the port, with its position if that is not NULL; or null if it is lost. */
ash_entity ash__leaf_target(const ash_tree_call *call, uint32_t port, ash_vec3 *position);

/* Returns the number in the port, as a float that is not negative, or else `otherwise`. */
float ash__leaf_amount(const ash_tree_call *call, uint32_t port, float otherwise);

#endif
