/* drift.c: finds where a replica differs from what the server last said, whatever wrote it there.
 *
 * Write stamps point to values and additions, and listeners to removals and active bits, so the
 * cost follows what changed. Every copy that may differ is in the doubted list, or has news waiting
 * for the listeners. A listener stays for as long as its world, so they reach the client through
 * an extension, and a later client uses the same ones. */
#include "net/client/state.h"

static void destroy_tenancy(ash_world *world, void *self) {
    ash__tenancy *tenancy = self;
    if (tenancy->client) {
        tenancy->evict(tenancy->client);
    }
    ash__map_release(ash_world_allocator(world), &tenancy->left_behind);
}

static bool note_updates(ash_world *world, void *self, ash_sink sink) {
    const ash__tenancy *tenancy = self;
    (void)world;
    return sink.put(sink.user, &tenancy->updates, sizeof tenancy->updates);
}

/* The copies name entities by handle, and going back past an update gives those other meanings. */
static void hear_restore(ash_world *world, void *self, const void *data, size_t size) {
    ash__tenancy *tenancy = self;
    uint64_t updates = 0;
    (void)world;

    if (size == sizeof updates) {
        memcpy(&updates, data, size);
    }
    tenancy->is_rewound |= updates != tenancy->updates;
}

static const ash_extension tenancy_extension = {
    .name = "net.client",
    .size = sizeof(ash__tenancy),
    .destroy = destroy_tenancy,
    .checkpoint = note_updates,
    .restore = hear_restore,
};

/* ---- Doubts ---- */

void ash__drift_doubt(ash_client *client, ash__copy *copy) {
    if (!copy) {
        return;
    }

    copy->doubted_at = client->drift.steps;
    if (!copy->is_doubted) {
        copy->is_doubted = true;
        copy->next_doubted = client->drift.doubted;
        client->drift.doubted = copy;
    }
}

static void hear_changes(ash_iter *it) {
    ash_client *client = ((const ash__tenancy *)it->user)->client;
    if (!client) {
        return;
    }

    const ash__replica *replica = &client->replica;
    if (it->group.bits) {
        ash__drift_doubt(client, ash__map_get(&replica->by_group, (uint32_t)it->group.bits));
    }
    ASH_EACH(it, row) {
        ash__drift_doubt(client, ash__map_get(&replica->by_local, it->entities[row].bits));
    }
}

/* ---- Comparing ---- */

static uint64_t if_alive(const void *world, uint64_t bits) {
    return ash_alive(world, (ash_entity){bits}) ? bits : 0;
}

bool ash__drift_in_kind(const ash_client *client, const ash__copy *copy, uint32_t kind) {
    const ash__schema *schema = &client->schema;
    const ash_component *type = schema->kinds.items[kind].component;
    const ash__part *part = ash__record_find(&copy->record, kind);
    const bool held = ash_has_id(schema->world, copy->local, type);
    if (!held || !part || !part->present) {
        return held != (part && part->present);
    }

    uint32_t count;
    const unsigned char *values =
        ash__kind_values(schema, &schema->kinds.items[kind], copy->local, &count);
    unsigned char *found = schema->scratch;
    unsigned char *said = client->drift.image;
    memset(found, 0, type->size);
    memset(said, 0, type->size);

    bool differs = count != part->count;
    for (size_t i = 0; !differs && i < count; i++) {
        ash__image_pack(type, values + i * type->size, true,
                        (ash__translator){if_alive, schema->world}, found);
        ash__image_unpack(type, part->images + i * type->size, client->end.from_wire, said);
        differs = memcmp(found, said, type->size) != 0;
    }
    return differs;
}

/* Compares everything, and notes what sorts of thing are guessed at. */
static bool has_drifted(ash_client *client, const ash__copy *copy) {
    ash__drift *drift = &client->drift;
    const ash__schema *schema = &client->schema;
    if (!ash_alive(schema->world, copy->local)) {
        return true;
    }

    const bool is_world = copy->local.bits == ASH_WORLD.bits;
    bool drifted = (!is_world && ash_active(schema->world, copy->local) == copy->record.inactive) ||
                   !ash__rows_match(schema, &copy->record.rows, copy->local);
    drift->guesses_activity |= drifted;

    for (uint32_t kind = 0; kind < schema->kinds.count; kind++) {
        if (ash__drift_in_kind(client, copy, kind)) {
            drifted = drift->kinds.items[kind].is_guessed = true;
        }
    }
    return drifted;
}

static void doubt_written(ash_client *client, uint32_t kind) {
    const ash_query written = client->drift.kinds.items[kind].written;

    for (ash_iter it = ash_iterate(client->schema.world, written); ash_next(&it);) {
        ASH_EACH(&it, row) {
            ash__copy *copy = ash__map_get(&client->replica.by_local, it.entities[row].bits);
            if (copy && !copy->is_doubted && ash__drift_in_kind(client, copy, kind)) {
                ash__drift_doubt(client, copy);
            }
        }
    }
}

void ash__drift_find(ash_client *client) {
    ash__drift *drift = &client->drift;
    for (uint32_t kind = 0; kind < drift->kinds.count; kind++) {
        doubt_written(client, kind);
    }

    drift->found = false;
    for (ash__copy **link = &drift->doubted, *copy; (copy = *link);) {
        copy->has_drifted = copy->record.live && has_drifted(client, copy);
        drift->found |= copy->has_drifted;

        /* Listeners hear the net change, so until they have been told of one change, another that
         * undoes it would go unheard. */
        copy->is_doubted = ash__is_guessed(copy) || copy->doubted_at == drift->steps;
        if (copy->is_doubted) {
            link = &copy->next_doubted;
        } else {
            *link = copy->next_doubted;
        }
    }
}

void ash__drift_skip_writes(ash_client *client) {
    for (uint32_t kind = 0; kind < client->drift.kinds.count; kind++) {
        ash_iter it = ash_iterate(client->schema.world, client->drift.kinds.items[kind].written);
        while (ash_next(&it)) {
        }
    }
}

/* ---- Its life ---- */

static ash_status listen(ash_client *client, ash_change on, const ash_component *component,
                         ash_error *err) {
    const ash_listener_desc desc = {
        .name = "net.client",
        .run = hear_changes,
        .on = on,
        .terms = {{component, 0}},
        .user = client->drift.tenancy,
        .role = ASH_PRESENTATION,
    };
    return ash_listener_add(client->schema.world, &desc, err);
}

/* Adds the listeners that no earlier client has. */
static ash_status add_listeners(ash_client *client, ash_error *err) {
    static const ash_change changes[] = {ASH_ON_DEACTIVATE, ASH_ON_ACTIVATE, ASH_ON_RESET};
    ash__tenancy *tenancy = client->drift.tenancy;

    for (; tenancy->changes_heard < ASH_COUNT_OF(changes); tenancy->changes_heard++) {
        ASH_TRY(listen(client, changes[tenancy->changes_heard], NULL, err));
    }
    for (const ash_component *component;
         (component = ash_component_at(client->schema.world, tenancy->components_seen));
         tenancy->components_seen++) {
        if (ash__travels(component)) {
            ASH_TRY(listen(client, ASH_ON_REMOVE, component, err));
        }
    }
    return ASH_OK;
}

ash_status ash__drift_init(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;
    ash__drift *drift = &client->drift;
    ash__tenancy *tenancy = ash_extension_add(schema->world, &tenancy_extension);
    if (!tenancy) {
        return ash_no_memory(err);
    }
    if (tenancy->client) {
        return ash_fail(err, ASH_INVALID,
                        "the world has a client already: give that to ash_client_destroy first");
    }
    tenancy->client = client;
    drift->tenancy = tenancy;

    drift->image = ash_obtain(schema->allocator, schema->scratch_size, 1);
    if (!drift->image || !ash_list_reserve(schema->allocator, &drift->kinds, schema->kinds.count)) {
        return ash_no_memory(err);
    }

    for (uint32_t kind = 0; kind < schema->kinds.count; kind++) {
        const ash_query_desc desc = {
            .terms = {{schema->kinds.items[kind].component, ASH_TERM_CHANGED}},
            .include_inactive = true,
            .include_parked = true,
        };
        const ash_query written = ash_query_create(schema->world, &desc, err);
        if (!written.bits) {
            return ASH_NO_MEMORY;
        }
        drift->kinds.items[drift->kinds.count++].written = written;
    }
    return add_listeners(client, err);
}

void ash__drift_release(ash_client *client) {
    const ash__schema *schema = &client->schema;
    ash__drift *drift = &client->drift;
    if (drift->tenancy) {
        drift->tenancy->client = NULL;
    }

    for (uint32_t kind = 0; kind < drift->kinds.count; kind++) {
        ash_query_destroy(schema->world, drift->kinds.items[kind].written);
    }
    ash_list_release(schema->allocator, &drift->kinds);
    ash_release(schema->allocator, drift->image, schema->scratch_size, 1);
    *drift = (ash__drift){0};
}
