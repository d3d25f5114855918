/* file_os.c: files, on descriptors, which POSIX, WASI and the Windows C runtime all have. The
 * calls that differ come first; each fails as POSIX does, with -1 and errno. */
#define _XOPEN_SOURCE 700
#define _FILE_OFFSET_BITS 64

#include "sim/base/file.h"

#include "ecs/support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATH_SPACE = ASH_MAX_FILE_PATH + 32, /* With room for a temporary file's suffix. */
    DEFAULT_LIMIT = 1 << 30,
    READER_LIMIT = 1 << 27, /* That of a text file, and twice what the largest model takes. */
    LARGEST_TRANSFER = 1 << 30,
    TEMPORARY_NAMES = 1000
};

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

static bool widen(const char *path, wchar_t wide[PATH_SPACE]) {
    errno = EINVAL;
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_SPACE) > 0;
}

static int open_path(const char *path, int flags) {
    wchar_t wide[PATH_SPACE];
    return widen(path, wide) ? _wopen(wide, flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE)
                             : -1;
}

static void remove_path(const char *path) {
    wchar_t wide[PATH_SPACE];
    if (widen(path, wide)) {
        _wunlink(wide);
    }
}

static int rename_over(const char *from, const char *to) {
    wchar_t wide_from[PATH_SPACE];
    wchar_t wide_to[PATH_SPACE];
    if (!widen(from, wide_from) || !widen(to, wide_to)) {
        return -1;
    }

    const DWORD flags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    const bool moved = MoveFileExW(wide_from, wide_to, flags);
    errno = EACCES;
    return moved ? 0 : -1;
}

static int sync_file(int descriptor) {
    return _commit(descriptor);
}

/* Windows has no such call, and journals its folders. */
static void sync_folder_of(const char *path) {
    (void)path;
}

#else

static int open_path(const char *path, int flags) {
    return open(path, flags | O_CLOEXEC, 0666);
}

static void remove_path(const char *path) {
    unlink(path);
}

static int rename_over(const char *from, const char *to) {
    return rename(from, to);
}

static int sync_file(int descriptor) {
    return fsync(descriptor);
}

/* A new name is durable only once its folder is. Not every file system can do this. */
static void sync_folder_of(const char *path) {
    char folder[PATH_SPACE] = ".";
    const char *slash = strrchr(path, '/');
    if (slash) {
        snprintf(folder, sizeof folder, "%.*s/", (int)(slash - path), path);
    }

    const int descriptor = open_path(folder, O_RDONLY);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

#endif

/* A replaced file keeps its permissions, and a link to it stays a link. */
#if defined(_WIN32) || defined(__wasi__)

static void follow_links(const char *path, char target[PATH_SPACE]) {
    snprintf(target, PATH_SPACE, "%s", path);
}

static void copy_permissions(const char *path, int descriptor) {
    (void)path;
    (void)descriptor;
}

static bool is_pipe(const char *path) {
    (void)path;
    return false;
}

#else

static void follow_links(const char *path, char target[PATH_SPACE]) {
    char real[PATH_MAX];
    snprintf(target, PATH_SPACE, "%s", realpath(path, real) ? real : path);
}

static void copy_permissions(const char *path, int descriptor) {
    struct stat old;
    if (stat(path, &old) == 0) {
        fchmod(descriptor, old.st_mode & 0777);
    }
}

static bool is_pipe(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISFIFO(about.st_mode);
}

#endif

/* ---- Shared steps ---- */

static ash_status refuse(ash_error *err, const char *path, const char *action, int code) {
    const ash_status status = code == ENOENT ? ASH_NOT_FOUND : ASH_IO;
    return ash__fail(err, status, "%.250s: cannot %s: %s", path, action, strerror(code));
}

static ash_status check_path(const char *path, ash_error *err) {
    if (!path || !*path) {
        return ash__fail(err, ASH_INVALID, "the file's path is empty");
    }
    if (strlen(path) > ASH_MAX_FILE_PATH) {
        return ash__fail(err, ASH_LIMIT, "%.60s...: the path is over %d bytes", path,
                         ASH_MAX_FILE_PATH);
    }
    return ASH_OK;
}

/* Returns 0, or the cause as an errno value. */
static int write_all(int descriptor, const unsigned char *data, size_t size, bool durable) {
    while (size > 0) {
        const ssize_t written = write(descriptor, data, (unsigned)ASH__MIN(size, LARGEST_TRANSFER));
        if (written > 0) {
            data += written;
            size -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return written == 0 ? EIO : errno;
        }
    }
    return durable && sync_file(descriptor) != 0 ? errno : 0;
}

/* Some file systems report a failed write only here. Returns the first cause. */
static int close_after(int descriptor, int code) {
    return close(descriptor) != 0 && code == 0 ? errno : code;
}

/* ---- Reading ---- */

static ash_status too_large(ash_error *err, const char *path, size_t limit) {
    return ash__fail(err, ASH_LIMIT, "%.250s: the file is over the limit of %llu bytes", path,
                     (unsigned long long)limit);
}

static ash_status read_all(int descriptor, const char *path, size_t limit, ash_bytes *bytes,
                           ash_error *err) {
    struct stat about;
    const bool sized = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    if (sized && (uint64_t)about.st_size > limit) {
        return too_large(err, path, limit);
    }

    /* The size is a hint, as a file may grow. The spare byte lets the last read find the end. */
    size_t room = sized ? (size_t)about.st_size + 1 : 0;
    for (size_t total = 0; total <= limit;) {
        room = room ? room : (size_t)1 << 16;
        unsigned char *space = ash__put_space(bytes, room);
        if (!space) {
            return ash__fail(err, ASH_NO_MEMORY, "%.250s: out of memory", path);
        }

        const ssize_t got = read(descriptor, space, (unsigned)ASH__MIN(room, LARGEST_TRANSFER));
        if (got < 0 && errno != EINTR) {
            return refuse(err, path, "read", errno);
        }

        const size_t kept = got > 0 ? (size_t)got : 0;
        room -= kept;
        total += kept;
        bytes->size -= room;
        if (got == 0) {
            return ASH_OK;
        }
    }
    return too_large(err, path, limit);
}

ash_status ash_file_read(const char *path, size_t limit, ash_bytes *bytes, ash_error *err) {
    ASH__TRY(check_path(path, err));

    const int descriptor = open_path(path, O_RDONLY);
    if (descriptor < 0) {
        return refuse(err, path, "open", errno);
    }

    const ash_bytes before = *bytes;
    limit = limit ? ASH__MIN(limit, SIZE_MAX / 2) : DEFAULT_LIMIT;
    const ash_status status = read_all(descriptor, path, limit, bytes, err);
    close(descriptor);

    if (status != ASH_OK) {
        bytes->size = before.size;
        bytes->failed = before.failed;
    }
    return status;
}

ash_status ash_file_reader(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    (void)user;
    return ash_file_read(path, READER_LIMIT, bytes, err);
}

/* ---- Replacing ---- */

/* Another writer, or one that crashed, may hold the first names. */
static int open_beside(const char *target, char temporary[PATH_SPACE]) {
    for (unsigned attempt = 0; attempt < TEMPORARY_NAMES; attempt++) {
        snprintf(temporary, PATH_SPACE, "%.*s.%u.tmp", ASH_MAX_FILE_PATH, target, attempt);

        const int descriptor = open_path(temporary, O_WRONLY | O_CREAT | O_EXCL);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
    }
    return -1;
}

static int replace_regular(const char *path, const void *data, size_t size) {
    char target[PATH_SPACE];
    char temporary[PATH_SPACE];

    follow_links(path, target);
    const int descriptor = open_beside(target, temporary);
    if (descriptor < 0) {
        return errno;
    }

    copy_permissions(target, descriptor);
    int code = close_after(descriptor, write_all(descriptor, data, size, true));
    if (code == 0 && rename_over(temporary, target) != 0) {
        code = errno;
    }

    if (code == 0) {
        sync_folder_of(target);
    } else {
        remove_path(temporary);
    }
    return code;
}

ash_status ash_file_replace(const char *path, const void *data, size_t size, ash_error *err) {
    ASH__TRY(check_path(path, err));

    /* Opening it first also honours a read-only file, which a rename would not. */
    const int existing = open_path(path, O_WRONLY);
    if (existing < 0 && errno != ENOENT) {
        return refuse(err, path, "write", errno);
    }

    struct stat about;
    int code;
    if (existing >= 0 && fstat(existing, &about) == 0 && !S_ISREG(about.st_mode)) {
        code = close_after(existing, write_all(existing, data, size, false));
    } else {
        if (existing >= 0) {
            close(existing);
        }
        code = replace_regular(path, data, size);
    }
    return code ? refuse(err, path, "write", code) : ASH_OK;
}

ash_status ash_file_check_writable(const char *path, ash_error *err) {
    ASH__TRY(check_path(path, err));
    if (is_pipe(path)) {
        return ASH_OK; /* To open and close it would tell its reader that nothing comes. */
    }

    const int existing = open_path(path, O_WRONLY);
    if (existing < 0 && errno != ENOENT) {
        return refuse(err, path, "write", errno);
    }
    if (existing >= 0) {
        struct stat about;
        const bool is_device = fstat(existing, &about) == 0 && !S_ISREG(about.st_mode);
        close(existing);
        if (is_device) {
            return ASH_OK;
        }
    }

    char target[PATH_SPACE];
    char temporary[PATH_SPACE];
    follow_links(path, target);
    const int descriptor = open_beside(target, temporary);
    if (descriptor < 0) {
        return refuse(err, path, "write", errno);
    }

    close(descriptor);
    remove_path(temporary);
    return ASH_OK;
}

/* ---- Appending ---- */

struct ash_file {
    ash_allocator allocator;
    int descriptor;
    int failure; /* The errno value of the first put that failed. */
    bool sync;
    char path[256]; /* As much as a message shows. */
};

ash_file *ash_file_open(const ash_file_desc *desc, ash_error *err) {
    if (check_path(desc ? desc->path : NULL, err) != ASH_OK) {
        return NULL;
    }

    ash_file *file = ash__obtain(&desc->allocator, 1, sizeof *file);
    if (!file) {
        ash__describe(err, ASH_NO_MEMORY, "%.250s: out of memory", desc->path);
        return NULL;
    }

    file->allocator = desc->allocator;
    file->sync = desc->sync;
    snprintf(file->path, sizeof file->path, "%.250s", desc->path);

    const int start = desc->truncate ? O_TRUNC : O_APPEND;
    file->descriptor = open_path(desc->path, O_WRONLY | O_CREAT | start);
    if (file->descriptor < 0) {
        refuse(err, desc->path, "write", errno);
        ash__release(&desc->allocator, file, 1, sizeof *file);
        return NULL;
    }

    if (desc->sync) {
        sync_folder_of(desc->path);
    }
    return file;
}

static bool append(void *user, const void *data, size_t size) {
    ash_file *file = user;
    if (file->failure == 0) {
        file->failure = write_all(file->descriptor, data, size, file->sync);
    }
    return file->failure == 0;
}

ash_sink ash_file_sink(ash_file *file) {
    return (ash_sink){append, file};
}

ash_status ash_file_close(ash_file *file, ash_error *err) {
    if (!file) {
        return ASH_OK;
    }

    const int code = close_after(file->descriptor, file->failure);
    const ash_status status = code ? refuse(err, file->path, "write", code) : ASH_OK;

    const ash_allocator allocator = file->allocator;
    ash__release(&allocator, file, 1, sizeof *file);
    return status;
}
