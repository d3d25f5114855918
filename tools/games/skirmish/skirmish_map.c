/* skirmish_map.c: makes the ground from the world's seed, and puts both armies on it. Everything is
 * planned for team 1, in the west, and given a half turn about its sector's middle for team 2. */
#include "tools/games/skirmish/skirmish.h"

enum {
    WIDTH = SKIRMISH_SECTOR_WIDTH,
    HEIGHT = SKIRMISH_SECTOR_HEIGHT,
    CAMP_WIDTH = 36, /* Kept clear of rocks and hills. */
    ROCKS = 12,
    HILLS = 3,
    ORE_A_FIELD = 200,
    RANKS = 5 /* Of a squad as it starts. */
};

static const ash_cell bases[] = {{10, 18}, {16, 48}};
static const ash_cell fields[] = {{3, 8}, {8, 5}, {15, 6}, {6, 42}, {5, 54}, {12, 59}};
static const ash_cell squads[SKIRMISH_SQUADS] = {{13, 24}, {26, 4}, {26, 20}, {26, 36}, {26, 52}};

static ash_cell place(uint32_t sector, uint32_t team, ash_cell cell) {
    const int32_t bottom = (int32_t)sector * HEIGHT;

    return team == 1 ? (ash_cell){cell.x, bottom + cell.y}
                     : (ash_cell){WIDTH - 1 - cell.x, bottom + HEIGHT - 1 - cell.y};
}

/* ---- The ground ---- */

/* Sets an ellipse of cells, somewhere between the camps, on both sides of a sector. */
static void scatter(ash_rng *rng, uint8_t *cells, uint32_t sector, int32_t size, uint8_t value) {
    const int32_t wide = 1 + (int32_t)ash_rng_below(rng, (uint32_t)size);
    const int32_t tall = 2 + size - wide;
    const int32_t x = CAMP_WIDTH + wide + (int32_t)ash_rng_below(rng, WIDTH / 2 - CAMP_WIDTH);
    const int32_t y = tall + 2 + (int32_t)ash_rng_below(rng, (uint32_t)(HEIGHT - 2 * tall - 4));

    for (int32_t dy = -tall; dy <= tall; dy++) {
        for (int32_t dx = -wide; dx <= wide; dx++) {
            const bool inside = dx * dx * tall * tall + dy * dy * wide * wide <=
                                wide * wide * tall * tall + wide * tall;
            for (uint32_t team = 1; inside && team <= SKIRMISH_TEAMS; team++) {
                const ash_cell cell = place(sector, team, (ash_cell){x + dx, y + dy});
                cells[cell.y * WIDTH + cell.x] = value;
            }
        }
    }
}

static ash_status make_ground(ash_world *world, uint32_t sectors, ash_error *err) {
    const size_t count = (size_t)WIDTH * HEIGHT * sectors;
    uint8_t *open = ash_obtain(ash_world_allocator(world), 2, count);
    if (!open) {
        return ash_no_memory(err);
    }

    uint8_t *heights = open + count;
    memset(open, 1, count);

    ash_rng rng = ash_rng_open(world, "skirmish.ground", ASH_NO_ENTITY);
    for (uint32_t i = 0; i < ROCKS * sectors; i++) {
        scatter(&rng, open, i / ROCKS, 4, 0);
    }
    for (uint32_t i = 0; i < HILLS * sectors; i++) {
        scatter(&rng, heights, i / HILLS, 9, 1);
    }

    const ash_terrain_map map = {WIDTH, HEIGHT * sectors, .open = open, .heights = heights};
    const ash_status status = ash_terrain_set(world, &map, err);
    ash_release(ash_world_allocator(world), open, 2, count);
    return status;
}

/* ---- The armies ---- */

static ash_status muster(ash_world *world, uint32_t sector, uint32_t team) {
    const ash_terrain terrain = *ash_resource(world, ash_terrain);
    const uint32_t first_squad = sector * SKIRMISH_SQUADS;

    for (size_t i = 0; i < ASH_COUNT_OF(bases); i++) {
        const ash_vec3 position = ash_terrain_centre(&terrain, place(sector, team, bases[i]));
        const skirmish_unit base = {.kind = SKIRMISH_BASE, .squad = first_squad};
        ASH_TRY(skirmish_spawn(world, base, team, position));
    }

    for (size_t i = 0; i < ASH_COUNT_OF(fields); i++) {
        const ash_vec3 position = ash_terrain_centre(&terrain, place(sector, team, fields[i]));
        const skirmish_unit field = {.kind = SKIRMISH_FIELD, .ore = ORE_A_FIELD};
        ASH_TRY(skirmish_spawn(world, field, 0, position));
    }

    for (int32_t i = 0; i < SKIRMISH_SQUADS * SKIRMISH_SQUAD_SIZE; i++) {
        const uint32_t squad = (uint32_t)i / SKIRMISH_SQUAD_SIZE;
        const int32_t member = i % SKIRMISH_SQUAD_SIZE;
        const ash_cell cell = {squads[squad].x + member % RANKS, squads[squad].y + member / RANKS};
        const skirmish_unit unit = {.kind = squad == 0 ? SKIRMISH_MINER : SKIRMISH_SOLDIER,
                                    .squad = first_squad + squad};
        ASH_TRY(skirmish_spawn(world, unit, team,
                               ash_terrain_centre(&terrain, place(sector, team, cell))));
    }
    return ASH_OK;
}

ash_status skirmish_lay_out(ash_world *world, uint32_t sectors, ash_error *err) {
    ASH_TRY(make_ground(world, sectors, err));

    for (uint32_t i = 0; i < sectors * SKIRMISH_TEAMS; i++) {
        ASH_TRY(muster(world, i / SKIRMISH_TEAMS, i % SKIRMISH_TEAMS + 1));
    }
    return ASH_OK;
}
