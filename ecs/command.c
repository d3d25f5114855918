/* command.c: the queue of changes that wait for a system to return. Each is applied through the
 * public call that queued it, so the two cannot disagree.
 *
 *     command   then, by its verb:
 *       set, emit   the value, if `number` is 1
 *       spawn       a desc, and `count` handles
 *       reset       `number` descs
 *     desc      ash_spawn_desc, then for each value: ash_value, and its data if it has any
 *
 * Everything is padded to 8 bytes. */
#include "store.h"

static void *put_padded(ash_bytes *queue, const void *data, size_t size) {
    unsigned char *space = ash__put_space(queue, ash__padded(size));
    return space && data ? memcpy(space, data, size) : space;
}

static void *take_padded(unsigned char **next, size_t size) {
    *next += ash__padded(size);
    return *next - ash__padded(size);
}

static size_t data_size(const ash_value *value) {
    const bool is_buffer = value->component->flags & ASH_BUFFER;
    const size_t count = is_buffer ? value->count : ASH_MAX(value->count, 1);
    return value->data ? count * value->component->size : 0;
}

/* Ends a command that began at `start`. One that did not fit is taken back, and fails the tick. */
static ash_status finish_command(ash_world *world, size_t start, ash_status status) {
    if (world->commands.failed || (status == ASH_OK && !ash__note_overwrite(world, start))) {
        status = ASH_NO_MEMORY;
    }
    if (status != ASH_OK) {
        world->commands.size = start;
        world->commands.failed = false;
    }
    if (status == ASH_NO_MEMORY) {
        ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
    }
    return status;
}

static bool may_name(const ash_world *world, ash_entity entity) {
    return entity.bits & ASH__PROVISIONAL
               ? (entity.bits & ~ASH__PROVISIONAL) < world->provisional_count
               : ash_alive(world, entity);
}

/* Returns the state that a command changes, or NULL if it changes none. */
static const char *state_changed_by(const ash__command *command) {
    switch (command->verb) {
    case ASH__SET:
    case ASH__REMOVE:
        return command->component && !(command->component->flags & ASH_LOCAL)
                   ? command->component->name
                   : NULL;
    case ASH__SPAWN:
    case ASH__DESPAWN:
        return "which entities there are";
    case ASH__CLEAR:
        return "all of an entity's";
    case ASH__SET_ACTIVE:
        return "an active bit";
    case ASH__SET_PARENT:
        return "a parent";
    case ASH__SET_GROUP:
    case ASH__SET_PARKED:
    case ASH__DESTROY_GROUP:
    case ASH__RESET_GROUP:
        return "a group";
    case ASH__EMIT:
        break;
    }
    return NULL;
}

static ash_status check_role(const ash_world *world, const ash__command *command) {
    const char *state = world->deferrals & ASH__PRESENTING ? state_changed_by(command) : NULL;
    return state ? ash__require_author(world, state) : ASH_OK;
}

/* Refuses now what is sure to be refused later. */
static ash_status check_command(const ash_world *world, const ash__command *command) {
    const ash__verb verb = command->verb;
    ASH_TRY(check_role(world, command));
    if (verb == ASH__EMIT || verb == ASH__SET_PARKED || verb == ASH__DESTROY_GROUP) {
        return ASH_OK;
    }
    if (!may_name(world, command->entity) ||
        (command->parent.bits && !may_name(world, command->parent))) {
        return ASH_STALE;
    }

    if (verb == ASH__SET || verb == ASH__REMOVE) {
        return command->component
                   ? ash__check_change(world->store, command->entity, command->component)
                   : ash__mistake(world->store, "the component is NULL");
    }
    return command->entity.bits == ASH_WORLD.bits ? ASH_INVALID : ASH_OK;
}

ash_status ash__queue(ash_world *world, ash__command command, const void *value) {
    ASH_TRY(check_command(world, &command));

    /* Adding what is about to be removed is setting its default, which an edit may then change. */
    if (command.verb == ASH__SET && !value && world->overwrites.count > 0) {
        const ash__type *type = ash__doomed_type(world, command.entity, command.component);
        value = type && !type->buffer ? type->initial : NULL;
    }

    const size_t start = world->commands.size;
    command.number = value ? 1 : command.number;
    put_padded(&world->commands, &command, sizeof command);
    if (value) {
        put_padded(&world->commands, value, command.component->size);
    }
    return finish_command(world, start, ASH_OK);
}

static ash_status put_desc(ash_world *world, const ash_spawn_desc *desc, uint32_t count) {
    if (!ash__group_row_of(world->store, desc->group) ||
        desc->descriptor.bits > world->store->descriptors.count) {
        return ASH_STALE;
    }

    ash_spawn_desc counted = *desc;
    counted.count = count;
    counted.constant_arrays = false; /* The queue's copies are not. */
    put_padded(&world->commands, &counted, sizeof counted);

    for (uint32_t i = 0; i < desc->values.count; i++) {
        const ash_value *value = &desc->values.items[i];
        if (!value->component) {
            return ash__mistake(world->store, "the component is NULL");
        }
        ASH_TRY(ash__check_change(world->store, ASH_NO_ENTITY, value->component));
        if (value->data && value->count && value->count != count &&
            !(value->component->flags & ASH_BUFFER)) {
            return ASH_INVALID;
        }

        put_padded(&world->commands, value, sizeof *value);
        put_padded(&world->commands, value->data, data_size(value));
    }
    return ASH_OK;
}

static ash_status put_handles(ash_world *world, uint32_t count, ash_entity *out) {
    if (count > world->store->settings.max_entities) {
        return ASH_LIMIT;
    }

    ash_entity *handles = put_padded(&world->commands, NULL, count * sizeof *handles);
    if (!handles) {
        return ASH_NO_MEMORY;
    }

    if (world->is_piece) {
        for (uint32_t i = 0; i < count; i++) {
            handles[i].bits = ASH__PROVISIONAL | world->provisional_count++;
        }
    } else {
        ASH_TRY(ash__reserve_entities(world->store, count, handles));
    }

    if (out) {
        memcpy(out, handles, count * sizeof *handles);
    }
    return ASH_OK;
}

ash_status ash__queue_spawn(ash_world *world, const ash_spawn_desc *desc, uint32_t count,
                            ash_entity *entities) {
    const size_t start = world->commands.size;
    const ash__command command = {.verb = ASH__SPAWN};
    ASH_TRY(check_role(world, &command));
    put_padded(&world->commands, &command, sizeof command);

    const ash_status status = put_desc(world, desc, count);
    return finish_command(world, start,
                          status == ASH_OK ? put_handles(world, count, entities) : status);
}

ash_status ash__queue_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count) {
    const size_t start = world->commands.size;
    const ash__command command = {.verb = ASH__RESET_GROUP, .group = group, .number = spawn_count};
    ASH_TRY(check_role(world, &command));
    put_padded(&world->commands, &command, sizeof command);

    ash_status status = ash__group_row_of(world->store, group) ? ASH_OK : ASH_STALE;
    for (uint32_t i = 0; status == ASH_OK && i < spawn_count; i++) {
        ash_spawn_desc desc = spawns[i];
        desc.group = group;
        status = put_desc(world, &desc, desc.count);
    }
    return finish_command(world, start, status);
}

/* ---- Applying ---- */

typedef struct replayer {
    ash__store *store;
    unsigned char *next;
    bool from_piece;
    unsigned char *values; /* Those whose handles are being made real. */
} replayer;

static ash_entity real_handle(const ash__store *store, ash_entity entity) {
    const uint64_t number = entity.bits & ~ASH__PROVISIONAL;
    if (!(entity.bits & ASH__PROVISIONAL)) {
        return entity;
    }
    return number < store->provisional.count ? store->provisional.items[number] : ASH_NO_ENTITY;
}

static void make_handle_real(void *user, size_t offset) {
    const replayer *replay = user;
    ash_entity entity;
    memcpy(&entity, replay->values + offset, sizeof entity);
    entity = real_handle(replay->store, entity);
    memcpy(replay->values + offset, &entity, sizeof entity);
}

static const void *take_data(replayer *replay, const ash_component *component, size_t size) {
    replay->values = take_padded(&replay->next, size);
    if (replay->from_piece && replay->store->provisional.count > 0 && size > 0) {
        ash__visit_handles(component, ASH_ENTITY, size / component->size, 0, make_handle_real,
                           replay);
    }
    return replay->values;
}

/* Appends its values to the store's scratch list. It reads past them even if that fails. */
static bool take_desc(replayer *replay, ash_spawn_desc *desc) {
    ash__store *store = replay->store;
    bool kept = true;
    memcpy(desc, take_padded(&replay->next, sizeof *desc), sizeof *desc);

    for (uint32_t i = 0; i < desc->values.count; i++) {
        ash_value value;
        memcpy(&value, take_padded(&replay->next, sizeof value), sizeof value);
        const void *data = take_data(replay, value.component, data_size(&value));
        value.data = value.data ? data : NULL;
        kept &= ash_list_push(ash__allocator(store), &store->scratch_values, value);
    }
    return kept;
}

static ash_status reserve_for_piece(ash__store *store, ash_entity *handles, uint32_t count) {
    ash__entity_list *real = &store->provisional;
    if (!ash_list_reserve(ash__allocator(store), real, (size_t)real->count + count)) {
        return ASH_NO_MEMORY;
    }

    ASH_TRY(ash__reserve_entities(store, count, handles));
    memcpy(real->items + real->count, handles, count * sizeof *handles);
    real->count += count;
    return ASH_OK;
}

static ash_status apply_spawn(replayer *replay) {
    ash__store *store = replay->store;
    ash_spawn_desc desc;
    store->scratch_values.count = 0;

    const bool kept = take_desc(replay, &desc);
    ash_entity *handles = take_padded(&replay->next, desc.count * sizeof *handles);
    if (replay->from_piece) {
        ASH_TRY(reserve_for_piece(store, handles, desc.count));
    }

    desc.values.items = store->scratch_values.items;
    const ash_status status = kept ? ash__spawn_reserved(store, &desc, handles) : ASH_NO_MEMORY;
    for (uint32_t i = desc.count; status != ASH_OK && i-- > 0;) {
        ash__free_handle(store, handles[i]);
    }
    return status;
}

static ash_status apply_reset(replayer *replay, const ash__command *command) {
    ash__store *store = replay->store;
    bool kept = true;
    store->scratch_values.count = 0;
    store->scratch_spawns.count = 0;

    for (uint32_t i = 0; i < command->number; i++) {
        ash_spawn_desc desc;
        kept &= take_desc(replay, &desc);
        kept &= ash_list_push(ash__allocator(store), &store->scratch_spawns, desc);
    }
    if (!kept) {
        return ASH_NO_MEMORY;
    }

    for (uint32_t i = 0, first = 0; i < command->number; i++) {
        ash_values *values = &store->scratch_spawns.items[i].values;
        values->items = values->count ? &store->scratch_values.items[first] : NULL;
        first += values->count;
    }
    return ash__reset_group(store, command->group, store->scratch_spawns.items, command->number);
}

static ash_status apply_command(replayer *replay, const ash__command *command) {
    ash_world *world = &replay->store->main;
    const ash_entity entity = real_handle(replay->store, command->entity);
    const ash_component *component = command->component;
    const void *value =
        component && command->number ? take_data(replay, component, component->size) : NULL;

    switch (command->verb) {
    case ASH__SPAWN:
        return apply_spawn(replay);
    case ASH__DESPAWN:
        return ash_despawn(world, entity);
    case ASH__SET:
        return ash_set_id(world, entity, component, value);
    case ASH__REMOVE:
        return ash_remove_id(world, entity, component);
    case ASH__CLEAR:
        return ash_clear(world, entity);
    case ASH__SET_ACTIVE:
        return ash_set_active(world, entity, command->number);
    case ASH__SET_PARENT:
        return ash_set_parent(world, entity, real_handle(replay->store, command->parent));
    case ASH__SET_GROUP:
        return ash_set_group(world, entity, command->group);
    case ASH__SET_PARKED:
        return ash_set_parked(world, command->group, command->number);
    case ASH__DESTROY_GROUP:
        return ash_group_destroy(world, command->group);
    case ASH__RESET_GROUP:
        return apply_reset(replay, command);
    case ASH__EMIT:
        return ash_emit_id(world, component, value);
    }
    return ASH_INVALID;
}

static void note_outcome(ash__store *store, ash__verb verb, ash_status status) {
    /* Called directly, these would have changed nothing either, and their caller cannot know. */
    const bool is_cycle = verb == ASH__SET_PARENT && status == ASH_INVALID;
    if (status == ASH_OK || status == ASH_STALE || is_cycle) {
        return;
    }

    ash_error cause;
    ash_error_set(&cause, status, "a queued %s failed: %s",
                  verb == ASH__RESET_GROUP ? "group reset" : "change", ash_status_text(status));
    ash_fail_tick(&store->main, &cause);
}

void ash__apply_queue(ash_world *world) {
    if (world->commands.size == 0) {
        return;
    }

    ash__store *store = world->store;
    replayer replay = {store, world->commands.data, world->is_piece, NULL};
    const unsigned char *end = replay.next + world->commands.size;
    ash__settle_overwrites(world);

    /* Any change to a rule was queued before ash_freeze, or it would have been refused. */
    const uint32_t frozen = store->globals.frozen;
    store->globals.frozen = false;

    while (replay.next < end) {
        ash__command command;
        memcpy(&command, take_padded(&replay.next, sizeof command), sizeof command);
        note_outcome(store, command.verb, apply_command(&replay, &command));
    }

    store->globals.frozen = frozen;
    world->commands.size = 0;
    world->provisional_count = 0;
    store->provisional.count = 0;
}

void ash__queue_release(ash_world *world) {
    ash_bytes_release(&world->commands);
    ash_list_release(ash__allocator(world->store), &world->overwrites);
    ash__map_release(ash__allocator(world->store), &world->last_overwrites);
}

bool ash_deferred(const ash_world *world) {
    return (world->deferrals & ~(uint32_t)ASH__PRESENTING) != 0;
}

void ash_defer(ash_world *world) {
    world->deferrals++;
}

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
    if (!world->store->ticking) {
        world->failure.status = ASH_OK;
    }
    return status;
}
