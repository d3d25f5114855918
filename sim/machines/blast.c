/* blast.c: applies blasts. A blast is one request however many blocks it takes: it works on rows,
 * and destroying a block only clears its active bit. */
#include "sim/machines/machines_private.h"

ash_status ash_blast_raise(ash_world *world, const ash_blast *blast) {
    const ash_vec3 centre = blast->centre;
    if (!ash__machines_require(world, NULL) || !(blast->radius >= 0) || !isfinite(blast->radius) ||
        !isfinite(centre.x) || !isfinite(centre.y) || !isfinite(centre.z)) {
        return ASH_INVALID;
    }

    /* A replica learns of lost blocks from its server, and would never apply the request. */
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ASH_TRY(ash__resources_ensure(world, NULL));
    return ash_buffer_push(world, ASH_WORLD, ash_blast, *blast);
}

typedef struct detonation {
    ash_world *world;
    ash_blast blast;
    ash_status status;

    ash__body body;
    ash__marking touched;
    ash__selection selection;
} detonation;

static void mark_span(void *user, uint32_t part, uint32_t first, uint32_t count) {
    detonation *bang = user;
    ash__mark(&bang->touched, first, ash__living_span(&bang->body, part, first, count));
}

static void mark_all(detonation *bang) {
    const ash__plan *plan = bang->body.plan;

    for (uint32_t i = 0; i < plan->blueprint.part_count; i++) {
        const ash_part part = plan->parts[i];
        for (uint32_t row = 0; row < part.count; row += 64) {
            mark_span(bang, i, part.first + row, ASH_MIN(part.count - row, 64U));
        }
    }
}

static void select_touched(detonation *bang, const ash__shape *shape) {
    const ash__body *body = &bang->body;

    bang->touched = ash__marking_start(body);
    if (ash__shape_swallows(shape, &body->plan->nodes[1])) {
        mark_all(bang);
    } else {
        ash__shape_visit(shape, body->plan, mark_span, bang);
    }

    bang->selection = (ash__selection){.rows = body->self->scratch.rows};
    ash__select_marked(body, &bang->touched, &bang->selection);
}

/* Returns how many of the rows are left with no health, and keeps only those in the list. */
static uint32_t wear_down(ash_block_health *health, uint16_t damage, uint32_t *rows,
                          uint32_t count) {
    uint32_t destroyed = 0;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];
        const uint16_t points = health[row].points;

        health[row].points = points > damage ? (uint16_t)(points - damage) : 0;
        rows[destroyed] = row;
        destroyed += points <= damage;
    }
    return destroyed;
}

/* Narrows the selection to the blocks that the damage destroys. */
static void damage_selection(detonation *bang) {
    const ash__body *body = &bang->body;
    ash__selection *selection = &bang->selection;
    uint32_t part = 0;

    for (ash_iter it = ash__body_iterate(body); ash__next_selected(body, selection, &it, &part);) {
        selection->counts[part] =
            wear_down(ash_write(&it, ash_block_health), bang->blast.damage,
                      selection->rows + body->plan->parts[part].first, selection->counts[part]);
    }
}

static ash_status report_loss(const detonation *bang, ash_entity machine, uint32_t lost) {
    const bool is_finished = ash__is_finished(&bang->body, machine);

    ash_edit(bang->world, ASH_WORLD, ash_machine_totals)->blocks_destroyed += lost;
    if (is_finished) {
        ash__wreck(bang->world, machine);
    }
    return ash_damage(bang->world, machine, is_finished ? INT32_MAX : (int32_t)lost,
                      bang->blast.source);
}

/* With its only anchor gone nothing of a machine is left, so its tables go whole. */
static ash_status collapse(const detonation *bang, ash_entity machine) {
    uint32_t lost = 0;

    for (ash_iter it = ash__body_iterate(&bang->body); ash_next(&it);) {
        lost += ash__count_living(it.inactive, it.rows.count);
        ASH_TRY(ash_set_rows_active(&it, false));
    }
    return report_loss(bang, machine, lost);
}

static ash_status blast_machine(detonation *bang, ash_entity machine, const ash__shape *shape) {
    ash__body *body = &bang->body;
    if (ash__body_open(bang->world, machine, body) != ASH_OK) {
        return ASH_INVALID;
    }
    if (!ash__scratch_fit(body->self, body->plan)) {
        return ASH_NO_MEMORY;
    }

    select_touched(bang, shape);
    damage_selection(bang);

    const uint32_t destroyed = ash__selection_size(body, &bang->selection);
    if (destroyed == 0) {
        return ASH_OK;
    }
    if (body->plan->blueprint.island_count == 1 &&
        ash__selects_core(body->plan, &bang->selection)) {
        return collapse(bang, machine);
    }

    ASH_TRY(ash__selection_set_active(body, &bang->selection, false));
    ash__select_cut_off(body, &bang->selection);
    ASH_TRY(ash__selection_set_active(body, &bang->selection, false));

    return report_loss(bang, machine, destroyed + ash__selection_size(body, &bang->selection));
}

static void blast_target(void *user, const ash__target *target) {
    detonation *bang = user;
    const ash_sphere sphere = {bang->blast.centre, bang->blast.radius};
    const ash__shape shape = ash__shape_of_sphere(target, &sphere);
    if (bang->status != ASH_OK || !ash__shape_touches(&shape, &target->bounds)) {
        return;
    }

    bang->status = target->plan ? blast_machine(bang, target->entity, &shape)
                                : ash_damage(bang->world, target->entity, bang->blast.damage,
                                             bang->blast.source);
}

void ash__run_blasts(ash_iter *it) {
    uint32_t count = 0;
    const ash_blast *blasts = ash_buffer_get(it->world, ASH_WORLD, ash_blast, &count);
    if (count == 0) {
        return;
    }

    ash__machines *self = it->user;
    detonation bang = {.world = it->world};

    ash__survey_watch(it->world, self);
    self->survey.nothing_moves = true;
    for (uint32_t i = 0; i < count; i++) {
        const ash_hit_filter filter = {.only = blasts[i].only,
                                       .ignored_team = blasts[i].spared_team};
        bang.blast = blasts[i];
        ash__targets_visit(it->world, ash__bounds_around(blasts[i].centre, blasts[i].radius),
                           &filter, blast_target, &bang);
    }
    self->survey.nothing_moves = false;

    if (bang.status == ASH_OK) {
        bang.status = ash_buffer_splice(it->world, ASH_WORLD, ash_blast, 0, count, NULL, 0);
    }
    if (bang.status != ASH_OK) {
        ash_error err;
        ash_error_set(&err, bang.status, "cannot apply a blast: %s",
                      bang.status == ASH_INVALID ? ASH__DISTURBED : ash_status_text(bang.status));
        ash_fail_tick(it->world, &err);
    }
}
