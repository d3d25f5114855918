/* despawn.c: taking entities, or all their components, out of the world. */
#include "store.h"

void ash__free_handle(ash__store *store, ash_entity entity) {
    const uint32_t index = ash__index_of(entity);
    const uint32_t generation = (uint32_t)(entity.bits >> 32);

    /* A slot whose generation would wrap is retired: it joins no list. */
    if (generation == ASH__LAST_GENERATION) {
        ash__records(store)[index] = 0;
    } else {
        ash__records(store)[index] =
            ash__record(generation + 1, ASH__DEAD_TABLE, store->globals.free_entity);
        store->globals.free_entity = index;
    }

    store->globals.entity_count--;
    ash__stamp(&store->index, &store->index_column, index);
}

void ash__begin_removals(ash__store *store) {
    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        store->journaled_types.items[i]->journal->promised = 0;
    }
}

static bool promise_components(const ash__store *store, ash_entity entity) {
    for (uint32_t i = 0; i < store->journaled_types.count; i++) {
        ash__type *type = store->journaled_types.items[i];
        if (ash__locate(store, entity, type).sheet && !ash__journal_promise(type->journal, 1)) {
            return false;
        }
    }
    return true;
}

bool ash__promise_despawn(ash__store *store, ash_entity root) {
    for (ash_entity entity = root; entity.bits;
         entity = ash__next_descendant(store, root, entity)) {
        if (!promise_components(store, entity)) {
            return false;
        }
    }

    /* The parent loses its ash_family with its last child. */
    return !store->family->journal || ash__journal_promise(store->family->journal, 1);
}

static void drop_sparse_components(ash__store *store, ash_entity entity, bool despawns) {
    for (uint32_t i = 0; i < store->sparse_types.count; i++) {
        ash__type *type = store->sparse_types.items[i];
        if (type->set.sheet.count == 0 || (type == store->family && !despawns)) {
            continue;
        }

        const uint32_t row = ash__set_find(&type->set, entity);
        if (row != ASH__ABSENT) {
            ash__drop_sparse(type, row, despawns ? ash__newest_checkpoint(store) : 0);
        }
    }
}

static void despawn_childless(ash__store *store, ash_entity entity) {
    const uint64_t record = ash__record_of(store, entity);
    ash__table *table = ash__table_of(store, record);

    drop_sparse_components(store, entity, true);
    if (table->archetype->has_buffers || store->journals_table_types) {
        ash__retire_table_values(table, ash__record_row(record));
    }
    ash__row_remove(store, table, ash__record_row(record));
    ash__free_handle(store, entity);
}

void ash__despawn_promised(ash__store *store, ash_entity root) {
    /* Leaves first, and with no recursion: a chain may be millions deep. */
    for (ash_entity entity = root;;) {
        const ash_family *family = ash__family_of(store, entity);
        if (family && family->first_child.bits) {
            entity = family->first_child;
            continue;
        }

        const ash_entity parent = family ? family->parent : ASH_NO_ENTITY;
        if (parent.bits) {
            ash__leave_parent(store, entity);
        }
        despawn_childless(store, entity);

        if (entity.bits == root.bits) {
            return;
        }
        entity = parent;
    }
}

ash_status ash_despawn(ash_world *world, ash_entity entity) {
    if (world->deferrals) {
        return ash__queue(world, (ash__command){.verb = ASH__DESPAWN, .entity = entity}, NULL);
    }

    ash__store *store = world->store;
    ASH_TRY(ash__require_placed(ash__record_of(store, entity)));
    if (ASH__UNLIKELY(store->guessing) && ash__is_upstreams(store, entity)) {
        return ash_set_active(world, entity, false);
    }

    ash__begin_removals(store);
    if (!ash__promise_despawn(store, entity)) {
        return ASH_NO_MEMORY;
    }
    ash__despawn_promised(store, entity);
    return ASH_OK;
}

ash_status ash_clear(ash_world *world, ash_entity entity) {
    if (world->deferrals) {
        return ash__queue(world, (ash__command){.verb = ASH__CLEAR, .entity = entity}, NULL);
    }

    ash__store *store = world->store;
    const uint64_t record = ash__record_of(store, entity);
    ASH_TRY(ash__require_placed(record));
    if (store->guessing && ash__is_upstreams(store, entity)) {
        return ash__guess_clear(store, entity);
    }

    ash__table *from = ash__table_of(store, record);
    ash__table *bare;
    ASH_TRY(ash__table_for(store, ash__archetype_for(store, NULL, 0), from->group, &bare));

    ash__begin_removals(store);
    if (!ash__sheet_reserve(&bare->sheet, bare->sheet.count + 1) ||
        !promise_components(store, entity)) {
        return ASH_NO_MEMORY;
    }

    drop_sparse_components(store, entity, false);
    if (from != bare) {
        ash__retire_table_values(from, ash__record_row(record));
        ash__row_move(store, from, ash__record_row(record), bare);
    }
    return ASH_OK;
}
