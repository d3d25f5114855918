/* system.c: adding systems, putting them in order, and running one in parallel pieces. The schedule
 * is worked out afresh at each addition, and always holds every system exactly once. */
#include "error.h"
#include "iterate.h"

ASH_TAG(ash_predicted, ASH_LOCAL);
ASH_COMPONENT(ash_spawn_key, ASH_REPLICATED | ASH_FOR_PREDICTOR, ASH_FIELD(ash_spawn_key, player),
              ASH_FIELD(ash_spawn_key, number), ASH_FIELD(ash_spawn_key, tick));
ASH_COMPONENT(ash_moment, 0, ASH_FIELD(ash_moment, earlier), ASH_FIELD(ash_moment, later),
              ASH_FIELD(ash_moment, fraction), ASH_FIELD(ash_moment, predicts));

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
    for (uint32_t i = store->systems.all.count; i-- > 0;) {
        destroy_system(store, store->systems.all.items[i]);
    }
    for (uint32_t i = 0; i < store->systems.pieces.count; i++) {
        ash__queue_release(store->systems.pieces.items[i]);
        ash_release(ash__allocator(store), store->systems.pieces.items[i], 1, sizeof(ash_world));
    }

    ash_list_release(ash__allocator(store), &store->systems.pieces);
    ash_list_release(ash__allocator(store), &store->systems.slices);
    ash_list_release(ash__allocator(store), &store->systems.all);
    ash_list_release(ash__allocator(store), &store->systems.schedule);
}

const ash_system_desc *ash_system_at(const ash_world *world, uint32_t index) {
    const ash__store *store = world->store;
    return index < store->systems.schedule.count ? &store->systems.schedule.items[index]->desc
                                                 : NULL;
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
    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        ash__system *other = store->systems.all.items[i];
        if (other->placed || !(system->constrained || other->constrained) ||
            !must_precede(other, system)) {
            continue;
        }

        if (other->desc.phase > system->desc.phase) {
            const bool is_after = names(system->desc.after, other);
            return ash_fail(err, ASH_INVALID,
                            "system %s cannot run before %s, whose phase is earlier: see the name "
                            "in %s's `%s`",
                            other->desc.name, system->desc.name,
                            is_after ? system->desc.name : other->desc.name,
                            is_after ? "after" : "before");
        }
        ASH_TRY(place_system(store, other, &chain, err));
    }

    system->placed = true;
    store->systems.schedule.items[store->systems.schedule.count++] = system;
    return ASH_OK;
}

/* A depth-first topological sort, phase by phase, which keeps the order of adding wherever it
 * can. */
static ash_status schedule_systems(ash__store *store, ash_error *err) {
    store->systems.schedule.count = 0;
    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        store->systems.all.items[i]->placed = false;
    }

    for (int phase = ASH_SYNC_IN; phase <= ASH_SYNC_OUT; phase++) {
        for (uint32_t i = 0; i < store->systems.all.count; i++) {
            if ((int)store->systems.all.items[i]->desc.phase == phase) {
                ASH_TRY(place_system(store, store->systems.all.items[i], NULL, err));
            }
        }
    }
    return ASH_OK;
}

static ash__system *find_system(const ash__store *store, const char *name) {
    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        if (strcmp(store->systems.all.items[i]->desc.name, name) == 0) {
            return store->systems.all.items[i];
        }
    }
    return NULL;
}

/* Of all systems but `except`, which may be NULL. */
static const char *nearest_system(const ash__store *store, const ash__system *except,
                                  ash__nearest *nearest) {
    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        if (store->systems.all.items[i] != except) {
            ash__nearest_offer(nearest, store->systems.all.items[i]->desc.name);
        }
    }
    return ash__nearest_hint(nearest);
}

static ash_status check_name(const ash__store *store, const ash__system *system, const char *side,
                             const char *name, ash_error *err) {
    if (!name || is_optional(name) || find_system(store, name)) {
        return ASH_OK;
    }

    ash__nearest nearest = {.wanted = name};
    return ash_fail(err, ASH_NOT_FOUND,
                    "system %s runs %s \"%s\", which is not in the world (if it is optional, "
                    "write \"?%s\")%s",
                    system->desc.name, side, name, name, nearest_system(store, system, &nearest));
}

ash_status ash__check_constraints(ash__store *store, ash_error *err) {
    for (uint32_t i = 0; i < store->systems.all.count; i++) {
        const ash__system *system = store->systems.all.items[i];

        for (uint32_t k = 0; k < ASH_MAX_CONSTRAINTS; k++) {
            ASH_TRY(check_name(store, system, "before", system->desc.before[k], err));
            ASH_TRY(check_name(store, system, "after", system->desc.after[k], err));
        }
    }
    store->systems.names_unchecked = false;
    return ASH_OK;
}

/* ---- Adding and replacing ---- */

/* A resource that is excluded or optional only says whether to run. As a query, it would match
 * every entity. */
static bool is_gate(ash_term term) {
    return (term.component->flags & ASH__RESOURCE_FLAGS) &&
           (term.flags == ASH_TERM_NONE ||
            (term.flags & ~(uint64_t)ASH_TERM_WRITE) == ASH_TERM_OPTIONAL);
}

static bool has_terms(const ash_query_desc *query) {
    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        if (query->terms[i].component && !is_gate(query->terms[i])) {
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

static ash_status check_system(const ash_system_desc *desc, ash_error *err) {
    if (!desc->name || !desc->name[0]) {
        return ash_fail(err, ASH_INVALID, "a system needs a name");
    }
    if (!desc->run) {
        return ash_fail(err, ASH_INVALID, "the system %s needs a function to run", desc->name);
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
    return fault ? ash_fail(err, ASH_INVALID, "system %s %s", desc->name, fault) : ASH_OK;
}

/* Replaces the text with a copy, or with NULL when out of memory. */
static bool own_text(const ash_allocator *allocator, const char **text) {
    const char *original = *text;
    *text = ash__copy_text(allocator, original);
    return *text || !original;
}

static ash_status take_gates(ash__store *store, ash__system *system, ash_error *err) {
    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        const ash_term term = system->desc.query.terms[i];
        if (term.component) {
            ASH_TRY(ash_register(&store->main, term.component, err));
            system->is_gated |= term.flags == ASH_TERM_NONE;
        }
    }
    return ASH_OK;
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
    if (!copied ||
        !ash_list_reserve(allocator, &store->systems.all, store->systems.all.count + 1) ||
        !ash_list_reserve(allocator, &store->systems.schedule, store->systems.all.count + 1)) {
        return ash_no_memory(err);
    }

    if (!has_terms(&desc->query)) {
        return take_gates(store, system, err);
    }
    const bool predicts = store->settings.replica && desc->role == ASH_PREDICTED;
    return ash__query_make(store, &desc->query, predicts ? ASH_ID(ash_predicted) : NULL, true,
                           &system->query, err);
}

/* A system that makes a cycle is taken out again, and the schedule is rebuilt without it. */
ash_status ash_system_add(ash_world *world, const ash_system_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_system_add", err));
    ASH_TRY(check_system(desc, err));
    if (find_system(store, desc->name)) {
        return ash_fail(err, ASH_INVALID, "system %s is already in the world", desc->name);
    }

    ash__system *system = ash_obtain(ash__allocator(store), 1, sizeof *system);
    if (!system) {
        return ash_no_memory(err);
    }

    ash_status status = fill_system(store, system, desc, err);
    if (status == ASH_OK) {
        store->systems.all.items[store->systems.all.count++] = system;
        store->systems.names_unchecked |= system->constrained;
        status = schedule_systems(store, err);
        if (status != ASH_OK) {
            store->systems.all.count--;
            (void)schedule_systems(store, NULL);
        }
    }

    if (status != ASH_OK) {
        destroy_system(store, system);
    }
    return status;
}

/* Each keeps its address and its name's, which hosts may hold. */
static void swap_systems(ash__system *first, ash__system *second) {
    const ash__system held = *first;
    *first = *second;
    *second = held;

    second->desc.name = first->desc.name;
    first->desc.name = held.desc.name;
}

static ash_status fail_unknown_system(const ash__store *store, const char *name, ash_error *err) {
    for (uint32_t i = 0; i < store->listeners.all.count; i++) {
        if (strcmp(store->listeners.all.items[i].desc.name, name) == 0) {
            return ash_fail(err, ASH_NOT_FOUND,
                            "\"%.80s\" is a listener, not a system: use ash_listener_replace",
                            name);
        }
    }

    ash__nearest nearest = {.wanted = name};
    return ash_fail(err, ASH_NOT_FOUND, "unknown system \"%.80s\"%s", name,
                    nearest_system(store, NULL, &nearest));
}

ash_status ash_system_replace(ash_world *world, const ash_system_desc *desc, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_system_replace", err));
    ASH_TRY(check_system(desc, err));

    ash__system *system = find_system(store, desc->name);
    if (!system) {
        return fail_unknown_system(store, desc->name, err);
    }

    ash__system *spare = ash_obtain(ash__allocator(store), 1, sizeof *spare);
    if (!spare) {
        return ash_no_memory(err);
    }

    ash_status status = fill_system(store, spare, desc, err);
    if (status == ASH_OK) {
        swap_systems(system, spare);
        store->systems.names_unchecked |= system->constrained;
        status = schedule_systems(store, err);
        if (status != ASH_OK) {
            swap_systems(system, spare);
            (void)schedule_systems(store, NULL);
        }
    }

    destroy_system(store, spare);
    return status;
}

/* ---- Parallel pieces ----
 *
 * The cut depends on the state alone, each piece queues its own commands, and the queues are
 * applied in order. So the number of threads changes nothing. */

typedef struct piece_job {
    const ash__system *system;
    ash_iter whole;
} piece_job;

/* Runs on any thread. It writes only to its own handle and its own rows. */
static void run_piece(void *context, uint32_t index) {
    const piece_job *job = context;
    const ash__store *store = job->whole.world->store;
    ash_world *piece = store->systems.pieces.items[index];
    piece->deferrals = store->main.deferrals;

    for (; piece->slices.first < piece->slices.end; piece->slices.first++) {
        ash_iter it;
        piece->walked = store->systems.slices.items[piece->slices.first];
        ash__iter_start_piece(&it, piece, &job->whole, piece->walked);
        while (ash_next(&it)) {
            job->system->desc.run(&it);
        }
    }
    ash__resolve_overwrites(piece);
}

/* Stamps are shared between pieces, so all are set before any thread starts. */
static void stamp_written_terms(const ash__query *query, ash__table *table) {
    for (uint32_t i = 0; i < query->term_count; i++) {
        const uint32_t number = ash__column_number(table, query->terms[i].type);
        if ((query->terms[i].flags & ASH_TERM_WRITE) && number > ASH__HAS_TAG) {
            ash__stamp_whole(&table->storage, &table->columns[number]);
        }
    }
}

/* Handles are kept from tick to tick, with the memory of their queues. */
static bool open_piece(ash__store *store, uint32_t index) {
    const ash_allocator *allocator = ash__allocator(store);

    if (index == store->systems.pieces.count) {
        ash_world *piece = ash_obtain(allocator, 1, sizeof *piece);
        if (!piece || !ash_list_push(allocator, &store->systems.pieces, piece)) {
            ash_release(allocator, piece, 1, sizeof *piece);
            return false;
        }
        *piece =
            (ash_world){.store = store, .is_piece = true, .queue.commands.allocator = *allocator};
    }

    store->systems.pieces.items[index]->slices =
        (ash__row_range){store->systems.slices.count, store->systems.slices.count};
    return true;
}

/* Fills each piece with up to `piece_rows` rows, from as many tables as that takes. */
static bool cut_into_pieces(ash__store *store, piece_job *job, uint32_t *count) {
    uint32_t room = 0;
    store->systems.slices.count = 0;

    for (ash__table *table; (table = ash__next_table(&job->whole));) {
        stamp_written_terms(job->system->query, table);

        for (ash__row_range rows = {0, 0}; rows.end < table->storage.count;) {
            if (room == 0 && !open_piece(store, (*count)++)) {
                return false;
            }
            room = room ? room : job->system->desc.piece_rows;

            rows = (ash__row_range){rows.end,
                                    rows.end + ASH_MIN(room, table->storage.count - rows.end)};
            room -= rows.end - rows.first;
            if (!ash_list_push(ash__allocator(store), &store->systems.slices,
                               (ash__table_slice){table, rows})) {
                return false;
            }
            store->systems.pieces.items[*count - 1]->slices.end++;
        }
    }
    return true;
}

typedef struct handle_search {
    const unsigned char *values;
    bool found;
} handle_search;

static void look_at_handle(void *user, size_t offset) {
    handle_search *search = user;
    ash_entity entity;
    memcpy(&entity, search->values + offset, sizeof entity);
    search->found |= (entity.bits & ASH__PROVISIONAL) != 0;
}

/* Only the queue makes a piece's handles real, so one that was written to a column names
 * nothing. */
static void refuse_provisional_handles(const ash__store *store, const ash__query *query,
                                       ash__table_slice slice) {
    for (const ash__term *term = query->terms; term->component; term++) {
        const uint32_t number = ash__column_number(slice.table, term->type);
        if (!(term->flags & ASH_TERM_WRITE) || number <= ASH__HAS_TAG || term->type->buffer) {
            continue;
        }

        handle_search search = {ash__cell(&slice.table->columns[number], slice.rows.first), false};
        ash__visit_handles(term->component, ASH_ENTITY, slice.rows.end - slice.rows.first, 0,
                           look_at_handle, &search);
        if (search.found) {
            ash__report_mistake(store,
                                "a parallel piece wrote the handle of its spawn to %s: "
                                "store it with ash_set",
                                term->component->name);
        }
    }
}

/* The first piece to fail, in the order of the pieces, gives the tick its error. */
void ash__run_in_pieces(ash__store *store, const ash__system *system) {
    piece_job job;
    job.system = system;
    job.whole.user = system->desc.user;
    ash__iter_start(&job.whole, &store->main, system->query);

    uint32_t count = 0;
    if (!cut_into_pieces(store, &job, &count)) {
        ash_require(&store->main, ASH_NO_MEMORY);
        return;
    }

    /* With their stamps behind them, the pieces' calls of ash_write are all checked. */
    ash__close_version(&store->dirty);

    const ash_workers *workers = &store->settings.workers;
    if (workers->run && count > 1) {
        workers->run(workers->user, run_piece, &job, count);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            run_piece(&job, i);
        }
    }

    for (uint32_t i = 0, first = 0; i < count;
         first = store->systems.pieces.items[i++]->slices.end) {
        const ash_world *piece = store->systems.pieces.items[i];
        for (uint32_t k = first; piece->queue.provisional_count > 0 && k < piece->slices.end; k++) {
            refuse_provisional_handles(store, system->query, store->systems.slices.items[k]);
        }
    }

    store->main.deferrals = 0;
    for (uint32_t i = 0; i < count; i++) {
        ash_world *piece = store->systems.pieces.items[i];
        if (piece->failure.status != ASH_OK && store->main.failure.status == ASH_OK) {
            store->main.failure = piece->failure;
        }
        piece->failure.status = ASH_OK;
        ash__apply_queue(piece);
    }
}
