/* replica.c: applies the server's updates to a client's world. An update from an older look than
 * one already applied is dropped and never acknowledged, so no field goes back in time. */
#include "net/client_private.h"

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
    return ash__fail(err, status, "cannot apply the server's %s: %s", what,
                     ash_status_text(status));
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

static ash__copy *add_copy(ash_client *client, uint32_t index) {
    const ash_allocator *allocator = client->schema.allocator;
    ash__copy *copy = find_copy(&client->replica, index);
    if (copy) {
        return copy;
    }

    copy = ash__obtain(allocator, 1, sizeof *copy);
    if (copy && !ash__map_put(allocator, &client->replica.by_index, (uint64_t)index + 1, copy)) {
        ash__release(allocator, copy, 1, sizeof *copy);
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
        ASH__TRY(ash_set_id(world, entity, type, NULL));
    }

    if (kind->is_buffer) {
        uint32_t held;
        (void)ash_buffer_get_id(world, entity, type, &held);
        const uint32_t common = ASH__MIN(held, count);
        if (held != count) {
            ASH__TRY(ash_buffer_splice_id(world, entity, type, common, held - common, NULL,
                                          count - common));
        }
    }

    if (count > 0) {
        *values = kind->is_buffer ? ash_buffer_edit_id(world, entity, type, NULL)
                                  : ash_edit_id(world, entity, type);
    }
    return count > 0 && !*values ? ASH_FROZEN : ASH_OK;
}

static ash_status write_part(ash_client *client, const ash__copy *copy, const ash__part *part,
                             ash_error *err) {
    ash_world *world = client->schema.world;
    const ash__kind *kind = &client->schema.kinds.items[part->kind];
    const ash_component *type = kind->component;
    if (!part->present) {
        const bool held = ash_has_id(world, copy->local, type);
        return check_store(held ? ash_remove_id(world, copy->local, type) : ASH_OK, type->name,
                           err);
    }

    unsigned char *values = NULL;
    ASH__TRY(
        check_store(make_room(world, copy->local, kind, part->count, &values), type->name, err));
    for (size_t i = 0; i < part->count; i++) {
        ash__image_unpack(type, part->images + i * type->size, client->end.from_wire,
                          values + i * type->size);
    }
    return ASH_OK;
}

static ash_status write_active(ash_world *world, const ash__copy *copy, ash_error *err) {
    const bool active = !copy->record.inactive;
    if (copy->local.bits == ASH_WORLD.bits || ash_active(world, copy->local) == active) {
        return ASH_OK;
    }
    return check_store(ash_set_active(world, copy->local, active), "active bit", err);
}

ash_status ash__replica_restore(ash_client *client, const ash__copy *copy, ash_error *err) {
    for (uint32_t kind = 0; kind < client->schema.kinds.count; kind++) {
        const ash__part absent = {.kind = kind};
        const ash__part *part = ash__record_find(&copy->record, kind);
        ASH__TRY(write_part(client, copy, part ? part : &absent, err));
    }
    return write_active(client->schema.world, copy, err);
}

ash_status ash__replica_relink(ash_client *client, ash_error *err) {
    ash__replica *replica = &client->replica;

    for (uint32_t i = 0; replica->needs_relink && i < replica->linking.count; i++) {
        const ash__copy *copy = replica->linking.items[i];
        const ash__record *record = &copy->record;

        /* A predicted one is ahead of its copy, and is linked at its next correction. */
        if (record->predictor != 0) {
            client->prediction.moved = true;
            continue;
        }
        for (uint32_t k = 0; record->live && k < record->parts.count; k++) {
            const ash__part *part = &record->parts.items[k];
            if (part->present && client->schema.kinds.items[part->kind].names_entities) {
                ASH__TRY(write_part(client, copy, part, err));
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
            ASH__TRY(
                ash__check_hook(adapter, hook(&client->end.channels[i].shown, entity, err), err));
        }
    }
    return ASH_OK;
}

static ash_status vanish(ash_client *client, ash__copy *copy, ash_error *err) {
    ash_world *world = client->schema.world;
    if (!copy->record.live) {
        return ASH_OK;
    }
    ASH__TRY(tell_adapters(client, copy->local, VANISHING, err));

    client->prediction.is_fresh |= copy->record.predictor != 0;
    ash__map_remove(&client->replica.by_local, copy->local.bits);
    copy->record.live = false;
    copy->record.predictor = 0;
    for (uint32_t i = 0; i < copy->record.parts.count; i++) {
        ash__history_clear(&copy->record.parts.items[i]);
    }

    const bool alive = ash_alive(world, copy->local);
    return check_store(alive ? ash_despawn(world, copy->local) : ASH_OK, "despawn", err);
}

/* Spawns the entity in its final table. Its values follow once all that they may name exists. */
static ash_status appear(ash_client *client, ash__copy *copy, ash_error *err) {
    const ash__schema *schema = &client->schema;
    ash__replica *replica = &client->replica;
    if (!ash__list_reserve(schema->allocator, &replica->values, copy->record.parts.count)) {
        return ash__no_memory(err);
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
    ASH__TRY(check_store(ash_spawn_many(schema->world, &desc, &copy->local), "spawn", err));
    if (!ash__map_put(schema->allocator, &replica->by_local, copy->local.bits, copy)) {
        return ash__no_memory(err);
    }

    copy->record.live = true;
    replica->needs_relink = true;
    return ASH_OK;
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
        ASH__TRY(vanish(client, copy, err));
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
    if (!copy || !ash__list_push(client->schema.allocator, &replica->touched, copy)) {
        return ash__no_memory(err);
    }
    if (form == ASH__WHOLE) {
        ASH__TRY(take_whole_header(client, reader, copy, index, err));
    }
    ASH__TRY(ash__record_take(reader, &client->schema, &copy->record, replica->messages, err));

    reader->failed |= !parts_belong(&client->schema, &copy->record);
    return reader->failed || copy->record.live ? ASH_OK : appear(client, copy, err);
}

/* ---- Applying it ---- */

static ash_status enlist(const ash_client *client, ash__copies *list, ash__copy *copy, bool *listed,
                         ash_error *err) {
    if (!*listed && !ash__list_push(client->schema.allocator, list, copy)) {
        return ash__no_memory(err);
    }
    *listed = true;
    return ASH_OK;
}

/* For an entity that is new, or that has begun or ceased to be predicted. */
static ash_status write_afresh(ash_client *client, ash__copy *copy, ash_error *err) {
    ash_world *world = client->schema.world;
    ASH__TRY(ash__replica_restore(client, copy, err));

    if (copy->record.predictor == 0) {
        const bool tagged = ash_has(world, copy->local, ash_predicted);
        return check_store(tagged ? ash_remove(world, copy->local, ash_predicted) : ASH_OK,
                           "prediction", err);
    }
    ASH__TRY(enlist(client, &client->replica.predicted, copy, &copy->is_predicted, err));
    return check_store(ash_add(world, copy->local, ash_predicted), "prediction", err);
}

static ash_status apply_copy(ash_client *client, ash__copy *copy, uint64_t tick, ash_error *err) {
    const ash__schema *schema = &client->schema;
    const uint32_t message = client->replica.messages;
    ash__record *record = &copy->record;

    const bool afresh = record->born == message;
    if (afresh) {
        ASH__TRY(write_afresh(client, copy, err));
    }

    for (uint32_t i = 0; i < record->parts.count; i++) {
        ash__part *part = &record->parts.items[i];
        if (part->present && schema->kinds.items[part->kind].names_entities) {
            ASH__TRY(enlist(client, &client->replica.linking, copy, &copy->is_linking, err));
        }
        if (part->version == message && record->predictor == 0) {
            ASH__TRY(afresh ? ASH_OK : write_part(client, copy, part, err));
            ASH__TRY(ash__history_add(client, copy, part, tick, err));
        }
    }

    if (record->predictor == 0) {
        return write_active(schema->world, copy, err);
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
        ASH__TRY(apply_copy(client, replica->touched.items[i], tick, err));
    }

    for (uint32_t i = 0; i < replica->touched.count; i++) {
        const ash__copy *copy = replica->touched.items[i];
        ASH__TRY(tell_adapters(client, copy->local, APPLIED, err));
        if (copy->record.rows.version == replica->messages) {
            ASH__TRY(ash__rows_apply(&client->schema, &copy->record.rows, copy->local, err));
        }
    }
    return ASH_OK;
}

ash_status ash__replica_hear_update(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash__replica *replica = &client->replica;
    const uint64_t number = ash__widen(replica->applied.newest, ash_take_bits(reader, 16));
    const uint32_t place = ash__take_below(reader, 0, ASH__MIN(number, ASH__UPDATE_MESSAGES + 1));
    const uint64_t tick = ash__take_tick(reader);
    if (reader->failed) {
        return ash__check_message(reader, err);
    }
    if (number - place < replica->newest_look || !ash__window_is_new(&replica->applied, number)) {
        return ASH_OK;
    }

    replica->messages++;
    replica->touched.count = 0;
    for (ash__skip_to_byte(reader); !reader->failed && ash__bits_left(reader) > 0;
         ash__skip_to_byte(reader)) {
        ASH__TRY(take_record(client, reader, err));
    }
    ASH__TRY(ash__check_message(reader, err));

    ash__clock_hear(client, tick);
    ASH__TRY(apply_touched(client, tick, err));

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
    ASH__TRY(ash__check_message(reader, err));
    ASH__TRY(keep_asset(client->schema.world, asset, err));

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
    ASH__TRY(ash__check_message(reader, err));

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
                            : ash__fail(err, ASH_BAD_DATA, "an asset's bytes do not match its id");
}

/* ---- Its life ---- */

ash_status ash__replica_begin(ash_client *client, ash_error *err) {
    ash__replica *replica = &client->replica;
    client->end.to_wire = (ash__translator){to_wire, replica};
    client->end.from_wire = (ash__translator){from_wire, replica};

    ash__copy *copy = add_copy(client, (uint32_t)ASH_WORLD.bits);
    if (!copy ||
        !ash__map_put(client->schema.allocator, &replica->by_local, ASH_WORLD.bits, copy)) {
        return ash__no_memory(err);
    }

    /* The first message brings ASH_WORLD, and takes away the resources that the server lacks. */
    copy->local = ASH_WORLD;
    copy->record = (ash__record){.entity = ASH_WORLD, .live = true, .born = 1};
    return check_store(ash_set_id(client->schema.world, ASH_WORLD, &kept_asset, NULL), "asset",
                       err);
}

void ash__replica_release(ash_client *client) {
    const ash__schema *schema = &client->schema;
    ash__replica *replica = &client->replica;

    for (uint32_t i = 0; i < replica->by_index.capacity; i++) {
        ash__copy *copy = replica->by_index.slots[i].key ? replica->by_index.slots[i].value : NULL;
        if (copy) {
            for (uint32_t k = 0; k < copy->record.parts.count; k++) {
                ash__history_release(schema, &copy->record.parts.items[k]);
            }
            ash__record_release(schema, &copy->record);
            ash__release(schema->allocator, copy, 1, sizeof *copy);
        }
    }

    ash__map_release(schema->allocator, &replica->by_index);
    ash__map_release(schema->allocator, &replica->by_local);
    ash__list_release(schema->allocator, &replica->touched);
    ash__list_release(schema->allocator, &replica->linking);
    ash__list_release(schema->allocator, &replica->predicted);
    ash__list_release(schema->allocator, &replica->values);
}
