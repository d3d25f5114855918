/* repair.c: brings blocks back. They grow from the living ones, or from a lost anchor, so that each
 * living block is still joined to its anchor, as the search for fallen blocks assumes. */
#include "sim/machines/machines_private.h"

/* The blocks to bring back, in the order found. Those listed are marked. */
typedef struct growth {
    const ash__body *body;
    ash__marking marking;
    uint32_t *blocks;
    uint32_t count;
    uint32_t wanted;
} growth;

static void grow_into(growth *patch, uint32_t block) {
    if (patch->count < patch->wanted && !ash__bit(patch->marking.marks, block) &&
        !ash__body_alive(patch->body, block)) {
        ash__mark(&patch->marking, block, 1);
        patch->blocks[patch->count++] = block;
    }
}

static bool has_foothold(const ash__body *body, uint32_t block) {
    for (uint32_t face = 0; face < ASH__FACES; face++) {
        if (ash__body_alive(body, body->plan->neighbours[block].across[face])) {
            return true;
        }
    }

    const ash__plan *plan = body->plan;
    return plan->anchors[plan->runs[plan->run_of[block]].island] == block;
}

static void find_footholds(growth *patch, uint32_t part_index) {
    const ash_part part = patch->body->plan->parts[part_index];

    for (uint32_t word = 0; 64 * word < part.count && patch->count < patch->wanted; word++) {
        for (uint64_t dead = patch->body->inactive[part_index][word]; dead; dead &= dead - 1) {
            const uint32_t row = 64 * word + ash__lowest_bit(dead);

            if (row < part.count && has_foothold(patch->body, part.first + row)) {
                grow_into(patch, part.first + row);
            }
        }
    }
}

static void select_growth(const ash__body *body, uint32_t wanted, ash__selection *selection) {
    growth patch = {body, ash__marking_start(body), body->self->scratch.seen, 0, wanted};

    for (uint32_t part = 0; part < body->plan->blueprint.part_count; part++) {
        find_footholds(&patch, part);
    }

    for (uint32_t at = 0; at < patch.count && patch.count < wanted; at++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            grow_into(&patch, body->plan->neighbours[patch.blocks[at]].across[face]);
        }
    }

    ash__select_marked(body, &patch.marking, selection);
}

static ash_status revive(const ash__body *body, const ash__selection *selection) {
    uint32_t part = 0;

    for (ash_iter it = ash__body_iterate(body); ash__next_selected(body, selection, &it, &part);) {
        const ash__kind *kind = ash__kind_find(body->self, body->plan->parts[part].kind, NULL);
        ash_block_health *health = ash_write(&it, ash_block_health);

        ASH_EACH(&it, row) {
            health[row] = kind->health;
        }
        ASH_TRY(ash_set_rows_active(&it, true));
    }
    return ASH_OK;
}

ash_status ash_machine_repair(ash_world *world, ash_entity machine, uint32_t count,
                              uint32_t *repaired) {
    ash__body body;

    if (repaired) {
        *repaired = 0;
    }
    ASH_TRY(ash__body_open(world, machine, &body));
    ASH_TRY(ash__kinds_check(body.self, body.plan, true, NULL));
    if (ash_get(world, machine, ash_machine)->wrecked) {
        return ASH_INVALID;
    }
    if (!ash__scratch_fit(body.self, body.plan)) {
        return ASH_NO_MEMORY;
    }

    ash__selection selection = {.rows = body.self->scratch.rows};
    select_growth(&body, count, &selection);

    const uint32_t found = ash__selection_size(&body, &selection);
    if (found == 0) {
        return ASH_OK;
    }

    ASH_TRY(ash_heal(world, machine, (int32_t)found, ASH_NO_ENTITY));
    ASH_TRY(revive(&body, &selection));
    if (repaired) {
        *repaired = found;
    }
    return ASH_OK;
}
