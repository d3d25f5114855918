/* vox_private.h: the two further ways to read a .vox file that blueprints use. */
#ifndef ASH_VOX_PRIVATE_H
#define ASH_VOX_PRIVATE_H

#include "sim/formats/vox.h"

/* Reads a file's chunks as ash_vox_read does, but looks at no voxel. So there are no blocks and no
 * bounds, and `block_count` counts those that overlap too. */
ash_status ash__vox_measure(const ash_source *source, ash_vox *vox, ash_error *err);

/* Reads a model that may come from a save, which has to open with the blocks that it had. So this
 * skips IMAP and TDCZ, for which release 1.0 refused no file. */
ash_vox *ash__vox_read_stored(const ash_source *source, ash_error *err);

#endif
