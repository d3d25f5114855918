/* record_private.h: the replicated state of one entity, as each end keeps it beside its world.
 *
 * The server numbers its looks at the world from 1, and a version is the look at which something
 * last changed. What a client needs is then whatever is newer than the look it has acknowledged,
 * sent as values and never as differences, so it suits any later state the client may have. */
#ifndef ASH_NET_RECORD_PRIVATE_H
#define ASH_NET_RECORD_PRIVATE_H

#include "net/common/schema.h"

enum {
    ASH__MAX_PART_SIZE = 1 << 24, /* Bytes in one replicated buffer. */
    ASH__MAX_ROWS = 1 << 24,
    ASH__INDEX_ORDER = 8,
    ASH__UPDATE_MESSAGES = 32 /* At most, from one look to one client. */
};

typedef ASH_LIST(uint32_t) ash__numbers;

/* How a record in an update starts, after the entity's index. */
typedef enum ash__record_form { ASH__CHANGES = 0, ASH__WHOLE = 1, ASH__GONE = 2 } ash__record_form;

/* One component of one entity. It stays, absent, when the component goes. */
typedef struct ash__part {
    uint32_t kind;
    bool present;
    uint32_t version;
    uint32_t count; /* Elements. */
    uint32_t capacity;
    unsigned char *images; /* Followed, in the same block, by a version for each of their fields. */
    struct ash__history *history; /* A client's, for interpolation. */
} ash__part;

/* The active bits of the group that an entity stands for. */
typedef struct ash__rows {
    ash_group group;
    uint32_t count;
    uint32_t capacity; /* In words. */
    uint32_t born;     /* The look from which `group` and `count` have held. */
    uint32_t version;
    uint64_t *inactive; /* Followed by a version for each word, and then for each row. */
} ash__rows;

typedef struct ash__record {
    ash_entity entity; /* The server's handle. */
    bool live;
    bool inactive;
    uint32_t predictor; /* The player who predicts it, or 0. With one, images are exact. */
    uint32_t born;      /* The look from which the handle and the predictor have held. */
    uint32_t version;
    ASH_LIST(ash__part) parts; /* By kind. */
    ash__rows rows;
} ash__record;

/* ---- Parts ---- */

ash__part *ash__record_find(const ash__record *record, uint32_t kind);

/* Makes every part absent and drops the rows, but keeps their memory for the next entity. */
void ash__record_empty(ash__record *record);
void ash__record_release(const ash__schema *schema, ash__record *record);

/* Brings the part up to date with the world, at this look. */
ash_status ash__part_capture(const ash__schema *schema, ash__record *record, uint32_t kind,
                             uint32_t look, ash_error *err);

/* True if the record has a reference that `entities` does not turn to 0. */
bool ash__record_names(const ash__schema *schema, const ash__record *record,
                       ash__translator entities);

/* What one client needs of a record. */
typedef struct ash__need {
    uint32_t since;  /* What is newer than this look; 0 means everything. */
    bool references; /* Every entity field too. */
    bool exact;
    ash__translator entities;
} ash__need;

void ash__record_put(ash_bit_writer *writer, const ash__schema *schema, const ash__record *record,
                     const ash__need *need);

/* Reads that into the record, and gives `look` as the version of each part and rows that came. */
ash_status ash__record_take(ash_bit_reader *reader, const ash__schema *schema, ash__record *record,
                            uint32_t look, ash_error *err);

/* ---- Rows ---- */

/* Brings the record's rows up to date with the world, at this look. */
ash_status ash__rows_capture(const ash__schema *schema, ash__record *record, uint32_t look,
                             ash_error *err);

/* Whether the group that `entity` stands for has these active bits. */
bool ash__rows_match(const ash__schema *schema, const ash__rows *rows, ash_entity entity);

/* Makes the active bits of the group that `entity` stands for equal to these. */
ash_status ash__rows_apply(const ash__schema *schema, const ash__rows *rows, ash_entity entity,
                           ash_error *err);

void ash__rows_put(ash_bit_writer *writer, const ash__rows *rows, uint32_t since);
ash_status ash__rows_take(ash_bit_reader *reader, const ash_allocator *allocator, ash__rows *rows,
                          ash_error *err);
void ash__rows_release(const ash_allocator *allocator, ash__rows *rows);

#endif
