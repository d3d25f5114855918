/* overwrite.c: keeping a queued change from undoing a later one that acts at once.
 *
 * An edit after a queued ash_set is given that set's value to work on: the queued value and the
 * world's change places, and change back before the queue is applied. So listeners and host objects
 * see the set as it was queued, with the edit in it. Where no call comes between, as with a write
 * through a pointer that was taken earlier, a fingerprint shows the clash, and it is a mistake. */
#include "store.h"

/* What a key is about, above the ids of components. */
enum { ANY_OF_AN_ENTITY = 1 << 16, ANY_OF_A_GROUP };

static uint64_t key_of(uint32_t topic, uint64_t handle) {
    return ((uint64_t)topic + 1) << 32 | (uint32_t)handle;
}

static ash__command *command_of(const ash_world *world, const ash__overwrite *overwrite) {
    return (ash__command *)(void *)(world->commands.data + overwrite->command);
}

/* Has a column only if the entity has a value of the type that this handle may look at. */
static ASH__HOT ash__spot find_value(const ash_world *world, ash_entity entity, ash__type *type) {
    const ash__spot none = {NULL, NULL, 0};
    const ash__spot spot = type ? ash__locate(world->store, entity, type) : none;
    return spot.sheet ? spot : none;
}

/* Other threads may be writing all but the rows that a piece is walking. */
static bool may_read(const ash_world *world, ash__spot spot) {
    if (!world->is_piece) {
        return true;
    }

    const ash__stretch *own = &world->store->stretches.items[world->stretches.first];
    return spot.sheet == &own->table->sheet && spot.row >= own->rows.first &&
           spot.row < own->rows.end;
}

static ASH__HOT uint64_t fingerprint(ash__spot spot) {
    const ash__type *type = spot.column->type;
    const void *cell = ash__cell(spot.column, spot.row);

    if (type->buffer) {
        const ash__span *span = cell;
        return ash__hash_values(span->count, type, ash__span_elements(type, span), span->count);
    }

    /* Padding may change with no write to the value. A local component has no fields to go by. */
    if (!type->packed && !type->only_floats && !spot.sheet->local) {
        return ash__hash_values(0, type, cell, 1);
    }
    if (type->size > sizeof(uint64_t)) {
        return ash__hash_bytes(0, cell, type->size);
    }

    uint64_t bytes = 0;
    ash__copy_cell(&bytes, cell, type->size);
    return bytes;
}

/* ---- Finding the last. Few queues meet an edit, so the index is made only when it is needed. ----
 */

/* Returns the number of the last overwrite with this key, from 1, or 0. */
static uint32_t last_with_key(ash_world *world, uint64_t key) {
    for (; world->indexed_count < world->overwrites.count; world->indexed_count++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds pointers. */
        void *number = (void *)((uintptr_t)world->indexed_count + 1);

        if (!ash__map_put(ash__allocator(world->store), &world->last_overwrites,
                          world->overwrites.items[world->indexed_count].key, number)) {
            ash_fail_tick(world, &(ash_error){ASH_NO_MEMORY, "out of memory"});
            return 0;
        }
    }
    return (uint32_t)(uintptr_t)ash__map_get(&world->last_overwrites, key);
}

/* Returns the last that touches the entity's value, or NULL. */
static ash__overwrite *last_overwrite(ash_world *world, ash_entity entity, const ash__type *type) {
    uint32_t last = last_with_key(world, key_of(type->id, entity.bits));

    const uint32_t clear = last_with_key(world, key_of(ANY_OF_AN_ENTITY, entity.bits));
    last = ASH_MAX(last, clear);

    if (world->reset_queued && !type->guarded && !type->set.sheet.local) {
        const uint32_t reset =
            last_with_key(world, key_of(ANY_OF_A_GROUP, ash_group_of(world, entity).bits));
        last = ASH_MAX(last, reset);
    }
    return last ? &world->overwrites.items[last - 1] : NULL;
}

const ash__type *ash__doomed_type(ash_world *world, ash_entity entity,
                                  const ash_component *component) {
    ash__type *type = ash__type_of(world->store, component);
    if (!find_value(world, entity, type).column) {
        return NULL;
    }

    const ash__overwrite *last = last_overwrite(world, entity, type);
    const ash__verb verb = last ? command_of(world, last)->verb : ASH__SET;
    return verb == ASH__REMOVE || verb == ASH__CLEAR ? type : NULL;
}

/* ---- Queueing ---- */

/* Returns 0 for a set or a removal that touches no value. */
static uint64_t study_change(ash_world *world, const ash__command *command, uint64_t *print) {
    ash__type *type = ash__type_of(world->store, command->component);
    const ash__spot spot = find_value(world, command->entity, type);
    if (!type || !spot.column || !may_read(world, spot)) {
        return 0;
    }

    if (command->verb == ASH__SET) {
        if (!command->number && !ash__doomed_type(world, command->entity, command->component)) {
            return 0;
        }
        *print = fingerprint(spot);
    }
    return key_of(type->id, command->entity.bits);
}

bool ash__note_overwrite(ash_world *world, size_t command) {
    ash__overwrite overwrite = {.command = command};
    const ash__command *queued = command_of(world, &overwrite);

    if (queued->verb == ASH__SET || queued->verb == ASH__REMOVE) {
        overwrite.key =
            queued->component->size ? study_change(world, queued, &overwrite.fingerprint) : 0;
    } else if (queued->verb == ASH__CLEAR) {
        overwrite.key = key_of(ANY_OF_AN_ENTITY, queued->entity.bits);
    } else if (queued->verb == ASH__RESET_GROUP) {
        world->reset_queued = true;
        overwrite.key = queued->number ? key_of(ANY_OF_A_GROUP, queued->group.bits) : 0;
    }
    return overwrite.key == 0 ||
           ash_list_push(ash__allocator(world->store), &world->overwrites, overwrite);
}

/* ---- Editing and applying ---- */

static void change_places(ash__command *set, ash__spot spot) {
    unsigned char *queued = (unsigned char *)set + ash__padded(sizeof *set);
    ash__swap(queued, ash__cell(spot.column, spot.row), spot.column->size);
    ash__stamp(spot.sheet, spot.column, spot.row);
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

ash_status ash__prepare_edit(ash_world *world, ash_entity entity, ash__type *type) {
    const char *name = type->component->name;
    if (!type->set.sheet.local) {
        ASH_TRY(ash__require_author(world, name));
    }

    ash__overwrite *last = last_overwrite(world, entity, type);
    ash__command *command = last ? command_of(world, last) : NULL;
    if (command && command->verb == ASH__RESET_GROUP) {
        return ash__mistake(
            world->store,
            "%s is edited after a queued ash_group_reset that would undo it: use ash_set", name);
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

    const ash__spot spot = find_value(world, entity, type);
    if (spot.column && fingerprint(spot) != last->fingerprint) {
        return refuse_clash(world, command);
    }
    if (spot.column) {
        change_places(command, spot);
        last->lent = true;
    }
    return ASH_OK;
}

void ash__settle_overwrites(ash_world *world) {
    /* Backwards, since a value may have been lent in place of one that was lent before. */
    for (uint32_t i = world->overwrites.count; i-- > 0;) {
        const ash__overwrite *overwrite = &world->overwrites.items[i];
        ash__command *set = command_of(world, overwrite);
        ash__type *type = set->verb == ASH__SET ? ash__type_of(world->store, set->component) : NULL;
        const ash__spot spot = find_value(world, set->entity, type);

        if (spot.column && overwrite->lent) {
            change_places(set, spot);
        } else if (spot.column && fingerprint(spot) != overwrite->fingerprint &&
                   last_overwrite(world, set->entity, type) == overwrite) {
            (void)refuse_clash(world, set);
        }
    }

    for (; world->indexed_count > 0; world->indexed_count--) {
        ash__map_remove(&world->last_overwrites,
                        world->overwrites.items[world->indexed_count - 1].key);
    }
    world->overwrites.count = 0;
    world->reset_queued = false;
}
