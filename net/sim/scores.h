/* scores.h: the score message, which carries a scoreboard's values.
 *
 *     ash_scoreboard_install(world, &categories, &err);    // the same at both ends
 *     const ash_protocol protocol = {.adapters = {ash_scores_adapter()}};
 *
 * It goes at most once in a second of game time, and once more when the match ends. It holds only
 * the values that changed, or everything for a client that has just joined. The rows themselves are
 * replicated entities, so the client reads its scoreboard with the same calls as the server.
 */
#ifndef ASH_NET_SCORES_H
#define ASH_NET_SCORES_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

ash_adapter ash_scores_adapter(void);

#ifdef __cplusplus
}
#endif

#endif
