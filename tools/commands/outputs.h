/* outputs.h: the files that a command writes, kept apart from each other and from all that it
 * reads.
 *
 *     outputs written = {.list = {{"--dump", dump_path, .is_text = true}}};
 *     options.files = outputs_files(&written);    // what the scene names is read through it
 *     game_start(chosen, world, &options, &err);
 *     outputs_check(&written, &err);              // only now may an output be opened
 *
 * Files are compared, and not their paths, so no spelling and no link gets past.
 */
#ifndef TOOLS_OUTPUTS_H
#define TOOLS_OUTPUTS_H

#include "sim/formats/source.h"

typedef struct output {
    const char *flag;
    const char *path;     /* NULL when the flag was not given. */
    const char *replaces; /* An input that it may replace, as a save does the one it continues. */
    bool is_appended;     /* It is opened in place, and not replaced when the command ends. */
    bool is_text;         /* It may be /dev/stdout, and so be followed by the summary. */
} output;

typedef struct outputs {
    output list[5];
    ash_error clash; /* The first that was found. */
} outputs;

/* Notes a file that the command reads. Accepts a null path. */
void outputs_spare(outputs *self, const char *input);

/* Reads from the disk, and spares each file that it is asked for. */
ash_files outputs_files(outputs *self);

/* Fails if an output is an input, another output, or where the summary goes, or if it cannot be
 * replaced. It changes no file. */
ash_status outputs_check(outputs *self, ash_error *err);

/* Prints why the command failed, and returns its exit status: a clash is wrong usage. */
int outputs_fail(const outputs *self, const char *command, const ash_error *err);

#endif
