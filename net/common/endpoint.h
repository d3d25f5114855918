/* endpoint.h: what a client and its seat on the server have in common: a connection, the kinds of
 * message on it, and a channel for each adapter. */
#ifndef ASH_NET_COMMON_ENDPOINT_H
#define ASH_NET_COMMON_ENDPOINT_H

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
    ASH__EVENTS = 9,

    ASH__HELLO = 16, /* From a client. */
    ASH__CHOICE = 17,
    ASH__REPORT = 18,
    ASH__ANSWER = 19,
    ASH__UPLOAD = 20,

    ASH__ADAPTER_MESSAGE = 32 /* Either way. The adapter's number is added to it. */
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

/* An ash_moment, in the wire's ticks. */
typedef struct ash__wire_moment {
    uint64_t from;
    uint32_t span;
    uint32_t fraction; /* Of the span, in ASH__FRACTION_BITS. */
} ash__wire_moment;

enum { ASH__FRACTION_BITS = 10 };

typedef struct ash__channel {
    ash_channel base; /* What the hooks see. It is first, so that their pointer converts back. */
    const ash_adapter *adapter;
    struct ash__endpoint *endpoint; /* NULL for a channel that is made only to take a hash. */
    ash__entity_map to_wire;
    ash__entity_map from_wire;
} ash__channel;

typedef struct ash__endpoint {
    ash__arena arena; /* Owns whatever lasts as long as the connection. */
    ash__connection connection;
    ash_bytes message; /* The one being written. */

    /* On a server: since when an update or an offer has had no reply, plus 1. */
    uint64_t waiting_ns;

    /* The rest is set as the client enters the match. */
    const ash__schema *schema;
    ash__entity_map to_wire;
    ash__entity_map from_wire;
    unsigned char *inputs; /* The values of ASH__INPUT_TICKS inputs, and then two to work in. */
    uint32_t entered;      /* How many adapters have. */
    bool open;             /* Their channels may send. */
    bool resuming;         /* For the channels, as they enter and leave. */
    ash__channel channels[ASH_MAX_ADAPTERS];
} ash__endpoint;

/* `endpoint` is all zero, and does not move. */
void ash__endpoint_init(ash__endpoint *endpoint, const ash__connection_desc *desc,
                        const ash_allocator *allocator, uint64_t now_ns);

/* Write one message at a time: begin it, put its contents, and send it. */
ash_bit_writer ash__endpoint_begin(ash__endpoint *endpoint, uint32_t kind);
ash_status ash__endpoint_send(ash__endpoint *endpoint, ash_delivery delivery, ash_error *err);

/* Starts the time-out for a reply, unless it is running. */
static inline void ash__endpoint_await(ash__endpoint *endpoint) {
    if (endpoint->waiting_ns == 0) {
        endpoint->waiting_ns = endpoint->connection.now_ns + 1;
    }
}

/* Makes room for inputs, and opens each adapter's channel. The caller has set the entity maps. */
ash_status ash__endpoint_enter(ash__endpoint *endpoint, const ash__schema *schema,
                               const ash_member *member, bool on_server, ash_error *err);

static inline unsigned char *ash__endpoint_input(const ash__endpoint *endpoint, uint64_t place) {
    return endpoint->inputs + (size_t)place * endpoint->schema->input_size;
}

/* Calls each adapter's `leave`, and releases everything. */
void ash__endpoint_release(ash__endpoint *endpoint);

/* Hands a message to the adapter whose number it bears. */
ash_status ash__endpoint_receive_adapter(ash__endpoint *endpoint, const unsigned char *data,
                                         size_t size, ash_error *err);

ash_channel *ash__endpoint_channel(ash__endpoint *endpoint, const char *adapter);
uint64_t ash__endpoint_hash(const ash__endpoint *endpoint);

/* The replicated hash. An adapter that has no channel is given one for the whole view. */
uint64_t ash__replicated_hash(const ash__schema *schema, ash__entity_map ids,
                              const ash__channel *channels, uint32_t channel_count);

/* Returns the endpoint of a channel that may send, or NULL. Accepts NULL. */
static inline ash__endpoint *ash__channel_endpoint(const ash_channel *channel) {
    ash__endpoint *endpoint = channel ? ((const ash__channel *)channel)->endpoint : NULL;
    return endpoint && endpoint->open ? endpoint : NULL;
}

/* Calls one of the adapter's hooks, which may be NULL. */
ash_status ash__channel_call(ash__channel *channel, ash_status (*hook)(ash_channel *, ash_error *),
                             ash_error *err);

/* Reports a programmer's mistake as the world does. */
void ash__net_mistake(const ash_world *world, const char *message);

/* Fails unless the message was read whole, with nothing left over. */
ash_status ash__check_message(const ash_bit_reader *reader, ash_error *err);

/* Gives a failed hook's status a message, if the hook left `err`, which was zero, alone. */
ash_status ash__check_hook(const ash_adapter *adapter, ash_status status, ash_error *err);

uint64_t ash__take_tick(ash_bit_reader *reader);

/* True for UTF-8 with no control characters. */
bool ash__is_printable(const char *text);

/* A member's avatar, frame and banner, as the hello and the roster have them. */
void ash__put_looks(ash_bit_writer *writer, const ash_member *member);
void ash__take_looks(ash_bit_reader *reader, ash_member *member);

#endif
