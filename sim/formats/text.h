/* text.h: the front end of every text reader: encodings, line ends and numbers.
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

/* Decodes a file into `text`: valid UTF-8 whose lines end in "\n" alone, with no NUL inside and one
 * after it, which `size` does not count. The file is UTF-8, unless a byte-order mark says UTF-16 or
 * an XML declaration says ISO-8859-1 or Windows-1252. Any other byte is ASH_BAD_DATA, with its line
 * and column. `text` starts empty, takes the source's allocator, and is left empty on failure. */
ash_status ash_text_read(const ash_source *source, ash_bytes *text, ash_error *err);

/* Each of these reads the number at the very start of `text` and returns the bytes that it used,
 * or returns 0 and leaves `value` alone when there is none or it does not fit. None depends on the
 * locale or the platform. */

/* An optional sign, digits with an optional point, and an optional exponent: "-1", ".5", "2.e+3".
 * Rounds to nearest, ties to even, however many digits there are. A number too small gives zero. */
size_t ash_text_double(const char *text, size_t size, double *value);
size_t ash_text_float(const char *text, size_t size, float *value);

/* An optional sign and decimal digits. */
size_t ash_text_int64(const char *text, size_t size, int64_t *value);
size_t ash_text_uint64(const char *text, size_t size, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
