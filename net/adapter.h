/* adapter.h: the protocol that a server and its clients share, and the adapters that extend it.
 *
 * Components marked ASH_REPLICATED, and ASH_RULE resources, are replicated with no adapter. An
 * adapter is a set of hooks for everything else: your own messages, events, which client sees or
 * predicts which entity, and groups that are sent as active bits.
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
    ASH_MAX_UNRELIABLE = 4096,        /* Bytes in an unreliable message. */
    ASH_MAX_CLIENT_MESSAGE = 1 << 18, /* Bytes in a reliable message from a client. */
    ASH_MAX_SERVER_MESSAGE = 1 << 26  /* Bytes in a reliable message, or an asset, from a server. */
};

/* A client, as the lobby lists it. */
typedef struct ash_member {
    uint32_t seat;   /* Less than the server's `seats`. It is reused after the client leaves. */
    uint32_t player; /* The number on its inputs. Never 0, which is the host, or a leaver's. */
    uint32_t team;   /* From 1, or 0 in a match with no teams. */
    bool ready;
    bool playing; /* It is in the match, and its team is fixed. */
    char name[ASH_MAX_MEMBER_NAME + 1];
    uint32_t avatar; /* These three are the game's own numbers for the player's artwork. */
    uint32_t frame;
    uint32_t banner;
    ash_asset upload;      /* Server only: the asset that an adapter made of the client's upload. */
    ash_identity identity; /* Server only: who the client's connect token says that it is. */
} ash_member;

typedef enum ash_delivery {
    ASH_RELIABLE = 0,  /* Arrives once, in order with every other reliable message. */
    ASH_UNRELIABLE = 1 /* Arrives whole or not at all, at most once, and in any order. */
} ash_delivery;

/* One adapter's end of the connection between the server and one client. */
typedef struct ash_channel {
    ash_world *world;         /* This end's world. */
    const ash_member *member; /* The client. */
    void *user;               /* The adapter's `user`. */
    void *state; /* The adapter's `state_size` bytes for this channel, zero at first. */
    bool on_server;
    bool ending; /* The match is over, so `update` must send anything that it has held back. */

    /* Set in `leave` and the following `enter` when a client reconnects, and its player stays. */
    bool resuming;
} ash_channel;

/* Queues a copy of the message for the same adapter's `receive` at the other end. Returns ASH_LIMIT
 * if it is too long or too much is already queued, and ASH_INVALID if `channel` is NULL or its
 * client is not playing. */
ash_status ash_channel_send(ash_channel *channel, ash_delivery delivery, const void *data,
                            size_t size, ash_error *err);

/* Sends an asset to the client ahead of need, so that an entity that uses it later does not have to
 * wait. Offering an asset again, or one that the world lacks, does nothing. Returns ASH_INVALID on
 * a client, or if the client is not playing. */
ash_status ash_channel_offer(ash_channel *channel, ash_asset asset, ash_error *err);

/* An entity has a different handle at each end. These convert this end's handle to an id that can
 * go in a message, and back. They return 0, or null, for an entity that the client lacks. */
uint64_t ash_channel_entity_id(const ash_channel *channel, ash_entity entity);
ash_entity ash_channel_entity(const ash_channel *channel, uint64_t id);

/* What a world knows about a player number, and so whether a new client may be given it. */
typedef enum ash_player_status {
    ASH_PLAYER_UNKNOWN = 0, /* It is unused. */
    ASH_PLAYER_PRESENT = 1, /* Only a seat's first client may have it, to resume a saved game. */
    ASH_PLAYER_GONE = 2     /* Its client has left, so no other client may have it. */
} ash_player_status;

/* A component that ash_client_sample blends between two updates. */
typedef struct ash_interpolated {
    const ash_component *component; /* It must be replicated, and neither a tag nor a buffer. */

    /* Optional. `value` holds the earlier sample: move it `fraction` of the way to `next`. The
     * default turns quaternions the short way, and moves other floats along a straight line. */
    void (*blend)(void *value, const void *next, float fraction);

    /* Optional. Returns true if a change over that many seconds is a teleport, which is shown at
     * once. With this hook and no `blend`, the component is smoothed on predicted entities too. */
    bool (*jumps)(const ash_world *world, ash_entity entity, const void *from, const void *to,
                  float seconds);

    /* Optional. `value` is the blended sample of an entity that the client does not predict. This
     * may move it towards `tick`, the time at which predicted entities are drawn. It must not
     * change the world. */
    void (*advance)(ash_world *world, ash_entity entity, double tick, void *value);
} ash_interpolated;

/* Only the name is required. Hooks run between ticks, and their `err` is never NULL. A hook that
 * fails ends that client's connection, with its message as the reason. */
typedef struct ash_adapter {
    const char *name; /* Unique in its protocol. Copied. */
    void *user;
    size_t state_size; /* Bytes to allocate for each channel's `state`. */

    /* ---- At both ends ---- */

    /* The client has entered the match, or has gone. On a server, this is where to submit inputs
     * that tell the simulation. `leave` follows every `enter`, even a failed one, so release there
     * whatever `state` holds. */
    ash_status (*enter)(ash_channel *channel, ash_error *err);
    void (*leave)(ash_channel *channel);

    /* Handles a message from the other end. `data` is valid during the call. Validate all of it. */
    ash_status (*receive)(ash_channel *channel, const void *data, size_t size, ash_error *err);

    /* Hashes the part of the world that the adapter's messages carry. The result is added to the
     * replicated hash, so both ends must agree once the messages have arrived. For ASH_WHOLE_VIEW,
     * the channel has no state and its member is all zero. */
    uint64_t (*hash)(const ash_channel *channel);

    /* Returns the group that a replicated entity represents, as a machine does its blocks, or null.
     * The active bits of that group's entities that have `group_rows`, a table component, are sent
     * with the entity, in table and row order. The client must build the same rows in `applied`. */
    ash_group (*group)(void *user, ash_world *world, ash_entity entity);
    const ash_component *group_rows;

    /* ---- On the server ---- */

    /* Called for each client before each update is written. */
    ash_status (*update)(ash_channel *channel, ash_error *err);

    /* Called at each update for every entity within reach. Return 0 to hide the entity from this
     * client, or else its priority under the byte budget, where 1 is normal. The weights of all
     * adapters are multiplied. */
    float (*relevance)(const ash_channel *channel, ash_entity entity);

    /* An entity that has any of these components is sent to no client. */
    const ash_component *withheld[ASH_MAX_WITHHELD];

    /* Returns the player who predicts the entity, or 0. Called whenever the entity changes. */
    uint32_t (*predictor)(void *user, const ash_world *world, ash_entity entity);

    /* Returns false to drop a client's input. The server has already checked that its floats are
     * finite, and has set to null any entity in it that the client cannot see. */
    bool (*allow)(const ash_channel *channel, const ash_input *input);

    /* ---- On a client ---- */

    /* An update has created or changed the entity. Its components are in place, and its group's
     * active bits are applied next. An ASH_GROUP field is never sent, so set it here. */
    ash_status (*applied)(ash_channel *channel, ash_entity entity, ash_error *err);

    /* The entity has died or gone out of view. The client despawns it next, unless this hook does.
     * Just after `enter`, it is also called for each entity that an earlier client left behind. */
    ash_status (*vanishing)(ash_channel *channel, ash_entity entity, ash_error *err);

    /* ---- On the server, after a load ---- */

    /* The host has loaded a save or restored a checkpoint, which may be from before this client
     * entered. Called before the next tick, so that you can submit again what the world lacks. */
    ash_status (*reloaded)(ash_channel *channel, ash_error *err);

    /* Called before a new client is given a player number, which a loaded world may have used. */
    ash_player_status (*player_status)(void *user, ash_world *world, uint32_t player);

    /* ---- Events and drawing ---- */

    /* Types of event to forward from the server's bus. An event goes to each client that can see an
     * entity that it names, or to all clients if it names none. A client raises it when
     * `drawn_tick` reaches the event's tick. An event that the client predicted is raised at once,
     * and is later only confirmed or cancelled. */
    const ash_component *events[ASH_MAX_EVENT_TYPES];

    /* A component that every client interpolates, unless ash_join_desc has its own entry for it. */
    ash_interpolated interpolated;

    /* Entities with this component get 64 times the priority. Use it for what players shoot at. */
    const ash_component *favoured;

    /* ---- On the server. Only one adapter may have `locate`, and only one `upload`. ---- */

    /* Interest management by distance. A client is sent the entities within `reach` of its focus,
     * and keeps each until it is up to 1.6 times as far away. It is always sent the entities that
     * it predicts, and those that have neither a place nor a `path`. `locate` is called when an
     * entity changes, and `focus` before each update. Both write an x and a y. `locate` returns
     * false for an entity with no place, and `focus` returns false to keep the previous focus. */
    float reach;
    bool (*locate)(void *user, const ash_world *world, ash_entity entity, float place[2]);
    bool (*focus)(ash_channel *channel, float place[2]);

    /* Validates a client's upload in the lobby, and returns the asset for its ash_member. Return
     * null and fill `err` to refuse the client. The server takes at most one upload a tick. */
    ash_asset (*upload)(void *user, ash_world *world, const void *data, size_t size,
                        ash_error *err);
    uint32_t max_upload; /* In bytes, up to ASH_MAX_SERVER_MESSAGE, and the same at both ends. */

    /* ---- On the server, if any adapter has `locate` ---- */

    /* For an entity that has no place but follows a straight line, as a shell does over the ground:
     * writes the x and y of both ends, and returns true. It is then sent only to clients that have
     * some of the line within reach. Called for each such entity and client at each update. */
    bool (*path)(void *user, const ash_world *world, ash_entity entity, float from[2], float to[2]);
} ash_adapter;

/* Give the same protocol to the server and to each client. Each list ends at its first empty entry,
 * and an entry after that is refused. */
typedef struct ash_protocol {
    const char *version; /* Your game's version, or NULL. A client with another is refused. */
    const ash_component *inputs[ASH_MAX_INPUT_TYPES]; /* The types that a client may submit. */
    ash_adapter adapters[ASH_MAX_ADAPTERS];
} ash_protocol;

/* One end's statistics for one connection. */
typedef struct ash_traffic {
    uint64_t bytes_sent; /* Whole datagrams, without the transport's own headers. */
    uint64_t bytes_received;
    uint64_t payload_sent;     /* Bytes of messages alone, not counting resends. */
    uint64_t packets_rejected; /* Packets that were truncated, corrupt, forged or repeated. */
    uint64_t round_trip_ns;
} ash_traffic;

#ifdef __cplusplus
}
#endif

#endif
