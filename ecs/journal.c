/* journal.c: the additions and removals that listeners have yet to hear. Removing what they have
 * not heard of cancels the addition, so they hear the net change. */
#include "store.h"

static ash__journal *create_journal(ash__store *store, ash__type *type) {
    ash__journal *journal = ash_obtain(ash__allocator(store), 1, sizeof *journal);
    if (!journal) {
        return NULL;
    }

    /* A tag or a buffer leaves no value, but a byte in its place keeps the columns alike. */
    const bool local = type->component->flags & ASH_LOCAL;
    const bool has_value = type->size > 0 && !type->buffer;
    journal->columns[0] = ash__plain_column(sizeof(ash_entity));
    journal->columns[ASH__VALUE_COLUMN] =
        has_value ? ash__column_of_type(type) : ash__plain_column(1);
    journal->columns[ASH__NEEDED_BY_COLUMN] = ash__plain_column(sizeof(uint64_t));

    ash__set_init(&journal->added, &store->book, NULL);
    ash__sheet_init(&journal->removed, &store->book, journal->columns, local ? 3 : 2);
    journal->added.sheet.local = local;
    journal->removed.local = local;
    return journal;
}

bool ash__journal_open(ash__store *store, ash__type *type, bool is_state) {
    if (!type->journal) {
        ash__type_list *journaled = &store->journaled_types;
        if (!ash_list_reserve(ash__allocator(store), journaled, journaled->count + 1)) {
            return false;
        }

        type->journal = create_journal(store, type);
        if (!type->journal) {
            return false;
        }
        journaled->items[journaled->count++] = type;
        store->simple_types[ash__likely_slot(type->component)] = NULL;
        store->last_spawn.table = NULL;
        store->journals_table_types |= !type->sparse;
    }

    ash__journal *journal = type->journal;
    if (is_state && !journal->removed.local && journal->removed.key == 0) {
        journal->added.sheet.key = ash__hash_text(type->name_hash, "added");
        journal->removed.key = ash__hash_text(type->name_hash, "removed");
        ash__stamp_whole(&journal->added.sheet, journal->added.columns);
        ash__stamp_whole(&journal->removed, journal->columns);
    }
    return true;
}

void ash__journal_destroy(ash__type *type, const ash_allocator *allocator) {
    if (type->journal) {
        ash__set_release(&type->journal->added);
        ash__sheet_release(&type->journal->removed);
        ash_release(allocator, type->journal, 1, sizeof *type->journal);
    }
}

bool ash__journal_promise(ash__journal *journal, uint32_t count) {
    journal->promised += count;
    return ash__sheet_reserve(&journal->removed,
                              (size_t)journal->removed.count + journal->promised);
}

void ash__journal_removal(ash__type *type, ash_entity entity, const void *value,
                          uint64_t needed_by) {
    ash__journal *journal = type->journal;
    ash__sheet *removed = &journal->removed;

    /* A host object is released even if no listener heard that it was linked. */
    const uint32_t unheard = ash__set_find(&journal->added, entity);
    if (unheard != ASH__ABSENT) {
        ash__set_erase(&journal->added, unheard);
        if (!removed->local) {
            return;
        }
    }

    const uint32_t row = removed->count++;
    const ash__column *values = &journal->columns[ASH__VALUE_COLUMN];
    ash__entities(removed)[row] = entity;
    memcpy(ash__cell(values, row), values->type && value ? value : "", values->size);
    if (removed->local) {
        *(uint64_t *)ash__cell(&journal->columns[ASH__NEEDED_BY_COLUMN], row) = needed_by;
    }
    ash__stamp(removed, journal->columns, row);
}
