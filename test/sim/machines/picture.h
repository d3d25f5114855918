/* picture.h: a renderer that redraws only the chunks that a mesh lists, and a plain model of what
 * it must then show. */
#ifndef TEST_PICTURE_H
#define TEST_PICTURE_H

#include "sim/machines/mesh.h"
#include "test/support/test.h"

enum { PICTURE_CHUNKS = 1024 };

typedef struct picture {
    ash_mesh *mesh;
    ash_bytes quads[PICTURE_CHUNKS];
    ash_bytes boxes[PICTURE_CHUNKS];

    /* The mass of each kind that does not have 1. */
    const char *heavy_kind;
    uint32_t heavy_mass;
} picture;

/* Its mesh has quads and boxes. `allocator` may be NULL. */
picture *picture_create(const ash_allocator *allocator);
void picture_destroy(picture *self);

/* Copies the chunks that the last update listed, each of which must differ from its copy. */
void picture_redraw(picture *self);

/* Fails the test unless the copies cover just the open faces and the living blocks of the entity,
 * and the mesh has the mass of a recount. */
void picture_check(const picture *self, ash_world *world, ash_entity entity);

/* Updates the mesh, redraws and checks. Returns how many chunks were redrawn. */
uint32_t picture_follow(picture *self, ash_world *world, ash_entity entity);

#endif
