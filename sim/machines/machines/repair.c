/* repair.c: brings blocks back, breadth first from the living ones or from a lost anchor. A repair
 * heals by as many points, and healing repairs, so the two never part. */
#include "sim/base/health_private.h"
#include "sim/machines/machines/connections.h"
#include "sim/machines/machines/hull.h"

/* The blocks to bring back, in the order found. Those listed are marked. */
typedef struct growth {
    const ash__hull *hull;
    ash__marking marking;
    uint32_t *blocks;
    uint32_t count;
    uint32_t wanted;
} growth;

static void grow_into(growth *patch, uint32_t place) {
    if (patch->count == patch->wanted || place == ASH__NOWHERE ||
        ash__bit(patch->hull->live->mask, place)) {
        return;
    }

    const uint32_t block = ash__block_at(&patch->hull->layout->grid, place);
    if (!ash__bit(patch->marking.marks, block)) {
        ash__mark(&patch->marking, block);
        patch->blocks[patch->count++] = block;
    }
}

static void find_footholds(growth *patch, uint32_t part_index) {
    const ash__hull *hull = patch->hull;
    const ash_part part = hull->layout->parts[part_index];

    for (uint32_t word = 0; 64 * word < part.count && patch->count < patch->wanted; word++) {
        for (uint64_t dead = hull->inactive[part_index][word]; dead; dead &= dead - 1) {
            const uint32_t row = 64 * word + ash__lowest_bit(dead);
            if (row >= part.count) {
                break;
            }

            const uint32_t place = hull->layout->places[part.first + row];
            if (ash__footholds(hull, place / ASH__BRICK_CELLS) >> place % ASH__BRICK_CELLS & 1) {
                grow_into(patch, place);
            }
        }
    }
}

/* Selects up to `wanted` destroyed blocks that can come back, nearest to the living ones first. */
static void select_regrowth(const ash__hull *hull, uint32_t wanted, ash__selection *selection) {
    const ash__layout *layout = hull->layout;
    growth patch = {hull, ash__marking_start(hull), hull->self->scratch.rows, 0, wanted};

    for (uint32_t part = 0; part < layout->blueprint.part_count; part++) {
        find_footholds(&patch, part);
    }

    for (uint32_t at = 0; at < patch.count && patch.count < wanted; at++) {
        const uint32_t place = layout->places[patch.blocks[at]];

        for (uint32_t face = 0; face < ASH__FACES; face++) {
            if (!ash__is_cut(layout->cuts, place, face)) {
                grow_into(&patch, ash__grid_neighbour(&layout->grid, place, face));
            }
        }
    }

    ash__select_marked(hull, &patch.marking, selection);
}

static ash_status revive(const ash__hull *hull, const ash__selection *selection) {
    uint32_t part = 0;

    for (ash_iter it = ash__hull_iterate(hull); ash__next_selected(hull, selection, &it, &part);) {
        const ash__block_kind *kind =
            ash__kind_find(hull->self, hull->layout->parts[part].kind, NULL);
        ash_block_health *health = ash_write(&it, ash_block_health);

        ASH_EACH(&it, row) {
            health[row] = kind->health;
        }
        ASH_TRY(ash_set_rows_active(&it, true));
    }
    return ASH_OK;
}

static ash_status open_for_repair(ash_world *world, ash_entity machine, ash__hull *hull) {
    ASH_TRY(ash__hull_open(world, machine, hull));
    ASH_TRY(ash__hull_follow(hull));
    ASH_TRY(ash__kinds_check(hull->self, &hull->layout->blueprint, true, NULL));
    return ash_get(world, machine, ash_machine)->wrecked ? ASH_INVALID : ASH_OK;
}

/* The healing is asked for first, since that may fail and then nothing should have changed. */
static ash_status regrow(const ash__hull *hull, uint32_t count, bool heals, uint32_t *regrown) {
    ash__selection selection;
    select_regrowth(hull, count, &selection);

    const uint32_t found = ash__selection_size(hull, &selection);
    if (found == 0) {
        return ASH_OK;
    }

    ASH_TRY(heals ? ash_heal(hull->world, hull->machine, (int32_t)found, ASH_NO_ENTITY) : ASH_OK);
    ASH_TRY(ash__severed_prune(hull));
    ASH_TRY(revive(hull, &selection));
    *regrown = found;
    return ASH_OK;
}

ash_status ash_machine_repair(ash_world *world, ash_entity machine, uint32_t count,
                              uint32_t *repaired) {
    ash__hull hull;
    uint32_t unwanted;
    repaired = repaired ? repaired : &unwanted;
    *repaired = 0;

    ASH_TRY(open_for_repair(world, machine, &hull));
    return regrow(&hull, count, true, repaired);
}

/* A healed machine lacks no more blocks than points. So a repair's own healing brings no more. */
static ash_status match_health(ash_world *world, ash_entity machine, int32_t healing) {
    ash__hull hull;
    ASH_TRY(open_for_repair(world, machine, &hull));

    const ash_health *health = ash_get(world, machine, ash_health);
    const int64_t lost = (int64_t)hull.layout->blueprint.block_count - hull.live->tally.blocks;
    const int64_t owed = lost - ((int64_t)health->maximum - health->current);
    return owed > 0 ? regrow(&hull, (uint32_t)ASH_MIN(owed, healing), false, &(uint32_t){0})
                    : ASH_OK;
}

static void regrow_the_healed(ash_iter *it) {
    uint32_t count;
    const ash__health_change *changes = ash__health_changes(it->world, &count);

    for (uint32_t i = 0; i < count; i++) {
        const ash_entity entity = changes[i].entity;

        if (changes[i].points > 0 && ash_has(it->world, entity, ash_machine) &&
            ash_has(it->world, entity, ash_health) &&
            match_health(it->world, entity, changes[i].points) == ASH_NO_MEMORY) {
            ash_require(it->world, ASH_NO_MEMORY);
        }
    }
}

const ash_module ash__repair_module = {
    .name = "machines.repair",
    .systems = ASH_SYSTEMS({.name = "machines.heal",
                            .run = regrow_the_healed,
                            .phase = ASH_CREATE,
                            .after = {"machines.finish"}}),
};
