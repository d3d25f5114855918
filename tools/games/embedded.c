/* embedded.c: reads a built-in file as if it were in the checkout. */
#include "tools/games/embedded.h"

#include "ecs/module.h"

ash_status embedded_read(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const size_t folder = strlen(EMBEDDED_FOLDER);
    const bool is_in_folder = strncmp(path, EMBEDDED_FOLDER, folder) == 0;
    (void)user;

    for (const ash_page_file *file = embedded_files; is_in_folder && file->name; file++) {
        if (strcmp(file->name, path + folder) == 0) {
            const ash_sink sink = ash_bytes_sink(bytes);
            return sink.put(sink.user, file->data, file->size) ? ASH_OK : ash_no_memory(err);
        }
    }
    return ash_fail(err, ASH_NOT_FOUND, "%.200s: no such file is built in", path);
}
