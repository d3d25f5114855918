/* piece.c: running one system over pieces of its query. The cut depends on the state alone, each
 * piece queues its own commands, and the queues are applied in order, so threads change nothing. */
#include "store.h"

typedef struct piece_job {
    const ash__system *system;
    ash_iter whole;
} piece_job;

static void run_piece(void *context, uint32_t index) {
    const piece_job *job = context;
    const ash__store *store = job->whole.world->store;
    ash_world *piece = store->pieces.items[index];
    piece->deferrals = store->main.deferrals;

    for (; piece->stretches.first < piece->stretches.end; piece->stretches.first++) {
        ash_iter it;
        ash__iter_start_piece(&it, piece, &job->whole,
                              store->stretches.items[piece->stretches.first]);
        while (ash_next(&it)) {
            job->system->desc.run(&it);
        }
    }
    ash__settle_overwrites(piece);
}

/* Stamps are shared between pieces, so all are set before any thread starts. */
static void stamp_written_terms(const ash__query *query, ash__table *table) {
    for (uint32_t i = 0; i < query->term_count; i++) {
        const uint32_t number = ash__column_number(table, query->terms[i].type);
        if ((query->terms[i].flags & ASH_TERM_WRITE) && number > ASH__HAS_TAG) {
            ash__stamp_whole(&table->sheet, &table->columns[number]);
        }
    }
}

static bool open_piece(ash__store *store, uint32_t index) {
    const ash_allocator *allocator = ash__allocator(store);

    if (index == store->pieces.count) {
        ash_world *piece = ash_obtain(allocator, 1, sizeof *piece);
        if (!piece || !ash_list_push(allocator, &store->pieces, piece)) {
            ash_release(allocator, piece, 1, sizeof *piece);
            return false;
        }
        *piece = (ash_world){.store = store, .is_piece = true, .commands.allocator = *allocator};
    }

    store->pieces.items[index]->stretches =
        (ash__run){store->stretches.count, store->stretches.count};
    return true;
}

/* Fills each piece with up to `piece_rows` rows, from as many tables as that takes. */
static bool cut_into_pieces(ash__store *store, piece_job *job, uint32_t *count) {
    uint32_t room = 0;
    store->stretches.count = 0;

    for (ash__table *table; (table = ash__next_table(&job->whole));) {
        stamp_written_terms(job->system->query, table);

        for (ash__run rows = {0, 0}; rows.end < table->sheet.count;) {
            if (room == 0 && !open_piece(store, (*count)++)) {
                return false;
            }
            room = room ? room : job->system->desc.piece_rows;

            rows = (ash__run){rows.end, rows.end + ASH_MIN(room, table->sheet.count - rows.end)};
            room -= rows.end - rows.first;
            if (!ash_list_push(ash__allocator(store), &store->stretches,
                               (ash__stretch){table, rows})) {
                return false;
            }
            store->pieces.items[*count - 1]->stretches.end++;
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
    search->found |=
        (ash__load_integer(ASH_ENTITY, search->values + offset) & ASH__PROVISIONAL) != 0;
}

/* Only the queue makes a piece's handles real, so one that was written to a column names nothing.
 */
static void refuse_provisional_handles(const ash__store *store, const ash__query *query,
                                       ash__stretch stretch) {
    for (const ash__term *term = query->terms; term->component; term++) {
        const uint32_t number = ash__column_number(stretch.table, term->type);
        if (!(term->flags & ASH_TERM_WRITE) || number <= ASH__HAS_TAG || term->type->buffer) {
            continue;
        }

        handle_search search = {ash__cell(&stretch.table->columns[number], stretch.rows.first),
                                false};
        ash__visit_handles(term->component, ASH_ENTITY, stretch.rows.end - stretch.rows.first, 0,
                           look_at_handle, &search);
        if (search.found) {
            ash__report_mistake(store,
                                "a parallel piece wrote the handle of its spawn to %s: "
                                "store it with ash_set",
                                term->component->name);
        }
    }
}

void ash__run_in_pieces(ash__store *store, const ash__system *system) {
    piece_job job;
    job.system = system;
    job.whole.user = system->desc.user;
    ash__iter_start(&job.whole, &store->main, system->query);

    uint32_t count = 0;
    if (!cut_into_pieces(store, &job, &count)) {
        ash_fail_tick(&store->main, &(ash_error){ASH_NO_MEMORY, "out of memory"});
        return;
    }

    /* With their stamps behind them, the pieces' calls of ash_write are all checked. */
    ash__close_version(&store->book);

    const ash_workers *workers = &store->settings.workers;
    if (workers->run && count > 1) {
        workers->run(workers->user, run_piece, &job, count);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            run_piece(&job, i);
        }
    }

    for (uint32_t i = 0, first = 0; i < count; first = store->pieces.items[i++]->stretches.end) {
        const ash_world *piece = store->pieces.items[i];
        for (uint32_t k = first; piece->provisional_count > 0 && k < piece->stretches.end; k++) {
            refuse_provisional_handles(store, system->query, store->stretches.items[k]);
        }
    }

    store->main.deferrals = 0;
    for (uint32_t i = 0; i < count; i++) {
        ash_world *piece = store->pieces.items[i];
        if (piece->failure.status != ASH_OK && store->main.failure.status == ASH_OK) {
            store->main.failure = piece->failure;
        }
        piece->failure.status = ASH_OK;
        ash__apply_queue(piece);
    }
}

void ash__pieces_release(ash__store *store) {
    for (uint32_t i = 0; i < store->pieces.count; i++) {
        ash__queue_release(store->pieces.items[i]);
        ash_release(ash__allocator(store), store->pieces.items[i], 1, sizeof(ash_world));
    }
    ash_list_release(ash__allocator(store), &store->pieces);
}
