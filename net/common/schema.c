/* schema.c: finds what a world replicates, and hashes it. The types are sorted by name, so both
 * ends number them alike in whatever order they were registered. */
#include "net/common/schema.h"

#include "net/common/manifest.h"

enum {
    INPUT_ALIGN = 16,
    NOT_IN_TABLES = ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL | ASH_RESOURCE | ASH_RULE
};

static int compare_types(const void *first, const void *second) {
    return strcmp(((const ash__replicated_type *)first)->component->name,
                  ((const ash__replicated_type *)second)->component->name);
}

static bool has_field_of(const ash_component *type, ash_field_type field_type) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].type == field_type) {
            return true;
        }
    }
    return false;
}

/* Makes a query for every entity that has the component, inactive and parked ones included. */
static ash_status make_query(ash_world *world, ash_term term, ash_query *query, ash_error *err) {
    ash_error cause;
    const ash_query_desc desc = {.terms = {term}, .include_inactive = true, .include_parked = true};

    *query = ash_query_create(world, &desc, &cause);
    return query->bits ? ASH_OK : ash_fail(err, cause.status, "%s", cause.message);
}

/* A list ends at its first zero entry, so whatever follows one would be silently ignored. */
static ash_status check_list(const ash_component *const *list, uint32_t capacity, const char *what,
                             ash_error *err) {
    for (uint32_t i = 1; i < capacity; i++) {
        if (list[i] && !list[i - 1]) {
            return ash_fail(err, ASH_INVALID, "%s \"%s\" follows an empty entry of its list", what,
                            list[i]->name);
        }
    }
    return ASH_OK;
}

static uint32_t rounded_size(const ash_component *type) {
    return (type->size / INPUT_ALIGN + 1) * INPUT_ALIGN;
}

/* The wire needs an input's flat description, and the world needs the one that the game submits
 * with, so both are kept. */
static ash_status add_inputs(ash__schema *schema, ash_error *err) {
    ASH_TRY(check_list(schema->protocol.inputs, ASH_MAX_INPUT_TYPES, "input", err));
    schema->input_size = INPUT_ALIGN;

    for (uint32_t i = 0; i < ASH_MAX_INPUT_TYPES && schema->protocol.inputs[i]; i++) {
        schema->listed[i] = schema->protocol.inputs[i];
        ASH_TRY(ash_register(schema->world, schema->listed[i], err));

        const ash_component *type = ash_component_flat(schema->world, schema->listed[i]);
        schema->protocol.inputs[i] = type;
        if (type->size > ASH_MAX_INPUT_SIZE || type->align > INPUT_ALIGN) {
            return ash_fail(err, ASH_LIMIT,
                            "input \"%s\": at most %d bytes, aligned to at most %d, can be sent",
                            type->name, ASH_MAX_INPUT_SIZE, INPUT_ALIGN);
        }

        schema->input_size = ASH_MAX(schema->input_size, rounded_size(type));
        schema->input_count++;
    }
    return ASH_OK;
}

bool ash__adapter_does_anything(const ash_adapter *adapter) {
    return adapter->enter || adapter->leave || adapter->receive || adapter->hash ||
           adapter->group || adapter->update || adapter->relevance || adapter->withheld[0] ||
           adapter->predictor || adapter->allow || adapter->applied || adapter->vanishing ||
           adapter->reloaded || adapter->player_status || adapter->events[0] ||
           adapter->interpolated.component || adapter->favoured || adapter->locate ||
           adapter->upload || adapter->path;
}

static ash_status check_adapter(const ash__schema *schema, uint32_t index, ash_error *err) {
    const ash_adapter *adapter = &schema->protocol.adapters[index];
    if (!adapter->name) {
        return ash_fail(err, ASH_INVALID, "the protocol's adapters[%lu] has no name",
                        (unsigned long)index);
    }

    const char *fault = NULL;
    if (index != schema->adapter_count) {
        fault = "it follows an empty entry of its list";
    } else if (!adapter->group != !adapter->group_rows) {
        fault = "group and group_rows go together";
    } else if (adapter->group_rows && adapter->group_rows->flags & NOT_IN_TABLES) {
        fault = "group_rows must be a table component";
    } else if ((adapter->locate || adapter->focus || adapter->reach != 0) &&
               !(adapter->locate && adapter->focus && adapter->reach > 0)) {
        fault = "locate, focus and a reach above 0 go together";
    } else if (!adapter->upload != !adapter->max_upload ||
               adapter->max_upload > ASH_MAX_SERVER_MESSAGE) {
        fault = "upload and a max_upload of up to 64 MiB go together";
    } else if ((adapter->locate && schema->locator) || (adapter->upload && schema->uploader)) {
        fault = "only one adapter may have locate, and only one upload";
    }
    if (fault) {
        return ash_fail(err, ASH_INVALID, "adapter \"%s\": %s", adapter->name, fault);
    }

    for (uint32_t earlier = 0; earlier < index; earlier++) {
        const char *name = schema->protocol.adapters[earlier].name;
        if (name && strcmp(name, adapter->name) == 0) {
            return ash_fail(err, ASH_INVALID, "two adapters are named \"%s\"", adapter->name);
        }
    }
    return check_list(adapter->withheld, ASH_MAX_WITHHELD, "withheld component", err);
}

static ash_status add_events(ash__schema *schema, const ash_adapter *adapter, ash_error *err) {
    ASH_TRY(check_list(adapter->events, ASH_MAX_EVENT_TYPES, "event", err));

    for (uint32_t i = 0; i < ASH_MAX_EVENT_TYPES && adapter->events[i]; i++) {
        ASH_TRY(ash_register(schema->world, adapter->events[i], err));
        const ash__event_type type = {adapter->events[i],
                                      ash_component_flat(schema->world, adapter->events[i])};
        if (type.flat->align > INPUT_ALIGN) {
            return ash_fail(err, ASH_LIMIT,
                            "event \"%s\" is aligned to more than the %d that can be sent",
                            type.flat->name, INPUT_ALIGN);
        }
        if (!ash_list_push(schema->allocator, &schema->events, type)) {
            return ash_no_memory(err);
        }
        schema->event_size = ASH_MAX(schema->event_size, rounded_size(type.flat));
    }
    return ASH_OK;
}

/* An adapter's name is copied, because the caller's may not outlive the call. */
static ash_status add_adapters(ash__schema *schema, ash_error *err) {
    for (uint32_t i = 0; i < ASH_MAX_ADAPTERS; i++) {
        ash_adapter *adapter = &schema->protocol.adapters[i];
        if (!adapter->name && !ash__adapter_does_anything(adapter)) {
            continue;
        }

        ASH_TRY(check_adapter(schema, i, err));
        for (uint32_t k = 0; k < ASH_MAX_WITHHELD && adapter->withheld[k]; k++) {
            ASH_TRY(ash_register(schema->world, adapter->withheld[k], err));
            if (!ash_list_push(schema->allocator, &schema->withheld, adapter->withheld[k])) {
                return ash_no_memory(err);
            }
        }
        ASH_TRY(add_events(schema, adapter, err));
        schema->locator = adapter->locate ? adapter : schema->locator;
        schema->has_predictor |= adapter->predictor != NULL;
        schema->uploader = adapter->upload ? adapter : schema->uploader;
        if (adapter->group) {
            ASH_TRY(make_query(schema->world, (ash_term){adapter->group_rows, 0},
                               &schema->group_rows[i], err));
        }

        adapter->name = ash__copy_text(schema->allocator, adapter->name);
        if (!adapter->name) {
            return ash_no_memory(err);
        }
        schema->adapter_count++;
    }
    return ASH_OK;
}

static ash_status add_type(ash__schema *schema, const ash_component *component, ash_error *err) {
    if (component->flags & (ASH_TRANSIENT | ASH_LOCAL)) {
        return ash_fail(err, ASH_INVALID,
                        "component \"%s\" is transient or local, so it cannot be replicated",
                        component->name);
    }

    if (!ash_list_reserve(schema->allocator, &schema->types, schema->types.count + 1)) {
        return ash_no_memory(err);
    }

    ash__replicated_type *info = &schema->types.items[schema->types.count++];
    info->component = component;
    info->is_buffer = (component->flags & ASH_BUFFER) != 0;
    info->has_entities = has_field_of(component, ASH_ENTITY);
    info->is_for_predictor = (component->flags & ASH_FOR_PREDICTOR) != 0;
    info->has_assets = has_field_of(component, ASH_ASSET);
    schema->scratch_size = ASH_MAX(schema->scratch_size, component->size);

    ASH_TRY(make_query(schema->world, (ash_term){component, 0}, &info->holders, err));
    return make_query(schema->world, (ash_term){component, ASH_TERM_CHANGED}, &info->written, err);
}

/* The components are those that the world has now. ash__schema_check_late catches any that come
 * later. */
ash_status ash__schema_init(ash__schema *schema, ash_world *world, const ash_protocol *protocol,
                            ash_error *err) {
    schema->world = world;
    schema->allocator = ash__arena_init(&schema->arena, ash_world_allocator(world));
    schema->manifest.allocator = *schema->allocator;
    if (protocol) {
        schema->protocol = *protocol;
    }
    ASH_TRY(add_inputs(schema, err));
    ASH_TRY(add_adapters(schema, err));

    schema->has_moments = ash_component_find(world, "ash_moment", NULL) != NULL;
    schema->scratch_size = ASH_MAX(schema->input_size, schema->event_size);
    for (const ash_component *component;
         (component = ash_component_at(world, schema->components_seen));
         schema->components_seen++) {
        if (ash__is_replicated(component)) {
            ASH_TRY(add_type(schema, ash_component_flat(world, component), err));
        }
        if (component->flags & ASH_WITHHELD &&
            !ash_list_push(schema->allocator, &schema->withheld, component)) {
            return ash_no_memory(err);
        }
    }
    ash_sort(schema->types.items, schema->types.count, sizeof(ash__replicated_type), compare_types);

    schema->scratch = ash_obtain(schema->allocator, 2, schema->scratch_size);
    ash__manifest_write(schema);

    /* The caller's text need not outlive this call, and the manifest has its copy. */
    schema->protocol.version = NULL;
    return !schema->scratch || schema->manifest.failed ? ash_no_memory(err) : ASH_OK;
}

/* Queries belong to the world, so they are the one thing that the arena does not release. */
void ash__schema_release(ash__schema *schema) {
    for (uint32_t i = 0; i < schema->types.count; i++) {
        ash_query_destroy(schema->world, schema->types.items[i].holders);
        ash_query_destroy(schema->world, schema->types.items[i].written);
    }
    for (uint32_t i = 0; schema->world && i < ASH_MAX_ADAPTERS; i++) {
        ash_query_destroy(schema->world, schema->group_rows[i]);
    }
    ash__arena_release(&schema->arena);
    *schema = (ash__schema){0};
}

ash_status ash__schema_check_late(ash__schema *schema, ash_error *err) {
    for (const ash_component *component;
         (component = ash_component_at(schema->world, schema->components_seen));
         schema->components_seen++) {
        if (ash__is_replicated(component) || component->flags & ASH_WITHHELD) {
            return ash_fail(
                err, ASH_INVALID,
                "component \"%s\" is %s, but was first used after the server "
                "was created: give it to ash_register beforehand, or install its module",
                component->name, ash__is_replicated(component) ? "replicated" : "withheld");
        }
    }
    return ASH_OK;
}

ash_status ash__listen_once(ash__listeners *added, const ash__schema *schema, ash_change on,
                            const ash_component *component, void (*run)(ash_iter *it),
                            ash_error *err) {
    for (uint32_t i = 0; i < added->list.count; i++) {
        const ash__listener_key *key = &added->list.items[i];
        if (key->on == on && key->component == component && key->run == run) {
            return ASH_OK;
        }
    }
    if (!ash_list_reserve(ash_world_allocator(schema->world), &added->list,
                          added->list.count + 1)) {
        return ash_no_memory(err);
    }

    const ash_listener_desc desc = {
        .name = added->name,
        .run = run,
        .on = on,
        .terms = {{component, 0}},
        .user = added,
        .role = ASH_PRESENTATION,
    };
    ASH_TRY(ash_listener_add(schema->world, &desc, err));
    added->list.items[added->list.count++] = (ash__listener_key){component, run, on};
    return ASH_OK;
}

/* Types are compared by name, because the schema holds flat descriptions, whose addresses may
 * differ from the game's. */
uint32_t ash__schema_find_type(const ash__schema *schema, const ash_component *component) {
    for (uint32_t i = 0; i < schema->types.count; i++) {
        if (strcmp(schema->types.items[i].component->name, component->name) == 0) {
            return i;
        }
    }
    return UINT32_MAX;
}

uint32_t ash__schema_find_input(const ash__schema *schema, const ash_component *type) {
    for (uint32_t i = 0; i < schema->input_count; i++) {
        if (strcmp(schema->protocol.inputs[i]->name, type->name) == 0) {
            return i;
        }
    }
    return UINT32_MAX;
}

uint32_t ash__schema_find_event(const ash__schema *schema, const ash_component *type) {
    for (uint32_t i = 0; i < schema->events.count; i++) {
        if (strcmp(schema->events.items[i].flat->name, type->name) == 0) {
            return i;
        }
    }
    return UINT32_MAX;
}

const unsigned char *ash__replicated_values(const ash__schema *schema,
                                            const ash__replicated_type *info, ash_entity entity,
                                            uint32_t *count) {
    if (info->is_buffer) {
        return ash_buffer_get_id(schema->world, entity, info->component, count);
    }

    const unsigned char *value =
        info->component->size ? ash_get_id(schema->world, entity, info->component) : NULL;
    *count = value != NULL;
    return value;
}

/* The first adapter to name a group wins. */
ash_group ash__schema_group(const ash__schema *schema, ash_entity entity, ash_query *rows) {
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        if (!adapter->group) {
            continue;
        }

        const ash_group group = adapter->group(adapter->user, schema->world, entity);
        if (group.bits) {
            *rows = schema->group_rows[i];
            return group;
        }
    }
    return ASH_DEFAULT_GROUP;
}

/* ---- The hash. It reads the world and not the records, so that it shows a missed change. ---- */

/* Values are hashed in quantised form, because that is all that a client has of them. The scratch
 * is zeroed so that padding does not count. */
static uint64_t component_hash(const ash__schema *schema, const ash__replicated_type *info,
                               ash_entity entity, ash__entity_map ids, uint64_t hash) {
    const ash_component *type = info->component;
    uint32_t count;
    const unsigned char *values = ash__replicated_values(schema, info, entity, &count);

    memset(schema->scratch, 0, type->size);
    for (size_t i = 0; i < count; i++) {
        ash__quantise(type, values + i * type->size, false, ids, schema->scratch);
        hash = ash__hash_bytes(hash, schema->scratch, type->size);
    }
    return ash__mix(hash + count);
}

/* The last word of a table is shifted, so that the bits past its last row do not count. */
uint64_t ash__activity_hash(const ash__schema *schema, ash_entity entity, uint64_t hash) {
    hash = ash__mix(hash + ash_active(schema->world, entity));

    ash_query rows;
    const ash_group group = ash__schema_group(schema, entity, &rows);
    if (!group.bits) {
        return hash;
    }

    for (ash_iter it = ash_iterate_group(schema->world, rows, group); ash_next(&it);) {
        for (uint32_t row = 0; row < it.rows.count; row += 64) {
            const uint32_t used = ASH_MIN(it.rows.count - row, 64);
            hash = ash__mix(hash + used) ^ it.inactive[row / 64] << (64 - used);
        }
    }
    return ash__mix(hash);
}

/* An entity is visited once for each of its types, and its active bits must be hashed only once. */
static bool is_first_type(const ash__schema *schema, ash_entity entity, uint32_t type_id) {
    for (uint32_t earlier = 0; earlier < type_id; earlier++) {
        const ash__replicated_type *info = &schema->types.items[earlier];
        if (!info->is_for_predictor && ash_has_id(schema->world, entity, info->component)) {
            return false;
        }
    }
    return true;
}

/* The entities' hashes are summed, because the two ends hold them in different orders. */
uint64_t ash__schema_hash(const ash__schema *schema, ash__entity_map ids) {
    uint64_t sum = 0;

    for (uint32_t i = 0; i < schema->types.count; i++) {
        const ash__replicated_type *info = &schema->types.items[i];
        for (ash_iter it = ash_iterate(schema->world, info->holders);
             !info->is_for_predictor && ash_next(&it);) {
            ASH_EACH(&it, row) {
                const ash_entity entity = it.entities[row];
                const uint64_t id = ids.translate(ids.user, entity.bits);
                if (id == 0) {
                    continue;
                }

                sum += component_hash(schema, info, entity, ids, ash__mix(id) + i);
                if (is_first_type(schema, entity, i)) {
                    sum += ash__activity_hash(schema, entity, ash__mix(~id));
                }
            }
        }
    }
    return sum;
}
