/* component.c: the world's registry of components, and the storage that each keeps outside the
 * tables. A type's id is the order of its registration, which is not state: whatever reaches a
 * hash, a save or an order of visits goes by its name. */
#include "error.h"
#include "lookup.h"

/* ---- Heaps ----
 *
 * A component's buffers share one heap of power-of-two blocks, and a free block holds the link to
 * the next of its size. The free lists are rows too, so a restore brings them back. */

/* Four elements, even of one byte, have room for that link. */
enum { SMALLEST_BLOCK = 4, BLOCK_SIZES = 32 };

static bool create_heap(ash__type *type, ash__dirty_list *dirty) {
    ash__buffer_heap *heap = type->heap = ash_obtain(dirty->allocator, 1, sizeof *heap);
    if (!heap) {
        return false;
    }

    heap->columns[0] = (ash__column){
        .size = type->size, .content = ASH__VALUES, .align = type->component->align, .type = type};
    heap->columns[1] = ash__plain_column(sizeof(uint32_t));
    ash__storage_init(&heap->elements, dirty, &heap->columns[0], 1);
    ash__storage_init(&heap->free_blocks, dirty, &heap->columns[1], 1);
    return ash__storage_reserve(&heap->free_blocks, BLOCK_SIZES);
}

static void destroy_heap(ash__type *type, const ash_allocator *allocator) {
    if (type->heap) {
        ash__storage_release(&type->heap->elements);
        ash__storage_release(&type->heap->free_blocks);
        ash_release(allocator, type->heap, 1, sizeof *type->heap);
    }
}

uint32_t ash__span_capacity(uint32_t length) {
    uint32_t capacity = length ? SMALLEST_BLOCK : 0;
    while (capacity < length) {
        capacity *= 2;
    }
    return capacity;
}

bool ash__reserve_elements(ash__buffer_heap *heap, uint64_t extra_elements) {
    const uint64_t total = heap->elements.count + extra_elements;
    return total <= UINT32_MAX && ash__storage_reserve(&heap->elements, (size_t)total);
}

/* Returns the head of the free list for blocks of this capacity, stamped as written. */
static uint32_t *free_list(ash__buffer_heap *heap, uint32_t capacity) {
    ash__storage *lists = &heap->free_blocks;
    if (lists->count == 0) {
        memset(lists->columns->data, 0, BLOCK_SIZES * sizeof(uint32_t));
        lists->count = BLOCK_SIZES;
    }

    ash__stamp(lists, lists->columns, 0);
    return ash__cell(lists->columns, ash__lowest_bit(capacity));
}

/* Reuses a free block of the size, or takes one from the heap's end, where the room is reserved. */
static ash__buffer_span take_block(ash__buffer_heap *heap, uint32_t count) {
    ash__buffer_span span = {heap->elements.count, count, ash__span_capacity(count)};
    uint32_t *head = free_list(heap, span.capacity);

    if (*head != 0) {
        span.offset = *head - 1;
        memcpy(head, ash__cell(heap->columns, span.offset), sizeof *head);
        ash__stamp_rows(&heap->elements, heap->columns, span.offset, span.offset + count);
    } else {
        /* The sync test compares whole pages, so even unused elements need a known value. */
        memset(ash__cell(heap->columns, span.offset), 0,
               (size_t)span.capacity * heap->columns->size);
        ash__storage_resize(&heap->elements, span.offset + span.capacity);
    }
    return span;
}

ash__buffer_span ash__span_make(ash__type *type, const void *elements, uint32_t count) {
    const ash__buffer_span span =
        count ? take_block(type->heap, count) : (ash__buffer_span){0, 0, 0};
    if (count > 0 && elements) {
        memcpy(ash__cell(type->heap->columns, span.offset), elements, (size_t)count * type->size);
    }
    return span;
}

/* The link to the next free block is written over the block's first elements. */
void ash__span_release(ash__type *type, const ash__buffer_span *span) {
    ash__buffer_heap *heap = type->heap;
    if (span->capacity > 0) {
        uint32_t *head = free_list(heap, span->capacity);
        memcpy(ash__cell(heap->columns, span->offset), head, sizeof *head);
        ash__stamp_rows(&heap->elements, heap->columns, span->offset,
                        span->offset + SMALLEST_BLOCK);
        *head = span->offset + 1;
    }
}

/* ---- Change logs ----
 *
 * They hold the additions and removals that listeners have yet to hear. Removing what they have not
 * heard of cancels the addition, so they hear the net change. */

ash__column ash__column_of_type(ash__type *type) {
    return (ash__column){.size = type->buffer ? sizeof(ash__buffer_span) : type->size,
                         .content = type->buffer ? ASH__SPANS : ASH__VALUES,
                         .align = type->component->align,
                         .type = type,
                         .component = type->buffer ? NULL : type->component};
}

static ash__change_log *create_log(ash__store *store, ash__type *type) {
    ash__change_log *log = ash_obtain(ash__allocator(store), 1, sizeof *log);
    if (!log) {
        return NULL;
    }

    /* A tag or a buffer leaves no value, but a byte in its place keeps the columns alike. */
    const bool local = type->component->flags & ASH_LOCAL;
    const bool has_value = type->size > 0 && !type->buffer;
    log->columns[0] = ash__plain_column(sizeof(ash_entity));
    log->columns[ASH__VALUE_COLUMN] = has_value ? ash__column_of_type(type) : ash__plain_column(1);
    log->columns[ASH__NEEDED_BY_COLUMN] = ash__plain_column(sizeof(uint64_t));

    ash__set_init(&log->added, &store->dirty, NULL);
    ash__storage_init(&log->removed, &store->dirty, log->columns, local ? 3 : 2);
    log->added.storage.local = local;
    log->removed.local = local;
    return log;
}

/* A log that only presentation reads stays out of the hash, so that a client with a renderer and a
 * server without one agree. */
bool ash__log_open(ash__store *store, ash__type *type, bool is_state) {
    if (!type->log) {
        ash__type_list *logged = &store->types.logged;
        if (!ash_list_reserve(ash__allocator(store), logged, logged->count + 1)) {
            return false;
        }

        type->log = create_log(store, type);
        if (!type->log) {
            return false;
        }
        logged->items[logged->count++] = type;
        ash__unbind_shapes(store);
        store->types.logs_table_types |= !type->sparse;
    }

    ash__change_log *log = type->log;
    if (is_state && !log->removed.local && log->removed.key == 0) {
        log->added.storage.key = ash__hash_text(type->name_hash, "added");
        log->removed.key = ash__hash_text(type->name_hash, "removed");
        ash__stamp_whole(&log->added.storage, log->added.columns);
        ash__stamp_whole(&log->removed, log->columns);
    }
    return true;
}

static void destroy_log(ash__type *type, const ash_allocator *allocator) {
    if (type->log) {
        ash__set_release(&type->log->added);
        ash__storage_release(&type->log->removed);
        ash_release(allocator, type->log, 1, sizeof *type->log);
    }
}

bool ash__log_promise(ash__change_log *log, uint32_t count) {
    log->promised += count;
    return ash__storage_reserve(&log->removed, (size_t)log->removed.count + log->promised);
}

/* The room is promised. `needed_by` is for a local component: see ASH__NEEDED_BY_COLUMN. */
void ash__log_removal(ash__type *type, ash_entity entity, const void *value, uint64_t needed_by) {
    ash__change_log *log = type->log;
    ash__storage *removed = &log->removed;

    /* A host object is released even if no listener heard that it was linked. */
    const uint32_t unheard = ash__set_find(&log->added, entity);
    if (unheard != ASH__ABSENT) {
        ash__set_erase(&log->added, unheard);
        if (!removed->local) {
            return;
        }
    }

    const uint32_t row = removed->count++;
    const ash__column *values = &log->columns[ASH__VALUE_COLUMN];
    ash__entities(removed)[row] = entity;
    memcpy(ash__cell(values, row), values->type && value ? value : "", values->size);
    if (removed->local) {
        *(uint64_t *)ash__cell(&log->columns[ASH__NEEDED_BY_COLUMN], row) = needed_by;
    }
    ash__stamp(removed, log->columns, row);
}

/* ---- The registry ---- */

ASH_COMPONENT(ash_family, ASH_SPARSE, ASH_FIELD(ash_family, parent),
              ASH_FIELD(ash_family, first_child), ASH_FIELD(ash_family, next_sibling),
              ASH_FIELD(ash_family, previous_sibling));

/* Column numbers are 16 bits wide. */
enum { MOST_TYPES = 65000 };

ash__type *ash__type_named(const ash__store *store, const char *name) {
    return name ? ash_registry_find(&store->types.by_name, name, "component", NULL) : NULL;
}

ash__type *ash__type_saved_as(const ash__store *store, const char *name) {
    for (uint32_t i = 0; name && store->types.has_old_names && i < store->types.all.count; i++) {
        const char *was = store->types.all.items[i]->component->was;
        if (was && strcmp(was, name) == 0) {
            return store->types.all.items[i];
        }
    }
    return ash__type_named(store, name);
}

int ash__compare_types(const void *first, const void *second) {
    const ash__type *a = *(ash__type *const *)first;
    const ash__type *b = *(ash__type *const *)second;
    return a == b ? 0 : strcmp(a->component->name, b->component->name);
}

/* Finds which short cuts the hash and saves may take with this type's values. */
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
    destroy_log(type, allocator);
    destroy_heap(type, allocator);
    ash__set_release(&type->set);
    ash_list_release(allocator, &type->columns);
    ash_list_release(allocator, &type->archetypes);
    ash_list_release(allocator, &type->queries);
    ash__flat_release(allocator, type->component, type->flat);
    ash_release(allocator, type->initial, 1, type->size);
    ash_release(allocator, type, 1, sizeof *type);
}

/* On failure the type is left half made, for destroy_type. */
static ash_status describe_type(ash__store *store, ash__type *type, ash_error *err) {
    const ash_component *component = type->component;
    ASH_TRY(ash__flatten(ash__allocator(store), component, &type->flat, err));
    ASH_TRY(ash__check_members(ash__allocator(store), type->flat, err));

    type->id = store->types.all.count;
    type->size = component->size;
    type->sparse = component->flags & ASH__SPARSE_FLAGS;
    type->buffer = component->flags & ASH_BUFFER;
    type->transient = component->flags & ASH_TRANSIENT;
    type->in_column = type->size > 0 && !type->buffer && !type->sparse;
    type->in_set = type->size > 0 && !type->buffer && type->sparse;
    type->guarded = (component->flags & ASH__RESOURCE_FLAGS) || component == ASH_ID(ash_family);
    type->simple = !type->buffer && !type->guarded && !(component->flags & ASH_LOCAL);
    type->name_hash = ash__hash_text(0, component->name) << 2 | 2; /* Even, and never zero. */
    study_fields(type);

    if (type->sparse) {
        const ash__column values = ash__column_of_type(type);
        ash__set_init(&type->set, &store->dirty, type->size ? &values : NULL);
        type->set.storage.local = component->flags & ASH_LOCAL;
        type->set.storage.key =
            type->set.storage.local ? 0 : ash__hash_text(type->name_hash, "set");
    }

    type->initial = ash_obtain(ash__allocator(store), 1, type->size);
    if (!type->initial || (type->buffer && !create_heap(type, &store->dirty))) {
        return ash_no_memory(err);
    }
    if (component->initial) {
        memcpy(type->initial, component->initial, type->size);
    }
    return ASH_OK;
}

static bool reserve_listings(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    return ash_list_reserve(allocator, &store->types.all, store->types.all.count + 1) &&
           ash_list_reserve(allocator, &store->types.sparse, store->types.sparse.count + 1) &&
           ash_list_reserve(allocator, &store->types.transient, store->types.transient.count + 1);
}

/* Makes the type known by its name, and by the address of its flat description. */
static bool make_known(ash__store *store, ash__type *type) {
    const ash_allocator *allocator = ash__allocator(store);
    const ash_component *component = type->component;

    /* A local value waits in its change log for as long as a restore could revive its entity. */
    if (ash__map_put(allocator, &store->types.by_address, (uintptr_t)type->flat, type) &&
        (!(component->flags & ASH_LOCAL) || ash__log_open(store, type, false)) &&
        ash_registry_add(allocator, &store->types.by_name, component->name, type, "component",
                         NULL) == ASH_OK) {
        return true;
    }

    ash__map_remove(&store->types.by_address, (uintptr_t)type->flat);
    store->types.logged.count -= type->log != NULL;
    return false;
}

/* A save could not tell apart two components that have had one name. */
static ash_status check_name_is_unclaimed(const ash__store *store, const ash_component *component,
                                          const char *name, ash_error *err) {
    const ash__type *other = ash__type_saved_as(store, name);
    return other ? ash_fail(err, ASH_INVALID, "%s and %s would both load what was saved as %s",
                            other->component->name, component->name, name)
                 : ASH_OK;
}

/* Nothing lists the type until all that can fail has been done. */
static ash_status add_type(ash__store *store, const ash_component *component, ash_error *err) {
    ASH_TRY(check_name_is_unclaimed(store, component, component->name, err));
    ASH_TRY(check_name_is_unclaimed(store, component, component->was, err));

    ash__type *type = ash_obtain(ash__allocator(store), 1, sizeof *type);
    if (!type) {
        return ash_no_memory(err);
    }

    type->component = component;
    ash_status status = describe_type(store, type, err);
    if (status == ASH_OK && !(reserve_listings(store) && make_known(store, type))) {
        status = ash_no_memory(err);
    }
    if (status != ASH_OK) {
        destroy_type(store, type);
        return status;
    }

    store->types.all.items[store->types.all.count++] = type;
    store->types.cache[ash__type_cache_slot(component)] = type;
    store->types.has_old_names |= component->was != NULL;
    if (type->sparse && !(component->flags & ASH__RESOURCE_FLAGS)) {
        store->types.sparse.items[store->types.sparse.count++] = type;
    }
    if (component->flags & ASH_TRANSIENT) {
        store->types.transient.items[store->types.transient.count++] = type;
    }
    return ASH_OK;
}

/* A second description of a known name and layout becomes another address of the same type. */
ash_status ash_register(ash_world *world, const ash_component *component, ash_error *err) {
    ash__store *store = world->store;
    if (ash__map_get(&store->types.by_address, (uintptr_t)component)) {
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
    if (!type && store->types.all.count == MOST_TYPES) {
        return ash_fail(err, ASH_LIMIT, "%s: a world holds at most %d components", component->name,
                        MOST_TYPES);
    }

    if (!type) {
        ASH_TRY(add_type(store, component, err));
        type = store->types.all.items[store->types.all.count - 1];
    }
    return ash__map_put(ash__allocator(store), &store->types.by_address, (uintptr_t)component, type)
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
    const ash__type *type =
        ash_registry_find(&world->store->types.by_name, name ? name : "", "component", err);
    return type ? type->component : NULL;
}

const ash_component *ash_component_at(const ash_world *world, uint32_t index) {
    const ash__store *store = world->store;
    return index < store->types.all.count ? store->types.all.items[index]->component : NULL;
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
        const ash__buffer_span *span = ash__cell(column, row);
        visit(user, column->type, ash__span_elements(column->type, span), span->count);
    }
}

static void visit_storage(const ash__storage *storage, const ash__type *type,
                          ash__value_visitor *visit, void *user) {
    for (uint32_t i = 0; storage->key != 0 && i < storage->column_count; i++) {
        if (storage->columns[i].type == type) {
            visit_column(&storage->columns[i], storage->count, visit, user);
        }
    }
}

/* Removed values that listeners have yet to hear of are state too, so they are visited. */
void ash__visit_values(const ash__type *type, ash__value_visitor *visit, void *user) {
    for (uint32_t i = 0; i < type->archetypes.count; i++) {
        const ash__table_list *tables = &type->archetypes.items[i]->tables;
        for (uint32_t t = 0; t < tables->count; t++) {
            visit_storage(&tables->items[t]->storage, type, visit, user);
        }
    }

    visit_storage(&type->set.storage, type, visit, user);
    if (type->log) {
        visit_storage(&type->log->removed, type, visit, user);
    }
}

void ash__types_release(ash__store *store) {
    const ash_allocator *allocator = ash__allocator(store);
    for (uint32_t i = 0; i < store->types.all.count; i++) {
        destroy_type(store, store->types.all.items[i]);
    }

    ash_list_release(allocator, &store->types.all);
    ash_list_release(allocator, &store->types.sparse);
    ash_list_release(allocator, &store->types.transient);
    ash_list_release(allocator, &store->types.logged);
    ash__map_release(allocator, &store->types.by_address);
    ash_registry_release(allocator, &store->types.by_name);
}

ash_status ash__check_change(const ash__store *store, ash_entity entity,
                             const ash_component *what) {
    const bool is_resource = what->flags & ASH__RESOURCE_FLAGS;
    if (is_resource != (entity.bits == ASH_WORLD.bits) ||
        ash__type_of(store, what) == store->types.family) {
        return ASH_INVALID;
    }
    return store->globals.frozen && (what->flags & ASH_RULE) ? ASH_FROZEN : ASH_OK;
}

/* In a tick ASH_WORLD may come from a player's input, which must not be able to cause a mistake. A
 * replica's host copies components from one entity to another, whatever their kind. */
ash_status ash__check_set(const ash__store *store, ash_entity entity, const ash_component *what) {
    const bool is_resource = what->flags & ASH__RESOURCE_FLAGS;
    const bool on_the_world = entity.bits == ASH_WORLD.bits;
    const bool by_the_host = !store->ticker.ticking;

    if (is_resource && !on_the_world) {
        return ash__mistake(store, "%s is a resource: set it on ASH_WORLD", what->name);
    }
    if (by_the_host && on_the_world && !is_resource) {
        return ash__mistake(store, "%s is not a resource: define it with ASH_RESOURCE or ASH_RULE",
                            what->name);
    }
    if (by_the_host && !store->settings.replica &&
        (what->flags & (ASH_TRANSIENT | ASH_LOCAL)) == ASH_TRANSIENT) {
        return ash__mistake(
            store,
            "%s is transient, so the next tick would remove it before any system ran: "
            "submit an input, and set it in a system",
            what->name);
    }
    return ash__check_change(store, entity, what);
}
