/* outfit.c: gives a machine what its size and weapon imply, where its scene says nothing. */
#include "sim/ai/fog.h"
#include "sim/machines/machines/footprint.h"
#include "sim/rules/mission/waves.h"
#include "sim/rules/pickups.h"

#define PLAIN_SIGHT 100.0F

/* It looks out from twice its height, so that it sees over what it can drive over. */
static void give_sight(ash_iter *it) {
    ash_world *world = it->world;
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    const ash_terrain_scale *scale = ash_resource(world, ash_terrain_scale);
    if (!terrain) {
        return;
    }

    const float level =
        scale && scale->level_height > 0 ? scale->level_height : terrain->cell_size / 2;
    ASH_EACH(it, row) {
        const ash_weapon *weapon = ash_get(world, it->entities[row], ash_weapon);
        const ash_vec3 half =
            ash__half_size(world, machine[row].blueprint, machine[row].block_size);
        const float levels = ash_clamp(4 * half.z / level, 1, UINT8_MAX);

        ash_require(world, ash_set(world, it->entities[row], ash_sight,
                                   {weapon ? ASH_MAX(weapon->range, PLAIN_SIGHT) : PLAIN_SIGHT,
                                    (uint32_t)levels}));
    }
}

static void give_reach(ash_iter *it) {
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_collector *collector = ash_read(it, ash_collector);

    ASH_EACH(it, row) {
        if (collector[row].radius == 0) {
            ash_edit(it->world, it->entities[row], ash_collector)->radius = ash__turning_radius(
                ash__half_size(it->world, machine[row].blueprint, machine[row].block_size));
        }
    }
}

const ash_module ash__outfit_module = {
    .name = "mission.outfit",
    .needs = ASH_NEEDS(&ash_fog_module, &ash_machines_module, &ash_pickups_module),
    .systems = ASH_SYSTEMS({.name = "mission.sight",
                            .run = give_sight,
                            .query.terms = {ASH_READ(ash_machine), ASH_NONE(ash_sight)},
                            .phase = ASH_CLEANUP,
                            .before = {"fog.update"}},
                           {.name = "mission.reach",
                            .run = give_reach,
                            .query.terms = {ASH_READ(ash_machine), ASH_READ(ash_collector)},
                            .phase = ASH_CLEANUP}),
};
