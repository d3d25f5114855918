/* store.h: the world, as the sum of the parts that the files of ecs/ keep. A part is defined in the
 * header of the file that owns it. architecture.md maps the files. */
#ifndef ASH_STORE_H
#define ASH_STORE_H

#include "apply.h"
#include "asset.h"
#include "checkpoint.h"
#include "event.h"
#include "group.h"
#include "hash.h"
#include "listener.h"
#include "presentation.h"
#include "queue.h"
#include "record.h"
#include "spawn.h"
#include "system.h"
#include "tick.h"

/* The memory that a module or an extension keeps beside the world. */
typedef struct ash__attached {
    const void *key; /* The ash_extension or ash_module that it was made from. */
    ash_extension extension;
    void *memory;
    uint32_t steps; /* Of a module's install, those taken. */
    bool installing;
    bool is_set_up; /* Its setup has accepted the settings, which can no longer change. */
} ash__attached;

/* module.c's part. It is here because module.h is public. */
typedef struct ash__extensions {
    ASH_LIST(ash__attached) all; /* As attached. */
    ash__map memory_by_key;
} ash__extensions;

/* In a world's `deferrals`, above the count of ash_defer calls. One test of that word takes a call
 * off its short path, for either reason. */
enum {
    ASH__SCHEDULED = 1 << 29, /* A system or listener is running, whose changes wait for it. */
    ASH__PRESENTING = 1 << 30 /* One is running that may change no state. */
};

/* The handle that callers hold. A parallel piece has its own, over the same store. */
struct ash_world {
    ash__store *store;
    uint32_t deferrals; /* Calls go to the queue while this is not 0. */
    bool is_piece;
    ash__command_queue queue;
    ash__row_range slices;   /* A piece's share of the system's slices. */
    ash__table_slice walked; /* The one of them that it is walking. */
    ash_error failure;       /* The first of this tick. */
};

struct ash__store {
    /* The state, and what is worked out from it. */
    ash__dirty_list dirty;
    ash__globals globals;
    ash__index index;
    ash__tables tables;
    ash__groups groups;
    ash__types types;
    ash__asset_store assets;

    /* What changes it. */
    ash__queries queries;
    ash__spawner spawner;
    ash__guesses guesses;
    ash__applier applier;
    ash__systems systems;
    ash__notifier listeners;
    ash__inputs inputs;
    ash__ticker ticker;

    /* What follows it. */
    ash__hasher hasher;
    ash__checkpoints history;
    ash__recorder *recorder; /* NULL unless the world is being recorded. */
    ash__events *events;
    ash__presentation presentation;
    ash__extensions extensions;

    ash_world_desc settings;
    ash_world main;
};

static inline const ash_allocator *ash__allocator(const ash__store *store) {
    return &store->settings.allocator;
}

#endif
