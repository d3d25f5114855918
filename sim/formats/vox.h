/* vox.h: reads and writes MagicaVoxel files, as the list of cells in their first frame.
 *
 *     ash_vox *vox = ash_vox_read(&source, &err);
 *     for (uint32_t i = 0; vox && i < vox->block_count; i++) {
 *         const ash_vox_block block = vox->blocks[i];
 *         draw(block.x, block.y, block.z, vox->palette[block.colour]);
 *     }
 *     ash_vox_destroy(vox);
 */
#ifndef ASH_VOX_H
#define ASH_VOX_H

#include "source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A file that exceeds one of these fails with ASH_LIMIT, before its blocks are allocated. */
enum {
    ASH_MAX_VOX_BLOCKS = 16000000, /* Placed, before those that overlap are merged. */
    ASH_MAX_VOX_SIZE = 65535,      /* Cells along one axis of the whole scene. */
    ASH_MAX_VOX_NODES = 1 << 20, /* In the scene graph, where a shared node counts for each use. */
    ASH_MAX_VOX_DEPTH = 256,     /* Of the scene graph. */
    ASH_MAX_VOX_KINDS = 64       /* Distinct kinds that the objects name. */
};

/* One cell, counted from the lowest corner of the bounds. z is up. */
typedef struct ash_vox_block {
    uint16_t x;
    uint16_t y;
    uint16_t z;
    uint8_t colour; /* Its index in the palette, as the file stores it. */
    uint8_t kind;   /* Its index in `kinds`, or 0 if its object names no kind. */
} ash_vox_block;

typedef struct ash_vox {
    /* The distinct cells, in the order that they were first placed: by the scene graph, and then by
     * each model's own order. Where two overlap, the later one sets the colour and kind. A scene
     * may be empty. */
    const ash_vox_block *blocks;
    uint32_t block_count;

    uint32_t size[3];  /* The tight bounds of the blocks. Zero when there are none. */
    int32_t origin[3]; /* Where the editor shows cell (0, 0, 0). */

    uint32_t version;
    uint32_t model_count; /* Stored in the file, placed or not. */
    uint32_t voxel_count; /* Over all those models. */

    uint8_t palette[256][4]; /* Red, green, blue, alpha by colour; the editor's own by default. */

    /* The colour that the editor shows at each index. They differ once an artist has rearranged the
     * palette, which the editor notes in an IMAP chunk without renumbering the cells. */
    uint8_t shown_colours[256];

    /* The names of the kinds. Naming an object or group "ashlar.kind:gun" in the editor gives its
     * blocks the kind "gun". Entry 0 and the unused entries are empty. */
    char kinds[ASH_MAX_VOX_KINDS + 1][ASH_MAX_NAME + 1];
} ash_vox;

/* Parses a .vox file, or returns NULL on failure. Error messages include the byte offset. */
ash_vox *ash_vox_read(const ash_source *source, ash_error *err);

/* Frees a result of ash_vox_read. Accepts NULL. */
void ash_vox_destroy(ash_vox *vox);

/* Appends a .vox file to `file`, with the same cells in the same places, and their colours and
 * kinds. The format cannot hold anything else about a blueprint, such as the faces on which its
 * blocks join.
 *
 * The order of the blocks does not affect the output, and `size`, `version`, `model_count` and
 * `voxel_count` are ignored. A palette or `shown_colours` that is all zero means the editor's
 * default. Returns ASH_INVALID if two blocks share a cell, and ASH_LIMIT for a scene that
 * ash_vox_read would reject. */
ash_status ash_vox_write(const ash_vox *vox, ash_bytes *file, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
