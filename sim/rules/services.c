/* services.c: a world's registry of host objects, which owns the copies of their names. */
#include "sim/rules/services.h"

#include "ecs/support.h"

static void destroy(ash_world *world, void *self) {
    ash_registry *services = self;

    for (uint32_t i = 0; i < services->count; i++) {
        ash__release_text(ash_world_allocator(world), services->items[i].name);
    }
    ash_registry_release(ash_world_allocator(world), services);
}

static const ash_extension extension = {
    .name = "services", .size = sizeof(ash_registry), .destroy = destroy};

ash_status ash_service_add(ash_world *world, const char *name, void *service, ash_error *err) {
    if (!name || !name[0] || strlen(name) > ASH_MAX_NAME || !service) {
        return ash_fail(err, ASH_INVALID, "a service needs an object, and a name of 1 to %d bytes",
                        ASH_MAX_NAME);
    }
    if (ash_service_find(world, name, NULL) == service) {
        return ASH_OK;
    }

    const ash_allocator *allocator = ash_world_allocator(world);
    ash_registry *services = ash_extension_add(world, &extension);
    const char *copy = services ? ash__copy_text(allocator, name) : NULL;
    const ash_status status =
        copy ? ash_registry_add(allocator, services, copy, service, "service", err)
             : ash_no_memory(err);

    if (status != ASH_OK) {
        ash__release_text(allocator, copy);
    }
    return status;
}

void *ash_service_find(const ash_world *world, const char *name, ash_error *err) {
    static const ash_registry none = {0};
    const ash_registry *services = ash_extension_get(world, &extension);
    return ash_registry_find(services ? services : &none, name, "service", err);
}
