/* replicator.c: finds what one client has not acknowledged, and sends the most urgent of it
 * within a budget. A slot stays pending until the client acknowledges its newest state, so a
 * lost update needs no special handling.
 *
 *   update   kind:8 number:16 place:N0 tick:N14 { record }
 *   record   index:N8 form:2 [generation:N1 predicted:1 if whole] [contents unless gone]
 *
 * The header and each record are padded to a byte. One snapshot may take several messages, with
 * `place` counting from 0, and no entity is in two of them. */
#include "net/server/replicator.h"

#include "ecs/heap.h"

/* How much of the budget may be saved up, or overdrawn by one large record, in updates. */
enum { MAX_SAVED = 2, MAX_OVERDRAWN = 20 };

void ash__replicator_init(ash__replicator *self, ash__snapshot *snapshot, ash__endpoint *endpoint,
                          uint32_t player, uint32_t shift) {
    self->snapshot = snapshot;
    self->endpoint = endpoint;
    self->assets.endpoint = endpoint;
    self->message.allocator = endpoint->arena.allocator;
    self->scratch.allocator = endpoint->arena.allocator;
    ash__ghosts_init(&self->ghosts, snapshot, endpoint, player, shift);
}

/* ---- What the client needs ---- */

static bool is_predicted(const ash__replicator *self, const ash__ghost_status *ghost) {
    return ghost->visible &&
           ash__ghost_record(&self->ghosts, ghost)->predictor == self->ghosts.player;
}

/* What has appeared or changed since the join is no part of the initial sync, which in a busy
 * world would otherwise never end. */
static bool is_in_backlog(const ash__replicator *self, const ash__ghost_status *ghost) {
    return !self->has_world && ghost->visible && ghost->entered <= self->join_snapshot &&
           ghost->acknowledged < ghost->entered;
}

/* Drops what has been acknowledged from `pending`, and lists in `due` and `backlog` what should
 * go now. A slot whose newest state is in flight waits for its ack or its time-out. Returns
 * whether any predicted entity should go. */
static bool find_due(ash__replicator *self) {
    const uint64_t rto_ns = ash__connection_rto(&self->endpoint->connection);
    bool predicted = false;
    bool any_in_backlog = false;
    uint32_t kept = 0;
    self->due.count = self->backlog.count = 0;

    ash__indices *pending = &self->ghosts.pending;

    for (uint32_t i = 0; i < pending->count; i++) {
        const uint32_t number = pending->items[i];
        ash__ghost_status *ghost = &self->ghosts.all.items[number];
        const uint32_t needed = ash__ghost_needs(&self->ghosts, ghost);
        if (needed <= ghost->acknowledged) {
            ghost->is_pending = false;
            ash__ghost_review(&self->ghosts, ghost);
            continue;
        }

        pending->items[kept++] = number;
        const bool in_backlog = is_in_backlog(self, ghost);
        const bool overdue = self->endpoint->connection.now_ns - ghost->sent_ns >= rto_ns;
        any_in_backlog |= in_backlog;

        if (needed <= ghost->sent && !overdue) {
            continue;
        }
        if (is_predicted(self, ghost)) {
            predicted = true;
        } else {
            const bool on_its_way = ghost->sent >= ghost->entered && !overdue;
            ash__indices *heap = in_backlog && !on_its_way ? &self->backlog : &self->due;
            ghost->priority += ghost->weight;
            heap->items[heap->count++] = number;
        }
    }

    pending->count = kept;
    self->has_world = !any_in_backlog;
    return predicted;
}

/* ---- Acknowledgements ---- */

/* Moves each slot that the message carried up to the message's snapshot. */
static void acknowledge(ash__replicator *self, uint64_t number) {
    ash__sent_update *sent = &self->in_flight[number % ASH__MAX_IN_FLIGHT];
    if (sent->number != number) {
        return;
    }
    sent->number = 0;
    self->endpoint->waiting_ns = 0;

    /* If its list has been overwritten, those entities are simply sent again. */
    if (self->sent_ghost_count - sent->first > ASH__MAX_SENT_GHOSTS) {
        return;
    }
    for (uint32_t i = 0; i < sent->count; i++) {
        ash__ghost_status *ghost =
            &self->ghosts.all.items[self->sent_ghosts[(sent->first + i) % ASH__MAX_SENT_GHOSTS]];
        ghost->acknowledged = ASH_MAX(ghost->acknowledged, sent->snapshot);
        ghost->known &= ghost->visible || ghost->acknowledged < ghost->entered;
    }
}

/* Updates have acks of their own, apart from the packets'. A packet may arrive and its update
 * still be dropped as out of date, and then its entities must go again. */
void ash__replicator_receive_acks(ash__replicator *self, ash_bit_reader *reader) {
    const uint64_t newest = ash__widen(self->messages, ash_take_bits(reader, 16));
    const uint64_t seen = ~ash_take_number(reader, 0);

    for (uint32_t age = 0; !reader->failed && age < 64 && age < newest; age++) {
        if (seen >> age & 1) {
            acknowledge(self, newest - age);
        }
    }
}

/* An update is lost once its ack is well overdue. */
static void judge_losses(ash__replicator *self) {
    const ash__connection *connection = &self->endpoint->connection;
    self->judged =
        ASH_MAX(self->judged, self->messages - ASH_MIN(self->messages, ASH__MAX_IN_FLIGHT));

    for (; self->judged < self->messages; self->judged++) {
        const ash__sent_update *sent = &self->in_flight[(self->judged + 1) % ASH__MAX_IN_FLIGHT];
        if (sent->number != 0 && ash__connection_awaits(connection, sent->sent_ns)) {
            break;
        }
        ash__congestion_note(&self->congestion, sent->number != 0);
    }
    ash__congestion_decide(&self->congestion, connection);
}

/* A reliable update counts as acknowledged once the stream has delivered it. */
static bool is_behind_barrier(ash__replicator *self) {
    if (self->barrier_number != 0 &&
        self->endpoint->connection.send_stream.delivered >= self->barrier_at) {
        acknowledge(self, self->barrier_number);
        self->barrier_number = 0;
    }
    return self->barrier_number != 0;
}

/* True if one more snapshot could overwrite a record whose ack may still be on its way. */
static bool is_window_full(const ash__replicator *self) {
    const ash__connection *connection = &self->endpoint->connection;
    const ash__sent_update *last =
        &self->in_flight[(self->messages + ASH__UPDATE_MESSAGES) % ASH__MAX_IN_FLIGHT];
    return last->number != 0 && ash__connection_awaits(connection, last->sent_ns);
}

/* The connection's own time-out does not cover this: a client could keep acknowledging packets and
 * never an update. */
ash_status ash__replicator_check(ash__replicator *self, ash_error *err) {
    const ash__connection *connection = &self->endpoint->connection;

    /* Behind a barrier, the connection itself watches for progress. */
    if (is_behind_barrier(self)) {
        self->endpoint->waiting_ns = 0;
    }
    if (self->endpoint->waiting_ns != 0 &&
        connection->now_ns + 1 - self->endpoint->waiting_ns > connection->desc.timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: updates went unacknowledged");
    }
    return ASH_OK;
}

/* ---- Writing ---- */

typedef struct burst {
    ash__replicator *replicator;
    uint64_t tick;
    uint32_t messages; /* Begun so far. */
    bool reliable;
    bool held_back; /* An entity of the initial sync waits for an asset. */
} burst;

/* The record of the message is made now and filled as slots are added. Its ack then needs no more
 * than its number. */
static void begin_message(burst *sending) {
    ash__replicator *self = sending->replicator;
    const uint64_t number = ++self->messages;
    self->in_flight[number % ASH__MAX_IN_FLIGHT] =
        (ash__sent_update){.number = number,
                           .sent_ns = self->endpoint->connection.now_ns,
                           .snapshot = self->snapshot->number,
                           .first = self->sent_ghost_count};

    ash_bit_writer writer = {.bytes = &self->message};
    ash_put_bits(&writer, ASH__UPDATE, 8);
    ash_put_bits(&writer, number, 16);
    ash_put_number(&writer, sending->messages++, 0);
    ash_put_number(&writer, sending->tick, ASH__TICK_ORDER);
    self->credit -= (int64_t)self->message.size;
}

/* A message that is too long to fragment goes reliably, and becomes the barrier. */
static ash_status end_message(burst *sending, ash_error *err) {
    ash__replicator *self = sending->replicator;
    ash__connection *connection = &self->endpoint->connection;
    const size_t size = self->message.size;
    if (self->message.failed) {
        return ash_no_memory(err);
    }
    if (size == 0) {
        return ASH_OK;
    }
    if (size > ASH_MAX_SERVER_MESSAGE) {
        return ash_fail(err, ASH_LIMIT, "one entity takes %lu bytes to send", (unsigned long)size);
    }

    const bool reliable = sending->reliable || size > ASH__MAX_FRAGMENTED;
    self->message.size = 0;
    ASH_TRY(ash__connection_send(connection, reliable ? ASH_RELIABLE : ASH_UNRELIABLE,
                                 self->message.data, size, err));

    if (reliable) {
        self->barrier_at = ash__send_stream_end(&connection->send_stream);
        self->barrier_number = self->messages;
    }
    ash__endpoint_await(self->endpoint);
    return ASH_OK;
}

/* What writing one record found. */
typedef struct references {
    const ash__ghosts *ghosts;
    bool *any;
    bool *any_hidden;
} references;

static uint64_t translate_reference(const void *user, uint64_t bits) {
    const references *found = user;
    const uint64_t shown = ash__ghosts_shown(found->ghosts, bits);

    *found->any = true;
    *found->any_hidden |= shown == 0;
    return shown;
}

/* Writes to `scratch`, because the record's size decides whether it starts a new message. Returns
 * whether any other client would be sent the same. */
static bool put_record(ash__replicator *self, ash__ghost_status *ghost, uint32_t since) {
    const ash__entity_record *record = ash__ghost_record(&self->ghosts, ghost);
    const bool predicted = is_predicted(self, ghost);
    ash_bit_writer writer = {.bytes = &self->scratch};
    self->scratch.size = 0;

    ash_put_number(&writer, (uint32_t)record->entity.bits, ASH__INDEX_ORDER);
    if (!ghost->visible) {
        ash_put_bits(&writer, ASH__GONE, 2);
        return false;
    }

    ash_put_bits(&writer, since == 0 ? ASH__WHOLE : ASH__CHANGES, 2);
    if (since == 0) {
        ash_put_number(&writer, record->entity.bits >> 32, ASH__GENERATION_ORDER);
        ash__put_flag(&writer, predicted);
    }

    bool refers = false;
    const references found = {&self->ghosts, &refers, &ghost->has_blanks};
    const ash__delta delta = {
        .since = since,
        .exact = predicted,
        .references = ghost->relinked > since,
        .entities = {ash__ghosts_hide(&self->ghosts) ? translate_reference : NULL, &found},
    };
    ash__record_put(&writer, &self->snapshot->schema, record, &delta);
    return !refers;
}

/* Gives the ghost's record as bytes. Clients with the same lag have mostly acknowledged the same
 * snapshot, so what was written for one is kept for the rest. */
static const void *encode(ash__replicator *self, ash__ghost_status *ghost, uint32_t since,
                          size_t *size) {
    ash__snapshot *snapshot = self->snapshot;
    ash__snapshot_slot *slot = &snapshot->slots.items[ghost->slot];
    const bool is_common = ghost->visible && !is_predicted(self, ghost) && ghost->relinked <= since;
    const uint32_t first = slot->encoded_in == snapshot->number ? slot->encoding : 0;

    for (uint32_t at = is_common ? first : 0; at; at = snapshot->encodings.items[at - 1].next) {
        const ash__encoding *kept = &snapshot->encodings.items[at - 1];
        if (kept->since == since) {
            *size = kept->size;
            return snapshot->encoded.data + kept->start;
        }
    }

    if (put_record(self, ghost, since) && is_common && !self->scratch.failed) {
        const ash__encoding made = {since, first, snapshot->encoded.size, self->scratch.size};
        ash__put(&snapshot->encoded, self->scratch.data, self->scratch.size);

        if (!snapshot->encoded.failed &&
            ash_list_push(snapshot->schema.allocator, &snapshot->encodings, made)) {
            slot->encoded_in = snapshot->number;
            slot->encoding = snapshot->encodings.count;
        }
    }

    *size = self->scratch.size;
    return self->scratch.failed ? NULL : self->scratch.data;
}

/* Adds the ghost's record to the message, unless it must wait for an asset. The record is a delta
 * from what the client has acknowledged, or whole if that was of another entity. */
static ash_status send_ghost(burst *sending, ash__ghost_status *ghost, bool may_split,
                             ash_error *err) {
    ash__replicator *self = sending->replicator;
    const uint32_t since = ghost->acknowledged >= ghost->entered ? ghost->acknowledged : 0;

    /* A despawn waits for no asset. */
    if (ghost->visible) {
        ASH_TRY(ash__assets_prepare(&self->assets, ash__ghost_record(&self->ghosts, ghost), since,
                                    err));
    }
    if (ghost->visible && self->assets.is_blocked) {
        sending->held_back |= is_in_backlog(self, ghost);
        return ASH_OK;
    }

    size_t size;
    const void *record = encode(self, ghost, since, &size);
    if (!record) {
        return ash_no_memory(err);
    }
    if (may_split && self->message.size + size > ASH__MAX_UNFRAGMENTED) {
        ASH_TRY(end_message(sending, err));
    }
    if (self->message.size == 0) {
        begin_message(sending);
    }
    ash__put(&self->message, record, size);

    self->in_flight[self->messages % ASH__MAX_IN_FLIGHT].count++;
    self->sent_ghosts[self->sent_ghost_count++ % ASH__MAX_SENT_GHOSTS] =
        (uint32_t)(ghost - self->ghosts.all.items);
    self->credit -= (int64_t)size;
    ghost->known = true;
    ghost->sent = self->snapshot->number;
    ghost->sent_ns = self->endpoint->connection.now_ns;
    ghost->priority = 0;
    return ASH_OK;
}

/* Reconciliation needs every predicted entity as of one tick, so they share a message, come
 * first, and ignore the budget. They are charged at most `max_charged`, or they could starve the
 * rest. */
static ash_status send_predicted(burst *sending, uint32_t max_charged, ash_error *err) {
    ash__replicator *self = sending->replicator;
    const ash__snapshot *snapshot = self->snapshot;
    const int64_t min_credit = self->credit - max_charged;

    for (uint32_t i = 0; i < snapshot->predicted.count; i++) {
        const ash__predicted_slot listed = snapshot->predicted.items[i];
        ash__ghost_status *ghost =
            listed.player == self->ghosts.player ? ash__ghost_of(&self->ghosts, listed.slot) : NULL;
        if (!ghost || !ghost->visible) {
            continue;
        }

        if (self->wants_predicted) {
            ghost->forced = snapshot->number;
            ash__ghost_review(&self->ghosts, ghost);
        }
        ASH_TRY(send_ghost(sending, ghost, false, err));
    }

    self->credit = ASH_MAX(self->credit, min_credit);
    self->wants_predicted = false;
    return ASH_OK;
}

/* Ties go by number, so that the same run always sends the same bytes. */
static bool outranks(const void *user, const void *one, const void *other) {
    const ash__ghost_status *ghosts = user;
    const uint32_t first = *(const uint32_t *)one;
    const uint32_t second = *(const uint32_t *)other;
    return ghosts[first].priority != ghosts[second].priority
               ? ghosts[first].priority > ghosts[second].priority
               : first < second;
}

/* Sends the most urgent slots while there is more credit than `floor`. A heap is cheaper than a
 * sort, because the budget mostly runs out long before the slots do. */
static ash_status send_heap(burst *sending, ash__indices *slots, int64_t floor, ash_error *err) {
    ash__replicator *self = sending->replicator;
    const ash__heap heap = {slots->items, &slots->count, sizeof(uint32_t), outranks,
                            self->ghosts.all.items};
    for (uint32_t at = slots->count / 2; at > 0; at--) {
        ash__heap_sift_down(heap, at - 1, &(uint32_t){slots->items[at - 1]});
    }

    while (slots->count > 0 && self->credit > floor && sending->messages < ASH__UPDATE_MESSAGES) {
        ash__ghost_status *ghost = &self->ghosts.all.items[slots->items[0]];
        ash__heap_pop(heap);
        ASH_TRY(send_ghost(sending, ghost, true, err));
    }
    return ASH_OK;
}

/* The backlog leaves `share` of the credit for everything else, which may have no more than that.
 */
static ash_status send_while_joining(burst *sending, int64_t share, ash_error *err) {
    ash__replicator *self = sending->replicator;
    ASH_TRY(send_heap(sending, &self->backlog, self->due.count > 0 ? share : 0, err));
    return send_heap(sending, &self->due, ASH_MAX(self->credit - share, 0), err);
}

/* ASH_WORLD goes alone and reliably, so that the rules are sent once, and before any entity. */
static ash_status send_resources(ash__replicator *self, uint64_t tick, ash_error *err) {
    burst sending = {.replicator = self, .tick = tick, .reliable = true};
    ASH_TRY(send_ghost(&sending, &self->ghosts.all.items[0], false, err));
    return end_message(&sending, err);
}

/* The credit may go below zero, since a record is never split. Both the debt and the savings are
 * bounded, so that neither a large record nor a quiet spell has a lasting effect. */
ash_status ash__replicator_update(ash__replicator *self, uint64_t tick, uint32_t allowance,
                                  uint32_t join_allowance, ash_error *err) {
    const ash_allocator *allocator = &self->endpoint->arena.allocator;
    ASH_TRY(ash__ghosts_follow(&self->ghosts, err));
    if (!ash_list_reserve(allocator, &self->due, self->ghosts.all.capacity) ||
        (!self->has_world &&
         !ash_list_reserve(allocator, &self->backlog, self->ghosts.all.capacity))) {
        return ash_no_memory(err);
    }

    judge_losses(self);
    allowance = ash__congestion_allow(&self->congestion, allowance);
    join_allowance = ash__congestion_allow(&self->congestion, join_allowance);

    const bool joining = !self->has_world;
    const int64_t income = joining ? join_allowance : allowance;
    self->credit = ASH_MAX(self->credit, -MAX_OVERDRAWN * income) + income;
    self->credit = ASH_MIN(self->credit, MAX_SAVED * income);
    if (is_behind_barrier(self) || is_window_full(self)) {
        return ASH_OK;
    }

    /* No entity goes until the client has the resources, which its systems and hooks may read. */
    if (self->ghosts.all.items[0].acknowledged == 0) {
        return send_resources(self, tick, err);
    }
    if (self->join_snapshot == 0) {
        self->join_snapshot = self->snapshot->number;
        self->assets.has_sent_entities = true;
    }

    burst sending = {.replicator = self, .tick = tick};
    if (find_due(self) || self->wants_predicted) {
        ASH_TRY(send_predicted(&sending, (uint32_t)(income / 2), err));
    }
    ASH_TRY(joining ? send_while_joining(&sending, ASH_MIN(allowance, income / 2), err)
                    : send_heap(&sending, &self->due, 0, err));

    self->caught_up |=
        self->backlog.count == 0 && !sending.held_back && ash__assets_have_arrived(&self->assets);
    return end_message(&sending, err);
}
