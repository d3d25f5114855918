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
    const ash_component *component = type->flat;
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
    ash_list_release(allocator, &type->archetypes);
    ash_list_release(allocator, &type->queries);
    ash__flat_release(allocator, type->component, type->flat);
    ash_release(allocator, type->initial, 1, type->size);
    ash_release(allocator, type, 1, sizeof *type);
}

static ash_status describe_type(ash__store *store, ash__type *type, ash_error *err) {
    const ash_component *component = type->component;
    ASH_TRY(ash__flatten(ash__allocator(store), component, &type->flat, err));
    ASH_TRY(ash__check_members(ash__allocator(store), type->flat, err));

    type->id = store->types.count;
    type->size = component->size;
    type->sparse = component->flags & ASH__SPARSE_FLAGS;
    type->buffer = component->flags & ASH_BUFFER;
    type->guarded = (component->flags & ASH__RESOURCE_FLAGS) || component == ASH_ID(ash_family);
    type->name_hash = hash_name(component->name);
    study_fields(type);

    if (type->sparse) {
        const ash__column values = ash__column_of_type(type);
        ash__set_init(&type->set, &store->book, type->size ? &values : NULL);
        type->set.sheet.local = component->flags & ASH_LOCAL;
        type->set.sheet.key = type->set.sheet.local ? 0 : ash__hash_text(type->name_hash, "set");
    }

    type->initial = ash_obtain(ash__allocator(store), 1, type->size);
    if (!type->initial || (type->buffer && !ash__heap_create(type, &store->book))) {
        return ash_no_memory(err);
    }
    if (component->initial) {
        memcpy(type->initial, component->initial, type->size);
    }
    return ASH_OK;
}

static bool reserve_listings(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    return ash_list_reserve(allocator, &store->types, store->types.count + 1) &&
           ash_list_reserve(allocator, &store->sparse_types, store->sparse_types.count + 1) &&
           ash_list_reserve(allocator, &store->transient_types, store->transient_types.count + 1);
}

/* Makes the type known by its name, and by the address of its flat description. */
static bool index_type(ash__store *store, ash__type *type) {
    const ash_allocator *allocator = ash__allocator(store);

    /* A local value waits in its journal for as long as a restore could bring its entity back. */
    if (ash__map_put(allocator, &store->types_by_name, type->name_hash, type) &&
        ash__map_put(allocator, &store->types_by_address, (uintptr_t)type->flat, type) &&
        (!(type->component->flags & ASH_LOCAL) || ash__journal_open(store, type, false))) {
        return true;
    }

    ash__map_remove(&store->types_by_name, type->name_hash);
    ash__map_remove(&store->types_by_address, (uintptr_t)type->flat);
    return false;
}

static ash_status add_type(ash__store *store, const ash_component *component, ash_error *err) {
    ash__type *type = ash_obtain(ash__allocator(store), 1, sizeof *type);
    if (!type) {
        return ash_no_memory(err);
    }

    type->component = component;
    ash_status status = describe_type(store, type, err);
    if (status == ASH_OK && !(reserve_listings(store) && index_type(store, type))) {
        status = ash_no_memory(err);
    }
    if (status != ASH_OK) {
        destroy_type(store, type);
        return status;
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
    return ASH_OK;
}

ash_status ash_register(ash_world *world, const ash_component *component, ash_error *err) {
    ash__store *store = world->store;
    if (ash__map_get(&store->types_by_address, (uintptr_t)component)) {
        return ASH_OK;
    }
    if (world->is_piece) {
        return ash_fail(err, ASH_INVALID, "a parallel piece cannot register a component");
    }
    ASH_TRY(ash__check_component(component, err));

    ash__type *type = ash__type_named(store, component->name);
    if (type && !ash__same_layout(type->component, component)) {
        return ash_fail(err, ASH_INVALID, "two different components are named %s", component->name);
    }
    if (!type && store->types.count == MOST_TYPES) {
        return ash_fail(err, ASH_LIMIT, "%s: a world holds at most %d components", component->name,
                        MOST_TYPES);
    }

    if (!type) {
        ASH_TRY(add_type(store, component, err));
        type = store->types.items[store->types.count - 1];
    }
    return ash__map_put(ash__allocator(store), &store->types_by_address, (uintptr_t)component, type)
               ? ASH_OK
               : ash_no_memory(err);
}

ash_status ash_register_all(ash_world *world, const ash_component *const *components,
                            uint32_t count, ash_error *err) {
    for (uint32_t i = 0; i < count; i++) {
        ASH_TRY(ash_register(world, components[i], err));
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
    ash_error_set(err, ASH_NOT_FOUND, "unknown component \"%.80s\"%s", name,
                  ash__nearest_hint(&nearest));
    return NULL;
}

const ash_component *ash_component_at(const ash_world *world, uint32_t index) {
    const ash__store *store = world->store;
    return index < store->types.count ? store->types.items[index]->component : NULL;
}

const ash_component *ash_component_flat(const ash_world *world, const ash_component *component) {
    const ash__type *type = component ? ash__type_of(world->store, component) : NULL;
    return type ? type->flat : NULL;
}

static void visit_column(const ash__column *column, uint32_t count, ash__value_visitor *visit,
                         void *user) {
    if (column->content == ASH__VALUES && count > 0) {
        visit(user, column->type, column->data, count);
    }

    for (uint32_t row = 0; column->content == ASH__SPANS && row < count; row++) {
        const ash__span *span = ash__cell(column, row);
        visit(user, column->type, ash__span_elements(column->type, span), span->count);
    }
}

static void visit_sheet(const ash__sheet *sheet, const ash__type *type, ash__value_visitor *visit,
                        void *user) {
    for (uint32_t i = 0; sheet->key != 0 && i < sheet->column_count; i++) {
        if (sheet->columns[i].type == type) {
            visit_column(&sheet->columns[i], sheet->count, visit, user);
        }
    }
}

void ash__visit_values(const ash__type *type, ash__value_visitor *visit, void *user) {
    for (uint32_t i = 0; i < type->archetypes.count; i++) {
        const ash__table_list *tables = &type->archetypes.items[i]->tables;
        for (uint32_t t = 0; t < tables->count; t++) {
            visit_sheet(&tables->items[t]->sheet, type, visit, user);
        }
    }

    visit_sheet(&type->set.sheet, type, visit, user);
    if (type->journal) {
        visit_sheet(&type->journal->removed, type, visit, user);
    }
}

void ash__types_release(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    for (uint32_t i = 0; i < store->types.count; i++) {
        destroy_type(store, store->types.items[i]);
    }

    ash_list_release(allocator, &store->types);
    ash_list_release(allocator, &store->sparse_types);
    ash_list_release(allocator, &store->transient_types);
    ash_list_release(allocator, &store->journaled_types);
    ash__map_release(allocator, &store->types_by_address);
    ash__map_release(allocator, &store->types_by_name);
}
