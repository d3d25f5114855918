/* event.c: the event bus, and the events that leave the simulation on it. However often a tick is
 * run, each of its events is raised once, and then either confirmed or cancelled. */
#include "error.h"
#include "lookup.h"

/* ---- The bus ---- */

struct ash_bus {
    ash_allocator allocator;
    ASH_LIST(ash_subscription) subscriptions; /* One that left during a publish has no type. */
    const ash__store *store;                  /* Of a world's own bus. Otherwise NULL. */
    uint32_t publishing;
    bool has_gaps;
};

ash_bus *ash_bus_create(const ash_bus_desc *desc, ash_error *err) {
    const ash_allocator allocator = desc ? desc->allocator : (ash_allocator){NULL, NULL, NULL};
    ash_bus *bus = ash_obtain(&allocator, 1, sizeof *bus);
    if (!bus) {
        (void)ash_no_memory(err);
        return NULL;
    }

    bus->allocator = allocator;
    return bus;
}

void ash_bus_destroy(ash_bus *bus) {
    if (bus) {
        const ash_allocator allocator = bus->allocator;
        ash_list_release(&allocator, &bus->subscriptions);
        ash_release(&allocator, bus, 1, sizeof *bus);
    }
}

/* By name, since each shared library may have its own description of an event. */
static bool same_type(const ash_component *first, const ash_component *second) {
    return first && second && (first == second || strcmp(first->name, second->name) == 0);
}

static ash_subscription *find_subscription(const ash_bus *bus, const ash_subscription *wanted) {
    for (uint32_t i = 0; i < bus->subscriptions.count; i++) {
        ash_subscription *held = &bus->subscriptions.items[i];
        if (held->handle == wanted->handle && held->signal == wanted->signal &&
            held->user == wanted->user && same_type(held->type, wanted->type)) {
            return held;
        }
    }
    return NULL;
}

/* Keeps the order of those that stay, and waits until no publish is walking the list. */
static void close_gaps(ash_bus *bus) {
    if (bus->publishing > 0 || !bus->has_gaps) {
        return;
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < bus->subscriptions.count; i++) {
        if (bus->subscriptions.items[i].type) {
            bus->subscriptions.items[kept++] = bus->subscriptions.items[i];
        }
    }
    bus->subscriptions.count = kept;
    bus->has_gaps = false;
}

ash_status ash_subscribe(ash_bus *bus, const ash_subscription *subscription) {
    if (!subscription->type || !subscription->handle == !subscription->signal) {
        return ASH_INVALID;
    }

    const bool held = find_subscription(bus, subscription) ||
                      ash_list_push(&bus->allocator, &bus->subscriptions, *subscription);
    return held ? ASH_OK : ASH_NO_MEMORY;
}

void ash_unsubscribe(ash_bus *bus, const ash_subscription *subscription) {
    ash_subscription *held = find_subscription(bus, subscription);
    if (held) {
        held->type = NULL;
        bus->has_gaps = true;
        close_gaps(bus);
    }
}

void ash_publish_event(ash_bus *bus, const ash_event *event) {
    if (bus->store && bus->store->ticker.dry_run && bus->store->ticker.ticking) {
        ash__report_mistake(bus->store,
                            "%s is published in a tick, so a rollback repeats it: use ash_emit",
                            event->type->name);
        return;
    }
    bus->publishing++;

    /* By index and by copy, since a handler may make the list grow. */
    for (uint32_t i = 0, count = bus->subscriptions.count; i < count; i++) {
        const ash_subscription subscription = bus->subscriptions.items[i];
        if (!same_type(subscription.type, event->type) ||
            (event->fate != ASH_RAISED && !subscription.all_fates)) {
            continue;
        }

        if (subscription.handle) {
            subscription.handle(subscription.user, event);
        } else {
            subscription.signal(subscription.user);
        }
    }

    bus->publishing--;
    close_gaps(bus);
}

/* ---- Emitting ----
 *
 * An event that has been raised stays in a log until its tick is final. When a tick runs again,
 * what it emits is matched against the log: a match is not raised again, and what is left unmatched
 * is cancelled.
 *
 * The log only grows at its end, and its raised events are linked in the order of their ticks. So
 * a tick costs what it emits and settles, however many events wait for an old checkpoint to go. */

/* Entry 0 of the log is no event: the list starts and ends there, and so do the buckets. */
enum { NO_EVENT = 0, FIRST_EVENT = 1 };

typedef struct logged_event {
    const ash_component *type; /* NULL once it is settled. */
    uint64_t tick;
    uint64_t id; /* 0 until it is raised. */
    uint64_t hash;
    size_t offset; /* Of its value. */
    uint32_t earlier;
    uint32_t later;

    /* A hash table that needs no memory: each new event heads a bucket of old ones. */
    uint32_t next_in_bucket;
    bool repeated;
} logged_event;

struct ash__events {
    ash_bus *bus;
    ASH_LIST(logged_event) log;
    ash_bytes values;
    uint32_t raised_count; /* The rest of the log is from the running tick. */
    uint32_t unsettled_count;
    uint32_t place; /* In the list, near the last tick that ran. */
    uint64_t last_id;
};

bool ash__events_create(ash__store *store) {
    ash__events *events = store->events = ash_obtain(ash__allocator(store), 1, sizeof *events);
    if (!events) {
        return false;
    }

    events->values.allocator = store->settings.allocator;
    events->bus = ash_bus_create(&(ash_bus_desc){store->settings.allocator}, NULL);
    if (!events->bus) {
        return false;
    }

    events->bus->store = store;
    events->raised_count = FIRST_EVENT;
    return ash_list_push(ash__allocator(store), &events->log, (logged_event){.type = NULL});
}

void ash__events_destroy(ash__store *store) {
    ash__events *events = store->events;
    if (events) {
        ash_bus_destroy(events->bus);
        ash_list_release(ash__allocator(store), &events->log);
        ash_bytes_release(&events->values);
        ash_release(ash__allocator(store), events, 1, sizeof *events);
    }
}

ash_bus *ash_world_bus(const ash_world *world) {
    return world->store->events->bus;
}

bool ash_ticking(const ash_world *world) {
    return world->store->ticker.ticking;
}

/* A piece's events go through its queue, so that their order does not depend on the threads. */
ash_status ash_emit_id(ash_world *world, const ash_component *type, const void *value) {
    ash__store *store = world->store;
    if (!store->ticker.ticking) {
        return ash__mistake(store, "%s is emitted outside a tick: use ash_publish", type->name);
    }
    if (type->align > ASH__CACHE_LINE) {
        return ash__mistake(store, "%s is aligned to more than the 64 bytes that an event may be",
                            type->name);
    }
    if (world->is_piece) {
        const ash__command command = {.verb = ASH__EMIT, .flag = value != NULL, .component = type};
        return ash__queue(world, command, value);
    }

    ash__type *known;
    const ash_status status = ash__type_for(store, type, &known);
    if (status != ASH_OK) {
        return status == ASH_NO_MEMORY ? ash__out_of_memory(world) : status;
    }
    value = value ? value : known->initial;

    const ash_upstream *upstream = &store->guesses.upstream;
    if (store->guesses.guessing && upstream->emit && upstream->emit(upstream->user, type, value)) {
        return ASH_OK;
    }

    ash__events *events = store->events;
    const logged_event event = {.type = known->component,
                                .tick = store->globals.tick,
                                .hash = ash__hash_values(known->name_hash, known, value, 1),
                                .offset = events->values.size};

    unsigned char *copy = ash__put_space(&events->values, ash__value_room(type));
    if (!copy || !ash_list_push(ash__allocator(store), &events->log, event)) {
        events->values.size = event.offset;
        events->values.failed = false;
        return ash__out_of_memory(world);
    }

    memcpy(copy, value, type->size);
    return ASH_OK;
}

void ash__forget_emitted(ash__store *store) {
    ash__events *events = store->events;
    if (events->log.count > events->raised_count) {
        events->values.size = events->log.items[events->raised_count].offset;
        events->log.count = events->raised_count;
    }
}

/* ---- The list ---- */

/* Points the event's neighbours at it. */
static void link_event(logged_event *log, uint32_t index) {
    log[log[index].earlier].later = index;
    log[log[index].later].earlier = index;
}

/* Moves `place` to the last event of this tick or an earlier one. */
static void seek_tick(ash__events *events, uint64_t tick) {
    const logged_event *log = events->log.items;

    while (events->place != NO_EVENT && log[events->place].tick > tick) {
        events->place = log[events->place].earlier;
    }
    while (log[events->place].later != NO_EVENT && log[log[events->place].later].tick <= tick) {
        events->place = log[events->place].later;
    }
}

/* Closes the gaps in the log and in its values, and keeps the links and `place` right. */
static void drop_settled(ash__events *events) {
    logged_event *log = events->log.items;
    uint32_t kept = FIRST_EVENT;
    events->values.size = 0;

    for (uint32_t i = FIRST_EVENT; i < events->log.count; i++) {
        if (!log[i].type) {
            continue;
        }

        memmove(events->values.data + events->values.size, events->values.data + log[i].offset,
                log[i].type->size);
        log[kept] = log[i];
        log[kept].offset = events->values.size;
        events->values.size += ash__value_room(log[kept].type);
        events->place = events->place == i ? kept : events->place;
        link_event(log, kept++);
    }
    events->log.count = events->raised_count = kept;
}

/* ---- Fates ---- */

static void announce(ash__store *store, const logged_event *logged, ash_fate fate) {
    const ash_event event = {logged->type, store->events->values.data + logged->offset, fate,
                             logged->tick, logged->id};

    store->ticker.announcing = true;
    ash_publish_event(store->events->bus, &event);
    store->ticker.announcing = false;
}

/* Links the event after `place`, which is the last of its tick so far. */
static void raise_event(ash__store *store, uint32_t index) {
    ash__events *events = store->events;
    logged_event *log = events->log.items;

    log[index].id = ++events->last_id;
    log[index].earlier = events->place;
    log[index].later = log[events->place].later;
    link_event(log, index);
    events->place = index;
    events->unsettled_count++;
    announce(store, &log[index], ASH_RAISED);
}

static void settle_event(ash__store *store, uint32_t index, ash_fate fate) {
    ash__events *events = store->events;
    logged_event *log = events->log.items;
    announce(store, &log[index], fate);

    log[index].type = NULL;
    log[log[index].earlier].later = log[index].later;
    log[log[index].later].earlier = log[index].earlier;
    events->place = events->place == index ? log[index].earlier : events->place;
    events->unsettled_count--;
}

/* Confirms the events before a tick, oldest first. */
static void settle_events(ash__store *store, uint64_t final_before, bool cancel_the_rest) {
    ash__events *events = store->events;
    const logged_event *log = events->log.items;

    for (uint32_t first = log[NO_EVENT].later;
         first != NO_EVENT && (log[first].tick < final_before || cancel_the_rest);
         first = log[NO_EVENT].later) {
        settle_event(store, first, log[first].tick < final_before ? ASH_CONFIRMED : ASH_CANCELLED);
    }

    /* Waiting until half are settled spreads the cost of moving the rest. */
    if (events->unsettled_count <= events->log.count / 2) {
        drop_settled(events);
    }
}

void ash__confirm_events(ash__store *store) {
    const ash__checkpoints *history = &store->history;
    const ash__globals *earliest =
        history->count ? &ash__checkpoint_at(history, 0)->globals : &store->globals;
    settle_events(store, earliest->tick, false);
}

void ash__end_timeline(ash__store *store, uint64_t tick) {
    settle_events(store, tick, true);
}

static uint32_t *bucket_of(const ash__events *events, uint64_t hash) {
    const uint32_t count = events->log.count - events->raised_count;
    return &events->log.items[events->raised_count + hash % count].next_in_bucket;
}

/* Drops each new event that an earlier run of its tick raised already. Those old ones lie in the
 * list after `before`, up to `place`. */
static void match_repeats(ash__events *events, uint32_t before) {
    logged_event *log = events->log.items;

    for (uint32_t old = events->place; old != before; old = log[old].earlier) {
        uint32_t *bucket = bucket_of(events, log[old].hash);
        log[old].next_in_bucket = *bucket;
        *bucket = old;
    }

    for (uint32_t i = events->raised_count; i < events->log.count; i++) {
        uint32_t *link = bucket_of(events, log[i].hash);
        while (*link != NO_EVENT && log[*link].hash != log[i].hash) {
            link = &log[*link].next_in_bucket;
        }

        if (*link != NO_EVENT) {
            log[*link].repeated = true;
            log[i].type = NULL;
            *link = log[*link].next_in_bucket;
        }
    }
}

/* Cancels before it raises, so a subscriber can take back a wrong effect before it plays the right
 * one. */
static ASH__OUT_OF_LINE void announce_tick(ash__store *store, uint64_t tick) {
    ash__events *events = store->events;
    logged_event *log = events->log.items;
    seek_tick(events, tick);

    uint32_t before = events->place;
    while (before != NO_EVENT && log[before].tick == tick) {
        before = log[before].earlier;
    }
    if (before != events->place && events->log.count > events->raised_count) {
        match_repeats(events, before);
    }

    for (uint32_t old = log[before].later; old != NO_EVENT && log[old].tick == tick;
         old = log[old].later) {
        if (!log[old].repeated) {
            settle_event(store, old, ASH_CANCELLED);
        }
        log[old].repeated = false;
    }

    for (; events->raised_count < events->log.count; events->raised_count++) {
        if (log[events->raised_count].type) {
            raise_event(store, events->raised_count);
        }
    }
    ash__confirm_events(store);
}

void ash__announce_tick(ash__store *store, uint64_t tick) {
    if (store->events->log.count > FIRST_EVENT) {
        announce_tick(store, tick);
    }
}
