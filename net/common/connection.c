/* connection.c: the packets of a connection. No state changes until a packet has passed its MAC
 * and the replay window, and every frame in it has been parsed.
 *
 *   packet     kind:1 sequence:2 ack:2 ack_bits:4 ack_delay_ms:1 frame... mac:8
 *   whole      1 size:2 bytes
 *   fragment   2 id:4 message_size:2 index:1 bytes
 *   segment    3 number:2 size:2 bytes
 *   close      4 size:2 text
 *
 * The MAC covers all 64 bits of the sequence number and then the packet, so a packet from an
 * earlier turn of the 16 that travel does not pass. */
#include "net/common/connection.h"

enum {
    HEADER_SIZE = 10,
    LONG_DELAY_MS = 255,   /* Too long to time a round trip by. */
    MAX_PENDING_ACKS = 16, /* Half of the ack bits, so that each packet is acknowledged twice. */
    SEGMENTS_PER_FLUSH = 32,
    CLOSE_COPIES = 8
};

#define KEEP_ALIVE_NS (250 * ASH__MILLISECOND)
#define INITIAL_RTT_NS (200 * ASH__MILLISECOND)
#define MIN_SLACK_NS (20 * ASH__MILLISECOND)

typedef enum frame_kind { WHOLE = 1, FRAGMENT = 2, SEGMENT = 3, CLOSE = 4 } frame_kind;

typedef struct frame {
    uint8_t kind;
    uint64_t number; /* A fragment's id, or a segment's number. */
    uint16_t message_size;
    uint8_t index;
    uint16_t size;
    const unsigned char *data;
} frame;

typedef struct header {
    uint64_t sequence;
    uint64_t ack;
    uint32_t ack_bits;
    uint8_t ack_delay_ms;
} header;

void ash__connection_init(ash__connection *self, const ash__connection_desc *desc,
                          const ash_allocator *allocator, uint64_t now_ns) {
    self->desc = *desc;
    self->now_ns = now_ns;
    self->sent_ns = now_ns;
    self->received_ns = now_ns;
    self->progress_ns = now_ns;

    self->packet.address = desc->address;
    self->packet.size = HEADER_SIZE;
    self->send_stream.bytes.allocator = *allocator;
    self->receive_stream.bytes.allocator = *allocator;
}

/* The mean round trip plus four deviations, as in TCP. The least slack covers a peer that acks
 * only when it polls. */
uint64_t ash__connection_rto(const ash__connection *self) {
    const uint64_t measured = self->traffic.round_trip_ns;
    return (measured ? measured : INITIAL_RTT_NS) + ASH_MAX(4 * self->deviation_ns, MIN_SLACK_NS);
}

/* Covers the full sequence number, which the packet itself does not carry. */
static uint64_t packet_mac(const ash__key *key, uint64_t sequence, const uint8_t *data,
                           size_t size) {
    unsigned char covered[sizeof sequence + ASH_MAX_DATAGRAM];
    memcpy(covered, &sequence, sizeof sequence);
    memcpy(covered + sizeof sequence, data, size);
    return ash__siphash(key, covered, sizeof sequence + size);
}

/* ---- Sending ---- */

/* Records a packet for its ack. When more packets are in flight than the ring holds, those with
 * a segment take precedence, and the rest are only a sample for timing the round trip. */
static void record_sent(ash__connection *self, uint64_t sequence) {
    struct ash__sent_packet *sent = &self->sent[sequence % ASH__SENT_PACKETS];
    const bool awaited = sent->sequence != 0 && ash__connection_awaits(self, sent->sent_ns);

    if (!awaited || (self->packet_segment != 0 && sent->segment == 0)) {
        *sent = (struct ash__sent_packet){sequence, self->now_ns, self->packet_segment};
    }
}

/* Sends the packet being filled. Its header is written last, so that it carries the newest acks. */
static void send_packet(ash__connection *self) {
    ash_datagram *packet = &self->packet;
    const uint64_t sequence = ++self->sequence;
    const uint64_t held_ms = (self->now_ns - self->newest_received_ns) / ASH__MILLISECOND;

    const size_t size = packet->size;
    packet->size = 0;
    ash__append_number(packet, ASH__DATA, 1);
    ash__append_number(packet, sequence, 2);
    ash__append_number(packet, self->received.newest, 2);
    ash__append_number(packet, self->received.seen, 4);
    ash__append_number(packet, ASH_MIN(held_ms, LONG_DELAY_MS), 1);
    packet->size = size;
    ash__append_number(packet, packet_mac(&self->desc.keys.sending, sequence, packet->data, size),
                       ASH__MAC_SIZE);

    const ash_transport *transport = &self->desc.transport;
    transport->send(transport->user, self->now_ns, packet);

    record_sent(self, sequence);
    self->traffic.bytes_sent += packet->size;
    self->sent_ns = self->now_ns;
    self->pending_acks = 0;
    self->packet_segment = 0;
    packet->size = HEADER_SIZE;
}

/* Starts a frame that has `size` more bytes, in a new packet if need be. Frames never span packets,
 * so each packet can be checked and used by itself. */
static ash_datagram *begin_frame(ash__connection *self, frame_kind kind, size_t size) {
    if (self->packet.size + 1 + size + ASH__MAC_SIZE > ASH_MAX_DATAGRAM) {
        send_packet(self);
    }
    ash__append_number(&self->packet, kind, 1);
    return &self->packet;
}

static void add_sized_frame(ash__connection *self, frame_kind kind, const void *data, size_t size) {
    ash_datagram *packet = begin_frame(self, kind, 2 + size);
    ash__append_number(packet, size, 2);
    ash__append(packet, data, size);
}

/* Fragments are never resent. If one is lost, so is the message. */
static void add_fragments(ash__connection *self, const unsigned char *data, size_t size) {
    const uint32_t id = self->fragmented++;

    for (size_t at = 0; at < size; at += ASH__FRAGMENT_SIZE) {
        const size_t piece = ASH_MIN(size - at, ASH__FRAGMENT_SIZE);
        ash_datagram *packet = begin_frame(self, FRAGMENT, 7 + piece);
        ash__append_number(packet, id, 4);
        ash__append_number(packet, size, 2);
        ash__append_number(packet, at / ASH__FRAGMENT_SIZE, 1);
        ash__append(packet, data + at, piece);
    }
}

/* An unreliable message is framed at once, and may send the packet before it. A reliable one
 * waits in the stream for the next flush. */
ash_status ash__connection_send(ash__connection *self, ash_delivery delivery, const void *data,
                                size_t size, ash_error *err) {
    if (delivery == ASH_RELIABLE) {
        const uint64_t waiting =
            ash__send_stream_end(&self->send_stream) - self->send_stream.delivered;
        if (waiting + size > self->desc.max_queued) {
            return ash_fail(err, ASH_LIMIT, "more than %lu bytes would be waiting to be sent",
                            (unsigned long)self->desc.max_queued);
        }
        if (waiting == 0) {
            /* An idle stream made no progress through no fault of the peer, so its time-out starts
             * now. */
            self->progress_ns = self->now_ns;
        }
        ASH_TRY(ash__send_stream_add(&self->send_stream, data, size, err));
    } else if (size <= ASH__MAX_UNFRAGMENTED) {
        add_sized_frame(self, WHOLE, data, size);
    } else if (size <= ASH__MAX_FRAGMENTED) {
        add_fragments(self, data, size);
    } else {
        return ash_fail(err, ASH_LIMIT, "an unreliable message of %lu bytes is too long",
                        (unsigned long)size);
    }

    self->traffic.payload_sent += size;
    return ASH_OK;
}

/* Sends the segments that are new or overdue, a limited number at a time to avoid a burst. */
static void add_segments(ash__connection *self) {
    ash__send_stream *stream = &self->send_stream;
    const uint64_t rto_ns = ash__connection_rto(self);
    uint64_t number = stream->oldest;

    for (uint32_t added = 0; added < SEGMENTS_PER_FLUSH; added++, number++) {
        const ash__segment *segment = ash__send_stream_next(stream, self->now_ns, rto_ns, &number);
        if (!segment) {
            return;
        }

        /* The record of a sent packet has room for one segment. */
        if (self->packet_segment != 0) {
            send_packet(self);
        }
        ash_datagram *packet = begin_frame(self, SEGMENT, 4 + (size_t)segment->size);
        ash__append_number(packet, number, 2);
        ash__append_number(packet, segment->size, 2);
        ash__append(packet, stream->bytes.data + (segment->start - stream->dropped), segment->size);
        self->packet_segment = number + 1;
    }
}

/* A peer that keeps talking but acknowledges nothing times out too, or it could hold our queue
 * for ever. Keep-alives go often enough that several fit in a short time-out. */
ash_status ash__connection_flush(ash__connection *self, ash_error *err) {
    const uint64_t now_ns = self->now_ns;
    const uint64_t timeout_ns = self->desc.timeout_ns;

    if (now_ns - self->received_ns > timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: nothing came for %lu ms",
                        (unsigned long)(timeout_ns / ASH__MILLISECOND));
    }
    if (!ash__connection_drained(self) && now_ns - self->progress_ns > timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: messages went unacknowledged");
    }

    add_segments(self);
    if (self->packet.size > HEADER_SIZE || self->pending_acks > 0 ||
        now_ns - self->sent_ns >= ASH_MIN(KEEP_ALIVE_NS, timeout_ns / 8)) {
        send_packet(self);
    }
    return ASH_OK;
}

/* Nobody waits for an ack of this, so it is sent several times instead. */
void ash__connection_close(ash__connection *self, const char *reason) {
    const size_t size = ASH_MIN(strlen(reason), sizeof((ash_error *)NULL)->message);

    for (int copy = 0; copy < CLOSE_COPIES && !self->closed_by_peer; copy++) {
        add_sized_frame(self, CLOSE, reason, size);
        send_packet(self);
    }
}

/* ---- Checking a packet ---- */

/* Returns false for a frame that is malformed or outside the receive window. Only a close may be
 * empty, so whoever is handed a message can read its first byte. */
static bool read_frame(const ash__connection *self, ash__reader *reader, frame *read) {
    *read = (frame){.kind = ash__take_u8(reader)};

    if (read->kind == FRAGMENT) {
        read->number = ash__take_u32(reader);
        read->message_size = ash__take_u16(reader);
        read->index = ash__take_u8(reader);

        const size_t start = (size_t)read->index * ASH__FRAGMENT_SIZE;
        if (read->message_size > ASH__MAX_FRAGMENTED || start >= read->message_size) {
            return false;
        }
        read->size = (uint16_t)ASH_MIN(read->message_size - start, ASH__FRAGMENT_SIZE);
    } else if (read->kind == SEGMENT) {
        read->number = ash__widen(self->receive_stream.next, ash__take_u16(reader));
        read->size = ash__take_u16(reader);
        if (read->size > ASH__SEGMENT_SIZE ||
            read->number >= self->receive_stream.next + ASH__SEGMENT_WINDOW) {
            return false;
        }
    } else if (read->kind == WHOLE || read->kind == CLOSE) {
        read->size = ash__take_u16(reader);
    } else {
        return false;
    }

    read->data = ash__take(reader, read->size);
    return !reader->failed && (read->size > 0 || read->kind == CLOSE);
}

/* Authenticates and parses the packet, changing nothing. Leaves `frames` at the first frame. The
 * frames are parsed here and again when they are used, so that a packet that goes bad halfway has
 * had no effect. */
static bool check_packet(const ash__connection *self, const ash_datagram *datagram, header *head,
                         ash__reader *frames) {
    if (datagram->size < HEADER_SIZE + ASH__MAC_SIZE || datagram->size > ASH_MAX_DATAGRAM ||
        datagram->data[0] != ASH__DATA) {
        return false;
    }

    *frames = (ash__reader){datagram->data, datagram->size - ASH__MAC_SIZE, 1, false};
    head->sequence = ash__widen(self->received.newest, ash__take_u16(frames));
    head->ack = ash__widen(self->sequence, ash__take_u16(frames));
    head->ack_bits = ash__take_u32(frames);
    head->ack_delay_ms = ash__take_u8(frames);

    uint64_t mac;
    memcpy(&mac, datagram->data + frames->size, sizeof mac);
    if (mac != packet_mac(&self->desc.keys.receiving, head->sequence, frames->data, frames->size) ||
        !ash__window_is_new(&self->received, head->sequence)) {
        return false;
    }

    frame read;
    for (ash__reader rest = *frames; rest.at < rest.size;) {
        if (!read_frame(self, &rest, &read)) {
            return false;
        }
    }
    return true;
}

/* ---- Acting on a packet ---- */

/* Smooths the round trip and its deviation as TCP does, less the time that the peer held the
 * ack. */
static void time_round_trip(ash__connection *self, uint64_t sent_ns, uint8_t delay_ms) {
    const uint64_t elapsed = self->now_ns - sent_ns;
    uint64_t sample = ASH_MAX(elapsed - ASH_MIN(elapsed, delay_ms * ASH__MILLISECOND), 1);
    uint64_t *mean = &self->traffic.round_trip_ns;

    if (*mean == 0) {
        *mean = sample;
        self->deviation_ns = sample / 8;
        return;
    }

    /* A stall at either end says nothing about the route, so one sample has a bounded effect. */
    sample = ASH_MIN(sample, 2 * *mean + MIN_SLACK_NS);

    const uint64_t error = sample > *mean ? sample - *mean : *mean - sample;
    self->deviation_ns = (3 * self->deviation_ns + error) / 4;
    *mean = (7 * *mean + sample) / 8;
}

/* Each ack is repeated in up to 32 packets, so a record is cleared the first time. Only the
 * newest packet's ack times the round trip, because the delay in the header is of that one. */
static void receive_acks(ash__connection *self, const header *head) {
    const uint64_t delivered = self->send_stream.delivered;

    for (uint32_t age = 0; age < 32 && age < head->ack; age++) {
        const uint64_t sequence = head->ack - age;
        struct ash__sent_packet *sent = &self->sent[sequence % ASH__SENT_PACKETS];
        if (!(head->ack_bits >> age & 1) || sent->sequence != sequence) {
            continue;
        }

        if (age == 0 && head->ack_delay_ms < LONG_DELAY_MS) {
            time_round_trip(self, sent->sent_ns, head->ack_delay_ms);
        }
        if (sent->segment != 0) {
            ash__send_stream_acknowledge(&self->send_stream, sent->segment - 1);
        }
        sent->sequence = 0;
    }

    if (self->send_stream.delivered != delivered) {
        self->progress_ns = self->now_ns;
    }
}

/* Returns the fragment's reassembly buffer, or starts one in a free buffer or else the oldest. The
 * size must match as well as the id, or a fragment could be copied past what the first one
 * promised. Reusing the oldest buffer is how a message that lost a fragment is forgotten. */
static struct ash__assembly *find_assembly(ash__connection *self, const frame *read) {
    struct ash__assembly *spare = &self->assemblies[0];

    for (uint32_t i = 0; i < ASH__ASSEMBLIES; i++) {
        struct ash__assembly *assembly = &self->assemblies[i];
        if (assembly->missing && assembly->id == read->number &&
            assembly->size == read->message_size) {
            return assembly;
        }
        if (spare->missing && (!assembly->missing || assembly->begun < spare->begun)) {
            spare = assembly;
        }
    }

    const uint32_t count = (read->message_size + ASH__FRAGMENT_SIZE - 1U) / ASH__FRAGMENT_SIZE;
    spare->id = (uint32_t)read->number;
    spare->size = read->message_size;
    spare->missing = (uint8_t)((1U << count) - 1);
    spare->begun = self->assemblies_begun++;
    return spare;
}

static ash_status receive_fragment(ash__connection *self, const frame *read, ash_error *err) {
    struct ash__assembly *assembly = find_assembly(self, read);
    memcpy(assembly->data + (size_t)read->index * ASH__FRAGMENT_SIZE, read->data, read->size);
    assembly->missing &= (uint8_t) ~(1U << read->index);

    if (assembly->missing) {
        return ASH_OK;
    }
    return self->desc.deliver(self->desc.user, assembly->data, assembly->size, ASH_UNRELIABLE, err);
}

/* Only a segment makes an ack due. Unreliable traffic is acknowledged by whatever goes next. */
static ash_status receive_frame(ash__connection *self, const frame *read, ash_error *err) {
    const ash__connection_desc *desc = &self->desc;

    switch (read->kind) {
    case WHOLE:
        return desc->deliver(desc->user, read->data, read->size, ASH_UNRELIABLE, err);
    case FRAGMENT:
        return receive_fragment(self, read, err);
    case SEGMENT:
        self->pending_acks = ASH_MAX(self->pending_acks, 1);
        ASH_TRY(ash__receive_stream_add(&self->receive_stream, read->number, read->data, read->size,
                                        err));
        return ash__receive_stream_drain(&self->receive_stream, desc->max_received, desc->deliver,
                                         desc->user, err);
    default:
        self->closed_by_peer = true;
        return ash_fail(err, ASH_IO, "%.*s", (int)read->size, (const char *)read->data);
    }
}

/* In a burst, acks go out in mid-poll, before the oldest packets slide out of the 32 ack bits. */
ash_status ash__connection_receive(ash__connection *self, const ash_datagram *datagram,
                                   ash_error *err) {
    header head;
    ash__reader frames;
    if (!check_packet(self, datagram, &head, &frames)) {
        self->traffic.packets_rejected++;
        return ASH_OK;
    }

    ash__window_mark(&self->received, head.sequence);
    if (self->received.newest == head.sequence) {
        self->newest_received_ns = self->now_ns;
    }
    self->received_ns = self->now_ns;
    self->traffic.bytes_received += datagram->size;
    self->pending_acks += self->pending_acks > 0;
    receive_acks(self, &head);

    frame read;
    while (frames.at < frames.size && read_frame(self, &frames, &read)) {
        ASH_TRY(receive_frame(self, &read, err));
    }

    if (self->pending_acks >= MAX_PENDING_ACKS) {
        send_packet(self);
    }
    return ASH_OK;
}
