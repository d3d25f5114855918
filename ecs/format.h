/* format.h: what saves and recordings share. The layouts are drawn in save.c and record.c.
 *
 *     text     u32 length, bytes
 *     asset    text kind, text name, u64 size, options, u64 size, bytes
 *     layout   text name, u8 is a buffer, u32 fields; for each: text name, u8 type, u32 size
 *     value    the layout's fields, packed; of a buffer: u32 count, then that many */
#ifndef ASH_FORMAT_H
#define ASH_FORMAT_H

#include "store.h"

#define ASH__SAVE_MAGIC "ASHLARSV"
#define ASH__RECORDING_MAGIC "ASHLARRC"
enum { ASH__MAGIC_SIZE = 8, ASH__SAVE_VERSION = 1, ASH__RECORDING_VERSION = 2 };

/* The sparse sheets of one component. */
typedef enum ash__set_role { ASH__MEMBERS, ASH__ADDED, ASH__REMOVED, ASH__SET_ROLES } ash__set_role;

/* Returns NULL for one that is not state. */
ash__sheet *ash__sheet_in_role(ash__type *type, ash__set_role role);

/* A record of a recording: kind, size, a check of those two, then the content and its checksum. */
enum {
    ASH__RELEASE = 'R',
    ASH__KEY_FRAME = 'K',
    ASH__DIRECT_FRAME = 'D',
    ASH__LAYOUT = 'L',
    ASH__ASSET = 'A',
    ASH__TICK = 'T',
    ASH__END = 'E',
    ASH__RECORD_HEAD_SIZE = 13
};

/* ---- Writing: save.c ---- */

void ash__put_layout(ash_bytes *out, const ash_component *component);
void ash__put_asset(ash_bytes *out, const ash_asset_desc *source);
void ash__put_packed(ash_bytes *out, const ash__type *type, const void *values, size_t count);

/* Appends a whole save. Running out of memory sets out->failed. */
void ash__put_save(ash_bytes *out, ash__store *store, const char *label);
ash_status ash__check_save_desc(const ash_save_desc *desc, ash_error *err);

/* ---- Reading: migrate.c ---- */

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
    ash_field_type type;
    uint32_t size;
    const ash_field *target; /* NULL if it is skipped. */
} ash__saved_field;

/* A saved component, and how its values become today's. */
typedef struct ash__layout {
    ash__type *type; /* NULL if it is skipped. */
    bool is_buffer;
    bool is_identical; /* Its packed bytes are its bytes in memory. */
    size_t packed_size;
    ash__saved_field *fields;
    uint32_t field_count;
} ash__layout;

typedef ASH_LIST(ash__layout) ash__layout_list;

/* Appends to the list, matching against the components of `store`. */
ash_status ash__take_layout(ash__file *file, const ash__store *store, ash__layout_list *layouts);
void ash__layouts_release(const ash_allocator *allocator, ash__layout_list *layouts);
void ash__unpack_values(const ash__layout *layout, const unsigned char *packed, size_t count,
                        void *values);

/* ---- Reading: load.c and adopt.c ---- */

/* Checks the save that is all that remains of the reader, and reads as far as its state. */
ash_status ash__open_save(ash__file *file, ash_save_info *info);

/* Reads an opened save into a new world with the components of `store`, which the caller destroys
 * even after a failure. Its assets go to `asset_holder`, unless that is NULL. */
ash_status ash__read_twin(ash__file *file, const ash__store *store, ash_world *asset_holder,
                          ash_world **twin);

/* Opens, reads and adopts. */
ash_status ash__load_file(ash_world *world, ash__file *file);

/* Gives `store` the state of its twin, or changes nothing. */
ash_status ash__adopt_state(ash__store *store, const ash__store *twin);

/* ---- dump.c ---- */

/* Writes one element of a field as JSON; for text, the whole field. */
void ash__put_json_element(ash_bytes *out, const ash_field *field, const void *value,
                           uint32_t index);

/* ---- diff.c ---- */

/* Finds the first field in which two values differ. `element` is ASH__ABSENT but in a buffer. */
bool ash__diff_values(const ash_component *flat, const void *first, const void *second,
                      uint32_t element, ash_difference *difference);

/* Words the difference as an error, after `lead`, and gives ASH_DESYNC. */
ash_status ash__fail_with_difference(const ash_difference *difference, const char *lead,
                                     ash_error *err);

#endif
