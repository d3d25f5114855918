/* spawns.h: the entities that a client has predicted, until the server's take their place. */
#ifndef ASH_NET_CLIENT_SPAWNS_H
#define ASH_NET_CLIENT_SPAWNS_H

#include "net/client.h"
#include "net/common/record.h"

typedef struct ash__early_spawn {
    ash_spawn_key key;
    ash_entity entity;
    bool is_stale; /* A replay has yet to come to its tick. */
} ash__early_spawn;

/* Its memory is the schema's. */
typedef ASH_LIST(ash__early_spawn) ash__early_spawns;

/* The `keep` of the replica's upstream. */
bool ash__spawns_keep(void *user, ash_entity spawned);

/* Returns the entity that was predicted for a record which has just come, or null. */
ash_entity ash__spawns_claim(ash_client *client, const ash__entity_record *record);

/* Before a replay from a tick of the world. What the server has not made by then, it has refused.
 */
ash_status ash__spawns_rewind(ash_client *client, uint64_t world_tick, ash_error *err);

/* After it: removes those that it did not make again. */
ash_status ash__spawns_settle(ash_client *client, ash_error *err);

#endif
