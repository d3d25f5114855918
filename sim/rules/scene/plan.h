/* scene_private.h: the plan of a scene. Reading a file makes a plan and changes no state; only a
 * plan with no fault is applied to the world.
 *
 *     scene_read.c    the file's sections, into a plan
 *     scene_tiled.c   its maps, into entries and terrain
 *     scene_values.c  component values and descriptors, for those two
 *     scene_names.c   names, likewise
 *     scene_memory.c  the limit on what all of that takes
 *     scene_apply.c   a plan into the world, and a scene out of it
 */
#ifndef ASH_SCENE_PRIVATE_H
#define ASH_SCENE_PRIVATE_H

#include "ecs/support.h"
#include "sim/ai/terrain.h"
#include "sim/base/motion.h"
#include "sim/formats/tiled.h"
#include "sim/rules/fields.h"
#include "sim/rules/scene.h"

/* ---- What a loaded scene remembers, on its own entity, in order to unload ---- */

/* A buffer: each baker that ran and has an undo. */
typedef struct ash__scene_baked {
    char baker[ASH_MAX_NAME + 1];
    ash_entity entity;
    uint64_t memo;
} ash__scene_baked;
ASH_DECLARE(ash__scene_baked);

/* A buffer: each resource that the scene set. What it held before is `size` bytes from `first` in
 * the buffer of bytes, field after field for each of `count` elements. */
typedef struct ash__scene_resource {
    char component[ASH_MAX_NAME + 1];
    uint32_t first;
    uint32_t size;
    uint32_t count;
    bool existed;
} ash__scene_resource;
ASH_DECLARE(ash__scene_resource);

typedef struct ash__scene_byte {
    uint8_t value;
} ash__scene_byte;
ASH_DECLARE(ash__scene_byte);

/* On a scene that set a resource which loaded scenes had set: one more than the highest rank among
 * those. A scene without it has rank 0. */
typedef struct ash__scene_rank {
    uint32_t rank;
} ash__scene_rank;
ASH_DECLARE(ash__scene_rank);

/* A tag: the world's terrain is this scene's. */
ASH_DECLARE(ash__scene_terrain);

/* ---- The world's extension, in scene.c ---- */

typedef struct ash__scene_setup {
    ASH_LIST(const ash_asset_loader *) loaders;
    ASH_LIST(const ash_baker *) bakers;
    ash_query spawn_points;
    ash_query scenes;
    bool installed;
} ash__scene_setup;

/* NULL until scenes are installed. */
const ash__scene_setup *ash__scene_setup_of(const ash_world *world);

/* Returns the baker and its services, or NULL with the nearest name of the one that is missing. */
const ash_baker *ash__baker_find(const ash_world *world, const char *name,
                                 void *services[ASH_MAX_BAKER_SERVICES], ash_error *err);

/* ---- The plan ---- */

/* Until the entities exist, a field that names one holds this plus the index of its entry. No real
 * handle has so large an index. */
#define ASH__SCENE_LINK UINT64_C(0x80000000)

/* In place of an index, for a name that several Tiled objects have. */
#define ASH__SCENE_AMBIGUOUS UINT32_MAX

/* A table from names, which it does not own, to indices. */
typedef struct ash__scene_names {
    struct ash__scene_name {
        const char *text;
        uint32_t hash;
        uint32_t index;
    } * slots;
    uint32_t count;
    uint32_t capacity;
} ash__scene_names;

/* A component and its data, or a baker and its settings. Data that is not changed is shared. */
typedef struct ash__scene_value {
    const ash_component *component; /* NULL for a baker with no settings. */
    const ash_baker *baker;
    const ash_json *json; /* What last wrote it, or NULL. */
    uint32_t offset;      /* In the plan's data. */
    uint32_t count;       /* 1, but for a buffer. */
} ash__scene_value;

typedef struct ash__scene_span {
    uint32_t first;
    uint32_t count;
} ash__scene_span;

/* As the "for" of an entry lists them. */
typedef enum ash__scene_audience {
    ASH__FOR_BOTH,
    ASH__FOR_SERVER,
    ASH__FOR_CLIENT
} ash__scene_audience;

typedef struct ash__scene_entry {
    const ash_json *json;
    const char *name; /* NULL when it has none. */
    ash_entity entity;
    ash__scene_span values;
    uint32_t parent; /* Its index plus one, or 0. */
    ash__scene_audience audience;
    bool wanted;       /* On this side. */
    bool is_classless; /* A Tiled object that is no entity on any side. */
} ash__scene_entry;

typedef struct ash__scene_descriptor {
    const ash_json *json; /* NULL for one of the world's. */
    ash__scene_span values;
    bool is_started;
    bool is_built;
} ash__scene_descriptor;

typedef struct ash__scene_map {
    const ash_json *json;
    ash_tiled *tiled;
    char *path;
    uint32_t first_entry; /* Each object has an entry. */
    ash__scene_audience audience;
} ash__scene_map;

typedef struct ash__scene_plan {
    ash_world *world;
    const ash_allocator *allocator; /* The world's, behind a meter that charges for each block. */
    const ash_scene_file *file;
    ash_report report;
    uint64_t charged; /* Bytes that the plan holds, and that the world will. */
    bool is_spent;    /* Memory or the limit ran out, so reading stops. */
    ash__map weights; /* From each asset that has been charged for to its ash_asset_weight. */
    ash_json *root;
    ash_scene scene;

    ASH_LIST(ash__scene_entry) entries;
    ASH_LIST(ash__scene_descriptor) descriptors;
    ASH_LIST(ash_scene_asset) assets;
    ASH_LIST(ash__scene_map) maps;
    ash__scene_span resources;
    ash_terrain_map terrain; /* Its two arrays are one block, which the plan owns. */

    ash__scene_names entity_names;
    ash__scene_names descriptor_names;
    ash__scene_names asset_names;
    ash__scene_names object_ids; /* Of the map that is being imported. */
    uint64_t seed;
    uint32_t hints_given;

    /* The draft is the values from `draft` on. It alone owns the data from `draft_data` on. */
    ASH_LIST(ash__scene_value) values;
    ash_bytes data;
    uint32_t draft;
    size_t draft_data;
} ash__scene_plan;

/* ---- scene_names.c. From here on, a call that fails has reported why. ---- */

/* Returns the name's slot, which is added with `index` if it is new; NULL when out of memory. */
struct ash__scene_name *ash__scene_name_add(ash__scene_plan *plan, ash__scene_names *names,
                                            const char *text, uint32_t index);
const struct ash__scene_name *ash__scene_name_get(const ash__scene_plan *plan,
                                                  const ash__scene_names *names, const char *text);
void ash__scene_names_release(const ash__scene_plan *plan, ash__scene_names *names);

/* With the nearest of the names. */
void ash__scene_report_unknown(ash__scene_plan *plan, const ash__scene_names *names,
                               const char *what, const char *name, ash_place place);

/* Gives the index of the entry that a JSON value names. */
bool ash__scene_find_entry(ash__scene_plan *plan, const ash_json *name, uint32_t *index);
ash_handle_names ash__scene_handle_names(ash__scene_plan *plan);

/* ---- scene_memory.c ---- */

/* Returns the allocator for a plan that has its world and file. */
ash_allocator ash__scene_meter(ash__scene_plan *plan);
uint64_t ash__scene_bytes_left(const ash__scene_plan *plan);

/* Count against the limit, and report going past it. */
void ash__scene_charge(ash__scene_plan *plan, uint64_t bytes);
void ash__scene_charge_asset(ash__scene_plan *plan, ash_asset asset);
void ash__scene_charge_entity(ash__scene_plan *plan, ash__scene_span values);
void ash__scene_weights_release(ash__scene_plan *plan);

/* Reports running out of memory, unless `obtained`. */
bool ash__scene_has_memory(ash__scene_plan *plan, bool obtained);

/* Reports the error of a call that used the plan's allocator, unless the limit caused it. */
void ash__scene_report(ash__scene_plan *plan, ash_place place, const ash_error *error);

/* ---- scene_values.c ---- */

/* Gives the values of the scene's descriptor of that name, or else the world's. Not in a draft. */
bool ash__scene_descriptor_values(ash__scene_plan *plan, const char *name, ash_place place,
                                  ash__scene_span *values);

/* Returns the component if a scene may set it: as a resource, or else on an entity. */
const ash_component *ash__scene_component(ash__scene_plan *plan, const char *name, ash_place place,
                                          bool as_resource);

void ash__scene_draft_begin(ash__scene_plan *plan, ash__scene_span inherited);
ash__scene_span ash__scene_draft(const ash__scene_plan *plan);

/* Returns the draft's own value of a component that is no buffer, added if need be; or NULL. It is
 * good until the next call. */
void *ash__scene_draft_edit(ash__scene_plan *plan, const ash_component *component);

/* Read one component, an object of them, or an object of bakers. */
void ash__scene_draft_component(ash__scene_plan *plan, const ash_component *component,
                                const ash_json *json);
void ash__scene_draft_components(ash__scene_plan *plan, const ash_json *object, bool as_resources);
void ash__scene_draft_bakers(ash__scene_plan *plan, const ash_json *object);

/* Returns the data of a component among the values, or NULL. */
const void *ash__scene_value_get(const ash__scene_plan *plan, ash__scene_span values,
                                 const ash_component *component);

/* ---- scene_read.c ---- */

/* Fills a plan that has its world, allocator, file and report. */
void ash__scene_read(ash__scene_plan *plan);
void ash__scene_plan_release(ash__scene_plan *plan);

/* Reads the "for" of an object. */
ash__scene_audience ash__scene_audience_of(ash__scene_plan *plan, const ash_json *object);
bool ash__scene_wants(const ash__scene_plan *plan, ash__scene_audience audience);

/* Reads the file that a JSON string names, relative to the scene. */
bool ash__scene_fetch(ash__scene_plan *plan, const ash_json *name,
                      char path[ASH_MAX_SOURCE_PATH + 1], ash_bytes *bytes);

/* Makes the draft the entry's values, with its name and its side's tag. */
void ash__scene_entry_finish(ash__scene_plan *plan, ash__scene_entry *entry);

/* Reads a vector, if there is one. */
void ash__scene_read_vector(ash__scene_plan *plan, const ash_json *json, ash_vec3 *vector);

/* ---- scene_tiled.c ---- */

/* Reads one item of "maps", and adds the entries of its objects, so that their names are known. */
void ash__scene_map_declare(ash__scene_plan *plan, const ash_json *json);

/* Fills in those entries, and the terrain. */
void ash__scene_map_import(ash__scene_plan *plan, const ash__scene_map *map);

#endif
