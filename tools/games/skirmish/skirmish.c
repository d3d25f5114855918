/* skirmish.c: sets a match up, and tells the commands about the game. */
#include "tools/games/skirmish/skirmish.h"

enum { MOST_SECTORS = ASH_MAX_GRID_SIDE / SKIRMISH_SECTOR_HEIGHT, PATH_WORK_A_SECTOR = 1024 };

/* Movement goes before skirmish_module, which would install it with its default settings. The two
 * before it keep their place, since systems run in the order added unless they ask for another. */
static ash_status install(ash_world *world, ash_error *err) {
    ASH_TRY(ash_health_install(world, NULL, err));
    ASH_TRY(ash_task_queue_install(world, NULL, err));
    ASH_TRY(ash_movement_install(world, &(ash_movement_desc){SKIRMISH_PIECE_ROWS}, err));
    return ash_install(world, &skirmish_module, NULL, err);
}

static ash_status start(ash_world *world, const game_options *options, ash_error *err) {
    if (options->scale > MOST_SECTORS) {
        return ash_fail(err, ASH_LIMIT, "skirmish's scale is at most %d", MOST_SECTORS);
    }

    const uint32_t second = ash_world_settings(world)->tick_rate;
    const skirmish_rules rules = {
        .sectors = options->scale,
        .weapon_range = 4,
        .weapon_damage = 12,
        .reload_ticks = second,
        .extract_ticks = 2 * second,
        .ore_a_load = 5,
        .soldier_cost = options->endless ? 0 : 20,
        .last_tick = 150 * (uint64_t)second,
        .endless = options->endless,
    };
    const ash_path_budget budget = {.work = PATH_WORK_A_SECTOR * options->scale};

    ASH_TRY(ash_set(world, ASH_WORLD, skirmish_rules, rules));
    ASH_TRY(ash_set(world, ASH_WORLD, ash_path_budget, budget));
    ASH_TRY(ash_add(world, ASH_WORLD, skirmish_tally));
    ASH_TRY(ash_add(world, ASH_WORLD, skirmish_site));
    return skirmish_lay_out(world, options->scale, err);
}

static const char *outcome(ash_world *world) {
    const skirmish_result *result = ash_resource(world, skirmish_result);
    if (!result) {
        return NULL;
    }
    return result->winner ? "victory" : "draw";
}

static void figures(ash_world *world, game_figures *summary) {
    const skirmish_tally *tally = ash_resource(world, skirmish_tally);
    const skirmish_result *result = ash_resource(world, skirmish_result);
    struct game_figure *figure = summary->own;

    if (result && result->winner) {
        *figure++ = (struct game_figure){"winning_team", result->winner};
    }
    if (tally) {
        *figure++ = (struct game_figure){"units", (uint64_t)tally->units[0] + tally->units[1]};
        *figure++ = (struct game_figure){"units_lost", tally->units_lost};
        *figure++ = (struct game_figure){"ore_mined", tally->ore_mined};
        *figure = (struct game_figure){"orders", tally->orders};
    }
}

const game skirmish_game = {
    .name = "skirmish",
    .summary = "two armies that mine, march and fight under fog of war",
    .tick_rate = 30,
    .roster.players = SKIRMISH_TEAMS,
    .roster.teams = SKIRMISH_TEAMS,
    .install = install,
    .start = start,
    .bot = skirmish_bot,
    .outcome = outcome,
    .figures = figures,
    .inputs = {ASH_ID(skirmish_order)},
    .fog = true,
};
