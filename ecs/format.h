/* format.h: what the writers and readers of saves and recordings share. save.c, record.c and
 * frames.c draw the layouts, from these parts, and codec.c the compression:
 *
 *     globals  u64 tick, u64 seed, u32 first free entity, u32 entities, u32 first free group,
 *              u32 frozen
 *     text     u32 length, bytes
 *     asset    text kind, text name, u64 size, options, u64 size, bytes
 *     layout   text name, u8 is a buffer, u32 fields; for each: text name, u8 type, u32 size, and
 *              its names if the type has the bit ASH__HAS_NAMES, which version 1 never sets
 *     names    u32 constants; for each: text name, i64 value
 *     value    the layout's fields, packed; of a buffer: u32 count, then that many */
#ifndef ASH_FORMAT_H
#define ASH_FORMAT_H

#include "component.h"

#define ASH__SAVE_MAGIC "ASHLARSV"
#define ASH__RECORDING_MAGIC "ASHLARRC"
enum {
    ASH__MAGIC_SIZE = 8,
    ASH__CHECKSUM_SIZE = 8,
    ASH__SAVE_VERSION = 2,
    ASH__RECORDING_VERSION = 2
};

enum { ASH__HAS_NAMES = 0x80 };

/* The sparse storages of one component. */
typedef enum ash__set_role { ASH__MEMBERS, ASH__ADDED, ASH__REMOVED, ASH__SET_ROLES } ash__set_role;

/* Returns NULL for one that is not state. */
static inline ash__storage *ash__storage_in_role(ash__type *type, ash__set_role role) {
    ash__storage *storage = &type->set.storage;
    if (role != ASH__MEMBERS && type->log) {
        storage = role == ASH__ADDED ? &type->log->added.storage : &type->log->removed;
    }
    return storage->key != 0 && (role == ASH__MEMBERS || type->log) ? storage : NULL;
}

/* A record of a recording: kind, size, a check of those two, then the content and its checksum. */
enum {
    ASH__HEADER = 'H',
    ASH__PAGES = 'P',
    ASH__KEY_FRAME = 'K',
    ASH__DIRECT_FRAME = 'D',
    ASH__PATCH = 'C',
    ASH__LAYOUT = 'L',
    ASH__ASSET = 'A',
    ASH__TICK = 'T',
    ASH__END = 'E',
    ASH__RECORD_HEAD_SIZE = 13
};

/* The parts of a state, in the order of a save. */
typedef enum ash__part_kind {
    ASH__NO_PART,
    ASH__INDEX_PART,
    ASH__GROUPS_PART,
    ASH__LAYOUT_PART,
    ASH__TABLE_PART,
    ASH__SET_PART,
    ASH__LOG_PART,
    ASH__PART_KINDS
} ash__part_kind;

/* It ends each column of a patch. */
#define ASH__NO_MORE_PAGES UINT32_MAX

/* What one record of pages may expand to. */
enum { ASH__MOST_PAGE_BYTES = 1 << 16 };

#endif
