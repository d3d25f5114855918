/* resources.c: the undo log of the resources that a scene sets, which is state on its entity.
 *
 * Scenes unload in any order. Those that set one resource are ranked by when they loaded, and one
 * that unloads below another hands its note up and leaves the resource alone. So the value from
 * before all of them comes back when the last has gone. */
#include "sim/rules/scene/resources.h"

unsigned char *ash__edit_elements(ash_world *world, ash_entity entity,
                                  const ash_component *component, uint32_t *count) {
    if (component->flags & ASH_BUFFER) {
        return ash_buffer_edit_id(world, entity, component, count);
    }

    unsigned char *value = component->size > 0 ? ash_edit_id(world, entity, component) : NULL;
    *count = value != NULL;
    return value;
}

static const unsigned char *get_elements(const ash_world *world, ash_entity entity,
                                         const ash_component *component, uint32_t *count) {
    if (component->flags & ASH_BUFFER) {
        return ash_buffer_get_id(world, entity, component, count);
    }

    const unsigned char *value = component->size > 0 ? ash_get_id(world, entity, component) : NULL;
    *count = value != NULL;
    return value;
}

/* Gives the world a resource with these elements; with none, a value that is there stays. */
static ash_status put_resource(ash_world *world, const ash_component *component,
                               const void *elements, uint32_t count) {
    if (!(component->flags & ASH_BUFFER)) {
        return ash_set_id(world, ASH_WORLD, component, component->size > 0 ? elements : NULL);
    }

    ASH_TRY(ash_set_id(world, ASH_WORLD, component, NULL));
    return ash_buffer_splice_id(world, ASH_WORLD, component, 0, UINT32_MAX, elements, count);
}

/* ---- What resources held before ---- */

static uint32_t packed_size(const ash_component *component) {
    uint32_t size = 0;
    for (uint32_t i = 0; i < component->field_count; i++) {
        size += component->fields[i].size;
    }
    return size;
}

/* Copies only what is state: no padding, and nothing after a text's end. */
static void pack_fields(const ash_component *component, const unsigned char *value,
                        ash_bytes *packed) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];
        unsigned char *out = ash__put_space(packed, field->size);

        if (out && field->type == ASH_TEXT) {
            (void)strncpy((char *)out, (const char *)value + field->offset, field->size);
        } else if (out) {
            memcpy(out, value + field->offset, field->size);
        }
    }
}

/* Packed bytes keep no asset alive, so the scene names those too. */
static ash_status keep_assets(ash_world *world, ash_entity scene, const ash_component *component,
                              const unsigned char *value) {
    for (uint32_t i = 0; i < component->field_count; i++) {
        const ash_field *field = &component->fields[i];

        for (uint32_t k = 0; field->type == ASH_ASSET && k < ash_field_length(field); k++) {
            const ash_scene_asset kept = {.asset.bits = ash_field_bits(field, value, k)};
            ASH_TRY(ash_buffer_push(world, scene, ash_scene_asset, kept));
        }
    }
    return ASH_OK;
}

/* `component` is flat, so that the fields of nested structs are packed too. */
static ash_status remember_resource(ash_world *world, ash_entity scene,
                                    const ash_component *component, ash_bytes *packed) {
    ash__scene_resource note = {.existed = ash_has_id(world, ASH_WORLD, component)};
    memcpy(note.component, component->name, strlen(component->name));
    (void)ash_buffer_get(world, scene, ash__scene_byte, &note.first);

    const unsigned char *elements = get_elements(world, ASH_WORLD, component, &note.count);
    for (uint32_t i = 0; i < note.count; i++) {
        pack_fields(component, elements + (size_t)i * component->size, packed);
        ASH_TRY(keep_assets(world, scene, component, elements + (size_t)i * component->size));
    }
    if (packed->failed || packed->size > ASH_MAX_BUFFER_LENGTH) {
        return packed->failed ? ASH_NO_MEMORY : ASH_LIMIT;
    }

    note.size = (uint32_t)packed->size;
    ASH_TRY(ash_buffer_splice_id(world, scene, ASH_ID(ash__scene_byte), note.first, 0, packed->data,
                                 note.size));
    return ash_buffer_push(world, scene, ash__scene_resource, note);
}

/* A resource that has gone from the game since a save, or has changed its size, is left alone. */
static ash_status restore_resource(ash_world *world, ash_entity scene, ash__scene_resource note) {
    note.component[ASH_MAX_NAME] = '\0';
    const ash_component *component =
        ash_component_flat(world, ash_component_find(world, note.component, NULL));
    uint32_t size;
    const unsigned char *packed = ash_buffer_get_id(world, scene, ASH_ID(ash__scene_byte), &size);

    if (!component || !(component->flags & (ASH_RESOURCE | ASH_RULE)) ||
        note.size != (uint64_t)note.count * packed_size(component) ||
        (uint64_t)note.first + note.size > size) {
        return ASH_OK;
    }
    if (!note.existed) {
        return ash_remove_id(world, ASH_WORLD, component);
    }
    ASH_TRY(put_resource(world, component, NULL, note.count));

    uint32_t count;
    unsigned char *elements = ash__edit_elements(world, ASH_WORLD, component, &count);
    for (uint32_t i = 0, at = note.first; i < ASH_MIN(count, note.count); i++) {
        for (uint32_t k = 0; k < component->field_count; k++) {
            const ash_field *field = &component->fields[k];
            memcpy(elements + (size_t)i * component->size + field->offset, packed + at,
                   field->size);
            at += field->size;
        }
    }
    return ASH_OK;
}

/* ---- Resources that several scenes have set ---- */

static uint32_t rank_of(const ash_world *world, ash_entity scene) {
    const ash__scene_rank *rank = ash_get(world, scene, ash__scene_rank);
    return rank ? rank->rank : 0;
}

/* Returns the index of the scene's note of the resource, or UINT32_MAX. */
static uint32_t find_note(const ash_world *world, ash_entity scene, const char *component) {
    uint32_t count;
    const ash__scene_resource *notes = ash_buffer_get(world, scene, ash__scene_resource, &count);

    /* With no match, `count` wraps round to UINT32_MAX. */
    while (count-- > 0 && strncmp(notes[count].component, component, ASH_MAX_NAME) != 0) {
    }
    return count;
}

/* Returns the other scene that set the resource with the lowest rank from `least` up, or null. */
static ash_entity next_to_set(ash_world *world, ash_entity scene, const char *component,
                              uint64_t least) {
    ash_entity next = ASH_NO_ENTITY;

    for (ash_iter it = ash_iterate(world, ash__scene_setup_of(world)->scenes); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const ash_entity other = it.entities[row];
            const uint32_t rank = rank_of(world, other);

            if (other.bits != scene.bits && rank >= least &&
                (!next.bits || rank < rank_of(world, next)) &&
                find_note(world, other, component) != UINT32_MAX) {
                next = other;
            }
        }
    }
    return next;
}

/* Row order cannot say which scene came later, so the rank is stored. A scene that shares no
 * resource gets none. */
static ash_status rank_above_others(ash_world *world, ash_entity scene, const char *component) {
    for (ash_entity other;
         (other = next_to_set(world, scene, component, rank_of(world, scene))).bits;) {
        if (rank_of(world, other) == UINT32_MAX) {
            return ASH_LIMIT;
        }
        ASH_TRY(ash_set(world, scene, ash__scene_rank, {rank_of(world, other) + 1}));
    }
    return ASH_OK;
}

/* Passes on the assets that keep_assets named. */
static ash_status share_kept_assets(ash_world *world, ash_entity scene, ash_entity later) {
    uint32_t count;
    (void)ash_buffer_get(world, scene, ash_scene_asset, &count);

    for (uint32_t i = 0; i < count; i++) {
        const ash_scene_asset kept = ash_buffer_get(world, scene, ash_scene_asset, NULL)[i];
        if (!kept.name[0] && kept.asset.bits) {
            ASH_TRY(ash_buffer_push(world, later, ash_scene_asset, kept));
        }
    }
    return ASH_OK;
}

/* Leaves the resource as a later scene has it, and has that one give back what this one found. */
static ash_status hand_over(ash_world *world, ash_entity scene, ash__scene_resource note,
                            ash_entity later) {
    const uint32_t first = note.first;
    uint32_t size;
    (void)ash_buffer_get(world, scene, ash__scene_byte, &size);

    /* A note may come from a save, so its range is checked. */
    if ((uint64_t)first + note.size > size) {
        return ASH_OK;
    }

    ASH_TRY(share_kept_assets(world, scene, later));
    (void)ash_buffer_get(world, later, ash__scene_byte, &note.first);
    ASH_TRY(ash_buffer_splice(world, later, ash__scene_byte, note.first, 0, NULL, note.size));
    if (note.size > 0) {
        ash__scene_byte *bytes = ash_buffer_edit(world, later, ash__scene_byte, NULL);
        memcpy(bytes + note.first, ash_buffer_get(world, scene, ash__scene_byte, NULL) + first,
               note.size);
    }
    return ash_buffer_splice(world, later, ash__scene_resource,
                             find_note(world, later, note.component), 1, &note, 1);
}

/* ---- Setting and restoring ---- */

/* The old value is noted before the new one is set, so a failure at any step can be undone. */
ash_status ash__scene_set_resource(const ash__scene_plan *plan, ash_entity scene,
                                   const ash__scene_value *value) {
    ash_world *world = plan->world;
    ASH_TRY(rank_above_others(world, scene, value->component->name));

    ash_bytes packed = {.allocator = plan->allocator};
    const ash_status status =
        remember_resource(world, scene, ash_component_flat(world, value->component), &packed);
    ash_bytes_release(&packed);
    ASH_TRY(status);

    return put_resource(world, value->component, plan->data.data + value->offset, value->count);
}

/* The buffer is fetched afresh for each note, since restoring one changes the world. */
ash_status ash__scene_restore_resources(ash_world *world, ash_entity scene) {
    uint32_t count;
    (void)ash_buffer_get(world, scene, ash__scene_resource, &count);

    while (count-- > 0) {
        const ash__scene_resource note =
            ash_buffer_get(world, scene, ash__scene_resource, NULL)[count];
        const ash_entity later =
            next_to_set(world, scene, note.component, rank_of(world, scene) + UINT64_C(1));
        const ash_status status = later.bits ? hand_over(world, scene, note, later)
                                             : restore_resource(world, scene, note);
        if (status != ASH_OK && status != ASH_FROZEN) {
            return status;
        }
    }
    return ASH_OK;
}
