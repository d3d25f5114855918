/* debris.c: cosmetic pieces, kept beside the world in a ring. A piece is stored as it was thrown,
 * and its flight is worked out when it is read, so debris costs a tick nothing. */
#include "sim/machines/machines/debris.h"

#include "sim/base/ground.h"
#include "sim/machines/machines/state.h"

/* One table's loss throws a piece for each of its first few blocks, and then for a sample. */
enum { EVERY_BLOCK_UP_TO = 24, THEN_ONE_IN = 96, MAX_PIECES = 192 };

/* A fragment throws one for so many of a brick's lost cells. */
enum { CELLS_A_PIECE = 8 };

/* In blocks a second, and blocks a second squared. */
#define SCATTER 12.0F
#define LIFT 18.0F
#define GRAVITY 60.0F

typedef struct debris_piece {
    ash_debris thrown; /* As it was on its first tick. */
    float floor;
    uint64_t tick;
} debris_piece;

/* In the order thrown. */
typedef struct debris_ring {
    debris_piece *pieces;
    uint32_t capacity;
    uint32_t oldest;
    uint32_t count;

    ash_query fragments;
} debris_ring;

static debris_piece *piece_at(const debris_ring *ring, uint32_t place) {
    const uint32_t to_end = ring->capacity - ring->oldest;
    return &ring->pieces[place < to_end ? ring->oldest + place : place - to_end];
}

static debris_piece *new_piece(debris_ring *ring) {
    if (ring->count < ring->capacity) {
        ring->count++;
    } else if (++ring->oldest == ring->count) {
        ring->oldest = 0;
    }
    return piece_at(ring, ring->count - 1);
}

/* Returns a number from -1 to 1, out of 16 of the bits. */
static float jitter(uint64_t bits, uint32_t which) {
    return (float)(uint32_t)(bits >> 16 * which & 0xffff) / 32768 - 1;
}

static void throw_piece(const ash_world *world, const ash__target *machine, uint32_t block,
                        debris_piece *piece) {
    const uint64_t tick = ash_tick(world);

    /* A hash and not a random stream, so that every peer throws the same pieces with no state. */
    const uint64_t bits = ash__mix(tick << 32 ^ machine->entity.bits << 22 ^ block);
    const ash_vec3 position = ash__block_centre(machine, block);
    const ash_vec3 outwards = ash_vec3_sub(position, machine->transform.position);
    const ash_vec3 scatter = {SCATTER * jitter(bits, 0), SCATTER * jitter(bits, 1),
                              SCATTER * jitter(bits, 2) + LIFT};

    piece->thrown = (ash_debris){
        .position = position,
        .velocity = ash_vec3_add(outwards, ash_vec3_scale(scatter, machine->scale)),
        .size = machine->scale,
    };
    memcpy(piece->thrown.colour,
           machine->layout->blueprint.palette[machine->layout->cells[block].colour],
           sizeof piece->thrown.colour);
    piece->tick = tick;

    /* A rigid body may be in the air, or upside down. */
    float floor = machine->transform.position.z;
    if (ash_has(world, machine->entity, ash_simulated)) {
        const ash_ground ground = ash_ground_get(world);
        floor = ash_ground_height(&ground, position, NULL);
    }
    piece->floor = ASH_MIN(floor + machine->scale / 2, position.z);
}

void ash__debris_throw(ash_world *world, const ash__target *target, uint32_t brick,
                       uint64_t cells) {
    debris_ring *ring = ash_module_get(world, &ash__debris_module);
    uint32_t room[ASH__BRICK_CELLS];
    const ash__block_list list = ash__blocks_in(&target->layout->grid, brick, cells, room);

    for (uint32_t i = 0; i < list.count; i += CELLS_A_PIECE) {
        throw_piece(world, target, list.blocks[i], new_piece(ring));
    }
}

/* Takes the blocks that live on in the machine's fragments out of a list. Returns what is left. */
static uint32_t leave_out_fragments(ash_world *world, const debris_ring *ring,
                                    const ash__target *machine, uint32_t *blocks, uint32_t count) {
    for (ash_iter it = ash_iterate(world, ring->fragments); ash_next(&it);) {
        const ash_fragment *fragment = ash_read(&it, ash_fragment);

        ASH_EACH(&it, row) {
            if (fragment[row].machine.bits != machine->entity.bits) {
                continue;
            }

            const ash__spans spans = ash__spans_of(world, it.entities[row], &machine->layout->grid);
            for (uint32_t i = count; i-- > 0;) {
                if (ash__spans_have(&spans, machine->layout->places[blocks[i]])) {
                    blocks[i] = blocks[--count];
                }
            }
        }
    }
    return count;
}

static void throw_debris(ash_iter *it) {
    ash__target machine;
    if (ash_restoring(it->world) ||
        !ash__target_of_machine(it->world, ash_group_machine(it->world, it->group), &machine)) {
        return;
    }

    const uint32_t first = ash_read(it, ash_block)[0].index; /* Blocks keep their rows. */
    const uint32_t lost = it->rows.count;
    const uint32_t sample = ASH_MIN(EVERY_BLOCK_UP_TO + lost / THEN_ONE_IN, MAX_PIECES);
    const uint32_t count = ASH_MIN(lost, sample);

    uint32_t blocks[MAX_PIECES];
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t place = i * lost / count;
        const uint32_t block = first + (it->rows.list ? it->rows.list[place] : place);

        if (block < machine.layout->blueprint.block_count) {
            blocks[found++] = block;
        }
    }

    found = leave_out_fragments(it->world, it->user, &machine, blocks, found);
    for (uint32_t i = 0; i < found; i++) {
        throw_piece(it->world, &machine, blocks[i], new_piece(it->user));
    }
}

/* A piece comes to rest where it meets the floor that its machine stood on. */
static ash_debris fly(const debris_piece *piece, float seconds) {
    ash_debris now = piece->thrown;
    const float gravity = GRAVITY * now.size;
    const float rise = now.velocity.z;
    const float height = now.position.z - piece->floor;
    const float landing = (rise + sqrtf(rise * rise + 2 * gravity * height)) / gravity;
    const float flown = ASH_MIN(seconds, landing);

    now.position = ash_vec3_add(now.position, ash_vec3_scale(now.velocity, flown));
    now.position.z -= gravity * flown * flown / 2;
    now.velocity.z -= gravity * flown;
    if (seconds >= landing) {
        now.position.z = piece->floor;
        now.velocity = (ash_vec3){0, 0, 0};
    }
    return now;
}

uint32_t ash_debris_get(const ash_world *world, ash_debris *pieces, uint32_t capacity) {
    const ash__machines *self = ash__machines_require(world, NULL);
    const debris_ring *ring = ash_module_get(world, &ash__debris_module);
    uint32_t count = 0;

    for (uint32_t i = 0; self && i < ring->count; i++) {
        const debris_piece *piece = piece_at(ring, i);
        const uint64_t ticks = ash_tick(world) - piece->tick;
        if (ticks > self->settings.debris_ticks) {
            continue;
        }

        if (count < capacity) {
            pieces[count] = fly(piece, (float)ticks * ash_tick_seconds(world));
            pieces[count].age = (float)ticks / (float)self->settings.debris_ticks;
        }
        count++;
    }
    return count;
}

/* ---- The part ---- */

static ash_status setup(ash_world *world, void *memory, ash_error *err) {
    const ash__machines *shared = ash_module_get(world, &ash__machines_state_module);
    debris_ring *ring = memory;

    ring->capacity = shared->settings.debris_capacity;
    ring->pieces = ash_obtain(&shared->allocator, ring->capacity, sizeof *ring->pieces);
    return ring->pieces ? ASH_OK : ash_no_memory(err);
}

static void destroy(ash_world *world, void *memory) {
    const debris_ring *ring = memory;
    ash_release(ash_world_allocator(world), ring->pieces, ring->capacity, sizeof *ring->pieces);
}

static void forget(ash_world *world, void *memory) {
    debris_ring *ring = memory;

    (void)world;
    ring->count = 0;
}

/* Drops the pieces thrown in the ticks that have been undone. */
static void restore(ash_world *world, void *memory, const void *data, size_t size) {
    debris_ring *ring = memory;

    (void)data;
    (void)size;
    while (ring->count > 0 && piece_at(ring, ring->count - 1)->tick >= ash_tick(world)) {
        ring->count--;
    }
}

const ash_module ash__debris_module = {
    .name = "machines.debris",
    .size = sizeof(debris_ring),
    .queries = ASH_QUERIES(ASH_QUERY(debris_ring, fragments, .terms = {ASH_READ(ash_fragment)})),
    .setup = setup,
    .listeners = ASH_LISTENERS({.name = "machines.debris",
                                .run = throw_debris,
                                .on = ASH_ON_DEACTIVATE,
                                .terms = {ASH_READ(ash_block)},
                                .role = ASH_PRESENTATION}),
    .destroy = destroy,
    .forget = forget,
    .restore = restore,
};
