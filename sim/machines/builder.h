/* builder.h: support for a vehicle editor. It makes blueprints from lists of cells, turns them back
 * into cells or .vox files, and checks them against a game's rules.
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

/* A block on the editor's own grid, whose origin may be anywhere. */
typedef struct ash_design_cell {
    int32_t x;
    int32_t y;
    int32_t z;
    uint8_t colour;   /* An index into the palette. 0 means 1, since editors use 0 for empty. */
    const char *kind; /* NULL means "armour". */
} ash_design_cell;

typedef struct ash_design {
    const ash_design_cell *cells; /* In any order. */
    uint32_t cell_count;
    const void *palette; /* 256 RGBA colours of 4 bytes each. NULL means MagicaVoxel's default. */
    const char *name;    /* Used only in messages. It may be NULL. */
    bool by_developer;   /* Allows developer-only kinds. Never set it for a player's design. */
} ash_design;

/* Makes a blueprint and returns its factory id, which is the same for the same cells and palette in
 * every world. The blueprint behaves exactly like one that was loaded from a file, and it does not
 * have to pass ash_blueprint_check. Keeps no pointer into `design`. Returns a null handle if there
 * are no cells, two cells are in one place, a kind is unknown or not allowed, or the design is too
 * large for a .vox file. */
ash_asset ash_blueprint_make(ash_world *world, const ash_design *design, ash_error *err);

/* Returns a block as an editor would have placed it. A block that only stands in for a missing core
 * is reported with the kind that it was given. `kind` stays valid for as long as the asset does,
 * and is NULL if there is no such blueprint or block. */
ash_design_cell ash_blueprint_cell(const ash_world *world, ash_asset blueprint, uint32_t block);

/* Appends the blueprint to `file` as a .vox file. Loading that file with no mapping produces the
 * same blocks, with the same indices, kinds and colours. The file does not record `joins`. The
 * caller releases `file`. On failure nothing is appended. */
ash_status ash_blueprint_write(const ash_world *world, ash_asset blueprint, ash_bytes *file,
                               ash_error *err);

/* ---- Checks ---------------------------------------------------------------------------------- */

/* A game's limits on a blueprint. 0 means no limit. */
typedef struct ash_blueprint_limits {
    uint32_t max_blocks;
    uint32_t max_size[3]; /* Cells along each axis. */
} ash_blueprint_limits;

/* What is wrong with a blueprint. It is all zero if nothing is. */
typedef struct ash_blueprint_flaws {
    uint32_t loose_blocks;   /* Blocks that are not connected to the largest island. */
    bool no_core;            /* That island was given no block of the kind "core". */
    uint32_t excess_blocks;  /* How many blocks it is over the limit. */
    uint32_t excess_size[3]; /* How many cells it is over the limit, along each axis. */

    /* How many cells its lowest wheel is above its lowest block. As a rigid body, such a machine
     * rests on its hull and cannot drive. */
    uint32_t raised_wheels;
} ash_blueprint_flaws;

/* Checks a blueprint, and writes what it finds to `flaws`. Returns ASH_BAD_DATA if there is any
 * flaw, with a message that names each one and is suitable for showing to the player. `limits` and
 * `flaws` may be NULL. */
ash_status ash_blueprint_check(const ash_world *world, ash_asset blueprint,
                               const ash_blueprint_limits *limits, ash_blueprint_flaws *flaws,
                               ash_error *err);

/* Returns how many blocks are not connected to the largest island, and writes the indices of the
 * first `capacity` of them in ascending order. Returns 0 if there is no such blueprint. */
uint32_t ash_blueprint_loose(const ash_world *world, ash_asset blueprint, uint32_t *blocks,
                             uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif
