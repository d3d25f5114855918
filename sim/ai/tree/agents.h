/* agents.h: what the tree module keeps beside a world. */
#ifndef ASH_TREE_AGENTS_H
#define ASH_TREE_AGENTS_H

#include "sim/ai/tree/compile.h"
#include "sim/base/program_cache_private.h"

typedef struct ash__trees {
    ash_tree_desc settings;
    ash__tree_arena *arena; /* Holds the hosts. */
    ash_registry hosts;     /* Of ash__tree_host. */
    ash__program_cache programs;
    ash_query_desc agents; /* With an optional term for each column that a type asks for. */
    ash_query query;
} ash__trees;

/* Returns the world's program for the asset, compiled now if need be, or NULL. */
const ash__tree_program *ash__tree_program_of(const ash_world *world, ash_asset tree,
                                              ash_error *err);

#endif
