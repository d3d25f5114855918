/* builder.c: blueprints from cells, and their flaws. A design is written as a .vox file and loaded
 * like any other, so saves, the wire and the decoder know only one sort of blueprint. */
#include "sim/machines/builder.h"

#include "sim/machines/machines/layout.h"
#include "sim/machines/machines/state.h"

#include <inttypes.h>

_Static_assert((int)ASH_MAX_BLOCK_KINDS <= (int)ASH_MAX_VOX_KINDS, "a file can name every kind");

/* ---- Kinds in a model ---- */

static int compare_names(const void *first, const void *second) {
    return strcmp(first, second);
}

/* Returns 0 if the model has no such name. */
static uint8_t number_of_kind(const ash_vox *vox, const char *name) {
    for (uint32_t i = 1; i <= ASH_MAX_VOX_KINDS && vox->kinds[i][0]; i++) {
        if (strcmp(vox->kinds[i], name) == 0) {
            return (uint8_t)i;
        }
    }
    return 0;
}

/* ---- From cells ---- */

static ash_status find_origin(const ash_design *design, int32_t origin[3], ash_error *err) {
    int32_t high[3] = {INT32_MIN, INT32_MIN, INT32_MIN};
    origin[0] = origin[1] = origin[2] = INT32_MAX;

    for (uint32_t i = 0; i < design->cell_count; i++) {
        const int32_t cell[3] = {design->cells[i].x, design->cells[i].y, design->cells[i].z};

        for (int axis = 0; axis < 3; axis++) {
            origin[axis] = ASH_MIN(origin[axis], cell[axis]);
            high[axis] = ASH_MAX(high[axis], cell[axis]);
        }
    }

    for (int axis = 0; axis < 3; axis++) {
        if ((int64_t)high[axis] - origin[axis] >= ASH_MAX_VOX_SIZE) {
            return ash_fail(err, ASH_LIMIT,
                            "its cells run from %c = %" PRId32 " to %" PRId32 ", and may span %d",
                            'x' + axis, origin[axis], high[axis], ASH_MAX_VOX_SIZE);
        }
    }
    return ASH_OK;
}

static ash_status place_blocks(const ash__machines *self, const ash_design *design,
                               const ash_vox *vox, ash_vox_block *blocks, ash_error *err) {
    for (uint32_t i = 0; i < design->cell_count; i++) {
        const ash_design_cell cell = design->cells[i];
        const char *kind = cell.kind ? cell.kind : "armour";

        blocks[i] = (ash_vox_block){(uint16_t)(cell.x - vox->origin[0]),
                                    (uint16_t)(cell.y - vox->origin[1]),
                                    (uint16_t)(cell.z - vox->origin[2]), ASH_MAX(cell.colour, 1),
                                    number_of_kind(vox, kind)};

        if (blocks[i].kind == 0) {
            (void)ash__kind_find(self, kind, err);
            return ash_fail(err, ASH_NOT_FOUND,
                            "the cell (%" PRId32 ", %" PRId32 ", %" PRId32 "): %s", cell.x, cell.y,
                            cell.z, err->message);
        }
    }
    return ASH_OK;
}

/* `err` is not NULL. */
static ash_status write_design(const ash__machines *self, const ash_design *design, ash_bytes *file,
                               ash_error *err) {
    if (design->cell_count == 0 || design->cell_count > ASH_MAX_BLOCKS) {
        return ash_fail(err, design->cell_count ? ASH_LIMIT : ASH_BAD_DATA,
                        "it has %" PRIu32 " blocks, and needs from 1 to %d", design->cell_count,
                        ASH_MAX_BLOCKS);
    }

    ash_vox vox = {.block_count = design->cell_count};
    ASH_TRY(find_origin(design, vox.origin, err));
    if (design->palette) {
        memcpy(vox.palette, design->palette, sizeof vox.palette);
    }

    /* In order of name, so that the file does not depend on the order of the world's kinds. */
    for (uint32_t i = 0; i < self->kind_count; i++) {
        memcpy(vox.kinds[i + 1], self->kinds[i].name, strlen(self->kinds[i].name));
    }
    ash_sort(vox.kinds + 1, self->kind_count, sizeof *vox.kinds, compare_names);

    ash_vox_block *blocks = ash_obtain(&self->allocator, vox.block_count, sizeof *blocks);
    ash_status status = blocks ? place_blocks(self, design, &vox, blocks, err) : ash_no_memory(err);
    if (status == ASH_OK) {
        vox.blocks = blocks;
        status = ash_vox_write(&vox, file, err);
    }
    ash_release(&self->allocator, blocks, vox.block_count, sizeof *blocks);
    return status;
}

ash_asset ash_blueprint_make(ash_world *world, const ash_design *design, ash_error *err) {
    const ash__machines *self = ash__machines_require(world, err);
    if (!self) {
        return (ash_asset){0};
    }

    const char *name = design->name ? design->name : "design";
    ash_bytes bytes = {.allocator = self->allocator};
    ash_asset blueprint = {0};
    ash_error cause;

    if (write_design(self, design, &bytes, &cause) == ASH_OK) {
        const ash_blueprint_file file = {.source = {bytes.data, bytes.size, name, {0}},
                                         .by_developer = design->by_developer};
        blueprint = ash_blueprint_load(world, &file, err);
    } else {
        ash_error_set(err, cause.status, "%s: %s", name, cause.message);
    }
    ash_bytes_release(&bytes);
    return blueprint;
}

/* ---- Back to cells ---- */

static const char *kind_given(const ash__layout *layout, uint32_t block) {
    return block == layout->anchors[0] ? layout->core_given_as
                                       : layout->parts[layout->cells[block].part].kind;
}

ash_design_cell ash_blueprint_cell(const ash_world *world, ash_asset blueprint, uint32_t block) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    if (!layout || block >= layout->blueprint.block_count) {
        return (ash_design_cell){0};
    }

    const int32_t *origin = layout->blueprint.origin;
    const ash_block_cell cell = layout->cells[block];
    return (ash_design_cell){origin[0] + cell.x, origin[1] + cell.y, origin[2] + cell.z,
                             cell.colour, kind_given(layout, block)};
}

ash_status ash_blueprint_write(const ash_world *world, ash_asset blueprint, ash_bytes *file,
                               ash_error *err) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    if (!layout) {
        return ash_asset_missing(world, blueprint, &ash_blueprint_kind, err);
    }

    const uint32_t count = layout->blueprint.block_count;
    ash_vox_block *blocks = ash_obtain(ash_world_allocator(world), count, sizeof *blocks);
    if (!blocks) {
        return ash_no_memory(err);
    }

    ash_vox vox = {.blocks = blocks, .block_count = count};
    memcpy(vox.origin, layout->blueprint.origin, sizeof vox.origin);
    memcpy(vox.palette, layout->blueprint.palette, sizeof vox.palette);
    memcpy(vox.kinds + 1, layout->kind_names, sizeof layout->kind_names);

    for (uint32_t i = 0; i < count; i++) {
        const ash_block_cell cell = layout->cells[i];
        blocks[i] = (ash_vox_block){cell.x, cell.y, cell.z, cell.colour,
                                    number_of_kind(&vox, kind_given(layout, i))};
    }

    const ash_status status = ash_vox_write(&vox, file, err);
    ash_release(ash_world_allocator(world), blocks, count, sizeof *blocks);
    return status;
}

/* ---- Fitness ---- */

uint32_t ash_blueprint_loose(const ash_world *world, ash_asset blueprint, uint32_t *blocks,
                             uint32_t capacity) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    const uint32_t loose = layout ? layout->blueprint.block_count - layout->core_island_size : 0;

    for (uint32_t block = 0, found = 0; found < ASH_MIN(loose, capacity); block++) {
        if (layout->islands[block] != 0) {
            blocks[found++] = block;
        }
    }
    return loose;
}

static uint32_t excess(uint32_t amount, uint32_t limit) {
    return limit != 0 && amount > limit ? amount - limit : 0;
}

/* Looks only at the largest island, since loose blocks are a flaw of their own. */
static uint32_t height_of_wheels(const ash__machines *self, const ash__layout *layout) {
    uint32_t lowest_block = UINT32_MAX;
    uint32_t lowest_wheel = UINT32_MAX;

    for (uint32_t i = 0; i < layout->blueprint.part_count; i++) {
        const ash_part part = layout->parts[i];
        const ash__block_kind *kind = ash__kind_find(self, part.kind, NULL);

        for (uint32_t block = part.first; block < part.first + part.count; block++) {
            const uint32_t z = layout->islands[block] == 0 ? layout->cells[block].z : UINT32_MAX;

            lowest_block = ASH_MIN(lowest_block, z);
            lowest_wheel = kind && kind->is_wheel ? ASH_MIN(lowest_wheel, z) : lowest_wheel;
        }
    }
    return lowest_wheel == UINT32_MAX ? 0 : lowest_wheel - lowest_block;
}

/* Adds a clause to the message. */
#define add_flaw(verdict, format, ...)                                                             \
    ash_error_set(verdict, ASH_BAD_DATA, "%s%s" format, (verdict)->message,                        \
                  (verdict)->status == ASH_OK ? "" : "; ", __VA_ARGS__)

/* The clauses are short, so that all of them fit in one message. */
static ash_error describe(const ash_blueprint_flaws *flaws, ash_design_cell first_loose) {
    ash_error verdict = {ASH_OK, ""};

    if (flaws->no_core) {
        add_flaw(&verdict, "no core%s", flaws->loose_blocks ? " in the main body" : "");
    }
    if (flaws->loose_blocks) {
        add_flaw(&verdict, "%" PRIu32 " loose block%s at (%" PRId32 ", %" PRId32 ", %" PRId32 ")",
                 flaws->loose_blocks, flaws->loose_blocks == 1 ? "" : "s, one", first_loose.x,
                 first_loose.y, first_loose.z);
    }
    if (flaws->raised_wheels) {
        add_flaw(&verdict, "wheels too high by %" PRIu32, flaws->raised_wheels);
    }
    if (flaws->excess_blocks) {
        add_flaw(&verdict, "%" PRIu32 " block%s too many", flaws->excess_blocks,
                 flaws->excess_blocks == 1 ? "" : "s");
    }

    for (int axis = 0; axis < 3; axis++) {
        static const char *const too[3] = {"long", "wide", "tall"};

        if (flaws->excess_size[axis]) {
            add_flaw(&verdict, "too %s by %" PRIu32, too[axis], flaws->excess_size[axis]);
        }
    }
    return verdict;
}

ash_status ash_blueprint_check(const ash_world *world, ash_asset blueprint,
                               const ash_blueprint_limits *limits, ash_blueprint_flaws *flaws,
                               ash_error *err) {
    const ash__layout *layout = ash__layout_get(world, blueprint);
    if (!layout) {
        return ash_asset_missing(world, blueprint, &ash_blueprint_kind, err);
    }

    const ash__machines *self = ash__machines_require(world, err);
    if (!self) {
        return ASH_INVALID;
    }

    const ash_blueprint_limits most = limits ? *limits : (ash_blueprint_limits){0};
    uint32_t first_loose = 0;
    ash_blueprint_flaws found = {
        .loose_blocks = ash_blueprint_loose(world, blueprint, &first_loose, 1),
        .no_core = strcmp(layout->core_given_as, "core") != 0,
        .excess_blocks = excess(layout->blueprint.block_count, most.max_blocks),
        .raised_wheels = height_of_wheels(self, layout)};
    for (int axis = 0; axis < 3; axis++) {
        found.excess_size[axis] = excess(layout->blueprint.size[axis], most.max_size[axis]);
    }

    const ash_error verdict = describe(&found, ash_blueprint_cell(world, blueprint, first_loose));
    if (flaws) {
        *flaws = found;
    }
    if (err && verdict.status != ASH_OK) {
        *err = verdict;
    }
    return verdict.status;
}
