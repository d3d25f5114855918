/* interpolation.c: keeps the values of a component that are yet to be shown, to draw it between two
 * of them. The world always has the newest, so none of this is state. */
#include "net/client/interpolation.h"

#include "net/client/state.h"

#include <float.h>
#include <math.h>

enum { FIRST_SAMPLES = 8, HISTORY_ALIGN = 64, QUATERNION = 4 };

/* A ring, whose capacity is a power of two. The values follow the ticks. */
typedef struct ash__samples {
    uint64_t count; /* Ever added. */
    size_t capacity;
    double ticks[];
} history;

/* The values are aligned for any component, because a game's own `blend` reads them in place. */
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

void ash__samples_clear(ash__record_part *part) {
    if (part->history) {
        part->history->count = 0;
    }
}

/* Whether one more sample would overwrite one that is still needed. */
static bool is_full(const history *kept, double render_tick) {
    return kept->count >= kept->capacity && tick_at(kept, oldest_sample(kept) + 1) > render_tick;
}

/* The ring grows to suit the delay, and then stays as it is. */
static ash_status grow(const ash__schema *schema, ash__record_part *part, ash_error *err) {
    const ash_component *type = schema->types.items[part->type_id].component;
    const history *old = part->history;
    const size_t capacity = old ? 2 * old->capacity : FIRST_SAMPLES;
    history *grown =
        ash__obtain_aligned(schema->allocator, history_size(type, capacity), HISTORY_ALIGN);
    if (!grown) {
        return ash_no_memory(err);
    }

    grown->count = 0;
    grown->capacity = capacity;
    if (old) {
        for (uint64_t sample = oldest_sample(old); sample < old->count; sample++) {
            add_sample(grown, type, tick_at(old, sample), value_at(old, type, sample));
        }
        ash__release_aligned(schema->allocator, part->history, history_size(type, old->capacity),
                             HISTORY_ALIGN);
    }

    part->history = grown;
    return ASH_OK;
}

ash_status ash__samples_add(ash_client *client, const ash__ghost *ghost, ash__record_part *part,
                            uint64_t tick, ash_error *err) {
    const ash__replicated_type *info = &client->schema.types.items[part->type_id];
    const bool is_kept = info->is_interpolated && part->present;
    if (!is_kept || ghost->record.born == client->replica.messages) {
        ash__samples_clear(part);
    }
    if (!is_kept) {
        return ASH_OK;
    }

    /* With ticks that only rise, the delay bounds how many samples there are. */
    const ash_component *type = info->component;
    const void *value = ash_get_id(client->schema.world, ghost->local, type);
    history *kept = part->history;
    if (kept && kept->count > 0 && tick_at(kept, kept->count - 1) >= (double)tick) {
        memcpy(value_at(kept, type, kept->count - 1), value, type->size);
        return ASH_OK;
    }

    if (!kept || is_full(kept, client->clock.render_tick)) {
        ASH_TRY(grow(&client->schema, part, err));
        kept = part->history;
    }

    /* If the last value is being drawn already, the move starts from now, and not from long ago. */
    if (kept->count > 0) {
        double *last = &kept->ticks[place_of(kept, kept->count - 1)];
        ash__clock_receive_interval(client, (double)tick - *last);
        *last = ASH_MAX(*last, ASH_MIN(client->clock.render_tick, (double)tick));
    }
    add_sample(kept, type, (double)tick, value);
    return ASH_OK;
}

/* ---- The default blend ---- */

/* Floats of one type that lie side by side, in both samples. */
typedef struct floats {
    ash_field field; /* The first, stretched to cover them all. */
    void *value;
    const void *next;
} floats;

typedef struct quaternion {
    double parts[QUATERNION];
} quaternion;

static quaternion quaternion_at(const floats *run, const void *sample, uint32_t first) {
    quaternion found;
    for (uint32_t i = 0; i < QUATERNION; i++) {
        found.parts[i] = ash_field_number(&run->field, sample, first + i);
    }
    return found;
}

static double dot(quaternion a, quaternion b) {
    double sum = 0;
    for (uint32_t i = 0; i < QUATERNION; i++) {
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

    for (uint32_t i = 0; i < QUATERNION; i++) {
        rotation.parts[i] /= length;
    }
    return rotation;
}

/* Reflection has no type for a rotation, so one is known by its name or its length. */
static bool are_rotations(const floats *run, uint32_t count) {
    const char *dot_in_path = strrchr(run->field.name, '.');
    if (strcmp(dot_in_path ? dot_in_path + 1 : run->field.name, "rotation") == 0) {
        return count == QUATERNION;
    }

    const double quantum = run->field.quantum;
    const double slack = 0.002 + (2 + quantum) * quantum;
    bool all = count % QUATERNION == 0 && slack < 0.25;

    for (uint32_t first = 0; all && first < count; first += QUATERNION) {
        const quaternion from = quaternion_at(run, run->value, first);
        const quaternion to = quaternion_at(run, run->next, first);
        all = fabs(dot(from, from) - 1) <= slack && fabs(dot(to, to) - 1) <= slack;
    }
    return all;
}

/* A normalised lerp. A quaternion and its negative are the same rotation, and the nearer of the
 * two is the short way round. */
static void turn(const floats *run, uint32_t first, double fraction) {
    quaternion now = normalised(quaternion_at(run, run->value, first));
    const quaternion to = normalised(quaternion_at(run, run->next, first));
    const double toward = dot(now, to) < 0 ? -fraction : fraction;
    for (uint32_t i = 0; i < QUATERNION; i++) {
        now.parts[i] = now.parts[i] * (1 - fraction) + to.parts[i] * toward;
    }

    now = normalised(now);
    for (uint32_t i = 0; i < QUATERNION; i++) {
        (void)ash_field_set_number(&run->field, run->value, first + i, now.parts[i]);
    }
}

/* Equal samples are left alone, so that a value at rest is shown exactly, and is never
 * normalised. */
static void blend_floats(const floats *run, double fraction) {
    const uint32_t count = ash_field_length(&run->field);
    const size_t offset = run->field.offset;
    if (memcmp((char *)run->value + offset, (const char *)run->next + offset, run->field.size) ==
        0) {
        return;
    }
    if (are_rotations(run, count)) {
        for (uint32_t first = 0; first < count; first += QUATERNION) {
            turn(run, first, fraction);
        }
        return;
    }

    /* There is no line to or from an infinity. */
    for (uint32_t i = 0; i < count; i++) {
        const double from = ash_field_number(&run->field, run->value, i);
        const double step = ash_field_number(&run->field, run->next, i) - from;
        (void)ash_field_set_number(&run->field, run->value, i,
                                   fabs(step) <= DBL_MAX ? from + step * fraction : from);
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
        if (!ash_field_is_real(&type->fields[i])) {
            continue;
        }

        floats run = {type->fields[i], value, next};
        if (starts_quaternion(type, i)) {
            run.field.size *= QUATERNION;
            i += QUATERNION - 1;
        }
        blend_floats(&run, fraction);
    }
}

/* ---- Sampling ---- */

/* Outside the range of the samples it gives the nearest one, and never extrapolates. */
static void sample(const history *kept, const ash__replicated_type *info, double tick,
                   unsigned char *value) {
    const ash_component *type = info->component;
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
    if (info->blend) {
        info->blend(value, next, fraction);
    } else {
        blend(type, value, next, fraction);
    }
}

/* A predicted entity is ahead of the server and not behind it, so it is shown as the world has
 * it. */
bool ash_client_sample(const ash_client *client, ash_entity entity, const ash_component *component,
                       void *value) {
    const bool has_value =
        client->joined && component->size > 0 && !(component->flags & ASH_BUFFER);
    const void *current = has_value ? ash_get_id(client->schema.world, entity, component) : NULL;
    if (!current) {
        return false;
    }

    const uint32_t type_id = ash__schema_find_type(&client->schema, component);
    const ash__ghost *ghost = ash__map_get(&client->replica.by_local, entity.bits);
    const ash__record_part *part =
        ghost && ghost->record.predictor == 0 ? ash__record_find(&ghost->record, type_id) : NULL;

    if (part && part->history && part->history->count > 0) {
        sample(part->history, &client->schema.types.items[type_id], client->clock.render_tick,
               value);
    } else {
        memcpy(value, current, component->size);
    }
    return true;
}
