/* corrections.c: keeps a copy of the predicted state across a replay, to compare with the result.
 * Both are quantised with exact floats, so equal values have equal bytes. Nothing is put into words
 * until they differ. */
#include "net/client/state.h"

#include <stdio.h>

#define ABSENT UINT32_MAX

/* One component of one entity. With no `info`, it stands for the entity and its active bits. */
typedef struct ash__predicted_part {
    ash_entity entity;
    const ash__replicated_type *info;
    uint32_t count;    /* Of its elements, or ABSENT. */
    uint32_t offset;   /* Of those in `values`. */
    uint64_t activity; /* A hash of the active bits, or 0 if they are not predicted. */
    bool alive;
    bool active;
} part;

/* ---- Before the replay ---- */

static const unsigned char *elements_of(const ash__schema *schema, const part *kept,
                                        uint32_t *count) {
    *count = ABSENT;
    return ash_has_id(schema->world, kept->entity, kept->info->component)
               ? ash__replicated_values(schema, kept->info, kept->entity, count)
               : NULL;
}

static const unsigned char *quantised(const ash__schema *schema, const ash_component *type,
                                      const unsigned char *elements, size_t index) {
    memset(schema->scratch, 0, type->size);
    ash__quantise(type, elements + index * type->size, true, (ash__entity_map){0}, schema->scratch);
    return schema->scratch;
}

static bool keep_component(ash_client *client, ash_entity entity,
                           const ash__replicated_type *info) {
    const ash__schema *schema = &client->schema;
    ash__corrections *self = &client->corrections;
    const uint32_t size = info->component->size;
    part kept = {.entity = entity, .info = info, .offset = self->values.count};
    const unsigned char *elements = elements_of(schema, &kept, &kept.count);

    for (uint32_t i = 0; elements && i < kept.count; i++) {
        if (!ash_list_reserve(schema->allocator, &self->values,
                              (size_t)self->values.count + size)) {
            return false;
        }
        memcpy(self->values.items + self->values.count,
               quantised(schema, info->component, elements, i), size);
        self->values.count += size;
    }
    return ash_list_push(schema->allocator, &self->parts, kept);
}

static bool keep_entity(ash_client *client, ash_entity entity) {
    const ash__schema *schema = &client->schema;
    const part whole = {
        .entity = entity,
        .activity =
            client->divergence.predicts_active_bits ? ash__activity_hash(schema, entity, 1) : 0,
        .alive = ash_alive(schema->world, entity),
        .active = ash_active(schema->world, entity),
    };
    bool fits = ash_list_push(schema->allocator, &client->corrections.parts, whole);

    for (uint32_t i = 0; fits && i < schema->types.count; i++) {
        const ash__replicated_type *info = &schema->types.items[i];
        fits = !info->is_predicted || keep_component(client, entity, info);
    }
    return fits;
}

ash_status ash__corrections_keep(ash_client *client, ash_error *err) {
    client->corrections.parts.count = client->corrections.values.count = 0;

    for (const ash__ghost *ghost = client->divergence.dirty; ghost; ghost = ghost->next_dirty) {
        if (ash__needs_rollback(ghost) && !keep_entity(client, ghost->local)) {
            return ash_no_memory(err);
        }
    }
    return ASH_OK;
}

/* ---- After it ---- */

static bool describe(ash_difference *found, const char *component, const char *first,
                     const char *second) {
    *found = (ash_difference){0};
    (void)snprintf(found->component, sizeof found->component, "%s", component);
    (void)snprintf(found->first, sizeof found->first, "%s", first);
    (void)snprintf(found->second, sizeof found->second, "%s", second);
    return true;
}

/* An entity that the client despawned has come back under another handle. */
static bool entity_differs(const ash__schema *schema, const part *kept, ash_difference *found) {
    if (!kept->alive || !ash_alive(schema->world, kept->entity)) {
        return kept->alive ? describe(found, "(entity)", "alive", "dead")
                           : describe(found, "(entity)", "dead", "alive");
    }
    if (kept->activity == 0 || kept->activity == ash__activity_hash(schema, kept->entity, 1)) {
        return false;
    }
    if (kept->active == ash_active(schema->world, kept->entity)) {
        return describe(found, "(group)", "some active members", "others");
    }
    return kept->active ? describe(found, "(active)", "active", "inactive")
                        : describe(found, "(active)", "inactive", "active");
}

static bool component_differs(const ash_client *client, const part *kept, ash_difference *found) {
    const ash_component *type = kept->info->component;
    uint32_t count;
    const unsigned char *elements = elements_of(&client->schema, kept, &count);
    if ((count == ABSENT) != (kept->count == ABSENT)) {
        return count == ABSENT ? describe(found, type->name, "present", "absent")
                               : describe(found, type->name, "absent", "present");
    }

    for (uint32_t i = 0; elements && i < ASH_MIN(count, kept->count); i++) {
        const unsigned char *before =
            client->corrections.values.items + kept->offset + (size_t)i * type->size;
        const unsigned char *after = quantised(&client->schema, type, elements, i);

        if (memcmp(before, after, type->size) != 0) {
            describe(found, type->name, "", "");
            (void)ash__diff_values(type, before, after, kept->info->is_buffer ? i : ABSENT, found);
            return true;
        }
    }

    if (count != kept->count) {
        describe(found, type->name, "", "");
        (void)snprintf(found->field, sizeof found->field, "(length)");
        (void)snprintf(found->first, sizeof found->first, "%lu", (unsigned long)kept->count);
        (void)snprintf(found->second, sizeof found->second, "%lu", (unsigned long)count);
    }
    return count != kept->count;
}

void ash__corrections_count(ash_client *client) {
    ash_difference *found = &client->last_correction;

    for (uint32_t i = 0; i < client->corrections.parts.count; i++) {
        const part *kept = &client->corrections.parts.items[i];
        if (kept->info ? component_differs(client, kept, found)
                       : entity_differs(&client->schema, kept, found)) {
            found->tick = ash_tick(client->schema.world);
            found->entity = kept->entity;
            client->info.corrections++;
            return;
        }
    }
}

ash_status ash_client_last_correction(const ash_client *client, ash_difference *difference,
                                      ash_error *err) {
    if (difference) {
        *difference = client->last_correction;
    }
    return client->info.corrections == 0
               ? ASH_OK
               : ash__fail_with_difference(&client->last_correction, "the prediction differs", err);
}
