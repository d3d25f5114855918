/* despawn.h: parents and children, and taking entities out of the world. */
#ifndef ASH_DESPAWN_H
#define ASH_DESPAWN_H

#include "storage.h"

/* Returns NULL for an entity that has neither a parent nor a child. */
const ash_family *ash__family_of(const ash__store *store, ash_entity entity);

/* For links that came from a file. */
bool ash__families_are_sound(const ash__store *store);

/* A removal comes in two steps, so that only the first can fail. After ash__begin_removals, each
 * promise reserves room in the change logs on top of those before it. */
void ash__begin_removals(ash__store *store);
bool ash__promise_despawn(ash__store *store, ash_entity root);
void ash__despawn_promised(ash__store *store, ash_entity root);

#endif
