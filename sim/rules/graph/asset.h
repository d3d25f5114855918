/* asset.h: from a graph's files to its asset, and from the asset to a program. */
#ifndef ASH_GRAPH_ASSET_H
#define ASH_GRAPH_ASSET_H

#include "sim/rules/graph/program.h"

/* As ash_graph_check and ash_graph_load, given the world's units. */
ash_status ash__graph_check(ash_world *world, const ash_registry *units, const ash_graph_file *file,
                            ash_error *err);
ash_asset ash__graph_load(ash_world *world, const ash_registry *units, const ash_graph_file *file,
                          ash_error *err);

/* `graph` is an asset of ash_graph_kind that the world holds. Returns NULL on failure. */
ash__graph_program *ash__graph_compile_asset(ash_world *world, const ash_registry *units,
                                             ash_asset graph, ash_error *err);

/* Destroys a decoded asset or a program, each of which is an arena. */
void ash__graph_release(const ash_allocator *allocator, void *arena);

#endif
