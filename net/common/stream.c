/* stream.c: reliable, ordered messages. Each is its length in four bytes and then its bytes, and
 * the whole is cut into segments, so a large message needs nothing that a small one does not. */
#include "net/common/stream.h"

/* A buffer that one large message has grown beyond this is released once it is empty. */
enum { KEPT_CAPACITY = 1 << 18 };

static void drop_front(ash_bytes *bytes, size_t size) {
    if (size == 0) {
        return;
    }

    bytes->size -= size;
    memmove(bytes->data, bytes->data + size, bytes->size);
    if (bytes->size == 0 && bytes->capacity > KEPT_CAPACITY) {
        ash_bytes_release(bytes);
    }
}

/* The length and the bytes are reserved together, so a lack of memory leaves no half message, and
 * the stream stays usable. */
ash_status ash__send_stream_add(ash__send_stream *stream, const void *data, size_t size,
                                ash_error *err) {
    const uint32_t length = (uint32_t)size;
    unsigned char *space = ash__put_space(&stream->bytes, sizeof length + size);
    if (!space) {
        stream->bytes.failed = false;
        return ash_no_memory(err);
    }

    memcpy(space, &length, sizeof length);
    memcpy(space + sizeof length, data, size);
    return ASH_OK;
}

/* Resends come before new segments. A segment is cut only when it is sent, so small messages
 * share one. */
const ash__segment *ash__send_stream_next(ash__send_stream *stream, uint64_t now_ns,
                                          uint64_t rto_ns, uint64_t *number) {
    for (; *number < stream->next; ++*number) {
        ash__segment *segment = &stream->segments[*number % ASH__SEGMENT_WINDOW];
        if (!segment->acknowledged && now_ns - segment->sent_ns >= rto_ns) {
            segment->sent_ns = now_ns;
            return segment;
        }
    }

    const uint64_t unsegmented = ash__send_stream_end(stream) - stream->segmented;
    if (unsegmented == 0 || stream->next - stream->oldest == ASH__SEGMENT_WINDOW) {
        return NULL;
    }

    ash__segment *segment = &stream->segments[stream->next++ % ASH__SEGMENT_WINDOW];
    *segment = (ash__segment){stream->segmented, now_ns,
                              (uint16_t)ASH_MIN(unsegmented, ASH__SEGMENT_SIZE), false};
    stream->segmented += segment->size;
    return segment;
}

/* Acks come in any order, but `delivered` passes only an unbroken run of them. A segment that was
 * resent may be acknowledged twice, by which time its place in the ring may hold a newer one. */
void ash__send_stream_acknowledge(ash__send_stream *stream, uint64_t number) {
    if (number < stream->oldest) {
        return;
    }
    stream->segments[number % ASH__SEGMENT_WINDOW].acknowledged = true;

    for (; stream->oldest < stream->next; stream->oldest++) {
        const ash__segment *segment = &stream->segments[stream->oldest % ASH__SEGMENT_WINDOW];
        if (!segment->acknowledged) {
            break;
        }
        stream->delivered += segment->size;
    }

    /* Wait until half is acknowledged, so that each byte is moved about once. */
    const size_t spent = (size_t)(stream->delivered - stream->dropped);
    if (spent >= stream->bytes.size - spent) {
        drop_front(&stream->bytes, spent);
        stream->dropped = stream->delivered;
    }
}

/* Stores the segment, and appends to the stream all those that are now in order. */
ash_status ash__receive_stream_add(ash__receive_stream *stream, uint64_t number,
                                   const unsigned char *data, uint16_t size, ash_error *err) {
    if (number < stream->next) {
        return ASH_OK;
    }
    memcpy(stream->early[number % ASH__SEGMENT_WINDOW], data, size);
    stream->sizes[number % ASH__SEGMENT_WINDOW] = size;

    for (; stream->sizes[stream->next % ASH__SEGMENT_WINDOW] > 0; stream->next++) {
        const size_t slot = (size_t)(stream->next % ASH__SEGMENT_WINDOW);
        ash__put(&stream->bytes, stream->early[slot], stream->sizes[slot]);
        stream->sizes[slot] = 0;
    }
    return stream->bytes.failed ? ash_no_memory(err) : ASH_OK;
}

/* The length is checked as soon as its four bytes are here, so a false one never makes the
 * buffer grow. */
ash_status ash__receive_stream_drain(ash__receive_stream *stream, size_t limit,
                                     ash__deliver *deliver, void *user, ash_error *err) {
    ash__reader reader = {.data = stream->bytes.data, .size = stream->bytes.size};
    size_t used = 0;

    while (reader.size - reader.at >= sizeof(uint32_t)) {
        const uint32_t length = ash__take_u32(&reader);
        if (length == 0 || length > limit) {
            return ash_fail(err, ASH_BAD_DATA, "a message of %lu bytes came; from 1 to %lu may",
                            (unsigned long)length, (unsigned long)limit);
        }

        const unsigned char *message = ash__take(&reader, length);
        if (!message) {
            break;
        }
        ASH_TRY(deliver(user, message, length, ASH_RELIABLE, err));
        used = reader.at;
    }

    drop_front(&stream->bytes, used);
    return ASH_OK;
}
