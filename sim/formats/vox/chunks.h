/* chunks.h: what the chunks of a .vox file say, before its models are placed. */
#ifndef ASH_VOX_CHUNKS_H
#define ASH_VOX_CHUNKS_H

#include "sim/formats/formats_private.h"
#include "sim/formats/vox.h"

/* How the name of an object starts if it gives a kind. The editor keeps names, whereas it would
 * drop a chunk of our own when it saved the file. */
#define ASH__VOX_KIND_PREFIX "ashlar.kind:"

typedef struct ash__vox_model {
    const unsigned char *voxels; /* In the file: x, y, z and colour for each. */
    uint32_t count;
    uint32_t size[3];
    uint8_t low[3]; /* The bounds of the voxels. */
    uint8_t high[3];
} ash__vox_model;

/* Axis i of the result is axis[i] of the argument, times sign[i], plus shift[i]. */
typedef struct ash__vox_transform {
    int64_t shift[3];
    int16_t sign[3];
    uint8_t axis[3];
} ash__vox_transform;

#define ASH__VOX_IDENTITY ((ash__vox_transform){{0, 0, 0}, {1, 1, 1}, {0, 1, 2}})

/* A transform, a group or a shape; or a layer, of which only `id` and `hidden` count. */
typedef struct ash__vox_node {
    uint32_t id;
    uint32_t layer;
    uint32_t model;
    uint32_t child_count;
    const unsigned char *children; /* In the file: an id for each. */
    size_t offset;
    ash__vox_transform transform;
    uint8_t kind;
    bool has_model;
    bool hidden;
    bool being_walked;
} ash__vox_node;

typedef ASH_LIST(ash__vox_node) ash__vox_nodes;

#define ASH__VOX_NO_LAYER UINT32_MAX

typedef struct ash__vox_file {
    const ash_source *source;
    ash_error *err;
    bool is_stored;   /* See ash__vox_read_stored, */
    bool is_measured; /* and ash__vox_measure. */

    uint32_t version;
    ASH_LIST(ash__vox_model) models;
    ash__vox_nodes nodes; /* Sorted by id, like the layers. */
    ash__vox_nodes layers;
    const unsigned char *palette; /* In the file, or NULL. Likewise the next. */
    const unsigned char *palette_order;
    bool has_graph;
    char kinds[ASH_MAX_VOX_KINDS + 1][ASH_MAX_NAME + 1]; /* As in ash_vox. */
} ash__vox_file;

/* Needs `source` and `err`. The caller releases the lists, also on failure. */
ash_status ash__vox_read_chunks(ash__vox_file *file);

/* Like ash_fail, behind the file's name and the offset, since a binary file has no lines. */
#define ash__vox_fail(file, status, offset, ...)                                                   \
    (ash_error_set((file)->err, status, __VA_ARGS__), ash__vox_error_at(file, offset),             \
     (ash_status)(status))
void ash__vox_error_at(const ash__vox_file *file, size_t offset);

#endif
