/* solid_vox.h: the machine that the workloads build. */
#ifndef BENCH_SOLID_VOX_H
#define BENCH_SOLID_VOX_H

#include "ecs/ecs.h"

/* Returns the .vox file of a solid box of one colour. Release it with ash_bytes_release. */
ash_bytes solid_vox(const uint32_t size[3]);

#endif
