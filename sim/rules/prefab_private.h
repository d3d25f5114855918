/* prefab_private.h: a scene's own descriptors, kept in the world so that a graph can spawn them. */
#ifndef ASH_PREFAB_PRIVATE_H
#define ASH_PREFAB_PRIVATE_H

#include "ecs/module.h"

extern const ash_module ash__prefab_module;

/* Keeps the values under a name, for as long as `holder` lives. `user` is the graph that named it.
 * Any assets among the values are for the caller to keep. */
ash_status ash__prefab_add(ash_world *world, ash_entity holder, const char *name, ash_asset user,
                           ash_values values, ash_error *err);

/* Returns the prefab of that name, the user's own before any other, or null. */
ash_asset ash__prefab_find(ash_world *world, const char *name, ash_asset user);

/* Gives its values, which are good until the next call. */
ash_status ash__prefab_values(ash_world *world, ash_asset prefab, ash_values *values,
                              ash_error *err);

#endif
