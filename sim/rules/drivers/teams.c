/* teams.c: the list of the teams that take players. */
#include "sim/rules/drivers/parts.h"

ASH_COMPONENT(ash_player_team, ASH_RESOURCE | ASH_BUFFER | ASH_REPLICATED,
              ASH_FIELD(ash_player_team, team), ASH_FIELD(ash_player_team, seats),
              ASH_FIELD(ash_player_team, bots), ASH_FIELD(ash_player_team, respawn_ticks),
              ASH_FIELD(ash_player_team, machines));

const ash_player_team *ash_player_team_find(const ash_world *world, uint32_t team) {
    uint32_t count;
    const ash_player_team *teams = ash_buffer_get(world, ASH_WORLD, ash_player_team, &count);

    for (uint32_t i = 0; team != 0 && i < count; i++) {
        if (teams[i].team == team) {
            return &teams[i];
        }
    }
    return NULL;
}

bool ash__team_offers(const ash_player_team *team, ash_entity wave) {
    for (uint32_t i = 0; team && wave.bits && i < ASH_MAX_TEAM_MACHINES; i++) {
        if (team->machines[i].bits == wave.bits) {
            return true;
        }
    }
    return false;
}
