/* load.h: reading a save, for those that hold one inside something else. */
#ifndef ASH_LOAD_H
#define ASH_LOAD_H

#include "migrate.h"

/* Checks the save that is all that remains of the reader, and reads as far as its state. */
ash_status ash__open_save(ash__file *file, ash_save_info *info, bool *is_compressed);

/* Reads an uncompressed state into a new world with the components of `store`, which the caller
 * destroys even after a failure. Its assets go to `asset_holder`, unless that is NULL. */
ash_status ash__read_staged(ash__file *file, const ash__store *store, ash_world *asset_holder,
                            ash_world **staging);

/* Reads an uncompressed state, adds the desc's missing resources, and adopts it. */
ash_status ash__load_state(ash_world *world, ash__file *file, uint32_t tick_rate);

/* Opens a save, expands it and loads its state. */
ash_status ash__load_file(ash_world *world, ash__file *file);

/* Two of its checks, which a patch needs too. */
bool ash__is_saved_record(uint64_t record);
ash_status ash__check_groups(const ash__file *file, const ash__store *store);

#endif
