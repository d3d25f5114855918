/* reset.c: making a group as it was spawned, by writing only the pages that may differ. */
#include "store.h"

typedef struct reset_job {
    ash__store *store;
    ash_group group;
    size_t total_rows; /* Of the spawns so far, since what they reserve adds up. */
    uint32_t longest_buffer;
} reset_job;

/* Plans one spawn and finds the table that it filled, which is NULL for a count of zero. */
static ash_status plan_again(const reset_job *job, const ash_spawn_desc *spawn,
                             ash__table **table) {
    ash_spawn_desc desc = *spawn;
    desc.group = job->group;
    *table = NULL;
    if (desc.count == 0) {
        return ASH_OK;
    }

    uint64_t key;
    ASH_TRY(ash__plan_spawn(job->store, &desc, desc.count, &key));
    *table =
        ash__map_get(&job->store->tables_by_key, ash__table_key(key, (uint32_t)job->group.bits));
    return *table && (*table)->sheet.count == desc.count ? ASH_OK : ASH_INVALID;
}

/* Whether a reset takes this sparse component away. */
static bool is_stray(const ash__store *store, const ash__type *type) {
    return type->set.sheet.count > 0 && type != store->family && !type->set.sheet.local &&
           type->planned_in != store->plans;
}

static bool reserve_for_reset(reset_job *job, const ash__table *table) {
    const ash__store *store = job->store;
    const uint32_t count = table->sheet.count;

    for (uint32_t i = 0; i < store->plan.count; i++) {
        ash__part part = store->plan.items[i];
        if (part.type->buffer) {
            part.count = job->longest_buffer = ASH_MAX(job->longest_buffer, part.count);
        }
        if ((part.type->sparse || part.type->buffer) &&
            !ash__reserve_part(&part, job->total_rows, ash__table_entities(table), count)) {
            return false;
        }
    }

    for (uint32_t i = 0; i < store->sparse_types.count; i++) {
        const ash__type *type = store->sparse_types.items[i];
        if (type->journal && is_stray(store, type) &&
            !ash__journal_promise(type->journal, ASH_MIN(count, type->set.sheet.count))) {
            return false;
        }
    }
    return true;
}

/* Looks from whichever side is smaller. */
static void drop_stray(const ash__store *store, const ash__table *table, ash__type *type) {
    const ash__sheet *members = &type->set.sheet;

    if (members->count < table->sheet.count) {
        for (uint32_t row = members->count; row-- > 0;) {
            if (ash__table_of(store, ash__record_of(store, ash__entities(members)[row])) == table) {
                ash__drop_sparse(type, row, 0);
            }
        }
        return;
    }

    for (uint32_t row = 0; row < table->sheet.count; row++) {
        const uint32_t member = ash__set_find(&type->set, ash__table_entities(table)[row]);
        if (member != ASH__ABSENT) {
            ash__drop_sparse(type, member, 0);
        }
    }
}

static void rewrite_by_entity(ash__store *store, const ash__table *table, const ash__part *part) {
    ash__type *type = part->type;
    const size_t stride = part->count > 0 && !type->buffer ? type->size : 0;

    /* Null data would keep the old value, and an empty buffer has none of its own. */
    const unsigned char *data = part->data ? part->data : type->initial;
    for (uint32_t row = 0; row < table->sheet.count; row++) {
        (void)ash__put_component(store, ash__table_entities(table)[row], type, data + row * stride,
                                 type->buffer ? part->count : 0);
    }
}

/* A page that is left alone costs the next hash and checkpoint nothing. */
static void copy_differing_pages(ash__sheet *sheet, ash__column *column,
                                 const unsigned char *array) {
    for (uint32_t row = 0; row < sheet->count; row += ASH__PAGE_ROWS) {
        const size_t offset = ash__column_bytes(column, row);
        const size_t size = ash__column_bytes(column, ASH_MIN(sheet->count - row, ASH__PAGE_ROWS));

        if (memcmp(column->data + offset, array + offset, size) != 0) {
            memmove(column->data + offset, array + offset, size);
            ash__stamp(sheet, column, row);
        }
    }
}

static void rewrite_column(ash__table *table, const ash__part *part) {
    ash__sheet *sheet = &table->sheet;
    ash__column *column = &table->columns[table->column_of[part->type->id]];
    const uint64_t since = part->lasting && column->source == part->data ? column->filled_at : 0;
    if (part->count > 0 && since == 0) {
        copy_differing_pages(sheet, column, part->data);
        return;
    }

    for (ash__run run = {0, 0}; ash__next_changed(sheet, column, since, sheet->count, &run);) {
        ash__write_part(part, column, 0, run);
        ash__stamp_rows(sheet, column, run.first, run.end);
    }
}

static void rewrite_table(ash__store *store, ash__table *table) {
    for (uint32_t i = 0; i < store->sparse_types.count; i++) {
        if (is_stray(store, store->sparse_types.items[i])) {
            drop_stray(store, table, store->sparse_types.items[i]);
        }
    }

    for (uint32_t i = 0; i < store->plan.count; i++) {
        const ash__part *part = &store->plan.items[i];
        if (part->type->set.sheet.local) {
            continue;
        }

        if (part->type->sparse || part->type->buffer) {
            rewrite_by_entity(store, table, part);
        } else if (part->type->size > 0) {
            rewrite_column(table, part);
        }
    }
    ash__remember_sources(store, table);
}

static void activate_silently(ash__table *table) {
    if (table->sheet.count == 0 || (table->inactive_count == 0 && table->untold.end == 0)) {
        return;
    }

    for (uint32_t number = ASH__INACTIVE_COLUMN; number <= ASH__TOLD_COLUMN; number++) {
        ash__column *column = &table->columns[number];
        memset(column->data, 0, ash__column_bytes(column, table->sheet.count));
        ash__stamp_whole(&table->sheet, column);
    }
    table->inactive_count = 0;
    table->active_rows_valid = false;
}

ash_status ash__reset_group(ash__store *store, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count) {
    if (!ash__group_row_of(store, group)) {
        return ASH_STALE;
    }
    if (store->guessing) {
        return ASH_OK;
    }

    reset_job job = {store, group, 0, 0};
    ash__table *table;
    ash__begin_removals(store);
    for (uint32_t i = 0; i < spawn_count; i++) {
        job.total_rows += spawns[i].count;
        ASH_TRY(plan_again(&job, &spawns[i], &table));
        if (table && !reserve_for_reset(&job, table)) {
            return ASH_NO_MEMORY;
        }
    }

    for (uint32_t i = 0; i < spawn_count; i++) {
        if (plan_again(&job, &spawns[i], &table) == ASH_OK && table) {
            rewrite_table(store, table);
        }
    }

    const uint32_t index = (uint32_t)group.bits;
    const ash__table_list *tables = &store->group_caches.items[index].tables;
    for (uint32_t i = 0; i < tables->count; i++) {
        activate_silently(tables->items[i]);
    }

    ash__group_rows(store)[index].reset_untold = true;
    ash__group_changed(store, index);
    store->revealed_at = store->book.now;
    return ASH_OK;
}

ash_status ash_group_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                           uint32_t spawn_count) {
    return world->deferrals ? ash__queue_reset(world, group, spawns, spawn_count)
                            : ash__reset_group(world->store, group, spawns, spawn_count);
}
