/* set.c: sparse sets. For every row r, slots[index of entities[r]] == r. */
#include "type.h"

void ash__set_init(ash__set *set, ash__book *book, const ash__column *values) {
    set->columns[0] = ash__plain_column(sizeof(ash_entity));
    if (values) {
        set->columns[ASH__VALUE_COLUMN] = *values;
    }

    ash__sheet_init(&set->sheet, book, set->columns, values ? 2 : 1);
    set->sheet.owner = ASH__SET_OWNER;
}

void ash__set_release(ash__set *set) {
    if (!set->sheet.book) {
        return;
    }

    const ash_allocator *allocator = set->sheet.book->allocator;
    for (uint32_t page = 0; page < set->slots.capacity; page++) {
        ash_release(allocator, set->slots.items[page], ASH__SET_PAGE, sizeof(uint32_t));
    }
    ash_list_release(allocator, &set->slots);
    ash__sheet_release(&set->sheet);
}

static ASH__RARE bool add_slot_page(ash__set *set, uint32_t page) {
    const ash_allocator *allocator = set->sheet.book->allocator;
    if (!ash_list_reserve(allocator, &set->slots, page + 1)) {
        return false;
    }

    set->slots.items[page] = ash_obtain(allocator, ASH__SET_PAGE, sizeof(uint32_t));
    return set->slots.items[page] != NULL;
}

bool ash__set_reserve(ash__set *set, size_t extra, const ash_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!ash__set_slot(set, entities[i]) &&
            !add_slot_page(set, ash__index_of(entities[i]) / ASH__SET_PAGE)) {
            return false;
        }
    }
    return ash__sheet_reserve(&set->sheet, set->sheet.count + extra);
}

void ash__set_reindex(ash__set *set, ash__run rows) {
    for (uint32_t row = rows.first; row < rows.end; row++) {
        ash__set_point(set, ash__entities(&set->sheet)[row], row);
    }
}
