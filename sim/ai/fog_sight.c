/* fog_sight.c: starts from a viewer's disc, and takes out the shadow of each run of higher ground.
 *
 * The disc is cut into four quarters. In each, a cell is `depth` ahead and `side` across, and it is
 * hidden when the line to it passes, at some lesser or equal depth, within half a cell of a higher
 * cell's middle, or between two higher cells that touch at a corner. All of it is in integers. */
#include "sim/ai/fog_private.h"

typedef struct quarter {
    const ash__ground *ground;
    const uint8_t *heights;
    const ash__view *view;
    uint64_t eye;
    ash_cell ahead;
    ash_cell across;
    uint64_t *rows;
} quarter;

/* Returns the bits from `first` to `last`, both within 0 to 62. */
static uint64_t bit_range(int32_t first, int32_t last) {
    return (UINT64_C(2) << last) - (UINT64_C(1) << first);
}

static void draw_disc(const ash__ground *ground, const ash__view *view, uint64_t *rows) {
    const int32_t radius = view->radius;
    const int32_t room_right = (int32_t)ground->terrain.width - 1 - view->cell.x;
    const int32_t room_above = (int32_t)ground->terrain.height - 1 - view->cell.y;

    int32_t half = radius;
    for (int32_t dy = 0; dy <= radius; dy++) {
        while (half * half + dy * dy > radius * radius) {
            half--;
        }

        const uint64_t row =
            bit_range(radius - ASH_MIN(half, view->cell.x), radius + ASH_MIN(half, room_right));
        rows[radius + dy] = dy <= room_above ? row : 0;
        rows[radius - dy] = dy <= view->cell.y ? row : 0;
    }
}

static ash_cell offset_of(const quarter *part, int32_t depth, int32_t side) {
    return (ash_cell){part->ahead.x * depth + part->across.x * side,
                      part->ahead.y * depth + part->across.y * side};
}

/* Returns how many cells of the grid lie beyond the viewer's, in a straight direction. */
static int32_t room_towards(const quarter *part, int32_t dx, int32_t dy) {
    const int32_t at = dx != 0 ? part->view->cell.x : part->view->cell.y;
    const uint32_t size = dx != 0 ? part->ground->terrain.width : part->ground->terrain.height;

    return dx + dy > 0 ? (int32_t)size - 1 - at : at;
}

static int32_t divide_down(int32_t dividend, int32_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

/* Hides the cells from side `low` to `high` at one depth. */
static void hide(const quarter *part, int32_t depth, int32_t low, int32_t high) {
    const int32_t radius = part->view->radius;
    const ash_cell from = offset_of(part, depth, low);
    const ash_cell to = offset_of(part, depth, high);
    const uint64_t columns =
        bit_range(radius + ASH_MIN(from.x, to.x), radius + ASH_MAX(from.x, to.x));

    for (int32_t y = ASH_MIN(from.y, to.y); y <= ASH_MAX(from.y, to.y); y++) {
        part->rows[radius + y] &= ~columns;
    }
}

/* One edge of a shadow, as the sides that it moves outwards for each step of depth. */
typedef struct slope {
    int32_t sides;
    int32_t steps;
} slope;

/* The edge beyond the cell at `side`. It is `joined` when a higher cell one step nearer touches
 * that one by a corner, and then it reaches out to that cell's shadow. */
static slope edge_beyond(int32_t depth, int32_t side, bool joined) {
    return (slope){2 * side + 1, ASH_MAX(2 * (depth - joined), 1)};
}

/* Hides a run at this depth, and everything behind it. */
static void cast_shadow(const quarter *part, int32_t depth, slope before, slope after) {
    for (int32_t behind = depth; behind <= part->view->radius; behind++) {
        const int32_t low = -divide_down(before.sides * behind, before.steps);
        const int32_t high = divide_down(after.sides * behind, after.steps);

        hide(part, behind, ASH_MAX(low, -behind), ASH_MIN(high, behind));
    }
}

static void shade_quarter(const quarter *part) {
    const int32_t width = (int32_t)part->ground->terrain.width;
    const int32_t stride = part->across.y * width + part->across.x;
    const int32_t deepest =
        ASH_MIN(part->view->radius, room_towards(part, part->ahead.x, part->ahead.y));
    const int32_t room_before = room_towards(part, -part->across.x, -part->across.y);
    const int32_t room_after = room_towards(part, part->across.x, part->across.y);
    const uint8_t *line = part->heights + ash__ground_index(part->ground, part->view->cell);

    for (int32_t depth = 1; depth <= deepest; depth++) {
        const int32_t end = ASH_MIN(depth, room_after);
        const uint8_t *nearer = line;
        line += part->ahead.y * width + part->ahead.x;

        for (int32_t side = -ASH_MIN(depth, room_before); side <= end; side++) {
            const int32_t first = side;
            while (side <= end && line[side * stride] > part->eye) {
                side++;
            }
            if (side == first) {
                continue;
            }

            const bool joined_before =
                first <= 0 && first > -room_before && nearer[(first - 1) * stride] > part->eye;
            const bool joined_after =
                side > 0 && side <= room_after && nearer[side * stride] > part->eye;
            cast_shadow(part, depth, edge_beyond(depth, -first, joined_before),
                        edge_beyond(depth, side - 1, joined_after));
        }
    }
}

void ash__cast_sight(const ash__ground *ground, const uint8_t *heights, const ash__view *view,
                     uint64_t *rows) {
    draw_disc(ground, view, rows);
    if (!heights) {
        return;
    }

    const uint64_t eye = (uint64_t)heights[ash__ground_index(ground, view->cell)] + view->elevation;
    for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
        const ash_cell ahead = ash__step((ash_cell){0, 0}, direction, 1);
        shade_quarter(&(quarter){ground, heights, view, eye, ahead, {-ahead.y, ahead.x}, rows});
    }
}
