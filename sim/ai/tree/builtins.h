/* builtins.h: the built-in types of node, and the jump tables that replace the plainest of them. */
#ifndef ASH_TREE_BUILTINS_H
#define ASH_TREE_BUILTINS_H

#include "sim/ai/tree/keys.h"
#include "sim/ai/tree/run.h"

/* Each list ends with an entry that has no name. */
extern const ash__tree_impl ash__tree_controls[];
extern const ash__tree_impl ash__tree_decorators[];
extern const ash__tree_impl ash__tree_actions[];

/* Makes the node a region, if it can be one. Call it on parents before their children. */
ash_status ash__tree_flatten(ash__tree_compiler *compiler, ash__tree_node *node);

#endif
