/* tree_script_private.h: the stack code that a tree's scripts are parsed into. It only ever jumps
 * forwards, and the parser has checked that its stack fits. */
#ifndef ASH_TREE_SCRIPT_PRIVATE_H
#define ASH_TREE_SCRIPT_PRIVATE_H

#include "sim/ai/tree_private.h"

typedef enum ash__opcode {
    ASH__OP_INTEGER,
    ASH__OP_NUMBER,
    ASH__OP_TEXT,
    ASH__OP_LOAD,
    ASH__OP_DROP,
    ASH__OP_UNARY,
    ASH__OP_BINARY,
    ASH__OP_COMPARE,
    ASH__OP_CHAIN,  /* Compares. If true, keeps the right side; if not, gives false and jumps. */
    ASH__OP_UNLESS, /* Takes a value, and jumps if it is false. */
    ASH__OP_JUMP,
    ASH__OP_ASSIGN
} ash__opcode;

/* An operator is known by its one or two characters. */
#define ASH__SIGN(first, second) ((first) | (second) << 8)

typedef struct ash__op {
    uint16_t code;
    uint16_t sign;
    uint32_t target; /* An entry, or the op to jump to. */
    union {
        double number;
        const char *text;
    } constant;
} ash__op;

struct ash__tree_script {
    const char *text;
    const ash__op *ops;
    uint32_t count;
};

#endif
