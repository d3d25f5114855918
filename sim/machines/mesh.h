/* mesh.h: turns a machine or a fragment into merged quads for a renderer, or into merged boxes and
 * a mass for your own physics engine. A mesh is divided into chunks, and only the chunks whose
 * blocks have changed are rebuilt.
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
 * You own the mesh, and it holds no pointer into any world. Everything in it is in world units in
 * the entity's local space, so draw it with the entity's ash_transform.
 */
#ifndef ASH_MESH_H
#define ASH_MESH_H

#include "machines.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MESH_CHUNK_SIDE = 16 }; /* In cells. */

/* A rectangle of exposed faces, whose blocks all have the same colour and kind. */
typedef struct ash_quad {
    ash_vec3 low; /* Two opposite corners. They are equal along the axis of the face. */
    ash_vec3 high;
    uint8_t colour[4]; /* Red, green, blue, alpha. */
    uint16_t face;     /* The ash_face that it points along. */
    uint16_t part;     /* An index into the blueprint's `parts`, which name the kind. */
} ash_quad;

/* Writes the corners anticlockwise, as seen from outside, and returns the outward normal. */
ash_vec3 ash_quad_corners(const ash_quad *quad, ash_vec3 corners[4]);

typedef struct ash_mesh_chunk {
    const ash_quad *quads; /* They cover each exposed face of its living blocks exactly once. */
    const ash_box *boxes;  /* Axis-aligned. They fill each of its living blocks exactly once. */
    uint32_t quad_count;
    uint32_t box_count;
} ash_mesh_chunk;

/* Read-only. Its arrays stay valid until the next update. */
typedef struct ash_mesh {
    const ash_mesh_chunk *chunks;
    uint32_t chunk_count; /* It never decreases: a chunk that is no longer needed becomes empty. */

    /* The indices of the chunks whose quads, boxes or mass changed in the last update, in ascending
     * order. */
    const uint32_t *changed;
    uint32_t changed_count;

    ash_asset blueprint;      /* Null while there are no blocks to show. */
    ash_mass_properties mass; /* Set only with `boxes`. It follows the entity's ash_mass, if any. */
} ash_mesh;

typedef struct ash_mesh_desc {
    bool boxes;    /* Also computes boxes and the mass. */
    bool no_quads; /* Leaves out the quads, as on a server. It needs `boxes`. */
    ash_allocator allocator;
} ash_mesh_desc;

/* Returns an empty mesh, or NULL on failure. `desc` may be NULL. Free it with ash_mesh_destroy. */
ash_mesh *ash_mesh_create(const ash_mesh_desc *desc, ash_error *err);

/* Frees the mesh and its arrays. Accepts NULL. */
void ash_mesh_destroy(ash_mesh *mesh);

/* Brings the mesh up to date with the entity, and lists the chunks that changed. The mesh may have
 * shown any other entity before, in any world. It is empty for a machine that has no blocks yet.
 * This changes no simulation state, but do not call it from a parallel piece.
 *
 * Returns ASH_STALE if the entity has been despawned, and ASH_INVALID if it is neither a machine
 * nor a fragment, or its block size or ash_mass is out of range. After a failure no chunk is
 * listed, and the next update that succeeds lists every change that you have missed. */
ash_status ash_mesh_update(ash_mesh *mesh, ash_world *world, ash_entity entity, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
