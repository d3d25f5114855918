/* save.c: writing saves and recordings. Equal states give equal bytes. Both are little-endian. */
#include "error.h"
#include "format.h"
#include "lookup.h"

/* ---- Saves, version 1 ----
 *
 *     "ASHLARSV", u32 version, u64 size of the whole save
 *     text label, u32 tick rate
 *     u64 tick, u64 seed, u32 first free entity, u32 entities, u32 first free group, u32 frozen
 *     u32 slots;      u64 each: generation << 46 | alive << 26 | next free slot
 *     u32 groups;     u32 generation, u32 next free, u8 alive, parked, notified parked, reset
 * pending u32 components; layout each, by name u32 tables;     u32 group, u32 components, u32 each;
 * u32 rows, u32 slot each; inactive bits and notified bits, in u64 words; each component's values
 *     u32 sets;       u32 component, u8 role, u32 rows, u64 entity each; their values
 *     u32 assets;     asset each, by id
 *     u64 checksum of all the above */

static void put_counted_text(ash_bytes *out, const char *text) {
    ash__put_u32(out, (uint32_t)strlen(text));
    ash__put(out, text, strlen(text));
}

static void put_layout(ash_bytes *out, const ash_component *component) {
    put_counted_text(out, component->name);
    ash__put_u8(out, (component->flags & ASH_BUFFER) != 0);
    ash__put_u32(out, component->field_count);

    for (uint32_t i = 0; i < component->field_count; i++) {
        put_counted_text(out, component->fields[i].name);
        ash__put_u8(out, (uint8_t)component->fields[i].type);
        ash__put_u32(out, component->fields[i].size);
    }
}

static void put_asset_source(ash_bytes *out, const ash_asset_desc *source) {
    put_counted_text(out, source->kind->name);
    put_counted_text(out, source->name);
    ash__put_u64(out, source->options_size);
    ash__put(out, source->options, source->options_size);
    ash__put_u64(out, source->size);
    ash__put(out, source->data, source->size);
}

static void put_packed_values(ash_bytes *out, const ash__type *type, const void *values,
                              size_t count) {
    unsigned char *space = ash__put_space(out, count * type->packed_size);
    if (space) {
        ash__pack_values(type, values, count, space);
    }
}

/* A buffer is written by its content, so that the layout of the heap stays out of the file. */
static void put_column(ash_bytes *out, const ash__column *column, uint32_t count) {
    if (column->content == ASH__VALUES) {
        put_packed_values(out, column->type, column->data, count);
    }

    for (uint32_t row = 0; column->content == ASH__SPANS && row < count; row++) {
        const ash__buffer_span *span = ash__cell(column, row);
        ash__put_u32(out, span->count);
        put_packed_values(out, column->type, ash__span_elements(column->type, span), span->count);
    }
}

/* A count is written before it is known, and filled in afterwards. */
static void fill_in(ash_bytes *out, size_t offset, uint64_t value, size_t size) {
    if (!out->failed) {
        memcpy(out->data + offset, &value, size);
    }
}

/* Records are written without their tables' ids. A reader places each entity as it reads the
 * tables. */
static void put_index(ash_bytes *out, const ash__store *store) {
    ash__put_u32(out, store->index.storage.count);
    unsigned char *space =
        ash__put_space(out, (size_t)store->index.storage.count * sizeof(uint64_t));

    for (uint32_t i = 0; space && i < store->index.storage.count; i++) {
        const uint64_t state = ash__record_state(ash__records(store)[i]);
        memcpy(space + i * sizeof state, &state, sizeof state);
    }

    ash__put_u32(out, store->groups.storage.count);
    ash__put(out, ash__group_rows(store), store->groups.storage.count * sizeof(ash__group_row));
}

/* A component that nothing holds is left out, so registering one does not change a save. */
static bool is_in_use(ash__type *type) {
    for (uint32_t i = 0; i < type->archetypes.count; i++) {
        const ash__table_list *tables = &type->archetypes.items[i]->tables;
        for (uint32_t t = 0; t < tables->count; t++) {
            if (tables->items[t]->storage.count > 0) {
                return true;
            }
        }
    }

    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        if (ash__storage_in_role(type, role) && ash__storage_in_role(type, role)->count > 0) {
            return true;
        }
    }
    return false;
}

/* Lists the components in use by name. A component's number in the save is its place there. */
static void put_layouts(ash_bytes *out, ash__store *store) {
    ash__type_list *used = &store->saver.types;
    used->count = 0;
    for (uint32_t i = 0; i < store->types.all.count; i++) {
        ash__type *type = store->types.all.items[i];
        out->failed |= is_in_use(type) && !ash_list_push(ash__allocator(store), used, type);
    }
    ash_sort(used->items, used->count, sizeof *used->items, ash__compare_types);

    ash__put_u32(out, used->count);
    for (uint32_t i = 0; i < used->count; i++) {
        put_layout(out, used->items[i]->flat);
    }
}

static void put_table(ash_bytes *out, const ash__type_list *used, const ash__table *table) {
    const uint32_t count = table->storage.count;
    ash__put_u32(out, table->group);
    ash__put_u32(out, table->archetype->type_count);
    for (uint32_t i = 0; i < table->archetype->type_count; i++) {
        ash__put_u32(out, (uint32_t)ash_lower_bound(&table->archetype->types[i], used->items,
                                                    used->count, sizeof *used->items,
                                                    ash__compare_types));
    }

    ash__put_u32(out, count);
    unsigned char *slots = ash__put_space(out, (size_t)count * sizeof(uint32_t));
    for (uint32_t row = 0; slots && row < count; row++) {
        const uint32_t index = ash__index_of(ash__table_entities(table)[row]);
        memcpy(slots + row * sizeof index, &index, sizeof index);
    }

    const size_t bit_bytes = (count + 63) / 64 * sizeof(uint64_t);
    ash__put(out, ash__bits_of(table, ASH__INACTIVE_COLUMN), bit_bytes);
    ash__put(out, ash__bits_of(table, ASH__NOTIFIED_COLUMN), bit_bytes);

    for (uint32_t i = ASH__FIRST_COMPONENT_COLUMN; i < table->storage.column_count; i++) {
        put_column(out, &table->columns[i], count);
    }
}

static void put_tables(ash_bytes *out, const ash__store *store) {
    const size_t count_at = out->size;
    uint32_t count = 0;
    ash__put_u32(out, 0);

    for (uint32_t group = 0; group < store->groups.storage.count; group++) {
        const ash__table_list *tables = &store->groups.caches.items[group].tables;
        for (uint32_t i = 0; i < tables->count; i++) {
            if (tables->items[i]->storage.count > 0) {
                put_table(out, &store->saver.types, tables->items[i]);
                count++;
            }
        }
    }
    fill_in(out, count_at, count, sizeof count);
}

/* Every set's members come before any change log, which a reader relies on. */
static void put_sets(ash_bytes *out, const ash__store *store) {
    const size_t count_at = out->size;
    uint32_t count = 0;
    ash__put_u32(out, 0);

    for (ash__set_role role = ASH__MEMBERS; role < ASH__SET_ROLES; role++) {
        for (uint32_t i = 0; i < store->saver.types.count; i++) {
            const ash__storage *storage = ash__storage_in_role(store->saver.types.items[i], role);
            if (!storage || storage->count == 0) {
                continue;
            }

            ash__put_u32(out, i);
            ash__put_u8(out, (uint8_t)role);
            ash__put_u32(out, storage->count);
            ash__put(out, ash__entities(storage), storage->count * sizeof(ash_entity));
            if (storage->column_count > ASH__VALUE_COLUMN) {
                put_column(out, &storage->columns[ASH__VALUE_COLUMN], storage->count);
            }
            count++;
        }
    }
    fill_in(out, count_at, count, sizeof count);
}

static void put_assets(ash_bytes *out, ash__store *store) {
    ash__mark_named_assets(store);
    out->failed |= !ash__list_marked_assets(store);

    ash__put_u32(out, store->assets.marked.count);
    for (uint32_t i = 0; i < store->assets.marked.count; i++) {
        put_asset_source(out, &store->assets.marked.items[i]->source);
    }
}

void ash__put_save(ash_bytes *out, ash__store *store, const char *label) {
    const size_t start = out->size;
    ash__put(out, ASH__SAVE_MAGIC, ASH__MAGIC_SIZE);
    ash__put_u32(out, ASH__SAVE_VERSION);
    const size_t size_at = out->size;
    ash__put_u64(out, 0);

    put_counted_text(out, label ? label : "");
    ash__put_u32(out, store->settings.tick_rate);
    ash__put(out, &store->globals, sizeof store->globals);
    put_index(out, store);
    put_layouts(out, store);
    put_tables(out, store);
    put_sets(out, store);
    put_assets(out, store);

    fill_in(out, size_at, out->size - start + sizeof(uint64_t), sizeof(uint64_t));
    if (!out->failed) {
        ash__put_u64(out, ash__hash_bytes(0, out->data + start, out->size - start));
    }
}

static ash_status check_save_desc(const ash_save_desc *desc, ash_error *err) {
    if (!desc->sink.put) {
        return ash_fail(err, ASH_INVALID, "there is no sink to write to");
    }
    if (desc->label && strlen(desc->label) > ASH_MAX_LABEL) {
        return ash_fail(err, ASH_LIMIT, "a label is at most %d bytes", ASH_MAX_LABEL);
    }
    return ASH_OK;
}

ash_status ash_save(ash_world *world, const ash_save_desc *desc, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_save", err));
    ASH_TRY(check_save_desc(desc, err));
    if (world->store->ticker.broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be saved");
    }

    ash_bytes bytes = {.allocator = world->store->settings.allocator};
    ash__put_save(&bytes, world->store, desc->label);

    const ash_status status = ash__drain(&bytes, desc->sink, err);
    ash_bytes_release(&bytes);
    return status;
}

/* ---- Recordings, version 2 ----
 *
 *     "ASHLARRC", u32 version, then records:
 *         u8 kind, u64 size, u32 check of those two; the content; u64 checksum of the content
 *
 *     'R' release       the ASH_VERSION that wrote it. Version 1, which is release 1.0's, has none.
 *     'K' key frame     u64 hash, a save. One comes before all that follow, and holds the label.
 *     'D' direct frame  the same, after the host changed, restored or loaded the world
 *     'L' layout        of an input type; they are numbered from 0
 *     'A' asset         one that an input names
 *     'T' tick          u64 hash after it, u32 inputs; u32 layout, u32 player and value each
 *     'E' end           nothing
 *
 * The sink gets whole records, so whatever prefix survives a crash plays up to its last tick. */

enum { DEFAULT_KEY_FRAME_TICKS = 600 };

struct ash__recorder {
    ash_sink sink;
    uint32_t key_frame_ticks;
    uint64_t key_frame_tick;
    uint64_t last_hash;
    ash_bytes out;
    ash__type_list input_types;
    ash__map written_assets;
    ash_save_info info;
    ash_error failure;
};

/* Returns the offset of the content, for end_record to fill in the head before it. */
static size_t begin_record(ash_bytes *out, uint8_t kind) {
    ash__put_u8(out, kind);
    ash__put_space(out, ASH__RECORD_HEAD_SIZE - 1);
    return out->size;
}

static void end_record(ash_bytes *out, size_t content) {
    if (out->failed) {
        return;
    }

    unsigned char *head = out->data + content - ASH__RECORD_HEAD_SIZE;
    const uint64_t size = out->size - content;
    memcpy(head + 1, &size, sizeof size);

    const uint32_t check = (uint32_t)ash__hash_bytes(0, head, 1 + sizeof size);
    memcpy(head + 1 + sizeof size, &check, sizeof check);
    ash__put_u64(out, ash__hash_bytes(0, out->data + content, (size_t)size));
}

/* A frame is a whole save, so playing can start at any of them. */
static void put_frame(ash__recorder *recorder, ash__store *store, uint8_t kind) {
    const size_t content = begin_record(&recorder->out, kind);

    /* As a reader sees it: a frame from outside the timeline starts a new one. */
    if (store->globals.tick < recorder->info.tick ||
        store->globals.tick > recorder->info.end_tick) {
        recorder->info.tick = store->globals.tick;
    }

    recorder->last_hash = ash__hash_state(store);
    recorder->key_frame_tick = recorder->info.end_tick = store->globals.tick;

    ash__put_u64(&recorder->out, recorder->last_hash);
    ash__put_save(&recorder->out, store, recorder->info.label);
    end_record(&recorder->out, content);
}

/* After a failure nothing more is written, so that what was written still plays. */
static void send_records(ash__recorder *recorder) {
    (void)ash__drain(&recorder->out, recorder->sink, &recorder->failure);
}

/* Returns the number of the input type's layout, and writes that the first time. */
static uint32_t layout_number(ash__recorder *recorder, const ash_allocator *allocator,
                              ash__type *type) {
    for (uint32_t i = 0; i < recorder->input_types.count; i++) {
        if (recorder->input_types.items[i] == type) {
            return i;
        }
    }

    const size_t content = begin_record(&recorder->out, ASH__LAYOUT);
    put_layout(&recorder->out, type->flat);
    end_record(&recorder->out, content);

    recorder->out.failed |= !ash_list_push(allocator, &recorder->input_types, type);
    return recorder->input_types.count - 1;
}

/* Writes the layouts and assets that this tick's inputs are the first to need. */
static void put_what_inputs_need(ash__recorder *recorder, ash__store *store) {
    bool names_assets = false;

    for (uint32_t i = 0; i < store->inputs.all.count; i++) {
        ash__type *type = ash__type_of(store, store->inputs.all.items[i].type);
        layout_number(recorder, ash__allocator(store), type);
        if (type->has_assets && !names_assets) {
            ash__unmark_assets(store);
            names_assets = true;
        }
        ash__mark_assets_in(store, type, store->inputs.all.items[i].value, 1);
    }

    recorder->out.failed |= names_assets && !ash__list_marked_assets(store);
    for (uint32_t i = 0; names_assets && i < store->assets.marked.count; i++) {
        const ash__asset *asset = store->assets.marked.items[i];
        if (!ash__map_get(&recorder->written_assets, asset->id.bits)) {
            const size_t content = begin_record(&recorder->out, ASH__ASSET);
            put_asset_source(&recorder->out, &asset->source);
            end_record(&recorder->out, content);
            recorder->out.failed |= !ash__map_put(ash__allocator(store), &recorder->written_assets,
                                                  asset->id.bits, recorder);
        }
    }
}

/* A hash that is not the last tick's shows that the host changed the world in between. */
void ash__record_before_tick(ash__store *store) {
    ash__recorder *recorder = store->saver.recorder;
    if (recorder->failure.status != ASH_OK) {
        return;
    }

    if (ash__hash_state(store) != recorder->last_hash) {
        recorder->info.direct_changes++;
        put_frame(recorder, store, ASH__DIRECT_FRAME);
    } else if (store->globals.tick - recorder->key_frame_tick >= recorder->key_frame_ticks) {
        put_frame(recorder, store, ASH__KEY_FRAME);
    }
    put_what_inputs_need(recorder, store);
}

void ash__record_after_tick(ash__store *store) {
    ash__recorder *recorder = store->saver.recorder;
    if (recorder->failure.status != ASH_OK) {
        return;
    }

    ash_bytes *out = &recorder->out;
    const size_t content = begin_record(out, ASH__TICK);
    recorder->last_hash = ash__hash_state(store);
    recorder->info.end_tick = store->globals.tick;
    ash__put_u64(out, recorder->last_hash);
    ash__put_u32(out, store->inputs.all.count);

    for (uint32_t i = 0; i < store->inputs.all.count; i++) {
        const ash_input *input = &store->inputs.all.items[i];
        ash__type *type = ash__type_of(store, input->type);
        ash__put_u32(out, layout_number(recorder, ash__allocator(store), type));
        ash__put_u32(out, input->player);
        put_packed_values(out, type, input->value, 1);
    }

    end_record(out, content);
    send_records(recorder);
}

static void destroy_recording(ash__store *store) {
    ash__recorder *recorder = store->saver.recorder;
    ash_bytes_release(&recorder->out);
    ash_list_release(ash__allocator(store), &recorder->input_types);
    ash__map_release(ash__allocator(store), &recorder->written_assets);
    ash_release(ash__allocator(store), recorder, 1, sizeof *recorder);
    store->saver.recorder = NULL;
}

static ash_status finish_with(ash__store *store, ash_error *err) {
    const ash_error failure = store->saver.recorder->failure;
    destroy_recording(store);
    return failure.status == ASH_OK
               ? ASH_OK
               : ash_fail(err, failure.status, "recording: %s", failure.message);
}

ash_status ash_record_start(ash_world *world, const ash_save_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_record_start", err));
    ASH_TRY(check_save_desc(desc, err));
    if (store->saver.recorder) {
        return ash_fail(err, ASH_INVALID, "the world is being recorded already");
    }
    if (store->ticker.broken) {
        return ash_fail(err, ASH_INVALID, "the last tick failed halfway, so it cannot be recorded");
    }

    ash__recorder *recorder = ash_obtain(ash__allocator(store), 1, sizeof *recorder);
    if (!recorder) {
        return ash_no_memory(err);
    }

    recorder->sink = desc->sink;
    recorder->key_frame_ticks =
        desc->key_frame_ticks ? desc->key_frame_ticks : DEFAULT_KEY_FRAME_TICKS;
    recorder->out.allocator = store->settings.allocator;
    recorder->info.is_recording = true;
    recorder->info.tick_rate = store->settings.tick_rate;
    if (desc->label) {
        memcpy(recorder->info.label, desc->label, strlen(desc->label));
    }
    store->saver.recorder = recorder;

    ash__put(&recorder->out, ASH__RECORDING_MAGIC, ASH__MAGIC_SIZE);
    ash__put_u32(&recorder->out, ASH__RECORDING_VERSION);

    const size_t release = begin_record(&recorder->out, ASH__RELEASE);
    ash__put(&recorder->out, ASH_VERSION, strlen(ASH_VERSION));
    end_record(&recorder->out, release);

    put_frame(recorder, store, ASH__KEY_FRAME);
    send_records(recorder);
    return recorder->failure.status == ASH_OK ? ASH_OK : finish_with(store, err);
}

ash_status ash_record_stop(ash_world *world, ash_save_info *info, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_record_stop", err));
    if (!store->saver.recorder) {
        return ash_fail(err, ASH_INVALID, "the world is not being recorded");
    }

    ash__recorder *recorder = store->saver.recorder;
    if (recorder->failure.status == ASH_OK) {
        end_record(&recorder->out, begin_record(&recorder->out, ASH__END));
        send_records(recorder);
    }
    if (info) {
        *info = recorder->info;
    }
    return finish_with(store, err);
}

void ash__saver_release(ash__store *store) {
    if (store->saver.recorder) {
        destroy_recording(store);
    }
    ash_list_release(ash__allocator(store), &store->saver.types);
}
