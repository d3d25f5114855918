/* connection_private.h: messages between two ends that share keys. It knows no world. */
#ifndef ASH_NET_CONNECTION_PRIVATE_H
#define ASH_NET_CONNECTION_PRIVATE_H

#include "net/adapter.h"
#include "net/common/handshake.h"

/* ---- Numbers that wrap on the wire ---- */

/* Returns the number nearest to `near` that has these low 16 bits, or 0 if that is below 1. */
static inline uint64_t ash__widen(uint64_t near, uint64_t low) {
    const uint64_t ahead = (low - near) & 0xffff;
    if (ahead < 0x8000) {
        return near + ahead;
    }
    return near > 0x10000 - ahead ? near - (0x10000 - ahead) : 0;
}

/* Which numbers, from 1, have been seen. Bit i stands for newest - i. */
typedef struct ash__window {
    uint64_t newest;
    uint64_t seen;
} ash__window;

/* One that is too old to tell is not new. */
static inline bool ash__window_is_new(const ash__window *window, uint64_t number) {
    if (number > window->newest) {
        return true;
    }
    const uint64_t age = window->newest - number;
    return number != 0 && age < 64 && !(window->seen >> age & 1);
}

/* The number is new. */
static inline void ash__window_mark(ash__window *window, uint64_t number) {
    if (number > window->newest) {
        const uint64_t ahead = number - window->newest;
        window->seen = ahead < 64 ? window->seen << ahead : 0;
        window->newest = number;
    }
    window->seen |= UINT64_C(1) << (window->newest - number);
}

/* ---- The reliable stream: messages end to end, cut into numbered segments ---- */

enum { ASH__SEGMENT_SIZE = 1024, ASH__SEGMENT_WINDOW = 128 };

typedef ash_status ash__deliver(void *user, const unsigned char *data, size_t size,
                                ash_delivery delivery, ash_error *err);

typedef struct ash__segment {
    uint64_t start; /* In the stream. */
    uint64_t sent_ns;
    uint16_t size;
    bool acknowledged;
} ash__segment;

typedef struct ash__outflow {
    ash_bytes bytes; /* The stream, from `dropped` on. */
    uint64_t dropped;
    uint64_t delivered; /* Every byte before this has been acknowledged. */
    uint64_t cut;       /* Every byte before this is in a segment. */
    uint64_t oldest;    /* The first segment not yet acknowledged. */
    uint64_t next;
    ash__segment segments[ASH__SEGMENT_WINDOW];
} ash__outflow;

typedef struct ash__inflow {
    ash_bytes bytes; /* The start of a message that is not yet whole. */
    uint64_t next;   /* The first segment missing. */
    uint16_t sizes[ASH__SEGMENT_WINDOW];
    unsigned char early[ASH__SEGMENT_WINDOW][ASH__SEGMENT_SIZE];
} ash__inflow;

ash_status ash__outflow_add(ash__outflow *flow, const void *data, size_t size, ash_error *err);

/* Returns the position after the last message: it has arrived once `delivered` gets there. */
static inline uint64_t ash__outflow_end(const ash__outflow *flow) {
    return flow->dropped + flow->bytes.size;
}

/* Moves `*number` on to a segment that is new, or was last sent `patience_ns` ago, and counts it as
 * sent. Returns NULL if there is none. */
const ash__segment *ash__outflow_next(ash__outflow *flow, uint64_t now_ns, uint64_t patience_ns,
                                      uint64_t *number);
void ash__outflow_acknowledge(ash__outflow *flow, uint64_t number);

/* The number is below next + ASH__SEGMENT_WINDOW. */
ash_status ash__inflow_add(ash__inflow *flow, uint64_t number, const unsigned char *data,
                           uint16_t size, ash_error *err);

/* Hands over the messages that are whole. One longer than `most` is an error. */
ash_status ash__inflow_drain(ash__inflow *flow, size_t most, ash__deliver *deliver, void *user,
                             ash_error *err);

/* ---- The connection ---- */

enum {
    ASH__WHOLE_SIZE = 1179, /* The longest message that fits one datagram. */
    ASH__FRAGMENT_SIZE = 1100,
    ASH__UNRELIABLE_SIZE = 4 * ASH__FRAGMENT_SIZE,
    ASH__ASSEMBLIES = 24,
    ASH__REMEMBERED_PACKETS = 1024
};

typedef struct ash__connection_desc {
    ash_transport transport;
    ash_address address;
    ash__session session;
    uint64_t timeout_ns;
    size_t most_received; /* Bytes in a reliable message from the other end. */
    size_t most_queued;   /* Bytes of our own that may wait for it. */
    ash__deliver *deliver;
    void *user;
} ash__connection_desc;

typedef struct ash__connection {
    ash__connection_desc desc;
    ash_traffic traffic;
    uint64_t now_ns; /* The owner keeps this up to date. */
    uint64_t sent_ns;
    uint64_t heard_ns;
    uint64_t progress_ns;  /* When the stream last had nothing waiting, or moved on. */
    uint64_t deviation_ns; /* Of the round trip. */
    bool closed_by_peer;

    ash_datagram packet;     /* Being filled. */
    uint64_t packet_segment; /* The segment in it, plus 1. */
    uint64_t sequence;       /* Of the last packet sent. */
    struct ash__sent_packet {
        uint64_t sequence;
        uint64_t sent_ns;
        uint64_t segment; /* Plus 1. */
    } sent[ASH__REMEMBERED_PACKETS];

    ash__window received;
    uint64_t newest_received_ns;
    uint32_t owed_acknowledgements; /* Packets heard since we last sent, once one had a segment. */

    uint32_t fragmented; /* Messages sent in fragments so far. */
    uint64_t assemblies_begun;
    struct ash__assembly {
        uint32_t id;
        uint16_t size;
        uint8_t missing; /* A bit a fragment. With none, the assembly is free. */
        uint64_t begun;
        unsigned char data[ASH__UNRELIABLE_SIZE];
    } assemblies[ASH__ASSEMBLIES];

    ash__outflow outflow;
    ash__inflow inflow;
} ash__connection;

/* `connection` is all zero. */
void ash__connection_init(ash__connection *connection, const ash__connection_desc *desc,
                          const ash_allocator *allocator, uint64_t now_ns);
void ash__connection_release(ash__connection *connection);

/* A message has at least one byte. It leaves by the next flush. */
ash_status ash__connection_send(ash__connection *connection, ash_delivery delivery,
                                const void *data, size_t size, ash_error *err);

/* Delivers a packet's messages. One that is not authentic, new and well formed is only counted.
 * Failure ends the connection: the other end closed it, or a message was refused. */
ash_status ash__connection_receive(ash__connection *connection, const ash_datagram *datagram,
                                   ash_error *err);

/* Sends what waits, and acknowledgements and keep-alives. Fails on a time-out. */
ash_status ash__connection_flush(ash__connection *connection, ash_error *err);

/* Tells the other end why, unless it was the one to close. */
void ash__connection_close(ash__connection *connection, const char *reason);

/* Returns how long to wait for an answer before sending again. */
uint64_t ash__connection_patience(const ash__connection *connection);

/* True while an answer to something sent at that time may still be expected. */
static inline bool ash__connection_awaits(const ash__connection *connection, uint64_t sent_ns) {
    return connection->now_ns - sent_ns < 2 * ash__connection_patience(connection);
}

/* True when every reliable message has been acknowledged. */
static inline bool ash__connection_drained(const ash__connection *connection) {
    return connection->outflow.delivered == ash__outflow_end(&connection->outflow);
}

#endif
