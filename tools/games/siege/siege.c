/* siege.c: loads the mission's files, and tells the commands about the game. */
#include "tools/games/siege/siege.h"

#include "sim/base/file.h"
#include "sim/rules/mission.h"
#include "sim/rules/scene.h"
#include "tools/games/embedded.h"
#include "tools/games/siege/siege_models.h"

#include <stdio.h>
#include <string.h>

#define OWN_SCENE "tools/games/siege/siege.json"
#define BUILTIN "/builtin/"

/* Waves of a larger model than this are thinned in proportion. */
#define FULL_WAVE_BLOCKS 150000.0F

const ash_extension siege_extension = {.name = "siege", .size = sizeof(siege_setup)};

/* ---- Files ---- */

static ash_status not_built_in(const char *path, ash_error *err) {
    err->status = ASH_NOT_FOUND;
    (void)snprintf(err->message, sizeof err->message, "%.200s is not built in", path);

    for (siege_model model = 0; model < SIEGE_MODEL_COUNT; model++) {
        const size_t used = strlen(err->message);
        (void)snprintf(err->message + used, sizeof err->message - used, "%s%s",
                       model == 0 ? ": the models are " : ", ", siege_model_name(model));
    }
    return ASH_NOT_FOUND;
}

/* A sink that runs out of memory marks `bytes`, which ash_files_read looks at. */
static ash_status read_model(const char *path, ash_bytes *bytes, ash_error *err) {
    for (siege_model model = 0; model < SIEGE_MODEL_COUNT; model++) {
        if (strcmp(path + strlen(BUILTIN), siege_model_name(model)) == 0) {
            (void)siege_model_write(model, ash_bytes_sink(bytes));
            return ASH_OK;
        }
    }
    return not_built_in(path, err);
}

static bool is_model(const char *path) {
    return strncmp(path, BUILTIN, strlen(BUILTIN)) == 0;
}

/* `user` is the way to the disk, or NULL for the plain one. */
static ash_status read_from_disk(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    if (is_model(path)) {
        return read_model(path, bytes, err);
    }
    return user ? ash_files_read(user, path, bytes, err) : ash_file_reader(NULL, path, bytes, err);
}

static ash_status read_embedded(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    (void)user;
    const ash_page_file *file = embedded_find(path);
    if (!file) {
        return is_model(path) ? read_model(path, bytes, err) : not_built_in(path, err);
    }

    const ash_sink sink = ash_bytes_sink(bytes);
    (void)sink.put(sink.user, file->data, file->size);
    return ASH_OK;
}

ash_files siege_files(void) {
    return (ash_files){read_from_disk, NULL};
}

/* ---- Another machine in place of the scene's ---- */

static ash_asset load_stand_in(const ash_asset_file *file) {
    return ((const siege_setup *)ash_extension_get(file->world, &siege_extension))->stand_in;
}

/* Chosen by extension, so an asset that names its kind, "blueprint", keeps its own model. */
static const ash_asset_loader stand_in_loader = {
    .kind = "stand-in", .extension = ".vox", .load = load_stand_in};

static ash_status swap_machine(ash_world *world, const ash_files *disk, const char *path,
                               ash_mission_rules *rules, ash_error *err) {
    siege_setup *setup = ash_extension_get(world, &siege_extension);
    ash_bytes file = {.allocator = ash_world_settings(world)->allocator};

    if (ash_files_read(disk, path, &file, err) == ASH_OK) {
        const ash_blueprint_file desc = {.source.data = file.data,
                                         .source.size = file.size,
                                         .source.name = path,
                                         .max_bytes = ASH_MAX_SCENE_BYTES};
        setup->stand_in = ash_blueprint_load(world, &desc, err);
    }
    ash_bytes_release(&file);
    if (!setup->stand_in.bits) {
        return err->status;
    }

    const float blocks = (float)ash_blueprint_get(world, setup->stand_in)->block_count;
    rules->scale *= blocks > FULL_WAVE_BLOCKS ? FULL_WAVE_BLOCKS / blocks : 1;
    return ash_asset_loader_add(world, &stand_in_loader, err);
}

/* ---- The game ---- */

static ash_status add_queries(ash_world *world, ash_error *err) {
    const ash_query_desc targets = {
        .terms = {ASH_READ(ash_health), ASH_READ(ash_transform), ASH_READ(ash_team)}};
    const ash_query_desc objectives = {.terms = {ASH_READ(ash_objective)}};

    siege_setup *setup = ash_extension_add(world, &siege_extension);
    if (setup) {
        setup->targets = ash_query_create(world, &targets, err);
        setup->objectives = ash_query_create(world, &objectives, err);
    }
    return setup && setup->targets.bits && setup->objectives.bits ? ASH_OK : ASH_NO_MEMORY;
}

static ash_status install(ash_world *world, ash_error *err) {
    ash_status status = ash_machines_install(world, &(ash_machines_desc){.linger_ticks = 30}, err);
    if (status == ASH_OK) {
        status = ash_mission_install(world, NULL, err);
    }
    if (status == ASH_OK) {
        status = siege_add_strikes(world, err);
    }
    return status == ASH_OK ? add_queries(world, err) : status;
}

static ash_status load_scene(ash_world *world, const ash_files *disk, const char *chosen,
                             ash_error *err) {
    const char *path = chosen ? chosen : OWN_SCENE;
    ash_scene_file scene = {.files = chosen ? *disk : (ash_files){read_embedded, NULL}};
    ash_bytes text = {.allocator = ash_world_settings(world)->allocator};

    ash_status status = ash_files_read(&scene.files, path, &text, err);
    if (status == ASH_OK) {
        scene.source = (ash_source){.data = text.data, .size = text.size, .name = path};
        status = ash_scene_load(world, &scene, err).bits ? ASH_OK : err->status;
    }
    ash_bytes_release(&text);
    if (status != ASH_OK) {
        return status;
    }

    ash_report report = {.file = path};
    ash_mission_check(world, &report);
    return ash_report_status(&report, err);
}

static ash_status start(ash_world *world, const game_options *options, ash_error *err) {
    ash_mission_rules rules = {(float)options->scale, options->endless};
    ash_files files = options->files;
    const ash_files disk = {read_from_disk, &files};

    ash_status status =
        options->machine ? swap_machine(world, &disk, options->machine, &rules, err) : ASH_OK;
    if (status == ASH_OK) {
        status = ash_set(world, ASH_WORLD, ash_mission_rules, rules);
    }
    return status == ASH_OK ? load_scene(world, &disk, options->scene, err) : status;
}

/* The text lasts as long as the result does, which is to the end of the world. */
static const char *outcome(ash_world *world) {
    const ash_match_result *result = ash_resource(world, ash_match_result);
    const ash_mission_rules *rules = ash_resource(world, ash_mission_rules);
    return result && !(rules && rules->endless) ? result->outcome : NULL;
}

static void figures(ash_world *world, game_figures *result) {
    const ash_machine_totals *totals = ash_resource(world, ash_machine_totals);
    if (totals) {
        result->blocks_destroyed = totals->blocks_destroyed;
        result->machines_built = totals->built;
        result->machines_reused = totals->reused;
    }

    const siege_setup *setup = ash_extension_get(world, &siege_extension);
    result->own[0].name = "objectives_won";
    result->own[1].name = "objectives_lost";

    for (ash_iter it = ash_iterate(world, setup->objectives); ash_next(&it);) {
        const ash_objective *objective = ash_read(&it, ash_objective);
        ASH_EACH(&it, row) {
            result->own[0].value += objective[row].state == ASH_OBJECTIVE_SUCCEEDED;
            result->own[1].value += objective[row].state == ASH_OBJECTIVE_FAILED;
        }
    }
}

const game siege_game = {
    .name = "siege",
    .summary = "a mission of four objectives, against waves of block-built machines",
    .players = 1,
    .teams = 1,
    .takes_machine = true,
    .takes_scene = true,
    .install = install,
    .start = start,
    .bot = siege_bot,
    .outcome = outcome,
    .figures = figures,
    .inputs = {ASH_ID(siege_strike)},
};
