/* view_private.h: the helpers with which Ashlar's own views write JSON, here and in net/sim. They
 * know nothing of the inspector. page/types.js gives the shape of each view. */
#ifndef ASH_VIEW_PRIVATE_H
#define ASH_VIEW_PRIVATE_H

#include "ecs/json_writer.h"
#include "net/inspect/inspect.h"

typedef ash_status ash__view_writer(const ash_view_request *request, ash_bytes *out,
                                    ash_error *err);

/* Returns a writer for the page, which would round a 64-bit field that was not a string. */
static inline ash__json ash__page_json(ash_bytes *out) {
    return (ash__json){.out = out, .quotes_wide = true};
}

/* Writes NULL as "", so that the page need not test each text. */
void ash__json_label(ash__json *json, const char *key, const char *text);

/* For drawing: at most three decimals, and 0 for what is not finite. */
void ash__json_coarse(ash__json *json, const char *key, double value);
void ash__json_floats(ash__json *json, const char *key, const float *values, size_t count);

/* Adds a coarse number to a packed list: one string with spaces between its numbers, which an
 * export stores as one piece. Open and close the list with '"' as the bracket. */
void ash__json_pack(ash__json *json, double value);

/* Calls `visit` with each batch of a query that lasts only for this call. */
ash_status ash__each_batch(ash_world *world, const ash_query_desc *desc,
                           void (*visit)(const ash_iter *it, void *context), void *context,
                           ash_error *err);

/* Writes a list with an object for each active entity that has the component: its id, and what
 * `write` adds. */
ash_status ash__json_each(ash__json *json, const char *key, ash_world *world,
                          const ash_component *component,
                          void (*write)(ash__json *json, ash_world *world, ash_entity entity),
                          ash_error *err);

#endif
