/* system_os.c: the file calls that differ between systems. No other source of the folder asks which
 * system it is on. */
#include "sim/base/file/system.h"

#ifdef _WIN32

/* ---- Windows ---- */

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static bool widen(const char *path, wchar_t wide[PATH_SPACE]) {
    errno = EINVAL;
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_SPACE) > 0;
}

static HANDLE handle_of(int descriptor) {
    const intptr_t handle = _get_osfhandle(descriptor);
    return (HANDLE)handle;
}

int ash__os_open_path(const char *path, int flags, int mode) {
    wchar_t wide[PATH_SPACE];
    return widen(path, wide) ? _wopen(wide, flags | O_BINARY | O_NOINHERIT, mode & FOR_OWNER) : -1;
}

void ash__os_remove_path(const char *path) {
    wchar_t wide[PATH_SPACE];
    if (widen(path, wide)) {
        _wunlink(wide);
    }
}

int ash__os_rename_over(const char *from, const char *to) {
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

int ash__os_sync_file(int descriptor) {
    return _commit(descriptor);
}

int ash__os_cut_file(int descriptor, size_t size) {
    errno = _chsize_s(descriptor, (int64_t)size);
    return errno == 0 ? 0 : -1;
}

bool ash__os_seek(int descriptor, uint64_t offset, int from) {
    return _lseeki64(descriptor, (int64_t)offset, from) >= 0;
}

int64_t ash__os_regular_size(int descriptor) {
    return GetFileType(handle_of(descriptor)) == FILE_TYPE_DISK ? _filelengthi64(descriptor) : -1;
}

/* Windows has no such call, and journals its folders. */
void ash__os_sync_folder_of(const char *path) {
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

identity ash__os_identify_open(int descriptor) {
    return identify_handle(handle_of(descriptor));
}

/* With no access, so that it works on a file that someone holds. */
static HANDLE open_to_ask(const char *path) {
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    wchar_t wide[PATH_SPACE];
    return widen(path, wide) ? CreateFileW(wide, 0, sharing, NULL, OPEN_EXISTING, 0, NULL)
                             : INVALID_HANDLE_VALUE;
}

identity ash__os_identify(const char *path) {
    const HANDLE handle = open_to_ask(path);
    if (handle == INVALID_HANDLE_VALUE) {
        return (identity){0};
    }

    const identity found = identify_handle(handle);
    CloseHandle(handle);
    return found;
}

void ash__os_follow_links(const char *path, char target[PATH_SPACE]) {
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

size_t ash__os_folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !strchr("/\\", path[length - 1])) {
        length--;
    }
    return length;
}

/* For a file that exists, follow_links gives a whole path already. */
void ash__os_make_absolute(const char *path, char absolute[PATH_SPACE]) {
    ash__os_follow_links(path, absolute);
}

/* No path names a descriptor. */
int ash__os_descriptor_at(const char *path) {
    (void)path;
    return -1;
}

/* Locks on Windows stop readers too, so this one is on a byte that no file reaches. */
int ash__os_lock_file(int descriptor, bool exclusive) {
    OVERLAPPED place = {.OffsetHigh = INT32_MAX};
    const DWORD flags = (exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0) | LOCKFILE_FAIL_IMMEDIATELY;
    const bool locked = LockFileEx(handle_of(descriptor), flags, 0, 1, 0, &place);
    errno = EAGAIN;
    return locked ? 0 : -1;
}

#else

/* ---- POSIX and WASI ---- */

int ash__os_open_path(const char *path, int flags, int mode) {
    return open(path, flags | O_CLOEXEC, mode);
}

void ash__os_remove_path(const char *path) {
    unlink(path);
}

int ash__os_rename_over(const char *from, const char *to) {
    return rename(from, to);
}

int ash__os_sync_file(int descriptor) {
#ifdef F_FULLFSYNC
    /* On macOS, fsync leaves the data in the drive's cache. Not every file system has this. */
    if (fcntl(descriptor, F_FULLFSYNC) == 0) {
        return 0;
    }
#endif
    return fsync(descriptor);
}

int ash__os_cut_file(int descriptor, size_t size) {
    return ftruncate(descriptor, (off_t)size);
}

/* In brackets, since WASI's lseek is a macro that is not ISO C. */
bool ash__os_seek(int descriptor, uint64_t offset, int from) {
    return (lseek)(descriptor, (off_t)offset, from) >= 0;
}

/* Returns -1 for a device, a pipe or a bad descriptor. */
int64_t ash__os_regular_size(int descriptor) {
    struct stat about;
    return fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : -1;
}

/* With its slash. */
size_t ash__os_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static const char *folder_of(const char *path, char folder[PATH_SPACE]) {
    snprintf(folder, PATH_SPACE, "%.*s.", (int)ash__os_folder_length(path), path);
    return folder;
}

/* A new name is durable only once its folder is. Not every file system can do this. */
void ash__os_sync_folder_of(const char *path) {
    char folder[PATH_SPACE];
    const int descriptor = ash__os_open_path(folder_of(path, folder), O_RDONLY, 0);
    if (descriptor >= 0) {
        ash__os_sync_file(descriptor);
        close(descriptor);
    }
}

static identity identity_in(const struct stat *about) {
    return (identity){!S_ISCHR(about->st_mode), (uint64_t)about->st_dev, about->st_ino};
}

identity ash__os_identify_open(int descriptor) {
    struct stat about;
    return fstat(descriptor, &about) == 0 ? identity_in(&about) : (identity){0};
}

identity ash__os_identify(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 ? identity_in(&about) : (identity){0};
}

/* Returns N if the path is /dev/fd/N in any spelling, or else -1. */
int ash__os_descriptor_at(const char *path) {
    const char *name = path + ash__os_folder_length(path);
    const size_t digits = strspn(name, "0123456789");
    char folder[PATH_SPACE];

    const bool is_number = digits > 0 && digits < 10 && name[digits] == '\0';
    return is_number &&
                   is_same(ash__os_identify(folder_of(path, folder)), ash__os_identify("/dev/fd"))
               ? (int)strtol(name, NULL, 10)
               : -1;
}

/* Not realpath, which fails where the last link leads to no file yet, and goes past /dev/fd. */
void ash__os_follow_links(const char *path, char target[PATH_SPACE]) {
    snprintf(target, PATH_SPACE, "%s", path);

    for (int links = 0; links < MAX_LINKS && ash__os_descriptor_at(target) < 0; links++) {
        char link[PATH_SPACE];
        const ssize_t length = readlink(target, link, ASH_MAX_FILE_PATH);
        if (length <= 0) {
            return;
        }

        /* A path that is cut to fit is still too long to open. */
        const size_t kept = link[0] == '/' ? 0 : ash__os_folder_length(target);
        snprintf(target + kept, PATH_SPACE - kept, "%.*s", (int)length, link);
    }
}

/* Keeps the links. A path that would be too long stays relative. */
void ash__os_make_absolute(const char *path, char absolute[PATH_SPACE]) {
    const bool is_joined = path[0] != '/' && getcwd(absolute, PATH_SPACE - 1 - strlen(path));
    const size_t start = is_joined ? strlen(absolute) : 0;

    snprintf(absolute + start, PATH_SPACE - start, "%s%s", is_joined ? "/" : "", path);
}

#ifdef __wasi__

/* WASI has no locks. */
int ash__os_lock_file(int descriptor, bool exclusive) {
    (void)descriptor;
    (void)exclusive;
    return 0;
}

#else

#include <sys/file.h>

/* Not fcntl's lock, which one process may take twice, and drops when it closes any descriptor. */
int ash__os_lock_file(int descriptor, bool exclusive) {
    return flock(descriptor, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB);
}

#endif
#endif

/* ---- Owners, permissions and named descriptors, which only POSIX has ---- */

#if defined(_WIN32) || defined(__wasi__)

bool ash__os_copy_permissions(int from, int to) {
    (void)from;
    (void)to;
    return true;
}

int ash__os_duplicate_to_write(int descriptor) {
    (void)descriptor;
    errno = EBADF;
    return -1;
}

bool ash__os_is_pipe(const char *path) {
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
bool ash__os_copy_permissions(int from, int to) {
    struct stat old;
    struct stat now;
    if (fstat(from, &old) != 0 || fstat(to, &now) != 0) {
        return false;
    }

    const bool same_owner = old.st_uid == now.st_uid && old.st_gid == now.st_gid;
    return (same_owner || fchown(to, old.st_uid, old.st_gid) == 0) && copy_access_list(from, to) &&
           (old.st_mode == now.st_mode || fchmod(to, old.st_mode & 07777) == 0);
}

int ash__os_duplicate_to_write(int descriptor) {
    errno = EBADF;
    return (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY
               ? -1
               : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

bool ash__os_is_pipe(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISFIFO(about.st_mode);
}

#endif
