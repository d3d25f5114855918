/* arena.h: an allocator that remembers its blocks, so that their owner releases them all with one
 * call. A block may still be released by itself, as a list does when it grows. */
#ifndef ASH_ARENA_H
#define ASH_ARENA_H

#include "support.h"

typedef struct ash__arena {
    ash_allocator allocator; /* Obtains from the arena. */
    ash_allocator parent;
    struct ash__arena_block *first;
} ash__arena;

/* Returns the arena's allocator, which points to it, so the arena must not move. */
const ash_allocator *ash__arena_init(ash__arena *arena, const ash_allocator *parent);

/* Releases every block. It may be called twice, or on an arena that is all zero. */
void ash__arena_release(ash__arena *arena);

/* Returns a zeroed object of `size` bytes with an arena of its own, or NULL when out of memory. So
 * a reader or a compiler needs no list of what to release, and no cleanup after a failure. */
void *ash__arena_create(const ash_allocator *parent, uint64_t size, ash_error *err);
const ash_allocator *ash__arena_allocator(void *object);

/* Releases the object and every block of its arena. Accepts NULL. */
void ash__arena_destroy(void *object);

#endif
