/* read.h: the readers of a scene file and of its Tiled maps. */
#ifndef ASH_SCENE_READ_H
#define ASH_SCENE_READ_H

#include "sim/rules/scene/plan.h"

/* One item of "maps", with its scale read. */
typedef struct ash__map_import {
    ash__scene_plan *plan;
    const ash__scene_map *map;
    float cell_size;
    ash_vec3 origin;
    ash_terrain_map terrain; /* All zero if the map makes none. */
} ash__map_import;

/* ---- map_terrain.c ---- */

static inline bool ash__is_isometric(const ash_tiled *tiled) {
    return strcmp(tiled->orientation, "isometric") == 0;
}

/* Turns map pixels into tiles. */
ash_tiled_point ash__in_tiles(const ash_tiled *tiled, ash_tiled_point pixels);

/* Reads the terrain, if the map names layers for that, and gives it to the plan if `is_wanted`. */
void ash__scene_import_terrain(ash__map_import *from, bool is_wanted);

/* Returns how far the hills rise there, above the map's origin. */
float ash__scene_hill_at(const ash__map_import *from, ash_vec3 position);

/* ---- map_shapes.c ---- */

/* Gives the draft the object's position and heading. */
void ash__scene_place_object(const ash__map_import *from, const ash_tiled_object *object);

/* Gives the object's shape to the draft's area, if that has no size, and to its empty routes. */
void ash__scene_shape_object(const ash__map_import *from, const ash_tiled_object *object);

/* ---- maps.c ---- */

/* Reads one item of "maps", and adds the entries of its objects, so that their names are known. */
void ash__scene_map_declare(ash__scene_plan *plan, const ash_json *json);

/* Fills in those entries, and the terrain. */
void ash__scene_map_import(ash__scene_plan *plan, const ash__scene_map *map);

/* ---- read.c ---- */

/* For a loader, with the very file that it was given: keeps the scene's descriptor of that name as
 * a prefab for the asset, or fails with the nearest name. */
ash_status ash__scene_keep_descriptor(const ash_asset_file *file, const char *name, ash_error *err);

/* For a loader, likewise: true if a checker loads the scene, and so wants doubtful things too. */
bool ash__scene_is_being_checked(const ash_asset_file *file);

/* Fills a plan that has its world, allocator, file and report. */
void ash__scene_read(ash__scene_plan *plan);

#endif
