/* services.h: gives bakers and script units access to the host's own objects, by name.
 *
 *     ash_service_add(world, "audio", &mixer, &err);
 *     Mixer *found = ash_service_find(world, "audio", &err);
 *
 * A service is part of a world's set-up, as a system is. It is never hashed or saved, so add it
 * again before you load a save. Whatever a service tells the simulation must be the same on every
 * peer. */
#ifndef ASH_SERVICES_H
#define ASH_SERVICES_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a service. The name is copied, and has 1 to ASH_MAX_NAME bytes. The service is not copied,
 * so it must outlive the world. Adding it twice is harmless. A bad name, a NULL service or a
 * different service of the same name is ASH_INVALID. */
ash_status ash_service_add(ash_world *world, const char *name, void *service, ash_error *err);

/* Returns the service of that name. If there is none, returns NULL and suggests a name in `err`. */
void *ash_service_find(const ash_world *world, const char *name, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
