/* game.h: the one interface through which the commands and the benchmarks use a sample game.
 *
 *     game_options options = {0};
 *     const game *chosen = game_find("arena", &err);
 *     ash_world *world = game_create_world(chosen, &(ash_world_desc){.seed = 7}, &err);
 *     game_start(chosen, world, &options, &err);
 *     game_join_bots(chosen, world, options.players, &err);
 *     while (!chosen->outcome(world)) {
 *         game_play_bots(chosen, world, &err);
 *         ash_step(world, &err);
 *     }
 *
 * To add a game, define `const game NAME_game` in tools/games/NAME/ and list it in game.c. A
 * mission needs no C: see scenes/scenes.h.
 *
 * A game keeps nothing outside its world, so a loaded, replayed or replicated world is as good as
 * the one that started the match.
 */
#ifndef TOOLS_GAME_H
#define TOOLS_GAME_H

#include "ecs/module.h"
#include "sim/base/name.h"
#include "sim/formats/source.h"

/* How a match starts. The seed is the world's. Nothing here need outlive game_start. Only
 * a game that plays scenes takes a scene or a machine. */
typedef struct game_options {
    const char *scene;   /* A scene file to play in place of the game's own, or NULL. */
    const char *machine; /* A .vox file in place of the game's own machines, or NULL. */
    uint32_t players;    /* How many are expected. A game's `start` never sees 0. */
    uint32_t scale;      /* Multiplies how much is in play. A game's `start` never sees 0. */
    bool endless;        /* Keep going, and reach no outcome. */
    ash_files files;     /* Reads those files, and all that they name. All zero means the disk. */
    ash_files edits;     /* Optional: what it can read stands in for the scene's own files. */
    bool is_sample;      /* For a game's `start`: the scene is its own, and built in. */

    /* For a match that is served, or NULL. It gets a save of what a client needs and replication
     * does not bring, if the game has any such thing. */
    ash_bytes *briefing;
} game_options;

/* Where a bot's inputs go: into the world, or to a server. */
typedef struct game_controls {
    uint32_t player;
    ash_status (*send)(void *user, uint32_t player, const ash_component *type, const void *value);
    void *user;
} game_controls;

#define game_send(controls, T, ...)                                                                \
    (controls)->send((controls)->user, (controls)->player, ASH_ID(T), (const T[1]){__VA_ARGS__})

enum { GAME_MAX_INPUTS = 8, GAME_MAX_FIGURES = 8 };

/* What a summary says of a match, since its start. */
typedef struct game_figures {
    uint64_t blocks_destroyed;
    uint64_t machines_built;
    uint64_t machines_reused;

    struct game_figure {
        const char *name; /* A constant such as "waves_beaten". NULL ends the list. */
        uint64_t value;
    } own[GAME_MAX_FIGURES];
} game_figures;

typedef struct game_roster {
    uint32_t players; /* Bots in a match, unless told otherwise. */
    uint32_t teams;   /* Players are dealt to teams 1 to this. 0 means a team each. */
} game_roster;

typedef struct game {
    const char *name;
    const char *scene;   /* The built-in file that a sample mission plays. */
    const char *summary; /* One line, for --help. */
    uint32_t tick_rate;  /* 0 means the world's default. */
    game_roster roster;

    /* Registers components, inputs, asset kinds, descriptors and systems, and changes no state:
     * a load, a replay or a replica follows it with no `start`. Players are installed already. */
    ash_status (*install)(ash_world *world, ash_error *err);

    /* Sets the rule book and spawns the opening state. Players come later, as ash_player_join
     * inputs, on any tick. */
    ash_status (*start)(ash_world *world, const game_options *options, ash_error *err);

    /* Sends one player's inputs for the next tick. They depend on the world's state alone, which
     * it leaves as it is, and which may be a replica's partial view. Optional. */
    ash_status (*bot)(ash_world *world, const game_controls *controls);

    /* Returns a constant word or two, such as "victory", or NULL while the match goes on. */
    const char *(*outcome)(ash_world *world);

    /* Fills in what applies; the rest is zero. A scoreboard is found without it. Optional. */
    void (*figures)(ash_world *world, game_figures *figures);

    /* Only for a game that plays scenes. They give the name in the scene's file, or NULL, and
     * change the roster to the scene's. */
    const char *(*title)(ash_world *world);
    void (*cast)(const ash_world *world, game_roster *roster);

    /* The input types that a player may send. */
    const ash_component *inputs[GAME_MAX_INPUTS];

    /* Over a network. All zero suits a game that predicts nothing and shows everything. */
    const ash_component *predicted; /* A client predicts what it owns that has this. */
    bool fog;                       /* A client is sent only the enemies that its team sees. */
    uint32_t budget;                /* As in ash_server_desc. */
} game;

/* Lists the sample games: returns NULL past the last. */
const game *game_at(uint32_t index);

/* Returns the sample game of that name, or NULL with the nearest name in `err`. */
const game *game_find(const char *name, ash_error *err);

/* A label says which game made a save, a recording or a server: it is the name of a sample game,
 * or "scene:" and the name of a scene. */
typedef struct game_label {
    char text[sizeof "scene:" + ASH_MAX_NAME];
} game_label;

game_label game_label_of(const game *chosen, ash_world *world);
const game *game_of_label(const char *label, ash_error *err);

/* Returns what a match goes by: the name of its scene, or else of its game. */
ash_name game_title(const game *chosen, ash_world *world);
ash_name game_title_in(const char *label);

/* Returns the game that plays scene files and takes other machines. */
const game *game_for_scenes(void);

/* Returns the game that wrote a save or a recording, or NULL. `info` may be NULL. */
const game *game_of_file(const ash_load_desc *file, ash_save_info *info, ash_error *err);

/* Returns an empty world with the game installed, or NULL. `desc` may be NULL, and its tick rate
 * is the game's unless it gives one. */
ash_world *game_create_world(const game *chosen, const ash_world_desc *desc, ash_error *err);

/* Starts a match in a new world, and freezes the rule book. `options` may be NULL. */
ash_status game_start(const game *chosen, ash_world *world, const game_options *options,
                      ash_error *err);

/* Returns the roster of a match that has started. */
game_roster game_roster_of(const game *chosen, const ash_world *world);

/* Submit the input that brings a player, numbered from 1, in or out on the next tick. A null name
 * and team 0 mean a made-up name and the game's deal. */
ash_status game_join(const game *chosen, ash_world *world, uint32_t player, const char *name,
                     uint32_t team);
ash_status game_leave(ash_world *world, uint32_t player);

/* Joins players 1 to `count`; 0 means the game's own number. */
ash_status game_join_bots(const game *chosen, ash_world *world, uint32_t count, ash_error *err);

/* Submit the bot's inputs for one player, and for every player in the match in order of id. */
ash_status game_play_bot(const game *chosen, ash_world *world, uint32_t player, ash_error *err);
ash_status game_play_bots(const game *chosen, ash_world *world, ash_error *err);

game_figures game_figures_of(const game *chosen, ash_world *world);

#endif
