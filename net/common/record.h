/* record.h: the replicated state of one entity, as each end keeps it beside its world.
 *
 * The server numbers its snapshots from 1, and the version of a field is the snapshot in which it
 * last changed. A client needs the fields that are newer than the snapshot that it has
 * acknowledged. They are sent as values, never as differences, so they apply to any later state
 * that the client has, and the server keeps no baselines. On a client, a version is the count of
 * update messages applied. */
#ifndef ASH_NET_COMMON_RECORD_H
#define ASH_NET_COMMON_RECORD_H

#include "net/common/group_bits.h"

enum {
    ASH__MAX_BUFFER_BYTES = 1 << 24,
    ASH__UPDATE_MESSAGES = 32 /* At most, from one snapshot to one client. */
};

/* How a record in an update starts, after the entity's index. */
typedef enum ash__record_form { ASH__CHANGES = 0, ASH__WHOLE = 1, ASH__GONE = 2 } ash__record_form;

/* One component of one entity. When the component is removed, its part stays, marked absent. */
typedef struct ash__record_part {
    uint32_t type_id;
    bool present;
    uint32_t version;
    uint32_t count; /* Elements. */
    uint32_t capacity;
    unsigned char *values; /* Quantised, and followed by a version for each of their fields. */
    struct ash__samples *history; /* On a client, for interpolation. */
} ash__record_part;

typedef struct ash__entity_record {
    ash_entity entity; /* The server's handle. */
    bool live;
    bool inactive;
    uint32_t predictor; /* The player who predicts it, or 0. With one, floats are kept exact. */
    uint32_t born;      /* The version since which the handle and the predictor have held. */
    uint32_t version;
    ash_entity parent;
    uint32_t parent_version;
    ASH_LIST(ash__record_part) parts; /* Sorted by type id. */
    ash__group_bits rows;
} ash__entity_record;

ash__record_part *ash__record_find(const ash__entity_record *record, uint32_t type_id);

/* Makes every part absent and drops the rows, but keeps their memory for the next entity. */
void ash__record_empty(ash__entity_record *record);

/* Brings one part up to date with the world. The fields that changed take `version`. */
ash_status ash__part_capture(const ash__schema *schema, ash__entity_record *record,
                             uint32_t type_id, uint32_t version, ash_error *err);

typedef struct ash__handle_visitor {
    ash_field_type field_type; /* ASH_ENTITY or ASH_ASSET. */
    ash_status (*visit)(void *user, uint64_t bits, ash_error *err);
    void *user;
} ash__handle_visitor;

/* Visits each handle that is not null, in the parts that are newer than `since`. */
ash_status ash__record_visit(const ash__schema *schema, const ash__entity_record *record,
                             uint32_t since, const ash__handle_visitor *visitor, ash_error *err);

/* Which fields of a record one client needs, and in what form. */
typedef struct ash__delta {
    uint32_t since;  /* Those that are newer than this snapshot. 0 means all. */
    bool references; /* Every entity field too. */
    bool exact;      /* It is for the predictor. */
    ash__entity_map entities;
} ash__delta;

void ash__record_put(ash_bit_writer *writer, const ash__schema *schema,
                     const ash__entity_record *record, const ash__delta *delta);

/* Reads a delta into the record. The parts and rows that it brings take `version`. */
ash_status ash__record_take(ash_bit_reader *reader, const ash__schema *schema,
                            ash__entity_record *record, uint32_t version, ash_error *err);

#endif
