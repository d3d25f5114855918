/* prediction.c: runs the client's inputs on the predicted entities, and runs them again from the
 * server's word whenever there is news. */
#include "net/client/state.h"

/* ---- The predicted systems ---- */

static bool has_predictor(const ash__schema *schema) {
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        if (schema->protocol.adapters[i].predictor) {
            return true;
        }
    }
    return false;
}

/* Whether the term can mean here what it means on the server. */
static bool is_predictable(const ash_world *world, const ash_term *term) {
    const ash_component *component = term->component;
    const bool is_setting = component->flags & ASH_RESOURCE && !(term->flags & ASH_TERM_WRITE) &&
                            ash_has_id(world, ASH_WORLD, component);
    return ash__travels(component) || component->flags & (ASH_TRANSIENT | ASH_LOCAL) || is_setting;
}

static ash_status admit_system(ash_client *client, const ash_system_desc *system, ash_error *err) {
    const ash__schema *schema = &client->schema;
    if (system->query.group.bits && has_predictor(schema)) {
        return ash_fail(err, ASH_INVALID,
                        "predicted system \"%s\" keeps to one group, and groups do not travel: "
                        "use a replicated tag",
                        system->name);
    }

    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        const ash_term *term = &system->query.terms[i];
        if (!term->component) {
            continue;
        }
        if (!is_predictable(schema->world, term) && has_predictor(schema)) {
            return ash_fail(err, ASH_INVALID,
                            "predicted system \"%s\" has the term \"%s\", which no client is "
                            "sent: mark it ASH_REPLICATED, or make the system ASH_AUTHORITY",
                            system->name, term->component->name);
        }

        const uint32_t kind = ash__schema_find_kind(schema, term->component);
        if (term->flags & ASH_TERM_WRITE && kind != UINT32_MAX) {
            client->drift.kinds.items[kind].is_guessed = true;
        }
    }
    return ASH_OK;
}

/* A new system may come anywhere in the running order, so all are gone through again. */
static ash_status admit_new_systems(ash_client *client, ash_error *err) {
    const ash_world *world = client->schema.world;
    if (!ash_system_at(world, client->prediction.systems_seen)) {
        return ASH_OK;
    }

    uint32_t count = 0;
    for (const ash_system_desc *system; (system = ash_system_at(world, count)); count++) {
        if (system->role == ASH_PREDICTED) {
            ASH_TRY(admit_system(client, system, err));
        }
    }
    client->prediction.systems_seen = count;
    return ASH_OK;
}

ash_status ash__prediction_init(ash_client *client, ash_error *err) {
    ASH_TRY(ash__drift_init(client, err));
    ASH_TRY(admit_new_systems(client, err));
    return ash__outbox_init(client, err);
}

void ash__prediction_release(ash_client *client) {
    ash__outbox_release(client);
    ash__drift_release(client);
    client->prediction.systems_seen = 0;
}

/* ---- Running ticks ---- */

/* Refuses what the host may have done to the world, and no correction could make good. */
static ash_status check_world(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;
    if (client->drift.tenancy->is_rewound) {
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
    return admit_new_systems(client, err);
}

ash_status ash__prediction_step(ash_client *client, ash_error *err) {
    ASH_TRY(check_world(client, err));
    ASH_TRY(ash__outbox_submit(client, ash__clock_now(client), err));
    ASH_TRY(ash_step(client->schema.world, err));

    client->drift.steps++;
    return ASH_OK;
}

/* ---- Corrections ---- */

/* Hashes, exactly, the sorts of thing that are guessed at, in the entities where they are. */
static uint64_t fingerprint(const ash_client *client) {
    const ash__schema *schema = &client->schema;
    const ash__drift *drift = &client->drift;
    uint64_t hash = 0;

    for (const ash__copy *copy = drift->doubted; copy; copy = copy->next_doubted) {
        if (!ash__is_guessed(copy)) {
            continue;
        }

        uint64_t own = ash__mix(copy->local.bits);
        own = drift->guesses_activity ? ash__activity_hash(schema, copy->local, own) : own;
        for (uint32_t i = 0; i < schema->kinds.count; i++) {
            const ash__kind *kind = &schema->kinds.items[i];
            if (drift->kinds.items[i].is_guessed &&
                ash_has_id(schema->world, copy->local, kind->component)) {
                own = ash__kind_hash(schema, kind, copy->local, true, (ash__translator){0},
                                     own + i + 1);
            }
        }
        hash += own;
    }
    return hash;
}

ash_status ash__prediction_review(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    if (prediction->is_reviewed) {
        return ASH_OK;
    }
    ASH_TRY(check_world(client, err));

    /* Until the first update, the world's resources are its own. */
    if (client->replica.messages > 0) {
        ash__drift_find(client);
    }

    /* The server must speak again of a guess, even if on its side nothing comes to change. */
    prediction->moved |= client->drift.found;
    prediction->guessed = fingerprint(client);
    prediction->reviewed_step = client->drift.steps;
    prediction->is_reviewed = true;
    return ASH_OK;
}

static ash_status restore_guessed(ash_client *client, ash_error *err) {
    for (ash__copy *copy = client->drift.doubted; copy; copy = copy->next_doubted) {
        if (ash__is_guessed(copy)) {
            ASH_TRY(ash__replica_restore(client, copy, err));
        }
    }
    return ash__replica_relink(client, err);
}

static bool predicts_any(const ash_client *client) {
    const ash__copy *copy = client->drift.doubted;
    while (copy && copy->record.predictor == 0) {
        copy = copy->next_doubted;
    }
    return copy != NULL;
}

/* Leaves the world at tick `to`, with the predicted entities run up to it from the last news. */
static ash_status replay(ash_client *client, uint64_t to, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t news_tick = ASH_MAX(client->prediction.news_tick, client->clock.start_tick);
    const uint64_t from = ASH_MAX(news_tick, to - ASH_MIN(to, ASH__INPUT_TICKS));
    const uint64_t world_tick = ash__clock_world_tick(client, to);

    /* Running a tick is the one way to set a replica's clock. What it writes is overwritten. */
    if (from >= to && world_tick > 0 && ash_tick(world) != world_tick) {
        ASH_TRY(ash_predict(world, world_tick - 1, err));
    }
    ASH_TRY(restore_guessed(client, err));

    for (uint64_t tick = from; tick < to; tick++) {
        ASH_TRY(ash__outbox_submit(client, tick, err));
        ASH_TRY(ash_predict(world, ash__clock_world_tick(client, tick), err));
    }
    return ASH_OK;
}

ash_status ash__prediction_begin(ash_client *client, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t tick = client->clock.start_world_tick;
    return ash_tick(world) > tick ? ash_predict(world, ASH_MAX(tick, 1) - 1, err) : ASH_OK;
}

/* Sees that the world is reviewed about once an update, whether or not any comes. */
static ash_status keep_watch(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    if (prediction->is_reviewed) {
        ash__drift_skip_writes(client);
    } else if (client->drift.steps - prediction->reviewed_step > client->update_ticks) {
        ASH_TRY(ash__prediction_review(client, err));
    }

    /* With no predicted entity for the server to speak of, its silence is the news. */
    if (prediction->is_reviewed && client->drift.found && !predicts_any(client)) {
        prediction->has_news = true;
        prediction->news_tick =
            (uint64_t)ASH_MAX((double)client->clock.newest_tick, client->clock.shown_tick);
    }
    return ASH_OK;
}

ash_status ash__prediction_correct(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    const ash_world *world = client->schema.world;
    ASH_TRY(keep_watch(client, err));

    const uint64_t tick = ash__clock_now(client);
    const uint64_t target = ASH_MAX(ash__clock_target(client), prediction->news_tick);

    /* A little behind, it catches up tick by tick; a little ahead, it waits. */
    const double a_moment = client->clock.ticks_a_nanosecond * 50 * (double)ASH__MILLISECOND;
    const uint64_t most_behind = ash_world_settings(world)->max_catch_up + (uint64_t)a_moment;
    const bool jumps = tick + most_behind < target || tick > target + ASH__INPUT_TICKS / 2 ||
                       tick < prediction->news_tick;
    if (!jumps && !prediction->has_news) {
        prediction->is_reviewed = false;
        return ASH_OK;
    }

    if (jumps && target < tick) {
        ash__outbox_clear(client);
    }

    ASH_TRY(ash__prediction_review(client, err));
    ASH_TRY(replay(client, jumps ? target : tick, err));
    client->info.corrections +=
        !jumps && !prediction->is_fresh && fingerprint(client) != prediction->guessed;
    prediction->moved |= jumps;
    prediction->has_news = false;
    prediction->is_fresh = false;
    prediction->is_reviewed = false;
    return ASH_OK;
}

ash_status ash__prediction_renumber(ash_client *client, uint64_t tick, uint64_t world_tick,
                                    ash_error *err) {
    const uint64_t now = ash__clock_now(client);
    ash__clock_renumber(client, tick, world_tick);
    ASH_TRY(ash__prediction_review(client, err));
    ash__drift_skip_writes(client);

    client->prediction.moved = client->prediction.is_fresh = true;
    client->prediction.is_reviewed = false;
    return replay(client, ASH_MAX(now, tick + 1), err);
}

/* Gives up every guess. */
static ash_status defer_to_server(ash_client *client, ash_error *err) {
    const ash__map *copies = &client->replica.by_index;

    for (uint32_t i = 0; client->replica.messages > 0 && i < copies->capacity; i++) {
        ash__copy *copy = copies->slots[i].key ? copies->slots[i].value : NULL;
        if (copy && copy->record.live) {
            copy->record.predictor = 0;
            ASH_TRY(ash__replica_restore(client, copy, err));
        }
    }
    return ash__replica_relink(client, err);
}

ash_status ash__prediction_end(ash_client *client, ash_error *err) {
    ASH_TRY(check_world(client, err));
    ASH_TRY(defer_to_server(client, err));

    /* One more tick, for the listeners to hear the last changes. It may guess too. */
    ASH_TRY(ash_step(client->schema.world, err));
    return defer_to_server(client, err);
}
