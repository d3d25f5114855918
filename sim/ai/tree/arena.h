/* arena.h: the memory that a tree's parts live in, and the tables of names that are kept there. */
#ifndef ASH_TREE_ARENA_H
#define ASH_TREE_ARENA_H

#include "ecs/support.h"

/* Zeroed blocks that are all released together. */
typedef struct ash__tree_arena {
    ash_allocator allocator; /* Draws on the arena, so lists and registries need no release. */
    ash_allocator parent;
    size_t owner_size;
    struct ash__tree_chunk *chunk;
} ash__tree_arena;

/* Returns a zeroed struct of `size` bytes whose first member is its own arena, or NULL. */
void *ash__tree_arena_create(const ash_allocator *parent, size_t size, ash_error *err);

/* Frees that struct too. Accepts NULL. */
void ash__tree_arena_destroy(ash__tree_arena *arena);

/* These return NULL when out of memory. The copy ends with a NUL. */
void *ash__tree_obtain(ash__tree_arena *arena, size_t count, size_t size);
char *ash__tree_copy(ash__tree_arena *arena, const char *text, size_t length);

/* As ash_registry_add and ash_registry_find, except that a later value replaces an earlier one. */
ash_status ash__tree_bind(ash__tree_arena *arena, ash_registry *names, const char *name,
                          void *value, ash_error *err);
void *ash__tree_lookup(const ash_registry *names, const char *name, const char *what,
                       ash_error *err);

#endif
