/* command.h: runs the command named in ASHLAR as a user does, in the empty folder SCRATCH. */
#ifndef COMMAND_H
#define COMMAND_H

#include "sim/formats/json.h"

typedef struct result {
    int status; /* -1 when a signal ended it. */
    char out[8192];
    char err[8192];
} result;

/* The group set-up that all the rest needs. */
int enter_scratch(void **state);

/* The arguments go through the shell, and may redirect. The output is also left in "out". */
result ashlar(const char *arguments);
void assert_refused(const char *arguments, int status, const char *message);

/* The hash that a command prints with --json: of the last one, or of one that must succeed. */
uint64_t hash_in_output(void);
uint64_t hash_of(const char *arguments);

/* Sends the signal to a match that is well into recording itself as "live". */
result signal_an_endless_run(int number);

void read_text(const char *path, char *text, size_t capacity);
ash_json *read_json(const char *path);
const char *text_of(const ash_json *object, const char *key);

#endif
