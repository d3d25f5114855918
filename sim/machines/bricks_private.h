/* bricks_private.h: a sparse grid of 4x4x4 bit bricks, and its connected pieces. It knows no world.
 *
 * A grid says where blocks can be, and never changes. A mask says which of its cells are in some
 * set, such as the living ones: it is an array of one word for each brick, in which bit
 * x + 4y + 16z is that cell. Spans say the same of a piece that has broken off, at a cost that
 * follows its own blocks. In grid space, cell (x, y, z) reaches to (x + 1, y + 1, z + 1).
 *
 *     live[brick] &= ~lost;
 *     ash__search_begin(&search, &(ash__structure){&grid, live, NULL});
 *     ash__search_seed_around(&search, brick, lost);
 *     ash__search_run(&search, 1);
 *     bool is_split = search.piece_count > 0;
 */
#ifndef ASH_BRICKS_PRIVATE_H
#define ASH_BRICKS_PRIVATE_H

#include "sim/formats/vox.h"
#include "sim/machines/machines/bounds.h"

/* No brick, place or patch. */
#define ASH__NOWHERE UINT32_MAX

/* ---- The cells of one brick ---- */

/* Faces come in the order +x, -x, +y, -y, +z, -z, so `face ^ 1` is the opposite one. */
enum { ASH__FACES = 6, ASH__BRICK_SIDE = 4, ASH__BRICK_CELLS = 64 };

/* The cells that lie on each face of a brick. */
static const uint64_t ash__face_cells[ASH__FACES] = {0x8888888888888888, 0x1111111111111111,
                                                     0xf000f000f000f000, 0x000f000f000f000f,
                                                     0xffff000000000000, 0x000000000000ffff};

/* Returns the cells with one coordinate along an axis. */
static inline uint64_t ash__layer_cells(uint32_t axis, uint32_t layer) {
    return ash__face_cells[2 * axis + 1] << (layer << 2 * axis);
}

/* Moves cells one step towards a face, and returns those that stay in the brick. */
static ASH__HOT uint64_t ash__step_within(uint64_t cells, uint32_t face) {
    const uint32_t stride = 1U << (face & 6);
    const uint64_t staying = cells & ~ash__face_cells[face];

    return face % 2 ? staying >> stride : staying << stride;
}

/* Returns the others, as cells of the next brick. */
static ASH__HOT uint64_t ash__step_across(uint64_t cells, uint32_t face) {
    const uint32_t stride = 3U << (face & 6);
    const uint64_t leaving = cells & ash__face_cells[face];

    return face % 2 ? leaving << stride : leaving >> stride;
}

/* ---- Grids ---- */

typedef struct ash__brick {
    uint64_t cells;              /* Those that have a block. Never 0. */
    uint32_t first;              /* Where its blocks start in the grid's list. */
    uint32_t across[ASH__FACES]; /* The next brick, or ASH__NOWHERE. */
    uint16_t corner[3];          /* Its lowest cell. */
} ash__brick;

typedef struct ash__grid {
    ash__brick *bricks; /* In order of z, y and x. */
    uint32_t brick_count;
    uint32_t *blocks; /* The block index of each cell, by brick and then by bit. */
    uint32_t block_count;
    ash__bounds bounds; /* Of the bricks. */
} ash__grid;

/* Writes the indices of the cells in order of z, y and x, of which it ignores the lowest `shift`
 * bits. This and the next two return false when out of memory. */
bool ash__order_cells(const ash_allocator *allocator, const ash_vox_block *cells, uint32_t count,
                      uint32_t shift, uint32_t *order);

/* Block i is at cells[i]. There is at least one, and no two are in one cell. Release the grid even
 * after a failure. */
bool ash__grid_build(const ash_allocator *allocator, const ash_vox_block *cells, uint32_t count,
                     ash__grid *grid);

/* Some cells of one brick, in a chain of such. */
typedef struct ash__patch {
    uint64_t cells;
    uint32_t brick;
    uint32_t next; /* Or ASH__NOWHERE. */
} ash__patch;

void ash__grid_release(const ash_allocator *allocator, ash__grid *grid);

/* A place names a cell of a grid as 64 * brick + bit, so ash__bit(mask, place) tests it. Returns
 * ASH__NOWHERE where there is no block. */
uint32_t ash__grid_neighbour(const ash__grid *grid, uint32_t place, uint32_t face);

static inline uint32_t ash__block_at(const ash__grid *grid, uint32_t place) {
    const ash__brick *brick = &grid->bricks[place / ASH__BRICK_CELLS];
    const uint64_t below = (UINT64_C(1) << place % ASH__BRICK_CELLS) - 1;

    return grid->blocks[brick->first + ash__count_bits(brick->cells & below)];
}

static inline ash__bounds ash__cell_bounds(const ash__grid *grid, uint32_t place) {
    const uint16_t *corner = grid->bricks[place / ASH__BRICK_CELLS].corner;
    const float x = (float)(corner[0] + place % 4);
    const float y = (float)(corner[1] + place / 4 % 4);
    const float z = (float)(corner[2] + place / 16 % 4);

    return (ash__bounds){{x, y, z}, {x + 1, y + 1, z + 1}};
}

typedef struct ash__block_list {
    const uint32_t *blocks;
    uint32_t count;
} ash__block_list;

/* Lists the blocks in some of a brick's cells, lowest bit first. It may use `room`. */
ash__block_list ash__blocks_in(const ash__grid *grid, uint32_t brick, uint64_t cells,
                               uint32_t room[ASH__BRICK_CELLS]);

/* Returns the cells of a brick whose neighbour across `face` is in the mask. So the open faces of
 * the living cells are `live[brick] & ~ash__facing(grid, live, brick, face)`. */
static ASH__HOT uint64_t ash__facing(const ash__grid *grid, const uint64_t *mask, uint32_t brick,
                                     uint32_t face) {
    const uint32_t next = grid->bricks[brick].across[face];
    const uint64_t beyond = next == ASH__NOWHERE ? 0 : mask[next];

    return ash__step_within(mask[brick], face ^ 1) | ash__step_across(beyond, face ^ 1);
}

typedef struct ash__grid_visitor {
    bool (*enters)(void *user, const ash__bounds *bounds);
    void (*visit)(void *user, uint32_t brick, const ash__bounds *bounds);
    void *user;
    bool reversed[3]; /* Takes the high end of that axis first. */

    /* Optional, and `enters` may change it: of the box just entered, only this is wanted. */
    const ash__bounds *wanted;
} ash__grid_visitor;

/* Halves the grid's bounds for as long as the visitor enters them, and visits the bricks that it
 * comes to, in order of z, y and x. */
void ash__grid_visit(const ash__grid *grid, const ash__grid_visitor *visitor);

/* ---- Spans ---- */

/* The cells of some bricks that follow each other, less the same `missing` ones in each. */
typedef struct ash__span {
    uint32_t first;
    uint32_t count;
    uint64_t missing;
} ash__span;

/* Some of a grid's cells, as spans in the order of their bricks. Any numbers are safe to read. */
typedef struct ash__spans {
    const ash__grid *grid;
    const ash__span *items;
    uint32_t count;
    uint32_t next_brick; /* For ash__spans_next. */
} ash__spans;

/* A binary search. */
uint64_t ash__spans_cells(const ash__spans *spans, uint32_t brick);

static inline bool ash__spans_have(const ash__spans *spans, uint32_t place) {
    return ash__spans_cells(spans, place / ASH__BRICK_CELLS) >> place % ASH__BRICK_CELLS & 1;
}

/* Takes the first brick that has cells off the spans. Returns false if there is none. */
bool ash__spans_next(ash__spans *spans, ash__patch *patch);

/* Some spans as a grid of their own, whose blocks keep their coordinates and their indices. All
 * zero is an excerpt with no memory yet. */
typedef struct ash__excerpt {
    ash__grid grid;
    ASH_LIST(uint64_t) cells; /* The mask of all of them. */
    uint64_t identity;        /* Its owner's to use. */

    ASH_LIST(ash__brick) bricks;
    ASH_LIST(uint32_t) blocks;
} ash__excerpt;

/* Memory that serves one fragment after another takes room for a piece of any size at once, or it
 * would go on growing for an hour. This holds that to what a machine of the usual size needs. */
static inline uint32_t ash__room_for(size_t whole) {
    return (uint32_t)ASH_MIN(whole, 2048);
}

/* Returns false when out of memory. */
bool ash__excerpt_fill(const ash_allocator *allocator, ash__excerpt *excerpt, ash__spans spans);
void ash__excerpt_release(const ash_allocator *allocator, ash__excerpt *excerpt);

/* ---- Connections ---- */

/* For each face, the cells of one brick that are not joined to their neighbour there: because the
 * connection was severed, or because the kind of one of them does not join on that face. */
typedef struct ash__cuts {
    uint64_t faces[ASH__FACES];
} ash__cuts;

/* `cuts` is by brick, and may be NULL. */
static inline bool ash__is_cut(const ash__cuts *cuts, uint32_t place, uint32_t face) {
    return cuts && cuts[place / ASH__BRICK_CELLS].faces[face] >> place % ASH__BRICK_CELLS & 1;
}

/* Cuts one connection, from both sides. */
void ash__sever(const ash__grid *grid, ash__cuts *cuts, uint32_t place, uint32_t face);

/* Some of a grid's blocks, and how they hang together. */
typedef struct ash__structure {
    const ash__grid *grid;
    const uint64_t *live;
    const ash__cuts *cuts; /* By brick. NULL means that every two neighbours are joined. */
} ash__structure;

/* Returns the cells of a brick, living or not, that are joined to a living one. */
uint64_t ash__supported(const ash__structure *structure, uint32_t brick);

/* ---- Connected pieces ----
 *
 * A flood starts from each seed. They take turns, and merge where they meet, and one that runs out
 * of cells has found a whole piece. So a search that leaves one flood open costs what the smaller
 * pieces do, and the way round the wound, whatever the size of the largest. All zero is a search
 * with no memory yet. */

typedef struct ash__search {
    /* The whole pieces, in the order found: each is the first of a chain of patches. A chain may
     * have a brick twice. They are good until the next search begins. */
    uint32_t *pieces;
    uint32_t piece_count;
    ash__patch *patches;

    /* The rest is pieces.c's own. */
    ash__structure structure;
    struct ash__claim *claims; /* By patch. */
    uint32_t patch_count;
    uint32_t *latest_patches; /* By brick. */
    struct ash__flood *floods;
    uint32_t flood_count;
    uint32_t open_count;
    uint32_t *turns;
    uint32_t turn_count;
    uint32_t brick_capacity;
    uint32_t block_capacity;
} ash__search;

size_t ash__search_bytes(size_t bricks, size_t blocks);

/* Makes room for any search of the grid, and ends the one in hand. No other call allocates.
 * Returns false when out of memory, and has then changed nothing. */
bool ash__search_fit(const ash_allocator *allocator, ash__search *search, const ash__grid *grid);
void ash__search_release(const ash_allocator *allocator, ash__search *search);

/* The structure's live mask and cuts must stay as they are until the last run. */
void ash__search_begin(ash__search *search, const ash__structure *structure);

/* Seeds the living ones among the cells, such as both ends of a severed connection. All the seeds
 * come before the first run. */
void ash__search_seed(ash__search *search, uint32_t brick, uint64_t cells);

/* Seeds the living cells that were joined to some just lost. */
void ash__search_seed_around(ash__search *search, uint32_t brick, uint64_t lost);

/* Floods until no more than `left_open` pieces are unfinished, and may be called again with fewer.
 * Returns a place in an unfinished piece, or ASH__NOWHERE if there is none. */
uint32_t ash__search_run(ash__search *search, uint32_t left_open);

/* True if the place is in one of the whole pieces. */
bool ash__search_has_finished(const ash__search *search, uint32_t place);

#endif
