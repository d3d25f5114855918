/* feed.c: decides what one client is owed, and sends the most urgent of it within a budget.
 *
 *   update   kind:8 number:16 place:N0 tick:N14 { record }
 *   record   index:N8 form:2 [generation:N1 predicted:1 if whole] [contents unless gone]
 *
 * The header and each record are padded to a byte. One look may take several messages, `place`
 * counting from 0, and no entity is in two of them. */
#include "net/server/state.h"

/* How much of the budget may be saved up, or overdrawn by one large record, in updates. */
enum { MOST_SAVED = 2, MOST_OVERDRAWN = 20 };

#define MOST_WEIGHT 1024.0F

void ash__feed_init(ash__feed *feed, ash__mirror *mirror, ash__end *end, uint32_t player) {
    const ash__schema *schema = &mirror->schema;
    feed->mirror = mirror;
    feed->end = end;
    feed->player = player;
    feed->message.allocator = *schema->allocator;
    feed->scratch.allocator = *schema->allocator;

    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        feed->filtered |= schema->protocol.adapters[i].relevance != NULL;
    }
}

void ash__feed_release(ash__feed *feed) {
    const ash_allocator *allocator = feed->mirror->schema.allocator;
    ash__gifts_release(feed);
    ash_list_release(allocator, &feed->views);
    ash_list_release(allocator, &feed->pending);
    ash_list_release(allocator, &feed->due);
    ash_list_release(allocator, &feed->backlog);
    ash_bytes_release(&feed->message);
    ash_bytes_release(&feed->scratch);
}

static const ash__record *record_at(const ash__feed *feed, uint32_t slot) {
    return &feed->mirror->slots.items[slot].record;
}

/* ---- What the client is owed ---- */

static float weigh(const ash__feed *feed, ash_entity entity) {
    float weight = 1;
    if (!feed->filtered || entity.bits == ASH_WORLD.bits) {
        return weight;
    }

    for (uint32_t i = 0; i < feed->end->entered; i++) {
        const ash_adapter *adapter = &feed->mirror->schema.protocol.adapters[i];
        const float factor =
            adapter->relevance ? adapter->relevance(&feed->end->channels[i].shown, entity) : 1;
        if (!(factor > 0)) {
            return 0;
        }

        /* Within bounds, so that waiting always adds up to a turn. */
        weight = ASH_MIN(ASH_MAX(weight * factor, 1 / MOST_WEIGHT), MOST_WEIGHT);
    }
    return weight;
}

uint64_t ash__feed_visible(const void *feed, uint64_t bits) {
    const ash__feed *self = feed;
    const ash_entity entity = {bits};
    return ash__mirror_travels(self->mirror, entity) && weigh(self, entity) > 0 ? bits : 0;
}

/* Returns the look that the client must acknowledge to be up to date with the slot. */
static uint32_t needed_look(const ash__feed *feed, uint32_t slot) {
    const ash__view *view = &feed->views.items[slot];
    if (!view->visible) {
        return view->known ? view->entered : 0;
    }
    return ASH_MAX(ASH_MAX(record_at(feed, slot)->version, view->entered),
                   ASH_MAX(view->poked, view->linked));
}

static bool is_owed(const ash__feed *feed, uint32_t slot) {
    return needed_look(feed, slot) > feed->views.items[slot].acknowledged;
}

static bool is_predicted(const ash__feed *feed, uint32_t slot) {
    return record_at(feed, slot)->predictor == feed->player && feed->views.items[slot].visible;
}

static void list_if_owed(ash__feed *feed, uint32_t slot) {
    ash__view *view = &feed->views.items[slot];
    if (!view->is_pending && is_owed(feed, slot)) {
        view->is_pending = true;
        feed->pending.items[feed->pending.count++] = slot;
    }
}

/* Returns whether the slot has come into view. */
static bool consider(ash__feed *feed, uint32_t slot) {
    const ash__record *record = record_at(feed, slot);
    ash__view *view = &feed->views.items[slot];
    const float weight = record->live ? weigh(feed, record->entity) : 0;
    const bool visible = weight > 0;

    if (visible != view->visible || (visible && record->born > view->entered)) {
        view->visible = visible;
        view->entered = feed->mirror->look;
    }
    /* What has gone is short, and going first lets the client reuse what it held. */
    view->weight = visible ? weight : MOST_WEIGHT;
    list_if_owed(feed, slot);
    return visible && view->entered == feed->mirror->look;
}

/* A translator: an entity's own bits if this look shows it to the client, or 0. */
static uint64_t if_shown(const void *user, uint64_t bits) {
    const ash__feed *feed = user;
    const uint32_t slot = ash__mirror_slot(feed->mirror, (ash_entity){bits});
    const bool shown = slot < feed->views.count && feed->views.items[slot].visible &&
                       record_at(feed, slot)->entity.bits == bits;
    return shown ? bits : 0;
}

static uint64_t if_newly_shown(const void *user, uint64_t bits) {
    const ash__feed *feed = user;
    const uint32_t slot = ash__mirror_slot(feed->mirror, (ash_entity){bits});
    return if_shown(feed, bits) && feed->views.items[slot].entered == feed->mirror->look ? bits : 0;
}

/* A reference to a hidden entity travels as null, so it is owed again once that entity shows. */
static void owe_references(ash__feed *feed) {
    for (uint32_t slot = 0; slot < feed->views.count; slot++) {
        ash__view *view = &feed->views.items[slot];
        if (view->visible && ash__record_names(&feed->mirror->schema, record_at(feed, slot),
                                               (ash__translator){if_newly_shown, feed})) {
            view->linked = feed->mirror->look;
            list_if_owed(feed, slot);
        }
    }
}

static ash_status follow_mirror(ash__feed *feed, ash_error *err) {
    const ash__mirror *mirror = feed->mirror;
    const ash_allocator *allocator = mirror->schema.allocator;
    const uint32_t count = mirror->slots.count;
    const bool everything = feed->filtered || feed->views.count == 0;

    if (!ash_list_reserve(allocator, &feed->views, count) ||
        !ash_list_reserve(allocator, &feed->pending, count) ||
        !ash_list_reserve(allocator, &feed->due, count) ||
        (!feed->has_world && !ash_list_reserve(allocator, &feed->backlog, count))) {
        return ash_no_memory(err);
    }
    feed->views.count = count;

    bool any_entered = false;
    for (uint32_t i = 0; i < (everything ? count : mirror->changed.count); i++) {
        any_entered |= consider(feed, everything ? i : mirror->changed.items[i]);
    }
    if (feed->filtered && any_entered) {
        owe_references(feed);
    }
    return ASH_OK;
}

/* What has come or changed since the first look is no part of catching up, or in a busy world that
 * would never end. */
static bool is_lacking(const ash__feed *feed, const ash__view *view) {
    return !feed->has_world && view->visible && view->entered <= feed->first_look &&
           view->acknowledged < view->entered;
}

/* Drops what has been acknowledged from `pending`, and lists in `due` and `backlog` what should go
 * now. Returns whether any predicted entity should. */
static bool find_due(ash__feed *feed) {
    const uint64_t patience_ns = ash__connection_patience(&feed->end->connection);
    bool predicted = false;
    bool any_lacking = false;
    uint32_t kept = 0;
    feed->due.count = feed->backlog.count = 0;

    for (uint32_t i = 0; i < feed->pending.count; i++) {
        const uint32_t slot = feed->pending.items[i];
        ash__view *view = &feed->views.items[slot];
        view->is_pending = is_owed(feed, slot);
        if (!view->is_pending) {
            continue;
        }

        feed->pending.items[kept++] = slot;
        const bool lacking = is_lacking(feed, view);
        const bool overdue = feed->end->connection.now_ns - view->sent_ns >= patience_ns;
        any_lacking |= lacking;

        if (needed_look(feed, slot) <= view->sent && !overdue) {
            continue;
        }
        if (is_predicted(feed, slot)) {
            predicted = true;
        } else {
            const bool on_its_way = view->sent >= view->entered && !overdue;
            ash__numbers *heap = lacking && !on_its_way ? &feed->backlog : &feed->due;
            view->priority += view->weight;
            heap->items[heap->count++] = slot;
        }
    }

    feed->pending.count = kept;
    feed->has_world = !any_lacking;
    return predicted;
}

/* ---- The heap of what is due ---- */

static bool outranks(const ash__feed *feed, uint32_t first, uint32_t second) {
    const float ours = feed->views.items[first].priority;
    const float theirs = feed->views.items[second].priority;
    return ours != theirs ? ours > theirs : first < second;
}

static void sift_down(const ash__feed *feed, ash__numbers *heap, uint32_t at) {
    uint32_t *slots = heap->items;
    const uint32_t sinking = slots[at];

    for (uint32_t child = at * 2 + 1; child < heap->count; child = at * 2 + 1) {
        if (child + 1 < heap->count && outranks(feed, slots[child + 1], slots[child])) {
            child++;
        }
        if (!outranks(feed, slots[child], sinking)) {
            break;
        }
        slots[at] = slots[child];
        at = child;
    }
    slots[at] = sinking;
}

static uint32_t take_most_urgent(const ash__feed *feed, ash__numbers *heap) {
    const uint32_t slot = heap->items[0];
    heap->items[0] = heap->items[--heap->count];
    sift_down(feed, heap, 0);
    return slot;
}

/* ---- Acknowledgements ---- */

void ash__feed_await(ash__feed *feed) {
    if (feed->waiting_ns == 0) {
        feed->waiting_ns = feed->end->connection.now_ns + 1;
    }
}

static void acknowledge(ash__feed *feed, uint64_t number) {
    ash__flight *flight = &feed->flights[number % ASH__FLIGHTS];
    if (flight->number != number) {
        return;
    }
    flight->number = 0;
    feed->waiting_ns = 0;

    /* If its list has been overwritten, those entities are simply sent again. */
    if (feed->flight_slot_count - flight->first > ASH__FLIGHT_SLOTS) {
        return;
    }
    for (uint32_t i = 0; i < flight->count; i++) {
        ash__view *view =
            &feed->views.items[feed->flight_slots[(flight->first + i) % ASH__FLIGHT_SLOTS]];
        view->acknowledged = ASH_MAX(view->acknowledged, flight->look);
        view->known &= view->visible || view->acknowledged < view->entered;
    }
}

void ash__feed_hear_acks(ash__feed *feed, ash_bit_reader *reader) {
    const uint64_t newest = ash__widen(feed->messages, ash_take_bits(reader, 16));
    const uint64_t seen = ~ash_take_number(reader, 0);

    for (uint32_t age = 0; !reader->failed && age < 64 && age < newest; age++) {
        if (seen >> age & 1) {
            acknowledge(feed, newest - age);
        }
    }
}

static bool is_barred(ash__feed *feed) {
    if (feed->barrier_number != 0 && feed->end->connection.outflow.delivered >= feed->barrier_at) {
        acknowledge(feed, feed->barrier_number);
        feed->barrier_number = 0;
    }
    return feed->barrier_number != 0;
}

/* True if one more look could overwrite a flight whose acknowledgement may be on its way. */
static bool is_out_of_flights(const ash__feed *feed) {
    const ash__connection *connection = &feed->end->connection;
    const ash__flight *last =
        &feed->flights[(feed->messages + ASH__UPDATE_MESSAGES) % ASH__FLIGHTS];
    return last->number != 0 && ash__connection_awaits(connection, last->sent_ns);
}

ash_status ash__feed_check(ash__feed *feed, ash_error *err) {
    const ash__connection *connection = &feed->end->connection;

    /* Behind a barrier, the connection itself watches for progress. */
    if (is_barred(feed)) {
        feed->waiting_ns = 0;
    }
    if (feed->waiting_ns != 0 &&
        connection->now_ns + 1 - feed->waiting_ns > connection->desc.timeout_ns) {
        return ash_fail(err, ASH_IO, "timed out: updates went unacknowledged");
    }
    return ASH_OK;
}

/* ---- Writing ---- */

typedef struct burst {
    ash__feed *feed;
    uint64_t tick;
    uint32_t messages; /* Begun so far. */
    bool reliable;
    bool held_back; /* An entity of the first look waits for an asset. */
} burst;

static void begin_message(burst *sending) {
    ash__feed *feed = sending->feed;
    const uint64_t number = ++feed->messages;
    feed->flights[number % ASH__FLIGHTS] = (ash__flight){.number = number,
                                                         .sent_ns = feed->end->connection.now_ns,
                                                         .look = feed->mirror->look,
                                                         .first = feed->flight_slot_count};

    ash_bit_writer writer = {.bytes = &feed->message};
    ash_put_bits(&writer, ASH__UPDATE, 8);
    ash_put_bits(&writer, number, 16);
    ash_put_number(&writer, sending->messages++, 0);
    ash_put_number(&writer, sending->tick, ASH__TICK_ORDER);
    feed->credit -= (int64_t)feed->message.size;
}

static ash_status end_message(burst *sending, ash_error *err) {
    ash__feed *feed = sending->feed;
    ash__connection *connection = &feed->end->connection;
    const size_t size = feed->message.size;
    if (feed->message.failed) {
        return ash_no_memory(err);
    }
    if (size == 0) {
        return ASH_OK;
    }
    if (size > ASH_MAX_SERVER_MESSAGE) {
        return ash_fail(err, ASH_LIMIT, "one entity takes %lu bytes to send", (unsigned long)size);
    }

    const bool reliable = sending->reliable || size > ASH__UNRELIABLE_SIZE;
    feed->message.size = 0;
    ASH_TRY(ash__connection_send(connection, reliable ? ASH_RELIABLE : ASH_UNRELIABLE,
                                 feed->message.data, size, err));

    if (reliable) {
        feed->barrier_at = ash__outflow_end(&connection->outflow);
        feed->barrier_number = feed->messages;
    }
    ash__feed_await(feed);
    return ASH_OK;
}

static void put_record(ash__feed *feed, uint32_t slot, uint32_t since) {
    const ash__record *record = record_at(feed, slot);
    const bool predicted = is_predicted(feed, slot);
    ash_bit_writer writer = {.bytes = &feed->scratch};
    feed->scratch.size = 0;

    ash_put_number(&writer, (uint32_t)record->entity.bits, ASH__INDEX_ORDER);
    if (!feed->views.items[slot].visible) {
        ash_put_bits(&writer, ASH__GONE, 2);
        return;
    }

    ash_put_bits(&writer, since == 0 ? ASH__WHOLE : ASH__CHANGES, 2);
    if (since == 0) {
        ash_put_number(&writer, record->entity.bits >> 32, 1);
        ash__put_flag(&writer, predicted);
    }

    const ash__need need = {
        .since = since,
        .exact = predicted,
        .references = feed->views.items[slot].linked > since,
        .entities = {feed->filtered ? if_shown : NULL, feed},
    };
    ash__record_put(&writer, &feed->mirror->schema, record, &need);
}

/* Adds the slot's record, unless it must wait for an asset. */
static ash_status send_slot(burst *sending, uint32_t slot, bool may_split, ash_error *err) {
    ash__feed *feed = sending->feed;
    ash__view *view = &feed->views.items[slot];
    const uint32_t since = view->acknowledged >= view->entered ? view->acknowledged : 0;

    bool ready = true;
    if (view->visible) {
        ASH_TRY(ash__gifts_prepare(feed, record_at(feed, slot), since, &ready, err));
    }
    if (!ready) {
        sending->held_back |= is_lacking(feed, view);
        return ASH_OK;
    }

    put_record(feed, slot, since);
    if (feed->scratch.failed) {
        return ash_no_memory(err);
    }
    if (may_split && feed->message.size + feed->scratch.size > ASH__WHOLE_SIZE) {
        ASH_TRY(end_message(sending, err));
    }
    if (feed->message.size == 0) {
        begin_message(sending);
    }
    ash__put(&feed->message, feed->scratch.data, feed->scratch.size);

    feed->flights[feed->messages % ASH__FLIGHTS].count++;
    feed->flight_slots[feed->flight_slot_count++ % ASH__FLIGHT_SLOTS] = slot;
    feed->credit -= (int64_t)feed->scratch.size;
    view->known = true;
    view->sent = feed->mirror->look;
    view->sent_ns = feed->end->connection.now_ns;
    view->priority = 0;
    return ASH_OK;
}

/* A correction needs every predicted entity as of one tick, so they share a message, come first,
 * and go whatever the budget says. They are charged `most_charged` at most, or they could starve
 * all the rest. */
static ash_status send_predicted(burst *sending, uint32_t most_charged, ash_error *err) {
    ash__feed *feed = sending->feed;
    const ash__mirror *mirror = feed->mirror;
    const int64_t least_credit = feed->credit - most_charged;

    for (uint32_t i = 0; i < mirror->predicted.count; i++) {
        const uint32_t slot = mirror->predicted.items[i];
        if (is_predicted(feed, slot)) {
            if (feed->wants_check) {
                feed->views.items[slot].poked = mirror->look;
                list_if_owed(feed, slot);
            }
            ASH_TRY(send_slot(sending, slot, false, err));
        }
    }

    feed->credit = ASH_MAX(feed->credit, least_credit);
    feed->wants_check = false;
    return ASH_OK;
}

/* Sends from the heap while there is more credit than `floor`. */
static ash_status send_heap(burst *sending, ash__numbers *heap, int64_t floor, ash_error *err) {
    ash__feed *feed = sending->feed;
    for (uint32_t at = heap->count / 2; at > 0; at--) {
        sift_down(feed, heap, at - 1);
    }

    while (heap->count > 0 && feed->credit > floor && sending->messages < ASH__UPDATE_MESSAGES) {
        ASH_TRY(send_slot(sending, take_most_urgent(feed, heap), true, err));
    }
    return ASH_OK;
}

/* The backlog leaves `share` of the credit for everything else, which may have no more than that.
 */
static ash_status send_while_joining(burst *sending, int64_t share, ash_error *err) {
    ash__feed *feed = sending->feed;
    ASH_TRY(send_heap(sending, &feed->backlog, feed->due.count > 0 ? share : 0, err));
    return send_heap(sending, &feed->due, ASH_MAX(feed->credit - share, 0), err);
}

/* ASH_WORLD goes alone and reliably, so that the rule book travels once, and before all else. */
static ash_status send_rule_book(ash__feed *feed, uint64_t tick, ash_error *err) {
    burst sending = {.feed = feed, .tick = tick, .reliable = true};
    ASH_TRY(send_slot(&sending, 0, false, err));
    return end_message(&sending, err);
}

ash_status ash__feed_update(ash__feed *feed, uint64_t tick, uint32_t allowance,
                            uint32_t join_allowance, ash_error *err) {
    ASH_TRY(follow_mirror(feed, err));

    const bool joining = !feed->has_world;
    const int64_t income = joining ? join_allowance : allowance;
    feed->credit = ASH_MAX(feed->credit, -MOST_OVERDRAWN * income) + income;
    feed->credit = ASH_MIN(feed->credit, MOST_SAVED * income);
    if (is_barred(feed) || is_out_of_flights(feed)) {
        return ASH_OK;
    }
    if (feed->views.items[0].acknowledged == 0) {
        return send_rule_book(feed, tick, err);
    }
    if (feed->first_look == 0) {
        feed->first_look = feed->mirror->look;
    }

    burst sending = {.feed = feed, .tick = tick};
    if (find_due(feed) || feed->wants_check) {
        ASH_TRY(send_predicted(&sending, (uint32_t)(income / 2), err));
    }
    ASH_TRY(joining ? send_while_joining(&sending, ASH_MIN(allowance, income / 2), err)
                    : send_heap(&sending, &feed->due, 0, err));

    feed->caught_up |=
        feed->backlog.count == 0 && !sending.held_back && ash__gifts_have_arrived(feed);
    return end_message(&sending, err);
}
