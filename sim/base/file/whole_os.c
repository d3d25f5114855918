/* whole_os.c: reads and replaces whole files. At every moment of a replacement, the disk holds the
 * whole old file or the whole new one. */
#include "sim/base/file/system.h"

/* ---- Reading ---- */

static ash_status too_large(ash_error *err, const char *path, size_t limit) {
    return ash_fail(err, ASH_LIMIT, "%.250s: the file is over the limit of %llu bytes", path,
                    (unsigned long long)limit);
}

static ash_status read_all(int descriptor, const char *path, size_t limit, ash_bytes *bytes,
                           ash_error *err) {
    const int64_t size = ash__os_regular_size(descriptor);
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
            return ash__file_refuse(err, path, "read", errno);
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
    ASH_TRY(ash__file_check_path(path, err));

    const int descriptor = ash__os_open_path(path, O_RDONLY, 0);
    if (descriptor < 0) {
        return ash__file_refuse(err, path, "open", errno);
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
    ASH_TRY(ash__file_check_path(path, err));

    ash__file_open_destination(path, 0, old);
    if (old->descriptor < 0) {
        return errno == ENOENT && !old->is_stream ? ASH_OK
                                                  : ash__file_refuse(err, path, "write", errno);
    }

    /* Its holder would go on writing to a file with no name. Two replacers may share the lock. */
    if (!old->is_stream && ash__os_lock_file(old->descriptor, false) != 0 && errno == EAGAIN) {
        close(old->descriptor);
        return ash__file_in_use(err, path);
    }
    return ASH_OK;
}

/* For a file that is a mount point, or another user's. `copy` holds the data meanwhile. */
static ash_status write_over(const char *path, const char *copy, const void *data, size_t size,
                             ash_error *err) {
    const int descriptor = ash__os_open_path(path, O_WRONLY | O_TRUNC, 0);
    const int code =
        descriptor < 0
            ? errno
            : ash__file_close_after(descriptor, ash__file_write_all(descriptor, data, size, true));
    if (code != 0) {
        return ash_fail(err, ASH_IO, "%.150s: cannot write: %s; the new file is whole in %.150s",
                        path, strerror(code), copy);
    }

    ash__os_remove_path(copy);
    return ASH_OK;
}

/* The data reaches the disk before the rename, or a crash could leave the name on an empty file.
 * The temporary file starts private, and gets the old one's permissions before any data. */
static ash_status replace_regular(const char *path, const destination *old, const void *data,
                                  size_t size, ash_error *err) {
    const bool exists = old->descriptor >= 0;
    char temporary[PATH_SPACE];
    const int descriptor =
        ash__file_open_beside(old->target, "tmp", exists ? FOR_OWNER : FOR_ALL, temporary);
    int code = descriptor < 0 ? errno : 0;

    const bool is_alike =
        !exists || (code == 0 && ash__os_copy_permissions(old->descriptor, descriptor));
    if (exists) {
        close(old->descriptor); /* Windows renames over no open file. */
    }
    if (code != 0) {
        return ash__file_refuse(err, path, "write", code);
    }

    code = ash__file_close_after(descriptor, ash__file_write_all(descriptor, data, size, true));
    if (code == 0 && is_alike && ash__os_rename_over(temporary, old->target) == 0) {
        ash__os_sync_folder_of(old->target);
        return ASH_OK;
    }
    if (code == 0 && exists) {
        ash__os_sync_folder_of(temporary);
        return write_over(path, temporary, data, size, err);
    }

    code = code ? code : errno;
    ash__os_remove_path(temporary);
    return ash__file_refuse(err, path, "write", code);
}

ash_status ash_file_replace(const char *path, const void *data, size_t size, ash_error *err) {
    destination old;
    ASH_TRY(open_to_replace(path, &old, err));
    if (!old.is_stream) {
        return replace_regular(path, &old, data, size, err);
    }

    const int code = ash__file_close_after(old.descriptor,
                                           ash__file_write_all(old.descriptor, data, size, false));
    return code ? ash__file_refuse(err, path, "write", code) : ASH_OK;
}

ash_status ash_file_check_writable(const char *path, ash_error *err) {
    if (path && ash__os_is_pipe(path)) {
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
    const int descriptor = ash__file_open_beside(old.target, "tmp", FOR_OWNER, temporary);
    if (descriptor < 0) {
        return ash__file_refuse(err, path, "write", errno);
    }

    close(descriptor);
    ash__os_remove_path(temporary);
    return ASH_OK;
}
