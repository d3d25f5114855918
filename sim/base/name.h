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

/* UTF-8. Names need not be unique. Replicated. */
typedef struct ash_name {
    char text[ASH_MAX_NAME + 1];
} ash_name;
ASH_DECLARE(ash_name);

/* There are no settings yet: pass NULL. */
typedef struct ash_name_desc ash_name_desc;

/* Installing again changes nothing. */
ash_status ash_name_install(ash_world *world, const ash_name_desc *desc, ash_error *err);
extern const ash_module ash_name_module;

/* Copies as many whole characters as fit, with '?' for control characters and broken UTF-8. */
ash_name ash_name_make(const char *text);

/* Returns the first entity of that name in query order, inactive ones included, or null with the
 * nearest name in `err`. It looks at every name, so keep the handle. */
ash_entity ash_name_find(ash_world *world, const char *text, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
