/* forge.h: carries a client's crafting orders to the server's forge, and the replies back.
 *
 *     ash_forge_link link = {.forge = forge, .account = account_of, .now = seconds}; // Server.
 *
 *     ash_forge_link link = {0};                                                     // Client.
 *     link.client = ash_forge_client_create(
 *         &(ash_forge_client_desc){.send = ash_forge_link_sink(&link)}, &err);
 *
 *     const ash_protocol protocol = {.adapters = {ash_forge_adapter(&link)}};        // Both.
 *
 * While it is playing, the client should call ash_forge_client_refresh once a frame. The forge
 * client may outlive the connection. On the next one, it resends an unanswered order, and keeps
 * its id.
 */
#ifndef ASH_NET_SIM_FORGE_H
#define ASH_NET_SIM_FORGE_H

#include "../../sim/rules/forge.h"
#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One end's settings. It is not copied, so it must outlive the server or the client. */
typedef struct ash_forge_link {
    /* The server needs all three. `account` decides whose account a client uses. A name proves
     * nothing, so with connect tokens use `member->identity.client_id`. Return false for a client
     * that has no account, and the server drops it. */
    ash_forge *forge;
    bool (*account)(void *user, const ash_member *member, uint64_t *account);
    uint64_t (*now)(void *user); /* Returns the time in seconds. */
    void *user;

    /* On a client. */
    ash_forge_client *client;
    ash_channel *channel; /* Set by the adapter while the client is playing. */
} ash_forge_link;

/* Returns the adapter named "forge". The server answers orders inside ash_server_poll, so that
 * call waits for the ledger. A malformed request, or a failure of the ledger, drops that client. */
ash_adapter ash_forge_adapter(ash_forge_link *link);

/* Returns the sink for ash_forge_client_desc.send. Writing to it fails while not connected. */
ash_sink ash_forge_link_sink(ash_forge_link *link);

#ifdef __cplusplus
}
#endif

#endif
