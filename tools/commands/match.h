/* match.h: the arguments that the commands which play a match have in common. */
#ifndef TOOLS_MATCH_H
#define TOOLS_MATCH_H

#include "tools/commands/cli.h"
#include "tools/games/game.h"

enum { MATCH_MAX_BOTS = 256, MATCH_MAX_SCALE = 100 };

/* The entries of a cli_option table for the flags that set up a new match. They fill a game_options
 * and a seed, and set the bool `was_given`, so that a command can say when a file overrules them.
 */
/* clang-format off */
#define MATCH_OPTIONS(options, seed, was_given)                                                    \
    {"--seed", "N", "the seed of the random streams (default 1)", .u64 = (seed),                   \
     .given = (was_given)},                                                                        \
    {"--machine", "FILE", "a .vox model in place of the game's own machines",                      \
     .text = &(options)->machine, .given = (was_given)},                                           \
    {"--scale", "N", "put N times as much in play", .u32 = &(options)->scale, .least = 1,          \
     .most = MATCH_MAX_SCALE, .given = (was_given)},                                               \
    {"--endless", .help = "reach no outcome: play until --ticks or Ctrl-C",                        \
     .flag = &(options)->endless, .given = (was_given)}
/* clang-format on */

/* Returns the game of a GAME argument, or NULL. One with a dot or a slash in it is a scene file:
 * that sets options->scene, and gives the game that plays scenes. */
const game *match_choose(const char *argument, game_options *options, ash_error *err);

/* ---- Over a network ---- */

enum { MATCH_PORT = 7777, MATCH_MAX_PASSWORD = 1024, MATCH_MAX_TIMEOUT_MS = 3600000 };

/* Reads the first line of the file. A null path gives no password. */
ash_status match_read_password(const char *path, char password[MATCH_MAX_PASSWORD + 1],
                               ash_error *err);

#endif
