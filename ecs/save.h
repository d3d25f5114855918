/* save.h: writing a save, and the parts of one that recordings use too. Running out of memory sets
 * out->failed. */
#ifndef ASH_SAVE_H
#define ASH_SAVE_H

#include "format.h"
#include "table.h"

ash_status ash__check_save_desc(const ash_save_desc *desc, ash_error *err);

/* Appends all state, uncompressed. `layouts` is scratch, which the caller may keep. */
void ash__put_state(ash_bytes *out, ash__store *store, ash__type_list *layouts);

void ash__put_counted_text(ash_bytes *out, const char *text);
void ash__put_layout(ash_bytes *out, const ash_component *flat);
void ash__put_asset(ash_bytes *out, const ash_asset_desc *source);
void ash__put_values(ash_bytes *out, const ash__type *type, const void *values, size_t count);

/* A component's number is its place among the layouts. One that is not there gets their count. */
static inline uint32_t ash__place_in(const ash__type_list *layouts, const ash__type *type) {
    uint32_t place = 0;
    while (place < layouts->count && layouts->items[place] != type) {
        place++;
    }
    return place;
}

/* What comes before the count of rows. */
void ash__put_table_head(ash_bytes *out, const ash__type_list *layouts, const ash__table *table);
void ash__put_set_head(ash_bytes *out, const ash__type_list *layouts, const ash__type *type,
                       ash__set_role role);

/* So many of a storage's columns are saved, from the first. */
uint32_t ash__saved_columns(const ash__storage *storage);

/* Some rows of one of them, from the start of a page. */
void ash__put_rows(ash_bytes *out, const ash__storage *storage, uint32_t number,
                   ash__row_range rows);

#endif
