/* world_views.c: the views of a whole world, whatever its game: its components, its tables and
 * memory, and a scene of markers. */
#include "net/inspect/inspect_private.h"

enum { MAX_MARKERS = 20000 };

/* ---- Components ---- */

static const char *type_name(const ash_field *field) {
    return field->names ? field->names->name : ash__field_type_name(field->type);
}

static void write_description(ash__json *json, const ash_component *component) {
    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", component->name);
    ash__json_uint(json, "size", component->size);
    ash__json_uint(json, "flags", (uint32_t)component->flags);

    ash__json_open(json, "fields", '[');
    for (uint32_t i = 0; i < component->field_count; i++) {
        ash__json_open(json, NULL, '{');
        ash__json_string(json, "name", component->fields[i].name);
        ash__json_string(json, "type", type_name(&component->fields[i]));
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

ash_status ash__view_components(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = ash__page_json(out);
    (void)err;

    ash__json_open(&json, NULL, '[');
    const ash_component *component = NULL;
    for (uint32_t i = 0; (component = ash_component_at(request->world, i)) != NULL; i++) {
        write_description(&json, ash_component_flat(request->world, component));
    }
    ash__json_close(&json, ']');
    return ASH_OK;
}

/* ---- Tables. Each group has its own table for a set of components, and these are added up. ----
 */

typedef struct archetype {
    ash_entity sample; /* Any entity that has this set of components. */
    uint32_t tables;
    uint32_t rows;
    uint32_t active;
    uint32_t parked;
} archetype;

typedef struct census {
    const ash_allocator *allocator;
    ASH_LIST(archetype *) archetypes;
    ash__map by_components;
    bool failed;
} census;

static uint32_t table_components(const ash_world *world, ash_entity entity,
                                 const ash_component **components) {
    const uint32_t count = ash__shown_components(world, entity, components);

    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (ash__is_in_table(components[i])) {
            components[kept++] = components[i];
        }
    }
    return kept;
}

static archetype *archetype_of(census *state, const ash_world *world, ash_entity entity) {
    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = table_components(world, entity, components);
    /* A map's key is never zero. The addresses are stable, and nothing here is state. */
    const uint64_t key = ash__hash_bytes(0, components, count * sizeof *components) | 1;

    archetype *found = ash__map_get(&state->by_components, key);
    if (found) {
        return found;
    }

    found = ash_obtain(state->allocator, 1, sizeof *found);
    if (!found || !ash_list_push(state->allocator, &state->archetypes, found)) {
        return NULL;
    }

    found->sample = entity;
    return ash__map_put(state->allocator, &state->by_components, key, found) ? found : NULL;
}

static void count_table(const ash_iter *it, void *context) {
    census *state = context;
    archetype *sum = archetype_of(state, it->world, it->entities[0]);
    if (!sum) {
        state->failed = true;
        return;
    }

    sum->tables++;
    sum->rows += it->rows.count;
    if (ash_group_state_of(it->world, it->group) == ASH_GROUP_PARKED) {
        sum->parked += it->rows.count;
        return;
    }

    /* The shift drops the bits past the last row. */
    sum->active += it->rows.count;
    for (uint32_t row = 0; it->inactive && row < it->rows.count; row += 64) {
        const uint32_t rows_here = ASH_MIN(it->rows.count - row, 64);
        sum->active -= ash__count_bits(it->inactive[row / 64] << (64 - rows_here));
    }
}

static void write_archetype(ash__json *json, const ash_world *world, const archetype *sum) {
    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = table_components(world, sum->sample, components);

    uint64_t row_size = sizeof(ash_entity);
    for (uint32_t i = 0; i < count; i++) {
        row_size += components[i]->flags & ASH_BUFFER ? 0 : components[i]->size;
    }

    ash__json_open(json, NULL, '{');
    ash__json_components(json, components, count);
    ash__json_uint(json, "tables", sum->tables);
    ash__json_uint(json, "rows", sum->rows);
    ash__json_uint(json, "active", sum->active);
    ash__json_uint(json, "parked", sum->parked);
    ash__json_uint(json, "bytes", row_size * sum->rows);
    ash__json_close(json, '}');
}

ash_status ash__view_tables(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_inspector *inspector = request->user;
    const ash__timeline *timeline = &inspector->timeline;
    const ash_stats stats = ash_world_stats(request->world);

    const ash_query_desc every_table = {.include_inactive = true, .include_parked = true};
    ash__arena arena;
    census state = {.allocator = ash__arena_init(&arena, &inspector->allocator)};
    const ash_status status =
        ash__each_batch(request->world, &every_table, count_table, &state, err);

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_uint(&json, "entities", stats.entities);
    ash__json_uint(&json, "tables", stats.tables);
    ash__json_uint(&json, "groups", stats.groups);
    ash__json_uint(&json, "assets", stats.assets);
    ash__json_uint(&json, "bytes", stats.bytes);
    ash__json_uint(&json, "history", timeline->older.bytes.size + timeline->newer.bytes.size);

    ash__json_open(&json, "archetypes", '[');
    for (uint32_t i = 0; i < state.archetypes.count; i++) {
        write_archetype(&json, request->world, state.archetypes.items[i]);
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');

    ash__arena_release(&arena);
    return state.failed ? ash_no_memory(err) : status;
}

/* ---- Markers: the scene of a world that has no view of its own ---- */

typedef struct markers {
    ash__json json;
    const ash_component *component;
    uint32_t count;
} markers;

/* Reads up to three floats of a component, or of a field, named "...position". Returns how many
 * there are, and only counts them if `value` is NULL. */
static uint32_t read_position(const ash_component *component, const void *value, double at[3]) {
    const bool is_named = ash__ends_with(component->name, "position");
    uint32_t count = 0;

    for (uint32_t f = 0; f < component->field_count; f++) {
        const ash_field *field = &component->fields[f];
        if (ash_field_is_real(field) && (is_named || ash__ends_with(field->name, "position"))) {
            for (uint32_t i = 0; i < ash_field_length(field) && count < 3; i++) {
                at[count++] = value ? ash_field_number(field, value, i) : 0;
            }
        }
    }
    return count;
}

static void write_markers(const ash_iter *it, void *context) {
    markers *state = context;

    ASH_EACH(it, row) {
        if (state->count++ >= MAX_MARKERS) {
            return;
        }

        const ash_entity entity = it->entities[row];
        double at[3] = {0};
        read_position(state->component, ash_get_id(it->world, entity, state->component), at);

        ash__json_open(&state->json, NULL, '{');
        ash__json_id(&state->json, "id", entity.bits);
        ash__json_open(&state->json, "at", '[');
        for (size_t axis = 0; axis < ASH_COUNT_OF(at); axis++) {
            ash__json_coarse(&state->json, NULL, at[axis]);
        }
        ash__json_close(&state->json, ']');
        ash__json_close(&state->json, '}');
    }
}

/* Uses only the first such component that any entity has, so that none is drawn twice. */
ash_status ash__view_markers(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    markers state = {.json = ash__page_json(out)};
    ash__json_open(&state.json, NULL, '{');
    ash__json_open(&state.json, "bodies", '[');

    for (uint32_t i = 0; state.count == 0 && ash_component_at(request->world, i); i++) {
        const ash_query_desc placed = {.terms = {{ash_component_at(request->world, i), 0}}};
        state.component = ash_component_flat(request->world, ash_component_at(request->world, i));

        if (!(state.component->flags & ASH_BUFFER) &&
            read_position(state.component, NULL, (double[3]){0}) >= 2) {
            ASH_TRY(ash__each_batch(request->world, &placed, write_markers, &state, err));
        }
    }

    ash__json_close(&state.json, ']');
    ash__json_close(&state.json, '}');
    return ASH_OK;
}
