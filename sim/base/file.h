/* file.h: reads whole files, replaces files atomically, and appends to files such as recordings.
 *
 *     ash_bytes bytes = {0};
 *     if (ash_file_read("old.save", 0, &bytes, &err) == ASH_OK) {
 *         ash_file_replace("copy.save", bytes.data, bytes.size, &err);
 *     }
 *     ash_bytes_release(&bytes);
 *
 * Paths are UTF-8 on every system, including Windows. Every error message starts with the path.
 */
#ifndef ASH_FILE_H
#define ASH_FILE_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_FILE_PATH = 4095 }; /* Bytes. A longer path is ASH_LIMIT. */

/* Appends the contents of a file or a pipe to `bytes`. Returns ASH_NOT_FOUND if there is no such
 * file, and ASH_LIMIT if it is larger than `limit` bytes, where 0 means 1 GiB. On failure `bytes`
 * keeps its old size, and you must still release it. */
ash_status ash_file_read(const char *path, size_t limit, ash_bytes *bytes, ash_error *err);

/* ash_file_read with a limit of 128 MiB, in the form of an ash_files callback: `.files =
 * {ash_file_reader}`. It can open any path that the process can, so use it only for files that you
 * trust. It ignores `user`. */
ash_status ash_file_reader(void *user, const char *path, ash_bytes *bytes, ash_error *err);

/* Replaces a file atomically, so that after a failure or a crash there is either the whole old file
 * or the whole new one. It writes a temporary file beside `path`, flushes that to the disk and
 * renames it. Symbolic links, the owner and the permissions are preserved.
 *
 * Where a rename cannot do that, as for a mount point or another user's file, it overwrites the old
 * file and keeps the temporary one until it has finished. It appends to a device, a pipe or a
 * descriptor such as /dev/stdout. It returns ASH_IO, and changes nothing, if any process has the
 * file open as `exclusive`. */
ash_status ash_file_replace(const char *path, const void *data, size_t size, ash_error *err);

/* Returns the error that ash_file_replace would return for a bad path, without changing anything.
 * Call it before a long job whose result will be written there. */
ash_status ash_file_check_writable(const char *path, ash_error *err);

/* An open file. It is either appended to, like a recording or a journal, or read in parts. */
typedef struct ash_file ash_file;

typedef struct ash_file_desc {
    const char *path; /* The file is created if it does not exist. */
    bool truncate;    /* Empty the file first, instead of appending to it. */
    bool sync;        /* Flush every write to the disk, so that it survives a power cut. */
    ash_allocator allocator;

    /* Lock the file against every other ash_file, in any process: whichever opens it second fails
     * with ASH_IO. WASI has no such lock. */
    bool exclusive;
} ash_file_desc;

/* Opens a file for appending, or returns NULL on failure. `truncate` never empties a file that is
 * reached through a descriptor such as /dev/stdout. */
ash_file *ash_file_open(const ash_file_desc *desc, ash_error *err);

/* Returns a sink that appends to the file, and is valid until the file is closed. It is unbuffered,
 * so what it has accepted survives if the process is killed. After one write fails, all later ones
 * fail too. */
ash_sink ash_file_sink(ash_file *file);

/* Opens a file for random-access reading and fills in `source`, which is valid until the file is
 * closed. Returns NULL on failure. It cannot open a pipe: use ash_file_read for that. */
ash_file *ash_file_open_source(const char *path, ash_byte_source *source, ash_error *err);

/* Closes and frees the file, and returns the first error that occurred while it was open. Accepts
 * NULL. */
ash_status ash_file_close(ash_file *file, ash_error *err);

/* ---- Paths. A terminal or a null device stores nothing, so it counts as no file. ------------- */

/* Returns true if writing to `first` would change the file `second`, through any link or spelling.
 * If `first` does not exist, the test creates it for a moment. */
bool ash_file_same(const char *first, const char *second);

/* Returns true if the path leads to the file that a descriptor has open, such as 1 for standard
 * output. */
bool ash_file_is_open_as(const char *path, int descriptor);

/* Returns true for an ordinary file that exists. Returns false for a device, a pipe, or the name of
 * a descriptor such as /dev/stdout. */
bool ash_file_is_stored(const char *path);

/* Reads up to `size` bytes from the start of an ordinary file, and returns how many it read. For
 * anything else it returns 0, so it never consumes a pipe. */
size_t ash_file_peek(const char *path, void *start, size_t size);

enum { ASH_FILE_PATH_SPACE = ASH_MAX_FILE_PATH + 32 }; /* With room for a suffix. */

/* Renames the file to NAME.0.SUFFIX, or to the first higher number that is free, and writes the new
 * path to `moved`. It never replaces another file. */
ash_status ash_file_move_aside(const char *path, const char *suffix,
                               char moved[ASH_FILE_PATH_SPACE], ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
