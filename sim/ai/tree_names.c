/* tree_names.c: the arena that a tree's parts live in, and the map of names that is kept there. */
#include "sim/ai/tree_private.h"

enum { CHUNK_CELLS = 256 };

/* The unit of a chunk, aligned for anything that a tree stores. */
typedef union cell {
    void *pointer;
    uint64_t word;
    double number;
} cell;

struct ash__tree_chunk {
    struct ash__tree_chunk *previous;
    size_t used;
    size_t capacity;
    cell cells[];
};

static size_t chunk_size(size_t capacity) {
    return sizeof(struct ash__tree_chunk) + capacity * sizeof(cell);
}

void *ash__tree_obtain(ash__tree_arena *arena, size_t count, size_t size) {
    if (count > (SIZE_MAX / 2) / size) {
        return NULL;
    }

    const size_t cells = (count * size + sizeof(cell) - 1) / sizeof(cell);
    struct ash__tree_chunk *chunk = arena->chunk;
    if (!chunk || cells > chunk->capacity - chunk->used) {
        const size_t capacity = ASH_MAX(cells, (size_t)CHUNK_CELLS);
        chunk = ash_obtain(&arena->allocator, 1, chunk_size(capacity));
        if (!chunk) {
            return NULL;
        }
        chunk->previous = arena->chunk;
        chunk->capacity = capacity;
        arena->chunk = chunk;
    }

    chunk->used += cells;
    return &chunk->cells[chunk->used - cells];
}

char *ash__tree_copy(ash__tree_arena *arena, const char *text, size_t length) {
    char *copy = ash__tree_obtain(arena, length + 1, 1);
    if (copy && length > 0) {
        memcpy(copy, text, length);
    }
    return copy;
}

void ash__tree_arena_release(ash__tree_arena *arena) {
    /* The arena may itself lie in one of its chunks. */
    const ash_allocator allocator = arena->allocator;
    struct ash__tree_chunk *chunk = arena->chunk;
    arena->chunk = NULL;

    while (chunk) {
        struct ash__tree_chunk *previous = chunk->previous;
        ash_release(&allocator, chunk, 1, chunk_size(chunk->capacity));
        chunk = previous;
    }
}

/* Names with the same hash are chained, the newest first. */
typedef struct binding {
    const struct binding *next;
    const char *name;
    uint32_t scope;
    void *value;
} binding;

static uint64_t hash_of(uint32_t scope, const char *name) {
    return ash__hash_text(scope, name) | 1;
}

void *ash__tree_name_get(const ash__map *names, uint32_t scope, const char *name) {
    for (const binding *at = ash__map_get(names, hash_of(scope, name)); at; at = at->next) {
        if (at->scope == scope && strcmp(at->name, name) == 0) {
            return at->value;
        }
    }
    return NULL;
}

bool ash__tree_name_put(ash__tree_arena *arena, ash__map *names, uint32_t scope, const char *name,
                        void *value) {
    binding *added = ash__tree_obtain(arena, 1, sizeof *added);
    if (!added) {
        return false;
    }

    const uint64_t hash = hash_of(scope, name);
    *added = (binding){ash__map_get(names, hash), name, scope, value};
    return ash__map_put(&arena->allocator, names, hash, added);
}
