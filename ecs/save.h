/* save.h: writing saves and recordings. */
#ifndef ASH_SAVE_H
#define ASH_SAVE_H

#include "component.h"

typedef struct ash__recorder ash__recorder;

typedef struct ash__saver {
    ash__recorder *recorder; /* NULL unless the world is being recorded. */
    ash__type_list types;    /* Scratch: those in the save that is being written, by name. */
} ash__saver;

void ash__saver_release(ash__store *store);

/* Appends a whole save. Running out of memory sets out->failed. */
void ash__put_save(ash_bytes *out, ash__store *store, const char *label);

/* These go round each tick of a world that is being recorded. */
void ash__record_before_tick(ash__store *store);
void ash__record_after_tick(ash__store *store);

#endif
