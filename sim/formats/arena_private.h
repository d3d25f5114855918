/* arena_private.h: an object that owns all the memory obtained for it, and frees it in one call.
 * So a reader or a compiler needs no list of what to release, and no cleanup after a failure. */
#ifndef ASH_ARENA_PRIVATE_H
#define ASH_ARENA_PRIVATE_H

#include "ecs/support.h"

/* Returns a zeroed object of `size` bytes that is also an arena, or NULL when out of memory. */
void *ash__arena_create(const ash_allocator *parent, uint64_t size, ash_error *err);

/* What this allocator gives is freed with the object. A block may also be released earlier, and
 * then goes straight back to the parent, so a list that grows wastes nothing. */
const ash_allocator *ash__arena_allocator(void *object);

/* Accepts NULL. */
void ash__arena_destroy(void *object);

#endif
