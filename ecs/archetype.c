/* archetype.c: sets of table components. An archetype lasts as long as its world. */
#include "store.h"

static void destroy_archetype(const ash_allocator *allocator, ash__archetype *archetype) {
    ash_list_release(allocator, &archetype->tables);
    ash_list_release(allocator, &archetype->queries);
    ash_release(allocator, archetype->types, archetype->type_count, sizeof *archetype->types);
    ash_release(allocator, archetype->column_of, archetype->id_limit, sizeof(uint16_t));
    ash_release(allocator, archetype, 1, sizeof *archetype);
}

static bool lay_out_archetype(const ash_allocator *allocator, ash__archetype *archetype,
                              ash__type *const *types, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        archetype->id_limit = ASH_MAX(archetype->id_limit, types[i]->id + 1);
    }

    archetype->type_count = count;
    archetype->types = ash_obtain(allocator, count, sizeof *archetype->types);
    archetype->column_of = ash_obtain(allocator, archetype->id_limit, sizeof(uint16_t));
    if (!archetype->types || !archetype->column_of) {
        return false;
    }

    archetype->column_count = ASH__FIRST_COMPONENT_COLUMN;
    for (uint32_t i = 0; i < count; i++) {
        ash__type *type = archetype->types[i] = types[i];
        archetype->column_of[type->id] =
            (uint16_t)(type->size ? archetype->column_count++ : ASH__HAS_TAG);
        archetype->has_buffers |= type->buffer;

        if (!ash_list_reserve(allocator, &type->archetypes, type->archetypes.count + 1)) {
            return false;
        }
    }
    return true;
}

ash__archetype *ash__archetype_for(ash__store *store, ash__type **types, uint32_t count) {
    const ash_allocator *allocator = ash__allocator(store);
    uint64_t key = 0;
    for (uint32_t i = 0; i < count; i++) {
        key += types[i]->name_hash;
    }

    ash__archetype *archetype = ash__map_get(&store->archetypes, key + 1);
    if (archetype) {
        return archetype;
    }

    archetype = ash_obtain(allocator, 1, sizeof *archetype);
    if (!archetype) {
        return NULL;
    }

    archetype->key = key;
    ash_sort(types, count, sizeof *types, ash__compare_types);
    if (!lay_out_archetype(allocator, archetype, types, count) ||
        !ash__match_archetype(store, archetype) ||
        !ash__map_put(allocator, &store->archetypes, key + 1, archetype)) {
        destroy_archetype(allocator, archetype);
        return NULL;
    }

    for (uint32_t i = 0; i < count; i++) {
        types[i]->archetypes.items[types[i]->archetypes.count++] = archetype;
    }
    return archetype;
}

ash__archetype *ash__archetype_toggled(ash__store *store, const ash__archetype *from,
                                       ash__type *type) {
    ash__type_list *types = &store->scratch_types;
    if (!ash_list_reserve(ash__allocator(store), types, from->type_count + 1)) {
        return NULL;
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < from->type_count; i++) {
        if (from->types[i] != type) {
            types->items[count++] = from->types[i];
        }
    }
    if (count == from->type_count) {
        types->items[count++] = type;
    }
    return ash__archetype_for(store, types->items, count);
}

void ash__archetypes_release(ash__store *store) {
    for (uint32_t i = 0; i < store->archetypes.capacity; i++) {
        if (store->archetypes.slots[i].value) {
            destroy_archetype(ash__allocator(store), store->archetypes.slots[i].value);
        }
    }
    ash__map_release(ash__allocator(store), &store->archetypes);
}
