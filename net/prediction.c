/* prediction.c: keeps the client's inputs, sends them until the server has them, and runs them
 * again on the predicted entities whenever there is news of those. */
#include "net/client_private.h"

enum {
    VALUES = ASH__INPUT_TICKS + 2,
    REPORT_SIZE = 900 /* No input is added once a report is this long. */
};

static unsigned char *value_at(const ash_client *client, uint64_t place) {
    return client->prediction.values + (size_t)place * client->schema.input_size;
}

static const ash_component *input_type(const ash_client *client, uint64_t tick) {
    const struct ash__kept_input *kept = &client->prediction.inputs[tick % ASH__INPUT_TICKS];
    return kept->tick == tick ? kept->type : NULL;
}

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

    client->prediction.values = ash__obtain(schema->allocator, VALUES, schema->input_size);
    return client->prediction.values ? ASH_OK : ash__no_memory(err);
}

void ash__prediction_release(ash_client *client) {
    const ash__schema *schema = &client->schema;
    ash__release(schema->allocator, client->prediction.values, VALUES, schema->input_size);
    ash__list_release(schema->allocator, &client->prediction.written);
    client->prediction.values = NULL;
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

static ash_status submit_kept(ash_client *client, uint64_t tick, ash_error *err) {
    const ash_component *type = input_type(client, tick);
    if (type && ash_submit_id(client->schema.world, client->info.self.player, type,
                              value_at(client, tick % ASH__INPUT_TICKS)) != ASH_OK) {
        return ash__no_memory(err);
    }
    return ASH_OK;
}

ash_status ash_client_submit_id(ash_client *client, const ash_component *type, const void *value) {
    if (client->info.stage != ASH_CLIENT_PLAYING) {
        return ASH_INVALID;
    }

    const uint64_t tick = ash_tick(client->schema.world);
    const uint32_t number = ash__schema_find_input(&client->schema, type);
    if (number == UINT32_MAX) {
        client->prediction.unlisted = type;
        return ASH_INVALID;
    }
    if (input_type(client, tick) || (!value && type->size > 0)) {
        return ASH_INVALID;
    }

    const uint64_t place = tick % ASH__INPUT_TICKS;
    client->prediction.inputs[place] =
        (struct ash__kept_input){tick, client->schema.protocol.inputs[number]};
    if (type->size > 0) {
        memcpy(value_at(client, place), value, type->size);
    }
    client->prediction.input_end = tick + 1;
    client->prediction.owes_report = true;
    return ASH_OK;
}

ash_status ash__prediction_step(ash_client *client, ash_error *err) {
    if (client->prediction.unlisted) {
        return ash__fail(err, ASH_INVALID,
                         "%s was submitted, but the protocol's inputs do not list it",
                         client->prediction.unlisted->name);
    }

    const uint64_t before = fingerprint(client);
    ASH__TRY(submit_kept(client, ash_tick(client->schema.world), err));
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
    const uint64_t from =
        ASH__MAX(client->prediction.news_tick, to - ASH__MIN(to, ASH__INPUT_TICKS));

    /* Running a tick is the one way to set a replica's clock. What it writes is overwritten. */
    if (from >= to && to > 0 && ash_tick(world) != to) {
        ASH__TRY(ash_predict(world, to - 1, err));
    }
    ASH__TRY(restore_predicted(client, err));

    const uint64_t confirmed = fingerprint(client);
    for (uint64_t tick = from; tick < to; tick++) {
        ASH__TRY(submit_kept(client, tick, err));
        ASH__TRY(ash_predict(world, tick, err));
    }

    /* The server must speak again of a guess, even if on its side nothing comes to change. */
    client->prediction.moved |= fingerprint(client) != confirmed;
    return ASH_OK;
}

ash_status ash__prediction_correct(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    const ash_world *world = client->schema.world;
    const uint64_t tick = ash_tick(world);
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
        memset(prediction->inputs, 0, sizeof prediction->inputs);
        prediction->input_end = 0;
        prediction->streamed = 0;
    }

    const uint64_t before = fingerprint(client);
    ASH__TRY(replay(client, jumps ? target : tick, err));
    client->info.corrections += !jumps && !prediction->is_fresh && fingerprint(client) != before;
    prediction->moved |= jumps;
    prediction->has_news = false;
    prediction->is_fresh = false;
    return ASH_OK;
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

/* ---- Reports ---- */

static void put_input(ash_client *client, ash_bit_writer *writer, uint64_t tick,
                      const ash_component *last) {
    const ash_component *type = input_type(client, tick);
    unsigned char *image = value_at(client, ASH__INPUT_TICKS);
    unsigned char *last_image = value_at(client, ASH__INPUT_TICKS + 1);

    memset(image, 0, type->size);
    ash__image_pack(type, value_at(client, tick % ASH__INPUT_TICKS), true, client->end.to_wire,
                    image);

    ash_put_bits(writer, ash__schema_find_input(&client->schema, type), 4);
    if (!ash__put_flag(writer, type == last && memcmp(image, last_image, type->size) == 0)) {
        for (uint32_t i = 0; i < type->field_count; i++) {
            ash__field_put(writer, &type->fields[i], true, image);
        }
    }
    memcpy(last_image, image, type->size);
}

/* Writes inputs from `tick` on, and returns the tick of the first that did not fit, if any. */
static uint64_t put_inputs(ash_client *client, ash_bit_writer *writer, uint64_t tick) {
    const uint64_t end = client->prediction.input_end;
    const ash_component *last = NULL;
    uint64_t next = 0;

    for (tick = ASH__MAX(tick, end - ASH__MIN(end, ASH__INPUT_TICKS));
         tick < end && writer->bytes->size < REPORT_SIZE; tick++) {
        if (input_type(client, tick)) {
            ash__put_flag(writer, true);
            ash_put_number(writer, tick - next, last ? 0 : ASH__TICK_ORDER);
            put_input(client, writer, tick, last);
            last = input_type(client, tick);
            next = tick + 1;
        }
    }
    ash__put_flag(writer, false);
    return tick;
}

/* Drafts a report with the inputs from `tick` on, and returns whether they all fit. */
static bool draft_report(ash_client *client, uint64_t tick) {
    const ash__window *applied = &client->replica.applied;
    ash_bit_writer writer = ash__end_begin(&client->end, ASH__REPORT);

    if (ash__put_flag(&writer, applied->newest > 0)) {
        /* What is missing, which is mostly nothing. Numbers before the first are not. */
        const uint64_t possible = UINT64_MAX >> (64 - ASH__MIN(applied->newest, 64));
        ash_put_bits(&writer, applied->newest, 16);
        ash_put_number(&writer, ~applied->seen & possible, 0);
    }
    ash__put_flag(&writer, client->prediction.moved);
    return put_inputs(client, &writer, tick) >= client->prediction.input_end;
}

/* The server takes no input that is older than one it has, so a report repeats all that it may
 * lack or none. When they are too many to repeat, the reliable stream keeps them in order. */
static ash_status stream_inputs(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    prediction->streamed = ASH__MAX(prediction->streamed, prediction->unheard);

    while (prediction->streamed < prediction->input_end) {
        ash_bit_writer writer = ash__end_begin(&client->end, ASH__REPORT);
        ash_put_bits(&writer, 0, 2); /* No acknowledgements, and not moved. */
        prediction->streamed = put_inputs(client, &writer, prediction->streamed);
        ASH__TRY(ash__end_send(&client->end, ASH_RELIABLE, err));
    }
    return ASH_OK;
}

ash_status ash__prediction_report(ash_client *client, ash_error *err) {
    ash__prediction *prediction = &client->prediction;
    if (ash__connection_drained(&client->end.connection)) {
        prediction->unheard = ASH__MAX(prediction->unheard, prediction->streamed);
    }

    const double waited =
        (double)(client->now_ns - prediction->reported_ns) * client->clock.ticks_a_nanosecond;
    const bool repeats = prediction->unheard < prediction->input_end && waited >= 1.5;
    if (!repeats && !prediction->owes_report && !prediction->moved && !client->replica.owes_acks) {
        return ASH_OK;
    }

    if (!draft_report(client, prediction->unheard)) {
        ASH__TRY(stream_inputs(client, err));
        (void)draft_report(client, prediction->input_end);
    }

    prediction->reported_ns = client->now_ns;
    prediction->owes_report = prediction->moved = client->replica.owes_acks = false;
    return ash__end_send(&client->end, ASH_UNRELIABLE, err);
}
