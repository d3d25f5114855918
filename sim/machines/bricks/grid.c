/* grid.c: builds a grid of bricks, and finds its cells by place. The bricks are sorted by z, y and
 * x, which is the only index there is: memory follows the blocks, and not the volume they span. */
#include "sim/machines/bricks_private.h"

/* ---- Building ---- */

static uint32_t coordinate(ash_vox_block cell, uint32_t axis) {
    return axis == 0 ? cell.x : axis == 1 ? cell.y : cell.z;
}

static uint32_t bit_of(uint32_t x, uint32_t y, uint32_t z) {
    return x % 4 + y % 4 * 4 + z % 4 * 16;
}

/* Rises with a brick's z, y and x. Each has spare bits, so a step along one never carries. */
enum { KEY_BITS = 20 };

static uint64_t key_at(uint64_t x, uint64_t y, uint64_t z) {
    return z / 4 << 2 * KEY_BITS | y / 4 << KEY_BITS | x / 4;
}

static uint64_t key_of_cell(ash_vox_block cell) {
    return key_at(cell.x, cell.y, cell.z);
}

static uint64_t key_of_brick(const ash__brick *brick) {
    return key_at(brick->corner[0], brick->corner[1], brick->corner[2]);
}

/* A radix sort, with one pass for each axis. */
bool ash__order_cells(const ash_allocator *allocator, const ash_vox_block *cells, uint32_t count,
                      uint32_t shift, uint32_t *order) {
    uint32_t highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        highest |= (uint32_t)(cells[i].x | cells[i].y | cells[i].z);
    }

    const uint32_t span = (highest >> shift) + 2;
    uint32_t *spare = ash_obtain(allocator, (size_t)count + 3 * (size_t)span, sizeof *spare);
    if (!spare) {
        return false;
    }

    uint32_t *const starts[3] = {spare + count, spare + count + span, spare + count + span + span};
    for (uint32_t i = 0; i < count; i++) {
        spare[i] = i;
        starts[0][(cells[i].x >> shift) + 1]++;
        starts[1][(cells[i].y >> shift) + 1]++;
        starts[2][(cells[i].z >> shift) + 1]++;
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t *from = axis == 1 ? order : spare;
        uint32_t *to = axis == 1 ? spare : order;

        for (uint32_t i = 1; i < span; i++) {
            starts[axis][i] += starts[axis][i - 1];
        }
        for (uint32_t i = 0; i < count; i++) {
            to[starts[axis][coordinate(cells[from[i]], axis) >> shift]++] = from[i];
        }
    }

    ash_release(allocator, spare, (size_t)count + 3 * (size_t)span, sizeof *spare);
    return true;
}

/* The bricks one step further along an axis are in order too, so one merge finds them all. */
static void link_along(ash__grid *grid, uint32_t axis) {
    ash__brick *bricks = grid->bricks;
    const uint32_t face = 2 * axis;
    uint32_t ahead = 0;

    for (uint32_t i = 0; i < grid->brick_count; i++) {
        const uint64_t wanted = key_of_brick(&bricks[i]) + (UINT64_C(1) << axis * KEY_BITS);
        while (ahead < grid->brick_count - 1 && key_of_brick(&bricks[ahead]) < wanted) {
            ahead++;
        }

        if (key_of_brick(&bricks[ahead]) == wanted) {
            bricks[i].across[face] = ahead;
            bricks[ahead].across[face + 1] = i;
        }
    }
}

/* Finds the neighbours and the bounds of bricks that have their corners. */
static void link_bricks(ash__grid *grid) {
    grid->bounds = ash__no_bounds;

    for (uint32_t i = 0; i < grid->brick_count; i++) {
        const float x = grid->bricks[i].corner[0];
        const float y = grid->bricks[i].corner[1];
        const float z = grid->bricks[i].corner[2];

        ash__bounds_include(&grid->bounds, &(ash__bounds){{x, y, z}, {x + 4, y + 4, z + 4}});
        memset(grid->bricks[i].across, 0xff, sizeof grid->bricks[i].across);
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        link_along(grid, axis);
    }
}

/* Takes the blocks of one brick from `first` on, orders them by bit, and returns where they end. */
static uint32_t fill_brick(ash__grid *grid, const ash_vox_block *cells, uint32_t first,
                           ash__brick *brick) {
    const ash_vox_block start = cells[grid->blocks[first]];
    uint32_t by_bit[ASH__BRICK_CELLS];
    uint64_t filled = 0;

    for (uint32_t i = first; i < grid->block_count; i++) {
        const ash_vox_block cell = cells[grid->blocks[i]];
        if (key_of_cell(cell) != key_of_cell(start)) {
            break;
        }
        by_bit[bit_of(cell.x, cell.y, cell.z)] = grid->blocks[i];
        filled |= UINT64_C(1) << bit_of(cell.x, cell.y, cell.z);
    }

    *brick = (ash__brick){.cells = filled, .first = first};
    for (uint32_t axis = 0; axis < 3; axis++) {
        brick->corner[axis] = (uint16_t)(coordinate(start, axis) / 4 * 4);
    }

    for (; filled; filled &= filled - 1) {
        grid->blocks[first++] = by_bit[ash__lowest_bit(filled)];
    }
    return first;
}

bool ash__grid_build(const ash_allocator *allocator, const ash_vox_block *cells, uint32_t count,
                     ash__grid *grid) {
    *grid = (ash__grid){.brick_count = 1, .block_count = count};
    grid->blocks = ash_obtain(allocator, count, sizeof *grid->blocks);
    if (!grid->blocks || !ash__order_cells(allocator, cells, count, 2, grid->blocks)) {
        return false;
    }

    for (uint32_t i = 1; i < count; i++) {
        grid->brick_count +=
            key_of_cell(cells[grid->blocks[i]]) != key_of_cell(cells[grid->blocks[i - 1]]);
    }
    grid->bricks = ash_obtain(allocator, grid->brick_count, sizeof *grid->bricks);
    if (!grid->bricks) {
        return false;
    }

    for (uint32_t i = 0, first = 0; i < grid->brick_count; i++) {
        first = fill_brick(grid, cells, first, &grid->bricks[i]);
    }
    link_bricks(grid);
    return true;
}

void ash__grid_release(const ash_allocator *allocator, ash__grid *grid) {
    ash_release(allocator, grid->bricks, grid->brick_count, sizeof *grid->bricks);
    ash_release(allocator, grid->blocks, grid->block_count, sizeof *grid->blocks);
    *grid = (ash__grid){0};
}

/* ---- Places ---- */

/* `cell` is one bit. */
static uint32_t place_in(const ash__grid *grid, uint32_t brick, uint64_t cell) {
    return brick != ASH__NOWHERE && (grid->bricks[brick].cells & cell)
               ? ASH__BRICK_CELLS * brick + ash__lowest_bit(cell)
               : ASH__NOWHERE;
}

uint32_t ash__grid_neighbour(const ash__grid *grid, uint32_t place, uint32_t face) {
    const uint32_t brick = place / ASH__BRICK_CELLS;
    const uint64_t cell = UINT64_C(1) << place % ASH__BRICK_CELLS;

    return cell & ash__face_cells[face]
               ? place_in(grid, grid->bricks[brick].across[face], ash__step_across(cell, face))
               : place_in(grid, brick, ash__step_within(cell, face));
}

ash__block_list ash__blocks_in(const ash__grid *grid, uint32_t brick, uint64_t cells,
                               uint32_t room[ASH__BRICK_CELLS]) {
    const uint32_t *blocks = grid->blocks + grid->bricks[brick].first;
    uint64_t all = grid->bricks[brick].cells;
    uint32_t count = 0;
    if (cells == all) {
        return (ash__block_list){blocks, ash__count_bits(all)};
    }

    if (all == UINT64_MAX) {
        for (; cells; cells &= cells - 1) {
            room[count++] = blocks[ash__lowest_bit(cells)];
        }
        return (ash__block_list){room, count};
    }

    /* No branch: which cells are wanted is too irregular to predict. */
    for (; cells & all; all &= all - 1) {
        room[count] = *blocks++;
        count += (cells & all & (0 - all)) != 0;
    }
    return (ash__block_list){room, count};
}

/* ---- Spans ---- */

static int compare_span(const void *brick, const void *span) {
    const ash__span *own = span;
    return *(const uint32_t *)brick >= (uint64_t)own->first + own->count;
}

uint64_t ash__spans_cells(const ash__spans *spans, uint32_t brick) {
    const size_t at =
        ash_lower_bound(&brick, spans->items, spans->count, sizeof *spans->items, compare_span);

    return at < spans->count && spans->items[at].first <= brick
               ? spans->grid->bricks[brick].cells & ~spans->items[at].missing
               : 0;
}

bool ash__spans_next(ash__spans *spans, ash__patch *patch) {
    while (spans->count > 0) {
        const ash__span span = spans->items[0];
        const uint32_t brick = ASH_MAX(spans->next_brick, span.first);
        if (brick - span.first >= span.count || brick >= spans->grid->brick_count) {
            spans->items++;
            spans->count--;
            continue;
        }

        spans->next_brick = brick + 1;
        *patch =
            (ash__patch){spans->grid->bricks[brick].cells & ~span.missing, brick, ASH__NOWHERE};
        if (patch->cells) {
            return true;
        }
    }
    return false;
}

bool ash__excerpt_fill(const ash_allocator *allocator, ash__excerpt *excerpt, ash__spans spans) {
    excerpt->bricks.count = excerpt->cells.count = excerpt->blocks.count = 0;

    const uint32_t bricks = ash__room_for(spans.grid->brick_count);
    if (!ash_list_reserve(allocator, &excerpt->bricks, bricks) ||
        !ash_list_reserve(allocator, &excerpt->cells, bricks) ||
        !ash_list_reserve(allocator, &excerpt->blocks, ash__room_for(spans.grid->block_count))) {
        return false;
    }

    for (ash__patch patch; ash__spans_next(&spans, &patch);) {
        uint32_t room[ASH__BRICK_CELLS];
        const ash__block_list list = ash__blocks_in(spans.grid, patch.brick, patch.cells, room);
        ash__brick brick = spans.grid->bricks[patch.brick];

        brick.cells = patch.cells;
        brick.first = excerpt->blocks.count;
        if (!ash_list_push(allocator, &excerpt->bricks, brick) ||
            !ash_list_push(allocator, &excerpt->cells, patch.cells) ||
            !ash_list_reserve(allocator, &excerpt->blocks, brick.first + list.count)) {
            return false;
        }

        memcpy(excerpt->blocks.items + brick.first, list.blocks, list.count * sizeof *list.blocks);
        excerpt->blocks.count += list.count;
    }

    excerpt->grid = (ash__grid){excerpt->bricks.items, excerpt->bricks.count, excerpt->blocks.items,
                                excerpt->blocks.count, ash__no_bounds};
    link_bricks(&excerpt->grid);
    return true;
}

void ash__excerpt_release(const ash_allocator *allocator, ash__excerpt *excerpt) {
    ash_list_release(allocator, &excerpt->bricks);
    ash_list_release(allocator, &excerpt->cells);
    ash_list_release(allocator, &excerpt->blocks);
    *excerpt = (ash__excerpt){0};
}

/* ---- Visiting ---- */

enum { FEW_BRICKS = 16 };

/* Returns the last brick that starts at `limit` or below, where `first` does and `last` does not.
 * Each probe of a large grid misses the cache, so it first tries where an even spread would put it.
 */
static const ash__brick *last_up_to(const ash__brick *first, const ash__brick *last, uint32_t axis,
                                    float limit) {
    const uint32_t whole = (uint32_t)limit;

    if (last - first > FEW_BRICKS) {
        const uint64_t layers = (uint32_t)(last->corner[axis] - first->corner[axis]) / 4 + 1;
        const uint64_t below = (whole - first->corner[axis]) / 4 + 1;
        const ash__brick *guess = first + (uint64_t)(last - first) * below / layers;

        if (guess->corner[axis] > whole) {
            last = guess;
        } else if (guess[1].corner[axis] > whole) {
            return guess;
        } else {
            first = guess + 1;
        }
    }

    for (size_t left = (size_t)(last - first); left > 1; left -= left / 2) {
        first += first[left / 2].corner[axis] <= whole ? left / 2 : 0;
    }
    return first;
}

/* Bricks that follow each other, from `first` to `last`, and a box that holds them. Along each axis
 * above `axis` they are one layer, so they are in order along `axis`. */
static void visit_bricks(const ash__grid *grid, const ash__grid_visitor *visitor,
                         const ash__brick *first, const ash__brick *last, uint32_t axis,
                         ash__bounds box) {
    for (;; axis--) {
        box.low[axis] = first->corner[axis];
        box.high[axis] = (float)(last->corner[axis] + ASH__BRICK_SIDE);
        if (axis == 0 || first->corner[axis] != last->corner[axis]) {
            break;
        }
    }

    if (!visitor->enters(visitor->user, &box)) {
        return;
    }
    if (first == last) {
        visitor->visit(visitor->user, (uint32_t)(first - grid->bricks), &box);
        return;
    }

    /* Cutting straight to what is wanted saves a test and a search for each halving. */
    const float start = first->corner[axis];
    const float end = last->corner[axis];
    const float low =
        visitor->wanted ? visitor->wanted->low[axis] - ((float)ASH__BRICK_SIDE + 0.5F) : -1;
    const float high = visitor->wanted ? visitor->wanted->high[axis] : end;
    if (end <= low || start > high) {
        return;
    }
    if (start <= low || end > high) {
        const ash__brick *from = start <= low ? last_up_to(first, last, axis, low) + 1 : first;

        if (!((float)from->corner[axis] > high)) {
            visit_bricks(grid, visitor, from,
                         end > high ? last_up_to(from, last, axis, high) : last, axis, box);
        }
        return;
    }

    const ash__brick *below = last_up_to(first, last, axis, (start + end) / 2);
    const ash__brick *const halves[2][2] = {{first, below}, {below + 1, last}};
    const bool reversed = visitor->reversed[axis];
    visit_bricks(grid, visitor, halves[reversed][0], halves[reversed][1], axis, box);
    visit_bricks(grid, visitor, halves[!reversed][0], halves[!reversed][1], axis, box);
}

void ash__grid_visit(const ash__grid *grid, const ash__grid_visitor *visitor) {
    visit_bricks(grid, visitor, grid->bricks, &grid->bricks[grid->brick_count - 1], 2,
                 grid->bounds);
}
