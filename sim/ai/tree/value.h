/* value.h: conversions between the types of a tree's values. */
#ifndef ASH_TREE_VALUE_H
#define ASH_TREE_VALUE_H

#include "sim/ai/tree.h"

/* 2^53. Integers are held in doubles, which are exact up to this. */
#define ASH__TREE_MAX_INTEGER 9007199254740992.0

typedef char ash__tree_text[ASH_MAX_TREE_TEXT + 1];

/* Converts `from`, which may be `to` itself. A number's text goes in `storage`. */
bool ash__tree_convert(const ash_tree_value *from, ash_tree_value_type type, ash_tree_value *to,
                       char *storage);

/* Returns the text as an integer or a number if it reads as one, and otherwise as it is. */
ash_tree_value ash__tree_parse_value(const char *text);

/* Equality within FLT_EPSILON. */
bool ash__tree_nearly_equal(double first, double second);

static inline bool ash__tree_numeric(const ash_tree_value *value) {
    return value->type >= ASH_TREE_BOOL && value->type <= ASH_TREE_NUMBER;
}

#endif
