/* skirmish.c: declares the game's data, sets it up, and tells the commands about it. */
#include "tools/games/skirmish/skirmish.h"
#include "tools/games/network.h"

#include <stdio.h>

ASH_COMPONENT(skirmish_rules, ASH_RULE | ASH_REPLICATED, ASH_FIELD(skirmish_rules, sectors),
              ASH_FIELD(skirmish_rules, weapon_range), ASH_FIELD(skirmish_rules, weapon_damage),
              ASH_FIELD(skirmish_rules, reload_ticks), ASH_FIELD(skirmish_rules, extract_ticks),
              ASH_FIELD(skirmish_rules, ore_a_load), ASH_FIELD(skirmish_rules, soldier_cost),
              ASH_FIELD(skirmish_rules, last_tick), ASH_FIELD(skirmish_rules, endless));
ASH_COMPONENT(skirmish_tally, ASH_RESOURCE, ASH_FIELD(skirmish_tally, units),
              ASH_FIELD(skirmish_tally, bases), ASH_FIELD(skirmish_tally, orders),
              ASH_FIELD(skirmish_tally, recruits), ASH_FIELD(skirmish_tally, units_lost),
              ASH_FIELD(skirmish_tally, ore_mined));
ASH_COMPONENT(skirmish_result, ASH_RESOURCE | ASH_REPLICATED, ASH_FIELD(skirmish_result, winner));
ASH_COMPONENT(skirmish_site, ASH_RESOURCE | ASH_BUFFER | ASH_REPLICATED,
              ASH_FIELD_AS(skirmish_site, position, ASH_F32), ASH_FIELD(skirmish_site, team));
ASH_COMPONENT(skirmish_unit, ASH_REPLICATED, ASH_FIELD(skirmish_unit, kind),
              ASH_FIELD(skirmish_unit, squad), ASH_FIELD(skirmish_unit, ore),
              ASH_FIELD(skirmish_unit, idle));
ASH_COMPONENT(skirmish_weapon, 0, ASH_FIELD(skirmish_weapon, nearest),
              ASH_FIELD(skirmish_weapon, chosen), ASH_FIELD(skirmish_weapon, reloading));
ASH_COMPONENT(skirmish_order, 0, ASH_FIELD(skirmish_order, squad),
              ASH_FIELD(skirmish_order, target), ASH_FIELD_AS(skirmish_order, destination, ASH_F32),
              ASH_FIELD(skirmish_order, queued));

enum { MOST_SECTORS = ASH_MAX_GRID_SIDE / SKIRMISH_SECTOR_HEIGHT, PATH_WORK_A_SECTOR = 1024 };

static void destroy(ash_world *world, void *tools) {
    (void)world;
    ash_spatial_destroy(((skirmish_tools *)tools)->targets);
}

const ash_extension skirmish_extension = {
    .name = "skirmish", .size = sizeof(skirmish_tools), .destroy = destroy};

static ash_status add_modules(ash_world *world, ash_error *err) {
    const ash_component *const components[] = {ASH_ID(skirmish_rules),  ASH_ID(skirmish_tally),
                                               ASH_ID(skirmish_result), ASH_ID(skirmish_site),
                                               ASH_ID(skirmish_weapon), ASH_ID(skirmish_unit),
                                               ASH_ID(skirmish_order)};

    ash_status status = ash_health_install(world, NULL, err);
    if (status == ASH_OK) {
        status = ash_task_queue_install(world, NULL, err);
    }
    if (status == ASH_OK) {
        status = ash_movement_install(world, &(ash_movement_desc){SKIRMISH_PIECE_ROWS}, err);
    }
    if (status == ASH_OK) {
        status = ash_fog_install(world, NULL, err);
    }
    if (status == ASH_OK) {
        status = ash_register_all(world, components, sizeof components / sizeof *components, err);
    }
    return status;
}

static ash_status add_descriptors(ash_world *world, skirmish_tools *tools, ash_error *err) {
    const ash_descriptor_desc walker_desc = {
        .name = "walker",
        .values =
            ASH_VALUES(ASH_VALUE(ash_mover, {.speed = 3, .radius = 0.4F}), ASH_DEFAULT(ash_path),
                       ASH_DEFAULT(ash_waypoint), ASH_DEFAULT(ash_task),
                       ASH_DEFAULT(ash_queued_task), ASH_VALUE(ash_idle_task, {.kind = "guard"}))};
    const ash_descriptor walker = ash_descriptor_add(world, &walker_desc, err);

    const ash_descriptor_desc kinds[SKIRMISH_KINDS] = {
        [SKIRMISH_MINER] = {"miner",
                            {walker},
                            ASH_VALUES(ASH_VALUE(ash_health, {.current = 40, .maximum = 40}),
                                       ASH_VALUE(ash_sight, {.radius = 5}))},
        [SKIRMISH_SOLDIER] = {"soldier",
                              {walker},
                              ASH_VALUES(ASH_DEFAULT(ash_health), ASH_DEFAULT(skirmish_weapon),
                                         ASH_VALUE(ash_sight, {.radius = 7}))},
        [SKIRMISH_BASE] = {"base", .values = ASH_VALUES(
                                       ASH_VALUE(ash_health, {.current = 5000, .maximum = 5000}),
                                       ASH_VALUE(ash_sight, {12, .elevation = 1}))},
        [SKIRMISH_FIELD] = {.name = "field"},
    };

    bool added = walker.bits != 0;
    for (size_t kind = 0; added && kind < SKIRMISH_KINDS; kind++) {
        tools->descriptors[kind] = ash_descriptor_add(world, &kinds[kind], err);
        added = tools->descriptors[kind].bits != 0;
    }
    return added ? ASH_OK : ASH_NO_MEMORY;
}

static ash_status make_tools(ash_world *world, skirmish_tools *tools, ash_error *err) {
    const ash_query_desc everything = {
        .terms = {ASH_READ(skirmish_unit), ASH_READ(ash_transform), ASH_READ(ash_team)}};
    ash_query_desc buildings = everything;
    buildings.terms[3] = (ash_term)ASH_NONE(ash_mover);

    tools->everything = ash_query_create(world, &everything, err);
    tools->buildings = ash_query_create(world, &buildings, err);
    tools->targets =
        ash_spatial_create(&(ash_spatial_desc){ash_world_settings(world)->allocator}, err);
    if (!tools->everything.bits || !tools->buildings.bits || !tools->targets) {
        return ASH_NO_MEMORY;
    }
    return add_descriptors(world, tools, err);
}

static ash_status install(ash_world *world, ash_error *err) {
    skirmish_tools *tools = ash_extension_add(world, &skirmish_extension);

    ash_status status = tools ? add_modules(world, err) : ASH_NO_MEMORY;
    if (status == ASH_OK) {
        status = make_tools(world, tools, err);
    }
    if (status == ASH_OK) {
        status = skirmish_add_tasks(world, err);
    }
    return status == ASH_OK ? skirmish_add_systems(world, tools, err) : status;
}

static ash_status start(ash_world *world, const game_options *options, ash_error *err) {
    if (options->scale > MOST_SECTORS) {
        err->status = ASH_LIMIT;
        snprintf(err->message, sizeof err->message, "skirmish's scale is at most %d", MOST_SECTORS);
        return ASH_LIMIT;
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

    const bool made = ash_set(world, ASH_WORLD, skirmish_rules, rules) == ASH_OK &&
                      ash_set(world, ASH_WORLD, ash_path_budget, budget) == ASH_OK &&
                      ash_add(world, ASH_WORLD, skirmish_tally) == ASH_OK &&
                      ash_add(world, ASH_WORLD, skirmish_site) == ASH_OK;
    return made ? skirmish_lay_out(world, options->scale, err) : ASH_NO_MEMORY;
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
    .players = SKIRMISH_TEAMS,
    .teams = SKIRMISH_TEAMS,
    .install = install,
    .start = start,
    .bot = skirmish_bot,
    .outcome = outcome,
    .figures = figures,
    .inputs = {ASH_ID(skirmish_order)},
    .net = &(const game_net){.fog = true},
};
