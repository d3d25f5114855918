/* drivers.h: lets players bring machines of their own to a mission. */
#ifndef ASH_NET_SIM_DRIVERS_H
#define ASH_NET_SIM_DRIVERS_H

#include "../adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_MODEL_FILE = 4 << 20, ASH_MAX_MODEL_SIDE = 256 };

/* Only a server reads these. 0 means the default. */
typedef struct ash_model_limits {
    uint32_t max_blocks; /* In one model. 40,000. */
    uint64_t max_bytes;  /* Of memory for all uploaded blueprints that the world holds. 256 MiB. */
} ash_model_limits;

/* A client's `upload` is a .vox file, which becomes its player's ash_driver_model. A model that is
 * past a limit is refused before its blocks get any memory. `limits` may be NULL, and otherwise
 * outlives the server. List this after the players adapter. */
ash_adapter ash_drivers_adapter(const ash_model_limits *limits);

#ifdef __cplusplus
}
#endif

#endif
