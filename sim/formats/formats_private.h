/* formats_private.h: what the readers share among themselves. */
#ifndef ASH_FORMATS_PRIVATE_H
#define ASH_FORMATS_PRIVATE_H

#include "ecs/arena.h"
#include "sim/formats/source.h"

/* ---- source.c ---- */

/* Puts "file:line:column: " in front of the message. Line 0 leaves out the place. */
void ash__error_at(ash_error *err, const char *file, ash_place place);

#define ash__fail_at(err, status, file, place, ...)                                                \
    (ash_error_set(err, status, __VA_ARGS__), ash__error_at(err, file, place), (ash_status)(status))

/* ---- text/text.c ---- */

static inline bool ash__is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* Text that has been read has no carriage returns. */
static inline bool ash__is_space(char letter) {
    return letter == ' ' || letter == '\n' || letter == '\t';
}

/* A position in text from ash_text_read. The NUL at the end stops every scan. */
typedef struct ash__scanner {
    const char *at;
    const char *file;
    ash_error *err;

    ash_bytes text;
    const char *known; /* The last position asked about, and its place. */
    ash_place place;
} ash__scanner;

ash_status ash__scanner_open(ash__scanner *scanner, const ash_source *source, ash_error *err);
void ash__scanner_rewind(ash__scanner *scanner);
void ash__scanner_close(ash__scanner *scanner);

/* Costs the distance from the last position asked about, or from the start when going back. */
ash_place ash__scanner_place(ash__scanner *scanner, const char *at);

static inline void ash__scanner_skip_spaces(ash__scanner *scanner) {
    while (ash__is_space(*scanner->at)) {
        scanner->at++;
    }
}

/* Steps over `word` if it comes next. */
bool ash__scanner_accept(ash__scanner *scanner, const char *word);

#define ash__scanner_fail(scanner, status, where, ...)                                             \
    ash__fail_at((scanner)->err, status, (scanner)->file, ash__scanner_place(scanner, where),      \
                 __VA_ARGS__)

/* Fails with "expected WANTED, found" and what comes next. */
#define ash__scanner_expected(scanner, wanted)                                                     \
    (ash__scanner_describe_next(scanner, wanted), (ash_status)ASH_BAD_DATA)
void ash__scanner_describe_next(ash__scanner *scanner, const char *wanted);

/* Writes one to four bytes, and returns how many. Half a surrogate pair becomes U+FFFD. */
size_t ash__encode_utf8(uint32_t code, char *out);

/* ---- text/number.c ---- */

/* Is all of the text a number with no fraction, such as "-3", "3.0" or "3e2", below 2^64? */
bool ash__text_whole(const char *text, size_t size, bool *negative, uint64_t *magnitude);

/* Joins a sign and a magnitude, if the result fits. */
bool ash__signed_from(bool negative, uint64_t magnitude, int64_t *value);

#endif
