/* debris.c: cosmetic pieces, kept beside the world in a ring. A piece is stored as it was thrown,
 * and its flight is worked out when it is read, so debris costs a tick nothing. */
#include "sim/machines/machines_private.h"

/* One table's loss throws a piece for each of its first few blocks, and then for a sample. */
enum { EVERY_BLOCK_UP_TO = 24, THEN_ONE_IN = 96, MOST_PIECES = 192 };

/* In blocks a second, and blocks a second squared. */
#define SCATTER 12.0F
#define LIFT 18.0F
#define GRAVITY 60.0F

static ash__piece *piece_at(const ash__machines *self, uint32_t place) {
    const uint32_t to_end = self->settings.debris_capacity - self->debris.oldest;
    return &self->debris.pieces[place < to_end ? self->debris.oldest + place : place - to_end];
}

static ash__piece *new_piece(ash__machines *self) {
    ash__debris_ring *ring = &self->debris;

    if (ring->count < self->settings.debris_capacity) {
        ring->count++;
    } else if (++ring->oldest == ring->count) {
        ring->oldest = 0;
    }
    return piece_at(self, ring->count - 1);
}

/* Returns a number from -1 to 1, out of 16 of the bits. */
static float jitter(uint64_t bits, uint32_t which) {
    return (float)(uint32_t)(bits >> 16 * which & 0xffff) / 32768 - 1;
}

static void throw_piece(const ash__target *machine, uint32_t block, uint64_t tick,
                        ash__piece *piece) {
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
           machine->plan->blueprint.palette[machine->plan->cells[block].colour],
           sizeof piece->thrown.colour);
    piece->floor = ASH_MIN(machine->transform.position.z + machine->scale / 2, position.z);
    piece->tick = tick;
}

void ash__hear_debris(ash_iter *it) {
    ash__target machine;
    if (ash_restoring(it->world) ||
        !ash__target_of_machine(it->world, ash_group_machine(it->world, it->group), &machine)) {
        return;
    }

    const uint64_t tick = ash_tick(it->world);
    const uint32_t first = ash_read(it, ash_block)[0].index; /* Blocks keep their rows. */
    const uint32_t lost = it->rows.count;
    const uint32_t sample = ASH_MIN(EVERY_BLOCK_UP_TO + lost / THEN_ONE_IN, MOST_PIECES);
    const uint32_t count = ASH_MIN(lost, sample);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t place = i * lost / count;
        const uint32_t block = first + (it->rows.list ? it->rows.list[place] : place);

        if (block < machine.plan->blueprint.block_count) {
            throw_piece(&machine, block, tick, new_piece(it->user));
        }
    }
}

void ash__debris_rewind(const ash_world *world, ash__machines *self) {
    while (self->debris.count > 0 &&
           piece_at(self, self->debris.count - 1)->tick >= ash_tick(world)) {
        self->debris.count--;
    }
}

/* A piece comes to rest where it meets the floor that its machine stood on. */
static ash_debris fly(const ash__piece *piece, float seconds) {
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
    uint32_t count = 0;

    for (uint32_t i = 0; self && i < self->debris.count; i++) {
        const ash__piece *piece = piece_at(self, i);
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
