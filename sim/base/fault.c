/* fault.c: a fault is a mark in the world, which is hashed, and an event, which is not. */
#include "sim/base/fault.h"

#include "sim/base/name.h"

#include <stdio.h>

ASH_COMPONENT(ash_fault, 0, ASH_FIELD(ash_fault, tick), ASH_FIELD(ash_fault, entity),
              ASH_FIELD(ash_fault, status), ASH_FIELD(ash_fault, part), ASH_FIELD(ash_fault, name),
              ASH_FIELD(ash_fault, message));
ASH_COMPONENT(ash_faulted, ASH_SPARSE, ASH_FIELD(ash_faulted, tick));

void ash_fault_print(void *user, const ash_fault *fault) {
    (void)user;
    (void)fprintf(stderr, "ashlar: tick %llu: the %s of entity \"%s\" failed: %s\n",
                  (unsigned long long)fault->tick, fault->part, fault->name, fault->message);
}

static void tell_host(void *user, const ash_event *event) {
    const ash_faults_desc *host = user;
    (host->on_fault ? host->on_fault : ash_fault_print)(host->user, event->value);
}

static ash_status subscribe(ash_world *world, void *host, ash_error *err) {
    const ash_subscription faults = {.type = ASH_ID(ash_fault), .handle = tell_host, .user = host};
    return ash_subscribe(ash_world_bus(world), &faults) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

const ash_module ash_faults_module = {
    .name = "faults",
    .size = sizeof(ash_faults_desc),
    .components = ASH_COMPONENTS(ash_faulted),
    .setup = subscribe,
};

/* The handler is not a setting of the module: it changes no result, and so may come at any time. */
ash_status ash_faults_install(ash_world *world, const ash_faults_desc *desc, ash_error *err) {
    ASH_TRY(ash_install(world, &ash_faults_module, NULL, err));
    if (desc) {
        *(ash_faults_desc *)ash_module_get(world, &ash_faults_module) = *desc;
    }
    return ASH_OK;
}

/* A host's cause or a saved name may hold any bytes, and these go to a terminal. */
static void copy_printable(char *to, size_t size, const char *from) {
    ash_error printable;
    ash_error_set(&printable, ASH_OK, "%.*s", (int)size - 1, from);
    memcpy(to, printable.message, strlen(printable.message) + 1);
}

ash_fault ash_fault_make(const ash_world *world, ash_entity entity, const char *part,
                         const ash_error *cause) {
    ash_fault fault = {.tick = ash_tick(world), .entity = entity, .status = cause->status};
    copy_printable(fault.part, sizeof fault.part, part);
    copy_printable(fault.message, sizeof fault.message, cause->message);

    const ash_name *name = ash_get(world, entity, ash_name);
    if (name && name->text[0] != '\0') {
        copy_printable(fault.name, sizeof fault.name, name->text);
    } else {
        (void)snprintf(fault.name, sizeof fault.name, "%lu:%lu",
                       (unsigned long)(entity.bits & UINT32_MAX),
                       (unsigned long)(entity.bits >> 32));
    }
    return fault;
}

void ash_fault_report(ash_world *world, ash_entity entity, const char *part,
                      const ash_error *cause) {
    /* Other peers would not run out of memory, and without the module nobody would hear of it. */
    if (cause->status == ASH_NO_MEMORY || !ash_module_get(world, &ash_faults_module)) {
        ash_fail_tick(world, cause);
        return;
    }

    const ash_fault fault = ash_fault_make(world, entity, part, cause);
    if (ash_set(world, entity, ash_faulted, {fault.tick}) == ASH_NO_MEMORY) {
        (void)ash_require(world, ASH_NO_MEMORY);
    }
    (void)ash_emit(world, ash_fault, fault);
}
