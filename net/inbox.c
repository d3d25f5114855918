/* inbox.c: a client's inputs, from its reports to the ticks that they are for.
 *
 *   inputs   { 1 tick_gap type:4 repeat:1 [each field, exactly, unless it repeats the last] } 0
 *
 * The first gap is the tick itself, as N14. The rest are N0, and count the ticks skipped. */
#include "net/server_private.h"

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
    peer->inbox.images = ash__obtain(schema->allocator, IMAGES, schema->input_size);
    return peer->inbox.images ? ASH_OK : ash__no_memory(err);
}

void ash__inbox_release(ash__peer *peer) {
    const ash__schema *schema = schema_of(peer);
    ash__release(schema->allocator, peer->inbox.images, IMAGES, schema->input_size);
}

static void keep(ash__peer *peer, uint64_t tick, const ash_component *type) {
    ash__inbox *inbox = &peer->inbox;
    const uint64_t now = ash_tick(peer->server->world);
    const unsigned char *image = image_at(peer, HEARD);

    inbox->owes_clock = true;
    if (tick < inbox->next_tick) {
        return;
    }
    if (tick >= now + ASH__INPUT_TICKS) {
        peer->seat.inputs_refused++;
        return;
    }

    inbox->next_tick = tick + 1;
    if (inbox->end - inbox->first == ASH__INPUT_TICKS || !ash__is_finite(type, image)) {
        peer->seat.inputs_refused++;
        return;
    }

    const uint64_t place = inbox->end++ % ASH__INPUT_TICKS;
    inbox->inputs[place] = (struct ash__waiting_input){tick, now, type};
    memcpy(image_at(peer, place), image, type->size);
    peer->seat.inputs_late += tick < now;
}

void ash__inbox_hear(ash__peer *peer, ash_bit_reader *reader) {
    const ash__schema *schema = schema_of(peer);
    const ash_component *last = NULL;
    uint64_t tick = 0;

    while (ash__take_flag(reader)) {
        tick = last ? tick + 1 + ash__take_below(reader, 0, UINT32_MAX) : ash__take_tick(reader);
        const ash_component *type = schema->protocol.inputs[ash_take_bits(reader, 4)];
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
            keep(peer, tick, type);
        }
        last = type;
    }
}

static struct ash__waiting_input *waiting_at(ash__inbox *inbox, uint64_t number) {
    return &inbox->inputs[number % ASH__INPUT_TICKS];
}

/* Returns the number of the tick's own input, or UINT64_MAX. It makes late ones of its type
 * pointless. */
static uint64_t find_own(ash__inbox *inbox, uint64_t tick) {
    uint64_t own = inbox->first;
    while (own < inbox->end && waiting_at(inbox, own)->tick < tick) {
        own++;
    }
    if (own == inbox->end || waiting_at(inbox, own)->tick != tick ||
        !waiting_at(inbox, own)->type) {
        return UINT64_MAX;
    }

    for (uint64_t late = inbox->first; late < own; late++) {
        if (waiting_at(inbox, late)->type == waiting_at(inbox, own)->type) {
            waiting_at(inbox, late)->type = NULL;
        }
    }
    return own;
}

/* Returns the number of the input to run, or UINT64_MAX. The oldest late one has its turn when the
 * tick has none of its own or it has waited long enough, so that an order is not lost. */
static uint64_t choose(ash__inbox *inbox, uint64_t tick) {
    const uint64_t own = find_own(inbox, tick);
    while (inbox->first < inbox->end && !waiting_at(inbox, inbox->first)->type) {
        inbox->first++;
    }

    const struct ash__waiting_input *oldest = waiting_at(inbox, inbox->first);
    if (inbox->first == inbox->end || oldest->tick >= tick) {
        return own;
    }
    return own == UINT64_MAX || oldest->heard_tick + MOST_TICKS_WAITED <= tick ? inbox->first : own;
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
    const uint64_t chosen = choose(&peer->inbox, ash_tick(world));
    if (chosen == UINT64_MAX) {
        return ASH_OK;
    }

    const uint64_t place = chosen % ASH__INPUT_TICKS;
    const ash_component *type = peer->inbox.inputs[place].type;
    unsigned char *value = image_at(peer, USED);
    peer->inbox.inputs[place].type = NULL;
    memset(value, 0, type->size);
    ash__image_unpack(type, image_at(peer, place), peer->end.from_wire, value);
    end_texts(type, value);

    const ash_input input = {type, value, peer->seat.member.player};
    if (!is_allowed(peer, &input)) {
        peer->seat.inputs_refused++;
        return ASH_OK;
    }
    return ash_submit_id(world, input.player, type, value);
}
