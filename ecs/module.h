/* module.h: packages components and systems as a module that a game installs with one call. It also
 * has the helpers that modules need for errors, memory, sorting, names and reflection.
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
 * Ashlar's own modules are written this way. modules.md has a complete example.
 */
#ifndef ASH_MODULE_H
#define ASH_MODULE_H

#include "ecs.h"

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Modules --------------------------------------------------------------------------------- */

/* A query that ash_install creates for the module. Its handle is stored at `offset` in the module's
 * memory. */
typedef struct ash_module_query {
    size_t offset;
    const ash_query_desc *desc;
} ash_module_query;

/* Describes a module. Its address identifies the module, so make it a constant at file scope. Only
 * the name is required, and it must be unique in a world. ash_install processes the members in the
 * order shown. Each list ends with an all-zero entry, which the macros below add for you. */
typedef struct ash_module {
    const char *name;
    const struct ash_module *const *needs; /* Installed first, with their default settings. */

    /* The bytes of memory to allocate with each world, for the module's handles and caches. The
     * memory starts as zero, is passed to the hooks as `self`, and is not part of the state. */
    size_t size;

    /* Describes the module's settings struct, which must be the first member of that memory. A
     * field that the caller leaves at zero takes its value from the description's `initial`. A bool
     * must therefore default to false, or nobody could turn it off. */
    const ash_component *settings;

    const ash_component *const *components;
    const ash_asset_kind *const *asset_kinds;
    const ash_module_query *queries;

    /* Does any set-up that the lists cannot express. If it fails, the next ash_install calls it
     * again. */
    ash_status (*setup)(ash_world *world, void *self, ash_error *err);

    /* A system or listener whose `user` is NULL receives the module's memory as it->user. */
    const ash_system_desc *systems;
    const ash_listener_desc *listeners;

    /* Called with each system before it is added, so that the settings can change its desc. */
    void (*adjust)(const void *self, ash_system_desc *system);

    /* The same hooks as in ash_extension. `destroy` is also called for a module whose install
     * failed partway. */
    void (*destroy)(ash_world *world, void *self);
    void (*forget)(ash_world *world, void *self);
    bool (*checkpoint)(ash_world *world, void *self, ash_sink sink);
    void (*restore)(ash_world *world, void *self, const void *data, size_t size);
} ash_module;

/* These macros build a module's lists at file scope. They exist only in C, because in C++ the lists
 * would be temporaries. In C++, define a named array that ends with {}. */
/* clang-format off */
#ifndef __cplusplus
#define ASH_NEEDS(...) ((const ash_module *const[]){__VA_ARGS__, NULL})
#define ASH_COMPONENTS(...) ((const ash_component *const[]){ASH__MAP(ASH__ID, ~, __VA_ARGS__) NULL})
#define ASH_ASSET_KINDS(...) ((const ash_asset_kind *const[]){__VA_ARGS__, NULL})
#define ASH_QUERIES(...) ((const ash_module_query[]){__VA_ARGS__, {0, NULL}})
#define ASH_SYSTEMS(...) ((const ash_system_desc[]){__VA_ARGS__, {.name = NULL}})
#define ASH_LISTENERS(...) ((const ash_listener_desc[]){__VA_ARGS__, {.name = NULL}})

/* One entry of ASH_QUERIES. It takes the type of the module's memory, the ash_query member that
 * receives the handle, and the initialisers of an ash_query_desc. */
#define ASH_QUERY(T, member, ...)                                                                  \
    {_Generic(((T *)0)->member, ash_query: offsetof(T, member)), &(const ash_query_desc){__VA_ARGS__}}
#define ASH__ID(unused, T) ASH_ID(T),
#endif
/* clang-format on */

/* Installs the module, after the modules that it needs. `settings` is copied, and NULL means the
 * defaults. Installing a module again does nothing, except that different settings return
 * ASH_INVALID.
 *
 * Unlike other calls, a failed install keeps the steps that succeeded, and calling it again does
 * the rest. The settings can still be corrected then, as long as `setup` has not succeeded. Between
 * ticks only. */
ash_status ash_install(ash_world *world, const ash_module *module, const void *settings,
                       ash_error *err);

/* Returns the module's memory, which never moves, or NULL if nothing has tried to install the
 * module in this world. */
void *ash_module_get(const ash_world *world, const ash_module *module);

/* Like ash_module_get, for a public function named `call` that cannot work without its module. If
 * the module is missing, it also fails the running tick or the next ash_flush with a message that
 * names both, since a system may not check the function's result. */
void *ash_module_require(ash_world *world, const ash_module *module, const char *call);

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

/* Sets the status of `err` and formats its message as printf would, or does nothing if `err` is
 * NULL. Control characters and invalid UTF-8 become '?', so it is safe to quote a file. One of the
 * arguments may be err->message itself. */
void ash_error_set(ash_error *err, ash_status status, const char *format, ...) ASH__PRINTF(3, 4);

/* Calls ash_error_set and evaluates to `status`, for `return ash_fail(err, ASH_LIMIT, "...")`. */
#define ash_fail(err, status, ...) (ash_error_set(err, status, __VA_ARGS__), (ash_status)(status))
#define ash_no_memory(err) ash_fail(err, ASH_NO_MEMORY, "out of memory")

/* Evaluates a call, and returns its status from the enclosing function unless it is ASH_OK. */
#define ASH_TRY(call)                                                                              \
    do {                                                                                           \
        const ash_status tried_ = (call);                                                          \
        if (ASH__UNLIKELY(tried_ != ASH_OK)) {                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* Checks the result of a call that a system cannot do without. Returns true for ASH_OK, and
 * otherwise fails the tick with that status and returns false. */
bool ash_require(ash_world *world, ash_status status);

/* Explains in `err` why ash_asset_get returned NULL: the world lacks the asset, or the asset is of
 * another kind. Always returns ASH_NOT_FOUND. */
ash_status ash_asset_missing(const ash_world *world, ash_asset asset, const ash_asset_kind *kind,
                             ash_error *err);

/* ---- Memory. A null allocator means libc. ---------------------------------------------------- */

/* Returns the world's allocator, which is valid for the life of the world. */
const ash_allocator *ash_world_allocator(const ash_world *world);

/* Allocates `count` zeroed items of `size` bytes, aligned to 16 bytes, or returns NULL when out of
 * memory. */
void *ash_obtain(const ash_allocator *allocator, size_t count, size_t size);

/* Frees a block from ash_obtain. Pass the same `count` and `size` again. Accepts NULL. */
void ash_release(const ash_allocator *allocator, const void *block, size_t count, size_t size);

/* The type of a growable array. All zero is an empty one. The macros below take its address, and
 * evaluate that more than once. */
#define ASH_LIST(T)                                                                                \
    struct {                                                                                       \
        T *items;                                                                                  \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

/* Make room for `wanted` items, or append one. Both evaluate to false when out of memory, and then
 * leave the list unchanged. Growing may move the items. */
#define ash_list_reserve(allocator, list, wanted)                                                  \
    ((size_t)(wanted) <= (list)->capacity ||                                                       \
     ash_grow(allocator, &(list)->items, &(list)->capacity, wanted, sizeof(list)->items[0]))
#define ash_list_push(allocator, list, ...)                                                        \
    (ash_list_reserve(allocator, list, (size_t)(list)->count + 1) &&                               \
     ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, true))

/* Frees the items and leaves the list empty. */
#define ash_list_release(allocator, list)                                                          \
    (ash_release(allocator, (list)->items, (list)->capacity, sizeof(list)->items[0]),              \
     (void)memset(list, 0, sizeof *(list)))

/* Grows an array to hold at least `wanted` items of `size` bytes, and zeroes the new ones. `items`
 * is the address of the array's pointer. Returns false when out of memory, with nothing changed. */
bool ash_grow(const ash_allocator *allocator, void *items, uint32_t *capacity, size_t wanted,
              size_t size);

/* ---- Order ----------------------------------------------------------------------------------- */

#define ASH_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ASH_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ASH_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Sorts in place, like qsort. The sort is not stable, but equal items end up in the same order on
 * every platform, which qsort does not guarantee. */
void ash_sort(void *items, size_t count, size_t size,
              int (*compare)(const void *first, const void *second));

/* Searches a sorted array. Returns the index of the first item that is not less than `key`, or
 * `count` if there is none. */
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

/* Searches an array of structs whose first member is `const char *name`. A NULL name ends the array
 * early. If nothing matches, it returns NULL and sets `err` to `unknown WHAT "name"; did you mean
 * "closest"?`. */
const void *ash_find_named(const void *items, size_t count, size_t size, const char *name,
                           const char *what, ash_error *err);

typedef struct ash_registry_entry {
    const char *name;
    void *item;
} ash_registry_entry;

/* A hash map from names to pointers, for things such as the kinds of task that a game adds to a
 * module. All zero is an empty one. `items` lists the entries in the order that they were added. */
typedef struct ash_registry {
    ash_registry_entry *items;
    uint32_t count;
    uint32_t capacity;
    uint32_t *slots; /* Private. */
} ash_registry;

/* Adds an entry. Neither the name nor the item is copied, so both must outlive the registry, and
 * the item must not be NULL. Returns ASH_INVALID if the name is taken. `what` names the kind of
 * item in messages. */
ash_status ash_registry_add(const ash_allocator *allocator, ash_registry *registry,
                            const char *name, const void *item, const char *what, ash_error *err);

/* Returns the item of that name, or fails as ash_find_named does. If `err` is NULL it looks for no
 * suggestion, so a miss is as fast as a hit. */
void *ash_registry_find(const ash_registry *registry, const char *name, const char *what,
                        ash_error *err);

/* Frees the registry's own memory, but not the names or the items. */
void ash_registry_release(const ash_allocator *allocator, ash_registry *registry);

/* ---- Fields ---------------------------------------------------------------------------------- */

/* These functions read and write any component through its description. `value` points to the whole
 * struct, and `index` selects an array element, so it must be below ash_field_length. */

/* Returns the number of values in the field. Text counts as one. */
uint32_t ash_field_length(const ash_field *field);

/* Returns the raw bits of a bool, a handle or a number. A signed integer is sign-extended. */
uint64_t ash_field_bits(const ash_field *field, const void *value, uint32_t index);

/* Stores as many of the low bits as the field holds. A bool becomes true if any bit is set. */
void ash_field_set_bits(const ash_field *field, void *value, uint32_t index, uint64_t bits);

/* Returns the value of a bool or of a number of any type, converted to double. */
double ash_field_number(const ash_field *field, const void *value, uint32_t index);

/* Stores a number in a field of any numeric type. A float field rounds it, and an integer field
 * accepts only whole numbers. If the type cannot hold it, the function stores nothing and returns
 * false. */
bool ash_field_set_number(const ash_field *field, void *value, uint32_t index, double number);

/* Like ash_field_set_number, but takes a sign and a magnitude, so that every 64-bit integer is
 * exact. */
bool ash_field_set_integer(const ash_field *field, void *value, uint32_t index, bool negative,
                           uint64_t magnitude);

/* Returns true for a floating-point field. */
static inline bool ash_field_is_real(const ash_field *field) {
    return field->type == ASH_F32 || field->type == ASH_F64;
}

/* Returns true for a signed integer field. */
static inline bool ash_field_is_signed(const ash_field *field) {
    return field->type == ASH_I8 || field->type == ASH_I16 || field->type == ASH_I32 ||
           field->type == ASH_I64;
}

#ifdef __cplusplus
}
#endif

#endif
