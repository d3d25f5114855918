/* mission_files.h: small missions whose files are strings, written with ' for ". */
#ifndef TEST_MISSION_FILES_H
#define TEST_MISSION_FILES_H

#include "sim/base/name.h"
#include "sim/rules/mission.h"
#include "test/sim/rules/scripts.h"

/* A scene has the assets "bar", a model of four blocks, "tank", "tree", "script" and "recipes", and
 * after `entities` one named "script" that runs the graph. */
typedef struct mission_files {
    const char *entities; /* Each followed by a comma. */
    const char *graph;
    const char *sections; /* More keys of the scene, each followed by a comma. */
    const char *tree;     /* Its root node. NULL means one that does nothing. */

    /* Terrain of 4 metres a cell, in rows from y = 0 that each end in a newline. '#' is a wall, and
     * a digit a height in metres. NULL means none. */
    const char *map;
} mission_files;

#define BARS(name, fields)                                                                         \
    "{'name':'" name "','position':[10,0,0],'components':{'ash_wave':{'blueprint':'bar'," fields   \
    "}}},"
#define OBJECTIVE(name, kind, fields)                                                              \
    "{'name':'" name "','descriptor':'objective." kind "','components':{'ash_objective':{" fields  \
    "}}},"

ash_status install_mission(ash_world *world, ash_error *err);

/* Installs, loads and checks. */
ash_status try_files(ash_world *world, const mission_files *files, ash_error *err);

/* The same, and fails the test on an error. Returns the script's entity. */
ash_entity load_files(ash_world *world, const mission_files *files);

/* Returns a new world with a save of `world` loaded into it. */
ash_world *reload_mission(ash_world *world);

/* Runs `play` on a new world under fail_each_allocation. */
void fail_each_allocation_in(ash_status (*play)(ash_world *world, ash_error *err));

#define named(world, name) ash_name_find(world, name, NULL)

#endif
