/* quantise.h: converts component values to the form in which they are compared, hashed and sent,
 * and codes the fields of that form as bits.
 *
 * A quantised value has the layout of the component. Its padding, its groups and what follows the
 * NUL of a text are zero, every NaN has the same bits, floats are multiples of their quantum, and
 * entities are the server's handles. So equal values have equal bytes. */
#ifndef ASH_NET_COMMON_QUANTISE_H
#define ASH_NET_COMMON_QUANTISE_H

#include "net/bits_private.h"

/* Translates the bits of an entity handle between a world and the wire. 0 means none. */
typedef struct ash__entity_map {
    uint64_t (*translate)(const void *user, uint64_t bits); /* NULL leaves them as they are. */
    const void *user;
} ash__entity_map;

/* `exact` skips the rounding of floats. The padding of `quantised` is left alone. */
void ash__quantise(const ash_component *type, const void *value, bool exact,
                   ash__entity_map entities, unsigned char *quantised);

/* The padding and the groups of `value` are left alone. */
void ash__dequantise(const ash_component *type, const unsigned char *quantised,
                     ash__entity_map entities, void *value);

/* These write and read one field of a quantised value. */
void ash__field_put(ash_bit_writer *writer, const ash_field *field, bool exact,
                    const unsigned char *quantised);
void ash__field_take(ash_bit_reader *reader, const ash_field *field, bool exact,
                     unsigned char *quantised);

/* These write a whole quantised value as its difference from the one before, with exact floats,
 * and read it over that one. */
void ash__change_put(ash_bit_writer *writer, const ash_component *type, const unsigned char *before,
                     const unsigned char *quantised);
void ash__change_take(ash_bit_reader *reader, const ash_component *type, unsigned char *quantised);

#endif
