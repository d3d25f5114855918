/* assemble.h: reading a frame of a recording. */
#ifndef ASH_ASSEMBLE_H
#define ASH_ASSEMBLE_H

#include "migrate.h"

/* Appends a save's state, from its entity slots on, given a frame's span as the reader's rest. */
ash_status ash__assemble_state(ash__file *span, ash_bytes *state);

#endif
