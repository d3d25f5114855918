/* values.c: the component values and descriptors of a plan. Values are built in one draft at a
 * time, which copies the data that it inherits only when it writes to it. So a thousand entities
 * of one descriptor share its data. */
#include "sim/rules/scene/values.h"

#include "sim/base/health.h"
#include "sim/base/name.h"

#include <inttypes.h>

/* ---- The draft ---- */

ash__scene_span ash__scene_draft(const ash__scene_plan *plan) {
    return (ash__scene_span){plan->draft, plan->values.count - plan->draft};
}

/* A baker's value is keyed by the baker too, since two bakers may share a type of settings. */
static ash__scene_value *find_value(const ash__scene_plan *plan, ash__scene_span values,
                                    const ash_component *component, const ash_baker *baker) {
    for (uint32_t i = 0; i < values.count; i++) {
        ash__scene_value *value = &plan->values.items[values.first + i];
        if (value->component == component && value->baker == baker) {
            return value;
        }
    }
    return NULL;
}

const void *ash__scene_value_get(const ash__scene_plan *plan, ash__scene_span values,
                                 const ash_component *component) {
    const ash__scene_value *value = find_value(plan, values, component, NULL);
    return value ? plan->data.data + value->offset : NULL;
}

/* Adds the value to the draft, in place of any of its component or baker. */
static ash__scene_value *put_value(ash__scene_plan *plan, ash__scene_value value) {
    ash__scene_value *old = find_value(plan, ash__scene_draft(plan), value.component, value.baker);
    if (old) {
        *old = value;
        return old;
    }

    if (plan->exhausted || !ash__scene_push(plan, values, value)) {
        return NULL;
    }
    return &plan->values.items[plan->values.count - 1];
}

/* Keeps the order of the rest, which is the order that bakers run in. */
static void remove_value(ash__scene_plan *plan, const ash_component *component,
                         const ash_baker *baker) {
    ash__scene_value *value = find_value(plan, ash__scene_draft(plan), component, baker);
    if (value) {
        const ash__scene_value *last = &plan->values.items[--plan->values.count];
        memmove(value, value + 1, (size_t)(last - value) * sizeof *value);
    }
}

static void inherit(ash__scene_plan *plan, ash__scene_span values) {
    for (uint32_t i = 0; i < values.count; i++) {
        (void)put_value(plan, plan->values.items[values.first + i]);
    }
}

void ash__scene_draft_begin(ash__scene_plan *plan, ash__scene_span inherited) {
    plan->draft = plan->values.count;
    plan->draft_data = plan->data.size;
    inherit(plan, inherited);
}

/* Adds a value with new data: a copy of `elements`, or defaults. */
static ash__scene_value *put_new_value(ash__scene_plan *plan, const ash_component *component,
                                       const ash_baker *baker, const void *elements,
                                       uint32_t count) {
    const size_t size = component ? component->size : 0;
    const size_t align = component ? ASH_MAX(component->align, 1) : 1;
    const size_t offset = (plan->data.size + align - 1) / align * align;
    const uint64_t end = offset + (uint64_t)size * count;
    if (plan->exhausted ||
        !ash__scene_has_memory(plan,
                               end <= UINT32_MAX &&
                                   ash__put_space(&plan->data, (size_t)end - plan->data.size))) {
        return NULL;
    }

    unsigned char *data = plan->data.data + offset;
    if (elements) {
        memcpy(data, elements, size * count);
    } else if (component && component->initial) {
        for (uint32_t i = 0; i < count; i++) {
            memcpy(data + i * size, component->initial, size);
        }
    } else {
        memset(data, 0, size * count);
    }
    return put_value(plan, (ash__scene_value){component, baker, NULL, (uint32_t)offset, count});
}

/* Returns the draft's value with data of its own. A resource starts as what the world holds. */
static ash__scene_value *own_value(ash__scene_plan *plan, const ash_component *component,
                                   const ash_baker *baker) {
    ash__scene_value *value = find_value(plan, ash__scene_draft(plan), component, baker);
    const size_t size = component ? component->size : 0;
    if (value && (size == 0 || value->offset >= plan->draft_data)) {
        return value;
    }

    if (!value) {
        const bool is_resource = size > 0 && component->flags & (ASH_RESOURCE | ASH_RULE);
        const void *held = is_resource ? ash_get_id(plan->world, ASH_WORLD, component) : NULL;
        return put_new_value(plan, component, baker, held, 1);
    }

    /* By offset, since adding the new value may move the data. */
    const uint32_t inherited = value->offset;
    value = put_new_value(plan, component, baker, NULL, 1);
    if (value) {
        memcpy(plan->data.data + value->offset, plan->data.data + inherited, size);
    }
    return value;
}

void *ash__scene_draft_edit(ash__scene_plan *plan, const ash_component *component) {
    const ash__scene_value *value = own_value(plan, component, NULL);
    return value ? plan->data.data + value->offset : NULL;
}

void *ash__scene_draft_buffer(ash__scene_plan *plan, const ash_component *component,
                              uint32_t count) {
    const ash__scene_value *value = put_new_value(plan, component, NULL, NULL, count);
    return value ? plan->data.data + value->offset : NULL;
}

/* ---- Reading values ---- */

const ash_component *ash__scene_component(ash__scene_plan *plan, const char *name, ash_place place,
                                          bool as_resource) {
    ash_error unknown;
    const ash_component *component = ash_component_find(plan->world, name, &unknown);
    if (!component) {
        ash_report_at(&plan->report, place, "%s", unknown.message);
        return NULL;
    }

    const bool is_resource = component->flags & (ASH_RESOURCE | ASH_RULE);
    const char *fault = NULL;
    if (strcmp(name, "ash_family") == 0 || strcmp(name, "ash_terrain") == 0 ||
        strncmp(name, "ash_scene", 9) == 0 || strncmp(name, "ash__", 5) == 0) {
        fault = "is kept by the kit, and a scene cannot set it";
    } else if (strcmp(name, "ash_terrain_scale") == 0) {
        fault = "comes with its terrain: give \"level_height\" and \"wall_height\" under \"maps\"";
    } else if (is_resource && component->flags & ASH_TRANSIENT) {
        fault = "is transient, so it would be removed before the first tick";
    } else if (is_resource != as_resource) {
        fault = is_resource ? "is a resource: put it under \"resources\""
                            : "is no resource: put it on an entity";
    }

    if (fault) {
        ash_report_at(&plan->report, place, "%s %s", name, fault);
    }
    return fault ? NULL : component;
}

/* One number is enough for a health that is full, which would otherwise be 100 of 9,000. It goes by
 * name, so that scenes need not link the health module. */
static void keep_health_whole(const ash_json *json, ash_health before, ash_health *health) {
    if (!ash_json_get(json, "current") && before.current == before.maximum) {
        health->current = health->maximum;
    }
    if (!ash_json_get(json, "maximum")) {
        health->maximum = ASH_MAX(health->maximum, health->current);
    }
}

/* A buffer is replaced whole. Anything else keeps the fields that are not given. */
void ash__scene_draft_value(ash__scene_plan *plan, const ash_component *component,
                            const ash_baker *baker, const ash_json *json) {
    const bool is_buffer = component && component->flags & ASH_BUFFER;
    if (is_buffer && !ash_json_expect(&plan->report, json, ASH_JSON_ARRAY)) {
        return;
    }

    ash__scene_value *value = is_buffer ? put_new_value(plan, component, baker, NULL, json->count)
                                        : own_value(plan, component, baker);
    if (!value) {
        return;
    }

    const ash_handle_names names = ash__scene_handle_names(plan);
    ash_health *health = component && strcmp(component->name, "ash_health") == 0
                             ? (void *)(plan->data.data + value->offset)
                             : NULL;
    const ash_health before = health ? *health : (ash_health){0};

    value->json = json;
    for (uint32_t i = 0; component && i < value->count; i++) {
        (void)ash_json_component(&plan->report, is_buffer ? &json->items[i] : json, component,
                                 &names, plan->data.data + value->offset + i * component->size);
    }
    if (health) {
        keep_health_whole(json, before, health);
    }
}

/* One item of an object of components or bakers. Null takes away what was inherited. */
static void read_item(ash__scene_plan *plan, const ash_component *component, const ash_baker *baker,
                      const ash_json *object, const ash_json *item) {
    const ash__scene_value *old = find_value(plan, ash__scene_draft(plan), component, baker);

    /* A value that an earlier item of this same object wrote is a repeat, not an inheritance. */
    if (old && old->json && old->json >= object->items && old->json < item) {
        ash_report_at(&plan->report, item->key_place, "\"%s\" is already given on line %" PRIu32,
                      item->key, old->json->key_place.line);
    } else if (item->type == ASH_JSON_NULL) {
        remove_value(plan, component, baker);
    } else {
        ash__scene_draft_value(plan, component, baker, item);
    }
}

void ash__scene_draft_components(ash__scene_plan *plan, const ash_json *object, bool as_resources) {
    for (uint32_t i = 0; object && i < object->count && !plan->exhausted; i++) {
        const ash_json *item = &object->items[i];
        const ash_component *component =
            ash__scene_component(plan, item->key, item->key_place, as_resources);
        if (component) {
            read_item(plan, component, NULL, object, item);
        }
    }
}

void ash__scene_draft_body(ash__scene_plan *plan, const ash_json *json) {
    ash_report *report = &plan->report;
    ash__scene_draft_components(
        plan, ash_json_optional(report, json, "components", ASH_JSON_OBJECT), false);

    const ash_json *object = ash_json_optional(report, json, "bake", ASH_JSON_OBJECT);
    for (uint32_t i = 0; object && i < object->count && !plan->exhausted; i++) {
        const ash_json *item = &object->items[i];
        void *services[ASH_MAX_BAKER_SERVICES];
        ash_error missing;

        const ash_baker *baker = ash__baker_find(plan->world, item->key, services, &missing);
        if (baker) {
            read_item(plan, baker->settings, baker, object, item);
        } else {
            ash_report_at(&plan->report, item->key_place, "%s", missing.message);
        }
    }
}

/* ---- Descriptors ---- */

/* Copies one of the world's descriptors into the plan, and returns its index or ASH__NO_INDEX. */
static uint32_t import_descriptor(ash__scene_plan *plan, const char *name, ash_place place) {
    const ash_descriptor_desc *info =
        ash_descriptor_info(plan->world, ash_descriptor_find(plan->world, name, NULL));
    if (!info) {
        ash__scene_report_unknown(plan, &plan->descriptor_names, "descriptor", name, place);
        return ASH__NO_INDEX;
    }

    ash__scene_draft_begin(plan, (ash__scene_span){0, 0});
    for (uint32_t i = 0; i < info->values.count; i++) {
        const ash_value *value = &info->values.items[i];
        const bool is_buffer = value->component->flags & ASH_BUFFER;
        (void)put_new_value(plan, value->component, NULL, value->data,
                            is_buffer ? value->count : 1);
    }

    const ash__scene_descriptor imported = {NULL, ash__scene_draft(plan), true, true};
    if (!ash__scene_push(plan, descriptors, imported)) {
        return ASH__NO_INDEX;
    }
    return ash__scene_name_add(plan, &plan->descriptor_names, name, plan->descriptors.count - 1);
}

static ash__scene_span build_descriptor(ash__scene_plan *plan, const ash_json *json) {
    ash_report *report = &plan->report;
    (void)ash_json_check_keys(report, json,
                              (const char *const[]){"extends", "components", "bake", NULL});

    const ash_json *extends = ash_json_get(json, "extends");
    const bool is_list = extends && extends->type == ASH_JSON_ARRAY;
    const uint32_t base_count = is_list ? extends->count : extends != NULL;
    if (base_count > ASH_MAX_BASES) {
        ash_report_at(report, extends->place, "a descriptor extends at most %d others",
                      ASH_MAX_BASES);
    }

    /* Each base needs the draft to itself, so they all come first. */
    ash__scene_span bases[ASH_MAX_BASES] = {{0, 0}};
    for (uint32_t i = 0; i < ASH_MIN(base_count, ASH_MAX_BASES); i++) {
        const ash_json *base = is_list ? &extends->items[i] : extends;
        if (ash_json_expect(report, base, ASH_JSON_STRING)) {
            (void)ash__scene_descriptor_values(plan, base->text, base->place, &bases[i]);
        }
    }

    /* A later base replaces an earlier one's component whole. */
    ash__scene_draft_begin(plan, bases[0]);
    for (uint32_t i = 1; i < ASH_MAX_BASES; i++) {
        inherit(plan, bases[i]);
    }
    ash__scene_draft_body(plan, json);
    return ash__scene_draft(plan);
}

/* A descriptor is built on first use. One that is met again while it is being built extends itself.
 */
bool ash__scene_descriptor_values(ash__scene_plan *plan, const char *name, ash_place place,
                                  ash__scene_span *values) {
    uint32_t index = ash__index_of(&plan->descriptor_names, name);
    index = index == ASH__NO_INDEX ? import_descriptor(plan, name, place) : index;
    if (index == ASH__NO_INDEX) {
        return false;
    }

    /* A copy, since building its bases may move the list. */
    ash__scene_descriptor descriptor = plan->descriptors.items[index];
    if (!descriptor.is_built && descriptor.is_started) {
        ash_report_at(&plan->report, place, "descriptor \"%.63s\" extends itself", name);
        return false;
    }
    if (!descriptor.is_built && plan->depth == ASH_MAX_SCENE_DEPTH) {
        ash_report_at(&plan->report, place, "descriptors extend each other more than %d deep",
                      ASH_MAX_SCENE_DEPTH);
        return false;
    }

    if (!descriptor.is_built) {
        plan->descriptors.items[index].is_started = true;
        plan->depth++;
        descriptor.values = build_descriptor(plan, descriptor.json);
        plan->depth--;
        descriptor.is_built = true;
        plan->descriptors.items[index] = descriptor;
    }
    *values = descriptor.values;
    return true;
}

/* ---- Entries ---- */

/* A replica that spawned such an entity itself would have it twice. */
static bool is_sent_by_server(const ash__scene_plan *plan, ash__scene_span values) {
    for (uint32_t i = 0; i < values.count; i++) {
        const ash__scene_value *value = &plan->values.items[values.first + i];
        if (value->component && value->component->flags & ASH_REPLICATED) {
            return true;
        }
    }
    return false;
}

bool ash__scene_has_baker(const ash__scene_plan *plan, ash__scene_span values) {
    for (uint32_t i = 0; i < values.count; i++) {
        if (plan->values.items[values.first + i].baker) {
            return true;
        }
    }
    return false;
}

/* An asset that failed to load is null too, so this is silent after any other kind of fault. */
static void require_asset(ash__scene_plan *plan, const ash__scene_entry *entry,
                          const ash_component *instance) {
    const void *value = ash__scene_value_get(plan, entry->values, instance);

    for (uint32_t i = 0; value && i < instance->field_count; i++) {
        const ash_field *field = &instance->fields[i];
        if (field->type == ASH_ASSET && ash_field_bits(field, value, 0) == 0 &&
            plan->report.count == plan->missing_assets &&
            !ash__scene_has_baker(plan, entry->values)) {
            ash_report_at(&plan->report, entry->json->place,
                          "%s.%s must name an asset that this side loads", instance->name,
                          field->name);
            plan->missing_assets++;
        }
    }
}

void ash__scene_entry_finish(ash__scene_plan *plan, ash__scene_entry *entry) {
    ash_name *name = entry->name ? ash__scene_draft_edit(plan, ASH_ID(ash_name)) : NULL;
    if (name) {
        *name = ash_name_make(entry->name);
    }
    if (entry->audience != ASH__FOR_BOTH) {
        (void)ash__scene_draft_edit(plan, entry->audience == ASH__FOR_SERVER
                                              ? ASH_ID(ash_server_only)
                                              : ASH_ID(ash_client_only));
    }

    entry->values = ash__scene_draft(plan);
    if (plan->file->side == ASH_SCENE_REPLICA && entry->audience == ASH__FOR_BOTH &&
        is_sent_by_server(plan, entry->values)) {
        entry->wanted = false;
    }
    if (!entry->wanted) {
        return;
    }

    const ash_registry *loaders = &ash__scene_setup_of(plan->world)->loaders;
    for (uint32_t i = 0; i < loaders->count; i++) {
        const ash_asset_loader *loader = loaders->items[i].item;
        if (loader->asset_required && loader->instance && !(loader->instance->flags & ASH_BUFFER)) {
            require_asset(plan, entry, loader->instance);
        }
    }
    ash__scene_charge_entity(plan, entry->values);
}
