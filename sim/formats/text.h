/* text.h: decodes text files and parses numbers, identically on every platform.
 *
 *     ash_bytes text = {0};
 *     if (ash_text_read(&source, &text, &err) == ASH_OK) {
 *         double speed;
 *         size_t used = ash_text_double((const char *)text.data, text.size, &speed);
 *     }
 *     ash_bytes_release(&text);
 */
#ifndef ASH_TEXT_H
#define ASH_TEXT_H

#include "source.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_TEXT_SIZE = 1 << 27 }; /* Bytes in a text file. */

/* Decodes a file into `text` as valid UTF-8 with "\n" line endings. The result contains no NUL, and
 * is followed by one that `size` does not count. The file is taken to be UTF-8, unless a byte-order
 * mark says UTF-16 or an XML declaration says ISO-8859-1 or Windows-1252. An invalid byte is
 * ASH_BAD_DATA, with its line and column.
 *
 * `text` must start empty. It gets the source's allocator, and you release it with
 * ash_bytes_release. It is left empty on failure. */
ash_status ash_text_read(const ash_source *source, ash_bytes *text, ash_error *err);

/* The functions below parse the number at the very start of `text`, and return how many bytes they
 * used. If there is no number, or it does not fit the type, they return 0 and leave `value`
 * unchanged. They do not depend on the locale, and `text` need not be NUL-terminated. */

/* Parse an optional sign, digits with an optional point, and an optional exponent, such as "-1",
 * ".5" or "2.e+3". The result is rounded to nearest with ties to even, however many digits there
 * are. A number that is too small becomes zero. */
size_t ash_text_double(const char *text, size_t size, double *value);
size_t ash_text_float(const char *text, size_t size, float *value);

/* Parse an optional sign and decimal digits. */
size_t ash_text_int64(const char *text, size_t size, int64_t *value);
size_t ash_text_uint64(const char *text, size_t size, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
