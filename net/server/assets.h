/* assets.h: the transfer of assets to one client. */
#ifndef ASH_NET_SERVER_ASSETS_H
#define ASH_NET_SERVER_ASSETS_H

#include "net/common/endpoint.h"
#include "net/common/record.h"

typedef struct ash__asset_sender {
    ash__endpoint *endpoint;
    ash__map transfers; /* By asset. */
    bool is_blocked;    /* The client lacks an asset of the record that was last prepared. */

    /* The assets that are offered before any entity is sent count toward the initial sync. */
    bool has_sent_entities;
    uint32_t unanswered;
    uint64_t arrive_at; /* The position in the reliable stream just after the last of them. */
} ash__asset_sender;

/* Offers the asset, unless it has been offered or the world lacks it. */
ash_status ash__assets_offer(ash__asset_sender *sender, ash_asset asset, ash_error *err);

/* Offers the assets in the parts of the record that are newer than `since`. Sets `is_blocked`. */
ash_status ash__assets_prepare(ash__asset_sender *sender, const ash__entity_record *record,
                               uint32_t since, ash_error *err);
ash_status ash__assets_receive_answer(ash__asset_sender *sender, ash_bit_reader *reader,
                                      ash_error *err);

/* True once the client has the assets of the initial sync. */
bool ash__assets_have_arrived(const ash__asset_sender *sender);

#endif
