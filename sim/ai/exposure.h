/* exposure.h: asks "is this position in sight of the enemy team?" as a request, which a script or a
 * behaviour tree can wait for. For an immediate answer, call ash_fog_exposed.
 *
 *     ash_exposure_install(world, NULL, NULL);
 *     ash_entity request = ash_request_raise(world, scout, ash_exposure,
 *                                            {.position = {12, 30, 0}, .team = 1});
 *     ash_step(world, NULL);
 *     if (ash_request_poll(world, request) == ASH_REQUEST_DONE) {
 *         bool safe = !ash_get(world, request, ash_exposure)->in_sight;
 *         ash_request_cancel(world, request);
 *     }
 *
 * "exposure.answer" runs in ASH_CLEANUP, after "fog.update", and answers every pending request. In
 * a world with terrain it reads the fog of war. In one without, a position is in sight when it lies
 * within the ash_sight radius of an enemy.
 */
#ifndef ASH_EXPOSURE_H
#define ASH_EXPOSURE_H

#include "../../ecs/module.h"
#include "../base/requests.h"
#include "fog.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_exposure {
    ash_vec3 position;
    uint32_t team; /* The team that asks. */
    bool in_sight; /* The answer: some team hostile to it sees the position. */
} ash_exposure;
ASH_DECLARE(ash_exposure);

/* There are no settings yet: pass NULL. */
typedef struct ash_exposure_desc ash_exposure_desc;

/* Installs the module, along with fog and requests. Installing again changes nothing. */
ash_status ash_exposure_install(ash_world *world, const ash_exposure_desc *desc, ash_error *err);
extern const ash_module ash_exposure_module;

#ifdef __cplusplus
}
#endif

#endif
