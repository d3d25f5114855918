/* setup.h: a world's loaders and bakers, and what a loaded scene keeps in order to unload. */
#ifndef ASH_SCENE_SETUP_H
#define ASH_SCENE_SETUP_H

#include "sim/rules/scene.h"

/* ---- On the scene's own entity. Saves hold these. ---- */

/* A buffer: each baker that ran and has an undo. */
ASH_STRUCT(ash__scene_baked, (char, baker, ASH_MAX_NAME + 1), (ash_entity, entity),
           (uint64_t, memo));

/* A buffer: each resource that the scene set. What it held before is `size` bytes from `first` in
 * the buffer of bytes, field after field for each of `count` elements. */
ASH_STRUCT(ash__scene_resource, (char, component, ASH_MAX_NAME + 1), (uint32_t, first),
           (uint32_t, size), (uint32_t, count), (bool, existed));

ASH_STRUCT(ash__scene_byte, (uint8_t, value));

/* On a scene that set a resource which loaded scenes had set: one more than the highest rank among
 * those. A scene without it has rank 0. */
ASH_STRUCT(ash__scene_rank, (uint32_t, rank));

/* A tag: the world's terrain is this scene's. */
ASH_DECLARE(ash__scene_terrain);

/* ---- The module's memory ---- */

typedef struct ash__scene_setup {
    ash_registry loaders; /* By kind. */
    ash_registry bakers;
    ash_query spawn_points;
    ash_query scenes;
} ash__scene_setup;

/* NULL until scenes are installed. */
static inline const ash__scene_setup *ash__scene_setup_of(const ash_world *world) {
    return ash_module_get(world, &ash_scene_module);
}

/* Returns the baker and its services, or NULL with the nearest name of the one that is missing. */
const ash_baker *ash__baker_find(const ash_world *world, const char *name,
                                 void *services[ASH_MAX_BAKER_SERVICES], ash_error *err);

#endif
