/* source.c: finds an entity's blocks or its box, and refuses sizes that floats cannot follow. */
#include "sim/physics/physics/source.h"

#include "sim/machines/machines/blocks.h"
#include "sim/physics/physics.h"

#define LEAST_SIDE 0.01F

/* A collider takes two bits for each cell of its bounds, full or not. */
enum { MAX_BOUNDED_CELLS = 1 << 26 };

static ash_status check_size(const ash__source *source, const char *name, ash_error *err) {
    const float cell[3] = {source->cell_size.x, source->cell_size.y, source->cell_size.z};
    double volume = 1;

    for (uint32_t axis = 0; axis < 3; axis++) {
        const ash__bounds *bounds = source->grid ? &source->grid->bounds : NULL;
        const float cells = bounds ? bounds->high[axis] - bounds->low[axis] : 1;

        if (!(cell[axis] >= LEAST_SIDE && cell[axis] * cells <= (float)ASH_WORLD_REACH)) {
            return ash_fail(err, ASH_INVALID,
                            "%s is out of range: a block or a solid is at least 0.01 across, and a "
                            "whole body at most %d",
                            name, ASH_WORLD_REACH);
        }
        volume *= (double)cells;
    }

    return volume <= (double)MAX_BOUNDED_CELLS
               ? ASH_OK
               : ash_fail(err, ASH_LIMIT, "the bounds of its blueprint hold more than %d cells",
                          MAX_BOUNDED_CELLS);
}

static ash_status source_of_blocks(ash_world *world, ash_entity entity, const char *name,
                                   ash__excerpt *memory, ash__source *source, ash_error *err) {
    ash__blocks blocks;
    const ash_status status =
        ash__blocks_of(world, entity, ash_world_allocator(world), memory, &blocks);
    if (status != ASH_OK) {
        return status == ASH_NO_MEMORY
                   ? ash_no_memory(err)
                   : ash_fail(err, ASH_NOT_FOUND, "it does not have its blocks");
    }

    *source = (ash__source){.grid = blocks.grid,
                            .live = blocks.live,
                            .layout = blocks.layout,
                            .identity = blocks.identity,
                            .cell_size = {blocks.block_size, blocks.block_size, blocks.block_size},
                            .origin = blocks.origin};
    return check_size(source, name, err);
}

ash_status ash__source_of(ash_world *world, ash_entity entity, ash__excerpt *memory,
                          ash__source *source, ash_error *err) {
    if (ash_has(world, entity, ash_machine)) {
        return source_of_blocks(world, entity, "ash_machine.block_size", memory, source, err);
    }
    if (ash_has(world, entity, ash_fragment)) {
        return source_of_blocks(world, entity, "ash_fragment.block_size", memory, source, err);
    }

    const ash_solid *solid = ash_get(world, entity, ash_solid);
    if (!solid) {
        return ash_fail(err, ASH_INVALID,
                        "it has no shape: give it an ash_machine or an ash_solid");
    }

    if (ash__is_destroyed(world, entity)) {
        return ash_fail(err, ASH_NOT_FOUND, "it is a solid with no health left");
    }

    *source = (ash__source){.cell_size = ash_vec3_scale(solid->half_size, 2),
                            .origin = {0.5F, 0.5F, 0.5F}};
    return check_size(source, "ash_solid.half_size", err);
}

ash__traits ash__traits_of(const ash_world *world, const ash__layout *layout) {
    const ash__machines *machines = ash__machines_require(world, NULL);
    ash__traits traits = {.masses = ash__masses_of(world, layout)};

    for (uint32_t part = 0; part < layout->blueprint.part_count; part++) {
        const ash__block_kind *kind = ash__kind_find(machines, layout->parts[part].kind, NULL);

        traits.wheels |= (uint64_t)(kind && kind->is_wheel) << part;
    }
    return traits;
}
