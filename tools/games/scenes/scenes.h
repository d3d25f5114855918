/* scenes.h: the game that plays any scene. A sample mission is a folder of data in tools/games/,
 * and a line in the table at the end of scenes.c. */
#ifndef TOOLS_SCENES_H
#define TOOLS_SCENES_H

#include "tools/games/game.h"

/* Plays the file that game_options names. */
extern const game scene_game;

/* The same game, with each built-in scene. A null name ends the list. */
extern const game sample_missions[];

/* Reaches the files on disk, and the models of models.h as "/builtin/NAME.vox". */
ash_files scene_files(void);

/* The same, with the files that are built in for those on disk. */
ash_files sample_files(void);

#endif
