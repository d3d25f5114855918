/* load.c: puts a plan into the world, and takes a scene out again. Each change is noted on
 * the scene's entity before it is made, so a load that fails halfway is undone by an unload. */
#include "sim/rules/prefab_private.h"
#include "sim/rules/scene/read.h"
#include "sim/rules/scene/resources.h"

typedef ASH_LIST(ash_value) value_list;

/* ---- Unloading ---- */

/* A save may come to a world that lacks a baker. Its unload is then refused before it begins. */
static ash_status check_bakers(const ash_world *world, ash_entity scene, ash_error *err) {
    uint32_t count;
    const ash__scene_baked *notes = ash_buffer_get(world, scene, ash__scene_baked, &count);

    for (uint32_t i = 0; i < count; i++) {
        void *services[ASH_MAX_BAKER_SERVICES];
        if (!ash__baker_find(world, notes[i].baker, services, err)) {
            return ASH_NOT_FOUND;
        }
    }
    return ASH_OK;
}

/* Each note goes as its undo runs, so an unload that fails and is tried again repeats none. */
static ash_status undo_bakers(ash_world *world, ash_entity scene) {
    for (;;) {
        uint32_t count;
        const ash__scene_baked *notes = ash_buffer_get(world, scene, ash__scene_baked, &count);
        if (count == 0) {
            return ASH_OK;
        }

        const ash__scene_baked note = notes[count - 1];
        ASH_TRY(ash_buffer_splice(world, scene, ash__scene_baked, count - 1, 1, NULL, 0));

        void *services[ASH_MAX_BAKER_SERVICES];
        const ash_baker *baker = ash__baker_find(world, note.baker, services, NULL);
        if (baker && baker->undo) {
            baker->undo(&(ash_bake){world, note.entity, services, NULL, NULL, note.memo});
        }
    }
}

/* In the reverse order of a load, so a baker's undo still finds the entities and resources that it
 * saw. */
static ash_status unload(ash_world *world, ash_entity scene) {
    ASH_TRY(undo_bakers(world, scene));
    ASH_TRY(ash__scene_restore_resources(world, scene));
    if (ash_has(world, scene, ash__scene_terrain)) {
        ASH_TRY(ash_terrain_set(world, NULL, NULL));
    }

    /* The buffer is fetched afresh each time, since a member may be an ancestor of the scene. */
    uint32_t count;
    (void)ash_buffer_get(world, scene, ash_scene_member, &count);
    while (count-- > 0) {
        const ash_scene_member *members = ash_buffer_get(world, scene, ash_scene_member, NULL);
        if (members && ash_alive(world, members[count].entity)) {
            ASH_TRY(ash_despawn(world, members[count].entity));
        }
    }
    return ash_alive(world, scene) ? ash_despawn(world, scene) : ASH_OK;
}

/* A load reads back what it has just spawned, which a queued call would not yet have made. */
static ash_status check_can_load(const ash_world *world, ash_error *err) {
    if (!ash__scene_setup_of(world)) {
        return ash_fail(err, ASH_INVALID, "scenes are not installed: call ash_scene_install first");
    }
    if (ash_deferred(world)) {
        return ash_fail(err, ASH_INVALID, "a scene cannot load or unload while calls are queued");
    }
    return ASH_OK;
}

ash_status ash_scene_unload(ash_world *world, ash_entity scene, ash_error *err) {
    ASH_TRY(check_can_load(world, err));
    if (!ash_has(world, scene, ash_scene)) {
        return ash_fail(err, ASH_STALE, "that entity is not a loaded scene");
    }
    ASH_TRY(check_bakers(world, scene, err));

    const ash_status status = unload(world, scene);
    return status == ASH_OK
               ? ASH_OK
               : ash_fail(err, status, "unloading a scene: %s", ash_status_text(status));
}

/* ---- Entities ---- */

static bool has_entity_field(const ash_component *component) {
    for (uint32_t i = 0; component && i < component->field_count; i++) {
        if (component->fields[i].type == ASH_ENTITY ||
            has_entity_field(component->fields[i].nested)) {
            return true;
        }
    }
    return false;
}

/* Replaces each index of an entry with its entity, which is null if it is not on this side. */
static void link_value(const ash__scene_plan *plan, const ash_component *component,
                       unsigned char *value) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        for (size_t at = 0; field->nested && at < field->size; at += field->nested->size) {
            link_value(plan, field->nested, value + field->offset + at);
        }
        for (uint32_t k = 0; field->type == ASH_ENTITY && k < ash_field_length(field); k++) {
            const uint64_t entry = ash_field_bits(field, value, k) - ASH__SCENE_LINK;
            if (entry < plan->entries.count) {
                ash_field_set_bits(field, value, k, plan->entries.items[entry].entity.bits);
            }
        }
    }
}

/* An entity's components are linked in the world, since the plan's copy may be shared. Resources
 * and the settings of bakers are linked in the plan. */
static void link_values(const ash__scene_plan *plan, ash_entity entity, ash__scene_span values) {
    for (uint32_t i = 0; i < values.count; i++) {
        const ash__scene_value *value = &plan->values.items[values.first + i];
        if (!has_entity_field(value->component)) {
            continue;
        }

        uint32_t count = value->count;
        unsigned char *elements =
            value->baker || !entity.bits
                ? plan->data.data + value->offset
                : ash__edit_elements(plan->world, entity, value->component, &count);
        for (uint32_t k = 0; k < count; k++) {
            link_value(plan, value->component, elements + (size_t)k * value->component->size);
        }
    }
}

static ash_status list_values(ash__scene_plan *plan, ash__scene_span values, value_list *list) {
    if (!ash_list_reserve(&plan->allocator, list, values.count)) {
        return ASH_NO_MEMORY;
    }

    list->count = 0;
    for (uint32_t i = 0; i < values.count; i++) {
        const ash__scene_value *value = &plan->values.items[values.first + i];
        if (!value->baker) {
            const bool has_data = value->component->size > 0 && value->count > 0;
            list->items[list->count++] =
                (ash_value){value->component, has_data ? plan->data.data + value->offset : NULL,
                            value->component->flags & ASH_BUFFER ? value->count : 0};
        }
    }
    return ASH_OK;
}

/* All the components go in one spawn, so the entity never moves between tables. */
static ash_status spawn_entry(ash__scene_plan *plan, ash__scene_entry *entry, value_list *list) {
    ASH_TRY(list_values(plan, entry->values, list));

    const ash_spawn_desc desc = {.values = {list->items, list->count}, .count = 1};
    return ash_spawn_many(plan->world, &desc, &entry->entity);
}

/* The buffer of members has its full length first, so an entity that has been spawned is always
 * recorded, and an unload finds it. */
static ash_status spawn_entries(ash__scene_plan *plan, ash_entity scene) {
    uint32_t wanted = 0;
    for (uint32_t i = 0; i < plan->entries.count; i++) {
        wanted += plan->entries.items[i].wanted;
    }
    ASH_TRY(ash_buffer_splice(plan->world, scene, ash_scene_member, 0, 0, NULL, wanted));

    ash_scene_member *member = ash_buffer_edit(plan->world, scene, ash_scene_member, NULL);
    value_list list = {NULL, 0, 0};
    for (uint32_t i = 0; i < plan->entries.count; i++) {
        ash__scene_entry *entry = &plan->entries.items[i];
        if (entry->wanted) {
            ASH_TRY(spawn_entry(plan, entry, &list));
            (member++)->entity = entry->entity;
        }
    }
    return ASH_OK;
}

static ash_status link_entries(const ash__scene_plan *plan) {
    for (uint32_t i = 0; i < plan->entries.count; i++) {
        const ash__scene_entry *entry = &plan->entries.items[i];
        if (!entry->wanted) {
            continue;
        }

        link_values(plan, entry->entity, entry->values);
        if (entry->parent != 0 && plan->entries.items[entry->parent - 1].wanted) {
            const ash_entity parent = plan->entries.items[entry->parent - 1].entity;
            ASH_TRY(ash_set_parent(plan->world, entry->entity, parent));
        }
    }
    return ASH_OK;
}

/* They are linked in the plan, which the entities that share their data no longer need. */
static ash_status keep_prefabs(ash__scene_plan *plan, ash_entity scene) {
    value_list list = {NULL, 0, 0};

    for (uint32_t i = 0; i < plan->prefabs.count; i++) {
        const ash__scene_prefab *prefab = &plan->prefabs.items[i];
        const ash__scene_descriptor *descriptor = &plan->descriptors.items[prefab->descriptor];

        link_values(plan, ASH_NO_ENTITY, descriptor->values);
        ASH_TRY(list_values(plan, descriptor->values, &list));
        ASH_TRY(ash__prefab_add(plan->world, scene, descriptor->json->key, prefab->user,
                                (ash_values){list.items, list.count}, NULL));
    }
    return ASH_OK;
}

/* ---- Loading ---- */

/* Reports a call's failure. `about` is the JSON that asked for it. */
static bool succeeded(ash__scene_plan *plan, ash_status status, const ash_json *about) {
    if (status != ASH_OK) {
        ash_error error;
        ash_error_set(&error, status, "cannot load %s: %s", about->key ? about->key : "the scene",
                      ash_status_text(status));
        ash__scene_report(plan, about->key ? about->key_place : about->place, &error);
    }
    return status == ASH_OK;
}

/* A replica gets the replicated resources from its server, and so leaves them alone. */
static void set_resources(ash__scene_plan *plan, ash_entity scene) {
    link_values(plan, ASH_NO_ENTITY, plan->resources);

    for (uint32_t i = 0; i < plan->resources.count; i++) {
        const ash__scene_value *value = &plan->values.items[plan->resources.first + i];
        if (plan->file->side != ASH_SCENE_REPLICA || !(value->component->flags & ASH_REPLICATED)) {
            (void)succeeded(plan, ash__scene_set_resource(plan, scene, value), value->json);
        }
    }
}

/* The tag comes first, so that a terrain is never set without a record of whose it is. */
static void set_terrain(ash__scene_plan *plan, ash_entity scene) {
    const ash_json *maps = ash_json_get(plan->root, "maps");
    ash_error error;

    if (plan->terrain.open &&
        succeeded(plan, ash_add(plan->world, scene, ash__scene_terrain), maps) &&
        ash_terrain_set(plan->world, &plan->terrain, &error) != ASH_OK) {
        ash_report_error(&plan->report, maps->place, &error);
    }
}

static void run_baker(ash__scene_plan *plan, ash_entity scene, ash_entity entity,
                      const ash__scene_value *value) {
    const ash_baker *baker = value->baker;
    void *services[ASH_MAX_BAKER_SERVICES];
    (void)ash__baker_find(plan->world, baker->name, services, NULL);

    const void *settings = baker->settings ? plan->data.data + value->offset : NULL;
    ash_bake bake = {plan->world, entity, services, settings, value->json, 0};
    ash_error error = {ASH_OK, ""};
    const ash_status status = baker->bake(&bake, &error);
    if (status != ASH_OK) {
        ash_error_set(&error, status, "baker \"%s\": %s", baker->name,
                      error.message[0] ? error.message : ash_status_text(status));
        ash_report_error(&plan->report, value->json->key_place, &error);
        return;
    }

    /* A baker that cannot be recorded is undone at once, since no unload would do it. */
    ash__scene_baked note = {.entity = entity, .memo = bake.memo};
    memcpy(note.baker, baker->name, strlen(baker->name));
    if (baker->undo && !succeeded(plan, ash_buffer_push(plan->world, scene, ash__scene_baked, note),
                                  value->json)) {
        baker->undo(&(ash_bake){plan->world, entity, services, NULL, NULL, bake.memo});
    }
}

/* All of them run even after one has failed, so that one pass finds every fault. */
static void run_bakers(ash__scene_plan *plan, ash_entity scene) {
    for (uint32_t i = 0; i < plan->entries.count; i++) {
        const ash__scene_entry *entry = &plan->entries.items[i];

        for (uint32_t k = 0; entry->wanted && k < entry->values.count; k++) {
            const ash__scene_value *value = &plan->values.items[entry->values.first + k];
            if (value->baker && plan->report.first.status != ASH_NO_MEMORY) {
                run_baker(plan, scene, entry->entity, value);
            }
        }
    }
}

/* The scene's entity keeps its assets alive, and starts with every buffer that an unload reads. */
static ash_entity spawn_scene(ash__scene_plan *plan) {
    const ash_spawn_desc desc = {
        .values = ASH_VALUES(ASH_VALUE(ash_scene, plan->scene), ASH_DEFAULT(ash_scene_member),
                             ASH_ARRAY(ash_scene_asset, plan->assets.items, plan->assets.count),
                             ASH_DEFAULT(ash__scene_baked), ASH_DEFAULT(ash__scene_resource),
                             ASH_DEFAULT(ash__scene_byte)),
        .count = 1};

    ash_entity scene = ASH_NO_ENTITY;
    (void)succeeded(plan, ash_spawn_many(plan->world, &desc, &scene), plan->root);
    return scene;
}

/* What a checker gets of a faulty scene. Its parents may form a ring, so they are left out. */
static ash_entity apply_faulty(ash__scene_plan *plan) {
    if (!plan->root || plan->exhausted || plan->report.first.status == ASH_NO_MEMORY) {
        return ASH_NO_ENTITY;
    }
    for (uint32_t i = 0; i < plan->entries.count; i++) {
        plan->entries.items[i].parent = 0;
    }

    const ash_entity scene = spawn_scene(plan);
    if (scene.bits && (spawn_entries(plan, scene) != ASH_OK || link_entries(plan) != ASH_OK)) {
        (void)unload(plan->world, scene);
        return ASH_NO_ENTITY;
    }
    return scene;
}

/* Bakers come last, so that they find the whole scene. Any fault unloads all that was done. */
static ash_entity apply(ash__scene_plan *plan) {
    const ash_entity scene = spawn_scene(plan);
    if (!scene.bits) {
        return scene;
    }

    /* Entries may name each other in any order, so all are spawned before any is linked. */
    if (succeeded(plan, spawn_entries(plan, scene), plan->root) &&
        succeeded(plan, link_entries(plan), plan->root) &&
        succeeded(plan, keep_prefabs(plan, scene), plan->root)) {
        set_resources(plan, scene);
        set_terrain(plan, scene);
    }
    if (plan->report.count == 0) {
        run_bakers(plan, scene);
    }

    if (plan->report.count > 0) {
        (void)succeeded(plan, unload(plan->world, scene), plan->root);
        return ASH_NO_ENTITY;
    }
    return scene;
}

ash_entity ash_scene_load(ash_world *world, const ash_scene_file *file, ash_error *err) {
    ash__scene_plan *plan =
        check_can_load(world, err) == ASH_OK ? ash__scene_plan_create(world, file, err) : NULL;
    if (!plan) {
        return ASH_NO_ENTITY;
    }

    ash__scene_read(plan);
    ash_entity scene = plan->report.count == 0 ? apply(plan) : ASH_NO_ENTITY;
    if (!scene.bits && file->keep_faulty) {
        scene = apply_faulty(plan);
    }

    (void)ash_report_status(&plan->report, err);
    ash__arena_destroy(plan);
    return scene;
}
