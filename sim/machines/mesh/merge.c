/* merge.c: greedy meshing. The first cell left in a set grows into a box along x, then y, then z,
 * as far as the set has cells of its paint, and those are taken out. A quad is a box of the cells
 * that are open on one face, which may not grow along that face's axis. */
#include "sim/machines/mesh/merge.h"

enum { SIDE = ASH_MESH_CHUNK_SIDE, NO_AXIS = 3 };

_Static_assert(SIDE *SIDE *SIDE == ASH__CHUNK_BRICKS * ASH__BRICK_CELLS, "whole bricks");

/* Some of a chunk's cells. The arrays are by z, then y. */
typedef struct cell_set {
    uint16_t rows[SIDE][SIDE];         /* Bit x. */
    uint16_t paints[SIDE][SIDE][SIDE]; /* Colour and part. Only those of the set's cells count. */
    uint32_t next_row;                 /* No row before it has a cell. */
    uint32_t flat_axis;                /* A quad's. A box has NO_AXIS, and takes any paint. */
} cell_set;

typedef struct cell_box {
    uint32_t low[3];
    uint32_t high[3]; /* Past its last cell. */
    uint16_t paint;
} cell_box;

/* ---- Finding a chunk's bricks ---- */

static bool meets_region(void *user, const ash__bounds *bounds) {
    const ash__region *region = user;
    bool meets = true;

    for (uint32_t axis = 0; axis < 3; axis++) {
        meets &= bounds->low[axis] < (float)(region->corner[axis] + SIDE) &&
                 bounds->high[axis] > (float)region->corner[axis];
    }
    return meets;
}

static void note_brick(void *user, uint32_t brick, const ash__bounds *bounds) {
    ash__region *region = user;

    (void)bounds;
    if (region->blocks->live[brick]) {
        region->bricks[region->brick_count++] = brick;
    }
}

void ash__region_find(ash__region *region) {
    region->brick_count = 0;
    ash__grid_visit(region->blocks->grid,
                    &(ash__grid_visitor){meets_region, note_brick, .user = region});
}

/* ---- Sets of cells ---- */

static void empty_set(cell_set *set, uint32_t flat_axis) {
    memset(set->rows, 0, sizeof set->rows);
    set->next_row = 0;
    set->flat_axis = flat_axis;
}

static void add_cells(cell_set *set, const ash__brick *brick, uint64_t cells) {
    const uint32_t x = brick->corner[0] % SIDE;
    const uint32_t y = brick->corner[1] % SIDE;
    const uint32_t z = brick->corner[2] % SIDE;

    for (uint32_t row = 0; cells; row++, cells >>= 4) {
        set->rows[z + row / 4][y + row % 4] |= (uint16_t)((cells & 15) << x);
    }
}

static void paint_cells(cell_set *set, const ash__blocks *blocks, uint32_t brick, uint64_t cells) {
    for (; cells; cells &= cells - 1) {
        const uint32_t place = ASH__BRICK_CELLS * brick + ash__lowest_bit(cells);
        const ash_block_cell cell = blocks->layout->cells[ash__block_at(blocks->grid, place)];

        set->paints[cell.z % SIDE][cell.y % SIDE][cell.x % SIDE] =
            (uint16_t)(cell.part << 8 | cell.colour);
    }
}

static uint32_t row_bits(const cell_box *box) {
    return (1U << box->high[0]) - (1U << box->low[0]);
}

static bool has_row(const cell_set *set, const cell_box *box, uint32_t y, uint32_t z) {
    bool has = (row_bits(box) & ~(uint32_t)set->rows[z][y]) == 0;

    for (uint32_t x = box->low[0]; has && set->flat_axis != NO_AXIS && x < box->high[0]; x++) {
        has = set->paints[z][y][x] == box->paint;
    }
    return has;
}

/* Says whether the set has the whole layer of cells that lies next to the box along an axis. */
static bool can_grow(const cell_set *set, const cell_box *box, uint32_t axis) {
    cell_box layer = *box;
    layer.low[axis] = layer.high[axis]++;
    bool has = axis != set->flat_axis && layer.high[axis] <= SIDE;

    for (uint32_t z = layer.low[2]; has && z < layer.high[2]; z++) {
        for (uint32_t y = layer.low[1]; has && y < layer.high[1]; y++) {
            has = has_row(set, &layer, y, z);
        }
    }
    return has;
}

/* Returns false once the set is empty. */
static bool take_box(cell_set *set, cell_box *box) {
    while (set->next_row < SIDE * SIDE && !set->rows[set->next_row / SIDE][set->next_row % SIDE]) {
        set->next_row++;
    }
    if (set->next_row == SIDE * SIDE) {
        return false;
    }

    const uint32_t z = set->next_row / SIDE;
    const uint32_t y = set->next_row % SIDE;
    const uint32_t x = ash__lowest_bit(set->rows[z][y]);
    *box = (cell_box){{x, y, z}, {x + 1, y + 1, z + 1}, 0};
    if (set->flat_axis != NO_AXIS) {
        box->paint = set->paints[z][y][x];
    }

    for (uint32_t axis = 0; axis < 3; axis++) {
        while (can_grow(set, box, axis)) {
            box->high[axis]++;
        }
    }

    for (uint32_t layer = z; layer < box->high[2]; layer++) {
        for (uint32_t row = y; row < box->high[1]; row++) {
            set->rows[layer][row] &= (uint16_t)~row_bits(box);
        }
    }
    return true;
}

/* ---- Quads and boxes ---- */

/* One corner of the grid gives the same bits from every chunk, so neighbours meet exactly. */
static ash_vec3 point_at(const ash__region *region, const uint32_t corner[3]) {
    const ash_vec3 in_grid = {(float)(region->corner[0] + corner[0]),
                              (float)(region->corner[1] + corner[1]),
                              (float)(region->corner[2] + corner[2])};

    return ash_vec3_scale(ash_vec3_sub(in_grid, region->blocks->origin),
                          region->blocks->block_size);
}

static ash_quad quad_of(const ash__region *region, cell_box box, uint32_t face) {
    const uint32_t axis = face / 2;
    box.low[axis] = box.high[axis] = face % 2 ? box.low[axis] : box.high[axis];

    ash_quad quad = {point_at(region, box.low), point_at(region, box.high), .face = (uint16_t)face,
                     .part = box.paint >> 8};
    memcpy(quad.colour, region->blocks->layout->blueprint.palette[box.paint & 255],
           sizeof quad.colour);
    return quad;
}

bool ash__merge_quads(const ash_allocator *allocator, const ash__region *region,
                      ash__quads *quads) {
    const ash__blocks *blocks = region->blocks;
    cell_set open;

    for (uint32_t face = 0; face < ASH__FACES; face++) {
        empty_set(&open, face / 2);
        for (uint32_t i = 0; i < region->brick_count; i++) {
            const uint32_t brick = region->bricks[i];
            const uint64_t cells =
                blocks->live[brick] & ~ash__facing(blocks->grid, blocks->live, brick, face);

            add_cells(&open, &blocks->grid->bricks[brick], cells);
            paint_cells(&open, blocks, brick, cells);
        }

        for (cell_box box; take_box(&open, &box);) {
            if (!ash_list_push(allocator, quads, quad_of(region, box, face))) {
                return false;
            }
        }
    }
    return true;
}

bool ash__merge_boxes(const ash_allocator *allocator, const ash__region *region,
                      ash__boxes *boxes) {
    const ash__blocks *blocks = region->blocks;
    cell_set living;

    empty_set(&living, NO_AXIS);
    for (uint32_t i = 0; i < region->brick_count; i++) {
        const uint32_t brick = region->bricks[i];
        add_cells(&living, &blocks->grid->bricks[brick], blocks->live[brick]);
    }

    for (cell_box cells; take_box(&living, &cells);) {
        const ash_vec3 low = point_at(region, cells.low);
        const ash_vec3 half = ash_vec3_scale(ash_vec3_sub(point_at(region, cells.high), low), 0.5F);
        const ash_box box = {ash_vec3_add(low, half), half, ash_quat_identity()};

        if (!ash_list_push(allocator, boxes, box)) {
            return false;
        }
    }
    return true;
}

ash_vec3 ash_quad_corners(const ash_quad *quad, ash_vec3 corners[4]) {
    const ash_vec3 low = quad->low;
    const ash_vec3 high = quad->high;
    const uint32_t axis = quad->face / 2U % 3;
    const float sign = quad->face % 2 ? -1.0F : 1.0F;

    /* The far end from `low` along one axis alone. Two in turn make a right-handed pair. */
    const ash_vec3 ends[3] = {
        {high.x, low.y, low.z}, {low.x, high.y, low.z}, {low.x, low.y, high.z}};
    corners[0] = low;
    corners[1] = ends[(axis + 1 + quad->face % 2U) % 3];
    corners[2] = high;
    corners[3] = ends[(axis + 2 - quad->face % 2U) % 3];
    return ash_vec3_make(axis == 0 ? sign : 0, axis == 1 ? sign : 0, axis == 2 ? sign : 0);
}
