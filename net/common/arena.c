/* arena.c: links each block to its arena through a header in front of it. */
#include "net/common/arena.h"

/* A power of two, so that the larger of it and an alignment is a multiple of both. */
enum { HEADER_SIZE = 32 };

typedef struct ash__arena_block {
    struct ash__arena_block *next;
    struct ash__arena_block **link; /* What points to this block. */
    size_t size;                    /* These two are what the parent was asked for. */
    size_t align;
} header;

static void *obtain(void *user, size_t size, size_t align) {
    ash__arena *arena = user;
    const size_t offset = ASH_MAX(align, HEADER_SIZE);
    const header wanted = {arena->first, &arena->first, offset + size,
                           ASH_MAX(align, _Alignof(header))};

    header *added =
        wanted.size > size ? ash__obtain_aligned(&arena->parent, wanted.size, wanted.align) : NULL;
    if (!added) {
        return NULL;
    }

    *added = wanted;
    if (added->next) {
        added->next->link = &added->next;
    }
    arena->first = added;
    return (unsigned char *)added + offset;
}

static void release(void *user, void *block, size_t size, size_t align) {
    const ash__arena *arena = user;
    header *gone = (void *)((unsigned char *)block - ASH_MAX(align, HEADER_SIZE));
    (void)size;

    *gone->link = gone->next;
    if (gone->next) {
        gone->next->link = gone->link;
    }
    ash__release_aligned(&arena->parent, gone, gone->size, gone->align);
}

const ash_allocator *ash__arena_init(ash__arena *arena, const ash_allocator *parent) {
    *arena = (ash__arena){.allocator = {obtain, release, arena}, .parent = *parent};
    return &arena->allocator;
}

void ash__arena_release(ash__arena *arena) {
    while (arena->first) {
        header *gone = arena->first;
        arena->first = gone->next;
        ash__release_aligned(&arena->parent, gone, gone->size, gone->align);
    }
}
