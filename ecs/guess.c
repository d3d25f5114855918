/* guess.c: what a predicted system may change in a replica that follows a server.
 *
 * Its ticks are run again and may turn out wrong, so it must leave nothing that the server's next
 * word cannot put right. That word covers replicated components and active bits. All else that the
 * system asks for is the server's to do. */
#include "store.h"

ash_status ash_set_upstream(ash_world *world, const ash_upstream *upstream, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_set_upstream", err));
    if (!store->settings.replica || (upstream && !upstream->original)) {
        return ash_fail(err, ASH_INVALID, "an upstream needs a replica, and its `original`");
    }

    store->upstream = upstream ? *upstream : (ash_upstream){NULL, NULL, 0};
    if (upstream) {
        store->settings.seed = store->globals.seed = upstream->seed;
    }
    store->last_spawn.table = NULL;
    return ASH_OK;
}

ash_entity ash__original(const ash__store *store, ash_entity entity) {
    const ash_upstream *upstream = &store->upstream;
    return upstream->original ? upstream->original(upstream->user, entity) : ASH_NO_ENTITY;
}

/* The members of a group may stand for the server's row by row, as a machine's blocks do. */
bool ash__is_upstreams(const ash__store *store, ash_entity entity) {
    return ash__original(store, entity).bits || ash_group_of(&store->main, entity).bits;
}

static bool travels(const ash_component *component) {
    return (component->flags & (ASH_REPLICATED | ASH_RULE)) != 0;
}

bool ash__may_guess(const ash__store *store, ash_entity entity, const ash_component *component) {
    return travels(component) || (component->flags & (ASH_TRANSIENT | ASH_LOCAL)) ||
           !ash__is_upstreams(store, entity);
}

void ash__check_guess(ash_world *world, ash_entity entity, const ash_component *component) {
    if (ash__may_guess(world->store, entity, component) || !ash_has_id(world, entity, component)) {
        return;
    }

    ash_error cause;
    ash_error_set(&cause, ASH_INVALID,
                  "a predicted system changed %s, which the server cannot put right: mark that "
                  "ASH_REPLICATED or ASH_LOCAL, or change it in an ASH_AUTHORITY system",
                  component->name);
    ash_fail_tick(world, &cause);
}

ash_status ash__guess_clear(ash__store *store, ash_entity entity) {
    for (uint32_t i = 0; i < store->types.count; i++) {
        const ash_component *component = store->types.items[i]->component;
        if (travels(component) && ash_has_id(&store->main, entity, component)) {
            ASH_TRY(ash_remove_id(&store->main, entity, component));
        }
    }
    return ASH_OK;
}

/* ---- Spawns ---- */

static bool plan_travels(const ash__store *store) {
    for (uint32_t i = 0; i < store->plan.count; i++) {
        if (travels(store->plan.items[i].type->component)) {
            return true;
        }
    }
    return false;
}

void ash__note_spawn(ash__store *store, const ash_entity *entities, uint32_t count) {
    /* A listener is never run again, so what it makes for this end alone can stay. */
    const bool is_guess = store->guessing || (store->ticking && plan_travels(store));

    for (uint32_t i = 0; is_guess && i < count; i++) {
        if (!ash_list_push(ash__allocator(store), &store->guessed_entities, entities[i])) {
            (void)ash__out_of_memory(&store->main);
        }
    }
}

void ash__note_group(ash__store *store, ash_group group) {
    if (!ash_list_push(ash__allocator(store), &store->guessed_groups, group)) {
        (void)ash__out_of_memory(&store->main);
    }
}

void ash__withdraw_guesses(ash__store *store) {
    ash_world *world = &store->main;
    bool failed = false;
    store->guessing = false;

    while (store->guessed_entities.count > 0) {
        const ash_entity entity = store->guessed_entities.items[--store->guessed_entities.count];
        failed |= ash_despawn(world, entity) == ASH_NO_MEMORY;
    }
    while (store->guessed_groups.count > 0) {
        const ash_group group = store->guessed_groups.items[--store->guessed_groups.count];
        failed |= ash_group_destroy(world, group) == ASH_NO_MEMORY;
    }

    if (failed) {
        (void)ash__out_of_memory(world);
    }
}
