/* session_private.h: what a server's seat and a client have in common: a connection, the kinds of
 * message on it, and the adapters' channels. */
#ifndef ASH_NET_SESSION_PRIVATE_H
#define ASH_NET_SESSION_PRIVATE_H

#include "net/common/connection.h"
#include "net/common/schema.h"

/* The first byte of a message. net/wire.md gives the rest. */
typedef enum ash__message_kind {
    ASH__GREETING = 1, /* From the server. */
    ASH__ROSTER = 2,
    ASH__START = 3,
    ASH__UPDATE = 4,
    ASH__CLOCK = 5,
    ASH__OFFER = 6,
    ASH__ASSET = 7,
    ASH__END = 8,

    ASH__HELLO = 16, /* From a client. */
    ASH__CHOICE = 17,
    ASH__REPORT = 18,
    ASH__ANSWER = 19,

    ASH__ADAPTED = 32 /* Either way. The adapter's number is added to it. */
} ash__message_kind;

enum {
    ASH__TICK_ORDER = 14,
    ASH__INPUT_TICKS = 512, /* How far ahead an input may be, and how many each end keeps. */
    ASH__MAX_LABEL = 255,
    ASH__MAX_SPEED = 1000,
    ASH__MAX_TICK_RATE = 100000
};

/* Far past any match, and small enough to be exact in a double. */
#define ASH__MAX_TICK (UINT64_C(1) << 48)
#define ASH__DEFAULT_TIMEOUT_NS (10 * ASH__SECOND)

typedef struct ash__end ash__end;

typedef struct ash__channel {
    ash_channel shown;
    ash__end *end; /* NULL when it is only for a hash. */
    uint32_t adapter;
    ash__translator to_wire;
    ash__translator from_wire;
} ash__channel;

struct ash__end {
    ash__connection connection;
    ash_bytes draft;

    /* From ash__end_enter on. */
    const ash__schema *schema;
    ash__translator to_wire;
    ash__translator from_wire;
    uint32_t entered; /* Adapters. */
    bool open;        /* Their channels may send. */
    ash__channel channels[ASH_MAX_ADAPTERS];
};

/* Write one message at a time: begin it, put its contents, and send it. */
ash_bit_writer ash__end_begin(ash__end *end, uint32_t kind);
ash_status ash__end_send(ash__end *end, ash_delivery delivery, ash_error *err);

/* Opens each adapter's channel. `schema` and the translators are set. */
ash_status ash__end_enter(ash__end *end, const ash_member *member, bool on_server, ash_error *err);

/* Has the adapters leave, and releases everything. */
void ash__end_release(ash__end *end);

/* Hands an ASH__ADAPTED message to its adapter. */
ash_status ash__end_hear_adapted(ash__end *end, const unsigned char *data, size_t size,
                                 ash_error *err);

ash_channel *ash__end_channel(ash__end *end, const char *adapter);
uint64_t ash__end_hash(const ash__end *end);

/* The replicated hash. An adapter that has no channel is given one for the whole view. */
uint64_t ash__view_hash(const ash__schema *schema, ash__translator ids,
                        const ash__channel *channels, uint32_t channel_count);

/* Fails unless the message was read whole, with nothing left over. */
ash_status ash__check_message(const ash_bit_reader *reader, ash_error *err);

/* Gives a failed hook's status a message, if the hook left `err`, which was zero, alone. */
ash_status ash__check_hook(const ash_adapter *adapter, ash_status status, ash_error *err);

uint64_t ash__take_tick(ash_bit_reader *reader);

/* True for UTF-8 with no control characters. */
bool ash__is_printable(const char *text);

#endif
