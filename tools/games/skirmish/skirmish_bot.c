/* skirmish_bot.c: a commander that looks at each squad in turn, and gives work to one that is idle.
 * It reads only what a client is sent, and points only at what its team sees. */
#include "tools/games/skirmish/skirmish.h"

enum { REVIEW_TICKS = 60, REVIEW_STRIDE = 7, IDLE_SHARE = 3 };

static const float NEAR = 16;
static const float WING_GAP = 6;

typedef struct squad_report {
    uint32_t members;
    uint32_t idle;
    ash_vec3 idlers; /* The middle of those who are idle. */
} squad_report;

static squad_report inspect(ash_world *world, uint32_t team, uint32_t squad) {
    squad_report report = {0};

    for (ash_iter it = skirmish_iterate(world); ash_next(&it);) {
        const skirmish_unit *unit = ash_read(&it, skirmish_unit);
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *teams = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            if (unit[row].squad != squad || teams[row].id != team ||
                unit[row].kind == SKIRMISH_BASE) {
                continue;
            }
            report.members++;
            if (unit[row].idle) {
                report.idle++;
                report.idlers = ash_vec3_add(report.idlers, transform[row].position);
            }
        }
    }

    report.idlers = ash_vec3_scale(report.idlers, report.idle ? 1 / (float)report.idle : 0);
    return report;
}

/* Gives the nearest enemy base that still stands, or returns false. */
static bool nearest_enemy_site(const ash_world *world, uint32_t team, ash_vec3 from,
                               ash_vec3 *site) {
    uint32_t count = 0;
    const skirmish_site *sites = ash_buffer_get(world, ASH_WORLD, skirmish_site, &count);
    float least = FLT_MAX;

    for (uint32_t i = 0; i < count; i++) {
        const float distance = ash_vec3_distance(from, sites[i].position);
        if (sites[i].team != team && distance < least) {
            least = distance;
            *site = sites[i].position;
        }
    }
    return least < FLT_MAX;
}

static ash_status lead_miners(ash_world *world, const game_controls *controls, uint32_t squad,
                              ash_vec3 from) {
    const ash_entity field = skirmish_nearest(world, SKIRMISH_FIELD, 0, 0, from);
    const ash_transform *place = ash_get(world, field, ash_transform);
    if (!place || ash_vec3_distance(from, place->position) > (float)SKIRMISH_SECTOR_HEIGHT) {
        return ASH_OK;
    }
    return game_send(controls, skirmish_order, {squad, field, place->position, false});
}

static ash_status lead_soldiers(ash_world *world, const game_controls *controls, uint32_t team,
                                uint32_t squad, ash_vec3 from) {
    ash_vec3 site = from;
    if (!nearest_enemy_site(world, team, from, &site)) {
        return ASH_OK;
    }

    /* Take the middle of the sector first, so that the enemy cannot simply march past. */
    const uint32_t sector = squad / SKIRMISH_SQUADS;
    const float wing = (float)(squad % SKIRMISH_SQUADS) - (float)SKIRMISH_SQUADS / 2;
    const ash_vec3 middle = {
        (float)SKIRMISH_SECTOR_WIDTH / 2,
        ((float)sector + 0.5F) * (float)SKIRMISH_SECTOR_HEIGHT + wing * WING_GAP, 0};
    if ((team == 1 ? middle.x - from.x : from.x - middle.x) > NEAR) {
        return game_send(controls, skirmish_order, {squad, ASH_NO_ENTITY, middle, false});
    }

    const ash_entity base =
        skirmish_nearest(world, SKIRMISH_BASE, SKIRMISH_TEAMS + 1 - team, team, site);
    const ash_transform *seen = ash_get(world, base, ash_transform);
    if (seen && ash_vec3_distance(from, seen->position) < NEAR) {
        return game_send(controls, skirmish_order, {squad, base, seen->position, false});
    }
    return game_send(controls, skirmish_order, {squad, ASH_NO_ENTITY, site, false});
}

ash_status skirmish_bot(ash_world *world, const game_controls *controls) {
    const skirmish_rules *rules = ash_resource(world, skirmish_rules);
    const uint32_t team = ash_team_of(world, ash_player_find(world, controls->player));
    const uint32_t squads = rules && team ? rules->sectors * SKIRMISH_SQUADS : 0;

    for (uint32_t squad = 0; squad < squads; squad++) {
        /* Squads are reviewed on different ticks, since a client sends one input a tick. */
        if ((ash_tick(world) + squad * REVIEW_STRIDE + team * 3) % REVIEW_TICKS != 0) {
            continue;
        }

        const squad_report report = inspect(world, team, squad);
        if (report.idle > 0 && report.idle * IDLE_SHARE >= report.members) {
            ASH_TRY(squad % SKIRMISH_SQUADS == 0
                        ? lead_miners(world, controls, squad, report.idlers)
                        : lead_soldiers(world, controls, team, squad, report.idlers));
        }
    }
    return ASH_OK;
}
