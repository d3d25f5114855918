/* inbox.c: a client's inputs, from its reports to the ticks that they are for.
 *
 *   inputs   { 1 when type:4 repeat:1 [each field, exactly, unless it repeats the last] } 0
 *   when     number:N14 oldest:1 tick:N14     for the first
 *            tick_gap:N0                      for the rest, whose numbers follow on
 *
 * They come in any order, and more than once. `oldest` says that no earlier one will. */
#include "net/server/state.h"

enum { IMAGES = ASH__INPUT_TICKS + 2, HEARD = ASH__INPUT_TICKS, USED = ASH__INPUT_TICKS + 1 };

/* How long a late input waits for a free tick, or for one of its type to make it pointless. */
enum { MOST_TICKS_WAITED = 8 };

static const ash__schema *schema_of(const ash__peer *peer) {
    return &peer->server->mirror.schema;
}

static unsigned char *image_at(const ash__peer *peer, uint64_t place) {
    return peer->inbox.images + (size_t)place * schema_of(peer)->input_size;
}

ash_status ash__inbox_init(ash__peer *peer, ash_error *err) {
    const ash__schema *schema = schema_of(peer);
    peer->inbox.images = ash_obtain(schema->allocator, IMAGES, schema->input_size);
    return peer->inbox.images ? ASH_OK : ash_no_memory(err);
}

void ash__inbox_release(ash__peer *peer) {
    const ash__schema *schema = schema_of(peer);
    ash_release(schema->allocator, peer->inbox.images, IMAGES, schema->input_size);
}

/* ---- Hearing ---- */

static ash__waiting_input *waiting_at(ash__inbox *inbox, uint64_t number) {
    return &inbox->inputs[number % ASH__INPUT_TICKS];
}

/* Stops waiting for the inputs up to `number`, and moves past those that have come since. */
static void pass(ash__inbox *inbox, uint64_t number) {
    inbox->heard = ASH_MAX(inbox->heard, number);
    while (waiting_at(inbox, inbox->heard + 1)->number == inbox->heard + 1) {
        inbox->heard++;
    }
}

static void keep(ash__peer *peer, uint64_t number, uint64_t tick, uint32_t listed) {
    ash__inbox *inbox = &peer->inbox;
    ash__waiting_input *input = waiting_at(inbox, number);
    const ash_component *type = schema_of(peer)->protocol.inputs[listed];
    const unsigned char *image = image_at(peer, HEARD);
    const uint64_t now = peer->server->tick;

    inbox->owes_clock = true;
    if (number <= inbox->heard || input->number == number) {
        return;
    }
    if (tick >= now + ASH__INPUT_TICKS || (input->waits && input->number > inbox->done)) {
        peer->seat.inputs_refused++;
        return;
    }

    const bool accepted = ash__is_finite(type, image);
    peer->seat.inputs_refused += !accepted;
    peer->seat.inputs_late += accepted && tick < now;

    *input = (ash__waiting_input){number, tick, now, listed, accepted};
    memcpy(image_at(peer, number % ASH__INPUT_TICKS), image, type->size);

    const uint64_t forgotten = number - ASH_MIN(number, ASH__INPUT_TICKS);
    inbox->newest = ASH_MAX(inbox->newest, number);
    inbox->done = ASH_MAX(inbox->done, forgotten);
    pass(inbox, forgotten);
}

void ash__inbox_hear(ash__peer *peer, ash_bit_reader *reader) {
    const ash__schema *schema = schema_of(peer);
    const ash_component *last = NULL;
    uint64_t number = 0;
    uint64_t tick = 0;

    while (ash__take_flag(reader)) {
        number = last ? number + 1 : ash__take_tick(reader);
        if (!last && ash__take_flag(reader) && number > 0) {
            pass(&peer->inbox, number - 1);
        }
        tick = last ? tick + 1 + ash__take_below(reader, 0, UINT32_MAX) : ash__take_tick(reader);

        const uint32_t listed = (uint32_t)ash_take_bits(reader, 4);
        const ash_component *type = schema->protocol.inputs[listed];
        const bool repeats = ash__take_flag(reader);
        if (!type || ash__schema_find_input(schema, type) == UINT32_MAX ||
            (repeats && type != last)) {
            reader->failed = true;
            return;
        }

        for (uint32_t i = 0; !repeats && i < type->field_count; i++) {
            ash__field_take(reader, &type->fields[i], true, image_at(peer, HEARD));
        }
        if (!reader->failed) {
            keep(peer, number, tick, listed);
        }
        last = type;
    }
}

/* ---- Submitting ---- */

/* Returns the input of that number if it has come, and may still run. */
static ash__waiting_input *if_waiting(ash__inbox *inbox, uint64_t number) {
    ash__waiting_input *input = waiting_at(inbox, number);
    input->waits &= input->number >= inbox->in_time[input->listed];
    return input->number == number && input->waits ? input : NULL;
}

/* Returns the tick's own input, if any. It makes earlier ones of its type pointless. Earlier ones
 * for no earlier a tick were made before the client went back, and it has forgotten them. */
static ash__waiting_input *find_own(ash__inbox *inbox, uint64_t tick) {
    ash__waiting_input *own = NULL;

    for (uint64_t number = inbox->newest; number > inbox->done; number--) {
        ash__waiting_input *input = if_waiting(inbox, number);
        if (input && own) {
            input->waits = input->tick < tick;
        } else if (input && input->tick == tick) {
            own = input;
            inbox->in_time[own->listed] = number;
        }
    }
    return own;
}

/* Returns the oldest late input, if any. They run in order, so none passes one that is missing. */
static ash__waiting_input *find_late(ash__inbox *inbox, uint64_t tick) {
    const uint64_t last = ASH_MIN(inbox->heard, inbox->newest);
    while (inbox->done < last && !if_waiting(inbox, inbox->done + 1)) {
        inbox->done++;
    }

    for (uint64_t number = inbox->done + 1; number <= last; number++) {
        ash__waiting_input *input = if_waiting(inbox, number);
        if (input && input->tick < tick) {
            return input;
        }
    }
    return NULL;
}

/* A late input has its turn when the tick has none of its own or it has waited long enough, so that
 * an order is not lost. */
static ash__waiting_input *choose(ash__inbox *inbox, uint64_t tick) {
    ash__waiting_input *own = find_own(inbox, tick);
    ash__waiting_input *late = find_late(inbox, tick);
    return late && (!own || late->heard_tick + MOST_TICKS_WAITED <= tick) ? late : own;
}

static bool is_allowed(const ash__peer *peer, const ash_input *input) {
    for (uint32_t i = 0; i < peer->end.entered; i++) {
        const ash_adapter *adapter = &schema_of(peer)->protocol.adapters[i];
        if (adapter->allow && !adapter->allow(&peer->end.channels[i].shown, input)) {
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

ash_status ash__inbox_submit(ash__peer *peer) {
    ash_world *world = peer->server->world;
    ash__waiting_input *chosen = choose(&peer->inbox, peer->server->tick);
    if (!chosen) {
        return ASH_OK;
    }

    const uint64_t place = chosen->number % ASH__INPUT_TICKS;
    const ash_component *type = schema_of(peer)->protocol.inputs[chosen->listed];
    unsigned char *value = image_at(peer, USED);
    chosen->waits = false;
    memset(value, 0, type->size);
    ash__image_unpack(type, image_at(peer, place), peer->end.from_wire, value);
    end_texts(type, value);

    const ash_input input = {schema_of(peer)->listed[chosen->listed], value,
                             peer->seat.member.player};
    if (!is_allowed(peer, &input)) {
        peer->seat.inputs_refused++;
        return ASH_OK;
    }
    return ash_submit_id(world, input.player, input.type, value);
}
