/* endpoint.c: one end's messages and its adapters' channels. Every adapter whose `enter` was
 * called has its `leave` called, in reverse order. */
#include "net/common/endpoint.h"

#include <stdio.h>
#include <stdlib.h>

void ash__endpoint_init(ash__endpoint *endpoint, const ash__connection_desc *desc,
                        const ash_allocator *allocator, uint64_t now_ns) {
    endpoint->message.allocator = *ash__arena_init(&endpoint->arena, allocator);
    ash__connection_init(&endpoint->connection, desc, &endpoint->arena.allocator, now_ns);
}

/* One buffer serves every message, so sending allocates nothing once it has grown. */
ash_bit_writer ash__endpoint_begin(ash__endpoint *endpoint, uint32_t kind) {
    endpoint->message.size = 0;
    endpoint->message.failed = false;
    ash__put_u8(&endpoint->message, (uint8_t)kind);
    return (ash_bit_writer){.bytes = &endpoint->message};
}

ash_status ash__endpoint_send(ash__endpoint *endpoint, ash_delivery delivery, ash_error *err) {
    if (endpoint->message.failed) {
        return ash_no_memory(err);
    }
    return ash__connection_send(&endpoint->connection, delivery, endpoint->message.data,
                                endpoint->message.size, err);
}

ash_status ash__check_message(const ash_bit_reader *reader, ash_error *err) {
    if (ash_bits_finished(reader)) {
        return ASH_OK;
    }
    return ash_fail(err, ASH_BAD_DATA, "a message of kind %u is malformed at byte %lu of %lu",
                    (unsigned)reader->data[0], (unsigned long)(reader->at / 8),
                    (unsigned long)reader->size);
}

ash_status ash__check_hook(const ash_adapter *adapter, ash_status status, ash_error *err) {
    if (status != ASH_OK && err->status == ASH_OK) {
        return ash_fail(err, status, "adapter \"%s\": %s", adapter->name, ash_status_text(status));
    }
    return status;
}

/* Ticks from the other end are bounded, because the client's clock holds them in doubles. */
uint64_t ash__take_tick(ash_bit_reader *reader) {
    const uint64_t tick = ash_take_number(reader, ASH__TICK_ORDER);
    reader->failed |= tick > ASH__MAX_TICK;
    return reader->failed ? 0 : tick;
}

/* 0xc2 followed by less than 0xa0 is a C1 control, which some terminals obey. */
bool ash__is_printable(const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        const size_t length = ash__utf8_length(text, left);
        const unsigned char lead = (unsigned char)text[0];
        if (length == 0 || lead < 0x20 || lead == 0x7f ||
            (lead == 0xc2 && (unsigned char)text[1] < 0xa0)) {
            return false;
        }
        text += length;
        left -= length;
    }
    return true;
}

void ash__net_mistake(const ash_world *world, const char *message) {
    const ash_world_desc *settings = ash_world_settings(world);
    if (settings->on_mistake) {
        settings->on_mistake(settings->user, message);
        return;
    }

    fprintf(stderr, "ashlar: %s\n", message);
    abort();
}

/* ---- Adapters ---- */

ash_status ash__channel_call(ash__channel *channel, ash_status (*hook)(ash_channel *, ash_error *),
                             ash_error *err) {
    return hook ? ash__check_hook(channel->adapter, hook(&channel->base, err), err) : ASH_OK;
}

/* An adapter counts as entered before its hook runs, so that its `leave` follows a failure too. */
ash_status ash__endpoint_enter(ash__endpoint *endpoint, const ash__schema *schema,
                               const ash_member *member, bool on_server, ash_error *err) {
    const ash_allocator *allocator = &endpoint->arena.allocator;
    endpoint->schema = schema;
    endpoint->open = true;
    endpoint->inputs = ash_obtain(allocator, ASH__INPUT_TICKS + 2, schema->input_size);
    if (!endpoint->inputs) {
        return ash_no_memory(err);
    }

    const bool resuming = endpoint->resuming;
    endpoint->resuming = false;

    while (endpoint->entered < schema->adapter_count) {
        const ash_adapter *adapter = &schema->protocol.adapters[endpoint->entered];
        void *state = adapter->state_size ? ash_obtain(allocator, adapter->state_size, 1) : NULL;
        if (adapter->state_size && !state) {
            return ash_no_memory(err);
        }

        const ash_channel base = {schema->world, member, adapter->user, state,
                                  on_server,     false,  resuming};
        ash__channel *channel = &endpoint->channels[endpoint->entered++];
        *channel = (ash__channel){base, adapter, endpoint, endpoint->to_wire, endpoint->from_wire};
        ASH_TRY(ash__channel_call(channel, adapter->enter, err));
        channel->base.resuming = false;
    }
    return ASH_OK;
}

/* The channels close first, so that a `leave` hook cannot send, and the memory goes last, so that
 * it can still read its state. */
void ash__endpoint_release(ash__endpoint *endpoint) {
    endpoint->open = false;

    for (; endpoint->entered > 0; endpoint->entered--) {
        ash__channel *channel = &endpoint->channels[endpoint->entered - 1];
        channel->base.resuming = endpoint->resuming;
        if (channel->adapter->leave) {
            channel->adapter->leave(&channel->base);
        }
    }

    ash__arena_release(&endpoint->arena);
}

/* A kind below the adapters' wraps round to a huge index, so this also refuses any built-in message
 * that came at the wrong stage. */
ash_status ash__endpoint_receive_adapter(ash__endpoint *endpoint, const unsigned char *data,
                                         size_t size, ash_error *err) {
    const uint32_t index = (uint32_t)data[0] - ASH__ADAPTER_MESSAGE;
    if (index >= endpoint->entered || !endpoint->channels[index].adapter->receive) {
        return ash_fail(err, ASH_BAD_DATA, "a message of kind %u was not expected",
                        (unsigned)data[0]);
    }

    const ash_adapter *adapter = endpoint->channels[index].adapter;
    return ash__check_hook(
        adapter, adapter->receive(&endpoint->channels[index].base, data + 1, size - 1, err), err);
}

ash_channel *ash__endpoint_channel(ash__endpoint *endpoint, const char *adapter) {
    for (uint32_t i = 0; i < endpoint->entered; i++) {
        if (strcmp(endpoint->channels[i].adapter->name, adapter) == 0) {
            return &endpoint->channels[i].base;
        }
    }
    return NULL;
}

/* Adapters are mixed in by their order in the protocol, which the manifest makes the same at both
 * ends. */
uint64_t ash__replicated_hash(const ash__schema *schema, ash__entity_map ids,
                              const ash__channel *channels, uint32_t channel_count) {
    const ash_member nobody = {0};
    uint64_t hash = ash__mix(ash__schema_hash(schema, ids) + 1);

    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        const ash__channel whole = {
            {schema->world, &nobody, adapter->user, NULL, true, false, false},
            adapter,
            NULL,
            ids,
            ids};

        if (adapter->hash) {
            hash =
                ash__mix(hash + adapter->hash(i < channel_count ? &channels[i].base : &whole.base));
        }
    }
    return hash;
}

uint64_t ash__endpoint_hash(const ash__endpoint *endpoint) {
    return endpoint->schema ? ash__replicated_hash(endpoint->schema, endpoint->to_wire,
                                                   endpoint->channels, endpoint->entered)
                            : 0;
}

/* ---- Channels ---- */

ash_status ash_channel_send(ash_channel *channel, ash_delivery delivery, const void *data,
                            size_t size, ash_error *err) {
    ash__endpoint *endpoint = ash__channel_endpoint(channel);
    if (!endpoint) {
        return ash_fail(err, ASH_INVALID, "only a client that is playing has channels");
    }

    const size_t reliable = channel->on_server ? ASH_MAX_SERVER_MESSAGE : ASH_MAX_CLIENT_MESSAGE;
    const size_t limit = delivery == ASH_RELIABLE ? reliable : ASH_MAX_UNRELIABLE;
    if (size > limit) {
        return ash_fail(err, ASH_LIMIT, "a message of %lu bytes is past the limit of %lu",
                        (unsigned long)size, (unsigned long)limit);
    }

    (void)ash__endpoint_begin(
        endpoint, ASH__ADAPTER_MESSAGE + (uint32_t)((ash__channel *)channel - endpoint->channels));
    ash__put(&endpoint->message, data, size);
    return ash__endpoint_send(endpoint, delivery, err);
}

uint64_t ash_channel_entity_id(const ash_channel *channel, ash_entity entity) {
    const ash__channel *self = (const ash__channel *)channel;
    return self && entity.bits ? self->to_wire.translate(self->to_wire.user, entity.bits) : 0;
}

ash_entity ash_channel_entity(const ash_channel *channel, uint64_t id) {
    const ash__channel *self = (const ash__channel *)channel;
    return (ash_entity){self && id ? self->from_wire.translate(self->from_wire.user, id) : 0};
}

void ash__put_looks(ash_bit_writer *writer, const ash_member *member) {
    ash_put_number(writer, member->avatar, 4);
    ash_put_number(writer, member->frame, 4);
    ash_put_number(writer, member->banner, 4);
}

void ash__take_looks(ash_bit_reader *reader, ash_member *member) {
    member->avatar = ash__take_below(reader, 4, UINT64_C(1) << 32);
    member->frame = ash__take_below(reader, 4, UINT64_C(1) << 32);
    member->banner = ash__take_below(reader, 4, UINT64_C(1) << 32);
}
