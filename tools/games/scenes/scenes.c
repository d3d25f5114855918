/* scenes.c: loads a scene's files, and tells the commands about its match. */
#include "tools/games/scenes/scenes.h"

#include "sim/base/file.h"
#include "sim/machines/machines.h"
#include "sim/rules/drivers.h"
#include "sim/rules/mission.h"
#include "sim/rules/scene.h"
#include "tools/games/embedded.h"
#include "tools/games/scenes/models.h"
#include "tools/games/siege/siege.h"

#define BUILTIN "/builtin/"

/* Waves of a larger model than this are thinned in proportion. */
#define FULL_WAVE_BLOCKS 150000.0F

typedef struct scenes {
    ash_query loaded;
    ash_query objectives;
    ash_asset stand_in; /* For each .vox file of the scene, while that loads. */
    bool stood_in;      /* The scene had such a file. */
} scenes;

static const ash_module scenes_module = {
    .name = "scenes",
    .needs = ASH_NEEDS(&siege_module),
    .size = sizeof(scenes),
    .queries = ASH_QUERIES(ASH_QUERY(scenes, loaded, .terms = {ASH_READ(ash_scene)}),
                           ASH_QUERY(scenes, objectives, .terms = {ASH_READ(ash_objective)})),
};

/* ---- Files ---- */

static ash_status read_builtin(const char *path, ash_bytes *bytes, ash_error *err) {
    static const char *const trees[][2] = {
        {BUILTIN "escort.xml", EMBEDDED_FOLDER "scenes/escort.xml"},
        {BUILTIN "turret.xml", EMBEDDED_FOLDER "scenes/turret.xml"}};

    for (size_t i = 0; i < ASH_COUNT_OF(trees); i++) {
        if (strcmp(path, trees[i][0]) == 0) {
            return embedded_read(NULL, trees[i][1], bytes, err);
        }
    }
    for (model_id model = 0; model < MODEL_COUNT; model++) {
        if (strcmp(path + strlen(BUILTIN), model_name(model)) == 0) {
            return model_write(model, ash_bytes_sink(bytes)) ? ASH_OK : ash_no_memory(err);
        }
    }

    ash_error_set(err, ASH_NOT_FOUND, "%.200s is not built in: the models are %s", path,
                  model_name(0));
    for (model_id model = 1; err && model < MODEL_COUNT; model++) {
        ash_error_set(err, ASH_NOT_FOUND, "%s, %s", err->message, model_name(model));
    }
    return err ? ash_fail(err, ASH_NOT_FOUND, "%s; the trees are escort.xml and turret.xml",
                          err->message)
               : ASH_NOT_FOUND;
}

static bool is_builtin(const char *path) {
    return strncmp(path, BUILTIN, strlen(BUILTIN)) == 0;
}

/* `user` is the way to the disk, or NULL for the plain one. */
static ash_status read_from_disk(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    if (is_builtin(path)) {
        return read_builtin(path, bytes, err);
    }
    return user ? ash_files_read(user, path, bytes, err) : ash_file_reader(NULL, path, bytes, err);
}

static ash_status read_embedded(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    return is_builtin(path) ? read_builtin(path, bytes, err)
                            : embedded_read(user, path, bytes, err);
}

ash_files scene_files(void) {
    return (ash_files){read_from_disk, NULL};
}

ash_files sample_files(void) {
    return (ash_files){read_embedded, NULL};
}

/* ---- Another machine in place of the scene's ---- */

static ash_asset load_stand_in(const ash_asset_file *file) {
    scenes *setup = ash_module_get(file->world, &scenes_module);
    setup->stood_in = true;
    return setup->stand_in;
}

/* Chosen by extension, so an asset that names its kind, "blueprint", keeps its own model. */
static const ash_asset_loader stand_in_loader = {
    .kind = "stand-in", .extension = ".vox", .load = load_stand_in};

/* The model is loaded once, and a loader then gives it out for each of the scene's .vox files. */
static ash_status swap_machine(ash_world *world, const ash_files *disk, const char *path,
                               ash_mission_rules *rules, ash_error *err) {
    scenes *setup = ash_module_get(world, &scenes_module);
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

static ash_status install(ash_world *world, ash_error *err) {
    /* First, since the missions would install it with its default settings. */
    ASH_TRY(ash_machines_install(world, &(ash_machines_desc){.linger_ticks = 30}, err));
    return ash_install(world, &scenes_module, NULL, err);
}

static ash_status save_replica(ash_world *replica, ash_scene_file file, ash_bytes *briefing,
                               ash_error *err) {
    file.side = ASH_SCENE_REPLICA;
    ASH_TRY(install(replica, err));
    const ash_entity scene = ash_scene_load(replica, &file, err);
    if (!scene.bits) {
        return err->status;
    }

    /* Only the assets that its own entries name go with it: the scripts are the server's secret. */
    ASH_TRY(ash_remove(replica, scene, ash_scene_asset));
    return ash_save(replica, &(ash_save_desc){.sink = ash_bytes_sink(briefing)}, err);
}

/* Saves the world that a client would have if it loaded the scene itself. */
static ash_status brief(const ash_world *server, const ash_scene_file *file, ash_bytes *briefing,
                        ash_error *err) {
    const ash_world_desc *served = ash_world_settings(server);
    const ash_world_desc desc = {.seed = served->seed,
                                 .tick_rate = served->tick_rate,
                                 .allocator = served->allocator,
                                 .replica = true};
    ash_world *replica = ash_world_create(&desc, err);
    const ash_status status = replica ? save_replica(replica, *file, briefing, err) : err->status;

    ash_world_destroy(replica);
    return status;
}

/* `user` is two ash_files, of which the first hides the second. */
static ash_status read_layers(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const ash_files *layers = user;
    return ash_files_read(&layers[0], path, bytes, NULL) == ASH_OK
               ? ASH_OK
               : ash_files_read(&layers[1], path, bytes, err);
}

static ash_status load_scene(ash_world *world, const ash_files *disk, const game_options *options,
                             ash_error *err) {
    const char *path = options->scene;
    ash_files layers[] = {options->edits, options->is_sample ? sample_files() : *disk};
    ash_scene_file scene = {.files = {read_layers, layers},
                            .side = options->briefing ? ASH_SCENE_SERVER : ASH_SCENE_ALL};
    ash_bytes text = {.allocator = ash_world_settings(world)->allocator};

    ash_status status = ash_files_read(&scene.files, path, &text, err);
    if (status == ASH_OK) {
        scene.source = (ash_source){.data = text.data, .size = text.size, .name = path};
        status = ash_scene_load(world, &scene, err).bits ? ASH_OK : err->status;
    }
    if (status == ASH_OK && options->briefing) {
        status = brief(world, &scene, options->briefing, err);
    }
    ash_bytes_release(&text);
    ASH_TRY(status);

    ash_report report = {.file = path};
    ash_mission_check(world, &report);
    return ash_report_status(&report, err);
}

static ash_status start(ash_world *world, const game_options *options, ash_error *err) {
    ash_mission_rules rules = {(float)options->scale, options->endless};
    ash_files files = options->files;
    const ash_files disk = {read_from_disk, &files};

    if (options->machine) {
        ASH_TRY(swap_machine(world, &disk, options->machine, &rules, err));
    }
    ASH_TRY(ash_set(world, ASH_WORLD, ash_mission_rules, rules));
    ASH_TRY(load_scene(world, &disk, options, err));

    const scenes *setup = ash_module_get(world, &scenes_module);
    if (options->machine && !setup->stood_in) {
        return ash_fail(err, ASH_INVALID,
                        "%.120s has no model for %.120s to replace: --machine replaces each .vox "
                        "asset that does not name its kind",
                        options->scene, options->machine);
    }
    return ASH_OK;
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

    const scenes *setup = ash_module_get(world, &scenes_module);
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

static const char *title(ash_world *world) {
    const scenes *setup = ash_module_get(world, &scenes_module);
    const char *name = NULL;

    for (ash_iter it = ash_iterate(world, setup->loaded); ash_next(&it);) {
        ASH_EACH(&it, row) {
            name = name ? name : ash_read(&it, ash_scene)[row].name;
        }
    }
    return name;
}

static void cast(const ash_world *world, game_roster *roster) {
    uint32_t count;
    const ash_player_team *teams = ash_buffer_get(world, ASH_WORLD, ash_player_team, &count);
    *roster = count > 0 ? (game_roster){0} : *roster;

    for (uint32_t i = 0; i < count; i++) {
        roster->players += teams[i].bots;
        roster->teams = ASH_MAX(roster->teams, teams[i].team);
    }
}

/* A bot drives its machine, and with none it calls down strikes. */
static ash_status bot(ash_world *world, const game_controls *controls) {
    ash_driver_input input;
    const ash_status status = ash_bot_think(world, controls->player, &input);
    if (status == ASH_NOT_FOUND) {
        return siege_bot(world, controls);
    }
    return status == ASH_OK ? game_send(controls, ash_driver_input, input) : status;
}

#define PLAYS_SCENES                                                                               \
    .roster = {1, 1}, .cast = cast, .install = install, .start = start, .bot = bot,                \
    .outcome = outcome, .figures = figures, .title = title, .fog = true,                           \
    .predicted = ASH_ID(ash_controls), .budget = 26000,                                            \
    .inputs = {ASH_ID(siege_strike), ASH_ID(ash_driver_input)}

#define MISSION(folder, line)                                                                      \
    {                                                                                              \
        .name = folder, .summary = line, .scene = EMBEDDED_FOLDER folder "/" folder ".json",       \
        PLAYS_SCENES                                                                               \
    }

const game scene_game = {.name = "scene", PLAYS_SCENES};

const game sample_missions[] = {
    MISSION("canyon", "players and allies drive through four objectives, among walls and hills"),
    MISSION("clash", "two teams of players' machines fight to a score, with respawns"),
    MISSION("siege", "a mission of four objectives, against waves of block-built machines"),
    {.name = NULL},
};
