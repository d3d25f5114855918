/* asset.h: the world's assets, and finding those that are still named. */
#ifndef ASH_ASSET_H
#define ASH_ASSET_H

#include "component.h"

typedef struct ash__asset {
    ash_asset_desc source;
    void *decoded;
    ash_asset id;
    bool marked;
} ash__asset;

typedef struct ash__asset_store {
    ash_registry kinds;
    ash__map by_id;
    uint64_t freed;                /* How many compactions have taken. */
    ASH_LIST(ash__asset *) marked; /* As last listed. */
} ash__asset_store;

void ash__asset_store_release(ash__store *store);

/* Mark and sweep: unmark, mark what is wanted, then free the rest or list the marked. */
void ash__unmark_assets(ash__store *store);
void ash__mark_assets_in(ash__store *store, const ash__type *type, const void *values,
                         size_t count);
void ash__free_unmarked_assets(ash__store *store);

/* Marks those that the state names, and no others. */
void ash__mark_named_assets(ash__store *store);

/* Fills `marked`, by id. */
bool ash__list_marked_assets(ash__store *store);

#endif
