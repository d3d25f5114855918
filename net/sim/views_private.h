/* views_private.h: the views of the sim modules. The page's types.js gives the shape of each. */
#ifndef ASH_VIEWS_PRIVATE_H
#define ASH_VIEWS_PRIVATE_H

#include "net/inspect/inspect_private.h"
#include "sim/base/maths.h"

/* view_scene.c */
ash__view_writer ash__view_scene, ash__view_blueprint, ash__view_terrain, ash__view_fog;

/* view_logic.c */
ash__view_writer ash__view_tree, ash__view_agent;
ash__view_writer ash__view_scripts, ash__view_graph, ash__view_palette;

/* A long list of numbers is one string with spaces between, which an export stores as one piece.
 * Open it with a quote, and this adds to it. */
void ash__json_item(ash_bytes *json, double value);
void ash__json_point_items(ash_bytes *json, ash_vec3 point);

/* Writes `,"key":[x,y,z]`. */
void ash__json_vector(ash_bytes *json, const char *key, ash_vec3 vector);

/* Writes an object for each active entity that has the component: its id, and what `write` adds. */
ash_status ash__json_each(ash_world *world, const ash_component *component,
                          void (*write)(ash_world *world, ash_entity entity, ash_bytes *json),
                          ash_bytes *json, ash_error *err);

#endif
