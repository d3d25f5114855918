/* install_private.h: the steps of a module's install, each harmless to repeat. So a second install
 * does nothing, and one that ran out of memory can be tried again. */
#ifndef ASH_INSTALL_PRIVATE_H
#define ASH_INSTALL_PRIVATE_H

#include "ecs/support.h"

/* Registers the components that follow `err`. */
#define ash__register_all(world, err, ...)                                                         \
    ash_register_all(world, (const ash_component *const[]){__VA_ARGS__},                           \
                     ASH_COUNT_OF(((const ash_component *const[]){__VA_ARGS__})), err)

static inline const ash_system_desc *ash__system_find(const ash_world *world, const char *name) {
    for (uint32_t i = 0; ash_system_at(world, i); i++) {
        if (strcmp(ash_system_at(world, i)->name, name) == 0) {
            return ash_system_at(world, i);
        }
    }
    return NULL;
}

static inline ash_status ash__system_ensure(ash_world *world, const ash_system_desc *desc,
                                            ash_error *err) {
    return ash__system_find(world, desc->name) ? ASH_OK : ash_system_add(world, desc, err);
}

/* Modules install each other, so settings that come late would otherwise be lost in silence. */
static inline ash_status ash__settings_too_late(const char *module, ash_error *err) {
    return ash_fail(err, ASH_INVALID,
                    "ash_%s_install was already called with other settings, perhaps by another "
                    "module: give it yours first",
                    module);
}

static inline ash_status ash__query_ensure(ash_world *world, const ash_query_desc *desc,
                                           ash_query *query, ash_error *err) {
    ash_error cause = {0};
    if (!query->bits) {
        *query = ash_query_create(world, desc, &cause);
    }
    return query->bits ? ASH_OK : ash_fail(err, cause.status, "%s", cause.message);
}

#endif
