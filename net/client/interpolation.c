/* interpolation.c: keeps the values of a component that are yet to be shown, to draw it between two
 * of them. The world always has the newest, so none of this is state. */
#include "net/client/state.h"

#include <float.h>
#include <math.h>

enum { FIRST_SAMPLES = 8, HISTORY_ALIGN = 64, QUATERNION = 4 };

/* A ring, whose capacity is a power of two. The values follow the ticks. */
typedef struct ash__history {
    uint64_t count; /* Ever added. */
    size_t capacity;
    double ticks[];
} history;

static size_t values_offset(size_t capacity) {
    const size_t used = sizeof(history) + capacity * sizeof(double);
    return (used + HISTORY_ALIGN - 1) / HISTORY_ALIGN * HISTORY_ALIGN;
}

static size_t history_size(const ash_component *type, size_t capacity) {
    return values_offset(capacity) + capacity * type->size;
}

static size_t place_of(const history *kept, uint64_t sample) {
    return (size_t)sample & (kept->capacity - 1);
}

static double tick_at(const history *kept, uint64_t sample) {
    return kept->ticks[place_of(kept, sample)];
}

static unsigned char *value_at(const history *kept, const ash_component *type, uint64_t sample) {
    return (unsigned char *)kept + values_offset(kept->capacity) +
           place_of(kept, sample) * type->size;
}

static uint64_t oldest_sample(const history *kept) {
    return kept->count - ASH_MIN(kept->count, kept->capacity);
}

static void add_sample(history *kept, const ash_component *type, double tick, const void *value) {
    kept->ticks[place_of(kept, kept->count)] = tick;
    memcpy(value_at(kept, type, kept->count++), value, type->size);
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
    if (part->history) {
        const ash_component *type = schema->kinds.items[part->kind].component;
        ash__release_aligned(schema->allocator, part->history,
                             history_size(type, part->history->capacity), HISTORY_ALIGN);
    }
}

/* Whether one more sample would overwrite one that is still needed. */
static bool is_full(const history *kept, double shown_tick) {
    return kept->count >= kept->capacity && tick_at(kept, oldest_sample(kept) + 1) > shown_tick;
}

static ash_status grow(const ash__schema *schema, ash__part *part, ash_error *err) {
    const ash_component *type = schema->kinds.items[part->kind].component;
    const history *old = part->history;
    const size_t capacity = old ? 2 * old->capacity : FIRST_SAMPLES;
    history *grown =
        ash__obtain_aligned(schema->allocator, history_size(type, capacity), HISTORY_ALIGN);
    if (!grown) {
        return ash_no_memory(err);
    }

    grown->count = 0;
    grown->capacity = capacity;
    for (uint64_t sample = old ? oldest_sample(old) : 0; old && sample < old->count; sample++) {
        add_sample(grown, type, tick_at(old, sample), value_at(old, type, sample));
    }

    ash__history_release(schema, part);
    part->history = grown;
    return ASH_OK;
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

    /* With ticks that only rise, the delay bounds how many samples there are. */
    const ash_component *type = chosen->component;
    const void *value = ash_get_id(client->schema.world, copy->local, type);
    history *kept = part->history;
    if (kept && kept->count > 0 && tick_at(kept, kept->count - 1) >= (double)tick) {
        memcpy(value_at(kept, type, kept->count - 1), value, type->size);
        return ASH_OK;
    }

    if (!kept || is_full(kept, client->clock.shown_tick)) {
        ASH_TRY(grow(&client->schema, part, err));
        kept = part->history;
    }

    /* If the last value is on show already, the move starts from now, and not from long ago. */
    if (kept->count > 0) {
        double *last = &kept->ticks[place_of(kept, kept->count - 1)];
        *last = ASH_MAX(*last, ASH_MIN(client->clock.shown_tick, (double)tick));
    }
    add_sample(kept, type, (double)tick, value);
    return ASH_OK;
}

/* ---- The default blend ---- */

/* Floats of one type that lie side by side, in both samples. */
typedef struct floats {
    const ash_field *field; /* The first. */
    uint32_t count;
    unsigned char *value;
    const unsigned char *next;
} floats;

static double float_at(const floats *run, const unsigned char *sample, size_t index) {
    float narrow;
    double wide;
    if (run->field->type == ASH_F32) {
        memcpy(&narrow, sample + index * sizeof narrow, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, sample + index * sizeof wide, sizeof wide);
    return wide;
}

static void set_float(const floats *run, size_t index, double wide) {
    const float narrow = (float)wide;
    if (run->field->type == ASH_F32) {
        memcpy(run->value + index * sizeof narrow, &narrow, sizeof narrow);
    } else {
        memcpy(run->value + index * sizeof wide, &wide, sizeof wide);
    }
}

typedef struct quaternion {
    double parts[QUATERNION];
} quaternion;

static quaternion quaternion_at(const floats *run, const unsigned char *sample, size_t first) {
    quaternion found;
    for (size_t i = 0; i < QUATERNION; i++) {
        found.parts[i] = float_at(run, sample, first + i);
    }
    return found;
}

static double dot(quaternion a, quaternion b) {
    double sum = 0;
    for (size_t i = 0; i < QUATERNION; i++) {
        sum += a.parts[i] * b.parts[i];
    }
    return sum;
}

/* All zero is no rotation, as it is where a transform was given only a position. */
static quaternion normalised(quaternion rotation) {
    const double length = sqrt(dot(rotation, rotation));
    if (!(length > 0)) {
        return (quaternion){{0, 0, 0, 1}};
    }

    for (size_t i = 0; i < QUATERNION; i++) {
        rotation.parts[i] /= length;
    }
    return rotation;
}

/* Reflection has no type for a rotation, so one is known by its name or its length. */
static bool are_rotations(const floats *run) {
    const char *dot_in_path = strrchr(run->field->name, '.');
    if (strcmp(dot_in_path ? dot_in_path + 1 : run->field->name, "rotation") == 0) {
        return run->count == QUATERNION;
    }

    const double quantum = run->field->quantum;
    const double slack = 0.002 + (2 + quantum) * quantum;
    bool all = run->count % QUATERNION == 0 && slack < 0.25;

    for (size_t first = 0; all && first < run->count; first += QUATERNION) {
        const quaternion from = quaternion_at(run, run->value, first);
        const quaternion to = quaternion_at(run, run->next, first);
        all = fabs(dot(from, from) - 1) <= slack && fabs(dot(to, to) - 1) <= slack;
    }
    return all;
}

/* A quaternion and its negative are the same rotation, and the nearer is the short way round. */
static void turn(const floats *run, size_t first, double fraction) {
    quaternion now = normalised(quaternion_at(run, run->value, first));
    const quaternion to = normalised(quaternion_at(run, run->next, first));
    const double toward = dot(now, to) < 0 ? -fraction : fraction;
    for (size_t i = 0; i < QUATERNION; i++) {
        now.parts[i] = now.parts[i] * (1 - fraction) + to.parts[i] * toward;
    }

    now = normalised(now);
    for (size_t i = 0; i < QUATERNION; i++) {
        set_float(run, first + i, now.parts[i]);
    }
}

static void blend_floats(const floats *run, double fraction) {
    const size_t size = (size_t)run->count * ash_field_type_size(run->field->type);
    if (memcmp(run->value, run->next, size) == 0) {
        return;
    }
    if (are_rotations(run)) {
        for (size_t first = 0; first < run->count; first += QUATERNION) {
            turn(run, first, fraction);
        }
        return;
    }

    /* There is no line to or from an infinity. */
    for (size_t i = 0; i < run->count; i++) {
        const double from = float_at(run, run->value, i);
        const double step = float_at(run, run->next, i) - from;
        set_float(run, i, fabs(step) <= DBL_MAX ? from + step * fraction : from);
    }
}

/* Whether four fields from this one on are the x, y, z and w of one thing, in any order. */
static bool starts_quaternion(const ash_component *type, uint32_t first) {
    const ash_field *fields = &type->fields[first];
    const uint32_t size = ash_field_type_size(fields->type);
    const size_t stem = strlen(fields->name) - 1;

    bool all = first + QUATERNION <= type->field_count;
    for (uint32_t i = 0; all && i < QUATERNION; i++) {
        all = fields[i].type == fields->type && fields[i].size == size &&
              fields[i].offset == fields->offset + i * size && strlen(fields[i].name) == stem + 1 &&
              strncmp(fields[i].name, fields->name, stem) == 0 &&
              strchr("xyzw", fields[i].name[stem]);
    }
    return all;
}

static void blend(const ash_component *type, void *value, const unsigned char *next,
                  float fraction) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        if (field->type != ASH_F32 && field->type != ASH_F64) {
            continue;
        }

        floats run = {field, field->size / ash_field_type_size(field->type),
                      (unsigned char *)value + field->offset, next + field->offset};
        if (starts_quaternion(type, i)) {
            run.count = QUATERNION;
            i += QUATERNION - 1;
        }
        blend_floats(&run, fraction);
    }
}

/* ---- Sampling ---- */

static void sample(const history *kept, const ash_interpolated *chosen, double tick,
                   unsigned char *value) {
    const ash_component *type = chosen->component;
    const uint64_t oldest = oldest_sample(kept);

    uint64_t before = kept->count - 1;
    while (before > oldest && tick_at(kept, before) > tick) {
        before--;
    }
    memcpy(value, value_at(kept, type, before), type->size);

    const double from = tick_at(kept, before);
    if (before + 1 == kept->count || from >= tick) {
        return;
    }

    const float fraction = (float)((tick - from) / (tick_at(kept, before + 1) - from));
    const unsigned char *next = value_at(kept, type, before + 1);
    if (chosen->blend) {
        chosen->blend(value, next, fraction);
    } else {
        blend(type, value, next, fraction);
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
