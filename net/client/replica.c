/* replica.c: applies the server's updates to a client's world. An update from an older snapshot
 * than one already applied is dropped and never acknowledged, so no field goes back in time. */
#include "net/client/state.h"

#include "net/client/interpolation.h"

/* Names every asset that the server has offered, so that ash_compact keeps them. */
typedef struct ash_kept_asset {
    ash_asset asset;
} ash_kept_asset;

static const ash_component kept_asset = {
    .name = "ash_kept_asset",
    .size = sizeof(ash_kept_asset),
    .align = _Alignof(ash_kept_asset),
    .flags = ASH_RESOURCE | ASH_BUFFER,
    .fields = (const ash_field[]){ASH_FIELD(ash_kept_asset, asset)},
    .field_count = 1,
};

static ash_status check_store(ash_status status, const char *what, ash_error *err) {
    if (status == ASH_OK) {
        return ASH_OK;
    }
    return ash_fail(err, status, "cannot apply the server's %s: %s", what, ash_status_text(status));
}

/* ---- Handles ---- */

static ash__ghost *find_ghost(const ash__replica *replica, uint32_t index) {
    return ash__map_get(&replica->by_index, (uint64_t)index + 1);
}

/* The whole handle must match, so a reference to an earlier entity of the index gives null. */
static uint64_t from_wire(const void *replica, uint64_t id) {
    const ash__ghost *ghost = find_ghost(replica, (uint32_t)id);
    return ghost && ghost->record.live && ghost->record.entity.bits == id ? ghost->local.bits : 0;
}

static uint64_t to_wire(const void *replica, uint64_t local) {
    const ash__ghost *ghost = ash__map_get(&((const ash__replica *)replica)->by_local, local);
    return ghost ? ghost->record.entity.bits : 0;
}

static ash_entity original_of(void *client, ash_entity local) {
    return (ash_entity){to_wire(&((const ash_client *)client)->replica, local.bits)};
}

static uint64_t heard_of(void *user, ash_entity local) {
    const ash_client *client = user;
    const ash__ghost *ghost = ash__map_get(&client->replica.by_local, local.bits);

    return ghost ? ash__clock_world_tick(client, ghost->heard) : ash_tick(client->schema.world) + 1;
}

/* Returns a new ghost for the index, or NULL when out of memory. */
static ash__ghost *add_ghost(ash_client *client, uint32_t index) {
    const ash_allocator *allocator = client->schema.allocator;
    ash__ghost *ghost = ash_obtain(allocator, 1, sizeof *ghost);
    const uint64_t key = (uint64_t)index + 1;
    return ghost && ash__map_put(allocator, &client->replica.by_index, key, ghost) ? ghost : NULL;
}

/* ---- Writing to the world ---- */

/* Gives the entity the component with `count` elements, and points `values` at them. A buffer is
 * resized at its end, and the caller then overwrites every element. */
static ash_status make_room(ash_world *world, ash_entity entity, const ash__replicated_type *info,
                            uint32_t count, unsigned char **values) {
    const ash_component *type = info->component;
    if (!ash_has_id(world, entity, type)) {
        ASH_TRY(ash_set_id(world, entity, type, NULL));
    }

    if (info->is_buffer) {
        uint32_t held;
        (void)ash_buffer_get_id(world, entity, type, &held);
        const uint32_t common = ASH_MIN(held, count);
        if (held != count) {
            ASH_TRY(ash_buffer_splice_id(world, entity, type, common, held - common, NULL,
                                         count - common));
        }
    }

    if (count > 0) {
        *values = info->is_buffer ? ash_buffer_edit_id(world, entity, type, NULL)
                                  : ash_edit_id(world, entity, type);
    }
    return count > 0 && !*values ? ASH_FROZEN : ASH_OK;
}

/* An addition or a removal marks the ghost dirty, because listeners will report only the net
 * change. */
static ash_status write_part(ash_client *client, ash__ghost *ghost, const ash__record_part *part,
                             ash_error *err) {
    ash_world *world = client->schema.world;
    const ash__replicated_type *info = &client->schema.types.items[part->type_id];
    const ash_component *type = info->component;
    const bool held = ash_has_id(world, ghost->local, type);
    if (held != part->present) {
        ash__divergence_mark_dirty(client, ghost);
    }
    if (!part->present) {
        return check_store(held ? ash_remove_id(world, ghost->local, type) : ASH_OK, type->name,
                           err);
    }

    unsigned char *values = NULL;
    ASH_TRY(
        check_store(make_room(world, ghost->local, info, part->count, &values), type->name, err));
    for (size_t i = 0; i < part->count; i++) {
        ash__dequantise(type, part->values + i * type->size, client->endpoint.from_wire,
                        values + i * type->size);
    }
    return ASH_OK;
}

static ash_status write_active(ash_client *client, ash__ghost *ghost, ash_error *err) {
    ash_world *world = client->schema.world;
    const bool active = !ghost->record.inactive;
    if (ghost->local.bits == ASH_WORLD.bits || ash_active(world, ghost->local) == active) {
        return ASH_OK;
    }

    ash__divergence_mark_dirty(client, ghost);
    return check_store(ash_set_active(world, ghost->local, active), "active bit", err);
}

/* A parent that the host has given stays, unless the server has one too. Two that have swapped
 * places may arrive apart, and make a cycle until the second has. */
static ash_status write_parent(ash_client *client, ash__ghost *ghost, ash_error *err) {
    ash_world *world = client->schema.world;
    const ash_entity parent = {from_wire(&client->replica, ghost->record.parent.bits)};
    const ash_family *family = ash_get(world, ghost->local, ash_family);
    if ((!parent.bits && !ghost->has_parent) || parent.bits == (family ? family->parent.bits : 0)) {
        return ASH_OK;
    }

    ghost->has_parent = parent.bits != 0;
    client->replica.needs_relink = true;
    return ash_set_parent(world, ghost->local, parent) == ASH_NO_MEMORY ? ash_no_memory(err)
                                                                        : ASH_OK;
}

/* The group is noted, so that a listener's report of one of its members finds this ghost. */
static ash_status write_rows(ash_client *client, ash__ghost *ghost, ash_error *err) {
    const ash__schema *schema = &client->schema;
    if (ghost->record.rows.count == 0) {
        return ASH_OK;
    }
    ASH_TRY(ash__group_bits_apply(schema, &ghost->record.rows, ghost->local, err));
    ash__divergence_mark_dirty(client, ghost);

    ash_query rows;
    const uint32_t index = (uint32_t)ash__schema_group(schema, ghost->local, &rows).bits;
    return ash__map_put(schema->allocator, &client->replica.by_group, index, ghost)
               ? ASH_OK
               : ash_no_memory(err);
}

/* Writes whatever differs from the confirmed state, except the group's active bits. */
static ash_status write_whole(ash_client *client, ash__ghost *ghost, ash_error *err) {
    ash_world *world = client->schema.world;
    ash__divergence_mark_dirty(client, ghost);

    for (uint32_t type_id = 0; type_id < client->schema.types.count; type_id++) {
        const ash__record_part absent = {.type_id = type_id};
        const ash__record_part *part = ash__record_find(&ghost->record, type_id);
        if (ash__divergence_in_type(client, ghost, type_id)) {
            ASH_TRY(write_part(client, ghost, part ? part : &absent, err));
        }
    }

    const bool predicted = ghost->record.predictor != 0;
    if (predicted != ash_has(world, ghost->local, ash_predicted)) {
        ASH_TRY(check_store(predicted ? ash_add(world, ghost->local, ash_predicted)
                                      : ash_remove(world, ghost->local, ash_predicted),
                            "prediction", err));
    }
    return write_active(client, ghost, err);
}

/* True if the host has despawned the ghost's entity. */
static bool is_lost(const ash_client *client, const ash__ghost *ghost) {
    return !ash_alive(client->schema.world, ghost->local);
}

/* A reference to an entity that had not arrived was written as null, so it is written again. */
ash_status ash__replica_relink(ash_client *client, ash_error *err) {
    ash__replica *replica = &client->replica;

    for (uint32_t i = 0; replica->needs_relink && i < replica->referrers.count; i++) {
        ash__ghost *ghost = replica->referrers.items[i];
        const ash__entity_record *record = &ghost->record;
        if (!record->live || is_lost(client, ghost)) {
            continue;
        }

        ASH_TRY(write_parent(client, ghost, err));

        /* A predicted entity is ahead of its record, and is linked at its next rollback. */
        if (record->predictor != 0) {
            client->prediction.moved = true;
            continue;
        }
        for (uint32_t k = 0; k < record->parts.count; k++) {
            const ash__record_part *part = &record->parts.items[k];
            if (part->present && client->schema.types.items[part->type_id].has_entities) {
                ASH_TRY(write_part(client, ghost, part, err));
            }
        }
    }

    replica->needs_relink = false;
    return ASH_OK;
}

/* ---- Coming and going ---- */

typedef enum moment { APPLIED, VANISHING } moment;

static ash_status call_adapters(ash_client *client, ash_entity entity, moment when,
                                ash_error *err) {
    for (uint32_t i = 0; i < client->endpoint.entered && ash_alive(client->schema.world, entity);
         i++) {
        const ash_adapter *adapter = client->endpoint.channels[i].adapter;
        ash_status (*const hook)(ash_channel *, ash_entity, ash_error *) =
            when == APPLIED ? adapter->applied : adapter->vanishing;

        if (hook) {
            ASH_TRY(ash__check_hook(adapter, hook(&client->endpoint.channels[i].base, entity, err),
                                    err));
        }
    }
    return ASH_OK;
}

static ash_status remove_entity(ash_client *client, ash_entity entity, ash_error *err) {
    ash_world *world = client->schema.world;
    ASH_TRY(call_adapters(client, entity, VANISHING, err));
    return check_store(ash_alive(world, entity) ? ash_despawn(world, entity) : ASH_OK, "despawn",
                       err);
}

/* A despawn takes the children with it, but a replicated child may live on at the server. */
static ash_status detach_children(ash_client *client, ash_entity parent, ash_error *err) {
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

/* The ghost itself stays, for the next entity that has its index. */
static ash_status despawn_ghost(ash_client *client, ash__ghost *ghost, ash_error *err) {
    if (!ghost->record.live) {
        return ASH_OK;
    }
    ASH_TRY(detach_children(client, ghost->local, err));
    ASH_TRY(remove_entity(client, ghost->local, err));

    client->prediction.is_fresh |= ghost->record.predictor != 0;
    ash__map_remove(&client->replica.by_local, ghost->local.bits);
    ghost->record.live = false;
    ghost->record.predictor = 0;
    for (uint32_t i = 0; i < ghost->record.parts.count; i++) {
        ash__samples_clear(&ghost->record.parts.items[i]);
    }
    return ASH_OK;
}

/* Spawns the entity in its final table. Its values follow once all that they may name exists. */
static ash_status spawn_ghost(ash_client *client, ash__ghost *ghost, ash_error *err) {
    const ash__schema *schema = &client->schema;
    ash__replica *replica = &client->replica;
    if (!ash_list_reserve(schema->allocator, &replica->values, ghost->record.parts.count)) {
        return ash_no_memory(err);
    }

    if (ghost->record.live) {
        ash__map_remove(&replica->by_local, ghost->local.bits);
    }
    ghost->has_parent = false;

    replica->values.count = 0;
    for (uint32_t i = 0; i < ghost->record.parts.count; i++) {
        const ash__record_part *part = &ghost->record.parts.items[i];
        if (part->present) {
            replica->values.items[replica->values.count++] =
                (ash_value){.component = schema->types.items[part->type_id].component};
        }
    }

    const ash_spawn_desc desc = {.values = {replica->values.items, replica->values.count},
                                 .count = 1};
    ghost->local = ash__spawns_claim(client, &ghost->record);
    if (!ghost->local.bits) {
        ASH_TRY(check_store(ash_spawn_many(schema->world, &desc, &ghost->local), "spawn", err));
    }
    if (!ash__map_put(ash_world_allocator(schema->world), &replica->by_local, ghost->local.bits,
                      ghost)) {
        return ash_no_memory(err);
    }

    ghost->record.live = true;
    replica->needs_relink = true;
    return ASH_OK;
}

static bool lacks_a_part(const ash_client *client, const ash__ghost *ghost) {
    const ash__schema *schema = &client->schema;

    for (uint32_t i = 0; i < ghost->record.parts.count; i++) {
        const ash__record_part *part = &ghost->record.parts.items[i];
        if (part->present && !ash_has_id(schema->world, ghost->local,
                                         schema->types.items[part->type_id].component)) {
            return true;
        }
    }
    return false;
}

/* Adapters are told of an entity that came back or regained a component, because they may have to
 * build its group again before the active bits can be written. */
ash_status ash__replica_restore(ash_client *client, ash__ghost *ghost, ash_error *err) {
    const bool gains = is_lost(client, ghost) || lacks_a_part(client, ghost);
    if (is_lost(client, ghost)) {
        ASH_TRY(spawn_ghost(client, ghost, err));
    }

    ASH_TRY(write_whole(client, ghost, err));
    if (gains) {
        ASH_TRY(call_adapters(client, ghost->local, APPLIED, err));
    }
    return write_rows(client, ghost, err);
}

/* ---- Reading an update ---- */

/* Another generation at the same index means that the old entity has gone. */
static ash_status take_whole_header(ash_client *client, ash_bit_reader *reader, ash__ghost *ghost,
                                    uint32_t index, ash_error *err) {
    ash__entity_record *record = &ghost->record;
    const uint64_t generation = ash__take_below(reader, ASH__GENERATION_ORDER, UINT64_C(1) << 32);
    const uint64_t id = index | generation << 32;
    const bool predicted = ash__take_flag(reader);

    const bool is_world = index == (uint32_t)ASH_WORLD.bits;
    reader->failed |= is_world && (id != ASH_WORLD.bits || predicted);
    if (reader->failed) {
        return ASH_OK;
    }

    if (record->entity.bits != id) {
        ASH_TRY(despawn_ghost(client, ghost, err));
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
static bool parts_belong(const ash__schema *schema, const ash__entity_record *record) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const uint64_t flags = schema->types.items[record->parts.items[i].type_id].component->flags;
        if (((flags & (ASH_RESOURCE | ASH_RULE)) != 0) != (record->entity.bits == ASH_WORLD.bits)) {
            return false;
        }
    }
    return true;
}

/* Decodes into the ghost's record. Values reach the world only once the whole message is read. */
static ash_status take_record(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash__replica *replica = &client->replica;
    const uint32_t index = ash__take_below(reader, ASH__INDEX_ORDER, ASH_MAX_ENTITIES + 2);
    const uint64_t form = ash_take_bits(reader, 2);
    ash__ghost *ghost = find_ghost(replica, index);

    /* No entity comes twice in a message. */
    reader->failed |= form > ASH__GONE || (ghost && ghost->record.version == replica->messages) ||
                      (form == ASH__CHANGES && !(ghost && ghost->record.live)) ||
                      (form == ASH__GONE && index == (uint32_t)ASH_WORLD.bits);
    if (reader->failed) {
        return ASH_OK;
    }
    if (form == ASH__GONE) {
        return ghost ? despawn_ghost(client, ghost, err) : ASH_OK;
    }

    ghost = ghost ? ghost : add_ghost(client, index);
    if (!ghost || !ash_list_push(client->schema.allocator, &replica->touched, ghost)) {
        return ash_no_memory(err);
    }
    if (form == ASH__WHOLE) {
        ASH_TRY(take_whole_header(client, reader, ghost, index, err));
    }
    ASH_TRY(ash__record_take(reader, &client->schema, &ghost->record, replica->messages, err));

    reader->failed |= !parts_belong(&client->schema, &ghost->record);
    return reader->failed || ghost->record.live ? ASH_OK : spawn_ghost(client, ghost, err);
}

/* ---- Applying it ---- */

/* A part's version is the count of messages, so it tells which parts this message brought. */
static ash_status apply_ghost(ash_client *client, ash__ghost *ghost, uint64_t tick,
                              ash_error *err) {
    const ash__schema *schema = &client->schema;
    const uint32_t message = client->replica.messages;
    ash__entity_record *record = &ghost->record;

    /* It is new, or has begun or ceased to be predicted. */
    const bool afresh = record->born == message;
    if (afresh) {
        ASH_TRY(write_whole(client, ghost, err));
    }

    bool refers = record->parent.bits != 0;
    ghost->heard = tick;
    ASH_TRY(write_parent(client, ghost, err));

    for (uint32_t i = 0; i < record->parts.count; i++) {
        ash__record_part *part = &record->parts.items[i];
        refers |= part->present && schema->types.items[part->type_id].has_entities;
        if (afresh) {
            ash__samples_clear(part);
        }
        if (part->version == message && record->predictor == 0) {
            ASH_TRY(afresh ? ASH_OK : write_part(client, ghost, part, err));
            ASH_TRY(ash__samples_add(client, ghost, part, tick, err));
        }
    }

    if (refers && !ghost->is_referrer) {
        if (!ash_list_push(schema->allocator, &client->replica.referrers, ghost)) {
            return ash_no_memory(err);
        }
        ghost->is_referrer = true;
    }
    if (record->predictor == 0) {
        return write_active(client, ghost, err);
    }

    /* A predicted entity takes its update in the rollback, once a poll. */
    client->prediction.needs_replay = true;
    client->prediction.confirmed_tick = tick;
    return ASH_OK;
}

/* Adapters are called only once all the entities have their values, as a hook may read any of
 * them. */
static ash_status apply_touched(ash_client *client, uint64_t tick, ash_error *err) {
    const ash__replica *replica = &client->replica;
    for (uint32_t i = 0; i < replica->touched.count; i++) {
        ash__ghost *ghost = replica->touched.items[i];
        if (is_lost(client, ghost)) {
            ghost->record.born = replica->messages;
            ASH_TRY(spawn_ghost(client, ghost, err));
        }
    }
    for (uint32_t i = 0; i < replica->touched.count; i++) {
        ASH_TRY(apply_ghost(client, replica->touched.items[i], tick, err));
    }

    for (uint32_t i = 0; i < replica->touched.count; i++) {
        ash__ghost *ghost = replica->touched.items[i];
        const ash__entity_record *record = &ghost->record;
        ASH_TRY(call_adapters(client, ghost->local, APPLIED, err));
        if (record->rows.version == replica->messages || record->born == replica->messages) {
            ASH_TRY(write_rows(client, ghost, err));
        }
    }
    return ASH_OK;
}

/* The messages of one snapshot share no entity, so they apply in any order. That is why the test is
 * of the snapshot's first number, and not of the message's own. */
bool ash__replica_take_header(const ash__replica *replica, ash_bit_reader *reader,
                              ash__update_header *header) {
    const uint64_t number = ash__widen(replica->applied.newest, ash_take_bits(reader, 16));
    const uint32_t place = ash__take_below(reader, 0, ASH_MIN(number, ASH__UPDATE_MESSAGES + 1));
    *header = (ash__update_header){number, number - place, ash__take_tick(reader)};

    return !reader->failed && header->first >= replica->newest_snapshot &&
           ash__window_is_new(&replica->applied, number);
}

/* The update is marked as applied last, so that only one that reached the world is acknowledged. */
ash_status ash__replica_apply(ash_client *client, const ash__update_header *header,
                              ash_bit_reader *reader, ash_error *err) {
    ash__replica *replica = &client->replica;
    client->divergence.binding->updates++;
    replica->messages++;
    replica->touched.count = 0;
    for (ash__skip_to_byte(reader); !reader->failed && ash__bits_left(reader) > 0;
         ash__skip_to_byte(reader)) {
        ASH_TRY(take_record(client, reader, err));
    }
    ASH_TRY(ash__check_message(reader, err));

    ash__clock_receive_update(client, header->tick);
    ASH_TRY(apply_touched(client, header->tick, err));

    ash__window_mark(&replica->applied, header->number);
    replica->newest_snapshot = header->first;
    replica->acks_due = true;
    return ASH_OK;
}

/* ---- Assets ---- */

/* The asset is kept from now on, even if no entity names it yet, because the server offers it only
 * once. */
ash_status ash__replica_receive_offer(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    const ash_asset asset = {ash_take_bits(reader, 64)};
    ASH_TRY(ash__check_message(reader, err));

    ASH_TRY(check_store(ash_buffer_splice_id(client->schema.world, ASH_WORLD, &kept_asset,
                                             UINT32_MAX, 0, &(ash_kept_asset){asset}, 1),
                        "asset", err));

    ash_bit_writer writer = ash__endpoint_begin(&client->endpoint, ASH__ANSWER);
    ash_put_bits(&writer, asset.bits, 64);
    ash__put_flag(&writer, !ash_asset_source(client->schema.world, asset));
    return ash__endpoint_send(&client->endpoint, ASH_RELIABLE, err);
}

/* An asset's id is a hash of its contents, so loading it also checks it. */
ash_status ash__replica_receive_asset(ash_client *client, ash_bit_reader *reader, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t id = ash_take_bits(reader, 64);
    char kind_name[ASH_MAX_NAME + 1];
    ash_take_text(reader, kind_name, sizeof kind_name);
    const uint64_t options_size = ash_take_number(reader, 4);

    size_t size;
    const unsigned char *bytes = ash__take_rest(reader, &size);
    reader->failed |= options_size > size;
    ASH_TRY(ash__check_message(reader, err));

    const ash_asset_desc desc = {
        .kind = ash_asset_kind_find(world, kind_name, err),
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
    static const ash__replicated_type kept_assets = {.component = &kept_asset, .is_buffer = true};
    ash_world *world = client->schema.world;
    ash__replica *replica = &client->replica;
    client->endpoint.to_wire = (ash__entity_map){to_wire, replica};
    client->endpoint.from_wire = (ash__entity_map){from_wire, replica};

    ash__ghost *ghost = add_ghost(client, (uint32_t)ASH_WORLD.bits);
    if (!ghost ||
        !ash__map_put(ash_world_allocator(world), &replica->by_local, ASH_WORLD.bits, ghost)) {
        return ash_no_memory(err);
    }

    /* The first message brings ASH_WORLD, and takes away the resources that the server lacks. */
    ghost->local = ASH_WORLD;
    ghost->record = (ash__entity_record){.entity = ASH_WORLD, .live = true, .born = 1};
    ASH_TRY(check_store(make_room(world, ASH_WORLD, &kept_assets, 0, NULL), "asset", err));

    const ash_upstream upstream = {
        original_of,          client,  client->info.seed, ash__spawns_keep, ash__events_foresee,
        ash__sample_for_tick, heard_of};
    return ash_set_upstream(world, &upstream, err);
}

ash_status ash__replica_sweep(ash_client *client, ash_error *err) {
    ash__map *orphans = &client->divergence.binding->orphans;

    for (uint32_t i = 0; i < orphans->capacity; i++) {
        const ash_entity entity = {orphans->slots[i].key};
        if (entity.bits && entity.bits != ASH_WORLD.bits) {
            ASH_TRY(remove_entity(client, entity, err));
        }
    }

    ash__map_release(ash_world_allocator(client->schema.world), orphans);
    return ASH_OK;
}

/* The entities stay in the world. Their handles pass to the binding, for the next client to
 * remove. */
void ash__replica_release(ash_client *client) {
    ash_world *world = client->schema.world;
    ash__map *handles = &client->replica.by_local;

    if (handles->capacity > 0) {
        (void)ash_set_upstream(world, NULL, NULL);

        /* A client that did not get as far as its sweep has no entities of its own to leave. */
        if (client->divergence.binding->orphans.count == 0) {
            client->divergence.binding->orphans = *handles;
        } else {
            ash__map_release(ash_world_allocator(world), handles);
        }
    }
    client->replica = (ash__replica){0};
}
