/* embedded.h: the files built into the command, so that it works from any directory: all under
 * tools/games/ but C sources, manuals and screenshots. */
#ifndef TOOLS_EMBEDDED_H
#define TOOLS_EMBEDDED_H

#include <stddef.h>

typedef struct embedded_file {
    const char *path;          /* From the top of the checkout: "tools/games/siege/siege.json". */
    const unsigned char *data; /* Followed by a NUL that `size` does not count. */
    size_t size;
} embedded_file;

/* In order of path, and ended by an entry with none. */
extern const embedded_file embedded_files[];

/* Returns the file of exactly that path, or NULL. */
const embedded_file *embedded_find(const char *path);

#endif
