/* migrate.h: reading the parts that saves and recordings share. */
#ifndef ASH_MIGRATE_H
#define ASH_MIGRATE_H

#include "format.h"

typedef struct ash__file {
    ash__reader reader; /* Its offsets count from the start of the file. */
    const ash_load_desc *desc;
    ash_error *err;
} ash__file;

/* Fails with the file's name and the reader's offset in front of the cause. */
#define ash__bad_file(file, ...) (ash__describe_file(file, __VA_ARGS__), (ash_status)ASH_BAD_DATA)
void ash__describe_file(const ash__file *file, const char *format, ...) ASH__PRINTF(2, 3);

/* Something that was saved cannot be loaded: tells `on_skip`, or without that fails. */
ash_status ash__report_loss(const ash__file *file, const char *format, ...) ASH__PRINTF(2, 3);

/* Reads a count of things that each take at least `least_size` of the bytes that remain. */
ash_status ash__take_count(ash__file *file, size_t least_size, const char *what, uint32_t *count);
ash_status ash__take_text(ash__file *file, char *text, size_t capacity);

/* Loads the asset into `world`, or with NULL only steps over it. */
ash_status ash__take_asset(ash__file *file, ash_world *world);

typedef struct ash__saved_field {
    ash_field saved;         /* Only its type and size are set. */
    const ash_field *target; /* NULL if it is skipped. */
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
void ash__unpack_values(const ash__saved_layout *layout, const unsigned char *packed, size_t count,
                        void *values);

#endif
