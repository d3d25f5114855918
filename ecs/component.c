/* component.c: the world's registry of components. */
#include "store.h"

/* Column numbers are 16 bits wide. */
enum { MOST_TYPES = 65000 };

/* Even, and never zero. */
static uint64_t hash_name(const char *name) {
    return ash__hash_text(0, name) << 2 | 2;
}

ash__type *ash__type_named(const ash__store *store, const char *name) {
    ash__type *type = name ? ash__map_get(&store->types_by_name, hash_name(name)) : NULL;
    return type && strcmp(type->component->name, name) == 0 ? type : NULL;
}

int ash__compare_types(const void *first, const void *second) {
    const ash__type *a = *(ash__type *const *)first;
    const ash__type *b = *(ash__type *const *)second;
    return a == b ? 0 : strcmp(a->component->name, b->component->name);
}

ash__column ash__column_of_type(ash__type *type) {
    return (ash__column){.size = type->buffer ? sizeof(ash__span) : type->size,
                         .content = type->buffer ? ASH__SPANS : ASH__VALUES,
                         .align = type->component->align,
                         .type = type,
                         .component = type->buffer ? NULL : type->component};
}

static void study_fields(ash__type *type) {
    const ash_component *component = type->component;
    bool exact = true;
    bool floats = true;

    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field_type kind = component->fields[i].type;
        type->packed_size += component->fields[i].size;
        type->has_assets |= kind == ASH_ASSET;
        exact &= kind != ASH_F32 && kind != ASH_F64 && kind != ASH_TEXT;
        floats &= kind == ASH_F32;
    }

    type->packed = exact && type->packed_size == type->size;
    type->only_floats = floats && type->packed_size == type->size;
}

static void destroy_type(ash__store *store, ash__type *type) {
    const ash_allocator *allocator = ash__allocator(store);
    ash__journal_destroy(type, allocator);
    ash__heap_destroy(type, allocator);
    ash__set_release(&type->set);
    ash__list_release(allocator, &type->archetypes);
    ash__list_release(allocator, &type->queries);
    ash__release(allocator, type->initial, 1, type->size);
    ash__release(allocator, type, 1, sizeof *type);
}

static ash__type *create_type(ash__store *store, const ash_component *component) {
    ash__type *type = ash__obtain(ash__allocator(store), 1, sizeof *type);
    if (!type) {
        return NULL;
    }

    type->id = store->types.count;
    type->size = component->size;
    type->sparse = component->flags & ASH__SPARSE_FLAGS;
    type->buffer = component->flags & ASH_BUFFER;
    type->guarded = (component->flags & ASH__RESOURCE_FLAGS) || component == ASH_ID(ash_family);
    type->component = component;
    type->name_hash = hash_name(component->name);
    study_fields(type);

    if (type->sparse) {
        const ash__column values = ash__column_of_type(type);
        ash__set_init(&type->set, &store->book, type->size ? &values : NULL);
        type->set.sheet.local = component->flags & ASH_LOCAL;
        type->set.sheet.key = type->set.sheet.local ? 0 : ash__hash_text(type->name_hash, "set");
    }

    type->initial = ash__obtain(ash__allocator(store), 1, type->size);
    if (!type->initial || (type->buffer && !ash__heap_create(type, &store->book))) {
        destroy_type(store, type);
        return NULL;
    }
    if (component->initial) {
        memcpy(type->initial, component->initial, type->size);
    }
    return type;
}

static bool reserve_listings(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    return ash__list_reserve(allocator, &store->types, store->types.count + 1) &&
           ash__list_reserve(allocator, &store->sparse_types, store->sparse_types.count + 1) &&
           ash__list_reserve(allocator, &store->transient_types, store->transient_types.count + 1);
}

static ash__type *add_type(ash__store *store, const ash_component *component) {
    ash__type *type = reserve_listings(store) ? create_type(store, component) : NULL;
    if (!type) {
        return NULL;
    }

    /* A local value waits in its journal for as long as a restore could bring its entity back. */
    const bool local = component->flags & ASH_LOCAL;
    if (!ash__map_put(ash__allocator(store), &store->types_by_name, type->name_hash, type) ||
        (local && !ash__journal_open(store, type, false))) {
        ash__map_remove(&store->types_by_name, type->name_hash);
        destroy_type(store, type);
        return NULL;
    }

    store->types.items[store->types.count++] = type;
    if (!type->buffer && !type->guarded && !type->journal) {
        store->simple_types[ash__likely_slot(component)] = type;
    }
    if (type->sparse && !(component->flags & ASH__RESOURCE_FLAGS)) {
        store->sparse_types.items[store->sparse_types.count++] = type;
    }
    if (component->flags & ASH_TRANSIENT) {
        store->transient_types.items[store->transient_types.count++] = type;
    }
    return type;
}

ash_status ash_register(ash_world *world, const ash_component *component, ash_error *err) {
    ash__store *store = world->store;
    if (ash__map_get(&store->types_by_address, (uintptr_t)component)) {
        return ASH_OK;
    }
    if (world->is_piece) {
        return ash__fail(err, ASH_INVALID, "a parallel piece cannot register a component");
    }
    ASH__TRY(ash__check_component(component, err));

    ash__type *type = ash__type_named(store, component->name);
    if (type && !ash__same_layout(type->component, component)) {
        return ash__fail(err, ASH_INVALID, "two different components are named %s",
                         component->name);
    }
    if (!type && store->types.count == MOST_TYPES) {
        return ash__fail(err, ASH_LIMIT, "%s: a world holds at most %d components", component->name,
                         MOST_TYPES);
    }

    type = type ? type : add_type(store, component);
    if (!type || !ash__map_put(ash__allocator(store), &store->types_by_address,
                               (uintptr_t)component, type)) {
        return ash__no_memory(err);
    }
    return ASH_OK;
}

ash_status ash_register_all(ash_world *world, const ash_component *const *components,
                            uint32_t count, ash_error *err) {
    for (uint32_t i = 0; i < count; i++) {
        ASH__TRY(ash_register(world, components[i], err));
    }
    return ASH_OK;
}

ash_status ash__register_in_use(ash__store *store, const ash_component *component) {
    ash_error err;
    const ash_status status = ash_register(&store->main, component, &err);
    return status == ASH_INVALID ? ash__mistake(store, "%s", err.message) : status;
}

const ash_component *ash_component_find(const ash_world *world, const char *name, ash_error *err) {
    const ash__store *store = world->store;
    const ash__type *type = ash__type_named(store, name);
    if (type) {
        return type->component;
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; err && i < store->types.count; i++) {
        ash__nearest_offer(&nearest, store->types.items[i]->component->name);
    }
    ash__describe(err, ASH_NOT_FOUND, "unknown component \"%.80s\"%s", name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

const ash_component *ash_component_at(const ash_world *world, uint32_t index) {
    const ash__store *store = world->store;
    return index < store->types.count ? store->types.items[index]->component : NULL;
}

void ash__types_release(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    for (uint32_t i = 0; i < store->types.count; i++) {
        destroy_type(store, store->types.items[i]);
    }

    ash__list_release(allocator, &store->types);
    ash__list_release(allocator, &store->sparse_types);
    ash__list_release(allocator, &store->transient_types);
    ash__list_release(allocator, &store->journaled_types);
    ash__map_release(allocator, &store->types_by_address);
    ash__map_release(allocator, &store->types_by_name);
}
