/* replica.h: a client's ghosts, which are its copies of the server's entities, and the messages
 * that keep them and their assets up to date. */
#ifndef ASH_NET_CLIENT_REPLICA_H
#define ASH_NET_CLIENT_REPLICA_H

#include "net/client.h"
#include "net/common/connection.h"
#include "net/common/record.h"

/* The last confirmed state of one of the server's entity indices, and the local entity that shows
 * it. The record's predictor is 1 if this client predicts it, and otherwise 0. */
typedef struct ash__ghost {
    ash__entity_record record;
    ash_entity local;
    uint64_t heard;    /* The tick of its last update. */
    bool has_parent;   /* The one that it has is the server's. */
    bool is_referrer;  /* It is in the replica's `referrers`. */
    bool is_dirty;     /* It is in the divergence's `dirty` list, as a predicted ghost always is. */
    bool has_diverged; /* As of the last search. */
    uint64_t dirty_at; /* The step at which it was last marked. */
    struct ash__ghost *next_dirty;
} ash__ghost;

typedef struct ash__replica {
    ash__map by_index;                /* Ghosts, by the server's index plus 1. */
    ash__map by_local;                /* By local handle. It outlives the schema's arena. */
    ash__map by_group;                /* By the index of the group that each last stood for. */
    ASH_LIST(ash__ghost *) touched;   /* Those in the message being applied. */
    ASH_LIST(ash__ghost *) referrers; /* Those that have held a reference to an entity. */
    ASH_LIST(ash_value) values;

    ash__window applied;      /* The numbers of the update messages. */
    uint64_t newest_snapshot; /* The number of the first message of the newest snapshot. */
    uint32_t messages;        /* How many have been applied. It is the version in the records. */
    bool acks_due;
    bool needs_relink; /* An entity has appeared to which older references may point. */
} ash__replica;

typedef struct ash__update_header {
    uint64_t number;
    uint64_t first; /* The number of the first message of the same snapshot. */
    uint64_t tick;
} ash__update_header;

ash_status ash__replica_begin(ash_client *client, ash_error *err);
void ash__replica_release(ash_client *client);

/* Once the adapters have entered: removes the entities that an earlier client left. */
ash_status ash__replica_sweep(ash_client *client, ash_error *err);

/* Returns false for an update that is malformed, repeated or out of date. */
bool ash__replica_take_header(const ash__replica *replica, ash_bit_reader *reader,
                              ash__update_header *header);
ash_status ash__replica_apply(ash_client *client, const ash__update_header *header,
                              ash_bit_reader *reader, ash_error *err);

/* After a poll's updates: points old references at the entities that have appeared. */
ash_status ash__replica_relink(ash_client *client, ash_error *err);

/* Rolls the entity back to its confirmed state, under a new handle if it was despawned. */
ash_status ash__replica_restore(ash_client *client, ash__ghost *ghost, ash_error *err);

ash_status ash__replica_receive_offer(ash_client *client, ash_bit_reader *reader, ash_error *err);
ash_status ash__replica_receive_asset(ash_client *client, ash_bit_reader *reader, ash_error *err);

#endif
