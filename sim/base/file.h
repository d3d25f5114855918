/* file.h: whole files in, and atomic or appended files out.
 *
 *     ash_bytes bytes = {0};
 *     if (ash_file_read("old.save", 0, &bytes, &err) == ASH_OK) {
 *         ash_file_replace("copy.save", bytes.data, bytes.size, &err);
 *     }
 *     ash_bytes_release(&bytes);
 *
 * Paths are UTF-8, on Windows too. Every error message starts with the path.
 */
#ifndef ASH_FILE_H
#define ASH_FILE_H

#include "../../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ASH_MAX_FILE_PATH = 4095 }; /* Bytes. A longer path is ASH_LIMIT. */

/* Appends the whole file, or pipe, to `bytes`. ASH_NOT_FOUND when there is no such file, and
 * ASH_LIMIT when it holds more than `limit` bytes; 0 means 1 GiB. On failure `bytes` keeps its
 * size, and must still be released. */
ash_status ash_file_read(const char *path, size_t limit, ash_bytes *bytes, ash_error *err);

/* The same with a limit of 128 MiB, as the `read` of an ash_files: `.files = {ash_file_reader}`. It
 * reaches any path that the process can, so it is for your own files. `user` is not used. */
ash_status ash_file_reader(void *user, const char *path, ash_bytes *bytes, ash_error *err);

/* Writes a new file beside `path`, syncs it to the disk and renames it over `path`: after a
 * failure or a crash there is the whole old file or the whole new one. Symbolic links, the owner
 * and the permissions stay. Where no rename can do that, as with a mount point or another user's
 * file, the old file is written over, and the new one stays beside it until that is done.
 * A device, a pipe or a descriptor such as /dev/stdout is written to, after what it holds.
 * A file that is open as `exclusive`, in any process, is ASH_IO and stays as it is. */
ash_status ash_file_replace(const char *path, const void *data, size_t size, ash_error *err);

/* Fails as ash_file_replace would for a bad path, but changes nothing: call it before the long job
 * whose result goes there. */
ash_status ash_file_check_writable(const char *path, ash_error *err);

/* A file that is written as things happen, such as a recording or a journal, or that is read a part
 * at a time. */
typedef struct ash_file ash_file;

typedef struct ash_file_desc {
    const char *path; /* Made if it is missing. */
    bool truncate;    /* Start empty, and not after what the file holds. */
    bool sync;        /* Each put reaches the disk before it returns, and survives a power cut. */
    ash_allocator allocator;

    /* Be the file's only ash_file, in any process: whichever opens second is ASH_IO. WASI has no
     * such lock. */
    bool exclusive;
} ash_file_desc;

/* Returns NULL on failure. What is behind a descriptor such as /dev/stdout is never emptied. */
ash_file *ash_file_open(const ash_file_desc *desc, ash_error *err);

/* Returns a sink that appends, good until the file is closed. It has no buffer, so what was put
 * survives a kill of the process. Once a put has failed, all later ones do. */
ash_sink ash_file_sink(ash_file *file);

/* Opens a file to be read through `source`, which is good until the file is closed. Returns NULL on
 * failure, as for a pipe, which only ash_file_read can read. */
ash_file *ash_file_open_source(const char *path, ash_byte_source *source, ash_error *err);

/* Frees the file, and returns the first error that it met. Accepts NULL. */
ash_status ash_file_close(ash_file *file, ash_error *err);

/* ---- Names. A terminal or a null device keeps nothing, and is the same as no file. ---- */

/* Would writing to `first` reach the file `second`? If `first` is missing, it is there for a
 * moment. */
bool ash_file_same(const char *first, const char *second);

/* Does the path lead to the file that the descriptor has open, such as 1 for standard output? */
bool ash_file_is_open_as(const char *path, int descriptor);

/* False for a missing file, a device, a pipe, and a name for a descriptor such as /dev/stdout. */
bool ash_file_is_stored(const char *path);

/* Reads the start of a stored file, and returns how many bytes it got: none of any other. */
size_t ash_file_peek(const char *path, void *start, size_t size);

enum { ASH_FILE_PATH_SPACE = ASH_MAX_FILE_PATH + 32 }; /* With room for a suffix. */

/* Renames the file to the first free name of the form NAME.0.SUFFIX, and gives that path. */
ash_status ash_file_move_aside(const char *path, const char *suffix,
                               char moved[ASH_FILE_PATH_SPACE], ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
