/* scene.c: the set-up of scenes: their components, the lists of loaders and bakers, and finding a
 * spawn point. */
#include "sim/base/install_private.h"
#include "sim/base/name.h"
#include "sim/rules/scene/plan.h"
#include "sim/rules/services.h"

ASH_COMPONENT(ash_scene, 0, ASH_FIELD(ash_scene, name));
ASH_COMPONENT(ash_scene_member, ASH_BUFFER, ASH_FIELD(ash_scene_member, entity));
ASH_COMPONENT(ash_scene_asset, ASH_BUFFER, ASH_FIELD(ash_scene_asset, name),
              ASH_FIELD(ash_scene_asset, asset));
ASH_COMPONENT(ash_spawn_point, 0, ASH_FIELD(ash_spawn_point, team));
ASH_TAG(ash_server_only, ASH_WITHHELD);
ASH_TAG(ash_client_only, ASH_WITHHELD);

ASH_COMPONENT(ash__scene_baked, ASH_BUFFER, ASH_FIELD(ash__scene_baked, baker),
              ASH_FIELD(ash__scene_baked, entity), ASH_FIELD(ash__scene_baked, memo));
ASH_COMPONENT(ash__scene_resource, ASH_BUFFER, ASH_FIELD(ash__scene_resource, component),
              ASH_FIELD(ash__scene_resource, first), ASH_FIELD(ash__scene_resource, size),
              ASH_FIELD(ash__scene_resource, count), ASH_FIELD(ash__scene_resource, existed));
ASH_COMPONENT(ash__scene_byte, ASH_BUFFER, ASH_FIELD(ash__scene_byte, value));
ASH_COMPONENT(ash__scene_rank, ASH_SPARSE, ASH_FIELD(ash__scene_rank, rank));
ASH_TAG(ash__scene_terrain, ASH_SPARSE);

static const ash_allocator *allocator_of(const ash_world *world) {
    return ash_world_allocator(world);
}

static void destroy_setup(ash_world *world, void *self) {
    ash__scene_setup *setup = self;
    ash_release(allocator_of(world), setup->loaders.items, setup->loaders.capacity, sizeof(void *));
    ash_release(allocator_of(world), setup->bakers.items, setup->bakers.capacity, sizeof(void *));
}

static const ash_extension scenes_extension = {
    .name = "scenes", .size = sizeof(ash__scene_setup), .destroy = destroy_setup};

const ash__scene_setup *ash__scene_setup_of(const ash_world *world) {
    const ash__scene_setup *setup = ash_extension_get(world, &scenes_extension);
    return setup && setup->installed ? setup : NULL;
}

static ash_status add_spawn_point_descriptor(ash_world *world, ash_error *err) {
    const ash_descriptor_desc desc = {
        .name = "spawn_point",
        .values = ASH_VALUES(ASH_DEFAULT(ash_spawn_point), ASH_DEFAULT(ash_transform))};

    ash_error cause = {0};
    if (ash_descriptor_find(world, desc.name, NULL).bits ||
        ash_descriptor_add(world, &desc, &cause).bits) {
        return ASH_OK;
    }
    return ash_fail(err, cause.status, "%s", cause.message);
}

ash_status ash_scene_install(ash_world *world, const ash_scene_desc *desc, ash_error *err) {
    const ash_query_desc spawn_points = {
        .terms = {ASH_READ(ash_spawn_point), ASH_READ(ash_transform)}};
    const ash_query_desc scenes = {.terms = {ASH_READ(ash_scene)}};
    (void)desc;

    ash__scene_setup *setup = ash_extension_add(world, &scenes_extension);
    if (!setup) {
        return ash_no_memory(err);
    }
    if (setup->installed) {
        return ASH_OK;
    }

    ASH_TRY(ash_name_install(world, NULL, err));
    ASH_TRY(ash_motion_install(world, NULL, err));
    ASH_TRY(ash_terrain_install(world, NULL, err));
    ASH_TRY(ash__register_all(
        world, err, ASH_ID(ash_scene), ASH_ID(ash_scene_member), ASH_ID(ash_scene_asset),
        ASH_ID(ash_spawn_point), ASH_ID(ash_server_only), ASH_ID(ash_client_only),
        ASH_ID(ash__scene_baked), ASH_ID(ash__scene_resource), ASH_ID(ash__scene_byte),
        ASH_ID(ash__scene_rank), ASH_ID(ash__scene_terrain)));
    ASH_TRY(ash__query_ensure(world, &spawn_points, &setup->spawn_points, err));
    ASH_TRY(ash__query_ensure(world, &scenes, &setup->scenes, err));
    ASH_TRY(add_spawn_point_descriptor(world, err));

    setup->installed = true;
    return ASH_OK;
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

    ash__scene_setup *setup = ash_extension_get(world, &scenes_extension);
    for (uint32_t i = 0; i < setup->loaders.count; i++) {
        if (setup->loaders.items[i] == loader) {
            return ASH_OK;
        }
        if (strcmp(setup->loaders.items[i]->kind, loader->kind) == 0) {
            return ash_fail(err, ASH_INVALID, "there is already a loader of \"%s\"", loader->kind);
        }
    }
    return ash_list_push(allocator_of(world), &setup->loaders, loader) ? ASH_OK
                                                                       : ash_no_memory(err);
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

    ash__scene_setup *setup = ash_extension_get(world, &scenes_extension);
    for (uint32_t i = 0; i < setup->bakers.count; i++) {
        if (setup->bakers.items[i] == baker) {
            return ASH_OK;
        }
        if (strcmp(setup->bakers.items[i]->name, baker->name) == 0) {
            return ash_fail(err, ASH_INVALID, "there is already a baker \"%s\"", baker->name);
        }
    }

    if (baker->settings) {
        ASH_TRY(ash_register(world, baker->settings, err));
    }
    return ash_list_push(allocator_of(world), &setup->bakers, baker) ? ASH_OK : ash_no_memory(err);
}

static bool inject_services(const ash_world *world, const ash_baker *baker,
                            void *services[ASH_MAX_BAKER_SERVICES], ash_error *err) {
    for (int i = 0; i < ASH_MAX_BAKER_SERVICES; i++) {
        ash_error missing;
        services[i] =
            baker->services[i] ? ash_service_find(world, baker->services[i], &missing) : NULL;

        if (baker->services[i] && !services[i]) {
            ash_error_set(err, ASH_NOT_FOUND, "baker \"%s\": %s", baker->name, missing.message);
            return false;
        }
    }
    return true;
}

const ash_baker *ash__baker_find(const ash_world *world, const char *name,
                                 void *services[ASH_MAX_BAKER_SERVICES], ash_error *err) {
    const ash__scene_setup *setup = ash_extension_get(world, &scenes_extension);
    for (uint32_t i = 0; i < setup->bakers.count; i++) {
        const ash_baker *baker = setup->bakers.items[i];
        if (strncmp(baker->name, name, ASH_MAX_NAME + 1) == 0) {
            return inject_services(world, baker, services, err) ? baker : NULL;
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < setup->bakers.count; i++) {
        ash__nearest_offer(&nearest, setup->bakers.items[i]->name);
    }
    ash_error_set(err, ASH_NOT_FOUND, "unknown baker \"%.63s\"%s", name,
                  ash__nearest_hint(&nearest));
    return NULL;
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

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_scene_install(world, NULL, err);
}

const ash_module ash_scene_module = {.name = "scene", .setup = set_up_by_hand};
