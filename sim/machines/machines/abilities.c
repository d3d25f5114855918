/* abilities.c: what a machine can still do with the guns and wheels that it has left. Its
 * `firepower` and `mobility` are the shares of those that are alive, and 0 in a wreck. */
#include "sim/machines/machines/hull.h"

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
