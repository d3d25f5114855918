/* compile.h: from the bytes of a tree asset to a program. */
#ifndef ASH_TREE_COMPILE_H
#define ASH_TREE_COMPILE_H

#include "sim/ai/tree/keys.h"

/* Returns NULL on failure. Of the compiler, give `err`, and any of `hosts`, `is_part` and `report`.
 * Destroying the arena of its syntax tree frees the program. */
ash__tree_program *ash__tree_compile(const ash_allocator *allocator, const ash_asset_desc *source,
                                     ash__tree_compiler compiler);

/* Returns the built-in type of that name in any of the formats, or NULL. */
const ash__tree_impl *ash__tree_builtin_find(const char *name, uint32_t formats);

#endif
