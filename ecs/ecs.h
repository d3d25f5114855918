/* ecs.h: Ashlar's deterministic entity component system.
 *
 *     ASH_STRUCT(Position, (float, x), (float, y));
 *     ASH_DEFINE(Position, 0);
 *
 *     static void fall(ash_iter *it) {
 *         Position *position = ash_write(it, Position);
 *         ASH_EACH(it, row) { position[row].y -= 1; }
 *     }
 *
 *     ash_world *world = ash_world_create(NULL, NULL);
 *     ash_system_add(world, &(ash_system_desc){
 *         .name = "fall", .run = fall, .query.terms = {ASH_WRITE(Position)}}, NULL);
 *     ash_entity stone = ash_spawn_with(world, ASH_VALUE(Position, {0, 10}));
 *     ash_step(world, NULL);
 *     float height = ash_get(world, stone, Position)->y;
 *     ash_world_destroy(world);
 *
 * What holds for every call:
 * - Zero is the default in every desc, and all zero is the null handle.
 * - Arguments run: world, subject, inputs, outputs, error. `err` may be NULL.
 * - A direct call that fails changes nothing.
 * - A call marked "Queued" waits, inside a system or listener, until that returns. Queued calls
 *   then apply in order, and one whose entity has gone is dropped. None undoes a later call that
 *   acts at once: see ash_edit.
 * - A world belongs to one thread at a time. Worlds share nothing.
 */
#ifndef ASH_ECS_H
#define ASH_ECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ASH__EXTERN extern "C"
extern "C" {
#else
#define ASH__EXTERN extern
#endif

#define ASH_VERSION "2.0.0-dev"

/* Returns the ASH_VERSION that the library was built with, which for a shared library may differ
 * from the caller's header. */
const char *ash_version(void);

/* ---- Errors, memory and bytes ---------------------------------------------------------------- */

typedef enum ash_status {
    ASH_OK = 0,
    ASH_NO_MEMORY = 1,
    ASH_STALE = 2,     /* The handle is null, or what it named is gone. */
    ASH_NOT_FOUND = 3, /* No such name, component or tick. */
    ASH_INVALID = 4,   /* The arguments make no sense, or not at this moment. */
    ASH_BAD_DATA = 5,  /* A file or packet is malformed. */
    ASH_LIMIT = 6,     /* A stated limit would be passed. */
    ASH_FROZEN = 7,    /* The rule book no longer changes. */
    ASH_IO = 8,        /* A sink, file or socket failed. */
    ASH_DESYNC = 9     /* Two runs that should agree do not. */
} ash_status;

typedef struct ash_error {
    ash_status status;
    char message[380]; /* The place and the cause, on one line, with no control characters. */
} ash_error;

/* Returns a few words for the status, such as "out of memory". */
const char *ash_status_text(ash_status status);

/* All zero means libc. A world with parallel systems calls it from their threads too. */
typedef struct ash_allocator {
    void *(*obtain)(void *user, size_t size, size_t align); /* NULL when out of memory. */
    void (*release)(void *user, void *block, size_t size, size_t align);
    void *user;
} ash_allocator;

/* Where output goes. `put` takes all the bytes, or returns false. */
typedef struct ash_sink {
    bool (*put)(void *user, const void *data, size_t size);
    void *user;
} ash_sink;

/* Where input that is not in memory comes from. `read` gives all the bytes, which lie within
 * `size`, or returns false. */
typedef struct ash_byte_source {
    bool (*read)(void *user, uint64_t offset, void *data, size_t size);
    void *user;
    uint64_t size;
} ash_byte_source;

/* A growing block of bytes. All zero is empty; set `size` to 0 to reuse the memory. */
typedef struct ash_bytes {
    unsigned char *data;
    size_t size;
    size_t capacity;
    ash_allocator allocator;
    bool failed; /* Memory ran out, and everything since was dropped. */
} ash_bytes;

/* Returns a sink that appends to `bytes`. */
ash_sink ash_bytes_sink(ash_bytes *bytes);
void ash_bytes_release(ash_bytes *bytes);

/* ---- Handles --------------------------------------------------------------------------------- */

typedef struct ash_world ash_world;
typedef struct ash_bus ash_bus;

/* clang-format off */
/* These three are state: a component may hold them, and they survive a restore and a save.
 * The low 32 bits of an entity or a group are a small index, unique among the living. */
typedef struct ash_entity { uint64_t bits; } ash_entity;
typedef struct ash_group { uint64_t bits; } ash_group; /* Null is the default group. */
typedef struct ash_asset { uint64_t bits; } ash_asset; /* A hash of the asset's content. */

/* These belong to one world's set-up, so a component holds their name instead. */
typedef struct ash_descriptor { uint32_t bits; } ash_descriptor;
typedef struct ash_query { uint32_t bits; } ash_query;
/* clang-format on */

#define ASH_NO_ENTITY ASH__LITERAL(ash_entity, 0)
#define ASH_DEFAULT_GROUP ASH__LITERAL(ash_group, 0)

/* The entity that holds the resources. It cannot be despawned, and only a query that requires
 * resources and nothing else sees it. */
#define ASH_WORLD ASH__LITERAL(ash_entity, UINT64_C(1) << 32)

/* ---- Components ------------------------------------------------------------------------------ */

typedef enum ash_field_type {
    ASH_BOOL = 1,
    ASH_I8 = 2,
    ASH_U8 = 3,
    ASH_I16 = 4,
    ASH_U16 = 5,
    ASH_I32 = 6,
    ASH_U32 = 7,
    ASH_I64 = 8,
    ASH_U64 = 9,
    ASH_F32 = 10,
    ASH_F64 = 11,
    ASH_TEXT = 12, /* A char array of UTF-8. What follows the first NUL is not state. */
    ASH_ENTITY = 13,
    ASH_GROUP = 14,
    ASH_ASSET = 15,
    ASH_NESTED = 16 /* A struct with a description of its own. */
} ash_field_type;

typedef struct ash_constant {
    const char *name;
    int64_t value;
} ash_constant;

/* The names of an enum's values, which scenes, dumps and the inspector use. Saves hold numbers. */
typedef struct ash_enum {
    const char *name;
    const ash_constant *constants;
    uint32_t count;
} ash_enum;

/* One member: a value of `type`, or an array of them when `size` is a multiple of that. */
typedef struct ash_field {
    const char *name; /* "" in a nested struct's only field makes the struct stand for it. */
    ash_field_type type;
    uint32_t offset;
    uint32_t size;
    const char *was; /* Its name in older saves, if it has been renamed. */
    float quantum;   /* Floats travel on the wire as multiples of this. 0 means exactly. */

    const struct ash_component *nested; /* What each value is, for ASH_NESTED. */
    const ash_enum *names;              /* For an integer or an enum. Optional. */
    bool is_enum;
} ash_field;

/* Component flags. With none, the component is a column of its entity's table. */
enum {
    ASH_SPARSE = 1 << 0,     /* In a sparse set: adding or removing it moves no row. */
    ASH_TRANSIENT = 1 << 1,  /* Sparse, and removed from every entity when the next tick starts. */
    ASH_LOCAL = 1 << 2,      /* Sparse, and not state: never hashed, saved, restored or sent. */
    ASH_BUFFER = 1 << 3,     /* Each entity holds an array of these. Not with ASH_LOCAL. */
    ASH_RESOURCE = 1 << 4,   /* Sparse, and held by ASH_WORLD alone. */
    ASH_RULE = 1 << 5,       /* A resource of the rule book: read-only after ash_freeze. */
    ASH_REPLICATED = 1 << 6, /* A server sends it to its clients. */
    ASH_WITHHELD = 1 << 7,   /* A server sends nothing of an entity that has it. */

    /* With ASH_REPLICATED: it goes only to the client that predicts its entity. */
    ASH_FOR_PREDICTOR = 1 << 8
};

enum {
    ASH_MAX_NAME = 63,             /* Bytes in the name of a component, field or asset kind. */
    ASH_MAX_COMPONENT_SIZE = 65535 /* Anything larger belongs in a buffer or an asset. */
};

/* The constant description of a component, an input or an event. The name is its identity, and
 * the fields are its state. It must outlive every world that uses it. */
typedef struct ash_component {
    const char *name;
    uint32_t size; /* 0 for a tag. */
    uint32_t align;
    uint64_t flags;
    const ash_field *fields;
    uint32_t field_count;
    const void *initial; /* The default value. NULL means all zero. */

    /* Optional. Sets to non-zero some byte of every member of a zeroed value, and no padding. */
    void (*mark_members)(void *value);
} ash_component;

/* Declares a struct and its fields at once, in a header or a source file. Each member is
 * (type, name), or (type, name, length) for an array. A type is one word: bool, a number, a handle,
 * char for text, an enum with ASH_ENUM, or another described struct.
 *
 *     ASH_STRUCT(Tank, (char, name, 16), (Mood, mood), (Wheel, wheels, 6));
 */
#define ASH_STRUCT(T, ...)                                                                         \
    typedef struct T {                                                                             \
        ASH__MAP(ASH__MEMBER, T, __VA_ARGS__)                                                      \
    } T;                                                                                           \
    ASH__MAP(ASH__MEMBER_TYPE, T, __VA_ARGS__)                                                     \
    ASH__UNUSED static const ash_field T##_members[] = {ASH__MAP(ASH__FIELD, T, __VA_ARGS__)};     \
    ASH_DECLARE(T)

/* Defines the description of an ASH_STRUCT, at file scope in one source file. */
#define ASH_DEFINE(T, flags) ASH_DEFINE_WITH(T, flags, NULL)
#define ASH_DEFINE_WITH(T, flags, initial) ASH__DESCRIBE(T, flags, T##_members, initial)

/* Names the constants of the enum type T. It goes after the enum, in a header or a source file. */
#define ASH_ENUM(T, ...)                                                                           \
    static const ash_constant T##_constants[] = {ASH__MAP(ASH__CONSTANT, T, __VA_ARGS__)};         \
    ASH__UNUSED static const ash_enum T##_enum = {#T, T##_constants, ASH__LENGTH(T##_constants)}

/* In place of ASH_DEFINE: describes any struct by a list of its members, in order. Registering
 * refuses a list that leaves one out, or, where the compiler cannot tell, the sync test does. */
#define ASH_COMPONENT(T, flags, ...) ASH_COMPONENT_WITH(T, flags, NULL, __VA_ARGS__)
#define ASH_COMPONENT_WITH(T, flags, initial, ...)                                                 \
    static const ash_field T##_fields[] = {__VA_ARGS__};                                           \
    ASH__DESCRIBE(T, flags, T##_fields, initial)
#define ASH_LOCAL_COMPONENT(T)                                                                     \
    ASH__DEFINE(T, sizeof(T), ASH__ALIGNOF(T), ASH_LOCAL, NULL, 0, NULL, NULL)
#define ASH_TAG(T, flags) ASH__DEFINE(T, 0, 1, flags, NULL, 0, NULL, NULL)

/* Declare it in a header, for other files; and name its description. */
#define ASH_DECLARE(T) ASH__EXTERN const ash_component T##_component
#define ASH_ID(T) (&T##_component)

/* clang-format off */
/* A member that is a bool, number, enum or handle, an array of those, or a char array. An enum is
 * an ASH_I32 on every platform, unless C++ gives it an underlying type of another size. `long` and
 * size_t are refused where they have only 32 bits. */
#define ASH_FIELD(T, member)                                                                       \
    {ASH__PLACE(T, member, ASH__FIELD_TYPE(T, member)), NULL, 0, NULL, NULL, ASH__IS_ENUM(T, member)}

/* The same for an enum or an integer whose values have the names of ASH_ENUM(E, ...). */
#define ASH_FIELD_ENUM(T, member, E)                                                               \
    {ASH__PLACE(T, member, ASH__FIELD_TYPE(T, member)), NULL, 0, NULL, &E##_enum,                  \
     ASH__IS_ENUM(T, member)}

/* A member that is the described struct S, or an array of them. */
#define ASH_FIELD_STRUCT(T, member, S)                                                             \
    {ASH__PLACE(T, member, ASH__NESTED_AS(T, member, S)), NULL, 0, ASH_ID(S), NULL, false}

/* A member that holds nothing but values of `type`, such as a vector of three ASH_F32. Registering
 * refuses an integer that is described as a float. */
#define ASH_FIELD_AS(T, member, type) ASH_FIELD_WITH(T, member, type, NULL, 0)
#define ASH_FIELD_WITH(T, member, type, was, quantum)                                              \
    {ASH__PLACE(T, member, ASH__STATED(T, member, type)), was, quantum, NULL, NULL, false}
/* clang-format on */

/* Makes a component known by name, as saves, scenes and the wire need. Any other use registers
 * it too, but treats a faulty description as a programmer's mistake. A second description with
 * the same name and layout, as from another shared library, is the same component. */
ash_status ash_register(ash_world *world, const ash_component *component, ash_error *err);

/* The same for each of a list. It stops at the first failure, and those before stay registered. */
ash_status ash_register_all(ash_world *world, const ash_component *const *components,
                            uint32_t count, ash_error *err);

/* Returns the registered component of that name, or NULL with the nearest name in `err`. */
const ash_component *ash_component_find(const ash_world *world, const char *name, ash_error *err);

/* Lists the registered components: returns NULL past the last. The order is not state. */
const ash_component *ash_component_at(const ash_world *world, uint32_t index);

/* Returns the field of that name, or NULL with the nearest name in `err`. */
const ash_field *ash_field_find(const ash_component *component, const char *name, ash_error *err);

/* Returns the description with no ASH_NESTED field: each member of a nested struct is a field of
 * its own, with a name such as "wheels[2].radius". That is how saves, patches and the wire see it,
 * and it names the same component in every call. NULL if the component is not registered. */
const ash_component *ash_component_flat(const ash_world *world, const ash_component *component);

/* Returns the bytes in one value of the type, or 0 for ASH_NESTED or no such type. */
uint32_t ash_field_type_size(ash_field_type type);

/* Returns the first name of that value, or NULL. `names` may be NULL. */
const char *ash_enum_name(const ash_enum *names, int64_t value);

/* Returns the constant of that name, or NULL with the nearest name in `err`. */
const ash_constant *ash_enum_find(const ash_enum *names, const char *name, ash_error *err);

/* ---- Worlds ---------------------------------------------------------------------------------- */

enum { ASH_MAX_ENTITIES = (1 << 26) - 2, ASH_MAX_TABLES = (1 << 20) - 3 };

/* The host's threads. `run` calls task(context, i) once for each i below `count`, in any order
 * and on any threads, and returns when all have finished. */
typedef struct ash_workers {
    void (*run)(void *user, void (*task)(void *context, uint32_t index), void *context,
                uint32_t count);
    void *user;

    /* Optional. A world calls it with true when it is created, and with false when it is destroyed,
     * so that a pool can outlast every world that uses it. */
    void (*hold)(void *user, bool held);
} ash_workers;

/* Called before and after each system and listener, for the host to read its own clock. */
typedef struct ash_timing {
    void (*begin)(void *user, const char *name);
    void (*end)(void *user, const char *name);
    void *user;
} ash_timing;

typedef struct ash_world_desc {
    uint64_t seed;
    uint32_t tick_rate;    /* Ticks a second. 0 means 60. */
    uint32_t max_catch_up; /* Ticks that one ash_advance may run. 0 means 8. */
    uint32_t max_entities; /* 0 means ASH_MAX_ENTITIES. */
    uint32_t checkpoints;  /* Checkpoints kept. 0 means 8; none is taken unless asked for. */
    bool replica;          /* A network client: see ash_role. */
    ash_allocator allocator;
    ash_workers workers;

    /* Told of a programmer's mistake. The default prints it and aborts. If it returns, the call
     * fails with ASH_INVALID or NULL. */
    void (*on_mistake)(void *user, const char *message);
    void *user;
} ash_world_desc;

/* Returns NULL on failure. `desc` may be NULL. */
ash_world *ash_world_create(const ash_world_desc *desc, ash_error *err);

/* Releases the host objects that are still linked, then everything else. Accepts NULL. */
void ash_world_destroy(ash_world *world);

/* Returns the world's settings, with the defaults filled in. */
const ash_world_desc *ash_world_settings(const ash_world *world);

typedef struct ash_stats {
    uint32_t entities; /* Inactive and parked ones included, ASH_WORLD not. */
    uint32_t groups;
    uint32_t tables; /* Empty ones included. */
    uint32_t assets;
    size_t bytes; /* Held for rows, checkpoints included. */
} ash_stats;

/* Takes time in proportion to the number of tables. */
ash_stats ash_world_stats(const ash_world *world);

/* Frees the empty tables and the assets that neither the world nor a checkpoint names. Changes no
 * state. Between ticks only. */
ash_status ash_compact(ash_world *world);

/* A constant description of what a module or a host keeps beside the world: its settings, its
 * caches, or a physics engine. Each hook is optional and is given that memory. */
typedef struct ash_extension {
    const char *name;
    size_t size;

    /* The world is going. Extensions go in reverse order, while it can still be read. */
    void (*destroy)(ash_world *world, void *self);

    /* Drop every cache: a save was loaded, or ash_go_cold was called. One that has `restore` is
     * also told when a replay applies a change that was made between ticks. */
    void (*forget)(ash_world *world, void *self);

    /* Write the host's own state into a checkpoint, and take it back after a restore. `restore`
     * is called after every restore, with no bytes if `checkpoint` wrote none. No server or
     * recording has that state, so a client that predicts refuses an extension with `checkpoint`,
     * and so does a seek unless it has `forget`. */
    bool (*checkpoint)(ash_world *world, void *self, ash_sink sink);
    void (*restore)(ash_world *world, void *self, const void *data, size_t size);
} ash_extension;

/* Returns the extension's memory, zeroed the first time, or NULL when out of memory. */
void *ash_extension_add(ash_world *world, const ash_extension *extension);

/* Returns the extension's memory, or NULL if it was never added. */
void *ash_extension_get(const ash_world *world, const ash_extension *extension);

/* Lists the extensions, with one for each module: returns NULL past the last. */
const ash_extension *ash_extension_at(const ash_world *world, uint32_t index);

/* ---- Spawning -------------------------------------------------------------------------------- */

/* A component and what to put in it. */
typedef struct ash_value {
    const ash_component *component;
    const void *data; /* NULL means the default, or an empty buffer. */
    uint32_t count;   /* When `data` is an array: a buffer's elements, or one value an entity. */
} ash_value;

typedef struct ash_values {
    const ash_value *items;
    uint32_t count;
} ash_values;

/* ASH_VALUE takes a braced initialiser or a variable. In C++ an initialiser lives only as long as
 * the call, so there it compiles only within ash_spawn_with; and ASH_VALUES is for C alone. */
/* clang-format off */
#define ASH_VALUE(T, ...) ASH__VALUE(T, __VA_ARGS__)
#define ASH_DEFAULT(T) {ASH_ID(T), NULL, 0}
#define ASH_ARRAY(T, array, count) {ASH_ID(T), 1 ? (array) : (const T *)0, count}
#define ASH_VALUES(...)                                                                            \
    {(const ash_value[]){__VA_ARGS__}, sizeof((const ash_value[]){__VA_ARGS__}) / sizeof(ash_value)}
/* clang-format on */

enum { ASH_MAX_BASES = 4 };

typedef struct ash_descriptor_desc {
    const char *name;
    ash_descriptor extends[ASH_MAX_BASES]; /* A later base overrides an earlier one. */
    ash_values values;                     /* Copied. They override the bases. */
} ash_descriptor_desc;

/* Names a set of components with default values. Returns null on failure. */
ash_descriptor ash_descriptor_add(ash_world *world, const ash_descriptor_desc *desc,
                                  ash_error *err);

/* Returns the descriptor of that name, or null with the nearest name in `err`. */
ash_descriptor ash_descriptor_find(const ash_world *world, const char *name, ash_error *err);

/* Returns its name and all its values, inherited ones included and none with NULL data but tags
 * and empty buffers; or NULL for no such descriptor. Descriptors are numbered from 1. */
const ash_descriptor_desc *ash_descriptor_info(const ash_world *world, ash_descriptor descriptor);

typedef struct ash_spawn_desc {
    ash_descriptor descriptor; /* Optional. */
    ash_values values;         /* Override the descriptor's values, or add components. */
    ash_group group;
    uint32_t count; /* For ash_spawn_many and ash_group_reset. */

    /* A promise that the arrays keep their values for as long as the group lives. A reset then
     * reads them only for the pages that were written since. */
    bool constant_arrays;
} ash_spawn_desc;

/* Makes one entity in its final table, or returns null. `desc` may be NULL. Queued: the handle is
 * alive at once and has its components when the system returns. */
ash_entity ash_spawn(ash_world *world, const ash_spawn_desc *desc);
#define ash_spawn_with(world, ...) ASH__SPAWN_WITH(world, __VA_ARGS__)

/* Makes `desc->count` entities in consecutive rows. `entities` may be NULL. Queued. */
ash_status ash_spawn_many(ash_world *world, const ash_spawn_desc *desc, ash_entity *entities);

/* Makes room for `desc->count` more entities like this, so that no tick has to move rows to hold
 * them: in their table, sparse sets and the entity index, and in checkpoints once one has been
 * taken. It changes no state. ash_compact frees a table that is still empty. Between ticks, and
 * outside loops. */
ash_status ash_reserve(ash_world *world, const ash_spawn_desc *desc, ash_error *err);

/* Removes the entity and all its descendants. Queued. */
ash_status ash_despawn(ash_world *world, ash_entity entity);

bool ash_alive(const ash_world *world, ash_entity entity);

/* ---- One entity ------------------------------------------------------------------------------ */

/* Returns the component, or NULL when the entity is dead or lacks it; not for tags or buffers.
 * The pointer is good until the next spawn, despawn, add, remove or move is applied. */
const void *ash_get_id(const ash_world *world, ash_entity entity, const ash_component *component);
#define ash_get(world, entity, T) ((const T *)ash_get_id(world, entity, ASH_ID(T)))

/* The same, writable at once, and stamped as written: ask again in each system and tick. Never
 * adds the component. NULL for a frozen rule. After a queued ash_set it gives the value that was
 * set. After a queued ash_group_reset of the entity's group it is a mistake. */
void *ash_edit_id(ash_world *world, ash_entity entity, const ash_component *component);
#define ash_edit(world, entity, T) ((T *)ash_edit_id(world, entity, ASH_ID(T)))

bool ash_has_id(const ash_world *world, ash_entity entity, const ash_component *component);
#define ash_has(world, entity, T) ash_has_id(world, entity, ASH_ID(T))

/* Adds the component if it is missing, and overwrites it with `value`. NULL, as in ash_add, keeps
 * a value that is there and otherwise gives the default. Queued: until it applies, only a later
 * ash_edit may change that value. Any other write, and any edit of a buffer, is a mistake. */
ash_status ash_set_id(ash_world *world, ash_entity entity, const ash_component *component,
                      const void *value);
#define ash_set(world, entity, T, ...)                                                             \
    ash_set_id(world, entity, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))
#define ash_add(world, entity, T) ash_set_id(world, entity, ASH_ID(T), NULL)

/* Removing what the entity lacks is no error. Queued. */
ash_status ash_remove_id(ash_world *world, ash_entity entity, const ash_component *component);
#define ash_remove(world, entity, T) ash_remove_id(world, entity, ASH_ID(T))

/* Removes every component but ash_family. Queued. */
ash_status ash_clear(ash_world *world, ash_entity entity);

/* Returns how many components the entity has, and writes the first `capacity` in name order. */
uint32_t ash_components_of(const ash_world *world, ash_entity entity,
                           const ash_component **components, uint32_t capacity);

/* Queries skip an inactive entity, which keeps its row and its data. Takes effect at once, even
 * in a system, for every batch not yet handed out. */
ash_status ash_set_active(ash_world *world, ash_entity entity, bool active);
bool ash_active(const ash_world *world, ash_entity entity);

/* The sparse, read-only component of an entity that has a parent or children. The newest child is
 * the first. */
typedef struct ash_family {
    ash_entity parent;
    ash_entity first_child;
    ash_entity next_sibling;
    ash_entity previous_sibling;
} ash_family;
ASH_DECLARE(ash_family);

/* A null parent detaches the child. A cycle is ASH_INVALID, or if queued is dropped. Queued. */
ash_status ash_set_parent(ash_world *world, ash_entity child, ash_entity parent);

/* ---- Buffers and resources ------------------------------------------------------------------- */

enum { ASH_MAX_BUFFER_LENGTH = 1 << 28 };

/* Returns the elements and their number; NULL and 0 when there are none. The pointer is good until
 * any buffer of this component is resized, added or removed. `count` may be NULL. */
const void *ash_buffer_get_id(const ash_world *world, ash_entity entity,
                              const ash_component *component, uint32_t *count);
#define ash_buffer_get(world, entity, T, count)                                                    \
    ((const T *)ash_buffer_get_id(world, entity, ASH_ID(T), count))

/* The same, writable at once, and stamped as written. */
void *ash_buffer_edit_id(ash_world *world, ash_entity entity, const ash_component *component,
                         uint32_t *count);
#define ash_buffer_edit(world, entity, T, count)                                                   \
    ((T *)ash_buffer_edit_id(world, entity, ASH_ID(T), count))

/* Replaces up to `removed` elements, from index `at`, with `added` new ones: copies of `elements`,
 * or defaults if that is NULL. An `at` past the end means the end. Takes effect at once.
 * ASH_NOT_FOUND when the entity lacks the component. */
ash_status ash_buffer_splice_id(ash_world *world, ash_entity entity, const ash_component *component,
                                uint32_t at, uint32_t removed, const void *elements,
                                uint32_t added);
#define ash_buffer_splice(world, entity, T, at, removed, elements, added)                          \
    ash_buffer_splice_id(world, entity, ASH_ID(T), at, removed, 1 ? (elements) : (const T *)0,     \
                         added)
#define ash_buffer_push(world, entity, T, ...)                                                     \
    ash_buffer_splice_id(world, entity, ASH_ID(T), UINT32_MAX, 0, ASH__POINTER(T, __VA_ARGS__), 1)

/* A resource is a component of ASH_WORLD, so every call above works on it. */
#define ash_resource(world, T) ash_get(world, ASH_WORLD, T)

/* Starts the match: from now on no ASH_RULE resource can be added, changed or removed. */
void ash_freeze(ash_world *world);

/* ---- Groups ---------------------------------------------------------------------------------- */

typedef enum ash_group_state {
    ASH_GROUP_GONE = 0,
    ASH_GROUP_AWAKE = 1,
    ASH_GROUP_PARKED = 2
} ash_group_state;

/* Makes an empty group, at once. Returns null when out of memory. */
ash_group ash_group_create(ash_world *world);

/* Despawns the members and their descendants, and ends the group. Queued. */
ash_status ash_group_destroy(ash_world *world, ash_group group);

ash_group_state ash_group_state_of(const ash_world *world, ash_group group);
ash_group ash_group_of(const ash_world *world, ash_entity entity);

/* Moves the entity, with all its data, to another group. Queued. */
ash_status ash_set_group(ash_world *world, ash_entity entity, ash_group group);

/* Hides the group from queries, or shows it again, in time that does not depend on its size.
 * Handles and data stay as they are. Queued. */
ash_status ash_set_parked(ash_world *world, ash_group group, bool parked);

/* Activates every member, with one ASH_ON_RESET notice and no rows. Each of `spawns` repeats an
 * ash_spawn_many that filled one table of the group: those entities keep their handles, get those
 * values again, and lose the sparse components added since, local ones and ash_family aside. Only
 * the pages that may differ are written.
 * ASH_INVALID when a table no longer has `count` rows. Queued. */
ash_status ash_group_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                           uint32_t spawn_count);

/* ---- Queries --------------------------------------------------------------------------------- */

enum { ASH_MAX_TERMS = 16 };

enum {
    ASH_TERM_WRITE = 1 << 0,
    ASH_TERM_OPTIONAL = 1 << 1, /* Its column is NULL in a batch that lacks it. */
    ASH_TERM_NONE = 1 << 2,

    /* Visit only rows where a term so marked was written since the query last ran, and rows that
     * have come to match. It goes by pages of 256 rows and may report more, so use it to save work,
     * never to decide. */
    ASH_TERM_CHANGED = 1 << 3
};

typedef struct ash_term {
    const ash_component *component;
    uint64_t flags;
} ash_term;

/* clang-format off */
#define ASH_READ(T) {ASH_ID(T), 0}
#define ASH_WRITE(T) {ASH_ID(T), ASH_TERM_WRITE}
#define ASH_OPTIONAL(T) {ASH_ID(T), ASH_TERM_OPTIONAL}
#define ASH_NONE(T) {ASH_ID(T), ASH_TERM_NONE}
#define ASH_CHANGED(T) {ASH_ID(T), ASH_TERM_CHANGED}
/* clang-format on */

/* Each follows from the state alone, so it is the same on every peer. */
typedef enum ash_query_order {
    /* That of the set of the first sparse component that the query requires, at a cost that
     * follows the set's size. With no such term, it is table order. */
    ASH_SET_ORDER = 0,

    /* By group, then by component names, then by row. A sparse term is tested for every row. */
    ASH_TABLE_ORDER = 1,

    /* By the number of ancestors, matched or not, and then in table order. So a parent is in an
     * earlier batch than its children. A parallel piece cannot loop over such a query. */
    ASH_PARENTS_FIRST = 2
} ash_query_order;

/* A resource's term beside others is asked of ASH_WORLD, and its answer holds for every row. */
typedef struct ash_query_desc {
    ash_term terms[ASH_MAX_TERMS];
    ash_group group; /* Null means every group. */
    bool include_inactive;
    bool include_parked;
    ash_query_order order;
} ash_query_desc;

/* A query that has a term for sparse values, or visits parents first, has every row below this. */
enum { ASH_BATCH_ROWS = 256 };

/* The rows of a batch: those in `list`, ascending, or 0 to count - 1 when `list` is NULL. */
typedef struct ash_rows {
    const uint32_t *list;
    uint32_t count;
} ash_rows;

/* One batch of entities from one table, as systems, listeners and loops all see it. */
typedef struct ash_iter {
    ash_world *world;
    void *user;
    const ash_entity *entities; /* By row, like every column. */
    ash_group group;

    /* You may narrow these to a list of your own, for ash_write and ash_set_rows_active. */
    ash_rows rows;

    /* When the columns start at the table's first row, a bit a row, set where it is inactive:
     * bit row % 64 of word row / 64. A query with include_inactive and only plain table terms
     * always has it, with the whole table as one batch. */
    const uint64_t *inactive;

    struct ash__cursor { /* Not yours. */
        struct ash__query *query;
        struct ash__table *table;
        const void *values;
        uint64_t since, until, moves, turnover;
        uint32_t walk, group, position, first_link, first_row, next_row, end_row;
    } cursor;
    uint32_t scratch[ASH_BATCH_ROWS]; /* Not yours. */
} ash_iter;

/* Runs the statement that follows once for each row of the batch; `break` and `continue` work as in
 * any loop. The inner loop is a plain count over a whole table, so that it can be vectorised. */
/* clang-format off */
#define ASH_EACH(it, row)                                                                          \
    for (ash_rows row##_left = (it)->rows; row##_left.count; row##_left.count = 0)                 \
        for (size_t row = 0, row##_end = 0, row##_k = 0;                                           \
             row == row##_end && row##_k < row##_left.count;)                                      \
            for (row##_left.list ? (row = row##_left.list[row##_k++], row##_end = row + 1)         \
                                 : (row##_k = row##_end = row##_left.count);                       \
                 row != row##_end; row++)
/* clang-format on */

/* Returns null on failure. A query lives until it or its world is destroyed, and a world holds
 * at most a million. */
ash_query ash_query_create(ash_world *world, const ash_query_desc *desc, ash_error *err);
void ash_query_destroy(ash_world *world, ash_query query);

/* for (ash_iter it = ash_iterate(world, query); ash_next(&it);) { ASH_EACH(&it, row) ... }
 *
 * Loops may nest and may stop early. Outside a system, a change that moves rows must wait for
 * the end of the loop, or it is a mistake: see ash_defer. Parking or waking a group takes effect
 * for the tables not yet reached. */
ash_iter ash_iterate(ash_world *world, ash_query query);
ash_iter ash_iterate_group(ash_world *world, ash_query query, ash_group group);
bool ash_next(ash_iter *it);

/* ASH_NO_MEMORY for a loop that is empty because its rows could not be sorted parents first, which
 * also fails a tick that is running. Every other loop is ASH_OK. */
ash_status ash_iter_status(const ash_iter *it);

/* Counts the entities that the query matches, changed or not. */
uint32_t ash_count(ash_world *world, ash_query query);

/* Returns a term's column, to index by row. Sparse components and buffers have no column: use
 * ash_read_sparse, or reach them through it->entities[row]. */
const void *ash_read_id(const ash_iter *it, const ash_component *component);
#define ash_read(it, T) ((const T *)ash_read_id(it, ASH_ID(T)))

/* The same for a term with ASH_TERM_WRITE. Stamps the batch's rows as written. */
void *ash_write_id(const ash_iter *it, const ash_component *component);
#define ash_write(it, T) ((T *)ash_write_id(it, ASH_ID(T)))

/* For each row of a query's batch, points values[row] at the entity's value of a sparse term, or
 * sets it to NULL if the term is optional and missing. Not for listeners.
 *
 *     const Burning *burning[ASH_BATCH_ROWS];
 *     ash_read_sparse(it, Burning, burning);
 *     ASH_EACH(it, row) { health[row].hp -= burning[row]->damage; }
 */
void ash_read_sparse_id(const ash_iter *it, const ash_component *component, void *values);
#define ash_read_sparse(it, T, values)                                                             \
    ash_read_sparse_id(it, ASH_ID(T), ASH__BY_ROW(const T, values))

/* The same for a term with ASH_TERM_WRITE, and stamps the values. Not in a parallel piece. */
void ash_write_sparse_id(const ash_iter *it, const ash_component *component, void *values);
#define ash_write_sparse(it, T, values) ash_write_sparse_id(it, ASH_ID(T), ASH__BY_ROW(T, values))

/* With ASH_PARENTS_FIRST: points values[row] at the component of the entity's parent, or sets it to
 * NULL if there is no parent or that lacks it. Neither the parent nor the component has to be one
 * that the query matches. */
void ash_read_parents_id(const ash_iter *it, const ash_component *component, void *values);
#define ash_read_parents(it, T, values)                                                            \
    ash_read_parents_id(it, ASH_ID(T), ASH__BY_ROW(const T, values))

/* ash_set_active for every row of the batch. */
ash_status ash_set_rows_active(const ash_iter *it, bool active);

/* Queues changes as a system does, until the matching ash_flush. Pairs may nest, and do nothing
 * inside a system that already queues. */
void ash_defer(ash_world *world);
ash_status ash_flush(ash_world *world, ash_error *err);

/* True where calls marked "Queued" are queued. */
bool ash_deferred(const ash_world *world);

/* ---- Systems and listeners ------------------------------------------------------------------- */

/* In the order that they run. Listeners run between cleanup and sync out. */
typedef enum ash_phase {
    ASH_SYNC_IN = -2,
    ASH_CREATE = -1,
    ASH_UPDATE = 0,
    ASH_CLEANUP = 1,
    ASH_SYNC_OUT = 2
} ash_phase;

typedef enum ash_role {
    ASH_AUTHORITY = 0,   /* Never runs in a replica. */
    ASH_PREDICTED = 1,   /* In a replica, a system's query sees only ash_predicted entities. */
    ASH_PRESENTATION = 2 /* Runs everywhere. To change any state from it is a mistake. */
} ash_role;

/* The local tag of the entities that a replica predicts. */
ASH_DECLARE(ash_predicted);

/* Makes a predicted system's spawn appear at once on that player's client, which predicts it for
 * the rest of its life. The server's entity with the same key takes its place, under the same
 * handle, and if there is none it goes. Give it ash_tick(), and a number that tells the player's
 * spawns of one tick apart. Replicated. */
typedef struct ash_spawn_key {
    uint32_t player, number;
    uint64_t tick;
} ash_spawn_key;
ASH_DECLARE(ash_spawn_key);

/* An input: what the player's screen showed as they made their own input of this tick. That was
 * `fraction` of the way between two states of the world, which were so many ticks ago. A server
 * submits it, within its limit, if its world has registered it. */
typedef struct ash_moment {
    uint16_t earlier, later;
    float fraction;
} ash_moment;
ASH_DECLARE(ash_moment);

enum { ASH_MAX_CONSTRAINTS = 4 };

typedef struct ash_system_desc {
    const char *name;          /* Copied. Unique in the world. */
    void (*run)(ash_iter *it); /* Called for each batch, or once a tick with no terms. */
    ash_query_desc query;
    void *user;
    ash_phase phase;
    ash_role role;

    /* Names of systems, which may be added later. One that is missing at the next tick fails that
     * with ASH_NOT_FOUND before it starts, unless it is marked as optional: "?machines.blast". */
    const char *before[ASH_MAX_CONSTRAINTS];
    const char *after[ASH_MAX_CONSTRAINTS];

    uint32_t every; /* Runs when tick % every == offset. 0 means every tick. */
    uint32_t offset;
    bool immediate; /* Its changes apply directly. It has no terms, and loops for itself. */

    /* Runs over pieces of at most this many rows, on the host's threads; 0 means not in parallel.
     * A piece writes its own rows, reads what no piece writes, and queues all else through
     * it->world. There a spawn's handle is provisional, good only in that piece's queued calls:
     * writing it to a column is a mistake. A query that is not in table order is not cut. */
    uint32_t piece_rows;
} ash_system_desc;

/* Within a phase, systems run in the order added, amended by `before` and `after`. A cycle is an
 * error that names it. Between ticks only. */
ash_status ash_system_add(ash_world *world, const ash_system_desc *desc, ash_error *err);

/* Gives the system of that name this desc instead, as if it had been added with it. That changes no
 * state. ASH_NOT_FOUND has the nearest name. Between ticks only. */
ash_status ash_system_replace(ash_world *world, const ash_system_desc *desc, ash_error *err);

/* Lists the systems in running order: returns NULL past the last. */
const ash_system_desc *ash_system_at(const ash_world *world, uint32_t index);

/* What a listener hears, in the order that a round delivers them. */
typedef enum ash_change {
    /* The first term's component was removed, or its entity despawned. One call, with the handles
     * and the removed values as that term's column. It takes no other term. */
    ASH_ON_REMOVE = 1,

    /* The same for a local component, which links an entity to a host object: called once the
     * value is overwritten or removed, or the despawn can no longer be rolled back. */
    ASH_ON_RELEASE = 2,

    /* The first term's component was added, parked or not: one call a table. */
    ASH_ON_ADD = 3,

    /* One call a group, with it->group and no rows. They take no terms. */
    ASH_ON_PARK = 4,
    ASH_ON_WAKE = 5,
    ASH_ON_RESET = 6,

    /* One call a table, with the rows whose state differs from what was last told. */
    ASH_ON_DEACTIVATE = 7,
    ASH_ON_ACTIVATE = 8
} ash_change;

/* What listeners change is delivered in a further round. What is left after this many waits for
 * the next tick. */
enum { ASH_MAX_ROUNDS = 16 };

typedef struct ash_listener_desc {
    const char *name;
    void (*run)(ash_iter *it);
    ash_change on;
    ash_term terms[ASH_MAX_TERMS]; /* Only the first term of the first three may be sparse. */
    void *user;
    ash_role role;
} ash_listener_desc;

/* Listeners hear the net change since they were last told, in the order added. Their queued calls
 * apply when the round ends. Presentation listeners also hear what a restore or a load changed, as
 * the next tick starts. Between ticks only. */
ash_status ash_listener_add(ash_world *world, const ash_listener_desc *desc, ash_error *err);

/* As ash_system_replace. The listener must keep its role, its `on`, and the component whose coming
 * or going it listens for. */
ash_status ash_listener_replace(ash_world *world, const ash_listener_desc *desc, ash_error *err);

/* Switches the system and the listeners of that name off or on. That is state, but no server sends
 * it. A listener misses the news that is told while it is off, but one for ASH_ON_RELEASE always
 * runs. ASH_NOT_FOUND has the nearest name, and one over ASH_MAX_NAME bytes is ASH_LIMIT. Queued.
 */
ash_status ash_set_enabled(ash_world *world, const char *name, bool enabled, ash_error *err);

/* False only for a name that is switched off. */
bool ash_enabled(const ash_world *world, const char *name);

/* True in a presentation listener that is hearing what a restore or a load changed. Nothing
 * happened in the game then, so one that plays a sound or an effect can return. */
bool ash_restoring(const ash_world *world);

/* Sets the timing hook, or clears it with NULL. Returns the hook that it replaces, which is all
 * zero if there was none, so that a tool can call that too and put it back. */
ash_timing ash_set_timing(ash_world *world, const ash_timing *timing);

/* ---- Ticks ----------------------------------------------------------------------------------- */

/* A change from outside. Its type is described like a component, by a plain ASH_COMPONENT. */
typedef struct ash_input {
    const ash_component *type;
    const void *value;
    uint32_t player;
} ash_input;

/* Copies an input record for the next tick. Between ticks only. */
ash_status ash_submit_id(ash_world *world, uint32_t player, const ash_component *type,
                         const void *value);
#define ash_submit(world, player, T, ...)                                                          \
    ash_submit_id(world, player, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* Returns this tick's first input of the type after `previous`, in the order submitted, or NULL.
 * A null type means any, and a null `previous` the start. */
const ash_input *ash_next_input(const ash_world *world, const ash_component *type,
                                const ash_input *previous);
#define ASH_EACH_INPUT(world, T, input)                                                            \
    for (const ash_input *input = ash_next_input(world, ASH_ID(T), NULL); input;                   \
         input = ash_next_input(world, ASH_ID(T), input))

/* An input that the world applies itself as the tick starts, such as an inspector's edit: it
 * copies `size` bytes to `offset` within a field. One that no longer fits is dropped. */
typedef struct ash_patch {
    ash_entity entity;
    char component[ASH_MAX_NAME + 1];
    char field[ASH_MAX_NAME + 1];
    uint32_t element; /* Of a buffer. */
    uint16_t offset;
    uint16_t size;
    uint8_t bytes[64];
} ash_patch;
ASH_DECLARE(ash_patch);

/* Runs one tick on the inputs submitted since the last. If it fails halfway, the world stays
 * valid but refuses to step until it is restored or loaded. */
ash_status ash_step(ash_world *world, ash_error *err);

/* Runs the ticks that the elapsed time pays for, and drops the time beyond max_catch_up.
 * `fraction`, which may be NULL, gets the part of a tick left over, for interpolation. The first
 * of them gets all that was submitted, so give a held key through ash_advance_with. */
ash_status ash_advance(ash_world *world, uint64_t elapsed_ns, float *fraction, ash_error *err);

typedef struct ash_advance_desc {
    /* Called before each tick, to submit its input: a held key is then seen once a tick at any
     * frame rate. It may take a checkpoint too. Any status but ASH_OK ends the call. */
    ash_status (*before_tick)(void *user, ash_world *world);
    void *user;
} ash_advance_desc;

/* The same, for a host that has input. `desc` may be NULL. */
ash_status ash_advance_with(ash_world *world, uint64_t elapsed_ns, const ash_advance_desc *desc,
                            float *fraction, ash_error *err);

/* In a replica: runs the predicted systems alone as tick `tick`, on the submitted inputs, with no
 * listeners or events. Predicted entities first lose their transient components, as in any tick.
 * The next tick is then tick + 1. */
ash_status ash_predict(ash_world *world, uint64_t tick, ash_error *err);

/* The server that a replica follows. net/client.h sets it. */
typedef struct ash_upstream {
    /* Returns the server's handle for an entity, or null for one of the replica's own. Parallel
     * pieces call it too. */
    ash_entity (*original)(void *user, ash_entity entity);
    void *user;
    uint64_t seed; /* Becomes the replica's. */

    /* The rest are optional. These take over a predicted system's spawn or event, or give false. */
    bool (*keep)(void *user, ash_entity spawned);
    bool (*emit)(void *user, const ash_component *type, const void *value);

    /* Writes a component as it is drawn, or gives false. In a tick, that is at the tick's moment.
     */
    bool (*drawn)(void *user, ash_entity entity, const ash_component *component, void *value);

    /* Returns the tick as of which the replica has the server's entity. */
    uint64_t (*heard)(void *user, ash_entity entity);
} ash_upstream;

/* Sets a replica's server, or clears it with NULL. Between ticks only. With one, random streams
 * are the server's, and a predicted system leaves nothing that the server cannot put right:
 * - What it spawns, unless `keep` takes that, and any group that it creates, goes when it returns.
 *   So does what a listener spawns with a replicated component.
 * - Its changes to groups and parents are ignored.
 * - Of the server's entities, and of those in groups, a despawn only deactivates.
 * - There and on ASH_WORLD, adding a component that is not replicated, transient or local is
 *   ignored, and changing or removing one fails the tick. */
ash_status ash_set_upstream(ash_world *world, const ash_upstream *upstream, ash_error *err);

/* Returns what was set, which is all zero in any other world. */
const ash_upstream *ash_upstream_of(const ash_world *world);

/* Returns a handle that is the same at both ends: the server's, in a replica that has one. */
ash_entity ash_original(const ash_world *world, ash_entity entity);

/* Returns the tick that is running, or the next to run: the number of ticks done. */
uint64_t ash_tick(const ash_world *world);

/* From a system or listener: fails the tick with this error when it returns. A queued call, a
 * splice, an emit or ash_group_create that runs out of memory does so by itself. */
void ash_fail_tick(ash_world *world, const ash_error *cause);

/* A random stream. Keep `state` in a component to carry it from tick to tick. */
typedef struct ash_rng {
    uint64_t state;
} ash_rng;

/* Opens the stream keyed by the world's seed, the name, the tick and the entity, which may be
 * null. The same key gives the same numbers, whatever else has been drawn and on any thread. */
ash_rng ash_rng_open(const ash_world *world, const char *name, ash_entity entity);
uint64_t ash_rng_next(ash_rng *rng);

/* Returns a number below `bound`, or 0 if that is 0. */
uint32_t ash_rng_below(ash_rng *rng, uint32_t bound);

/* ---- Assets ---------------------------------------------------------------------------------- */

typedef struct ash_asset_kind ash_asset_kind;

typedef struct ash_asset_desc {
    const ash_asset_kind *kind;
    const void *data;
    size_t size;
    const void *options; /* Part of the identity, so give portable bytes with no padding. */
    size_t options_size;
    const char *name; /* For messages only. */
} ash_asset_desc;

/* The constant description of a decoder. What it makes depends on the bytes and options alone.
 * The bytes in `source` outlive what it makes. */
struct ash_asset_kind {
    const char *name;
    void *(*decode)(const ash_allocator *allocator, const ash_asset_desc *source, ash_error *err);
    void (*destroy)(const ash_allocator *allocator, void *decoded);
};

/* Makes a kind known by name, as saves and the wire need. Loading an asset registers it too. */
ash_status ash_asset_kind_add(ash_world *world, const ash_asset_kind *kind, ash_error *err);
const ash_asset_kind *ash_asset_kind_find(const ash_world *world, const char *name, ash_error *err);

/* Copies and decodes the bytes, unless the world holds them already. Returns null on failure.
 * Saves and ash_compact keep an asset only while an ASH_ASSET field names it. */
ash_asset ash_asset_load(ash_world *world, const ash_asset_desc *desc, ash_error *err);

/* Returns the decoded asset, or NULL when the world lacks it or it is of another kind. */
const void *ash_asset_get(const ash_world *world, ash_asset asset, const ash_asset_kind *kind);

/* Returns what it was loaded from, or NULL. */
const ash_asset_desc *ash_asset_source(const ash_world *world, ash_asset asset);

/* ---- Events ---------------------------------------------------------------------------------- */

typedef enum ash_fate {
    ASH_RAISED = 0,    /* Just published, or emitted by a tick for the first time. */
    ASH_CONFIRMED = 1, /* Its tick can no longer be rolled back. */
    ASH_CANCELLED = 2  /* Its tick ran again without it. */
} ash_fate;

typedef struct ash_event {
    const ash_component *type;
    const void *value;
    ash_fate fate;
    uint64_t tick;
    uint64_t id; /* Of an emitted event: the same when it is confirmed or cancelled. */
} ash_event;

/* Give `handle` to get the payload, or `signal` to do without. */
typedef struct ash_subscription {
    const ash_component *type;
    void (*handle)(void *user, const ash_event *event);
    void (*signal)(void *user);
    void *user;
    bool all_fates; /* Hear confirmations and cancellations too. */
} ash_subscription;

typedef struct ash_bus_desc {
    ash_allocator allocator;
} ash_bus_desc;

/* A bus needs no world. `desc` may be NULL. */
ash_bus *ash_bus_create(const ash_bus_desc *desc, ash_error *err);
void ash_bus_destroy(ash_bus *bus);

/* A second subscription of the same type, function and user is ignored. During a publish, a new
 * subscriber waits for the next event, and one that leaves is not called again. */
ash_status ash_subscribe(ash_bus *bus, const ash_subscription *subscription);
void ash_unsubscribe(ash_bus *bus, const ash_subscription *subscription);

/* Calls the subscribers now, in the order that they subscribed. */
void ash_publish_event(ash_bus *bus, const ash_event *event);
#define ash_publish(bus, T, ...)                                                                   \
    ash_publish_event(                                                                             \
        bus, ASH__POINTER(ash_event, {ASH_ID(T), ASH__POINTER(T, __VA_ARGS__), ASH_RAISED, 0, 0}))

/* Returns the world's own bus, on which emitted events arrive. */
ash_bus *ash_world_bus(const ash_world *world);

/* True in a system or a listener. */
bool ash_ticking(const ash_world *world);

/* From a system or listener: sends an event out of the simulation. It is raised on the world's bus
 * after the tick, once however often that tick is run, and later confirmed or cancelled. */
ash_status ash_emit_id(ash_world *world, const ash_component *type, const void *value);
#define ash_emit(world, T, ...) ash_emit_id(world, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* ---- Hashes and rollback. All between ticks only. -------------------------------------------- */

/* Returns the hash of all state, at a cost that follows what changed since the last one. Every NaN
 * hashes alike; -0 and +0 differ. */
uint64_t ash_hash(ash_world *world);

/* Drops every cache and marks everything changed, so that the next hash, checkpoint or restore is
 * a full one. Changes no state. */
void ash_go_cold(ash_world *world);

/* Remembers the state under ash_tick(), in place of an earlier checkpoint of that tick, and drops
 * the oldest if the ring is full. The first copies everything, and later ones what changed. */
ash_status ash_checkpoint(ash_world *world, ash_error *err);

/* The arrays are good until the next restore. */
typedef struct ash_restore_report {
    const ash_entity *removed;
    uint32_t removed_count;
    const ash_entity *revived;
    uint32_t revived_count;
} ash_restore_report;

/* Goes back to a checkpoint, which stays; later ones and submitted inputs are dropped. Calls no
 * listener, but presentation ones hear of it in the next tick. `report` may be NULL. */
ash_status ash_restore(ash_world *world, uint64_t tick, ash_restore_report *report, ash_error *err);

/* Promises never to go back before `tick`: drops the older checkpoints, and confirms the events
 * that no restore can now undo. */
void ash_confirm(ash_world *world, uint64_t tick);

/* Where two states first differ. Parts that do not apply are null or empty. */
typedef struct ash_difference {
    uint64_t tick;
    char system[ASH_MAX_NAME + 1];
    ash_entity entity;
    char component[ASH_MAX_NAME + 1];
    char field[ASH_MAX_NAME + 25]; /* With any index: "position[2]", or "[4].x" in a buffer. */
    char first[96];                /* The two values, as text. */
    char second[96];
} ash_difference;

/* Returns ASH_OK when the states are equal, or ASH_DESYNC and the first difference. */
ash_status ash_diff(ash_world *first, ash_world *second, ash_difference *difference,
                    ash_error *err);

typedef struct ash_sync_test_desc {
    uint32_t wrong_ticks; /* Ticks run on wrong input. 0 means 2. */

    /* Submits a wrong tick's inputs. By default, the true ones are withheld and then come late. */
    void (*mispredict)(void *user, ash_world *world);
    void *user;
} ash_sync_test_desc;

/* Use in place of ash_step. Runs the tick; rolls back and runs wrong input; rolls back and runs the
 * tick again, cold. Returns ASH_DESYNC if the two runs differ or a write bypassed the stamps.
 * `desc` and `difference` may be NULL. */
ash_status ash_sync_test(ash_world *world, const ash_sync_test_desc *desc,
                         ash_difference *difference, ash_error *err);

/* ---- Saves and recordings. All between ticks only. ------------------------------------------- */

enum { ASH_MAX_LABEL = 1023 };

typedef struct ash_save_desc {
    ash_sink sink;
    const char *label;        /* For the host to recognise the file by, such as the game's name. */
    uint32_t key_frame_ticks; /* In a recording, ticks between key frames. 0 means 600. */
} ash_save_desc;

/* Writes all state, and the assets that it names. */
ash_status ash_save(ash_world *world, const ash_save_desc *desc, ash_error *err);

/* Writes all state as one JSON object. Floats read back bit for bit. */
ash_status ash_dump_json(ash_world *world, ash_sink sink, ash_error *err);

/* Writes one value as a JSON object of its fields, as the dump does. */
ash_status ash_value_json(const ash_component *component, const void *value, ash_sink sink);

typedef struct ash_load_desc {
    const void *data;
    size_t size;
    const char *name; /* For messages only. */

    /* Allows a load to lose something, and is told of each loss: a component or a field that the
     * world lacks, the end of an array or text that is shorter, another tick rate, or what follows
     * the damage in a recording. Without it they are refused: an unregistered component or input as
     * ASH_NOT_FOUND, the rest as ASH_BAD_DATA. */
    void (*on_skip)(void *user, const char *message);
    void *user;

    /* In place of `data` and `size`. A recording is then read a part at a time, as it is needed. A
     * read that fails is ASH_IO. */
    ash_byte_source source;
} ash_load_desc;

/* Replaces all state, the seed and tick included, and drops the checkpoints. The world must have
 * registered the components and asset kinds. Fields match by name or `was`; a new one gets its
 * default, and a widened one converts. Listeners fare as in ash_restore. */
ash_status ash_load(ash_world *world, const ash_load_desc *desc, ash_error *err);

typedef struct ash_save_info {
    bool is_recording;
    bool is_cut;       /* A recording that was never closed: it plays up to `end_tick`. */
    uint64_t tick;     /* Of the save, or of the recording's start. */
    uint64_t end_tick; /* The world's tick once all of it has played. */
    uint32_t tick_rate;
    uint32_t direct_changes; /* Times that the host changed the world between recorded ticks. */
    char label[ASH_MAX_LABEL + 1];
    bool is_damaged; /* It is cut where a check failed, which only `on_skip` allows. */
} ash_save_info;

/* Checks a save or a recording and says what it is. Needs no world. */
ash_status ash_save_info_read(const ash_load_desc *desc, ash_save_info *info, ash_error *err);

/* Writes the state now and then, as each tick ends, its inputs and hash. A direct change or a
 * restore between ticks is counted, and recorded as the pages that have changed. */
ash_status ash_record_start(ash_world *world, const ash_save_desc *desc, ash_error *err);

/* Closes the recording, and returns the first error that it met. `info` may be NULL. */
ash_status ash_record_stop(ash_world *world, ash_save_info *info, ash_error *err);

typedef struct ash_replay ash_replay;

/* Loads a recording's start into a world with the same systems. The bytes or the source, and the
 * world, must outlive the replay. Returns NULL on failure. */
ash_replay *ash_replay_create(ash_world *world, const ash_load_desc *desc, ash_error *err);
void ash_replay_destroy(ash_replay *replay);

/* Runs the next recorded tick, and then makes the direct changes that followed it. ASH_DESYNC when
 * its hash differs, after which it can go on: the next key frame puts the world right.
 * ASH_NOT_FOUND at the end, and only there. */
ash_status ash_replay_step(ash_replay *replay, ash_error *err);

/* True during a tick that a replay runs. It may decide what is emitted, and never any state. */
bool ash_replaying(const ash_world *world);

/* Brings the world to `tick`, forwards or backwards, from the nearest key frame. ASH_DESYNC when
 * it has arrived with a world that is not the recorded one. */
ash_status ash_replay_seek(ash_replay *replay, uint64_t tick, ash_error *err);

/* Gives the hash recorded for the world at `tick`, or returns false outside the recording. */
bool ash_replay_hash(const ash_replay *replay, uint64_t tick, uint64_t *hash);

/* ---- What the macros above are made of. Not yours. ------------------------------------------- */

/* clang-format off */
#define ASH__DEFINE(T, ...) ASH_DECLARE(T); const ash_component T##_component = {#T, __VA_ARGS__}

#define ASH__DESCRIBE(T, flags, fields, initial)                                                   \
    ASH__MARKER(T)                                                                                 \
    ASH__DEFINE(T, sizeof(T), ASH__ALIGNOF(T), flags, fields, ASH__LENGTH(fields), initial,        \
                ASH__MARKER_OF(T))
#define ASH__LENGTH(array) (sizeof(array) / sizeof *(array))
#define ASH__BY_ROW(T, array) (*(1 ? &(array) : (T *(*)[ASH_BATCH_ROWS])0))
#define ASH__PLACE(T, member, type) #member, type, offsetof(T, member), sizeof(((T *)0)->member)

/* Hashes and saves make every NaN alike, which would destroy a negative integer. */
#define ASH__INTEGER_AS_FLOAT ((ash_field_type)31)
#define ASH__STATED(T, member, type)                                                               \
    ((type) >= ASH_F32 && (type) <= ASH_F64 && ASH__TYPE_OR_NESTED(T, member) >= ASH_I16 &&        \
     ASH__TYPE_OR_NESTED(T, member) <= ASH_U64 ? ASH__INTEGER_AS_FLOAT : (type))

#if defined(__GNUC__)
#define ASH__UNUSED __attribute__((unused))
#else
#define ASH__UNUSED
#endif

/* Telling members from padding. gcc has a builtin. clang lets a list of initialisers be too long,
 * so one list of 1,024 ones fills any small struct. */
#if defined(__clang__) && __clang_major__ >= 11 && !defined(__cplusplus)
#define ASH__MARKER(T)                                                                             \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")          \
    _Pragma("clang diagnostic ignored \"-Wint-conversion\"")                                       \
    static void T##_mark_members(void *value) {                                                    \
        static const T ones = {                                                                    \
            ASH__TIMES_4(ASH__TIMES_4(ASH__TIMES_4(ASH__TIMES_4(1, 1, 1, 1))))};                   \
        __builtin_memcpy(value, &ones, sizeof ones);                                               \
    }                                                                                              \
    _Pragma("clang diagnostic pop")
#define ASH__MARKER_OF(T) (sizeof(T) <= 1024 ? T##_mark_members : NULL)
#elif defined(__GNUC__) && __GNUC__ >= 11
#define ASH__MARKER(T)                                                                             \
    static void T##_mark_members(void *value) {                                                    \
        __builtin_clear_padding((T *)__builtin_memset(value, 0xff, sizeof(T)));                    \
    }
#define ASH__MARKER_OF(T) T##_mark_members
#else
#define ASH__MARKER(T)
#define ASH__MARKER_OF(T) NULL
#endif

/* F(T, item) for each of up to 300 items. A macro cannot call itself, so each step leaves the next
 * for a later scan, and the item ()() ends the list. Scans take time, so a short list gets few. */
#define ASH__MAP(F, T, ...)                                                                        \
    ASH__SCANS_FOR(ASH__ARGUMENT_17(__VA_ARGS__, ASH__TIMES_4(ASH__TIMES_4(()())), ~))             \
    (ASH__STEP(F, T, __VA_ARGS__, ()(), ~))
#define ASH__SCANS_FOR(item) ASH__ARGUMENT_2(ASH__SHORT_1 item, ASH__SCAN_3, ~)
#define ASH__SHORT_1(...) ASH__SHORT_2
#define ASH__SHORT_2() ~, ASH__SCAN_SHORT
#define ASH__ARGUMENT_17(...) ASH__ARGUMENT_17_OF(__VA_ARGS__)
#define ASH__ARGUMENT_17_OF(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, last, ...) last
#define ASH__TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define ASH__STEP(F, T, item, next, ...)                                                           \
    F(T, item) ASH__ARGUMENT_2(ASH__ENDS_1 next, ASH__AGAIN, ~) ASH__NOTHING() ()(F, T, next, __VA_ARGS__)
#define ASH__ENDS_1(...) ASH__ENDS_2
#define ASH__ENDS_2() ~, ASH__STOP
#define ASH__AGAIN() ASH__STEP
#define ASH__STOP() ASH__NOTHING
#define ASH__NOTHING(...)
#define ASH__ARGUMENT_2(...) ASH__ARGUMENT_2_OF(__VA_ARGS__)
#define ASH__ARGUMENT_2_OF(first, second, ...) second
#define ASH__SCAN_SHORT(...) ASH__SCAN_1(ASH__SCAN_1(__VA_ARGS__))
#define ASH__SCAN_3(...) ASH__SCAN_2(ASH__SCAN_2(ASH__SCAN_2(ASH__SCAN_2(ASH__SCAN_2(__VA_ARGS__)))))
#define ASH__SCAN_2(...) ASH__SCAN_1(ASH__SCAN_1(ASH__SCAN_1(ASH__SCAN_1(ASH__SCAN_1(                \
    ASH__SCAN_1(ASH__SCAN_1(ASH__SCAN_1(__VA_ARGS__))))))))
#define ASH__SCAN_1(...) ASH__SCAN(ASH__SCAN(ASH__SCAN(ASH__SCAN(ASH__SCAN(ASH__SCAN(ASH__SCAN(      \
    __VA_ARGS__)))))))
#define ASH__SCAN(...) __VA_ARGS__

/* The parts of ASH_STRUCT. A member's type is declared both as a struct and as an enum, and the
 * field refers to the one that it is, if either. */
#define ASH__MEMBER(T, member) ASH__ARGUMENT_4(ASH__OPEN member, ASH__MANY, ASH__ONE, ~) member
#define ASH__ONE(type, name) type name;
#define ASH__MANY(type, name, length) type name[length];
#define ASH__MEMBER_TYPE(T, member) ASH__CALL(ASH__DECLARE_TYPE, ASH__OPEN member, ~)
#define ASH__DECLARE_TYPE(type, ...) ASH_DECLARE(type); extern const ash_enum type##_enum;
#define ASH__FIELD(T, member) ASH__CALL(ASH__FIELD_OF, T, ASH__OPEN member, ~)
#define ASH__FIELD_OF(T, type, name, ...)                                                          \
    {ASH__PLACE(T, name, ASH__TYPE_OR_NESTED(T, name)), NULL, 0,                                   \
     ASH__TYPE_OR_NESTED(T, name) == ASH_NESTED ? &type##_component : NULL,                        \
     ASH__IS_ENUM(T, name) ? &type##_enum : NULL, ASH__IS_ENUM(T, name)},
#define ASH__CONSTANT(T, name) {#name, (int64_t)ASH__QUALIFIED(T, name)},
#define ASH__OPEN(...) __VA_ARGS__
#define ASH__CALL(F, ...) F(__VA_ARGS__)
#define ASH__ARGUMENT_4(...) ASH__ARGUMENT_4_OF(__VA_ARGS__)
#define ASH__ARGUMENT_4_OF(first, second, third, fourth, ...) fourth

/* Listed by C's own types, since platforms build int64_t and size_t from different ones. */
#define ASH__SCALARS(X)                                                                            \
    X(bool, ASH_BOOL) X(signed char, ASH_I8) X(unsigned char, ASH_U8) X(short, ASH_I16)            \
    X(unsigned short, ASH_U16) X(long, ASH__LONG(ASH_I32, ASH_I64))                                \
    X(unsigned long, ASH__LONG(ASH_U32, ASH_U64)) X(long long, ASH_I64)                            \
    X(unsigned long long, ASH_U64) X(float, ASH_F32) X(double, ASH_F64) X(ash_entity, ASH_ENTITY)  \
    X(ash_group, ASH_GROUP) X(ash_asset, ASH_ASSET) X(int, ASH_I32)
#define ASH__LONG(narrow, wide)                                                                    \
    (sizeof(long) == 8 ? wide : ASH__INT32_IS_LONG ? narrow : (ash_field_type)0)

#ifdef __cplusplus
} /* extern "C" */

extern "C++" {
#include <type_traits>

#define ASH__INT32_IS_LONG (std::is_same<int32_t, long>::value)
template <class T, class = void> struct ash__field_type {
    static constexpr ash_field_type value = ASH_NESTED;
};
template <class T> struct ash__field_type<T, std::enable_if_t<std::is_enum<T>::value>>
    : ash__field_type<std::conditional_t<sizeof(T) == 4, int, std::underlying_type_t<T>>> {};
#define ASH__SCALAR(T, type)                                                                       \
    template <> struct ash__field_type<T> { static constexpr ash_field_type value = type; };
ASH__SCALARS(ASH__SCALAR)
ASH__SCALAR(unsigned, ASH_U32)
ASH__SCALAR(char, ASH_TEXT)
template <class Member> constexpr ash_field_type ash__plain_type() {
    using T = std::remove_all_extents_t<Member>;
    static_assert(std::rank<Member>::value < 2 || ash__field_type<T>::value != ASH_TEXT,
                  "for an array of texts, use an array of structs that each hold one");
    static_assert(ash__field_type<T>::value != ASH_NESTED, "for a struct, use ASH_FIELD_STRUCT");
    return ash__field_type<T>::value;
}
template <class T> const T *ash__pointer(const T &value) { return &value; }

/* A value that points into a temporary. It does not convert to ash_value, so it cannot be kept. */
struct ash__temporary {
    ash_value value;
    ash__temporary(ash_value kept) : value(kept) {}
    ash__temporary(const ash_component *id, const void *data, uint32_t count)
        : value{id, data, count} {}
};
template <class T> ash_value ash__value(const ash_component *id, const T &variable) {
    return {id, &variable, 0};
}
template <class T> ash__temporary ash__value(const ash_component *id, const T &&temporary) {
    return {id, &temporary, 0};
}
template <size_t N> ash_entity ash__spawn_with(ash_world *world, const ash__temporary (&list)[N]) {
    ash_value values[N];
    for (size_t i = 0; i < N; i++) { values[i] = list[i].value; }
    ash_spawn_desc desc{};
    desc.values = {values, N};
    return ash_spawn(world, &desc);
}
}

#define ASH__ELEMENT(T, member) std::remove_all_extents_t<decltype(((T *)0)->member)>
#define ASH__TYPE_OR_NESTED(T, member) ash__field_type<ASH__ELEMENT(T, member)>::value
#define ASH__FIELD_TYPE(T, member) ash__plain_type<decltype(((T *)0)->member)>()
#define ASH__IS_ENUM(T, member) std::is_enum<ASH__ELEMENT(T, member)>::value
#define ASH__NESTED_AS(T, member, S)                                                               \
    std::enable_if_t<std::is_same<ASH__ELEMENT(T, member), S>::value, ash_field_type>(ASH_NESTED)
#define ASH__QUALIFIED(T, name) T::name
#define ASH__POINTER(T, ...) ash__pointer<T>(__VA_ARGS__)
#define ASH__VALUE(T, ...) ash__value<T>(ASH_ID(T), __VA_ARGS__)
#define ASH__SPAWN_WITH(world, ...) ash__spawn_with(world, {__VA_ARGS__})
#define ASH__LITERAL(T, value) (T{value})
#define ASH__ALIGNOF(T) alignof(T)
#else
/* An enum is compatible with int or unsigned, as these two are, but not with another enum. */
enum ash__unsigned { ASH__UNSIGNED };
enum ash__signed { ASH__SIGNED = -1 };
#define ASH__IS(value, T) _Generic((value), T: true, T *: true, default: false)
#define ASH__IS_ENUM_OF(value, T, E) (ASH__IS(value, T) && ASH__IS((T)0, E) && !ASH__IS(value, E))
#define ASH__IS_ENUM(T, member)                                                                    \
    (ASH__IS_ENUM_OF(((T *)0)->member, unsigned, enum ash__unsigned) ||                            \
     ASH__IS_ENUM_OF(((T *)0)->member, int, enum ash__signed))
#define ASH__NESTED_AS(T, member, S) _Generic(((T *)0)->member, S: ASH_NESTED, S *: ASH_NESTED)
#define ASH__QUALIFIED(T, name) name

/* Text is picked out first, because some compilers refuse char beside signed char. */
#define ASH__INT32_IS_LONG ASH__IS((int32_t)0, long)
#define ASH__SCALAR(T, type) T: type, T *: type,
#define ASH__TYPES(T, member, ...)                                                                 \
    _Generic(_Generic(((T *)0)->member, char *: (void *)0, default: ((T *)0)->member),             \
             ASH__SCALARS(ASH__SCALAR)                                                             \
             ASH__SCALAR(unsigned, ASH__IS_ENUM(T, member) ? ASH_I32 : ASH_U32) __VA_ARGS__)
#define ASH__FIELD_TYPE(T, member) ASH__TYPES(T, member, void *: ASH_TEXT)
#define ASH__TYPE_OR_NESTED(T, member) ASH__TYPES(T, member, void *: ASH_TEXT, default: ASH_NESTED)
#define ASH__POINTER(T, ...) ((const T[1]){__VA_ARGS__})
#define ASH__VALUE(T, ...) {ASH_ID(T), ASH__POINTER(T, __VA_ARGS__), 0}
#define ASH__SPAWN_WITH(world, ...)                                                                \
    ash_spawn(world, &(const ash_spawn_desc){.values = ASH_VALUES(__VA_ARGS__)})
#define ASH__LITERAL(T, value) ((T){value})
#define ASH__ALIGNOF(T) _Alignof(T)
#endif
/* clang-format on */

#endif
