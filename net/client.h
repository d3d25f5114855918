/* client.h: keeps a replica of a server's world, and predicts the player's own entities.
 *
 *     ash_client *client = ash_client_create(
 *         &(ash_client_desc){.transport = transport, .server = address}, &err);
 *     const ash_join_desc ada = {.name = "Ada", .protocol = &protocol};
 *     ash_client_join(client, replica, &ada, &err);
 *
 *     while (ash_client_poll(client, now_ns(), &err) == ASH_OK &&
 *            ash_client_info_of(client)->stage != ASH_CLIENT_FINISHED) {
 *         while (ash_client_due(client)) {
 *             ash_client_submit(client, Sticks, {x, y});
 *             ash_client_step(client, &err);
 *         }
 *     }
 *     ash_client_destroy(client);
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
    ASH_CLIENT_GREETED = 1, /* The label, briefing, seed and tick rate are known. */
    ASH_CLIENT_LOBBY = 2,
    ASH_CLIENT_PLAYING = 3,
    ASH_CLIENT_FINISHED = 4, /* The match is over, and the world holds its last state. */
    ASH_CLIENT_CLOSED = 5    /* Refused, dropped or timed out. */
} ash_client_stage;

typedef struct ash_client_info {
    ash_client_stage stage;
    char label[256];
    uint64_t seed; /* The replica takes it as the match begins. */
    uint32_t tick_rate;
    uint32_t speed; /* The server's, which the client follows. */
    uint32_t teams;

    ash_member self;
    const ash_member *members; /* Everyone, in seat order. */
    uint32_t member_count;

    uint64_t server_tick; /* Of the newest message from the server. */
    uint64_t server_hash; /* Once finished: the server's hash of this client's view. */
    uint64_t corrections; /* Times that an update changed what the client had predicted. */
    ash_traffic traffic;

    const void *briefing; /* As in ash_server_desc. Check every byte. */
    size_t briefing_size;

    double drawn_tick; /* The world's tick that interpolated entities are drawn at. */
    double due_tick;   /* The one that predicted entities have reached by now, with its fraction. */

    uint8_t secret[ASH_SECRET_SIZE]; /* Keep it, and a later client can take this one's seat. */
    uint32_t resumes;                /* Times that it has connected again by itself. */
} ash_client_info;

typedef struct ash_client_desc {
    ash_transport transport;
    ash_address server;
    const char *password;
    uint64_t timeout_ns; /* 0 means 10 s. */
    ash_allocator allocator;

    /* An earlier client's. If the server still has that one's seat, this is the same player.
     * All zero means a new one. */
    uint8_t secret[ASH_SECRET_SIZE];
} ash_client_desc;

/* Starts to connect at the first poll. Returns NULL on failure. One that stops hearing the server
 * in a match, as when its address changes, connects again by itself: it goes back to
 * ASH_CLIENT_CONNECTING, and the world then arrives afresh, under new handles. */
ash_client *ash_client_create(const ash_client_desc *desc, ash_error *err);

/* Tells the server that the client has left. The world stays as it is. Accepts NULL. From a hook or
 * a system, this is reported as a mistake, and a poll or a step is ASH_INVALID. */
void ash_client_destroy(ash_client *client);

enum { ASH_MAX_INTERPOLATED = 8 };

typedef struct ash_join_desc {
    const char *name;             /* Up to ASH_MAX_MEMBER_NAME bytes of printable UTF-8. */
    const ash_protocol *protocol; /* Copied. */
    bool start_unready;           /* Stay in the lobby until ash_client_set_ready. */
    ash_interpolated interpolated[ASH_MAX_INTERPOLATED];

    /* How far behind they are shown. 0 means two updates, or more if they arrive less often. */
    uint32_t interpolation_ticks;

    uint32_t avatar; /* These three go to the lobby's ash_member, and on to the player. */
    uint32_t frame;
    uint32_t banner;

    /* A file for the server's `upload` hook, such as the player's own machine. Copied. If the
     * server refuses it, the client is closed with the reason. */
    const void *upload;
    size_t upload_size;
} ash_join_desc;

/* Asks for a seat: at once, or once greeted if the world depends on the label. The world is a
 * replica with the server's replicated components, asset kinds and predicted systems; destroying
 * it closes the client. If it has had a client before, that one's entities go as the match begins.
 * ASH_INVALID while it has another, or if a predicted system has a term that no client is sent.
 * `desc` may be NULL. */
ash_status ash_client_join(ash_client *client, ash_world *world, const ash_join_desc *desc,
                           ash_error *err);

/* In the lobby, or after joining on the way to it. A team that does not exist is ignored. */
ash_status ash_client_set_team(ash_client *client, uint32_t team, ash_error *err);
ash_status ash_client_set_ready(ash_client *client, bool ready, ash_error *err);

/* Receives, applies updates to the world, corrects the prediction and sends what is waiting. Once
 * the client is closed it fails, with the reason: ASH_IO unless the cause is at this end. */
ash_status ash_client_poll(ash_client *client, uint64_t now_ns, ash_error *err);

/* True while the world is behind where it should be, which is just far enough ahead of the server
 * for inputs to arrive in time. */
bool ash_client_due(const ash_client *client);

/* Sets the one input of the next tick. ASH_INVALID for a second input, a client that is not
 * playing, or a type that the protocol lacks, which also ends the client at its next step. */
ash_status ash_client_submit_id(ash_client *client, const ash_component *type, const void *value);
#define ash_client_submit(client, T, ...)                                                          \
    ash_client_submit_id(client, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* Use in place of ash_step. Listeners get the net change from the updates since the last step. */
ash_status ash_client_step(ash_client *client, ash_error *err);

/* Writes the value to draw now, or gives false if the entity lacks it. An interpolated component is
 * a little in the past. On a predicted entity it is as the world has it, less what is left of any
 * corrections. Any other component is as the world has it. */
bool ash_client_sample(const ash_client *client, ash_entity entity, const ash_component *component,
                       void *value);

/* Good for as long as the client. */
const ash_client_info *ash_client_info_of(const ash_client *client);

/* Returns the named adapter's channel while playing or finished, or NULL. */
ash_channel *ash_client_channel(ash_client *client, const char *adapter);

/* Hashes the replicated state as the world has it. See ash_server_hash. */
uint64_t ash_client_hash(ash_client *client);

#ifdef __cplusplus
}
#endif

#endif
