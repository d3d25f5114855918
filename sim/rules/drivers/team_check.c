/* team_check.c: refuses a team that could not play, whether a scene or the host adds it. */
#include "sim/rules/drivers/parts.h"

#include "sim/ai/fog.h"
#include "sim/rules/checks_private.h"

enum { MOST_BOTS = 256 }; /* On a team with no limit on its seats. */

/* `place` is where the team is in the list, or NULL if it is not there yet. */
static const char *fault_of(const ash_world *world, const ash_player_team *team,
                            const ash_player_team *place) {
    if (team->team == 0 || team->team > ASH_MAX_FOG_TEAM ||
        ash_player_team_find(world, team->team) != place) {
        return "its team must be from 1 to 255, and listed once";
    }
    if (team->bots > (team->seats ? team->seats : MOST_BOTS)) {
        return "it has more bots than seats";
    }

    for (uint32_t i = 0; i < ASH_MAX_TEAM_MACHINES; i++) {
        const ash_wave *wave = ash_get(world, team->machines[i], ash_wave);
        if (team->machines[i].bits && (!wave || wave->tree.bits)) {
            return "each of its machines must be an entity with an ash_wave that has no tree";
        }
    }
    return NULL;
}

ash_status ash__player_teams_check(const ash_world *world, ash_error *err) {
    uint32_t count;
    const ash_player_team *teams = ash_buffer_get(world, ASH_WORLD, ash_player_team, &count);

    for (uint32_t i = 0; i < count; i++) {
        const char *fault = fault_of(world, &teams[i], &teams[i]);
        if (fault) {
            return ash_fail(err, ASH_BAD_DATA, "ash_player_team[%u]: %s", (unsigned)i, fault);
        }
    }
    return ASH_OK;
}

ash_status ash__player_team_append(ash_world *world, const ash_player_team *team, ash_error *err) {
    const char *fault = fault_of(world, team, NULL);
    if (fault) {
        return ash_fail(err, ASH_INVALID, "ash_player_team: %s", fault);
    }

    const bool is_first = !ash_has(world, ASH_WORLD, ash_player_team);
    ash_status status = ash_add(world, ASH_WORLD, ash_player_team);
    status = status == ASH_OK ? ash_buffer_push(world, ASH_WORLD, ash_player_team, *team) : status;

    /* An empty list would leave every player waiting for a seat. */
    if (status != ASH_OK && is_first) {
        (void)ash_remove(world, ASH_WORLD, ash_player_team);
    }
    return status == ASH_OK ? ASH_OK : ash_fail(err, status, "%s", ash_status_text(status));
}
