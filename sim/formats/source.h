/* source.h: what every reader shares: its input, its way to other files, and its errors.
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

/* The bytes of one file. What a reader returns keeps no pointer into them, nor to the name. */
typedef struct ash_source {
    const void *data;
    size_t size;
    const char *name;        /* Its path, for messages. NULL means "input". */
    ash_allocator allocator; /* For what the reader returns, and for its scratch memory. */
} ash_source;

/* ---- Other files ----------------------------------------------------------------------------- */

enum { ASH_MAX_SOURCE_PATH = 1023 }; /* Bytes of UTF-8. */

/* How a file reaches those that it names: the disk, an archive, or a table in memory. */
typedef struct ash_files {
    /* Appends the whole file to `bytes`, which the caller releases, or fills `err`, which is never
     * NULL, with a message that names the path. A null `read` means that there are no files. */
    ash_status (*read)(void *user, const char *path, ash_bytes *bytes, ash_error *err);
    void *user;
} ash_files;

/* Calls `files->read`. Fails with ASH_NOT_FOUND when there is none, and with ASH_NO_MEMORY when
 * `bytes` could not grow. `files` may be NULL. */
ash_status ash_files_read(const ash_files *files, const char *path, ash_bytes *bytes,
                          ash_error *err);

/* Gives the path of the file that the file `from` calls `path`. An absolute path stands alone.
 * Backslashes in `path` become slashes, and "." and "folder/.." are folded away, so that one file
 * gets one name. `from` may be NULL. ASH_LIMIT past ASH_MAX_SOURCE_PATH. */
ash_status ash_files_resolve(const char *from, const char *path,
                             char resolved[ASH_MAX_SOURCE_PATH + 1], ash_error *err);

/* ---- Many errors in one pass ----------------------------------------------------------------- */

/* Lines and columns count from 1, and a column is one character. Line 0 means no place. */
typedef struct ash_place {
    uint32_t line;
    uint32_t column;
} ash_place;

/* Collects the faults of a file, so that a loader can go on and find the rest. Set `file`, and
 * `on_error` to hear each one; the rest starts as zero. */
typedef struct ash_report {
    const char *file; /* Put in front of each message. A loader changes it while in another file. */
    void (*on_error)(void *user, const ash_error *error);
    void *user;

    uint32_t count;
    ash_error first; /* Running out of memory replaces it, as the likely cause of the rest. */
} ash_report;

/* Reports ASH_BAD_DATA as "file:line:column: ", then the text, formatted as by printf. */
#if defined(__GNUC__) && !defined(_WIN32)
__attribute__((format(printf, 3, 4)))
#endif
void ash_report_at(ash_report *report, ash_place place, const char *format, ...);

/* Reports the error of another call, with its status: behind the file and place, or as it is when
 * the place is all zero. */
void ash_report_error(ash_report *report, ash_place place, const ash_error *error);

/* Returns ASH_OK if nothing was reported, or else the first error. */
ash_status ash_report_status(const ash_report *report, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
