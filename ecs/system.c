/* system.c: adding systems, and putting them in order. */
#include "store.h"

ASH_TAG(ash_predicted, ASH_LOCAL);

static void destroy_system(ash__store *store, ash__system *system) {
    const ash_allocator *allocator = ash__allocator(store);
    for (uint32_t i = 0; i < ASH_MAX_CONSTRAINTS; i++) {
        ash__release_text(allocator, system->desc.before[i]);
        ash__release_text(allocator, system->desc.after[i]);
    }

    ash__release_text(allocator, system->desc.name);
    ash__query_free(store, system->query);
    ash_release(allocator, system, 1, sizeof *system);
}

void ash__systems_release(ash__store *store) {
    for (uint32_t i = store->systems.count; i-- > 0;) {
        destroy_system(store, store->systems.items[i]);
    }
    ash_list_release(ash__allocator(store), &store->systems);
    ash_list_release(ash__allocator(store), &store->schedule);
}

const ash_system_desc *ash_system_at(const ash_world *world, uint32_t index) {
    const ash__store *store = world->store;
    return index < store->schedule.count ? &store->schedule.items[index]->desc : NULL;
}

/* ---- Ordering ---- */

static bool is_optional(const char *name) {
    return name[0] == '?';
}

static bool names(const char *const list[ASH_MAX_CONSTRAINTS], const ash__system *system) {
    for (uint32_t i = 0; i < ASH_MAX_CONSTRAINTS; i++) {
        if (list[i] && strcmp(list[i] + is_optional(list[i]), system->desc.name) == 0) {
            return true;
        }
    }
    return false;
}

static bool must_precede(const ash__system *first, const ash__system *second) {
    return names(first->desc.before, second) || names(second->desc.after, first);
}

static bool is_constrained(const ash_system_desc *desc) {
    for (uint32_t i = 0; i < ASH_MAX_CONSTRAINTS; i++) {
        if (desc->before[i] || desc->after[i]) {
            return true;
        }
    }
    return false;
}

/* The systems being placed, innermost first. */
typedef struct placing {
    const ash__system *system;
    const struct placing *waiting;
} placing;

static ash_status describe_cycle(const ash__system *again, const placing *chain, ash_error *err) {
    ash_error_set(err, ASH_INVALID, "the systems form a cycle: %s", again->desc.name);

    for (bool closed = false; err && chain && !closed; chain = chain->waiting) {
        ash_error_set(err, ASH_INVALID, "%s before %s", err->message, chain->system->desc.name);
        closed = chain->system == again;
    }
    return ASH_INVALID;
}

/* Schedules what must precede the system, and then the system. */
static ash_status place_system(ash__store *store, ash__system *system, const placing *waiting,
                               ash_error *err) {
    if (system->placed) {
        return ASH_OK;
    }
    for (const placing *link = waiting; link; link = link->waiting) {
        if (link->system == system) {
            return describe_cycle(system, waiting, err);
        }
    }

    const placing chain = {system, waiting};
    for (uint32_t i = 0; i < store->systems.count; i++) {
        ash__system *other = store->systems.items[i];
        if (other->placed || !(system->constrained || other->constrained) ||
            !must_precede(other, system)) {
            continue;
        }

        if (other->desc.phase > system->desc.phase) {
            return ash_fail(err, ASH_INVALID,
                            "system %s cannot run before %s, whose phase is earlier",
                            other->desc.name, system->desc.name);
        }
        ASH_TRY(place_system(store, other, &chain, err));
    }

    system->placed = true;
    store->schedule.items[store->schedule.count++] = system;
    return ASH_OK;
}

static ash_status schedule_systems(ash__store *store, ash_error *err) {
    store->schedule.count = 0;
    for (uint32_t i = 0; i < store->systems.count; i++) {
        store->systems.items[i]->placed = false;
    }

    for (int phase = ASH_SYNC_IN; phase <= ASH_SYNC_OUT; phase++) {
        for (uint32_t i = 0; i < store->systems.count; i++) {
            if ((int)store->systems.items[i]->desc.phase == phase) {
                ASH_TRY(place_system(store, store->systems.items[i], NULL, err));
            }
        }
    }
    return ASH_OK;
}

static ash_status check_name(const ash__store *store, const ash__system *system, const char *side,
                             const char *name, ash_error *err) {
    if (!name || is_optional(name)) {
        return ASH_OK;
    }
    for (uint32_t i = 0; i < store->systems.count; i++) {
        if (strcmp(store->systems.items[i]->desc.name, name) == 0) {
            return ASH_OK;
        }
    }

    ash__nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < store->systems.count; i++) {
        if (store->systems.items[i] != system) {
            ash__nearest_offer(&nearest, store->systems.items[i]->desc.name);
        }
    }
    return ash_fail(err, ASH_NOT_FOUND,
                    "system %s runs %s \"%s\", which is not in the world (if it is optional, "
                    "write \"?%s\")%s",
                    system->desc.name, side, name, name, ash__nearest_hint(&nearest));
}

ash_status ash__check_constraints(ash__store *store, ash_error *err) {
    for (uint32_t i = 0; i < store->systems.count; i++) {
        const ash__system *system = store->systems.items[i];

        for (uint32_t k = 0; k < ASH_MAX_CONSTRAINTS; k++) {
            ASH_TRY(check_name(store, system, "before", system->desc.before[k], err));
            ASH_TRY(check_name(store, system, "after", system->desc.after[k], err));
        }
    }
    store->names_unchecked = false;
    return ASH_OK;
}

/* ---- Adding ---- */

static bool has_terms(const ash_query_desc *query) {
    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        if (query->terms[i].component) {
            return true;
        }
    }
    return query->group.bits != 0;
}

static bool writes_state(const ash_query_desc *query) {
    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        const ash_term term = query->terms[i];
        if (term.component && term.flags & ASH_TERM_WRITE && !(term.component->flags & ASH_LOCAL)) {
            return true;
        }
    }
    return false;
}

static ash_status check_system(const ash__store *store, const ash_system_desc *desc,
                               ash_error *err) {
    if (!desc->name || !desc->name[0] || !desc->run) {
        return ash_fail(err, ASH_INVALID, "a system needs a name and a function to run");
    }

    const char *fault = NULL;
    if (desc->phase < ASH_SYNC_IN || desc->phase > ASH_SYNC_OUT ||
        (unsigned)desc->role > ASH_PRESENTATION) {
        fault = "has no such phase or role";
    } else if (is_optional(desc->name)) {
        fault = "starts with the ? that marks an optional name";
    } else if (desc->offset >= ASH_MAX(desc->every, 1)) {
        fault = "would never run: its offset must be less than `every`";
    } else if (desc->immediate && has_terms(&desc->query)) {
        fault = "is immediate, so it can have no terms";
    } else if (desc->piece_rows && !has_terms(&desc->query)) {
        fault = "has no terms to cut into pieces";
    } else if (desc->role == ASH_PRESENTATION && writes_state(&desc->query)) {
        fault = "is for presentation, so it may write only local components";
    }

    for (uint32_t i = 0; i < store->systems.count; i++) {
        if (strcmp(store->systems.items[i]->desc.name, desc->name) == 0) {
            fault = "is already in the world";
        }
    }
    return fault ? ash_fail(err, ASH_INVALID, "system %s %s", desc->name, fault) : ASH_OK;
}

static bool own_text(const ash_allocator *allocator, const char **text) {
    const char *original = *text;
    *text = ash__copy_text(allocator, original);
    return *text || !original;
}

static ash_status fill_system(ash__store *store, ash__system *system, const ash_system_desc *desc,
                              ash_error *err) {
    const ash_allocator *allocator = ash__allocator(store);
    system->desc = *desc;
    system->constrained = is_constrained(desc);

    bool copied = own_text(allocator, &system->desc.name);
    for (uint32_t i = 0; i < ASH_MAX_CONSTRAINTS; i++) {
        copied &= own_text(allocator, &system->desc.before[i]);
        copied &= own_text(allocator, &system->desc.after[i]);
    }
    if (!copied || !ash_list_reserve(allocator, &store->systems, store->systems.count + 1) ||
        !ash_list_reserve(allocator, &store->schedule, store->systems.count + 1)) {
        return ash_no_memory(err);
    }

    if (!has_terms(&desc->query)) {
        return ASH_OK;
    }
    const bool predicts = store->settings.replica && desc->role == ASH_PREDICTED;
    return ash__query_make(store, &desc->query, predicts ? ASH_ID(ash_predicted) : NULL, true,
                           &system->query, err);
}

ash_status ash_system_add(ash_world *world, const ash_system_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_system_add", err));
    ASH_TRY(check_system(store, desc, err));

    ash__system *system = ash_obtain(ash__allocator(store), 1, sizeof *system);
    if (!system) {
        return ash_no_memory(err);
    }

    ash_status status = fill_system(store, system, desc, err);
    if (status == ASH_OK) {
        store->systems.items[store->systems.count++] = system;
        store->names_unchecked |= system->constrained;
        status = schedule_systems(store, err);
        if (status != ASH_OK) {
            store->systems.count--;
            (void)schedule_systems(store, NULL);
        }
    }

    if (status != ASH_OK) {
        destroy_system(store, system);
    }
    return status;
}
