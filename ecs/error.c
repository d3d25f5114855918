/* error.c: error messages that are safe to print, and hints for misspelt names. */
#include "support.h"

#include <stdio.h>

const char *ash_status_text(ash_status status) {
    switch (status) {
    case ASH_OK:
        return "ok";
    case ASH_NO_MEMORY:
        return "out of memory";
    case ASH_STALE:
        return "stale handle";
    case ASH_NOT_FOUND:
        return "not found";
    case ASH_INVALID:
        return "invalid call";
    case ASH_BAD_DATA:
        return "bad data";
    case ASH_LIMIT:
        return "limit reached";
    case ASH_FROZEN:
        return "the rule book is frozen";
    case ASH_IO:
        return "input or output failed";
    case ASH_DESYNC:
        return "desync";
    }
    return "unknown status";
}

size_t ash__utf8_length(const char *text, size_t left) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return 1;
    }

    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > left) {
        return 0;
    }

    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }

    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

static void make_printable(char *text) {
    for (size_t left = strlen(text); left > 0;) {
        const unsigned char lead = (unsigned char)text[0];
        size_t length = ash__utf8_length(text, left);
        const bool high_control = length == 2 && lead == 0xc2 && (unsigned char)text[1] < 0xa0;

        if (length == 0 || lead < 0x20 || lead == 0x7f || high_control) {
            text[0] = '?';
            length = 1;
        }
        text += length;
        left -= length;
    }
}

void ash__describe_list(ash_error *err, ash_status status, const char *format, va_list arguments) {
    if (!err) {
        return;
    }

    /* Through a copy, so that a caller can put a place in front of the message it was given. */
    ash_error filled = {status, ""};
    (void)vsnprintf(filled.message, sizeof filled.message, format, arguments);
    make_printable(filled.message);
    *err = filled;
}

void ash__describe(ash_error *err, ash_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ash__describe_list(err, status, format, arguments);
    va_end(arguments);
}

static int fold_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool same_letter(char first, char second) {
    return fold_case(first) == fold_case(second);
}

/* The insertions, deletions, replacements and swaps of two neighbours that lie between the first
 * ASH_MAX_NAME bytes, ignoring case. */
static size_t edit_distance(const char *first, const char *second) {
    const size_t rows = ASH__MIN(strlen(first), (size_t)ASH_MAX_NAME);
    const size_t columns = ASH__MIN(strlen(second), (size_t)ASH_MAX_NAME);

    /* A swap looks two rows back, so three are kept. */
    size_t costs[3][ASH_MAX_NAME + 1] = {{0}};
    for (size_t j = 0; j <= columns; j++) {
        costs[0][j] = j;
    }

    for (size_t i = 1; i <= rows; i++) {
        size_t *row = costs[i % 3];
        const size_t *above = costs[(i + 2) % 3];
        const size_t *two_above = costs[(i + 1) % 3];

        row[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            const size_t replace = above[j - 1] + !same_letter(first[i - 1], second[j - 1]);
            const size_t insert_or_delete = ASH__MIN(row[j - 1], above[j]) + 1;
            row[j] = ASH__MIN(replace, insert_or_delete);

            if (i > 1 && j > 1 && same_letter(first[i - 1], second[j - 2]) &&
                same_letter(first[i - 2], second[j - 1])) {
                row[j] = ASH__MIN(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return costs[rows % 3][columns];
}

void ash__nearest_offer(ash__nearest *nearest, const char *name) {
    const size_t distance = edit_distance(nearest->wanted, name);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

const char *ash__nearest_hint(ash__nearest *nearest) {
    nearest->hint[0] = '\0';
    if (nearest->best) {
        (void)snprintf(nearest->hint, sizeof nearest->hint, "; did you mean \"%.63s\"?",
                       nearest->best);
    }
    return nearest->hint;
}
