/* builder.h: what a screen for building machines needs: blueprints from cells, back to cells and to
 * .vox files, and the reasons why one is not fit to play.
 *
 *     const ash_design_cell cells[] = {{0, 0, 0, .kind = "core"}, {1, 0, 0, .kind = "gun"}};
 *     const ash_design design = {.cells = cells, .cell_count = 2};
 *     ash_asset blueprint = ash_blueprint_make(world, &design, &err);
 *
 *     if (ash_blueprint_check(world, blueprint, NULL, NULL, &err) != ASH_OK) {
 *         puts(err.message);
 *     }
 *     ash_blueprint_write(world, blueprint, &file, &err);
 */
#ifndef ASH_BUILDER_H
#define ASH_BUILDER_H

#include "machines.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- From cells and back --------------------------------------------------------------------- */

/* A block on the builder's own grid, whose origin may be anywhere. */
typedef struct ash_design_cell {
    int32_t x;
    int32_t y;
    int32_t z;
    uint8_t colour;   /* In the palette. 0 means 1, since editors take 0 for an empty cell. */
    const char *kind; /* NULL means "armour". */
} ash_design_cell;

typedef struct ash_design {
    const ash_design_cell *cells; /* In any order. */
    uint32_t cell_count;
    const void *palette; /* As in ash_blueprint: 256 times 4 bytes. NULL means MagicaVoxel's own. */
    const char *name;    /* For messages only. */
    bool by_developer;   /* May use developer-only kinds. Never set it for a player's design. */
} ash_design;

/* Returns the factory id: the same for the same cells and palette, in every world. The blueprint
 * is like one loaded from a file in every way, and need not be fit. Returns null for no cells, two
 * in one place, a kind that the world lacks, or more than the limits of a .vox file. */
ash_asset ash_blueprint_make(ash_world *world, const ash_design *design, ash_error *err);

/* Returns a block as a builder would have placed it, so a block that only stands in for a missing
 * core has the kind that it was given. `kind` lives as long as the asset, and is NULL if there is
 * no such blueprint or block. */
ash_design_cell ash_blueprint_cell(const ash_world *world, ash_asset blueprint, uint32_t block);

/* Appends a .vox file which, loaded with no mapping, gives the same blocks under the same indices,
 * with their kinds and colours. */
ash_status ash_blueprint_write(const ash_world *world, ash_asset blueprint, ash_bytes *file,
                               ash_error *err);

/* ---- Fitness --------------------------------------------------------------------------------- */

/* A game's limits. 0 means none. */
typedef struct ash_blueprint_limits {
    uint32_t max_blocks;
    uint32_t max_size[3]; /* Cells along each axis. */
} ash_blueprint_limits;

/* All zero for a blueprint that is fit. */
typedef struct ash_blueprint_flaws {
    uint32_t loose_blocks;   /* Not joined to the largest island. */
    bool no_core;            /* That island was given no block of the kind "core". */
    uint32_t excess_blocks;  /* Beyond the limit. */
    uint32_t excess_size[3]; /* Likewise. */
} ash_blueprint_flaws;

/* ASH_BAD_DATA for a blueprint with any flaw, with a message for the player that names each.
 * `limits` and `flaws` may be NULL. */
ash_status ash_blueprint_check(const ash_world *world, ash_asset blueprint,
                               const ash_blueprint_limits *limits, ash_blueprint_flaws *flaws,
                               ash_error *err);

/* Returns how many blocks are loose, and writes the indices of the first `capacity`. */
uint32_t ash_blueprint_loose(const ash_world *world, ash_asset blueprint, uint32_t *blocks,
                             uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif
