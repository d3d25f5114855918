/* stream.h: the two halves of a reliable, ordered stream of messages. The connection carries their
 * segments and tells the sender which have been acknowledged. */
#ifndef ASH_NET_COMMON_STREAM_H
#define ASH_NET_COMMON_STREAM_H

#include "ecs/support.h"
#include "net/adapter.h"

enum { ASH__SEGMENT_SIZE = 1024, ASH__SEGMENT_WINDOW = 128 };

typedef ash_status ash__deliver(void *user, const unsigned char *data, size_t size,
                                ash_delivery delivery, ash_error *err);

typedef struct ash__segment {
    uint64_t start; /* Its position in the stream. */
    uint64_t sent_ns;
    uint16_t size;
    bool acknowledged;
} ash__segment;

/* Positions count bytes from the start of the stream: dropped <= delivered <= segmented. */
typedef struct ash__send_stream {
    ash_bytes bytes; /* The stream, from `dropped` on. */
    uint64_t dropped;
    uint64_t delivered; /* Every byte before this has been acknowledged. */
    uint64_t segmented; /* Every byte before this is in a segment. */
    uint64_t oldest;    /* The first segment that is not yet acknowledged. */
    uint64_t next;
    ash__segment segments[ASH__SEGMENT_WINDOW];
} ash__send_stream;

ash_status ash__send_stream_add(ash__send_stream *stream, const void *data, size_t size,
                                ash_error *err);

/* Returns the position after the last message, which has arrived once `delivered` gets there. */
static inline uint64_t ash__send_stream_end(const ash__send_stream *stream) {
    return stream->dropped + stream->bytes.size;
}

/* Moves `*number` on to a segment that is new, or was last sent `rto_ns` ago, and counts it as
 * sent. Returns NULL if there is none. */
const ash__segment *ash__send_stream_next(ash__send_stream *stream, uint64_t now_ns,
                                          uint64_t rto_ns, uint64_t *number);
void ash__send_stream_acknowledge(ash__send_stream *stream, uint64_t number);

typedef struct ash__receive_stream {
    ash_bytes bytes;                     /* The start of a message that is not yet complete. */
    uint64_t next;                       /* The first segment that is missing. */
    uint16_t sizes[ASH__SEGMENT_WINDOW]; /* Of the segments that came out of order, or 0. */
    unsigned char early[ASH__SEGMENT_WINDOW][ASH__SEGMENT_SIZE];
} ash__receive_stream;

/* `number` is below next + ASH__SEGMENT_WINDOW. */
ash_status ash__receive_stream_add(ash__receive_stream *stream, uint64_t number,
                                   const unsigned char *data, uint16_t size, ash_error *err);

/* Delivers the complete messages. One longer than `limit` is an error. */
ash_status ash__receive_stream_drain(ash__receive_stream *stream, size_t limit,
                                     ash__deliver *deliver, void *user, ash_error *err);

#endif
