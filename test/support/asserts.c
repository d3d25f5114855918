/* asserts.c: the assertions that cmocka lacks. */
#include "test/support/test.h"

#include <string.h>

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) {
        print_error("\"%s\" is not in \"%s\"\n", part, text);
        _fail(file, line);
    }
}
