/* module.h: what it takes to write a module. Ashlar's own modules are written with it.
 *
 *     const ash_module regrowth_module = {
 *         .name = "regrowth",
 *         .needs = ASH_NEEDS(&ash_health_module),
 *         .components = ASH_COMPONENTS(Regrowth),
 *         .systems = ASH_SYSTEMS({.name = "regrowth.heal",
 *                                 .run = heal,
 *                                 .query.terms = {ASH_READ(Regrowth)}}),
 *     };
 *
 *     ash_install(world, &regrowth_module, NULL, &err);
 *
 * modules.md has a whole example.
 */
#ifndef ASH_MODULE_H
#define ASH_MODULE_H

#include "ecs.h"

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Modules --------------------------------------------------------------------------------- */

/* A query that a module loops over. Its handle is stored at `offset` in the module's memory. */
typedef struct ash_module_query {
    size_t offset;
    const ash_query_desc *desc;
} ash_module_query;

/* The constant description of a module. Only the name is required, and no two in a world share one.
 * Installing takes the members in this order, and each list ends with an entry that is all zero,
 * which the macros below add. */
typedef struct ash_module {
    const char *name;
    const struct ash_module *const *needs; /* Installed first, with their default settings. */

    /* The bytes of memory that the module keeps beside each world, for handles and caches. They
     * start as zero, and are `self` in the hooks. They are not state. */
    size_t size;

    /* Describes the struct of settings, which is then the first member of that memory. A field
     * that the caller leaves at zero takes its value from the description's `initial`, so a bool
     * must be false there. */
    const ash_component *settings;

    const ash_component *const *components;
    const ash_asset_kind *const *asset_kinds;
    const ash_module_query *queries;

    /* Whatever the lists cannot say. If it fails, the next ash_install calls it again. */
    ash_status (*setup)(ash_world *world, void *self, ash_error *err);

    /* Where `user` is NULL, a system or a listener is given `self`. */
    const ash_system_desc *systems;
    const ash_listener_desc *listeners;

    /* Lets the settings change each system before it is added, such as its `every`. */
    void (*adjust)(const void *self, ash_system_desc *system);

    /* The hooks of an ash_extension. `destroy` also follows an install that failed halfway. */
    void (*destroy)(ash_world *world, void *self);
    void (*forget)(ash_world *world, void *self);
    bool (*checkpoint)(ash_world *world, void *self, ash_sink sink);
    void (*restore)(ash_world *world, void *self, const void *data, size_t size);
} ash_module;

/* The lists of a module at file scope in C. In C++ they would be temporaries, so there they do not
 * exist: name an array that ends with {}. */
/* clang-format off */
#ifndef __cplusplus
#define ASH_NEEDS(...) ((const ash_module *const[]){__VA_ARGS__, NULL})
#define ASH_COMPONENTS(...) ((const ash_component *const[]){ASH__MAP(ASH__ID, ~, __VA_ARGS__) NULL})
#define ASH_ASSET_KINDS(...) ((const ash_asset_kind *const[]){__VA_ARGS__, NULL})
#define ASH_QUERIES(...) ((const ash_module_query[]){__VA_ARGS__, {0, NULL}})
#define ASH_SYSTEMS(...) ((const ash_system_desc[]){__VA_ARGS__, {.name = NULL}})
#define ASH_LISTENERS(...) ((const ash_listener_desc[]){__VA_ARGS__, {.name = NULL}})

/* An entry of ASH_QUERIES: the module's struct, its ash_query member, and an ash_query_desc's. */
#define ASH_QUERY(T, member, ...)                                                                  \
    {_Generic(((T *)0)->member, ash_query: offsetof(T, member)), &(const ash_query_desc){__VA_ARGS__}}
#define ASH__ID(unused, T) ASH_ID(T),
#endif
/* clang-format on */

/* Installs the module and those that it needs. `settings` may be NULL. Installing it again does
 * nothing, but is ASH_INVALID if `settings` differ from those in force. After a failure the steps
 * already taken stay, and another call takes the rest, with new settings if the module's setup has
 * yet to succeed. Between ticks only. */
ash_status ash_install(ash_world *world, const ash_module *module, const void *settings,
                       ash_error *err);

/* Returns the module's memory, or NULL if its install was never begun in this world. */
void *ash_module_get(const ash_world *world, const ash_module *module);

/* ---- Errors ---------------------------------------------------------------------------------- */

#if defined(__GNUC__)
#define ASH__UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#else
#define ASH__UNLIKELY(condition) (condition)
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define ASH__PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define ASH__PRINTF(text, first)
#endif

/* Fills `err`, unless that is NULL, as printf would. Control characters and broken UTF-8 become
 * '?', so a message may quote a file. An argument may be err->message itself. */
void ash_error_set(ash_error *err, ash_status status, const char *format, ...) ASH__PRINTF(3, 4);

/* The same as an expression with the value `status`: return ash_fail(err, ASH_LIMIT, "..."). */
#define ash_fail(err, status, ...) (ash_error_set(err, status, __VA_ARGS__), (ash_status)(status))
#define ash_no_memory(err) ash_fail(err, ASH_NO_MEMORY, "out of memory")

/* Returns the call's status from the calling function, unless it is ASH_OK. */
#define ASH_TRY(call)                                                                              \
    do {                                                                                           \
        const ash_status tried_ = (call);                                                          \
        if (ASH__UNLIKELY(tried_ != ASH_OK)) {                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* For a call that a system cannot do without: returns true for ASH_OK, and otherwise fails the
 * tick with that status. */
bool ash_require(ash_world *world, ash_status status);

/* Says why ash_asset_get gave NULL: the world lacks the asset, or it is of another kind. Returns
 * ASH_NOT_FOUND. */
ash_status ash_asset_missing(const ash_world *world, ash_asset asset, const ash_asset_kind *kind,
                             ash_error *err);

/* ---- Memory. A null allocator means libc. ---------------------------------------------------- */

/* The pointer is good for as long as the world. */
const ash_allocator *ash_world_allocator(const ash_world *world);

/* Returns `count` zeroed items, aligned to 16 bytes, or NULL when out of memory. */
void *ash_obtain(const ash_allocator *allocator, size_t count, size_t size);

/* Takes the numbers that the block was obtained with. Accepts NULL. */
void ash_release(const ash_allocator *allocator, const void *block, size_t count, size_t size);

/* A growing array. All zero is empty. The macros evaluate `list` more than once. */
#define ASH_LIST(T)                                                                                \
    struct {                                                                                       \
        T *items;                                                                                  \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

/* These two give false when out of memory, and leave the list as it was. */
#define ash_list_reserve(allocator, list, wanted)                                                  \
    ((size_t)(wanted) <= (list)->capacity ||                                                       \
     ash_grow(allocator, &(list)->items, &(list)->capacity, wanted, sizeof(list)->items[0]))
#define ash_list_push(allocator, list, ...)                                                        \
    (ash_list_reserve(allocator, list, (size_t)(list)->count + 1) &&                               \
     ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, true))

#define ash_list_release(allocator, list)                                                          \
    (ash_release(allocator, (list)->items, (list)->capacity, sizeof(list)->items[0]),              \
     (void)memset(list, 0, sizeof *(list)))

/* Makes room for at least `wanted` items, and zeroes the new ones. `items` is the address of the
 * array's pointer. */
bool ash_grow(const ash_allocator *allocator, void *items, uint32_t *capacity, size_t wanted,
              size_t size);

/* ---- Order ----------------------------------------------------------------------------------- */

#define ASH_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ASH_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ASH_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Sorts in place and alike on every platform, which qsort does not. It is not stable. */
void ash_sort(void *items, size_t count, size_t size,
              int (*compare)(const void *first, const void *second));

/* In sorted items, returns the index of the first that is not below `key`, or `count`. */
static inline size_t ash_lower_bound(const void *key, const void *items, size_t count, size_t size,
                                     int (*compare)(const void *key, const void *item)) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (compare(key, (const char *)items + middle * size) > 0) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* Searches an array of structs whose first member is `const char *name`, where NULL ends the array
 * early. A miss returns NULL, with `unknown WHAT "name"; did you mean "nearest"?` in `err`. */
const void *ash_find_named(const void *items, size_t count, size_t size, const char *name,
                           const char *what, ash_error *err);

typedef struct ash_registry_entry {
    const char *name;
    void *item;
} ash_registry_entry;

/* Things that are found by name in constant time, such as the kinds of task that a game adds to a
 * module. All zero is empty. `items` lists them in the order added. */
typedef struct ash_registry {
    ash_registry_entry *items;
    uint32_t count;
    uint32_t capacity;
    uint32_t *slots; /* Not yours. */
} ash_registry;

/* Copies neither the name nor the item, which is not NULL. A name that is there is ASH_INVALID. */
ash_status ash_registry_add(const ash_allocator *allocator, ash_registry *registry,
                            const char *name, const void *item, const char *what, ash_error *err);

/* Returns the item, or fails as ash_find_named does. With no `err`, a miss is as quick as a hit. */
void *ash_registry_find(const ash_registry *registry, const char *name, const char *what,
                        ash_error *err);
void ash_registry_release(const ash_allocator *allocator, ash_registry *registry);

/* ---- Fields. `value` points to the whole struct, and `index` is below the field's length. ---- */

/* Returns the number of values in the field. Text counts as one. */
uint32_t ash_field_length(const ash_field *field);

/* Returns the bits of a bool, a handle or a number. A signed integer is widened with its sign. */
uint64_t ash_field_bits(const ash_field *field, const void *value, uint32_t index);

/* Stores the low bits, and for a bool whether any is set. */
void ash_field_set_bits(const ash_field *field, void *value, uint32_t index, uint64_t bits);

/* Returns a bool or a number of any type. */
double ash_field_number(const ash_field *field, const void *value, uint32_t index);

/* These store a number in a field of any numeric type, and return false, with nothing stored, if
 * the type cannot hold it. An integer takes only whole numbers, and a float rounds. */
bool ash_field_set_number(const ash_field *field, void *value, uint32_t index, double number);
bool ash_field_set_integer(const ash_field *field, void *value, uint32_t index, bool negative,
                           uint64_t magnitude);

static inline bool ash_field_is_real(const ash_field *field) {
    return field->type == ASH_F32 || field->type == ASH_F64;
}

static inline bool ash_field_is_signed(const ash_field *field) {
    return field->type == ASH_I8 || field->type == ASH_I16 || field->type == ASH_I32 ||
           field->type == ASH_I64;
}

#ifdef __cplusplus
}
#endif

#endif
