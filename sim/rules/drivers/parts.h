/* parts.h: the parts of the drivers' module, and the state that they share. */
#ifndef ASH_DRIVERS_PARTS_H
#define ASH_DRIVERS_PARTS_H

#include "sim/base/fault.h"
#include "sim/rules/drivers.h"

/* Beside ash_driver: what no client needs. */
/* clang-format off */
ASH_STRUCT(ash__seat,
    (uint64_t, heard_tick), /* Of the last input. */
    (ash_entity, wreck),    /* Their last machine. */
    (bool, committed));     /* To the machine in hand: a choice now waits for the next life. */
/* clang-format on */

extern const ash_module ash__seats_module;
extern const ash_module ash__tally_module;
extern const ash_module ash__bot_module;

/* The score categories that are kept without a script. */
typedef enum ash__tally {
    ASH__KILLS,
    ASH__DEATHS,
    ASH__HITS,
    ASH__DAMAGE,
    ASH__TALLIES
} ash__tally;
extern const char *const ash__tally_names[ASH__TALLIES];

/* True for a machine that is still in the fight. */
static inline bool ash__is_fit(const ash_world *world, ash_entity entity) {
    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_health *health = ash_get(world, entity, ash_health);
    return machine && !machine->wrecked && health && health->current > 0;
}

/* Reports a fault of a player, unless they have had one: a client may repeat a bad input for ever.
 */
static inline void ash__player_fault(ash_world *world, ash_entity player, const ash_error *cause) {
    if (cause->status == ASH_NO_MEMORY || !ash_has(world, player, ash_faulted)) {
        ash_fault_report(world, player, "player", cause);
    }
}

bool ash__team_offers(const ash_player_team *team, ash_entity wave);

/* As ash_player_team_add, once the module is installed. */
ash_status ash__player_team_append(ash_world *world, const ash_player_team *team, ash_error *err);

#endif
