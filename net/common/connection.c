/* connection.c: the packets of a connection. Nothing in it changes until a packet has passed its
 * MAC, the replay window and a reading of every frame.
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
    LONG_DELAY_MS = 255, /* Too long to time a round trip by. */
    MOST_OWED = 16,      /* Half of the ack bits, so that each packet is acknowledged twice. */
    SEGMENTS_A_FLUSH = 32,
    CLOSE_COPIES = 8
};

#define KEEP_ALIVE_NS (250 * ASH__MILLISECOND)
#define GUESSED_ROUND_TRIP_NS (200 * ASH__MILLISECOND)
#define LEAST_SLACK_NS (20 * ASH__MILLISECOND)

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

void ash__connection_init(ash__connection *connection, const ash__connection_desc *desc,
                          const ash_allocator *allocator, uint64_t now_ns) {
    connection->desc = *desc;
    connection->now_ns = now_ns;
    connection->sent_ns = now_ns;
    connection->heard_ns = now_ns;
    connection->progress_ns = now_ns;

    connection->packet.address = desc->address;
    connection->packet.size = HEADER_SIZE;
    connection->outflow.bytes.allocator = *allocator;
    connection->inflow.bytes.allocator = *allocator;
}

void ash__connection_release(ash__connection *connection) {
    ash_bytes_release(&connection->outflow.bytes);
    ash_bytes_release(&connection->inflow.bytes);
}

uint64_t ash__connection_patience(const ash__connection *connection) {
    const uint64_t measured = connection->traffic.round_trip_ns;
    return (measured ? measured : GUESSED_ROUND_TRIP_NS) +
           ASH_MAX(4 * connection->deviation_ns, LEAST_SLACK_NS);
}

static uint64_t packet_mac(const ash__key *key, uint64_t sequence, const uint8_t *data,
                           size_t size) {
    unsigned char covered[sizeof sequence + ASH_MAX_DATAGRAM];
    memcpy(covered, &sequence, sizeof sequence);
    memcpy(covered + sizeof sequence, data, size);
    return ash__siphash(key, covered, sizeof sequence + size);
}

/* ---- Sending ---- */

static void append(ash_datagram *packet, const void *data, size_t size) {
    memcpy(packet->data + packet->size, data, size);
    packet->size += size;
}

static void append_number(ash_datagram *packet, uint64_t value, size_t size) {
    append(packet, &value, size);
}

/* With more packets in a round trip than there are records, those that have a segment come first,
 * and the rest are only a sample to time the round trip by. */
static void remember(ash__connection *connection, uint64_t sequence) {
    struct ash__sent_packet *sent = &connection->sent[sequence % ASH__REMEMBERED_PACKETS];
    const bool awaited = sent->sequence != 0 && ash__connection_awaits(connection, sent->sent_ns);

    if (!awaited || (connection->packet_segment != 0 && sent->segment == 0)) {
        *sent = (struct ash__sent_packet){sequence, connection->now_ns, connection->packet_segment};
    }
}

static void emit(ash__connection *connection) {
    ash_datagram *packet = &connection->packet;
    const uint64_t sequence = ++connection->sequence;
    const uint64_t held_ms =
        (connection->now_ns - connection->newest_received_ns) / ASH__MILLISECOND;

    const size_t size = packet->size;
    packet->size = 0;
    append_number(packet, ASH__DATA, 1);
    append_number(packet, sequence, 2);
    append_number(packet, connection->received.newest, 2);
    append_number(packet, connection->received.seen, 4);
    append_number(packet, ASH_MIN(held_ms, LONG_DELAY_MS), 1);
    packet->size = size;
    append_number(packet,
                  packet_mac(&connection->desc.session.sending, sequence, packet->data, size),
                  ASH__MAC_SIZE);

    const ash_transport *transport = &connection->desc.transport;
    transport->send(transport->user, connection->now_ns, packet);

    remember(connection, sequence);
    connection->traffic.bytes_sent += packet->size;
    connection->sent_ns = connection->now_ns;
    connection->owed_acknowledgements = 0;
    connection->packet_segment = 0;
    packet->size = HEADER_SIZE;
}

/* Starts a frame that has `size` more bytes, in a new packet if need be. */
static ash_datagram *begin_frame(ash__connection *connection, frame_kind kind, size_t size) {
    if (connection->packet.size + 1 + size + ASH__MAC_SIZE > ASH_MAX_DATAGRAM) {
        emit(connection);
    }
    append_number(&connection->packet, kind, 1);
    return &connection->packet;
}

static void add_sized_frame(ash__connection *connection, frame_kind kind, const void *data,
                            size_t size) {
    ash_datagram *packet = begin_frame(connection, kind, 2 + size);
    append_number(packet, size, 2);
    append(packet, data, size);
}

static void add_fragments(ash__connection *connection, const unsigned char *data, size_t size) {
    const uint32_t id = connection->fragmented++;

    for (size_t at = 0; at < size; at += ASH__FRAGMENT_SIZE) {
        const size_t piece = ASH_MIN(size - at, ASH__FRAGMENT_SIZE);
        ash_datagram *packet = begin_frame(connection, FRAGMENT, 7 + piece);
        append_number(packet, id, 4);
        append_number(packet, size, 2);
        append_number(packet, at / ASH__FRAGMENT_SIZE, 1);
        append(packet, data + at, piece);
    }
}

ash_status ash__connection_send(ash__connection *connection, ash_delivery delivery,
                                const void *data, size_t size, ash_error *err) {
    if (delivery == ASH_RELIABLE) {
        const uint64_t waiting =
            ash__outflow_end(&connection->outflow) - connection->outflow.delivered;
        if (waiting + size > connection->desc.most_queued) {
            return ash_fail(err, ASH_LIMIT, "more than %lu bytes would be waiting to be sent",
                            (unsigned long)connection->desc.most_queued);
        }
        if (waiting == 0) {
            connection->progress_ns = connection->now_ns;
        }
        ASH_TRY(ash__outflow_add(&connection->outflow, data, size, err));
    } else if (size <= ASH__WHOLE_SIZE) {
        add_sized_frame(connection, WHOLE, data, size);
    } else if (size <= ASH__UNRELIABLE_SIZE) {
        add_fragments(connection, data, size);
    } else {
        return ash_fail(err, ASH_LIMIT, "an unreliable message of %lu bytes is too long",
                        (unsigned long)size);
    }

    connection->traffic.payload_sent += size;
    return ASH_OK;
}

static void add_segments(ash__connection *connection) {
    ash__outflow *flow = &connection->outflow;
    const uint64_t patience_ns = ash__connection_patience(connection);
    uint64_t number = flow->oldest;

    for (uint32_t added = 0; added < SEGMENTS_A_FLUSH; added++, number++) {
        const ash__segment *segment =
            ash__outflow_next(flow, connection->now_ns, patience_ns, &number);
        if (!segment) {
            return;
        }

        /* A packet's record has room for one. */
        if (connection->packet_segment != 0) {
            emit(connection);
        }
        ash_datagram *packet = begin_frame(connection, SEGMENT, 4 + (size_t)segment->size);
        append_number(packet, number, 2);
        append_number(packet, segment->size, 2);
        append(packet, flow->bytes.data + (segment->start - flow->dropped), segment->size);
        connection->packet_segment = number + 1;
    }
}

ash_status ash__connection_flush(ash__connection *connection, ash_error *err) {
    const uint64_t now_ns = connection->now_ns;
    const uint64_t timeout_ns = connection->desc.timeout_ns;

    if (now_ns - connection->heard_ns > timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: nothing came for %lu ms",
                        (unsigned long)(timeout_ns / ASH__MILLISECOND));
    }
    if (!ash__connection_drained(connection) && now_ns - connection->progress_ns > timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: messages went unacknowledged");
    }

    add_segments(connection);
    if (connection->packet.size > HEADER_SIZE || connection->owed_acknowledgements > 0 ||
        now_ns - connection->sent_ns >= ASH_MIN(KEEP_ALIVE_NS, timeout_ns / 8)) {
        emit(connection);
    }
    return ASH_OK;
}

/* Nobody stays to hear the answer, so copies stand in for it. */
void ash__connection_close(ash__connection *connection, const char *reason) {
    const size_t size = ASH_MIN(strlen(reason), sizeof((ash_error *)NULL)->message);

    for (int copy = 0; copy < CLOSE_COPIES && !connection->closed_by_peer; copy++) {
        add_sized_frame(connection, CLOSE, reason, size);
        emit(connection);
    }
}

/* ---- Checking a packet ---- */

static bool read_frame(const ash__connection *connection, ash__reader *reader, frame *read) {
    *read = (frame){.kind = ash__take_u8(reader)};

    if (read->kind == FRAGMENT) {
        read->number = ash__take_u32(reader);
        read->message_size = ash__take_u16(reader);
        read->index = ash__take_u8(reader);

        const size_t start = (size_t)read->index * ASH__FRAGMENT_SIZE;
        if (read->message_size > ASH__UNRELIABLE_SIZE || start >= read->message_size) {
            return false;
        }
        read->size = (uint16_t)ASH_MIN(read->message_size - start, ASH__FRAGMENT_SIZE);
    } else if (read->kind == SEGMENT) {
        read->number = ash__widen(connection->inflow.next, ash__take_u16(reader));
        read->size = ash__take_u16(reader);
        if (read->size > ASH__SEGMENT_SIZE ||
            read->number >= connection->inflow.next + ASH__SEGMENT_WINDOW) {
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

/* Leaves `frames` at the first frame. */
static bool check_packet(const ash__connection *connection, const ash_datagram *datagram,
                         header *head, ash__reader *frames) {
    if (datagram->size < HEADER_SIZE + ASH__MAC_SIZE || datagram->size > ASH_MAX_DATAGRAM ||
        datagram->data[0] != ASH__DATA) {
        return false;
    }

    *frames = (ash__reader){datagram->data, datagram->size - ASH__MAC_SIZE, 1, false};
    head->sequence = ash__widen(connection->received.newest, ash__take_u16(frames));
    head->ack = ash__widen(connection->sequence, ash__take_u16(frames));
    head->ack_bits = ash__take_u32(frames);
    head->ack_delay_ms = ash__take_u8(frames);

    uint64_t mac;
    memcpy(&mac, datagram->data + frames->size, sizeof mac);
    if (mac != packet_mac(&connection->desc.session.receiving, head->sequence, frames->data,
                          frames->size) ||
        !ash__window_is_new(&connection->received, head->sequence)) {
        return false;
    }

    frame read;
    for (ash__reader rest = *frames; rest.at < rest.size;) {
        if (!read_frame(connection, &rest, &read)) {
            return false;
        }
    }
    return true;
}

/* ---- Acting on a packet ---- */

static void time_round_trip(ash__connection *connection, uint64_t sent_ns, uint8_t delay_ms) {
    const uint64_t elapsed = connection->now_ns - sent_ns;
    uint64_t sample = ASH_MAX(elapsed - ASH_MIN(elapsed, delay_ms * ASH__MILLISECOND), 1);
    uint64_t *mean = &connection->traffic.round_trip_ns;

    if (*mean == 0) {
        *mean = sample;
        connection->deviation_ns = sample / 8;
        return;
    }

    /* A stall at either end is not the route's doing, so one sample counts for only so much. */
    sample = ASH_MIN(sample, 2 * *mean + LEAST_SLACK_NS);

    const uint64_t error = sample > *mean ? sample - *mean : *mean - sample;
    connection->deviation_ns = (3 * connection->deviation_ns + error) / 4;
    *mean = (7 * *mean + sample) / 8;
}

static void hear_acknowledgements(ash__connection *connection, const header *head) {
    const uint64_t delivered = connection->outflow.delivered;

    for (uint32_t age = 0; age < 32 && age < head->ack; age++) {
        const uint64_t sequence = head->ack - age;
        struct ash__sent_packet *sent = &connection->sent[sequence % ASH__REMEMBERED_PACKETS];
        if (!(head->ack_bits >> age & 1) || sent->sequence != sequence) {
            continue;
        }

        if (age == 0 && head->ack_delay_ms < LONG_DELAY_MS) {
            time_round_trip(connection, sent->sent_ns, head->ack_delay_ms);
        }
        if (sent->segment != 0) {
            ash__outflow_acknowledge(&connection->outflow, sent->segment - 1);
        }
        sent->sequence = 0;
    }

    if (connection->outflow.delivered != delivered) {
        connection->progress_ns = connection->now_ns;
    }
}

/* Returns the fragment's assembly, or begins one in place of a free one or else the oldest. */
static struct ash__assembly *find_assembly(ash__connection *connection, const frame *read) {
    struct ash__assembly *spare = &connection->assemblies[0];

    for (uint32_t i = 0; i < ASH__ASSEMBLIES; i++) {
        struct ash__assembly *assembly = &connection->assemblies[i];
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
    spare->begun = connection->assemblies_begun++;
    return spare;
}

static ash_status hear_fragment(ash__connection *connection, const frame *read, ash_error *err) {
    struct ash__assembly *assembly = find_assembly(connection, read);
    memcpy(assembly->data + (size_t)read->index * ASH__FRAGMENT_SIZE, read->data, read->size);
    assembly->missing &= (uint8_t) ~(1U << read->index);

    if (assembly->missing) {
        return ASH_OK;
    }
    return connection->desc.deliver(connection->desc.user, assembly->data, assembly->size,
                                    ASH_UNRELIABLE, err);
}

static ash_status hear_frame(ash__connection *connection, const frame *read, ash_error *err) {
    const ash__connection_desc *desc = &connection->desc;

    switch (read->kind) {
    case WHOLE:
        return desc->deliver(desc->user, read->data, read->size, ASH_UNRELIABLE, err);
    case FRAGMENT:
        return hear_fragment(connection, read, err);
    case SEGMENT:
        connection->owed_acknowledgements = ASH_MAX(connection->owed_acknowledgements, 1);
        ASH_TRY(ash__inflow_add(&connection->inflow, read->number, read->data, read->size, err));
        return ash__inflow_drain(&connection->inflow, desc->most_received, desc->deliver,
                                 desc->user, err);
    default:
        connection->closed_by_peer = true;
        return ash_fail(err, ASH_IO, "%.*s", (int)read->size, (const char *)read->data);
    }
}

ash_status ash__connection_receive(ash__connection *connection, const ash_datagram *datagram,
                                   ash_error *err) {
    header head;
    ash__reader frames;
    if (!check_packet(connection, datagram, &head, &frames)) {
        connection->traffic.packets_rejected++;
        return ASH_OK;
    }

    ash__window_mark(&connection->received, head.sequence);
    if (connection->received.newest == head.sequence) {
        connection->newest_received_ns = connection->now_ns;
    }
    connection->heard_ns = connection->now_ns;
    connection->traffic.bytes_received += datagram->size;
    connection->owed_acknowledgements += connection->owed_acknowledgements > 0;
    hear_acknowledgements(connection, &head);

    frame read;
    while (frames.at < frames.size && read_frame(connection, &frames, &read)) {
        ASH_TRY(hear_frame(connection, &read, err));
    }

    if (connection->owed_acknowledgements >= MOST_OWED) {
        emit(connection);
    }
    return ASH_OK;
}
