/* apply.h: what happens when a system or a round of listeners returns. */
#ifndef ASH_APPLY_H
#define ASH_APPLY_H

#include "storage.h"

/* Scratch memory, kept so that a steady tick allocates nothing. */
typedef struct ash__applier {
    ash__entity_list provisional; /* The real handle for each that the piece made up. */
    ASH_LIST(ash_value) values;
    ASH_LIST(ash_spawn_desc) spawns;
} ash__applier;

/* Applies the handle's queue to the store, and empties it. A failure goes to main.failure. */
void ash__apply_queue(ash_world *world);

/* Despawns the entities, and destroys the groups, that were made as guesses. */
void ash__withdraw_guesses(ash__store *store);
void ash__applier_release(ash__store *store);

#endif
