/* solid_vox.h: the machines that the workloads build. */
#ifndef BENCH_SOLID_VOX_H
#define BENCH_SOLID_VOX_H

#include "ecs/ecs.h"

/* Returns the .vox file of a solid box of one colour. Release it with ash_bytes_release. */
ash_bytes solid_vox(const uint32_t size[3]);

/* The same for the cells of a box to which `colour_at` gives a palette index other than 0. */
ash_bytes carved_vox(const uint32_t size[3],
                     uint8_t (*colour_at)(const void *user, const uint32_t cell[3]),
                     const void *user);

#endif
