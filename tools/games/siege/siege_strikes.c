/* siege_strikes.c: what a player can do, which is to call down strikes, and the bot that does. */
#include "tools/games/siege/siege.h"

#include "sim/machines/machines.h"
#include "sim/rules/mission.h"
#include "sim/rules/objectives.h"

ASH_DEFINE(siege_strike, 0);
ASH_DEFINE(siege_recharge, ASH_SPARSE | ASH_REPLICATED);
ASH_DEFINE(siege_strike_rules, ASH_RULE | ASH_REPLICATED);

#define SKY 1000.0F
#define BOT_SCATTER 2.0F

typedef struct siege_setup {
    ash_query targets;
    ash_query objectives;
} siege_setup;

static bool is_ready(const ash_world *world, ash_entity player) {
    const siege_recharge *recharge = ash_get(world, player, siege_recharge);
    return player.bits && ash_resource(world, siege_strike_rules) &&
           (!recharge || recharge->ready_tick <= ash_tick(world));
}

/* A strike comes straight down, and bursts on the first enemy that it meets or on the ground. */
static ash_status land_strike(ash_world *world, ash_entity player, siege_strike order) {
    const siege_strike_rules rules = *ash_resource(world, siege_strike_rules);
    const uint32_t team = ash_team_of(world, player);
    const ash_ray fall = {{order.x, order.y, SKY}, {order.x, order.y, 0}};

    ash_hit hit;
    const bool hits = ash_cast_ray(world, &fall, &(ash_hit_filter){.ignored_team = team}, &hit);
    const ash_blast blast = {.centre = hits ? hit.point : fall.to,
                             .radius = rules.radius,
                             .damage = rules.damage,
                             .spared_team = team,
                             .source = player};

    ASH_TRY(ash_blast_raise(world, &blast));
    return ash_set(world, player, siege_recharge, {ash_tick(world) + rules.recharge_ticks});
}

/* Immediate, so that a player's second order of a tick finds the first one recharging. An order
 * that makes no sense is dropped. */
static void run_strikes(ash_iter *it) {
    ASH_EACH_INPUT(it->world, siege_strike, input) {
        const ash_entity player = ash_player_find(it->world, input->player);
        const siege_strike *order = input->value;

        if (is_ready(it->world, player) &&
            land_strike(it->world, player, *order) == ASH_NO_MEMORY) {
            ash_require(it->world, ASH_NO_MEMORY);
        }
    }
}

const ash_module siege_module = {
    .name = "siege",
    .needs = ASH_NEEDS(&ash_mission_module),
    .size = sizeof(siege_setup),
    .components = ASH_COMPONENTS(siege_strike, siege_recharge, siege_strike_rules),
    .queries = ASH_QUERIES(
        ASH_QUERY(siege_setup, targets,
                  .terms = {ASH_READ(ash_health), ASH_READ(ash_transform), ASH_READ(ash_team)}),
        ASH_QUERY(siege_setup, objectives, .terms = {ASH_READ(ash_objective)})),
    .systems = ASH_SYSTEMS({.name = "siege.strike", .run = run_strikes, .immediate = true}),
};

/* ---- The bot. It reads only what is replicated. ---- */

/* Returns where the team's first active objective is, or the middle of the field. */
static ash_vec3 find_focus(ash_world *world, const siege_setup *setup, uint32_t team) {
    for (ash_iter it = ash_iterate(world, setup->objectives); ash_next(&it);) {
        const ash_objective *objective = ash_read(&it, ash_objective);

        ASH_EACH(&it, row) {
            const ash_transform *place = ash_get(world, objective[row].target, ash_transform);
            if (place && objective[row].team == team &&
                objective[row].state == ASH_OBJECTIVE_ACTIVE) {
                return place->position;
            }
        }
    }
    return ash_vec3_make(0, 0, 0);
}

static bool find_enemy(ash_world *world, uint32_t own_team, ash_vec3 *position) {
    const siege_setup *setup = ash_module_get(world, &siege_module);
    const ash_vec3 focus = find_focus(world, setup, own_team);
    float least = FLT_MAX;

    for (ash_iter it = ash_iterate(world, setup->targets); ash_next(&it);) {
        const ash_health *health = ash_read(&it, ash_health);
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *team = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const float distance = ash_vec3_distance(transform[row].position, focus);
            if (ash_teams_hostile(own_team, team[row].id) && health[row].current > 0 &&
                distance < least) {
                least = distance;
                *position = transform[row].position;
            }
        }
    }
    return least < FLT_MAX;
}

/* Strikes the enemy that is nearest to the objective. */
ash_status siege_bot(ash_world *world, const game_controls *controls) {
    const ash_entity player = ash_player_find(world, controls->player);
    ash_vec3 target = {0, 0, 0};
    if (!is_ready(world, player) || !find_enemy(world, ash_team_of(world, player), &target)) {
        return ASH_OK;
    }

    ash_rng rng = ash_rng_open(world, "siege.bot", (ash_entity){controls->player});
    const float x = target.x + ash_rng_float(&rng, -BOT_SCATTER, BOT_SCATTER);
    const float y = target.y + ash_rng_float(&rng, -BOT_SCATTER, BOT_SCATTER);
    return game_send(controls, siege_strike, {x, y});
}
