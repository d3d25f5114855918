/* scripts.h: what the tests of script graphs share. Graphs here are written with ' for ". */
#ifndef TEST_SCRIPTS_H
#define TEST_SCRIPTS_H

#include "sim/rules/graph.h"
#include "test/sim/base/faults.h"

/* A unit, and a link to one. */
#define UNIT(id, unit, inputs, next)                                                               \
    "{'id':'" id "','unit':'" unit "','in':{" inputs "},'next':" next "},\n"
#define VALUE(id, unit, inputs) UNIT(id, unit, inputs, "null")
#define FROM(output) "{'from':'" output "'}"
#define START(next) UNIT("start", "on_start", "", "'" next "'")

/* Appends a number to the trail, and to it alone; "note" is this helper's own unit. */
#define NOTE(id, number, next) UNIT(id, "note", "'number':" number, next)

#define GRAPH(units) "{'units':[\n" units "]}"
#define GRAPH_WITH(keys, units) "{" keys ",'units':[\n" units "]}"

/* Writes `text` with its quotes swapped, and returns `json`. */
const char *swap_quotes(char *json, size_t capacity, const char *text);

/* Installs graphs and the unit "note". */
ash_status install_scripts(ash_world *world, ash_error *err);

/* Load the graph as "test.json" and spawn a script of it. The second fails the test on an error. */
ash_entity try_script(ash_world *world, const char *text, ash_error *err);
ash_entity start_script(ash_world *world, const char *text);

/* What the script has noted, as in "1 2 3". */
void check_trail(ash_world *world, ash_entity script, const char *expected, const char *file,
                 int line);
#define assert_trail(world, script, expected)                                                      \
    check_trail(world, script, expected, __FILE__, __LINE__)

#endif
