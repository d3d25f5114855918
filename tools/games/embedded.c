/* embedded.c: finds a built-in file. The table itself is made by embed.sh. */
#include "tools/games/embedded.h"

#include <string.h>

const ash_page_file *embedded_find(const char *path) {
    const size_t folder = strlen(EMBEDDED_FOLDER);
    if (strncmp(path, EMBEDDED_FOLDER, folder) != 0) {
        return NULL;
    }

    for (const ash_page_file *file = embedded_files; file->name; file++) {
        if (strcmp(file->name, path + folder) == 0) {
            return file;
        }
    }
    return NULL;
}
