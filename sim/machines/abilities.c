/* abilities.c: what a machine can still do with the guns and wheels that it has left. */
#include "sim/machines/machines_private.h"

/* ---- Listeners. They count afresh, so no history of resets and repairs can mislead them. ---- */

static float share_left(ash_world *world, ash_query query, ash_group group) {
    uint32_t living = 0;
    uint32_t all = 0;

    for (ash_iter it = ash_iterate_group(world, query, group); ash_next(&it);) {
        all += it.rows.count;
        living += ash__count_living(it.inactive, it.rows.count);
    }
    return all ? (float)living / (float)all : 1;
}

/* Returns NULL unless the batch belongs to a machine that is no wreck. */
static ash_machine *edit_machine_of(const ash_iter *it) {
    const ash_entity machine = ash_group_machine(it->world, it->group);
    const ash_machine *state = ash_get(it->world, machine, ash_machine);

    return state && !state->wrecked ? ash_edit(it->world, machine, ash_machine) : NULL;
}

void ash__hear_guns(ash_iter *it) {
    const ash__machines *self = it->user;
    ash_machine *machine = edit_machine_of(it);

    if (machine) {
        machine->firepower = share_left(it->world, self->queries[ASH__GUNS], it->group);
    }
}

void ash__hear_wheels(ash_iter *it) {
    const ash__machines *self = it->user;
    ash_machine *machine = edit_machine_of(it);

    if (machine) {
        machine->mobility = share_left(it->world, self->queries[ASH__WHEELS], it->group);
    }
}

/* ---- Driving ---- */

/* Writes by handle, so that a machine within its limit is not stamped as changed. */
void ash__run_drive(ash_iter *it) {
    const ash_machine *machine = ash_read(it, ash_machine);
    const ash_drive *drive = ash_read(it, ash_drive);
    const ash_velocity *velocity = ash_read(it, ash_velocity);

    ASH_EACH(it, row) {
        const float limit = ash_clamp(drive[row].top_speed * machine[row].mobility, 0, FLT_MAX);
        const float speed = ash_vec3_length(velocity[row].linear);

        if (speed > limit) {
            ash_edit(it->world, it->entities[row], ash_velocity)->linear =
                ash_vec3_scale(velocity[row].linear, limit / speed);
        }
        if (machine[row].mobility == 0 && ash_vec3_length(velocity[row].angular) > 0) {
            ash_edit(it->world, it->entities[row], ash_velocity)->angular = (ash_vec3){0, 0, 0};
        }
    }
}

/* ---- Firing ---- */

/* Returns the batch's first living block from row `from` on, or ASH_NO_BLOCK. */
static uint32_t first_living(const ash_iter *it, uint32_t from) {
    uint64_t wanted = UINT64_MAX << from % 64;

    for (uint32_t word = from / 64; 64 * word < it->rows.count; word++, wanted = UINT64_MAX) {
        const uint64_t living = ash__living_rows(it->inactive, it->rows.count, word) & wanted;
        if (living) {
            return ash_read(it, ash_block)[64 * word + ash__lowest_bit(living)].index;
        }
    }
    return ASH_NO_BLOCK;
}

/* Returns the next living block after a random one of those that the query finds in the body,
 * `otherwise` if it finds none at all, and ASH_NO_BLOCK if all are destroyed. */
static uint32_t pick_block(const ash__body *body, ash__query_name name, uint32_t otherwise,
                           ash_rng *rng) {
    const ash_query query = body->self->queries[name];
    uint32_t all = 0;

    for (ash_iter it = ash_iterate_group(body->world, query, body->group); ash_next(&it);) {
        all += it.rows.count;
    }

    uint32_t skipped = ash_rng_below(rng, all);
    for (uint32_t lap = 0; lap < 2; lap++) {
        for (ash_iter it = ash_iterate_group(body->world, query, body->group); ash_next(&it);) {
            const uint32_t block = first_living(&it, skipped);
            if (block < body->plan->blueprint.block_count) {
                return block;
            }
            skipped -= ASH_MIN(skipped, it.rows.count);
        }
    }
    return all ? ASH_NO_BLOCK : otherwise;
}

/* Gives false when the machine has no such block. */
static bool pick_point(ash_world *world, ash_entity machine, ash__query_name name, ash_rng *rng,
                       ash_vec3 *point) {
    ash__target target;
    ash__body body;
    if (!ash__target_of_machine(world, machine, &target) ||
        ash__body_open(world, machine, &body) != ASH_OK) {
        return false;
    }

    const uint32_t block = pick_block(&body, name, body.plan->anchors[0], rng);
    if (block == ASH_NO_BLOCK) {
        return false;
    }

    *point = ash__block_centre(&target, block);
    return true;
}

static ash_fire_result check_shot(const ash_world *world, ash_entity machine, ash_entity target) {
    const ash_machine *state = ash_get(world, machine, ash_machine);
    const ash_weapon *weapon = ash_get(world, machine, ash_weapon);
    const ash_transform *here = ash_get(world, machine, ash_transform);
    if (!state || !weapon || !here || !(state->firepower > 0)) {
        return ASH_UNARMED;
    }

    const ash_machine *victim = ash_get(world, target, ash_machine);
    const ash_transform *there = ash_get(world, target, ash_transform);
    if (!there || (victim && victim->wrecked) || target.bits == machine.bits) {
        return ASH_NO_TARGET;
    }

    if (!(ash_vec3_distance(here->position, there->position) <= weapon->range)) {
        return ASH_OUT_OF_RANGE;
    }
    return ash_tick(world) < weapon->ready_tick ? ASH_RELOADING : ASH_FIRED;
}

static ash_status land_shot(ash_world *world, ash_entity machine, ash_entity target, ash_ray ray) {
    const ash_weapon weapon = *ash_get(world, machine, ash_weapon);
    const ash_hit_filter filter = {.ignored = machine, .ignored_team = ash_team_of(world, machine)};
    ash_hit hit;

    if (ash_cast_ray(world, &ray, &filter, &hit)) {
        ray.to = hit.point;
    } else if (!ash_has(world, target, ash_machine) && !ash_has(world, target, ash_solid)) {
        ASH_TRY(ash_damage(world, target, weapon.damage, machine));
    }

    /* Rounding can leave the point of a hit just outside what it hit. */
    const float least_radius = 1.0F / 256;
    const ash_blast blast = {.centre = ray.to,
                             .radius = ash_clamp(weapon.blast_radius, least_radius, FLT_MAX),
                             .damage = weapon.damage,
                             .spared_team = filter.ignored_team,
                             .source = machine};
    ASH_TRY(ash_blast_raise(world, &blast));
    return ash_set(world, machine, ash_shot, {ash_tick(world), ray.from, ray.to});
}

static void reload(ash_world *world, ash_entity machine) {
    ash_weapon *weapon = ash_edit(world, machine, ash_weapon);
    const float ticks =
        (float)weapon->reload_ticks / ash_get(world, machine, ash_machine)->firepower;

    weapon->ready_tick = ash_tick(world) + (uint64_t)ash_clamp(ticks + 0.5F, 1, 1e9F);
}

ash_fire_result ash_machine_fire(ash_world *world, ash_entity machine, ash_entity target) {
    const ash_fire_result result = check_shot(world, machine, target);
    if (result != ASH_FIRED) {
        return result;
    }

    ash_rng rng = ash_rng_open(world, "machines.fire", machine);
    ash_ray ray = {.to = ash_get(world, target, ash_transform)->position};
    if (!pick_point(world, machine, ASH__GUNS, &rng, &ray.from)) {
        return ASH_UNARMED;
    }
    if (ash_has(world, target, ash_machine) &&
        !pick_point(world, target, ASH__BLOCKS, &rng, &ray.to)) {
        return ASH_NO_TARGET;
    }

    reload(world, machine);
    if (land_shot(world, machine, target, ray) == ASH_NO_MEMORY) {
        ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory for a shot"});
    }
    return ASH_FIRED;
}
