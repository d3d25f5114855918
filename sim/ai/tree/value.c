/* value.c: converts values as BehaviorTree.CPP does. The results reach blackboards, which are
 * hashed, so none depends on the locale. */
#include "sim/ai/tree/value.h"

#include "sim/formats/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

const char *ash_tree_value_type_name(ash_tree_value_type type) {
    static const char names[][8] = {"any", "bool", "integer", "number", "text", "entity", "point"};
    return (size_t)type < ASH_COUNT_OF(names) ? names[type] : "unknown";
}

bool ash__tree_nearly_equal(double first, double second) {
    return fabs(first - second) <= (double)FLT_EPSILON;
}

static bool is_integer(double number) {
    return fabs(number) <= ASH__TREE_MAX_INTEGER && floor(number) == number;
}

ash_tree_value ash__tree_parse_value(const char *text) {
    const size_t length = strlen(text);
    double number = 0;
    if (length == 0 || ash_text_double(text, length, &number) != length) {
        return (ash_tree_value){.type = ASH_TREE_TEXT, .text = text};
    }

    const bool whole = !strpbrk(text, ".eE") && is_integer(number);
    return (ash_tree_value){.type = whole ? ASH_TREE_INTEGER : ASH_TREE_NUMBER, .number = number};
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\n");
}

/* Reads a number and the spaces around it. Returns what follows, or NULL. */
static const char *read_number(const char *text, double *number) {
    text = skip_spaces(text);
    const size_t used = ash_text_double(text, strlen(text), number);
    return used > 0 ? skip_spaces(text + used) : NULL;
}

static bool read_point(const char *text, float point[3]) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        double number = 0;
        text = read_number(text, &number);
        if (!text || *text != (axis < 2 ? ',' : '\0') || fabs(number) > (double)FLT_MAX) {
            return false;
        }
        point[axis] = (float)number;
        text++;
    }
    return true;
}

/* The words alternate between false and true. */
static bool read_bool(const char *text, double *number) {
    static const char words[][6] = {"0", "1", "false", "true", "False", "True", "FALSE", "TRUE"};
    for (uint32_t i = 0; i < ASH_COUNT_OF(words); i++) {
        if (strcmp(text, words[i]) == 0) {
            *number = i % 2;
            return true;
        }
    }
    return false;
}

static bool from_text(const char *text, ash_tree_value *to) {
    switch (to->type) {
    case ASH_TREE_BOOL:
        return read_bool(text, &to->number);
    case ASH_TREE_INTEGER:
    case ASH_TREE_NUMBER:
        text = read_number(text, &to->number);
        return text && *text == '\0' && (to->type == ASH_TREE_NUMBER || is_integer(to->number));
    case ASH_TREE_POINT:
        return read_point(text, to->point);
    default:
        return false;
    }
}

/* As C++'s to_string: an integer bare, and any other number with six decimals. */
static bool write_number(const ash_tree_value *from, char *storage) {
    const double number = from->number;
    if (!(fabs(number) <= DBL_MAX)) { /* MinGW's isfinite warns of a double. */
        const char *word = number > 0 ? "inf" : number < 0 ? "-inf" : "nan";
        memcpy(storage, word, strlen(word) + 1);
        return true;
    }

    const int decimals = from->type == ASH_TREE_NUMBER ? 6 : 0;

    /* An integer has no negative zero. */
    const double shown = decimals == 0 && number == 0 ? 0 : number;
    if (fabs(number) >= 1e100) {
        return false;
    }

    /* The locale may write the point as something else, even as several bytes. */
    const int length = snprintf(storage, sizeof(ash__tree_text), "%.*f", decimals, shown);
    if (decimals > 0) {
        char *point = storage + strspn(storage, "-0123456789");
        memmove(point + 1, storage + length - decimals, (size_t)decimals + 1);
        *point = '.';
    }
    return true;
}

static bool from_number(const ash_tree_value *from, ash_tree_value *to, char *storage) {
    to->number = from->number;
    switch (to->type) {
    case ASH_TREE_BOOL:
        to->number = from->number != 0;
        return true;
    case ASH_TREE_INTEGER:
        return is_integer(from->number);
    case ASH_TREE_NUMBER:
        return true;
    case ASH_TREE_TEXT:
        to->text = storage;
        return write_number(from, storage);
    default:
        return false;
    }
}

bool ash__tree_convert(const ash_tree_value *from, ash_tree_value_type type, ash_tree_value *to,
                       char *storage) {
    ash_tree_value converted = {.type = type == ASH_TREE_ANY ? from->type : type};
    bool done = false;

    if (ash__tree_numeric(from)) {
        done = from_number(from, &converted, storage);
    } else if (from->type == converted.type) {
        converted = *from;
        done = from->type <= ASH_TREE_POINT && (from->type != ASH_TREE_TEXT || from->text);
    } else if (from->type == ASH_TREE_TEXT && from->text) {
        done = from_text(from->text, &converted);
    }

    if (done) {
        *to = converted;
    }
    return done;
}
