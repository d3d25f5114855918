/* arena.c: sets the arena up, and tells the commands about it. */
#include "tools/games/arena/arena.h"

#include "sim/rules/pickups.h"
#include "sim/rules/scoreboard.h"

static ash_status install(ash_world *world, ash_error *err) {
    const ash_scoreboard_desc scoreboard = {.categories = {
                                                [ARENA_KILLS] = {"kills", 8},
                                                [ARENA_DEATHS] = {"deaths", 8},
                                                [ARENA_KITS] = {"kits", 8},
                                                [ARENA_DAMAGE] = {"damage", 16},
                                            }};

    /* First, since arena_module would install it with its default settings. */
    ASH_TRY(ash_scoreboard_install(world, &scoreboard, err));
    return ash_install(world, &arena_module, NULL, err);
}

static ash_status start(ash_world *world, const game_options *options, ash_error *err) {
    const uint32_t second = ash_world_settings(world)->tick_rate;
    const arena_rules rules = {
        .half_size = 16 * sqrtf((float)options->scale),
        .fighter_radius = 0.8F,
        .fighter_speed = 8,
        .fighter_health = 100,
        .respawn_ticks = second,
        .reload_ticks = second / 5,
        .bolt_speed = 36,
        .bolt_damage = 20,
        .bolt_ticks = second,
        .kills_to_win = options->endless ? 0 : 7,
        .last_tick = options->endless ? 0 : 60 * (uint64_t)second,
    };
    const ash_kit_spawner spawner = {
        .interval_ticks = 2 * second / options->scale,
        .limit = 3 * options->scale,
        .spread = rules.half_size - 4,
        .speed = 1.5F,
        .share = 0.4F,
        .radius = 0.6F,
        .turn_ticks = 2 * second,
    };
    (void)err;

    const bool made =
        ash_set(world, ASH_WORLD, arena_rules, rules) == ASH_OK &&
        ash_add(world, ASH_WORLD, arena_match) == ASH_OK &&
        ash_spawn_with(world, ASH_VALUE(ash_kit_spawner, spawner), ASH_DEFAULT(ash_transform)).bits;
    return made ? ASH_OK : ASH_NO_MEMORY;
}

static const char *outcome(ash_world *world) {
    const arena_match *match = ash_resource(world, arena_match);
    if (!match || !match->over) {
        return NULL;
    }
    return match->winner ? "victory" : "draw";
}

static void figures(ash_world *world, game_figures *result) {
    const arena_match *match = ash_resource(world, arena_match);
    if (match && match->winner) {
        result->own[0] = (struct game_figure){"winning_player", match->winner};
    }
}

const game arena_game = {
    .name = "arena",
    .summary = "a twin-stick shooter with health kits and a scoreboard",
    .roster.players = 4,
    .install = install,
    .start = start,
    .bot = arena_bot,
    .outcome = outcome,
    .figures = figures,
    .inputs = {ASH_ID(arena_sticks)},
    .predicted = ASH_ID(arena_fighter),
};
