/* picture.h: what to draw, in the form that the viewer's renderer takes. */
#ifndef TOOLS_PLAY_PICTURE_H
#define TOOLS_PLAY_PICTURE_H

#include "sim/machines/mesh.h"

/* The page has these meshes, each from -1 to 1. The first two cast no shadow. */
typedef enum picture_shape {
    SHAPE_GLOW,
    SHAPE_RING,
    SHAPE_CUBE,
    SHAPE_UNIT,
    SHAPE_BUILDING,
    SHAPE_GEM,
    SHAPE_FIRST_MESH /* From here on they are machines' and fragments'. */
} picture_shape;

typedef struct picture_tint {
    float red, green, blue;
    float glow; /* Up to 1. Below 0 it darkens. */
} picture_tint;

typedef struct picture_thing {
    float shape;
    ash_vec3 centre;
    ash_quat turn;
    ash_vec3 half_size;
    picture_tint tint;
} picture_thing;

/* All zero is empty. */
typedef struct picture {
    ASH_LIST(picture_thing) things;
    ash_bytes chunks; /* Those that have changed: `shape:4 chunk:4 size:4 vertices` for each. */
    bool failed;

    ASH_LIST(struct picture_mesh {
        ash_mesh *mesh;
        ash_entity entity;
        uint64_t frame; /* The last that it was drawn in. */
    })
    meshes;
    uint64_t frame;
} picture;

/* Forgets the meshes too, as a page does that is loaded again. */
void picture_release(picture *self);

void picture_begin(picture *self);

picture_tint picture_colour(uint32_t rgb, float glow);
picture_tint picture_team(uint32_t team, float glow);

void picture_add(picture *self, picture_shape shape, ash_transform pose, ash_vec3 half_size,
                 picture_tint tint);
void picture_add_cube(picture *self, picture_shape shape, ash_vec3 centre, float half_size,
                      picture_tint tint);
void picture_add_ring(picture *self, ash_vec3 centre, float radius, picture_tint tint);
void picture_add_line(picture *self, ash_ray line, float width, picture_tint tint);

/* Draws a machine or a fragment. As `whole` falls from 1 to 0 it darkens and dissolves. */
void picture_add_blocks(picture *self, ash_world *world, ash_entity entity, ash_transform pose,
                        float whole);

#endif
