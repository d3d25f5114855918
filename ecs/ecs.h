/* ecs.h: Ashlar's deterministic entity component system. README.md is the manual, and this header
 * is the reference.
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
 * These conventions hold for every function:
 * - Options come in a "desc" struct, in which zero always means the default. A handle that is all
 *   zero is null.
 * - The arguments are in the order world, subject, inputs, outputs, error. `err` may be NULL, and
 *   is filled in when the call fails.
 * - A call that fails changes nothing. A stale handle is ASH_STALE, and a failed allocation is
 *   ASH_NO_MEMORY.
 * - A function marked "Queued" acts immediately when the host calls it. Inside a system or a
 *   listener, or after ash_defer, it is recorded instead, and applied in order when the system
 *   returns. A queued call whose entity is gone by then is dropped.
 * - A function marked "Between ticks only" returns ASH_INVALID inside a system, a listener or a
 *   subscriber to an emitted event, and between ash_defer and ash_flush.
 * - A "mistake" is a programming error, such as writing to a read-only term. It is reported to the
 *   world's on_mistake hook, which by default prints a message and aborts.
 * - "State" is the data that is hashed, rolled back and saved. rollback.md lists it.
 * - A function whose name ends in _id takes a component's description. The macro beside it takes
 *   the component's C type instead, and is what a game normally calls.
 * - Only one thread at a time may use a world. Separate worlds share nothing.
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

#define ASH_VERSION "2.0.0"

/* Returns the ASH_VERSION that the library was built with, which for a shared library may differ
 * from the caller's header. */
const char *ash_version(void);

/* ---- Errors, memory and bytes ---------------------------------------------------------------- */

typedef enum ash_status {
    ASH_OK = 0,
    ASH_NO_MEMORY = 1,
    ASH_STALE = 2,     /* The handle is null, or what it referred to is gone. */
    ASH_NOT_FOUND = 3, /* There is no such name, component or tick. */
    ASH_INVALID = 4,   /* The arguments are wrong, or the call is not allowed at this moment. */
    ASH_BAD_DATA = 5,  /* A file or packet is malformed. */
    ASH_LIMIT = 6,     /* A documented limit would be exceeded. */
    ASH_FROZEN = 7,    /* An ASH_RULE resource cannot change after ash_freeze. */
    ASH_IO = 8,        /* A sink, file or socket failed. */
    ASH_DESYNC = 9     /* Two runs that should agree do not. */
} ash_status;

typedef struct ash_error {
    ash_status status;
    char message[380]; /* Where and why it failed: one line, with no control characters. */
} ash_error;

/* Returns a short constant description of the status, such as "out of memory". */
const char *ash_status_text(ash_status status);

/* The hooks through which memory is allocated. All zero means the C library's allocator. `release`
 * receives the size and alignment that the block was obtained with. A world that has parallel
 * systems also calls the hooks from their threads. */
typedef struct ash_allocator {
    void *(*obtain)(void *user, size_t size, size_t align); /* NULL when out of memory. */
    void (*release)(void *user, void *block, size_t size, size_t align);
    void *user;
} ash_allocator;

/* A destination for output, such as a file. `put` must accept all the bytes or return false. */
typedef struct ash_sink {
    bool (*put)(void *user, const void *data, size_t size);
    void *user;
} ash_sink;

/* Random-access input of `size` bytes that is not in memory, such as a large file. `read` must fill
 * all of `data` or return false. It is never asked to read past the end. */
typedef struct ash_byte_source {
    bool (*read)(void *user, uint64_t offset, void *data, size_t size);
    void *user;
    uint64_t size;
} ash_byte_source;

/* A growable byte buffer. All zero is an empty one. Set `size` to 0 to reuse its memory. */
typedef struct ash_bytes {
    unsigned char *data;
    size_t size;
    size_t capacity;
    ash_allocator allocator;
    bool failed; /* Memory ran out, and everything appended since has been dropped. */
} ash_bytes;

/* Returns a sink that appends to `bytes`, which must outlive the sink. */
ash_sink ash_bytes_sink(ash_bytes *bytes);

/* Frees the buffer's memory and leaves it empty, ready to be used again. */
void ash_bytes_release(ash_bytes *bytes);

/* ---- Handles --------------------------------------------------------------------------------- */

typedef struct ash_world ash_world;
typedef struct ash_bus ash_bus;

/* clang-format off */
/* A component may hold these three handles, and they stay valid across a rollback, a save and a
 * load. The low 32 bits of an entity or a group are a small index that no other living one has. */
typedef struct ash_entity { uint64_t bits; } ash_entity;
typedef struct ash_group { uint64_t bits; } ash_group; /* Null is the default group. */
typedef struct ash_asset { uint64_t bits; } ash_asset; /* A hash of the asset's content. */

/* These handles belong to one world's set-up and are not saved. To refer to a descriptor from a
 * component, store its name. */
typedef struct ash_descriptor { uint32_t bits; } ash_descriptor;
typedef struct ash_query { uint32_t bits; } ash_query;
/* clang-format on */

#define ASH_NO_ENTITY ASH__LITERAL(ash_entity, 0)
#define ASH_DEFAULT_GROUP ASH__LITERAL(ash_group, 0)

/* The entity that holds the world's resources. It cannot be despawned, and a query visits it only
 * if every component that the query requires is a resource. */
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
    ASH_TEXT = 12, /* A char array of UTF-8. Bytes after the first NUL are ignored. */
    ASH_ENTITY = 13,
    ASH_GROUP = 14,
    ASH_ASSET = 15,
    ASH_NESTED = 16 /* A struct with a description of its own. */
} ash_field_type;

typedef struct ash_constant {
    const char *name;
    int64_t value;
} ash_constant;

/* The names of an enum's values. Scenes, JSON dumps and the inspector use the names, and a load
 * matches saved values by them, so constants may be inserted and reordered. */
typedef struct ash_enum {
    const char *name;
    const ash_constant *constants;
    uint32_t count;
} ash_enum;

/* Describes one member of a struct. It is an array when `size` is a multiple of the size of `type`.
 * The macros below fill this in for you. */
typedef struct ash_field {
    const char *name; /* If a nested struct's only field is named "", it adds nothing to paths. */
    ash_field_type type;
    uint32_t offset;
    uint32_t size;
    const char *was; /* Its name in older saves, if it has been renamed. */
    float quantum;   /* Floats are replicated as multiples of this. 0 sends them exactly. */

    const struct ash_component *nested; /* For ASH_NESTED: the description of the struct. */
    const ash_enum *names;              /* Optional names for an integer's or enum's values. */
    bool is_enum;
} ash_field;

/* Component flags. With none, the component is a column of its entity's table. */
enum {
    ASH_SPARSE = 1 << 0,     /* Kept in a sparse set, so adding or removing it moves no row. */
    ASH_TRANSIENT = 1 << 1,  /* Sparse, and removed from every entity when the next tick starts. */
    ASH_LOCAL = 1 << 2,      /* Sparse, and not state: never hashed, saved, restored or sent. */
    ASH_BUFFER = 1 << 3,     /* Each entity holds a growable array of it. Not with ASH_LOCAL. */
    ASH_RESOURCE = 1 << 4,   /* A singleton: only the entity ASH_WORLD can have it. */
    ASH_RULE = 1 << 5,       /* A resource that becomes read-only at ash_freeze. */
    ASH_REPLICATED = 1 << 6, /* A server sends it to its clients. */
    ASH_WITHHELD = 1 << 7,   /* A server does not replicate an entity that has it. */

    /* With ASH_REPLICATED: it is sent only to the client that predicts the entity. */
    ASH_FOR_PREDICTOR = 1 << 8
};

enum {
    ASH_MAX_NAME = 63,             /* Bytes in the name of a component, field or asset kind. */
    ASH_MAX_COMPONENT_SIZE = 65535 /* Anything larger belongs in a buffer or an asset. */
};

/* Describes the type of a component, an input or an event. The name identifies the type in files
 * and on the network, and the fields are what gets hashed, saved and replicated. A description must
 * outlive every world that uses it. */
typedef struct ash_component {
    const char *name;
    uint32_t size; /* 0 for a tag. */
    uint32_t align;
    uint64_t flags;
    const ash_field *fields;
    uint32_t field_count;
    const void *initial; /* The default value. NULL means all zero. */

    /* Optional, and used to find members that `fields` leaves out. Given a zeroed value, it sets at
     * least one byte of every member to non-zero and leaves the padding alone. */
    void (*mark_members)(void *value);

    /* Its name in older saves, if it has been renamed. No other component of the world may have
     * that as its name or its old name. */
    const char *was;
} ash_component;

/* Declares a struct together with the list of its fields. It may go in a header. Write each member
 * as (type, name), or as (type, name, length) for an array. The type must be a single word: bool, a
 * number, a handle, char for text, an enum that has an ASH_ENUM, or another described struct.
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

/* Defines the description of an ASH_STRUCT. Put it at file scope in exactly one source file.
 * `initial` points to a constant T that is the default value. */
#define ASH_DEFINE(T, flags) ASH_DEFINE_WITH(T, flags, NULL)
#define ASH_DEFINE_WITH(T, flags, initial) ASH_DEFINE_RENAMED(T, NULL, flags, initial)

/* Lists the constants of the enum type T, so that they are known by name. Put it after the enum, in
 * a header or a source file. */
#define ASH_ENUM(T, ...)                                                                           \
    static const ash_constant T##_constants[] = {ASH__MAP(ASH__CONSTANT, T, __VA_ARGS__)};         \
    ASH__UNUSED static const ash_enum T##_enum = {#T, T##_constants, ASH__LENGTH(T##_constants)}

/* Describes a struct that was declared in the ordinary way, in place of ASH_STRUCT and ASH_DEFINE.
 * List every member in order, with the ASH_FIELD macros. A list that leaves out a member is
 * rejected at registration or, if the compiler cannot tell members from padding, by
 * ash_sync_test. */
#define ASH_COMPONENT(T, flags, ...) ASH_COMPONENT_WITH(T, flags, NULL, __VA_ARGS__)
#define ASH_COMPONENT_WITH(T, flags, initial, ...)                                                 \
    ASH_COMPONENT_RENAMED(T, NULL, flags, initial, __VA_ARGS__)

/* Describes a struct as an ASH_LOCAL component. It needs no field list, so it may hold pointers.
 * Like every component it is copied as bytes, so in C++ it must be trivially copyable. */
#define ASH_LOCAL_COMPONENT(T)                                                                     \
    ASH__DEFINE(T, sizeof(T), ASH__ALIGNOF(T), ASH_LOCAL, NULL, 0, NULL, NULL, NULL)

/* Defines a tag, which is a component without data. T is only a name, and needs no C type. */
#define ASH_TAG(T, flags) ASH_TAG_RENAMED(T, NULL, flags)

/* Like ASH_DEFINE_WITH, ASH_COMPONENT_WITH and ASH_TAG, for a component that older saves and
 * recordings know by the name `was`, which is a string. */
#define ASH_DEFINE_RENAMED(T, was, flags, initial)                                                 \
    ASH__DESCRIBE(T, flags, T##_members, initial, was)
#define ASH_COMPONENT_RENAMED(T, was, flags, initial, ...)                                         \
    static const ash_field T##_fields[] = {__VA_ARGS__};                                           \
    ASH__DESCRIBE(T, flags, T##_fields, initial, was)
#define ASH_TAG_RENAMED(T, was, flags) ASH__DEFINE(T, 0, 1, flags, NULL, 0, NULL, NULL, was)

/* Declares, in a header, a description that one source file defines. */
#define ASH_DECLARE(T) ASH__EXTERN const ash_component T##_component

/* The address of T's description, for the functions that take an ash_component. */
#define ASH_ID(T) (&T##_component)

/* clang-format off */
/* Describes a member that is a bool, a number, an enum or a handle, an array of those, or a char
 * array. An enum is an ASH_I32 on every platform, unless C++ gives it an underlying type of another
 * size. `long` and size_t are rejected on platforms where they have only 32 bits. */
#define ASH_FIELD(T, member)                                                                       \
    {ASH__PLACE(T, member, ASH__FIELD_TYPE(T, member)), NULL, 0, NULL, NULL, ASH__IS_ENUM(T, member)}

/* Describes an enum or integer member whose values are named by ASH_ENUM(E, ...). */
#define ASH_FIELD_ENUM(T, member, E)                                                               \
    {ASH__PLACE(T, member, ASH__FIELD_TYPE(T, member)), NULL, 0, NULL, &E##_enum,                  \
     ASH__IS_ENUM(T, member)}

/* Describes a member that is the described struct S, or an array of S. */
#define ASH_FIELD_STRUCT(T, member, S)                                                             \
    {ASH__PLACE(T, member, ASH__NESTED_AS(T, member, S)), NULL, 0, ASH_ID(S), NULL, false}

/* Describes a member as one or more values of `type`, such as a vector of three ASH_F32. An integer
 * that is described as a float is rejected at registration. ASH_FIELD_WITH also sets the field's
 * `was` and `quantum`. */
#define ASH_FIELD_AS(T, member, type) ASH_FIELD_WITH(T, member, type, NULL, 0)
#define ASH_FIELD_WITH(T, member, type, was, quantum)                                              \
    {ASH__PLACE(T, member, ASH__STATED(T, member, type)), was, quantum, NULL, NULL, false}
/* clang-format on */

/* Makes a component known to the world by name. Register a component before you load a save or a
 * scene that contains it. Adding a component or querying for it also registers it, but then a
 * faulty description is a mistake, whereas this function returns an error that explains it.
 *
 * A second description with the same name and layout, such as one from another shared library, is
 * treated as the same component. One with the same name is rejected if its layout differs, or if it
 * gives a constant of an enum another value. */
ash_status ash_register(ash_world *world, const ash_component *component, ash_error *err);

/* Registers each component of an array. It stops at the first failure, and the components before
 * that one stay registered. */
ash_status ash_register_all(ash_world *world, const ash_component *const *components,
                            uint32_t count, ash_error *err);

/* Returns the registered component of that name. If there is none, it returns NULL and `err`
 * suggests the closest name. */
const ash_component *ash_component_find(const ash_world *world, const char *name, ash_error *err);

/* Returns a registered component by index, or NULL past the last one. The order may differ between
 * peers, so game logic must not depend on it. */
const ash_component *ash_component_at(const ash_world *world, uint32_t index);

/* Returns the component's field of that name. If there is none, it returns NULL and `err` suggests
 * the closest name. */
const ash_field *ash_field_find(const ash_component *component, const char *name, ash_error *err);

/* Returns the component's description with its nested structs expanded, so that each inner member
 * is a field with a name such as "wheels[2].radius". Saves, patches and replication use this form.
 * The world owns the result, and every function accepts it in place of the original. Returns NULL
 * if the component is not registered. */
const ash_component *ash_component_flat(const ash_world *world, const ash_component *component);

/* Returns the size in bytes of one value of the type, or 0 for ASH_NESTED or an unknown type. */
uint32_t ash_field_type_size(ash_field_type type);

/* Returns the name of the first constant with that value, or NULL if there is none or `names` is
 * NULL. */
const char *ash_enum_name(const ash_enum *names, int64_t value);

/* Returns the constant of that name. If there is none, it returns NULL and `err` suggests the
 * closest name. */
const ash_constant *ash_enum_find(const ash_enum *names, const char *name, ash_error *err);

/* ---- Worlds ---------------------------------------------------------------------------------- */

enum { ASH_MAX_ENTITIES = (1 << 26) - 2, ASH_MAX_TABLES = (1 << 20) - 3 };

/* Connects a world to the host's thread pool. `run` must call task(context, i) once for each i
 * below `count`, in any order and on any threads, and return when all have finished. */
typedef struct ash_workers {
    void (*run)(void *user, void (*task)(void *context, uint32_t index), void *context,
                uint32_t count);
    void *user;

    /* Optional. A world calls it with true when it is created, and with false when it is destroyed,
     * so that a pool can outlast every world that uses it. */
    void (*hold)(void *user, bool held);
} ash_workers;

/* Profiling hooks, which are called before and after each system and listener. The ECS never reads
 * a clock itself. */
typedef struct ash_timing {
    void (*begin)(void *user, const char *name);
    void (*end)(void *user, const char *name);
    void *user;
} ash_timing;

typedef struct ash_world_desc {
    uint64_t seed;         /* Of every stream from ash_rng_open. */
    uint32_t tick_rate;    /* Ticks per second. 0 means 60. */
    uint32_t max_catch_up; /* The most ticks that one ash_advance runs. 0 means 8. */
    uint32_t max_entities; /* 0 means ASH_MAX_ENTITIES. */
    uint32_t checkpoints;  /* How many checkpoints ash_checkpoint keeps. 0 means 8. */
    bool replica;          /* This is a network client's copy of a world. See ash_role. */
    ash_allocator allocator;
    ash_workers workers; /* All zero runs parallel systems on the calling thread. */

    /* Receives the message for a programming mistake. The default prints it and aborts. If your
     * hook returns, the faulty call fails with ASH_INVALID or NULL. */
    void (*on_mistake)(void *user, const char *message);
    void *user;
} ash_world_desc;

/* Creates an empty world at tick 0, or returns NULL on failure. `desc` is copied and may be NULL.
 * Free the world with ash_world_destroy. */
ash_world *ash_world_create(const ash_world_desc *desc, ash_error *err);

/* Calls the ASH_ON_RELEASE listeners for the local components that remain, destroys the modules and
 * extensions, and frees the world. Accepts NULL. */
void ash_world_destroy(ash_world *world);

/* Returns the world's desc with the defaults filled in. It is valid for the life of the world. */
const ash_world_desc *ash_world_settings(const ash_world *world);

typedef struct ash_stats {
    uint32_t entities; /* Includes inactive and parked entities, but not ASH_WORLD. */
    uint32_t groups;
    uint32_t tables; /* Includes empty tables. */
    uint32_t assets;
    size_t bytes; /* The memory held for rows, including the checkpoints' copies. */
} ash_stats;

/* Counts what the world holds, in time proportional to the number of tables. */
ash_stats ash_world_stats(const ash_world *world);

/* Frees the empty tables, and the assets that nothing in the world or in a checkpoint refers to. It
 * changes no state. Between ticks only. */
ash_status ash_compact(ash_world *world);

/* Describes memory that the host keeps with a world but outside its state, such as a cache or a
 * physics engine. Its address identifies the extension, so make it a static constant. Each hook is
 * optional, and receives the memory as `self`. */
typedef struct ash_extension {
    const char *name;
    size_t size; /* The bytes of memory to allocate for each world. */

    /* Called when the world is destroyed, while it can still be read. Extensions are destroyed in
     * the reverse of the order in which they were added. */
    void (*destroy)(ash_world *world, void *self);

    /* Must drop every cache. It is called after a load and by ash_go_cold. If the extension has
     * `restore`, it is also called when a replay applies a change that was made between ticks. */
    void (*forget)(ash_world *world, void *self);

    /* `checkpoint` writes the host's own data into a checkpoint, and returns false on failure.
     * `restore` receives those bytes after every restore, or no bytes if none were written. Servers
     * and recordings do not carry this data, so a predicting client rejects an extension that has
     * `checkpoint`, and so does ash_replay_seek unless the extension also has `forget`. */
    bool (*checkpoint)(ash_world *world, void *self, ash_sink sink);
    void (*restore)(ash_world *world, void *self, const void *data, size_t size);
} ash_extension;

/* Returns the extension's memory, which the first call allocates and zeroes, or NULL when out of
 * memory. The memory never moves, and is freed with the world. */
void *ash_extension_add(ash_world *world, const ash_extension *extension);

/* Returns the extension's memory, or NULL if it was never added. */
void *ash_extension_get(const ash_world *world, const ash_extension *extension);

/* Returns an extension by index, or NULL past the last one. Each installed module appears as an
 * extension too. The pointer is valid until another is added. */
const ash_extension *ash_extension_at(const ash_world *world, uint32_t index);

/* ---- Spawning -------------------------------------------------------------------------------- */

/* A component and its initial value, for a spawn or a descriptor. */
typedef struct ash_value {
    const ash_component *component;
    const void *data; /* NULL means the default, or an empty buffer. */
    uint32_t count;   /* The length of an array: a buffer's elements, or one value per entity. */
} ash_value;

typedef struct ash_values {
    const ash_value *items;
    uint32_t count;
} ash_values;

/* clang-format off */
/* An ash_value from a braced initialiser or a variable. In C++ a braced initialiser is a temporary,
 * so that form compiles only inside ash_spawn_with. */
#define ASH_VALUE(T, ...) ASH__VALUE(T, __VA_ARGS__)

/* An ash_value for a tag, or for a component with its default value. */
#define ASH_DEFAULT(T) {ASH_ID(T), NULL, 0}

/* An ash_value for the elements of a buffer, or for one value per entity in ash_spawn_many. */
#define ASH_ARRAY(T, array, count) {ASH_ID(T), 1 ? (array) : (const T *)0, count}

/* An ash_values from a list of the above. C only. */
#define ASH_VALUES(...)                                                                            \
    {(const ash_value[]){__VA_ARGS__}, sizeof((const ash_value[]){__VA_ARGS__}) / sizeof(ash_value)}
/* clang-format on */

enum { ASH_MAX_BASES = 4 };

typedef struct ash_descriptor_desc {
    const char *name;                      /* Copied. Unique in the world. */
    ash_descriptor extends[ASH_MAX_BASES]; /* A later base overrides an earlier one. */
    ash_values values;                     /* Copied. They override the bases. */
} ash_descriptor_desc;

/* Adds a descriptor: a named set of components with default values to spawn from, like a prefab. It
 * lasts as long as the world. Returns a null handle on failure, such as when the name is taken. */
ash_descriptor ash_descriptor_add(ash_world *world, const ash_descriptor_desc *desc,
                                  ash_error *err);

/* Returns the descriptor of that name. If there is none, it returns a null handle and `err`
 * suggests the closest name. */
ash_descriptor ash_descriptor_find(const ash_world *world, const char *name, ash_error *err);

/* Like ash_descriptor_find, for a name that must exist, so that the result can go straight into a
 * desc, where null would mean no descriptor. An unknown name is a mistake, and if your hook
 * returns, the result is a stale handle that no spawn accepts. */
ash_descriptor ash_descriptor_require(const ash_world *world, const char *name);

/* Returns a descriptor's name and all its values, including inherited ones, or NULL if there is no
 * such descriptor. The world owns the result. Only tags and empty buffers have NULL data.
 * Descriptor handles count up from 1, so you can list them all. */
const ash_descriptor_desc *ash_descriptor_info(const ash_world *world, ash_descriptor descriptor);

typedef struct ash_spawn_desc {
    ash_descriptor descriptor; /* Optional. */
    ash_values values;         /* These override the descriptor's values, or add components. */
    ash_group group;           /* Null means the default group. */
    uint32_t count;            /* For ash_spawn_many, ash_reserve and ash_group_reset. */

    /* Promises that the ASH_ARRAY values will not change for as long as the group lives.
     * ash_group_reset can then skip the rows that have not been written, without comparing them. */
    bool constant_arrays;
} ash_spawn_desc;

/* Creates one entity and copies its values, or returns a null handle on failure. `desc` may be
 * NULL. Queued: inside a system the handle is alive immediately, but the entity gets its components
 * when the system returns. ash_spawn_with takes a list of values in place of a desc. */
ash_entity ash_spawn(ash_world *world, const ash_spawn_desc *desc);
#define ash_spawn_with(world, ...) ASH__SPAWN_WITH(world, __VA_ARGS__)

/* Creates `desc->count` entities in consecutive rows, and writes their handles to `entities` unless
 * that is NULL. Returns ASH_LIMIT if they would exceed `max_entities`, and ASH_INVALID for a
 * resource or for an array of per-entity values whose length is not `count`. Queued. */
ash_status ash_spawn_many(ash_world *world, const ash_spawn_desc *desc, ash_entity *entities);

/* Allocates room for `desc->count` more entities of this kind, so that no tick stalls while storage
 * grows. It covers their table, their sparse sets and the entity index, and also the checkpoints if
 * one has been taken. It changes no state, and ash_compact frees a reserved table that is still
 * empty. Between ticks only, and not inside a query loop. */
ash_status ash_reserve(ash_world *world, const ash_spawn_desc *desc, ash_error *err);

/* Destroys the entity and all its descendants. Their handles become stale. Queued. */
ash_status ash_despawn(ash_world *world, ash_entity entity);

/* Returns true if the entity exists, even if it is inactive or parked. */
bool ash_alive(const ash_world *world, ash_entity entity);

/* ---- One entity ------------------------------------------------------------------------------ */

/* Returns the entity's component for reading, or NULL if the entity is dead or lacks it. Using it
 * on a tag or a buffer is a mistake. The pointer is valid until the next structural change is
 * applied: a spawn, a despawn, an added or removed component, or a change of group. */
const void *ash_get_id(const ash_world *world, ash_entity entity, const ash_component *component);
#define ash_get(world, entity, T) ((const T *)ash_get_id(world, entity, ASH_ID(T)))

/* Like ash_get, but for writing. It returns NULL for a frozen ASH_RULE resource. It marks the value
 * as changed, which is how hashes, checkpoints and replication find your write, so call it again in
 * each system and tick instead of keeping the pointer.
 *
 * It never adds the component: use ash_ensure for that. Writes take effect immediately, even in a
 * system. After a queued spawn, ash_add or ash_set, it returns the value that the entity will get.
 * If the entity lacks the component until then, that pointer is valid until the system returns. If
 * an ash_group_reset of the entity's group is queued, the call is a mistake. */
void *ash_edit_id(ash_world *world, ash_entity entity, const ash_component *component);
#define ash_edit(world, entity, T) ((T *)ash_edit_id(world, entity, ASH_ID(T)))

/* Like ash_edit, but first adds the component with its default value if it is missing. Returns NULL
 * if the entity is dead, or if ash_add or ash_edit would fail.
 *
 * Inside a system the addition is queued, and the result points to the value that the entity will
 * get. That pointer is valid until the system returns, and further calls return the same value, so
 * you can accumulate into it: ash_ensure(world, target, Hurt)->amount += 3. It is a mistake in a
 * parallel piece. */
void *ash_ensure_id(ash_world *world, ash_entity entity, const ash_component *component);
#define ash_ensure(world, entity, T) ((T *)ash_ensure_id(world, entity, ASH_ID(T)))

/* Returns true if the entity is alive and has the component, which may be a tag or a buffer. */
bool ash_has_id(const ash_world *world, ash_entity entity, const ash_component *component);
#define ash_has(world, entity, T) ash_has_id(world, entity, ASH_ID(T))

/* Copies `value` into the component, and adds the component if it is missing. With a NULL value, as
 * in ash_add, an existing value is kept and a new one gets the default. Returns ASH_FROZEN for a
 * frozen ASH_RULE resource, and ASH_INVALID for anything but a resource on ASH_WORLD. Between ticks
 * that is also a mistake, as is setting a transient component, which no system would see. Setting a
 * resource on another entity is always a mistake.
 *
 * Queued. While an overwrite is queued, change that value only with ash_edit or another ash_set.
 * Writing it through a column or an older pointer, or editing it as a buffer, is a mistake, because
 * the queued call would undo the change. */
ash_status ash_set_id(ash_world *world, ash_entity entity, const ash_component *component,
                      const void *value);
#define ash_set(world, entity, T, ...)                                                             \
    ash_set_id(world, entity, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))
#define ash_add(world, entity, T) ash_set_id(world, entity, ASH_ID(T), NULL)

/* Removes the component. It is not an error if the entity lacks it. Queued. */
ash_status ash_remove_id(ash_world *world, ash_entity entity, const ash_component *component);
#define ash_remove(world, entity, T) ash_remove_id(world, entity, ASH_ID(T))

/* Removes all the entity's components except ash_family. The entity stays alive. Queued. */
ash_status ash_clear(ash_world *world, ash_entity entity);

/* Returns how many components the entity has, and writes up to `capacity` of their descriptions to
 * `components`, sorted by name. */
uint32_t ash_components_of(const ash_world *world, ash_entity entity,
                           const ash_component **components, uint32_t capacity);

/* Activates or deactivates an entity. An inactive entity keeps its handle, its row and its data,
 * but queries skip it. The change is immediate even in a system, where it affects the batches that
 * have not been handed out yet. */
ash_status ash_set_active(ash_world *world, ash_entity entity, bool active);

/* Returns true if the entity is alive and has not been deactivated. Parking does not affect it. */
bool ash_active(const ash_world *world, ash_entity entity);

/* The read-only, sparse component of an entity that has a parent or children. To visit the
 * children, follow `first_child` and then each `next_sibling`. The newest child comes first. */
typedef struct ash_family {
    ash_entity parent;
    ash_entity first_child;
    ash_entity next_sibling;
    ash_entity previous_sibling;
} ash_family;
ASH_DECLARE(ash_family);

/* Makes `child` a child of `parent`, or detaches it if `parent` is null. A link that would form a
 * cycle returns ASH_INVALID, or is dropped if the call was queued. Queued: if the parent is gone by
 * then, a child whose spawn was queued too is despawned, and any other child is left as it was. */
ash_status ash_set_parent(ash_world *world, ash_entity child, ash_entity parent);

/* ---- Buffers and resources ------------------------------------------------------------------- */

enum { ASH_MAX_BUFFER_LENGTH = 1 << 28 };

/* Returns the elements of an ASH_BUFFER component, and writes their number to `count` unless that
 * is NULL. An empty or missing buffer returns NULL and a count of 0. The pointer is valid until
 * this component is resized, added or removed on any entity. */
const void *ash_buffer_get_id(const ash_world *world, ash_entity entity,
                              const ash_component *component, uint32_t *count);
#define ash_buffer_get(world, entity, T, count)                                                    \
    ((const T *)ash_buffer_get_id(world, entity, ASH_ID(T), count))

/* Like ash_buffer_get, but for writing. It marks the elements as changed, as ash_edit does. */
void *ash_buffer_edit_id(ash_world *world, ash_entity entity, const ash_component *component,
                         uint32_t *count);
#define ash_buffer_edit(world, entity, T, count)                                                   \
    ((T *)ash_buffer_edit_id(world, entity, ASH_ID(T), count))

/* Replaces up to `removed` elements, starting at index `at`, with `added` new ones. These are
 * copied from `elements`, or get the default value if that is NULL. An `at` past the end means the
 * end, and ash_buffer_push appends one element. The change is immediate, even in a system, unless
 * the buffer's addition is still queued, in which case it is queued too. Returns ASH_NOT_FOUND if
 * the entity lacks the component, and ASH_LIMIT past ASH_MAX_BUFFER_LENGTH. */
ash_status ash_buffer_splice_id(ash_world *world, ash_entity entity, const ash_component *component,
                                uint32_t at, uint32_t removed, const void *elements,
                                uint32_t added);
#define ash_buffer_splice(world, entity, T, at, removed, elements, added)                          \
    ash_buffer_splice_id(world, entity, ASH_ID(T), at, removed, 1 ? (elements) : (const T *)0,     \
                         added)
#define ash_buffer_push(world, entity, T, ...)                                                     \
    ash_buffer_splice_id(world, entity, ASH_ID(T), UINT32_MAX, 0, ASH__POINTER(T, __VA_ARGS__), 1)

/* Returns a resource for reading, or NULL if it has not been added. A resource is a component of
 * ASH_WORLD, so pass that entity to ash_set, ash_edit and the other functions to change it. Asking
 * for a component that is not a resource is a mistake. */
const void *ash_resource_id(const ash_world *world, const ash_component *component);
#define ash_resource(world, T) ((const T *)ash_resource_id(world, ASH_ID(T)))

/* Locks the match's settings: from now on, no ASH_RULE resource can be added, changed or
 * removed. */
void ash_freeze(ash_world *world);

/* ---- Groups ---------------------------------------------------------------------------------- */

typedef enum ash_group_state {
    ASH_GROUP_GONE = 0,
    ASH_GROUP_AWAKE = 1,
    ASH_GROUP_PARKED = 2
} ash_group_state;

/* Creates an empty group, or returns a null handle when out of memory. It acts immediately, even in
 * a system. A group has tables of its own, so use groups for large sets of entities that are
 * parked, reset or destroyed together. */
ash_group ash_group_create(ash_world *world);

/* Despawns the group's members and their descendants, and then destroys the group. Returns
 * ASH_INVALID for the default group. Queued. */
ash_status ash_group_destroy(ash_world *world, ash_group group);

/* Returns whether the group is awake, parked or gone. The default group is always awake. */
ash_group_state ash_group_state_of(const ash_world *world, ash_group group);

/* Returns the entity's group. The result is null for the default group and for a dead entity. */
ash_group ash_group_of(const ash_world *world, ash_entity entity);

/* Moves the entity, with all its data, to another group. Queued. */
ash_status ash_set_group(ash_world *world, ash_entity entity, ash_group group);

/* Parks a group, which hides all its members from queries, or wakes it again. Handles and data are
 * untouched, and the cost does not depend on the number of members. Returns ASH_INVALID for the
 * default group. Queued. */
ash_status ash_set_parked(ash_world *world, ash_group group, bool parked);

/* Returns a group to the way it was spawned, so that it can be reused. Every member is activated,
 * and listeners get one ASH_ON_RESET call instead of one for each row.
 *
 * Each of `spawns` must repeat the desc of an ash_spawn_many that filled one table of the group.
 * Those entities keep their handles and get the desc's values again. They lose the sparse
 * components that were added since, except for local components and ash_family. Only the pages that
 * may differ are rewritten. Returns ASH_INVALID if a table no longer has `count` rows. Queued. */
ash_status ash_group_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                           uint32_t spawn_count);

/* ---- Queries --------------------------------------------------------------------------------- */

enum { ASH_MAX_TERMS = 16 };

enum {
    ASH_TERM_WRITE = 1 << 0,    /* Allows ash_write. */
    ASH_TERM_OPTIONAL = 1 << 1, /* Matches with or without it. Its column may then be NULL. */
    ASH_TERM_NONE = 1 << 2,     /* Matches only entities that lack it. */

    /* Visit only the rows where a term with this flag was written since the query last ran, and the
     * rows that have started to match. Changes are tracked in pages of 256 rows, so unchanged rows
     * may be visited too. Use it to skip work, and never let a result depend on it. */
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

/* The order in which a query visits entities. Every order depends only on the world's state, so it
 * is the same on every peer. */
typedef enum ash_query_order {
    /* If the query requires a sparse component, follow the set of the first such term, at a cost
     * proportional to the size of that set. Otherwise use table order. */
    ASH_SET_ORDER = 0,

    /* Sort by group, then by the names of the table's components, then by row. Sparse terms are
     * tested for every row. */
    ASH_TABLE_ORDER = 1,

    /* Sort by depth in the hierarchy and then in table order, so that a parent is always in an
     * earlier batch than its children. Ancestors that do not match still count towards the depth. A
     * parallel piece cannot loop over such a query. */
    ASH_PARENTS_FIRST = 2
} ash_query_order;

/* Selects entities by their components. A term for a resource is tested against ASH_WORLD instead
 * of each entity, so it switches the whole query on or off. A system whose terms are all for
 * resources runs at most once per tick. */
typedef struct ash_query_desc {
    ash_term terms[ASH_MAX_TERMS];
    ash_group group; /* Match only this group. Null means every group. */
    bool include_inactive;
    bool include_parked;
    ash_query_order order;
} ash_query_desc;

/* The length of the arrays for ash_read_sparse, ash_write_sparse and ash_read_parents. In a query
 * that can use those functions, every row number is below it. */
enum { ASH_BATCH_ROWS = 256 };

/* The rows of a batch. They are the ascending numbers in `list`, or 0 to count - 1 if `list` is
 * NULL. Always loop with ASH_EACH, which handles both forms: counting up to `count` visits the
 * wrong entities as soon as a row is inactive or a term is sparse. */
typedef struct ash_rows {
    const uint32_t *list;
    uint32_t count;
} ash_rows;

/* An iterator, which holds one batch of entities from one table. Systems, listeners and your own
 * loops all use it. */
typedef struct ash_iter {
    ash_world *world;
    void *user;                 /* From the desc of the system or listener. */
    const ash_entity *entities; /* Indexed by row, like every column. */
    ash_group group;            /* The group that the batch's entities are in. */

    /* The rows to visit. You may replace them with an ascending subset, so that ash_write and
     * ash_set_rows_active apply to fewer rows. */
    ash_rows rows;

    /* One bit per row, set if the row is inactive: bit row % 64 of word row / 64. It is available
     * when the batch's columns start at the table's first row. That always holds for a query with
     * include_inactive and only plain table terms, which gets each table as one batch. */
    const uint64_t *inactive;

    struct ash__cursor { /* Private. */
        struct ash__query *query;
        struct ash__table *table;
        const void *values;
        uint64_t since, until, moves, turnover;
        uint32_t walk, group, position, first_link, first_row, next_row, end_row;
    } cursor;
    uint32_t scratch[ASH_BATCH_ROWS]; /* Private. */
} ash_iter;

/* clang-format off */
/* Runs the following statement once for each row of the batch, with `row` as the index. `break` and
 * `continue` work as in any loop. For a whole table, the inner loop is a plain count that the
 * compiler can vectorise. */
#define ASH_EACH(it, row)                                                                          \
    for (ash_rows row##_left = (it)->rows; row##_left.count; row##_left.count = 0)                 \
        for (size_t row = 0, row##_end = 0, row##_k = 0;                                           \
             row == row##_end && row##_k < row##_left.count;)                                      \
            for (row##_left.list ? (row = row##_left.list[row##_k++], row##_end = row + 1)         \
                                 : (row##_k = row##_end = row##_left.count);                       \
                 row != row##_end; row++)
/* clang-format on */

/* Creates a query for ash_iterate and ash_count, or returns a null handle on failure. The query
 * caches its matching tables, so create it once and keep it. It lives until it or its world is
 * destroyed. A world can hold about a million queries. */
ash_query ash_query_create(ash_world *world, const ash_query_desc *desc, ash_error *err);

/* Destroys a query. A null or stale handle is ignored. */
void ash_query_destroy(ash_world *world, ash_query query);

/* Starts a loop over the query's entities. The iterator owns no memory, so loops may nest and may
 * stop early.
 *
 *     for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
 *         ASH_EACH(&it, row) { ... }
 *     }
 *
 * Outside a system, a structural change during the loop is a mistake, so put such a loop between
 * ash_defer and ash_flush. Parking or waking a group is allowed, and affects the tables that the
 * loop has not reached yet. */
ash_iter ash_iterate(ash_world *world, ash_query query);

/* Like ash_iterate, but visits only the members of one group. */
ash_iter ash_iterate_group(ash_world *world, ash_query query, ash_group group);

/* Advances to the next batch, or returns false when there are no more. */
bool ash_next(ash_iter *it);

/* Returns ASH_NO_MEMORY if an ASH_PARENTS_FIRST loop is empty because there was no memory to sort
 * its rows, and otherwise ASH_OK. Systems need not check it, because that failure also fails the
 * tick. */
ash_status ash_iter_status(const ash_iter *it);

/* Returns the number of entities that the query matches. ASH_TERM_CHANGED is ignored. */
uint32_t ash_count(ash_world *world, ash_query query);

/* Returns the batch's column for a term, as an array to index by row, or NULL for an optional term
 * that the batch lacks. The pointer is valid for this batch only. It is a mistake to ask for a
 * component that is not a term or has no column: use ash_read_sparse for a sparse component, and
 * ash_buffer_get with it->entities[row] for a buffer. */
const void *ash_read_id(const ash_iter *it, const ash_component *component);
#define ash_read(it, T) ((const T *)ash_read_id(it, ASH_ID(T)))

/* Like ash_read, but for writing. The term must be ASH_WRITE. It marks all the batch's rows as
 * changed. */
void *ash_write_id(const ash_iter *it, const ash_component *component);
#define ash_write(it, T) ((T *)ash_write_id(it, ASH_ID(T)))

/* Fills `values` with a pointer for each row of the batch, to that entity's value of a sparse term.
 * The pointer is NULL if the term is optional and the entity lacks it. Listeners cannot use this
 * function, and call ash_get instead.
 *
 *     const Burning *burning[ASH_BATCH_ROWS];
 *     ash_read_sparse(it, Burning, burning);
 *     ASH_EACH(it, row) { health[row].hp -= burning[row]->damage; }
 */
void ash_read_sparse_id(const ash_iter *it, const ash_component *component, void *values);
#define ash_read_sparse(it, T, values)                                                             \
    ash_read_sparse_id(it, ASH_ID(T), ASH__BY_ROW(const T, values))

/* Like ash_read_sparse, but for writing. The term must be ASH_WRITE, and the values are marked as
 * changed. Calling it from a parallel piece is a mistake. */
void ash_write_sparse_id(const ash_iter *it, const ash_component *component, void *values);
#define ash_write_sparse(it, T, values) ash_write_sparse_id(it, ASH_ID(T), ASH__BY_ROW(T, values))

/* Fills `values` with a pointer for each row of the batch, to the component of that entity's
 * parent. The pointer is NULL if there is no parent or the parent lacks the component. The query's
 * order must be ASH_PARENTS_FIRST, but the parent need not match it, and the component need not be
 * a term. */
void ash_read_parents_id(const ash_iter *it, const ash_component *component, void *values);
#define ash_read_parents(it, T, values)                                                            \
    ash_read_parents_id(it, ASH_ID(T), ASH__BY_ROW(const T, values))

/* Does what ash_set_active does, for all the rows of the batch at once. */
ash_status ash_set_rows_active(const ash_iter *it, bool active);

/* Starts queueing the calls marked "Queued", as if inside a system, until the matching ash_flush.
 * Pairs may nest, and have no effect inside a system that already queues. */
void ash_defer(ash_world *world);

/* Ends an ash_defer. The outermost one applies the queued calls and returns their first failure.
 * Returns ASH_INVALID if there is no ash_defer to match. */
ash_status ash_flush(ash_world *world, ash_error *err);

/* Returns true if the calls marked "Queued" are being queued at the moment. */
bool ash_deferred(const ash_world *world);

/* ---- Systems and listeners ------------------------------------------------------------------- */

/* The phases of a tick, in the order that they run. The default is ASH_UPDATE. Listeners run
 * between ASH_CLEANUP and ASH_SYNC_OUT. */
typedef enum ash_phase {
    ASH_SYNC_IN = -2,
    ASH_CREATE = -1,
    ASH_UPDATE = 0,
    ASH_CLEANUP = 1,
    ASH_SYNC_OUT = 2
} ash_phase;

/* Where a system or listener runs in a networked game. A replica is a client's copy of the server's
 * world. An offline game can leave every role at its default. */
typedef enum ash_role {
    ASH_AUTHORITY = 0,   /* Runs on a server or offline, and never in a replica. */
    ASH_PREDICTED = 1,   /* Also runs in a replica, where it sees only ash_predicted entities. */
    ASH_PRESENTATION = 2 /* Runs everywhere, and may change only local components. */
} ash_role;

/* A local tag, which marks the entities that a replica predicts. */
ASH_DECLARE(ash_predicted);

/* Add this to an entity that a predicted system spawns, such as a projectile, to make it appear
 * immediately on that player's client. The client then predicts it for the rest of its life. When
 * the server's entity with the same key arrives, it takes over the same handle. If the server
 * spawned none, the client's entity is removed.
 *
 * Set `tick` to ash_tick(), and `number` to a value that distinguishes the player's spawns within
 * that tick. Replicated. */
typedef struct ash_spawn_key {
    uint32_t player, number;
    uint64_t tick;
} ash_spawn_key;
ASH_DECLARE(ash_spawn_key);

/* An input for lag compensation, which says what the player's screen showed when they made this
 * tick's input. The client was interpolating between the states of `earlier` and `later` ticks ago,
 * and was `fraction` of the way between them. A server submits it, limited to the rewind that the
 * server allows, if the world has registered this type. */
typedef struct ash_moment {
    uint16_t earlier, later;
    float fraction;
    bool predicts; /* The client draws its own entities ahead of the server. */
} ash_moment;
ASH_DECLARE(ash_moment);

enum { ASH_MAX_CONSTRAINTS = 4 };

typedef struct ash_system_desc {
    const char *name;          /* Copied. Unique in the world. */
    void (*run)(ash_iter *it); /* Called for each batch, or once per tick if there are no terms. */
    ash_query_desc query;
    void *user; /* Passed to `run` as it->user. */
    ash_phase phase;
    ash_role role;

    /* The names of systems that this one must run before or after. They may be added later, but if
     * one is still missing at the next ash_step, that call returns ASH_NOT_FOUND without running
     * the tick. Start a name with a question mark to make it optional: "?machines.blast". */
    const char *before[ASH_MAX_CONSTRAINTS];
    const char *after[ASH_MAX_CONSTRAINTS];

    uint32_t every; /* Runs when tick % every == offset. 0 means every tick. */
    uint32_t offset;

    /* Apply this system's changes directly instead of queueing them. It must have no terms, and
     * runs its own loops. */
    bool immediate;

    /* Splits the system into pieces of at most this many rows, which run in parallel on the world's
     * workers. 0 means no splitting, and a query that is not in table order is never split.
     *
     * A piece may write its own rows and read anything that no piece writes. It must make every
     * other change with a queued call on it->world. The handle of a piece's spawn is provisional
     * and works only in that piece's queued calls, so writing it to a column is a mistake. */
    uint32_t piece_rows;
} ash_system_desc;

/* Adds a system, and copies the desc. Within a phase, systems run in the order that they were
 * added, except where `before` and `after` say otherwise. Returns ASH_INVALID for a name that is
 * taken, or for a cycle, which the message lists. Between ticks only. */
ash_status ash_system_add(ash_world *world, const ash_system_desc *desc, ash_error *err);

/* Replaces the desc of the system that has the same name, as if the system had been added with the
 * new one. It changes no state. If there is no such system, it returns ASH_NOT_FOUND and `err`
 * suggests the closest name. Between ticks only. */
ash_status ash_system_replace(ash_world *world, const ash_system_desc *desc, ash_error *err);

/* Returns a system by its position in the running order, or NULL past the last one. */
const ash_system_desc *ash_system_at(const ash_world *world, uint32_t index);

/* The changes that a listener can be notified of, in the order that they are delivered. */
typedef enum ash_change {
    /* The term's component was removed, or its entity was despawned. One call delivers all the
     * handles, and ash_read returns the removed values. The listener takes exactly one term. */
    ASH_ON_REMOVE = 1,

    /* Like ASH_ON_REMOVE, but for a local component, so that you can free the host object that it
     * refers to. It is delivered when the value is overwritten or removed, or when the entity's
     * despawn can no longer be rolled back. */
    ASH_ON_RELEASE = 2,

    /* The first term's component was added, even in a parked group. There is one call per table. */
    ASH_ON_ADD = 3,

    /* A group was parked, woken or reset. There is one call per group, with it->group set and no
     * rows. These listeners take no terms. */
    ASH_ON_PARK = 4,
    ASH_ON_WAKE = 5,
    ASH_ON_RESET = 6,

    /* Entities were deactivated or activated. There is one call per table, with the rows that have
     * changed since listeners were last notified. */
    ASH_ON_DEACTIVATE = 7,
    ASH_ON_ACTIVATE = 8
} ash_change;

/* Changes that listeners make are delivered in another round of the same tick. Whatever is left
 * after this many rounds is delivered in the next tick. */
enum { ASH_MAX_ROUNDS = 16 };

typedef struct ash_listener_desc {
    const char *name; /* Copied. Several listeners may share a name. */
    void (*run)(ash_iter *it);
    ash_change on;

    /* For ASH_ON_ADD, ASH_ON_REMOVE and ASH_ON_RELEASE, the first term is the component to listen
     * for, and it may be sparse. Every other term filters the entities by their table, so it cannot
     * be sparse or ASH_CHANGED. */
    ash_term terms[ASH_MAX_TERMS];

    void *user; /* Passed to `run` as it->user. */
    ash_role role;
} ash_listener_desc;

/* Adds a listener, and copies the desc. Listeners run near the end of each tick, in the order that
 * they were added, and receive the net change since they were last notified. Their queued calls are
 * applied at the end of the round. Presentation listeners are also notified of what a restore or a
 * load changed, by the next tick or ash_present.
 *
 * A listener is not notified of the entities that exist already, so add it before you spawn or
 * load. Between ticks only. */
ash_status ash_listener_add(ash_world *world, const ash_listener_desc *desc, ash_error *err);

/* Like ash_system_replace, for a listener. Returns ASH_INVALID unless the new desc keeps the role,
 * the `on`, and the component whose addition or removal it listens for. */
ash_status ash_listener_replace(ash_world *world, const ash_listener_desc *desc, ash_error *err);

/* Enables or disables the system and the listeners that have this name. The setting is state, but a
 * server does not replicate it. A disabled listener misses the changes that are delivered
 * meanwhile, and an ASH_ON_RELEASE listener cannot be disabled. Returns ASH_NOT_FOUND for an
 * unknown name, and ASH_LIMIT for a name longer than ASH_MAX_NAME. Queued. */
ash_status ash_set_enabled(ash_world *world, const char *name, bool enabled, ash_error *err);

/* Returns false if that name has been disabled, and true for any other name. */
bool ash_enabled(const ash_world *world, const char *name);

/* Returns true inside a presentation listener that is being notified of what a restore or a load
 * changed. Nothing has happened in the game then, so the listener can skip its sound or effect. */
bool ash_restoring(const ash_world *world);

/* Copies the profiling hooks into the world, or clears them if `timing` is NULL. Returns the
 * previous hooks, or all zero, so that a tool can chain to them and put them back later. */
ash_timing ash_set_timing(ash_world *world, const ash_timing *timing);

/* ---- Ticks ----------------------------------------------------------------------------------- */

/* An input: a change that comes from outside the simulation, such as a player's command. Describe
 * its type as you would a component's, with no flags. */
typedef struct ash_input {
    const ash_component *type;
    const void *value;
    uint32_t player;
} ash_input;

/* Copies an input for the next tick, which is the only tick that sees it. `player` is a number of
 * your choice, and by convention 0 is the host. A NULL value means the default. Calling it during a
 * tick is a mistake. */
ash_status ash_submit_id(ash_world *world, uint32_t player, const ash_component *type,
                         const void *value);
#define ash_submit(world, player, T, ...)                                                          \
    ash_submit_id(world, player, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* Returns this tick's next input of the type after `previous`, in the order submitted, or NULL if
 * there is none. Pass a NULL `previous` to start, and a NULL type to get inputs of every type. The
 * input is valid until the tick ends. ASH_EACH_INPUT wraps this in a loop. Calling it from a system
 * that skips ticks with `every` is a mistake, because that system would miss inputs. */
const ash_input *ash_next_input(const ash_world *world, const ash_component *type,
                                const ash_input *previous);
#define ASH_EACH_INPUT(world, T, input)                                                            \
    for (const ash_input *input = ash_next_input(world, ASH_ID(T), NULL); input;                   \
         input = ash_next_input(world, ASH_ID(T), input))

/* An input that the world itself applies at the start of the tick, such as an edit from the
 * inspector. It copies `size` bytes to `offset` within the named field. A patch is dropped if its
 * target is gone or its bytes do not fit. */
typedef struct ash_patch {
    ash_entity entity;
    char component[ASH_MAX_NAME + 1];
    char field[ASH_MAX_NAME + 1];
    uint32_t element; /* The index of the element, if the component is a buffer. */
    uint16_t offset;
    uint16_t size;
    uint8_t bytes[64];
} ash_patch;
ASH_DECLARE(ash_patch);

/* Runs one tick with the inputs that were submitted since the last one. If a tick fails partway,
 * the world can still be read and destroyed, but it cannot step again until you restore a
 * checkpoint or load a save. Between ticks only. */
ash_status ash_step(ash_world *world, ash_error *err);

/* Adds the elapsed time to the world's clock, and runs every tick that has become due, up to
 * `max_catch_up`. Time beyond that is dropped. Unless `fraction` is NULL, it receives the part of a
 * tick that is left over, from 0 to 1, for interpolation. All submitted inputs go to the first of
 * these ticks, so use ash_advance_with for input that every tick needs, such as a held key. */
ash_status ash_advance(ash_world *world, uint64_t elapsed_ns, float *fraction, ash_error *err);

typedef struct ash_advance_desc {
    /* Called before each tick, to submit that tick's input or to take a checkpoint. Any result
     * other than ASH_OK stops ash_advance_with, which returns it. */
    ash_status (*before_tick)(void *user, ash_world *world);
    void *user;
} ash_advance_desc;

/* Like ash_advance, but calls the host before each tick, so that every tick gets exactly one input
 * at any frame rate. `desc` may be NULL. */
ash_status ash_advance_with(ash_world *world, uint64_t elapsed_ns, const ash_advance_desc *desc,
                            float *fraction, ash_error *err);

/* Brings the host's picture up to date after a restore, a load or a seek, without running a tick.
 * It notifies the presentation listeners of what changed, releases the host objects that are no
 * longer needed, and runs every enabled presentation system once, whatever its `every`. Events that
 * they emit are dropped. It changes no state. Between ticks only. */
ash_status ash_present(ash_world *world, ash_error *err);

/* Runs only the predicted systems of a replica, as tick number `tick`, with the submitted inputs.
 * No listeners run and no events are raised. As in any tick, predicted entities first lose their
 * transient components. Afterwards ash_tick returns tick + 1. Returns ASH_INVALID if the world is
 * not a replica. net/client.h calls this for you. */
ash_status ash_predict(ash_world *world, uint64_t tick, ash_error *err);

/* The link from a replica to the server that it follows. net/client.h sets it. */
typedef struct ash_upstream {
    /* Returns the server's handle for an entity, or null for one of the replica's own. Parallel
     * pieces call it too. */
    ash_entity (*original)(void *user, ash_entity entity);
    void *user;
    uint64_t seed; /* The server's seed, which the replica adopts. */

    /* The remaining hooks are optional. These two return true to take over an entity that a
     * predicted system spawned, or an event that it emitted. */
    bool (*keep)(void *user, ash_entity spawned);
    bool (*emit)(void *user, const ash_component *type, const void *value);

    /* Writes a component's value as the client draws it, or returns false. During a tick, that is
     * the value at the tick's ash_moment. */
    bool (*drawn)(void *user, ash_entity entity, const ash_component *component, void *value);

    /* Returns the server tick of the replica's latest data for the entity. */
    uint64_t (*heard)(void *user, ash_entity entity);
} ash_upstream;

/* Sets a replica's server, or clears it with NULL. Between ticks only. The replica then draws the
 * server's random numbers, and predicted systems are limited to changes that the server can
 * correct:
 * - An entity that one spawns is removed when the system returns, unless `keep` takes it. So is any
 *   group that it creates, and any entity that a listener spawns with a replicated component.
 * - Changes to groups and parents are ignored.
 * - Despawning one of the server's entities, or a member of a group, only deactivates it.
 * - On those entities and on ASH_WORLD, adding a component that is not replicated, transient or
 *   local is ignored, and changing or removing one fails the tick. */
ash_status ash_set_upstream(ash_world *world, const ash_upstream *upstream, ash_error *err);

/* Returns the replica's link to its server, which is all zero if there is none. */
const ash_upstream *ash_upstream_of(const ash_world *world);

/* Returns a handle that is the same on a server and its clients, to use as a key. In a replica,
 * that is the server's handle for the entity. Anywhere else, and for an entity that the server does
 * not have, it is the entity itself. */
ash_entity ash_original(const ash_world *world, ash_entity entity);

/* Returns the number of ticks completed, which is also the number of the running or next tick. */
uint64_t ash_tick(const ash_world *world);

/* Called from a system or a listener, makes the tick stop when that returns, and ash_step return
 * this error. Only the first failure is kept. You need not call it when a queued call, a buffer
 * splice, ash_emit or ash_group_create runs out of memory, since they fail the tick themselves. */
void ash_fail_tick(ash_world *world, const ash_error *cause);

/* A deterministic stream of random numbers. To continue one in a later tick, keep it in a
 * component. */
typedef struct ash_rng {
    uint64_t state;
} ash_rng;
ASH_DECLARE(ash_rng);

/* Opens the stream for this combination of the world's seed, the name, the current tick and the
 * entity, which may be null. The same combination always produces the same numbers, on any thread
 * and whatever else has been drawn. So two streams that are opened alike in one tick repeat each
 * other: pass the entity to give each one its own numbers. */
ash_rng ash_rng_open(const ash_world *world, const char *name, ash_entity entity);

/* Returns the stream's next 64 random bits. */
uint64_t ash_rng_next(ash_rng *rng);

/* Returns a random number from 0 to bound - 1, or 0 if `bound` is 0. */
uint32_t ash_rng_below(ash_rng *rng, uint32_t bound);

/* ---- Assets ---------------------------------------------------------------------------------- */

typedef struct ash_asset_kind ash_asset_kind;

typedef struct ash_asset_desc {
    const ash_asset_kind *kind;
    const void *data;
    size_t size;
    const void *options; /* Hashed with the data, so use portable bytes with no padding. */
    size_t options_size;
    const char *name; /* For messages only. */
} ash_asset_desc;

/* Describes how to decode one kind of asset, and must outlive the worlds that use it. The result of
 * `decode` must depend only on the bytes and the options, and may point into the bytes, which
 * outlive it. On failure `decode` fills in `err` and returns NULL. */
struct ash_asset_kind {
    const char *name;
    void *(*decode)(const ash_allocator *allocator, const ash_asset_desc *source, ash_error *err);
    void (*destroy)(const ash_allocator *allocator, void *decoded);
};

/* Makes an asset kind known by name, which a world needs before it can read such assets from a save
 * or from a server. ash_asset_load also registers its kind. Adding a name again does nothing. */
ash_status ash_asset_kind_add(ash_world *world, const ash_asset_kind *kind, ash_error *err);

/* Returns the asset kind of that name. If there is none, it returns NULL and `err` suggests the
 * closest name. */
const ash_asset_kind *ash_asset_kind_find(const ash_world *world, const char *name, ash_error *err);

/* Copies and decodes the bytes into an immutable asset, or returns a null handle on failure. The
 * handle is a hash of the kind, the options and the bytes, so loading them again returns the same
 * asset. Saves include an asset, and ash_compact keeps it, only while an ash_asset field refers to
 * it. */
ash_asset ash_asset_load(ash_world *world, const ash_asset_desc *desc, ash_error *err);

/* Returns the decoded asset, or NULL if the world lacks it or it is of another kind. The world owns
 * it, and frees it only in ash_compact and ash_world_destroy. */
const void *ash_asset_get(const ash_world *world, ash_asset asset, const ash_asset_kind *kind);

/* Returns the world's copy of the desc that the asset was loaded from, or NULL if it lacks the
 * asset. */
const ash_asset_desc *ash_asset_source(const ash_world *world, ash_asset asset);

/* ---- Events ---------------------------------------------------------------------------------- */

typedef enum ash_fate {
    ASH_RAISED = 0,    /* It was just published, or a tick emitted it for the first time. */
    ASH_CONFIRMED = 1, /* Its tick can no longer be rolled back. */
    ASH_CANCELLED = 2  /* Its tick ran again after a rollback, and did not emit it. */
} ash_fate;

typedef struct ash_event {
    const ash_component *type;
    const void *value; /* Valid only during the subscriber's call. */
    ash_fate fate;
    uint64_t tick; /* The tick that emitted it. */
    uint64_t id;   /* Identifies an emitted event again when it is confirmed or cancelled. */
} ash_event;

/* Set exactly one of `handle`, which receives the event, and `signal`, which does not. */
typedef struct ash_subscription {
    const ash_component *type;
    void (*handle)(void *user, const ash_event *event);
    void (*signal)(void *user);
    void *user;
    bool all_fates; /* Also receive confirmations and cancellations. */
} ash_subscription;

typedef struct ash_bus_desc {
    ash_allocator allocator;
} ash_bus_desc;

/* Creates an event bus that is independent of any world, or returns NULL when out of memory. `desc`
 * may be NULL. */
ash_bus *ash_bus_create(const ash_bus_desc *desc, ash_error *err);

/* Frees a bus from ash_bus_create, with its subscriptions. Accepts NULL. */
void ash_bus_destroy(ash_bus *bus);

/* Copies the subscription into the bus. A duplicate, with the same type, function and user, is
 * ignored. One that is added during a publish starts with the next event. Returns ASH_INVALID
 * unless it has a type and exactly one function. */
ash_status ash_subscribe(ash_bus *bus, const ash_subscription *subscription);

/* Removes the subscription with the same type, function and user, if there is one. It is not called
 * again, even by a publish that is in progress. */
void ash_unsubscribe(ash_bus *bus, const ash_subscription *subscription);

/* Calls the subscribers immediately, in the order that they subscribed. From a system, use ash_emit
 * instead, because a rollback would publish the event a second time. */
void ash_publish_event(ash_bus *bus, const ash_event *event);
#define ash_publish(bus, T, ...)                                                                   \
    ash_publish_event(                                                                             \
        bus, ASH__POINTER(ash_event, {ASH_ID(T), ASH__POINTER(T, __VA_ARGS__), ASH_RAISED, 0, 0}))

/* Returns the bus on which the world's emitted events arrive. The world owns it. */
ash_bus *ash_world_bus(const ash_world *world);

/* Returns true inside a system or a listener. */
bool ash_ticking(const ash_world *world);

/* Sends an event from a system or a listener to the host, and copies the value. The event is raised
 * on the world's bus after the tick, and only once even if a rollback runs that tick again. It is
 * later confirmed or cancelled. Calling it outside a tick is a mistake. */
ash_status ash_emit_id(ash_world *world, const ash_component *type, const void *value);
#define ash_emit(world, T, ...) ash_emit_id(world, ASH_ID(T), ASH__POINTER(T, __VA_ARGS__))

/* ---- Hashes and rollback. Call these only between ticks. ------------------------------------- */

/* Returns a hash of all the world's state. It rehashes only what has changed since the last call.
 * All NaNs hash alike, but -0 and +0 differ. */
uint64_t ash_hash(ash_world *world);

/* Drops every cache and marks everything as changed, so that the next hash, checkpoint or restore
 * does its full work. It changes no state, so tests use it to check that no result depends on a
 * cache. */
void ash_go_cold(ash_world *world);

/* Keeps a copy of the state in memory under the number ash_tick(), for ash_restore. It replaces an
 * earlier checkpoint of the same tick, and drops the oldest one if the world already has
 * `checkpoints` of them. The first checkpoint copies everything, and later ones copy only what
 * changed. */
ash_status ash_checkpoint(ash_world *world, ash_error *err);

/* The entities that a restore removed, and those that it brought back. The world owns the arrays,
 * which are valid until the next restore. */
typedef struct ash_restore_report {
    const ash_entity *removed;
    uint32_t removed_count;
    const ash_entity *revived;
    uint32_t revived_count;
} ash_restore_report;

/* Rolls the world back to the checkpoint of `tick`, or returns ASH_NOT_FOUND if there is none. That
 * checkpoint is kept, and later checkpoints and submitted inputs are dropped. No listener is called
 * now, but the next tick or ash_present notifies the presentation listeners. The handles of the
 * entities that it removes will be issued again, so discard your copies of them. `report` lists
 * them, and may be NULL. */
ash_status ash_restore(ash_world *world, uint64_t tick, ash_restore_report *report, ash_error *err);

/* Declares that you will never roll back to before `tick`. It drops the older checkpoints, and
 * confirms the events that no restore can undo any more. */
void ash_confirm(ash_world *world, uint64_t tick);

/* The first place where two states differ. Members that do not apply are null or empty. */
typedef struct ash_difference {
    uint64_t tick;
    char system[ASH_MAX_NAME + 1];
    ash_entity entity;
    char component[ASH_MAX_NAME + 1];
    char field[ASH_MAX_NAME + 25]; /* With any index: "position[2]", or "[4].x" in a buffer. */
    char first[96];                /* The two values, as text. */
    char second[96];
} ash_difference;

/* Compares two worlds. Returns ASH_OK if their states are equal, and otherwise ASH_DESYNC with the
 * first difference. */
ash_status ash_diff(ash_world *first, ash_world *second, ash_difference *difference,
                    ash_error *err);

typedef struct ash_sync_test_desc {
    uint32_t wrong_ticks; /* How many ticks to run on wrong input. 0 means 2. */

    /* Submits the inputs of a wrong tick. By default, the true inputs are withheld and then
     * submitted a tick late. */
    void (*mispredict)(void *user, ash_world *world);
    void *user;
} ash_sync_test_desc;

/* Call this in place of ash_step to test that your systems are deterministic. It runs the tick,
 * rolls back, runs some ticks with wrong input, rolls back, and runs the tick again with its caches
 * dropped. Returns ASH_DESYNC if the two runs differ, or if a value was written without being
 * marked as changed. After any other failure, restore or load, as after a failed ash_step. It
 * leaves your checkpoints as they are. It is too slow for a shipping game. `desc` and `difference`
 * may be NULL. */
ash_status ash_sync_test(ash_world *world, const ash_sync_test_desc *desc,
                         ash_difference *difference, ash_error *err);

/* ---- Saves and recordings. Call these only between ticks. ------------------------------------ */

enum { ASH_MAX_LABEL = 1023 }; /* Bytes in the label of a save or a recording. */

typedef struct ash_save_desc {
    ash_sink sink;
    const char *label;        /* Optional text that identifies the file, such as the game's name. */
    uint32_t key_frame_ticks; /* Ticks between a recording's key frames. 0 means 600. */
} ash_save_desc;

/* Writes all the world's state, and the assets that it refers to, to the desc's sink. The file is
 * the same on every platform. Returns ASH_IO if the sink fails. */
ash_status ash_save(ash_world *world, const ash_save_desc *desc, ash_error *err);

/* Writes all the world's state as one JSON object, for people and tools to read. Floats have enough
 * digits to be parsed back exactly. rollback.md describes the format. */
ash_status ash_dump_json(ash_world *world, ash_sink sink, ash_error *err);

/* Writes one value of the component as a JSON object, in the form that ash_dump_json uses. */
ash_status ash_value_json(const ash_component *component, const void *value, ash_sink sink);

typedef struct ash_load_desc {
    const void *data;
    size_t size;
    const char *name; /* For messages only. */

    /* Set this to allow a load that loses data. It is called for each loss: a component, field or
     * enum constant that the world lacks, the end of an array or text that is now shorter, the
     * precision of a number that is now a float, a different tick rate, or the part of a recording
     * that follows damage. Without it the load fails, with ASH_NOT_FOUND for an unregistered
     * component or input and ASH_BAD_DATA for the rest. */
    void (*on_skip)(void *user, const char *message);
    void *user;

    /* An alternative to `data` and `size`, from which a recording is read in parts as they are
     * needed. A failed read is ASH_IO. */
    ash_byte_source source;

    /* Resources and rules that your game has gained since its first release. Each one that the file
     * lacks is added with this value, even if the rules were frozen. A replay adds them to each key
     * frame, so they must outlive it. */
    ash_values default_resources;
} ash_load_desc;

/* Replaces all the world's state, including the seed and the tick, with a save, and drops the
 * checkpoints. Register the save's components and asset kinds first. Components and fields are
 * matched by name or by `was`, and enum constants by name. A new field gets its default, and a
 * widened number is converted. Listeners are treated as in ash_restore. The bytes are not needed
 * after the call, and a bad file changes nothing. */
ash_status ash_load(ash_world *world, const ash_load_desc *desc, ash_error *err);

typedef struct ash_save_info {
    bool is_recording;
    bool is_cut;       /* The recording was never closed. It plays up to `end_tick`. */
    uint64_t tick;     /* The tick of the save, or the recording's first tick. */
    uint64_t end_tick; /* The world's tick after the whole recording has played. */
    uint32_t tick_rate;
    uint32_t direct_changes; /* How often the host changed the world between recorded ticks. */
    char label[ASH_MAX_LABEL + 1];
    bool is_damaged; /* It was cut short at a failed check, which only `on_skip` allows. */

    /* Ticks that were recorded but cannot be played, because a later restore or load replaced
     * them. */
    uint64_t dropped_ticks;
} ash_save_info;

/* Checks a save or a recording and describes it in `info`, without loading it into a world. */
ash_status ash_save_info_read(const ash_load_desc *desc, ash_save_info *info, ash_error *err);

/* Starts a recording. It writes the state now, and each tick's inputs and hash as that tick ends.
 * Changes that the host makes between ticks are recorded too. A recording holds one timeline, so a
 * restore or a load replaces the ticks that it undoes: start a new recording for each round.
 *
 * The sink must stay valid until ash_record_stop. If it fails, the game continues and
 * ash_record_stop returns the error. Returns ASH_INVALID if the world is already being recorded. */
ash_status ash_record_start(ash_world *world, const ash_save_desc *desc, ash_error *err);

/* Finishes the recording, and returns the first error that occurred while it was written, or
 * ASH_INVALID if the world is not being recorded. `info` may be NULL. */
ash_status ash_record_stop(ash_world *world, ash_save_info *info, ash_error *err);

typedef struct ash_replay ash_replay;

/* Opens a recording and loads its first state into `world`, which must have the same systems as the
 * world that was recorded. The world, and the desc's bytes or source, must outlive the replay.
 * Returns NULL on failure. */
ash_replay *ash_replay_create(ash_world *world, const ash_load_desc *desc, ash_error *err);

/* Frees the replay, and leaves the world at the tick that it has reached. Accepts NULL. */
void ash_replay_destroy(ash_replay *replay);

/* Runs the next recorded tick, and then applies the changes that the host made after it. Returns
 * ASH_DESYNC if the hash differs from the recorded one. You may continue after that, and the next
 * key frame corrects the world. Returns ASH_NOT_FOUND at the end of the recording, and for no other
 * reason. */
ash_status ash_replay_step(ash_replay *replay, ash_error *err);

/* Returns true during a tick that a replay is running. A system may use it to decide what to emit,
 * but state must never depend on it. */
bool ash_replaying(const ash_world *world);

/* Moves the world forwards or backwards to `tick`, by playing from the nearest key frame. Returns
 * ASH_NOT_FOUND for a tick outside the recording, and ASH_DESYNC if it arrives with a state that
 * differs from the recorded one. */
ash_status ash_replay_seek(ash_replay *replay, uint64_t tick, ash_error *err);

/* Writes the hash that was recorded for `tick`, or returns false if the tick is outside the
 * recording. */
bool ash_replay_hash(const ash_replay *replay, uint64_t tick, uint64_t *hash);

/* ---- Private: the implementation of the macros above ----------------------------------------- */

/* clang-format off */
#define ASH__DEFINE(T, ...) ASH_DECLARE(T); const ash_component T##_component = {#T, __VA_ARGS__}

#define ASH__DESCRIBE(T, flags, fields, initial, was)                                              \
    ASH__MARKER(T)                                                                                 \
    ASH__DEFINE(T, sizeof(T), ASH__ALIGNOF(T), flags, fields, ASH__LENGTH(fields), initial,        \
                ASH__MARKER_OF(T), was)
#define ASH__LENGTH(array) (sizeof(array) / sizeof *(array))
#define ASH__BY_ROW(T, array) (*(1 ? &(array) : (T *(*)[ASH_BATCH_ROWS])0))
#define ASH__PLACE(T, member, type)                                                                \
    #member, ASH__IS_POINTER(T, member) ? ASH__ADDRESS : (ash_field_type)(type),                   \
    offsetof(T, member), sizeof(((T *)0)->member)

/* An address differs from run to run, so registering refuses this type. */
#define ASH__ADDRESS ((ash_field_type)30)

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
    static_assert(!std::is_pointer<T>::value, "a pointer is not state: use ASH_LOCAL_COMPONENT");
    static_assert(ash__field_type<T>::value != ASH_NESTED || std::is_pointer<T>::value,
                  "for a struct, use ASH_FIELD_STRUCT");
    return ash__field_type<T>::value;
}
template <class T> constexpr uint32_t ash__align_of() {
    static_assert(std::is_trivially_copyable<T>::value,
                  "a component is copied as bytes: keep a pointer to this object in a local "
                  "component, and delete it in an ASH_ON_RELEASE listener");
    return alignof(T);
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
#define ASH__ALIGNOF(T) ash__align_of<T>()
#define ASH__IS_POINTER(T, member) std::is_pointer<ASH__ELEMENT(T, member)>::value
#else
/* An enum is compatible with int or unsigned, as these two are, but not with another enum. */
enum ash__unsigned { ASH__UNSIGNED };
enum ash__signed { ASH__SIGNED = -1 };
#define ASH__IS(value, T) _Generic((value), T: true, T *: true, default: false)
#define ASH__IS_ENUM_OF(value, T, E) (ASH__IS(value, T) && ASH__IS((T)0, E) && !ASH__IS(value, E))
#define ASH__IS_ENUM(T, member)                                                                    \
    (ASH__IS_ENUM_OF(((T *)0)->member, unsigned, enum ash__unsigned) ||                            \
     ASH__IS_ENUM_OF(((T *)0)->member, int, enum ash__signed))
#define ASH__NESTED_AS(T, member, S)                                                               \
    _Generic(&((T *)0)->member, S **: ASH__ADDRESS,                                                \
             default: _Generic(((T *)0)->member, S: ASH_NESTED, S *: ASH_NESTED))
#define ASH__QUALIFIED(T, name) name

/* Text is picked out first, because some compilers refuse char beside signed char. */
#define ASH__INT32_IS_LONG ASH__IS((int32_t)0, long)
#define ASH__SCALAR(T, type) T: type, T *: type,
#define ASH__TYPES(T, member, ...)                                                                 \
    _Generic(_Generic(((T *)0)->member, char *: (void *)0, default: ((T *)0)->member),             \
             ASH__SCALARS(ASH__SCALAR)                                                             \
             ASH__SCALAR(unsigned, ASH__IS_ENUM(T, member) ? ASH_I32 : ASH_U32) __VA_ARGS__)

/* An array decays to a pointer above, so only the member's address tells the two apart. */
#define ASH__POINTER_TO(T, type) T **: true,
#define ASH__IS_POINTER(T, member)                                                                 \
    _Generic(&((T *)0)->member, char **: true, default:                                            \
             _Generic(&((T *)0)->member, ASH__SCALARS(ASH__POINTER_TO) unsigned **: true,          \
                      void **: true, default: false))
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
