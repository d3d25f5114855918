/* arena.c: an arena is a ring of the blocks that it has given and not had back. Each comes from the
 * parent allocator by itself, so memory limits and sanitizers still see every one.
 *
 *     arena | object        padding | header | block        padding | header | block
 */
#include "sim/formats/arena_private.h"

typedef struct header {
    struct header *previous;
    struct header *next;
    size_t size;
    size_t align;
} header;

typedef struct arena {
    _Alignas(16) header ring; /* Its size is that of the arena and its object. */
    ash_allocator parent;
    ash_allocator own;
} arena;

/* Both are powers of two, so a block that starts this far in keeps its alignment. */
static size_t prefix_for(size_t align) {
    return ASH_MAX(align, sizeof(header));
}

static void *obtain(void *user, size_t size, size_t align) {
    arena *self = user;
    align = ASH_MAX(align, _Alignof(header));

    const size_t prefix = prefix_for(align);
    char *start =
        size <= SIZE_MAX - prefix ? ash__obtain_aligned(&self->parent, prefix + size, align) : NULL;
    if (!start) {
        return NULL;
    }

    header *added = (header *)(void *)(start + prefix) - 1;
    *added = (header){&self->ring, self->ring.next, prefix + size, align};
    added->previous->next = added;
    added->next->previous = added;
    return added + 1;
}

static void release(void *user, void *block, size_t size, size_t align) {
    const arena *self = user;
    const header gone = ((header *)block)[-1];
    (void)size;
    (void)align;

    gone.previous->next = gone.next;
    gone.next->previous = gone.previous;
    ash__release_aligned(&self->parent, (char *)block - prefix_for(gone.align), gone.size,
                         gone.align);
}

void *ash__arena_create(const ash_allocator *parent, uint64_t size, ash_error *err) {
    const size_t whole = sizeof(arena) + (size_t)size;
    arena *self = size <= SIZE_MAX / 2 ? ash_obtain(parent, 1, whole) : NULL;
    if (!self) {
        (void)ash_no_memory(err);
        return NULL;
    }

    *self = (arena){{&self->ring, &self->ring, whole, 0}, *parent, {obtain, release, self}};
    return self + 1;
}

const ash_allocator *ash__arena_allocator(void *object) {
    return &((arena *)object - 1)->own;
}

void ash__arena_destroy(void *object) {
    if (!object) {
        return;
    }

    arena *self = (arena *)object - 1;
    while (self->ring.next != &self->ring) {
        release(self, self->ring.next + 1, 0, 0);
    }

    const ash_allocator parent = self->parent;
    ash_release(&parent, self, 1, self->ring.size);
}
