/* abilities.c: what a machine can still do with the guns and wheels that it has left. Its
 * `firepower` and `mobility` are the shares of those that are alive, and 0 in a wreck. */
#include "sim/machines/machines/hull.h"
#include "sim/machines/machines/shapes.h"

/* Both give whole tables, with the destroyed rows. */
typedef struct abilities {
    ash_query guns;
    ash_query wheels;
} abilities;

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

static void count_guns(ash_iter *it) {
    const abilities *self = it->user;
    ash_machine *machine = edit_machine_of(it);

    if (machine) {
        machine->firepower = share_left(it->world, self->guns, it->group);
    }
}

static void count_wheels(ash_iter *it) {
    const abilities *self = it->user;
    ash_machine *machine = edit_machine_of(it);

    if (machine) {
        machine->mobility = share_left(it->world, self->wheels, it->group);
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

/* Returns the next living block after a random one of those that the query finds in the hull,
 * `otherwise` if it finds none at all, and ASH_NO_BLOCK if all are destroyed. */
static uint32_t pick_block(const ash__hull *hull, ash_query query, uint32_t otherwise,
                           ash_rng *rng) {
    uint32_t all = 0;

    for (ash_iter it = ash_iterate_group(hull->world, query, hull->group); ash_next(&it);) {
        all += it.rows.count;
    }

    /* The second lap wraps round to the rows before the random one. */
    uint32_t skipped = ash_rng_below(rng, all);
    for (uint32_t lap = 0; lap < 2; lap++) {
        for (ash_iter it = ash_iterate_group(hull->world, query, hull->group); ash_next(&it);) {
            const uint32_t block = first_living(&it, skipped);
            if (block < hull->layout->blueprint.block_count) {
                return block;
            }
            skipped -= ASH_MIN(skipped, it.rows.count);
        }
    }
    return all ? ASH_NO_BLOCK : otherwise;
}

/* Returns false when the machine has no such block. */
static bool pick_point(ash_world *world, ash_entity machine, ash_query query, ash_rng *rng,
                       ash_vec3 *point) {
    ash__target target;
    ash__hull hull;
    if (!ash__target_of_machine(world, machine, &target) ||
        ash__hull_open(world, machine, &hull) != ASH_OK) {
        return false;
    }

    const uint32_t block = pick_block(&hull, query, hull.layout->anchors[0], rng);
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
    const ash__machines *shared = ash__machines_require(world, NULL);
    const abilities *self = ash_module_get(world, &ash__abilities_module);
    const ash_fire_result result = shared ? check_shot(world, machine, target) : ASH_UNARMED;
    if (result != ASH_FIRED) {
        return result;
    }

    ash_rng rng = ash_rng_open(world, "machines.fire", machine);
    ash_ray ray = {.to = ash_get(world, target, ash_transform)->position};
    if (!pick_point(world, machine, self->guns, &rng, &ray.from)) {
        return ASH_UNARMED;
    }
    if (ash_has(world, target, ash_machine) &&
        !pick_point(world, target, shared->blocks, &rng, &ray.to)) {
        return ASH_NO_TARGET;
    }

    reload(world, machine);
    if (land_shot(world, machine, target, ray) == ASH_NO_MEMORY) {
        ash_require(world, ASH_NO_MEMORY);
    }
    return ASH_FIRED;
}

const ash_module ash__abilities_module = {
    .name = "machines.abilities",
    .size = sizeof(abilities),
    .queries = ASH_QUERIES(
        ASH_QUERY(abilities, guns, .terms = {ASH_READ(ash_block), ASH_READ(ash_gun)},
                  .include_inactive = true),
        ASH_QUERY(abilities, wheels, .terms = {ASH_READ(ash_block), ASH_READ(ash_wheel)},
                  .include_inactive = true)),
    .listeners = ASH_LISTENERS({.name = "machines.guns_lost",
                                .run = count_guns,
                                .on = ASH_ON_DEACTIVATE,
                                .terms = {ASH_READ(ash_gun)}},
                               {.name = "machines.guns_repaired",
                                .run = count_guns,
                                .on = ASH_ON_ACTIVATE,
                                .terms = {ASH_READ(ash_gun)}},
                               {.name = "machines.wheels_lost",
                                .run = count_wheels,
                                .on = ASH_ON_DEACTIVATE,
                                .terms = {ASH_READ(ash_wheel)}},
                               {.name = "machines.wheels_repaired",
                                .run = count_wheels,
                                .on = ASH_ON_ACTIVATE,
                                .terms = {ASH_READ(ash_wheel)}}),
};
