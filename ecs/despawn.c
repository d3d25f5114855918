/* despawn.c: parents and children, and taking an entity out of the world with its descendants.
 * Every link of a family leads to a living entity, and the links form no cycle. */
#include "despawn.h"

#include "lookup.h"

void ash__begin_removals(ash__store *store) {
    store->presentation.promised = 0;
    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        store->types.logged.items[i]->log->promised = 0;
    }
}

/* ---- Families ----
 *
 * The links are a sparse component, so that they split no table. An entity has it exactly while it
 * has a parent or a child. */

const ash_family *ash__family_of(const ash__store *store, ash_entity entity) {
    const ash__set *set = &store->types.family->set;
    const uint32_t row = ash__set_find(set, entity);
    return row == ASH__ABSENT ? NULL : ash__cell(&set->columns[ASH__VALUE_COLUMN], row);
}

/* Adds the component if it is missing, for which the caller has made room. */
static ash_family *edit_family(ash__store *store, ash_entity entity) {
    ash__set *set = &store->types.family->set;
    (void)ash__put_component(store, entity, store->types.family, NULL, 0);

    const uint32_t row = ash__set_find(set, entity);
    ash__stamp(&set->storage, &set->columns[ASH__VALUE_COLUMN], row);
    return ash__cell(&set->columns[ASH__VALUE_COLUMN], row);
}

static void drop_family_if_alone(ash__store *store, ash_entity entity) {
    const ash_family *family = ash__family_of(store, entity);
    if (family && !family->parent.bits && !family->first_child.bits) {
        ash__drop_sparse(store->types.family, ash__set_find(&store->types.family->set, entity), 0);
    }
}

/* The child keeps its ash_family, even if that is now empty, for the caller to fill or drop. */
static void leave_parent(ash__store *store, ash_entity child) {
    ash_family *family = edit_family(store, child);
    const ash_family old = *family;
    *family = (ash_family){.first_child = old.first_child};

    if (old.next_sibling.bits) {
        edit_family(store, old.next_sibling)->previous_sibling = old.previous_sibling;
    }
    if (old.previous_sibling.bits) {
        edit_family(store, old.previous_sibling)->next_sibling = old.next_sibling;
    } else {
        edit_family(store, old.parent)->first_child = old.next_sibling;
        drop_family_if_alone(store, old.parent);
    }
}

/* Each pointer is asked for afresh, since adding the component to one entity may move another's. */
static void join_parent(ash__store *store, ash_entity child, ash_entity parent) {
    const ash_entity sibling = edit_family(store, parent)->first_child;
    edit_family(store, parent)->first_child = child;

    ash_family *family = edit_family(store, child);
    family->parent = parent;
    family->next_sibling = sibling;
    if (sibling.bits) {
        edit_family(store, sibling)->previous_sibling = child;
    }
}

/* Steps through `root` and its descendants, parents first, and returns null after the last. */
static ash_entity next_descendant(const ash__store *store, ash_entity root, ash_entity current) {
    const ash_family *family = ash__family_of(store, current);
    if (family && family->first_child.bits) {
        return family->first_child;
    }

    while (family && current.bits != root.bits && !family->next_sibling.bits) {
        current = family->parent;
        family = ash__family_of(store, current);
    }
    return family && current.bits != root.bits ? family->next_sibling : ASH_NO_ENTITY;
}

/* An entity with no children is nobody's ancestor, which saves the climb when a leaf is
 * attached. */
static bool descends_from(const ash__store *store, ash_entity entity, ash_entity ancestor) {
    const ash_family *family = ash__family_of(store, ancestor);
    const bool has_children = family && family->first_child.bits;

    while (has_children && entity.bits && entity.bits != ancestor.bits) {
        family = ash__family_of(store, entity);
        entity = family ? family->parent : ASH_NO_ENTITY;
    }
    return entity.bits == ancestor.bits;
}

/* At most two entities gain the component and two lose it, and room for both is made first. */
ash_status ash_set_parent(ash_world *world, ash_entity child, ash_entity parent) {
    if (world->deferrals) {
        const bool is_new =
            (child.bits & ASH__PROVISIONAL) ||
            ash__record_table(ash__record_of(world->store, child)) == ASH__UNPLACED_TABLE;
        const ash__command command = {
            .verb = ASH__SET_PARENT, .flag = is_new, .entity = child, .parent = parent};
        return ash__queue(world, command, NULL);
    }

    ash__store *store = world->store;
    ASH_TRY(ash__require_placed(ash__record_of(store, child)));
    if (parent.bits) {
        ASH_TRY(ash__require_placed(ash__record_of(store, parent)));
    }
    if (descends_from(store, parent, child)) {
        return ASH_INVALID;
    }

    const ash_family *family = ash__family_of(store, child);
    const ash_entity old_parent = family ? family->parent : ASH_NO_ENTITY;
    if (old_parent.bits == parent.bits || store->guesses.guessing) {
        return ASH_OK;
    }

    const ash_entity pair[] = {child, parent};
    const ash__spawn_part part = {store->types.family, NULL, 0, false};
    ash__begin_removals(store);
    if (!ash__reserve_part(&part, 2, pair, 2) ||
        (store->types.family->log && !ash__log_promise(store->types.family->log, 2))) {
        return ASH_NO_MEMORY;
    }

    if (old_parent.bits) {
        leave_parent(store, child);
    }
    if (parent.bits) {
        join_parent(store, child, parent);
    }
    drop_family_if_alone(store, child);
    return ASH_OK;
}

/* Returns how many children lead back to the parent and to each other, or 0 if any does not. */
static uint32_t count_sound_children(const ash__store *store, ash_entity parent, ash_entity first) {
    uint32_t count = 0;

    for (ash_entity previous = ASH_NO_ENTITY, child = first; child.bits; count++) {
        const ash_family *family = ash__family_of(store, child);
        if (!family || family->parent.bits != parent.bits ||
            family->previous_sibling.bits != previous.bits) {
            return 0;
        }
        previous = child;
        child = family->next_sibling;
    }
    return count;
}

/* The links are checked before they are walked, since a walk over a cycle would not end. */
bool ash__families_are_sound(const ash__store *store) {
    const ash__storage *members = &store->types.family->set.storage;
    const ash_family *families = (const void *)members->columns[ASH__VALUE_COLUMN].data;

    for (uint32_t row = 0; row < members->count; row++) {
        const ash_family *family = &families[row];
        const bool is_sound_root = family->first_child.bits && !family->next_sibling.bits &&
                                   !family->previous_sibling.bits;
        if ((!family->parent.bits && !is_sound_root) ||
            (family->first_child.bits &&
             !count_sound_children(store, ash__entities(members)[row], family->first_child))) {
            return false;
        }
    }

    /* Whatever no root reaches is on a cycle, or missing from its parent's children. */
    uint32_t reached = 0;
    for (uint32_t row = 0; row < members->count; row++) {
        const ash_entity root =
            families[row].parent.bits ? ASH_NO_ENTITY : ash__entities(members)[row];
        for (ash_entity next = root; next.bits; next = next_descendant(store, root, next)) {
            reached++;
        }
    }
    return reached == members->count;
}

/* ---- Despawning ---- */

static bool promise_components(const ash__store *store, ash_entity entity) {
    for (uint32_t i = 0; i < store->types.logged.count; i++) {
        ash__type *type = store->types.logged.items[i];
        if (ash__locate(store, entity, type).storage && !ash__log_promise(type->log, 1)) {
            return false;
        }
    }
    return true;
}

/* Whether there are presentation listeners, and they last heard that the entity was inactive. */
static ASH__HOT bool is_shown_inactive(const ash__store *store, ash_entity entity) {
    if (!store->presentation.heard) {
        return false;
    }

    const uint64_t record = ash__record_of(store, entity);
    return ash__bit(ash__bits_of(ash__table_of(store, record), ASH__NOTIFIED_COLUMN),
                    ash__record_row(record));
}

bool ash__promise_despawn(ash__store *store, ash_entity root) {
    for (ash_entity entity = root; entity.bits; entity = next_descendant(store, root, entity)) {
        if (!promise_components(store, entity) ||
            (is_shown_inactive(store, entity) && !ash__promise_lost_belief(store))) {
            return false;
        }
    }

    /* The parent loses its ash_family with its last child. */
    return !store->types.family->log || ash__log_promise(store->types.family->log, 1);
}

/* A despawned entity's host objects must wait for as long as the newest checkpoint could revive
 * it. */
static ASH__HOT void drop_sparse_components(ash__store *store, ash_entity entity, bool despawns) {
    for (uint32_t i = 0; i < store->types.sparse.count; i++) {
        ash__type *type = store->types.sparse.items[i];
        if (type->set.storage.count == 0 || (type == store->types.family && !despawns)) {
            continue;
        }

        const uint32_t row = ash__set_find(&type->set, entity);
        if (row != ASH__ABSENT) {
            ash__drop_sparse(type, row, despawns ? ash__newest_checkpoint(&store->history) : 0);
        }
    }
}

static ASH__HOT void drop_table_values(const ash__store *store, ash__table *table, uint32_t row) {
    if (table->archetype->has_buffers || store->types.logs_table_types) {
        ash__retire_table_values(table, row);
    }
}

static ASH__HOT void despawn_childless(ash__store *store, ash_entity entity, uint64_t record) {
    ash__table *table = ash__table_of(store, record);

    if (is_shown_inactive(store, entity)) {
        ash__note_lost_belief(store, ASH__INACTIVITY, entity.bits);
    }

    drop_sparse_components(store, entity, true);
    drop_table_values(store, table, ash__record_row(record));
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
            leave_parent(store, entity);
        }
        despawn_childless(store, entity, ash__record_of(store, entity));

        if (entity.bits == root.bits) {
            return;
        }
        entity = parent;
    }
}

/* Whether any removal may have to be told, for which it needs room. */
static ASH__HOT bool is_listened_to(const ash__store *store) {
    return store->types.logged.count > 0 || store->presentation.heard;
}

static ASH__OUT_OF_LINE ash_status despawn_now(ash_world *world, ash_entity entity) {
    ash__store *store = world->store;
    const uint64_t record = ash__record_of(store, entity);
    ASH_TRY(ash__require_placed(record));
    if (ASH__UNLIKELY(store->guesses.guessing) && ash__is_upstreams(store, entity)) {
        return ash_set_active(world, entity, false);
    }

    if (is_listened_to(store)) {
        ash__begin_removals(store);
        if (!ash__promise_despawn(store, entity)) {
            return ASH_NO_MEMORY;
        }
    }

    if (ash__family_of(store, entity)) {
        ash__despawn_promised(store, entity);
    } else {
        despawn_childless(store, entity, record);
    }
    return ASH_OK;
}

ash_status ash_despawn(ash_world *world, ash_entity entity) {
    return world->deferrals ? ash__queue_despawn(world, entity) : despawn_now(world, entity);
}

/* A guess removes only what the server can give back. */
static ash_status clear_as_guess(ash__store *store, ash_entity entity) {
    for (uint32_t i = 0; i < store->types.all.count; i++) {
        const ash_component *component = store->types.all.items[i]->component;
        if (ash__is_sent(component) && ash_has_id(&store->main, entity, component)) {
            ASH_TRY(ash_remove_id(&store->main, entity, component));
        }
    }
    return ASH_OK;
}

/* The entity moves to its group's table of no components, and so keeps its active bit. */
ash_status ash_clear(ash_world *world, ash_entity entity) {
    if (world->deferrals) {
        return ash__queue(world, (ash__command){.verb = ASH__CLEAR, .entity = entity}, NULL);
    }

    ash__store *store = world->store;
    const uint64_t record = ash__record_of(store, entity);
    ASH_TRY(ash__require_placed(record));
    if (store->guesses.guessing && ash__is_upstreams(store, entity)) {
        return clear_as_guess(store, entity);
    }

    ash__table *from = ash__table_of(store, record);
    ash__table *bare = ash__ready_table(store, ash__table_key(0, from->group));
    if (!bare) {
        ASH_TRY(ash__table_for(store, ash__archetype_for(store, NULL, 0), from->group, &bare));
    }

    ash__begin_removals(store);
    if (!ash__storage_reserve(&bare->storage, bare->storage.count + 1) ||
        !promise_components(store, entity)) {
        return ASH_NO_MEMORY;
    }

    drop_sparse_components(store, entity, false);
    if (from != bare) {
        drop_table_values(store, from, ash__record_row(record));
        ash__row_move(store, from, ash__record_row(record), bare);
    }
    return ASH_OK;
}
