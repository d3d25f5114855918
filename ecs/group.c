/* group.c: groups, and parking them. */
#include "store.h"

bool ash__reserve_groups(ash__store *store, uint32_t count) {
    const ash_allocator *allocator = ash__allocator(store);
    return ash__sheet_reserve(&store->groups, count) &&
           ash_list_reserve(allocator, &store->group_caches, count) &&
           ash_list_reserve(allocator, &store->noticed_groups, count);
}

void ash__group_changed(ash__store *store, uint32_t index) {
    ash__group_cache *cache = &store->group_caches.items[index];
    for (uint32_t i = 0; i < cache->tables.count; i++) {
        ash__table_unsettle(store, cache->tables.items[i]);
    }

    if (!cache->noticed) {
        cache->noticed = true;
        store->noticed_groups.items[store->noticed_groups.count++] = index;
    }
    ash__stamp(&store->groups, &store->group_column, index);
}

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
    } else if (ash__reserve_groups(store, store->groups.count + 1)) {
        index = store->groups.count++;
    } else {
        (void)ash__out_of_memory(world);
        return ASH_DEFAULT_GROUP;
    }

    ash__group_rows(store)[index] = (ash__group_row){.generation = generation, .alive = true};
    ash__stamp(&store->groups, &store->group_column, index);
    if (store->guessing) {
        ash__note_group(store, ash__group_at(store, index));
    }
    return ash__group_at(store, index);
}

static bool promise_members(ash__store *store, const ash__table *table) {
    for (uint32_t row = 0; row < table->sheet.count; row++) {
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

ash_status ash_group_destroy(ash_world *world, ash_group group) {
    ash__store *store = world->store;
    ASH_TRY(require_own_group(store, group));
    if (world->deferrals) {
        return ash__queue(world, (ash__command){.verb = ASH__DESTROY_GROUP, .group = group}, NULL);
    }
    if (store->guessing) {
        return ASH_OK;
    }

    const uint32_t index = (uint32_t)group.bits;
    const ash__table_list *tables = &store->group_caches.items[index].tables;
    ash__begin_removals(store);
    for (uint32_t i = 0; i < tables->count; i++) {
        if (!promise_members(store, tables->items[i])) {
            return ASH_NO_MEMORY;
        }
    }

    /* From the back, so that no row moves and the slots come back in ascending order. */
    for (uint32_t i = tables->count; i-- > 0;) {
        const ash__sheet *sheet = &tables->items[i]->sheet;
        while (sheet->count > 0) {
            ash__despawn_promised(store, ash__entities(sheet)[sheet->count - 1]);
        }
    }

    store->last_spawn.table = NULL;

    ash__group_row *row = &ash__group_rows(store)[index];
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

ash_group ash_group_of(const ash_world *world, ash_entity entity) {
    const ash__store *store = world->store;
    return ash__group_at(store, ash__table_of(store, ash__record_of(store, entity))->group);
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
    if (to == from || store->guessing) {
        return ASH_OK;
    }
    if (!ash__sheet_reserve(&to->sheet, to->sheet.count + 1)) {
        return ASH_NO_MEMORY;
    }

    ash__row_move(store, from, ash__record_row(record), to);
    store->revealed_at = store->book.now;
    ash__finish_growing(&store->book);
    return ASH_OK;
}

ash_status ash_set_parked(ash_world *world, ash_group group, bool parked) {
    ash__store *store = world->store;
    ASH_TRY(require_own_group(store, group));
    if (world->deferrals) {
        const ash__command command = {.verb = ASH__SET_PARKED, .group = group, .number = parked};
        return ash__queue(world, command, NULL);
    }

    ash__group_row *row = &ash__group_rows(store)[(uint32_t)group.bits];
    if (row->parked != parked && !store->guessing) {
        row->parked = parked;
        store->moves += ASH__PARKING_MOVE;
        ash__group_changed(store, (uint32_t)group.bits);
        store->revealed_at = parked ? store->revealed_at : store->book.now;
    }
    return ASH_OK;
}
