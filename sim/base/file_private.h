/* file_private.h: what the journal and the command need of files, beyond file.h. */
#ifndef ASH_FILE_PRIVATE_H
#define ASH_FILE_PRIVATE_H

#include "sim/base/file.h"

enum { ASH__PATH_SPACE = ASH_MAX_FILE_PATH + 32 }; /* With room for a suffix. */

/* ---- Editing an exclusive file in place. Each change is on the disk when it returns. ---- */

ash_status ash__file_write_at(ash_file *file, size_t offset, const void *data, size_t size,
                              ash_error *err);
ash_status ash__file_cut(ash_file *file, size_t size, ash_error *err);

/* Fails if the file has another size, or its path no longer leads to it: a lock does not stop `rm`,
 * `mv` or `cp`. */
ash_status ash__file_check_size(const ash_file *file, size_t size, ash_error *err);

/* ---- Names. A terminal or a null device keeps nothing, and is the same as no file. ---- */

/* Would writing to `first` reach the file `second`? If `first` is missing, it is there for a
 * moment. */
bool ash__file_same(const char *first, const char *second);

bool ash__file_is_open_as(const char *path, int descriptor);

/* False for a missing file, a device, a pipe, and a name for a descriptor such as /dev/stdout. */
bool ash__file_is_stored(const char *path);

/* Reads the start of a stored file, and returns how many bytes it got: none of any other. */
size_t ash__file_peek(const char *path, void *start, size_t size);

/* Renames the file to the first free name of the form NAME.0.SUFFIX, and gives that path. */
ash_status ash__file_move_aside(const char *path, const char *suffix, char moved[ASH__PATH_SPACE],
                                ash_error *err);

#endif
