/* fault.h: one entity's tree, script or task fails alone, and the host is told.
 *
 *     static void log_fault(void *user, const ash_fault *fault) {
 *         fprintf(user, "%s of %s: %s\n", fault->part, fault->name, fault->message);
 *     }
 *
 *     ash_faults_install(world, &(ash_faults_desc){.on_fault = log_fault, .user = log}, &err);
 *
 * A fault stops the part that met it, and the tick goes on. It happens on the same tick on every
 * peer. With no `on_fault`, each is printed on standard error.
 */
#ifndef ASH_FAULT_H
#define ASH_FAULT_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An event on the world's bus. Subscribe with `all_fates` to hear of one that a rollback undid.
 * It is not state, since its message holds the paths of files. */
typedef struct ash_fault {
    uint64_t tick;
    ash_entity entity;
    uint32_t status;             /* An ash_status. */
    char part[16];               /* What failed, such as "tree", "script" or "task". */
    char name[ASH_MAX_NAME + 1]; /* The entity's ash_name, or else "index:generation". */
    char message[380];           /* As in ash_error. */
} ash_fault;
ASH_DECLARE(ash_fault);

/* The sparse component of an entity that has had a fault. A tree or a script that a fault has
 * stopped starts afresh once this is removed. */
typedef struct ash_faulted {
    uint64_t tick; /* Of its latest fault. */
} ash_faulted;
ASH_DECLARE(ash_faulted);

typedef struct ash_faults_desc {
    /* Called after the fault's tick, once however often that tick is run. */
    void (*on_fault)(void *user, const ash_fault *fault);
    void *user;
} ash_faults_desc;

/* The modules that can fault call this for you, with NULL. A `desc` replaces any earlier one. */
ash_status ash_faults_install(ash_world *world, const ash_faults_desc *desc, ash_error *err);
extern const ash_module ash_faults_module;

/* From a system, a listener or a parallel piece: marks the entity and emits its fault. Queued.
 * ASH_NO_MEMORY fails the whole tick instead, because other peers would not meet it; so does any
 * fault in a world without this module. */
void ash_fault_report(ash_world *world, ash_entity entity, const char *part,
                      const ash_error *cause);

/* Returns the fault as ash_fault_report would emit it now. */
ash_fault ash_fault_make(const ash_world *world, ash_entity entity, const char *part,
                         const ash_error *cause);

/* Prints the fault as one line on standard error. `user` is not used. */
void ash_fault_print(void *user, const ash_fault *fault);

#ifdef __cplusplus
}
#endif

#endif
