/* entity.c: reading and editing the components that an entity has. */
#include "store.h"

bool ash_alive(const ash_world *world, ash_entity entity) {
    return ash__record_table(ash__record_of(world->store, entity)) != ASH__DEAD_TABLE;
}

static ASH__HOT ash__spot find_component(const ash__store *store, ash_entity entity,
                                         const ash_component *component) {
    ash__type *type = ash__type_of(store, component);
    return type ? ash__locate(store, entity, type) : (ash__spot){NULL, NULL, 0};
}

bool ash_has_id(const ash_world *world, ash_entity entity, const ash_component *component) {
    return find_component(world->store, entity, component).sheet != NULL;
}

static ASH__RARE void *refuse_access(const ash__store *store, const ash_component *component) {
    ash__report_mistake(store,
                        component->size ? "%s is a buffer: use ash_buffer_get or ash_buffer_edit"
                                        : "%s is a tag, which has no value: use ash_has",
                        component->name);
    return NULL;
}

static ASH__OUT_OF_LINE const void *get_by_type(const ash_world *world, ash_entity entity,
                                                const ash_component *component) {
    const ash__spot spot = find_component(world->store, entity, component);
    if (!spot.sheet) {
        return NULL;
    }
    if (!spot.column || spot.column->content != ASH__VALUES) {
        return refuse_access(world->store, component);
    }
    return ash__cell(spot.column, spot.row);
}

const void *ash_get_id(const ash_world *world, ash_entity entity, const ash_component *component) {
    const uint64_t record = ash__record_of(world->store, entity);
    const ash__column *column = ash__likely_column(ash__table_of(world->store, record), component);

    return ASH__UNLIKELY(column->component != component)
               ? get_by_type(world, entity, component)
               : ash__cell(column, ash__record_row(record));
}

ash_status ash__check_change(const ash__store *store, ash_entity entity,
                             const ash_component *what) {
    const bool is_resource = what->flags & ASH__RESOURCE_FLAGS;
    if (is_resource != (entity.bits == ASH_WORLD.bits) ||
        ash__type_of(store, what) == store->family) {
        return ASH_INVALID;
    }
    return store->globals.frozen && (what->flags & ASH_RULE) ? ASH_FROZEN : ASH_OK;
}

void *ash_edit_id(ash_world *world, ash_entity entity, const ash_component *component) {
    const ash__store *store = world->store;
    const ash__spot spot = find_component(store, entity, component);
    if (!spot.sheet || ash__require_main(world, "ash_edit") != ASH_OK) {
        return NULL;
    }
    if (!spot.column || spot.column->content != ASH__VALUES) {
        return refuse_access(store, component);
    }
    if (spot.column->type->guarded && ash__check_change(store, entity, component) != ASH_OK) {
        return NULL;
    }
    if (ash__begin_edit(world, entity, spot.column->type) != ASH_OK) {
        return NULL;
    }

    ash__stamp(spot.sheet, spot.column, spot.row);
    return ash__cell(spot.column, spot.row);
}

void ash_freeze(ash_world *world) {
    if (ash__require_main(world, "ash_freeze") == ASH_OK &&
        ash__require_author(world, "the rule book") == ASH_OK) {
        world->store->globals.frozen = true;
    }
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
        entity.bits == ASH_WORLD.bits ? &store->types : &store->sparse_types;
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
