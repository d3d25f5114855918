/* vox.h: MagicaVoxel files, read and written as the cells that the editor shows in its first frame.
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

/* Past any of these the error is ASH_LIMIT, and comes before memory is spent on blocks. */
enum {
    ASH_MAX_VOX_BLOCKS = 16000000, /* Placed, before those that overlap are merged. */
    ASH_MAX_VOX_SIZE = 65535,      /* Cells along one axis of the whole scene. */
    ASH_MAX_VOX_NODES = 1 << 20,   /* In the scene graph, counting one again for each use. */
    ASH_MAX_VOX_DEPTH = 256,       /* Of the scene graph. */
    ASH_MAX_VOX_KINDS = 64         /* Different ones that its objects name. */
};

/* One cell, counted from the lowest corner of the bounds. z is up. */
typedef struct ash_vox_block {
    uint16_t x;
    uint16_t y;
    uint16_t z;
    uint8_t colour; /* Its index in the palette, as the file stores it. */
    uint8_t kind;   /* In `kinds`. 0 if its object names none. */
} ash_vox_block;

typedef struct ash_vox {
    /* Distinct cells, in the order first placed: scene graph order, then the model's own. Where
     * two overlap, the later one gives the colour and kind. A scene may have none. */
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

    /* An object or group that the editor calls "ashlar.kind:gun" gives its blocks the kind "gun".
     * The first of these names is empty, and so are those not in use. */
    char kinds[ASH_MAX_VOX_KINDS + 1][ASH_MAX_NAME + 1];
} ash_vox;

/* Returns NULL on failure. Errors give a byte offset. */
ash_vox *ash_vox_read(const ash_source *source, ash_error *err);

/* Accepts NULL. */
void ash_vox_destroy(ash_vox *vox);

/* Appends a file that shows the same cells at the same places, with their colours and kinds. The
 * order of the blocks makes no difference to it, and `size`, `version` and the counts of models and
 * voxels are not used. A palette or `shown_colours` that is all zero means the editor's own.
 * ASH_INVALID for two blocks in one cell, and ASH_LIMIT for what ash_vox_read would refuse. */
ash_status ash_vox_write(const ash_vox *vox, ash_bytes *file, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
