/* state.h: an agent's stored state, and the context in which its nodes read and write it. */
#ifndef ASH_TREE_STATE_H
#define ASH_TREE_STATE_H

#include "sim/ai/tree/program.h"

/* ---- Components ---- */

enum { ASH__TREE_INLINE_WORDS = 8 };

/* A state's `result` after a fault. */
enum { ASH__TREE_STOPPED = 5 };

/* An agent's memory is bytes, stored and hashed as little-endian words. Saves hold it as it is, so
 * its layout is a format, which test_tree_layout.c pins:
 *
 *   a status byte (an ash_tree_result) for each node, in the order of the program's `nodes`;
 *   then, in that order and unaligned, each node's memory, of its type's `memory_size`.
 *
 * A node that was flattened into a region has none, and a region has a uint16_t. A host's words
 * start on a multiple of 8. A type stores only fixed-width integers, with no padding between them.
 *
 * The memory of a small tree lies here in the table, so that ticking it needs no lookup. */
typedef struct ash_tree_state {
    ash_asset tree; /* The one that was started, or null. */
    uint32_t result;
    _Alignas(8) uint64_t memory[ASH__TREE_INLINE_WORDS]; /* After 4 bytes of padding. */
} ash_tree_state;
ASH_DECLARE(ash_tree_state);

_Static_assert(offsetof(ash_tree_state, memory) == 16 && sizeof(ash_tree_state) == 80,
               "saves hold 8 words in the state, and a larger memory in the buffer");
_Static_assert(ASH_TREE_IDLE == 0 && ASH_TREE_RUNNING == 1 && ASH_TREE_SUCCESS == 2 &&
                   ASH_TREE_FAILURE == 3 && ASH_TREE_SKIPPED == 4,
               "saves hold these numbers");

/* A buffer: the memory of a larger tree. */
typedef struct ash_tree_word {
    uint64_t bits;
} ash_tree_word;
ASH_DECLARE(ash_tree_word);

/* A buffer: the entries of all the agent's blackboards, by index. */
typedef struct ash_tree_slot {
    uint32_t type;
    uint32_t writes;
    double number;
    ash_entity entity;
    float point[3];
    uint32_t string; /* Its place in the buffer below, from 1. Given by its first text. */
} ash_tree_slot;
ASH_DECLARE(ash_tree_slot);

typedef struct ash_tree_string {
    char text[ASH_MAX_TREE_TEXT + 1];
} ash_tree_string;
ASH_DECLARE(ash_tree_string);

/* ---- A run: the context of the agent that is being ticked ---- */

/* Room for what ash_tree_input returns. It is large, so it is kept apart and never cleared. */
typedef struct ash__tree_input {
    ash_tree_value value;
    ash__tree_text text;
} ash__tree_input;

struct ash__tree_run {
    ash_tree_call call; /* First, so that a call leads back to its run. */
    const ash__tree_node *called;
    const ash__tree_program *program;
    uint8_t *memory;
    const ash_tree_slot *slots; /* NULL until the agent's blackboard is needed. */
    uint32_t loops_left;
    ash_error error;                   /* The first fault. */
    const ash__tree_node *not_running; /* Marked as running only because its condition faulted. */
    ash__tree_input *inputs;           /* By port. */
};

static ASH__HOT bool ash__tree_faulted(const ash__tree_run *run) {
    return run->error.status != ASH_OK;
}

/* Records a fault at the node, which may be NULL. Returns ASH_TREE_RUNNING, as every node does from
 * then on: its parents return at once, and leave a running branch for a halt to follow. */
ash_tree_result ash__tree_fault(ash__tree_run *run, const ash__tree_node *node, const char *format,
                                ...) ASH__PRINTF(3, 4);

/* ---- Ports and entries ---- */

/* Gives an operand's value as its port's type, with any text in `storage` or in the program.
 * Returns false if it has none, or after a fault. */
bool ash__tree_read_port(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage);

/* The same, where having none is a fault. */
bool ash__tree_need_port(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                         ash_tree_value *value, char *storage);
bool ash__tree_need_number(ash__tree_run *run, const ash__tree_node *node, uint32_t port,
                           double *number);

/* Gives the tick on which the milliseconds in the node's first port will have passed. */
bool ash__tree_deadline(ash__tree_run *run, const ash__tree_node *node, uint64_t *tick);

/* Returns an entry's value. Text is good until any blackboard changes. */
ash_tree_value ash__tree_load_entry(ash__tree_run *run, uint32_t entry);

/* Replaces an entry's value. Returns false after a fault. */
bool ash__tree_store_entry(ash__tree_run *run, const ash__tree_node *node, uint32_t entry,
                           const ash_tree_value *value);

/* True when the node's entry is set and was written since the count in its memory was taken. */
bool ash__tree_entry_updated(ash__tree_run *run, const ash__tree_node *node, uint8_t *memory);

#endif
