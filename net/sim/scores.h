/* scores.h: replicates a scoreboard's values.
 *
 *     ash_scoreboard_install(world, &categories, &err);    // The same at both ends.
 *     const ash_protocol protocol = {.adapters = {ash_scores_adapter()}};
 *
 * The rows are ordinary replicated entities, and this adapter fills in their scores. A client reads
 * its scoreboard with the same calls as the server. Without the adapter, ash_server_step fails as
 * soon as it would replicate a row.
 */
#ifndef ASH_NET_SCORES_H
#define ASH_NET_SCORES_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the adapter named "scores". It sends the values that have changed, at most once in a
 * second of game time and once more when the match ends. A client that has just joined is sent all
 * of them. A client with other categories than the server's is closed. */
ash_adapter ash_scores_adapter(void);

#ifdef __cplusplus
}
#endif

#endif
