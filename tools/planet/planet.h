/* planet.h: what `ashlar planet` and `ashlar view planet` share. */
#ifndef TOOLS_PLANET_H
#define TOOLS_PLANET_H

#include "sim/base/threads.h"
#include "sim/planet/planet.h"
#include "tools/commands/cli.h"

typedef struct globe {
    ash_planet_desc desc;
    ash_patches_desc detail;
    ash_threads *threads;
    ash_planet *planet;
    ash_patches *patches;
} globe;

/* clang-format off */
#define GLOBE_DEFAULTS {.desc = {.radius = 6371000, .seed = 1}}

#define GLOBE_OPTIONS(self)                                                                        \
    {"--radius", "METRES", "of the planet (default 6371000)", .real = &(self)->desc.radius,        \
     .least = 1, .most = 100000000},                                                               \
    {"--seed", "N", "of its relief (default 1)", .u64 = &(self)->desc.seed},                       \
    {"--relief", "METRES", "its highest peaks (default: a fiftieth of the radius, up to 8000)",    \
     .real = &(self)->desc.relief, .most = 400000000},                                             \
    {"--feature-size", "METRES", "the width of its largest hills (default: half the radius)",      \
     .real = &(self)->desc.feature_size, .most = 400000000},                                       \
    {"--roughness", "SHARE", "the height of hills half as wide, up to 0.8 (default 0.6)",          \
     .real = &(self)->desc.roughness, .most = 1},                                                  \
    {"--cell", "METRES", "the width of the finest triangles (default 1)",                          \
     .real = &(self)->detail.cell_size, .most = 400000000}
/* clang-format on */

/* Creates the planet and its patches from `desc` and `detail`. Close it even after a failure. */
ash_status globe_open(globe *self, ash_error *err);
void globe_close(globe *self);

#endif
