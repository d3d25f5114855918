/* spatial.c: two indexes of the same points, one for discs and one for the nearest.
 *
 * The cells are a counting sort. The plane is wrapped onto a table that is sized by the number of
 * points, so a far outlier costs nothing, and the cells of a row are one stretch of the sorted
 * array. A distance test sheds the points that merely wrap onto an area.
 *
 * The tree is a k-d tree. Each node knows the box, the layers and the lowest entity of the points
 * under it, so a search skips what is too far, unwanted, or bound to lose a tie. */
#include "sim/ai/spatial.h"

#include "ecs/support.h"
#include "sim/base/maths.h"

enum { LEAST_SIDE = 8, CELLS_A_POINT = 2, POINTS_A_LEAF = 12 };

/* A point as the tree holds it: small, because building moves it once a level. */
typedef struct item {
    float at[2];
    const ash_spatial_point *point;
} item;

typedef struct box {
    float low[2];
    float high[2];
} box;

typedef struct node {
    box bounds;
    uint64_t layers;
    uint64_t lowest_entity;
    uint32_t first; /* A leaf's first item, or the first of a branch's two children. */
    uint32_t count; /* Of a leaf's items. A branch has 0. */
} node;

struct ash_spatial {
    ash_allocator allocator;
    bool short_range;

    float cells_a_unit;
    uint32_t side; /* Of the table: a power of two, or 0 when it is not built. */
    ASH_LIST(ash_spatial_point) added;
    ASH_LIST(ash_spatial_point) sorted;
    ASH_LIST(uint32_t) starts; /* Where each cell's points start, and where the last one's end. */

    ASH_LIST(item) items;
    ASH_LIST(node) nodes; /* The root is first. */
};

ash_spatial *ash_spatial_create(const ash_spatial_desc *desc, ash_error *err) {
    const ash_spatial_desc settings = desc ? *desc : (ash_spatial_desc){0};
    ash_spatial *grid = ash_obtain(&settings.allocator, 1, sizeof *grid);
    if (!grid) {
        (void)ash_no_memory(err);
        return NULL;
    }

    grid->allocator = settings.allocator;
    grid->short_range = settings.short_range;
    return grid;
}

void ash_spatial_destroy(ash_spatial *grid) {
    if (grid) {
        const ash_allocator allocator = grid->allocator;
        ash_list_release(&allocator, &grid->added);
        ash_list_release(&allocator, &grid->sorted);
        ash_list_release(&allocator, &grid->starts);
        ash_list_release(&allocator, &grid->items);
        ash_list_release(&allocator, &grid->nodes);
        ash_release(&allocator, grid, 1, sizeof *grid);
    }
}

void ash_spatial_clear(ash_spatial *grid) {
    grid->added.count = 0;
    grid->side = 0;
}

ash_status ash_spatial_add(ash_spatial *grid, const ash_spatial_point *point) {
    if (grid->added.count == ASH_MAX_SPATIAL_POINTS) {
        return ASH_LIMIT;
    }
    if (!ash_list_push(&grid->allocator, &grid->added, *point)) {
        return ASH_NO_MEMORY;
    }

    grid->side = 0;
    return ASH_OK;
}

/* ---- Building ---- */

/* Returns the unwrapped column or row of a coordinate. The clamp keeps the cast defined, and the
 * floor is done by hand because floorf is a call on baseline x86-64. */
static int32_t line_of(const ash_spatial *grid, float coordinate) {
    const float scaled = ash_clamp(coordinate * grid->cells_a_unit, -1e9F, 1e9F);
    const int32_t whole = (int32_t)scaled;

    return whole - ((float)whole > scaled);
}

static ASH__HOT uint32_t cell_of(const ash_spatial *grid, const ash_spatial_point *point) {
    const uint32_t wrap = grid->side - 1;

    return ((uint32_t)line_of(grid, point->y) & wrap) * grid->side +
           ((uint32_t)line_of(grid, point->x) & wrap);
}

/* Counts, sums to each cell's end, and fills backwards, which leaves each cell's start. */
static void sort_into_cells(ash_spatial *grid) {
    const uint32_t count = grid->added.count;
    const uint32_t cells = grid->side * grid->side;

    uint32_t *starts = grid->starts.items;
    memset(starts, 0, ((size_t)cells + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        ASH__PREFETCH(&grid->sorted.items[i]); /* It is about to be written in no order. */
        starts[cell_of(grid, &grid->added.items[i])]++;
    }

    uint32_t total = 0;
    for (uint32_t cell = 0; cell <= cells; cell++) {
        total += starts[cell];
        starts[cell] = total;
    }

    for (uint32_t i = count; i-- > 0;) {
        const ash_spatial_point *point = &grid->added.items[i];
        grid->sorted.items[--starts[cell_of(grid, point)]] = *point;
    }
}

static box box_of(const item *items, uint32_t count) {
    box bounds = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t axis = 0; axis < 2; axis++) {
            bounds.low[axis] = ASH_MIN(bounds.low[axis], items[i].at[axis]);
            bounds.high[axis] = ASH_MAX(bounds.high[axis], items[i].at[axis]);
        }
    }
    return bounds;
}

static float width_of(const box *bounds, uint32_t axis) {
    return bounds->high[axis] > bounds->low[axis] ? bounds->high[axis] - bounds->low[axis] : 0;
}

/* One step of a partition. It swaps either way, because a branch here would be unpredictable. */
static ASH__HOT uint32_t sift(item *items, uint32_t at, uint32_t lower, bool is_lower) {
    const item moved = items[at];

    items[at] = items[lower];
    items[lower] = moved;
    return lower + is_lower;
}

static uint32_t split_by_place(item *items, uint32_t count, const box *bounds, uint32_t axis) {
    const float low = bounds->low[axis];
    const float high = bounds->high[axis];

    /* Both sides must get a point, though the ends be infinite or one step of a float apart. */
    const float middle = ASH_MIN(low / 2 + high / 2, FLT_MAX);
    const float cut = middle >= low && middle < high ? middle : low;

    uint32_t lower = 0;
    for (uint32_t i = 0; i < count; i++) {
        lower = sift(items, i, lower, items[i].at[axis] <= cut);
    }
    return lower;
}

static uint32_t split_by_entity(item *items, uint32_t count) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (uint32_t i = 0; i < count; i++) {
        low = ASH_MIN(low, items[i].point->entity.bits);
        high = ASH_MAX(high, items[i].point->entity.bits);
    }

    uint32_t lower = 0;
    for (uint32_t i = 0; i < count; i++) {
        lower = sift(items, i, lower, items[i].point->entity.bits <= low + (high - low) / 2);
    }
    return lower;
}

/* Halves the longer side of the box, which keeps boxes square and parts armies early. A crowd on
 * one spot is halved by entity. Returns the size of the first part: `count` if there is no other.
 */
static uint32_t split(item *items, uint32_t count, const box *bounds) {
    const uint32_t axis = width_of(bounds, 1) > width_of(bounds, 0);

    return width_of(bounds, axis) > 0 ? split_by_place(items, count, bounds, axis)
                                      : split_by_entity(items, count);
}

/* Makes the node over a stretch of the items. A float can be halved only so often, which bounds
 * the depth. */
static void grow(ash_spatial *grid, node *made, uint32_t first, uint32_t count) {
    item *items = &grid->items.items[first];
    *made = (node){box_of(items, count), 0, UINT64_MAX, first, count};

    const uint32_t lower = count > POINTS_A_LEAF ? split(items, count, &made->bounds) : count;
    if (lower == count) {
        for (uint32_t i = 0; i < count; i++) {
            made->layers |= items[i].point->layers;
            made->lowest_entity = ASH_MIN(made->lowest_entity, items[i].point->entity.bits);
        }
        return;
    }

    node *children = &grid->nodes.items[grid->nodes.count];
    made->first = grid->nodes.count;
    made->count = 0;
    grid->nodes.count += 2;

    grow(grid, &children[0], first, lower);
    grow(grid, &children[1], first + lower, count - lower);
    made->layers = children[0].layers | children[1].layers;
    made->lowest_entity = ASH_MIN(children[0].lowest_entity, children[1].lowest_entity);
}

/* A point that is not a number is near nothing, and fits no box. */
static void plant_tree(ash_spatial *grid) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < grid->added.count; i++) {
        const ash_spatial_point *point = &grid->added.items[i];
        grid->items.items[count] = (item){{point->x, point->y}, point};
        count += !isnan(point->x) && !isnan(point->y);
    }

    grid->nodes.count = count > 0;
    if (count > 0) {
        grow(grid, grid->nodes.items, 0, count);
    }
}

ash_status ash_spatial_build(ash_spatial *grid, float cell_size) {
    if (!(cell_size > 0)) {
        return ASH_INVALID;
    }

    const uint32_t count = grid->added.count;
    const uint32_t in_tree = grid->short_range ? 0 : count;
    uint32_t side = LEAST_SIDE;
    while (side * side < count * CELLS_A_POINT) {
        side *= 2;
    }

    if (!ash_list_reserve(&grid->allocator, &grid->sorted, count) ||
        !ash_list_reserve(&grid->allocator, &grid->starts, side * side + 1) ||
        !ash_list_reserve(&grid->allocator, &grid->items, in_tree) ||
        !ash_list_reserve(&grid->allocator, &grid->nodes, (size_t)2 * in_tree)) {
        return ASH_NO_MEMORY;
    }
    grid->side = side;
    grid->cells_a_unit = ash_clamp(1 / cell_size, FLT_MIN, FLT_MAX);

    sort_into_cells(grid);
    if (!grid->short_range) {
        plant_tree(grid);
    }
    return ASH_OK;
}

/* ---- The points in a disc ---- */

/* Hands out the stretches of the sorted points that may lie in an area. */
typedef struct sweep {
    uint32_t first_column;
    uint32_t columns;
    uint32_t row;
    uint32_t rows_left;
    bool wrapped; /* The next stretch is the part of a row that is past the table's edge. */
    uint32_t at;
    uint32_t end;
} sweep;

/* An area wider than the table is cut to it, so that no point is met twice. */
static ASH__HOT sweep sweep_of(const ash_spatial *grid, const ash_spatial_area *area) {
    if (grid->side == 0 || !(area->radius >= 0)) {
        return (sweep){0};
    }

    const uint32_t left = (uint32_t)line_of(grid, area->x - area->radius);
    const uint32_t right = (uint32_t)line_of(grid, area->x + area->radius);
    const uint32_t bottom = (uint32_t)line_of(grid, area->y - area->radius);
    const uint32_t top = (uint32_t)line_of(grid, area->y + area->radius);

    return (sweep){.first_column = left & (grid->side - 1),
                   .columns = ASH_MIN(right - left + 1, grid->side),
                   .row = bottom,
                   .rows_left = ASH_MIN(top - bottom + 1, grid->side)};
}

static ASH__HOT bool next_stretch(const ash_spatial *grid, sweep *over) {
    if (over->rows_left == 0) {
        return false;
    }

    const uint32_t *starts = &grid->starts.items[(over->row & (grid->side - 1)) * grid->side];
    const uint32_t end = over->first_column + over->columns;
    over->at = starts[over->wrapped ? 0 : over->first_column];
    over->end = starts[over->wrapped ? end - grid->side : ASH_MIN(end, grid->side)];

    over->wrapped = !over->wrapped && end > grid->side;
    if (!over->wrapped) {
        over->row++;
        over->rows_left--;
    }
    return true;
}

static float distance_squared(const ash_spatial_area *area, float x, float y) {
    const float dx = x - area->x;
    const float dy = y - area->y;

    return dx * dx + dy * dy;
}

static bool on_layers(const ash_spatial_area *area, uint64_t layers) {
    return area->layers == 0 || (area->layers & layers) != 0;
}

static bool accepted(const ash_spatial_area *area, const ash_spatial_point *point) {
    return !area->accept || area->accept(area->user, point);
}

uint32_t ash_spatial_within(const ash_spatial *grid, const ash_spatial_area *area,
                            const ash_spatial_point **points, uint32_t capacity) {
    const float reach = area->radius * area->radius;
    uint32_t count = 0;

    for (sweep over = sweep_of(grid, area); count < capacity && next_stretch(grid, &over);) {
        for (uint32_t i = over.at; i < over.end && count < capacity; i++) {
            const ash_spatial_point *point = &grid->sorted.items[i];
            const bool inside = distance_squared(area, point->x, point->y) <= reach;
            const bool wanted = on_layers(area, point->layers);

            /* In a crowd a branch on the distance is unpredictable, so write first and count. */
            points[count] = point;
            if (area->accept) {
                count += inside && wanted && accepted(area, point);
            } else {
                count += (uint32_t)inside & (uint32_t)wanted;
            }
        }
    }
    return count;
}

/* ---- The nearest point ---- */

typedef struct search {
    ash_spatial_area area;
    const ash_spatial_point *nearest;
    float reach; /* The square of the distance to `nearest`, or of the radius until there is one. */
} search;

/* Ties go by entity, so that the answer does not depend on the shape of the index. */
static bool wins_tie(const ash_spatial_point *point, const ash_spatial_point *nearest) {
    return !nearest || point->entity.bits < nearest->entity.bits ||
           (point->entity.bits == nearest->entity.bits && point < nearest);
}

static ASH__HOT void offer(search *best, const ash_spatial_point *point, float distance) {
    if (distance <= best->reach && on_layers(&best->area, point->layers) &&
        (distance < best->reach || wins_tie(point, best->nearest)) &&
        accepted(&best->area, point)) {
        best->nearest = point;
        best->reach = distance;
    }
}

static void search_cells(const ash_spatial *grid, search *best) {
    for (sweep over = sweep_of(grid, &best->area); next_stretch(grid, &over);) {
        for (uint32_t i = over.at; i < over.end; i++) {
            const ash_spatial_point *point = &grid->sorted.items[i];
            if (on_layers(&best->area, point->layers)) {
                offer(best, point, distance_squared(&best->area, point->x, point->y));
            }
        }
    }
}

/* This is rounded as the distance to a point is, so it never exceeds that of one in the box. */
static ASH__HOT float distance_to_box(const ash_spatial_area *area, const box *bounds) {
    const float x = ASH_MAX(bounds->low[0], area->x);
    const float y = ASH_MAX(bounds->low[1], area->y);

    return distance_squared(area, ASH_MIN(bounds->high[0], x), ASH_MIN(bounds->high[1], y));
}

static ASH__HOT bool may_improve(const search *best, const node *under, float distance) {
    if (distance > best->reach || !on_layers(&best->area, under->layers)) {
        return false;
    }
    return distance != best->reach || !best->nearest ||
           under->lowest_entity <= best->nearest->entity.bits;
}

/* Takes the nearer child first, since what it finds usually rules out the other. */
static void search_tree(const ash_spatial *grid, const node *under, search *best) {
    while (under->count == 0) {
        const node *children = &grid->nodes.items[under->first];
        const float to_first = distance_to_box(&best->area, &children[0].bounds);
        const float to_second = distance_to_box(&best->area, &children[1].bounds);
        const bool swapped = to_second < to_first;
        const node *nearer = &children[swapped];

        if (may_improve(best, nearer, swapped ? to_second : to_first)) {
            search_tree(grid, nearer, best);
        }

        under = &children[!swapped];
        if (!may_improve(best, under, swapped ? to_first : to_second)) {
            return;
        }
    }

    const item *items = &grid->items.items[under->first];
    for (uint32_t i = 0; i < under->count; i++) {
        offer(best, items[i].point, distance_squared(&best->area, items[i].at[0], items[i].at[1]));
    }
}

const ash_spatial_point *ash_spatial_nearest(const ash_spatial *grid,
                                             const ash_spatial_area *area) {
    if (grid->side == 0 || !(area->radius >= 0) || isnan(area->x) || isnan(area->y)) {
        return NULL;
    }

    search best = {.area = *area, .reach = area->radius * area->radius};
    if (grid->nodes.count > 0) {
        search_tree(grid, grid->nodes.items, &best);
    } else {
        search_cells(grid, &best);
    }
    return best.nearest;
}
