/* islands.h: how many pieces a model is in. A blueprint knows too, but takes thrice the memory. */
#ifndef TOOLS_ISLANDS_H
#define TOOLS_ISLANDS_H

#include "sim/formats/vox.h"

/* Blocks that share a face are in one island. */
ash_status islands_count(const ash_vox *vox, uint32_t *islands, ash_error *err);

#endif
