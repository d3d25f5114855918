/* running.h: what surrounds each run of a system or a listener. It is inline, since it is much of
 * the cost of a small tick. */
#ifndef ASH_RUNNING_H
#define ASH_RUNNING_H

#include "store.h"

/* Whether a system or listener of this role runs in this tick. */
static inline bool ash__role_runs(const ash__store *store, ash_role role) {
    if (ASH__UNLIKELY(role != ASH_AUTHORITY)) {
        return role != ASH_PRESENTATION || !store->ticker.dry_run;
    }
    return !store->settings.replica;
}

static inline bool ash__is_switched_on(const ash__store *store, const char *name) {
    return !ASH__UNLIKELY(store->types.disabled->set.storage.count) ||
           ash_enabled(&store->main, name);
}

/* ash_write skips its checks for a column stamped in this version, so presentation starts
 * another. */
static inline void ash__begin_presenting(ash__store *store) {
    store->main.deferrals |= ASH__PRESENTING;
    ash__close_version(&store->dirty);
}

/* These bracket each system and listener. */
static inline void ash__begin_running(ash__store *store, const char *name) {
    store->ticker.running = name;
    store->tables.loop_epoch++;
    if (ASH__UNLIKELY(store->ticker.probe)) {
        store->ticker.probe(store->ticker.probe_user, false);
    }
    if (ASH__UNLIKELY(store->ticker.timing.begin) && !store->ticker.dry_run) {
        store->ticker.timing.begin(store->ticker.timing.user, name);
    }
}

static inline void ash__end_running(ash__store *store) {
    if (ASH__UNLIKELY(store->ticker.timing.end) && !store->ticker.dry_run) {
        store->ticker.timing.end(store->ticker.timing.user, store->ticker.running);
    }
    if (ASH__UNLIKELY(store->ticker.probe)) {
        store->ticker.probe(store->ticker.probe_user, true);
    }
    store->ticker.running = NULL;
}

#endif
