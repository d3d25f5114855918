/* inspect_private.h: the inspector's state and its built-in views, lowest file first. The `user`
 * of each of those views is the inspector. */
#ifndef ASH_INSPECT_PRIVATE_H
#define ASH_INSPECT_PRIVATE_H

#include "ecs/arena.h"
#include "net/http/http.h"
#include "net/inspect/timeline_private.h"
#include "net/inspect/view_private.h"

typedef struct ash__named_view {
    char name[ASH_MAX_NAME + 1];
    ash_view_desc desc;
} ash__named_view;

struct ash_inspector {
    ash_allocator allocator;
    ash_inspector_desc settings;
    uint32_t run; /* Counts the worlds, so that a page notices a switch. */
    char address[80];

    ASH_LIST(ash__named_view) views;
    ash__slice query; /* Of the request being answered. Empty in an export. */
    ash_bytes answer;

    ash__http_server server;
    ash__timeline timeline;
    ash__profiler profiler;
};

/* ---- Entities (entities.c) ---- */

ash__view_writer ash__view_entity, ash__view_search;

enum { ASH__MAX_SHOWN_COMPONENTS = 256 };

/* Lists an entity's components, with their nested structs flattened, and returns how many. */
uint32_t ash__shown_components(const ash_world *world, ash_entity entity,
                               const ash_component *components[ASH__MAX_SHOWN_COMPONENTS]);

/* Returns a buffer's elements, or any other component as one element; NULL for a tag. */
const unsigned char *ash__elements_of(const ash_world *world, ash_entity entity,
                                      const ash_component *component, uint32_t *count);

/* Writes the member "components": a list of their names. */
void ash__json_components(ash__json *json, const ash_component *const *components, uint32_t count);

bool ash__is_in_table(const ash_component *component);
bool ash__ends_with(const char *text, const char *end); /* In either case. */

/* Reads "INDEX:GENERATION", or "" as the null handle. */
bool ash__read_handle(const char *text, uint64_t *bits);

/* ---- The whole world (world_views.c), and edits (edit.c) ---- */

ash__view_writer ash__view_components, ash__view_tables, ash__view_markers, ash__view_edit;

/* Writes the member "edits": those that wait for the world's next tick. */
void ash__json_edits(ash__json *json, const ash_world *world);

/* ---- The inspector (inspect.c) ---- */

ash__http_handler ash__inspector_answer;

/* Appends the view's value in the world on show, null, or {"error": message}. */
void ash__view_write(ash_inspector *inspector, const ash__named_view *view,
                     ash_view_request request, ash_bytes *out);

#endif
