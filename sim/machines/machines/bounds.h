/* bounds.h: axis-aligned boxes, and a bounding volume hierarchy (BVH) over a list of them. */
#ifndef ASH_MACHINES_BOUNDS_H
#define ASH_MACHINES_BOUNDS_H

#include "ecs/support.h"
#include "sim/base/maths.h"

typedef struct ash__bounds {
    float low[3];
    float high[3];
} ash__bounds;

/* Meets nothing, and leaves a box that includes it as it was. */
static const ash__bounds ash__no_bounds = {{INFINITY, INFINITY, INFINITY},
                                           {-INFINITY, -INFINITY, -INFINITY}};

static inline ash__bounds ash__bounds_around(ash_vec3 centre, float reach) {
    return (ash__bounds){{centre.x - reach, centre.y - reach, centre.z - reach},
                         {centre.x + reach, centre.y + reach, centre.z + reach}};
}

static inline void ash__bounds_include(ash__bounds *bounds, const ash__bounds *other) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        bounds->low[axis] = ASH_MIN(bounds->low[axis], other->low[axis]);
        bounds->high[axis] = ASH_MAX(bounds->high[axis], other->high[axis]);
    }
}

/* False where either has a NaN. */
static ASH__HOT bool ash__bounds_meet(const ash__bounds *a, const ash__bounds *b) {
    bool meet = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        meet &= a->low[axis] <= b->high[axis];
        meet &= b->low[axis] <= a->high[axis];
    }
    return meet;
}

/* Returns the place of a box on a Z-order curve through `all`, which keeps near things together. */
static inline uint32_t ash__morton_code(const ash__bounds *box, const ash__bounds *all) {
    const float top = 1023;
    const float side = ASH_MAX(all->high[0] - all->low[0],
                               ASH_MAX(all->high[1] - all->low[1], all->high[2] - all->low[2]));
    uint32_t place = 0;

    for (uint32_t axis = 0; axis < 3; axis++) {
        const float share = side > 0 ? (box->low[axis] - all->low[axis]) / side : 0;
        uint32_t bits = (uint32_t)ash_clamp(share * top, 0, top);

        /* Spreads the bits out to every third place. */
        bits = (bits | bits << 16) & 0x030000ffU;
        bits = (bits | bits << 8) & 0x0300f00fU;
        bits = (bits | bits << 4) & 0x030c30c3U;
        bits = (bits | bits << 2) & 0x09249249U;
        place |= bits << axis;
    }
    return place;
}

/* For ash_sort, on uint64_t. */
static inline int ash__compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

enum { ASH__LEAF_ITEMS = 4 };

/* A complete binary tree in an array: node 1 is the root, node n has the children 2n and 2n + 1,
 * and the leaves start at `leaf_count`. They take the items in order, so the tree is only as good
 * as that order is at keeping near things together. */
typedef struct ash__bvh {
    ASH_LIST(ash__bounds) nodes;
    uint32_t leaf_count;
} ash__bvh;

/* Empties the tree and sizes it for `count` items. Returns false when out of memory. */
static inline bool ash__bvh_reset(const ash_allocator *allocator, ash__bvh *tree, uint32_t count) {
    tree->leaf_count = 1;
    while (tree->leaf_count * ASH__LEAF_ITEMS < count) {
        tree->leaf_count *= 2;
    }
    if (!ash_list_reserve(allocator, &tree->nodes, 2 * (size_t)tree->leaf_count)) {
        return false;
    }

    for (uint32_t node = 0; node < 2 * tree->leaf_count; node++) {
        tree->nodes.items[node] = ash__no_bounds;
    }
    return true;
}

static inline void ash__bvh_add(ash__bvh *tree, uint32_t item, ash__bounds bounds) {
    ash__bounds_include(&tree->nodes.items[tree->leaf_count + item / ASH__LEAF_ITEMS], &bounds);
}

/* Computes the inner nodes, once every item has been added. */
static inline void ash__bvh_refit(ash__bvh *tree) {
    for (uint32_t node = 2 * tree->leaf_count - 1; node > 1; node--) {
        ash__bounds_include(&tree->nodes.items[node / 2], &tree->nodes.items[node]);
    }
}

#endif
