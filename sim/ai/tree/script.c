/* script.c: compiles a script to stack code, and runs that against an agent's blackboard. The code
 * only jumps forwards, so every script ends. Each level of nesting holds at most one value, so the
 * parser's limit on depth bounds the stack too, and running needs no check of its own. */
#include "sim/ai/tree/script.h"

#include "sim/ai/tree/keys.h"
#include "sim/formats/text.h"

#include <math.h>

typedef enum opcode {
    OP_INTEGER,
    OP_NUMBER,
    OP_TEXT,
    OP_LOAD,
    OP_DROP,
    OP_UNARY,
    OP_BINARY,
    OP_COMPARE,
    OP_CHAIN,  /* Compares. If true, keeps the right side; if not, gives false and jumps. */
    OP_UNLESS, /* Takes a value, and jumps if it is false. */
    OP_JUMP,
    OP_ASSIGN
} opcode;

/* An operator is known by its one or two characters. */
#define SIGN(first, second) ((first) | (second) << 8)

typedef struct instruction {
    uint16_t code;
    uint16_t sign;
    uint32_t target; /* An entry, or the op to jump to. */
    union {
        double number;
        const char *text;
    } constant;
} instruction;

struct ash__tree_script {
    const char *text;
    const instruction *ops;
    uint32_t count;
};

/* ---- Parsing, by precedence climbing ---- */

/* How tightly each kind of operator binds. */
enum { NONE, ASSIGNMENT, CHOICE, OR, AND, COMPARISON, BIT_OR, BIT_AND, SUM, PRODUCT, PREFIX };

typedef struct infix {
    char text[3];
    uint8_t level;
} infix;

/* Those of two characters come first, so that the longest match wins. */
static const infix infixes[] = {
    {":=", ASSIGNMENT}, {"+=", ASSIGNMENT}, {"-=", ASSIGNMENT}, {"*=", ASSIGNMENT},
    {"/=", ASSIGNMENT}, {"||", OR},         {"&&", AND},        {"==", COMPARISON},
    {"!=", COMPARISON}, {"<=", COMPARISON}, {">=", COMPARISON}, {"..", SUM},
    {"=", ASSIGNMENT},  {"?", CHOICE},      {"<", COMPARISON},  {">", COMPARISON},
    {"|", BIT_OR},      {"^", BIT_OR},      {"&", BIT_AND},     {"+", SUM},
    {"-", SUM},         {"*", PRODUCT},     {"/", PRODUCT},     {"", NONE}};

typedef struct parser {
    ash__tree_compiler *compiler;
    ash__tree_arena *arena;
    uint32_t scope;
    const char *text;
    const char *at;
    const char *end;
    uint32_t depth;
    ASH_LIST(instruction) ops;
} parser;

static ash_status syntax_error(const parser *in, ash_status status, const char *cause) {
    return ash_fail(in->compiler->err, status, "%s at character %lu of the script \"%.200s\"",
                    cause, (unsigned long)(in->at - in->text) + 1, in->text);
}

static ash_status emit(parser *in, instruction op) {
    return ash_list_push(&in->arena->allocator, &in->ops, op) ? ASH_OK
                                                              : ash_no_memory(in->compiler->err);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

/* Skips white space, and returns the next character. */
static char peek(parser *in) {
    in->at += strspn(in->at, " \t\r\n");
    return *in->at;
}

static bool accept(parser *in, char wanted) {
    const bool found = peek(in) == wanted;
    in->at += found;
    return found;
}

static const infix *peek_infix(parser *in) {
    const char first = peek(in);

    const infix *found = infixes;
    while (found->level != NONE &&
           (found->text[0] != first || (found->text[1] != '\0' && found->text[1] != in->at[1]))) {
        found++;
    }
    return found;
}

static uint16_t take_sign(parser *in, const infix *found) {
    in->at += strlen(found->text);
    return (uint16_t)SIGN(found->text[0], found->text[1]);
}

static ash_status parse_number(parser *in) {
    const char *start = in->at;
    const char *end = start + strspn(start, "0123456789");
    instruction op = {.code = OP_INTEGER};

    if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X')) {
        const size_t digits = strspn(start + 2, "0123456789abcdefABCDEF");
        uint64_t number = 0;
        const bool fits = ash__parse_digits(start + 2, digits, 16, &number);
        op.constant.number = fits ? (double)number : HUGE_VAL;
        end = digits > 0 ? start + 2 + digits : start;
    } else if ((end[0] == '.' && is_digit(end[1])) || end[0] == 'e' || end[0] == 'E') {
        op.code = OP_NUMBER;
        end = start + ash_text_double(start, (size_t)(in->end - start), &op.constant.number);
    } else {
        end = start + ash_text_double(start, (size_t)(end - start), &op.constant.number);
    }

    /* Two dots after a number are the operator that joins text. */
    if (is_word(*end) || (end[0] == '.' && end[1] != '.')) {
        return syntax_error(in, ASH_BAD_DATA, "a malformed number");
    }
    if (op.code == OP_INTEGER && op.constant.number > ASH__TREE_MAX_INTEGER) {
        return syntax_error(in, ASH_LIMIT, "an integer above 2^53");
    }

    in->at = end;
    return emit(in, op);
}

static ash_status parse_text(parser *in) {
    const char *start = in->at + 1;
    const char *end = strchr(start, '\'');
    if (!end) {
        return syntax_error(in, ASH_BAD_DATA, "text with no closing quote");
    }
    if (end - start > ASH_MAX_TREE_TEXT) {
        return syntax_error(in, ASH_LIMIT, "text longer than an entry can hold");
    }

    const char *text = ash__tree_copy(in->arena, start, (size_t)(end - start));
    in->at = end + 1;
    return text ? emit(in, (instruction){.code = OP_TEXT, .constant.text = text})
                : ash_no_memory(in->compiler->err);
}

static ash_status parse_expression(parser *in, uint32_t level);

/* Parses true, false, an entry, or an assignment to one. */
static ash_status parse_name(parser *in, uint32_t level) {
    const char *start = in->at++;
    while (is_word(*in->at)) {
        in->at++;
    }

    const char *name = ash__tree_copy(in->arena, start, (size_t)(in->at - start));
    if (!name) {
        return ash_no_memory(in->compiler->err);
    }

    /* These are numbers, as every result of an operator is. */
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0) {
        return emit(in, (instruction){.code = OP_NUMBER, .constant.number = name[0] == 't'});
    }

    ash__tree_key *key = NULL;
    ASH_TRY(ash__tree_key_add(in->compiler, in->scope, name, &key));
    instruction op = {.code = OP_LOAD, .target = key->entry};

    const infix *next = peek_infix(in);
    if (next->level == ASSIGNMENT && level <= ASSIGNMENT) {
        op.code = OP_ASSIGN;
        op.sign = take_sign(in, next);
        ASH_TRY(parse_expression(in, ASSIGNMENT));
    }
    return emit(in, op);
}

static ash_status parse_operand(parser *in, uint32_t level) {
    const char first = peek(in);
    if (first == '-' || first == '~' || first == '!') {
        in->at++;
        ASH_TRY(parse_expression(in, PREFIX));
        return emit(in, (instruction){.code = OP_UNARY, .sign = (uint16_t)first});
    }
    if (accept(in, '(')) {
        ASH_TRY(parse_expression(in, ASSIGNMENT));
        return accept(in, ')') ? ASH_OK : syntax_error(in, ASH_BAD_DATA, "expected \")\"");
    }

    if (is_digit(first)) {
        return parse_number(in);
    }
    if (first == '\'') {
        return parse_text(in);
    }
    if (is_word(first) || first == '@') {
        return parse_name(in, level);
    }
    return syntax_error(in, ASH_BAD_DATA, "expected a value");
}

/* The rest of "a ? b : c". Each jump is emitted first, and patched once its target is known. */
static ash_status parse_choice(parser *in) {
    const uint32_t unless = in->ops.count;
    ASH_TRY(emit(in, (instruction){.code = OP_UNLESS}));
    ASH_TRY(parse_expression(in, ASSIGNMENT));
    if (!accept(in, ':')) {
        return syntax_error(in, ASH_BAD_DATA, "expected \":\"");
    }

    const uint32_t jump = in->ops.count;
    ASH_TRY(emit(in, (instruction){.code = OP_JUMP}));
    in->ops.items[unless].target = in->ops.count;
    ASH_TRY(parse_expression(in, CHOICE));
    in->ops.items[jump].target = in->ops.count;
    return ASH_OK;
}

/* "a < b < c" means "a < b && b < c", with b evaluated once. */
static ash_status parse_comparisons(parser *in, uint16_t sign) {
    /* Until the end is known, each link's target is the link before it. */
    uint32_t link = ASH__NO_INDEX;
    ASH_TRY(parse_expression(in, COMPARISON + 1));

    while (peek_infix(in)->level == COMPARISON) {
        ASH_TRY(emit(in, (instruction){.code = OP_CHAIN, .sign = sign, .target = link}));
        link = in->ops.count - 1;
        sign = take_sign(in, peek_infix(in));
        ASH_TRY(parse_expression(in, COMPARISON + 1));
    }
    ASH_TRY(emit(in, (instruction){.code = OP_COMPARE, .sign = sign}));

    while (link != ASH__NO_INDEX) {
        instruction *op = &in->ops.items[link];
        link = op->target;
        op->target = in->ops.count;
    }
    return ASH_OK;
}

/* Parses an operand, and the operators after it that bind at least as tightly as `level`. */
static ash_status parse_expression(parser *in, uint32_t level) {
    if (in->depth == ASH_MAX_SCRIPT_DEPTH) {
        return syntax_error(in, ASH_LIMIT, "expressions nested too deeply");
    }
    in->depth++;
    ASH_TRY(parse_operand(in, level));

    for (const infix *next = peek_infix(in); next->level >= level; next = peek_infix(in)) {
        if (next->level == ASSIGNMENT) {
            return syntax_error(in, ASH_BAD_DATA, "an assignment to what is not an entry");
        }

        const uint16_t sign = take_sign(in, next);
        if (next->level == CHOICE) {
            ASH_TRY(parse_choice(in));
        } else if (next->level == COMPARISON) {
            ASH_TRY(parse_comparisons(in, sign));
        } else {
            ASH_TRY(parse_expression(in, next->level + 1U));
            ASH_TRY(emit(in, (instruction){.code = OP_BINARY, .sign = sign}));
        }
    }

    in->depth--;
    return ASH_OK;
}

static ash_status parse_script(parser *in, const ash__tree_script **parsed) {
    if (peek(in) == '\0') {
        return ash_fail(in->compiler->err, ASH_BAD_DATA, "the script is empty");
    }

    /* Every statement but the last has its value dropped. */
    while (peek(in) != '\0') {
        if (in->ops.count > 0) {
            ASH_TRY(emit(in, (instruction){.code = OP_DROP}));
        }
        ASH_TRY(parse_expression(in, ASSIGNMENT));
        in->at += strspn(in->at, "; \t\r\n");
    }

    ash__tree_script *script = ash__tree_obtain(in->arena, 1, sizeof *script);
    if (!script) {
        return ash_no_memory(in->compiler->err);
    }

    *script = (ash__tree_script){in->text, in->ops.items, in->ops.count};
    *parsed = script;
    return ASH_OK;
}

ash_status ash__tree_script_parse(ash__tree_compiler *compiler, uint32_t scope, const char *text,
                                  const ash__tree_script **script) {
    parser in = {.compiler = compiler,
                 .arena = &compiler->program->ast.arena,
                 .scope = scope,
                 .text = text,
                 .at = text,
                 .end = text + strlen(text)};

    return parse_script(&in, script);
}

ash_status ash__tree_prepare_script(ash__tree_compiler *compiler, ash__tree_node *node) {
    const ash__tree_operand *operand = &node->operands[0];
    const char *text = operand->literal.text;

    /* Names are resolved now, so a script can come from an entry only if that is known now. */
    if (operand->entry != ASH__NO_INDEX) {
        text = compiler->program->keys.items[operand->entry]->initial.text;
    }
    if (text) {
        return ash__tree_script_parse(compiler, node->scope, text, &node->script);
    }

    if (compiler->is_part) {
        return ASH_OK;
    }
    return ash_fail(compiler->err, ASH_BAD_DATA,
                    "\"%s\" must be a script, or an entry that a SubTree node sets to one",
                    operand->port->name);
}

/* ---- Running. Arithmetic is in doubles, and an entry keeps its first type. ---- */

/* A value on the stack. Its text is a constant, or lies in its own storage. */
typedef struct operand {
    ash_tree_value value;
    ash__tree_text storage;
} operand;

typedef struct evaluation {
    ash__tree_run *run;
    const ash__tree_node *node;
    const ash__tree_script *script;
    operand *top; /* The stack grows upwards from element 1, so this always points into it. */
    uint32_t next;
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

static bool set_number(operand *to, double number) {
    to->value.type = ASH_TREE_NUMBER;
    to->value.number = number;
    return true;
}

/* Text is copied, because an assignment later in the script may move the blackboard's. */
static void set_copy(operand *to, const ash_tree_value *value) {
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
        return truth_of(at, &top->value, &truth) && set_number(top, !truth);
    }
    if (!ash__tree_numeric(&top->value)) {
        return refuse(at, "\"-\" and \"~\" take a number");
    }

    const double number = top->value.number;
    if (sign == '-') {
        return set_number(top, -number);
    }
    return fabs(number) <= ASH__TREE_MAX_INTEGER ? set_number(top, (double)~(int64_t)number)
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

    set_copy(left, &left->value);
    memcpy(left->storage + first, right->value.text, second + 1);
    return true;
}

/* Integers are within 2^53, so the casts are exact. */
static bool bitwise(const evaluation *at, uint16_t sign, operand *left, operand *right) {
    if (!ash__tree_convert(&left->value, ASH_TREE_INTEGER, &left->value, NULL) ||
        !ash__tree_convert(&right->value, ASH_TREE_INTEGER, &right->value, NULL)) {
        return refuse(at, "\"&\", \"|\" and \"^\" take whole numbers");
    }

    const int64_t a = (int64_t)left->value.number;
    const int64_t b = (int64_t)right->value.number;
    return set_number(left, (double)(sign == '&' ? a & b : sign == '|' ? a | b : a ^ b));
}

/* Leaves the result in `left`. Both sides have been evaluated already, so "&&" and "||" do not
 * short-circuit, just as in BehaviorTree.CPP. */
static bool binary(const evaluation *at, uint16_t sign, operand *left, operand *right) {
    if (sign == SIGN('&', '&') || sign == SIGN('|', '|')) {
        bool a = false;
        bool b = false;
        return truth_of(at, &left->value, &a) && truth_of(at, &right->value, &b) &&
               set_number(left, sign == SIGN('&', '&') ? a && b : a || b);
    }

    const int texts = (left->value.type == ASH_TREE_TEXT) + (right->value.type == ASH_TREE_TEXT);
    if (sign == SIGN('.', '.') || (sign == '+' && texts == 2)) {
        return join(at, left, right);
    }
    if (!ash__tree_numeric(&left->value) || !ash__tree_numeric(&right->value)) {
        return refuse_types(at, sign, &left->value, &right->value);
    }

    switch (sign) {
    case '+':
        return set_number(left, left->value.number + right->value.number);
    case '-':
        return set_number(left, left->value.number - right->value.number);
    case '*':
        return set_number(left, left->value.number * right->value.number);
    case '/':
        return set_number(left, left->value.number / right->value.number);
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
    case SIGN('<', '='):
        return !(left > right);
    case SIGN('>', '='):
        return !(left < right);
    case SIGN('=', '='):
        return ash__tree_nearly_equal(left, right);
    default:
        return !ash__tree_nearly_equal(left, right);
    }
}

/* Two texts, or two entities, are reduced to a number to compare with zero. */
static bool compare(const evaluation *at, uint16_t sign, const ash_tree_value *left,
                    const ash_tree_value *right, bool *truth) {
    const bool equality = sign == SIGN('=', '=') || sign == SIGN('!', '=');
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
    set_copy(to, &value);
    return value.type != ASH_TREE_ANY || refuse_entry(at, entry, "is not set");
}

/* Gives `value` the type that the entry, which holds `old`, has to keep. Text is read as the type
 * of the port that declared the entry, or else as a number if the entry holds one. */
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

static bool assign(const evaluation *at, const instruction *op, operand *top) {
    const ash__tree_key *key = at->run->program->keys.items[op->target];
    const ash_tree_value old = ash__tree_load_entry(at->run, op->target);

    const bool creates = op->sign == SIGN(':', '=');
    if (old.type == ASH_TREE_ANY && !creates && !(op->sign == '=' && key->declared)) {
        return refuse_entry(at, op->target, "is not set, and only \":=\" creates one");
    }

    /* For "+=" and the like, the first character is the operator to apply. */
    if (!creates && op->sign != '=') {
        operand result;
        set_copy(&result, &old);
        if (!binary(at, op->sign & 0xff, &result, top)) {
            return false;
        }
        set_copy(top, &result.value);
    }

    if (!fit(key, &old, &top->value)) {
        return refuse_entry(at, op->target,
                            old.type == ASH_TREE_INTEGER && ash__tree_numeric(&top->value)
                                ? "is an integer; create it as 0.0 to hold fractions"
                                : "cannot change its type");
    }
    return ash__tree_store_entry(at->run, at->node, op->target, &top->value);
}

static bool run_comparison(evaluation *at, const instruction *op) {
    const operand *right = at->top--;
    bool truth = false;
    if (!compare(at, op->sign, &at->top->value, &right->value, &truth)) {
        return false;
    }

    if (op->code == OP_CHAIN && truth) {
        set_copy(at->top, &right->value);
        return true;
    }
    at->next = op->code == OP_CHAIN ? op->target : at->next;
    return set_number(at->top, truth);
}

/* Unlike every other test of truth, "?:" takes any text that is not empty as true. */
static bool run_unless(evaluation *at, const instruction *op) {
    const ash_tree_value *value = &at->top->value;
    at->top--;

    bool truth = value->type == ASH_TREE_TEXT && value->text[0] != '\0';
    if (value->type != ASH_TREE_TEXT && !truth_of(at, value, &truth)) {
        return false;
    }
    at->next = truth ? at->next : op->target;
    return true;
}

static bool run_op(evaluation *at, const instruction *op) {
    switch ((opcode)op->code) {
    case OP_INTEGER:
    case OP_NUMBER:
        (++at->top)->value =
            (ash_tree_value){.type = op->code == OP_INTEGER ? ASH_TREE_INTEGER : ASH_TREE_NUMBER,
                             .number = op->constant.number};
        return true;
    case OP_TEXT:
        (++at->top)->value = (ash_tree_value){.type = ASH_TREE_TEXT, .text = op->constant.text};
        return true;
    case OP_LOAD:
        return load(at, op->target, ++at->top);
    case OP_DROP:
        at->top--;
        return true;
    case OP_UNARY:
        return unary(at, op->sign, at->top);
    case OP_BINARY:
        at->top--;
        return binary(at, op->sign, at->top, at->top + 1);
    case OP_COMPARE:
    case OP_CHAIN:
        return run_comparison(at, op);
    case OP_UNLESS:
        return run_unless(at, op);
    case OP_JUMP:
        at->next = op->target;
        return true;
    default:
        return assign(at, op, at->top);
    }
}

bool ash__tree_script_run(ash__tree_run *run, const ash__tree_node *node,
                          const ash__tree_script *script, bool *truth) {
    operand stack[ASH_MAX_SCRIPT_DEPTH + 1];
    stack[0].value = (ash_tree_value){0};
    evaluation at = {run, node, script, stack, 0};

    while (at.next < script->count) {
        if (!run_op(&at, &script->ops[at.next++])) {
            return false;
        }
    }
    return !truth || truth_of(&at, &at.top->value, truth);
}
