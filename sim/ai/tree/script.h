/* script.h: BehaviorTree.CPP's script language. */
#ifndef ASH_TREE_SCRIPT_H
#define ASH_TREE_SCRIPT_H

#include "sim/ai/tree/state.h"

/* Compiles `text`, which must outlive the program, with its names resolved in `scope`. */
ash_status ash__tree_script_parse(ash__tree_compiler *compiler, uint32_t scope, const char *text,
                                  const ash__tree_script **script);

/* A `prepare` for a script in its first port. */
ash_status ash__tree_prepare_script(ash__tree_compiler *compiler, ash__tree_node *node);

/* Runs a script, and gives whether its value is true if `truth` is not NULL. Returns false after
 * a fault. */
bool ash__tree_script_run(ash__tree_run *run, const ash__tree_node *node,
                          const ash__tree_script *script, bool *truth);

#endif
