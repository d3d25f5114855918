/* bus.c: the event bus. It knows no world. */
#include "support.h"

struct ash_bus {
    ash_allocator allocator;
    ASH_LIST(ash_subscription) subscriptions; /* One that left during a publish has no type. */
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
