/* keys.h: from the names on a tree's blackboards to entries. */
#ifndef ASH_TREE_KEYS_H
#define ASH_TREE_KEYS_H

#include "sim/ai/tree/program.h"

/* Returns the key that a name means in a scope, or NULL if nothing has mentioned it. */
ash__tree_key *ash__tree_key_find(const ash__tree_program *program, uint32_t scope,
                                  const char *name);

/* The same, making it if need be. A null name makes one that nothing else can reach. */
ash_status ash__tree_key_add(ash__tree_compiler *compiler, uint32_t scope, const char *name,
                             ash__tree_key **key);

/* Gives the key that `text`, the value of `port`, points to, or NULL if it is a literal. */
ash_status ash__tree_key_of_port(ash__tree_compiler *compiler, uint32_t scope, const char *port,
                                 const char *text, ash__tree_key **key);

/* Gives the scope for the tree under a SubTree node. */
ash_status ash__tree_scope_add(ash__tree_compiler *compiler, const ash__tree_node *node,
                               uint32_t *scope);

/* A `prepare` for an entry that its first port names, with or without braces. */
ash_status ash__tree_prepare_entry(ash__tree_compiler *compiler, ash__tree_node *node);

/* Gives the root blackboard's key of that name, or ASH_NOT_FOUND with the nearest. */
ash_status ash__tree_root_key(const ash__tree_program *program, const char *name,
                              const ash__tree_key **key, ash_error *err);

#endif
