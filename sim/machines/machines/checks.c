/* checks.c: reports a new machine, weapon or solid that cannot work as it is. A field that a C
 * initialiser leaves out is zero and not the component's default, which is easy to miss. */
#include "sim/base/fault.h"
#include "sim/machines/machines/state.h"

/* The entity is not marked with ash_faulted, because that would change the hashes of recordings
 * that have such a machine. */
static void report(ash_world *world, ash_entity entity, const char *message) {
    ash_error cause;
    ash_error_set(&cause, ASH_INVALID, "%s", message);
    ash_emit(world, ash_fault, ash_fault_make(world, entity, "machine", &cause));
}

static void check_weapons(ash_iter *it) {
    const ash_weapon *weapon = ash_read(it, ash_weapon);

    ASH_EACH(it, row) {
        const ash_ballistics *ballistics = ash_get(it->world, it->entities[row], ash_ballistics);

        if (!(weapon[row].range > 0)) {
            report(it->world, it->entities[row],
                   "ash_weapon.range must be above 0: a field that is left out in C is 0");
        } else if (weapon[row].damage == 0 && !(ballistics && ballistics->push > 0)) {
            report(it->world, it->entities[row],
                   "ash_weapon.damage must be above 0: a field that is left out in C is 0");
        } else if (ballistics && ballistics->spread > 1) {
            report(it->world, it->entities[row], "ash_ballistics.spread is in radians, up to 1");
        }
    }
}

/* Physics is a later layer, so its component is known here only by name. */
static void check_bodies(ash_iter *it) {
    const ash__machines *machines = ash_module_get(it->world, &ash__machines_state_module);
    const ash_component *body =
        machines->body ? NULL : ash_component_find(it->world, "ash_body", NULL);
    if (!body) {
        return;
    }

    ASH_EACH(it, row) {
        if (ash_has_id(it->world, it->entities[row], body)) {
            report(it->world, it->entities[row],
                   "its ash_body does nothing in this world: call ash_physics_install");
        }
    }
}

static void check_machines(ash_iter *it) {
    check_bodies(it);

    ASH_EACH(it, row) {
        const ash_health *health = ash_get(it->world, it->entities[row], ash_health);
        const bool was_killed = ash_has(it->world, it->entities[row], ash_dead);

        if (health && ((health->current <= 0 && !was_killed) || health->maximum <= 0)) {
            report(it->world, it->entities[row],
                   "ash_health needs both `current` and `maximum` to be above 0");
        }
    }
}

const ash_module ash__checks_module = {
    .name = "machines.checks",
    .listeners = ASH_LISTENERS({.name = "machines.check_weapons",
                                .run = check_weapons,
                                .on = ASH_ON_ADD,
                                .terms = {ASH_READ(ash_weapon)}},
                               {.name = "machines.check_machines",
                                .run = check_machines,
                                .on = ASH_ON_ADD,
                                .terms = {ASH_READ(ash_machine)}},
                               {.name = "machines.check_solids",
                                .run = check_bodies,
                                .on = ASH_ON_ADD,
                                .terms = {ASH_READ(ash_solid)}}),
};
