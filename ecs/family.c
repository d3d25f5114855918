/* family.c: parents and children, as links in a sparse component, so that they split no table.
 * An entity has the component exactly while it has a parent or a child. */
#include "store.h"

ASH_COMPONENT(ash_family, ASH_SPARSE, ASH_FIELD(ash_family, parent),
              ASH_FIELD(ash_family, first_child), ASH_FIELD(ash_family, next_sibling),
              ASH_FIELD(ash_family, previous_sibling));

const ash_family *ash__family_of(const ash__store *store, ash_entity entity) {
    const ash__set *set = &store->family->set;
    const uint32_t row = ash__set_find(set, entity);
    return row == ASH__ABSENT ? NULL : ash__cell(&set->columns[ASH__VALUE_COLUMN], row);
}

/* Adds the component if it is missing, for which the caller has made room. */
static ash_family *edit_family(ash__store *store, ash_entity entity) {
    ash__set *set = &store->family->set;
    (void)ash__put_component(store, entity, store->family, NULL, 0);

    const uint32_t row = ash__set_find(set, entity);
    ash__stamp(&set->sheet, &set->columns[ASH__VALUE_COLUMN], row);
    return ash__cell(&set->columns[ASH__VALUE_COLUMN], row);
}

static void drop_family_if_alone(ash__store *store, ash_entity entity) {
    const ash_family *family = ash__family_of(store, entity);
    if (family && !family->parent.bits && !family->first_child.bits) {
        ash__drop_sparse(store->family, ash__set_find(&store->family->set, entity), 0);
    }
}

void ash__leave_parent(ash__store *store, ash_entity child) {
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

ash_entity ash__next_descendant(const ash__store *store, ash_entity root, ash_entity current) {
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

static bool descends_from(const ash__store *store, ash_entity entity, ash_entity ancestor) {
    const ash_family *family = ash__family_of(store, ancestor);
    const bool has_children = family && family->first_child.bits;

    while (has_children && entity.bits && entity.bits != ancestor.bits) {
        family = ash__family_of(store, entity);
        entity = family ? family->parent : ASH_NO_ENTITY;
    }
    return entity.bits == ancestor.bits;
}

ash_status ash_set_parent(ash_world *world, ash_entity child, ash_entity parent) {
    if (world->deferrals) {
        const ash__command command = {.verb = ASH__SET_PARENT, .entity = child, .parent = parent};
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
    if (old_parent.bits == parent.bits || store->guessing) {
        return ASH_OK;
    }

    const ash_entity pair[] = {child, parent};
    const ash__part part = {store->family, NULL, 0, false};
    ash__begin_removals(store);
    if (!ash__reserve_part(&part, 2, pair, 2) ||
        (store->family->journal && !ash__journal_promise(store->family->journal, 2))) {
        return ASH_NO_MEMORY;
    }

    if (old_parent.bits) {
        ash__leave_parent(store, child);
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

bool ash__families_are_sound(const ash__store *store) {
    const ash__sheet *members = &store->family->set.sheet;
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
        for (ash_entity next = root; next.bits; next = ash__next_descendant(store, root, next)) {
            reached++;
        }
    }
    return reached == members->count;
}
