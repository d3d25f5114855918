/* switch.c: switching systems and listeners off and on, by name.
 *
 * The names that are off are a buffer resource, so they are state like any other. The list is in
 * order, and the world has it only while it is not empty, so the same switches give the same hash
 * however they came about. Nothing is cached, so a restore or a load has nothing to put right. */
#include "switch.h"

#include "error.h"

static const ash_field disabled_fields[] = {ASH_FIELD(ash__disabled, name)};

const ash_component ash__disabled_component = {.name = "ash_disabled",
                                               .size = sizeof(ash__disabled),
                                               .align = 1,
                                               .flags = ASH_RESOURCE | ASH_BUFFER,
                                               .fields = disabled_fields,
                                               .field_count = 1};

/* Returns whether the name is listed, and gives its place or the one that it would take. */
static bool find_disabled(const ash_world *world, const char *name, uint32_t *at, uint32_t *count) {
    const ash__disabled *list = ash_buffer_get(world, ASH_WORLD, ash__disabled, count);

    for (*at = 0; *at < *count; ++*at) {
        const int order = strncmp(list[*at].name, name, sizeof list->name);
        if (order >= 0) {
            return order == 0;
        }
    }
    return false;
}

bool ash_enabled(const ash_world *world, const char *name) {
    uint32_t at;
    uint32_t count;
    return !name || !find_disabled(world, name, &at, &count);
}

ash_status ash__switch(ash_world *world, const ash__disabled *entry, bool enabled) {
    uint32_t at;
    uint32_t count;
    if (find_disabled(world, entry->name, &at, &count) != enabled) {
        return ASH_OK;
    }

    if (enabled) {
        return count == 1 ? ash_remove(world, ASH_WORLD, ash__disabled)
                          : ash_buffer_splice(world, ASH_WORLD, ash__disabled, at, 1, entry, 0);
    }
    return count == 0 ? ash_set(world, ASH_WORLD, ash__disabled, *entry)
                      : ash_buffer_splice(world, ASH_WORLD, ash__disabled, at, 0, entry, 1);
}

static ash_status fail_unknown_switch(const ash__store *store, const char *name, ash_error *err) {
    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        ash__nearest_offer(&nearest, store->systems.all.items[i]->desc.name);
    }
    for (uint32_t i = 0; i < store->listeners.all.count; i++) {
        ash__nearest_offer(&nearest, store->listeners.all.items[i].desc.name);
    }
    return ash_fail(err, ASH_NOT_FOUND, "unknown system or listener \"%.80s\"%s", name,
                    ash__nearest_hint(&nearest));
}

/* A name that a save switched off may be switched on, though this world has nothing by it. */
static ash_status check_switch(const ash_world *world, const char *name, ash_error *err) {
    const ash__store *store = world->store;
    bool known = !ash_enabled(world, name);

    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        known |= strcmp(store->systems.all.items[i]->desc.name, name) == 0;
    }
    for (uint32_t i = 0; i < store->listeners.all.count; i++) {
        const ash_listener_desc *listener = &store->listeners.all.items[i].desc;
        known |= listener->on != ASH_ON_RELEASE && strcmp(listener->name, name) == 0;
    }
    for (uint32_t i = 0; !known && i < store->listeners.all.count; i++) {
        if (strcmp(store->listeners.all.items[i].desc.name, name) == 0) {
            return ash_fail(err, ASH_INVALID,
                            "listener %s releases host objects, so it always runs", name);
        }
    }

    if (known && strlen(name) > ASH_MAX_NAME) {
        return ash_fail(err, ASH_LIMIT, "\"%.80s\" has no switch: its name is over %d bytes", name,
                        ASH_MAX_NAME);
    }
    return known ? ASH_OK : fail_unknown_switch(store, name, err);
}

ash_status ash_set_enabled(ash_world *world, const char *name, bool enabled, ash_error *err) {
    name = name ? name : "";
    ASH_TRY(check_switch(world, name, err));

    ash__disabled entry = {""};
    memcpy(entry.name, name, strlen(name) + 1);

    const ash__command command = {
        .verb = ASH__SET_ENABLED, .flag = enabled, .component = ASH_ID(ash__disabled)};
    const ash_status status =
        world->deferrals ? ash__queue(world, command, &entry) : ash__switch(world, &entry, enabled);
    return status == ASH_OK
               ? ASH_OK
               : ash_fail(err, status, "switching %s: %s", entry.name, ash_status_text(status));
}
