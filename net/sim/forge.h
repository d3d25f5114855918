/* forge.h: carries a forge's orders and replies as reliable messages.
 *
 *     ash_forge_link link = {.forge = forge, .account = account_of, .now = seconds}; // Server.
 *
 *     ash_forge_link link = {0};                                                     // Client.
 *     link.client = ash_forge_client_create(
 *         &(ash_forge_client_desc){.send = ash_forge_link_sink(&link)}, &err);
 *
 *     const ash_protocol protocol = {.adapters = {ash_forge_adapter(&link)}};        // Both.
 *
 * While it is playing, the client calls ash_forge_client_refresh once a frame. The forge client
 * may outlive the connection: on the next one, an unanswered order goes again under its old id.
 */
#ifndef ASH_NET_SIM_FORGE_H
#define ASH_NET_SIM_FORGE_H

#include "../../sim/rules/forge.h"
#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One end's settings. It must stay where it is while a server or a client uses it. */
typedef struct ash_forge_link {
    /* On the server, all three. A name proves nothing, so `account` is where the host
     * decides who a client is: with tokens, by `member->identity.client_id`. It returns false for
     * one with no account, who is then dropped. */
    ash_forge *forge;
    bool (*account)(void *user, const ash_member *member, uint64_t *account);
    uint64_t (*now)(void *user); /* In seconds. */
    void *user;

    /* On a client. */
    ash_forge_client *client;
    ash_channel *channel; /* Set by the adapter while the client is playing. */
} ash_forge_link;

/* Returns the adapter named "forge". The server answers as it polls, and so waits there for the
 * ledger. A malformed request, or a failure of the ledger, drops that client. */
ash_adapter ash_forge_adapter(ash_forge_link *link);

/* Returns the sink for a client's ash_forge_client_desc. It fails while there is no connection. */
ash_sink ash_forge_link_sink(ash_forge_link *link);

#ifdef __cplusplus
}
#endif

#endif
