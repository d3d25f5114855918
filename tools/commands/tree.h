/* tree.h: the dry run behind `ashlar tree`, for tests to call too. */
#ifndef TOOLS_TREE_H
#define TOOLS_TREE_H

#include "sim/ai/tree.h"

/* Adds the leaf <Scripted results="RRSF"/>, which returns its next letter on each tick and then
 * repeats the last. It appends its ticks and halts to `events`, which must outlive the world. */
ash_tree_type tree_scripted_type(ash_bytes *events);

/* Runs one agent on the tree, in a world of its own, and writes a line for each tick:
 * "3: a=F halt(c) -> F". A `tick_rate` of 0 means the default. Ashlar's own leaves are scripted
 * too, by `results`, which is NULL or as in "MoveTo=RRS,FireAt=F". */
ash_status tree_trace(const ash_tree_file *file, uint32_t ticks, uint32_t tick_rate,
                      const char *results, ash_sink sink, ash_error *err);

#endif
