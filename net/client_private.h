/* client_private.h: the parts of a client. The replica applies updates to the world; the clock
 * follows the server's ticks; the prediction keeps inputs, and runs them again after news. */
#ifndef ASH_NET_CLIENT_PRIVATE_H
#define ASH_NET_CLIENT_PRIVATE_H

#include "net/client.h"
#include "net/record_private.h"
#include "net/session_private.h"

/* ---- The replica ---- */

/* What the server last said of one of its entity indices. A predicted record's predictor is 1. */
typedef struct ash__copy {
    ash__record record;
    ash_entity local;
    bool is_linking;   /* In the replica's `linking`. */
    bool is_predicted; /* In its `predicted`. */
} ash__copy;

typedef ASH__LIST(ash__copy *) ash__copies;

typedef struct ash__replica {
    ash__map by_index; /* The server's index, plus 1. */
    ash__map by_local;
    ash__copies touched; /* By the message in hand. */
    ash__copies linking; /* Those that have held a reference to an entity. */
    ash__copies predicted;
    ASH__LIST(ash_value) values;

    ash__window applied;  /* Update messages. */
    uint64_t newest_look; /* The number of the first message of the newest look. */
    uint32_t messages;    /* Counts them, to mark what each one touched. */
    bool owes_acks;
    bool needs_relink; /* An entity has appeared that older references may name. */
} ash__replica;

ash_status ash__replica_begin(ash_client *client, ash_error *err);
void ash__replica_release(ash_client *client);

ash_status ash__replica_hear_update(ash_client *client, ash_bit_reader *reader, ash_error *err);

/* After a poll's updates: points old references at the entities that have appeared. */
ash_status ash__replica_relink(ash_client *client, ash_error *err);

/* Overwrites the entity with all that the server last said of it. */
ash_status ash__replica_restore(ash_client *client, const ash__copy *copy, ash_error *err);

ash_status ash__replica_hear_offer(ash_client *client, ash_bit_reader *reader, ash_error *err);
ash_status ash__replica_hear_asset(ash_client *client, ash_bit_reader *reader, ash_error *err);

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
} ash__clock;

typedef struct ash__prediction {
    struct ash__kept_input {
        uint64_t tick;
        const ash_component *type; /* NULL for none. */
    } inputs[ASH__INPUT_TICKS];    /* By tick. */
    unsigned char *values;         /* One for each of those, then two images to work in. */
    uint64_t unheard;              /* The server has the inputs of every tick before this. */
    uint64_t streamed;  /* Those before this that it may lack are in the reliable stream. */
    uint64_t input_end; /* No input is for this tick or later. */
    uint64_t reported_ns;
    const ash_component *unlisted; /* An input type that was submitted in error. */
    bool owes_report;
    bool moved; /* Since the last report. */

    ash__numbers written; /* The kinds that predicted systems write. */
    bool has_news;        /* The predicted copies are newer than the world. */
    bool is_fresh;        /* Which entities are predicted has changed, so news is no correction. */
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
    ash__clock clock;
    ash__prediction prediction;
};

/* The server's tick in a message that has just come. */
void ash__clock_start(ash_client *client, uint64_t tick);
void ash__clock_hear(ash_client *client, uint64_t tick);

/* Moves the interpolation on to now. */
void ash__clock_advance(ash_client *client);

/* Returns the tick that the world should have reached. */
uint64_t ash__clock_target(const ash_client *client);

ash_status ash__prediction_init(ash_client *client, ash_error *err);
void ash__prediction_release(ash_client *client);

/* After a poll's messages: takes in the news, and jumps if the world is far from the clock. */
ash_status ash__prediction_correct(ash_client *client, ash_error *err);

/* Stops predicting, and leaves the world as the server last described it. */
ash_status ash__prediction_end(ash_client *client, ash_error *err);

/* Steps the world on the input that is kept for its next tick. */
ash_status ash__prediction_step(ash_client *client, ash_error *err);

/* Sends acknowledgements and inputs, if there is call to. */
ash_status ash__prediction_report(ash_client *client, ash_error *err);

#endif
