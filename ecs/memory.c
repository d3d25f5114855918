/* memory.c: every allocation, and the lists, maps and sorting that are built on plain memory. */
#include "arena.h"

#include <stdlib.h>

/* What ash_obtain promises. malloc is only trusted with less. */
enum { STANDARD_ALIGN = 16, MALLOC_ALIGN = 2 * sizeof(void *) };

void *ash__obtain_aligned(const ash_allocator *allocator, size_t size, size_t align) {
    size = ASH_MAX(size, 1);
    if (allocator && allocator->obtain) {
        return allocator->obtain(allocator->user, size, align);
    }
    if (align <= MALLOC_ALIGN) {
        return malloc(size);
    }

    /* aligned_alloc is missing on Windows, so keep malloc's pointer just before the block. */
    unsigned char *whole = size <= SIZE_MAX - align ? malloc(size + align) : NULL;
    if (!whole) {
        return NULL;
    }
    unsigned char *block = whole + align - (uintptr_t)whole % align;
    memcpy(block - sizeof whole, &whole, sizeof whole);
    return block;
}

void ash__release_aligned(const ash_allocator *allocator, void *block, size_t size, size_t align) {
    if (!block) {
        return;
    }
    if (allocator && allocator->obtain) {
        if (allocator->release) {
            allocator->release(allocator->user, block, ASH_MAX(size, 1), align);
        }
        return;
    }

    if (align > MALLOC_ALIGN) {
        memcpy(&block, (unsigned char *)block - sizeof block, sizeof block);
    }
    free(block);
}

void *ash_obtain(const ash_allocator *allocator, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / size) {
        return NULL;
    }

    void *block = ash__obtain_aligned(allocator, count * size, STANDARD_ALIGN);
    return block ? memset(block, 0, count * size) : NULL;
}

void ash_release(const ash_allocator *allocator, const void *block, size_t count, size_t size) {
    void *owned;
    memcpy(&owned, &block, sizeof owned);
    ash__release_aligned(allocator, owned, count * size, STANDARD_ALIGN);
}

char *ash__copy_text(const ash_allocator *allocator, const char *text) {
    if (!text) {
        return NULL;
    }

    const size_t size = strlen(text) + 1;
    char *copy = ash_obtain(allocator, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void ash__release_text(const ash_allocator *allocator, const char *text) {
    if (text) {
        ash_release(allocator, text, strlen(text) + 1, 1);
    }
}

/* The hook has no realloc, so this always copies. It clears the new items, which some lists use up
 * to their capacity. */
bool ash_grow(const ash_allocator *allocator, void *items, uint32_t *capacity, size_t wanted,
              size_t size) {
    if (wanted > UINT32_MAX / 2) {
        return false;
    }

    const size_t doubled = ASH_MAX((size_t)*capacity * 2, 4);
    const size_t count = ASH_MAX(wanted, doubled);
    void *grown = ash_obtain(allocator, count, size);
    if (!grown) {
        return false;
    }

    void *old;
    memcpy(&old, items, sizeof old);
    if (old) {
        memcpy(grown, old, *capacity * size);
        ash_release(allocator, old, *capacity, size);
    }
    memcpy(items, &grown, sizeof grown);
    *capacity = (uint32_t)count;
    return true;
}

/* Linear probing. At most a quarter of the slots are in use, so most keys are at home. */
static struct ash__map_slot *slot_for(const ash__map *map, uint64_t key) {
    uint32_t at = ash__map_home(map, key);
    while (map->slots[at].key != key && map->slots[at].key != 0) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->slots[at];
}

static bool grow_map(const ash_allocator *allocator, ash__map *map) {
    ash__map grown = {NULL, map->count, ASH_MAX(map->capacity * 2, 16)};
    grown.slots = ash_obtain(allocator, grown.capacity, sizeof *grown.slots);
    if (!grown.slots) {
        return false;
    }

    for (uint32_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].key != 0) {
            *slot_for(&grown, map->slots[i].key) = map->slots[i];
        }
    }
    ash__map_release(allocator, map);
    *map = grown;
    return true;
}

bool ash__map_put(const ash_allocator *allocator, ash__map *map, uint64_t key, void *value) {
    if (map->count >= map->capacity / 4 && !grow_map(allocator, map)) {
        return false;
    }

    struct ash__map_slot *slot = slot_for(map, key);
    map->count += slot->key == 0;
    *slot = (struct ash__map_slot){key, value};
    return true;
}

void ash__map_remove(ash__map *map, uint64_t key) {
    if (!ash__map_get(map, key)) {
        return;
    }

    struct ash__map_slot *gap = slot_for(map, key);
    *gap = (struct ash__map_slot){0, NULL};
    map->count--;

    /* Whatever probed past the gap is placed again. */
    const uint32_t mask = map->capacity - 1;
    for (uint32_t at = (uint32_t)(gap - map->slots + 1) & mask; map->slots[at].key != 0;
         at = (at + 1) & mask) {
        const struct ash__map_slot moved = map->slots[at];
        map->slots[at] = (struct ash__map_slot){0, NULL};
        *slot_for(map, moved.key) = moved;
    }
}

void ash__map_release(const ash_allocator *allocator, ash__map *map) {
    ash_release(allocator, map->slots, map->capacity, sizeof *map->slots);
    *map = (ash__map){NULL, 0, 0};
}

void ash__swap(void *one, void *other, size_t size) {
    unsigned char *first = one;
    unsigned char *second = other;

    for (; size >= sizeof(uint32_t); size -= sizeof(uint32_t)) {
        uint32_t held;
        memcpy(&held, first, sizeof held);
        memcpy(first, second, sizeof held);
        memcpy(second, &held, sizeof held);
        first += sizeof held;
        second += sizeof held;
    }

    for (size_t i = 0; i < size; i++) {
        const unsigned char held = first[i];
        first[i] = second[i];
        second[i] = held;
    }
}

static void sift_down(unsigned char *heap, size_t root, size_t count, size_t size,
                      int (*compare)(const void *, const void *)) {
    for (size_t child = 2 * root + 1; child < count; root = child, child = 2 * root + 1) {
        if (child + 1 < count && compare(heap + child * size, heap + (child + 1) * size) < 0) {
            child++;
        }
        if (compare(heap + root * size, heap + child * size) >= 0) {
            return;
        }
        ash__swap(heap + root * size, heap + child * size, size);
    }
}

/* A heapsort, which needs no memory and no recursion. Most lists here are in order already, so that
 * is tried first. */
void ash_sort(void *items, size_t count, size_t size,
              int (*compare)(const void *first, const void *second)) {
    unsigned char *heap = items;

    size_t in_order = 1;
    while (in_order < count && compare(heap + (in_order - 1) * size, heap + in_order * size) <= 0) {
        in_order++;
    }
    if (in_order >= count) {
        return;
    }

    for (size_t root = count / 2; root-- > 0;) {
        sift_down(heap, root, count, size, compare);
    }
    for (size_t end = count - 1; end > 0; end--) {
        ash__swap(heap, heap + end * size, size);
        sift_down(heap, 0, end, size, compare);
    }
}

/* ---- Arenas. Each block comes from the parent by itself, behind a header that links it to the
 * arena, so memory limits and sanitizers still see every one. ---- */

/* A power of two, so that the larger of it and an alignment is a multiple of both. */
enum { ARENA_HEADER = 32 };

typedef struct ash__arena_block {
    struct ash__arena_block *next;
    struct ash__arena_block **link; /* What points to this block. */
    size_t size;                    /* These two are what the parent was asked for. */
    size_t align;
} arena_block;

static void *arena_obtain(void *user, size_t size, size_t align) {
    ash__arena *arena = user;
    const size_t offset = ASH_MAX(align, ARENA_HEADER);
    const arena_block wanted = {arena->first, &arena->first, offset + size,
                                ASH_MAX(align, _Alignof(arena_block))};

    arena_block *added =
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

static void arena_release(void *user, void *block, size_t size, size_t align) {
    const ash__arena *arena = user;
    arena_block *gone = (void *)((unsigned char *)block - ASH_MAX(align, ARENA_HEADER));
    (void)size;

    *gone->link = gone->next;
    if (gone->next) {
        gone->next->link = gone->link;
    }
    ash__release_aligned(&arena->parent, gone, gone->size, gone->align);
}

const ash_allocator *ash__arena_init(ash__arena *arena, const ash_allocator *parent) {
    *arena = (ash__arena){.allocator = {arena_obtain, arena_release, arena}, .parent = *parent};
    return &arena->allocator;
}

void ash__arena_release(ash__arena *arena) {
    while (arena->first) {
        arena_block *gone = arena->first;
        arena->first = gone->next;
        ash__release_aligned(&arena->parent, gone, gone->size, gone->align);
    }
}

/* What lies in front of an object that is an arena. */
typedef struct arena_owner {
    _Alignas(STANDARD_ALIGN) ash__arena arena;
    size_t size;
} arena_owner;

void *ash__arena_create(const ash_allocator *parent, uint64_t size, ash_error *err) {
    const size_t whole = sizeof(arena_owner) + (size_t)size;
    arena_owner *owner = size <= SIZE_MAX / 2 ? ash_obtain(parent, 1, whole) : NULL;
    if (!owner) {
        (void)ash_no_memory(err);
        return NULL;
    }

    owner->size = whole;
    (void)ash__arena_init(&owner->arena, parent);
    return owner + 1;
}

const ash_allocator *ash__arena_allocator(void *object) {
    return &((arena_owner *)object - 1)->arena.allocator;
}

void ash__arena_destroy(void *object) {
    if (object) {
        arena_owner *owner = (arena_owner *)object - 1;
        const ash_allocator parent = owner->arena.parent;

        ash__arena_release(&owner->arena);
        ash_release(&parent, owner, 1, owner->size);
    }
}
