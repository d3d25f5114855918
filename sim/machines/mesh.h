/* mesh.h: a machine or a fragment as merged quads for a renderer, or as merged boxes and a mass for
 * a host's own physics, in chunks that are rebuilt only where blocks have changed.
 *
 *     ash_mesh *mesh = ash_mesh_create(NULL, &err);
 *
 *     // Each frame:
 *     ash_mesh_update(mesh, world, machine, &err);
 *     for (uint32_t i = 0; i < mesh->changed_count; i++) {
 *         const ash_mesh_chunk *chunk = &mesh->chunks[mesh->changed[i]];
 *         upload(mesh->changed[i], chunk->quads, chunk->quad_count);
 *     }
 *
 * A mesh is yours, and points into no world. Everything in it is in world units and in the entity's
 * own frame, so its ash_transform puts it in place.
 */
#ifndef ASH_MESH_H
#define ASH_MESH_H

#include "machines.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MESH_CHUNK_SIDE = 16 }; /* In cells. */

/* A rectangle of open faces, of blocks that have one colour and one kind. */
typedef struct ash_quad {
    ash_vec3 low; /* Two opposite corners, which are equal along the axis of the face. */
    ash_vec3 high;
    uint8_t colour[4]; /* Red, green, blue, alpha. */
    uint16_t face;     /* The ash_face: the way that it looks. */
    uint16_t part;     /* In the blueprint's parts, which gives the kind. */
} ash_quad;

/* Writes the corners anticlockwise, as seen from outside, and returns the outward normal. */
ash_vec3 ash_quad_corners(const ash_quad *quad, ash_vec3 corners[4]);

typedef struct ash_mesh_chunk {
    const ash_quad *quads; /* They cover each open face of its living blocks once, face by face. */
    const ash_box *boxes;  /* They fill each of its living blocks once, and are not turned. */
    uint32_t quad_count;
    uint32_t box_count;
} ash_mesh_chunk;

/* Only read it. Its arrays are good until the next update. */
typedef struct ash_mesh {
    const ash_mesh_chunk *chunks;
    uint32_t chunk_count; /* It never falls: a chunk that is no longer needed becomes empty. */

    /* The chunks that the last update gave other quads, boxes or mass, in ascending order. */
    const uint32_t *changed;
    uint32_t changed_count;

    ash_asset blueprint;      /* Null while there are no blocks to show. */
    ash_mass_properties mass; /* Of the boxes, by the kinds of their blocks. */
} ash_mesh;

typedef struct ash_mesh_desc {
    bool boxes;    /* Makes boxes and the mass. */
    bool no_quads; /* For a server, which draws nothing. */
    ash_allocator allocator;
} ash_mesh_desc;

/* Returns a mesh with no chunks, or NULL on failure. `desc` may be NULL. */
ash_mesh *ash_mesh_create(const ash_mesh_desc *desc, ash_error *err);

/* Accepts NULL. */
void ash_mesh_destroy(ash_mesh *mesh);

/* Makes the mesh that of the entity as it is now, whatever it was of before, in any world. It is
 * empty for a machine that lacks its blocks. This changes no state, and is not for a parallel
 * piece. ASH_STALE if the entity is gone, and ASH_INVALID if it is neither machine nor fragment.
 * After a failure no chunk is listed, and the next update that succeeds lists all that you have
 * missed. */
ash_status ash_mesh_update(ash_mesh *mesh, ash_world *world, ash_entity entity, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
