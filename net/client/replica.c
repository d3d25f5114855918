/* replica.c: applies the server's updates to a client's world. An update from an older look than
 * one already applied is dropped and never acknowledged, so no field goes back in time. */
#include "net/client/state.h"

/* Names every asset that the server has offered, so that ash_compact keeps them. */
typedef struct ash__kept_asset {
    ash_asset asset;
} ash__kept_asset;

static const ash_field kept_asset_fields[] = {ASH_FIELD(ash__kept_asset, asset)};
static const ash_component kept_asset = {
    .name = "ash_kept_asset",
    .size = sizeof(ash__kept_asset),
    .align = _Alignof(ash__kept_asset),
    .flags = ASH_RESOURCE | ASH_BUFFER,
    .fields = kept_asset_fields,
    .field_count = 1,
};

static ash_status check_store(ash_status status, const char *what, ash_error *err) {
    if (status == ASH_OK) {
        return ASH_OK;
    }
    return ash_fail(err, status, "cannot apply the server's %s: %s", what, ash_status_text(status));
}

/* ---- Handles ---- */

static ash__copy *find_copy(const ash__replica *replica, uint32_t index) {
    return ash__map_get(&replica->by_index, (uint64_t)index + 1);
}

static uint64_t from_wire(const void *replica, uint64_t id) {
    const ash__copy *copy = find_copy(replica, (uint32_t)id);
    return copy && copy->record.live && copy->record.entity.bits == id ? copy->local.bits : 0;
}

static uint64_t to_wire(const void *replica, uint64_t local) {
    const ash__copy *copy = ash__map_get(&((const ash__replica *)replica)->by_local, local);
    return copy ? copy->record.entity.bits : 0;
}

static ash_entity original_of(void *replica, ash_entity local) {
    return (ash_entity){to_wire(replica, local.bits)};
}

static ash__copy *add_copy(ash_client *client, uint32_t index) {
    const ash_allocator *allocator = client->schema.allocator;
    ash__copy *copy = find_copy(&client->replica, index);
    if (copy) {
        return copy;
    }

    copy = ash_obtain(allocator, 1, sizeof *copy);
    if (copy && !ash__map_put(allocator, &client->replica.by_index, (uint64_t)index + 1, copy)) {
        ash_release(allocator, copy, 1, sizeof *copy);
        return NULL;
    }
    return copy;
}

/* ---- Writing to the world ---- */

/* Returns the entity's elements of the kind, made as many as the part has. */
static ash_status make_room(ash_world *world, ash_entity entity, const ash__kind *kind,
                            uint32_t count, unsigned char **values) {
    const ash_component *type = kind->component;
    if (!ash_has_id(world, entity, type)) {
        ASH_TRY(ash_set_id(world, entity, type, NULL));
    }

    if (kind->is_buffer) {
        uint32_t held;
        (void)ash_buffer_get_id(world, entity, type, &held);
        const uint32_t common = ASH_MIN(held, count);
        if (held != count) {
            ASH_TRY(ash_buffer_splice_id(world, entity, type, common, held - common, NULL,
                                         count - common));
        }
    }

    if (count > 0) {
        *values = kind->is_buffer ? ash_buffer_edit_id(world, entity, type, NULL)
                                  : ash_edit_id(world, entity, type);
    }
    return count > 0 && !*values ? ASH_FROZEN : ASH_OK;
}

static ash_status write_part(ash_client *client, ash__copy *copy, const ash__part *part,
                             ash_error *err) {
    ash_world *world = client->schema.world;
    const ash__kind *kind = &client->schema.kinds.items[part->kind];
    const ash_component *type = kind->component;
    const bool held = ash_has_id(world, copy->local, type);
    if (held != part->present) {
        ash__drift_doubt(client, copy);
    }
    if (!part->present) {
        return check_store(held ? ash_remove_id(world, copy->local, type) : ASH_OK, type->name,
                           err);
    }

    unsigned char *values = NULL;
    ASH_TRY(
        check_store(make_room(world, copy->local, kind, part->count, &values), type->name, err));
    for (size_t i = 0; i < part->count; i++) {
        ash__image_unpack(type, part->images + i * type->size, client->end.from_wire,
                          values + i * type->size);
    }
    return ASH_OK;
}

static ash_status write_active(ash_client *client, ash__copy *copy, ash_error *err) {
    ash_world *world = client->schema.world;
    const bool active = !copy->record.inactive;
    if (copy->local.bits == ASH_WORLD.bits || ash_active(world, copy->local) == active) {
        return ASH_OK;
    }

    ash__drift_doubt(client, copy);
    return check_store(ash_set_active(world, copy->local, active), "active bit", err);
}

static ash_status write_rows(ash_client *client, ash__copy *copy, ash_error *err) {
    const ash__schema *schema = &client->schema;
    if (copy->record.rows.count == 0) {
        return ASH_OK;
    }
    ASH_TRY(ash__rows_apply(schema, &copy->record.rows, copy->local, err));
    ash__drift_doubt(client, copy);

    ash_query rows;
    const uint32_t index = (uint32_t)ash__schema_group(schema, copy->local, &rows).bits;
    return ash__map_put(schema->allocator, &client->replica.by_group, index, copy)
               ? ASH_OK
               : ash_no_memory(err);
}

/* Writes whatever differs, but for the rows. */
static ash_status write_whole(ash_client *client, ash__copy *copy, ash_error *err) {
    ash_world *world = client->schema.world;
    ash__drift_doubt(client, copy);

    for (uint32_t kind = 0; kind < client->schema.kinds.count; kind++) {
        const ash__part absent = {.kind = kind};
        const ash__part *part = ash__record_find(&copy->record, kind);
        if (ash__drift_in_kind(client, copy, kind)) {
            ASH_TRY(write_part(client, copy, part ? part : &absent, err));
        }
    }

    const bool predicted = copy->record.predictor != 0;
    if (predicted != ash_has(world, copy->local, ash_predicted)) {
        ASH_TRY(check_store(predicted ? ash_add(world, copy->local, ash_predicted)
                                      : ash_remove(world, copy->local, ash_predicted),
                            "prediction", err));
    }
    return write_active(client, copy, err);
}

static bool is_lost(const ash_client *client, const ash__copy *copy) {
    return !ash_alive(client->schema.world, copy->local);
}

ash_status ash__replica_relink(ash_client *client, ash_error *err) {
    ash__replica *replica = &client->replica;

    for (uint32_t i = 0; replica->needs_relink && i < replica->linking.count; i++) {
        ash__copy *copy = replica->linking.items[i];
        const ash__record *record = &copy->record;
        if (!record->live || is_lost(client, copy)) {
            continue;
        }

        /* A predicted one is ahead of its copy, and is linked at its next correction. */
        if (record->predictor != 0) {
            client->prediction.moved = true;
            continue;
        }
        for (uint32_t k = 0; k < record->parts.count; k++) {
            const ash__part *part = &record->parts.items[k];
            if (part->present && client->schema.kinds.items[part->kind].names_entities) {
                ASH_TRY(write_part(client, copy, part, err));
            }
        }
    }

    replica->needs_relink = false;
    return ASH_OK;
}

/* ---- Coming and going ---- */

typedef enum moment { APPLIED, VANISHING } moment;

static ash_status tell_adapters(ash_client *client, ash_entity entity, moment when,
                                ash_error *err) {
    for (uint32_t i = 0; i < client->end.entered && ash_alive(client->schema.world, entity); i++) {
        const ash_adapter *adapter = &client->schema.protocol.adapters[i];
        ash_status (*const hook)(ash_channel *, ash_entity, ash_error *) =
            when == APPLIED ? adapter->applied : adapter->vanishing;

        if (hook) {
            ASH_TRY(
                ash__check_hook(adapter, hook(&client->end.channels[i].shown, entity, err), err));
        }
    }
    return ASH_OK;
}

static ash_status remove_entity(ash_client *client, ash_entity entity, ash_error *err) {
    ash_world *world = client->schema.world;
    ASH_TRY(tell_adapters(client, entity, VANISHING, err));
    return check_store(ash_alive(world, entity) ? ash_despawn(world, entity) : ASH_OK, "despawn",
                       err);
}

/* A despawn takes the children with it, and one that is the server's may live on there. */
static ash_status spare_children(ash_client *client, ash_entity parent, ash_error *err) {
    ash_world *world = client->schema.world;
    const ash_family *family = ash_get(world, parent, ash_family);

    for (ash_entity child = family ? family->first_child : ASH_NO_ENTITY, next; child.bits;
         child = next) {
        next = ash_get(world, child, ash_family)->next_sibling;
        if (to_wire(&client->replica, child.bits)) {
            ASH_TRY(check_store(ash_set_parent(world, child, ASH_NO_ENTITY), "despawn", err));
        }
    }
    return ASH_OK;
}

static ash_status vanish(ash_client *client, ash__copy *copy, ash_error *err) {
    if (!copy->record.live) {
        return ASH_OK;
    }
    ASH_TRY(spare_children(client, copy->local, err));
    ASH_TRY(remove_entity(client, copy->local, err));

    client->prediction.is_fresh |= copy->record.predictor != 0;
    ash__map_remove(&client->replica.by_local, copy->local.bits);
    copy->record.live = false;
    copy->record.predictor = 0;
    for (uint32_t i = 0; i < copy->record.parts.count; i++) {
        ash__history_clear(&copy->record.parts.items[i]);
    }
    return ASH_OK;
}

/* Spawns the entity in its final table. Its values follow once all that they may name exists. */
static ash_status appear(ash_client *client, ash__copy *copy, ash_error *err) {
    const ash__schema *schema = &client->schema;
    ash__replica *replica = &client->replica;
    if (!ash_list_reserve(schema->allocator, &replica->values, copy->record.parts.count)) {
        return ash_no_memory(err);
    }

    if (copy->record.live) {
        ash__map_remove(&replica->by_local, copy->local.bits);
    }

    replica->values.count = 0;
    for (uint32_t i = 0; i < copy->record.parts.count; i++) {
        const ash__part *part = &copy->record.parts.items[i];
        if (part->present) {
            replica->values.items[replica->values.count++] =
                (ash_value){.component = schema->kinds.items[part->kind].component};
        }
    }

    const ash_spawn_desc desc = {.values = {replica->values.items, replica->values.count},
                                 .count = 1};
    ASH_TRY(check_store(ash_spawn_many(schema->world, &desc, &copy->local), "spawn", err));
    if (!ash__map_put(schema->allocator, &replica->by_local, copy->local.bits, copy)) {
        return ash_no_memory(err);
    }

    copy->record.live = true;
    replica->needs_relink = true;
    return ASH_OK;
}

static bool lacks_a_part(const ash_client *client, const ash__copy *copy) {
    const ash__schema *schema = &client->schema;

    for (uint32_t i = 0; i < copy->record.parts.count; i++) {
        const ash__part *part = &copy->record.parts.items[i];
        if (part->present &&
            !ash_has_id(schema->world, copy->local, schema->kinds.items[part->kind].component)) {
            return true;
        }
    }
    return false;
}

ash_status ash__replica_restore(ash_client *client, ash__copy *copy, ash_error *err) {
    const bool gains = is_lost(client, copy) || lacks_a_part(client, copy);
    if (is_lost(client, copy)) {
        ASH_TRY(appear(client, copy, err));
    }

    ASH_TRY(write_whole(client, copy, err));
    if (gains) {
        ASH_TRY(tell_adapters(client, copy->local, APPLIED, err));
    }
    return write_rows(client, copy, err);
}

/* ---- Reading an update ---- */

static ash_status take_whole_header(ash_client *client, ash_bit_reader *reader, ash__copy *copy,
                                    uint32_t index, ash_error *err) {
    ash__record *record = &copy->record;
    const uint64_t id = index | (uint64_t)ash__take_below(reader, 1, UINT64_C(1) << 32) << 32;
    const bool predicted = ash__take_flag(reader);

    const bool is_world = index == (uint32_t)ASH_WORLD.bits;
    reader->failed |= is_world && (id != ASH_WORLD.bits || predicted);
    if (reader->failed) {
        return ASH_OK;
    }

    if (record->entity.bits != id) {
        ASH_TRY(vanish(client, copy, err));
    }
    if (!record->live || (record->predictor != 0) != predicted) {
        client->prediction.is_fresh |= predicted || record->predictor != 0;
        record->born = client->replica.messages;
    }

    /* What does not come again has gone. */
    for (uint32_t i = 0; i < record->parts.count; i++) {
        record->parts.items[i].version = client->replica.messages;
    }
    ash__record_empty(record);
    record->entity.bits = id;
    record->predictor = predicted;
    return ASH_OK;
}

/* Resources are ASH_WORLD's alone, and it has nothing else. */
static bool parts_belong(const ash__schema *schema, const ash__record *record) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const uint64_t flags = schema->kinds.items[record->parts.items[i].kind].component->flags;
        if (((flags & (ASH_RESOURCE | ASH_RULE)) != 0) != (record->entity.bits == ASH_WORLD.bits)) {
            return false;
        }
    }
    return true;
}

static ash_status take_record(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash__replica *replica = &client->replica;
    const uint32_t index = ash__take_below(reader, ASH__INDEX_ORDER, ASH_MAX_ENTITIES + 2);
    const uint64_t form = ash_take_bits(reader, 2);
    ash__copy *copy = find_copy(replica, index);

    /* No entity comes twice in a message. */
    reader->failed |= form > ASH__GONE || (copy && copy->record.version == replica->messages) ||
                      (form == ASH__CHANGES && !(copy && copy->record.live)) ||
                      (form == ASH__GONE && index == (uint32_t)ASH_WORLD.bits);
    if (reader->failed) {
        return ASH_OK;
    }
    if (form == ASH__GONE) {
        return copy ? vanish(client, copy, err) : ASH_OK;
    }

    copy = add_copy(client, index);
    if (!copy || !ash_list_push(client->schema.allocator, &replica->touched, copy)) {
        return ash_no_memory(err);
    }
    if (form == ASH__WHOLE) {
        ASH_TRY(take_whole_header(client, reader, copy, index, err));
    }
    ASH_TRY(ash__record_take(reader, &client->schema, &copy->record, replica->messages, err));

    reader->failed |= !parts_belong(&client->schema, &copy->record);
    return reader->failed || copy->record.live ? ASH_OK : appear(client, copy, err);
}

/* ---- Applying it ---- */

static ash_status note_links(ash_client *client, ash__copy *copy, ash_error *err) {
    if (!copy->is_linking &&
        !ash_list_push(client->schema.allocator, &client->replica.linking, copy)) {
        return ash_no_memory(err);
    }
    copy->is_linking = true;
    return ASH_OK;
}

static ash_status apply_copy(ash_client *client, ash__copy *copy, uint64_t tick, ash_error *err) {
    const ash__schema *schema = &client->schema;
    const uint32_t message = client->replica.messages;
    ash__record *record = &copy->record;

    /* It is new, or has begun or ceased to be predicted. */
    const bool afresh = record->born == message;
    if (afresh) {
        ASH_TRY(write_whole(client, copy, err));
    }

    for (uint32_t i = 0; i < record->parts.count; i++) {
        ash__part *part = &record->parts.items[i];
        if (part->present && schema->kinds.items[part->kind].names_entities) {
            ASH_TRY(note_links(client, copy, err));
        }
        if (part->version == message && record->predictor == 0) {
            ASH_TRY(afresh ? ASH_OK : write_part(client, copy, part, err));
            ASH_TRY(ash__history_add(client, copy, part, tick, err));
        }
    }

    if (record->predictor == 0) {
        return write_active(client, copy, err);
    }

    /* A predicted entity takes its news in a correction, once a poll. */
    client->prediction.has_news = true;
    client->prediction.news_tick = tick;
    return ASH_OK;
}

/* Adapters hear of none until all have their values, as a hook may look at any of them. */
static ash_status apply_touched(ash_client *client, uint64_t tick, ash_error *err) {
    const ash__replica *replica = &client->replica;
    for (uint32_t i = 0; i < replica->touched.count; i++) {
        ash__copy *copy = replica->touched.items[i];
        if (is_lost(client, copy)) {
            copy->record.born = replica->messages;
            ASH_TRY(appear(client, copy, err));
        }
    }
    for (uint32_t i = 0; i < replica->touched.count; i++) {
        ASH_TRY(apply_copy(client, replica->touched.items[i], tick, err));
    }

    for (uint32_t i = 0; i < replica->touched.count; i++) {
        ash__copy *copy = replica->touched.items[i];
        const ash__record *record = &copy->record;
        ASH_TRY(tell_adapters(client, copy->local, APPLIED, err));
        if (record->rows.version == replica->messages || record->born == replica->messages) {
            ASH_TRY(write_rows(client, copy, err));
        }
    }
    return ASH_OK;
}

ash_status ash__replica_hear_update(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash__replica *replica = &client->replica;
    const uint64_t number = ash__widen(replica->applied.newest, ash_take_bits(reader, 16));
    const uint32_t place = ash__take_below(reader, 0, ASH_MIN(number, ASH__UPDATE_MESSAGES + 1));
    const uint64_t tick = ash__take_tick(reader);
    if (reader->failed) {
        return ash__check_message(reader, err);
    }
    if (number - place < replica->newest_look || !ash__window_is_new(&replica->applied, number)) {
        return ASH_OK;
    }

    ASH_TRY(ash__prediction_review(client, err));
    client->drift.tenancy->updates++;
    replica->messages++;
    replica->touched.count = 0;
    for (ash__skip_to_byte(reader); !reader->failed && ash__bits_left(reader) > 0;
         ash__skip_to_byte(reader)) {
        ASH_TRY(take_record(client, reader, err));
    }
    ASH_TRY(ash__check_message(reader, err));

    ash__clock_hear(client, tick);
    ASH_TRY(apply_touched(client, tick, err));

    ash__window_mark(&replica->applied, number);
    replica->newest_look = number - place;
    replica->owes_acks = true;
    return ASH_OK;
}

/* ---- Assets ---- */

static ash_status keep_asset(ash_world *world, ash_asset asset, ash_error *err) {
    const ash__kept_asset kept = {asset};
    return check_store(ash_buffer_splice_id(world, ASH_WORLD, &kept_asset, UINT32_MAX, 0, &kept, 1),
                       "asset", err);
}

ash_status ash__replica_hear_offer(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    const ash_asset asset = {ash_take_bits(reader, 64)};
    ASH_TRY(ash__check_message(reader, err));
    ASH_TRY(keep_asset(client->schema.world, asset, err));

    ash_bit_writer writer = ash__end_begin(&client->end, ASH__ANSWER);
    ash_put_bits(&writer, asset.bits, 64);
    ash__put_flag(&writer, !ash_asset_source(client->schema.world, asset));
    return ash__end_send(&client->end, ASH_RELIABLE, err);
}

ash_status ash__replica_hear_asset(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t id = ash_take_bits(reader, 64);
    char kind[ASH_MAX_NAME + 1];
    ash_take_text(reader, kind, sizeof kind);
    const uint64_t options_size = ash_take_number(reader, 4);

    size_t size;
    const unsigned char *bytes = ash__take_rest(reader, &size);
    reader->failed |= options_size > size;
    ASH_TRY(ash__check_message(reader, err));

    const ash_asset_desc desc = {
        .kind = ash_asset_kind_find(world, kind, err),
        .data = bytes + options_size,
        .size = size - (size_t)options_size,
        .options = bytes,
        .options_size = (size_t)options_size,
        .name = "an asset from the server",
    };
    const ash_asset asset = desc.kind ? ash_asset_load(world, &desc, err) : (ash_asset){0};
    if (!asset.bits) {
        return err->status;
    }
    return asset.bits == id ? ASH_OK
                            : ash_fail(err, ASH_BAD_DATA, "an asset's bytes do not match its id");
}

/* ---- Its life ---- */

ash_status ash__replica_begin(ash_client *client, ash_error *err) {
    static const ash__kind kept_assets = {.component = &kept_asset, .is_buffer = true};
    ash_world *world = client->schema.world;
    ash__replica *replica = &client->replica;
    client->end.to_wire = (ash__translator){to_wire, replica};
    client->end.from_wire = (ash__translator){from_wire, replica};

    ash__copy *copy = add_copy(client, (uint32_t)ASH_WORLD.bits);
    if (!copy ||
        !ash__map_put(client->schema.allocator, &replica->by_local, ASH_WORLD.bits, copy)) {
        return ash_no_memory(err);
    }

    /* The first message brings ASH_WORLD, and takes away the resources that the server lacks. */
    copy->local = ASH_WORLD;
    copy->record = (ash__record){.entity = ASH_WORLD, .live = true, .born = 1};
    ASH_TRY(check_store(make_room(world, ASH_WORLD, &kept_assets, 0, NULL), "asset", err));

    const ash_upstream upstream = {original_of, replica, client->info.seed};
    return ash_set_upstream(world, &upstream, err);
}

ash_status ash__replica_sweep(ash_client *client, ash_error *err) {
    ash__map *left_behind = &client->drift.tenancy->left_behind;

    for (uint32_t i = 0; i < left_behind->capacity; i++) {
        const ash_entity entity = {left_behind->slots[i].key};
        if (entity.bits && entity.bits != ASH_WORLD.bits) {
            ASH_TRY(remove_entity(client, entity, err));
        }
    }

    ash__map_release(client->schema.allocator, left_behind);
    return ASH_OK;
}

void ash__replica_release(ash_client *client) {
    const ash__schema *schema = &client->schema;
    ash__replica *replica = &client->replica;

    /* A client that did not get as far as its sweep has no entities of its own to leave. */
    if (replica->by_local.count > 0) {
        (void)ash_set_upstream(schema->world, NULL, NULL);
        if (client->drift.tenancy->left_behind.count == 0) {
            client->drift.tenancy->left_behind = replica->by_local;
            replica->by_local = (ash__map){0};
        }
    }

    for (uint32_t i = 0; i < replica->by_index.capacity; i++) {
        ash__copy *copy = replica->by_index.slots[i].key ? replica->by_index.slots[i].value : NULL;
        if (copy) {
            for (uint32_t k = 0; k < copy->record.parts.count; k++) {
                ash__history_release(schema, &copy->record.parts.items[k]);
            }
            ash__record_release(schema, &copy->record);
            ash_release(schema->allocator, copy, 1, sizeof *copy);
        }
    }

    ash__map_release(schema->allocator, &replica->by_index);
    ash__map_release(schema->allocator, &replica->by_local);
    ash__map_release(schema->allocator, &replica->by_group);
    ash_list_release(schema->allocator, &replica->touched);
    ash_list_release(schema->allocator, &replica->linking);
    ash_list_release(schema->allocator, &replica->values);
}
