/* open_os.c: files that stay open, to be appended to, read in parts or edited in place. Nothing is
 * buffered, so what a call has written survives a kill of the process. */
#include "sim/base/file/system.h"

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
    if (ash__os_lock_file(to->descriptor, desc->exclusive) != 0) {
        if (errno == EAGAIN) {
            return ash__file_in_use(err, desc->path);
        }
        if (desc->exclusive) {
            return ash__file_refuse(err, desc->path, "lock", errno);
        }
    }
    if ((desc->truncate && ash__os_cut_file(to->descriptor, 0) != 0) ||
        !ash__os_seek(to->descriptor, 0, SEEK_END)) {
        return ash__file_refuse(err, desc->path, "write", errno);
    }

    if (desc->sync) {
        ash__os_sync_folder_of(to->target);
    }
    return ASH_OK;
}

ash_file *ash_file_open(const ash_file_desc *desc, ash_error *err) {
    static const ash_file_desc none = {0};
    desc = desc ? desc : &none;
    if (ash__file_check_path(desc->path, err) != ASH_OK) {
        return NULL;
    }

    ash_file *file = ash_obtain(&desc->allocator, 1, sizeof *file);
    if (!file) {
        ash_error_set(err, ASH_NO_MEMORY, "%.250s: out of memory", desc->path);
        return NULL;
    }

    destination to;
    ash__file_open_destination(desc->path,
                               O_CREAT | (desc->truncate || desc->exclusive ? 0 : O_APPEND), &to);
    if (to.descriptor < 0) {
        ash__file_refuse(err, desc->path, "write", errno);
        ash_release(&desc->allocator, file, 1, sizeof *file);
        return NULL;
    }

    *file = (ash_file){desc->allocator, to.descriptor, .sync = desc->sync};
    snprintf(file->path, sizeof file->path, "%.250s", desc->path);
    ash__os_make_absolute(desc->path, file->absolute);
    if (!to.is_stream && prepare(desc, &to, err) != ASH_OK) {
        ash_file_close(file, NULL);
        return NULL;
    }
    return file;
}

/* After a failed put the file may end in part of it, so nothing more is added behind that. */
static bool append(void *user, const void *data, size_t size) {
    ash_file *file = user;
    if (file->failure == 0) {
        file->failure = ash__file_write_all(file->descriptor, data, size, file->sync);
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

    const int code = ash__file_close_after(file->descriptor, file->failure);
    const ash_status status = code ? ash__file_refuse(err, file->path, "write", code) : ASH_OK;

    const ash_allocator allocator = file->allocator;
    ash_release(&allocator, file, 1, sizeof *file);
    return status;
}

/* ---- Reading in parts ---- */

static bool read_at(void *user, uint64_t offset, void *data, size_t size) {
    const ash_file *file = user;
    if (!ash__os_seek(file->descriptor, offset, SEEK_SET)) {
        return false;
    }

    for (size_t done = 0; done < size;) {
        const ptrdiff_t got = read(file->descriptor, (char *)data + done,
                                   (unsigned)ASH_MIN(size - done, LARGEST_TRANSFER));
        if (got == 0 || (got < 0 && errno != EINTR)) {
            return false;
        }
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

ash_file *ash_file_open_source(const char *path, ash_byte_source *source, ash_error *err) {
    if (ash__file_check_path(path, err) != ASH_OK) {
        return NULL;
    }

    const int descriptor = ash__os_open_path(path, O_RDONLY, 0);
    if (descriptor < 0) {
        ash__file_refuse(err, path, "open", errno);
        return NULL;
    }

    const int64_t size = ash__os_regular_size(descriptor);
    ash_file *file = size < 0 ? NULL : ash_obtain(NULL, 1, sizeof *file);
    if (!file) {
        ash_error_set(err, size < 0 ? ASH_IO : ASH_NO_MEMORY, "%.250s: %s", path,
                      size < 0 ? "only a regular file can be read in parts" : "out of memory");
        close(descriptor);
        return NULL;
    }

    file->descriptor = descriptor;
    snprintf(file->path, sizeof file->path, "%.250s", path);
    *source = (ash_byte_source){read_at, file, (uint64_t)size};
    return file;
}

/* ---- Editing in place ---- */

ash_status ash__file_write_at(ash_file *file, size_t offset, const void *data, size_t size,
                              ash_error *err) {
    const int code = ash__os_seek(file->descriptor, offset, SEEK_SET)
                         ? ash__file_write_all(file->descriptor, data, size, true)
                         : errno;
    return code ? ash__file_refuse(err, file->path, "write", code) : ASH_OK;
}

ash_status ash__file_cut(ash_file *file, size_t size, ash_error *err) {
    return ash__os_cut_file(file->descriptor, size) == 0 && ash__os_sync_file(file->descriptor) == 0
               ? ASH_OK
               : ash__file_refuse(err, file->path, "write", errno);
}

ash_status ash__file_check_size(const ash_file *file, size_t size, ash_error *err) {
    const identity held = ash__os_identify_open(file->descriptor);
    const identity named = ash__os_identify(file->absolute);

    /* A server that has dropped its privileges may no longer be allowed to look. */
    const bool is_lost =
        held.is_known && !is_same(held, named) && (named.is_known || errno != EACCES);
    if (is_lost || ash__os_regular_size(file->descriptor) != (int64_t)size) {
        return ash_fail(err, ASH_IO, "%.250s: something else has %s it since it was opened",
                        file->path, is_lost ? "removed or replaced" : "written to");
    }
    return ASH_OK;
}
