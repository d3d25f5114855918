/* heap.h: a binary heap in the caller's array. No item comes before its parent, so items[0]
 * is the next to leave. It is all inline, so a constant `size` and `before` cost nothing. */
#ifndef ASH_HEAP_H
#define ASH_HEAP_H

#include "support.h"

/* A view of the array, made afresh for each call. Where `before` leaves no ties, the order in which
 * items leave does not depend on the order in which they came. */
typedef struct ash__heap {
    void *items;
    uint32_t *count;
    size_t size;
    bool (*before)(const void *user, const void *first, const void *second);
    const void *user;
} ash__heap;

static ASH__HOT void *ash__heap_at(ash__heap heap, uint32_t index) {
    return (char *)heap.items + index * heap.size;
}

/* Adds a copy of `item`. The array has room for it. */
static ASH__HOT void ash__heap_push(ash__heap heap, const void *item) {
    uint32_t at = (*heap.count)++;

    while (at > 0 && heap.before(heap.user, item, ash__heap_at(heap, (at - 1) / 2))) {
        memcpy(ash__heap_at(heap, at), ash__heap_at(heap, (at - 1) / 2), heap.size);
        at = (at - 1) / 2;
    }
    memcpy(ash__heap_at(heap, at), item, heap.size);
}

/* Overwrites items[at] with `item`, which lies outside the heap, and moves it down to its place.
 * Doing so with a copy of each item from count / 2 down to 0 turns any array into a heap. */
static ASH__HOT void ash__heap_sift_down(ash__heap heap, uint32_t at, const void *item) {
    const uint32_t count = *heap.count;

    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count) {
            child +=
                heap.before(heap.user, ash__heap_at(heap, child + 1), ash__heap_at(heap, child));
        }
        if (!heap.before(heap.user, ash__heap_at(heap, child), item)) {
            break;
        }
        memcpy(ash__heap_at(heap, at), ash__heap_at(heap, child), heap.size);
    }
    memcpy(ash__heap_at(heap, at), item, heap.size);
}

/* Removes items[0], which the caller has read. */
static ASH__HOT void ash__heap_pop(ash__heap heap) {
    if (--*heap.count > 0) {
        ash__heap_sift_down(heap, 0, ash__heap_at(heap, *heap.count));
    }
}

#endif
