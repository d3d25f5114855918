/* migrate.h: reading the parts that saves and recordings share. */
#ifndef ASH_MIGRATE_H
#define ASH_MIGRATE_H

#include "format.h"

/* Some bytes of a file, or what they expand to. */
typedef struct ash__file {
    ash__reader reader;
    const ash_load_desc *desc;
    ash_error *err;
    uint64_t origin; /* Their offset in the file. */
    bool is_expanded;
} ash__file;

/* A file, wherever it is kept. One that is not in memory is read a part at a time. */
typedef struct ash__window {
    const ash_load_desc *desc;
    ash_bytes bytes;
    uint64_t origin;
} ash__window;

static inline uint64_t ash__file_size(const ash_load_desc *desc) {
    return desc->source.read ? desc->source.size : desc->size;
}

/* Opens `size` bytes, or as many as the file has there. They are good until the next call. */
ash_status ash__open_range(ash__window *window, uint64_t offset, uint64_t size, ash__file *file,
                           ash_error *err);

/* Fails with the file's name and the reader's offset in front of the cause. */
#define ash__bad_file(file, ...) (ash__describe_file(file, __VA_ARGS__), (ash_status)ASH_BAD_DATA)
void ash__describe_file(const ash__file *file, const char *format, ...) ASH__PRINTF(2, 3);

/* Something that was saved cannot be loaded: tells `on_skip`, or without that fails. */
ash_status ash__report_loss(const ash__file *file, const char *format, ...) ASH__PRINTF(2, 3);

/* Reads a count of things that each take at least `least_size` of the bytes that remain. */
ash_status ash__take_count(ash__file *file, size_t least_size, const char *what, uint32_t *count);
ash_status ash__take_text(ash__file *file, char *text, size_t capacity);

/* For scratch bytes, whose last use may have run out of memory. */
static inline ash_bytes *ash__emptied(ash_bytes *bytes) {
    bytes->size = 0;
    bytes->failed = false;
    return bytes;
}

/* Checks the compressed rest of the file, and gives the size that it expands to. */
ash_status ash__measure_rest(const ash__file *file, uint64_t *size);

/* Appends what it expands to. */
ash_status ash__expand_rest(const ash__file *file, ash_bytes *out);

/* Opens bytes that came of expanding the rest of `file`. */
static inline ash__file ash__open_expanded(const ash__file *file, const ash_bytes *bytes) {
    return (ash__file){{bytes->data, bytes->size, 0, false},
                       file->desc,
                       file->err,
                       file->origin + file->reader.at,
                       true};
}

/* Loads the asset into `world`, or with NULL only steps over it. */
ash_status ash__take_asset(ash__file *file, ash_world *world);

/* What one saved value of an enum has become. */
typedef struct ash__renumbering {
    uint64_t saved;
    const ash_constant *now; /* NULL if it is gone. */
    const char *name;        /* In the file, so good only while its layout is being read. */
    uint32_t name_length;
} ash__renumbering;

typedef struct ash__saved_field {
    ash_field saved;         /* Only its type and size are set. */
    const ash_field *target; /* NULL if it is skipped. */

    /* By saved value. Empty unless one of them has changed. */
    ASH_LIST(ash__renumbering) constants;
} ash__saved_field;

/* A saved component, and how its values become today's. */
typedef struct ash__saved_layout {
    ash__type *type; /* NULL if it is skipped. */
    bool is_buffer;
    bool is_identical; /* Its packed bytes are its bytes in memory. */
    size_t packed_size;
    ash__saved_field *fields;
    uint32_t field_count;
} ash__saved_layout;

typedef ASH_LIST(ash__saved_layout) ash__layout_list;

/* Appends to the list, matching against the components of `store`. */
ash_status ash__take_layout(ash__file *file, const ash__store *store, ash__layout_list *layouts);
void ash__layouts_release(const ash_allocator *allocator, ash__layout_list *layouts);

ash_status ash__take_layout_number(ash__file *file, const ash__layout_list *layouts,
                                   const ash__saved_layout **layout);
ash_status ash__take_packed(ash__file *file, const ash__saved_layout *layout, uint32_t count,
                            const unsigned char **packed);
void ash__unpack_values(const ash__saved_layout *layout, const unsigned char *packed, size_t count,
                        void *values);

#endif
