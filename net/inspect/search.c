/* search.c: finding entities, by name, component or handle. */
#include "net/inspect/inspect_private.h"

#include <inttypes.h>

enum { PAGE_OF_RESULTS = 200, MAX_RESULTS = 4096, MAX_WORDS = 4 };

static const ash_query_desc every_table = {.include_inactive = true, .include_parked = true};

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool contains(ash__span text, ash__span part) {
    for (size_t start = 0; start + part.size <= text.size; start++) {
        size_t same = 0;
        while (same < part.size && lower(text.data[start + same]) == lower(part.data[same])) {
            same++;
        }
        if (same == part.size) {
            return true;
        }
    }
    return false;
}

static ash__span span_of(const char *text) {
    return (ash__span){text, strlen(text)};
}

bool ash__ends_with(const char *text, const char *end) {
    const size_t size = strlen(text);
    return size >= strlen(end) && contains(span_of(text + size - strlen(end)), span_of(end));
}

ash__naming ash__naming_of(const ash_world *world) {
    ash__naming naming = {0};

    const ash_component *component = NULL;
    for (uint32_t i = 0; (component = ash_component_at(world, i)) != NULL; i++) {
        if (naming.count < ASH_COUNT_OF(naming.components) &&
            ash__ends_with(component->name, "name") && !(component->flags & ASH_BUFFER) &&
            component->field_count > 0 && component->fields[0].type == ASH_TEXT) {
            naming.components[naming.count] = component;
            naming.fields[naming.count++] = &component->fields[0];
        }
    }
    return naming;
}

ash__span ash__name_of(const ash__naming *naming, const ash_world *world, ash_entity entity) {
    for (uint32_t i = 0; i < naming->count; i++) {
        const char *value = ash_get_id(world, entity, naming->components[i]);
        if (value) {
            ash__span text = {value + naming->fields[i]->offset, naming->fields[i]->size};
            return ash__span_cut(&text, '\0');
        }
    }
    return span_of("");
}

ash_status ash__each_batch(ash_world *world, const ash_query_desc *desc,
                           void (*visit)(const ash_iter *it, void *context), void *context,
                           ash_error *err) {
    ash_error cause;
    const ash_query query = ash_query_create(world, desc, &cause);
    if (!query.bits) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        visit(&it, context);
    }
    ash_query_destroy(world, query);
    return ASH_OK;
}

uint32_t ash__shown_components(const ash_world *world, ash_entity entity,
                               const ash_component **components) {
    const uint32_t count = ash_components_of(world, entity, components, ASH__MAX_SHOWN_COMPONENTS);
    const uint32_t shown = ASH_MIN(count, ASH__MAX_SHOWN_COMPONENTS);

    for (uint32_t i = 0; i < shown; i++) {
        components[i] = ash_component_flat(world, components[i]);
    }
    return shown;
}

void ash__json_components(ash_bytes *json, const ash_component *const *components, uint32_t count) {
    ash__put_format(json, "\"components\":[");
    for (uint32_t i = 0; i < count; i++) {
        ash__json_next(json);
        ash__json_text(json, components[i]->name);
    }
    ash__put_u8(json, ']');
}

void ash__json_entity_head(ash_bytes *json, const ash__naming *naming, const ash_world *world,
                           ash_entity entity) {
    const ash__span name = ash__name_of(naming, world, entity);
    const ash_group group = ash_group_of(world, entity);

    ash__put_format(json, "\"id\":");
    ash__json_handle(json, entity.bits);
    ash__put_format(json, ",\"name\":");
    ash__put_json_text(json, name.data, name.size);
    ash__put_format(json, ",\"group\":");
    ash__json_handle(json, group.bits);
    ash__json_bool(json, "active", ash_active(world, entity));
    ash__json_bool(json, "parked", ash_group_state_of(world, group) == ASH_GROUP_PARKED);

    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    ash__put_u8(json, ',');
    ash__json_components(json, components, ash__shown_components(world, entity, components));
}

bool ash__is_in_table(const ash_component *component) {
    return !(component->flags & (ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL | ASH_RESOURCE | ASH_RULE));
}

/* ---- The search. Every word must be part of the entity's name or of a component's, or be its
 * index, its handle, or "group:" and its group's handle. ---- */

typedef struct word {
    ash__span text;
    uint64_t handle;
    uint64_t group;
    bool is_index;
    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    uint32_t component_count;
} word;

typedef struct search {
    ash_bytes *json;
    ash__naming naming;
    word words[MAX_WORDS];
    uint32_t word_count;
    uint64_t limit;
    uint64_t total;
} search;

static void read_word(const ash_world *world, ash__span text, word *out) {
    char copy[32] = {0};
    memcpy(copy, text.data, ASH_MIN(text.size, sizeof copy - 1));

    out->text = text;
    out->is_index = ash__read_digits(copy, 10, &out->handle);
    if (!out->is_index && !ash__read_handle(copy, &out->handle)) {
        out->handle = 0;
    }
    if (strncmp(copy, "group:", 6) != 0 || !ash__read_handle(copy + 6, &out->group)) {
        out->group = 0;
    }

    const ash_component *component = NULL;
    for (uint32_t i = 0; (component = ash_component_at(world, i)) != NULL; i++) {
        if (out->component_count < ASH_COUNT_OF(out->components) &&
            contains(span_of(component->name), text)) {
            out->components[out->component_count++] = component;
        }
    }
}

static bool has_component_of(const word *wanted, const ash_world *world, ash_entity entity,
                             bool in_table) {
    for (uint32_t i = 0; i < wanted->component_count; i++) {
        if (ash__is_in_table(wanted->components[i]) == in_table &&
            ash_has_id(world, entity, wanted->components[i])) {
            return true;
        }
    }
    return false;
}

static bool matches(const search *state, const word *wanted, const ash_world *world,
                    ash_entity entity) {
    return wanted->handle == (wanted->is_index ? (uint32_t)entity.bits : entity.bits) ||
           has_component_of(wanted, world, entity, false) ||
           contains(ash__name_of(&state->naming, world, entity), wanted->text);
}

/* False when no row of this entity's table can match, which spares a look at each block. */
static bool may_match_rows(const search *state, const word *wanted, const ash_world *world,
                           ash_entity entity) {
    bool may = wanted->handle != 0 || wanted->is_index;

    for (uint32_t i = 0; i < wanted->component_count; i++) {
        may |= !ash__is_in_table(wanted->components[i]);
    }
    for (uint32_t i = 0; i < state->naming.count; i++) {
        const ash_component *name = state->naming.components[i];
        may |= !ash__is_in_table(name) || ash_has_id(world, entity, name);
    }
    return may;
}

static void search_rows(search *state, const ash_world *world, const ash_entity *entities,
                        uint32_t count) {
    /* What the table settles is not asked of each row. */
    const word *open[MAX_WORDS];
    uint32_t open_count = 0;
    for (uint32_t i = 0; i < state->word_count; i++) {
        const word *wanted = &state->words[i];
        const bool in_group = wanted->group && wanted->group == ash_group_of(world, *entities).bits;
        if (in_group || has_component_of(wanted, world, *entities, true)) {
            continue;
        }
        if (!may_match_rows(state, wanted, world, *entities)) {
            return;
        }
        open[open_count++] = wanted;
    }

    for (uint32_t row = 0; row < count; row++) {
        if (open_count == 0 && state->total >= state->limit) {
            state->total += count - row;
            return;
        }

        uint32_t passed = 0;
        while (passed < open_count && matches(state, open[passed], world, entities[row])) {
            passed++;
        }

        if (passed == open_count && state->total++ < state->limit) {
            ash__json_next(state->json);
            ash__put_u8(state->json, '{');
            ash__json_entity_head(state->json, &state->naming, world, entities[row]);
            ash__put_u8(state->json, '}');
        }
    }
}

static void search_batch(const ash_iter *it, void *context) {
    search_rows(context, it->world, it->entities, it->rows.count);
}

/* Takes `limit`. */
ash_status ash__view_search(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    search state = {.json = json, .naming = ash__naming_of(request->world)};
    ASH_TRY(ash__number_parameter(request->user, "limit", PAGE_OF_RESULTS, &state.limit, err));
    state.limit = ASH_MIN(state.limit, MAX_RESULTS);

    for (ash__span rest = span_of(request->argument); rest.size > 0;) {
        const ash__span text = ash__span_cut(&rest, ' ');
        if (text.size > 0 && state.word_count == MAX_WORDS) {
            return ash_fail(err, ASH_LIMIT, "a search has at most %d words", MAX_WORDS);
        }
        if (text.size > 0) {
            read_word(request->world, text, &state.words[state.word_count++]);
        }
    }

    ash__put_format(json, "{\"found\":[");
    search_rows(&state, request->world, &ASH_WORLD, 1);
    ASH_TRY(ash__each_batch(request->world, &every_table, search_batch, &state, err));
    ash__put_format(json, "],\"total\":%" PRIu64 "}", state.total);
    return ASH_OK;
}
