/* interpolation.c: keeps the last few values of a component, to draw it between two of them. The
 * world always has the newest, so none of this is state. */
#include "net/client_private.h"

enum { SAMPLES = 8, HISTORY_ALIGN = 64, VALUES_AT = 128 };

/* The values follow, at VALUES_AT. */
typedef struct ash__history {
    double ticks[SAMPLES];
    uint64_t count; /* Ever added. Sample n is at n % SAMPLES. */
} history;

static unsigned char *value_at(const history *kept, const ash_component *type, uint64_t sample) {
    return (unsigned char *)kept + VALUES_AT + (size_t)(sample % SAMPLES) * type->size;
}

static size_t history_size(const ash_component *type) {
    return VALUES_AT + (size_t)SAMPLES * type->size;
}

static const ash_interpolated *find_interpolated(const ash_client *client, uint32_t kind) {
    for (uint32_t i = 0; i < ASH_MAX_INTERPOLATED && client->interpolated[i].component; i++) {
        if (client->interpolated_kinds[i] == kind) {
            return &client->interpolated[i];
        }
    }
    return NULL;
}

void ash__history_clear(ash__part *part) {
    if (part->history) {
        part->history->count = 0;
    }
}

void ash__history_release(const ash__schema *schema, ash__part *part) {
    ash__release_aligned(schema->allocator, part->history,
                         history_size(schema->kinds.items[part->kind].component), HISTORY_ALIGN);
}

ash_status ash__history_add(ash_client *client, const ash__copy *copy, ash__part *part,
                            uint64_t tick, ash_error *err) {
    const ash_interpolated *chosen = find_interpolated(client, part->kind);
    if (!chosen || !part->present || copy->record.born == client->replica.messages) {
        ash__history_clear(part);
    }
    if (!chosen || !part->present) {
        return ASH_OK;
    }

    const ash_component *type = chosen->component;
    if (!part->history) {
        part->history =
            ash__obtain_aligned(client->schema.allocator, history_size(type), HISTORY_ALIGN);
        if (!part->history) {
            return ash__no_memory(err);
        }
        part->history->count = 0;
    }

    /* If the last value is on show already, the move starts from now, and not from long ago. */
    history *kept = part->history;
    if (kept->count > 0) {
        double *last = &kept->ticks[(kept->count - 1) % SAMPLES];
        *last = ASH__MAX(*last, ASH__MIN(client->clock.shown_tick, (double)tick));
    }

    kept->ticks[kept->count % SAMPLES] = (double)tick;
    memcpy(value_at(kept, type, kept->count++), ash_get_id(client->schema.world, copy->local, type),
           type->size);
    return ASH_OK;
}

static void blend_field(const ash_field *field, unsigned char *value, const unsigned char *next,
                        float fraction) {
    for (size_t at = 0; field->type == ASH_F32 && at < field->size; at += sizeof(float)) {
        float ends[2];
        memcpy(&ends[0], value + at, sizeof(float));
        memcpy(&ends[1], next + at, sizeof(float));
        ends[0] += (ends[1] - ends[0]) * fraction;
        memcpy(value + at, &ends[0], sizeof(float));
    }

    for (size_t at = 0; field->type == ASH_F64 && at < field->size; at += sizeof(double)) {
        double ends[2];
        memcpy(&ends[0], value + at, sizeof(double));
        memcpy(&ends[1], next + at, sizeof(double));
        ends[0] += (ends[1] - ends[0]) * fraction;
        memcpy(value + at, &ends[0], sizeof(double));
    }
}

static void sample(const history *kept, const ash_interpolated *chosen, double tick,
                   unsigned char *value) {
    const ash_component *type = chosen->component;
    const uint64_t oldest = kept->count - ASH__MIN(kept->count, SAMPLES);

    uint64_t before = kept->count - 1;
    while (before > oldest && kept->ticks[before % SAMPLES] > tick) {
        before--;
    }
    memcpy(value, value_at(kept, type, before), type->size);

    const double from = kept->ticks[before % SAMPLES];
    if (before + 1 == kept->count || from >= tick) {
        return;
    }

    const float fraction = (float)((tick - from) / (kept->ticks[(before + 1) % SAMPLES] - from));
    const unsigned char *next = value_at(kept, type, before + 1);
    if (chosen->blend) {
        chosen->blend(value, next, fraction);
        return;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        blend_field(field, value + field->offset, next + field->offset, fraction);
    }
}

bool ash_client_sample(const ash_client *client, ash_entity entity, const ash_component *component,
                       void *value) {
    const bool has_value =
        client->joined && component->size > 0 && !(component->flags & ASH_BUFFER);
    const void *current = has_value ? ash_get_id(client->schema.world, entity, component) : NULL;
    if (!current) {
        return false;
    }

    const uint32_t kind = ash__schema_find_kind(&client->schema, component);
    const ash__copy *copy = ash__map_get(&client->replica.by_local, entity.bits);
    const ash__part *part =
        copy && copy->record.predictor == 0 ? ash__record_find(&copy->record, kind) : NULL;

    if (part && part->history && part->history->count > 0) {
        sample(part->history, find_interpolated(client, kind), client->clock.shown_tick, value);
    } else {
        memcpy(value, current, component->size);
    }
    return true;
}
