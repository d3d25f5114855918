/* group_bits.h: the active bits of the group that an entity stands for, such as which blocks a
 * machine has lost. Versions are snapshot numbers, as in record.h. */
#ifndef ASH_NET_COMMON_GROUP_BITS_H
#define ASH_NET_COMMON_GROUP_BITS_H

#include "net/common/schema.h"

enum { ASH__MAX_ROWS = 1 << 24 };

typedef struct ash__group_bits {
    ash_group group;
    uint32_t count;
    uint32_t capacity; /* In words. */
    uint32_t born;     /* The version since which `group` and `count` have held. */
    uint32_t version;
    uint64_t *inactive; /* Followed by a version for each word, and then for each row. */
} ash__group_bits;

/* Brings the bits up to date with the world. Those that changed take `version`. */
ash_status ash__group_bits_capture(const ash__schema *schema, ash__group_bits *rows,
                                   ash_entity entity, uint32_t version, ash_error *err);

/* These compare the entity's group in the world with the bits, and make it equal to them. */
bool ash__group_bits_match(const ash__schema *schema, const ash__group_bits *rows,
                           ash_entity entity);
ash_status ash__group_bits_apply(const ash__schema *schema, const ash__group_bits *rows,
                                 ash_entity entity, ash_error *err);

/* Writes what a client that has acknowledged `since` needs. 0 means that it has nothing. */
void ash__group_bits_put(ash_bit_writer *writer, const ash__group_bits *rows, uint32_t since);
ash_status ash__group_bits_take(ash_bit_reader *reader, const ash_allocator *allocator,
                                ash__group_bits *rows, ash_error *err);

#endif
