/* read.c: reads a scene file into a plan, and reports every fault that it finds. All names
 * are declared before any value is read, so the order of a file does not matter. */
#include "sim/rules/scene/read.h"

#include "sim/rules/scene/values.h"

static const ash_json *section(ash__scene_plan *plan, const char *key, ash_json_type type) {
    return ash_json_optional(&plan->report, plan->root, key, type);
}

/* Says whether a loop over the items of a section goes on. */
static bool has_item(const ash__scene_plan *plan, const ash_json *items, uint32_t index) {
    return items && index < items->count && !plan->exhausted;
}

/* Adds a name that must be new, and short enough to be kept in a component. */
static bool declare_name(ash__scene_plan *plan, ash_registry *names, const char *what,
                         const char *name, ash_place place, uint32_t index) {
    if (!name[0] || strlen(name) > ASH_MAX_NAME) {
        ash_report_at(&plan->report, place, "a name has 1 to %d bytes", ASH_MAX_NAME);
        return false;
    }

    const uint32_t holder = ash__scene_name_add(plan, names, name, index);
    if (holder != index && holder != ASH__NO_INDEX) {
        ash_report_at(&plan->report, place, "there is already %s named \"%s\"", what, name);
    }
    return holder == index;
}

/* ---- Assets ---- */

/* Ignores the case of the path by hand, since tolower depends on the locale. */
static bool has_extension(const char *path, const char *extension) {
    const size_t length = extension ? strlen(extension) : SIZE_MAX;
    if (length > strlen(path)) {
        return false;
    }

    path += strlen(path) - length;
    for (size_t i = 0; i < length; i++) {
        const int lower = path[i] >= 'A' && path[i] <= 'Z' ? path[i] - 'A' + 'a' : path[i];
        if (lower != extension[i] && path[i] != extension[i]) {
            return false;
        }
    }
    return true;
}

static const ash_asset_loader *choose_loader(ash__scene_plan *plan, const ash_json *kind,
                                             const ash_json *file) {
    const ash_registry *loaders = &ash__scene_setup_of(plan->world)->loaders;
    if (kind) {
        const ash_asset_loader *loader = ash_registry_find(loaders, kind->text, "loader", NULL);
        if (!loader) {
            ash__scene_report_unknown(plan, loaders, "kind of asset", kind->text, kind->place);
        }
        return loader;
    }

    /* From the last, so that a game's loader replaces one of the kit's. */
    for (uint32_t i = loaders->count; i-- > 0;) {
        const ash_asset_loader *loader = loaders->items[i].item;
        if (has_extension(file->text, loader->extension)) {
            return loader;
        }
    }
    ash_report_at(&plan->report, file->place, "no loader takes \"%.80s\": %s", file->text,
                  loaders->count > 0 ? "give its \"kind\"" : "the host has added none");
    return NULL;
}

/* `file` comes first, so that a loader's call can find the plan. */
typedef struct loading {
    ash_asset_file file;
    ash__scene_plan *plan;
} loading;

ash_status ash__scene_keep_descriptor(const ash_asset_file *file, const char *name,
                                      ash_error *err) {
    ash__scene_plan *plan = ((const loading *)file)->plan;
    const ash__scene_prefab added = {.descriptor = ash__index_of(&plan->descriptor_names, name)};
    if (added.descriptor == ASH__NO_INDEX) {
        return ash__scene_unknown(plan, &plan->descriptor_names, "descriptor", name, err);
    }

    /* Those of the asset that is loading are the last, and have no user yet. */
    for (uint32_t i = plan->prefabs.count; i-- > 0 && !plan->prefabs.items[i].user.bits;) {
        if (plan->prefabs.items[i].descriptor == added.descriptor) {
            return ASH_OK;
        }
    }
    return ash__scene_push(plan, prefabs, added) ? ASH_OK : ash_no_memory(err);
}

bool ash__scene_is_being_checked(const ash_asset_file *file) {
    return ((const loading *)file)->plan->file->keep_faulty;
}

static ash_asset load_asset(ash__scene_plan *plan, const ash_json *json, const ash_json *file) {
    ash_report *report = &plan->report;
    const ash_json *options = ash_json_optional(report, json, "options", ASH_JSON_OBJECT);
    const ash_json *kind = ash_json_optional(report, json, "kind", ASH_JSON_STRING);
    const ash_asset_loader *loader = choose_loader(plan, kind, file);

    ash_asset asset = {0};
    char path[ASH_MAX_SOURCE_PATH + 1];
    ash_bytes bytes = {.allocator = plan->allocator};
    if (loader && ash__scene_fetch(plan, file, path, &bytes)) {
        const uint32_t faults = report->count;
        const ash_source source = {bytes.data, bytes.size, path,
                                   ash_world_settings(plan->world)->allocator};

        /* At least 1, since a loader may take 0 to mean its own default. */
        const uint64_t max_bytes = ASH_MAX(ash__scene_bytes_left(plan), 1);
        const loading call = {{plan->world, source, plan->file->files, options, report, max_bytes},
                              plan};
        const uint32_t first_prefab = plan->prefabs.count;
        asset = loader->load(&call.file);
        for (uint32_t i = first_prefab; i < plan->prefabs.count; i++) {
            plan->prefabs.items[i].user = asset;
        }

        if (!asset.bits && report->count == faults) {
            ash_report_at(report, file->place, "%s does not load as a %s", path, loader->kind);
        }
    }

    /* A file counts each time that it is named, which bounds the time spent on reading it. */
    const size_t size = bytes.size;
    ash_bytes_release(&bytes);
    ash__scene_charge(plan, size);
    ash__scene_charge_asset(plan, asset);
    return asset;
}

/* An asset that fails, or that is for the other side, keeps its name and is null. */
static void read_asset(ash__scene_plan *plan, const ash_json *json) {
    static const char *const keys[] = {"file", "kind", "options", "for", NULL};
    const ash_json *file = json;
    if (json->type != ASH_JSON_STRING) {
        (void)ash_json_check_keys(&plan->report, json, keys);
        file = ash_json_required(&plan->report, json, "file", ASH_JSON_STRING);
    }

    ash_scene_asset added = {.name = ""};
    if (ash__scene_wants(plan, ash__scene_audience_of(plan, json)) && file) {
        added.asset = load_asset(plan, json, file);
    }

    const uint32_t index = plan->assets.count;
    if (ash__scene_push(plan, assets, added) &&
        declare_name(plan, &plan->asset_names, "an asset", json->key, json->key_place, index)) {
        memcpy(plan->assets.items[index].name, json->key, strlen(json->key));
    }
}

/* ---- Declaring ---- */

/* A scene may not hide one of the game's descriptors, or a name would mean two things. */
static void declare_descriptor(ash__scene_plan *plan, const ash_json *json) {
    const ash__scene_descriptor added = {.json = json};
    if (ash_descriptor_find(plan->world, json->key, NULL).bits) {
        ash_report_at(&plan->report, json->key_place,
                      "the game already has a descriptor named \"%.63s\"", json->key);
    } else if (ash__scene_push(plan, descriptors, added)) {
        (void)declare_name(plan, &plan->descriptor_names, "a descriptor", json->key,
                           json->key_place, plan->descriptors.count - 1);
    }
}

/* Returns the index of the first. */
static uint32_t declare_entries(ash__scene_plan *plan, const ash_json *list) {
    const uint32_t first = plan->entries.count;
    (void)ash__scene_has_memory(
        plan, ash_list_reserve(&plan->allocator, &plan->entries, first + (list ? list->count : 0)));

    for (uint32_t i = 0; has_item(plan, list, i); i++) {
        ash__scene_entry entry = {.json = &list->items[i]};
        entry.audience = ash__scene_audience_of(plan, entry.json);
        entry.wanted = ash__scene_wants(plan, entry.audience);

        const ash_json *name =
            ash_json_optional(&plan->report, entry.json, "name", ASH_JSON_STRING);
        if (name && declare_name(plan, &plan->entity_names, "an entity", name->text, name->place,
                                 first + i)) {
            entry.name = name->text;
        }
        plan->entries.items[plan->entries.count++] = entry;
    }
    return first;
}

/* ---- Entries ---- */

/* Only spawn points are sure to have been read by now, so no other entity will do. */
static void copy_spawn_point(ash__scene_plan *plan, const ash_json *name, ash_transform *to) {
    uint32_t index;
    if (!ash__scene_find_entry(plan, name, &index)) {
        return;
    }

    const ash__scene_span values = plan->entries.items[index].values;
    const ash_transform *from = ash__scene_value_get(plan, values, ASH_ID(ash_transform));
    if (from && ash__scene_value_get(plan, values, ASH_ID(ash_spawn_point))) {
        *to = *from;
    } else {
        ash_report_at(&plan->report, name->place, "\"%s\" is not one of the spawn points",
                      name->text);
    }
}

/* Reads "at", "position" and "yaw": short ways to fill in the transform. */
static void read_placement(ash__scene_plan *plan, const ash_json *json) {
    const ash_json *at = ash_json_get(json, "at");
    const ash_json *position = ash_json_get(json, "position");
    const ash_json *yaw = ash_json_get(json, "yaw");

    ash_transform *transform =
        at || position || yaw ? ash__scene_draft_edit(plan, ASH_ID(ash_transform)) : NULL;
    if (!transform) {
        return;
    }

    float degrees;
    if (at) {
        copy_spawn_point(plan, at, transform);
    }
    ash__scene_read_vector(plan, position, &transform->position);
    if (ash_json_float(&plan->report, yaw, &degrees)) {
        transform->rotation = ash_quat_yaw(degrees * (ASH_PI / 180));
    }
}

/* It is read on every side, since an entity of any side may stand on it. */
static void read_spawn_point(ash__scene_plan *plan, ash__scene_entry *entry) {
    static const char *const keys[] = {"name", "position", "yaw", "team", "for", NULL};
    (void)ash_json_check_keys(&plan->report, entry->json, keys);

    ash__scene_draft_begin(plan, (ash__scene_span){0, 0});
    (void)ash__scene_draft_edit(plan, ASH_ID(ash_transform));
    read_placement(plan, entry->json);

    ash_spawn_point *point = ash__scene_draft_edit(plan, ASH_ID(ash_spawn_point));
    if (point) {
        (void)ash_json_uint32(&plan->report, ash_json_get(entry->json, "team"), 0, UINT32_MAX,
                              &point->team);
    }
    ash__scene_entry_finish(plan, entry);
}

/* One for the other side is not read, since this side may lack its components. */
static void read_entity(ash__scene_plan *plan, ash__scene_entry *entry) {
    static const char *const keys[] = {"name", "descriptor", "components", "position", "yaw",
                                       "at",   "parent",     "bake",       "for",      NULL};
    ash_report *report = &plan->report;
    const ash_json *json = entry->json;
    (void)ash_json_check_keys(report, json, keys);
    if (!entry->wanted) {
        return;
    }

    ash__scene_span inherited = {0, 0};
    const ash_json *descriptor = ash_json_optional(report, json, "descriptor", ASH_JSON_STRING);
    if (descriptor) {
        (void)ash__scene_descriptor_values(plan, descriptor->text, descriptor->place, &inherited);
    }
    if (ash__scene_find_entry(plan, ash_json_get(json, "parent"), &entry->parent)) {
        entry->parent++;
    }

    ash__scene_draft_begin(plan, inherited);
    read_placement(plan, json);
    ash__scene_draft_body(plan, json);
    ash__scene_entry_finish(plan, entry);
}

/* The limit on depth also ends the walk from an entity that hangs below a cycle. */
static void check_parents(ash__scene_plan *plan, const ash__scene_entry *entry) {
    const ash__scene_entry *above = entry;
    for (int depth = 0; above->parent != 0; depth++) {
        above = &plan->entries.items[above->parent - 1];

        if (above == entry || depth == ASH_MAX_SCENE_DEPTH) {
            const ash_place place = ash_json_get(entry->json, "parent")->place;
            if (above == entry) {
                ash_report_at(&plan->report, place, "\"%s\" is its own ancestor", entry->name);
            } else {
                ash_report_at(&plan->report, place, "parents are more than %d deep",
                              ASH_MAX_SCENE_DEPTH);
            }
            return;
        }
    }
}

/* ---- The file ---- */

/* The resources are one draft, like the components of an entity. */
static void read_resources(ash__scene_plan *plan) {
    ash__scene_draft_begin(plan, (ash__scene_span){0, 0});
    ash__scene_draft_components(plan, section(plan, "resources", ASH_JSON_OBJECT), true);
    plan->resources = ash__scene_draft(plan);
}

/* Descriptors are built on first use. One that nothing uses may be for the other side. */
static void check_unused_descriptors(ash__scene_plan *plan, const ash_json *descriptors) {
    for (uint32_t i = 0; plan->file->side == ASH_SCENE_ALL && has_item(plan, descriptors, i); i++) {
        const ash_json *item = &descriptors->items[i];
        ash__scene_span values;
        if (ash__index_of(&plan->descriptor_names, item->key) != ASH__NO_INDEX) {
            (void)ash__scene_descriptor_values(plan, item->key, item->key_place, &values);
        }
    }
}

/* A replica runs no scripts, and so keeps none. */
static void build_prefabs(ash__scene_plan *plan) {
    plan->prefabs.count = plan->file->side == ASH_SCENE_REPLICA ? 0 : plan->prefabs.count;

    for (uint32_t i = 0; i < plan->prefabs.count && !plan->exhausted; i++) {
        const ash_json *json = plan->descriptors.items[plan->prefabs.items[i].descriptor].json;
        ash__scene_span values = {0, 0};
        (void)ash__scene_descriptor_values(plan, json->key, json->key_place, &values);
        ash__scene_charge_entity(plan, values);

        if (ash__scene_has_baker(plan, values)) {
            ash_report_at(&plan->report, json->key_place,
                          "a graph spawns \"%.63s\", but bakers run only as a scene loads",
                          json->key);
        }
    }
}

static void read_sections(ash__scene_plan *plan) {
    const ash_json *assets = section(plan, "assets", ASH_JSON_OBJECT);
    const ash_json *descriptors = section(plan, "descriptors", ASH_JSON_OBJECT);
    const ash_json *spawn_points = section(plan, "spawn_points", ASH_JSON_ARRAY);
    const ash_json *maps = section(plan, "maps", ASH_JSON_ARRAY);
    const ash_json *entities = section(plan, "entities", ASH_JSON_ARRAY);

    for (uint32_t i = 0; has_item(plan, descriptors, i); i++) {
        declare_descriptor(plan, &descriptors->items[i]);
    }
    for (uint32_t i = 0; has_item(plan, assets, i); i++) {
        read_asset(plan, &assets->items[i]);
    }
    const uint32_t first_point = declare_entries(plan, spawn_points);
    const uint32_t first_entity = declare_entries(plan, entities);
    for (uint32_t i = 0; has_item(plan, maps, i); i++) {
        ash__scene_map_declare(plan, &maps->items[i]);
    }

    /* Spawn points, a map's included, are read before the entities that stand on them. */
    check_unused_descriptors(plan, descriptors);
    build_prefabs(plan);
    read_resources(plan);
    for (uint32_t i = 0; has_item(plan, spawn_points, i); i++) {
        read_spawn_point(plan, &plan->entries.items[first_point + i]);
    }
    for (uint32_t i = 0; i < plan->maps.count && !plan->exhausted; i++) {
        ash__scene_map_import(plan, &plan->maps.items[i]);
    }
    for (uint32_t i = 0; has_item(plan, entities, i); i++) {
        read_entity(plan, &plan->entries.items[first_entity + i]);
    }
    for (uint32_t i = 0; has_item(plan, entities, i); i++) {
        check_parents(plan, &plan->entries.items[first_entity + i]);
    }
}

void ash__scene_read(ash__scene_plan *plan) {
    static const char *const keys[] = {"name",         "assets", "descriptors", "resources",
                                       "spawn_points", "maps",   "entities",    NULL};
    ash_source source = plan->file->source;
    source.allocator = plan->allocator;

    ash_error error;
    plan->root = ash_json_read(&source, ASH_JSON_TYPED, &error);
    if (!plan->root) {
        ash__scene_report(plan, (ash_place){0, 0}, &error);
        return;
    }

    (void)ash_json_check_keys(&plan->report, plan->root, keys);
    (void)ash_json_text(&plan->report, ash_json_get(plan->root, "name"), plan->scene.name,
                        sizeof plan->scene.name);
    read_sections(plan);
}
