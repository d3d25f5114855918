/* wreck.c: decides when a machine is a wreck. A core outlasts the blocks around it, and all the
 * rest falls when they go, so waiting for the core or the last point of health is not enough. */
#include "sim/machines/machines_private.h"

/* ---- What is left ---- */

/* The most that a remnant of so many blocks has: a tenth, or one of several. */
static uint32_t remnant_of(uint32_t blocks) {
    return ASH_MAX(blocks / 10, blocks > 1);
}

/* Stops counting once past `most`, so that a sound machine costs little. Likewise the next. */
static bool has_at_most(const ash__body *body, uint32_t most) {
    uint32_t living = 0;

    for (uint32_t part = 0; part < body->plan->blueprint.part_count; part++) {
        const uint64_t *inactive = body->inactive[part];
        uint32_t left = body->plan->parts[part].count;

        for (; left >= 64 && living <= most; left -= 64, inactive++) {
            living += *inactive ? ash__count_bits(~*inactive) : 64;
        }
        if (living > most) {
            return false;
        }
        living += ash__count_living(inactive, left);
    }
    return living <= most;
}

static bool has_at_most_with_core(const ash__body *body, uint32_t most) {
    uint32_t living = 0;

    for (uint32_t i = 0; i < body->plan->run_count && living <= most; i++) {
        const ash__run *run = &body->plan->runs[i];
        if (run->island == 0) {
            living +=
                ash__count_bits(ash__living_span(body, run->start.part, run->first, run->length));
        }
    }
    return living <= most;
}

/* True for a machine with so little health that it runs out before only a remnant is left. */
static bool is_frail(const ash_health *health, uint32_t blocks) {
    return health && health->maximum <= (int32_t)(blocks - remnant_of(blocks));
}

bool ash__is_finished(const ash__body *body, ash_entity machine) {
    const ash__plan *plan = body->plan;
    const uint32_t blocks = plan->blueprint.block_count;
    if (!ash__body_alive(body, plan->anchors[0])) {
        return true;
    }
    if (is_frail(ash_get(body->world, machine, ash_health), blocks)) {
        return false;
    }

    /* Runs are slower to count than tables, so the tables first rule out what they can. */
    const uint32_t with_core = remnant_of(plan->core_island_size);
    return has_at_most(body, with_core + blocks - plan->core_island_size) &&
           (has_at_most_with_core(body, with_core) || has_at_most(body, remnant_of(blocks)));
}

/* ---- Wrecking ---- */

void ash__wreck(ash_world *world, ash_entity machine) {
    if (ash_get(world, machine, ash_machine)->wrecked) {
        return;
    }

    ash_machine *state = ash_edit(world, machine, ash_machine);
    state->firepower = 0;
    state->mobility = 0;
    state->wrecked = true;
    state->wrecked_tick = ash_tick(world);
}

static void finish_off(ash_world *world, ash_entity machine, ash_entity source) {
    ash__wreck(world, machine);
    if (ash_damage(world, machine, INT32_MAX, source) == ASH_NO_MEMORY) {
        ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory for a wreck"});
    }
}

void ash__run_wreck(ash_iter *it) {
    const ash_health *health = ash_read(it, ash_health);

    ASH_EACH(it, row) {
        if (health[row].current <= 0) {
            ash__wreck(it->world, it->entities[row]);
        }
    }
}

/* Healing can keep even a frail machine alive until it is a remnant. */
void ash__run_finish(ash_iter *it) {
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_health *health = ash_read(it, ash_health);

    ASH_EACH(it, row) {
        const ash_blueprint *blueprint = ash_blueprint_get(it->world, machine[row].blueprint);
        ash__body body;

        if (blueprint && !machine[row].wrecked && is_frail(&health[row], blueprint->block_count) &&
            ash__body_open(it->world, it->entities[row], &body) == ASH_OK &&
            has_at_most(&body, remnant_of(blueprint->block_count))) {
            finish_off(it->world, it->entities[row], health[row].attacker);
        }
    }
}

/* A blast has wrecked the machine by now, so this is for a core that the game deactivates. */
void ash__hear_cores(ash_iter *it) {
    const ash_entity machine = ash_group_machine(it->world, it->group);
    const ash_machine *state = ash_get(it->world, machine, ash_machine);
    ash__body body;

    if (state && !state->wrecked && ash__body_open(it->world, machine, &body) == ASH_OK &&
        !ash__body_alive(&body, body.plan->anchors[0])) {
        finish_off(it->world, machine, ASH_NO_ENTITY);
    }
}
