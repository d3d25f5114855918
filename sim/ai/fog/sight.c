/* sight.c: shadow casting. A viewer starts with its whole disc, and loses the shadow of each run of
 * higher ground. The disc is cut into four quadrants. In each, a cell is `depth` ahead and `side`
 * across. It is hidden when the line to it passes, at some lesser or equal depth, within half a
 * cell of a higher cell's middle, or between two higher cells that touch at a corner. All of it is
 * in integers. */
#include "sim/ai/fog/sight.h"

typedef struct canvas {
    ash__window window;
    ash_cell eye; /* From the window's corner. */
    uint64_t *words;
} canvas;

typedef struct quadrant {
    const canvas *canvas;
    ash_cell ahead;
    ash_cell across;
    ash__shadow *shadows; /* Apart from each other, and in order. */
    uint32_t shadow_count;
} quadrant;

/* Hides the box between two cells, which are given from the eye. */
static void hide(const canvas *onto, ash_cell from, ash_cell to) {
    const int32_t left = ASH_MAX(onto->eye.x + ASH_MIN(from.x, to.x), 0);
    const int32_t right = ASH_MIN(onto->eye.x + ASH_MAX(from.x, to.x), onto->window.width - 1);
    const int32_t bottom = ASH_MAX(onto->eye.y + ASH_MIN(from.y, to.y), 0);
    const int32_t top = ASH_MIN(onto->eye.y + ASH_MAX(from.y, to.y), onto->window.height - 1);

    for (int32_t x = left; x <= right; x = (x | 63) + 1) {
        const int32_t last = ASH_MIN(right, x | 63);
        const uint64_t columns = (UINT64_C(2) << last % 64) - (UINT64_C(1) << x % 64);
        uint64_t *strip = onto->words + (size_t)(x / 64) * (size_t)onto->window.height;

        for (int32_t y = bottom; y <= top; y++) {
            strip[y] &= ~columns;
        }
    }
}

/* Returns the bits of a word from `first` to `last`, either of which may lie outside it. */
static uint64_t bit_range(int32_t first, int32_t last) {
    return first > 63 || last < 0
               ? 0
               : (UINT64_C(2) << ASH_MIN(last, 63)) - (UINT64_C(1) << ASH_MAX(first, 0));
}

static void draw_disc(const canvas *onto, int32_t radius) {
    const ash__window window = onto->window;
    const int32_t furthest = ASH_MAX(onto->eye.y, window.height - 1 - onto->eye.y);
    uint64_t *strip = onto->words;

    for (int32_t x = 0; x < window.width; x += 64, strip += window.height) {
        int64_t half = radius;

        for (int32_t dy = 0; dy <= furthest; dy++) {
            while (half * half + (int64_t)dy * dy > (int64_t)radius * radius) {
                half--;
            }

            const int32_t right = ASH_MIN(onto->eye.x + (int32_t)half, window.width - 1);
            const uint64_t row = bit_range(onto->eye.x - (int32_t)half - x, right - x);
            if (onto->eye.y + dy < window.height) {
                strip[onto->eye.y + dy] = row;
            }
            if (onto->eye.y >= dy) {
                strip[onto->eye.y - dy] = row;
            }
        }
    }
}

/* ---- Shadows ---- */

static bool is_below(ash__slope first, ash__slope second) {
    return (int64_t)first.sides * second.steps < (int64_t)second.sides * first.steps;
}

/* Merges it with those that it meets. */
static void add_shadow(quadrant *part, ash__shadow shadow) {
    ash__shadow *all = part->shadows;
    uint32_t end = part->shadow_count;
    while (end > 0 && is_below(shadow.high, all[end - 1].low)) {
        end--;
    }

    uint32_t first = end;
    for (; first > 0 && !is_below(all[first - 1].high, shadow.low); first--) {
        const ash__shadow met = all[first - 1];
        shadow.low = is_below(met.low, shadow.low) ? met.low : shadow.low;
        shadow.high = is_below(shadow.high, met.high) ? met.high : shadow.high;
    }

    memmove(&all[first + 1], &all[end], (part->shadow_count - end) * sizeof *all);
    all[first] = shadow;
    part->shadow_count += first + 1 - end;
}

/* The edge on one `hand`, 1 or -1, of the cell at `side`. It is `joined` when a higher cell one
 * step nearer touches that one by a corner, and then it reaches out to that cell's shadow. */
static ash__slope edge_beyond(int32_t depth, int32_t side, int32_t hand, bool joined) {
    return (ash__slope){2 * side + hand, ASH_MAX(2 * (depth - joined), 1)};
}

/* C rounds a negative quotient up, which would widen a shadow on one side only. */
static int32_t divide_down(int32_t dividend, int32_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static ash_cell offset_of(const quadrant *part, int32_t depth, int32_t side) {
    return (ash_cell){part->ahead.x * depth + part->across.x * side,
                      part->ahead.y * depth + part->across.y * side};
}

static void hide_shadows(const quadrant *part, int32_t depth) {
    for (uint32_t i = 0; i < part->shadow_count; i++) {
        const ash__shadow shadow = part->shadows[i];
        const int32_t low = -divide_down(-shadow.low.sides * depth, shadow.low.steps);
        const int32_t high = divide_down(shadow.high.sides * depth, shadow.high.steps);

        if (ASH_MAX(low, -depth) <= ASH_MIN(high, depth)) {
            hide(part->canvas, offset_of(part, depth, ASH_MAX(low, -depth)),
                 offset_of(part, depth, ASH_MIN(high, depth)));
        }
    }
}

/* Returns how many cells of the window lie beyond the eye, in a straight direction. */
static int32_t room_towards(const canvas *onto, int32_t dx, int32_t dy) {
    const int32_t at = dx != 0 ? onto->eye.x : onto->eye.y;
    const int32_t size = dx != 0 ? onto->window.width : onto->window.height;

    return dx + dy > 0 ? size - 1 - at : at;
}

/* Scans each row of the quadrant, nearest first, for runs of cells that are higher than the eye.
 * `line` starts at the eye's own cell, in a grid of that `width`. */
static void shade(quadrant *part, const uint8_t *line, int32_t width, uint64_t eye) {
    const int32_t stride = part->across.y * width + part->across.x;
    const int32_t deepest = room_towards(part->canvas, part->ahead.x, part->ahead.y);
    const int32_t room_before = room_towards(part->canvas, -part->across.x, -part->across.y);
    const int32_t room_after = room_towards(part->canvas, part->across.x, part->across.y);

    for (int32_t depth = 1; depth <= deepest; depth++) {
        const int32_t end = ASH_MIN(depth, room_after);
        const uint8_t *nearer = line;
        line += part->ahead.y * width + part->ahead.x;

        for (int32_t side = -ASH_MIN(depth, room_before); side <= end; side++) {
            const int32_t first = side;
            while (side <= end && line[side * stride] > eye) {
                side++;
            }
            if (side == first) {
                continue;
            }

            const bool joined_before =
                first <= 0 && first > -room_before && nearer[(first - 1) * stride] > eye;
            const bool joined_after = side > 0 && side <= room_after && nearer[side * stride] > eye;
            add_shadow(part, (ash__shadow){edge_beyond(depth, first, -1, joined_before),
                                           edge_beyond(depth, side - 1, 1, joined_after)});
        }
        hide_shadows(part, depth);
    }
}

void ash__sight_cast(const ash__ground *ground, const uint8_t *heights, const ash__viewpoint *view,
                     ash__shadow *shadows, uint64_t *words) {
    const ash__window window = ash__window_of(&ground->terrain, view);
    canvas onto = {window, {view->cell.x - window.corner.x, view->cell.y - window.corner.y}, NULL};
    onto.words = words;

    draw_disc(&onto, view->radius);
    for (uint32_t direction = 0; heights && direction < ASH__STRAIGHTS; direction++) {
        const uint8_t *here = heights + ash__ground_index(ground, view->cell);
        const ash_cell ahead = ash__cell_step((ash_cell){0, 0}, direction, 1);

        shade(&(quadrant){&onto, ahead, {-ahead.y, ahead.x}, shadows, 0}, here,
              (int32_t)ground->terrain.width, (uint64_t)*here + view->elevation);
    }
}
