/* collider.c: builds a collider from its source, and keeps it in step with the live mask.
 * Following a change gives the same bits as building afresh. */
#include "sim/physics/physics/collider.h"

/* clang-format off */
#define ROW(y, z) {{0, y, z, 0}}, {{1, y, z, 0}}, {{2, y, z, 0}}, {{3, y, z, 0}}
#define LAYER(z) ROW(0, z), ROW(1, z), ROW(2, z), ROW(3, z)
const v4 ash__cell_offsets[ASH__BRICK_CELLS] = {LAYER(0), LAYER(1), LAYER(2), LAYER(3)};
/* clang-format on */

uint32_t ash__collider_block(const ash__collider *collider, uint32_t place) {
    return collider && collider->source.grid ? ash__block_at(collider->source.grid, place)
                                             : ASH_NO_BLOCK;
}

static v4 lowest_cell(const ash__grid *grid) {
    return v4_make(grid->bounds.low[0], grid->bounds.low[1], grid->bounds.low[2]);
}

/* ---- Mass ---- */

static void weigh_cells(ash__collider *collider, uint32_t brick, uint64_t cells, bool gained) {
    ash__moments_change(&collider->moments, &collider->traits.masses, collider->source.layout,
                        collider->source.grid, brick, cells, gained);
}

static void set_inertia(ash__collider *collider, double tensor[3][3]) {
    double cofactors[3][3];

    for (uint32_t i = 0; i < 9; i++) {
        const double *next = tensor[(i / 3 + 1) % 3];
        const double *last = tensor[(i / 3 + 2) % 3];

        cofactors[i / 3][i % 3] =
            next[(i + 1) % 3] * last[(i + 2) % 3] - next[(i + 2) % 3] * last[(i + 1) % 3];
    }

    const double determinant = tensor[0][0] * cofactors[0][0] + tensor[0][1] * cofactors[0][1] +
                               tensor[0][2] * cofactors[0][2];
    for (uint32_t i = 0; i < 9; i++) {
        collider->inertia.axes[i / 3].at[i % 3] = (float)tensor[i / 3][i % 3];
        collider->inverse_inertia.axes[i / 3].at[i % 3] =
            (float)(cofactors[i / 3][i % 3] / determinant);
    }
}

static void derive_mass(ash__collider *collider) {
    const ash__moments *sums = &collider->moments;
    const ash__grid *grid = collider->source.grid;
    ash__mass mass = ash__mass_from(sums, collider->source.cell_size,
                                    v4_vec3(grid ? lowest_cell(grid) : v4_all(0)));

    for (uint32_t axis = 0; axis < 3; axis++) {
        collider->centre.at[axis] = (float)mass.centre[axis];
    }
    set_inertia(collider, mass.inertia);

    collider->mass = (float)mass.kilograms;
    collider->digest = ash__hash_bytes(ash__hash_bytes(0, sums, sizeof *sums),
                                       &collider->source.cell_size, sizeof(ash_vec3));
}

/* ---- Features ---- */

static void classify(ash__collider *collider, uint32_t number) {
    const ash__source *source = &collider->source;
    ash__features *brick = &collider->brick_memory.items[number];

    brick->solid = source->live[number];
    for (uint32_t face = 0; face < ASH__FACES; face++) {
        brick->open[face] = brick->solid & ~ash__facing(source->grid, source->live, number, face);
    }

    const uint64_t x = brick->open[0] | brick->open[1];
    const uint64_t y = brick->open[2] | brick->open[3];
    const uint64_t z = brick->open[4] | brick->open[5];
    brick->edges = (x & y) | (y & z) | (z & x);
    brick->corners = x & y & z;
}

/* Returns whether any cell has changed. */
static bool follow_mask(ash__collider *collider) {
    const ash__source *source = &collider->source;
    uint64_t *seen = collider->seen.items;
    if (memcmp(seen, source->live, collider->brick_count * sizeof *seen) == 0) {
        return false;
    }

    for (uint32_t i = 0; i < collider->brick_count; i++) {
        const uint64_t changed = seen[i] ^ source->live[i];
        if (!changed) {
            continue;
        }

        weigh_cells(collider, i, changed & seen[i], false);
        weigh_cells(collider, i, changed & ~seen[i], true);
        seen[i] ^= changed;
        classify(collider, i);

        for (uint32_t face = 0; collider->is_built && face < ASH__FACES; face++) {
            const uint32_t next = source->grid->bricks[i].across[face];

            if (next != ASH__NOWHERE && changed & ash__face_cells[face]) {
                classify(collider, next);
            }
        }
    }
    return true;
}

/* ---- Building ---- */

void ash__bound_cells(v4 corner, uint64_t cells, v4 *low, v4 *high) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t first = 0;
        uint32_t end = ASH__BRICK_SIDE;

        while (!(cells & ~ash__cells_from[axis][first + 1])) {
            first++;
        }
        while (!(cells & ash__cells_from[axis][end - 1])) {
            end--;
        }
        low->at[axis] = ASH_MIN(low->at[axis], corner.at[axis] + (float)first);
        high->at[axis] = ASH_MAX(high->at[axis], corner.at[axis] + (float)end);
    }
}

static void lay_bricks(ash__collider *collider) {
    const ash__grid *grid = collider->source.grid;

    collider->brick_memory.items[grid->brick_count] = (ash__features){.solid = 0};
    collider->low = v4_all(FLT_MAX);
    collider->high = v4_all(0);

    for (uint32_t i = 0; i < grid->brick_count; i++) {
        const v4 corner = ash__brick_corner(grid, i);

        collider->brick_memory.items[i] = (ash__features){.corner = corner};
        ash__bound_cells(corner, grid->bricks[i].cells, &collider->low, &collider->high);
    }
    collider->low.at[3] = 0;
}

/* A machine with no wheel blocks drives on the lowest quarter of its height. */
static void find_treads(ash__collider *collider) {
    const ash__grid *grid = collider->source.grid;
    const float top = collider->low.at[2] + (collider->high.at[2] - collider->low.at[2] + 3) / 4;

    for (uint32_t i = 0; i < grid->brick_count; i++) {
        ash__features *brick = &collider->brick_memory.items[i];

        if (!collider->traits.wheels) {
            brick->treads = ~ash__cells_from[2][(int)ash_clamp(top - brick->corner.at[2], 0, 4)];
            continue;
        }

        const uint32_t *block = &grid->blocks[grid->bricks[i].first];
        for (uint64_t left = grid->bricks[i].cells; left; left &= left - 1, block++) {
            const uint32_t part = collider->source.layout->cells[*block].part;
            brick->treads |= (collider->traits.wheels >> part & 1) << ash__lowest_bit(left);
        }
    }
}

/* Leaves it with no living cell, for follow_mask to add them. */
static bool build_grid(const ash_world *world, ash__outlines *outlines, ash__collider *collider) {
    const ash_allocator *allocator = ash_world_allocator(world);
    const uint32_t count = collider->source.grid->brick_count;
    const size_t room = ASH_MAX(count, ash__room_for(collider->source.layout->grid.brick_count));

    if (!ash__outline_take(allocator, outlines, &collider->source, &collider->outline) ||
        !ash_list_reserve(allocator, &collider->brick_memory, room + 1) ||
        !ash_list_reserve(allocator, &collider->seen, room)) {
        return false;
    }
    memset(collider->seen.items, 0, count * sizeof(uint64_t));

    collider->bricks = collider->brick_memory.items;
    collider->brick_count = count;
    collider->index = collider->outline->index;
    collider->clearance = collider->outline->clearance;
    collider->traits = ash__traits_of(world, collider->source.layout);
    collider->moments = (ash__moments){0};

    lay_bricks(collider);
    find_treads(collider);
    return true;
}

static void set_pitch(ash__collider *collider, v4 pitch) {
    collider->pitch = pitch;
    collider->per_metre = v4_make(1 / pitch.at[0], 1 / pitch.at[1], 1 / pitch.at[2]);
}

void ash__collider_box(ash__collider *collider, v4 size, const ash__features bricks[2]) {
    static const uint32_t only_brick = 0;
    const float side = v4_least(size);

    set_pitch(collider, size);
    collider->low = v4_all(0);
    collider->high = v4_make(1, 1, 1);

    /* Small probes keep a box's corners sharp, but take more samples along their way. */
    collider->radius = ash_clamp(side / 8, ASH_MIN(side / 2, 0.02F), 0.25F);

    collider->bricks = bricks;
    collider->brick_count = 1;
    collider->index = (ash__brick_index){&only_brick, {1, 1, 1}};
    collider->clearance.near = NULL;
}

static bool same_vector(ash_vec3 a, ash_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

bool ash__collider_follow(const ash_world *world, ash__outlines *outlines, ash__collider *collider,
                          const ash__source *source) {
    static const ash__features open_box[2] = {
        {.solid = 1, .edges = 1, .corners = 1, .open = {1, 1, 1, 1, 1, 1}}};
    const ash__source old = collider->source;

    collider->is_built = collider->is_built && old.identity == source->identity &&
                         same_vector(old.cell_size, source->cell_size);
    collider->source = *source;

    if (!collider->is_built && source->grid) {
        if (!build_grid(world, outlines, collider)) {
            return false;
        }
        set_pitch(collider, v4_of(source->cell_size));
        collider->radius = source->cell_size.x / 2;
        collider->origin =
            v4_mul(v4_sub(v4_of(source->origin), ash__lowest_cell(source->grid)), collider->pitch);
    } else if (!collider->is_built) {
        ash__collider_box(collider, v4_of(source->cell_size), open_box);
        collider->origin = v4_mul(v4_of(source->origin), collider->pitch);
        collider->traits = (ash__traits){.masses.whole = 1};
        collider->moments = (ash__moments){.mass = 1};
    }

    if ((source->grid && follow_mask(collider)) || !collider->is_built) {
        derive_mass(collider);
        collider->knows_wheels = false;
    }
    collider->is_built = true;
    return true;
}

void ash__collider_release(const ash_allocator *allocator, ash__collider *collider) {
    ash_list_release(allocator, &collider->brick_memory);
    ash_list_release(allocator, &collider->seen);
}
