/* assets.c: gets assets to a client ahead of the entities that refer to them. The server offers
 * an id once, and sends the bytes only if the client answers that it lacks them. */
#include "net/server/assets.h"

typedef struct asset_transfer {
    bool early; /* Offered before any entity was sent, and so part of the initial sync. */
    bool answered;
    uint64_t arrives_at; /* The position in the reliable stream just after its bytes. */
} asset_transfer;

/* Only the id is offered, because a client often has the asset already and the bytes may be
 * large. */
static ash_status offer(ash__asset_sender *sender, ash_asset asset, ash_error *err) {
    const ash_allocator *allocator = &sender->endpoint->arena.allocator;
    asset_transfer *transfer = ash_obtain(allocator, 1, sizeof *transfer);
    if (!transfer || !ash__map_put(allocator, &sender->transfers, asset.bits, transfer)) {
        return ash_no_memory(err);
    }

    ash_bit_writer writer = ash__endpoint_begin(sender->endpoint, ASH__OFFER);
    ash_put_bits(&writer, asset.bits, 64);
    transfer->early = !sender->has_sent_entities;
    sender->unanswered += transfer->early;
    ash__endpoint_await(sender->endpoint);
    return ash__endpoint_send(sender->endpoint, ASH_RELIABLE, err);
}

/* An asset blocks its entities until its bytes are acknowledged, not merely sent, because updates
 * are unreliable and would overtake the stream. */
ash_status ash__assets_offer(ash__asset_sender *sender, ash_asset asset, ash_error *err) {
    const asset_transfer *transfer = ash__map_get(&sender->transfers, asset.bits);
    if (transfer) {
        sender->is_blocked |=
            !transfer->answered ||
            sender->endpoint->connection.send_stream.delivered < transfer->arrives_at;
        return ASH_OK;
    }

    /* An id that names no asset is sent as it is, with nothing to wait for. */
    if (!asset.bits || !ash_asset_source(sender->endpoint->schema->world, asset)) {
        return ASH_OK;
    }
    sender->is_blocked = true;
    return offer(sender, asset, err);
}

static ash_status offer_handle(void *sender, uint64_t bits, ash_error *err) {
    return ash__assets_offer(sender, (ash_asset){bits}, err);
}

ash_status ash__assets_prepare(ash__asset_sender *sender, const ash__entity_record *record,
                               uint32_t since, ash_error *err) {
    const ash__handle_visitor visitor = {ASH_ASSET, offer_handle, sender};
    sender->is_blocked = false;
    return ash__record_visit(sender->endpoint->schema, record, since, &visitor, err);
}

static ash_status send_asset(ash__asset_sender *sender, ash_asset asset,
                             const ash_asset_desc *source, ash_error *err) {
    ash_bit_writer writer = ash__endpoint_begin(sender->endpoint, ASH__ASSET);
    ash_put_bits(&writer, asset.bits, 64);
    ash_put_text(&writer, source->kind->name);
    ash_put_number(&writer, source->options_size, 4);
    ash__put(writer.bytes, source->options, source->options_size);
    ash__put(writer.bytes, source->data, source->size);

    if (writer.bytes->size > ASH_MAX_SERVER_MESSAGE) {
        return ash_fail(err, ASH_LIMIT, "an asset of %lu bytes is past the %d that can travel",
                        (unsigned long)source->size, ASH_MAX_SERVER_MESSAGE);
    }

    /* The endpoint's buffer would otherwise stay as large as the largest asset. */
    const ash_status status = ash__endpoint_send(sender->endpoint, ASH_RELIABLE, err);
    ash_bytes_release(writer.bytes);
    return status;
}

/* Each offer takes one answer, so a client cannot make the server send an asset over and over. */
ash_status ash__assets_receive_answer(ash__asset_sender *sender, ash_bit_reader *reader,
                                      ash_error *err) {
    const ash_asset asset = {ash_take_bits(reader, 64)};
    const bool wanted = ash__take_flag(reader);
    ASH_TRY(ash__check_message(reader, err));

    asset_transfer *transfer = ash__map_get(&sender->transfers, asset.bits);
    if (!transfer || transfer->answered) {
        return ash_fail(err, ASH_BAD_DATA, "an answer came for an asset that was not on offer");
    }
    sender->unanswered -= transfer->early;
    sender->endpoint->waiting_ns = 0;

    const ash_asset_desc *source = ash_asset_source(sender->endpoint->schema->world, asset);
    if (wanted && !source) {
        /* It has been compacted away. Should it come back, it is offered again. */
        ash__map_remove(&sender->transfers, asset.bits);
        ash_release(&sender->endpoint->arena.allocator, transfer, 1, sizeof *transfer);
        return ASH_OK;
    }

    transfer->answered = true;
    if (wanted) {
        ASH_TRY(send_asset(sender, asset, source, err));
        transfer->arrives_at = ash__send_stream_end(&sender->endpoint->connection.send_stream);
        sender->arrive_at = transfer->early ? transfer->arrives_at : sender->arrive_at;
    }
    return ASH_OK;
}

bool ash__assets_have_arrived(const ash__asset_sender *sender) {
    return sender->unanswered == 0 &&
           sender->endpoint->connection.send_stream.delivered >= sender->arrive_at;
}
