/* drivers.h: lets players bring their own machines to a mission, as .vox files.
 *
 *     const ash_protocol protocol = {.adapters = {
 *         ash_players_adapter(NULL), ash_machines_adapter(), ash_drivers_adapter(NULL)}};
 *     const ash_join_desc join = {.protocol = &protocol, .upload = vox, .upload_size = size};
 */
#ifndef ASH_NET_SIM_DRIVERS_H
#define ASH_NET_SIM_DRIVERS_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The most bytes in an uploaded file, and the most blocks along one side of its model. */
enum { ASH_MAX_MODEL_FILE = 4 << 20, ASH_MAX_MODEL_SIDE = 256 };

/* Only a server reads these. */
typedef struct ash_model_limits {
    uint32_t max_blocks; /* In one model. 0 means 40,000. */
    uint64_t max_bytes;  /* Memory for all uploaded blueprints in the world. 0 means 256 MiB. */
} ash_model_limits;

/* Returns the adapter named "drivers". It loads a client's upload as a blueprint, and submits that
 * as the player's ash_driver_model. A client whose model is past a limit is refused, and the blocks
 * are counted before any memory is allocated for them. `limits` may be NULL, and otherwise must
 * outlive the server. List this adapter after the players adapter. */
ash_adapter ash_drivers_adapter(const ash_model_limits *limits);

#ifdef __cplusplus
}
#endif

#endif
