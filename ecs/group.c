/* group.c: groups: making, parking, resetting and destroying them. A group has tables of its own,
 * so parking it touches no row, and a reset can go by their stamps. */
#include "despawn.h"
#include "error.h"
#include "lookup.h"

bool ash__reserve_groups(ash__store *store, uint32_t count) {
    const ash_allocator *allocator = ash__allocator(store);
    return ash__storage_reserve(&store->groups.storage, count) &&
           ash_list_reserve(allocator, &store->groups.caches, count) &&
           ash_list_reserve(allocator, &store->groups.noticed, count);
}

bool ash__groups_init(ash__store *store) {
    ash__groups *groups = &store->groups;
    groups->column = ash__plain_column(sizeof(ash__group_row));
    ash__storage_init(&groups->storage, &store->dirty, &groups->column, 1);
    groups->storage.key = ash__hash_text(0, "groups");
    if (!ash__reserve_groups(store, 1)) {
        return false;
    }

    ash__storage_resize(&groups->storage, 1);
    ash__group_rows(store)[0] = (ash__group_row){.alive = true};
    return true;
}

void ash__groups_release(ash__store *store) {
    ash__storage_release(&store->groups.storage);
    ash_list_release(ash__allocator(store), &store->groups.caches);
    ash_list_release(ash__allocator(store), &store->groups.noticed);
}

void ash__group_changed(ash__store *store, uint32_t index) {
    ash__group_cache *cache = &store->groups.caches.items[index];
    for (uint32_t i = 0; i < cache->tables.count; i++) {
        ash__mark_stale(store, cache->tables.items[i]);
    }

    if (!cache->noticed) {
        cache->noticed = true;
        store->groups.noticed.items[store->groups.noticed.count++] = index;
    }
    ash__stamp(&store->groups.storage, &store->groups.column, index);
}

/* Acts at once, even in a system, so that the system can spawn into it. */
ash_group ash_group_create(ash_world *world) {
    ash__store *store = world->store;
    if (ash__require_main(world, "ash_group_create") != ASH_OK ||
        ash__require_author(world, "which groups there are") != ASH_OK) {
        return ASH_DEFAULT_GROUP;
    }

    uint32_t index = store->globals.free_group;
    uint32_t generation = 1;
    if (index != 0) {
        generation = ash__group_rows(store)[index].generation + 1;
        store->globals.free_group = ash__group_rows(store)[index].next_free;
    } else if (ash__reserve_groups(store, store->groups.storage.count + 1)) {
        index = store->groups.storage.count++;
    } else {
        (void)ash__out_of_memory(world);
        return ASH_DEFAULT_GROUP;
    }

    ash__group_rows(store)[index] = (ash__group_row){.generation = generation, .alive = true};
    ash__stamp(&store->groups.storage, &store->groups.column, index);

    const ash_group group = ash__group_at(store, index);
    if (store->guesses.guessing &&
        !ash_list_push(ash__allocator(store), &store->guesses.groups, group)) {
        (void)ash__out_of_memory(world);
    }
    return group;
}

/* It walks whichever of the two is shorter. */
static bool share_an_entity(const ash__store *store, const ash__set *set, const ash__table *table) {
    const bool by_set = set->storage.count < table->storage.count;
    const ash__storage *walked = by_set ? &set->storage : &table->storage;

    for (uint32_t row = 0; row < walked->count; row++) {
        const ash_entity entity = ash__entities(walked)[row];
        if (by_set ? ash__record_table(ash__record_of(store, entity)) == table->id
                   : ash__set_find(set, entity) != ASH__ABSENT) {
            return true;
        }
    }
    return false;
}

/* Whether its entities are nothing but rows: none has a sparse component, a relative or a buffer,
 * and no listener hears of their components going. Such a table is emptied in one step. */
static bool holds_only_rows(const ash__store *store, const ash__table *table) {
    const ash__archetype *archetype = table->archetype;
    bool only_rows = !archetype->has_buffers;

    for (uint32_t i = 0; only_rows && i < archetype->type_count; i++) {
        only_rows = !archetype->types[i]->log;
    }
    for (uint32_t i = 0; only_rows && i < store->types.sparse.count; i++) {
        only_rows = !share_an_entity(store, &store->types.sparse.items[i]->set, table);
    }
    return only_rows;
}

static bool promise_rows(ash__store *store, const ash__table *table) {
    const uint64_t *shown_inactive = ash__bits_of(table, ASH__NOTIFIED_COLUMN);

    for (uint32_t row = 0; store->presentation.heard && row < table->storage.count; row++) {
        if (ash__bit(shown_inactive, row) && !ash__promise_lost_belief(store)) {
            return false;
        }
    }
    return true;
}

static void despawn_rows(ash__store *store, ash__table *table) {
    const uint64_t *shown_inactive = ash__bits_of(table, ASH__NOTIFIED_COLUMN);

    for (uint32_t row = table->storage.count; store->presentation.heard && row-- > 0;) {
        if (ash__bit(shown_inactive, row)) {
            ash__note_lost_belief(store, ASH__INACTIVITY, ash__table_entities(table)[row].bits);
        }
    }
    ash__table_empty(store, table);
}

/* Reserves for despawning the table's entities and their descendants, wherever those are. */
static bool promise_members(ash__store *store, const ash__table *table) {
    if (holds_only_rows(store, table)) {
        return promise_rows(store, table);
    }

    for (uint32_t row = 0; row < table->storage.count; row++) {
        const ash_entity entity = ash__table_entities(table)[row];
        const ash_family *family = ash__family_of(store, entity);

        /* A parent in the group answers for its children. */
        const bool covered =
            family && family->parent.bits &&
            ash__table_of(store, ash__record_of(store, family->parent))->group == table->group;
        if (!covered && !ash__promise_despawn(store, entity)) {
            return false;
        }
    }
    return true;
}

/* Whether the group may be parked or destroyed. */
static ash_status require_own_group(const ash__store *store, ash_group group) {
    if (!ash__group_row_of(store, group)) {
        return ASH_STALE;
    }
    return group.bits ? ASH_OK : ASH_INVALID;
}

/* The group's tables stay, empty, for the next group in its slot. A slot whose generation would
 * wrap is retired. */
ash_status ash_group_destroy(ash_world *world, ash_group group) {
    ash__store *store = world->store;
    ASH_TRY(require_own_group(store, group));
    if (world->deferrals) {
        return ash__queue(world, (ash__command){.verb = ASH__DESTROY_GROUP, .group = group}, NULL);
    }
    if (store->guesses.guessing) {
        return ASH_OK;
    }

    const uint32_t index = (uint32_t)group.bits;
    const ash__table_list *tables = &store->groups.caches.items[index].tables;
    ash__begin_removals(store);
    for (uint32_t i = 0; i < tables->count; i++) {
        if (!promise_members(store, tables->items[i])) {
            return ASH_NO_MEMORY;
        }
    }

    ash__group_row *row = &ash__group_rows(store)[index];
    if (row->notified_parked) {
        if (!ash__promise_lost_belief(store)) {
            return ASH_NO_MEMORY;
        }
        ash__note_lost_belief(store, ASH__PARKING, group.bits);
    }

    /* From the back, so that no row moves and the slots come back in ascending order. */
    for (uint32_t i = tables->count; i-- > 0;) {
        if (holds_only_rows(store, tables->items[i])) {
            despawn_rows(store, tables->items[i]);
        }

        const ash__storage *storage = &tables->items[i]->storage;
        while (storage->count > 0) {
            ash__despawn_promised(store, ash__entities(storage)[storage->count - 1]);
        }
    }

    ash__unbind_shapes(store);

    *row = (ash__group_row){.generation = row->generation};
    if (row->generation != UINT32_MAX) {
        row->next_free = store->globals.free_group;
        store->globals.free_group = index;
    }
    ash__group_changed(store, index);
    return ASH_OK;
}

ash_group_state ash_group_state_of(const ash_world *world, ash_group group) {
    const ash__group_row *row = ash__group_row_of(world->store, group);
    if (!row) {
        return ASH_GROUP_GONE;
    }
    return row->parked ? ASH_GROUP_PARKED : ASH_GROUP_AWAKE;
}

ash_status ash_set_group(ash_world *world, ash_entity entity, ash_group group) {
    ash__store *store = world->store;
    if (!ash__group_row_of(store, group)) {
        return ASH_STALE;
    }
    if (world->deferrals) {
        const ash__command command = {.verb = ASH__SET_GROUP, .entity = entity, .group = group};
        return ash__queue(world, command, NULL);
    }

    const uint64_t record = ash__record_of(store, entity);
    ASH_TRY(ash__require_placed(record));

    ash__table *from = ash__table_of(store, record);
    ash__table *to;
    ASH_TRY(ash__table_for(store, from->archetype, (uint32_t)group.bits, &to));
    if (to == from || store->guesses.guessing) {
        return ASH_OK;
    }
    if (!ash__storage_reserve(&to->storage, to->storage.count + 1)) {
        return ASH_NO_MEMORY;
    }

    ash__row_move(store, from, ash__record_row(record), to);
    store->tables.revealed_at = store->dirty.now;
    ash__finish_growing(&store->dirty);
    return ASH_OK;
}

ash_status ash_set_parked(ash_world *world, ash_group group, bool parked) {
    ash__store *store = world->store;
    ASH_TRY(require_own_group(store, group));
    if (world->deferrals) {
        const ash__command command = {.verb = ASH__SET_PARKED, .flag = parked, .group = group};
        return ash__queue(world, command, NULL);
    }

    ash__group_row *row = &ash__group_rows(store)[(uint32_t)group.bits];
    if (row->parked != parked && !store->guesses.guessing) {
        row->parked = parked;
        store->tables.moves += ASH__PARKING_MOVE;
        ash__group_changed(store, (uint32_t)group.bits);
        store->tables.revealed_at = parked ? store->tables.revealed_at : store->dirty.now;
    }
    return ASH_OK;
}

/* ---- Resetting ----
 *
 * A reset makes a group as it was spawned, by writing only the pages that may differ. It plans each
 * spawn twice: to reserve, which may fail, and then to write, which cannot. */

typedef struct reset_job {
    ash__store *store;
    ash_group group;
    size_t total_rows; /* Of the spawns so far, since what they reserve adds up. */
    uint32_t longest_buffer;
} reset_job;

/* Plans one spawn and finds the table that it filled, which is NULL for a count of zero. */
static ash_status plan_again(const reset_job *job, const ash_spawn_desc *spawn,
                             ash__table **table) {
    ash_spawn_desc desc = *spawn;
    desc.group = job->group;
    *table = NULL;
    if (desc.count == 0) {
        return ASH_OK;
    }

    uint64_t key;
    ASH_TRY(ash__plan_spawn(job->store, &desc, desc.count, &key));
    *table =
        ash__map_get(&job->store->tables.by_key, ash__table_key(key, (uint32_t)job->group.bits));
    return *table && (*table)->storage.count == desc.count ? ASH_OK : ASH_INVALID;
}

/* Whether a reset takes this sparse component away. */
static bool is_stray(const ash__store *store, const ash__type *type) {
    return type->set.storage.count > 0 && type != store->types.family && !type->set.storage.local &&
           !ash__plan_has(&store->spawner, type);
}

/* Buffers reserve by the longest so far, since the totals of all the spawns must fit together. */
static bool reserve_for_reset(reset_job *job, const ash__table *table) {
    const ash__store *store = job->store;
    const uint32_t count = table->storage.count;

    for (uint32_t i = 0; i < store->spawner.plan.count; i++) {
        ash__spawn_part part = store->spawner.plan.items[i];
        if (part.type->buffer) {
            part.count = job->longest_buffer = ASH_MAX(job->longest_buffer, part.count);
        }
        if ((part.type->sparse || part.type->buffer) &&
            !ash__reserve_part(&part, job->total_rows, ash__table_entities(table), count)) {
            return false;
        }
    }

    for (uint32_t i = 0; i < store->types.sparse.count; i++) {
        const ash__type *type = store->types.sparse.items[i];
        if (type->log && is_stray(store, type) &&
            !ash__log_promise(type->log, ASH_MIN(count, type->set.storage.count))) {
            return false;
        }
    }
    return true;
}

/* Looks from whichever side is smaller. */
static void drop_stray(const ash__store *store, const ash__table *table, ash__type *type) {
    const ash__storage *members = &type->set.storage;

    if (members->count < table->storage.count) {
        for (uint32_t row = members->count; row-- > 0;) {
            if (ash__table_of(store, ash__record_of(store, ash__entities(members)[row])) == table) {
                ash__drop_sparse(type, row, 0);
            }
        }
        return;
    }

    for (uint32_t row = 0; row < table->storage.count; row++) {
        const uint32_t member = ash__set_find(&type->set, ash__table_entities(table)[row]);
        if (member != ASH__ABSENT) {
            ash__drop_sparse(type, member, 0);
        }
    }
}

static void rewrite_by_entity(ash__store *store, const ash__table *table,
                              const ash__spawn_part *part) {
    ash__type *type = part->type;
    const size_t stride = part->count > 0 && !type->buffer ? type->size : 0;

    /* Null data would keep the old value, and an empty buffer has none of its own. */
    const unsigned char *data = part->data ? part->data : type->initial;
    for (uint32_t row = 0; row < table->storage.count; row++) {
        (void)ash__put_component(store, ash__table_entities(table)[row], type, data + row * stride,
                                 type->buffer ? part->count : 0);
    }
}

/* A page that is left alone costs the next hash and checkpoint nothing. */
static void copy_differing_pages(ash__storage *storage, ash__column *column,
                                 const unsigned char *array) {
    for (uint32_t row = 0; row < storage->count; row += ASH__PAGE_ROWS) {
        const size_t offset = ash__column_bytes(column, row);
        const size_t size =
            ash__column_bytes(column, ASH_MIN(storage->count - row, ASH__PAGE_ROWS));

        if (memcmp(column->data + offset, array + offset, size) != 0) {
            memmove(column->data + offset, array + offset, size);
            ash__stamp(storage, column, row);
        }
    }
}

/* If the same constant array filled the column before, only the pages stamped since can differ from
 * it. */
static void rewrite_column(ash__table *table, const ash__spawn_part *part) {
    ash__storage *storage = &table->storage;
    ash__column *column = &table->columns[table->column_of[part->type->id]];
    const uint64_t since = part->lasting && column->source == part->data ? column->filled_at : 0;
    if (part->count > 0 && since == 0) {
        copy_differing_pages(storage, column, part->data);
        return;
    }

    for (ash__row_range run = {0, 0};
         ash__next_changed(storage, column, since, storage->count, &run);) {
        ash__write_part(part, column, 0, run);
        ash__stamp_rows(storage, column, run.first, run.end);
    }
}

static void rewrite_table(ash__store *store, ash__table *table) {
    for (uint32_t i = 0; i < store->types.sparse.count; i++) {
        if (is_stray(store, store->types.sparse.items[i])) {
            drop_stray(store, table, store->types.sparse.items[i]);
        }
    }

    for (uint32_t i = 0; i < store->spawner.plan.count; i++) {
        const ash__spawn_part *part = &store->spawner.plan.items[i];
        if (part->type->set.storage.local) {
            continue;
        }

        if (part->type->sparse || part->type->buffer) {
            rewrite_by_entity(store, table, part);
        } else if (part->type->size > 0) {
            rewrite_column(table, part);
        }
    }
    ash__remember_sources(store, table);
}

/* Clears the notified bits too: listeners get one notice of the reset, and no rows. */
static void activate_silently(ash__table *table) {
    if (table->storage.count == 0 || (table->inactive_count == 0 && table->pending.end == 0)) {
        return;
    }

    for (uint32_t number = ASH__INACTIVE_COLUMN; number <= ASH__NOTIFIED_COLUMN; number++) {
        ash__column *column = &table->columns[number];
        memset(column->data, 0, ash__column_bytes(column, table->storage.count));
        ash__stamp_whole(&table->storage, column);
    }
    table->inactive_count = 0;
}

ash_status ash__reset_group(ash__store *store, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count) {
    if (!ash__group_row_of(store, group)) {
        return ASH_STALE;
    }
    if (store->guesses.guessing) {
        return ASH_OK;
    }

    reset_job job = {store, group, 0, 0};
    ash__table *table;
    ash__begin_removals(store);
    for (uint32_t i = 0; i < spawn_count; i++) {
        job.total_rows += spawns[i].count;
        ASH_TRY(plan_again(&job, &spawns[i], &table));
        if (table && !reserve_for_reset(&job, table)) {
            return ASH_NO_MEMORY;
        }
    }

    for (uint32_t i = 0; i < spawn_count; i++) {
        if (plan_again(&job, &spawns[i], &table) == ASH_OK && table) {
            rewrite_table(store, table);
        }
    }

    const uint32_t index = (uint32_t)group.bits;
    const ash__table_list *tables = &store->groups.caches.items[index].tables;
    for (uint32_t i = 0; i < tables->count; i++) {
        activate_silently(tables->items[i]);
    }

    ash__group_rows(store)[index].reset_pending = true;
    ash__group_changed(store, index);
    store->tables.revealed_at = store->dirty.now;
    return ASH_OK;
}

ash_status ash_group_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                           uint32_t spawn_count) {
    return world->deferrals ? ash__queue_reset(world, group, spawns, spawn_count)
                            : ash__reset_group(world->store, group, spawns, spawn_count);
}
