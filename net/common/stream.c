/* stream.c: reliable, ordered messages. Each is its length in four bytes and then its bytes, and
 * the whole is cut into segments, so a large message needs nothing that a small one does not. */
#include "net/common/connection.h"

/* A buffer that one large message has stretched is given back. */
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

ash_status ash__outflow_add(ash__outflow *flow, const void *data, size_t size, ash_error *err) {
    const uint32_t length = (uint32_t)size;
    unsigned char *space = ash__put_space(&flow->bytes, sizeof length + size);
    if (!space) {
        flow->bytes.failed = false;
        return ash_no_memory(err);
    }

    memcpy(space, &length, sizeof length);
    memcpy(space + sizeof length, data, size);
    return ASH_OK;
}

const ash__segment *ash__outflow_next(ash__outflow *flow, uint64_t now_ns, uint64_t patience_ns,
                                      uint64_t *number) {
    for (; *number < flow->next; ++*number) {
        ash__segment *segment = &flow->segments[*number % ASH__SEGMENT_WINDOW];
        if (!segment->acknowledged && now_ns - segment->sent_ns >= patience_ns) {
            segment->sent_ns = now_ns;
            return segment;
        }
    }

    const uint64_t uncut = ash__outflow_end(flow) - flow->cut;
    if (uncut == 0 || flow->next - flow->oldest == ASH__SEGMENT_WINDOW) {
        return NULL;
    }

    ash__segment *segment = &flow->segments[flow->next++ % ASH__SEGMENT_WINDOW];
    *segment =
        (ash__segment){flow->cut, now_ns, (uint16_t)ASH_MIN(uncut, ASH__SEGMENT_SIZE), false};
    flow->cut += segment->size;
    return segment;
}

void ash__outflow_acknowledge(ash__outflow *flow, uint64_t number) {
    if (number < flow->oldest) {
        return;
    }
    flow->segments[number % ASH__SEGMENT_WINDOW].acknowledged = true;

    for (; flow->oldest < flow->next; flow->oldest++) {
        const ash__segment *segment = &flow->segments[flow->oldest % ASH__SEGMENT_WINDOW];
        if (!segment->acknowledged) {
            break;
        }
        flow->delivered += segment->size;
    }

    /* Only once half is spent, so that each byte is moved about once. */
    const size_t spent = (size_t)(flow->delivered - flow->dropped);
    if (spent >= flow->bytes.size - spent) {
        drop_front(&flow->bytes, spent);
        flow->dropped = flow->delivered;
    }
}

ash_status ash__inflow_add(ash__inflow *flow, uint64_t number, const unsigned char *data,
                           uint16_t size, ash_error *err) {
    if (number < flow->next) {
        return ASH_OK;
    }
    memcpy(flow->early[number % ASH__SEGMENT_WINDOW], data, size);
    flow->sizes[number % ASH__SEGMENT_WINDOW] = size;

    for (; flow->sizes[flow->next % ASH__SEGMENT_WINDOW] > 0; flow->next++) {
        const size_t slot = (size_t)(flow->next % ASH__SEGMENT_WINDOW);
        ash__put(&flow->bytes, flow->early[slot], flow->sizes[slot]);
        flow->sizes[slot] = 0;
    }
    return flow->bytes.failed ? ash_no_memory(err) : ASH_OK;
}

ash_status ash__inflow_drain(ash__inflow *flow, size_t most, ash__deliver *deliver, void *user,
                             ash_error *err) {
    ash__reader reader = {.data = flow->bytes.data, .size = flow->bytes.size};
    size_t used = 0;

    while (reader.size - reader.at >= sizeof(uint32_t)) {
        const uint32_t length = ash__take_u32(&reader);
        if (length == 0 || length > most) {
            return ash_fail(err, ASH_BAD_DATA, "a message of %lu bytes came; from 1 to %lu may",
                            (unsigned long)length, (unsigned long)most);
        }

        const unsigned char *message = ash__take(&reader, length);
        if (!message) {
            break;
        }
        ASH_TRY(deliver(user, message, length, ASH_RELIABLE, err));
        used = reader.at;
    }

    drop_front(&flow->bytes, used);
    return ASH_OK;
}
