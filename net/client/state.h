/* client_private.h: the parts of a client. The replica applies updates to the world; the drift is
 * where the world has left them; the clock follows the server's ticks; the outbox keeps inputs; the
 * prediction runs them again after news.
 * A tick is the wire's, which never goes back, unless it is called a world tick. */
#ifndef ASH_NET_CLIENT_PRIVATE_H
#define ASH_NET_CLIENT_PRIVATE_H

#include "net/client.h"
#include "net/common/record.h"
#include "net/common/endpoint.h"

/* ---- The replica ---- */

/* What the server last said of one of its entity indices. A predicted record's predictor is 1. */
typedef struct ash__copy {
    ash__record record;
    ash_entity local;
    bool is_linking;  /* In the replica's `linking`. */
    bool is_doubted;  /* In the drift's `doubted`, as a predicted one always is. */
    bool has_drifted; /* When the drift was last looked for. */
    uint64_t doubted_at;
    struct ash__copy *next_doubted;
} ash__copy;

/* Whether a correction starts by restoring it. */
static inline bool ash__is_guessed(const ash__copy *copy) {
    return copy->record.live && (copy->record.predictor != 0 || copy->has_drifted);
}

typedef ASH_LIST(ash__copy *) ash__copies;

typedef struct ash__replica {
    ash__map by_index; /* The server's index, plus 1. */
    ash__map by_local;
    ash__map by_group;   /* By the index of the group that it last stood for. */
    ash__copies touched; /* By the message in hand. */
    ash__copies linking; /* Those that have held a reference to an entity. */
    ASH_LIST(ash_value) values;

    ash__window applied;  /* Update messages. */
    uint64_t newest_look; /* The number of the first message of the newest look. */
    uint32_t messages;    /* Counts them, to mark what each one touched. */
    bool owes_acks;
    bool needs_relink; /* An entity has appeared that older references may name. */
} ash__replica;

ash_status ash__replica_begin(ash_client *client, ash_error *err);
void ash__replica_release(ash_client *client);

/* Once the adapters have entered: removes the entities that an earlier client left. */
ash_status ash__replica_sweep(ash_client *client, ash_error *err);

ash_status ash__replica_hear_update(ash_client *client, ash_bit_reader *reader, ash_error *err);

/* After a poll's updates: points old references at the entities that have appeared. */
ash_status ash__replica_relink(ash_client *client, ash_error *err);

/* Makes the entity all that the server last said of it, under a new handle if it was despawned. */
ash_status ash__replica_restore(ash_client *client, ash__copy *copy, ash_error *err);

ash_status ash__replica_hear_offer(ash_client *client, ash_bit_reader *reader, ash_error *err);
ash_status ash__replica_hear_asset(ash_client *client, ash_bit_reader *reader, ash_error *err);

/* ---- Drift ---- */

/* What a world keeps from one client to the next. */
typedef struct ash__tenancy {
    ash_client *client;
    void (*evict)(ash_client *client); /* The world is going first. */
    ash__map left_behind;              /* Its keys are the handles of the last client's entities. */
    uint64_t updates;                  /* Applied by all its clients. */
    bool is_rewound;                   /* A restore has undone one of those. */
    uint32_t changes_heard;
    uint32_t components_seen;
} ash__tenancy;

typedef struct ash__drift {
    ash__tenancy *tenancy;
    ASH_LIST(struct ash__audited {
        ash_query written;
        bool is_guessed; /* A predicted system lists it as written, or it has drifted. */
    })
    kinds;
    bool guesses_activity; /* The same for active bits. */
    unsigned char *image;  /* Room for one of any kind. */

    ash__copy *doubted;
    uint64_t steps; /* Ticks that have told the listeners. */
    bool found;     /* Some copy has drifted. */
} ash__drift;

/* Release it even if this fails. */
ash_status ash__drift_init(ash_client *client, ash_error *err);
void ash__drift_release(ash_client *client);

/* Has the next search compare all of the copy. Accepts NULL. */
void ash__drift_doubt(ash_client *client, ash__copy *copy);

/* Sets `has_drifted` in exactly the copies that differ from the world. */
void ash__drift_find(ash_client *client);
bool ash__drift_in_kind(const ash_client *client, const ash__copy *copy, uint32_t kind);

/* What has been written since the last search came from the server, and needs no comparing. */
void ash__drift_skip_writes(ash_client *client);

/* ---- Interpolation ---- */

/* Keeps the value that the world now has for the part, if its kind is interpolated. */
ash_status ash__history_add(ash_client *client, const ash__copy *copy, ash__part *part,
                            uint64_t tick, ash_error *err);
void ash__history_clear(ash__part *part);
void ash__history_release(const ash__schema *schema, ash__part *part);

/* ---- The clock and the prediction ---- */

typedef struct ash__clock {
    double ticks_a_nanosecond;
    uint64_t anchor_ns;
    double anchor_tick; /* Of the news that would arrive at that time. */
    double shown_tick;  /* Where interpolation stands. */
    double jitter;      /* In ticks. */
    uint64_t newest_tick;

    /* From this tick on, the world's ticks count from that one. */
    uint64_t start_tick;
    uint64_t start_world_tick;

    double margin;        /* Ticks of lead that late inputs have added. */
    uint64_t margin_tick; /* The first tick whose input has had the benefit of it. */
    uint64_t inputs_late;
} ash__clock;

typedef struct ash__kept_input {
    uint64_t tick;
    uint64_t number;           /* From 1. */
    const ash_component *type; /* NULL for none. */
    uint64_t copies;           /* Sent so far. */
    uint64_t sent_ns;
} ash__kept_input;

typedef struct ash__outbox {
    ash__kept_input inputs[ASH__INPUT_TICKS]; /* By tick. */
    unsigned char *values;                    /* One for each of those, then two to work in. */
    uint64_t newest;                          /* The last number given out. */
    uint64_t heard;                           /* The server needs no input up to this number. */
    uint64_t first_tick;                      /* Those that it may lack are from this tick on, */
    uint64_t end_tick;                        /* and before this one. */
    uint64_t reported_ns;
    const ash_component *unlisted; /* An input type that was submitted in error. */
    bool owes_report;
} ash__outbox;

typedef struct ash__prediction {
    bool moved; /* Since the last report. */

    uint32_t systems_seen;
    uint64_t guessed; /* The fingerprint at the last review. */
    uint64_t reviewed_step;
    bool is_reviewed; /* In this poll. */
    bool has_news;    /* The predicted copies are newer than the world. */
    bool is_fresh;    /* Which entities are predicted has changed, so news is no correction. */
    uint64_t news_tick;
} ash__prediction;

struct ash_client {
    ash_client_desc desc;
    ash_client_info info;
    ash_error failure;
    ash_member members[ASH_MAX_CLIENTS];
    uint32_t update_ticks;

    bool polled;
    uint64_t now_ns;
    uint64_t began_ns;
    uint64_t called_ns; /* When the handshake was last sent. */
    ash_traffic handshake;
    ash__caller caller;
    ash__end end;

    bool joined;
    bool said_hello;
    bool owes_choice;
    bool heard_end;
    bool caught_up; /* A step since the last poll left no tick due, and so sent a report. */
    char name[ASH_MAX_MEMBER_NAME + 1];
    uint32_t wanted_team;
    bool wanted_ready;
    ash_interpolated interpolated[ASH_MAX_INTERPOLATED];
    uint32_t interpolated_kinds[ASH_MAX_INTERPOLATED];
    uint32_t interpolation_ticks;

    ash__schema schema;
    ash__replica replica;
    ash__drift drift;
    ash__clock clock;
    ash__outbox outbox;
    ash__prediction prediction;
};

/* The server's tick in a message that has just come. */
void ash__clock_start(ash_client *client, uint64_t tick);
void ash__clock_hear(ash_client *client, uint64_t tick);

/* The server's count of this client's late inputs, as of that tick. */
void ash__clock_hear_late(ash_client *client, uint64_t tick, uint64_t inputs_late);

/* From `tick` on, the server's world counts from `world_tick`. */
void ash__clock_renumber(ash_client *client, uint64_t tick, uint64_t world_tick);
uint64_t ash__clock_world_tick(const ash_client *client, uint64_t tick);

/* Returns the tick that the client's world runs next. */
uint64_t ash__clock_now(const ash_client *client);

/* Moves the interpolation on to now. */
void ash__clock_advance(ash_client *client);

/* Returns the tick that the world should have reached. */
uint64_t ash__clock_target(const ash_client *client);

/* Returns the first tick that an input sent now may still be in time for. */
uint64_t ash__clock_deadline(const ash_client *client);

ash_status ash__outbox_init(ash_client *client, ash_error *err);
void ash__outbox_release(ash_client *client);

/* Gives the world the input that is kept for the tick, if there is one. */
ash_status ash__outbox_submit(ash_client *client, uint64_t tick, ash_error *err);

/* Forgets every input, as the client goes back to an earlier tick. */
void ash__outbox_clear(ash_client *client);

/* Sends acknowledgements and inputs, if there is call to. */
ash_status ash__outbox_report(ash_client *client, ash_error *err);

ash_status ash__prediction_init(ash_client *client, ash_error *err);
void ash__prediction_release(ash_client *client);

/* Sets the clock of a world that has run before. */
ash_status ash__prediction_begin(ash_client *client, ash_error *err);

/* Before a poll's first update: finds out what has been guessed, and asks for news of it. */
ash_status ash__prediction_review(ash_client *client, ash_error *err);

/* After a poll's messages: takes in the news, and jumps if the world is far from the clock. */
ash_status ash__prediction_correct(ash_client *client, ash_error *err);

/* Stops predicting, and leaves the world as the server last described it. */
ash_status ash__prediction_end(ash_client *client, ash_error *err);

/* Steps the world on the input that is kept for its next tick. */
ash_status ash__prediction_step(ash_client *client, ash_error *err);

/* Does ash__clock_renumber in mid-match, and moves the world's tick to suit. */
ash_status ash__prediction_renumber(ash_client *client, uint64_t tick, uint64_t world_tick,
                                    ash_error *err);

#endif
