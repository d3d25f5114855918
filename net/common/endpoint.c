/* session.c: one end's messages and its adapters' channels. */
#include "net/common/endpoint.h"

ash_bit_writer ash__end_begin(ash__end *end, uint32_t kind) {
    end->draft.size = 0;
    end->draft.failed = false;
    ash__put_u8(&end->draft, (uint8_t)kind);
    return (ash_bit_writer){.bytes = &end->draft};
}

ash_status ash__end_send(ash__end *end, ash_delivery delivery, ash_error *err) {
    if (end->draft.failed) {
        return ash_no_memory(err);
    }
    return ash__connection_send(&end->connection, delivery, end->draft.data, end->draft.size, err);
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

uint64_t ash__take_tick(ash_bit_reader *reader) {
    const uint64_t tick = ash_take_number(reader, ASH__TICK_ORDER);
    reader->failed |= tick > ASH__MAX_TICK;
    return reader->failed ? 0 : tick;
}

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

/* ---- Adapters ---- */

static const ash_adapter *adapter_at(const ash__end *end, uint32_t index) {
    return &end->schema->protocol.adapters[index];
}

ash_status ash__end_enter(ash__end *end, const ash_member *member, bool on_server, ash_error *err) {
    end->open = true;

    while (end->entered < end->schema->adapter_count) {
        const ash_adapter *adapter = adapter_at(end, end->entered);
        void *state = NULL;
        if (adapter->state_size > 0) {
            state = ash_obtain(end->schema->allocator, adapter->state_size, 1);
            if (!state) {
                return ash_no_memory(err);
            }
        }

        ash__channel *channel = &end->channels[end->entered];
        *channel = (ash__channel){
            {end->schema->world, member, adapter->user, state, on_server, false},
            end,
            end->entered++,
            end->to_wire,
            end->from_wire,
        };
        if (adapter->enter) {
            ASH_TRY(ash__check_hook(adapter, adapter->enter(&channel->shown, err), err));
        }
    }
    return ASH_OK;
}

void ash__end_release(ash__end *end) {
    end->open = false;

    for (; end->entered > 0; end->entered--) {
        const ash_adapter *adapter = adapter_at(end, end->entered - 1);
        ash_channel *channel = &end->channels[end->entered - 1].shown;
        if (adapter->leave) {
            adapter->leave(channel);
        }
        ash_release(end->schema->allocator, channel->state, adapter->state_size, 1);
    }

    ash_bytes_release(&end->draft);
    ash__connection_release(&end->connection);
}

ash_status ash__end_hear_adapted(ash__end *end, const unsigned char *data, size_t size,
                                 ash_error *err) {
    const uint32_t index = (uint32_t)data[0] - ASH__ADAPTED;
    if (index >= end->entered || !adapter_at(end, index)->receive) {
        return ash_fail(err, ASH_BAD_DATA, "a message of kind %u was not expected",
                        (unsigned)data[0]);
    }

    const ash_adapter *adapter = adapter_at(end, index);
    return ash__check_hook(
        adapter, adapter->receive(&end->channels[index].shown, data + 1, size - 1, err), err);
}

ash_channel *ash__end_channel(ash__end *end, const char *adapter) {
    for (uint32_t i = 0; i < end->entered; i++) {
        if (strcmp(adapter_at(end, i)->name, adapter) == 0) {
            return &end->channels[i].shown;
        }
    }
    return NULL;
}

uint64_t ash__view_hash(const ash__schema *schema, ash__translator ids,
                        const ash__channel *channels, uint32_t channel_count) {
    const ash_member nobody = {0};
    uint64_t hash = ash__mix(ash__schema_hash(schema, ids) + 1);

    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &schema->protocol.adapters[i];
        const ash__channel whole = {
            {schema->world, &nobody, adapter->user, NULL, true, false}, NULL, i, ids, ids};

        if (adapter->hash) {
            hash = ash__mix(hash +
                            adapter->hash(i < channel_count ? &channels[i].shown : &whole.shown));
        }
    }
    return hash;
}

uint64_t ash__end_hash(const ash__end *end) {
    return end->schema ? ash__view_hash(end->schema, end->to_wire, end->channels, end->entered) : 0;
}

/* ---- Channels ---- */

ash_status ash_channel_send(ash_channel *channel, ash_delivery delivery, const void *data,
                            size_t size, ash_error *err) {
    if (!channel || !((ash__channel *)channel)->end->open) {
        return ash_fail(err, ASH_INVALID, "only a client that is playing has channels");
    }

    const size_t reliable = channel->on_server ? ASH_MAX_SERVER_MESSAGE : ASH_MAX_CLIENT_MESSAGE;
    const size_t most = delivery == ASH_RELIABLE ? reliable : ASH_MAX_UNRELIABLE;
    if (size > most) {
        return ash_fail(err, ASH_LIMIT, "a message of %lu bytes is past the limit of %lu",
                        (unsigned long)size, (unsigned long)most);
    }

    const ash__channel *whole = (ash__channel *)channel;
    (void)ash__end_begin(whole->end, ASH__ADAPTED + whole->adapter);
    ash__put(&whole->end->draft, data, size);
    return ash__end_send(whole->end, delivery, err);
}

uint64_t ash_channel_entity_id(const ash_channel *channel, ash_entity entity) {
    const ash__channel *whole = (const ash__channel *)channel;
    return whole && entity.bits ? whole->to_wire.translate(whole->to_wire.user, entity.bits) : 0;
}

ash_entity ash_channel_entity(const ash_channel *channel, uint64_t id) {
    const ash__channel *whole = (const ash__channel *)channel;
    return (ash_entity){whole && id ? whole->from_wire.translate(whole->from_wire.user, id) : 0};
}
