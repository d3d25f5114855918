/* spatial.c: a counting sort of points into square cells. The plane is wrapped onto a table that is
 * sized by the number of points, so a far outlier costs nothing, and the cells of a row are one
 * stretch of the sorted array. A distance test sheds the points that merely wrap onto an area. */
#include "sim/ai/spatial.h"

#include "ecs/support.h"
#include "sim/base/maths.h"

enum { LEAST_SIDE = 8, CELLS_A_POINT = 2 };

struct ash_spatial {
    ash_allocator allocator;
    float cells_a_unit;
    uint32_t side; /* Of the table: a power of two, or 0 when it is not built. */
    ASH_LIST(ash_spatial_point) added;
    ASH_LIST(ash_spatial_point) sorted;
    ASH_LIST(uint32_t) starts; /* Where each cell's points start, and where the last one's end. */
};

ash_spatial *ash_spatial_create(const ash_spatial_desc *desc, ash_error *err) {
    const ash_spatial_desc settings = desc ? *desc : (ash_spatial_desc){0};
    ash_spatial *grid = ash_obtain(&settings.allocator, 1, sizeof *grid);
    if (!grid) {
        (void)ash_no_memory(err);
        return NULL;
    }

    grid->allocator = settings.allocator;
    return grid;
}

void ash_spatial_destroy(ash_spatial *grid) {
    if (grid) {
        const ash_allocator allocator = grid->allocator;
        ash_list_release(&allocator, &grid->added);
        ash_list_release(&allocator, &grid->sorted);
        ash_list_release(&allocator, &grid->starts);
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

ash_status ash_spatial_build(ash_spatial *grid, float cell_size) {
    if (!(cell_size > 0)) {
        return ASH_INVALID;
    }

    const uint32_t count = grid->added.count;
    uint32_t side = LEAST_SIDE;
    while (side * side < count * CELLS_A_POINT) {
        side *= 2;
    }

    const uint32_t cells = side * side;
    if (!ash_list_reserve(&grid->allocator, &grid->sorted, count) ||
        !ash_list_reserve(&grid->allocator, &grid->starts, cells + 1)) {
        return ASH_NO_MEMORY;
    }
    grid->side = side;
    grid->cells_a_unit = ash_clamp(1 / cell_size, FLT_MIN, FLT_MAX);

    /* Count, sum to each cell's end, and fill backwards, which leaves each cell's start. */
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
    return ASH_OK;
}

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

static float distance_squared(const ash_spatial_area *area, const ash_spatial_point *point) {
    const float dx = point->x - area->x;
    const float dy = point->y - area->y;

    return dx * dx + dy * dy;
}

static bool on_layers(const ash_spatial_area *area, const ash_spatial_point *point) {
    return area->layers == 0 || (area->layers & point->layers) != 0;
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
            const bool inside = distance_squared(area, point) <= reach;
            const bool wanted = on_layers(area, point);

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

static const ash_spatial_point *nearest_in(const ash_spatial *grid, const ash_spatial_area *area) {
    const ash_spatial_point *nearest = NULL;
    float reach = area->radius * area->radius;

    for (sweep over = sweep_of(grid, area); next_stretch(grid, &over);) {
        for (uint32_t i = over.at; i < over.end; i++) {
            const ash_spatial_point *point = &grid->sorted.items[i];
            if (!on_layers(area, point)) {
                continue;
            }

            const float distance = distance_squared(area, point);

            /* Ties go by entity, so that the answer does not depend on the size of the cells. */
            const bool wins_tie = !nearest || point->entity.bits < nearest->entity.bits;
            if ((distance < reach || (distance == reach && wins_tie)) && accepted(area, point)) {
                nearest = point;
                reach = distance;
            }
        }
    }
    return nearest;
}

/* What is nearest in a smaller disc is nearest in the whole, so a wide search looks close by first,
 * and costs what lies nearer than its answer. */
const ash_spatial_point *ash_spatial_nearest(const ash_spatial *grid,
                                             const ash_spatial_area *area) {
    ash_spatial_area close = *area;

    for (uint32_t cells = 1; 4 * cells < grid->side && grid->side > LEAST_SIDE; cells *= 2) {
        close.radius = (float)cells / grid->cells_a_unit;
        if (!(2 * close.radius < area->radius)) {
            break;
        }

        const ash_spatial_point *nearest = nearest_in(grid, &close);
        if (nearest) {
            return nearest;
        }
    }
    return nearest_in(grid, area);
}
