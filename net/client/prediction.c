/* prediction.c: runs the client's inputs on the predicted entities. When an update confirms
 * them, it rolls them back to the confirmed state and replays the inputs since. */
#include "net/client/interpolation.h"
#include "net/client/state.h"

/* ---- The predicted systems ---- */

/* Whether the term can mean here what it means on the server. */
static bool is_predictable(const ash_world *world, const ash_term *term) {
    const ash_component *component = term->component;
    const bool is_setting = component->flags & ASH_RESOURCE && !(term->flags & ASH_TERM_WRITE) &&
                            ash_has_id(world, ASH_WORLD, component);
    return ash__is_replicated(component) || component->flags & (ASH_TRANSIENT | ASH_LOCAL) ||
           is_setting;
}

/* A predicted system that sees other entities here than on the server would be corrected for ever,
 * and nothing would say why. With no predictor there is nothing to mispredict. */
static ash_status check_system(ash_client *client, const ash_system_desc *system, ash_error *err) {
    const ash__schema *schema = &client->schema;
    if (system->query.group.bits && schema->has_predictor) {
        return ash_fail(
            err, ASH_INVALID,
            "predicted system \"%s\" keeps to one group, and groups are not replicated: "
            "use a replicated tag",
            system->name);
    }

    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        const ash_term *term = &system->query.terms[i];
        if (!term->component) {
            continue;
        }
        if (!is_predictable(schema->world, term) && schema->has_predictor) {
            return ash_fail(err, ASH_INVALID,
                            "predicted system \"%s\" has the term \"%s\", which no client is "
                            "sent: mark it ASH_REPLICATED, or make the system ASH_AUTHORITY",
                            system->name, term->component->name);
        }

        const uint32_t type_id = ash__schema_find_type(schema, term->component);
        if (term->flags & ASH_TERM_WRITE && type_id != UINT32_MAX) {
            schema->types.items[type_id].is_predicted = true;
        }
    }
    return ASH_OK;
}

/* The server sends no such state, so no rollback could put it right. */
static ash_status check_extensions(const ash_client *client, const ash_system_desc *system,
                                   ash_error *err) {
    const ash_extension *extension;

    for (uint32_t i = 0; (extension = ash_extension_at(client->schema.world, i)); i++) {
        if (extension->checkpoint &&
            extension->name != client->divergence.binding->listeners.name &&
            client->schema.has_predictor) {
            return ash_fail(
                err, ASH_INVALID,
                "\"%s\" keeps state beside the world, which no server can correct, so "
                "\"%s\" cannot be predicted with it: keep that state in replicated components",
                extension->name, system->name);
        }
    }
    return ASH_OK;
}

/* A new system may come anywhere in the running order, so all are gone through again. */
ash_status ash__prediction_check_systems(ash_client *client, ash_error *err) {
    const ash_world *world = client->schema.world;
    if (!ash_system_at(world, client->prediction.systems_seen) &&
        !ash_extension_at(world, client->prediction.extensions_seen)) {
        return ASH_OK;
    }

    uint32_t count = 0;
    for (const ash_system_desc *system; (system = ash_system_at(world, count)); count++) {
        if (system->role == ASH_PREDICTED) {
            ASH_TRY(check_system(client, system, err));
            ASH_TRY(check_extensions(client, system, err));
        }
    }
    client->prediction.systems_seen = count;
    while (ash_extension_at(world, client->prediction.extensions_seen)) {
        client->prediction.extensions_seen++;
    }
    return ASH_OK;
}

/* ---- Running ticks ---- */

/* Refuses what the host may have done to the world that no rollback could repair. */
static ash_status check_world(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;
    if (client->divergence.binding->is_rewound) {
        return ash_fail(err, ASH_INVALID,
                        "the replica was restored to a checkpoint from before an update: join "
                        "with a new one");
    }

    for (const ash_input *input = NULL; (input = ash_next_input(schema->world, NULL, input));) {
        if (ash__schema_find_input(schema, input->type) != UINT32_MAX) {
            return ash_fail(err, ASH_INVALID,
                            "%s was given to ash_submit, so the server would never get it: use "
                            "ash_client_submit",
                            input->type->name);
        }
    }
    return ash__prediction_check_systems(client, err);
}

/* Live ticks take their input from the history, as replayed ones do, so that the two cannot
 * differ. */
ash_status ash__prediction_step(ash_client *client, ash_error *err) {
    ASH_TRY(check_world(client, err));
    ash__input_history_hold_moment(client, ash__clock_now(client));
    ASH_TRY(ash__input_history_submit(client, ash__clock_now(client), err));
    ASH_TRY(ash__motion_note(client, false, err));

    client->prediction.is_live = true;
    const ash_status status = ash_step(client->schema.world, err);
    client->prediction.is_live = false;
    ASH_TRY(status);

    client->divergence.steps++;
    ASH_TRY(ash__motion_note(client, true, err));
    ash__events_publish(client, false);
    return ASH_OK;
}

/* ---- Corrections ---- */

/* Runs at most once a poll, before any update overwrites the world. After that, the server's
 * writes could not be told from the client's own. */
ash_status ash__prediction_review(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    if (prediction->is_reviewed) {
        return ASH_OK;
    }
    ASH_TRY(check_world(client, err));

    /* Until the first update, the world's resources are its own. */
    if (client->replica.messages > 0) {
        ash__divergence_find(client);
    }

    /* The server must confirm a prediction again, even if nothing changes on its side. */
    prediction->moved |= client->divergence.found;
    prediction->reviewed_step = client->divergence.steps;
    prediction->is_reviewed = true;
    return ash__corrections_keep(client, err);
}

/* A despawned entity comes back under a new handle, so references are linked again afterwards. */
static ash_status roll_back(ash_client *client, ash_error *err) {
    for (ash__ghost *ghost = client->divergence.dirty; ghost; ghost = ghost->next_dirty) {
        if (ash__needs_rollback(ghost)) {
            ASH_TRY(ash__replica_restore(client, ghost, err));
        }
    }
    return ash__replica_relink(client, err);
}

/* Every predicted ghost is in the dirty list, so that is all there is to search. */
static bool predicts_any(const ash_client *client) {
    const ash__ghost *ghost = client->divergence.dirty;
    while (ghost && ghost->record.predictor == 0) {
        ghost = ghost->next_dirty;
    }
    return ghost != NULL;
}

/* Rolls back, and replays the inputs from the confirmed tick, to leave the world at tick `to`. */
static ash_status replay(ash_client *client, uint64_t to, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t confirmed_tick =
        ASH_MAX(client->prediction.confirmed_tick, client->clock.start_tick);
    const uint64_t from = ASH_MAX(confirmed_tick, to - ASH_MIN(to, ASH__INPUT_TICKS));
    const uint64_t world_tick = ash__clock_world_tick(client, to);

    ASH_TRY(ash__smoothing_begin(client, err));

    /* Running a tick is the one way to set a replica's clock. What it writes is overwritten. */
    if (from >= to && world_tick > 0 && ash_tick(world) != world_tick) {
        ASH_TRY(ash_predict(world, world_tick - 1, err));
    }
    ASH_TRY(roll_back(client, err));
    ASH_TRY(ash__spawns_rewind(client, ash__clock_world_tick(client, from), err));
    ash__events_rewind(client, from);

    for (uint64_t tick = from; tick < to; tick++) {
        ASH_TRY(ash__input_history_submit(client, tick, err));
        ASH_TRY(ash_predict(world, ash__clock_world_tick(client, tick), err));
    }

    ash__smoothing_end(client);
    return ash__spawns_settle(client, err);
}

ash_status ash__prediction_begin(ash_client *client, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t tick = client->clock.start_world_tick;
    return ash_tick(world) > tick ? ash_predict(world, ASH_MAX(tick, 1) - 1, err) : ASH_OK;
}

/* Reviews the world about once an update, whether or not any comes. */
static ash_status review_if_due(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    if (prediction->is_reviewed) {
        ash__divergence_skip_writes(client);
    } else if (client->divergence.steps - prediction->reviewed_step > client->update_ticks) {
        ASH_TRY(ash__prediction_review(client, err));
    }

    /* With no predicted entity the server sends no confirmation, so its silence stands for one. */
    if (prediction->is_reviewed && (client->divergence.found || client->spawns.count > 0) &&
        !predicts_any(client)) {
        prediction->needs_replay = true;
        prediction->confirmed_tick =
            (uint64_t)ASH_MAX((double)client->clock.newest_tick, client->clock.render_tick);
    }
    return ASH_OK;
}

/* A jump changes the tick, so the states before and after it cannot be compared, and it
 * does not count as a correction. */
ash_status ash__prediction_correct(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    const ash_world *world = client->schema.world;
    ASH_TRY(review_if_due(client, err));

    const uint64_t tick = ash__clock_now(client);
    const uint64_t target = ASH_MAX(ash__clock_target(client), prediction->confirmed_tick);

    /* A little behind, it catches up tick by tick; a little ahead, it waits. */
    const double ticks_in_50_ms = client->clock.ticks_per_ns * 50 * (double)ASH__MILLISECOND;
    const uint64_t max_behind = ash_world_settings(world)->max_catch_up + (uint64_t)ticks_in_50_ms;
    const bool jumps = tick + max_behind < target || tick > target + ASH__INPUT_TICKS / 2 ||
                       tick < prediction->confirmed_tick;
    if (!jumps && !prediction->needs_replay) {
        prediction->is_reviewed = false;
        return ASH_OK;
    }

    if (jumps && target < tick) {
        ash__input_history_clear(client);
    }

    ASH_TRY(ash__prediction_review(client, err));
    ASH_TRY(replay(client, jumps ? target : tick, err));
    if (!jumps && !prediction->is_fresh) {
        ash__corrections_count(client);
    }
    prediction->moved |= jumps;
    prediction->needs_replay = false;
    prediction->is_fresh = false;
    prediction->is_reviewed = false;
    return ASH_OK;
}

/* The wire's tick goes on as before, so the inputs in the history keep their ticks. */
ash_status ash__prediction_renumber(ash_client *client, uint64_t tick, uint64_t world_tick,
                                    ash_error *err) {
    const uint64_t now = ash__clock_now(client);
    ash__clock_renumber(client, tick, world_tick);
    ASH_TRY(ash__prediction_review(client, err));
    ash__divergence_skip_writes(client);

    client->prediction.moved = client->prediction.is_fresh = true;
    client->prediction.is_reviewed = false;
    return replay(client, ASH_MAX(now, tick + 1), err);
}

/* Gives up every prediction. */
static ash_status roll_back_all(ash_client *client, ash_error *err) {
    const ash__map *ghosts = &client->replica.by_index;

    for (uint32_t i = 0; client->replica.messages > 0 && i < ghosts->capacity; i++) {
        ash__ghost *ghost = ghosts->slots[i].value;
        if (ghost && ghost->record.live) {
            ghost->record.predictor = 0;
            ASH_TRY(ash__replica_restore(client, ghost, err));
        }
    }
    ASH_TRY(ash__spawns_rewind(client, UINT64_MAX, err));
    return ash__replica_relink(client, err);
}

ash_status ash__prediction_end(ash_client *client, ash_error *err) {
    ASH_TRY(check_world(client, err));
    ASH_TRY(roll_back_all(client, err));

    /* One more tick tells the listeners of the last changes. It may predict too, so roll back
     * again. */
    ASH_TRY(ash_step(client->schema.world, err));
    return roll_back_all(client, err);
}
