/* plan.c: a plan's memory and its names, and the small readers that several sections share.
 *
 * A little text can ask for a great deal of memory, so a scene has a limit. What the plan holds is
 * metered, and what the world will hold is charged before it is spawned. */
#include "sim/rules/scene/plan.h"

#include <inttypes.h>

enum { BYTES_AN_ENTITY = 32 }; /* What the store takes beside the components. */

/* A hint looks at every name, so a file of nothing but bad names would cost their square. */
enum { MOST_HINTS = 32 };

/* ---- The limit ---- */

static uint64_t limit_of(const ash__scene_plan *plan) {
    return plan->file->max_bytes ? plan->file->max_bytes : ASH_MAX_SCENE_BYTES;
}

uint64_t ash__scene_bytes_left(const ash__scene_plan *plan) {
    return limit_of(plan) - plan->charged;
}

/* Once the limit has been reported, the failures that follow are only its echo. */
void ash__scene_report(ash__scene_plan *plan, ash_place place, const ash_error *error) {
    if (!plan->exhausted) {
        ash_report_error(&plan->report, place, error);
    }
}

bool ash__scene_has_memory(ash__scene_plan *plan, bool obtained) {
    if (!obtained) {
        ash__scene_report(plan, (ash_place){0, 0}, &(ash_error){ASH_NO_MEMORY, "out of memory"});
        plan->exhausted = true;
    }
    return obtained;
}

/* `charged` never passes the limit, so the subtraction cannot wrap. */
static bool can_afford(ash__scene_plan *plan, uint64_t bytes) {
    if (bytes <= ash__scene_bytes_left(plan)) {
        return true;
    }

    ash_error error;
    ash_error_set(&error, ASH_LIMIT,
                  "%s: the scene, with its assets and what is made from them, takes more than its "
                  "memory limit of %" PRIu64 " MiB",
                  plan->report.file, limit_of(plan) >> 20);
    ash__scene_report(plan, (ash_place){0, 0}, &error);
    plan->exhausted = true;
    return false;
}

void ash__scene_charge(ash__scene_plan *plan, uint64_t bytes) {
    plan->charged += can_afford(plan, bytes) ? bytes : 0;
}

/* ---- The meter ---- */

/* The parsers allocate through this too, so a file that expands hugely is stopped while it is read.
 */
static void *obtain(void *user, size_t size, size_t align) {
    ash__scene_plan *plan = user;
    const ash_allocator *allocator = ash__arena_allocator(plan);
    void *block = can_afford(plan, size) ? ash__obtain_aligned(allocator, size, align) : NULL;

    plan->charged += block ? size : 0;
    return block;
}

static void release(void *user, void *block, size_t size, size_t align) {
    ash__scene_plan *plan = user;

    plan->charged -= size;
    ash__release_aligned(ash__arena_allocator(plan), block, size, align);
}

ash__scene_plan *ash__scene_plan_create(ash_world *world, const ash_scene_file *file,
                                        ash_error *err) {
    ash__scene_plan *plan = ash__arena_create(ash_world_allocator(world), sizeof *plan, err);
    if (plan) {
        *plan =
            (ash__scene_plan){world,
                              {obtain, release, plan},
                              file,
                              .report = {.file = file->source.name ? file->source.name : "scene",
                                         .on_error = file->on_error,
                                         .user = file->user}};
        plan->data.allocator = plan->allocator;
    }
    return plan;
}

/* ---- Assets and their instances ---- */

/* Every loader is asked, since the game or another loader may have loaded an asset of its kind. */
static const ash_asset_weight *weigh(ash__scene_plan *plan, ash_asset asset) {
    const ash__scene_setup *setup = ash__scene_setup_of(plan->world);
    ash_asset_weight *weight = ash_obtain(&plan->allocator, 1, sizeof *weight);
    if (!ash__scene_has_memory(
            plan, weight && ash__map_put(&plan->allocator, &plan->weights, asset.bits, weight))) {
        return NULL;
    }

    for (uint32_t i = 0; i < setup->loaders.count; i++) {
        const ash_asset_loader *loader = setup->loaders.items[i].item;
        const ash_asset_weight part =
            loader->weigh ? loader->weigh(plan->world, asset) : (ash_asset_weight){0, 0};

        weight->bytes = ASH_MAX(weight->bytes, part.bytes);
        weight->bytes_an_instance = ASH_MAX(weight->bytes_an_instance, part.bytes_an_instance);
    }
    return weight;
}

/* An asset is charged once, however many names the scene gives it. */
void ash__scene_charge_asset(ash__scene_plan *plan, ash_asset asset) {
    const ash_asset_desc *source = ash_asset_source(plan->world, asset);
    const ash_asset_weight *weight =
        source && !ash__map_get(&plan->weights, asset.bits) ? weigh(plan, asset) : NULL;

    if (weight) {
        ash__scene_charge(plan, weight->bytes);
        ash__scene_charge(plan, (uint64_t)source->size + source->options_size);
    }
}

static bool makes_instances(const ash__scene_plan *plan, const ash_component *component) {
    const ash__scene_setup *setup = ash__scene_setup_of(plan->world);

    for (uint32_t i = 0; i < setup->loaders.count; i++) {
        const ash_asset_loader *loader = setup->loaders.items[i].item;
        if (loader->instance && strcmp(loader->instance->name, component->name) == 0) {
            return true;
        }
    }
    return false;
}

/* A machine or an agent is small in the plan, and grows to its asset's size in its first tick. */
static void charge_instances(ash__scene_plan *plan, const ash_component *component, size_t offset) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        for (uint32_t k = 0; field->type == ASH_ASSET && k < ash_field_length(field); k++) {
            const ash_asset asset = {ash_field_bits(field, plan->data.data + offset, k)};
            if (!asset.bits || !makes_instances(plan, component)) {
                continue;
            }

            const ash_asset_weight *weight = ash__map_get(&plan->weights, asset.bits);
            weight = weight ? weight : weigh(plan, asset);
            ash__scene_charge(plan, weight ? weight->bytes_an_instance : 0);
        }
    }
}

/* The plan holds an inherited value once, but the world will for each entity. */
void ash__scene_charge_entity(ash__scene_plan *plan, ash__scene_span values) {
    ash__scene_charge(plan, BYTES_AN_ENTITY);

    for (uint32_t i = 0; i < values.count && !plan->exhausted; i++) {
        const ash__scene_value *value = &plan->values.items[values.first + i];
        if (value->baker) {
            continue;
        }

        const size_t size = value->component->size;
        ash__scene_charge(plan, (uint64_t)size * value->count);
        for (uint32_t k = 0; k < value->count; k++) {
            charge_instances(plan, value->component, value->offset + k * size);
        }
    }
}

/* ---- Names ---- */

uint32_t ash__scene_name_add(ash__scene_plan *plan, ash_registry *names, const char *name,
                             uint32_t index) {
    const ash_status status = ash__index_add(&plan->allocator, names, name, index);
    (void)ash__scene_has_memory(plan, status != ASH_NO_MEMORY);
    return status == ASH_OK ? index : ash__index_of(names, name);
}

ash_status ash__scene_unknown(ash__scene_plan *plan, const ash_registry *names, const char *what,
                              const char *name, ash_error *err) {
    ash__nearest nearest = {.wanted = name};
    const bool gets_hint = plan->hints_given++ < MOST_HINTS;
    if (gets_hint) {
        ash__offer_names(&nearest, names);
    }

    /* A scene may also name the game's descriptors. */
    for (uint32_t i = 1; gets_hint && names == &plan->descriptor_names; i++) {
        const ash_descriptor_desc *info = ash_descriptor_info(plan->world, (ash_descriptor){i});
        if (!info) {
            break;
        }
        ash__nearest_offer(&nearest, info->name ? info->name : "");
    }

    return ash_fail(err, ASH_NOT_FOUND, "unknown %s \"%.63s\"%s", what, name,
                    ash__nearest_hint(&nearest));
}

void ash__scene_report_unknown(ash__scene_plan *plan, const ash_registry *names, const char *what,
                               const char *name, ash_place place) {
    ash_error error;
    (void)ash__scene_unknown(plan, names, what, name, &error);
    ash_report_at(&plan->report, place, "%s", error.message);
}

static bool find_index(ash__scene_plan *plan, const ash_registry *names, const char *what,
                       const ash_json *name, uint32_t *index) {
    const uint32_t found = ash__index_of(names, name->text);
    if (found == ASH__NO_INDEX) {
        ash__scene_report_unknown(plan, names, what, name->text, name->place);
        return false;
    }
    if (names == &plan->entity_names && plan->entries.items[found].is_ambiguous) {
        ash_report_at(&plan->report, name->place, "more than one entity is named \"%.63s\"",
                      name->text);
        return false;
    }

    *index = found;
    return true;
}

bool ash__scene_find_entry(ash__scene_plan *plan, const ash_json *name, uint32_t *index) {
    return ash_json_expect(&plan->report, name, ASH_JSON_STRING) &&
           find_index(plan, &plan->entity_names, "entity", name, index);
}

/* Assets are loaded by now, so a name gives a real handle. Entities do not exist yet, so a name
 * gives a link, which load.c replaces. */
static bool find_handle(void *user, ash_report *report, ash_field_type type, const ash_json *name,
                        uint64_t *bits) {
    ash__scene_plan *plan = user;
    uint32_t index = 0;

    if (type == ASH_ASSET) {
        const bool found = ash_json_expect(report, name, ASH_JSON_STRING) &&
                           find_index(plan, &plan->asset_names, "asset", name, &index);
        *bits = found ? plan->assets.items[index].asset.bits : 0;
        return found;
    }

    /* Tiled names an object by its id, and none by 0. */
    const bool is_id = name->type == ASH_JSON_NUMBER && plan->object_ids.count > 0;
    if (is_id && strcmp(name->text, "0") == 0) {
        *bits = 0;
        return true;
    }

    const bool found = is_id ? find_index(plan, &plan->object_ids, "object", name, &index)
                             : ash__scene_find_entry(plan, name, &index);
    if (found && plan->entries.items[index].is_classless) {
        ash_report_at(report, name->place, "object %s is no entity: only one with a class is",
                      name->text);
        return false;
    }

    *bits = ASH__SCENE_LINK + index;
    return found;
}

ash_handle_names ash__scene_handle_names(ash__scene_plan *plan) {
    return (ash_handle_names){find_handle, plan};
}

/* ---- What several sections have ---- */

ash__scene_audience ash__scene_audience_of(ash__scene_plan *plan, const ash_json *object) {
    static const char *const audiences[] = {"both", "server", "client", NULL};
    const ash_json *given = ash_json_get(object, "for");
    uint32_t audience = ASH__FOR_BOTH;

    if (given) {
        /* A message calls the value by its key, and 'unknown for' would not read well. */
        ash_json named = *given;
        named.key = "side";
        (void)ash_json_choice(&plan->report, &named, audiences, &audience);
    }
    return (ash__scene_audience)audience;
}

bool ash__scene_wants(const ash__scene_plan *plan, ash__scene_audience audience) {
    const ash_scene_side side = plan->file->side;
    return side == ASH_SCENE_ALL || audience == ASH__FOR_BOTH ||
           (audience == ASH__FOR_SERVER) == (side == ASH_SCENE_SERVER);
}

void ash__scene_read_vector(ash__scene_plan *plan, const ash_json *json, ash_vec3 *vector) {
    if (json) {
        const ash_field field = {.name = json->key, .type = ASH_F32, .size = sizeof *vector};
        (void)ash_json_field(&plan->report, json, &field, NULL, vector);
    }
}

bool ash__scene_fetch(ash__scene_plan *plan, const ash_json *name,
                      char path[ASH_MAX_SOURCE_PATH + 1], ash_bytes *bytes) {
    if (!ash_json_expect(&plan->report, name, ASH_JSON_STRING)) {
        return false;
    }

    ash_error error;
    if (ash_files_resolve(plan->file->source.name, name->text, path, &error) != ASH_OK ||
        ash_files_read(&plan->file->files, path, bytes, &error) != ASH_OK) {
        ash__scene_report(plan, name->place, &error);
        return false;
    }
    return true;
}
