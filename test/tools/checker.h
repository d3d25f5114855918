/* checker.h: runs `ashlar check`, the command named in ASHLAR, with its output in SCRATCH. */
#ifndef CHECKER_H
#define CHECKER_H

#include "sim/formats/json.h"

typedef struct checked {
    int status;
    char out[8192];
    char err[8192];
} checked;

checked run_check(const char *path, const char *flags);

/* Checks a file that must be sound and of that kind, and returns what --json printed. */
ash_json *facts_of(const char *path, const char *kind);

/* Returns a fact as it was printed. */
const char *fact(const ash_json *facts, const char *key);

#endif
