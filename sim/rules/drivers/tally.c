/* tally.c: keeps the scores of a fight, in whichever of its four categories a world has. Only what
 * is done to an enemy counts, and any death. */
#include "sim/base/health_private.h"
#include "sim/machines/guns/shots.h"
#include "sim/rules/drivers/parts.h"
#include "sim/rules/scoreboard.h"

const char *const ash__tally_names[ASH__TALLIES] = {"kills", "deaths", "hits", "damage"};

static void add(ash_world *world, ash_entity scorer, ash__tally tally, int32_t amount) {
    uint32_t category;
    if (ash_score_category_find(world, ash__tally_names[tally], &category, NULL) == ASH_OK) {
        (void)ash_score_row_add(world, ash_score_row_of(world, scorer), category, amount);
    }
}

static void credit(ash_world *world, ash_entity source, ash_entity victim, ash__tally tally,
                   int32_t amount) {
    if (ash_teams_hostile(ash_team_of(world, source), ash_team_of(world, victim))) {
        add(world, source, tally, amount);
    }
}

static void tally_losses(ash_iter *it) {
    uint32_t count = 0;
    const ash__health_change *changes =
        ash_score_category_at(it->world, 0) ? ash__health_changes(it->world, &count) : NULL;

    for (uint32_t i = 0; i < count; i++) {
        const ash__health_change *change = &changes[i];

        if (change->points < 0) {
            credit(it->world, change->source, change->entity, ASH__DAMAGE, -change->points);
        }
        if (change->is_fatal) {
            credit(it->world, change->source, change->entity, ASH__KILLS, 1);
            add(it->world, change->entity, ASH__DEATHS, 1);
        }
    }
}

/* In the tick of the hit, since that list is not kept in a save. */
static void tally_hits(ash_iter *it) {
    uint32_t count = 0;
    const ash_hit_event *hits =
        ash_score_category_at(it->world, 0) ? ash__hits(it->world, &count) : NULL;

    for (uint32_t i = 0; i < count; i++) {
        const ash_health *health = ash_get(it->world, hits[i].target, ash_health);
        if (health && health->current > 0) {
            credit(it->world, hits[i].shooter, hits[i].target, ASH__HITS, 1);
        }
    }
}

const ash_module ash__tally_module = {
    .name = "drivers.tally",
    .needs = ASH_NEEDS(&ash_machines_module, &ash_scoreboard_module),
    .systems = ASH_SYSTEMS({.name = "drivers.tally",
                            .run = tally_losses,
                            .phase = ASH_CREATE,
                            .after = {"health.apply", "scoreboard.enrol"}},
                           {.name = "drivers.tally_hits",
                            .run = tally_hits,
                            .phase = ASH_CLEANUP,
                            .after = {"machines.shells"}}),
};
