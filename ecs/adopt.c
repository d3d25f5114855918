/* adopt.c: giving a world the state of its twin. The same walk over pairs of sheets runs twice:
 * to make room, which may fail, and then to copy, which cannot. */
#include "format.h"
#include "history.h"

typedef bool sheet_step(ash__sheet *to, const ash__sheet *from);

static bool reserve_like(ash__sheet *to, const ash__sheet *from) {
    if (to->owner == ASH__SET_OWNER &&
        !ash__set_reserve((ash__set *)(void *)to, 0, ash__entities(from), from->count)) {
        return false;
    }
    return ash__sheet_reserve(to, from->count);
}

static bool copy_sheet(ash__sheet *to, const ash__sheet *from) {
    for (uint32_t i = 0; from->count > 0 && i < to->column_count; i++) {
        memcpy(to->columns[i].data, from->columns[i].data,
               ash__column_bytes(&to->columns[i], from->count));
    }
    ash__sheet_resize(to, from->count);
    return true;
}

static bool pair_type(ash__type *type, ash__type *twin, sheet_step *step) {
    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        ash__sheet *to = ash__sheet_in_role(type, role);
        const ash__sheet *from = ash__sheet_in_role(twin, role);
        if (to && from && !step(to, from)) {
            return false;
        }
    }

    return !type->heap || (step(&type->heap->elements, &twin->heap->elements) &&
                           step(&type->heap->free_blocks, &twin->heap->free_blocks));
}

static ash_status table_like(ash__store *store, const ash__table *twin, ash__table **table) {
    const ash__archetype *archetype = twin->archetype;
    ash__type_list *types = &store->scratch_types;
    if (!ash_list_reserve(ash__allocator(store), types, archetype->type_count)) {
        return ASH_NO_MEMORY;
    }

    for (uint32_t i = 0; i < archetype->type_count; i++) {
        types->items[i] = store->types.items[archetype->types[i]->id];
    }
    return ash__table_for(store, ash__archetype_for(store, types->items, archetype->type_count),
                          twin->group, table);
}

static ash_status pair_sheets(ash__store *store, const ash__store *twin, sheet_step *step) {
    bool done = step(&store->index, &twin->index) && step(&store->groups, &twin->groups);

    for (uint32_t i = 0; done && i < twin->types.count; i++) {
        done = pair_type(store->types.items[i], twin->types.items[i], step);
    }
    for (uint32_t id = ASH__FIRST_TABLE; done && id < twin->tables.count; id++) {
        ash__table *table;
        ASH_TRY(table_like(store, twin->tables.items[id], &table));
        done = step(&table->sheet, &twin->tables.items[id]->sheet);
    }
    return done ? ASH_OK : ASH_NO_MEMORY;
}

static void empty_every_sheet(ash__store *store) {
    for (ash__sheet *sheet = store->book.newest, *older; sheet; sheet = older) {
        older = sheet->older;
        if (sheet->local || sheet->count == 0) {
            continue;
        }

        for (uint32_t i = 0; i < sheet->column_count; i++) {
            if (sheet->columns[i].content == ASH__BITS) {
                memset(sheet->columns[i].data, 0,
                       ash__column_bytes(&sheet->columns[i], sheet->count));
            }
        }
        ash__sheet_resize(sheet, 0);
    }
}

/* The twin's tables have other ids. */
static void place_every_entity(ash__store *store) {
    for (uint32_t id = ASH__FIRST_TABLE; id < store->tables.count; id++) {
        const ash__table *table = store->tables.items[id];

        for (uint32_t row = 0; table && row < table->sheet.count; row++) {
            ash__place(store, ash__table_entities(table)[row], id, row);
        }
    }
}

ash_status ash__adopt_state(ash__store *store, const ash__store *twin) {
    if (twin->globals.entity_count > store->settings.max_entities) {
        return ASH_LIMIT;
    }

    if (!ash__reserve_groups(store, twin->groups.count) || !ash__reserve_relinking(store)) {
        return ASH_NO_MEMORY;
    }
    ASH_TRY(pair_sheets(store, twin, reserve_like));
    if (!ash__picture_before_load(store)) {
        return ASH_NO_MEMORY;
    }

    const uint64_t old_tick = store->globals.tick;
    if (store->history) {
        store->history->count = 0;
    }

    const uint64_t since = ash__close_version(&store->book);
    empty_every_sheet(store);
    (void)pair_sheets(store, twin, copy_sheet);
    place_every_entity(store);
    store->globals = twin->globals;

    ash__rebuild_caches(store, since);
    ash__relink(store, 0);
    ash__finish_growing(&store->book);
    ash_go_cold(&store->main);

    /* Last, since a handler may change the world, and so use up the room that was made. */
    ash__end_timeline(store, old_tick);
    return ASH_OK;
}
