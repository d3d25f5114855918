/* tree_script_parse.c: parses BehaviorTree.CPP's script language, by precedence climbing. Each
 * level of nesting holds at most one value, so ASH_MAX_SCRIPT_DEPTH bounds the stack too. */
#include "sim/ai/tree_script_private.h"

#include "sim/formats/text.h"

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
    ASH_LIST(ash__op) ops;
} parser;

static ash_status refuse(const parser *in, ash_status status, const char *cause) {
    return ash_fail(in->compiler->err, status, "%s at character %lu of the script \"%.200s\"",
                    cause, (unsigned long)(in->at - in->text) + 1, in->text);
}

static ash_status emit(parser *in, ash__op op) {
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
    return (uint16_t)ASH__SIGN(found->text[0], found->text[1]);
}

static const char *scan_hex(const char *at, double *number) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    for (; *at != '\0' && strchr(digits, *at); at++) {
        *number = *number * 16 + (double)((strchr(digits, *at) - digits) % 16);
    }
    return at;
}

static ash_status parse_number(parser *in) {
    const char *start = in->at;
    const char *end = start + strspn(start, "0123456789");
    ash__op op = {.code = ASH__OP_INTEGER};

    if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X')) {
        end = scan_hex(start + 2, &op.constant.number);
        end = end > start + 2 ? end : start;
    } else if ((end[0] == '.' && is_digit(end[1])) || end[0] == 'e' || end[0] == 'E') {
        op.code = ASH__OP_NUMBER;
        end = start + ash_text_double(start, (size_t)(in->end - start), &op.constant.number);
    } else {
        end = start + ash_text_double(start, (size_t)(end - start), &op.constant.number);
    }

    if (is_word(*end) || (end[0] == '.' && end[1] != '.')) {
        return refuse(in, ASH_BAD_DATA, "a malformed number");
    }
    if (op.code == ASH__OP_INTEGER && op.constant.number > ASH__TREE_MAX_INTEGER) {
        return refuse(in, ASH_LIMIT, "an integer above 2^53");
    }

    in->at = end;
    return emit(in, op);
}

static ash_status parse_text(parser *in) {
    const char *start = in->at + 1;
    const char *end = strchr(start, '\'');
    if (!end) {
        return refuse(in, ASH_BAD_DATA, "text with no closing quote");
    }
    if (end - start > ASH_MAX_TREE_TEXT) {
        return refuse(in, ASH_LIMIT, "text longer than an entry can hold");
    }

    const char *text = ash__tree_copy(in->arena, start, (size_t)(end - start));
    in->at = end + 1;
    return text ? emit(in, (ash__op){.code = ASH__OP_TEXT, .constant.text = text})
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
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0) {
        return emit(in, (ash__op){.code = ASH__OP_NUMBER, .constant.number = name[0] == 't'});
    }

    ash__tree_key *key = NULL;
    ASH_TRY(ash__tree_key_add(in->compiler, in->scope, name, &key));
    ash__op op = {.code = ASH__OP_LOAD, .target = key->entry};

    const infix *next = peek_infix(in);
    if (next->level == ASSIGNMENT && level <= ASSIGNMENT) {
        op.code = ASH__OP_ASSIGN;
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
        return emit(in, (ash__op){.code = ASH__OP_UNARY, .sign = (uint16_t)first});
    }
    if (accept(in, '(')) {
        ASH_TRY(parse_expression(in, ASSIGNMENT));
        return accept(in, ')') ? ASH_OK : refuse(in, ASH_BAD_DATA, "expected \")\"");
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
    return refuse(in, ASH_BAD_DATA, "expected a value");
}

static ash_status parse_choice(parser *in) {
    const uint32_t unless = in->ops.count;
    ASH_TRY(emit(in, (ash__op){.code = ASH__OP_UNLESS}));
    ASH_TRY(parse_expression(in, ASSIGNMENT));
    if (!accept(in, ':')) {
        return refuse(in, ASH_BAD_DATA, "expected \":\"");
    }

    const uint32_t jump = in->ops.count;
    ASH_TRY(emit(in, (ash__op){.code = ASH__OP_JUMP}));
    in->ops.items[unless].target = in->ops.count;
    ASH_TRY(parse_expression(in, CHOICE));
    in->ops.items[jump].target = in->ops.count;
    return ASH_OK;
}

static ash_status parse_comparisons(parser *in, uint16_t sign) {
    /* Until the end is known, each link's target is the link before it. */
    uint32_t link = ASH__NO_INDEX;
    ASH_TRY(parse_expression(in, COMPARISON + 1));

    while (peek_infix(in)->level == COMPARISON) {
        ASH_TRY(emit(in, (ash__op){.code = ASH__OP_CHAIN, .sign = sign, .target = link}));
        link = in->ops.count - 1;
        sign = take_sign(in, peek_infix(in));
        ASH_TRY(parse_expression(in, COMPARISON + 1));
    }
    ASH_TRY(emit(in, (ash__op){.code = ASH__OP_COMPARE, .sign = sign}));

    while (link != ASH__NO_INDEX) {
        ash__op *op = &in->ops.items[link];
        link = op->target;
        op->target = in->ops.count;
    }
    return ASH_OK;
}

/* Parses an operand, and the operators after it that bind at least as tightly as `level`. */
static ash_status parse_expression(parser *in, uint32_t level) {
    if (in->depth == ASH_MAX_SCRIPT_DEPTH) {
        return refuse(in, ASH_LIMIT, "expressions nested too deeply");
    }
    in->depth++;
    ASH_TRY(parse_operand(in, level));

    for (const infix *next = peek_infix(in); next->level >= level; next = peek_infix(in)) {
        if (next->level == ASSIGNMENT) {
            return refuse(in, ASH_BAD_DATA, "an assignment to what is not an entry");
        }

        const uint16_t sign = take_sign(in, next);
        if (next->level == CHOICE) {
            ASH_TRY(parse_choice(in));
        } else if (next->level == COMPARISON) {
            ASH_TRY(parse_comparisons(in, sign));
        } else {
            ASH_TRY(parse_expression(in, next->level + 1U));
            ASH_TRY(emit(in, (ash__op){.code = ASH__OP_BINARY, .sign = sign}));
        }
    }

    in->depth--;
    return ASH_OK;
}

static ash_status parse_script(parser *in, const ash__tree_script **parsed) {
    if (peek(in) == '\0') {
        return ash_fail(in->compiler->err, ASH_BAD_DATA, "the script is empty");
    }

    while (peek(in) != '\0') {
        if (in->ops.count > 0) {
            ASH_TRY(emit(in, (ash__op){.code = ASH__OP_DROP}));
        }
        ASH_TRY(parse_expression(in, ASSIGNMENT));
        in->at += strspn(in->at, "; \t\r\n");
    }

    ash__tree_script *script = ash__tree_obtain(in->arena, 1, sizeof *script);
    ash__op *ops = ash__tree_obtain(in->arena, in->ops.count, sizeof *ops);
    if (!script || !ops) {
        return ash_no_memory(in->compiler->err);
    }

    for (uint32_t i = 0; i < in->ops.count; i++) {
        ops[i] = in->ops.items[i];
    }
    *script = (ash__tree_script){in->text, ops, in->ops.count};
    *parsed = script;
    return ASH_OK;
}

ash_status ash__tree_script_parse(ash__tree_compiler *compiler, uint32_t scope, const char *text,
                                  const ash__tree_script **script) {
    parser in = {.compiler = compiler,
                 .arena = &compiler->program->outline.arena,
                 .scope = scope,
                 .text = text,
                 .at = text,
                 .end = text + strlen(text)};

    const ash_status status = parse_script(&in, script);
    ash_list_release(&in.arena->allocator, &in.ops);
    return status;
}
