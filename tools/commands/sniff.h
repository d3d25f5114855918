/* sniff.h: tells what kind of file some bytes are meant to be, even when they are broken. */
#ifndef TOOLS_SNIFF_H
#define TOOLS_SNIFF_H

#include "sim/base/file.h"
#include "sim/formats/source.h"

typedef enum sniff_kind {
    SNIFF_UNKNOWN,
    SNIFF_VOX,
    SNIFF_TREE,
    SNIFF_MAP,
    SNIFF_SCENARIO,
    SNIFF_TILED,
    SNIFF_SCENE,
    SNIFF_GRAPH,
    SNIFF_RECIPES,
    SNIFF_JOURNAL,
    SNIFF_JSON,
    SNIFF_SAVE,
    SNIFF_RECORDING
} sniff_kind;

/* Goes by a magic number, then by the extension of the source's name, then by the text. */
sniff_kind sniff(const ash_source *source);

typedef struct sniffed {
    sniff_kind kind;
    ash_bytes bytes;     /* Empty for a recording that is left in its file. */
    ash_load_desc match; /* For reading it as a save or a recording. */
    ash_file *file;
} sniffed;

/* Reads a file, unless it is too large for its kind: that is refused unread. A save or a recording
 * may be of any size, since the command writes them so, and a recording is only opened, unless it
 * comes through a pipe. Close it even after a failure. */
ash_status sniff_open(sniffed *input, const char *path, ash_error *err);
void sniff_close(sniffed *input);

/* Goes by the first bytes of a stored file alone. SNIFF_UNKNOWN if they are no magic number. */
sniff_kind sniff_magic_of(const char *path);

#endif
