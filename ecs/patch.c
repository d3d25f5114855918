/* patch.c: applying a recording's patch, whose layout frames.c draws. Its pages are read aside and
 * exchanged with the world's, and exchanged again if the world is then unsound. The world was sound
 * before, so of what load.c checks, only what those pages could break is checked here. */
#include "patch.h"

#include "despawn.h"
#include "error.h"
#include "load.h"
#include "lookup.h"
#include "save.h"

/* A storage that the patch changes. */
typedef struct patched_part {
    ash__storage *storage; /* NULL for one that this world does not keep. */
    ash__type *type;       /* Of a sparse component's members. */
    uint32_t count;        /* Of the rows that are aside. */
} patched_part;

/* One page of one column. Rows aside that are past the count start out as zero. */
typedef struct patched_page {
    uint32_t part;
    uint32_t column;
    ash__row_range rows;
    size_t offset; /* In `aside`. */
} patched_page;

typedef struct patcher {
    ash__file *file;
    ash__store *store;

    ash__layout_list layouts;
    ASH_LIST(const ash__saved_layout *) columns; /* Of the part being read, those with values. */
    ash__type_list types;                        /* Of the table being read. */

    /* What is aside: the new state at first, and the old one after the exchange. */
    ash__globals globals;
    ASH_LIST(patched_part) parts;
    ASH_LIST(patched_page) pages;
    ash_bytes aside;
    ash__map storages; /* Those that have a part. */

    ash__map old_records; /* Of the entity slots that changed. */
    ash__entity_list despawned;
    uint32_t living;
    uint32_t unplaced;
    uint32_t reused; /* Slots that changed, and were free. */
} patcher;

#define misfit(self, ...) (ash__describe_file((self)->file, __VA_ARGS__), (ash_status)ASH_DESYNC)

static ash__storage *storage_of(const patcher *self, const patched_page *at) {
    return self->parts.items[at->part].storage;
}

static ash__row_range rows_below(const patched_page *at, uint32_t count) {
    return (ash__row_range){at->rows.first, ASH_MAX(at->rows.first, ASH_MIN(at->rows.end, count))};
}

/* The page's rows in the world, if it holds the entities of a storage with that owner. */
static ash__row_range entity_rows(const patcher *self, const patched_page *at, ash__owner owner) {
    const ash__storage *storage = storage_of(self, at);
    return rows_below(at, storage->owner == owner && at->column == 0 ? storage->count : 0);
}

/* ---- Reading ---- */

/* Returns room for a page of the last part, or NULL. */
static unsigned char *set_page_aside(patcher *self, uint32_t number, uint32_t first_row) {
    const patched_part *last = &self->parts.items[self->parts.count - 1];
    const uint32_t end =
        ASH_MIN(first_row + ASH__PAGE_ROWS, ASH_MAX(last->count, last->storage->count));
    const patched_page added = {self->parts.count - 1, number, {first_row, end}, self->aside.size};

    const size_t size = ash__run_bytes(&last->storage->columns[number], added.rows);
    unsigned char *room = ash__put_space(&self->aside, (size + 7) / 8 * 8);
    return room && ash_list_push(ash__allocator(self->store), &self->pages, added)
               ? memset(room, 0, size)
               : NULL;
}

/* With no `room`, it only steps over them. Buffers go straight to blocks of their heap. */
static ash_status read_values(patcher *self, const ash__saved_layout *layout, uint32_t rows,
                              void *room) {
    for (uint32_t row = 0; row < (layout->is_buffer ? rows : 1); row++) {
        const uint32_t count = layout->is_buffer ? ash__take_u32(&self->file->reader) : rows;
        const unsigned char *packed;
        ASH_TRY(ash__take_packed(self->file, layout, count, &packed));
        if (!room) {
            continue;
        }

        void *values = room;
        if (layout->is_buffer) {
            if (!ash__reserve_elements(layout->type->heap, ash__span_capacity(count))) {
                return ash_no_memory(self->file->err);
            }

            ash__buffer_span *span = (ash__buffer_span *)room + row;
            *span = ash__span_make(layout->type, NULL, count);
            values = ash__span_elements(layout->type, span);
        }
        ash__unpack_values(layout, packed, count, values);
    }
    return ASH_OK;
}

/* How a column without values is saved: by the bytes of a row, or as one of these. */
enum { BITS = 0, SLOTS = sizeof(uint32_t) };

/* A slot becomes a handle once the index is in place. */
static ash_status read_plain(patcher *self, size_t row_size, uint32_t rows, unsigned char *room) {
    const size_t size = row_size == BITS ? (rows + 63) / 64 * sizeof(uint64_t) : rows * row_size;
    const unsigned char *saved = ash__take(&self->file->reader, size);
    if (!saved) {
        return ash__bad_file(self->file, "a page runs past the end of its patch");
    }

    for (size_t row = 0; room && row_size == SLOTS && row < rows; row++) {
        memcpy(room + row * sizeof(ash_entity), saved + row * SLOTS, SLOTS);
    }
    if (room && row_size != SLOTS) {
        memcpy(room, saved, size);
    }
    if (room && row_size == BITS && rows % 64) {
        ((uint64_t *)(void *)room)[rows / 64] &= ~(UINT64_MAX << rows % 64);
    }
    return ASH_OK;
}

/* Reads one saved column of the last part: values of `layout`, or else plain rows. A `number` that
 * the storage lacks is stepped over. */
static ash_status read_column(patcher *self, uint32_t number, const ash__saved_layout *layout,
                              size_t row_size) {
    const patched_part *last = &self->parts.items[self->parts.count - 1];
    const bool is_kept = last->storage && number < last->storage->column_count;

    for (uint32_t least = 0;;) {
        const uint32_t index = ash__take_u32(&self->file->reader);
        if (index == ASH__NO_MORE_PAGES) {
            return ASH_OK;
        }
        if (self->file->reader.failed || index < least || index >= ash__pages_for(last->count)) {
            return ash__bad_file(self->file, "a patch has a page out of place");
        }
        least = index + 1;

        const uint32_t first = index * ASH__PAGE_ROWS;
        const uint32_t rows = ASH_MIN(last->count - first, ASH__PAGE_ROWS);
        unsigned char *room = is_kept ? set_page_aside(self, number, first) : NULL;
        if (is_kept && !room) {
            return ash_no_memory(self->file->err);
        }
        ASH_TRY(layout ? read_values(self, layout, rows, room)
                       : read_plain(self, row_size, rows, room));
    }
}

static ash_status begin_part(patcher *self, patched_part added) {
    const ash_allocator *allocator = ash__allocator(self->store);
    if (added.count > ASH_MAX_ENTITIES + 1) {
        return ash__bad_file(self->file, "%u rows are impossible", (unsigned)added.count);
    }
    if (added.storage && ash__map_get(&self->storages, (uintptr_t)added.storage)) {
        return misfit(self, "a table or set is patched twice");
    }

    const bool is_added = ash_list_push(allocator, &self->parts, added) &&
                          (!added.storage || ash__map_put(allocator, &self->storages,
                                                          (uintptr_t)added.storage, self));
    return is_added ? ASH_OK : ash_no_memory(self->file->err);
}

/* Rows that come must have every column, and rows that go are exchanged with zeroes. */
static ash_status end_part(patcher *self) {
    const uint32_t index = self->parts.count - 1;
    ash__storage *storage = self->parts.items[index].storage;
    const uint32_t count = self->parts.items[index].count;
    if (!storage || count == storage->count) {
        return ASH_OK;
    }

    const uint32_t first = ASH_MIN(count, storage->count) / ASH__PAGE_ROWS;
    const uint32_t saved = ash__saved_columns(storage);
    uint64_t given = 0;
    for (uint32_t i = self->pages.count; i-- > 0 && self->pages.items[i].part == index;) {
        given += self->pages.items[i].rows.first >= first * ASH__PAGE_ROWS;
    }
    if (given != (uint64_t)saved * (ash__pages_for(count) - first)) {
        return misfit(self, "it lacks pages for a change from %u rows to %u",
                      (unsigned)storage->count, (unsigned)count);
    }

    bool has_room = storage == &self->store->groups.storage
                        ? ash__reserve_groups(self->store, count)
                        : ash__storage_reserve(storage, count);
    for (uint32_t number = 0; number < storage->column_count; number++) {
        for (uint32_t next = number < saved ? ash__pages_for(count) : first;
             has_room && next < ash__pages_for(ASH_MAX(count, storage->count)); next++) {
            has_room = set_page_aside(self, number, next * ASH__PAGE_ROWS) != NULL;
        }
    }
    return has_room ? ASH_OK : ash_no_memory(self->file->err);
}

/* The index and the groups shrink only in a restore or a load, which is never a patch. */
static ash_status read_slots(patcher *self, ash__storage *storage) {
    const uint32_t count = ash__take_u32(&self->file->reader);
    ASH_TRY(begin_part(self, (patched_part){storage, NULL, count}));
    ASH_TRY(read_column(self, 0, NULL, storage->columns->size));
    return count >= storage->count ? end_part(self)
                                   : misfit(self, "it has fewer entity or group slots");
}

static ash_status add_table_type(patcher *self, const ash__saved_layout *layout) {
    const ash_allocator *allocator = ash__allocator(self->store);
    ash__type *type = layout->type;
    if (type && (type->sparse || ash__place_in(&self->types, type) < self->types.count)) {
        return misfit(self, "a table has %s twice, or that is sparse now", type->component->name);
    }

    const bool is_added =
        (!type || ash_list_push(allocator, &self->types, type)) &&
        (!layout->packed_size || ash_list_push(allocator, &self->columns, layout));
    return is_added ? ASH_OK : ash_no_memory(self->file->err);
}

static ash_status find_patched_table(patcher *self, ash__table **table) {
    ash__store *store = self->store;
    const uint32_t group = ash__take_u32(&self->file->reader);
    uint32_t count;
    ASH_TRY(ash__take_count(self->file, sizeof(uint32_t), "components", &count));

    self->types.count = self->columns.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ash__saved_layout *layout;
        ASH_TRY(ash__take_layout_number(self->file, &self->layouts, &layout));
        ASH_TRY(add_table_type(self, layout));
    }
    if (group >= store->groups.caches.capacity) {
        return misfit(self, "a table is in group %u, which is gone", (unsigned)group);
    }

    const ash_status status = ash__table_for(
        store, ash__archetype_for(store, self->types.items, self->types.count), group, table);
    return status == ASH_OK ? ASH_OK
                            : ash_fail(self->file->err, status, "%s", ash_status_text(status));
}

static ash_status read_table_part(patcher *self) {
    ash__table *table = NULL;
    ASH_TRY(find_patched_table(self, &table));
    ASH_TRY(begin_part(self,
                       (patched_part){&table->storage, NULL, ash__take_u32(&self->file->reader)}));

    for (uint32_t number = 0; number < ASH__FIRST_COMPONENT_COLUMN; number++) {
        ASH_TRY(read_column(self, number, NULL, number == ASH__ENTITY_COLUMN ? SLOTS : BITS));
    }
    for (uint32_t i = 0; i < self->columns.count; i++) {
        const ash__saved_layout *layout = self->columns.items[i];
        const bool is_kept = layout->type && layout->type->size > 0;
        ASH_TRY(read_column(self, is_kept ? ash__column_number(table, layout->type) : UINT32_MAX,
                            layout, 0));
    }
    return end_part(self);
}

/* As in a load, a change log is dropped if nothing in this world listens to it. */
static ash_status read_set_part(patcher *self) {
    const ash__saved_layout *layout;
    ASH_TRY(ash__take_layout_number(self->file, &self->layouts, &layout));
    const uint8_t role = ash__take_u8(&self->file->reader);
    const uint32_t count = ash__take_u32(&self->file->reader);
    if (role >= ASH__SET_ROLES) {
        return ash__bad_file(self->file, "a set is of an unknown kind");
    }

    ash__type *type = layout->type;
    if (type && role == ASH__MEMBERS && !type->sparse) {
        return misfit(self, "%s is no longer sparse", type->component->name);
    }

    ash__storage *storage = type ? ash__storage_in_role(type, (ash__set_role)role) : NULL;
    ASH_TRY(begin_part(self, (patched_part){storage, role == ASH__MEMBERS ? type : NULL, count}));
    ASH_TRY(read_column(self, 0, NULL, sizeof(ash_entity)));

    if (layout->packed_size > 0 &&
        (role == ASH__MEMBERS || (role == ASH__REMOVED && !layout->is_buffer))) {
        ASH_TRY(read_column(self, type && type->size ? ASH__VALUE_COLUMN : UINT32_MAX, layout, 0));
    }
    return end_part(self);
}

static ash_status read_part(patcher *self) {
    switch (ash__take_u8(&self->file->reader)) {
    case ASH__INDEX_PART:
        return read_slots(self, &self->store->index.storage);
    case ASH__GROUPS_PART:
        return read_slots(self, &self->store->groups.storage);
    case ASH__LAYOUT_PART:
        return ash__take_layout(self->file, self->store, &self->layouts);
    case ASH__TABLE_PART:
        return read_table_part(self);
    case ASH__SET_PART:
    case ASH__LOG_PART:
        return read_set_part(self);
    default:
        return ash__bad_file(self->file, "a patch has a part of an unknown kind");
    }
}

/* A log that only presentation reads is in no patch. It is emptied, and its news become
 * corrections. */
static ash_status empty_if_not_state(patcher *self, ash__storage *log) {
    if (log->key != 0 || log->local || log->count == 0) {
        return ASH_OK;
    }

    ASH_TRY(begin_part(self, (patched_part){log, NULL, 0}));
    return end_part(self);
}

static ash_status read_patch(patcher *self) {
    ash__reader *reader = &self->file->reader;
    const void *globals = ash__take(reader, sizeof self->globals);
    if (!globals) {
        return ash__bad_file(self->file, "a patch is cut short");
    }

    memcpy(&self->globals, globals, sizeof self->globals);
    if (self->globals.tick != self->store->globals.tick) {
        return ash__bad_file(self->file, "a patch is for another tick");
    }
    while (reader->at < reader->size) {
        ASH_TRY(read_part(self));
    }

    for (uint32_t i = 0; i < self->store->types.logged.count; i++) {
        ash__change_log *log = self->store->types.logged.items[i]->log;
        ASH_TRY(empty_if_not_state(self, &log->added.storage));
        ASH_TRY(empty_if_not_state(self, &log->removed));
    }
    return ASH_OK;
}

/* ---- Exchanging ---- */

static void exchange(patcher *self) {
    ash__swap(&self->globals, &self->store->globals, sizeof self->globals);

    for (uint32_t i = 0; i < self->pages.count; i++) {
        const patched_page *at = &self->pages.items[i];
        const ash__column *column = &storage_of(self, at)->columns[at->column];
        ash__swap(column->data + ash__column_bytes(column, at->rows.first),
                  self->aside.data + at->offset, ash__run_bytes(column, at->rows));
    }

    for (uint32_t i = 0; i < self->parts.count; i++) {
        patched_part *next = &self->parts.items[i];
        if (next->storage) {
            ash__swap(&next->count, &next->storage->count, sizeof next->count);
        }
    }
}

/* Gives the entities in the patched pages of tables their rows, or takes those away. Returns how
 * many there are. */
static uint32_t place_entities(const patcher *self, bool in_rows) {
    uint32_t count = 0;

    for (uint32_t i = 0; i < self->pages.count; i++) {
        const ash__table *table = (const void *)storage_of(self, &self->pages.items[i]);
        const ash__row_range rows = entity_rows(self, &self->pages.items[i], ASH__TABLE_OWNER);

        for (uint32_t row = rows.first; row < rows.end; row++, count++) {
            ash__place(self->store, ash__table_entities(table)[row],
                       in_rows ? table->id : ASH__UNPLACED_TABLE, in_rows ? row : 0);
        }
    }
    return count;
}

static void undo(patcher *self) {
    exchange(self);
    (void)place_entities(self, true);

    for (uint32_t i = 0; i < self->parts.count; i++) {
        ash__storage *storage = self->parts.items[i].storage;
        if (storage && storage->owner == ASH__SET_OWNER) {
            ash__set_reindex((void *)storage, (ash__row_range){0, storage->count});
        }
    }
}

/* ---- Checking, after the exchange ---- */

/* An entity whose slot changes must have lost its row, and one that is new has yet to get one. */
static ash_status check_slot(patcher *self, uint32_t slot, uint64_t *old, bool is_new) {
    const ash_allocator *allocator = ash__allocator(self->store);
    uint64_t *record = &ash__records(self->store)[slot];
    *old = is_new ? 0 : *old;
    if (*record == ash__record_state(*old)) {
        *record = *old;
        return ASH_OK;
    }

    const bool lived = ash__record_table(*old) != ASH__DEAD_TABLE;
    const bool lives = ash__record_table(*record) != ASH__DEAD_TABLE;
    if (!ash__is_saved_record(*record) || ash__record_table(*old) > ASH__UNPLACED_TABLE) {
        return misfit(self, "entity slot %u is malformed, or still has a row", (unsigned)slot);
    }

    self->living = self->living + lives - lived;
    self->unplaced = self->unplaced + lives - lived;
    self->reused += !lived && !is_new;

    const bool is_noted =
        ash__map_put(allocator, &self->old_records, slot, old) &&
        (!lived || ash_list_push(allocator, &self->despawned, ash__living_handle(*old, slot)));
    return is_noted ? ASH_OK : ash_no_memory(self->file->err);
}

static ash_status check_slots(patcher *self, const patched_page *at) {
    const bool is_index = storage_of(self, at) == &self->store->index.storage;
    uint64_t *old = (void *)(self->aside.data + at->offset);

    for (uint32_t slot = at->rows.first; is_index && slot < at->rows.end; slot++) {
        ASH_TRY(check_slot(self, slot, old++, slot >= self->parts.items[at->part].count));
    }
    return ASH_OK;
}

static const uint64_t *old_record(const patcher *self, uint32_t slot) {
    return slot != 0 ? ash__map_get(&self->old_records, slot) : NULL;
}

/* The list is last in, first out. So the slots that changed were at its front, those that are free
 * now are at its front, and the rest of it need not be walked. */
static bool has_sound_free_list(const patcher *self) {
    const uint64_t *records = ash__records(self->store);
    uint32_t rest = self->globals.free_entity;
    uint32_t steps = 0;

    for (; old_record(self, rest); steps++) {
        rest = ash__record_row(*old_record(self, rest));
    }
    if (steps != self->reused) {
        return false;
    }

    steps = 0;
    for (uint32_t i = self->store->globals.free_entity; i != rest;
         i = ash__record_row(records[i])) {
        if (!old_record(self, i) || ++steps > self->old_records.count ||
            ash__record_table(records[i]) != ASH__DEAD_TABLE ||
            !ash__record_generation(records[i])) {
            return false;
        }
    }
    return true;
}

static ash_status check_rows(patcher *self, const patched_page *at) {
    ash__store *store = self->store;
    const ash__table *table = (const void *)storage_of(self, at);
    const ash__row_range rows = entity_rows(self, at, ASH__TABLE_OWNER);

    for (uint32_t row = rows.first; row < rows.end; row++, self->unplaced--) {
        ash_entity *entity = &ash__table_entities(table)[row];
        const uint32_t slot = ash__index_of(*entity);
        const uint64_t record = slot < store->index.storage.count ? ash__records(store)[slot] : 0;
        if (ash__record_table(record) != ASH__UNPLACED_TABLE) {
            return misfit(self, "entity %u is dead, or in two rows", (unsigned)slot);
        }

        *entity = ash__living_handle(record, slot);
        ash__place(store, *entity, table->id, row);
    }
    return ASH_OK;
}

/* This finds the members that no page of the patch holds, so it comes before any slot of a set is
 * written. It also makes room to release the host objects. */
static ash_status check_despawned(patcher *self, ash__type *type) {
    for (uint32_t i = 0; type->set.storage.count > 0 && i < self->despawned.count; i++) {
        if (ash__set_find(&type->set, self->despawned.items[i]) == ASH__ABSENT) {
            continue;
        }

        if (!type->set.storage.local) {
            return misfit(self, "%s is on an entity that is gone", type->component->name);
        }
        if (!ash__log_promise(type->log, 1)) {
            return ash_no_memory(self->file->err);
        }
    }
    return ASH_OK;
}

static ash_status check_members(patcher *self, const patched_page *at) {
    const ash__type *type = self->parts.items[at->part].type;
    const bool is_resource = type && (type->component->flags & ASH__RESOURCE_FLAGS);
    const ash__row_range rows = entity_rows(self, at, ASH__SET_OWNER);

    for (uint32_t row = rows.first; row < rows.end; row++) {
        ash__set *set = (void *)storage_of(self, at);
        const ash_entity entity = ash__set_members(set)[row];
        const uint32_t found = ash__set_find(set, entity);
        if (!ash_alive(&self->store->main, entity) || (found != ASH__ABSENT && found != row) ||
            (type && is_resource != (entity.bits == ASH_WORLD.bits))) {
            return misfit(self, "a set has entity %u twice, or cannot hold it",
                          (unsigned)ash__index_of(entity));
        }

        if (!ash__set_reserve(set, 0, &entity, 1)) {
            return ash_no_memory(self->file->err);
        }
        ash__set_point(set, entity, row);
    }
    return ASH_OK;
}

/* Between ticks these logs are short, so they are checked whole. */
static ash_status check_added(patcher *self, ash__type *type) {
    const ash__storage *added = ash__storage_in_role(type, ASH__ADDED);

    for (uint32_t row = 0; added && row < added->count; row++) {
        if (!ash__locate(self->store, ash__entities(added)[row], type).storage) {
            return misfit(self, "%s is noted as added where it is not", type->component->name);
        }
    }
    return ASH_OK;
}

static bool is_patched(const patcher *self, const ash__storage *storage) {
    return ash__map_get(&self->storages, (uintptr_t)storage) != NULL;
}

static bool is_stranded(const ash__store *store, const ash__table *table) {
    return table->storage.count > 0 && (table->group >= store->groups.storage.count ||
                                        !ash__group_rows(store)[table->group].alive);
}

static ash_status check_groups(patcher *self) {
    const ash__store *store = self->store;
    const bool have_changed = is_patched(self, &store->groups.storage) ||
                              store->globals.free_group != self->globals.free_group;
    if (have_changed && ash__check_groups(self->file, store) != ASH_OK) {
        return ASH_DESYNC;
    }

    bool strands = false;
    for (uint32_t i = 0; have_changed && i < store->groups.storage.count; i++) {
        const ash__table_list *tables = &store->groups.caches.items[i].tables;
        for (uint32_t t = 0; !ash__group_rows(store)[i].alive && t < tables->count; t++) {
            strands |= is_stranded(store, tables->items[t]);
        }
    }
    for (uint32_t i = 0; i < self->parts.count; i++) {
        const ash__storage *storage = self->parts.items[i].storage;
        strands |= storage && storage->owner == ASH__TABLE_OWNER &&
                   is_stranded(store, (const void *)storage);
    }
    return strands ? misfit(self, "a table is in a group that is gone") : ASH_OK;
}

static ash_status check_pages(patcher *self,
                              ash_status (*check)(patcher *self, const patched_page *at)) {
    for (uint32_t i = 0; i < self->pages.count; i++) {
        ASH_TRY(check(self, &self->pages.items[i]));
    }
    return ASH_OK;
}

static ash_status check_types(patcher *self, const ash__type_list *types,
                              ash_status (*check)(patcher *self, ash__type *type)) {
    for (uint32_t i = 0; i < types->count; i++) {
        ASH_TRY(check(self, types->items[i]));
    }
    return ASH_OK;
}

static ash_status check_world(patcher *self) {
    ash__store *store = self->store;
    ASH_TRY(check_groups(self));
    ASH_TRY(check_pages(self, check_slots));
    ASH_TRY(check_pages(self, check_rows));
    if (self->unplaced > 0 || self->living != store->globals.entity_count ||
        self->living > store->settings.max_entities) {
        return misfit(self, "an entity is in no table, or their count is wrong or too high");
    }
    if (!has_sound_free_list(self)) {
        return misfit(self, "the list of free entities is broken");
    }

    ash__begin_removals(store);
    ASH_TRY(check_types(self, &store->types.sparse, check_despawned));
    ASH_TRY(check_pages(self, check_members));
    ASH_TRY(check_types(self, &store->types.logged, check_added));
    return !is_patched(self, &store->types.family->set.storage) || ash__families_are_sound(store)
               ? ASH_OK
               : misfit(self, "the links between parents and children are broken");
}

/* ---- The whole ---- */

static void release_host_objects(const patcher *self) {
    for (uint32_t i = 0; i < self->store->types.sparse.count; i++) {
        ash__type *type = self->store->types.sparse.items[i];

        for (uint32_t e = 0; type->set.storage.local && e < self->despawned.count; e++) {
            const uint32_t row = ash__set_find(&type->set, self->despawned.items[e]);
            if (row != ASH__ABSENT) {
                ash__drop_sparse(type, row, ash__newest_checkpoint(&self->store->history));
            }
        }
    }
}

/* Pages change as in a restore, so a cache that need not hear of those can stay. */
static void forget_caches(ash__store *store) {
    for (uint32_t i = 0; i < store->extensions.all.count; i++) {
        const ash__attached *attached = &store->extensions.all.items[i];
        if (attached->extension.restore && attached->extension.forget) {
            attached->extension.forget(&store->main, attached->memory);
        }
    }
}

static ash_status put_in_place(patcher *self) {
    ash__store *store = self->store;
    const uint64_t since = ash__close_version(&store->dirty);

    for (uint32_t i = 0; i < self->pages.count; i++) {
        const patched_page *at = &self->pages.items[i];
        ash__storage *storage = storage_of(self, at);
        ash__stamp(storage, &storage->columns[at->column], at->rows.first);
    }
    if (!ash__reserve_corrections(store, since)) {
        return ash_no_memory(self->file->err);
    }

    ash__correct_for_patch(store, since, -1);
    self->living = store->globals.entity_count;
    self->unplaced = place_entities(self, false);
    exchange(self);

    const ash_status status = check_world(self);
    if (status != ASH_OK) {
        undo(self);
    }
    ash__correct_for_patch(store, since, 1);

    if (status == ASH_OK) {
        ash__rebuild_caches(store, since);
        release_host_objects(self);
        forget_caches(store);
    }
    return status;
}

/* Whether they are the old ones or the new, the buffers that are aside have no row. */
static void release_buffers(const patcher *self, const patched_page *at) {
    const ash__column *column = &storage_of(self, at)->columns[at->column];
    const ash__row_range rows = rows_below(at, self->parts.items[at->part].count);
    const ash__buffer_span *spans = (const void *)(self->aside.data + at->offset);

    for (uint32_t i = 0; column->content == ASH__SPANS && i < rows.end - rows.first; i++) {
        ash__span_release(column->type, &spans[i]);
    }
}

ash_status ash__apply_patch(ash__store *store, ash__file *file) {
    const ash_allocator *allocator = ash__allocator(store);
    patcher self = {.file = file, .store = store, .aside.allocator = *allocator};

    ash_status status = read_patch(&self);
    if (status == ASH_OK) {
        status = put_in_place(&self);
    }

    for (uint32_t i = 0; i < self.pages.count; i++) {
        release_buffers(&self, &self.pages.items[i]);
    }
    ash__finish_growing(&store->dirty);

    ash__layouts_release(allocator, &self.layouts);
    ash_list_release(allocator, &self.columns);
    ash_list_release(allocator, &self.types);
    ash_list_release(allocator, &self.parts);
    ash_list_release(allocator, &self.pages);
    ash_list_release(allocator, &self.despawned);
    ash_bytes_release(&self.aside);
    ash__map_release(allocator, &self.storages);
    ash__map_release(allocator, &self.old_records);
    return status;
}
