/* services.c: a world's list of named host objects. */
#include "sim/rules/services.h"

#include "ecs/support.h"

typedef struct named_service {
    char name[ASH_MAX_NAME + 1];
    void *service;
} named_service;

typedef ASH_LIST(named_service) service_list;

static void destroy_services(ash_world *world, void *self) {
    service_list *services = self;
    ash_list_release(ash_world_allocator(world), services);
}

static const ash_extension services_extension = {
    .name = "services", .size = sizeof(service_list), .destroy = destroy_services};

ash_status ash_service_add(ash_world *world, const char *name, void *service, ash_error *err) {
    if (!name || !name[0] || strlen(name) > ASH_MAX_NAME || !service) {
        return ash_fail(err, ASH_INVALID, "a service needs an object, and a name of 1 to %d bytes",
                        ASH_MAX_NAME);
    }

    const void *existing = ash_service_find(world, name, NULL);
    if (existing) {
        return existing == service
                   ? ASH_OK
                   : ash_fail(err, ASH_INVALID, "there is already a service \"%s\"", name);
    }

    named_service added = {.service = service};
    memcpy(added.name, name, strlen(name) + 1);

    service_list *services = ash_extension_add(world, &services_extension);
    if (!services || !ash_list_push(ash_world_allocator(world), services, added)) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

void *ash_service_find(const ash_world *world, const char *name, ash_error *err) {
    const service_list *services = ash_extension_get(world, &services_extension);
    const uint32_t count = services ? services->count : 0;

    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(services->items[i].name, name) == 0) {
            return services->items[i].service;
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; err && i < count; i++) {
        ash__nearest_offer(&nearest, services->items[i].name);
    }
    ash_error_set(err, ASH_NOT_FOUND, "the host has added no service \"%s\"%s", name,
                  ash__nearest_hint(&nearest));
    return NULL;
}
