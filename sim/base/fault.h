/* fault.h: reports an error in one entity's behaviour tree, script or task without failing the
 * tick.
 *
 *     static void log_fault(void *user, const ash_fault *fault) {
 *         fprintf(user, "%s of %s: %s\n", fault->part, fault->name, fault->message);
 *     }
 *
 *     ash_faults_install(world, &(ash_faults_desc){.on_fault = log_fault, .user = log}, &err);
 *
 * A fault stops only the part that ran into it, and it happens on the same tick on every peer. If
 * you set no `on_fault`, each fault is printed on standard error.
 */
#ifndef ASH_FAULT_H
#define ASH_FAULT_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The event that reports a fault on the world's bus. Subscribe with `all_fates` to learn when a
 * rollback undoes one. It is an event rather than state because its message may hold file paths,
 * which differ between peers. */
typedef struct ash_fault {
    uint64_t tick;
    ash_entity entity;
    uint32_t status;             /* An ash_status. */
    char part[16];               /* What failed, such as "tree", "script" or "task". */
    char name[ASH_MAX_NAME + 1]; /* The entity's ash_name, or else "index:generation". */
    char message[380];           /* Where and why, as in ash_error. */
} ash_fault;
ASH_DECLARE(ash_fault);

/* The sparse component that marks an entity that has had a fault. Remove it to restart the tree or
 * script that the fault stopped. */
typedef struct ash_faulted {
    uint64_t tick; /* The tick of its latest fault. */
} ash_faulted;
ASH_DECLARE(ash_faulted);

typedef struct ash_faults_desc {
    /* Called after the tick in which a fault occurred, and only once even if a rollback runs that
     * tick again. The fault is valid only during the call. */
    void (*on_fault)(void *user, const ash_fault *fault);
    void *user;
} ash_faults_desc;

/* Installs the module, and sets the handler unless `desc` is NULL. Modules that can fault install
 * it for you, so call this only to set or replace the handler, which you may do at any time. */
ash_status ash_faults_install(ash_world *world, const ash_faults_desc *desc, ash_error *err);
extern const ash_module ash_faults_module;

/* Reports a fault from a system, a listener or a parallel piece. It queues ash_faulted for the
 * entity and emits an ash_fault. It fails the whole tick instead if this module is not installed,
 * or if the cause is ASH_NO_MEMORY, which would not happen on the other peers. */
void ash_fault_report(ash_world *world, ash_entity entity, const char *part,
                      const ash_error *cause);

/* Returns the event that ash_fault_report would emit now, without emitting it or marking the
 * entity. */
ash_fault ash_fault_make(const ash_world *world, ash_entity entity, const char *part,
                         const ash_error *cause);

/* The default handler, which prints the fault as one line on standard error. It ignores `user`. */
void ash_fault_print(void *user, const ash_fault *fault);

#ifdef __cplusplus
}
#endif

#endif
