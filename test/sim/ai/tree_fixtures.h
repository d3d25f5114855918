/* tree_fixtures.h: short ways for a test to write a tree, run it, and say what must happen. */
#ifndef TREE_FIXTURES_H
#define TREE_FIXTURES_H

#include "sim/ai/tree.h"
#include "test/support/test.h"

#define TREE(id, nodes) "<BehaviorTree ID='" id "'>" nodes "</BehaviorTree>"
#define FILE_V4(trees) "<root BTCPP_format='4' main_tree_to_execute='Main'>" trees "</root>"
#define FILE_V3(trees) "<root main_tree_to_execute='Main'>" trees "</root>"
#define V4(nodes) FILE_V4(TREE("Main", nodes))
#define V3(nodes) FILE_V3(TREE("Main", nodes))

#define IN(type, children) "<" type ">" children "</" type ">"
#define WITH(type, attributes, children) "<" type " " attributes ">" children "</" type ">"
#define LEAF(name, results) LEAF_WITH(name, results, "")
#define LEAF_WITH(name, results, attributes)                                                       \
    "<Scripted name='" name "' results='" results "' " attributes "/>"
#define SCRIPT(code) "<Script code=\"" code "\"/>"

/* Runs `start` on the first tick, counts the ticks from 1 in the entry "n", and then runs `nodes`.
 */
#define COUNTING(start, nodes)                                                                     \
    IN("ReactiveSequence", IN("RunOnce", SCRIPT("n:=0;" start)) SCRIPT("n+=1") nodes)

/* Appends as printf would, and leaves a NUL after the text, which `size` does not count. */
void append(ash_bytes *text, const char *format, ...);

/* The XML as the file "test.xml". */
ash_tree_file tree_file(const char *xml);

/* Fails the test with the message if the tree does not load. */
ash_asset load_tree(ash_world *world, const char *xml);
ash_entity spawn_agent(ash_world *world, const char *xml);

/* Checks a trace, written with "|" after each tick and no numbers: "a=R -> R|a=S -> S|". */
#define assert_trace(xml, expected) check_trace(xml, expected, __FILE__, __LINE__)
void check_trace(const char *xml, const char *expected, const char *file, int line);

/* Checks that loading the tree, or running it for ten ticks, fails with such a message. */
#define assert_refused(xml, part) check_refused(xml, part, __FILE__, __LINE__)
void check_refused(const char *xml, const char *part, const char *file, int line);

ash_tree_value entry_of(const ash_world *world, ash_entity agent, const char *key);

#endif
