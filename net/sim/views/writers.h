/* writers.h: the views that views.c lists but does not write itself. */
#ifndef ASH_VIEWS_WRITERS_H
#define ASH_VIEWS_WRITERS_H

#include "net/inspect/view_private.h"
#include "sim/base/maths.h"

/* scene.c */
ash__view_writer ash__view_scene, ash__view_blueprint, ash__view_terrain, ash__view_fog;
ash__view_writer ash__view_physics;

/* Adds three numbers to a packed list. */
void ash__json_pack_point(ash__json *json, ash_vec3 point);

/* logic.c */
ash__view_writer ash__view_tree, ash__view_agent;
ash__view_writer ash__view_scripts, ash__view_graph, ash__view_palette;

#endif
