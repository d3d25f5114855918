/* lan.h: a server and its clients in one process, on the in-memory link and a made-up clock. */
#ifndef TEST_NET_LAN_H
#define TEST_NET_LAN_H

#include "net/client.h"
#include "net/server.h"
#include "test/support/test.h"

#define MILLISECOND UINT64_C(1000000)

/* A tick at the default rate, rounded up so that each frame pays for one. */
#define FRAME_NS UINT64_C(16666667)

/* 200 ms round trip, with loss, reordering and duplication. */
#define BAD_LINK                                                                                   \
    {                                                                                              \
        .seed = 7, .loss = 0.1F, .duplication = 0.05F, .reordering = 0.1F,                         \
        .delay_ns = 90 * MILLISECOND, .jitter_ns = 20 * MILLISECOND                                \
    }

/* ---- Components that every lan's worlds register ---- */

typedef struct Place {
    float x, y;
} Place; /* In steps of 1/64. */
typedef struct Vigour {
    int32_t points;
    uint16_t most;
} Vigour;
typedef struct Plating {
    uint8_t thickness;
} Plating; /* Sparse. */
typedef struct Aim {
    ash_entity target;
} Aim;
typedef struct Cargo {
    uint32_t item;
    ash_entity from;
} Cargo; /* A buffer. */
typedef struct Statutes {
    uint32_t words[64];
} Statutes; /* A rule. */
typedef struct Weather {
    float wind;
} Weather; /* A resource. */
typedef struct Skin {
    ash_asset asset;
} Skin;
typedef struct Pilot {
    uint32_t player;
} Pilot; /* Who predicts it. */
typedef struct Musing {
    uint32_t value;
} Musing; /* Not replicated. */

ASH_DECLARE(Place);
ASH_DECLARE(Vigour);
ASH_DECLARE(Plating);
ASH_DECLARE(Aim);
ASH_DECLARE(Cargo);
ASH_DECLARE(Statutes);
ASH_DECLARE(Weather);
ASH_DECLARE(Skin);
ASH_DECLARE(Pilot);
ASH_DECLARE(Musing);
ASH_DECLARE(Famous); /* A tag. */

/* Any bytes but those that start with '!'. */
extern const ash_asset_kind skin_kind;

/* ---- The lan ---- */

enum { LAN_CLIENTS = 16, TAP_DATAGRAMS = 64 };

/* Sits between a client and the link. */
typedef struct tap {
    ash_transport inner;
    bool mute;  /* Loses what the client sends. */
    bool deaf;  /* Loses what comes for it. */
    bool holds; /* Keeps what comes for it in `held`, until `releases`. */
    bool releases;
    uint32_t bytes_a_second; /* If not 0, what comes for it queues to pass at this rate. */
    uint64_t busy_until_ns;
    ash_datagram held[TAP_DATAGRAMS];
    uint32_t held_count;
    ash_datagram first_sent[TAP_DATAGRAMS];
    uint32_t sent_count;
    ash_datagram last_sent;
    ash_datagram last_received;
} tap;

typedef struct lan lan;

typedef struct guest {
    lan *lan;
    ash_world *world;
    ash_client *client;
    const ash_client_info *info;
    tap tap;
    ash_error err;                    /* Of the first poll or step to fail. */
    bool asleep;                      /* It is not polled. */
    void (*play)(struct guest *self); /* Called before each of its ticks. */
} guest;

typedef struct lan_desc {
    ash_link_desc link;
    ash_server_desc server;
    ash_protocol protocol;
    void (*install)(ash_world *world);                        /* Called for every world. */
    ash_allocator allocator;                                  /* For the server's world. */
    uint64_t (*host)(void *user, const ash_address *address); /* For the server's transport. */
} lan_desc;

struct lan {
    lan_desc desc;
    ash_link *link;
    ash_address address;
    ash_world *world;
    ash_server *server;
    uint64_t now_ns;
    guest guests[LAN_CLIENTS];
    uint32_t guest_count;

    /* Of the last client to go. */
    ash_seat_info left;
    char left_reason[400];
    uint32_t left_count;
};

/* `desc` may be NULL. */
lan *lan_create(const lan_desc *desc);
void lan_destroy(lan *self);

/* Returns a world with the components above, and whatever `install` adds. */
ash_world *lan_world(const lan *self, const ash_world_desc *desc);

/* Adds a client that has yet to join. `desc` may be NULL; the transport and address are filled in.
 */
guest *lan_connect(lan *self, const ash_client_desc *desc);

/* Joins with the lan's protocol, unless `desc`, which may be NULL, has another. */
void lan_join(guest *who, const ash_join_desc *desc);

/* Both of those, and then runs until the client is up to date. */
guest *lan_add(lan *self);

/* Polls and steps everyone, a frame at a time. */
void lan_run(lan *self, uint32_t frames);

/* Runs until every client that plays is up to date, and checks that its hash is the server's. */
void lan_settle(lan *self);

/* Ends the match, and checks that each client that played has finished with the server's hash. */
void lan_finish(lan *self);

const ash_seat_info *lan_seat(const guest *who);

/* Returns the client's entity for one of the server's, or null. */
ash_entity lan_copy(const guest *who, ash_entity entity);

/* Counts the active entities that have the component. */
uint32_t count_with(ash_world *world, const ash_component *component);

/* A server and one client, for a test under fail_each_allocation. Any of them may be missing. */
typedef struct frail_match {
    ash_world *worlds[2];
    ash_server *server;
    ash_client *client;
    ash_link *link;
    ash_error err;
} frail_match;

/* Creates the server, for the first world, and the client, at two ends of the link. */
ash_status frail_match_open(frail_match *self, ash_server_desc server, ash_client_desc client);

/* Destroys the match, and returns `status` as fail_each_allocation should see it. */
ash_status frail_match_end(frail_match *self, ash_status status);

#endif
