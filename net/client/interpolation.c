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
    uint64_t stepped; /* The client's count of steps when BEFORE and AFTER were taken, or 0. */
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
        part->history->count = part->history->stepped = 0;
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

    grown->count = grown->stepped = 0;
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
    const bool is_kept = info->drawn.component && part->present;
    if (!is_kept) {
        ash__samples_clear(part);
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

    /* A replay draws again the moments of the ticks that have yet to be confirmed. */
    const double replayed =
        ASH_MAX((double)ash__clock_now(client) - (double)tick, 0) + 2.0 * client->update_ticks;
    if (!kept ||
        is_full(kept, client->clock.render_tick - (client->schema.has_moments ? replayed : 0))) {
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

/* Floats of one type that lie side by side. `value` moves by a share of the way from `start` to
 * `next`, and between two samples it is `start` itself. */
typedef struct floats {
    ash_field field; /* The first, stretched to cover them all. */
    void *value;
    const void *start;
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
    const quaternion from = normalised(quaternion_at(run, run->start, first));
    const quaternion to = normalised(quaternion_at(run, run->next, first));
    const double toward = dot(now, to) < 0 ? -fraction : fraction;
    const double away = dot(now, from) < 0 ? -fraction : fraction;
    for (uint32_t i = 0; i < QUATERNION; i++) {
        now.parts[i] += to.parts[i] * toward - from.parts[i] * away;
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
    if (memcmp((const char *)run->start + offset, (const char *)run->next + offset,
               run->field.size) == 0) {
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
        const double step = ash_field_number(&run->field, run->next, i) -
                            ash_field_number(&run->field, run->start, i);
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

static void blend(const ash_component *type, void *value, const void *start, const void *next,
                  float fraction) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!ash_field_is_real(&type->fields[i])) {
            continue;
        }

        floats run = {type->fields[i], value, start, next};
        if (starts_quaternion(type, i)) {
            run.field.size *= QUATERNION;
            i += QUATERNION - 1;
        }
        blend_floats(&run, fraction);
    }
}

/* ---- Smoothing ----
 *
 * A predicted entity's history holds two values: what was drawn just before the last replay, and
 * what the world had just after it. Their difference is added to the picture, less as time goes.
 * It also holds the values before and after the last tick, to carry that motion on between ticks.
 */

#define HALF_LIFE_SECONDS 0.2

/* For `jumps`: a correction is judged as a move over this long. */
#define CORRECTION_SECONDS 0.05F

enum { DRAWN, CORRECTED, SCRATCH, BEFORE, AFTER };

static double seconds_of(const ash_client *client) {
    return (double)client->now_ns / (double)ASH__SECOND * client->info.speed;
}

/* Halves with each half-life, along straight lines, since libm's exp2 is not for this library. */
static float faded(double seconds) {
    const double lives = seconds / HALF_LIFE_SECONDS;
    return lives < 24 ? (float)((1 - (lives - floor(lives)) / 2) / (double)(1U << (uint32_t)lives))
                      : 0;
}

static void smooth(const ash_client *client, const history *kept, const ash_component *type,
                   void *value) {
    if (kept && kept->count == 2) {
        blend(type, value, value_at(kept, type, CORRECTED), value_at(kept, type, DRAWN),
              faded(seconds_of(client) - kept->ticks[DRAWN]));
    }
}

/* Returns the world's value of a part that is to be smoothed, or NULL. */
static const void *if_smoothed(const ash_client *client, const ash__ghost *ghost,
                               const ash__record_part *part) {
    const ash__replicated_type *info = &client->schema.types.items[part->type_id];
    const bool is_smoothed =
        ghost->record.predictor != 0 && info->drawn.jumps && !info->drawn.blend;

    return is_smoothed ? ash_get_id(client->schema.world, ghost->local, info->component) : NULL;
}

ash_status ash__smoothing_begin(ash_client *client, ash_error *err) {
    const ash__schema *schema = &client->schema;

    for (const ash__ghost *ghost = client->divergence.dirty; ghost; ghost = ghost->next_dirty) {
        for (uint32_t i = 0; i < ghost->record.parts.count; i++) {
            ash__record_part *part = &ghost->record.parts.items[i];
            const ash_component *type = schema->types.items[part->type_id].component;
            const void *value = if_smoothed(client, ghost, part);
            if (!value) {
                continue;
            }

            ASH_TRY(part->history ? ASH_OK : grow(schema, part, err));
            unsigned char *drawn =
                memcpy(value_at(part->history, type, SCRATCH), value, type->size);
            smooth(client, part->history, type, drawn);
            part->history->count = 0;
            add_sample(part->history, type, seconds_of(client), drawn);
        }
    }
    return ASH_OK;
}

void ash__smoothing_end(ash_client *client) {
    for (const ash__ghost *ghost = client->divergence.dirty; ghost; ghost = ghost->next_dirty) {
        for (uint32_t i = 0; i < ghost->record.parts.count; i++) {
            const ash__record_part *part = &ghost->record.parts.items[i];
            const ash__replicated_type *info = &client->schema.types.items[part->type_id];
            const void *value = if_smoothed(client, ghost, part);

            if (value && part->history && part->history->count == 1 &&
                !info->drawn.jumps(client->schema.world, ghost->local,
                                   value_at(part->history, info->component, DRAWN), value,
                                   CORRECTION_SECONDS)) {
                add_sample(part->history, info->component, 0, value);
            }
        }
    }
}

ash_status ash__motion_note(ash_client *client, bool is_after, ash_error *err) {
    const ash__schema *schema = &client->schema;

    for (const ash__ghost *ghost = client->divergence.dirty; ghost; ghost = ghost->next_dirty) {
        for (uint32_t i = 0; i < ghost->record.parts.count; i++) {
            ash__record_part *part = &ghost->record.parts.items[i];
            const ash__replicated_type *info = &schema->types.items[part->type_id];
            const void *value = if_smoothed(client, ghost, part);
            if (!value || (is_after && !part->history)) {
                continue;
            }

            ASH_TRY(part->history ? ASH_OK : grow(schema, part, err));
            history *kept = part->history;
            memcpy(value_at(kept, info->component, is_after ? AFTER : BEFORE), value,
                   info->component->size);

            if (!is_after) {
                kept->stepped = client->divergence.steps + 1;
            } else if (kept->stepped == client->divergence.steps &&
                       info->drawn.jumps(schema->world, ghost->local,
                                         value_at(kept, info->component, BEFORE), value,
                                         1 / (float)client->info.tick_rate)) {
                kept->stepped = 0;
            }
        }
    }
    return ASH_OK;
}

/* A frame falls between two ticks. A system that samples sees only whole ticks. */
static void carry_on(const ash_client *client, const history *kept, const ash_component *type,
                     void *value) {
    const ash_world *world = client->schema.world;
    const double ticks = client->info.due_tick - (double)ash_tick(world);

    if (kept && kept->stepped != 0 && kept->stepped == client->divergence.steps &&
        !ash_ticking(world)) {
        blend(type, value, value_at(kept, type, BEFORE), value_at(kept, type, AFTER),
              (float)ASH_MAX(ASH_MIN(ticks, 1.0), -1.0));
    }
}

/* ---- Sampling ---- */

/* Outside the range of the samples it gives the nearest one, and never extrapolates. */
static void interpolate(const ash_client *client, ash_entity entity, const ash__record_part *part,
                        double tick, unsigned char *value) {
    const ash__replicated_type *info = &client->schema.types.items[part->type_id];
    const ash_component *type = info->component;
    const history *kept = part->history;

    uint64_t before = kept->count - 1;
    while (before > oldest_sample(kept) && tick_at(kept, before) > tick) {
        before--;
    }
    memcpy(value, value_at(kept, type, before), type->size);

    const double from = tick_at(kept, before);
    if (before + 1 == kept->count || from >= tick) {
        return;
    }

    const double span = tick_at(kept, before + 1) - from;
    const unsigned char *next = value_at(kept, type, before + 1);
    if (info->drawn.jumps && info->drawn.jumps(client->schema.world, entity, value, next,
                                               (float)(span / client->info.tick_rate))) {
        return;
    }

    if (info->drawn.blend) {
        info->drawn.blend(value, next, (float)((tick - from) / span));
    } else {
        blend(type, value, value, next, (float)((tick - from) / span));
    }
}

static void advance(const ash_client *client, ash_entity entity, const ash_interpolated *drawn,
                    void *value) {
    ash_world *world = client->schema.world;
    if (drawn->advance) {
        drawn->advance(world, entity,
                       ash_ticking(world) ? (double)ash_tick(world) : client->info.due_tick, value);
    }
}

static bool sample(const ash_client *client, ash_entity entity, const ash_component *component,
                   double tick, void *value) {
    const bool has_value =
        client->joined && component->size > 0 && !(component->flags & ASH_BUFFER);
    const void *current = has_value ? ash_get_id(client->schema.world, entity, component) : NULL;
    if (!current) {
        return false;
    }

    const uint32_t type_id = ash__schema_find_type(&client->schema, component);
    const ash__ghost *ghost = ash__map_get(&client->replica.by_local, entity.bits);
    const ash__record_part *part = ghost ? ash__record_find(&ghost->record, type_id) : NULL;
    memcpy(value, current, component->size);

    /* A predicted entity is ahead of the server, and not behind it. */
    if (part && ghost->record.predictor != 0) {
        const ash_component *type = client->schema.types.items[type_id].component;
        smooth(client, part->history, type, value);
        carry_on(client, part->history, type, value);
    } else if (part && part->history && part->history->count > 0) {
        interpolate(client, entity, part, tick, value);
        advance(client, entity, &client->schema.types.items[type_id].drawn, value);
    }
    return true;
}

bool ash_client_sample(const ash_client *client, ash_entity entity, const ash_component *component,
                       void *value) {
    return sample(client, entity, component, client->clock.render_tick, value);
}

bool ash__sample_for_tick(void *user, ash_entity entity, const ash_component *component,
                          void *value) {
    const ash_client *client = user;
    const ash__wire_moment moment =
        client->input_history.moments[ash__clock_now(client) % ASH__INPUT_TICKS];
    const double tick =
        (double)moment.from + (double)moment.span * moment.fraction / (1 << ASH__FRACTION_BITS);

    return sample(client, entity, component,
                  ash_ticking(client->schema.world) ? tick : client->clock.render_tick, value);
}
