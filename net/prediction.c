/* prediction.c: runs the client's inputs on the predicted entities, and runs them again whenever
 * there is news of those. */
#include "net/client_private.h"

static ash_status note_written(ash_client *client, const ash_system_desc *system, ash_error *err) {
    ash__numbers *written = &client->prediction.written;

    for (uint32_t i = 0; i < ASH_MAX_TERMS && system->query.terms[i].component; i++) {
        const ash_term *term = &system->query.terms[i];
        const uint32_t kind = ash__schema_find_kind(&client->schema, term->component);
        if (term->flags & ASH_TERM_WRITE && kind != UINT32_MAX &&
            !ash__list_push(client->schema.allocator, written, kind)) {
            return ash__no_memory(err);
        }
    }
    return ASH_OK;
}

ash_status ash__prediction_init(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;
    const ash_system_desc *system;

    for (uint32_t i = 0; (system = ash_system_at(schema->world, i)); i++) {
        if (system->role == ASH_PREDICTED) {
            ASH__TRY(note_written(client, system, err));
        }
    }
    return ash__outbox_init(client, err);
}

void ash__prediction_release(ash_client *client) {
    ash__outbox_release(client);
    ash__list_release(client->schema.allocator, &client->prediction.written);
}

/* ---- Running ticks ---- */

/* Hashes what the predicted systems write, exactly. */
static uint64_t fingerprint(const ash_client *client) {
    const ash__schema *schema = &client->schema;
    const ash__numbers *written = &client->prediction.written;
    uint64_t hash = 0;

    for (uint32_t i = 0; i < client->replica.predicted.count; i++) {
        const ash__copy *copy = client->replica.predicted.items[i];

        for (uint32_t k = 0; copy->record.predictor != 0 && k < written->count; k++) {
            const ash__kind *kind = &schema->kinds.items[written->items[k]];
            const uint32_t size = kind->component->size;
            uint32_t count;
            const unsigned char *values = ash__kind_values(schema, kind, copy->local, &count);

            memset(schema->scratch, 0, size);
            for (size_t element = 0; element < count; element++) {
                ash__image_pack(kind->component, values + element * size, true,
                                (ash__translator){0}, schema->scratch);
                hash = ash__hash_bytes(hash, schema->scratch, size);
            }
        }
    }
    return hash;
}

ash_status ash__prediction_step(ash_client *client, ash_error *err) {
    const uint64_t before = fingerprint(client);
    ASH__TRY(ash__outbox_submit(client, ash__clock_now(client), err));
    ASH__TRY(ash_step(client->schema.world, err));

    client->prediction.moved |= fingerprint(client) != before;
    return ASH_OK;
}

/* ---- Corrections ---- */

/* Overwrites the predicted entities, and forgets those that no longer are. */
static ash_status restore_predicted(ash_client *client, ash_error *err) {
    ash__copies *predicted = &client->replica.predicted;

    for (uint32_t i = 0; i < predicted->count;) {
        ash__copy *copy = predicted->items[i];
        if (copy->record.predictor != 0) {
            ASH__TRY(ash__replica_restore(client, copy, err));
            i++;
        } else {
            copy->is_predicted = false;
            predicted->items[i] = predicted->items[--predicted->count];
        }
    }
    return ASH_OK;
}

/* Leaves the world at tick `to`, with the predicted entities run up to it from the last news. */
static ash_status replay(ash_client *client, uint64_t to, ash_error *err) {
    ash_world *world = client->schema.world;
    const uint64_t news_tick = ASH__MAX(client->prediction.news_tick, client->clock.start_tick);
    const uint64_t from = ASH__MAX(news_tick, to - ASH__MIN(to, ASH__INPUT_TICKS));
    const uint64_t world_tick = ash__clock_world_tick(client, to);

    /* Running a tick is the one way to set a replica's clock. What it writes is overwritten. */
    if (from >= to && world_tick > 0 && ash_tick(world) != world_tick) {
        ASH__TRY(ash_predict(world, world_tick - 1, err));
    }
    ASH__TRY(restore_predicted(client, err));

    const uint64_t confirmed = fingerprint(client);
    for (uint64_t tick = from; tick < to; tick++) {
        ASH__TRY(ash__outbox_submit(client, tick, err));
        ASH__TRY(ash_predict(world, ash__clock_world_tick(client, tick), err));
    }

    /* The server must speak again of a guess, even if on its side nothing comes to change. */
    client->prediction.moved |= fingerprint(client) != confirmed;
    return ASH_OK;
}

ash_status ash__prediction_correct(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    const ash_world *world = client->schema.world;
    const uint64_t tick = ash__clock_now(client);
    const uint64_t target = ASH__MAX(ash__clock_target(client), prediction->news_tick);

    /* A little behind, it catches up tick by tick; a little ahead, it waits. */
    const double a_moment = client->clock.ticks_a_nanosecond * 50 * (double)ASH__MILLISECOND;
    const uint64_t most_behind = ash_world_settings(world)->max_catch_up + (uint64_t)a_moment;
    const bool jumps = tick + most_behind < target || tick > target + ASH__INPUT_TICKS / 2 ||
                       tick < prediction->news_tick;
    if (!jumps && !prediction->has_news) {
        return ASH_OK;
    }

    if (jumps && target < tick) {
        ash__outbox_clear(client);
    }

    const uint64_t before = fingerprint(client);
    ASH__TRY(replay(client, jumps ? target : tick, err));
    client->info.corrections += !jumps && !prediction->is_fresh && fingerprint(client) != before;
    prediction->moved |= jumps;
    prediction->has_news = false;
    prediction->is_fresh = false;
    return ASH_OK;
}

ash_status ash__prediction_renumber(ash_client *client, uint64_t tick, uint64_t world_tick,
                                    ash_error *err) {
    const uint64_t now = ash__clock_now(client);
    ash__clock_renumber(client, tick, world_tick);

    client->prediction.moved = client->prediction.is_fresh = true;
    return replay(client, ASH__MAX(now, tick + 1), err);
}

ash_status ash__prediction_end(ash_client *client, ash_error *err) {
    ash_world *world = client->schema.world;
    ASH__TRY(restore_predicted(client, err));

    for (uint32_t i = 0; i < client->replica.predicted.count; i++) {
        ash__copy *copy = client->replica.predicted.items[i];
        copy->record.predictor = 0;
        if (ash_remove(world, copy->local, ash_predicted) != ASH_OK) {
            return ash__no_memory(err);
        }
    }

    /* One more tick, for the listeners to hear the last changes. */
    return ash_step(world, err);
}
