/* connection.h: reliable and unreliable messages between two ends that share session keys, with
 * acknowledgements, fragmentation, round-trip timing and time-outs. It knows no world. */
#ifndef ASH_NET_COMMON_CONNECTION_H
#define ASH_NET_COMMON_CONNECTION_H

#include "net/common/handshake.h"
#include "net/common/stream.h"

/* ---- Sequence numbers, of which 16 bits are sent ---- */

/* Returns the number nearest to `near` that has these low 16 bits, or 0 if that is below 1. */
static inline uint64_t ash__widen(uint64_t near, uint64_t low) {
    const uint64_t ahead = (low - near) & 0xffff;
    if (ahead < 0x8000) {
        return near + ahead;
    }
    return near > 0x10000 - ahead ? near - (0x10000 - ahead) : 0;
}

/* A sliding window of the numbers seen, from 1. Bit i of `seen` stands for newest - i. */
typedef struct ash__window {
    uint64_t newest;
    uint64_t seen;
} ash__window;

/* A number that is older than the window does not count as new. */
static inline bool ash__window_is_new(const ash__window *window, uint64_t number) {
    if (number > window->newest) {
        return true;
    }
    const uint64_t age = window->newest - number;
    return number != 0 && age < 64 && !(window->seen >> age & 1);
}

/* The number must be new. */
static inline void ash__window_mark(ash__window *window, uint64_t number) {
    if (number > window->newest) {
        const uint64_t ahead = number - window->newest;
        window->seen = ahead < 64 ? window->seen << ahead : 0;
        window->newest = number;
    }
    window->seen |= UINT64_C(1) << (window->newest - number);
}

/* ---- The connection ---- */

enum {
    ASH__MAX_UNFRAGMENTED = 1179, /* The longest message that fits one datagram. */
    ASH__FRAGMENT_SIZE = 1100,
    ASH__MAX_FRAGMENTED = 4 * ASH__FRAGMENT_SIZE,
    ASH__ASSEMBLIES = 24,
    ASH__SENT_PACKETS = 1024
};

typedef struct ash__connection_desc {
    ash_transport transport;
    ash_address address;
    ash__session_keys keys;
    uint64_t timeout_ns;
    size_t max_received; /* Bytes in a reliable message from the other end. */
    size_t max_queued;   /* Reliable bytes of our own that may await acknowledgement. */
    ash__deliver *deliver;
    void *user;
} ash__connection_desc;

typedef struct ash__connection {
    ash__connection_desc desc;
    ash_traffic traffic;
    uint64_t now_ns; /* The owner keeps this up to date. */
    uint64_t sent_ns;
    uint64_t received_ns;
    uint64_t progress_ns;  /* When the send stream was last empty, or last moved on. */
    uint64_t deviation_ns; /* Of the round trip. */
    bool closed_by_peer;

    ash_datagram packet;     /* The one being filled. */
    uint64_t packet_segment; /* The segment in it, plus 1. */
    uint64_t sequence;       /* Of the last packet sent. */
    struct ash__sent_packet {
        uint64_t sequence;
        uint64_t sent_ns;
        uint64_t segment; /* Plus 1. */
    } sent[ASH__SENT_PACKETS];

    ash__window received;
    uint64_t newest_received_ns;
    uint32_t pending_acks; /* Packets received since we last sent, from the first with a segment. */

    uint32_t fragmented; /* Messages sent in fragments so far. */
    uint64_t assemblies_begun;
    struct ash__assembly {
        uint32_t id;
        uint16_t size;
        uint8_t missing; /* A bit a fragment. With none, the assembly is free. */
        uint64_t begun;
        unsigned char data[ASH__MAX_FRAGMENTED];
    } assemblies[ASH__ASSEMBLIES];

    ash__send_stream send_stream;
    ash__receive_stream receive_stream;
} ash__connection;

/* `self` is all zero. The allocator is an arena's, because a connection releases nothing. */
void ash__connection_init(ash__connection *self, const ash__connection_desc *desc,
                          const ash_allocator *allocator, uint64_t now_ns);

/* A message has at least one byte. It leaves by the next flush. */
ash_status ash__connection_send(ash__connection *self, ash_delivery delivery, const void *data,
                                size_t size, ash_error *err);

/* Delivers a packet's messages. One that is not authentic, new and well formed is only counted.
 * Failure ends the connection: the other end closed it, or a message was refused. */
ash_status ash__connection_receive(ash__connection *self, const ash_datagram *datagram,
                                   ash_error *err);

/* Sends the queued messages, and any ack or keep-alive that is due. Fails on a time-out. */
ash_status ash__connection_flush(ash__connection *self, ash_error *err);

/* Tells the other end why, unless it was the one to close. */
void ash__connection_close(ash__connection *self, const char *reason);

/* Returns the retransmission time-out: how long to wait for an ack before sending again. */
uint64_t ash__connection_rto(const ash__connection *self);

/* True while an ack for something sent at that time may still be expected. */
static inline bool ash__connection_awaits(const ash__connection *self, uint64_t sent_ns) {
    return self->now_ns - sent_ns < 2 * ash__connection_rto(self);
}

static inline uint64_t ash__connection_silence(const ash__connection *self) {
    return self->now_ns - self->received_ns;
}

/* True if it has been silent for long enough that a failure is the route's, and no refusal. */
static inline bool ash__connection_is_lost(const ash__connection *self) {
    return ash__connection_silence(self) > self->desc.timeout_ns / 2;
}

/* True when every reliable message has been acknowledged. */
static inline bool ash__connection_drained(const ash__connection *self) {
    return self->send_stream.delivered == ash__send_stream_end(&self->send_stream);
}

#endif
