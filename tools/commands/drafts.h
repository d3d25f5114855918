/* drafts.h: the script graphs of the scene on show. For each file it owns what is saved and what
 * the match runs, so that every page, and every reload of one, is told the same. */
#ifndef TOOLS_DRAFTS_H
#define TOOLS_DRAFTS_H

#include "ecs/json_writer.h"
#include "sim/formats/json.h"

/* The texts are UTF-8 with plain line ends. */
typedef struct draft {
    char path[ASH_MAX_SOURCE_PATH + 1];
    uint32_t top; /* The scene's asset that it is, or that includes it. */
    bool is_listed;

    ash_bytes saved;
    uint64_t revision; /* Counts the changes to `saved`. */
    ash_error trouble; /* Why the file cannot be read now. */

    ash_bytes running;
    bool is_tried; /* An edit runs in place of the file, until it is saved or given up. */
    uint64_t base; /* The revision that the edit was made from. */
} draft;

typedef struct drafts {
    const char *scene; /* NULL when the match has none. */
    ash_files files;
    bool can_save;

    ash_json *root; /* Of the scene. */
    ASH_LIST(draft) list;
    ash_source proposed; /* A text that stands in for its file while it is checked or started. */
    bool as_on_disk;     /* For one check, the other files' edits do not. */
} drafts;

void drafts_release(drafts *self);

/* Reads the scene again, and the graphs that it leads to. */
void drafts_scan(drafts *self);

/* Call it once a match has started from drafts_edits. `base` is the proposed text's. */
void drafts_started(drafts *self, uint64_t base);

/* Reads each graph as the next match will have it, and no other file. */
ash_files drafts_edits(drafts *self);

/* Makes `text` stand in for the listed file at that path. Returns it, or NULL. */
draft *drafts_propose(drafts *self, const char *path, ash_source text, ash_error *err);

/* Checks the graph, as `ashlar check` would, against a match that has not begun. `faults`, which
 * may be NULL, gets an object for each. */
ash_status drafts_check(drafts *self, const draft *file, ash_world *start, ash__json *faults,
                        ash_error *err);

/* Writes the proposed text over its file, unless that has changed since the revision `base`, or the
 * text is sound only with an edit of another file that is not saved. */
ash_status drafts_save(drafts *self, draft *file, uint64_t base, ash_world *start, ash_error *err);

/* Writes a new graph beside the scene, and adds to the scene an entity that runs it. */
ash_status drafts_create(drafts *self, ash_error *err);

/* Writes the list for the page, with the files as they are now. */
void drafts_write(drafts *self, ash__json *json);

/* Returns the path in one of a scene's "assets" if it is a script graph, or else NULL. */
const char *drafts_path_of_asset(const ash_json *asset);

#endif
