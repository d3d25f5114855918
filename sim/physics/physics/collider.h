/* collider.h: a shape as contact needs it: its corners, edges and open faces, its mass and its
 * wheels. It is a cache, and depends only on its source as it is now.
 *
 * A collider's own space is in metres, from the lowest corner of its lowest brick. A box is a grid
 * of one cell, which need not be a cube. */
#ifndef ASH_PHYSICS_COLLIDER_H
#define ASH_PHYSICS_COLLIDER_H

#include "sim/physics/physics/outline.h"

/* Masks of one brick's living cells. */
typedef struct ash__features {
    v4 corner; /* Its lowest cell. */
    uint64_t solid;
    uint64_t edges;   /* Open along two axes or more. */
    uint64_t corners; /* Open along all three. */
    uint64_t open[ASH__FACES];
    uint64_t treads; /* The cells that it drives on, living or not. */
} ash__features;

enum { ASH__WHEEL_STATIONS = 4, ASH__MAX_WHEELS = 2 * ASH__WHEEL_STATIONS };

typedef struct ash__collider {
    v4 pitch; /* The size of a cell. */
    v4 per_metre;
    v4 low; /* The bounds of the whole grid, in cells. */
    v4 high;
    v4 origin;    /* Where the entity's position is. */
    float radius; /* The most that a probe of this shape may have. */

    const ash__features *bricks; /* In the grid's order, and then an empty one. */
    uint32_t brick_count;
    ash__brick_index index;
    ash__clearance clearance;

    float mass; /* 0 with no blocks left. */
    v4 centre;
    ash__frame inertia; /* For a mass of 1, as is the inverse. */
    ash__frame inverse_inertia;
    uint64_t digest; /* Changes with the shape. */

    ash__source source;
    ash__traits traits;
    ash__moments moments;
    bool is_built;

    /* The places of the blocks that carry springs. wheels.c finds them when they are wanted. */
    uint32_t wheels[ASH__MAX_WHEELS];
    uint32_t wheel_count;
    bool knows_wheels;

    ASH_LIST(ash__features) brick_memory;
    ASH_LIST(uint64_t) seen; /* The live mask, as it last was. */
    ash__outline *outline;   /* Holds the index and the clearance. */
} ash__collider;

/* Brings the collider up to date, at a cost that follows what has changed. All zero is a collider
 * of nothing, and clearing `is_built` makes it start afresh. False when out of memory. */
bool ash__collider_follow(const ash_world *world, ash__outlines *outlines, ash__collider *collider,
                          const ash__source *source);
void ash__collider_release(const ash_allocator *allocator, ash__collider *collider);

/* Sets just what contact needs of a box. The two bricks are its cell and an empty one. */
void ash__collider_box(ash__collider *collider, v4 size, const ash__features bricks[2]);

/* Widens the bounds to hold some cells of a brick, at least one. */
void ash__bound_cells(v4 corner, uint64_t cells, v4 *low, v4 *high);

/* Returns the block at a place, or ASH_NO_BLOCK. */
uint32_t ash__collider_block(const ash__collider *collider, uint32_t place);

static inline v4 ash__collider_middle(const ash__collider *collider) {
    return v4_mul(v4_scale(v4_add(collider->low, collider->high), 0.5F), collider->pitch);
}

static inline v4 ash__collider_half_size(const ash__collider *collider) {
    return v4_mul(v4_scale(v4_sub(collider->high, collider->low), 0.5F), collider->pitch);
}

/* Where each cell of a brick lies in it. */
extern const v4 ash__cell_offsets[ASH__BRICK_CELLS];

/* Returns the lowest corner of a place's cell, in cells. */
static ASH__HOT v4 ash__cell_of(const ash__collider *collider, uint32_t place) {
    return v4_add(collider->bricks[place / ASH__BRICK_CELLS].corner,
                  ash__cell_offsets[place % ASH__BRICK_CELLS]);
}

static ASH__HOT v4 ash__cell_middle(const ash__collider *collider, uint32_t place) {
    return v4_mul(v4_add(ash__cell_of(collider, place), v4_all(0.5F)), collider->pitch);
}

/* Returns a bit for each open face of a cell. */
static ASH__HOT uint32_t ash__open_faces(const ash__features *brick, uint32_t cell) {
    const uint64_t *open = brick->open;

    return (uint32_t)((open[0] >> cell & 1) | (open[1] >> cell & 1) << 1 |
                      (open[2] >> cell & 1) << 2 | (open[3] >> cell & 1) << 3 |
                      (open[4] >> cell & 1) << 4 | (open[5] >> cell & 1) << 5);
}

/* A cell's vertex has a bit for each axis, set at the low end. Returns the faces that meet there.
 */
static ASH__HOT uint32_t ash__vertex_faces(uint32_t vertex) {
    return (1U << (vertex & 1)) | (4U << (vertex >> 1 & 1)) | (16U << (vertex >> 2 & 1));
}

/* Returns a bit for each vertex at which three open faces meet. */
static ASH__HOT uint32_t ash__open_vertices(uint32_t faces) {
    static const uint8_t ends[3][4] = {
        {0, 0x55, 0xaa, 0xff}, {0, 0x33, 0xcc, 0xff}, {0, 0x0f, 0xf0, 0xff}};

    return ends[0][faces & 3] & ends[1][faces >> 2 & 3] & ends[2][faces >> 4];
}

/* Edge e runs along axis e / 4. These are the two faces that meet at each. */
enum { ASH__EDGES = 12 };
static const uint8_t ash__edge_faces[ASH__EDGES][2] = {
    {2, 4}, {3, 4}, {2, 5}, {3, 5}, {4, 0}, {5, 0}, {4, 1}, {5, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}};

/* Returns a bit for each edge at which two open faces meet. */
static ASH__HOT uint32_t ash__open_edges(uint32_t faces) {
    static const uint8_t pairs[16] = {0, 0, 0, 0, 0, 1, 2, 3, 0, 4, 8, 12, 0, 5, 10, 15};

    return (uint32_t)(pairs[faces >> 2] | pairs[faces >> 4 | (faces & 3) << 2] << 4 |
                      pairs[faces & 15] << 8);
}

/* Returns the sum of the outward normals of some faces. */
static ASH__HOT v4 ash__outward(uint32_t faces) {
    static const float signs[4] = {0, 1, -1, 0};
    return v4_make(signs[faces & 3], signs[faces >> 2 & 3], signs[faces >> 4]);
}

static ASH__HOT v4 ash__edge_outward(uint32_t edge) {
    return ash__outward(1U << ash__edge_faces[edge][0] | 1U << ash__edge_faces[edge][1]);
}

/* The cells of a brick from each coordinate on, along each axis. */
static const uint64_t ash__cells_from[3][ASH__BRICK_SIDE + 1] = {
    {UINT64_MAX, 0xeeeeeeeeeeeeeeee, 0xcccccccccccccccc, 0x8888888888888888, 0},
    {UINT64_MAX, 0xfff0fff0fff0fff0, 0xff00ff00ff00ff00, 0xf000f000f000f000, 0},
    {UINT64_MAX, 0xffffffffffff0000, 0xffffffff00000000, 0xffff000000000000, 0}};

#endif
