/* name.h: a name for an entity, for scenes, scripts and the inspector.
 *
 *     ash_name_install(world, NULL, NULL);
 *     ash_entity gate = ash_spawn_with(world, ASH_VALUE(ash_name, {"north gate"}));
 *     ash_entity found = ash_name_find(world, "north gate", NULL);
 */
#ifndef ASH_NAME_H
#define ASH_NAME_H

#include "../../ecs/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The entity's name in UTF-8. Names need not be unique. Replicated. */
typedef struct ash_name {
    char text[ASH_MAX_NAME + 1];
} ash_name;
ASH_DECLARE(ash_name);

/* This module has no settings, so pass NULL. */
typedef struct ash_name_desc ash_name_desc;

/* Installs the module. Installing it again does nothing. */
ash_status ash_name_install(ash_world *world, const ash_name_desc *desc, ash_error *err);
extern const ash_module ash_name_module;

/* Makes a name from untrusted text. It copies as many whole characters as fit, and replaces control
 * characters and invalid UTF-8 with '?'. */
ash_name ash_name_make(const char *text);

/* Returns the first entity with that name in query order, even if it is inactive. If there is none,
 * it returns a null handle and `err` suggests the closest name. It searches every name, so keep the
 * handle instead of calling it on every tick. */
ash_entity ash_name_find(ash_world *world, const char *text, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
