/* siege.c: sets the siege up, and tells the commands about it. */
#include "tools/games/siege/siege.h"

#include "sim/base/file.h"
#include "tools/games/siege/siege_models.h"

enum {
    DEFENDERS = 8,
    WAVE_SIZE = 12,
    WAVES = 4,
    MOST_BLOCKS = 3000000 /* In play at once, at a scale of 1. A huge model gets fewer machines. */
};

const ash_extension siege_extension = {.name = "siege", .size = sizeof(siege_queries)};

ash_entity siege_nearest(ash_world *world, uint32_t team, ash_vec3 point) {
    const siege_queries *queries = ash_extension_get(world, &siege_extension);
    ash_entity nearest = ASH_NO_ENTITY;
    float least = FLT_MAX;

    for (ash_iter it = ash_iterate(world, queries->machines); ash_next(&it);) {
        const ash_machine *machine = ash_read(&it, ash_machine);
        const ash_transform *transform = ash_read(&it, ash_transform);
        const ash_team *teams = ash_read(&it, ash_team);

        ASH_EACH(&it, row) {
            const ash_vec3 offset = ash_vec3_sub(transform[row].position, point);
            if (teams[row].id == team && !machine[row].wrecked &&
                ash_vec3_dot(offset, offset) < least) {
                least = ash_vec3_dot(offset, offset);
                nearest = it.entities[row];
            }
        }
    }
    return nearest;
}

static ash_status add_queries(ash_world *world, ash_error *err) {
    const ash_query_desc machines = {
        .terms = {ASH_READ(ash_machine), ASH_READ(ash_transform), ASH_READ(ash_team)}};

    siege_queries *queries = ash_extension_add(world, &siege_extension);
    if (queries) {
        queries->machines = ash_query_create(world, &machines, err);
    }
    return queries && queries->machines.bits ? ASH_OK : ASH_NO_MEMORY;
}

static ash_status install(ash_world *world, ash_error *err) {
    ash_status status = ash_machines_install(world, &(ash_machines_desc){.linger_ticks = 30}, err);
    if (status == ASH_OK) {
        status = siege_add_mission(world, err);
    }
    if (status == ASH_OK) {
        status = siege_add_steering(world, err);
    }
    if (status == ASH_OK) {
        status = siege_add_strikes(world, err);
    }
    return status == ASH_OK ? add_queries(world, err) : status;
}

/* Loads the .vox file at `path`, or the siege's own model if that is NULL. */
static ash_status load_blueprint(ash_world *world, siege_model model, const char *path,
                                 ash_asset *blueprint, ash_error *err) {
    ash_bytes file = {.allocator = ash_world_settings(world)->allocator};
    ash_blueprint_desc desc = {.name = path};
    ash_error cause = {ASH_NO_MEMORY, "out of memory"};

    if (!path) {
        desc.name = siege_model_name(model);
        desc.mappings = siege_mappings;
        desc.mapping_count = SIEGE_MAPPING_COUNT;
    }

    *blueprint = (ash_asset){0};
    if (path ? ash_file_read(path, 0, &file, &cause) == ASH_OK
             : siege_model_write(model, ash_bytes_sink(&file))) {
        desc.data = file.data;
        desc.size = file.size;
        *blueprint = ash_blueprint_load(world, &desc, &cause);
    }
    ash_bytes_release(&file);

    if (!blueprint->bits && err) {
        *err = cause;
    }
    return blueprint->bits ? ASH_OK : cause.status;
}

static ash_status load_blueprints(ash_world *world, const char *path, siege_rules *rules,
                                  ash_error *err) {
    ash_status status = load_blueprint(world, SIEGE_GUARDIAN, path, &rules->defender, err);

    rules->attackers[0] = rules->attackers[1] = rules->defender;
    if (status == ASH_OK && !path) {
        status = load_blueprint(world, SIEGE_RAIDER, NULL, &rules->attackers[0], err);
    }
    if (status == ASH_OK && !path) {
        status = load_blueprint(world, SIEGE_LAUNCHER, NULL, &rules->attackers[1], err);
    }
    return status;
}

static ash_status start(ash_world *world, const game_options *options, ash_error *err) {
    siege_rules rules = {.waves = options->endless ? 0 : WAVES,
                         .field_size = (float)options->scale};
    const ash_status status = load_blueprints(world, options->machine, &rules, err);
    if (status != ASH_OK) {
        return status;
    }

    const uint32_t blocks = ash_blueprint_get(world, rules.defender)->block_count;
    const uint32_t thinning = 1 + blocks / (MOST_BLOCKS / (DEFENDERS + WAVE_SIZE));
    rules.defender_count = (DEFENDERS + thinning - 1) / thinning * options->scale;
    rules.wave_size = (WAVE_SIZE + thinning - 1) / thinning * options->scale;

    if (ash_set(world, ASH_WORLD, siege_rules, rules) != ASH_OK) {
        return ASH_NO_MEMORY;
    }
    return siege_start_mission(world, err);
}

static const char *outcome(ash_world *world) {
    const siege_match *match = ash_resource(world, siege_match);
    if (!match) {
        return NULL;
    }
    return match->won ? "victory" : match->lost ? "defeat" : NULL;
}

static void figures(ash_world *world, game_figures *result) {
    const ash_machine_totals *totals = ash_resource(world, ash_machine_totals);
    const siege_match *match = ash_resource(world, siege_match);

    result->blocks_destroyed = totals->blocks_destroyed;
    result->machines_built = totals->built;
    result->machines_reused = totals->reused;
    result->own[0] = (struct game_figure){"waves_beaten", match ? match->waves_beaten : 0};
}

const game siege_game = {
    .name = "siege",
    .summary = "waves of block-built machines against a defending team",
    .players = 1,
    .teams = 1,
    .takes_machine = true,
    .install = install,
    .start = start,
    .bot = siege_bot,
    .outcome = outcome,
    .figures = figures,
    .inputs = {ASH_ID(siege_strike)},
};
