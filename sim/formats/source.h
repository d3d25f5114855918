/* source.h: the input, the file access and the error reporting that all the format readers share.
 *
 *     const ash_source source = {.data = bytes, .size = size, .name = "maps/arena.map"};
 *     ash_error err;
 *     ash_grid_map *map = ash_grid_map_read(&source, &err);
 *     if (!map) {
 *         puts(err.message);    // maps/arena.map:7:50: row 3 has 49 cells, and the width is 50
 *     }
 */
#ifndef ASH_SOURCE_H
#define ASH_SOURCE_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The contents of one file. A reader's result never points into `data` or `name`, so you may free
 * them as soon as the reader returns. */
typedef struct ash_source {
    const void *data;
    size_t size;
    const char *name;        /* Its path, for messages. NULL means "input". */
    ash_allocator allocator; /* For what the reader returns, and for its scratch memory. */
} ash_source;

/* ---- Other files ----------------------------------------------------------------------------- */

enum { ASH_MAX_SOURCE_PATH = 1023 }; /* Bytes of UTF-8. */

/* Lets a reader open the other files that a file refers to, whether they are on disk, in an archive
 * or in memory. */
typedef struct ash_files {
    /* Appends the whole file to `bytes`, which the caller releases. On failure it fills in `err`,
     * which is never NULL, with a message that names the path. If `read` is NULL, no files can be
     * opened. */
    ash_status (*read)(void *user, const char *path, ash_bytes *bytes, ash_error *err);
    void *user;
} ash_files;

/* Calls `files->read`. Returns ASH_NOT_FOUND if `files` or its callback is NULL, and ASH_NO_MEMORY
 * if `bytes` could not grow. */
ash_status ash_files_read(const ash_files *files, const char *path, ash_bytes *bytes,
                          ash_error *err);

/* Resolves `path` relative to the folder of the file `from`, unless it is absolute or `from` is
 * NULL. Backslashes in `path` become slashes, and "." and "folder/.." are removed, so that each
 * file has one name. Returns ASH_LIMIT if the result is longer than ASH_MAX_SOURCE_PATH. */
ash_status ash_files_resolve(const char *from, const char *path,
                             char resolved[ASH_MAX_SOURCE_PATH + 1], ash_error *err);

/* ---- Many errors in one pass ----------------------------------------------------------------- */

/* A position in a text file. Lines and columns count from 1, and columns count characters. Line 0
 * means that there is no position. */
typedef struct ash_place {
    uint32_t line;
    uint32_t column;
} ash_place;

/* Collects the errors in a file, so that a loader can continue after one and find the rest. Set
 * `file`, set `on_error` if you want to receive each error, and leave the other members zero. */
typedef struct ash_report {
    const char *file; /* Prefixed to each message. Change it while you read another file. */
    void (*on_error)(void *user, const ash_error *error);
    void *user;

    uint32_t count;  /* The number of errors so far. */
    ash_error first; /* An ASH_NO_MEMORY replaces it, as the likely cause of the others. */
} ash_report;

/* Reports an ASH_BAD_DATA error. Its message is "file:line:column: " and then the text, which is
 * formatted as by printf. */
#if defined(__GNUC__) && !defined(_WIN32)
__attribute__((format(printf, 3, 4)))
#endif
void ash_report_at(ash_report *report, ash_place place, const char *format, ...);

/* Reports an error from another call, and keeps its status. The file and the place are prefixed to
 * its message unless the place is all zero. */
void ash_report_error(ash_report *report, ash_place place, const ash_error *error);

/* Returns ASH_OK if nothing was reported. Otherwise it copies the first error to `err` and returns
 * its status. */
ash_status ash_report_status(const ash_report *report, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
