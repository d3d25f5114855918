/* tick.c: running a tick, and pacing ticks against the host's time. */
#include "store.h"

#define NANOSECONDS_A_SECOND UINT64_C(1000000000)

uint64_t ash_tick(const ash_world *world) {
    return world->store->globals.tick;
}

void ash_set_timing(ash_world *world, const ash_timing *timing) {
    world->store->timing = timing ? *timing : (ash_timing){NULL, NULL, NULL};
}

void ash_fail_tick(ash_world *world, const ash_error *cause) {
    const ash__store *store = world->store;
    const ash_status status = cause && cause->status != ASH_OK ? cause->status : ASH_INVALID;
    const char *message = cause ? cause->message : "it failed";

    if (world->failure.status != ASH_OK) {
        return;
    }
    if (store->running) {
        ash_error_set(&world->failure, status, "tick %llu, %s: %s",
                      (unsigned long long)store->globals.tick, store->running, message);
    } else {
        ash_error_set(&world->failure, status, "%s", message);
    }
}

bool ash_require(ash_world *world, ash_status status) {
    if (status != ASH_OK) {
        ash_error cause;
        ash_error_set(&cause, status, "%s", ash_status_text(status));
        ash_fail_tick(world, &cause);
    }
    return status == ASH_OK;
}

static void take_role(ash__store *store, ash_role role) {
    if (role == ASH_PRESENTATION) {
        ash__begin_presenting(store);
    } else {
        store->guessing = store->upstream.original != NULL;
    }
}

static ASH__HOT void run_system(ash__store *store, const ash__system *system, ash_iter *it) {
    ash_world *world = &store->main;
    const ash_system_desc *desc = &system->desc;
    ash__begin_running(store, desc->name);

    world->deferrals = desc->immediate ? 0 : ASH__SCHEDULED;
    if (ASH__UNLIKELY(desc->role != ASH_AUTHORITY)) {
        take_role(store, desc->role);
    }

    /* A query that follows a sparse set has no rows to cut. */
    if (desc->piece_rows && !system->query->driver) {
        ash__run_in_pieces(store, system);
    } else if (system->query) {
        it->user = desc->user;
        ash__for_each_batch(it, world, system->query, desc->run);
    } else {
        memset(it, 0, offsetof(ash_iter, cursor.scratch));
        it->world = world;
        it->user = desc->user;
        desc->run(it);
    }

    world->deferrals = 0;
    if (world->commands.size > 0) {
        ash__apply_queue(world);
    }
    if (store->guessing) {
        ash__withdraw_guesses(store);
    }
    ash__end_running(store);
}

/* Runs the schedule from `next` to the end of a phase, and returns where it stopped. */
static uint32_t run_systems(ash__store *store, uint32_t next, ash_phase last, bool predicting) {
    ash_iter it;

    for (; next < store->schedule.count && store->main.failure.status == ASH_OK; next++) {
        const ash__system *system = store->schedule.items[next];
        const ash_system_desc *desc = &system->desc;
        if (desc->phase > last) {
            break;
        }

        const bool due = desc->every <= 1 || store->globals.tick % desc->every == desc->offset;
        if (due && (predicting ? desc->role == ASH_PREDICTED : ash__role_runs(store, desc->role))) {
            run_system(store, system, &it);
        }
    }
    return next;
}

static void clear_transients(ash__store *store) {
    for (uint32_t i = 0; i < store->transient_types.count; i++) {
        ash__type *type = store->transient_types.items[i];
        if (type->set.sheet.count > 0 && ash__clear_sparse(type) != ASH_OK) {
            ash_fail_tick(&store->main, &(ash_error){ASH_NO_MEMORY, "out of memory"});
        }
    }
}

/* A predicted tick must not see what the one before it marked, and must leave the rest alone. */
static void clear_predicted_transients(ash__store *store) {
    ash_world *world = &store->main;

    for (uint32_t i = 0; i < store->transient_types.count; i++) {
        const ash__type *type = store->transient_types.items[i];

        for (uint32_t row = type->set.sheet.count; row-- > 0;) {
            const ash_entity entity = ash__entities(&type->set.sheet)[row];
            if (ash_has(world, entity, ash_predicted) &&
                ash_remove_id(world, entity, type->component) == ASH_NO_MEMORY) {
                ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
            }
        }
    }
}

static ash_status begin_tick(ash_world *world, const char *call, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, call, err));
    if (store->broken) {
        return ash_fail(err, ASH_INVALID,
                        "tick %llu failed halfway: restore a checkpoint or load a save first",
                        (unsigned long long)store->globals.tick);
    }
    if (store->names_unchecked) {
        ASH_TRY(ash__check_constraints(store, err));
    }

    world->failure.status = ASH_OK;
    store->ticking = true;
    return ASH_OK;
}

static ash_status end_tick(ash__store *store, ash_error *err) {
    const ash_status status = store->main.failure.status;
    store->ticking = false;
    store->lending++;
    ash__finish_growing(&store->book);

    if (status == ASH_OK) {
        store->globals.tick++;
        return ASH_OK;
    }

    if (err) {
        *err = store->main.failure;
    }
    store->main.failure.status = ASH_OK;
    store->broken = true;
    return status;
}

ash_status ash_step(ash_world *world, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(begin_tick(world, "ash_step", err));

    const ash__recorder *recorder = store->rehearsing ? NULL : store->recorder;
    if (recorder) {
        recorder->before_tick(store);
    }

    store->picture.ticks += !store->rehearsing;
    if (store->picture.due && !store->rehearsing) {
        ash__tell_debts(store);
    }

    clear_transients(store);
    if (store->inputs.count > 0) {
        ash__apply_patches(store);
    }

    const uint32_t sync_out = run_systems(store, 0, ASH_CLEANUP, false);
    ash__tell_listeners(store);
    run_systems(store, sync_out, ASH_SYNC_OUT, false);

    const ash_status status = end_tick(store, err);
    if (status == ASH_OK && recorder) {
        recorder->after_tick(store);
    }
    ash__drop_inputs(store);

    if (status == ASH_OK && !store->rehearsing) {
        ash__announce_tick(store, store->globals.tick - 1);
    } else {
        ash__forget_emitted(store);
    }
    return status;
}

ash_status ash_predict(ash_world *world, uint64_t tick, ash_error *err) {
    ash__store *store = world->store;
    if (!store->settings.replica) {
        return ash_fail(err, ASH_INVALID, "ash_predict needs a world that is a replica");
    }
    ASH_TRY(begin_tick(world, "ash_predict", err));

    store->globals.tick = tick;
    clear_predicted_transients(store);
    run_systems(store, 0, ASH_SYNC_OUT, true);

    ash__drop_inputs(store);
    ash__forget_emitted(store);
    return end_tick(store, err);
}

ash_status ash_advance(ash_world *world, uint64_t elapsed_ns, float *fraction, ash_error *err) {
    return ash_advance_with(world, elapsed_ns, NULL, fraction, err);
}

ash_status ash_advance_with(ash_world *world, uint64_t elapsed_ns, const ash_advance_desc *desc,
                            float *fraction, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_advance", err));

    /* Time is kept in nanoseconds times the rate, in which a tick is exactly a billion. */
    const uint64_t rate = store->settings.tick_rate;
    const uint64_t most = store->settings.max_catch_up;
    const uint64_t most_ns = (most + 1) * NANOSECONDS_A_SECOND / rate + 1;
    const uint64_t time = store->unspent_time + ASH_MIN(elapsed_ns, most_ns) * rate;
    const uint64_t ticks = ASH_MIN(time / NANOSECONDS_A_SECOND, most);

    store->unspent_time = time % NANOSECONDS_A_SECOND;
    if (fraction) {
        *fraction = (float)((double)store->unspent_time / (double)NANOSECONDS_A_SECOND);
    }

    for (uint64_t i = 0; i < ticks; i++) {
        const ash_status status =
            desc && desc->before_tick ? desc->before_tick(desc->user, world) : ASH_OK;
        if (status != ASH_OK) {
            return ash_fail(err, status, "before tick %llu: %s",
                            (unsigned long long)store->globals.tick, ash_status_text(status));
        }
        ASH_TRY(ash_step(world, err));
    }
    return ASH_OK;
}
