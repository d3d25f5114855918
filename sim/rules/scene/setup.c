/* setup.c: the module of scenes: their components, the loaders and bakers, and spawn points.
 * Loaders and bakers are not state, so a save knows a baker only by its name. */
#include "sim/rules/scene/setup.h"

#include "sim/ai/terrain.h"
#include "sim/base/attachments.h"
#include "sim/base/name.h"
#include "sim/rules/names_private.h"
#include "sim/rules/prefab_private.h"
#include "sim/rules/services.h"

ASH_COMPONENT(ash_scene, 0, ASH_FIELD(ash_scene, name));
ASH_COMPONENT(ash_scene_member, ASH_BUFFER, ASH_FIELD(ash_scene_member, entity));
ASH_COMPONENT(ash_scene_asset, ASH_BUFFER, ASH_FIELD(ash_scene_asset, name),
              ASH_FIELD(ash_scene_asset, asset));
ASH_COMPONENT(ash_spawn_point, 0, ASH_FIELD(ash_spawn_point, team));
ASH_TAG(ash_server_only, ASH_WITHHELD);
ASH_TAG(ash_client_only, ASH_WITHHELD);

ASH_DEFINE(ash__scene_baked, ASH_BUFFER);
ASH_DEFINE(ash__scene_resource, ASH_BUFFER);
ASH_DEFINE(ash__scene_byte, ASH_BUFFER);
ASH_DEFINE(ash__scene_rank, ASH_SPARSE);
ASH_TAG(ash__scene_terrain, ASH_SPARSE);

/* A game's own descriptor of that name stands. */
static ash_status add_spawn_point_descriptor(ash_world *world, void *self, ash_error *err) {
    const ash_descriptor_desc desc = {
        .name = "spawn_point",
        .values = ASH_VALUES(ASH_DEFAULT(ash_spawn_point), ASH_DEFAULT(ash_transform))};
    (void)self;

    const bool exists = ash_descriptor_find(world, desc.name, NULL).bits != 0;
    return exists || ash_descriptor_add(world, &desc, err).bits ? ASH_OK : err->status;
}

static void destroy(ash_world *world, void *self) {
    ash__scene_setup *setup = self;
    ash_registry_release(ash_world_allocator(world), &setup->loaders);
    ash_registry_release(ash_world_allocator(world), &setup->bakers);
}

const ash_module ash_scene_module = {
    .name = "scene",
    .needs = ASH_NEEDS(&ash_name_module, &ash_attachments_module, &ash_terrain_module,
                       &ash__prefab_module),
    .size = sizeof(ash__scene_setup),
    .components =
        ASH_COMPONENTS(ash_scene, ash_scene_member, ash_scene_asset, ash_spawn_point,
                       ash_server_only, ash_client_only, ash__scene_baked, ash__scene_resource,
                       ash__scene_byte, ash__scene_rank, ash__scene_terrain),
    .queries = ASH_QUERIES(ASH_QUERY(ash__scene_setup, spawn_points,
                                     .terms = {ASH_READ(ash_spawn_point), ASH_READ(ash_transform)}),
                           ASH_QUERY(ash__scene_setup, scenes, .terms = {ASH_READ(ash_scene)})),
    .setup = add_spawn_point_descriptor,
    .destroy = destroy,
};

ash_status ash_scene_install(ash_world *world, const ash_scene_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_scene_module, NULL, err);
}

/* ---- Loaders and bakers ---- */

static bool is_name(const char *text) {
    return text && text[0] && strlen(text) <= ASH_MAX_NAME;
}

ash_status ash_asset_loader_add(ash_world *world, const ash_asset_loader *loader, ash_error *err) {
    if (!loader || !is_name(loader->kind) || !loader->load) {
        return ash_fail(err, ASH_INVALID,
                        "an asset loader needs a function, and a kind of 1 to %d bytes",
                        ASH_MAX_NAME);
    }
    ASH_TRY(ash_scene_install(world, NULL, err));

    ash__scene_setup *setup = ash_module_get(world, &ash_scene_module);
    return ash__register_once(ash_world_allocator(world), &setup->loaders, loader->kind, loader,
                              "asset loader", err);
}

ash_status ash_baker_add(ash_world *world, const ash_baker *baker, ash_error *err) {
    if (!baker || !is_name(baker->name) || !baker->bake ||
        (baker->settings && baker->settings->flags != 0)) {
        return ash_fail(err, ASH_INVALID,
                        "a baker needs a function, a name of 1 to %d bytes, and settings with no "
                        "flags",
                        ASH_MAX_NAME);
    }
    ASH_TRY(ash_scene_install(world, NULL, err));
    if (baker->settings) {
        ASH_TRY(ash_register(world, baker->settings, err));
    }

    ash__scene_setup *setup = ash_module_get(world, &ash_scene_module);
    return ash__register_once(ash_world_allocator(world), &setup->bakers, baker->name, baker,
                              "baker", err);
}

const ash_baker *ash__baker_find(const ash_world *world, const char *name,
                                 void *services[ASH_MAX_BAKER_SERVICES], ash_error *err) {
    const ash_baker *baker =
        ash_registry_find(&ash__scene_setup_of(world)->bakers, name, "baker", err);

    for (int i = 0; baker && i < ASH_MAX_BAKER_SERVICES; i++) {
        ash_error missing;
        services[i] =
            baker->services[i] ? ash_service_find(world, baker->services[i], &missing) : NULL;

        if (baker->services[i] && !services[i]) {
            ash_error_set(err, ASH_NOT_FOUND, "baker \"%s\": %s", name, missing.message);
            return NULL;
        }
    }
    return baker;
}

/* ---- Spawn points ---- */

/* Returns the team's spawn point of that index, or null and how many it has. */
static ash_entity spawn_point_at(ash_world *world, ash_query points, uint32_t team, uint32_t index,
                                 uint32_t *count) {
    *count = 0;
    for (ash_iter it = ash_iterate(world, points); ash_next(&it);) {
        const ash_spawn_point *point = ash_read(&it, ash_spawn_point);
        ASH_EACH(&it, row) {
            if (point[row].team == team && (*count)++ == index) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

/* Counts the team's points, and then takes one. Query order is state, so every peer takes the same.
 */
ash_entity ash_spawn_point_find(ash_world *world, uint32_t team, uint32_t turn) {
    const ash__scene_setup *setup = ash__scene_setup_of(world);
    if (!setup) {
        return ASH_NO_ENTITY;
    }

    uint32_t count;
    (void)spawn_point_at(world, setup->spawn_points, team, UINT32_MAX, &count);
    if (count == 0) {
        return team == 0 ? ASH_NO_ENTITY : ash_spawn_point_find(world, 0, turn);
    }
    return spawn_point_at(world, setup->spawn_points, team, turn % count, &count);
}
