/* source.c: paths, other files, and error reports. */
#include "sim/formats/formats_private.h"

/* ---- Other files ---- */

ash_status ash_files_read(const ash_files *files, const char *path, ash_bytes *bytes,
                          ash_error *err) {
    if (!files || !files->read) {
        return ash_fail(err, ASH_NOT_FOUND, "%s: the host gave no way to read other files", path);
    }

    /* A host's callback may forget the message, or ignore that `bytes` could not grow. */
    ash_error cause = {ASH_OK, ""};
    const ash_status status = files->read(files->user, path, bytes, &cause);
    if (bytes->failed) {
        return ash_no_memory(err);
    }
    if (status == ASH_OK) {
        return ASH_OK;
    }
    if (cause.message[0] == '\0') {
        return ash_fail(err, status, "%s: %s", path, ash_status_text(status));
    }
    return ash_fail(err, status, "%s", cause.message);
}

typedef struct path_builder {
    char text[ASH_MAX_SOURCE_PATH + 2]; /* Every part is followed by a slash. */
    size_t length;
    size_t fixed; /* The root, and the leading "../" that nothing can fold away. */
    bool too_long;
} path_builder;

/* Both kinds on every system, so that a file written on Windows names the same files elsewhere. */
static bool is_slash(char letter) {
    return letter == '/' || letter == '\\';
}

/* Returns the length of a leading "/", "//" or "C:/". */
static size_t root_length(const char *path) {
    if (is_slash(path[0])) {
        return is_slash(path[1]) ? 2 : 1;
    }

    const int letter = path[0] | 0x20;
    return letter >= 'a' && letter <= 'z' && path[1] == ':' && is_slash(path[2]) ? 3 : 0;
}

/* Folds "." and ".." by the text alone, since there may be no disk to ask about links. */
static void add_part(path_builder *path, const char *part, size_t length) {
    const bool goes_up = length == 2 && part[0] == '.' && part[1] == '.';
    if (length == 0 || (length == 1 && part[0] == '.')) {
        return;
    }

    if (goes_up && path->length > path->fixed) {
        do {
            path->length--;
        } while (path->length > path->fixed && path->text[path->length - 1] != '/');
        return;
    }

    if (path->length + length > ASH_MAX_SOURCE_PATH) {
        path->too_long = true;
        return;
    }

    memcpy(path->text + path->length, part, length);
    path->length += length;
    path->text[path->length++] = '/';
    if (goes_up) {
        path->fixed = path->length;
    }
}

/* Adds the folders of `text`, and returns what follows the last of them. */
static const char *add_folders(path_builder *path, const char *text) {
    const size_t root = root_length(text);
    if (root > 0) {
        *path = (path_builder){.length = root, .fixed = root};
        for (size_t i = 0; i < root; i++) {
            path->text[i] = (char)(is_slash(text[i]) ? '/' : text[i]);
        }
    }

    for (text += root;;) {
        const size_t length = strcspn(text, "/\\");
        if (text[length] == '\0') {
            return text;
        }
        add_part(path, text, length);
        text += length + 1;
    }
}

/* A `path` with a root of its own starts the builder afresh, and so ignores `from`. */
ash_status ash_files_resolve(const char *from, const char *path,
                             char resolved[ASH_MAX_SOURCE_PATH + 1], ash_error *err) {
    path_builder built = {.length = 0};
    (void)add_folders(&built, from ? from : "");

    const char *name = add_folders(&built, path);
    add_part(&built, name, strlen(name));
    if (built.too_long) {
        return ash_fail(err, ASH_LIMIT, "the path \"%.60s...\" is longer than %d bytes", path,
                        ASH_MAX_SOURCE_PATH);
    }

    /* The last slash goes, unless it is the root's. */
    if (built.length == 0) {
        built.text[built.length++] = '.';
    } else if (built.length > root_length(built.text)) {
        built.length--;
    }
    memcpy(resolved, built.text, built.length);
    resolved[built.length] = '\0';
    return ASH_OK;
}

/* ---- Errors ---- */

void ash__error_at(ash_error *err, const char *file, ash_place place) {
    if (!err) {
        return;
    }

    /* A long path loses its start, so that the cause still fits in the message. */
    enum { LONGEST_FILE = 140 };
    const char *cut = "";
    file = file ? file : "input";
    if (strlen(file) > LONGEST_FILE) {
        file += strlen(file) - LONGEST_FILE;
        cut = "...";
    }

    if (place.line == 0) {
        ash_error_set(err, err->status, "%s%s: %s", cut, file, err->message);
    } else {
        ash_error_set(err, err->status, "%s%s:%lu:%lu: %s", cut, file, (unsigned long)place.line,
                      (unsigned long)place.column, err->message);
    }
}

/* Running out of memory replaces the first fault, since it must not pass for a bad file. */
static void record(ash_report *report, const ash_error *error) {
    const bool is_first = report->count == 0;
    if (is_first || (error->status == ASH_NO_MEMORY && report->first.status != ASH_NO_MEMORY)) {
        report->first = *error;
    }

    report->count += report->count < UINT32_MAX;
    if (report->on_error) {
        report->on_error(report->user, error);
    }
}

void ash_report_at(ash_report *report, ash_place place, const char *format, ...) {
    ash_error error;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&error, ASH_BAD_DATA, format, arguments);
    va_end(arguments);

    ash__error_at(&error, report->file, place);
    record(report, &error);
}

/* Line 0 means that the message has its own place, as one from another file does. */
void ash_report_error(ash_report *report, ash_place place, const ash_error *error) {
    ash_error placed = *error;
    if (placed.status == ASH_OK) {
        placed.status = ASH_BAD_DATA;
    }
    if (place.line != 0) {
        ash__error_at(&placed, report->file, place);
    }
    record(report, &placed);
}

ash_status ash_report_status(const ash_report *report, ash_error *err) {
    if (report->count == 0) {
        return ASH_OK;
    }

    if (err) {
        *err = report->first;
    }
    return report->first.status;
}
