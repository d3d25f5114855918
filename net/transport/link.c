/* link.c: a simulated network. Each end keeps the datagrams on their way to it in a heap, by the
 * time that they arrive and then by the order in which they were sent. */
#include "ecs/arena.h"
#include "ecs/heap.h"
#include "net/transport.h"

enum { MAX_HELD_BACK_NS = 100000000, MAX_PULLED = 1024 };

typedef struct delayed {
    uint64_t arrives_ns;
    uint64_t order;
    ash_datagram datagram;
} delayed;

typedef ASH_LIST(delayed) delay_queue;

typedef struct link_end {
    ash_link *link;
    ash_address address;
    delay_queue inbound;
    ash_transport inner;  /* All zero for an end in memory. */
    delay_queue outbound; /* On their way to `inner`. */
} link_end;

struct ash_link {
    ash_link_desc desc;
    ash__arena arena; /* Owns the ends and their queues. */
    uint64_t random;
    uint64_t sent;
    bool is_wide;
    ASH_LIST(link_end *) ends;
};

/* splitmix64. The order of the draws is what makes a seed repeat its faults. */
static uint64_t draw(ash_link *link) {
    link->random += UINT64_C(0x9e3779b97f4a7c15);
    return ash__mix(link->random);
}

static bool happens(ash_link *link, float share) {
    return (float)(draw(link) >> 40) < share * (float)(1 << 24);
}

/* ---- The heap ---- */

/* A heap is not stable, so ties go by the order of sending. Otherwise a link with no faults would
 * still reorder. */
static bool is_earlier(const void *user, const void *one, const void *other) {
    const delayed *first = one;
    const delayed *second = other;
    (void)user;

    if (first->arrives_ns != second->arrives_ns) {
        return first->arrives_ns < second->arrives_ns;
    }
    return first->order < second->order;
}

static ash__heap heap_of(delay_queue *queue) {
    return (ash__heap){queue->items, &queue->count, sizeof(delayed), is_earlier, NULL};
}

/* A full queue and a lack of memory both lose the datagram, as a router would. */
static void enqueue(ash_link *link, delay_queue *queue, const delayed *added) {
    if (queue->count < link->desc.capacity &&
        ash_list_reserve(&link->arena.allocator, queue, queue->count + 1)) {
        ash__heap_push(heap_of(queue), added);
    }
}

static bool dequeue(delay_queue *queue, uint64_t now_ns, ash_datagram *datagram) {
    if (queue->count == 0 || queue->items[0].arrives_ns > now_ns) {
        return false;
    }
    *datagram = queue->items[0].datagram;
    ash__heap_pop(heap_of(queue));
    return true;
}

/* Applies the link's faults to one datagram. */
static void transmit(ash_link *link, delay_queue *queue, uint64_t now_ns,
                     const ash_datagram *datagram) {
    const ash_link_desc *desc = &link->desc;
    const size_t most = link->is_wide ? ASH_MAX_WIDE_DATAGRAM : ASH_MAX_DATAGRAM;
    if (datagram->size > most || happens(link, desc->loss)) {
        return;
    }

    for (int copies = happens(link, desc->duplication) ? 2 : 1; copies > 0; copies--) {
        delayed added = {now_ns + desc->delay_ns, link->sent++, *datagram};
        if (desc->jitter_ns > 0) {
            added.arrives_ns += draw(link) % desc->jitter_ns;
        }
        if (happens(link, desc->reordering)) {
            added.arrives_ns += draw(link) % MAX_HELD_BACK_NS;
        }
        enqueue(link, queue, &added);
    }
}

static void widen(void *user) {
    const link_end *end = user;

    end->link->is_wide = true;
    if (end->inner.widen) {
        end->inner.widen(end->inner.user);
    }
}

/* ---- Ends in memory. An address is the end's number, from 1. ---- */

static void memory_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    const link_end *from = user;
    ash_link *link = from->link;

    uint32_t number;
    memcpy(&number, datagram->address.bytes, sizeof number);
    if (number == 0 || number > link->ends.count) {
        return;
    }

    ash_datagram arriving = *datagram;
    arriving.address = from->address;
    transmit(link, &link->ends.items[number - 1]->inbound, now_ns, &arriving);
}

static bool memory_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    link_end *end = user;
    return dequeue(&end->inbound, now_ns, datagram);
}

/* Keys and nonces come from the link's seed too, so that a whole session repeats byte for byte. */
static bool memory_entropy(void *user, void *data, size_t size) {
    const link_end *end = user;
    for (size_t at = 0; at < size; at++) {
        ((unsigned char *)data)[at] = (unsigned char)draw(end->link);
    }
    return true;
}

/* ---- Ends that wrap another transport ---- */

static void release_outbound(link_end *end, uint64_t now_ns) {
    ash_datagram leaving;
    while (dequeue(&end->outbound, now_ns, &leaving)) {
        end->inner.send(end->inner.user, now_ns, &leaving);
    }
}

static void wrapped_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    link_end *end = user;
    transmit(end->link, &end->outbound, now_ns, datagram);
    release_outbound(end, now_ns);
}

/* The link has no thread, so delayed datagrams leave whenever the transport is next called. */
static bool wrapped_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    link_end *end = user;
    release_outbound(end, now_ns);

    for (uint32_t pulled = 0;
         pulled < MAX_PULLED && end->inner.receive(end->inner.user, now_ns, datagram); pulled++) {
        transmit(end->link, &end->inbound, now_ns, datagram);
    }
    return dequeue(&end->inbound, now_ns, datagram);
}

static bool wrapped_entropy(void *user, void *data, size_t size) {
    const link_end *end = user;
    return end->inner.entropy(end->inner.user, data, size);
}

/* ---- The link ---- */

/* NaN fails both comparisons, and so is refused. */
static bool is_share(float value) {
    return value >= 0 && value <= 1;
}

ash_link *ash_link_create(const ash_link_desc *desc, ash_error *err) {
    ash_link_desc settings = desc ? *desc : (ash_link_desc){0};
    if (!is_share(settings.loss) || !is_share(settings.duplication) ||
        !is_share(settings.reordering)) {
        ash_error_set(err, ASH_INVALID, "loss, duplication and reordering are shares, from 0 to 1");
        return NULL;
    }
    settings.capacity = settings.capacity ? settings.capacity : 4096;

    ash_link *link = ash_obtain(&settings.allocator, 1, sizeof *link);
    if (!link) {
        (void)ash_no_memory(err);
        return NULL;
    }
    link->desc = settings;
    (void)ash__arena_init(&link->arena, &settings.allocator);
    link->random = ash__mix(settings.seed);
    return link;
}

void ash_link_destroy(ash_link *link) {
    if (!link) {
        return;
    }

    const ash_allocator allocator = link->desc.allocator;
    ash__arena_release(&link->arena);
    ash_release(&allocator, link, 1, sizeof *link);
}

static link_end *add_end(ash_link *link) {
    const ash_allocator *allocator = &link->arena.allocator;
    link_end *end = ash_obtain(allocator, 1, sizeof *end);
    if (!end || !ash_list_push(allocator, &link->ends, end)) {
        return NULL;
    }

    end->link = link;
    memcpy(end->address.bytes, &link->ends.count, sizeof link->ends.count);
    return end;
}

ash_status ash_link_open(ash_link *link, ash_transport *transport, ash_address *address,
                         ash_error *err) {
    link_end *end = add_end(link);
    if (!end) {
        return ash_no_memory(err);
    }

    *transport = (ash_transport){memory_send, memory_receive, memory_entropy, end, .widen = widen};
    if (address) {
        *address = end->address;
    }
    return ASH_OK;
}

static uint64_t wrapped_host(void *user, const ash_address *address) {
    const ash_transport *inner = &((const link_end *)user)->inner;
    return inner->host ? inner->host(inner->user, address) : 0;
}

static ash_identity wrapped_identify(void *user, const ash_address *address) {
    const ash_transport *inner = &((const link_end *)user)->inner;
    return inner->identify ? inner->identify(inner->user, address) : (ash_identity){0};
}

static ash_status wrapped_check(void *user, ash_error *err) {
    const link_end *end = user;

    /* What arrived before the failure is still delivered. */
    return end->inner.check && end->inbound.count == 0 ? end->inner.check(end->inner.user, err)
                                                       : ASH_OK;
}

ash_status ash_link_wrap(ash_link *link, const ash_transport *inner, ash_transport *transport,
                         ash_error *err) {
    if (!inner->send || !inner->receive || !inner->entropy) {
        return ash_fail(err, ASH_INVALID, "the transport needs send, receive and entropy");
    }

    link_end *end = add_end(link);
    if (!end) {
        return ash_no_memory(err);
    }

    end->inner = *inner;
    *transport = (ash_transport){wrapped_send,
                                 wrapped_receive,
                                 wrapped_entropy,
                                 end,
                                 wrapped_host,
                                 wrapped_identify,
                                 inner->widen ? widen : NULL,
                                 wrapped_check};
    return ASH_OK;
}
