/* requests.c: the life of a request. It has the ash_pending tag exactly while its state is
 * ASH_REQUEST_PENDING. */
#include "sim/base/requests.h"

ASH_COMPONENT(ash_request, 0, ASH_FIELD(ash_request, caller), ASH_FIELD(ash_request, tick),
              ASH_FIELD(ash_request, state));

/* Not sparse: answered requests then leave the table that an answering system walks. */
ASH_TAG(ash_pending, 0);

ash_entity ash_request_raise_id(ash_world *world, ash_entity caller, const ash_component *type,
                                const void *value) {
    /* Without the sweep, the requests of callers that are gone would pile up for good. */
    if (!ash_module_require(world, &ash_requests_module, "ash_request_raise")) {
        return ASH_NO_ENTITY;
    }
    if (!type || (caller.bits && !ash_alive(world, caller))) {
        return ASH_NO_ENTITY;
    }

    const ash_request request = {caller, ash_tick(world), ASH_REQUEST_PENDING};
    return ash_spawn_with(world, ASH_VALUE(ash_request, request), ASH_DEFAULT(ash_pending),
                          {type, value, 0});
}

ash_request_state ash_request_poll(const ash_world *world, ash_entity request) {
    const ash_request *found = ash_get(world, request, ash_request);
    if (found) {
        /* The number may come from a save. */
        return found->state <= ASH_REQUEST_FAILED ? (ash_request_state)found->state
                                                  : ASH_REQUEST_FAILED;
    }

    /* A spawn that is still queued is alive and has no components. */
    const bool queued = ash_deferred(world) && ash_alive(world, request) &&
                        ash_components_of(world, request, NULL, 0) == 0;
    return queued ? ASH_REQUEST_PENDING : ASH_REQUEST_GONE;
}

ash_status ash_request_finish(ash_world *world, ash_entity request, bool succeeded) {
    const ash_request *found = ash_get(world, request, ash_request);
    if (!found || found->state != ASH_REQUEST_PENDING) {
        return ash_alive(world, request) ? ASH_INVALID : ASH_STALE;
    }

    ash_request finished = *found;
    finished.state = succeeded ? ASH_REQUEST_DONE : ASH_REQUEST_FAILED;

    /* The move comes first: it alone can run out of memory. */
    ASH_TRY(ash_remove(world, request, ash_pending));
    return ash_set(world, request, ash_request, finished);
}

ash_status ash_request_cancel(ash_world *world, ash_entity request) {
    if (ash_request_poll(world, request) == ASH_REQUEST_GONE) {
        return ASH_STALE;
    }
    return ash_despawn(world, request);
}

static void sweep(ash_iter *it) {
    const ash_request *request = ash_read(it, ash_request);
    ash_world *world = it->world;

    ASH_EACH(it, row) {
        const ash_entity caller = request[row].caller;
        if (caller.bits &&
            (!ash_alive(world, caller) ||
             ash_group_state_of(world, ash_group_of(world, caller)) == ASH_GROUP_PARKED)) {
            ash_despawn(world, it->entities[row]);
        }
    }
}

const ash_module ash_requests_module = {
    .name = "requests",
    .components = ASH_COMPONENTS(ash_request, ash_pending),
    .systems = ASH_SYSTEMS({.name = "requests.sweep",
                            .run = sweep,
                            .query.terms = {ASH_READ(ash_request)},
                            .phase = ASH_CLEANUP}),
};

ash_status ash_requests_install(ash_world *world, const ash_requests_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_requests_module, NULL, err);
}
