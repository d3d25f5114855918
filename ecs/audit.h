/* audit.h: how the sync test finds a description that does not match its struct.
 *
 * A gap is a run of a value's bytes that is in no field. Where the compiler cannot prove that the
 * gaps are padding, the tick is run four times with them filled: with one byte, another twice, and
 * the first again. A member shows because the result follows the fill. Padding keeps its fill, or
 * takes rubbish from the stack, which does not repeat in that order. */
#ifndef ASH_AUDIT_H
#define ASH_AUDIT_H

#include "type.h"

enum { ASH__GAP_RUNS = 4 };

bool ash__has_unproven_gaps(const ash__type *type);

/* These do nothing to a type without such gaps. Filling stamps nothing. */
void ash__fill_gaps(const ash__type *type, uint32_t run);
void ash__collect_gaps(const ash__type *type, ash_bytes *gaps);

/* Judges the hash that each run reached, and the gaps that were collected after them. */
bool ash__gaps_are_used(const uint64_t hashes[ASH__GAP_RUNS], const ash_bytes *gaps);

/* Finds a NaN that no arithmetic gives, with the bits of a small negative integer. */
bool ash__holds_integer_as_float(const ash__type *type);

#endif
