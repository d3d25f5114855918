/* damage.c: blasts, cuts and wrecks. A blast is one request however many blocks it takes, and
 * destroying a block only clears its active bit. A machine's health falls by the blocks lost. */
#include "sim/machines/machines/damage.h"

#include "sim/base/fault.h"
#include "sim/machines/machines/broad_phase.h"
#include "sim/machines/machines/connections.h"
#include "sim/machines/machines/fragments.h"
#include "sim/machines/machines/volley.h"

/* ---- Wrecks ---- */

/* A core outlasts the blocks around it, and all the rest falls when they go. So a machine is also
 * a wreck once it is a remnant: a tenth of its blocks or less, or one of several. */
static uint32_t remnant_of(uint32_t blocks) {
    return ASH_MAX(blocks / 10, blocks > 1);
}

/* True for a machine with so little health that it runs out before only a remnant is left. */
static bool is_frail(const ash_health *health, uint32_t blocks) {
    return health && health->maximum <= (int32_t)(blocks - remnant_of(blocks));
}

/* Says whether the blocks that it has lost wreck the machine, whatever health it has left. */
static bool is_beyond_use(const ash_world *world, ash_entity machine, const ash__layout *layout,
                          ash__tally left) {
    const uint32_t blocks = layout->blueprint.block_count;
    const bool is_remnant =
        left.blocks <= remnant_of(blocks) || left.with_core <= remnant_of(layout->core_island_size);

    return !left.core || (is_remnant && !is_frail(ash_get(world, machine, ash_health), blocks));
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

/* A game that writes its health can keep even a frail machine alive until it is a remnant. */
static void wreck_remnants(ash_iter *it) {
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_health *health = ash_read(it, ash_health);

    ASH_EACH(it, row) {
        const ash_blueprint *blueprint = ash_blueprint_get(it->world, machine[row].blueprint);
        ash__hull hull;

        if (blueprint && !machine[row].wrecked && is_frail(&health[row], blueprint->block_count) &&
            ash__hull_open(it->world, it->entities[row], &hull) == ASH_OK &&
            ash_require(it->world, ash__hull_follow(&hull)) &&
            hull.live->tally.blocks <= remnant_of(blueprint->block_count)) {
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
    const ash__machines *self =
        ash_module_require(world, &ash__machines_state_module, "ash_blast_raise");
    if (!self || !self->installed || !(blast->radius >= 0 && blast->push >= 0) ||
        !isfinite(blast->radius) || !isfinite(blast->push) || !isfinite(centre.x) ||
        !isfinite(centre.y) || !isfinite(centre.z)) {
        return ASH_INVALID;
    }

    /* A replica learns of lost blocks from its server, and would never apply the request. */
    if (ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ASH_TRY(ash__resources_ensure(world, NULL));
    ASH_TRY(ash_buffer_push(
        world, ASH_WORLD, ash__raised_blast,
        {centre, blast->radius, blast->damage, blast->spared_team, blast->only, blast->source}));
    return blast->push > 0 && self->push ? self->push(world, blast) : ASH_OK;
}

/* A blast that has reached a machine, a fragment or a solid. */
typedef struct impact {
    ash_entity target;
    ash_entity source;
    const ash__layout *layout; /* NULL for a solid. */
    ash__strike strike;
    bool on_fragment;
    bool applied;
    bool disturbed;
} impact;

enum { MAX_IMPACTS = 128 };

/* Impacts wait here, so that those on one machine can share a search. However they are divided
 * into batches, a machine fares the same. A new fragment is hit only by the rest of its batch. */
typedef struct blast_work {
    ash_world *world;
    ash__raised_blast blast;
    ash_status status;

    impact impacts[MAX_IMPACTS];
    uint32_t count;
} blast_work;

/* Applies an impact on a machine or a fragment, together with the later ones on the same. */
static ash_status apply_volley(blast_work *work, uint32_t first) {
    const ash_entity machine = work->impacts[first].target;
    ash__strike *strikes[MAX_IMPACTS];
    uint32_t count = 0;
    ash__hull hull;
    const bool on_fragment = work->impacts[first].on_fragment;
    const bool disturbed = !on_fragment && ash__hull_open(work->world, machine, &hull) != ASH_OK;

    for (uint32_t i = first; i < work->count; i++) {
        impact *hit = &work->impacts[i];

        if (hit->target.bits == machine.bits) {
            hit->applied = true;
            hit->disturbed = disturbed;
            strikes[count++] = &hit->strike;
        }
    }

    if (on_fragment) {
        return ash__fragment_break(work->world, machine, strikes, count);
    }
    return disturbed ? ASH_OK : ash__volley_apply(&hull, strikes, count);
}

static ash_status report_impact(ash_world *world, const impact *hit) {
    if (!hit->layout) {
        return ash_damage(world, hit->target, hit->strike.damage, hit->source);
    }
    if (hit->disturbed) {
        ash__wreck_disturbed(world, hit->target);
    }
    if (hit->strike.lost == 0) {
        return ASH_OK;
    }

    ash_edit(world, ASH_WORLD, ash_machine_totals)->blocks_destroyed += hit->strike.lost;
    if (is_beyond_use(world, hit->target, hit->layout, hit->strike.left)) {
        wreck(world, hit->target);
        return ash_damage(world, hit->target, INT32_MAX, hit->source);
    }
    return ash_damage(world, hit->target, (int32_t)hit->strike.lost, hit->source);
}

/* Damage is reported in the order of the impacts, whichever machines they are on. */
static void apply_impacts(blast_work *work) {
    for (uint32_t i = 0; i < work->count && work->status == ASH_OK; i++) {
        const impact *hit = &work->impacts[i];

        if (hit->layout && !hit->applied) {
            work->status = apply_volley(work, i);
        }
        if (work->status == ASH_OK) {
            work->status = report_impact(work->world, hit);
        }
    }
    work->count = 0;
}

static void note_impact(void *user, const ash__target *target) {
    blast_work *work = user;
    const ash_sphere sphere = {work->blast.centre, work->blast.radius};
    const ash__shape shape = ash__shape_of_sphere(target, &sphere);
    if (!ash__shape_touches(&shape, &target->bounds)) {
        return;
    }

    work->impacts[work->count++] =
        (impact){target->entity, work->blast.source, target->layout,
                 .strike = {.shape = shape, .damage = work->blast.damage},
                 .on_fragment = target->is_fragment};
    if (work->count == MAX_IMPACTS) {
        apply_impacts(work);
    }
}

static void apply_blasts(ash_iter *it) {
    uint32_t count = 0;
    const ash__raised_blast *blasts =
        ash_buffer_get(it->world, ASH_WORLD, ash__raised_blast, &count);
    if (count == 0) {
        return;
    }

    blast_work *work = it->user;
    work->world = it->world;
    work->status = ASH_OK;

    ash__broad_phase_freeze(it->world, true);
    for (uint32_t i = 0; i < count; i++) {
        const ash_hit_filter filter = {.only = blasts[i].only,
                                       .ignored_team = blasts[i].spared_team};
        work->blast = blasts[i];
        ash__targets_visit(it->world, ash__bounds_around(blasts[i].centre, blasts[i].radius),
                           &filter, note_impact, work);
    }
    apply_impacts(work);
    ash__broad_phase_freeze(it->world, false);

    if (ash_require(it->world, work->status)) {
        ash_require(it->world,
                    ash_buffer_splice(it->world, ASH_WORLD, ash__raised_blast, 0, count, NULL, 0));
    }
}

/* ---- Severing ---- */

/* Takes requests that have one target and one source. */
static ash_status sever(ash_world *world, const ash__sever_request *requests, uint32_t count) {
    impact hit = {requests[0].target, requests[0].source, .layout = NULL};
    ash__living living;
    if (ash__living_open(world, hit.target, &living) != ASH_OK ||
        !ash_has(world, hit.target, ash_severed)) {
        return ASH_OK;
    }

    uint32_t first = 0;
    ash_buffer_get(world, hit.target, ash_severed, &first);
    ASH_TRY(ash__connections_cut(world, hit.target, &living, requests, count));
    if (living.is_fragment) {
        return ash__fragment_break(world, hit.target, NULL, 0);
    }

    hit.layout = living.layout;
    ASH_TRY(ash__volley_sever(&living.hull, first, &hit.strike));
    return report_impact(world, &hit);
}

/* Their table is emptied every tick, so its rows are in the order raised. */
static void apply_severs(ash_iter *it) {
    const ash__sever_request *request = ash_read(it, ash__sever_request);
    uint32_t first = 0;
    uint32_t count = 0;

    ASH_EACH(it, row) {
        if (count > 0 &&
            (row != first + count || request[row].target.bits != request[first].target.bits ||
             request[row].source.bits != request[first].source.bits)) {
            ash_require(it->world, sever(it->world, &request[first], count));
            count = 0;
        }

        first = count++ == 0 ? (uint32_t)row : first;
        ash_despawn(it->world, it->entities[row]);
    }
    ash_require(it->world, sever(it->world, &request[first], count));
}

const ash_module ash__damage_module = {
    .name = "machines.damage",
    .size = sizeof(blast_work),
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
        {.name = "machines.sever",
         .run = apply_severs,
         .query.terms = {ASH_READ(ash__sever_request)},
         .phase = ASH_CLEANUP},
        {.name = "machines.blast", .run = apply_blasts, .phase = ASH_CLEANUP}),
    .listeners = ASH_LISTENERS({.name = "machines.core_lost",
                                .run = on_core_lost,
                                .on = ASH_ON_DEACTIVATE,
                                .terms = {ASH_READ(ash_core)}}),
};
