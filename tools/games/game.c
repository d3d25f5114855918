/* game.c: the table of sample games, and the steps that every command takes with one. */
#include "tools/games/game.h"

#include "sim/base/file.h"
#include "sim/base/players.h"
#include "tools/games/faults.h"
#include "tools/games/scenes/scenes.h"

#include <stdio.h>

#define SCENE_LABEL "scene:"

enum { MAX_GAMES = 16 };

extern const game arena_game;
extern const game skirmish_game;

static const game *const games[] = {
    &arena_game,
    &skirmish_game,
};

/* ---- Finding a game ---- */

const game *game_at(uint32_t index) {
    for (const game *mission = sample_missions; mission->name; mission++) {
        if (index-- == 0) {
            return mission;
        }
    }
    return index < ASH_COUNT_OF(games) ? games[index] : NULL;
}

const game *game_find(const char *name, ash_error *err) {
    const char *names[MAX_GAMES];
    uint32_t count = 0;
    for (; count < MAX_GAMES && game_at(count); count++) {
        names[count] = game_at(count)->name;
    }

    const char *const *found =
        ash_find_named(names, count, sizeof *names, name, "sample game", err);
    return found ? game_at((uint32_t)(found - names)) : NULL;
}

const game *game_for_scenes(void) {
    return &scene_game;
}

/* ---- Titles and labels ---- */

/* Copied within its bounds, because a save may hold any bytes. */
ash_name game_title(const game *chosen, ash_world *world) {
    const char *own = chosen->title ? chosen->title(world) : NULL;
    char text[ASH_MAX_NAME + 1];

    (void)snprintf(text, sizeof text, "%.*s", ASH_MAX_NAME, own && own[0] ? own : chosen->name);
    return ash_name_make(text);
}

game_label game_label_of(const game *chosen, ash_world *world) {
    const ash_name title = game_title(chosen, world);
    const game *sample = game_find(title.text, NULL);
    game_label label;

    (void)snprintf(label.text, sizeof label.text, "%s%s",
                   sample && sample->install == chosen->install ? "" : SCENE_LABEL, title.text);
    return label;
}

static bool is_of_scene(const char *label) {
    return strncmp(label, SCENE_LABEL, strlen(SCENE_LABEL)) == 0;
}

ash_name game_title_in(const char *label) {
    return ash_name_make(is_of_scene(label) ? label + strlen(SCENE_LABEL) : label);
}

const game *game_of_label(const char *label, ash_error *err) {
    return is_of_scene(label) ? &scene_game : game_find(label, err);
}

const game *game_of_file(const ash_load_desc *file, ash_save_info *info, ash_error *err) {
    ash_save_info own;
    info = info ? info : &own;
    if (ash_save_info_read(file, info, err) != ASH_OK) {
        return NULL;
    }

    const game *found = game_of_label(info->label, NULL);
    if (!found) {
        ash_error_set(err, ASH_NOT_FOUND,
                      "%s: its label is \"%.80s\", which is not a sample game: only the program "
                      "that wrote it has its components and systems",
                      file->name ? file->name : "input", info->label);
    }
    return found;
}

/* ---- Setting up ---- */

/* Many calls give a status and no message, so a game need not write one for each. */
static ash_status pass_on(const game *chosen, ash_status status, const ash_error *cause,
                          ash_error *err) {
    if (status == ASH_OK) {
        return ASH_OK;
    }
    if (cause && cause->message[0]) {
        return ash_fail(err, status, "%s", cause->message);
    }
    return ash_fail(err, status, "%s: %s", chosen->name, ash_status_text(status));
}

static ash_status install(const game *chosen, ash_world *world, ash_error *err) {
    ASH_TRY(ash_players_install(world, NULL, err));
    ASH_TRY(ash_install(world, &fault_list_module, NULL, err));
    return chosen->install(world, err);
}

ash_world *game_create_world(const game *chosen, const ash_world_desc *desc, ash_error *err) {
    ash_world_desc settings = desc ? *desc : (ash_world_desc){0};
    settings.tick_rate = settings.tick_rate ? settings.tick_rate : chosen->tick_rate;

    ash_world *world = ash_world_create(&settings, err);
    if (!world) {
        return NULL;
    }

    ash_error cause = {0};
    if (pass_on(chosen, install(chosen, world, &cause), &cause, err) != ASH_OK) {
        ash_world_destroy(world);
        return NULL;
    }
    return world;
}

ash_status game_start(const game *chosen, ash_world *world, const game_options *options,
                      ash_error *err) {
    game_options filled = options ? *options : (game_options){0};
    filled.players = filled.players ? filled.players : ASH_MAX(chosen->roster.players, 1);
    filled.scale = filled.scale ? filled.scale : 1;
    filled.files = filled.files.read ? filled.files : (ash_files){ash_file_reader, NULL};
    filled.is_sample = !filled.scene;
    filled.scene = filled.scene ? filled.scene : chosen->scene;

    if (chosen->title && !filled.scene) {
        return ash_fail(err, ASH_INVALID, "there is no scene to play");
    }
    if (filled.machine && !chosen->title) {
        return ash_fail(err, ASH_INVALID, "%s has no machines for %s to replace", chosen->name,
                        filled.machine);
    }

    ash_error cause = {0};
    ASH_TRY(pass_on(chosen, chosen->start(world, &filled, &cause), &cause, err));
    ash_freeze(world);
    return ASH_OK;
}

/* ---- Players ---- */

game_roster game_roster_of(const game *chosen, const ash_world *world) {
    game_roster roster = chosen->roster;
    if (chosen->cast) {
        chosen->cast(world, &roster);
    }
    return roster;
}

/* A player joins by an input, and never by a direct change, so that a recording holds it. */
ash_status game_join(const game *chosen, ash_world *world, uint32_t player, const char *name,
                     uint32_t team) {
    const uint32_t teams = game_roster_of(chosen, world).teams;
    const uint32_t dealt = teams ? (player - 1) % teams + 1 : player;
    ash_player_join join = {.team = team ? team : dealt};

    if (name) {
        memcpy(join.name, ash_name_make(name).text, sizeof join.name);
    } else {
        snprintf(join.name, sizeof join.name, "Bot %u", (unsigned)player);
    }
    return ash_submit(world, player, ash_player_join, join);
}

ash_status game_leave(ash_world *world, uint32_t player) {
    return ash_submit(world, player, ash_player_leave, {0});
}

ash_status game_join_bots(const game *chosen, ash_world *world, uint32_t count, ash_error *err) {
    for (uint32_t i = 0; i < (count ? count : game_roster_of(chosen, world).players); i++) {
        ASH_TRY(pass_on(chosen, game_join(chosen, world, i + 1, NULL, 0), NULL, err));
    }
    return ASH_OK;
}

static ash_status submit(void *world, uint32_t player, const ash_component *type,
                         const void *value) {
    return ash_submit_id(world, player, type, value);
}

ash_status game_play_bot(const game *chosen, ash_world *world, uint32_t player, ash_error *err) {
    const game_controls controls = {player, submit, world};
    return chosen->bot ? pass_on(chosen, chosen->bot(world, &controls), NULL, err) : ASH_OK;
}

ash_status game_play_bots(const game *chosen, ash_world *world, ash_error *err) {
    for (uint32_t id = ash_player_next(world, 0); id; id = ash_player_next(world, id)) {
        ASH_TRY(game_play_bot(chosen, world, id, err));
    }
    return ASH_OK;
}

game_figures game_figures_of(const game *chosen, ash_world *world) {
    game_figures figures = {0};
    if (chosen->figures) {
        chosen->figures(world, &figures);
    }
    return figures;
}
