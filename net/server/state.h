/* server_private.h: the parts of a server. The mirror follows the world, once for everybody; a
 * feed follows the mirror for one client; an inbox holds that client's inputs. */
#ifndef ASH_NET_SERVER_PRIVATE_H
#define ASH_NET_SERVER_PRIVATE_H

#include "net/common/record.h"
#include "net/server.h"
#include "net/common/endpoint.h"

/* ---- The mirror ---- */

/* A slot belongs to one entity index for good. Slot 0 is ASH_WORLD's. */
typedef struct ash__slot {
    ash__record record;
    bool is_changed;   /* In the mirror's `changed`. */
    bool is_predicted; /* In its `predicted`. */
} ash__slot;

typedef struct ash__group_note {
    ash_group group;
    bool moved; /* Parked, woken, reset or filled, and not just a change of active bits. */
} ash__group_note;

typedef struct ash__mirror {
    ash__schema schema;
    uint32_t look;
    ASH_LIST(ash__slot) slots;
    ash__numbers slot_of_entity; /* By index, plus 1. */
    ash__numbers slot_of_group;  /* The same. It may be out of date. */
    ash__numbers changed;        /* Slots that the feeds have yet to hear of. */
    ash__numbers predicted;      /* Slots that have a predictor. */
    ASH_LIST(ash_query) written; /* By kind. */

    /* What listeners have heard since the last look. */
    ASH_LIST(ash_entity) doubted;
    ASH_LIST(ash__group_note) groups;
    bool doubt_all;
    bool reloaded; /* By a load or a restore, of which the adapters have yet to hear. */
    bool attached;

    /* The highest number that a client has left behind in this world. It passes from one server of
     * the world to the next, unless a load or a restore comes between them. */
    uint32_t last_leaver;
} ash__mirror;

/* `mirror` is all zero, and does not move. Release it even if this fails. */
ash_status ash__mirror_init(ash__mirror *mirror, ash_world *world, const ash_protocol *protocol,
                            ash_error *err);
void ash__mirror_release(ash__mirror *mirror);

/* Takes the next look at the world. After a failure, a later look makes up for it. */
ash_status ash__mirror_look(ash__mirror *mirror, ash_error *err);

/* Every feed has heard of `changed`. */
void ash__mirror_settle(ash__mirror *mirror);

/* Asks the world whether the entity is for clients at all. */
bool ash__mirror_travels(const ash__mirror *mirror, ash_entity entity);

/* Returns the slot of the entity's index, or UINT32_MAX. */
static inline uint32_t ash__mirror_slot(const ash__mirror *mirror, ash_entity entity) {
    const uint32_t index = (uint32_t)entity.bits;
    return index < mirror->slot_of_entity.count ? mirror->slot_of_entity.items[index] - 1
                                                : UINT32_MAX;
}

/* Reports a programmer's mistake as the world does. */
void ash__server_mistake(const ash_world *world, const char *message);

/* Has the world's listeners report to this mirror, or to none. */
ash_status ash__watch_begin(ash__mirror *mirror, ash_error *err);
void ash__watch_end(ash__mirror *mirror);

/* ---- Feeds ---- */

enum { ASH__FLIGHTS = 1024, ASH__FLIGHT_SLOTS = 1 << 15 };

/* What one client has of one slot. The numbers are looks. */
typedef struct ash__view {
    uint32_t entered; /* From when it has been this entity, and visible or not. */
    uint32_t poked;   /* When the client last needed it, changed or not, to check a prediction. */
    uint32_t linked;  /* When an entity that it names last came into view. */
    uint32_t sent;
    uint32_t acknowledged;
    uint64_t sent_ns;
    float weight;
    float priority; /* The weight, summed over the updates that it has waited. */
    bool visible;
    bool known; /* The client may have something here. */
    bool is_pending;
} ash__view;

/* An update message that may yet be acknowledged. */
typedef struct ash__flight {
    uint64_t number; /* 0 once it has been. */
    uint64_t sent_ns;
    uint32_t look;
    uint32_t count;
    uint64_t first; /* In the feed's `flight_slots`. */
} ash__flight;

typedef struct ash__gift {
    bool early; /* Offered before any entity was sent, and so part of catching up. */
    bool answered;
    uint64_t arrives_at; /* In the reliable stream. */
} ash__gift;

typedef struct ash__feed {
    ash__mirror *mirror;
    ash__end *end;
    uint32_t player;
    bool filtered;             /* Some adapter judges relevance. */
    ASH_LIST(ash__view) views; /* By slot. */
    ash__numbers pending;      /* The slots that the client is owed. */
    ash__numbers due;          /* A heap of those to send now, */
    ash__numbers backlog;      /* and of those that are part of the world as it first saw it. */
    uint32_t first_look;       /* The first to send it entities, or 0. */
    bool caught_up;            /* It has been sent every entity of that look, */
    bool has_world;            /* and has acknowledged them. */
    bool wants_check;          /* Its prediction has moved. */
    int64_t credit;            /* Bytes. */
    uint64_t waiting_ns;       /* Since when an answer has been awaited, plus 1. */

    uint64_t messages;
    ash__flight flights[ASH__FLIGHTS];
    uint64_t flight_slot_count;
    uint32_t flight_slots[ASH__FLIGHT_SLOTS];

    /* An update that went by the reliable stream holds back all later ones until it arrives. */
    uint64_t barrier_at;
    uint64_t barrier_number;

    ash__map gifts;            /* By asset. */
    uint32_t unanswered_gifts; /* These two are of the early ones alone. */
    uint64_t gifts_arrive_at;
    ash_bytes message;
    ash_bytes scratch;
} ash__feed;

/* `feed` is all zero. */
void ash__feed_init(ash__feed *feed, ash__mirror *mirror, ash__end *end, uint32_t player);
void ash__feed_release(ash__feed *feed);

/* After each look: sends what the client is owed, as far as `allowance` more bytes go. Until it has
 * the world, its backlog may bring that up to `join_allowance`. */
ash_status ash__feed_update(ash__feed *feed, uint64_t tick, uint32_t allowance,
                            uint32_t join_allowance, ash_error *err);

/* Reads the acknowledgements in a report. */
void ash__feed_hear_acks(ash__feed *feed, ash_bit_reader *reader);

/* Fails if the client has answered nothing for too long. */
ash_status ash__feed_check(ash__feed *feed, ash_error *err);

/* A translator, whose user is the feed: an entity's own bits if the client may see it, or 0. */
uint64_t ash__feed_visible(const void *feed, uint64_t bits);

/* Notes that an answer is awaited. */
void ash__feed_await(ash__feed *feed);

/* Says whether the client has every asset that the record names in what is newer than `since`, and
 * offers it those that it has not been offered. */
ash_status ash__gifts_prepare(ash__feed *feed, const ash__record *record, uint32_t since,
                              bool *ready, ash_error *err);
ash_status ash__gifts_hear_answer(ash__feed *feed, ash_bit_reader *reader, ash_error *err);
bool ash__gifts_have_arrived(const ash__feed *feed);
void ash__gifts_release(ash__feed *feed);

/* ---- Inboxes ---- */

typedef struct ash__waiting_input {
    uint64_t number;
    uint64_t tick;
    uint64_t heard_tick;
    uint32_t listed; /* Its type's place in the protocol. */
    bool waits;      /* It has been neither used nor dropped. */
} ash__waiting_input;

/* A client numbers its inputs from 1. */
typedef struct ash__inbox {
    ash__waiting_input inputs[ASH__INPUT_TICKS]; /* By number. */
    unsigned char *images;                       /* One for each of those, then two to work in. */
    uint64_t done;                               /* None up to this waits. */
    uint64_t heard;                              /* None up to this is still to come. */
    uint64_t newest;
    uint64_t in_time[ASH_MAX_INPUT_TYPES]; /* The last of each type to be there for its tick. */
    bool owes_clock;
} ash__inbox;

/* ---- Seats ---- */

typedef struct ash__peer {
    ash_server *server;
    ash_seat_info seat;
    bool seated; /* Its hello has been accepted. */
    bool owed_roster;
    bool told_end;
    ash_error kick; /* Its status is ASH_OK until the host has kicked it. */
    uint64_t admitted_ns;
    ash__inbox inbox;
    ash__feed feed;
    ash__end end;
} ash__peer;

struct ash_server {
    ash_server_desc desc;
    char label[ASH__MAX_LABEL + 1];
    ash_world *world;
    ash_allocator allocator;
    uint32_t update_ticks;
    ash_server_stage stage;

    /* The wire's tick counts steps, so that a load disturbs no clock and no input on its way. */
    uint64_t tick;
    uint64_t world_tick; /* What the clients take the world's to be. */

    bool busy; /* In one of its own calls, and so perhaps in a hook or a system. */
    bool polled;
    uint64_t now_ns;
    uint64_t owed_time; /* Ticks, times a second in nanoseconds. */
    uint64_t finished_ns;
    uint64_t updated_ns;
    ash_traffic past; /* Of strangers, and of the clients that have gone. */

    ash__gate gate;
    ash__mirror mirror;
    ash__peer *peers[ASH_MAX_CLIENTS];

    /* The number for each seat's next client, or 0 once a client has played under it. */
    uint32_t players[ASH_MAX_CLIENTS];
    uint32_t last_player; /* The highest that a client or the host has had. */
};

ash_status ash__inbox_init(ash__peer *peer, ash_error *err);
void ash__inbox_release(ash__peer *peer);

/* Reads the inputs in a report. */
void ash__inbox_hear(ash__peer *peer, ash_bit_reader *reader);

/* Submits the client's input for the world's next tick, if there is one. */
ash_status ash__inbox_submit(ash__peer *peer);

/* The lobby's messages. */
ash_status ash__lobby_greet(ash__peer *peer, ash_error *err);
ash_status ash__lobby_hear_hello(ash__peer *peer, ash_bit_reader *reader, ash_error *err);
ash_status ash__lobby_hear_choice(ash__peer *peer, ash_bit_reader *reader, ash_error *err);

/* Tells a client that is playing which tick of the world the wire's tick stands for. */
ash_status ash__lobby_send_start(ash__peer *peer, ash_error *err);

/* Brings the client into the match if it is time, and sends it the roster if it is owed. */
ash_status ash__lobby_serve(ash__peer *peer, ash_error *err);

/* Everyone is owed the roster. */
void ash__lobby_changed(ash_server *server);
uint32_t ash__lobby_ready_count(const ash_server *server);

#endif
