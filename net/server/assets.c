/* gifts.c: gets assets to a client ahead of the entities that name them. The server offers an id,
 * once, and sends the bytes only if the client answers that it lacks them. */
#include "net/server/state.h"

static ash_status offer(ash__feed *feed, ash_asset asset, ash_error *err) {
    const ash_allocator *allocator = feed->mirror->schema.allocator;
    ash__gift *gift = ash_obtain(allocator, 1, sizeof *gift);
    if (!gift || !ash__map_put(allocator, &feed->gifts, asset.bits, gift)) {
        ash_release(allocator, gift, 1, sizeof *gift);
        return ash_no_memory(err);
    }

    ash_bit_writer writer = ash__end_begin(feed->end, ASH__OFFER);
    ash_put_bits(&writer, asset.bits, 64);
    gift->early = feed->first_look == 0;
    feed->unanswered_gifts += gift->early;
    ash__feed_await(feed);
    return ash__end_send(feed->end, ASH_RELIABLE, err);
}

static ash_status prepare_asset(ash__feed *feed, ash_asset asset, bool *ready, ash_error *err) {
    const ash__gift *gift = asset.bits ? ash__map_get(&feed->gifts, asset.bits) : NULL;
    if (gift) {
        *ready &= gift->answered && feed->end->connection.outflow.delivered >= gift->arrives_at;
        return ASH_OK;
    }

    /* An id that names nothing travels as it is. */
    if (!asset.bits || !ash_asset_source(feed->mirror->schema.world, asset)) {
        return ASH_OK;
    }
    *ready = false;
    return offer(feed, asset, err);
}

ash_status ash_channel_offer(ash_channel *channel, ash_asset asset, ash_error *err) {
    const ash__end *end = channel ? ((ash__channel *)channel)->end : NULL;
    if (!end || !end->open || !channel->on_server) {
        return ash_fail(err, ASH_INVALID,
                        "only a server offers assets, to a client that is playing");
    }

    ash__peer *peer = end->connection.desc.user;
    bool ready = true;
    return prepare_asset(&peer->feed, asset, &ready, err);
}

static ash_status prepare_image(ash__feed *feed, const ash_component *type,
                                const unsigned char *image, bool *ready, ash_error *err) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];

        for (size_t at = 0; field->type == ASH_ASSET && at < field->size; at += sizeof(ash_asset)) {
            ash_asset asset;
            memcpy(&asset, image + field->offset + at, sizeof asset);
            ASH_TRY(prepare_asset(feed, asset, ready, err));
        }
    }
    return ASH_OK;
}

ash_status ash__gifts_prepare(ash__feed *feed, const ash__record *record, uint32_t since,
                              bool *ready, ash_error *err) {
    for (uint32_t i = 0; i < record->parts.count; i++) {
        const ash__part *part = &record->parts.items[i];
        const ash__kind *kind = &feed->mirror->schema.kinds.items[part->kind];
        if (!kind->names_assets || part->version <= since) {
            continue;
        }

        for (size_t element = 0; element < part->count; element++) {
            ASH_TRY(prepare_image(feed, kind->component,
                                  part->images + element * kind->component->size, ready, err));
        }
    }
    return ASH_OK;
}

static ash_status give(ash__feed *feed, ash_asset asset, const ash_asset_desc *source,
                       ash_error *err) {
    ash_bit_writer writer = ash__end_begin(feed->end, ASH__ASSET);
    ash_put_bits(&writer, asset.bits, 64);
    ash_put_text(&writer, source->kind->name);
    ash_put_number(&writer, source->options_size, 4);
    ash__put(writer.bytes, source->options, source->options_size);
    ash__put(writer.bytes, source->data, source->size);

    if (writer.bytes->size > ASH_MAX_SERVER_MESSAGE) {
        return ash_fail(err, ASH_LIMIT, "an asset of %lu bytes is past the %d that can travel",
                        (unsigned long)source->size, ASH_MAX_SERVER_MESSAGE);
    }

    /* The draft would otherwise stay as large as the largest asset. */
    const ash_status status = ash__end_send(feed->end, ASH_RELIABLE, err);
    ash_bytes_release(writer.bytes);
    return status;
}

ash_status ash__gifts_hear_answer(ash__feed *feed, ash_bit_reader *reader, ash_error *err) {
    const ash_asset asset = {ash_take_bits(reader, 64)};
    const bool wanted = ash__take_flag(reader);
    ASH_TRY(ash__check_message(reader, err));

    ash__gift *gift = asset.bits ? ash__map_get(&feed->gifts, asset.bits) : NULL;
    if (!gift || gift->answered) {
        return ash_fail(err, ASH_BAD_DATA, "an answer came for an asset that was not on offer");
    }
    feed->unanswered_gifts -= gift->early;
    feed->waiting_ns = 0;

    const ash_asset_desc *source = ash_asset_source(feed->mirror->schema.world, asset);
    if (wanted && !source) {
        /* It has been compacted away. Should it come back, it is offered again. */
        ash__map_remove(&feed->gifts, asset.bits);
        ash_release(feed->mirror->schema.allocator, gift, 1, sizeof *gift);
        return ASH_OK;
    }

    gift->answered = true;
    if (wanted) {
        ASH_TRY(give(feed, asset, source, err));
        gift->arrives_at = ash__outflow_end(&feed->end->connection.outflow);
        feed->gifts_arrive_at = gift->early ? gift->arrives_at : feed->gifts_arrive_at;
    }
    return ASH_OK;
}

bool ash__gifts_have_arrived(const ash__feed *feed) {
    return feed->unanswered_gifts == 0 &&
           feed->end->connection.outflow.delivered >= feed->gifts_arrive_at;
}

void ash__gifts_release(ash__feed *feed) {
    const ash_allocator *allocator = feed->mirror->schema.allocator;
    for (uint32_t i = 0; i < feed->gifts.capacity; i++) {
        if (feed->gifts.slots[i].key != 0) {
            ash_release(allocator, feed->gifts.slots[i].value, 1, sizeof(ash__gift));
        }
    }
    ash__map_release(allocator, &feed->gifts);
}
