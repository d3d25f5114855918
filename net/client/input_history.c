/* input_history.c: keeps a client's inputs, and repeats them in reports until the server has
 * them. Inputs are numbered, so the server takes them in any order, and a lost one holds back no
 * other. server/input_buffer.c has the layout. */
#include "net/client/state.h"

enum {
    FEW_BYTES = 512,    /* Up to this much of unacknowledged input goes in every report. */
    MIN_COPIES = 4,     /* Past that, an input goes in this many reports while it is in time, */
    MAX_COPIES = 8,     /* and in up to this many on a route where inputs have been late. */
    RESENT_BYTES = 4096 /* Of overdue inputs in one report. */
};

/* A place in the ring may still hold an input from an earlier turn, so its tick is checked. */
static ash__sent_input *input_for(ash_client *client, uint64_t tick) {
    ash__sent_input *kept = &client->input_history.inputs[tick % ASH__INPUT_TICKS];
    return kept->type && kept->tick == tick ? kept : NULL;
}

/* ---- Keeping ---- */

/* Callers often ignore the status here, so an unlisted type is also kept to fail the next step. */
ash_status ash_client_submit_id(ash_client *client, const ash_component *type, const void *value) {
    ash__input_history *history = &client->input_history;
    if (client->info.stage != ASH_CLIENT_PLAYING) {
        return ASH_INVALID;
    }

    const uint64_t tick = ash__clock_now(client);
    const uint32_t listed = ash__schema_find_input(&client->schema, type);
    if (listed == UINT32_MAX) {
        history->unlisted = type;
        return ASH_INVALID;
    }
    if (input_for(client, tick) || (!value && type->size > 0)) {
        return ASH_INVALID;
    }

    const uint64_t place = tick % ASH__INPUT_TICKS;
    history->inputs[place] = (ash__sent_input){
        .tick = tick, .number = ++history->newest, .type = client->schema.protocol.inputs[listed]};
    if (type->size > 0) {
        memcpy(ash__endpoint_input(&client->endpoint, place), value, type->size);
    }
    history->moments[place] = ash__clock_moment(client);
    history->end_tick = tick + 1;
    history->report_due = true;
    return ASH_OK;
}

/* The server keeps to the last input's lag for a second, so the client does too. */
void ash__input_history_hold_moment(ash_client *client, uint64_t tick) {
    ash__input_history *history = &client->input_history;
    ash__wire_moment *moment = &history->moments[tick % ASH__INPUT_TICKS];
    const uint64_t last = history->end_tick - 1;

    if (history->end_tick == 0 || tick < last ||
        tick - last > ASH_MIN(client->info.tick_rate, ASH__INPUT_TICKS - 1)) {
        *moment = ash__clock_moment(client);
    } else {
        *moment = history->moments[last % ASH__INPUT_TICKS];
        moment->from += tick - last;
    }
}

ash_status ash__input_history_submit(ash_client *client, uint64_t tick, ash_error *err) {
    if (client->input_history.unlisted) {
        return ash_fail(err, ASH_INVALID,
                        "%s was submitted, but the protocol's inputs do not list it",
                        client->input_history.unlisted->name);
    }

    const ash__sent_input *kept = input_for(client, tick);
    if (kept &&
        ash_submit_id(client->schema.world, client->info.self.player, kept->type,
                      ash__endpoint_input(&client->endpoint, tick % ASH__INPUT_TICKS)) != ASH_OK) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

void ash__input_history_clear(ash_client *client) {
    ash__input_history *history = &client->input_history;
    memset(history->inputs, 0, sizeof history->inputs);
    history->first_tick = history->end_tick = 0;
}

/* Moves `first_tick` on to the oldest input that the server may lack. */
static void drop_acknowledged(ash_client *client) {
    ash__input_history *history = &client->input_history;
    const uint64_t end = history->end_tick;

    for (history->first_tick = ASH_MAX(history->first_tick, end - ASH_MIN(end, ASH__INPUT_TICKS));
         history->first_tick < end; history->first_tick++) {
        const ash__sent_input *kept = input_for(client, history->first_tick);
        if (kept && kept->number > history->received) {
            return;
        }
    }
}

/* ---- Choosing what to send ---- */

typedef struct plan {
    bool everything;
    uint64_t copies;
    uint64_t deadline; /* Inputs for earlier ticks would come too late. */
    uint64_t rto_ns;
    size_t resent_bytes;
} plan;

/* Small inputs are all repeated in every report, which rides out any loss at once. For large ones
 * that would cost a round trip's worth of them each time, so their copies are rationed. */
static plan make_plan(ash_client *client) {
    const ash__input_history *history = &client->input_history;
    size_t bytes = 0;
    for (uint64_t tick = history->first_tick; tick < history->end_tick; tick++) {
        const ash__sent_input *kept = input_for(client, tick);
        bytes += kept ? kept->type->size + 1 : 0;
    }

    /* The server acknowledges inputs with its updates. */
    const uint64_t update_ns = client->update_ticks * ASH__SECOND /
                               ASH_MAX((uint64_t)client->info.tick_rate * client->info.speed, 1);
    return (plan){
        .everything = bytes <= FEW_BYTES,
        .copies = ASH_MIN(MIN_COPIES + (uint64_t)client->clock.margin, MAX_COPIES),
        .deadline = ash__clock_deadline(client),
        .rto_ns = ash__connection_rto(&client->endpoint.connection) + update_ns,
    };
}

/* Redundant copies are spent where they can still be in time. After that an input may still
 * matter, as a one-off command does, so it is resent whenever its ack is overdue. */
static bool should_send(const ash_client *client, plan *rules, const ash__sent_input *kept) {
    if (rules->everything || kept->copies == 0 ||
        (kept->tick >= rules->deadline && kept->copies < rules->copies)) {
        return true;
    }
    if (client->now_ns - kept->sent_ns < rules->rto_ns || rules->resent_bytes >= RESENT_BYTES) {
        return false;
    }

    rules->resent_bytes += kept->type->size;
    return true;
}

/* ---- Writing reports ---- */

/* Every report repeats the acks, so losing one costs nothing. */
static ash_bit_writer begin_report(ash_client *client) {
    const ash__window *applied = &client->replica.applied;
    ash_bit_writer writer = ash__endpoint_begin(&client->endpoint, ASH__REPORT);

    if (ash__put_flag(&writer, applied->newest > 0)) {
        /* The missing updates are sent, because that mask is mostly zero and so codes short. */
        const uint64_t possible = UINT64_MAX >> (64 - ASH_MIN(applied->newest, 64));
        ash_put_bits(&writer, applied->newest, 16);
        ash_put_number(&writer, ~applied->seen & possible, 0);
    }
    ash__put_flag(&writer, client->prediction.moved);
    return writer;
}

static ash_status end_report(ash_client *client, ash_bit_writer *writer, ash_error *err) {
    ash__put_flag(writer, false);
    return ash__endpoint_send(&client->endpoint, ASH_UNRELIABLE, err);
}

/* Floats go exact, so that the server runs the very input with which the client predicted. */
static void put_input(ash_client *client, ash_bit_writer *writer, const ash__sent_input *kept,
                      const ash__sent_input *last) {
    ash__put_flag(writer, true);
    if (last) {
        ash_put_number(writer, kept->tick - last->tick - 1, 0);
    } else {
        ash_put_number(writer, kept->number, ASH__TICK_ORDER);
        ash__put_flag(writer, kept->tick == client->input_history.first_tick);
        ash_put_number(writer, kept->tick, ASH__TICK_ORDER);
    }

    const ash_component *type = kept->type;
    unsigned char *quantised = ash__endpoint_input(&client->endpoint, ASH__INPUT_TICKS);
    unsigned char *last_quantised = ash__endpoint_input(&client->endpoint, ASH__INPUT_TICKS + 1);
    memset(quantised, 0, type->size);
    ash__quantise(type, ash__endpoint_input(&client->endpoint, kept->tick % ASH__INPUT_TICKS), true,
                  client->endpoint.to_wire, quantised);

    if (client->schema.has_moments) {
        const ash__wire_moment moment =
            client->input_history.moments[kept->tick % ASH__INPUT_TICKS];
        ash_put_number(writer, kept->tick - ASH_MIN(kept->tick, moment.from), 5);
        ash_put_number(writer, moment.span, 2);
        ash_put_bits(writer, moment.fraction, ASH__FRACTION_BITS);
    }

    ash_put_bits(writer, ash__schema_find_input(&client->schema, type), 4);
    memset(last_quantised, 0, last && type == last->type ? 0 : type->size);
    ash__change_put(writer, type, last_quantised, quantised);
    memcpy(last_quantised, quantised, type->size);
}

/* A report holds a run of inputs, and is kept to one datagram, since a lost fragment would lose it
 * all. Coding adds up to a quarter to a value. */
static bool can_follow(const ash_bit_writer *writer, const ash__sent_input *kept,
                       const ash__sent_input *last) {
    return kept->number == last->number + 1 &&
           writer->bytes->size + kept->type->size * 5 / 4 + 16 <= ASH__MAX_UNFRAGMENTED;
}

static ash_status send_reports(ash_client *client, ash_error *err) {
    plan rules = make_plan(client);
    ash_bit_writer writer = begin_report(client);
    const ash__sent_input *last = NULL;

    for (uint64_t tick = client->input_history.first_tick; tick < client->input_history.end_tick;
         tick++) {
        ash__sent_input *kept = input_for(client, tick);
        if (!kept || !should_send(client, &rules, kept)) {
            continue;
        }

        if (last && !can_follow(&writer, kept, last)) {
            ASH_TRY(end_report(client, &writer, err));
            writer = begin_report(client);
            last = NULL;
        }
        put_input(client, &writer, kept, last);
        kept->copies++;
        kept->sent_ns = client->now_ns;
        last = kept;
    }
    return end_report(client, &writer, err);
}

/* Unacknowledged inputs are repeated after a tick and a half, even if no new one has been made. */
ash_status ash__send_report(ash_client *client, ash_error *err) {
    ash__input_history *history = &client->input_history;
    drop_acknowledged(client);

    const double waited =
        (double)(client->now_ns - history->reported_ns) * client->clock.ticks_per_ns;
    const bool repeats = history->first_tick < history->end_tick && waited >= 1.5;
    if (!repeats && !history->report_due && !client->prediction.moved &&
        !client->replica.acks_due) {
        return ASH_OK;
    }

    ASH_TRY(send_reports(client, err));
    history->reported_ns = client->now_ns;
    history->report_due = client->prediction.moved = client->replica.acks_due = false;
    return ASH_OK;
}
