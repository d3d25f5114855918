/* summary.h: what a command says of a match when it ends. */
#ifndef TOOLS_SUMMARY_H
#define TOOLS_SUMMARY_H

#include "tools/commands/cli.h"
#include "tools/games/game.h"

/* Prints one line of a summary: the label, in its column, and the formatted value. */
void summary_line(const char *label, const char *format, ...) ASH__PRINTF(2, 3);

/* Prints the outcome, the game's figures, the hash and the faults, as such lines. */
void summary_print(const game *chosen, ash_world *world);

/* Prints the scoreboard, best first by its first category. Prints nothing if there is none. */
void summary_print_scoreboard(ash_world *world);

/* Adds all the same to a JSON result. */
void summary_json(ash__json *json, const game *chosen, ash_world *world);

/* Prints each line that a script logs from now on: to standard output, unless that is for JSON. */
ash_status summary_follow_log(ash_world *world, bool as_json, ash_error *err);

#endif
