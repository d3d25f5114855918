/* diff.h: describing where two values differ. */
#ifndef ASH_DIFF_H
#define ASH_DIFF_H

#include "support.h"

/* Finds the first field in which two values differ. `element` is ASH__ABSENT but in a buffer. */
bool ash__diff_values(const ash_component *flat, const void *first, const void *second,
                      uint32_t element, ash_difference *difference);

/* Words the difference as an error, after `lead`, and gives ASH_DESYNC. */
ash_status ash__fail_with_difference(const ash_difference *difference, const char *lead,
                                     ash_error *err);

#endif
