/* queue.c: queueing the changes that wait for a system to return. A command holds copies of all
 * that it needs, and one that is refused leaves nothing in the queue. */
#include "error.h"
#include "lookup.h"

/* ---- Overwrites: keeping a queued change from undoing a later one that acts at once ----
 *
 * An edit after a queued ash_set is given that set's value to work on: the queued value and the
 * world's change places, and change back before the queue is applied. So listeners and host objects
 * see the set as it was queued, with the edit in it. Where no call comes between, as with a write
 * through a pointer that was taken earlier, a fingerprint shows the clash, and it is a mistake. */

/* What a key is about, above the ids of components. */
enum {
    ANY_OF_AN_ENTITY = 1 << 16,
    ANY_OF_A_GROUP,
    SPAWN_OF_AN_ENTITY,
    ROW_IN_A_SPAWN, /* It maps to a row, in place of an offset. */
    FIRST_ADDITION  /* Plus an id. */
};

/* Never zero. The index alone is enough, since no slot is reused while commands wait. */
static uint64_t key_of(uint32_t topic, uint64_t handle) {
    return ((uint64_t)topic + 1) << 32 | (uint32_t)handle;
}

static ash__command *command_of(const ash_world *world, const ash__overwrite *overwrite) {
    return (ash__command *)(void *)(world->queue.commands.data + overwrite->command);
}

/* Has a column only if the entity has a value of the type that this handle may look at. */
static ASH__HOT ash__location find_value(const ash_world *world, ash_entity entity,
                                         ash__type *type) {
    const ash__location none = {NULL, NULL, 0};
    const ash__location location = type ? ash__locate(world->store, entity, type) : none;
    return location.storage ? location : none;
}

/* Other threads may be writing all but the rows that a piece is walking. */
static bool may_read(const ash_world *world, ash__location location) {
    if (!world->is_piece) {
        return true;
    }

    const ash__table_slice *own = &world->walked;
    return location.storage == &own->table->storage && location.row >= own->rows.first &&
           location.row < own->rows.end;
}

enum { MOST_BYTES_FOLDED = 64 };

/* Quicker than the hash for a small value. Any change to one word changes the result. */
static ASH__HOT uint64_t fold_words(const unsigned char *bytes, uint32_t size) {
    uint64_t folded = 0;

    for (uint32_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        folded = folded * UINT64_C(0xd1342543de82ef95) + word;
    }
    return folded;
}

/* Stands for the value as it is now, to show later whether anything wrote to it. */
static ASH__HOT uint64_t fingerprint(ash__location location) {
    const ash__type *type = location.column->type;
    const void *cell = ash__cell(location.column, location.row);

    if (type->buffer) {
        const ash__buffer_span *span = cell;
        return ash__hash_values(span->count, type, ash__span_elements(type, span), span->count);
    }

    /* Padding may change with no write to the value. A local component has no fields to go by. */
    if (!type->packed && !type->only_floats && !location.storage->local) {
        return ash__hash_values(0, type, cell, 1);
    }
    return type->size <= MOST_BYTES_FOLDED && type->size % sizeof(uint32_t) == 0
               ? fold_words(cell, type->size)
               : ash__hash_bytes(0, cell, type->size);
}

/* Returns the number of the last overwrite with this key, from 1, or 0. Few queues meet an edit,
 * so the index is made only when it is needed. */
static uint32_t last_with_key(ash_world *world, uint64_t key) {
    for (; world->queue.indexed_count < world->queue.overwrites.count;
         world->queue.indexed_count++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds pointers. */
        void *number = (void *)((uintptr_t)world->queue.indexed_count + 1);

        if (!ash__map_put(ash__allocator(world->store), &world->queue.last_overwrites,
                          world->queue.overwrites.items[world->queue.indexed_count].key, number)) {
            ash_require(world, ASH_NO_MEMORY);
            return 0;
        }
    }
    return (uint32_t)(uintptr_t)ash__map_get(&world->queue.last_overwrites, key);
}

static bool survives_reset(const ash__type *type) {
    return type->guarded || type->set.storage.local;
}

/* Returns the last that touches the entity's value, or NULL. */
static ash__overwrite *last_overwrite(ash_world *world, ash_entity entity, const ash__type *type) {
    uint32_t last = last_with_key(world, key_of(type->id, entity.bits));

    const uint32_t clear = last_with_key(world, key_of(ANY_OF_AN_ENTITY, entity.bits));
    last = ASH_MAX(last, clear);

    if (world->queue.reset_queued && !survives_reset(type)) {
        const uint32_t reset =
            last_with_key(world, key_of(ANY_OF_A_GROUP, ash_group_of(world, entity).bits));
        last = ASH_MAX(last, reset);
    }
    return last ? &world->queue.overwrites.items[last - 1] : NULL;
}

/* Whether a queued command will remove the value that the entity has. */
static bool is_doomed(ash_world *world, ash_entity entity, const ash__type *type) {
    const ash__overwrite *last = last_overwrite(world, entity, type);
    const ash__verb verb = last ? command_of(world, last)->verb : ASH__SET;
    return verb == ASH__REMOVE || verb == ASH__CLEAR;
}

/* Swaps the value in a queued set with the one in the world. */
static void change_places(ash__command *set, ash__location location) {
    ash__swap((unsigned char *)(set + 1), ash__cell(location.column, location.row),
              location.column->size);
    ash__stamp(location.storage, location.column, location.row);
}

/* Drops the set, so that the later write stays. */
static ash_status refuse_clash(const ash_world *world, ash__command *set) {
    const ash_entity entity = set->entity;
    set->entity = ASH_NO_ENTITY;

    return ash__mistake(world->store,
                        "%s of entity %lu:%lu was written after an ash_set that is queued and "
                        "would undo the write: use ash_edit in place of that ash_set",
                        set->component->name, (unsigned long)ash__index_of(entity),
                        (unsigned long)(entity.bits >> 32));
}

static ash_status refuse_edit_after_reset(const ash_world *world, const ash__type *type) {
    return ash__mistake(
        world->store, "%s is edited after a queued ash_group_reset that would undo it: use ash_set",
        type->component->name);
}

/* Lends the entity the value of the last queued set, unless the value was written since that was
 * queued. */
ash_status ash__prepare_edit(ash_world *world, ash_entity entity, ash__type *type) {
    const char *name = type->component->name;
    if (!type->set.storage.local) {
        ASH_TRY(ash__require_author(world, name));
    }

    ash__overwrite *last = last_overwrite(world, entity, type);
    ash__command *command = last ? command_of(world, last) : NULL;
    if (command && command->verb == ASH__RESET_GROUP) {
        return refuse_edit_after_reset(world, type);
    }
    if (!command || command->verb != ASH__SET || !command->entity.bits || last->lent) {
        return ASH_OK;
    }
    if (type->buffer) {
        return ash__mistake(world->store,
                            "%s is edited after a queued change that would replace the buffer: "
                            "replace its elements with ash_buffer_splice",
                            name);
    }

    const ash__location location = find_value(world, entity, type);
    if (location.column && fingerprint(location) != last->fingerprint) {
        return refuse_clash(world, command);
    }
    if (location.column) {
        change_places(command, location);
        last->lent = true;
    }
    return ASH_OK;
}

void ash__resolve_overwrites(ash_world *world) {
    /* Backwards, since a value may have been lent in place of one that was lent before. */
    for (uint32_t i = world->queue.overwrites.count; i-- > 0;) {
        const ash__overwrite *overwrite = &world->queue.overwrites.items[i];
        ash__command *set = command_of(world, overwrite);
        if (set->verb != ASH__SET) {
            continue;
        }

        ash__type *type = ash__type_of(world->store, set->component);
        const ash__location location = find_value(world, set->entity, type);
        if (location.column && overwrite->lent) {
            change_places(set, location);
        } else if (location.column && fingerprint(location) != overwrite->fingerprint &&
                   last_overwrite(world, set->entity, type) == overwrite) {
            (void)refuse_clash(world, set);
        }
    }

    for (; world->queue.indexed_count > 0; world->queue.indexed_count--) {
        ash__map_remove(&world->queue.last_overwrites,
                        world->queue.overwrites.items[world->queue.indexed_count - 1].key);
    }
    world->queue.overwrites.count = 0;
    world->queue.reset_queued = false;

    if (world->queue.last_changes.count > 0) {
        ash__map *changes = &world->queue.last_changes;
        memset(changes->slots, 0, changes->capacity * sizeof *changes->slots);
        changes->count = 0;
    }
    world->queue.indexed_bytes = world->queue.indexed_spawn_bytes = world->queue.staged_count = 0;
}

/* ---- Commands ---- */

static void *put_padded(ash_bytes *queue, const void *data, size_t size) {
    unsigned char *space = ash__put_space(queue, ash__padded(size));
    return space && data ? memcpy(space, data, size) : space;
}

/* Ends a command that was put piece by piece from `start`. One that did not fit is taken back, and
 * fails the tick. */
static ash_status finish_command(ash_world *world, size_t start, ash_status status) {
    ash_bytes *commands = &world->queue.commands;
    const uint64_t words = (commands->size - start) / 8;
    if (commands->failed || words > UINT32_MAX) {
        status = ASH_NO_MEMORY;
    }

    if (status == ASH_OK) {
        ((ash__command *)(void *)(commands->data + start))->words = (uint32_t)words;
        return ASH_OK;
    }

    commands->size = start;
    commands->failed = false;
    if (status == ASH_NO_MEMORY) {
        ash_require(world, ASH_NO_MEMORY);
    }
    return status;
}

static ash_status put_command(ash_world *world, ash__command command, const void *value) {
    const size_t start = world->queue.commands.size;
    put_padded(&world->queue.commands, &command, sizeof command);
    if (value) {
        put_padded(&world->queue.commands, value, command.component->size);
    }
    return finish_command(world, start, ASH_OK);
}

static ASH__RARE ash_status grow_and_put(ash_world *world, ash__verb verb, ash_entity entity,
                                         const ash_component *component, const void *value) {
    const ash__command command = {
        .verb = (uint8_t)verb, .flag = value != NULL, .entity = entity, .component = component};
    return put_command(world, command, value);
}

/* The quick form, for the commonest commands: a set, a removal or a despawn. */
static ASH__HOT ash_status put_change(ash_world *world, ash__verb verb, ash_entity entity,
                                      const ash_component *component, const void *value) {
    const uint32_t size = value ? component->size : 0;
    ash__command *command = ash__append_command(&world->queue, verb, entity, size);
    if (!command) {
        return grow_and_put(world, verb, entity, component, value);
    }

    command->flag = value != NULL;
    command->component = component;
    if (value) {
        ash__copy_cell(command + 1, value, size);
    }
    return ASH_OK;
}

/* Notes that the command at `start`, which is the last, will replace or remove values. */
static ASH__HOT ash_status note_overwrite(ash_world *world, size_t start, uint64_t key,
                                          uint64_t print) {
    const ash__overwrite overwrite = {key, start, print, false};
    return ash_list_push(ash__allocator(world->store), &world->queue.overwrites, overwrite)
               ? ASH_OK
               : finish_command(world, start, ASH_NO_MEMORY);
}

/* Whether a command may be about this entity: one that lives, or that this piece has spawned. */
static bool may_name(const ash_world *world, ash_entity entity) {
    return entity.bits & ASH__PROVISIONAL
               ? (entity.bits & ~ASH__PROVISIONAL) < world->queue.provisional_count
               : ash_alive(world, entity);
}

/* Returns the state that a command changes, or NULL if it changes none. */
static const char *state_changed_by(const ash__command *command) {
    switch ((ash__verb)command->verb) {
    case ASH__SET:
    case ASH__SET_STAGED:
    case ASH__SPLICE:
    case ASH__REMOVE:
        return command->component && !(command->component->flags & ASH_LOCAL)
                   ? command->component->name
                   : NULL;
    case ASH__SPAWN_ONE:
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
    case ASH__SET_ENABLED:
        return "which systems run";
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
    if (verb == ASH__EMIT || verb == ASH__SET_ENABLED || verb == ASH__SET_PARKED ||
        verb == ASH__DESTROY_GROUP) {
        return ASH_OK;
    }
    if (!may_name(world, command->entity) ||
        (verb == ASH__SET_PARENT && command->parent.bits && !may_name(world, command->parent))) {
        return ASH_STALE;
    }

    if (verb == ASH__SET || verb == ASH__REMOVE) {
        if (!command->component) {
            return ash__mistake(world->store, "the component is NULL");
        }
        return verb == ASH__SET
                   ? ash__check_set(world->store, command->entity, command->component)
                   : ash__check_change(world->store, command->entity, command->component);
    }
    return command->entity.bits == ASH_WORLD.bits ? ASH_INVALID : ASH_OK;
}

ash_status ash__queue(ash_world *world, ash__command command, const void *value) {
    const size_t start = world->queue.commands.size;
    ASH_TRY(check_command(world, &command));
    ASH_TRY(put_command(world, command, value));

    return command.verb == ASH__CLEAR
               ? note_overwrite(world, start, key_of(ANY_OF_AN_ENTITY, command.entity.bits), 0)
               : ASH_OK;
}

/* Whether the caller and the entity are sure to pass check_command. */
static ASH__HOT bool is_routine(const ash_world *world, ash_entity entity) {
    const uint32_t table = ash__record_table(ash__record_of(world->store, entity));
    return !ASH__UNLIKELY(table == ASH__DEAD_TABLE || table == ASH__WORLD_TABLE ||
                          (world->deferrals & ASH__PRESENTING));
}

ash_status ash__queue_despawn(ash_world *world, ash_entity entity) {
    return is_routine(world, entity)
               ? put_change(world, ASH__DESPAWN, entity, NULL, NULL)
               : ash__queue(world, (ash__command){.verb = ASH__DESPAWN, .entity = entity}, NULL);
}

/* For a set or a removal of a value that the entity has. */
static ASH__OUT_OF_LINE ash_status put_overwrite(ash_world *world, ash__verb verb,
                                                 ash_entity entity, ash__type *type,
                                                 const void *value) {
    /* Adding what is about to be removed is setting its default, which an edit may then change. */
    if (verb == ASH__SET && !value) {
        if (!is_doomed(world, entity, type)) {
            return put_change(world, verb, entity, type->component, NULL);
        }
        value = type->buffer ? NULL : type->initial;
    }

    const size_t start = world->queue.commands.size;
    ASH_TRY(put_change(world, verb, entity, type->component, value));

    const ash__location old = find_value(world, entity, type);
    return old.column && may_read(world, old)
               ? note_overwrite(world, start, key_of(type->id, entity.bits),
                                verb == ASH__SET ? fingerprint(old) : 0)
               : ASH_OK;
}

/* So that the next change is routine, and an edit can find this one. A faulty description is left
 * for the command to report. */
static ash_status register_early(ash_world *world, const ash_component *component) {
    if (world->is_piece || ash_register(world, component, NULL) != ASH_NO_MEMORY) {
        return ASH_OK;
    }

    ash_require(world, ASH_NO_MEMORY);
    return ASH_NO_MEMORY;
}

static ASH__OUT_OF_LINE ash_status check_and_put(ash_world *world, ash__verb verb,
                                                 ash_entity entity, const ash_component *component,
                                                 const void *value) {
    const ash__command command = {.verb = (uint8_t)verb, .entity = entity, .component = component};
    ASH_TRY(check_command(world, &command));
    ASH_TRY(register_early(world, component));

    ash__type *type = ash__type_of(world->store, component);
    const bool overwrites =
        find_value(world, entity, type).column &&
        (type->component == component || ash__same_layout(type->component, component));
    return overwrites ? put_overwrite(world, verb, entity, type, value)
                      : put_change(world, verb, entity, component, value);
}

static ASH__HOT ash_status queue_change(ash_world *world, ash__verb verb, ash_entity entity,
                                        const ash_component *component, const void *value) {
    ash__type *type = ash__type_at(world->store, component);
    if (ASH__UNLIKELY(!type || type->guarded || !is_routine(world, entity))) {
        return check_and_put(world, verb, entity, component, value);
    }

    return type->size > 0 && find_value(world, entity, type).column
               ? put_overwrite(world, verb, entity, type, value)
               : put_change(world, verb, entity, component, value);
}

ash_status ash__queue_set(ash_world *world, ash_entity entity, const ash_component *component,
                          const void *value) {
    return queue_change(world, ASH__SET, entity, component, value);
}

ash_status ash__queue_remove(ash_world *world, ash_entity entity, const ash_component *component) {
    return queue_change(world, ASH__REMOVE, entity, component, NULL);
}

/* Copies the desc and its values. The pointers in the copies are stale, and only say whether there
 * is data. */
static ash_status put_desc(ash_world *world, const ash_spawn_desc *desc, uint32_t count) {
    if (!ash__group_row_of(world->store, desc->group) ||
        desc->descriptor.bits > world->store->spawner.descriptors.count) {
        return ASH_STALE;
    }

    ash_spawn_desc counted = *desc;
    counted.count = count;
    counted.constant_arrays = false; /* The queue's copies are not. */
    put_padded(&world->queue.commands, &counted, sizeof counted);

    for (uint32_t i = 0; i < desc->values.count; i++) {
        const ash_value *value = &desc->values.items[i];
        if (!value->component) {
            return ash__mistake(world->store, "the component is NULL");
        }
        ASH_TRY(ash__check_change(world->store, ASH_NO_ENTITY, value->component));
        if (!ash__type_at(world->store, value->component)) {
            ASH_TRY(register_early(world, value->component));
        }
        if (value->data && value->count && value->count != count &&
            !(value->component->flags & ASH_BUFFER)) {
            return ASH_INVALID;
        }

        put_padded(&world->queue.commands, value, sizeof *value);
        put_padded(&world->queue.commands, value->data, ash__queued_size(value));
    }
    return ASH_OK;
}

/* Pieces run in any order, so they cannot take real handles. Theirs are made real in the order of
 * the pieces. */
static ash_status put_handles(ash_world *world, uint32_t count, ash_entity *out) {
    if (count > world->store->settings.max_entities) {
        return ASH_LIMIT;
    }

    ash_entity *handles = put_padded(&world->queue.commands, NULL, count * sizeof *handles);
    if (!handles) {
        return ASH_NO_MEMORY;
    }

    if (world->is_piece) {
        for (uint32_t i = 0; i < count; i++) {
            handles[i].bits = ASH__PROVISIONAL | world->queue.provisional_count++;
        }
    } else {
        ASH_TRY(ash__reserve_entities(world->store, count, handles));
    }

    if (out) {
        memcpy(out, handles, count * sizeof *handles);
    }
    return ASH_OK;
}

/* The handles come last, so that no handle is taken for a spawn that is refused. */
ash_status ash__queue_spawn(ash_world *world, const ash_spawn_desc *desc, uint32_t count,
                            ash_entity *entities) {
    const size_t start = world->queue.commands.size;
    const ash__command command = {.verb = ASH__SPAWN};
    ASH_TRY(check_role(world, &command));
    put_padded(&world->queue.commands, &command, sizeof command);

    const ash_status status = put_desc(world, desc, count);
    return finish_command(world, start,
                          status == ASH_OK ? put_handles(world, count, entities) : status);
}

ash_status ash__queue_reset(ash_world *world, ash_group group, const ash_spawn_desc *spawns,
                            uint32_t spawn_count) {
    const size_t start = world->queue.commands.size;
    const ash__command command = {.verb = ASH__RESET_GROUP, .group = group};
    ASH_TRY(check_role(world, &command));
    put_padded(&world->queue.commands, &command, sizeof command);

    ash_status status = ash__group_row_of(world->store, group) ? ASH_OK : ASH_STALE;
    for (uint32_t i = 0; status == ASH_OK && i < spawn_count; i++) {
        ash_spawn_desc desc = spawns[i];
        desc.group = group;
        status = put_desc(world, &desc, desc.count);
    }
    ASH_TRY(finish_command(world, start, status));

    world->queue.reset_queued = true;
    return spawn_count ? note_overwrite(world, start, key_of(ANY_OF_A_GROUP, group.bits), 0)
                       : ASH_OK;
}

/* ---- Staged values: writing to a component whose addition is still queued ---- */

/* Returns 0 for a command that neither adds a value, replaces it nor takes it away. */
static uint64_t key_changed_by(const ash_world *world, const ash__command *command) {
    const ash__verb verb = command->verb;
    if (verb == ASH__CLEAR) {
        return key_of(ANY_OF_AN_ENTITY, command->entity.bits);
    }
    if (verb == ASH__RESET_GROUP) {
        const bool has_spawns = (size_t)command->words * 8 > ash__padded(sizeof *command);
        return has_spawns ? key_of(ANY_OF_A_GROUP, command->group.bits) : 0;
    }

    const bool changes = verb == ASH__SET_STAGED || verb == ASH__REMOVE || verb == ASH__SET;
    const ash__type *type = changes ? ash__type_of(world->store, command->component) : NULL;
    const bool only_adds = verb == ASH__SET && !command->flag;
    return type ? key_of(type->id + (only_adds ? FIRST_ADDITION : 0), command->entity.bits) : 0;
}

static bool index_command(ash_world *world, uint64_t key, size_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds pointers. */
    void *place = (void *)((uintptr_t)offset + 1);
    return !key ||
           ash__map_put(ash__allocator(world->store), &world->queue.last_changes, key, place);
}

/* A spawn's handles are at the end of its command. */
static const ash_entity *spawned_by(const ash__command *command, uint32_t *count) {
    if (command->verb != ASH__SPAWN) {
        *count = command->verb == ASH__SPAWN_ONE;
        return &command->entity;
    }

    *count = ((const ash_spawn_desc *)(const void *)(command + 1))->count;
    return (const ash_entity *)(const void *)command + command->words - *count;
}

/* Only a system that edits what an entity lacks pays for the index. */
static bool index_changes(ash_world *world) {
    ash__command_queue *queue = &world->queue;

    while (queue->indexed_bytes < queue->commands.size) {
        const ash__command *command = (const void *)(queue->commands.data + queue->indexed_bytes);
        if (!index_command(world, key_changed_by(world, command), queue->indexed_bytes)) {
            return false;
        }
        queue->indexed_bytes += (size_t)command->words * 8;
    }
    return true;
}

/* And only one that edits an entity that it has spawned pays for this. */
static bool index_spawns(ash_world *world) {
    ash__command_queue *queue = &world->queue;

    while (queue->indexed_spawn_bytes < queue->commands.size) {
        const ash__command *command =
            (const void *)(queue->commands.data + queue->indexed_spawn_bytes);
        uint32_t count;
        const ash_entity *entities = spawned_by(command, &count);

        for (uint32_t i = 0; i < count; i++) {
            const uint64_t handle = entities[i].bits;
            if (!index_command(world, key_of(SPAWN_OF_AN_ENTITY, handle),
                               queue->indexed_spawn_bytes) ||
                !index_command(world, key_of(ROW_IN_A_SPAWN, handle), i)) {
                return false;
            }
        }
        queue->indexed_spawn_bytes += (size_t)command->words * 8;
    }
    return true;
}

/* Returns the offset of the last command about that, plus one, or 0. */
static uintptr_t place_of_topic(const ash_world *world, uint32_t topic, uint64_t handle) {
    return (uintptr_t)ash__map_get(&world->queue.last_changes, key_of(topic, handle));
}

/* Returns the place of the last command, but for resets, that decides the entity's value of the
 * type, or 0. */
static uintptr_t last_change(const ash_world *world, ash_entity entity, const ash__type *type) {
    const uintptr_t own = place_of_topic(world, type->id, entity.bits);
    const uintptr_t clear = place_of_topic(world, ANY_OF_AN_ENTITY, entity.bits);
    const uintptr_t spawn = place_of_topic(world, SPAWN_OF_AN_ENTITY, entity.bits);
    return ASH_MAX(ASH_MAX(own, clear), spawn);
}

static const void *value_in_shape(const ash__command *spawn, const ash__type *type) {
    const ash__shape *shape = spawn->shape;
    const unsigned char *given = (const void *)(spawn + 1);

    for (uint32_t i = 0; i < shape->part_count; i++) {
        if (shape->parts[i].type == type) {
            return i < shape->given_count ? given : shape->parts[i].fallback;
        }
        given += i < shape->given_count ? shape->parts[i].size : 0;
    }
    return NULL;
}

/* Moves `next` past a desc, and returns what that gives one of its rows. As in a plan, the last
 * value wins, and the descriptor's come first. */
static const void *value_in_desc(const ash_world *world, const unsigned char **next, size_t row,
                                 const ash__type *type) {
    const ash_spawn_desc *desc = (const void *)*next;
    const uint32_t number = desc->descriptor.bits;
    const ash__descriptor *base =
        number ? world->store->spawner.descriptors.items[number - 1].item : NULL;
    const void *found = NULL;

    for (uint32_t i = 0; base && i < base->info.values.count; i++) {
        if (base->parts[i].type == type) {
            found = base->parts[i].data ? base->parts[i].data : type->initial;
        }
    }

    *next += ash__padded(sizeof *desc);
    for (uint32_t i = 0; i < desc->values.count; i++) {
        const ash_value *value = (const void *)*next;
        const unsigned char *data = *next + ash__padded(sizeof *value);
        *next = data + ash__padded(ash__queued_size(value));

        if (ash__type_of(world->store, value->component) == type) {
            const size_t stride = value->count && !type->buffer ? type->size : 0;
            found = value->data ? data + row * stride : type->initial;
        }
    }
    return found;
}

static bool reset_writes(const ash_world *world, const ash__command *reset, const ash__type *type) {
    const unsigned char *next = (const void *)(reset + 1);
    const unsigned char *end = (const unsigned char *)reset + (size_t)reset->words * 8;

    while (next < end) {
        if (value_in_desc(world, &next, 0, type)) {
            return true;
        }
    }
    return false;
}

static const void *value_given_by(const ash_world *world, const ash__command *command,
                                  ash_entity entity, const ash__type *type) {
    const unsigned char *next = (const void *)(command + 1);
    const void *staged;

    switch (command->verb) {
    case ASH__SET:
        return next;
    case ASH__SET_STAGED:
        memcpy((void *)&staged, next, sizeof staged);
        return staged;
    case ASH__SPAWN_ONE:
        return value_in_shape(command, type);
    case ASH__SPAWN:
        return value_in_desc(world, &next, place_of_topic(world, ROW_IN_A_SPAWN, entity.bits) - 1,
                             type);
    default:
        return NULL;
    }
}

static const ash__command *command_at(const ash_world *world, uintptr_t place) {
    return (const void *)(world->queue.commands.data + place - 1);
}

const void *ash__queued_value(ash_world *world, ash_entity entity, const ash__type *type) {
    const uint32_t table = ash__record_table(ash__record_of(world->store, entity));
    const bool is_new = table == ASH__UNPLACED_TABLE;
    if (table == ASH__DEAD_TABLE) {
        return NULL;
    }
    if (!index_changes(world) || (is_new && !index_spawns(world))) {
        ash_require(world, ASH_NO_MEMORY);
        return NULL;
    }

    uintptr_t last = last_change(world, entity, type);
    const uintptr_t reset =
        world->queue.reset_queued && !is_new && !survives_reset(type)
            ? place_of_topic(world, ANY_OF_A_GROUP, ash_group_of(world, entity).bits)
            : 0;
    if (reset > last && reset_writes(world, command_at(world, reset), type)) {
        (void)refuse_edit_after_reset(world, type);
        return NULL;
    }

    /* Of what it does not write, a reset takes away only the sparse components. */
    last = type->sparse ? ASH_MAX(last, reset) : last;

    const void *value = last ? value_given_by(world, command_at(world, last), entity, type) : NULL;
    return !value && place_of_topic(world, FIRST_ADDITION + type->id, entity.bits) > last
               ? type->initial
               : value;
}

static void *obtain_staged(ash_world *world, const ash_component *component) {
    const ash_allocator *allocator = ash__allocator(world->store);
    ash__command_queue *queue = &world->queue;
    if (queue->staged_count == queue->staged.count &&
        !ash_list_push(allocator, &queue->staged, (ash__staged){NULL, 0, 1})) {
        return NULL;
    }

    ash__staged *staged = &queue->staged.items[queue->staged_count];
    if (staged->size < component->size || staged->align < component->align) {
        ash__staged larger = {NULL, ASH_MAX(staged->size, component->size),
                              ASH_MAX(staged->align, component->align)};
        if (!(larger.value = ash__obtain_aligned(allocator, larger.size, larger.align))) {
            return NULL;
        }
        ash__release_aligned(allocator, staged->value, staged->size, staged->align);
        *staged = larger;
    }

    queue->staged_count++;
    return staged->value;
}

void *ash__queue_staged(ash_world *world, ash_entity entity, const ash__type *type,
                        const void *queued) {
    const uintptr_t last = place_of_topic(world, type->id, entity.bits);
    if (last && command_at(world, last)->verb == ASH__SET_STAGED &&
        value_given_by(world, command_at(world, last), entity, type) == queued) {
        return (void *)queued;
    }

    void *value = obtain_staged(world, type->component);
    if (!value) {
        ash_require(world, ASH_NO_MEMORY);
        return NULL;
    }
    memcpy(value, queued, type->size);

    const size_t start = world->queue.commands.size;
    const ash__command command = {
        .verb = ASH__SET_STAGED, .entity = entity, .component = type->component};
    put_padded(&world->queue.commands, &command, sizeof command);
    put_padded(&world->queue.commands, (const void *)&value, sizeof value);
    return finish_command(world, start, ASH_OK) == ASH_OK ? value : NULL;
}

ash_status ash__queue_splice(ash_world *world, ash_entity entity, const ash_component *component,
                             ash__splice splice, const void *elements) {
    const size_t start = world->queue.commands.size;
    const ash__command command = {
        .verb = ASH__SPLICE, .flag = elements != NULL, .entity = entity, .component = component};
    if (splice.added > ASH_MAX_BUFFER_LENGTH) {
        return ASH_LIMIT;
    }

    const uint64_t size = elements ? (uint64_t)splice.added * component->size : 0;
    put_padded(&world->queue.commands, &command, sizeof command);
    put_padded(&world->queue.commands, &splice, sizeof splice);
    put_padded(&world->queue.commands, elements, (size_t)ASH_MIN(size, SIZE_MAX - 8));
    return finish_command(world, start, ASH_OK);
}

/* ---- The queue as a whole ---- */

void ash__queue_release(ash_world *world) {
    for (uint32_t i = 0; i < world->queue.staged.count; i++) {
        const ash__staged *staged = &world->queue.staged.items[i];
        ash__release_aligned(ash__allocator(world->store), staged->value, staged->size,
                             staged->align);
    }

    ash_list_release(ash__allocator(world->store), &world->queue.staged);
    ash__map_release(ash__allocator(world->store), &world->queue.last_changes);
    ash_bytes_release(&world->queue.commands);
    ash_list_release(ash__allocator(world->store), &world->queue.overwrites);
    ash__map_release(ash__allocator(world->store), &world->queue.last_overwrites);
}

bool ash_deferred(const ash_world *world) {
    return (world->deferrals & ~(uint32_t)ASH__PRESENTING) != 0;
}

void ash_defer(ash_world *world) {
    world->deferrals++;
}
