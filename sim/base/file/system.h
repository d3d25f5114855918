/* system.h: files as descriptors, which POSIX, WASI and the Windows C runtime all have. Include it
 * first, since it chooses what the system's headers declare. */
#ifndef ASH_FILE_SYSTEM_H
#define ASH_FILE_SYSTEM_H

/* No _POSIX_C_SOURCE or _XOPEN_SOURCE: on macOS and the BSDs they hide flock and F_FULLFSYNC. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#define _CRT_NONSTDC_NO_WARNINGS
#define _FILE_OFFSET_BITS 64

#include "sim/base/file_private.h"

#include "ecs/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

enum {
    PATH_SPACE = ASH_FILE_PATH_SPACE,
    DEFAULT_LIMIT = 1 << 30,
    READER_LIMIT = 1 << 27, /* That of a text file, and twice what the largest model takes. */
    LARGEST_TRANSFER = 1 << 30,
    NAMES_BESIDE = 1000,
    LONGEST_STEM = 200, /* Leaves room for a suffix in the 255 bytes of a name. */
    MAX_LINKS = 40,
    FOR_ALL = 0666,
    FOR_OWNER = 0600
};

/* What all the names of one file share. A terminal or a null device, which keeps nothing, has
 * none. */
typedef struct identity {
    bool is_known;
    uint64_t device;
    uint64_t number;
} identity;

static inline bool is_same(identity first, identity second) {
    return first.is_known && second.is_known && first.device == second.device &&
           first.number == second.number;
}

/* ---- system_os.c: the calls that differ. Each fails as POSIX does, with -1 and errno. ---- */

int ash__os_open_path(const char *path, int flags, int mode);
void ash__os_remove_path(const char *path);
int ash__os_rename_over(const char *from, const char *to);
int ash__os_sync_file(int descriptor);
int ash__os_cut_file(int descriptor, size_t size);
bool ash__os_seek(int descriptor, uint64_t offset, int from);
int64_t ash__os_regular_size(int descriptor);
void ash__os_sync_folder_of(const char *path);
identity ash__os_identify_open(int descriptor);
identity ash__os_identify(const char *path);
void ash__os_follow_links(const char *path, char target[PATH_SPACE]);
size_t ash__os_folder_length(const char *path);
void ash__os_make_absolute(const char *path, char absolute[PATH_SPACE]);
int ash__os_descriptor_at(const char *path);
int ash__os_lock_file(int descriptor, bool exclusive);
bool ash__os_copy_permissions(int from, int to);
int ash__os_duplicate_to_write(int descriptor);
bool ash__os_is_pipe(const char *path);

/* ---- paths_os.c: the steps that every writer takes ---- */

/* Where a path's output goes. */
typedef struct destination {
    char target[PATH_SPACE]; /* The path, past its links. */
    int descriptor;          /* Or -1, with errno set. */
    bool is_stream;          /* A device, a pipe or one of the process's descriptors. */
} destination;

ash_status ash__file_refuse(ash_error *err, const char *path, const char *action, int code);
ash_status ash__file_in_use(ash_error *err, const char *path);
ash_status ash__file_check_path(const char *path, ash_error *err);
int ash__file_write_all(int descriptor, const unsigned char *data, size_t size, bool durable);
int ash__file_close_after(int descriptor, int code);
void ash__file_open_destination(const char *path, int flags, destination *to);
int ash__file_open_beside(const char *target, const char *suffix, int mode, char made[PATH_SPACE]);

#endif
