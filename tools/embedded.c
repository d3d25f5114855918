/* embedded.c: finds a built-in file. The table itself is made by embed.sh. */
#include "tools/embedded.h"

#include <string.h>

const embedded_file *embedded_find(const char *path) {
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (strcmp(file->path, path) == 0) {
            return file;
        }
    }
    return NULL;
}
