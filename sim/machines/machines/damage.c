/* damage.c: blasts, wrecks and repairs. A blast is one request however many blocks it takes: it
 * works on rows, and destroying a block only clears its active bit. A machine's health falls and
 * rises by the blocks that it loses and regains. */
#include "sim/machines/machines/damage.h"

#include "sim/base/fault.h"
#include "sim/machines/machines/broad_phase.h"
#include "sim/machines/machines/connectivity.h"

/* ---- Wrecks ---- */

/* A core outlasts the blocks around it, and all the rest falls when they go. So a machine is also
 * a wreck once it is a remnant: a tenth of its blocks or less, or one of several. */
static uint32_t remnant_of(uint32_t blocks) {
    return ASH_MAX(blocks / 10, blocks > 1);
}

/* This and the next stop counting once past `most`, so that a sound machine costs little. */
static bool has_at_most(const ash__hull *hull, uint32_t most) {
    uint32_t living = 0;

    for (uint32_t part = 0; part < hull->layout->blueprint.part_count; part++) {
        const uint64_t *inactive = hull->inactive[part];
        uint32_t left = hull->layout->parts[part].count;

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

static bool has_at_most_with_core(const ash__hull *hull, uint32_t most) {
    uint32_t living = 0;

    for (uint32_t i = 0; i < hull->layout->run_count && living <= most; i++) {
        if (hull->layout->runs[i].island == 0) {
            living += ash__count_bits(ash__living_in_run(hull, &hull->layout->runs[i]));
        }
    }
    return living <= most;
}

/* True for a machine with so little health that it runs out before only a remnant is left. */
static bool is_frail(const ash_health *health, uint32_t blocks) {
    return health && health->maximum <= (int32_t)(blocks - remnant_of(blocks));
}

/* Says whether the blocks that it has lost wreck the machine, whatever health it has left. */
static bool is_beyond_use(const ash__hull *hull, ash_entity machine) {
    const ash__layout *layout = hull->layout;
    const uint32_t blocks = layout->blueprint.block_count;
    if (!ash__hull_alive(hull, layout->anchors[0])) {
        return true;
    }
    if (is_frail(ash_get(hull->world, machine, ash_health), blocks)) {
        return false;
    }

    /* Runs are slower to count than tables, so the tables first rule out what they can. */
    const uint32_t with_core = remnant_of(layout->core_island_size);
    return has_at_most(hull, with_core + blocks - layout->core_island_size) &&
           (has_at_most_with_core(hull, with_core) || has_at_most(hull, remnant_of(blocks)));
}

static void wreck(ash_world *world, ash_entity machine) {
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
    wreck(world, machine);
    ash_require(world, ash_damage(world, machine, INT32_MAX, source));
}

void ash__wreck_disturbed(ash_world *world, ash_entity machine) {
    static const ash_error cause = {
        ASH_INVALID, "a block has left its row, its group is parked, or its blueprint has changed"};

    if (!ash_get(world, machine, ash_machine)->wrecked) {
        ash_fault_report(world, machine, "machine", &cause);
        finish_off(world, machine, ASH_NO_ENTITY);
    }
}

static void wreck_the_dead(ash_iter *it) {
    const ash_health *health = ash_read(it, ash_health);

    ASH_EACH(it, row) {
        if (health[row].current <= 0) {
            wreck(it->world, it->entities[row]);
        }
    }
}

/* Healing can keep even a frail machine alive until it is a remnant. */
static void wreck_remnants(ash_iter *it) {
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_health *health = ash_read(it, ash_health);

    ASH_EACH(it, row) {
        const ash_blueprint *blueprint = ash_blueprint_get(it->world, machine[row].blueprint);
        ash__hull hull;

        if (blueprint && !machine[row].wrecked && is_frail(&health[row], blueprint->block_count) &&
            ash__hull_open(it->world, it->entities[row], &hull) == ASH_OK &&
            has_at_most(&hull, remnant_of(blueprint->block_count))) {
            finish_off(it->world, it->entities[row], health[row].attacker);
        }
    }
}

/* A blast has wrecked the machine by now, so this is for a core that the game deactivates. */
static void on_core_lost(ash_iter *it) {
    const ash_entity machine = ash_group_machine(it->world, it->group);
    const ash_machine *state = ash_get(it->world, machine, ash_machine);
    ash__hull hull;

    if (state && !state->wrecked && ash__hull_open(it->world, machine, &hull) == ASH_OK &&
        !ash__hull_alive(&hull, hull.layout->anchors[0])) {
        finish_off(it->world, machine, ASH_NO_ENTITY);
    }
}

/* ---- Blasts ---- */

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

typedef struct blast_work {
    ash_world *world;
    ash_blast blast;
    ash_status status;

    ash__hull hull;
    ash__marking touched;
    ash__selection selection;
} blast_work;

static void mark_span(void *user, uint32_t part, uint32_t first, uint32_t count) {
    blast_work *work = user;
    ash__mark(&work->touched, first, ash__living_span(&work->hull, part, first, count));
}

static void select_touched(blast_work *work, const ash__shape *shape) {
    const ash__hull *hull = &work->hull;

    work->touched = ash__marking_start(hull);
    if (ash__shape_contains(shape, ash__layout_bounds(hull->layout))) {
        ash__mark_living(hull, &work->touched);
    } else {
        ash__shape_visit(shape, hull->layout, mark_span, work);
    }

    ash__select_marked(hull, &work->touched, &work->selection);
}

/* Returns how many of the rows are left with no health, and keeps only those in the list. */
static uint32_t wear_down(ash_block_health *health, uint16_t damage, uint32_t *rows,
                          uint32_t count) {
    uint32_t destroyed = 0;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows[i];
        const uint16_t points = health[row].points;

        health[row].points = points > damage ? (uint16_t)(points - damage) : 0;

        /* No branch: which blocks survive is too irregular to predict. */
        rows[destroyed] = row;
        destroyed += points <= damage;
    }
    return destroyed;
}

/* Narrows the selection to the blocks that the damage destroys. */
static void damage_selection(blast_work *work) {
    const ash__hull *hull = &work->hull;
    ash__selection *selection = &work->selection;
    uint32_t part = 0;

    for (ash_iter it = ash__hull_iterate(hull); ash__next_selected(hull, selection, &it, &part);) {
        selection->counts[part] =
            wear_down(ash_write(&it, ash_block_health), work->blast.damage,
                      selection->rows + hull->layout->parts[part].first, selection->counts[part]);
    }
}

static ash_status report_loss(const blast_work *work, ash_entity machine, uint32_t lost) {
    const bool is_finished = is_beyond_use(&work->hull, machine);

    ash_edit(work->world, ASH_WORLD, ash_machine_totals)->blocks_destroyed += lost;
    if (is_finished) {
        wreck(work->world, machine);
    }
    return ash_damage(work->world, machine, is_finished ? INT32_MAX : (int32_t)lost,
                      work->blast.source);
}

/* With its only anchor gone nothing of a machine is left, so its tables go whole. */
static ash_status collapse(const blast_work *work, ash_entity machine) {
    uint32_t lost = 0;

    for (ash_iter it = ash__hull_iterate(&work->hull); ash_next(&it);) {
        lost += ash__count_living(it.inactive, it.rows.count);
        ASH_TRY(ash_set_rows_active(&it, false));
    }
    return report_loss(work, machine, lost);
}

static ash_status blast_machine(blast_work *work, ash_entity machine, const ash__shape *shape) {
    ash__hull *hull = &work->hull;
    if (ash__hull_open(work->world, machine, hull) != ASH_OK) {
        ash__wreck_disturbed(work->world, machine);
        return ASH_OK;
    }
    ASH_TRY(ash__scratch_fit(hull->self, hull->layout));

    select_touched(work, shape);
    damage_selection(work);

    const uint32_t destroyed = ash__selection_size(hull, &work->selection);
    if (destroyed == 0) {
        return ASH_OK;
    }
    if (hull->layout->blueprint.island_count == 1 &&
        ash__selects_core(hull->layout, &work->selection)) {
        return collapse(work, machine);
    }

    /* The search reads the active bits, so the destroyed blocks go first. */
    ASH_TRY(ash__selection_set_active(hull, &work->selection, false));
    ash__select_cut_off(hull, &work->selection);
    ASH_TRY(ash__selection_set_active(hull, &work->selection, false));

    return report_loss(work, machine, destroyed + ash__selection_size(hull, &work->selection));
}

static void blast_target(void *user, const ash__target *target) {
    blast_work *work = user;
    const ash_sphere sphere = {work->blast.centre, work->blast.radius};
    const ash__shape shape = ash__shape_of_sphere(target, &sphere);
    if (work->status != ASH_OK || !ash__shape_touches(&shape, &target->bounds)) {
        return;
    }

    work->status = target->layout ? blast_machine(work, target->entity, &shape)
                                  : ash_damage(work->world, target->entity, work->blast.damage,
                                               work->blast.source);
}

static void apply_blasts(ash_iter *it) {
    uint32_t count = 0;
    const ash_blast *blasts = ash_buffer_get(it->world, ASH_WORLD, ash_blast, &count);
    if (count == 0) {
        return;
    }

    blast_work work = {.world = it->world};

    ash__broad_phase_freeze(it->world, true);
    for (uint32_t i = 0; i < count; i++) {
        const ash_hit_filter filter = {.only = blasts[i].only,
                                       .ignored_team = blasts[i].spared_team};
        work.blast = blasts[i];
        ash__targets_visit(it->world, ash__bounds_around(blasts[i].centre, blasts[i].radius),
                           &filter, blast_target, &work);
    }
    ash__broad_phase_freeze(it->world, false);

    if (ash_require(it->world, work.status)) {
        ash_require(it->world,
                    ash_buffer_splice(it->world, ASH_WORLD, ash_blast, 0, count, NULL, 0));
    }
}

/* ---- Repairs ---- */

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

ash_status ash_machine_repair(ash_world *world, ash_entity machine, uint32_t count,
                              uint32_t *repaired) {
    ash__hull hull;

    if (repaired) {
        *repaired = 0;
    }
    ASH_TRY(ash__hull_open(world, machine, &hull));
    ASH_TRY(ash__scratch_fit(hull.self, hull.layout));
    ASH_TRY(ash__kinds_check(hull.self, &hull.layout->blueprint, true, NULL));
    if (ash_get(world, machine, ash_machine)->wrecked) {
        return ASH_INVALID;
    }

    ash__selection selection;
    ash__select_regrowth(&hull, count, &selection);

    const uint32_t found = ash__selection_size(&hull, &selection);
    if (found == 0) {
        return ASH_OK;
    }

    /* The request comes first, since it may fail and then nothing should have changed. */
    ASH_TRY(ash_heal(world, machine, (int32_t)found, ASH_NO_ENTITY));
    ASH_TRY(revive(&hull, &selection));
    if (repaired) {
        *repaired = found;
    }
    return ASH_OK;
}

const ash_module ash__damage_module = {
    .name = "machines.damage",
    .systems = ASH_SYSTEMS(
        {.name = "machines.wreck",
         .run = wreck_the_dead,
         .query.terms = {ASH_READ(ash_machine), ASH_READ(ash_health)},
         .phase = ASH_CREATE,
         .after = {"health.apply"}},
        {.name = "machines.finish",
         .run = wreck_remnants,
         .query.terms = {ASH_READ(ash_damaged), ASH_READ(ash_machine), ASH_READ(ash_health)},
         .phase = ASH_CREATE,
         .after = {"machines.wreck"}},
        {.name = "machines.blast", .run = apply_blasts, .phase = ASH_CLEANUP}),
    .listeners = ASH_LISTENERS({.name = "machines.core_lost",
                                .run = on_core_lost,
                                .on = ASH_ON_DEACTIVATE,
                                .terms = {ASH_READ(ash_core)}}),
};
