/* check.h: stops the program, with Ashlar's own message, when something fails. */
#pragma once
#include "ecs/ecs.h"

#include <stdio.h>
#include <stdlib.h>

static ash_error error;

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static inline void check(bool holds, const char *text, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, text, error.message);
        exit(EXIT_FAILURE);
    }
}
