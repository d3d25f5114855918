/* apply.c: applying a queue of commands, in the order that they were queued. Each is applied
 * through the public call that queued it, so the two cannot disagree. queue.h has the layout. */
#include "error.h"
#include "index.h"
#include "switch.h"

static void *take_padded(unsigned char **next, size_t size) {
    *next += ash__padded(size);
    return *next - ash__padded(size);
}

typedef struct queue_reader {
    ash__store *store;
    unsigned char *next; /* Within the command that is being applied. */
    const unsigned char *end;
    bool from_piece;
    unsigned char *values; /* Those whose handles are being made real. */
} queue_reader;

/* A provisional handle whose spawn failed becomes null, so commands that name it are dropped. */
static ash_entity real_handle(const ash__store *store, ash_entity entity) {
    const uint64_t number = entity.bits & ~ASH__PROVISIONAL;
    if (!(entity.bits & ASH__PROVISIONAL)) {
        return entity;
    }
    return number < store->applier.provisional.count ? store->applier.provisional.items[number]
                                                     : ASH_NO_ENTITY;
}

static void make_handle_real(void *user, size_t offset) {
    const queue_reader *replay = user;
    ash_entity entity;
    memcpy(&entity, replay->values + offset, sizeof entity);
    entity = real_handle(replay->store, entity);
    memcpy(replay->values + offset, &entity, sizeof entity);
}

/* A piece may have put its provisional handles in a value, so those are made real in place. */
static const void *take_data(queue_reader *replay, const ash_component *component, size_t size) {
    replay->values = take_padded(&replay->next, size);
    if (replay->from_piece && replay->store->applier.provisional.count > 0 && size > 0) {
        ash__visit_handles(component, ASH_ENTITY, size / component->size, 0, make_handle_real,
                           replay);
    }
    return replay->values;
}

/* Appends its values to the scratch list. It reads past them even if that fails. */
static bool take_desc(queue_reader *replay, ash_spawn_desc *desc) {
    ash__store *store = replay->store;
    bool kept = true;
    memcpy(desc, take_padded(&replay->next, sizeof *desc), sizeof *desc);

    for (uint32_t i = 0; i < desc->values.count; i++) {
        ash_value value;
        memcpy(&value, take_padded(&replay->next, sizeof value), sizeof value);
        const void *data = take_data(replay, value.component, ash__queued_size(&value));
        value.data = value.data ? data : NULL;
        kept &= ash_list_push(ash__allocator(store), &store->applier.values, value);
    }
    return kept;
}

static ash_status reserve_for_piece(ash__store *store, ash_entity *handles, uint32_t count) {
    ash__entity_list *real = &store->applier.provisional;
    if (!ash_list_reserve(ash__allocator(store), real, (size_t)real->count + count)) {
        return ASH_NO_MEMORY;
    }

    ASH_TRY(ash__reserve_entities(store, count, handles));
    memcpy(real->items + real->count, handles, count * sizeof *handles);
    real->count += count;
    return ASH_OK;
}

/* The handles were given out when it was queued, so a failure frees them, last first to restore the
 * free list. */
static ash_status apply_spawn(queue_reader *replay) {
    ash__store *store = replay->store;
    ash_spawn_desc desc;
    store->applier.values.count = 0;

    const bool kept = take_desc(replay, &desc);
    ash_entity *handles = take_padded(&replay->next, desc.count * sizeof *handles);
    if (replay->from_piece) {
        ASH_TRY(reserve_for_piece(store, handles, desc.count));
    }

    desc.values.items = store->applier.values.items;
    const ash_status status = kept ? ash__spawn_reserved(store, &desc, handles) : ASH_NO_MEMORY;
    for (uint32_t i = desc.count; status != ASH_OK && i-- > 0;) {
        ash__free_handle(store, handles[i]);
    }
    return status;
}

/* The descs are pointed at their values only at the end, since the list of values moves as it
 * grows. */
static ash_status apply_reset(queue_reader *replay, const ash__command *command) {
    ash__store *store = replay->store;
    bool kept = true;
    store->applier.values.count = 0;
    store->applier.spawns.count = 0;

    while (replay->next < replay->end) {
        ash_spawn_desc desc;
        kept &= take_desc(replay, &desc);
        kept &= ash_list_push(ash__allocator(store), &store->applier.spawns, desc);
    }
    if (!kept) {
        return ASH_NO_MEMORY;
    }

    const uint32_t count = store->applier.spawns.count;
    for (uint32_t i = 0, first = 0; i < count; i++) {
        ash_values *values = &store->applier.spawns.items[i].values;
        values->items = values->count ? &store->applier.values.items[first] : NULL;
        first += values->count;
    }
    return ash__reset_group(store, command->group, store->applier.spawns.items, count);
}

/* Returns the value that follows a set or an emit, if one does. */
static const void *take_value(queue_reader *replay, const ash__command *command) {
    if (!command->flag) {
        return NULL;
    }
    return replay->from_piece ? take_data(replay, command->component, command->component->size)
                              : replay->next;
}

/* It is an edit of what an earlier command added, so no host object is released. */
static ash_status apply_staged(const queue_reader *replay, const ash__command *command) {
    const void *staged;
    memcpy((void *)&staged, replay->next, sizeof staged);

    void *value = ash_edit_id(&replay->store->main, command->entity, command->component);
    if (value) {
        memcpy(value, staged, command->component->size);
    }
    return ASH_OK;
}

/* The addition that it follows may have been dropped, as a guess is. */
static ash_status apply_splice(queue_reader *replay, const ash__command *command) {
    const ash__splice *splice = take_padded(&replay->next, sizeof *splice);
    const ash_status status =
        ash_buffer_splice_id(&replay->store->main, command->entity, command->component, splice->at,
                             splice->removed, command->flag ? replay->next : NULL, splice->added);
    return status == ASH_NOT_FOUND ? ASH_OK : status;
}

/* An entity that was spawned to be a child goes with its parent, even if that went first. */
static ash_status apply_parent(const queue_reader *replay, const ash__command *command,
                               ash_entity child) {
    ash_world *world = &replay->store->main;
    const ash_status status =
        ash_set_parent(world, child, real_handle(replay->store, command->parent));
    return status == ASH_STALE && command->flag ? ash_despawn(world, child) : status;
}

static ASH__HOT ash_status apply_command(queue_reader *replay, const ash__command *command) {
    ash_world *world = &replay->store->main;
    const ash_entity entity = real_handle(replay->store, command->entity);

    switch ((ash__verb)command->verb) {
    case ASH__SPAWN_ONE:
        return ash__spawn_queued(replay->store, command->shape, entity, replay->next);
    case ASH__SPAWN:
        return apply_spawn(replay);
    case ASH__DESPAWN:
        return ash_despawn(world, entity);
    case ASH__SET:
        return ash_set_id(world, entity, command->component, take_value(replay, command));
    case ASH__SET_STAGED:
        return apply_staged(replay, command);
    case ASH__SPLICE:
        return apply_splice(replay, command);
    case ASH__REMOVE:
        return ash_remove_id(world, entity, command->component);
    case ASH__CLEAR:
        return ash_clear(world, entity);
    case ASH__SET_ACTIVE:
        return ash_set_active(world, entity, command->flag);
    case ASH__SET_PARENT:
        return apply_parent(replay, command, entity);
    case ASH__SET_GROUP:
        return ash_set_group(world, entity, command->group);
    case ASH__SET_PARKED:
        return ash_set_parked(world, command->group, command->flag);
    case ASH__DESTROY_GROUP:
        return ash_group_destroy(world, command->group);
    case ASH__RESET_GROUP:
        return apply_reset(replay, command);
    case ASH__SET_ENABLED:
        return ash__switch(world, (const ash__disabled *)replay->next, command->flag);
    case ASH__EMIT:
        return ash_emit_id(world, command->component, take_value(replay, command));
    }
    return ASH_INVALID;
}

static ASH__RARE void note_failure(ash__store *store, ash__verb verb, ash_status status) {
    /* Called directly, these would have changed nothing either, and their caller cannot know. */
    const bool is_cycle = verb == ASH__SET_PARENT && status == ASH_INVALID;
    if (status == ASH_STALE || is_cycle) {
        return;
    }

    ash_error cause;
    ash_error_set(&cause, status, "a queued %s failed: %s",
                  verb == ASH__RESET_GROUP ? "group reset" : "change", ash_status_text(status));
    ash_fail_tick(&store->main, &cause);
}

void ash__apply_queue(ash_world *world) {
    if (world->queue.commands.size == 0) {
        return;
    }

    ash__store *store = world->store;
    queue_reader replay = {.store = store, .from_piece = world->is_piece};
    unsigned char *next = world->queue.commands.data;
    const unsigned char *end = next + world->queue.commands.size;
    ash__resolve_overwrites(world);

    /* Any change to a rule was queued before ash_freeze, or it would have been refused. */
    const uint32_t frozen = store->globals.frozen;
    store->globals.frozen = false;

    while (next < end) {
        const ash__command *command = (const ash__command *)(void *)next;
        replay.next = next + sizeof *command;
        replay.end = next += (size_t)command->words * 8;

        const ash_status status = apply_command(&replay, command);
        if (ASH__UNLIKELY(status != ASH_OK)) {
            note_failure(store, command->verb, status);
        }
    }

    store->globals.frozen = frozen;
    world->queue.commands.size = 0;
    world->queue.provisional_count = 0;
    store->applier.provisional.count = 0;
}

/* Only the outermost flush applies the queue, and none does inside a system that queues. */
ash_status ash_flush(ash_world *world, ash_error *err) {
    if (world->deferrals % ASH__SCHEDULED == 0) {
        return ash_fail(err, ASH_INVALID, "ash_flush has no ash_defer to match");
    }

    world->deferrals--;
    if (ash_deferred(world)) {
        return ASH_OK;
    }

    ash__apply_queue(world);
    const ash_status status = world->failure.status;
    if (err && status != ASH_OK) {
        *err = world->failure;
    }

    /* In a tick the failure stands, and fails it. */
    if (!world->store->ticker.ticking) {
        world->failure.status = ASH_OK;
    }
    return status;
}

/* Last first, so that the free lists end in the order that they began in. */
void ash__withdraw_guesses(ash__store *store) {
    ash_world *world = &store->main;
    const ash_upstream *upstream = &store->guesses.upstream;
    const bool may_keep = store->guesses.guessing && upstream->keep;
    bool failed = false;
    store->guesses.guessing = false;

    while (store->guesses.entities.count > 0) {
        const ash_entity entity = store->guesses.entities.items[--store->guesses.entities.count];
        if (!(may_keep && upstream->keep(upstream->user, entity))) {
            failed |= ash_despawn(world, entity) == ASH_NO_MEMORY;
        }
    }
    while (store->guesses.groups.count > 0) {
        const ash_group group = store->guesses.groups.items[--store->guesses.groups.count];
        failed |= ash_group_destroy(world, group) == ASH_NO_MEMORY;
    }

    if (failed) {
        (void)ash__out_of_memory(world);
    }
}

void ash__applier_release(ash__store *store) {
    ash_list_release(ash__allocator(store), &store->applier.provisional);
    ash_list_release(ash__allocator(store), &store->applier.values);
    ash_list_release(ash__allocator(store), &store->applier.spawns);
    ash_list_release(ash__allocator(store), &store->guesses.entities);
    ash_list_release(ash__allocator(store), &store->guesses.groups);
}
