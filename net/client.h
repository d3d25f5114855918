/* client.h: keeps a replica of a server's world, and predicts the player's own entities.
 *
 *     ash_client *client = ash_client_create(
 *         &(ash_client_desc){.transport = transport, .server = address}, &err);
 *     const ash_join_desc ada = {.name = "Ada", .protocol = &protocol};
 *     ash_client_join(client, replica, &ada, &err);
 *
 *     while (ash_client_poll(client, ash_clock_ns(), &err) == ASH_OK &&
 *            ash_client_info_of(client)->stage != ASH_CLIENT_FINISHED) {
 *         while (ash_client_due(client)) {
 *             ash_client_submit(client, Sticks, {x, y});
 *             ash_client_step(client, &err);
 *         }
 *     }
 *     ash_client_destroy(client);
 *
 * The replica is a world that was created with `.replica = true`. The client has no thread, and no
 * call blocks.
 */
#ifndef ASH_NET_CLIENT_H
#define ASH_NET_CLIENT_H

#include "adapter.h"
#include "transport.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_client ash_client;

typedef enum ash_client_stage {
    ASH_CLIENT_CONNECTING = 0,
    ASH_CLIENT_GREETED = 1, /* The server's label, briefing, seed and tick rate are known. */
    ASH_CLIENT_LOBBY = 2,   /* The server has accepted its protocol, and given it a seat. */
    ASH_CLIENT_PLAYING = 3,
    ASH_CLIENT_FINISHED = 4, /* The match is over, and the replica holds its last state. */
    ASH_CLIENT_CLOSED = 5    /* It was refused, was dropped, timed out or failed. */
} ash_client_stage;

typedef struct ash_client_info {
    ash_client_stage stage;

    /* The server's settings, known from ASH_CLIENT_GREETED on. */
    char label[256];
    uint64_t seed; /* The replica adopts it when the match begins. */
    uint32_t tick_rate;
    uint32_t speed; /* The client follows it. */
    uint32_t teams;

    /* The lobby, known from ASH_CLIENT_LOBBY on. */
    ash_member self;
    const ash_member *members; /* All clients, including this one, in seat order. */
    uint32_t member_count;

    uint64_t server_tick; /* The tick of the newest message from the server. */
    uint64_t server_hash; /* Once finished: ash_server_hash for this client. */

    /* How often an update has changed what the client had predicted. ash_client_last_correction
     * says what changed. */
    uint64_t corrections;
    ash_traffic traffic;

    const void *briefing; /* As in ash_server_desc. It comes from the network, so validate it. */
    size_t briefing_size;

    /* Two times in the world's ticks, with fractions, as of the last poll. */
    double drawn_tick; /* In the past: when interpolated entities are drawn. */
    double due_tick;   /* Ahead of the server: when predicted entities are drawn. */

    uint8_t secret[ASH_SECRET_SIZE]; /* Store it, and a later client can take over this seat. */
    uint32_t resumes;                /* How often the client has reconnected by itself. */
} ash_client_info;

typedef struct ash_client_desc {
    ash_transport transport; /* Required. What it points to must outlive the client. */
    ash_address server;
    const char *password; /* NULL or empty means none. */
    uint64_t timeout_ns;  /* How long the server may be silent. 0 means 10 s. */
    ash_allocator allocator;

    /* An earlier client's ash_client_info.secret. If the server still has that client's seat, this
     * one becomes the same player. All zero means a new player. */
    uint8_t secret[ASH_SECRET_SIZE];
} ash_client_desc;

/* Creates a client, which starts to connect at its first poll. Returns NULL on failure.
 *
 * A client that stops hearing the server during a match, as when its address changes, reconnects by
 * itself. It returns to ASH_CLIENT_CONNECTING, and then receives every entity again under a new
 * handle. */
ash_client *ash_client_create(const ash_client_desc *desc, ash_error *err);

/* Tells the server that the player has left, and frees the client. The replica keeps its entities.
 * Accepts NULL. Calling it from a hook or a system is reported as a mistake, and does nothing. */
void ash_client_destroy(ash_client *client);

enum { ASH_MAX_INTERPOLATED = 8 };

typedef struct ash_join_desc {
    const char *name;             /* Up to ASH_MAX_MEMBER_NAME bytes of printable UTF-8. Copied. */
    const ash_protocol *protocol; /* It must match the server's. Copied. */
    bool start_unready;           /* Stay in the lobby until ash_client_set_ready. */

    /* The components that ash_client_sample blends between updates, and how many ticks in the past
     * it shows them. 0 means two updates, or more when updates arrive less often. */
    ash_interpolated interpolated[ASH_MAX_INTERPOLATED];
    uint32_t interpolation_ticks;

    /* The player's artwork. These are copied to the client's ash_member, and to its ash_player. */
    uint32_t avatar;
    uint32_t frame;
    uint32_t banner;

    /* An optional file for an adapter's `upload` hook, such as the player's own machine. Copied. If
     * the server refuses it, the client is closed with the reason. */
    const void *upload;
    size_t upload_size;
} ash_join_desc;

/* Gives the client its replica, and asks the server for a seat. Call it once: straight away, or at
 * ASH_CLIENT_GREETED if building the replica needs the label or the briefing. `desc` may be NULL.
 *
 * The replica needs the server's replicated components, asset kinds and predicted systems. If they
 * differ, a later poll fails and names the difference. Destroying the replica closes the client. If
 * the replica has had a client before, that client's entities are despawned when the match begins.
 *
 * Returns ASH_INVALID if the world is no replica or has another client, or if a predicted system
 * has a term that clients are never sent. */
ash_status ash_client_join(ash_client *client, ash_world *world, const ash_join_desc *desc,
                           ash_error *err);

/* Ask the server for a team, from 1, or say whether the player is ready. The server ignores a team
 * that does not exist. Both return ASH_INVALID before ash_client_join and once playing. */
ash_status ash_client_set_team(ash_client *client, uint32_t team, ash_error *err);
ash_status ash_client_set_ready(ash_client *client, bool ready, ash_error *err);

/* Receives datagrams, applies updates to the replica, corrects the prediction and sends what is
 * waiting. Call it on every frame. A failure closes the client, and each later poll returns the
 * same error: ASH_IO if the server or the network was the cause. From a hook or a system, it
 * returns ASH_INVALID and does nothing. */
ash_status ash_client_poll(ash_client *client, uint64_t now_ns, ash_error *err);

/* Returns true while the client is playing and should run another tick. The client stays just far
 * enough ahead of the server for its inputs to arrive in time. */
bool ash_client_due(const ash_client *client);

/* Copies the player's input for the next tick, in place of ash_submit. Returns ASH_INVALID for a
 * second input in one tick, if the client is not playing, or for a type that the protocol does not
 * list. The last of these also closes the client at its next step. */
ash_status ash_client_submit_id(ash_client *client, const ash_component *type, const void *value);
#define ash_client_submit(client, T, ...)                                                          \
    ash_client_submit_id(client, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* Runs one tick of the replica, in place of ash_step, and sends its input. Listeners are told of
 * the net change from the updates since the last step. Returns ASH_INVALID unless playing, and from
 * a hook or a system. Any other failure closes the client. */
ash_status ash_client_step(ash_client *client, ash_error *err);

/* Copies into `value` the component as it should be drawn now. Returns false if the entity lacks
 * it, and for a tag or a buffer.
 * - An interpolated component is blended between two updates, at `drawn_tick`. Its `advance` hook
 *   may then move it: the machines adapter draws a ball or a crate at `due_tick` while it is next
 *   to the player's machine.
 * - On a predicted entity it is the replica's value. If it has a `jumps` hook and no `blend`, as
 *   ash_transform has with the machines adapter, corrections fade in, and the last tick's motion
 *   continues up to `due_tick`.
 * - Any other component is the replica's value. */
bool ash_client_sample(const ash_client *client, ash_entity entity, const ash_component *component,
                       void *value);

/* Returns the client's status, which polls and steps update in place. The pointer is valid until
 * the client is destroyed. */
const ash_client_info *ash_client_info_of(const ash_client *client);

/* Returns ASH_OK if the client has had no correction. Otherwise it returns ASH_DESYNC, and
 * describes the latest as ash_sync_test does: the first entity, component and field that it
 * changed. The entity is the replica's handle. `first` is what the client had predicted for `tick`,
 * and `second` is what it predicted again from the server's update. `difference` may be NULL. */
ash_status ash_client_last_correction(const ash_client *client, ash_difference *difference,
                                      ash_error *err);

/* Returns the named adapter's channel to the server, or NULL unless the client is playing or has
 * finished. The pointer is valid until the next poll or step. */
ash_channel *ash_client_channel(ash_client *client, const char *adapter);

/* Hashes the replicated state as the replica has it now, for comparison with ash_server_hash. */
uint64_t ash_client_hash(ash_client *client);

#ifdef __cplusplus
}
#endif

#endif
