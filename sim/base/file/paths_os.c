/* paths_os.c: where a path leads, and the steps that every writer takes. Two paths are compared by
 * asking the file system, and never by their text. */
#include "sim/base/file/system.h"

ash_status ash__file_refuse(ash_error *err, const char *path, const char *action, int code) {
    const ash_status status = code == ENOENT ? ASH_NOT_FOUND : ASH_IO;
    return ash_fail(err, status, "%.250s: cannot %s: %s", path, action, strerror(code));
}

ash_status ash__file_in_use(ash_error *err, const char *path) {
    return ash_fail(err, ASH_IO,
                    "%.250s: in use: another process, or this one, has it open to write", path);
}

ash_status ash__file_check_path(const char *path, ash_error *err) {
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
int ash__file_write_all(int descriptor, const unsigned char *data, size_t size, bool durable) {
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
    return durable && ash__os_sync_file(descriptor) != 0 ? errno : 0;
}

/* Some file systems report a failed write only here. Returns the first cause. */
int ash__file_close_after(int descriptor, int code) {
    return close(descriptor) != 0 && code == 0 ? errno : code;
}

/* A file behind /dev/stdout is the shell's: output joins it where the shell left off. */
void ash__file_open_destination(const char *path, int flags, destination *to) {
    ash__os_follow_links(path, to->target);
    const int named = ash__os_descriptor_at(to->target);

    if (named >= 0 && ash__os_regular_size(named) >= 0) {
        to->descriptor = ash__os_duplicate_to_write(named);
        to->is_stream = true;
    } else {
        to->descriptor = ash__os_open_path(path, O_WRONLY | flags, FOR_ALL);
        to->is_stream = to->descriptor < 0 ? named >= 0 : ash__os_regular_size(to->descriptor) < 0;
    }
}

/* Makes NAME.0.SUFFIX. Another writer, or one that crashed, may hold the first numbers. */
int ash__file_open_beside(const char *target, const char *suffix, int mode, char made[PATH_SPACE]) {
    size_t stem = ASH_MIN(strlen(target), ash__os_folder_length(target) + LONGEST_STEM);
    while (stem > 0 && (target[stem] & 0xc0) == 0x80) {
        stem--; /* Some file systems refuse half a character. */
    }

    for (unsigned number = 0; number < NAMES_BESIDE; number++) {
        snprintf(made, PATH_SPACE, "%.*s.%u.%s", (int)stem, target, number, suffix);

        const int descriptor = ash__os_open_path(made, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
    }
    return -1;
}

/* ---- Names ---- */

bool ash_file_same(const char *first, const char *second) {
    /* Only the file system knows which spellings it takes for one name, so it is asked. */
    char target[PATH_SPACE];
    ash__os_follow_links(first, target);
    const int made = ash__os_open_path(target, O_WRONLY | O_CREAT | O_EXCL, FOR_OWNER);

    const bool same = is_same(ash__os_identify(first), ash__os_identify(second));
    if (made >= 0) {
        close(made);
        ash__os_remove_path(target);
    }
    return same;
}

bool ash_file_is_open_as(const char *path, int descriptor) {
    return is_same(ash__os_identify(path), ash__os_identify_open(descriptor));
}

bool ash_file_is_stored(const char *path) {
    char target[PATH_SPACE];
    ash__os_follow_links(path, target);
    return ash__os_identify(path).is_known && !ash__os_is_pipe(path) &&
           ash__os_descriptor_at(target) < 0;
}

size_t ash_file_peek(const char *path, void *start, size_t size) {
    const int descriptor = ash_file_is_stored(path) ? ash__os_open_path(path, O_RDONLY, 0) : -1;
    if (descriptor < 0) {
        return 0;
    }

    const ptrdiff_t got = read(descriptor, start, (unsigned)size);
    close(descriptor);
    return got > 0 ? (size_t)got : 0;
}

/* An empty file reserves the new name first, since a rename would replace whatever had it. */
ash_status ash_file_move_aside(const char *path, const char *suffix,
                               char moved[ASH_FILE_PATH_SPACE], ash_error *err) {
    ASH_TRY(ash__file_check_path(path, err));

    char target[PATH_SPACE];
    ash__os_follow_links(path, target);

    const int reserved = ash__file_open_beside(target, suffix, FOR_OWNER, moved);
    if (reserved < 0) {
        return ash__file_refuse(err, path, "move it aside", errno);
    }

    close(reserved);
    if (ash__os_rename_over(target, moved) != 0) {
        const int code = errno;
        ash__os_remove_path(moved);
        return ash__file_refuse(err, path, "move it aside", code);
    }

    ash__os_sync_folder_of(target);
    return ASH_OK;
}
