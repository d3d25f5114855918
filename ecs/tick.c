/* tick.c: running a tick on its inputs, and pacing ticks against the host's time. A tick runs:
 *
 *     corrections to presentation, transients cleared, patches,
 *     the systems up to cleanup, the listeners, the systems of sync out,
 *     and then, outside the tick, the recording and the events.
 *
 * A tick that fails stops where it is, and no other runs until a restore or a load. */
#include "error.h"
#include "iterate.h"
#include "lookup.h"
#include "running.h"

/* ---- Inputs ---- */

ASH_COMPONENT(ash_patch, 0, ASH_FIELD(ash_patch, entity), ASH_FIELD(ash_patch, component),
              ASH_FIELD(ash_patch, field), ASH_FIELD(ash_patch, element),
              ASH_FIELD(ash_patch, offset), ASH_FIELD(ash_patch, size),
              ASH_FIELD(ash_patch, bytes));

ash_status ash_submit_id(ash_world *world, uint32_t player, const ash_component *type,
                         const void *value) {
    ash__store *store = world->store;
    if (store->ticker.ticking) {
        return ash__mistake(store, "%s is submitted during a tick", type->name);
    }

    ash__type *known;
    ASH_TRY(ash__type_for(store, type, &known));
    if (type->align > ASH__CACHE_LINE) {
        return ash__mistake(store, "%s is aligned to more than the 64 bytes that an input may be",
                            type->name);
    }
    if (!ash_list_reserve(ash__allocator(store), &store->inputs.all, store->inputs.all.count + 1)) {
        return ASH_NO_MEMORY;
    }

    ash_bytes *values = &store->inputs.values;
    const size_t old_capacity = values->capacity;

    /* The value may be that of an earlier input, in the block that is about to move. */
    const uintptr_t offset = (uintptr_t)value - (uintptr_t)values->data;
    const bool is_held = value && offset < values->size;

    unsigned char *copy = ash__put_space(values, ash__value_room(type));
    if (!copy) {
        values->failed = false;
        return ASH_NO_MEMORY;
    }

    value = is_held ? values->data + offset : value;
    memcpy(copy, value ? value : known->initial, type->size);
    store->inputs.all.items[store->inputs.all.count++] =
        (ash_input){known->component, copy, player};

    /* The values moved if their block grew. */
    const unsigned char *next = values->data;
    for (uint32_t i = 0; values->capacity != old_capacity && i < store->inputs.all.count; i++) {
        store->inputs.all.items[i].value = next;
        next += ash__value_room(store->inputs.all.items[i].type);
    }
    return ASH_OK;
}

const ash_input *ash_next_input(const ash_world *world, const ash_component *type,
                                const ash_input *previous) {
    const ash__store *store = world->store;
    if (ASH__UNLIKELY(store->ticker.skipper) && store->ticker.skipper == store->ticker.running) {
        ash__report_mistake(store,
                            "a system with `every` would miss the %s of the ticks that it skips: "
                            "read inputs in a system that runs in every tick",
                            type ? type->name : "inputs");
        return NULL;
    }

    const ash__type *known = type ? ash__type_of(store, type) : NULL;
    if (store->inputs.all.count == 0 || (type && !known)) {
        return NULL;
    }

    const ash_input *end = store->inputs.all.items + store->inputs.all.count;
    for (const ash_input *input = previous ? previous + 1 : store->inputs.all.items; input < end;
         input++) {
        if (!known || input->type == known->component) {
            return input;
        }
    }
    return NULL;
}

/* A patch may come from the network, so one that names nothing, or does not fit, is dropped. */
static void apply_patch(ash_world *world, ash_patch patch) {
    patch.component[ASH_MAX_NAME] = '\0';
    patch.field[ASH_MAX_NAME] = '\0';

    const ash_component *component =
        ash_component_flat(world, ash_component_find(world, patch.component, NULL));
    const ash_field *field = component ? ash_field_find(component, patch.field, NULL) : NULL;
    if (!field || patch.size > sizeof patch.bytes ||
        (uint32_t)patch.offset + patch.size > field->size) {
        return;
    }

    uint32_t count = 1;
    unsigned char *values = component->flags & ASH_BUFFER
                                ? ash_buffer_edit_id(world, patch.entity, component, &count)
                                : ash_edit_id(world, patch.entity, component);
    if (values && patch.element < count) {
        unsigned char *bytes = values + (size_t)patch.element * component->size + field->offset;
        memcpy(bytes + patch.offset, patch.bytes, patch.size);
        ash__sanitize_field(field, bytes);
    }
}

static void apply_patches(ash__store *store) {
    ASH_EACH_INPUT(&store->main, ash_patch, input) {
        apply_patch(&store->main, *(const ash_patch *)input->value);
    }
}

/* ---- Random streams, by splitmix64 ----
 *
 * A stream is opened from state that the world already has, so there is none to save, and no order
 * of draws to keep between systems or threads. */

ASH_COMPONENT(ash_rng, 0, ASH_FIELD(ash_rng, state));

/* A replica keys the stream by the server's handle, so that its predictions draw the server's
 * numbers. */
ash_rng ash_rng_open(const ash_world *world, const char *name, ash_entity entity) {
    const ash__globals *globals = &world->store->globals;
    const uint64_t stream = ash__hash_text(globals->seed, name ? name : "");
    const uint64_t key = ash_original(world, entity).bits;
    return (ash_rng){ash__mix(ash__mix(stream + globals->tick) + key)};
}

uint64_t ash_rng_next(ash_rng *rng) {
    rng->state += UINT64_C(0x9e3779b97f4a7c15);
    return ash__mix(rng->state);
}

uint32_t ash_rng_below(ash_rng *rng, uint32_t bound) {
    /* With 64 bits to draw from, the bias is below one part in four billion. */
    const uint64_t draw = ash_rng_next(rng);
    return bound ? (uint32_t)(draw % bound) : 0;
}

/* ---- Ticks ---- */

#define NANOSECONDS_A_SECOND UINT64_C(1000000000)

uint64_t ash_tick(const ash_world *world) {
    return world->store->globals.tick;
}

ash_timing ash_set_timing(ash_world *world, const ash_timing *timing) {
    const ash_timing replaced = world->store->ticker.timing;
    world->store->ticker.timing = timing ? *timing : (ash_timing){NULL, NULL, NULL};
    return replaced;
}

static void take_role(ash__store *store, ash_role role) {
    if (role == ASH_PRESENTATION) {
        ash__begin_presenting(store);
    } else {
        store->guesses.guessing = store->guesses.upstream.original != NULL;
    }
}

static ASH__OUT_OF_LINE bool is_shut_out(const ash_world *world, const ash_term *terms) {
    for (uint32_t i = 0; i < ASH_MAX_TERMS; i++) {
        if (terms[i].component && terms[i].flags == ASH_TERM_NONE &&
            ash_has_id(world, ASH_WORLD, terms[i].component)) {
            return true;
        }
    }
    return false;
}

/* `it` is the caller's, so that one iterator serves the whole schedule. */
static ASH__HOT void run_system(ash__store *store, const ash__system *system, ash_iter *it) {
    ash_world *world = &store->main;
    const ash_system_desc *desc = &system->desc;
    ash__begin_running(store, desc->name);

    world->deferrals = desc->immediate ? 0 : ASH__SCHEDULED;
    if (ASH__UNLIKELY(desc->role != ASH_AUTHORITY)) {
        take_role(store, desc->role);
    }

    /* Only in table order are there runs of rows to cut. */
    if (ASH__UNLIKELY(desc->piece_rows) && system->query->order == ASH_TABLE_ORDER) {
        ash__run_in_pieces(store, system);
    } else if (system->query) {
        it->user = desc->user;
        ash__for_each_batch(it, world, system->query, desc->run);
    } else if (!ASH__UNLIKELY(system->is_gated) || !is_shut_out(world, desc->query.terms)) {
        memset(it, 0, offsetof(ash_iter, scratch));
        it->world = world;
        it->user = desc->user;
        desc->run(it);
    }

    world->deferrals = 0;
    if (world->queue.commands.size > 0) {
        ash__apply_queue(world);
    }
    if (ASH__UNLIKELY(store->guesses.guessing)) {
        ash__withdraw_guesses(store);
    }
    ash__end_running(store);
}

/* Runs the schedule from `next` to the end of a phase, and returns where it stopped. */
static ASH__HOT uint32_t run_systems(ash__store *store, uint32_t next, ash_phase last,
                                     bool predicting) {
    ash_iter it;

    for (; next < store->systems.schedule.count && store->main.failure.status == ASH_OK; next++) {
        const ash__system *system = store->systems.schedule.items[next];
        const ash_system_desc *desc = &system->desc;
        if (desc->phase > last) {
            break;
        }

        if (ASH__UNLIKELY(desc->every > 1)) {
            if (store->globals.tick % desc->every != desc->offset) {
                continue;
            }
            store->ticker.skipper = desc->name;
        }
        if ((predicting ? desc->role == ASH_PREDICTED : ash__role_runs(store, desc->role)) &&
            ash__is_switched_on(store, desc->name)) {
            run_system(store, system, &it);
        }
    }
    return next;
}

static void clear_transients(ash__store *store) {
    for (uint32_t i = 0; i < store->types.transient.count; i++) {
        ash__type *type = store->types.transient.items[i];
        if (type->set.storage.count > 0 && ash__clear_sparse(type) != ASH_OK) {
            ash_require(&store->main, ASH_NO_MEMORY);
        }
    }
}

/* A predicted tick must not see what the one before it marked, and must leave the rest alone. */
static void clear_predicted_transients(ash__store *store) {
    ash_world *world = &store->main;

    for (uint32_t i = 0; i < store->types.transient.count; i++) {
        const ash__type *type = store->types.transient.items[i];

        for (uint32_t row = type->set.storage.count; row-- > 0;) {
            const ash_entity entity = ash__entities(&type->set.storage)[row];
            if (ash_has(world, entity, ash_predicted) &&
                ash_remove_id(world, entity, type->component) == ASH_NO_MEMORY) {
                ash_require(world, ASH_NO_MEMORY);
            }
        }
    }
}

static ASH__HOT ash_status begin_tick(ash_world *world, const char *call, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, call, err));
    if (store->ticker.broken) {
        return ash_fail(err, ASH_INVALID,
                        "tick %llu failed halfway: restore a checkpoint or load a save first",
                        (unsigned long long)store->globals.tick);
    }
    if (store->systems.names_unchecked) {
        ASH_TRY(ash__check_constraints(store, err));
    }

    world->failure.status = ASH_OK;
    store->ticker.ticking = true;
    return ASH_OK;
}

static ASH__HOT ash_status stop_ticking(ash__store *store, ash_error *err) {
    const ash_status status = store->main.failure.status;
    store->ticker.ticking = false;
    store->ticker.skipper = NULL;
    store->tables.loop_epoch++;
    ash__finish_growing(&store->dirty);

    if (ASH__UNLIKELY(status != ASH_OK)) {
        if (err) {
            *err = store->main.failure;
        }
        store->main.failure.status = ASH_OK;
    }
    return status;
}

static ASH__HOT ash_status end_tick(ash__store *store, ash_error *err) {
    const ash_status status = stop_ticking(store, err);
    if (status == ASH_OK) {
        store->globals.tick++;
    } else {
        store->ticker.broken = true;
    }
    return status;
}

/* A dry run leaves no mark outside the state: no recording, no presentation and no events. */
ash_status ash_step(ash_world *world, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(begin_tick(world, "ash_step", err));

    const bool is_recorded = store->recorder && !store->ticker.dry_run;
    if (is_recorded) {
        ash__record_before_tick(store);
    }

    store->presentation.ticks += !store->ticker.dry_run;
    if (store->presentation.due && !store->ticker.dry_run) {
        ash__notify_corrections(store);
    }

    clear_transients(store);
    if (store->inputs.all.count > 0) {
        apply_patches(store);
    }

    const uint32_t sync_out = run_systems(store, 0, ASH_CLEANUP, false);
    ash__notify_listeners(store);
    run_systems(store, sync_out, ASH_SYNC_OUT, false);

    const ash_status status = end_tick(store, err);
    if (status == ASH_OK && is_recorded) {
        ash__record_after_tick(store);
    }
    ash__drop_inputs(&store->inputs);

    if (status == ASH_OK && !store->ticker.dry_run) {
        ash__announce_tick(store, store->globals.tick - 1);
    } else {
        ash__forget_emitted(store);
    }
    return status;
}

/* Presentation changes no state, so a failure here leaves the world free to step. */
ash_status ash_present(ash_world *world, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(begin_tick(world, "ash_present", err));

    /* A correction that is left may fall due again after another restore. */
    if (store->presentation.due) {
        ash__notify_corrections(store);
        store->presentation.due |= store->presentation.corrections.count > 0;
    }
    ash__release_due_links(store);

    ash_iter it;
    for (uint32_t i = 0; i < store->systems.schedule.count && world->failure.status == ASH_OK;
         i++) {
        const ash__system *system = store->systems.schedule.items[i];
        if (system->desc.role == ASH_PRESENTATION &&
            ash__is_switched_on(store, system->desc.name)) {
            run_system(store, system, &it);
        }
    }

    ash__forget_emitted(store);
    return stop_ticking(store, err);
}

ash_status ash_predict(ash_world *world, uint64_t tick, ash_error *err) {
    ash__store *store = world->store;
    if (!store->settings.replica) {
        return ash_fail(err, ASH_INVALID, "ash_predict needs a world that is a replica");
    }
    ASH_TRY(begin_tick(world, "ash_predict", err));

    store->globals.tick = tick;
    clear_predicted_transients(store);
    run_systems(store, 0, ASH_SYNC_OUT, true);

    ash__drop_inputs(&store->inputs);
    ash__forget_emitted(store);
    return end_tick(store, err);
}

ash_status ash_advance(ash_world *world, uint64_t elapsed_ns, float *fraction, ash_error *err) {
    return ash_advance_with(world, elapsed_ns, NULL, fraction, err);
}

/* The elapsed time is clamped before it is multiplied, so that a long pause cannot overflow. */
ash_status ash_advance_with(ash_world *world, uint64_t elapsed_ns, const ash_advance_desc *desc,
                            float *fraction, ash_error *err) {
    ash__store *store = world->store;
    ASH_TRY(ash__require_rest(world, "ash_advance", err));

    /* Time is kept in nanoseconds times the rate, in which a tick is exactly a billion. */
    const uint64_t rate = store->settings.tick_rate;
    const uint64_t most = store->settings.max_catch_up;
    const uint64_t most_ns = (most + 1) * NANOSECONDS_A_SECOND / rate + 1;
    const uint64_t time = store->ticker.unspent_time + ASH_MIN(elapsed_ns, most_ns) * rate;
    const uint64_t ticks = ASH_MIN(time / NANOSECONDS_A_SECOND, most);

    store->ticker.unspent_time = time % NANOSECONDS_A_SECOND;
    if (fraction) {
        *fraction = (float)((double)store->ticker.unspent_time / (double)NANOSECONDS_A_SECOND);
    }

    for (uint64_t i = 0; i < ticks; i++) {
        const ash_status status =
            desc && desc->before_tick ? desc->before_tick(desc->user, world) : ASH_OK;
        if (status != ASH_OK) {
            return ash_fail(err, status, "before tick %llu: %s",
                            (unsigned long long)store->globals.tick, ash_status_text(status));
        }
        ASH_TRY(ash_step(world, err));
    }
    return ASH_OK;
}
