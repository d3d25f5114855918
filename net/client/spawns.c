/* spawns.c: keeps a predicted spawn under one handle: through each replay that makes it again, and
 * on into its life as the server's entity. */
#include "net/client/state.h"

enum { MOST_COMPONENTS = 64 };

static ash__early_spawn *find(ash_client *client, const ash_spawn_key *key) {
    for (uint32_t i = 0; i < client->spawns.count; i++) {
        const ash_spawn_key *kept = &client->spawns.items[i].key;
        if (kept->tick == key->tick && kept->number == key->number && kept->player == key->player) {
            return &client->spawns.items[i];
        }
    }
    return NULL;
}

static void forget(ash_client *client, ash__early_spawn *spawn) {
    *spawn = client->spawns.items[--client->spawns.count];
}

/* A buffer's elements are copied aside first, since making room for them may move them. */
static ash_status copy_component(ash_client *client, ash_entity from, ash_entity to,
                                 const ash_component *type) {
    ash_world *world = client->schema.world;
    ash_bytes *copy = &client->endpoint.message;
    const bool is_buffer = type->flags & ASH_BUFFER;
    uint32_t count = type->size > 0;
    const void *values = is_buffer ? ash_buffer_get_id(world, from, type, &count)
                         : count   ? ash_get_id(world, from, type)
                                   : NULL;

    copy->size = 0;
    ash__put(copy, values, (size_t)count * type->size);
    ASH_TRY(copy->failed ? ASH_NO_MEMORY
                         : ash_set_id(world, to, type, is_buffer || !count ? NULL : copy->data));
    return is_buffer ? ash_buffer_splice_id(world, to, type, 0, UINT32_MAX, copy->data, count)
                     : ASH_OK;
}

/* What the host has added to the old one stays. */
static ash_status renew(ash_client *client, ash_entity old, ash_entity fresh) {
    const ash__schema *schema = &client->schema;
    const ash_component *components[MOST_COMPONENTS];
    const uint32_t count = ash_components_of(schema->world, fresh, components, MOST_COMPONENTS);

    for (uint32_t i = 0; i < schema->types.count; i++) {
        const ash_component *type = schema->types.items[i].component;
        if (ash_has_id(schema->world, old, type) && !ash_has_id(schema->world, fresh, type)) {
            ASH_TRY(ash_remove_id(schema->world, old, type));
        }
    }
    for (uint32_t i = 0; i < ASH_MIN(count, MOST_COMPONENTS); i++) {
        ASH_TRY(copy_component(client, fresh, old, components[i]));
    }
    return ash_set_active(schema->world, old, true);
}

bool ash__spawns_keep(void *user, ash_entity spawned) {
    ash_client *client = user;
    ash_world *world = client->schema.world;
    const ash_spawn_key *key = ash_get(world, spawned, ash_spawn_key);
    if (!key || key->player != client->info.self.player) {
        return false;
    }

    if (key->tick != ash_tick(world)) {
        ash_fail_tick(world,
                      &(ash_error){ASH_INVALID, "an ash_spawn_key's tick must be ash_tick()"});
        return false;
    }

    const ash__early_spawn made = {*key, spawned, false};
    ash__early_spawn *old = find(client, key);
    if (old && ash_alive(world, old->entity)) {
        const ash_status status = old->is_stale ? renew(client, old->entity, spawned) : ASH_OK;
        old->is_stale = false;
        (void)ash_require(world, status);
        return false;
    }

    if (old) {
        forget(client, old);
    }
    client->prediction.moved = true;
    return ash_require(world, ash_list_push(client->schema.allocator, &client->spawns, made)
                                  ? ash_add(world, spawned, ash_predicted)
                                  : ASH_NO_MEMORY);
}

ash_entity ash__spawns_claim(ash_client *client, const ash__entity_record *record) {
    const uint32_t type_id = client->spawns.count > 0
                                 ? ash__schema_find_type(&client->schema, ASH_ID(ash_spawn_key))
                                 : UINT32_MAX;
    const ash__record_part *part = ash__record_find(record, type_id);
    if (!part || !part->present) {
        return ASH_NO_ENTITY;
    }

    ash_spawn_key key;
    memcpy(&key, part->values, sizeof key);
    ash__early_spawn *spawn = find(client, &key);
    const ash_entity entity = spawn ? spawn->entity : ASH_NO_ENTITY;
    if (spawn) {
        forget(client, spawn);
    }
    return ash_alive(client->schema.world, entity) ? entity : ASH_NO_ENTITY;
}

static ash_status withdraw(ash_client *client, ash__early_spawn *spawn, ash_error *err) {
    if (ash_despawn(client->schema.world, spawn->entity) == ASH_NO_MEMORY) {
        return ash_no_memory(err);
    }
    forget(client, spawn);
    return ASH_OK;
}

ash_status ash__spawns_rewind(ash_client *client, uint64_t world_tick, ash_error *err) {
    for (uint32_t i = client->spawns.count; i-- > 0;) {
        ash__early_spawn *spawn = &client->spawns.items[i];

        spawn->is_stale = true;
        if (spawn->key.tick < world_tick ||
            ash_set_active(client->schema.world, spawn->entity, false) != ASH_OK) {
            ASH_TRY(withdraw(client, spawn, err));
        }
    }
    return ASH_OK;
}

ash_status ash__spawns_settle(ash_client *client, ash_error *err) {
    for (uint32_t i = client->spawns.count; i-- > 0;) {
        if (client->spawns.items[i].is_stale) {
            ASH_TRY(withdraw(client, &client->spawns.items[i], err));
        }
    }
    return ASH_OK;
}
