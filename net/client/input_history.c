/* outbox.c: keeps a client's inputs, and sends them in reports until the server has them. Inputs
 * are numbered, so the server takes them in any order, and a lost one holds back no other.
 * inbox.c has the layout. */
#include "net/client/state.h"

enum {
    VALUES = ASH__INPUT_TICKS + 2,
    FEW_BYTES = 512,    /* Up to this much of unacknowledged input goes in every report. */
    LEAST_COPIES = 4,   /* Past that, an input goes in this many reports while it is in time, */
    MOST_COPIES = 8,    /* and in up to this many on a route where inputs have been late. */
    RESENT_BYTES = 4096 /* Of overdue inputs in one report. */
};

static unsigned char *value_at(const ash_client *client, uint64_t place) {
    return client->outbox.values + (size_t)place * client->schema.input_size;
}

static ash__kept_input *input_for(ash_client *client, uint64_t tick) {
    ash__kept_input *kept = &client->outbox.inputs[tick % ASH__INPUT_TICKS];
    return kept->type && kept->tick == tick ? kept : NULL;
}

ash_status ash__outbox_init(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;
    client->outbox.values = ash_obtain(schema->allocator, VALUES, schema->input_size);
    return client->outbox.values ? ASH_OK : ash_no_memory(err);
}

void ash__outbox_release(ash_client *client) {
    const ash__schema *schema = &client->schema;
    ash_release(schema->allocator, client->outbox.values, VALUES, schema->input_size);
    client->outbox.values = NULL;
}

/* ---- Keeping ---- */

ash_status ash_client_submit_id(ash_client *client, const ash_component *type, const void *value) {
    ash__outbox *outbox = &client->outbox;
    if (client->info.stage != ASH_CLIENT_PLAYING) {
        return ASH_INVALID;
    }

    const uint64_t tick = ash__clock_now(client);
    const uint32_t listed = ash__schema_find_input(&client->schema, type);
    if (listed == UINT32_MAX) {
        outbox->unlisted = type;
        return ASH_INVALID;
    }
    if (input_for(client, tick) || (!value && type->size > 0)) {
        return ASH_INVALID;
    }

    const uint64_t place = tick % ASH__INPUT_TICKS;
    outbox->inputs[place] = (ash__kept_input){
        .tick = tick, .number = ++outbox->newest, .type = client->schema.protocol.inputs[listed]};
    if (type->size > 0) {
        memcpy(value_at(client, place), value, type->size);
    }
    outbox->end_tick = tick + 1;
    outbox->owes_report = true;
    return ASH_OK;
}

ash_status ash__outbox_submit(ash_client *client, uint64_t tick, ash_error *err) {
    if (client->outbox.unlisted) {
        return ash_fail(err, ASH_INVALID,
                        "%s was submitted, but the protocol's inputs do not list it",
                        client->outbox.unlisted->name);
    }

    const ash__kept_input *kept = input_for(client, tick);
    if (kept && ash_submit_id(client->schema.world, client->info.self.player, kept->type,
                              value_at(client, tick % ASH__INPUT_TICKS)) != ASH_OK) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

void ash__outbox_clear(ash_client *client) {
    ash__outbox *outbox = &client->outbox;
    memset(outbox->inputs, 0, sizeof outbox->inputs);
    outbox->first_tick = outbox->end_tick = 0;
}

/* Moves `first_tick` on to the oldest input that the server may lack. */
static void pass_heard(ash_client *client) {
    ash__outbox *outbox = &client->outbox;
    const uint64_t end = outbox->end_tick;

    for (outbox->first_tick = ASH_MAX(outbox->first_tick, end - ASH_MIN(end, ASH__INPUT_TICKS));
         outbox->first_tick < end; outbox->first_tick++) {
        const ash__kept_input *kept = input_for(client, outbox->first_tick);
        if (kept && kept->number > outbox->heard) {
            return;
        }
    }
}

/* ---- Choosing what to send ---- */

typedef struct plan {
    bool everything;
    uint64_t copies;
    uint64_t deadline; /* Inputs for earlier ticks would come too late. */
    uint64_t patience_ns;
    size_t resent_bytes;
} plan;

static plan make_plan(ash_client *client) {
    const ash__outbox *outbox = &client->outbox;
    size_t bytes = 0;
    for (uint64_t tick = outbox->first_tick; tick < outbox->end_tick; tick++) {
        const ash__kept_input *kept = input_for(client, tick);
        bytes += kept ? kept->type->size + 1 : 0;
    }

    /* The server acknowledges inputs with its updates. */
    const uint64_t update_ns = client->update_ticks * ASH__SECOND /
                               ASH_MAX((uint64_t)client->info.tick_rate * client->info.speed, 1);
    return (plan){
        .everything = bytes <= FEW_BYTES,
        .copies = ASH_MIN(LEAST_COPIES + (uint64_t)client->clock.margin, MOST_COPIES),
        .deadline = ash__clock_deadline(client),
        .patience_ns = ash__connection_patience(&client->end.connection) + update_ns,
    };
}

/* Copies are spent where they can still be in time. After that an input may yet matter, as an
 * order does, so it goes again whenever its acknowledgement is overdue. */
static bool should_send(const ash_client *client, plan *rules, const ash__kept_input *kept) {
    if (rules->everything || kept->copies == 0 ||
        (kept->tick >= rules->deadline && kept->copies < rules->copies)) {
        return true;
    }
    if (client->now_ns - kept->sent_ns < rules->patience_ns ||
        rules->resent_bytes >= RESENT_BYTES) {
        return false;
    }

    rules->resent_bytes += kept->type->size;
    return true;
}

/* ---- Writing reports ---- */

static ash_bit_writer begin_report(ash_client *client) {
    const ash__window *applied = &client->replica.applied;
    ash_bit_writer writer = ash__end_begin(&client->end, ASH__REPORT);

    if (ash__put_flag(&writer, applied->newest > 0)) {
        /* What is missing, which is mostly nothing. Numbers before the first are not. */
        const uint64_t possible = UINT64_MAX >> (64 - ASH_MIN(applied->newest, 64));
        ash_put_bits(&writer, applied->newest, 16);
        ash_put_number(&writer, ~applied->seen & possible, 0);
    }
    ash__put_flag(&writer, client->prediction.moved);
    return writer;
}

static ash_status end_report(ash_client *client, ash_bit_writer *writer, ash_error *err) {
    ash__put_flag(writer, false);
    return ash__end_send(&client->end, ASH_UNRELIABLE, err);
}

/* `last` is the input before it in the report, or NULL. */
static void put_input(ash_client *client, ash_bit_writer *writer, const ash__kept_input *kept,
                      const ash__kept_input *last) {
    ash__put_flag(writer, true);
    if (last) {
        ash_put_number(writer, kept->tick - last->tick - 1, 0);
    } else {
        ash_put_number(writer, kept->number, ASH__TICK_ORDER);
        ash__put_flag(writer, kept->tick == client->outbox.first_tick);
        ash_put_number(writer, kept->tick, ASH__TICK_ORDER);
    }

    const ash_component *type = kept->type;
    unsigned char *image = value_at(client, ASH__INPUT_TICKS);
    unsigned char *last_image = value_at(client, ASH__INPUT_TICKS + 1);
    memset(image, 0, type->size);
    ash__image_pack(type, value_at(client, kept->tick % ASH__INPUT_TICKS), true,
                    client->end.to_wire, image);

    ash_put_bits(writer, ash__schema_find_input(&client->schema, type), 4);
    if (!ash__put_flag(writer,
                       last && type == last->type && memcmp(image, last_image, type->size) == 0)) {
        for (uint32_t i = 0; i < type->field_count; i++) {
            ash__field_put(writer, &type->fields[i], true, image);
        }
    }
    memcpy(last_image, image, type->size);
}

/* A report holds a run of inputs, and is kept to one datagram, since a lost fragment would lose it
 * all. Coding adds up to an eighth to a value. */
static bool can_follow(const ash_bit_writer *writer, const ash__kept_input *kept,
                       const ash__kept_input *last) {
    return kept->number == last->number + 1 &&
           writer->bytes->size + kept->type->size * 9 / 8 + 8 <= ASH__WHOLE_SIZE;
}

static ash_status send_reports(ash_client *client, ash_error *err) {
    plan rules = make_plan(client);
    ash_bit_writer writer = begin_report(client);
    const ash__kept_input *last = NULL;

    for (uint64_t tick = client->outbox.first_tick; tick < client->outbox.end_tick; tick++) {
        ash__kept_input *kept = input_for(client, tick);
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

ash_status ash__outbox_report(ash_client *client, ash_error *err) {
    ash__outbox *outbox = &client->outbox;
    pass_heard(client);

    const double waited =
        (double)(client->now_ns - outbox->reported_ns) * client->clock.ticks_a_nanosecond;
    const bool repeats = outbox->first_tick < outbox->end_tick && waited >= 1.5;
    if (!repeats && !outbox->owes_report && !client->prediction.moved &&
        !client->replica.owes_acks) {
        return ASH_OK;
    }

    ASH_TRY(send_reports(client, err));
    outbox->reported_ns = client->now_ns;
    outbox->owes_report = client->prediction.moved = client->replica.owes_acks = false;
    return ASH_OK;
}
