/* inspect_private.h: the inspector's parts, and what the views of net/sim share with its own. */
#ifndef ASH_INSPECT_PRIVATE_H
#define ASH_INSPECT_PRIVATE_H

#include "net/inspect/http_private.h"

/* ---- Time (timeline.c) ---- */

/* A stretch of recording. */
typedef struct ash__reel {
    ash_bytes bytes;
    uint64_t first_tick;
} ash__reel;

typedef struct ash__timeline {
    ash_world *live; /* NULL for a recording. */
    ash_world *past; /* NULL when there is no history. */
    ash_world *shown;

    /* History is recorded on the newer reel. When that fills, the older is dropped. */
    ash__reel older;
    ash__reel newer;
    size_t reel_limit;
    bool is_recording;
    uint64_t granted_tick; /* How far the last poll let the live world go. */

    ash_replay *replay;
    const ash__reel *replayed;
    size_t replayed_size; /* Of that reel, when the replay was made. */
    uint64_t first_tick;  /* These two are a recording's. */
    uint64_t last_tick;

    bool is_paused;
    uint32_t steps; /* Owed to the host, though paused. */
    uint32_t speed; /* In percent. */
    uint32_t carry; /* Percent of a tick that earlier polls left over. */
    ash_error trouble;
} ash__timeline;

ash_status ash__timeline_start(ash__timeline *timeline, ash_world *live, ash_world *past,
                               ash_error *err);
ash_status ash__timeline_play(ash__timeline *timeline, ash_world *world,
                              const ash_load_desc *recording, ash_error *err);
void ash__timeline_stop(ash__timeline *timeline);

uint64_t ash__timeline_first(const ash__timeline *timeline);
uint64_t ash__timeline_last(const ash__timeline *timeline);

/* Shows the tick nearest to `tick`. */
ash_status ash__timeline_seek(ash__timeline *timeline, uint64_t tick, ash_error *err);

/* Lets one poll's worth of time pass, and returns the ticks that are the host's to run. */
uint32_t ash__timeline_advance(ash__timeline *timeline);

/* ---- Time per system (timing.c) ---- */

enum { ASH__TIMED_TICKS = 120, ASH__TIMED_SYSTEMS = 128 };

typedef struct ash__timings {
    const ash__timeline *timeline;
    char names[ASH__TIMED_SYSTEMS][ASH_MAX_NAME + 1];
    uint32_t name_count;
    uint32_t current;
    uint64_t began_ns;

    struct ash__timed_tick {
        uint64_t ticks_done; /* Once it has run, so that 0 means none. */
        uint32_t ns[ASH__TIMED_SYSTEMS];
    } ticks[ASH__TIMED_TICKS];
    uint64_t ticks_done;
} ash__timings;

ash_timing ash__timings_hook(ash__timings *timings);

/* ---- The inspector (inspect.c) ---- */

typedef struct ash__view {
    char name[ASH_MAX_NAME + 1];
    ash_view_desc desc;
} ash__view;

struct ash_inspector {
    ash_allocator allocator;
    ash_inspector_desc settings;
    uint32_t run; /* Counts the worlds, so that a page notices a switch. */
    char address[80];

    ASH_LIST(ash__view) views;
    const ash__http_request *request; /* The one being answered, if any. */
    ash_bytes json;

    ash__server server;
    ash__timeline timeline;
    ash__timings timings;
};

ash__http_handler ash__inspector_answer;

/* For a view that is being written. */
static inline bool ash__is_exporting(const ash_inspector *inspector) {
    return !inspector->request;
}

/* Appends the view's value, null, or {"error": message}. */
void ash__view_write(const ash__view *view, ash_view_request request, ash_bytes *json);

/* Reads a parameter of the request as a number, or gives `absent`. */
ash_status ash__number_parameter(const ash_inspector *inspector, const char *name, uint64_t absent,
                                 uint64_t *number, ash_error *err);

/* The built-in views. Their `user` is the inspector. */
typedef ash_status ash__view_writer(const ash_view_request *request, ash_bytes *json,
                                    ash_error *err);
ash__view_writer ash__view_time, ash__view_control, ash__view_systems;
ash__view_writer ash__view_components, ash__view_entity, ash__view_edit;
ash__view_writer ash__view_search, ash__view_tables, ash__view_positions;

/* ---- Values as the page reads them (values.c) ---- */

void ash__json_text(ash_bytes *json, const char *text);

/* These two write `,"key":value`. The text may be NULL, and ends at its NUL or at `limit` bytes. */
void ash__json_bool(ash_bytes *json, const char *key, bool value);
void ash__json_member(ash_bytes *json, const char *key, const char *text, size_t limit);

/* Writes a comma, unless a list or an object has only just opened. */
void ash__json_next(ash_bytes *json);

/* An entity or a group is "INDEX:GENERATION", an asset 16 hex digits; null ones are null. */
void ash__json_handle(ash_bytes *json, uint64_t bits);
void ash__json_asset(ash_bytes *json, ash_asset asset);
bool ash__read_handle(const char *text, uint64_t *bits);
bool ash__read_digits(const char *text, unsigned base, uint64_t *number);

/* For drawing: at most three decimals, and 0 for what is not finite. */
void ash__json_coarse(ash_bytes *json, double value);
void ash__json_floats(ash_bytes *json, const float *values, size_t count);

/* One value of a field. Integers of 64 bits are strings, which JavaScript does not round. */
void ash__json_scalar(ash_bytes *json, const ash_field *field, const void *data, size_t size);

/* Reads text as a value of the type into `size` bytes. */
ash_status ash__read_scalar(const char *text, const ash_field *field, void *data, size_t size,
                            ash_error *err);

/* ---- Finding entities (search.c) ---- */

/* The components that name entities: their own name ends in "name" and they have a text field. */
typedef struct ash__naming {
    const ash_component *components[4];
    const ash_field *fields[4];
    uint32_t count;
} ash__naming;

ash__naming ash__naming_of(const ash_world *world);

/* Gives an empty span for an entity with no name. */
ash__span ash__name_of(const ash__naming *naming, const ash_world *world, ash_entity entity);

/* Calls `visit` with each batch of a query that lasts only for this call. */
ash_status ash__each_batch(ash_world *world, const ash_query_desc *desc,
                           void (*visit)(const ash_iter *it, void *context), void *context,
                           ash_error *err);

/* What the page is told of one entity's components. */
enum { ASH__MAX_SHOWN_COMPONENTS = 256 };
uint32_t ash__shown_components(const ash_world *world, ash_entity entity,
                               const ash_component **components);

/* Returns a buffer's elements, or any other component as one element; NULL for a tag. */
const unsigned char *ash__elements_of(const ash_world *world, ash_entity entity,
                                      const ash_component *component, uint32_t *count);

bool ash__is_in_table(const ash_component *component);
bool ash__ends_with(const char *text, const char *end); /* In either case. */

/* Writes `"components":[names]`. */
void ash__json_components(ash_bytes *json, const ash_component *const *components, uint32_t count);

/* Writes the fields that a search result and an entity's view share, after an opening brace. */
void ash__json_entity_head(ash_bytes *json, const ash__naming *naming, const ash_world *world,
                           ash_entity entity);

#endif
