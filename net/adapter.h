/* adapter.h: what a server and its clients share, and how a module or a game adds to it.
 *
 * Components marked ASH_REPLICATED, and ASH_RULE resources, need no adapter. An adapter is for the
 * rest: its own messages, relevance, who predicts what, and groups that are sent as active bits.
 *
 *     static ash_status read_chat(ash_channel *channel, const void *data, size_t size,
 *                                 ash_error *err) { ... }
 *
 *     const ash_protocol protocol = {
 *         .inputs = {ASH_ID(Sticks)},
 *         .adapters = {{.name = "chat", .receive = read_chat}}};
 *
 *     ash_channel_send(ash_client_channel(client, "chat"), ASH_RELIABLE, "hello", 5, &err);
 */
#ifndef ASH_NET_ADAPTER_H
#define ASH_NET_ADAPTER_H

#include "../ecs/ecs.h"
#include "transport.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_CLIENTS = 256,
    ASH_MAX_ADAPTERS = 16,
    ASH_MAX_WITHHELD = 4,
    ASH_MAX_EVENT_TYPES = 8,
    ASH_SECRET_SIZE = 16,
    ASH_MAX_INPUT_TYPES = 16,
    ASH_MAX_INPUT_SIZE = 2048,
    ASH_MAX_MEMBER_NAME = 31,
    ASH_MAX_UNRELIABLE = 4096,        /* Bytes in a message that may be lost. */
    ASH_MAX_CLIENT_MESSAGE = 1 << 18, /* In a reliable one from a client. */
    ASH_MAX_SERVER_MESSAGE = 1 << 26  /* In a reliable one from a server, such as an asset. */
};

/* A client, as the lobby lists it. */
typedef struct ash_member {
    uint32_t seat;   /* Below the server's `seats`. Free again when the client leaves. */
    uint32_t player; /* The number on its inputs. Not 0, which is the host, nor a leaver's. */
    uint32_t team;   /* From 1, or 0 in a match with no teams. */
    bool ready;
    bool playing; /* It is in the match, and its team is fixed. */
    char name[ASH_MAX_MEMBER_NAME + 1];
    uint32_t avatar; /* These three are the game's own numbers for its artwork. */
    uint32_t frame;
    uint32_t banner;
    ash_asset upload;      /* On the server: what an adapter made of the client's upload. */
    ash_identity identity; /* On the server: what the client's token says. */
} ash_member;

typedef enum ash_delivery {
    ASH_RELIABLE = 0,  /* Once, and in order with every other reliable message. */
    ASH_UNRELIABLE = 1 /* Whole or not at all, at most once, in any order. */
} ash_delivery;

/* One adapter's end of the connection between the server and one client. */
typedef struct ash_channel {
    ash_world *world;
    const ash_member *member; /* The client. */
    void *user;               /* The adapter's. */
    void *state;              /* The adapter's `state_size` bytes for this end, zero at first. */
    bool on_server;
    bool ending; /* No tick is to come: `update` must send what it has held back. */

    /* In `leave` and then `enter`: the player stays, and only their connection is replaced. */
    bool resuming;
} ash_channel;

/* Queues a copy for the other end's `receive`. ASH_LIMIT when it is too long, or the other end is
 * too far behind; ASH_INVALID unless the client is playing. */
ash_status ash_channel_send(ash_channel *channel, ash_delivery delivery, const void *data,
                            size_t size, ash_error *err);

/* On a server: gets an asset to the client before anything names it, so that nothing waits for it
 * later. Offering one again, or one that the world lacks, does nothing. */
ash_status ash_channel_offer(ash_channel *channel, ash_asset asset, ash_error *err);

/* Turn an entity of this end's world into a number that means the same at both ends, and back.
 * One that the client does not have gives 0, or null. */
uint64_t ash_channel_entity_id(const ash_channel *channel, ash_entity entity);
ash_entity ash_channel_entity(const ash_channel *channel, uint64_t id);

/* What a world knows of a player's number. */
typedef enum ash_player_status {
    ASH_PLAYER_UNKNOWN = 0,
    ASH_PLAYER_PRESENT = 1, /* Only a seat's first client may have it, to resume a saved game. */
    ASH_PLAYER_GONE = 2     /* Its client has left, so no other is given it. */
} ash_player_status;

/* A component that a client draws between two updates. */
typedef struct ash_interpolated {
    const ash_component *component; /* Replicated, and neither a tag nor a buffer. */

    /* `value` holds the earlier sample: move it `fraction` of the way to `next`. NULL turns
     * quaternions the short way, and moves other floats along a straight line. */
    void (*blend)(void *value, const void *next, float fraction);

    /* Optional. Says that a change is a teleport, which is not blended. With this and no `blend`,
     * other corrections of a predicted entity are smoothed too. */
    bool (*jumps)(const ash_world *world, ash_entity entity, const void *from, const void *to,
                  float seconds);
} ash_interpolated;

/* Only the name is required. Hooks run between ticks. One that fails ends that client's
 * connection, with its message as the reason. Their `err` is never NULL. */
typedef struct ash_adapter {
    const char *name; /* Copied. */
    void *user;
    size_t state_size;

    /* ---- At both ends ---- */

    /* The client has entered the match, or has gone. On a server, submit the inputs that say so.
     * `leave` follows every `enter`, even a failed one, and is where to release `state`. */
    ash_status (*enter)(ash_channel *channel, ash_error *err);
    void (*leave)(ash_channel *channel);

    /* A message from the other end. Check every byte. */
    ash_status (*receive)(ash_channel *channel, const void *data, size_t size, ash_error *err);

    /* What the adapter's messages carry, read from the world. It is part of the replicated hash,
     * so both ends give the same number once the messages have arrived. For ASH_WHOLE_VIEW, the
     * channel has no state and its member is all zero. */
    uint64_t (*hash)(const ash_channel *channel);

    /* Returns the group that a replicated entity stands for, or null. The active bits of the
     * group's entities that have `group_rows`, a table component, travel with that entity, in
     * table and row order. The client makes the same rows, in `applied`. */
    ash_group (*group)(void *user, ash_world *world, ash_entity entity);
    const ash_component *group_rows;

    /* ---- On the server ---- */

    /* Called for each client before each update is written. */
    ash_status (*update)(ash_channel *channel, ash_error *err);

    /* Called at each update for every entity within reach. 0 hides it from this client; otherwise
     * it is a weight under the byte budget, where 1 is normal. Adapters' weights multiply. */
    float (*relevance)(const ash_channel *channel, ash_entity entity);

    /* An entity with any of these components stays on the server. */
    const ash_component *withheld[ASH_MAX_WITHHELD];

    /* Returns the player who predicts the entity, or 0. Called when the entity changes. */
    uint32_t (*predictor)(void *user, const ash_world *world, ash_entity entity);

    /* Returns false to drop an input. Its floats are finite, and its entities null or in view. */
    bool (*allow)(const ash_channel *channel, const ash_input *input);

    /* ---- On a client ---- */

    /* The entity is new or has changed. Its components are in place, and its group's active bits
     * come next. An ASH_GROUP field never travels: it keeps what is written here. */
    ash_status (*applied)(ash_channel *channel, ash_entity entity, ash_error *err);

    /* The entity has died or gone out of view. It is despawned next, unless this does so. Just
     * after `enter`, it is also called for each entity that the world's last client left. */
    ash_status (*vanishing)(ash_channel *channel, ash_entity entity, ash_error *err);

    /* ---- On the server, after a load ---- */

    /* The host has loaded a save or restored a checkpoint, in which this client may not have
     * entered. Called before the next tick: submit again what the world lacks. */
    ash_status (*reloaded)(ash_channel *channel, ash_error *err);

    /* Called before a new client is given the number, which a loaded world may have used. */
    ash_player_status (*player_status)(void *user, ash_world *world, uint32_t player);

    /* ---- Events and drawing ---- */

    /* Events of the server's bus that go to each client who can see an entity that they name, or
     * to all if they name none. They are raised there at the moment that is drawn. One that the
     * client has predicted is raised at once, and later only confirmed or cancelled. */
    const ash_component *events[ASH_MAX_EVENT_TYPES];

    /* Interpolated on each client, as if it were last in ash_join_desc's list. */
    ash_interpolated interpolated;

    /* Entities with this have 64 times the weight, as what players shoot at should. */
    const ash_component *favoured;

    /* ---- On the server, in one adapter each ---- */

    /* Interest by distance. A client is sent the entities within `reach` of its focus, and keeps
     * each until it is at most 1.6 times as far. It is always sent those that have no place, and
     * those that it predicts. `locate` is called when an entity changes, and `focus` before each
     * update. They give an x and a y, or false: for no place, and for no change of focus. */
    float reach;
    bool (*locate)(void *user, const ash_world *world, ash_entity entity, float place[2]);
    bool (*focus)(ash_channel *channel, float place[2]);

    /* Checks a client's upload in the lobby, and makes an asset of it for its member. At most one
     * is taken between two ticks. Failure refuses the client. Check every byte. */
    ash_asset (*upload)(void *user, ash_world *world, const void *data, size_t size,
                        ash_error *err);
    uint32_t max_upload; /* In bytes, up to ASH_MAX_SERVER_MESSAGE. Both ends give the same. */
} ash_adapter;

/* Give the same one to the server and to each client. A gap in a list is refused. */
typedef struct ash_protocol {
    const char *version; /* The game's own. A client with another is refused. May be NULL. */
    const ash_component *inputs[ASH_MAX_INPUT_TYPES]; /* All that a client may submit. */
    ash_adapter adapters[ASH_MAX_ADAPTERS];
} ash_protocol;

/* One end's counts for one connection. */
typedef struct ash_traffic {
    uint64_t bytes_sent; /* Whole datagrams, without the transport's own headers. */
    uint64_t bytes_received;
    uint64_t payload_sent;     /* Messages alone, each counted once. */
    uint64_t packets_rejected; /* Cut, corrupt, forged or repeated. */
    uint64_t round_trip_ns;
} ash_traffic;

#ifdef __cplusplus
}
#endif

#endif
