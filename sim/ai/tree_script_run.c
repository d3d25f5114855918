/* tree_script_run.c: runs a script against an agent's blackboard. Arithmetic is in doubles, and an
 * entry keeps the type that it was first given. */
#include "sim/ai/tree_script_private.h"

#include <math.h>

/* A value on the stack. Its text is a constant, or lies in its own storage. */
typedef struct operand {
    ash_tree_value value;
    ash__tree_text storage;
} operand;

typedef struct evaluation {
    ash__tree_run *run;
    const ash__tree_node *node;
    const ash__tree_script *script;
} evaluation;

static bool refuse(const evaluation *at, const char *cause) {
    ash__tree_fault(at->run, at->node, "%s, in the script \"%.160s\"", cause, at->script->text);
    return false;
}

static bool refuse_entry(const evaluation *at, uint32_t entry, const char *cause) {
    ash__tree_fault(at->run, at->node, "the entry \"%.64s\" %s, in the script \"%.160s\"",
                    at->run->program->keys.items[entry]->name, cause, at->script->text);
    return false;
}

static bool refuse_types(const evaluation *at, uint16_t sign, const ash_tree_value *left,
                         const ash_tree_value *right) {
    const char text[3] = {(char)(sign & 0xff), (char)(sign >> 8), '\0'};
    ash__tree_fault(at->run, at->node,
                    "\"%s\" cannot take this %s and %s, in the script \"%.160s\"", text,
                    ash_tree_value_type_name(left->type), ash_tree_value_type_name(right->type),
                    at->script->text);
    return false;
}

static bool give_number(operand *to, double number) {
    to->value.type = ASH_TREE_NUMBER;
    to->value.number = number;
    return true;
}

static void give_copy(operand *to, const ash_tree_value *value) {
    to->value = *value;
    if (value->type == ASH_TREE_TEXT) {
        memmove(to->storage, value->text, strlen(value->text) + 1);
        to->value.text = to->storage;
    }
}

/* Text counts as the number that it spells, with "true" and "false" as 1 and 0. */
static bool number_of(const ash_tree_value *value, double *number) {
    ash_tree_value converted = *value;
    const bool done = ash__tree_numeric(value) ||
                      ash__tree_convert(value, ASH_TREE_NUMBER, &converted, NULL) ||
                      ash__tree_convert(value, ASH_TREE_BOOL, &converted, NULL);
    *number = converted.number;
    return done;
}

static bool truth_of(const evaluation *at, const ash_tree_value *value, bool *truth) {
    ash_tree_value converted = *value;
    if (value->type == ASH_TREE_ENTITY) {
        converted.number = value->entity.bits != 0;
    } else if (!ash__tree_numeric(value) &&
               !ash__tree_convert(value, ASH_TREE_BOOL, &converted, NULL)) {
        return refuse(at, "a value is neither true nor false");
    }

    *truth = converted.number != 0;
    return true;
}

static bool unary(const evaluation *at, uint16_t sign, operand *top) {
    if (sign == '!') {
        bool truth = false;
        return truth_of(at, &top->value, &truth) && give_number(top, !truth);
    }
    if (!ash__tree_numeric(&top->value)) {
        return refuse(at, "\"-\" and \"~\" take a number");
    }

    const double number = top->value.number;
    if (sign == '-') {
        return give_number(top, -number);
    }
    return fabs(number) <= ASH__TREE_MAX_INTEGER ? give_number(top, (double)~(int64_t)number)
                                                 : refuse(at, "a number is too large for \"~\"");
}

static bool join(const evaluation *at, operand *left, operand *right) {
    if (!ash__tree_convert(&left->value, ASH_TREE_TEXT, &left->value, left->storage) ||
        !ash__tree_convert(&right->value, ASH_TREE_TEXT, &right->value, right->storage) ||
        !left->value.text || !right->value.text) {
        return refuse(at, "a value cannot be written as text");
    }

    const size_t first = strlen(left->value.text);
    const size_t second = strlen(right->value.text);
    if (first + second > ASH_MAX_TREE_TEXT) {
        return refuse(at, "joined text is longer than an entry can hold");
    }

    give_copy(left, &left->value);
    memcpy(left->storage + first, right->value.text, second + 1);
    return true;
}

static bool bitwise(const evaluation *at, uint16_t sign, operand *left, operand *right) {
    if (!ash__tree_convert(&left->value, ASH_TREE_INTEGER, &left->value, NULL) ||
        !ash__tree_convert(&right->value, ASH_TREE_INTEGER, &right->value, NULL)) {
        return refuse(at, "\"&\", \"|\" and \"^\" take whole numbers");
    }

    const int64_t a = (int64_t)left->value.number;
    const int64_t b = (int64_t)right->value.number;
    return give_number(left, (double)(sign == '&' ? a & b : sign == '|' ? a | b : a ^ b));
}

/* Leaves the result in `left`. */
static bool binary(const evaluation *at, uint16_t sign, operand *left, operand *right) {
    if (sign == ASH__SIGN('&', '&') || sign == ASH__SIGN('|', '|')) {
        bool a = false;
        bool b = false;
        return truth_of(at, &left->value, &a) && truth_of(at, &right->value, &b) &&
               give_number(left, sign == ASH__SIGN('&', '&') ? a && b : a || b);
    }

    const int texts = (left->value.type == ASH_TREE_TEXT) + (right->value.type == ASH_TREE_TEXT);
    if (sign == ASH__SIGN('.', '.') || (sign == '+' && texts == 2)) {
        return join(at, left, right);
    }
    if (!ash__tree_numeric(&left->value) || !ash__tree_numeric(&right->value)) {
        return refuse_types(at, sign, &left->value, &right->value);
    }

    switch (sign) {
    case '+':
        return give_number(left, left->value.number + right->value.number);
    case '-':
        return give_number(left, left->value.number - right->value.number);
    case '*':
        return give_number(left, left->value.number * right->value.number);
    case '/':
        return give_number(left, left->value.number / right->value.number);
    default:
        return bitwise(at, sign, left, right);
    }
}

/* Each order is written as the failure of its opposite, since in BehaviorTree.CPP a NaN passes. */
static bool holds(uint16_t sign, double left, double right) {
    switch (sign) {
    case '<':
        return !(left >= right);
    case '>':
        return !(left <= right);
    case ASH__SIGN('<', '='):
        return !(left > right);
    case ASH__SIGN('>', '='):
        return !(left < right);
    case ASH__SIGN('=', '='):
        return ash__tree_close(left, right);
    default:
        return !ash__tree_close(left, right);
    }
}

static bool compare(const evaluation *at, uint16_t sign, const ash_tree_value *left,
                    const ash_tree_value *right, bool *truth) {
    const bool equality = sign == ASH__SIGN('=', '=') || sign == ASH__SIGN('!', '=');
    double a = 0;
    double b = 0;

    if (left->type == ASH_TREE_TEXT && right->type == ASH_TREE_TEXT) {
        const int order = strcmp(left->text, right->text);
        a = order;
    } else if (left->type == ASH_TREE_ENTITY && right->type == ASH_TREE_ENTITY && equality) {
        a = left->entity.bits != right->entity.bits;
    } else if (!number_of(left, &a) || !number_of(right, &b)) {
        return refuse_types(at, sign, left, right);
    }

    *truth = holds(sign, a, b);
    return true;
}

static bool load(const evaluation *at, uint32_t entry, operand *to) {
    const ash_tree_value value = ash__tree_load_entry(at->run, entry);
    give_copy(to, &value);
    return value.type != ASH_TREE_ANY || refuse_entry(at, entry, "is not set");
}

/* Gives `value` the type that the entry, which holds `old`, has to keep. */
static bool fit(const ash__tree_key *key, const ash_tree_value *old, ash_tree_value *value) {
    const bool is_text = value->type == ASH_TREE_TEXT;
    if (is_text && old->type != ASH_TREE_TEXT && key->type != ASH_TREE_ANY) {
        return ash__tree_convert(value, key->type, value, NULL);
    }
    if (is_text && ash__tree_numeric(old)) {
        const bool read = number_of(value, &value->number);
        value->type = read ? ASH_TREE_NUMBER : ASH_TREE_TEXT;
        return read;
    }

    if (ash__tree_numeric(old)) {
        return ash__tree_convert(value, old->type, value, NULL);
    }
    return old->type == ASH_TREE_ANY || old->type == value->type;
}

static bool assign(const evaluation *at, const ash__op *op, operand *top) {
    const ash__tree_key *key = at->run->program->keys.items[op->target];
    const ash_tree_value old = ash__tree_load_entry(at->run, op->target);

    const bool creates = op->sign == ASH__SIGN(':', '=');
    if (old.type == ASH_TREE_ANY && !creates && !(op->sign == '=' && key->declared)) {
        return refuse_entry(at, op->target, "is not set, and only \":=\" creates one");
    }

    if (!creates && op->sign != '=') {
        operand result;
        give_copy(&result, &old);
        if (!binary(at, op->sign & 0xff, &result, top)) {
            return false;
        }
        give_copy(top, &result.value);
    }

    if (!fit(key, &old, &top->value)) {
        return refuse_entry(at, op->target,
                            old.type == ASH_TREE_INTEGER && ash__tree_numeric(&top->value)
                                ? "is an integer; create it as 0.0 to hold fractions"
                                : "cannot change its type");
    }
    return ash__tree_store_entry(at->run, at->node, op->target, &top->value);
}

/* The stack grows upwards from element 1, so `top` always points into it. */
typedef struct machine {
    operand *top;
    uint32_t next;
} machine;

static bool run_comparison(const evaluation *at, const ash__op *op, machine *state) {
    const operand *right = state->top--;
    bool truth = false;
    if (!compare(at, op->sign, &state->top->value, &right->value, &truth)) {
        return false;
    }

    if (op->code == ASH__OP_CHAIN && truth) {
        give_copy(state->top, &right->value);
        return true;
    }
    state->next = op->code == ASH__OP_CHAIN ? op->target : state->next;
    return give_number(state->top, truth);
}

static bool run_unless(const evaluation *at, const ash__op *op, machine *state) {
    const ash_tree_value *value = &state->top->value;
    state->top--;

    bool truth = value->type == ASH_TREE_TEXT && value->text[0] != '\0';
    if (value->type != ASH_TREE_TEXT && !truth_of(at, value, &truth)) {
        return false;
    }
    state->next = truth ? state->next : op->target;
    return true;
}

static bool run_op(const evaluation *at, const ash__op *op, machine *state) {
    switch ((ash__opcode)op->code) {
    case ASH__OP_INTEGER:
    case ASH__OP_NUMBER:
        (++state->top)->value = (ash_tree_value){
            .type = op->code == ASH__OP_INTEGER ? ASH_TREE_INTEGER : ASH_TREE_NUMBER,
            .number = op->constant.number};
        return true;
    case ASH__OP_TEXT:
        (++state->top)->value = (ash_tree_value){.type = ASH_TREE_TEXT, .text = op->constant.text};
        return true;
    case ASH__OP_LOAD:
        return load(at, op->target, ++state->top);
    case ASH__OP_DROP:
        state->top--;
        return true;
    case ASH__OP_UNARY:
        return unary(at, op->sign, state->top);
    case ASH__OP_BINARY:
        state->top--;
        return binary(at, op->sign, state->top, state->top + 1);
    case ASH__OP_COMPARE:
    case ASH__OP_CHAIN:
        return run_comparison(at, op, state);
    case ASH__OP_UNLESS:
        return run_unless(at, op, state);
    case ASH__OP_JUMP:
        state->next = op->target;
        return true;
    default:
        return assign(at, op, state->top);
    }
}

bool ash__tree_script_run(ash__tree_run *run, const ash__tree_node *node,
                          const ash__tree_script *script, bool *truth) {
    const evaluation at = {run, node, script};
    operand stack[ASH_MAX_SCRIPT_DEPTH + 1];
    stack[0].value = (ash_tree_value){0};

    machine state = {stack, 0};
    while (state.next < script->count) {
        if (!run_op(&at, &script->ops[state.next++], &state)) {
            return false;
        }
    }
    return !truth || truth_of(&at, &state.top->value, truth);
}
