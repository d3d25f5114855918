/* plan.h: the plan of a scene. Reading a file makes a plan and changes no state, and only a
 * plan with no fault is applied to the world. A call that takes a plan reports its own failure. */
#ifndef ASH_SCENE_PLAN_H
#define ASH_SCENE_PLAN_H

#include "ecs/arena.h"
#include "sim/ai/terrain.h"
#include "sim/base/motion.h"
#include "sim/formats/tiled.h"
#include "sim/rules/fields.h"
#include "sim/rules/names_private.h"
#include "sim/rules/scene/setup.h"

/* Until the entities exist, a field that names one holds this plus the index of its entry. No real
 * handle has so large an index. */
#define ASH__SCENE_LINK UINT64_C(0x80000000)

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
    bool is_ambiguous; /* A later Tiled object has its name too. */
} ash__scene_entry;

typedef struct ash__scene_descriptor {
    const ash_json *json; /* NULL for one of the world's. */
    ash__scene_span values;
    bool is_started;
    bool is_built;
} ash__scene_descriptor;

/* One of the scene's descriptors that an asset can spawn, and which therefore outlasts the plan. */
typedef struct ash__scene_prefab {
    uint32_t descriptor;
    ash_asset user;
} ash__scene_prefab;

typedef struct ash__scene_map {
    const ash_json *json;
    ash_tiled *tiled;
    char *path;
    uint32_t first_entry; /* Each object has an entry. */
    ash__scene_audience audience;
} ash__scene_map;

typedef struct ash__scene_plan {
    ash_world *world;
    ash_allocator allocator; /* The arena's, behind a meter that charges for each block. */
    const ash_scene_file *file;
    ash_report report;
    uint64_t charged; /* Bytes that the plan holds, and that the world will. */
    bool exhausted;   /* Memory or the limit ran out, so reading stops. */
    ash__map weights; /* From each asset that has been charged for to its ash_asset_weight. */
    ash_json *root;
    ash_scene scene;

    ASH_LIST(ash__scene_entry) entries;
    ASH_LIST(ash__scene_descriptor) descriptors;
    ASH_LIST(ash_scene_asset) assets;
    ASH_LIST(ash__scene_map) maps;
    ASH_LIST(ash__scene_prefab) prefabs;
    ash__scene_span resources;
    ash_terrain_map terrain;

    /* From names to indices in those lists. */
    ash_registry entity_names;
    ash_registry descriptor_names;
    ash_registry asset_names;
    ash_registry object_ids; /* Of the map that is being imported. */
    uint32_t depth;          /* Of the descriptors that are being built, one inside another. */
    uint32_t hints_given;
    uint32_t missing_assets; /* The faults of instances with a null asset. */

    /* The draft is the values from `draft` on. It alone owns the data from `draft_data` on. */
    ASH_LIST(ash__scene_value) values;
    ash_bytes data;
    uint32_t draft;
    size_t draft_data;
} ash__scene_plan;

/* Returns an empty plan, which is an arena, or NULL when out of memory. */
ash__scene_plan *ash__scene_plan_create(ash_world *world, const ash_scene_file *file,
                                        ash_error *err);

/* ---- Memory ---- */

uint64_t ash__scene_bytes_left(const ash__scene_plan *plan);

/* These count against the limit, and report going past it. */
void ash__scene_charge(ash__scene_plan *plan, uint64_t bytes);
void ash__scene_charge_asset(ash__scene_plan *plan, ash_asset asset);
void ash__scene_charge_entity(ash__scene_plan *plan, ash__scene_span values);

/* Reports running out of memory, unless `obtained`. */
bool ash__scene_has_memory(ash__scene_plan *plan, bool obtained);

/* Adds an item to one of the plan's lists, and says whether it could. */
#define ash__scene_push(plan, list, item)                                                          \
    ash__scene_has_memory(plan, ash_list_push(&(plan)->allocator, &(plan)->list, item))

/* Reports the error of a call that used the plan's allocator, unless the limit caused it. */
void ash__scene_report(ash__scene_plan *plan, ash_place place, const ash_error *error);

/* ---- Names ---- */

/* Returns the index that the name has now: `index` if it is new, and ASH__NO_INDEX when out of
 * memory. */
uint32_t ash__scene_name_add(ash__scene_plan *plan, ash_registry *names, const char *name,
                             uint32_t index);

/* These fail, and report, with the nearest of the names. */
ash_status ash__scene_unknown(ash__scene_plan *plan, const ash_registry *names, const char *what,
                              const char *name, ash_error *err);
void ash__scene_report_unknown(ash__scene_plan *plan, const ash_registry *names, const char *what,
                               const char *name, ash_place place);

/* Gives the index of the entry that a JSON value names. */
bool ash__scene_find_entry(ash__scene_plan *plan, const ash_json *name, uint32_t *index);
ash_handle_names ash__scene_handle_names(ash__scene_plan *plan);

/* ---- What several sections of a file have ---- */

/* Reads the "for" of an object. */
ash__scene_audience ash__scene_audience_of(ash__scene_plan *plan, const ash_json *object);
bool ash__scene_wants(const ash__scene_plan *plan, ash__scene_audience audience);

/* Reads the file that a JSON string names, relative to the scene. */
bool ash__scene_fetch(ash__scene_plan *plan, const ash_json *name,
                      char path[ASH_MAX_SOURCE_PATH + 1], ash_bytes *bytes);

/* Reads a vector, if there is one. */
void ash__scene_read_vector(ash__scene_plan *plan, const ash_json *json, ash_vec3 *vector);

#endif
