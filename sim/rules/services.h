/* services.h: host objects that bakers and script units ask for by name.
 *
 *     ash_service_add(world, "audio", &mixer, &err);
 *     Mixer *found = ash_service_find(world, "audio", &err);
 *
 * Services are set-up, like systems: they are never hashed or saved, and a world that loads a save
 * adds them again. What a service tells the simulation must be the same on every peer.
 */
#ifndef ASH_SERVICES_H
#define ASH_SERVICES_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Copies the name, of at most ASH_MAX_NAME bytes. The service is not NULL, and must outlive the
 * world. Adding it twice is harmless, and another service of the same name is ASH_INVALID. */
ash_status ash_service_add(ash_world *world, const char *name, void *service, ash_error *err);

/* Returns the service, or NULL with the nearest name in `err`. */
void *ash_service_find(const ash_world *world, const char *name, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
