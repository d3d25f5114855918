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
        ash__release(allocator, set->slots.items[page], ASH__SET_PAGE, sizeof(uint32_t));
    }
    ash__list_release(allocator, &set->slots);
    ash__sheet_release(&set->sheet);
}

static ASH__RARE bool add_slot_page(ash__set *set, uint32_t page) {
    const ash_allocator *allocator = set->sheet.book->allocator;
    if (!ash__list_reserve(allocator, &set->slots, page + 1)) {
        return false;
    }

    set->slots.items[page] = ash__obtain(allocator, ASH__SET_PAGE, sizeof(uint32_t));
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

static void point_slot(ash__set *set, ash_entity entity, uint32_t row) {
    const uint32_t index = ash__index_of(entity);
    set->slots.items[index / ASH__SET_PAGE][index % ASH__SET_PAGE] = row;
}

uint32_t ash__set_insert(ash__set *set, ash_entity entity) {
    const uint32_t row = set->sheet.count++;
    ash__entities(&set->sheet)[row] = entity;
    point_slot(set, entity, row);
    ash__stamp(&set->sheet, set->columns, row);
    return row;
}

void ash__set_erase(ash__set *set, uint32_t row) {
    const uint32_t last = --set->sheet.count;
    ash__stamp(&set->sheet, set->columns, last);
    if (row == last) {
        return;
    }

    ash_entity *entities = ash__entities(&set->sheet);
    entities[row] = entities[last];
    point_slot(set, entities[row], row);
    ash__stamp(&set->sheet, set->columns, row);

    if (set->sheet.column_count > ASH__VALUE_COLUMN) {
        const ash__column *values = &set->columns[ASH__VALUE_COLUMN];
        ash__copy_cell(ash__cell(values, row), ash__cell(values, last), values->size);
    }
}

void ash__set_reindex(ash__set *set, ash__run rows) {
    for (uint32_t row = rows.first; row < rows.end; row++) {
        point_slot(set, ash__entities(&set->sheet)[row], row);
    }
}
