/* input_buffer.c: takes a client's inputs from its reports, and submits each at most once.
 *
 *   inputs   { 1 when [moment] type:4 change } 0
 *   when     number:N14 oldest:1 tick:N14     for the first
 *            tick_gap:N0                      for the rest, whose numbers follow on
 *   moment   ticks_behind:N5 span:N2 fraction:10
 *
 * They come in any order, and more than once. `oldest` says that no earlier one will. */
#include "net/server/state.h"

#include <float.h>
#include <math.h>

/* The endpoint's two spare values. */
enum { INCOMING = ASH__INPUT_TICKS, SUBMITTED = ASH__INPUT_TICKS + 1 };

/* How long a late input waits for a free tick, or for a newer one of its type to supersede it. */
enum { MAX_TICKS_WAITED = 8 };

/* How much further back than its measured lag a client may claim to be looking. */
#define REWIND_SLACK_NS (200 * ASH__MILLISECOND)

/* ---- Receiving ---- */

static ash__buffered_input *waiting_at(ash__input_buffer *buffer, uint64_t number) {
    return &buffer->inputs[number % ASH__INPUT_TICKS];
}

/* Stops waiting for the inputs up to `number`, and moves past those that have come since. */
static void pass(ash__input_buffer *buffer, uint64_t number) {
    buffer->received = ASH_MAX(buffer->received, number);
    while (waiting_at(buffer, buffer->received + 1)->number == buffer->received + 1) {
        buffer->received++;
    }
}

static bool is_finite(const ash_component *type, const void *value) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];

        for (uint32_t k = 0; ash_field_is_real(field) && k < ash_field_length(field); k++) {
            if (!(fabs(ash_field_number(field, value, k)) <= DBL_MAX)) {
                return false;
            }
        }
    }
    return true;
}

/* Buffers the input that has just been decoded. One that is not finite still takes its place in
 * the ring, so that it is acknowledged and not sent again. */
static void keep(ash__peer *peer, uint64_t number, uint64_t tick, ash__wire_moment moment,
                 uint32_t listed) {
    ash__input_buffer *buffer = &peer->input_buffer;
    ash__buffered_input *input = waiting_at(buffer, number);
    const ash_component *type = peer->endpoint.schema->protocol.inputs[listed];
    const unsigned char *quantised = ash__endpoint_input(&peer->endpoint, INCOMING);
    const uint64_t now = peer->server->tick;

    buffer->clock_due = true;
    if (number <= buffer->received || input->number == number) {
        return;
    }

    /* An input that is too far ahead, or whose place is still in use, is not acknowledged. So the
     * client sends it again, and the ring never grows. */
    if (tick >= now + ASH__INPUT_TICKS || (input->waits && input->number > buffer->done)) {
        peer->seat.inputs_refused++;
        return;
    }

    const bool accepted = is_finite(type, quantised);
    peer->seat.inputs_refused += !accepted;
    peer->seat.inputs_late += accepted && tick < now;

    *input = (ash__buffered_input){number, tick, now, moment, listed, accepted};
    memcpy(ash__endpoint_input(&peer->endpoint, number % ASH__INPUT_TICKS), quantised, type->size);

    const uint64_t forgotten = number - ASH_MIN(number, ASH__INPUT_TICKS);
    buffer->newest = ASH_MAX(buffer->newest, number);
    buffer->done = ASH_MAX(buffer->done, forgotten);
    pass(buffer, forgotten);
}

static ash__wire_moment take_moment(ash_bit_reader *reader, uint64_t tick) {
    const uint64_t behind = ash_take_number(reader, 5);
    ash__wire_moment moment = {tick - ASH_MIN(tick, behind), 0, 0};

    moment.span = ash__take_below(reader, 2, UINT16_MAX);
    moment.fraction = (uint32_t)ash_take_bits(reader, ASH__FRACTION_BITS);
    return moment;
}

/* An input is a change to the one before if that is of its type, and otherwise to zero. */
void ash__input_buffer_receive(ash__peer *peer, ash_bit_reader *reader) {
    const ash__schema *schema = peer->endpoint.schema;
    const ash_component *last = NULL;
    uint64_t number = 0;
    uint64_t tick = 0;

    while (ash__take_flag(reader)) {
        number = last ? number + 1 : ash__take_tick(reader);
        if (!last && ash__take_flag(reader) && number > 0) {
            pass(&peer->input_buffer, number - 1);
        }
        tick = last ? tick + 1 + ash__take_below(reader, 0, UINT32_MAX) : ash__take_tick(reader);

        const ash__wire_moment moment =
            schema->has_moments ? take_moment(reader, tick) : (ash__wire_moment){0};
        const uint32_t listed = (uint32_t)ash_take_bits(reader, 4);
        const ash_component *type = schema->protocol.inputs[listed];
        if (!type) {
            reader->failed = true;
            return;
        }

        unsigned char *value = ash__endpoint_input(&peer->endpoint, INCOMING);
        memset(value, 0, type == last ? 0 : type->size);
        ash__change_take(reader, type, value);
        if (!reader->failed) {
            keep(peer, number, tick, moment, listed);
        }
        last = type;
    }
}

/* ---- Submitting ---- */

/* Returns the input of that number if it has come, and may still run. It is dropped here if a newer
 * input of its type has come in time. */
static ash__buffered_input *if_waiting(ash__input_buffer *buffer, uint64_t number) {
    ash__buffered_input *input = waiting_at(buffer, number);
    input->waits &= input->number >= buffer->in_time[input->listed];
    return input->number == number && input->waits ? input : NULL;
}

/* Returns the tick's own input, if any, which supersedes earlier ones of its type. An earlier
 * number with a tick that is no earlier was made before the client's clock jumped back, so it is
 * dropped. */
static ash__buffered_input *find_own(ash__input_buffer *buffer, uint64_t tick) {
    ash__buffered_input *own = NULL;

    for (uint64_t number = buffer->newest; number > buffer->done; number--) {
        ash__buffered_input *input = if_waiting(buffer, number);
        if (input && own) {
            input->waits = input->tick < tick;
        } else if (input && input->tick == tick) {
            own = input;
            buffer->in_time[own->listed] = number;
        }
    }
    return own;
}

/* Returns the oldest late input, if any. They run in order, so none passes one that is missing. */
static ash__buffered_input *find_late(ash__input_buffer *buffer, uint64_t tick) {
    const uint64_t last = ASH_MIN(buffer->received, buffer->newest);
    while (buffer->done < last && !if_waiting(buffer, buffer->done + 1)) {
        buffer->done++;
    }

    for (uint64_t number = buffer->done + 1; number <= last; number++) {
        ash__buffered_input *input = if_waiting(buffer, number);
        if (input && input->tick < tick) {
            return input;
        }
    }
    return NULL;
}

/* A late input runs when the tick has none of its own or it has waited long enough, so that a
 * one-off command is not lost. */
static ash__buffered_input *choose(ash__input_buffer *buffer, uint64_t tick) {
    ash__buffered_input *own = find_own(buffer, tick);
    ash__buffered_input *late = find_late(buffer, tick);
    return late && (!own || late->received_tick + MAX_TICKS_WAITED <= tick) ? late : own;
}

static bool is_allowed(const ash__peer *peer, const ash_input *input) {
    for (uint32_t i = 0; i < peer->endpoint.entered; i++) {
        const ash_adapter *adapter = peer->endpoint.channels[i].adapter;
        if (adapter->allow && !adapter->allow(&peer->endpoint.channels[i].base, input)) {
            return false;
        }
    }
    return true;
}

/* Systems will take a text for a C string, whatever the client sent. */
static void end_texts(const ash_component *type, unsigned char *value) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        if (field->type == ASH_TEXT) {
            value[field->offset + field->size - 1] = 0;
        }
    }
}

/* A picture is older than its input by the client's lead, a round trip and its delay in drawing,
 * which is two updates unless the budget has lengthened it. */
static uint64_t furthest_rewind(const ash__peer *peer, const ash__buffered_input *input) {
    const ash_server *server = peer->server;
    const double ticks_per_ns =
        (double)ash_world_settings(server->world)->tick_rate / (double)ASH__SECOND;
    const uint64_t round_trip =
        peer->endpoint.connection.traffic.round_trip_ns * server->desc.speed;
    const double measured =
        (double)(round_trip + REWIND_SLACK_NS) * ticks_per_ns +
        (double)(server->tick - input->received_tick + 2 * (uint64_t)server->update_ticks);

    return (uint64_t)ASH_MIN(ASH_MIN(measured, (double)server->desc.max_rewind_ns * ticks_per_ns),
                             UINT16_MAX);
}

static ash_status submit_moment(ash__peer *peer, const ash__buffered_input *input) {
    const uint64_t now = peer->server->tick;
    const uint64_t behind = now - ASH_MIN(now, input->moment.from);
    const uint64_t limit = furthest_rewind(peer, input);
    ash_moment moment = {(uint16_t)limit, (uint16_t)limit, 0, peer->endpoint.schema->has_predictor};

    if (behind <= limit) {
        moment.earlier = (uint16_t)behind;
        moment.later = (uint16_t)(behind - ASH_MIN(behind, input->moment.span));
        moment.fraction = (float)input->moment.fraction / (1 << ASH__FRACTION_BITS);
    }
    peer->seat.moments_cut += behind > limit;
    peer->seat.ticks_behind =
        (float)moment.earlier - moment.fraction * (float)(moment.earlier - moment.later);
    return ash_submit(peer->server->world, peer->seat.member.player, ash_moment, moment);
}

/* Entities are translated now and not on arrival, so an input names only what the client may see
 * on the tick that it runs. */
ash_status ash__input_buffer_submit(ash__peer *peer) {
    ash__buffered_input *chosen = choose(&peer->input_buffer, peer->server->tick);
    if (!chosen) {
        return ASH_OK;
    }

    const uint64_t place = chosen->number % ASH__INPUT_TICKS;
    const ash__schema *schema = peer->endpoint.schema;
    const ash_component *type = schema->protocol.inputs[chosen->listed];
    unsigned char *value = ash__endpoint_input(&peer->endpoint, SUBMITTED);
    chosen->waits = false;
    memset(value, 0, type->size);
    ash__dequantise(type, ash__endpoint_input(&peer->endpoint, place), peer->endpoint.from_wire,
                    value);
    end_texts(type, value);

    const ash_input input = {schema->listed[chosen->listed], value, peer->seat.member.player};
    if (!is_allowed(peer, &input)) {
        peer->seat.inputs_refused++;
        return ASH_OK;
    }
    ASH_TRY(schema->has_moments ? submit_moment(peer, chosen) : ASH_OK);
    return ash_submit_id(schema->world, input.player, input.type, value);
}
