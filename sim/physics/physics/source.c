/* source.c: finds an entity's blocks or its box, and refuses sizes that floats cannot follow. */
#include "sim/physics/physics/source.h"

#include "sim/machines/machines/hull.h"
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

        if (!(cell[axis] >= LEAST_SIDE && cell[axis] * cells <= ASH_WORLD_REACH)) {
            return ash_fail(err, ASH_INVALID,
                            "%s is out of range: a block or a solid is at least 0.01 across, and a "
                            "whole body at most %d",
                            name, ASH_WORLD_REACH);
        }
        volume *= (double)cells;
    }

    return volume <= MAX_BOUNDED_CELLS
               ? ASH_OK
               : ash_fail(err, ASH_LIMIT, "the bounds of its blueprint hold more than %d cells",
                          MAX_BOUNDED_CELLS);
}

static ash_status source_of_machine(ash_world *world, ash_entity entity, const ash_machine *machine,
                                    ash__source *source, ash_error *err) {
    ash__hull hull;
    if (ash__hull_open(world, entity, &hull) != ASH_OK) {
        return ash_fail(err, ASH_NOT_FOUND, "the machine does not have its blocks");
    }
    if (ash__hull_follow(&hull) != ASH_OK) {
        return ash_no_memory(err);
    }

    const float side = machine->block_size == 0 ? 1 : machine->block_size;
    const uint32_t *size = hull.layout->blueprint.size;

    *source = (ash__source){.grid = &hull.layout->grid,
                            .live = hull.live->mask,
                            .layout = hull.layout,
                            .identity = machine->blueprint.bits,
                            .cell_size = {side, side, side},
                            .origin = {(float)size[0] / 2, (float)size[1] / 2, 0}};
    return check_size(source, "ash_machine.block_size", err);
}

ash_status ash__source_of(ash_world *world, ash_entity entity, ash__source *source,
                          ash_error *err) {
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    if (machine) {
        return source_of_machine(world, entity, machine, source, err);
    }

    const ash_solid *solid = ash_get(world, entity, ash_solid);
    if (!solid) {
        return ash_fail(err, ASH_INVALID,
                        "it has no shape: give it an ash_machine or an ash_solid");
    }

    *source = (ash__source){.cell_size = ash_vec3_scale(solid->half_size, 2),
                            .origin = {0.5F, 0.5F, 0.5F}};
    return check_size(source, "ash_solid.half_size", err);
}

ash__traits ash__traits_of(const ash_world *world, const ash__layout *layout) {
    const ash__machines *machines = ash__machines_require(world, NULL);
    ash__traits traits = {.uniform = true};

    for (uint32_t part = 0; part < layout->blueprint.part_count; part++) {
        const ash__block_kind *kind = ash__kind_find(machines, layout->parts[part].kind, NULL);

        traits.masses[part] = kind && kind->mass ? kind->mass : 1;
        traits.wheels |= (uint64_t)(kind && kind->is_wheel) << part;
        traits.uniform = traits.uniform && traits.masses[part] == traits.masses[0];
    }
    return traits;
}
