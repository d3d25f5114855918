/* sniff.h: tells what kind of file some bytes are meant to be, even when they are broken. */
#ifndef TOOLS_SNIFF_H
#define TOOLS_SNIFF_H

#include "sim/formats/source.h"

typedef enum sniff_kind {
    SNIFF_UNKNOWN,
    SNIFF_VOX,
    SNIFF_TREE,
    SNIFF_MAP,
    SNIFF_SCENARIO,
    SNIFF_TILED,
    SNIFF_TMX,
    SNIFF_SCENE,
    SNIFF_GRAPH,
    SNIFF_RECIPES,
    SNIFF_JSON,
    SNIFF_SAVE,
    SNIFF_RECORDING
} sniff_kind;

/* Goes by a magic number, then by the extension of the source's name, then by the text. */
sniff_kind sniff(const ash_source *source);

/* The most that ash_file_read should take of the file, so that an oversized one is refused unread.
 */
size_t sniff_size_limit(const char *path);

#endif
