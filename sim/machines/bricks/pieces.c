/* pieces.c: which cells of a grid hang together. A flood's step is a patch: all the living cells
 * that are joined within one brick, found with a few shifts of one word. No cell is in two patches,
 * so there are never more patches, or floods, than blocks. */
#include "sim/machines/bricks_private.h"

/* ---- Connections ---- */

static const ash__cuts *cuts_of(const ash__structure *structure, uint32_t brick) {
    static const ash__cuts none = {{0}};
    return structure->cuts ? &structure->cuts[brick] : &none;
}

void ash__sever(const ash__grid *grid, ash__cuts *cuts, uint32_t place, uint32_t face) {
    const uint32_t other = ash__grid_neighbour(grid, place, face);

    if (other != ASH__NOWHERE) {
        cuts[place / ASH__BRICK_CELLS].faces[face] |= UINT64_C(1) << place % ASH__BRICK_CELLS;
        cuts[other / ASH__BRICK_CELLS].faces[face ^ 1] |= UINT64_C(1) << other % ASH__BRICK_CELLS;
    }
}

/* Returns the cells of the same brick that are joined to one of these. */
static ASH__HOT uint64_t joined_within(uint64_t cells, const ash__cuts *cuts) {
    const uint64_t *cut = cuts->faces;

    return ash__step_within(cells & ~cut[0], 0) | ash__step_within(cells & ~cut[1], 1) |
           ash__step_within(cells & ~cut[2], 2) | ash__step_within(cells & ~cut[3], 3) |
           ash__step_within(cells & ~cut[4], 4) | ash__step_within(cells & ~cut[5], 5);
}

/* Returns the living cells that are joined to the next one up an axis, within the brick. */
static ASH__HOT uint64_t links_along(uint64_t live, const ash__cuts *cuts, uint32_t axis) {
    const uint32_t face = 2 * axis;
    return live & ash__step_within(live, face + 1) & ~cuts->faces[face];
}

/* A fill starts from a low cell, so it goes all the way up the axis, but only one step down. */
static ASH__HOT uint64_t spread(uint64_t cells, uint64_t links, uint32_t stride) {
    cells |= cells >> stride & links;
    cells |= (cells & links) << stride;
    return cells | (cells & links & links >> stride) << 2 * stride;
}

/* Returns the living cells that are joined to the lowest of `seeds` without leaving the brick. */
static uint64_t fill(uint64_t seeds, uint64_t live, const ash__cuts *cuts) {
    const uint64_t along_x = links_along(live, cuts, 0);
    const uint64_t along_y = links_along(live, cuts, 1);
    const uint64_t along_z = links_along(live, cuts, 2);
    uint64_t cells = seeds & (0 - seeds);

    for (uint64_t before = 0; cells != before && cells != live;) {
        before = cells;
        cells = spread(spread(spread(cells, along_x, 1), along_y, 4), along_z, 16);
    }
    return cells;
}

uint64_t ash__supported(const ash__structure *structure, uint32_t brick) {
    const ash__cuts *cuts = cuts_of(structure, brick);
    uint64_t cells = 0;

    for (uint32_t face = 0; face < ASH__FACES; face++) {
        cells |= ash__facing(structure->grid, structure->live, brick, face) & ~cuts->faces[face];
    }
    return cells;
}

/* ---- Memory ---- */

typedef struct ash__claim {
    uint32_t flood;   /* The one that reached the patch first. */
    uint32_t sibling; /* An earlier patch of the same brick. */
} ash__claim;

typedef struct chain {
    uint32_t head;
    uint32_t tail;
} chain;

typedef struct ash__flood {
    uint32_t parent; /* The flood that it has merged into, or itself. */
    chain waiting;   /* It is open for as long as there are any. */
    chain done;
} ash__flood;

static const chain no_patches = {ASH__NOWHERE, ASH__NOWHERE};

size_t ash__search_bytes(size_t bricks, size_t blocks) {
    const size_t per_block =
        sizeof(ash__patch) + sizeof(ash__claim) + sizeof(ash__flood) + 2 * sizeof(uint32_t);
    return per_block * blocks + sizeof(uint32_t) * bricks;
}

bool ash__search_fit(const ash_allocator *allocator, ash__search *search, const ash__grid *grid) {
    const uint32_t bricks = ASH_MAX(grid->brick_count, search->brick_capacity);
    const uint32_t blocks = ASH_MAX(grid->block_count, search->block_capacity);
    if (bricks == search->brick_capacity && blocks == search->block_capacity) {
        return true;
    }

    ash__patch *memory = ash_obtain(allocator, 1, ash__search_bytes(bricks, blocks));
    if (!memory) {
        return false;
    }
    ash__search_release(allocator, search);

    *search = (ash__search){.patches = memory, .brick_capacity = bricks, .block_capacity = blocks};
    search->claims = (void *)(search->patches + blocks);
    search->floods = (void *)(search->claims + blocks);
    search->pieces = (void *)(search->floods + blocks);
    search->turns = search->pieces + blocks;
    search->latest_patches = search->turns + blocks;
    memset(search->latest_patches, 0xff, bricks * sizeof *search->latest_patches);
    return true;
}

void ash__search_release(const ash_allocator *allocator, ash__search *search) {
    ash_release(allocator, search->patches, 1,
                ash__search_bytes(search->brick_capacity, search->block_capacity));
    *search = (ash__search){0};
}

void ash__search_begin(ash__search *search, const ash__structure *structure) {
    for (uint32_t i = 0; i < search->patch_count; i++) {
        search->latest_patches[search->patches[i].brick] = ASH__NOWHERE;
    }

    search->structure = *structure;
    search->piece_count = search->patch_count = 0;
    search->flood_count = search->open_count = search->turn_count = 0;
}

/* ---- Floods ---- */

static ASH__HOT void append(ash__search *search, chain *own, chain more) {
    if (more.head == ASH__NOWHERE) {
        return;
    }

    if (own->head == ASH__NOWHERE) {
        own->head = more.head;
    } else {
        search->patches[own->tail].next = more.head;
    }
    own->tail = more.tail;
}

/* Union-find, with path halving. */
static ASH__HOT uint32_t root_of(ash__flood *floods, uint32_t flood) {
    while (floods[flood].parent != flood) {
        floods[flood].parent = floods[floods[flood].parent].parent;
        flood = floods[flood].parent;
    }
    return flood;
}

/* A finished flood has met all its neighbours, so `other` is open. */
static void merge(ash__search *search, uint32_t flood, uint32_t other) {
    ash__flood *own = &search->floods[flood];
    ash__flood *absorbed = &search->floods[other];

    append(search, &own->waiting, absorbed->waiting);
    append(search, &own->done, absorbed->done);
    *absorbed = (ash__flood){flood, no_patches, no_patches};
    search->open_count--;
}

/* Gives the flood the patch of the lowest of the cells, and returns the cells that are not in it.
 */
static uint64_t claim(ash__search *search, uint32_t flood, uint32_t brick, uint64_t cells) {
    const ash__structure *structure = &search->structure;
    const uint64_t filled = fill(cells, structure->live[brick], cuts_of(structure, brick));
    const uint32_t patch = search->patch_count++;

    search->patches[patch] = (ash__patch){filled, brick, ASH__NOWHERE};
    search->claims[patch] = (ash__claim){flood, search->latest_patches[brick]};
    search->latest_patches[brick] = patch;
    append(search, &search->floods[flood].waiting, (chain){patch, patch});
    return cells & ~filled;
}

void ash__search_seed(ash__search *search, uint32_t brick, uint64_t cells) {
    cells &= search->structure.live[brick];
    for (uint32_t patch = search->latest_patches[brick]; cells && patch != ASH__NOWHERE;
         patch = search->claims[patch].sibling) {
        cells &= ~search->patches[patch].cells;
    }

    while (cells) {
        const uint32_t flood = search->flood_count++;

        search->floods[flood] = (ash__flood){flood, no_patches, no_patches};
        search->turns[search->turn_count++] = flood;
        search->open_count++;
        cells = claim(search, flood, brick, cells);
    }
}

void ash__search_seed_around(ash__search *search, uint32_t brick, uint64_t lost) {
    const uint32_t *across = search->structure.grid->bricks[brick].across;
    const ash__cuts *cuts = cuts_of(&search->structure, brick);

    ash__search_seed(search, brick, joined_within(lost, cuts));
    for (uint32_t face = 0; face < ASH__FACES; face++) {
        const uint64_t beyond = ash__step_across(lost & ~cuts->faces[face], face);

        if (beyond && across[face] != ASH__NOWHERE) {
            ash__search_seed(search, across[face], beyond);
        }
    }
}

static void flow_into(ash__search *search, uint32_t flood, uint32_t brick, uint64_t cells) {
    for (uint32_t patch = search->latest_patches[brick]; cells && patch != ASH__NOWHERE;
         patch = search->claims[patch].sibling) {
        if (!(cells & search->patches[patch].cells)) {
            continue;
        }

        const uint32_t other = root_of(search->floods, search->claims[patch].flood);
        if (other != flood) {
            merge(search, flood, other);
        }
        cells &= ~search->patches[patch].cells;
    }

    while (cells) {
        cells = claim(search, flood, brick, cells);
    }
}

static ASH__HOT void flow_across(ash__search *search, uint32_t flood, ash__patch from,
                                 uint32_t face) {
    const ash__structure *structure = &search->structure;
    const uint32_t next = structure->grid->bricks[from.brick].across[face];
    if (next == ASH__NOWHERE) {
        return;
    }

    const uint64_t joined = from.cells & ~cuts_of(structure, from.brick)->faces[face];
    const uint64_t cells = ash__step_across(joined, face) & structure->live[next];
    if (cells) {
        flow_into(search, flood, next, cells);
    }
}

static void take_turn(ash__search *search, uint32_t flood) {
    ash__flood *own = &search->floods[flood];
    const uint32_t index = own->waiting.head;
    const ash__patch patch = search->patches[index];

    own->waiting.head = patch.next;
    search->patches[index].next = ASH__NOWHERE;
    append(search, &own->done, (chain){index, index});

    /* Written out, so that every shift and mask is a constant. */
    flow_across(search, flood, patch, 0);
    flow_across(search, flood, patch, 1);
    flow_across(search, flood, patch, 2);
    flow_across(search, flood, patch, 3);
    flow_across(search, flood, patch, 4);
    flow_across(search, flood, patch, 5);

    if (own->waiting.head == ASH__NOWHERE) {
        search->pieces[search->piece_count++] = own->done.head;
        search->open_count--;
    }
}

/* Round robin, so that a small piece is finished before the flood of a large one gets far. */
uint32_t ash__search_run(ash__search *search, uint32_t left_open) {
    while (search->open_count > left_open) {
        uint32_t kept = 0;

        for (uint32_t i = 0; i < search->turn_count; i++) {
            const uint32_t flood = search->turns[i];
            if (search->floods[flood].waiting.head == ASH__NOWHERE) {
                continue;
            }

            search->turns[kept++] = flood;
            if (search->open_count > left_open) {
                take_turn(search, flood);
            }
        }
        search->turn_count = kept;
    }

    for (uint32_t i = 0; i < search->turn_count; i++) {
        const uint32_t waiting = search->floods[search->turns[i]].waiting.head;

        if (waiting != ASH__NOWHERE) {
            const ash__patch *patch = &search->patches[waiting];
            return ASH__BRICK_CELLS * patch->brick + ash__lowest_bit(patch->cells);
        }
    }
    return ASH__NOWHERE;
}

bool ash__search_has_finished(const ash__search *search, uint32_t place) {
    for (uint32_t patch = search->latest_patches[place / ASH__BRICK_CELLS]; patch != ASH__NOWHERE;
         patch = search->claims[patch].sibling) {
        if (search->patches[patch].cells >> place % ASH__BRICK_CELLS & 1) {
            const uint32_t flood = root_of(search->floods, search->claims[patch].flood);
            return search->floods[flood].waiting.head == ASH__NOWHERE;
        }
    }
    return false;
}
