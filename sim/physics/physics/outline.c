/* outline.c: builds and shares outlines. At most one that is built has any one identity. */
#include "sim/physics/physics/outline.h"

/* Sizes the index and the clearance maps, and returns the words in one map. */
static size_t measure(ash__outline *outline, const ash__bounds *bounds) {
    ash__clearance *clearance = &outline->clearance;
    uint32_t cells[3];

    for (uint32_t axis = 0; axis < 3; axis++) {
        const float side = bounds->high[axis] - bounds->low[axis];

        outline->index.sides[axis] = (uint32_t)side / ASH__BRICK_SIDE;
        cells[axis] = (uint32_t)(side + 2 * ash__clearance_margin.at[axis]);
        clearance->last.at[axis] = (float)(cells[axis] - 1);
    }

    clearance->strides[0] = 1;
    clearance->strides[1] = (cells[0] + 63) / 64 * 64;
    clearance->strides[2] = clearance->strides[1] * cells[1];
    return (size_t)clearance->strides[2] / 64 * cells[2];
}

static void index_bricks(ash__outline *outline, const ash__grid *grid, uint32_t places) {
    const uint32_t *sides = outline->index.sides;
    uint32_t *bricks = outline->index_memory.items;

    for (uint32_t i = 0; i < places; i++) {
        bricks[i] = grid->brick_count;
    }
    for (uint32_t i = 0; i < grid->brick_count; i++) {
        const v4 at = v4_scale(ash__brick_corner(grid, i), 1.0F / (float)ASH__BRICK_SIDE);

        bricks[(uint32_t)at.at[0] +
               sides[0] * ((uint32_t)at.at[1] + sides[1] * (uint32_t)at.at[2])] = i;
    }
    outline->index.bricks = bricks;
}

/* Sets each bit that is `step` cells from a set one, along any axes. The margins keep the rows
 * apart. */
static void dilate(uint64_t *map, size_t words, const uint32_t strides[3], uint32_t step) {
    uint64_t before = 0;
    for (size_t i = 0; i + 1 < words; i++) {
        const uint64_t word = map[i];

        map[i] |= word << step | word >> step | before >> (64 - step) | map[i + 1] << (64 - step);
        before = word;
    }

    for (uint32_t axis = 1; axis < 3; axis++) {
        const size_t gap = (size_t)step * strides[axis] / 64;

        for (size_t i = 0; i + gap < words; i++) {
            map[i] |= map[i + gap];
        }
        for (size_t i = words - 1; i >= gap; i--) {
            map[i] |= map[i - gap];
        }
    }
}

static void map_clearance(ash__outline *outline, const ash__grid *grid, size_t words) {
    const uint32_t *strides = outline->clearance.strides;
    uint64_t *near = memset(outline->map_memory.items, 0, words * sizeof *near);
    uint64_t *far = near + words;

    for (uint32_t i = 0; i < grid->brick_count; i++) {
        const v4 at = v4_add(ash__brick_corner(grid, i), ash__clearance_margin);
        const uint32_t first =
            (uint32_t)at.at[0] + (uint32_t)at.at[1] * strides[1] + (uint32_t)at.at[2] * strides[2];
        uint64_t cells = grid->bricks[i].cells;

        for (uint32_t row = 0; cells; row++, cells >>= 4) {
            const uint32_t start = first + row % 4 * strides[1] + row / 4 * strides[2];
            near[start / 64] |= (cells & 15) << start % 64;
        }
    }

    dilate(near, words, strides, 1);
    memcpy(far, near, words * sizeof *far);
    dilate(far, words, strides, 3);
    outline->clearance.near = near;
    outline->clearance.far = far;
}

static bool build(const ash_allocator *allocator, ash__outline *outline,
                  const ash__source *source) {
    const uint32_t *sides = outline->index.sides;
    const size_t word_room = ash__room_for(measure(outline, &source->layout->grid.bounds));
    const size_t place_room = ash__room_for((size_t)sides[0] * sides[1] * sides[2]);
    const size_t words = measure(outline, &source->grid->bounds);
    const uint32_t places = sides[0] * sides[1] * sides[2];

    outline->identity = source->identity;
    outline->is_built =
        ash_list_reserve(allocator, &outline->index_memory, ASH_MAX(places, place_room)) &&
        ash_list_reserve(allocator, &outline->map_memory, 2 * ASH_MAX(words, word_room));
    if (outline->is_built) {
        index_bricks(outline, source->grid, places);
        map_clearance(outline, source->grid, words);
    }
    return outline->is_built;
}

/* Returns the source's outline, or NULL when out of memory. */
static ash__outline *find(const ash_allocator *allocator, ash__outlines *outlines,
                          const ash__source *source) {
    ash__outline *spare = NULL;

    for (uint32_t i = 0; i < outlines->count; i++) {
        ash__outline *outline = outlines->items[i];

        if (outline->is_built && outline->identity == source->identity) {
            return outline;
        }
        spare = outline->users == 0 ? outline : spare;
    }

    if (!spare) {
        spare = ash_obtain(allocator, 1, sizeof *spare);
        if (!spare || !ash_list_push(allocator, outlines, spare)) {
            ash_release(allocator, spare, 1, sizeof *spare);
            return NULL;
        }
    }
    return build(allocator, spare, source) ? spare : NULL;
}

bool ash__outline_take(const ash_allocator *allocator, ash__outlines *outlines,
                       const ash__source *source, ash__outline **held) {
    if (*held) {
        (*held)->users--;
    }

    *held = find(allocator, outlines, source);
    if (*held) {
        (*held)->users++;
    }
    return *held != NULL;
}

void ash__outlines_release(const ash_allocator *allocator, ash__outlines *outlines) {
    for (uint32_t i = 0; i < outlines->count; i++) {
        ash_list_release(allocator, &outlines->items[i]->index_memory);
        ash_list_release(allocator, &outlines->items[i]->map_memory);
        ash_release(allocator, outlines->items[i], 1, sizeof(ash__outline));
    }
    ash_list_release(allocator, outlines);
}
