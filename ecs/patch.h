/* patch.h: applying a recording's patch. */
#ifndef ASH_PATCH_H
#define ASH_PATCH_H

#include "migrate.h"

/* Applies the expanded patch that is the reader's rest, or changes nothing. One that can be read
 * but does not fit this world gives ASH_DESYNC. */
ash_status ash__apply_patch(ash__store *store, ash__file *file);

#endif
