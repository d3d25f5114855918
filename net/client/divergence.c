/* divergence.c: finds where a replica differs from its confirmed state, whatever wrote it there.
 *
 * Write stamps point to values and additions, and listeners to removals and active bits, so the
 * cost follows what changed. Every ghost that may differ is in the dirty list, or has a
 * notification waiting for the listeners. A listener stays for as long as its world, so it reaches
 * the client through the binding, and a later client uses the same ones. */
#include "net/client/state.h"

static void destroy_binding(ash_world *world, void *self) {
    ash__binding *binding = self;
    if (binding->client) {
        binding->on_world_destroyed(binding->client);
    }
    ash__map_release(ash_world_allocator(world), &binding->orphans);
    ash_list_release(ash_world_allocator(world), &binding->listeners.list);
}

/* A checkpoint keeps the count of updates, so that a restore can tell whether it has undone one. */
static bool on_checkpoint(ash_world *world, void *self, ash_sink sink) {
    const ash__binding *binding = self;
    (void)world;
    return sink.put(sink.user, &binding->updates, sizeof binding->updates);
}

/* Ghosts refer to entities by handle, and going back past an update gives those other meanings. */
static void on_restore(ash_world *world, void *self, const void *data, size_t size) {
    ash__binding *binding = self;
    uint64_t updates = 0;
    (void)world;

    if (size == sizeof updates) {
        memcpy(&updates, data, size);
    }
    binding->is_rewound |= updates != binding->updates;
}

static const ash_extension binding_extension = {
    .name = "net.client",
    .size = sizeof(ash__binding),
    .destroy = destroy_binding,
    .checkpoint = on_checkpoint,
    .restore = on_restore,
};

/* ---- The dirty list ---- */

/* The list runs through the ghosts themselves, so marking one allocates nothing and cannot fail. */
void ash__divergence_mark_dirty(ash_client *client, ash__ghost *ghost) {
    if (!ghost) {
        return;
    }

    ghost->dirty_at = client->divergence.steps;
    if (!ghost->is_dirty) {
        ghost->is_dirty = true;
        ghost->next_dirty = client->divergence.dirty;
        client->divergence.dirty = ghost;
    }
}

/* The members of a group have no ghosts, so a change to one marks the ghost that stands for it. */
static void on_changes(ash_iter *it) {
    ash_client *client = ((const ash__binding *)it->user)->client;
    if (!client) {
        return;
    }

    const ash__replica *replica = &client->replica;
    if (it->group.bits) {
        ash__divergence_mark_dirty(client,
                                   ash__map_get(&replica->by_group, (uint32_t)it->group.bits));
    }
    ASH_EACH(it, row) {
        ash__divergence_mark_dirty(client,
                                   ash__map_get(&replica->by_local, it->entities[row].bits));
    }
}

/* ---- Comparing ---- */

static uint64_t if_alive(const void *world, uint64_t bits) {
    return ash_alive(world, (ash_entity){bits}) ? bits : 0;
}

/* Both sides are compared in quantised form, which hides padding and dead references. */
bool ash__divergence_in_type(const ash_client *client, const ash__ghost *ghost, uint32_t type_id) {
    const ash__schema *schema = &client->schema;
    const ash_component *type = schema->types.items[type_id].component;
    const ash__record_part *part = ash__record_find(&ghost->record, type_id);
    const bool held = ash_has_id(schema->world, ghost->local, type);
    if (!held || !part || !part->present) {
        return held != (part && part->present);
    }

    uint32_t count;
    const unsigned char *values =
        ash__replicated_values(schema, &schema->types.items[type_id], ghost->local, &count);
    unsigned char *found = schema->scratch;
    unsigned char *confirmed = schema->scratch + schema->scratch_size;
    memset(found, 0, type->size);
    memset(confirmed, 0, type->size);

    bool differs = count != part->count;
    for (size_t i = 0; !differs && i < count; i++) {
        ash__quantise(type, values + i * type->size, true,
                      (ash__entity_map){if_alive, schema->world}, found);
        ash__dequantise(type, part->values + i * type->size, client->endpoint.from_wire, confirmed);
        differs = memcmp(found, confirmed, type->size) != 0;
    }
    return differs;
}

/* Compares everything, and notes which types turn out to be predicted. */
static bool has_diverged(ash_client *client, const ash__ghost *ghost) {
    ash__divergence *divergence = &client->divergence;
    const ash__schema *schema = &client->schema;
    if (!ash_alive(schema->world, ghost->local)) {
        return true;
    }

    const bool is_world = ghost->local.bits == ASH_WORLD.bits;
    bool diverged =
        (!is_world && ash_active(schema->world, ghost->local) == ghost->record.inactive) ||
        !ash__group_bits_match(schema, &ghost->record.rows, ghost->local);
    divergence->predicts_active_bits |= diverged;

    /* The tag is local, but the server decides who has it. */
    diverged |=
        ash_has(schema->world, ghost->local, ash_predicted) != (ghost->record.predictor != 0);

    for (uint32_t type_id = 0; type_id < schema->types.count; type_id++) {
        if (ash__divergence_in_type(client, ghost, type_id)) {
            diverged = schema->types.items[type_id].is_predicted = true;
        }
    }
    return diverged;
}

/* Stamps cover whole pages, so each ghost on one is compared before it is marked. */
static void mark_written_dirty(ash_client *client, uint32_t type_id) {
    const ash_query written = client->schema.types.items[type_id].written;

    for (ash_iter it = ash_iterate(client->schema.world, written); ash_next(&it);) {
        ASH_EACH(&it, row) {
            ash__ghost *ghost = ash__map_get(&client->replica.by_local, it.entities[row].bits);
            if (ghost && !ghost->is_dirty && ash__divergence_in_type(client, ghost, type_id)) {
                ash__divergence_mark_dirty(client, ghost);
            }
        }
    }
}

void ash__divergence_find(ash_client *client) {
    ash__divergence *divergence = &client->divergence;
    for (uint32_t type_id = 0; type_id < client->schema.types.count; type_id++) {
        mark_written_dirty(client, type_id);
    }

    divergence->found = false;
    for (ash__ghost **link = &divergence->dirty, *ghost; (ghost = *link);) {
        ghost->has_diverged = ghost->record.live && has_diverged(client, ghost);
        divergence->found |= ghost->has_diverged;

        /* Listeners report only the net change. Until they have reported one change, another
         * that undoes it would go unnoticed, so the ghost stays dirty for that step. */
        ghost->is_dirty = ash__needs_rollback(ghost) || ghost->dirty_at == divergence->steps;
        if (ghost->is_dirty) {
            link = &ghost->next_dirty;
        } else {
            *link = ghost->next_dirty;
        }
    }
}

/* Running a changed-only query is what marks its pages as seen. */
void ash__divergence_skip_writes(ash_client *client) {
    for (uint32_t type_id = 0; type_id < client->schema.types.count; type_id++) {
        ash_iter it =
            ash_iterate(client->schema.world, client->schema.types.items[type_id].written);
        while (ash_next(&it)) {
        }
    }
}

/* ---- Its life ---- */

ash_status ash__divergence_init(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;
    ash__binding *binding = ash_extension_add(schema->world, &binding_extension);
    if (!binding) {
        return ash_no_memory(err);
    }
    if (binding->client) {
        return ash_fail(err, ASH_INVALID,
                        "the world has a client already: give that to ash_client_destroy first");
    }
    binding->client = client;
    client->divergence.binding = binding;

    ash__listeners *added = &binding->listeners;
    added->name = binding_extension.name;
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_DEACTIVATE, NULL, on_changes, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_ACTIVATE, NULL, on_changes, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_RESET, NULL, on_changes, err));
    ASH_TRY(ash__listen_once(added, schema, ASH_ON_ADD, ASH_ID(ash_predicted), on_changes, err));

    for (uint32_t i = 0; i < schema->types.count; i++) {
        const ash_component *component = schema->types.items[i].component;
        ASH_TRY(ash__listen_once(added, schema, ASH_ON_REMOVE, component, on_changes, err));
    }
    return ASH_OK;
}

void ash__divergence_release(ash_client *client) {
    if (client->divergence.binding) {
        client->divergence.binding->client = NULL;
    }
    client->divergence = (ash__divergence){0};
}
