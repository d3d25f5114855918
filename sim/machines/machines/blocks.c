/* blocks.c: which blocks an entity has. A machine's are active rows, and a fragment's are spans of
 * its blueprint's bricks. */
#include "sim/machines/machines/blocks.h"

#include "sim/machines/machines/shapes.h"

ash_status ash__living_open(ash_world *world, ash_entity entity, ash__living *living) {
    const ash_fragment *fragment = ash__fragment_of(world, entity);

    living->is_fragment = fragment != NULL;
    if (!fragment) {
        ASH_TRY(ash__hull_open(world, entity, &living->hull));
        living->layout = living->hull.layout;
        return ASH_OK;
    }

    living->layout = ash__layout_get(world, fragment->blueprint);
    if (!living->layout) {
        return ASH_INVALID;
    }
    living->spans = ash__spans_of(world, entity, &living->layout->grid);
    return ASH_OK;
}

bool ash__is_living(const ash__living *living, uint32_t block) {
    return living->is_fragment ? ash__spans_have(&living->spans, living->layout->places[block])
                               : ash__hull_alive(&living->hull, block);
}

/* ---- As a mask of bricks ---- */

static ash_status blocks_of_machine(ash__hull *hull, ash__blocks *blocks) {
    ASH_TRY(ash__hull_follow(hull));

    const ash_machine *machine = ash_get(hull->world, hull->machine, ash_machine);
    *blocks = (ash__blocks){.layout = hull->layout,
                            .blueprint = hull->blueprint,
                            .grid = &hull->layout->grid,
                            .live = hull->live->mask,
                            .identity = hull->blueprint.bits,
                            .block_size = machine->block_size == 0 ? 1 : machine->block_size,
                            .origin = ash__machine_origin(hull->layout)};
    return ASH_OK;
}

ash_status ash__blocks_of(ash_world *world, ash_entity entity, const ash_allocator *allocator,
                          ash__excerpt *memory, ash__blocks *blocks) {
    ash__living living;
    ASH_TRY(ash__living_open(world, entity, &living));
    if (!living.is_fragment) {
        return blocks_of_machine(&living.hull, blocks);
    }

    const ash_fragment *fragment = ash_get(world, entity, ash_fragment);
    const ash_vec3 origin = ash__fragment_origin(fragment);
    const uint64_t identity =
        ash__hash_bytes(ash__hash_bytes(fragment->blueprint.bits, &origin, sizeof origin),
                        living.spans.items, living.spans.count * sizeof *living.spans.items);

    if (memory->identity != identity) {
        memory->identity = 0;
        if (!ash__excerpt_fill(allocator, memory, living.spans)) {
            return ASH_NO_MEMORY;
        }
        memory->identity = identity;
    }

    *blocks = (ash__blocks){living.layout, fragment->blueprint,  &memory->grid, memory->cells.items,
                            identity,      fragment->block_size, origin};
    return memory->grid.brick_count > 0 ? ASH_OK : ASH_INVALID;
}

/* ---- As a bit for each block ---- */

ash_status ash_machine_get_alive(ash_world *world, ash_entity machine, uint64_t *words,
                                 uint32_t word_count) {
    ash__living living;

    ASH_TRY(ash__living_open(world, machine, &living));
    if (word_count != (living.layout->blueprint.block_count + 63) / 64) {
        return ASH_INVALID;
    }

    memset(words, 0, word_count * sizeof *words);
    if (!living.is_fragment) {
        ash__hull_write_living(&living.hull, words);
        return ASH_OK;
    }

    ash__marking marking = {.marks = words};
    for (ash__patch patch; ash__spans_next(&living.spans, &patch);) {
        ash__mark_cells(&marking, &living.layout->grid, patch.brick, patch.cells);
    }
    return ASH_OK;
}
