/* file_os.c: files, on descriptors, which POSIX, WASI and the Windows C runtime all have. The
 * calls that differ come first; each fails as POSIX does, with -1 and errno. */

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

enum {
    PATH_SPACE = ASH__PATH_SPACE,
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

static bool is_same(identity first, identity second) {
    return first.is_known && second.is_known && first.device == second.device &&
           first.number == second.number;
}

#ifdef _WIN32

/* ---- Windows ---- */

#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

static bool widen(const char *path, wchar_t wide[PATH_SPACE]) {
    errno = EINVAL;
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_SPACE) > 0;
}

static HANDLE handle_of(int descriptor) {
    const intptr_t handle = _get_osfhandle(descriptor);
    return (HANDLE)handle;
}

static int open_path(const char *path, int flags, int mode) {
    wchar_t wide[PATH_SPACE];
    return widen(path, wide) ? _wopen(wide, flags | O_BINARY | O_NOINHERIT, mode & FOR_OWNER) : -1;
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

static int cut_file(int descriptor, size_t size) {
    errno = _chsize_s(descriptor, (int64_t)size);
    return errno == 0 ? 0 : -1;
}

static bool seek(int descriptor, size_t offset, int from) {
    return _lseeki64(descriptor, (int64_t)offset, from) >= 0;
}

static int64_t regular_size(int descriptor) {
    return GetFileType(handle_of(descriptor)) == FILE_TYPE_DISK ? _filelengthi64(descriptor) : -1;
}

/* Windows has no such call, and journals its folders. */
static void sync_folder_of(const char *path) {
    (void)path;
}

static identity identify_handle(HANDLE handle) {
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &about)) {
        return (identity){0};
    }
    return (identity){true, about.dwVolumeSerialNumber,
                      (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow};
}

static identity identify_open(int descriptor) {
    return identify_handle(handle_of(descriptor));
}

/* With no access, so that it works on a file that someone holds. */
static HANDLE open_to_ask(const char *path) {
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    wchar_t wide[PATH_SPACE];
    return widen(path, wide) ? CreateFileW(wide, 0, sharing, NULL, OPEN_EXISTING, 0, NULL)
                             : INVALID_HANDLE_VALUE;
}

static identity identify(const char *path) {
    const HANDLE handle = open_to_ask(path);
    if (handle == INVALID_HANDLE_VALUE) {
        return (identity){0};
    }

    const identity found = identify_handle(handle);
    CloseHandle(handle);
    return found;
}

static void follow_links(const char *path, char target[PATH_SPACE]) {
    wchar_t wide[PATH_SPACE];
    const HANDLE handle = open_to_ask(path);
    DWORD length = 0;
    if (handle != INVALID_HANDLE_VALUE) {
        length = GetFinalPathNameByHandleW(handle, wide, PATH_SPACE, 0);
        CloseHandle(handle);
    }

    if (length == 0 || length >= PATH_SPACE ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, target, ASH_MAX_FILE_PATH, NULL, NULL)) {
        snprintf(target, PATH_SPACE, "%s", path);
    }
}

static size_t folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !strchr("/\\", path[length - 1])) {
        length--;
    }
    return length;
}

/* For a file that exists, follow_links gives a whole path already. */
static void make_absolute(const char *path, char absolute[PATH_SPACE]) {
    follow_links(path, absolute);
}

/* No path names a descriptor. */
static int descriptor_at(const char *path) {
    (void)path;
    return -1;
}

/* Locks on Windows stop readers too, so this one is on a byte that no file reaches. */
static int lock_file(int descriptor, bool exclusive) {
    OVERLAPPED place = {.OffsetHigh = INT32_MAX};
    const DWORD flags = (exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0) | LOCKFILE_FAIL_IMMEDIATELY;
    const bool locked = LockFileEx(handle_of(descriptor), flags, 0, 1, 0, &place);
    errno = EAGAIN;
    return locked ? 0 : -1;
}

#else

/* ---- POSIX and WASI ---- */

#include <unistd.h>

static int open_path(const char *path, int flags, int mode) {
    return open(path, flags | O_CLOEXEC, mode);
}

static void remove_path(const char *path) {
    unlink(path);
}

static int rename_over(const char *from, const char *to) {
    return rename(from, to);
}

static int sync_file(int descriptor) {
#ifdef F_FULLFSYNC
    /* On macOS, fsync leaves the data in the drive's cache. Not every file system has this. */
    if (fcntl(descriptor, F_FULLFSYNC) == 0) {
        return 0;
    }
#endif
    return fsync(descriptor);
}

static int cut_file(int descriptor, size_t size) {
    return ftruncate(descriptor, (off_t)size);
}

/* In brackets, since WASI's lseek is a macro that is not ISO C. */
static bool seek(int descriptor, size_t offset, int from) {
    return (lseek)(descriptor, (off_t)offset, from) >= 0;
}

/* Returns -1 for a device, a pipe or a bad descriptor. */
static int64_t regular_size(int descriptor) {
    struct stat about;
    return fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : -1;
}

/* With its slash. */
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static const char *folder_of(const char *path, char folder[PATH_SPACE]) {
    snprintf(folder, PATH_SPACE, "%.*s.", (int)folder_length(path), path);
    return folder;
}

/* A new name is durable only once its folder is. Not every file system can do this. */
static void sync_folder_of(const char *path) {
    char folder[PATH_SPACE];
    const int descriptor = open_path(folder_of(path, folder), O_RDONLY, 0);
    if (descriptor >= 0) {
        sync_file(descriptor);
        close(descriptor);
    }
}

static identity identity_in(const struct stat *about) {
    return (identity){!S_ISCHR(about->st_mode), (uint64_t)about->st_dev, about->st_ino};
}

static identity identify_open(int descriptor) {
    struct stat about;
    return fstat(descriptor, &about) == 0 ? identity_in(&about) : (identity){0};
}

static identity identify(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 ? identity_in(&about) : (identity){0};
}

/* Returns N if the path is /dev/fd/N in any spelling, or else -1. */
static int descriptor_at(const char *path) {
    const char *name = path + folder_length(path);
    const size_t digits = strspn(name, "0123456789");
    char folder[PATH_SPACE];

    const bool is_number = digits > 0 && digits < 10 && name[digits] == '\0';
    return is_number && is_same(identify(folder_of(path, folder)), identify("/dev/fd"))
               ? (int)strtol(name, NULL, 10)
               : -1;
}

/* Not realpath, which fails where the last link leads to no file yet, and goes past /dev/fd. */
static void follow_links(const char *path, char target[PATH_SPACE]) {
    snprintf(target, PATH_SPACE, "%s", path);

    for (int links = 0; links < MAX_LINKS && descriptor_at(target) < 0; links++) {
        char link[PATH_SPACE];
        const ssize_t length = readlink(target, link, ASH_MAX_FILE_PATH);
        if (length <= 0) {
            return;
        }

        /* A path that is cut to fit is still too long to open. */
        const size_t kept = link[0] == '/' ? 0 : folder_length(target);
        snprintf(target + kept, PATH_SPACE - kept, "%.*s", (int)length, link);
    }
}

/* Keeps the links. A path that would be too long stays relative. */
static void make_absolute(const char *path, char absolute[PATH_SPACE]) {
    const bool is_joined = path[0] != '/' && getcwd(absolute, PATH_SPACE - 1 - strlen(path));
    const size_t start = is_joined ? strlen(absolute) : 0;

    snprintf(absolute + start, PATH_SPACE - start, "%s%s", is_joined ? "/" : "", path);
}

#ifdef __wasi__

/* WASI has no locks. */
static int lock_file(int descriptor, bool exclusive) {
    (void)descriptor;
    (void)exclusive;
    return 0;
}

#else

#include <sys/file.h>

/* Not fcntl's lock, which one process may take twice, and drops when it closes any descriptor. */
static int lock_file(int descriptor, bool exclusive) {
    return flock(descriptor, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB);
}

#endif
#endif

/* ---- Owners, permissions and named descriptors, which only POSIX has ---- */

#if defined(_WIN32) || defined(__wasi__)

static bool copy_permissions(int from, int to) {
    (void)from;
    (void)to;
    return true;
}

static int duplicate_to_write(int descriptor) {
    (void)descriptor;
    errno = EBADF;
    return -1;
}

static bool is_pipe(const char *path) {
    (void)path;
    return false;
}

#else

#ifdef __linux__
#include <sys/xattr.h>

/* Without its list, a file's group would get all that the list gave to anyone. */
static bool copy_access_list(int from, int to) {
    static const char name[] = "system.posix_acl_access";
    char list[4096];

    const ssize_t size = fgetxattr(from, name, list, sizeof list);
    if (size < 0 && errno != ERANGE) {
        fremovexattr(to, name); /* What it inherited from the folder. */
        return true;
    }
    return size >= 0 && fsetxattr(to, name, list, (size_t)size, 0) == 0;
}
#else
static bool copy_access_list(int from, int to) {
    (void)from;
    (void)to;
    return true;
}
#endif

/* Returns false if the process may not give the new file all that the old one has. */
static bool copy_permissions(int from, int to) {
    struct stat old;
    struct stat now;
    if (fstat(from, &old) != 0 || fstat(to, &now) != 0) {
        return false;
    }

    const bool same_owner = old.st_uid == now.st_uid && old.st_gid == now.st_gid;
    return (same_owner || fchown(to, old.st_uid, old.st_gid) == 0) && copy_access_list(from, to) &&
           (old.st_mode == now.st_mode || fchmod(to, old.st_mode & 07777) == 0);
}

static int duplicate_to_write(int descriptor) {
    errno = EBADF;
    return (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY
               ? -1
               : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

static bool is_pipe(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISFIFO(about.st_mode);
}

#endif

/* ---- Shared steps ---- */

static ash_status refuse(ash_error *err, const char *path, const char *action, int code) {
    const ash_status status = code == ENOENT ? ASH_NOT_FOUND : ASH_IO;
    return ash_fail(err, status, "%.250s: cannot %s: %s", path, action, strerror(code));
}

static ash_status in_use(ash_error *err, const char *path) {
    return ash_fail(err, ASH_IO,
                    "%.250s: in use: another process, or this one, has it open to write", path);
}

static ash_status check_path(const char *path, ash_error *err) {
    if (!path || !*path) {
        return ash_fail(err, ASH_INVALID, "the file's path is empty");
    }
    if (strlen(path) > ASH_MAX_FILE_PATH) {
        return ash_fail(err, ASH_LIMIT, "%.60s...: the path is over %d bytes", path,
                        ASH_MAX_FILE_PATH);
    }
    return ASH_OK;
}

/* Returns 0, or the cause as an errno value. */
static int write_all(int descriptor, const unsigned char *data, size_t size, bool durable) {
    while (size > 0) {
        const ptrdiff_t written =
            write(descriptor, data, (unsigned)ASH_MIN(size, LARGEST_TRANSFER));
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

/* Where a path's output goes. */
typedef struct destination {
    char target[PATH_SPACE]; /* The path, past its links. */
    int descriptor;          /* Or -1, with errno set. */
    bool is_stream;          /* A device, a pipe or one of the process's descriptors. */
} destination;

/* A file behind /dev/stdout is the shell's: output joins it where the shell left off. */
static void open_destination(const char *path, int flags, destination *to) {
    follow_links(path, to->target);
    const int named = descriptor_at(to->target);

    if (named >= 0 && regular_size(named) >= 0) {
        to->descriptor = duplicate_to_write(named);
        to->is_stream = true;
    } else {
        to->descriptor = open_path(path, O_WRONLY | flags, FOR_ALL);
        to->is_stream = to->descriptor < 0 ? named >= 0 : regular_size(to->descriptor) < 0;
    }
}

/* Makes NAME.0.SUFFIX. Another writer, or one that crashed, may hold the first numbers. */
static int open_beside(const char *target, const char *suffix, int mode, char made[PATH_SPACE]) {
    size_t stem = ASH_MIN(strlen(target), folder_length(target) + LONGEST_STEM);
    while (stem > 0 && (target[stem] & 0xc0) == 0x80) {
        stem--; /* Some file systems refuse half a character. */
    }

    for (unsigned number = 0; number < NAMES_BESIDE; number++) {
        snprintf(made, PATH_SPACE, "%.*s.%u.%s", (int)stem, target, number, suffix);

        const int descriptor = open_path(made, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
    }
    return -1;
}

/* ---- Reading ---- */

static ash_status too_large(ash_error *err, const char *path, size_t limit) {
    return ash_fail(err, ASH_LIMIT, "%.250s: the file is over the limit of %llu bytes", path,
                    (unsigned long long)limit);
}

static ash_status read_all(int descriptor, const char *path, size_t limit, ash_bytes *bytes,
                           ash_error *err) {
    const int64_t size = regular_size(descriptor);
    if (size > (int64_t)limit) {
        return too_large(err, path, limit);
    }

    /* The size is a hint, as a file may grow. The spare byte lets the last read find the end. */
    size_t room = (size_t)(size + 1);
    for (size_t total = 0; total <= limit;) {
        room = room ? room : (size_t)1 << 16;
        unsigned char *space = ash__put_space(bytes, room);
        if (!space) {
            return ash_fail(err, ASH_NO_MEMORY, "%.250s: out of memory", path);
        }

        const ptrdiff_t got = read(descriptor, space, (unsigned)ASH_MIN(room, LARGEST_TRANSFER));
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
    ASH_TRY(check_path(path, err));

    const int descriptor = open_path(path, O_RDONLY, 0);
    if (descriptor < 0) {
        return refuse(err, path, "open", errno);
    }

    const ash_bytes before = *bytes;
    limit = limit ? ASH_MIN(limit, SIZE_MAX / 2) : DEFAULT_LIMIT;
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

/* Opening the old file also honours a read-only one, which a rename would not. */
static ash_status open_to_replace(const char *path, destination *old, ash_error *err) {
    ASH_TRY(check_path(path, err));

    open_destination(path, 0, old);
    if (old->descriptor < 0) {
        return errno == ENOENT && !old->is_stream ? ASH_OK : refuse(err, path, "write", errno);
    }

    /* Its holder would go on writing to a file with no name. Two replacers may share the lock. */
    if (!old->is_stream && lock_file(old->descriptor, false) != 0 && errno == EAGAIN) {
        close(old->descriptor);
        return in_use(err, path);
    }
    return ASH_OK;
}

/* For a file that is a mount point, or another user's. `copy` holds the data meanwhile. */
static ash_status write_over(const char *path, const char *copy, const void *data, size_t size,
                             ash_error *err) {
    const int descriptor = open_path(path, O_WRONLY | O_TRUNC, 0);
    const int code =
        descriptor < 0 ? errno : close_after(descriptor, write_all(descriptor, data, size, true));
    if (code != 0) {
        return ash_fail(err, ASH_IO, "%.150s: cannot write: %s; the new file is whole in %.150s",
                        path, strerror(code), copy);
    }

    remove_path(copy);
    return ASH_OK;
}

/* The data reaches the disk before the rename, or a crash could leave the name on an empty file.
 * The temporary file starts private, and gets the old one's permissions before any data. */
static ash_status replace_regular(const char *path, const destination *old, const void *data,
                                  size_t size, ash_error *err) {
    const bool exists = old->descriptor >= 0;
    char temporary[PATH_SPACE];
    const int descriptor = open_beside(old->target, "tmp", exists ? FOR_OWNER : FOR_ALL, temporary);
    int code = descriptor < 0 ? errno : 0;

    const bool is_alike = !exists || (code == 0 && copy_permissions(old->descriptor, descriptor));
    if (exists) {
        close(old->descriptor); /* Windows renames over no open file. */
    }
    if (code != 0) {
        return refuse(err, path, "write", code);
    }

    code = close_after(descriptor, write_all(descriptor, data, size, true));
    if (code == 0 && is_alike && rename_over(temporary, old->target) == 0) {
        sync_folder_of(old->target);
        return ASH_OK;
    }
    if (code == 0 && exists) {
        sync_folder_of(temporary);
        return write_over(path, temporary, data, size, err);
    }

    code = code ? code : errno;
    remove_path(temporary);
    return refuse(err, path, "write", code);
}

ash_status ash_file_replace(const char *path, const void *data, size_t size, ash_error *err) {
    destination old;
    ASH_TRY(open_to_replace(path, &old, err));
    if (!old.is_stream) {
        return replace_regular(path, &old, data, size, err);
    }

    const int code = close_after(old.descriptor, write_all(old.descriptor, data, size, false));
    return code ? refuse(err, path, "write", code) : ASH_OK;
}

ash_status ash_file_check_writable(const char *path, ash_error *err) {
    if (path && is_pipe(path)) {
        return ASH_OK; /* To open and close it would tell its reader that nothing comes. */
    }

    destination old;
    ASH_TRY(open_to_replace(path, &old, err));
    if (old.descriptor >= 0) {
        close(old.descriptor);
    }
    if (old.is_stream) {
        return ASH_OK;
    }

    char temporary[PATH_SPACE];
    const int descriptor = open_beside(old.target, "tmp", FOR_OWNER, temporary);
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
    char path[256];            /* As much as a message shows. */
    char absolute[PATH_SPACE]; /* Still names the file once the process has changed its folder. */
};

/* The lock comes first, so that a file in use is not emptied. Other writers share one, and do
 * without where the file system has none. */
static ash_status prepare(const ash_file_desc *desc, const destination *to, ash_error *err) {
    if (lock_file(to->descriptor, desc->exclusive) != 0) {
        if (errno == EAGAIN) {
            return in_use(err, desc->path);
        }
        if (desc->exclusive) {
            return refuse(err, desc->path, "lock", errno);
        }
    }
    if ((desc->truncate && cut_file(to->descriptor, 0) != 0) ||
        !seek(to->descriptor, 0, SEEK_END)) {
        return refuse(err, desc->path, "write", errno);
    }

    if (desc->sync) {
        sync_folder_of(to->target);
    }
    return ASH_OK;
}

ash_file *ash_file_open(const ash_file_desc *desc, ash_error *err) {
    if (check_path(desc ? desc->path : NULL, err) != ASH_OK) {
        return NULL;
    }

    ash_file *file = ash_obtain(&desc->allocator, 1, sizeof *file);
    if (!file) {
        ash_error_set(err, ASH_NO_MEMORY, "%.250s: out of memory", desc->path);
        return NULL;
    }

    destination to;
    open_destination(desc->path, O_CREAT | (desc->truncate || desc->exclusive ? 0 : O_APPEND), &to);
    if (to.descriptor < 0) {
        refuse(err, desc->path, "write", errno);
        ash_release(&desc->allocator, file, 1, sizeof *file);
        return NULL;
    }

    *file = (ash_file){desc->allocator, to.descriptor, .sync = desc->sync};
    snprintf(file->path, sizeof file->path, "%.250s", desc->path);
    make_absolute(desc->path, file->absolute);
    if (!to.is_stream && prepare(desc, &to, err) != ASH_OK) {
        ash_file_close(file, NULL);
        return NULL;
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
    ash_release(&allocator, file, 1, sizeof *file);
    return status;
}

/* ---- Editing in place ---- */

ash_status ash__file_write_at(ash_file *file, size_t offset, const void *data, size_t size,
                              ash_error *err) {
    const int code = seek(file->descriptor, offset, SEEK_SET)
                         ? write_all(file->descriptor, data, size, true)
                         : errno;
    return code ? refuse(err, file->path, "write", code) : ASH_OK;
}

ash_status ash__file_cut(ash_file *file, size_t size, ash_error *err) {
    return cut_file(file->descriptor, size) == 0 && sync_file(file->descriptor) == 0
               ? ASH_OK
               : refuse(err, file->path, "write", errno);
}

ash_status ash__file_check_size(const ash_file *file, size_t size, ash_error *err) {
    const identity held = identify_open(file->descriptor);
    const identity named = identify(file->absolute);

    /* A server that has dropped its privileges may no longer be allowed to look. */
    const bool is_lost =
        held.is_known && !is_same(held, named) && (named.is_known || errno != EACCES);
    if (is_lost || regular_size(file->descriptor) != (int64_t)size) {
        return ash_fail(err, ASH_IO, "%.250s: something else has %s it since it was opened",
                        file->path, is_lost ? "removed or replaced" : "written to");
    }
    return ASH_OK;
}

/* ---- Names ---- */

bool ash__file_same(const char *first, const char *second) {
    /* Only the file system knows which spellings it takes for one name, so it is asked. */
    char target[PATH_SPACE];
    follow_links(first, target);
    const int made = open_path(target, O_WRONLY | O_CREAT | O_EXCL, FOR_OWNER);

    const bool same = is_same(identify(first), identify(second));
    if (made >= 0) {
        close(made);
        remove_path(target);
    }
    return same;
}

bool ash__file_is_open_as(const char *path, int descriptor) {
    return is_same(identify(path), identify_open(descriptor));
}

bool ash__file_is_stored(const char *path) {
    char target[PATH_SPACE];
    follow_links(path, target);
    return identify(path).is_known && !is_pipe(path) && descriptor_at(target) < 0;
}

size_t ash__file_peek(const char *path, void *start, size_t size) {
    const int descriptor = ash__file_is_stored(path) ? open_path(path, O_RDONLY, 0) : -1;
    if (descriptor < 0) {
        return 0;
    }

    const ptrdiff_t got = read(descriptor, start, (unsigned)size);
    close(descriptor);
    return got > 0 ? (size_t)got : 0;
}

ash_status ash__file_move_aside(const char *path, const char *suffix, char moved[ASH__PATH_SPACE],
                                ash_error *err) {
    char target[PATH_SPACE];
    follow_links(path, target);

    const int reserved = open_beside(target, suffix, FOR_OWNER, moved);
    if (reserved < 0) {
        return refuse(err, path, "move it aside", errno);
    }

    close(reserved);
    if (rename_over(target, moved) != 0) {
        const int code = errno;
        remove_path(moved);
        return refuse(err, path, "move it aside", code);
    }

    sync_folder_of(target);
    return ASH_OK;
}
