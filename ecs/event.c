/* event.c: events that leave the simulation. One that has been raised stays in a log until its
 * tick is final. When a tick runs again, what it emits is matched against the log: a match is not
 * raised again, and what is left unmatched is cancelled. */
#include "store.h"

typedef struct logged_event {
    const ash_component *type; /* NULL once it is settled. */
    uint64_t tick;
    uint64_t id; /* 0 until it is raised. */
    uint64_t hash;
    size_t offset; /* Of its value. */
    bool repeated;
} logged_event;

struct ash__events {
    ash_bus *bus;
    ASH__LIST(logged_event) log;
    ash_bytes values;
    uint32_t raised_count; /* The rest of the log is from the running tick. */
    uint64_t last_id;
};

bool ash__events_create(ash__store *store) {
    ash__events *events = store->events = ash__obtain(ash__allocator(store), 1, sizeof *events);
    if (!events) {
        return false;
    }

    events->values.allocator = store->settings.allocator;
    events->bus = ash_bus_create(&(ash_bus_desc){store->settings.allocator}, NULL);
    return events->bus != NULL;
}

void ash__events_destroy(ash__store *store) {
    ash__events *events = store->events;
    if (events) {
        ash_bus_destroy(events->bus);
        ash__list_release(ash__allocator(store), &events->log);
        ash_bytes_release(&events->values);
        ash__release(ash__allocator(store), events, 1, sizeof *events);
    }
}

ash_bus *ash_world_bus(const ash_world *world) {
    return world->store->events->bus;
}

ash_status ash_emit_id(ash_world *world, const ash_component *type, const void *value) {
    ash__store *store = world->store;
    if (!store->ticking) {
        return ash__mistake(store, "%s is emitted outside a tick: use ash_publish", type->name);
    }
    if (world->is_piece) {
        return ash__queue(world, (ash__command){.verb = ASH__EMIT, .component = type}, value);
    }

    ash__type *known;
    const ash_status status = ash__type_for(store, type, &known);
    if (status != ASH_OK) {
        return status == ASH_NO_MEMORY ? ash__out_of_memory(world) : status;
    }
    value = value ? value : known->initial;

    ash__events *events = store->events;
    const logged_event event = {.type = known->component,
                                .tick = store->globals.tick,
                                .hash = ash__hash_values(known->name_hash, known, value, 1),
                                .offset = events->values.size};

    unsigned char *copy = ash__put_space(&events->values, ash__value_room(type));
    if (!copy || !ash__list_push(ash__allocator(store), &events->log, event)) {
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

static void announce(ash__store *store, logged_event *logged, ash_fate fate) {
    const ash_event event = {logged->type, store->events->values.data + logged->offset, fate,
                             logged->tick, logged->id};
    logged->type = fate == ASH_RAISED ? logged->type : NULL;

    store->announcing = true;
    ash_publish_event(store->events->bus, &event);
    store->announcing = false;
}

static void drop_settled(ash__events *events) {
    events->raised_count = 0;
    events->values.size = 0;

    for (uint32_t i = 0; i < events->log.count; i++) {
        logged_event event = events->log.items[i];
        if (event.type) {
            memmove(events->values.data + events->values.size, events->values.data + event.offset,
                    event.type->size);
            event.offset = events->values.size;
            events->values.size += ash__value_room(event.type);
            events->log.items[events->raised_count++] = event;
        }
    }
    events->log.count = events->raised_count;
}

static void settle_events(ash__store *store, uint64_t final_before, bool cancel_the_rest) {
    ash__events *events = store->events;
    if (events->log.count == 0) {
        return;
    }

    for (uint32_t i = 0; i < events->log.count; i++) {
        logged_event *event = &events->log.items[i];
        if (event->type && (event->tick < final_before || cancel_the_rest)) {
            announce(store, event, event->tick < final_before ? ASH_CONFIRMED : ASH_CANCELLED);
        }
    }
    drop_settled(events);
}

void ash__confirm_events(ash__store *store) {
    settle_events(store, ash__earliest_tick(store), false);
}

void ash__end_timeline(ash__store *store, uint64_t tick) {
    settle_events(store, tick, true);
}

/* Settles each new event that an earlier run of its tick raised already. */
static void match_repeats(ash__events *events, uint64_t tick) {
    logged_event *log = events->log.items;
    uint32_t first = 0;

    for (uint32_t i = events->raised_count; i < events->log.count; i++) {
        /* A tick mostly repeats itself in order, so the search starts past what has matched. */
        while (first < events->raised_count && (log[first].tick != tick || log[first].repeated)) {
            first++;
        }

        for (uint32_t old = first; old < events->raised_count && log[i].type; old++) {
            if (log[old].tick == tick && !log[old].repeated && log[old].hash == log[i].hash) {
                log[old].repeated = true;
                log[i].type = NULL;
            }
        }
    }
}

void ash__announce_tick(ash__store *store, uint64_t tick) {
    ash__events *events = store->events;
    if (events->log.count == 0) {
        return;
    }

    match_repeats(events, tick);
    for (uint32_t i = 0; i < events->log.count; i++) {
        logged_event *event = &events->log.items[i];
        if (i < events->raised_count && event->tick == tick && !event->repeated) {
            announce(store, event, ASH_CANCELLED);
        } else if (i >= events->raised_count && event->type) {
            event->id = ++events->last_id;
            announce(store, event, ASH_RAISED);
        }
        event->repeated = false;
    }
    ash__confirm_events(store);
}
