/* fog_sight.c: starts from a viewer's disc, and takes out the shadow of each run of higher ground.
 *
 * The disc is cut into four quarters. In each, a cell is `depth` ahead and `side` across, and it is
 * hidden when the line to it passes, at some lesser or equal depth, within half a cell of a higher
 * cell's middle. All of it is in integers. */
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

static bool is_higher(const quarter *part, int32_t depth, int32_t side) {
    const ash_cell offset = offset_of(part, depth, side);
    const ash_cell cell = {part->view->cell.x + offset.x, part->view->cell.y + offset.y};

    return ash__ground_holds(part->ground, cell) &&
           part->heights[ash__ground_index(part->ground, cell)] > part->eye;
}

static int32_t divide_down(int32_t dividend, int32_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

/* Hides the run from `first` to `last` at this depth, and everything behind it. */
static void cast_shadow(const quarter *part, int32_t depth, int32_t first, int32_t last) {
    const int32_t radius = part->view->radius;

    for (int32_t behind = depth; behind <= radius; behind++) {
        const int32_t low = -divide_down((1 - 2 * first) * behind, 2 * depth);
        const int32_t high = divide_down((2 * last + 1) * behind, 2 * depth);

        for (int32_t side = ASH__MAX(low, -behind); side <= ASH__MIN(high, behind); side++) {
            const ash_cell offset = offset_of(part, behind, side);
            part->rows[radius + offset.y] &= ~(UINT64_C(1) << (radius + offset.x));
        }
    }
}

static void shade_quarter(const quarter *part) {
    for (int32_t depth = 1; depth <= part->view->radius; depth++) {
        for (int32_t side = -depth; side <= depth; side++) {
            const int32_t first = side;
            while (side <= depth && is_higher(part, depth, side)) {
                side++;
            }
            if (side > first) {
                cast_shadow(part, depth, first, side - 1);
            }
        }
    }
}

/* Most viewers have no higher ground near them, and this finds that out far more cheaply. */
static uint8_t highest_near(const ash__ground *ground, const uint8_t *heights,
                            const ash__view *view) {
    const int32_t left = ASH__MAX(view->cell.x - view->radius, 0);
    const int32_t right = ASH__MIN(view->cell.x + view->radius, (int32_t)ground->terrain.width - 1);
    const int32_t top = ASH__MIN(view->cell.y + view->radius, (int32_t)ground->terrain.height - 1);
    uint8_t highest = 0;

    for (int32_t y = ASH__MAX(view->cell.y - view->radius, 0); y <= top; y++) {
        const uint8_t *row = heights + ash__ground_index(ground, (ash_cell){0, y});
        for (int32_t x = left; x <= right; x++) {
            highest = ASH__MAX(highest, row[x]);
        }
    }
    return highest;
}

void ash__cast_sight(const ash__ground *ground, const uint8_t *heights, const ash__view *view,
                     uint64_t *rows) {
    draw_disc(ground, view, rows);
    if (!heights) {
        return;
    }

    const uint64_t eye = (uint64_t)heights[ash__ground_index(ground, view->cell)] + view->elevation;
    if (highest_near(ground, heights, view) <= eye) {
        return;
    }

    for (uint32_t direction = 0; direction < ASH__STRAIGHTS; direction++) {
        const ash_cell ahead = ash__step((ash_cell){0, 0}, direction, 1);
        shade_quarter(&(quarter){ground, heights, view, eye, ahead, {-ahead.y, ahead.x}, rows});
    }
}
