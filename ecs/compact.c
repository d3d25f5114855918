/* compact.c: freeing the tables and assets that neither the world nor a checkpoint needs. */
#include "history.h"

/* A heap's free blocks are searched too, which can only keep an asset a little longer. */
static void mark_assets_in_rows(ash__store *store, const ash__column *column, const void *rows,
                                uint32_t count) {
    if (column->content == ASH__VALUES) {
        ash__mark_assets_in(store, column->type, rows, count);
    }
}

static void mark_what_checkpoints_need(ash__store *store) {
    const ash__history *history = store->history;
    const uint32_t count = history ? history->count : 0;

    for (ash__sheet *sheet = store->book.newest; sheet; sheet = sheet->older) {
        sheet->marked = count > 0 && sheet->shadow_count > 0;
        for (uint32_t i = 0; sheet->marked && i < sheet->column_count; i++) {
            mark_assets_in_rows(store, &sheet->columns[i], sheet->columns[i].shadow,
                                sheet->shadow_count);
        }
    }

    for (uint32_t i = 0; i < count; i++) {
        const ash__checkpoint *checkpoint = ash__checkpoint_at(history, i);

        for (uint32_t u = 0; u < checkpoint->undos.count; u++) {
            const ash__undo *undo = &checkpoint->undos.items[u];
            undo->sheet->marked = true;
            if (undo->column) {
                mark_assets_in_rows(store, undo->column,
                                    checkpoint->undone_rows.data + undo->offset,
                                    undo->rows.end - undo->rows.first);
            }
        }
    }
}

static void mark_assets_outside_the_state(ash__store *store) {
    for (uint32_t i = 0; i < store->descriptors.count; i++) {
        const ash__descriptor *descriptor = store->descriptors.items[i];

        for (uint32_t p = 0; p < descriptor->info.values.count; p++) {
            const ash__part *part = &descriptor->parts[p];
            ash__mark_assets_in(store, part->type, part->data,
                                part->type->buffer ? part->count : 1);
        }
    }

    for (uint32_t i = 0; i < store->inputs.count; i++) {
        const ash_input *input = &store->inputs.items[i];
        ash__mark_assets_in(store, ash__type_of(store, input->type), input->value, 1);
    }

    for (uint32_t i = 0; i < store->types.count; i++) {
        const ash__type *type = store->types.items[i];
        if (type->set.sheet.local) {
            ash__mark_assets_in(store, type, type->set.columns[ASH__VALUE_COLUMN].data,
                                type->set.sheet.count);
        }
    }
}

static void free_empty_tables(ash__store *store) {
    ash__settle(store);

    /* An empty table has no bits to tell of. */
    for (ash__table **link = &store->untold; *link;) {
        if ((*link)->sheet.count == 0) {
            (*link)->untold = (ash__run){0, 0};
            *link = (*link)->next_untold;
        } else {
            link = &(*link)->next_untold;
        }
    }

    for (uint32_t group = 0; group < store->group_caches.capacity; group++) {
        const ash__table_list *tables = &store->group_caches.items[group].tables;

        for (uint32_t i = tables->count; i-- > 0;) {
            tables->items[i]->neighbour = tables->items[i];
            if (tables->items[i]->sheet.count == 0 && !tables->items[i]->sheet.marked) {
                ash__table_destroy(store, tables->items[i]);
            }
        }
    }
    store->moves++;
}

ash_status ash_compact(ash_world *world) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_compact", NULL));

    ash__unmark_assets(store);
    ash__mark_named_assets(store);
    mark_assets_outside_the_state(store);
    mark_what_checkpoints_need(store);

    ash__free_unmarked_assets(store);
    free_empty_tables(store);
    ash__finish_growing(&store->book);
    return ASH_OK;
}
