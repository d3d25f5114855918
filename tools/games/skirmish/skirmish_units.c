/* skirmish_units.c: the game's components, its kinds of unit, and how one is spawned and found.
 * Every spawn goes through skirmish_spawn, which keeps the tally and the sites in step with it. */
#include "tools/games/skirmish/skirmish.h"

ASH_DEFINE(skirmish_rules, ASH_RULE | ASH_REPLICATED);
ASH_DEFINE(skirmish_tally, ASH_RESOURCE);
ASH_DEFINE(skirmish_result, ASH_RESOURCE | ASH_REPLICATED);
ASH_COMPONENT(skirmish_site, ASH_RESOURCE | ASH_BUFFER | ASH_REPLICATED,
              ASH_FIELD_AS(skirmish_site, position, ASH_F32), ASH_FIELD(skirmish_site, team));
ASH_DEFINE(skirmish_unit, ASH_REPLICATED);
ASH_DEFINE(skirmish_weapon, 0);

const ash_sight skirmish_sights[SKIRMISH_KINDS] = {
    [SKIRMISH_MINER] = {5, 0}, [SKIRMISH_SOLDIER] = {7, 0}, [SKIRMISH_BASE] = {12, 1}};
ASH_COMPONENT(skirmish_order, 0, ASH_FIELD(skirmish_order, squad),
              ASH_FIELD(skirmish_order, target), ASH_FIELD_AS(skirmish_order, destination, ASH_F32),
              ASH_FIELD(skirmish_order, queued));

static ash_status add_descriptors(ash_world *world, void *self, ash_error *err) {
    skirmish_units *units = self;
    const ash_descriptor_desc walker_desc = {
        .name = "walker",
        .values =
            ASH_VALUES(ASH_VALUE(ash_mover, {.speed = 3, .radius = 0.4F}), ASH_DEFAULT(ash_path),
                       ASH_DEFAULT(ash_waypoint), ASH_DEFAULT(ash_task),
                       ASH_DEFAULT(ash_queued_task), ASH_VALUE(ash_idle_task, {.kind = "guard"}))};
    const ash_descriptor walker = ash_descriptor_add(world, &walker_desc, err);

    const ash_descriptor_desc kinds[SKIRMISH_KINDS] = {
        [SKIRMISH_MINER] = {"miner",
                            {walker},
                            ASH_VALUES(ASH_VALUE(ash_health, {.current = 40, .maximum = 40}),
                                       ASH_VALUE(ash_sight, skirmish_sights[SKIRMISH_MINER]))},
        [SKIRMISH_SOLDIER] = {"soldier",
                              {walker},
                              ASH_VALUES(ASH_DEFAULT(ash_health), ASH_DEFAULT(skirmish_weapon),
                                         ASH_VALUE(ash_sight, skirmish_sights[SKIRMISH_SOLDIER]))},
        [SKIRMISH_BASE] = {"base", .values = ASH_VALUES(
                                       ASH_VALUE(ash_health, {.current = 5000, .maximum = 5000}),
                                       ASH_VALUE(ash_sight, skirmish_sights[SKIRMISH_BASE]))},
        [SKIRMISH_FIELD] = {.name = "field"},
    };

    bool added = walker.bits != 0;
    for (size_t kind = 0; added && kind < SKIRMISH_KINDS; kind++) {
        units->descriptors[kind] = ash_descriptor_add(world, &kinds[kind], err);
        added = units->descriptors[kind].bits != 0;
    }
    return added ? ASH_OK : ASH_NO_MEMORY;
}

#define ON_THE_MAP ASH_READ(skirmish_unit), ASH_READ(ash_transform), ASH_READ(ash_team)

const ash_module skirmish_units_module = {
    .name = "skirmish units",
    .needs = ASH_NEEDS(&ash_health_module, &ash_task_queue_module, &ash_movement_module,
                       &ash_fog_module),
    .size = sizeof(skirmish_units),
    .components = ASH_COMPONENTS(skirmish_rules, skirmish_tally, skirmish_result, skirmish_site,
                                 skirmish_weapon, skirmish_unit, skirmish_order),
    .queries = ASH_QUERIES(
        ASH_QUERY(skirmish_units, everything, .terms = {ON_THE_MAP}),
        ASH_QUERY(skirmish_units, buildings, .terms = {ON_THE_MAP, ASH_NONE(ash_mover)})),
    .setup = add_descriptors,
};

/* ---- Spawning ---- */

void skirmish_set_footprint(ash_world *world, skirmish_kind kind, ash_vec3 position, bool open) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    const ash_cell middle = terrain ? ash_terrain_cell(terrain, position) : (ash_cell){0, 0};
    const int32_t reach = kind == SKIRMISH_BASE ? 1 : 0;

    for (int32_t y = middle.y - reach; y <= middle.y + reach; y++) {
        for (int32_t x = middle.x - reach; x <= middle.x + reach; x++) {
            ash_terrain_set_open(world, (ash_cell){x, y}, open);
        }
    }
}

ash_status skirmish_spawn(ash_world *world, skirmish_unit unit, uint32_t team, ash_vec3 position) {
    const skirmish_units *units = ash_module_get(world, &skirmish_units_module);
    const ash_spawn_desc spawn = {
        .descriptor = units->descriptors[unit.kind],
        .values = ASH_VALUES(ASH_VALUE(skirmish_unit, unit), ASH_VALUE(ash_team, {team}),
                             ASH_VALUE(ash_transform, {position, ash_quat_identity()})),
    };
    if (!ash_spawn(world, &spawn).bits) {
        return ASH_NO_MEMORY;
    }

    if (unit.kind == SKIRMISH_MINER || unit.kind == SKIRMISH_SOLDIER) {
        ash_edit(world, ASH_WORLD, skirmish_tally)->units[team - 1]++;
        return ASH_OK;
    }

    skirmish_set_footprint(world, unit.kind, position, false);
    if (unit.kind == SKIRMISH_FIELD) {
        return ASH_OK;
    }
    ash_edit(world, ASH_WORLD, skirmish_tally)->bases[team - 1]++;
    return ash_buffer_push(world, ASH_WORLD, skirmish_site, {position, team});
}

/* ---- Finding ---- */

ash_iter skirmish_iterate(ash_world *world) {
    const skirmish_units *units = ash_module_get(world, &skirmish_units_module);
    return ash_iterate(world, units->everything);
}

float skirmish_bulk(const ash_world *world, ash_entity thing) {
    const skirmish_unit *unit = ash_get(world, thing, skirmish_unit);
    return unit && unit->kind == SKIRMISH_BASE ? 1.5F : 0;
}

ash_entity skirmish_nearest(ash_world *world, skirmish_kind kind, uint32_t team, uint32_t viewer,
                            ash_vec3 from) {
    const skirmish_units *units = ash_module_get(world, &skirmish_units_module);
    ash_entity nearest = ASH_NO_ENTITY;
    float least = FLT_MAX;

    for (ash_iter it = ash_iterate(world, units->buildings); ash_next(&it);) {
        const skirmish_unit *unit = ash_read(&it, skirmish_unit);
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *teams = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const bool wanted = unit[row].kind == (uint32_t)kind && teams[row].id == team &&
                                (kind != SKIRMISH_FIELD || unit[row].ore > 0);
            const float distance =
                wanted ? ash_vec3_distance(from, transform[row].position) : least;
            if (distance < least && !ash_fog_hidden(world, viewer, it.entities[row])) {
                nearest = it.entities[row];
                least = distance;
            }
        }
    }
    return nearest;
}
