/* arena.c: a bump allocator over a chain of chunks. Nothing is freed before the whole arena, so a
 * loader that fails halfway has nothing to unwind. */
#include "sim/ai/tree/arena.h"

enum { CHUNK_CELLS = 128 };

/* The unit of a chunk, aligned as ash_obtain promises. */
typedef struct cell {
    _Alignas(16) unsigned char bytes[16];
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
        chunk = ash_obtain(&arena->parent, 1, chunk_size(capacity));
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

static void *obtain_block(void *arena, size_t size, size_t align) {
    (void)align;
    return ash__tree_obtain(arena, size, 1);
}

static void keep_block(void *arena, void *block, size_t size, size_t align) {
    (void)arena;
    (void)block;
    (void)size;
    (void)align;
}

void *ash__tree_arena_create(const ash_allocator *parent, size_t size, ash_error *err) {
    ash__tree_arena *arena = ash_obtain(parent, 1, size);
    if (!arena) {
        (void)ash_no_memory(err);
        return NULL;
    }

    arena->allocator = (ash_allocator){obtain_block, keep_block, arena};
    arena->parent = parent ? *parent : (ash_allocator){0};
    arena->owner_size = size;
    return arena;
}

void ash__tree_arena_destroy(ash__tree_arena *arena) {
    if (!arena) {
        return;
    }

    const ash_allocator parent = arena->parent;
    while (arena->chunk) {
        struct ash__tree_chunk *chunk = arena->chunk;
        arena->chunk = chunk->previous;
        ash_release(&parent, chunk, 1, chunk_size(chunk->capacity));
    }
    ash_release(&parent, arena, 1, arena->owner_size);
}

/* ---- Names. A registry's item cannot be replaced, so each is a box that holds the value. ---- */

ash_status ash__tree_bind(ash__tree_arena *arena, ash_registry *names, const char *name,
                          void *value, ash_error *err) {
    void **box = ash_registry_find(names, name, "name", NULL);
    if (!box) {
        box = ash__tree_obtain(arena, 1, sizeof *box);
        ASH_TRY(box ? ash_registry_add(&arena->allocator, names, name, box, "name", err)
                    : ash_no_memory(err));
    }

    *box = value;
    return ASH_OK;
}

void *ash__tree_lookup(const ash_registry *names, const char *name, const char *what,
                       ash_error *err) {
    void *const *box = ash_registry_find(names, name, what, err);
    return box ? *box : NULL;
}
