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
            bit_range(radius - ASH__MIN(half, view->cell.x), radius + ASH__MIN(half, room_right));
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

static bool is_higher(const quarter *part, int32_t depth, int32_t side) {
    const ash_cell offset = offset_of(part, depth, side);
    const ash_cell cell = {part->view->cell.x + offset.x, part->view->cell.y + offset.y};

    return ash__ground_holds(part->ground, cell) &&
           part->heights[ash__ground_index(part->ground, cell)] > part->eye;
}

/* Returns the last side, at the depth `behind`, that a run which ends at `last` hides. That end is
 * `joined` when a higher cell one step nearer touches it by a corner, and the two shadows meet. */
static int32_t shadow_edge(int32_t depth, int32_t last, bool joined, int32_t behind) {
    const int32_t edge_depth = depth - joined;

    return edge_depth == 0 ? behind : divide_down((2 * last + 1) * behind, 2 * edge_depth);
}

/* Hides the run from `first` to `last` at this depth, and everything behind it. */
static void cast_shadow(const quarter *part, int32_t depth, int32_t first, int32_t last) {
    const int32_t radius = part->view->radius;
    const bool joined_before = first <= 0 && is_higher(part, depth - 1, first - 1);
    const bool joined_after = last >= 0 && is_higher(part, depth - 1, last + 1);

    for (int32_t behind = depth; behind <= radius; behind++) {
        const int32_t low = -shadow_edge(depth, -first, joined_before, behind);
        const int32_t high = shadow_edge(depth, last, joined_after, behind);

        for (int32_t side = ASH__MAX(low, -behind); side <= ASH__MIN(high, behind); side++) {
            const ash_cell offset = offset_of(part, behind, side);
            part->rows[radius + offset.y] &= ~(UINT64_C(1) << (radius + offset.x));
        }
    }
}

static void shade_quarter(const quarter *part) {
    const int32_t width = (int32_t)part->ground->terrain.width;
    const int32_t stride = part->across.y * width + part->across.x;
    const int32_t deepest =
        ASH__MIN(part->view->radius, room_towards(part, part->ahead.x, part->ahead.y));
    const int32_t room_before = room_towards(part, -part->across.x, -part->across.y);
    const int32_t room_after = room_towards(part, part->across.x, part->across.y);
    const uint8_t *line = part->heights + ash__ground_index(part->ground, part->view->cell);

    for (int32_t depth = 1; depth <= deepest; depth++) {
        const int32_t end = ASH__MIN(depth, room_after);
        line += part->ahead.y * width + part->ahead.x;

        for (int32_t side = -ASH__MIN(depth, room_before); side <= end; side++) {
            const int32_t first = side;
            while (side <= end && line[side * stride] > part->eye) {
                side++;
            }
            if (side > first) {
                cast_shadow(part, depth, first, side - 1);
            }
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
