/* entity.c: one entity's components, buffers and active bit. Whatever hands out a writable pointer
 * stamps its page first, and whatever can fail reserves its memory before it changes anything. */
#include "error.h"
#include "lookup.h"

/* ---- Reading ---- */

static ASH__HOT ash__location find_component(const ash__store *store, ash_entity entity,
                                             const ash_component *component) {
    ash__type *type = ash__type_of(store, component);
    return type ? ash__locate(store, entity, type) : (ash__location){NULL, NULL, 0};
}

static ASH__OUT_OF_LINE bool has_by_name(const ash_world *world, ash_entity entity,
                                         const ash_component *component) {
    return find_component(world->store, entity, component).storage != NULL;
}

bool ash_has_id(const ash_world *world, ash_entity entity, const ash_component *component) {
    const ash__store *store = world->store;
    const ash__type *type = ash__type_at(store, component);
    if (ASH__UNLIKELY(!type)) {
        return has_by_name(world, entity, component);
    }

    return type->sparse
               ? ash__set_find(&type->set, entity) != ASH__ABSENT
               : ash__column_in(type, ash__record_table(ash__record_of(store, entity))) != NULL;
}

static ASH__RARE void *refuse_access(const ash__store *store, const ash_component *component) {
    ash__report_mistake(store,
                        component->size ? "%s is a buffer: use ash_buffer_get or ash_buffer_edit"
                                        : "%s is a tag, which has no value: use ash_has",
                        component->name);
    return NULL;
}

/* For a description that the world has not met, a tag or a buffer. */
static ASH__OUT_OF_LINE const void *get_in_general(const ash_world *world, ash_entity entity,
                                                   const ash_component *component) {
    const ash__location location = find_component(world->store, entity, component);
    if (!location.storage) {
        return NULL;
    }
    if (!location.column || location.column->content != ASH__VALUES) {
        return refuse_access(world->store, component);
    }
    return ash__cell(location.column, location.row);
}

/* The type is found while the record is on its way from memory, and few steps wait for that, so a
 * loop of these overlaps its cache misses. */
const void *ash_get_id(const ash_world *world, ash_entity entity, const ash_component *component) {
    const ash__store *store = world->store;
    const ash__type *type = ash__type_at(store, component);

    if (!ASH__UNLIKELY(!type || !type->in_column)) {
        const uint64_t record = ash__record_of(store, entity);
        const ash__column *column = ash__column_in(type, ash__record_table(record));
        return ASH__UNLIKELY(!column) ? NULL : ash__cell(column, ash__record_row(record));
    }
    if (type && type->in_set) {
        const uint32_t row = ash__set_find(&type->set, entity);
        return row == ASH__ABSENT ? NULL : ash__cell(&type->set.columns[ASH__VALUE_COLUMN], row);
    }
    return get_in_general(world, entity, component);
}

static ASH__OUT_OF_LINE const void *resource_in_general(const ash_world *world,
                                                        const ash_component *component) {
    if (!(component->flags & ASH__RESOURCE_FLAGS)) {
        ash__report_mistake(world->store,
                            "%s is not a resource: define it with ASH_RESOURCE or ASH_RULE",
                            component->name);
        return NULL;
    }
    return ash_get_id(world, ASH_WORLD, component);
}

/* ASH_WORLD is the only member that a resource's set can have. */
const void *ash_resource_id(const ash_world *world, const ash_component *component) {
    const ash__type *type = ash__type_at(world->store, component);
    if (ASH__UNLIKELY(!type || !type->in_set || !(component->flags & ASH__RESOURCE_FLAGS))) {
        return resource_in_general(world, component);
    }
    return type->set.storage.count ? type->set.columns[ASH__VALUE_COLUMN].data : NULL;
}

/* Keeps the first `capacity` by name of those offered so far, of which there were `count`. */
static void insert_by_name(const ash_component **kept, uint32_t capacity, uint32_t count,
                           const ash_component *component) {
    uint32_t at = ASH_MIN(count, capacity);
    for (; at > 0 && strcmp(kept[at - 1]->name, component->name) > 0; at--) {
        if (at < capacity) {
            kept[at] = kept[at - 1];
        }
    }
    if (at < capacity) {
        kept[at] = component;
    }
}

uint32_t ash_components_of(const ash_world *world, ash_entity entity,
                           const ash_component **components, uint32_t capacity) {
    const ash__store *store = world->store;
    const ash__archetype *archetype =
        ash__table_of(store, ash__record_of(store, entity))->archetype;
    const ash__type_list *sets =
        entity.bits == ASH_WORLD.bits ? &store->types.all : &store->types.sparse;
    uint32_t count = 0;

    for (uint32_t i = 0; archetype && i < archetype->type_count; i++) {
        insert_by_name(components, capacity, count++, archetype->types[i]->component);
    }
    for (uint32_t i = 0; i < sets->count; i++) {
        if (ash__set_find(&sets->items[i]->set, entity) != ASH__ABSENT) {
            insert_by_name(components, capacity, count++, sets->items[i]->component);
        }
    }
    return count;
}

/* ---- Guesses ----
 *
 * A predicted system's ticks are run again and may turn out wrong, so it must leave nothing that
 * the server's next update cannot put right. An update covers replicated components and active
 * bits. All else that the system asks for is the server's to do. */

ash_status ash_set_upstream(ash_world *world, const ash_upstream *upstream, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_set_upstream", err));
    if (!store->settings.replica || (upstream && !upstream->original)) {
        return ash_fail(err, ASH_INVALID, "an upstream needs a replica, and its `original`");
    }

    store->guesses.upstream = upstream ? *upstream : (ash_upstream){.original = NULL};
    if (upstream) {
        store->settings.seed = store->globals.seed = upstream->seed;
    }
    ash__unbind_shapes(store);
    return ASH_OK;
}

const ash_upstream *ash_upstream_of(const ash_world *world) {
    return &world->store->guesses.upstream;
}

ash_entity ash__original(const ash__store *store, ash_entity entity) {
    const ash_upstream *upstream = &store->guesses.upstream;
    return upstream->original ? upstream->original(upstream->user, entity) : ASH_NO_ENTITY;
}

ash_entity ash_original(const ash_world *world, ash_entity entity) {
    const ash_entity original = ash__original(world->store, entity);
    return original.bits ? original : entity;
}

/* The members of a group may stand for the server's row by row, as a machine's blocks do. */
bool ash__is_upstreams(const ash__store *store, ash_entity entity) {
    return ash__original(store, entity).bits || ash_group_of(&store->main, entity).bits;
}

/* Whether a guess may change the component there. */
static bool may_guess(const ash__store *store, ash_entity entity, const ash_component *component) {
    return ash__is_sent(component) || (component->flags & (ASH_TRANSIENT | ASH_LOCAL)) ||
           !ash__is_upstreams(store, entity);
}

void ash__check_guess(ash_world *world, ash_entity entity, const ash_component *component) {
    if (may_guess(world->store, entity, component) || !ash_has_id(world, entity, component)) {
        return;
    }

    ash_error cause;
    ash_error_set(&cause, ASH_INVALID,
                  "a predicted system changed %s, which the server cannot put right: mark that "
                  "ASH_REPLICATED or ASH_LOCAL, or change it in an ASH_AUTHORITY system",
                  component->name);
    ash_fail_tick(world, &cause);
}

/* ---- Editing in place ---- */

/* Comes before a value or a buffer that the entity has is changed at once. */
static ASH__HOT ash_status begin_edit(ash_world *world, ash_entity entity, ash__type *type) {
    if (ASH__UNLIKELY(world->store->guesses.guessing)) {
        ash__check_guess(world, entity, type->component);
    }
    return ASH__UNLIKELY(world->queue.overwrites.count || (world->deferrals & ASH__PRESENTING))
               ? ash__prepare_edit(world, entity, type)
               : ASH_OK;
}

/* For a component that the entity lacks. Returns the value that the queue will give it, or NULL if
 * there is none or the caller may not change it. */
static const void *begin_queued_edit(ash_world *world, ash_entity entity,
                                     const ash_component *component) {
    const ash__type *type = ash__type_of(world->store, component);
    const bool may_be_queued = type && world->queue.commands.size > 0 && ash_deferred(world);
    const void *queued = may_be_queued ? ash__queued_value(world, entity, type) : NULL;

    const bool is_allowed =
        queued && ash__check_change(world->store, entity, component) == ASH_OK &&
        (type->set.storage.local || ash__require_author(world, component->name) == ASH_OK);
    return is_allowed ? queued : NULL;
}

static ASH__OUT_OF_LINE void *edit_queued(ash_world *world, ash_entity entity,
                                          const ash_component *component) {
    const void *queued = begin_queued_edit(world, entity, component);
    if (!queued) {
        return NULL;
    }

    const ash__type *type = ash__type_of(world->store, component);
    return type->size == 0 || type->buffer ? refuse_access(world->store, component)
                                           : ash__queue_staged(world, entity, type, queued);
}

/* The checks come before the stamp, so a refused edit leaves no mark. */
static ASH__OUT_OF_LINE void *edit_in_general(ash_world *world, ash_entity entity,
                                              const ash_component *component) {
    const ash__store *store = world->store;
    if (ash__require_main(world, "ash_edit") != ASH_OK) {
        return NULL;
    }

    const ash__location location = find_component(store, entity, component);
    if (!location.storage) {
        return world->queue.commands.size > 0 ? edit_queued(world, entity, component) : NULL;
    }
    if (!location.column || location.column->content != ASH__VALUES) {
        return refuse_access(store, component);
    }
    if (location.column->type->guarded && ash__check_change(store, entity, component) != ASH_OK) {
        return NULL;
    }
    if (begin_edit(world, entity, location.column->type) != ASH_OK) {
        return NULL;
    }

    ash__stamp(location.storage, location.column, location.row);
    return ash__cell(location.column, location.row);
}

/* The short path is a value that no rule guards, on a page that is stamped already. */
void *ash_edit_id(ash_world *world, ash_entity entity, const ash_component *component) {
    const ash__store *store = world->store;
    ash__type *type = ash__type_at(store, component);
    if (ASH__UNLIKELY(!type || !(type->in_column || (type->in_set && !type->guarded)) ||
                      !ash__writes_freely(world) || world->queue.overwrites.count)) {
        return edit_in_general(world, entity, component);
    }

    const ash__location location = ash__locate(store, entity, type);
    const bool stamped =
        location.storage && location.column &&
        location.column->page_stamps[location.row / ASH__PAGE_ROWS] == store->dirty.now;
    return ASH__UNLIKELY(!stamped) ? edit_in_general(world, entity, component)
                                   : ash__cell(location.column, location.row);
}

void ash_freeze(ash_world *world) {
    if (ash__require_main(world, "ash_freeze") == ASH_OK &&
        ash__require_author(world, "the rule book") == ASH_OK) {
        world->store->globals.frozen = true;
    }
}

/* ---- Adding, overwriting and removing ----
 *
 * Each call has a short path for a simple component where there is room already, and leaves the
 * rest to a general one. */

bool ash__reserve_part(const ash__spawn_part *part, size_t total, const ash_entity *entities,
                       uint32_t count) {
    ash__type *type = part->type;
    return (!type->sparse || ash__set_reserve(&type->set, total, entities, count)) &&
           (!type->log || ash__set_reserve(&type->log->added, total, entities, count)) &&
           (!type->buffer ||
            ash__reserve_elements(type->heap, (uint64_t)total * ash__span_capacity(part->count)));
}

static ASH__HOT bool promise_removals(const ash__type *type, uint32_t count) {
    if (!type->log) {
        return true;
    }
    type->log->promised = 0;
    return ash__log_promise(type->log, count);
}

/* Keys are sums of name hashes, so this is the key of the table with the type added or taken
 * away. */
static ASH__HOT uint64_t neighbour_key(const ash__table *from, const ash__type *type, bool adds) {
    return adds ? from->storage.key + type->name_hash : from->storage.key - type->name_hash;
}

/* Finds or makes the table that has one component more or less, with room for a row. */
static ash_status reach_neighbour(ash__store *store, const ash__table *from, ash__type *type,
                                  bool adds, ash__table **to) {
    *to = ash__map_get(&store->tables.by_key, neighbour_key(from, type, adds));
    if (!*to) {
        ash__archetype *archetype = ash__archetype_toggled(store, from->archetype, type);
        ASH_TRY(ash__table_for(store, archetype, from->group, to));
    }
    return ash__storage_reserve(&(*to)->storage, (*to)->storage.count + 1) ? ASH_OK : ASH_NO_MEMORY;
}

/* Returns that table if it exists and has room. Rows tend to go where the last one went. */
static ASH__HOT ash__table *ready_neighbour(const ash__store *store, ash__table *from,
                                            const ash__type *type, bool adds) {
    const uint64_t key = neighbour_key(from, type, adds);
    ash__table *to = store->tables.by_id.items[from->neighbour];

    if (ASH__UNLIKELY(!to || to->storage.key != key || !ash__storage_has_room(&to->storage))) {
        to = ash__ready_table(store, key);
        from->neighbour = to ? to->id : ASH__DEAD_TABLE;
    }
    return to;
}

static ASH__HOT void write_cell(ash__type *type, const ash__column *column, uint32_t row,
                                const void *data, uint32_t count) {
    if (type->buffer) {
        *(ash__buffer_span *)ash__cell(column, row) = ash__span_make(type, data, count);
    } else if (type->size > 0) {
        ash__copy_cell(ash__cell(column, row), data ? data : type->initial, type->size);
    }
}

static ASH__HOT void add_column(ash__store *store, ash__table *from, uint32_t row, ash__table *to,
                                ash__type *type, const void *data, uint32_t count) {
    /* The value first: it may lie in the row that is about to be filled over. */
    write_cell(type, &to->columns[to->column_of[type->id]], to->storage.count, data, count);
    ash__row_move(store, from, row, to);
}

/* A buffer's new block is written before the old is released, since `data` may lie in it. */
static ash_status overwrite(ash_entity entity, ash__type *type, ash__location location,
                            const void *data, uint32_t count) {
    void *cell = ash__cell(location.column, location.row);

    if (type->buffer) {
        if (!ash__reserve_elements(type->heap, ash__span_capacity(count))) {
            return ASH_NO_MEMORY;
        }

        const ash__buffer_span old = *(ash__buffer_span *)cell;
        write_cell(type, location.column, location.row, data, count);
        ash__span_release(type, &old);
    } else {
        /* To its listeners, another host object is another link. */
        if (location.storage->local && memcmp(cell, data, type->size) != 0) {
            if (!promise_removals(type, 1) || !ash__set_reserve(&type->log->added, 1, &entity, 1)) {
                return ASH_NO_MEMORY;
            }
            ash__log_removal(type, entity, cell, 0);
            ash__set_insert(&type->log->added, entity);
        }
        memmove(cell, data, type->size);
    }

    ash__stamp(location.storage, location.column, location.row);
    return ASH_OK;
}

/* With NULL data, a component that is there keeps its value, and a new one gets its default. */
ash_status ash__put_component(ash__store *store, ash_entity entity, ash__type *type,
                              const void *data, uint32_t count) {
    const ash__location location = ash__locate(store, entity, type);
    if (location.storage) {
        return data && location.column ? overwrite(entity, type, location, data, count) : ASH_OK;
    }

    if (!ash__reserve_part(&(ash__spawn_part){type, data, count, false}, 1, &entity, 1)) {
        return ASH_NO_MEMORY;
    }

    if (type->sparse) {
        const uint32_t row = ash__set_insert(&type->set, entity);
        write_cell(type, &type->set.columns[ASH__VALUE_COLUMN], row, data, count);
    } else {
        const uint64_t record = ash__record_of(store, entity);
        ash__table *from = ash__table_of(store, record);
        ash__table *to;
        ASH_TRY(reach_neighbour(store, from, type, true, &to));
        add_column(store, from, ash__record_row(record), to, type, data, count);
    }

    if (type->log) {
        ash__set_insert(&type->log->added, entity);
    }
    return ASH_OK;
}

/* Resolves the component for a direct call, and checks that the entity may gain or lose it. */
static ASH__HOT ash_status begin_change(ash__store *store, ash_entity entity,
                                        const ash_component *component, bool sets,
                                        ash__type **type) {
    const uint32_t table = ash__record_table(ash__record_of(store, entity));
    ASH_TRY(ash__type_for(store, component, type));

    if (table >= ASH__FIRST_TABLE && !(*type)->guarded && !(component->flags & ASH_TRANSIENT)) {
        return ASH_OK;
    }
    if (table < ASH__WORLD_TABLE) {
        return ASH_STALE;
    }
    return sets ? ash__check_set(store, entity, component)
                : ash__check_change(store, entity, component);
}

/* Returns the type if the entity is ordinary, the component simple, and the change no guess. */
static ASH__HOT ash__type *simple_change(const ash__store *store, uint64_t record,
                                         const ash_component *component) {
    ash__type *type = ash__type_at(store, component);
    return ASH__UNLIKELY(!type || !type->simple || store->guesses.guessing ||
                         ash__record_table(record) < ASH__FIRST_TABLE)
               ? NULL
               : type;
}

/* An immediate presentation system changes local components directly. The queue refuses the
 * rest. */
static ASH__HOT bool goes_to_the_queue(const ash_world *world, const ash_component *component) {
    return world->deferrals &&
           !(world->deferrals == ASH__PRESENTING && component && (component->flags & ASH_LOCAL));
}

static ASH__OUT_OF_LINE ash_status set_in_general(ash_world *world, ash_entity entity,
                                                  const ash_component *component,
                                                  const void *value) {
    ash__store *store = world->store;
    ash__type *type;
    ASH_TRY(begin_change(store, entity, component, true, &type));
    if (store->guesses.guessing && !may_guess(store, entity, component)) {
        if (value) {
            ash__check_guess(world, entity, component);
        }
        return ASH_OK;
    }

    const ash_status status = ash__put_component(store, entity, type, value, value != NULL);
    ash__finish_growing(&store->dirty);
    return status;
}

static ASH__HOT ash_status overwrite_cell(ash__storage *storage, ash__column *column, uint32_t row,
                                          const void *value) {
    if (value && column->content == ASH__VALUES && value != ash__cell(column, row)) {
        ash__stamp(storage, column, row);
        ash__copy_cell(ash__cell(column, row), value, column->size);
    }
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status set_in_table(ash_world *world, ash_entity entity,
                                                ash__type *type, const void *value,
                                                uint64_t record) {
    ash__store *store = world->store;
    ash__table *from = ash__table_of(store, record);
    const uint32_t number = ash__column_number(from, type);
    if (number != ASH__LACKS) {
        return overwrite_cell(&from->storage, &from->columns[number], ash__record_row(record),
                              value);
    }

    ash__table *to = ready_neighbour(store, from, type, true);
    if (ASH__UNLIKELY(!to || type->log)) {
        return set_in_general(world, entity, type->component, value);
    }

    add_column(store, from, ash__record_row(record), to, type, value, 0);
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status set_in_set(ash_world *world, ash_entity entity, ash__type *type,
                                              const void *value) {
    if (ASH__UNLIKELY(type->transient && !world->store->ticker.ticking)) {
        return set_in_general(world, entity, type->component, value);
    }

    ash__set *set = &type->set;
    ash__column *values = &set->columns[ASH__VALUE_COLUMN];
    uint32_t row = ash__set_find(set, entity);

    if (row != ASH__ABSENT) {
        return overwrite_cell(&set->storage, values, row, value);
    }
    if (ASH__UNLIKELY(!ash__set_has_room(set, entity) || type->log)) {
        return set_in_general(world, entity, type->component, value);
    }

    row = ash__set_insert(set, entity);
    if (type->size > 0) {
        ash__copy_cell(ash__cell(values, row), value ? value : type->initial, type->size);
    }
    return ASH_OK;
}

ash_status ash_set_id(ash_world *world, ash_entity entity, const ash_component *component,
                      const void *value) {
    if (goes_to_the_queue(world, component)) {
        return ash__queue_set(world, entity, component, value);
    }

    const uint64_t record = ash__record_of(world->store, entity);
    ash__type *type = simple_change(world->store, record, component);
    if (!type) {
        return set_in_general(world, entity, component, value);
    }
    return type->sparse ? set_in_set(world, entity, type, value)
                        : set_in_table(world, entity, type, value, record);
}

/* The addition makes all the checks, and replaces a queued removal with the default. */
void *ash_ensure_id(ash_world *world, ash_entity entity, const ash_component *component) {
    const ash__store *store = world->store;
    if (component->size == 0 || (component->flags & ASH_BUFFER)) {
        return refuse_access(store, component);
    }
    return ash__require_main(world, "ash_ensure") == ASH_OK &&
                   ash_set_id(world, entity, component, NULL) == ASH_OK
               ? ash_edit_id(world, entity, component)
               : NULL;
}

/* What every removal does before the value is lost. */
static ASH__HOT void retire_value(ash__type *type, ash_entity entity, const ash__column *column,
                                  uint32_t row, uint64_t needed_by) {
    if (type->log) {
        ash__log_removal(type, entity, type->size ? ash__cell(column, row) : NULL, needed_by);
    }
    if (type->buffer) {
        ash__span_release(type, ash__cell(column, row));
    }
}

void ash__retire_table_values(ash__table *table, uint32_t row) {
    const ash__archetype *archetype = table->archetype;

    for (uint32_t i = 0; i < archetype->type_count; i++) {
        ash__type *type = archetype->types[i];
        retire_value(type, ash__table_entities(table)[row],
                     &table->columns[table->column_of[type->id]], row, 0);
    }
}

void ash__drop_sparse(ash__type *type, uint32_t row, uint64_t needed_by) {
    ash__set *set = &type->set;
    retire_value(type, ash__entities(&set->storage)[row], &set->columns[ASH__VALUE_COLUMN], row,
                 needed_by);
    ash__set_erase(set, row);
}

/* With no log and no heap to see to, the set is emptied in one step. */
ash_status ash__clear_sparse(ash__type *type) {
    ash__storage *storage = &type->set.storage;
    if (!promise_removals(type, storage->count)) {
        return ASH_NO_MEMORY;
    }

    while ((type->log || type->buffer) && storage->count > 0) {
        ash__drop_sparse(type, storage->count - 1, 0);
    }
    type->set.erasures += storage->count;
    ash__storage_resize(storage, 0);
    return ASH_OK;
}

static ash_status remove_from_table(ash__store *store, ash_entity entity, uint64_t record,
                                    ash__type *type) {
    ash__table *from = ash__table_of(store, record);
    const uint32_t number = ash__column_number(from, type);
    if (number == ASH__LACKS) {
        return ASH_OK;
    }

    ash__table *to;
    ASH_TRY(reach_neighbour(store, from, type, false, &to));
    retire_value(type, entity, &from->columns[number], ash__record_row(record), 0);
    ash__row_move(store, from, ash__record_row(record), to);
    ash__finish_growing(&store->dirty);
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status remove_in_general(ash_world *world, ash_entity entity,
                                                     const ash_component *component) {
    ash__store *store = world->store;
    ash__type *type;
    ASH_TRY(begin_change(store, entity, component, false, &type));
    if (store->guesses.guessing && !may_guess(store, entity, component)) {
        ash__check_guess(world, entity, component);
        return ASH_OK;
    }
    if (!promise_removals(type, 1)) {
        return ASH_NO_MEMORY;
    }
    if (!type->sparse) {
        return remove_from_table(store, entity, ash__record_of(store, entity), type);
    }

    const uint32_t row = ash__set_find(&type->set, entity);
    if (row != ASH__ABSENT) {
        ash__drop_sparse(type, row, 0);
    }
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status take_from_set(ash__set *set, ash_entity entity) {
    const uint32_t row = ash__set_find(set, entity);
    if (row != ASH__ABSENT) {
        ash__set_erase(set, row);
    }
    return ASH_OK;
}

static ASH__OUT_OF_LINE ash_status take_from_table(ash_world *world, ash_entity entity,
                                                   const ash__type *type, uint64_t record) {
    ash__store *store = world->store;
    ash__table *from = ash__table_of(store, record);
    if (ash__column_number(from, type) == ASH__LACKS) {
        return ASH_OK;
    }

    ash__table *to = ready_neighbour(store, from, type, false);
    if (ASH__UNLIKELY(!to)) {
        return remove_in_general(world, entity, type->component);
    }

    ash__row_move(store, from, ash__record_row(record), to);
    return ASH_OK;
}

ash_status ash_remove_id(ash_world *world, ash_entity entity, const ash_component *component) {
    if (goes_to_the_queue(world, component)) {
        return ash__queue_remove(world, entity, component);
    }

    const uint64_t record = ash__record_of(world->store, entity);
    ash__type *type = simple_change(world->store, record, component);
    if (!type || ASH__UNLIKELY(type->log)) {
        return remove_in_general(world, entity, component);
    }
    return type->sparse ? take_from_set(&type->set, entity)
                        : take_from_table(world, entity, type, record);
}

/* ---- Buffers ---- */

/* Finds the entity's span. `writer` is the world again if the caller means to write, or NULL. */
static ASH__HOT ash_status find_span(const ash_world *world, ash_entity entity,
                                     const ash_component *component, ash_world *writer,
                                     ash__type **type, ash__buffer_span **span) {
    const ash__store *store = world->store;
    if (!(component->flags & ASH_BUFFER)) {
        return ash__mistake(store, "%s is not a buffer", component->name);
    }
    if (writer) {
        ASH_TRY(ash__require_main(world, "editing a buffer"));
    }

    *type = ash__type_of(store, component);
    const ash__location location =
        *type ? ash__locate(store, entity, *type) : (ash__location){NULL, NULL, 0};
    if (!location.storage || !location.column) {
        return ash_alive(world, entity) ? ASH_NOT_FOUND : ASH_STALE;
    }

    if (writer) {
        if ((*type)->guarded) {
            ASH_TRY(ash__check_change(store, entity, component));
        }
        ASH_TRY(begin_edit(writer, entity, *type));
        ash__stamp(location.storage, location.column, location.row);
    }
    *span = ash__cell(location.column, location.row);
    return ASH_OK;
}

static ASH__HOT void *open_buffer(const ash_world *world, ash_entity entity,
                                  const ash_component *component, ash_world *writer,
                                  uint32_t *count) {
    ash__type *type = NULL;
    ash__buffer_span *span = NULL;
    (void)find_span(world, entity, component, writer, &type, &span);

    if (count) {
        *count = span ? span->count : 0;
    }
    if (span && writer) {
        ash__buffer_heap *heap = type->heap;
        ash__stamp_rows(&heap->elements, heap->columns, span->offset, span->offset + span->count);
    }
    return span ? ash__span_elements(type, span) : NULL;
}

const void *ash_buffer_get_id(const ash_world *world, ash_entity entity,
                              const ash_component *component, uint32_t *count) {
    return open_buffer(world, entity, component, NULL, count);
}

void *ash_buffer_edit_id(ash_world *world, ash_entity entity, const ash_component *component,
                         uint32_t *count) {
    return open_buffer(world, entity, component, world, count);
}

/* Copies the buffer to another block, and leaves the old one for the caller to release. */
static bool move_span(ash__type *type, ash__buffer_span *span, uint32_t length) {
    if (!ash__reserve_elements(type->heap, ash__span_capacity(length))) {
        return false;
    }

    ash__buffer_span moved = ash__span_make(type, NULL, length);
    moved.count = span->count;
    if (span->count > 0) {
        memcpy(ash__cell(type->heap->columns, moved.offset),
               ash__cell(type->heap->columns, span->offset), (size_t)span->count * type->size);
    }
    *span = moved;
    return true;
}

static bool span_holds(const ash__type *type, const ash__buffer_span *span, const void *elements) {
    return (uintptr_t)elements - (uintptr_t)ash__span_elements(type, span) <
           (size_t)span->count * type->size;
}

/* Stamps only the elements that change, so a push onto a long buffer costs one page. */
ash_status ash_buffer_splice_id(ash_world *world, ash_entity entity, const ash_component *component,
                                uint32_t at, uint32_t removed, const void *elements,
                                uint32_t added) {
    ash__type *type = NULL;
    ash__buffer_span *span = NULL;
    const ash_status found = find_span(world, entity, component, world, &type, &span);
    if (ASH__UNLIKELY(found != ASH_OK)) {
        return found == ASH_NOT_FOUND && begin_queued_edit(world, entity, component)
                   ? ash__queue_splice(world, entity, component, (ash__splice){at, removed, added},
                                       elements)
                   : found;
    }

    at = ASH_MIN(at, span->count);
    removed = ASH_MIN(removed, span->count - at);
    if (added > ASH_MAX_BUFFER_LENGTH - (span->count - removed)) {
        return ASH_LIMIT;
    }

    /* Elements from this very buffer are read from its old block, where they do not shift. */
    const ash__buffer_span old = *span;
    const uint32_t length = span->count - removed + added;
    const bool moves = length > span->capacity || span_holds(type, span, elements);
    if (moves && !move_span(type, span, ASH_MAX(length, span->count))) {
        return ash__out_of_memory(world);
    }

    if (length > 0) {
        ash__buffer_heap *heap = type->heap;
        unsigned char *gap = ash__cell(heap->columns, span->offset + at);
        const size_t size = type->size;

        memmove(gap + added * size, gap + removed * size, (span->count - at - removed) * size);
        if (elements) {
            memmove(gap, elements, added * size);
        } else {
            ash__fill(gap, type->initial, type->size, added);
        }

        const uint32_t written_end = added == removed ? at + added : length;
        ash__stamp_rows(&heap->elements, heap->columns, span->offset + at,
                        span->offset + written_end);
    }

    if (moves) {
        ash__span_release(type, &old);
    }
    span->count = length;
    ash__finish_growing(&world->store->dirty);
    return ASH_OK;
}

/* ---- The active bit. Changing it moves no data. ---- */

/* Sets some rows of one word. Listeners and the cached list are the caller's to see to. */
static ASH__HOT void write_word(ash__table *table, uint32_t word, uint64_t mask, bool active) {
    uint64_t *bits = &ash__bits_of(table, ASH__INACTIVE_COLUMN)[word];
    const uint64_t flipped = (active ? *bits : ~*bits) & mask;

    if (flipped) {
        const uint32_t count = ash__count_bits(flipped);
        *bits ^= flipped;
        table->inactive_count += active ? 0U - count : count;
        ash__stamp(&table->storage, &table->columns[ASH__INACTIVE_COLUMN], word * 64);
    }
}

static ASH__HOT void note_written_rows(ash__store *store, ash__table *table, ash__row_range run,
                                       bool active) {
    if (run.first < table->pending.first || run.end > table->pending.end) {
        ash__mark_pending(store, table, run.first, run.end);
    }
    if (active) {
        store->tables.revealed_at = store->dirty.now;
    }
}

/* Whether the bit cannot simply be written. A queued reset would undo it, so it is queued too. */
static ASH__HOT bool needs_the_queue(const ash_world *world) {
    return world->is_piece || world->queue.reset_queued || (world->deferrals & ASH__PRESENTING);
}

static ASH__HOT void write_bit(ash__store *store, uint64_t record, bool active) {
    ash__table *table = ash__table_of(store, record);
    const uint32_t row = ash__record_row(record);
    uint64_t *bits = ash__bits_of(table, ASH__INACTIVE_COLUMN);
    if (ash__bit(bits, row) != active) {
        return;
    }

    bits[row / 64] ^= UINT64_C(1) << row % 64;
    table->inactive_count += active ? 0U - 1 : 1;
    note_written_rows(store, table, (ash__row_range){row, row + 1}, active);
    ash__stamp(&table->storage, &table->columns[ASH__INACTIVE_COLUMN], row);
}

/* The entity has no row yet, or the change must also be queued. A main handle still writes the bit,
 * for later reads. */
static ASH__RARE ash_status set_active_later(ash_world *world, ash_entity entity, bool active) {
    const uint64_t record = ash__record_of(world->store, entity);
    if (!needs_the_queue(world) && ash__record_table(record) != ASH__UNPLACED_TABLE) {
        return ash__require_placed(record);
    }

    const ash__command command = {.verb = ASH__SET_ACTIVE, .flag = active, .entity = entity};
    ASH_TRY(ash__queue(world, command, NULL));
    if (!world->is_piece && ash__record_table(record) >= ASH__FIRST_TABLE) {
        write_bit(world->store, record, active);
    }
    return ASH_OK;
}

ash_status ash_set_active(ash_world *world, ash_entity entity, bool active) {
    const uint64_t record = ash__record_of(world->store, entity);
    if (needs_the_queue(world) || ash__record_table(record) < ASH__FIRST_TABLE) {
        return set_active_later(world, entity, active);
    }

    write_bit(world->store, record, active);
    return ASH_OK;
}

bool ash_active(const ash_world *world, ash_entity entity) {
    const uint64_t record = ash__record_of(world->store, entity);
    if (ash__record_table(record) < ASH__FIRST_TABLE) {
        return ash__record_table(record) != ASH__DEAD_TABLE;
    }

    const ash__table *table = ash__table_of(world->store, record);
    return !ash__bit(ash__bits_of(table, ASH__INACTIVE_COLUMN), ash__record_row(record));
}

/* Gathers the rows of each word into a mask, so that a word is counted and stamped once. */
static void write_listed_rows(ash__table *table, uint32_t origin, ash_rows rows, bool active) {
    uint32_t word = (origin + rows.list[0]) / 64;
    uint64_t mask = 0;

    for (uint32_t i = 0; i < rows.count; i++) {
        const uint32_t row = origin + rows.list[i];
        if (row / 64 != word) {
            write_word(table, word, mask, active);
            word = row / 64;
            mask = 0;
        }
        mask |= UINT64_C(1) << row % 64;
    }
    write_word(table, word, mask, active);
}

ash_status ash_set_rows_active(const ash_iter *it, bool active) {
    ash__store *store = it->world->store;
    ash__table *table = it->cursor.table;
    if (it->rows.count == 0) {
        return ASH_OK;
    }

    const ash__row_range run = ash__batch_run(it);
    if (!table || run.first >= run.end || run.end > table->storage.count) {
        return ash__mistake(store, "ash_set_rows_active needs ascending rows of a table");
    }

    if (needs_the_queue(it->world)) {
        ASH_EACH(it, row) {
            ASH_TRY(ash_set_active(it->world, it->entities[row], active));
        }
        return ASH_OK;
    }

    if (it->rows.list) {
        write_listed_rows(table, it->cursor.first_row, it->rows, active);
    } else {
        for (uint32_t word = run.first / 64; word * 64 < run.end; word++) {
            write_word(table, word, ash__run_mask(run, word), active);
        }
    }
    note_written_rows(store, table, run, active);
    return ASH_OK;
}
