/* input.c: the input records of the next tick. They are not state: a tick uses them up. */
#include "store.h"

ASH_COMPONENT(ash_patch, 0, ASH_FIELD(ash_patch, entity), ASH_FIELD(ash_patch, component),
              ASH_FIELD(ash_patch, field), ASH_FIELD(ash_patch, element),
              ASH_FIELD(ash_patch, offset), ASH_FIELD(ash_patch, size),
              ASH_FIELD(ash_patch, bytes));

ash_status ash_submit_id(ash_world *world, uint32_t player, const ash_component *type,
                         const void *value) {
    ash__store *store = world->store;
    if (store->ticking) {
        return ash__mistake(store, "%s is submitted during a tick", type->name);
    }

    ash__type *known;
    ASH_TRY(ash__type_for(store, type, &known));
    if (type->align > ASH__CACHE_LINE) {
        return ash__mistake(store, "%s is aligned to more than the 64 bytes that an input may be",
                            type->name);
    }
    if (!ash_list_reserve(ash__allocator(store), &store->inputs, store->inputs.count + 1)) {
        return ASH_NO_MEMORY;
    }

    ash_bytes *values = &store->input_values;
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
    store->inputs.items[store->inputs.count++] = (ash_input){known->component, copy, player};

    /* The values moved if their block grew. */
    const unsigned char *next = values->data;
    for (uint32_t i = 0; values->capacity != old_capacity && i < store->inputs.count; i++) {
        store->inputs.items[i].value = next;
        next += ash__value_room(store->inputs.items[i].type);
    }
    return ASH_OK;
}

const ash_input *ash_next_input(const ash_world *world, const ash_component *type,
                                const ash_input *previous) {
    const ash__store *store = world->store;
    const ash__type *known = type ? ash__type_of(store, type) : NULL;
    if (store->inputs.count == 0 || (type && !known)) {
        return NULL;
    }

    const ash_input *end = store->inputs.items + store->inputs.count;
    for (const ash_input *input = previous ? previous + 1 : store->inputs.items; input < end;
         input++) {
        if (!known || input->type == known->component) {
            return input;
        }
    }
    return NULL;
}

void ash__drop_inputs(ash__store *store) {
    store->inputs.count = 0;
    store->input_values.size = 0;
}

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

void ash__apply_patches(ash__store *store) {
    ASH_EACH_INPUT(&store->main, ash_patch, input) {
        apply_patch(&store->main, *(const ash_patch *)input->value);
    }
}
