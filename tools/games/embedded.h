/* embedded.h: the files built into the command, so that it works from any directory: all under
 * tools/games/ but C sources, manuals and screenshots. */
#ifndef TOOLS_EMBEDDED_H
#define TOOLS_EMBEDDED_H

#include "net/inspect/inspect.h"

#define EMBEDDED_FOLDER "tools/games/"

/* Made by tools/build/embed.sh, and named from EMBEDDED_FOLDER. */
extern const ash_page_file embedded_files[];

/* The `read` of an ash_files. It takes a path from the top of the checkout. */
ash_status embedded_read(void *user, const char *path, ash_bytes *bytes, ash_error *err);

#endif
