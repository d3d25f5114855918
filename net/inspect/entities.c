/* entities.c: the views of entities: one entity's fields, and the search. They know a world by
 * reflection alone, so they work for any game's components. */
#include "net/inspect/inspect_private.h"

enum { SHOWN_ELEMENTS = 64, PAGE_OF_RESULTS = 200, MAX_RESULTS = 4096, MAX_WORDS = 4 };
enum { MAX_NAME_SOURCES = 16 };

/* ---- Text ---- */

/* Not tolower, which heeds the locale. */
static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool contains(ash__slice text, ash__slice part) {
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

static ash__slice slice_of(const char *text) {
    return (ash__slice){text, strlen(text)};
}

bool ash__ends_with(const char *text, const char *end) {
    const size_t size = strlen(text);
    return size >= strlen(end) && contains(slice_of(text + size - strlen(end)), slice_of(end));
}

bool ash__read_handle(const char *text, uint64_t *bits) {
    ash__slice rest = slice_of(text);
    const ash__slice first = ash__slice_cut(&rest, ':');
    uint64_t index = 0;
    uint64_t generation = 0;

    const bool is_valid = ash__parse_digits(first.data, first.size, 10, &index) &&
                          ash__parse_digits(rest.data, rest.size, 10, &generation) &&
                          (index | generation) <= UINT32_MAX;
    *bits = is_valid ? generation << 32 | index : 0;
    return is_valid || !text[0];
}

/* ---- An entity's name and components ---- */

/* The fields that name entities, the most telling first. */
typedef struct name_sources {
    const ash_component *components[MAX_NAME_SOURCES];
    const ash_field *fields[MAX_NAME_SOURCES];
    uint32_t count;
} name_sources;

enum { BY_NAME, BY_TITLE, BY_KIND, BY_MODEL, NAMES_NOTHING };

static int rank_of(const ash_component *component, const ash_field *field) {
    if (field->type == ASH_TEXT && field == component->fields &&
        ash__ends_with(component->name, "name")) {
        return BY_NAME;
    }
    if (field->type == ASH_TEXT && strcmp(field->name, "title") == 0) {
        return BY_TITLE;
    }
    if (field->names && strcmp(field->name, "kind") == 0) {
        return BY_KIND;
    }
    return field->type == ASH_ASSET && strcmp(field->name, "blueprint") == 0 ? BY_MODEL
                                                                             : NAMES_NOTHING;
}

static name_sources naming_of(const ash_world *world) {
    name_sources naming = {0};

    for (int rank = 0; rank < NAMES_NOTHING; rank++) {
        const ash_component *component = NULL;

        for (uint32_t i = 0; (component = ash_component_at(world, i)) != NULL; i++) {
            const uint32_t count = component->flags & ASH_BUFFER ? 0 : component->field_count;

            for (uint32_t f = 0; f < count && naming.count < MAX_NAME_SOURCES; f++) {
                if (rank_of(component, &component->fields[f]) == rank) {
                    naming.components[naming.count] = component;
                    naming.fields[naming.count++] = &component->fields[f];
                }
            }
        }
    }
    return naming;
}

static const char *after_last(const char *text, char mark) {
    const char *found = strrchr(text, mark);
    return found ? found + 1 : text;
}

/* GAME_MINER gives "MINER", and the asset "models/tank.vox" gives "tank". */
static ash__slice name_in(const ash_world *world, const ash_field *field, const char *value) {
    if (field->type == ASH_TEXT) {
        ash__slice text = {value + field->offset, field->size};
        return ash__slice_cut(&text, '\0');
    }

    const uint64_t bits = ash_field_bits(field, value, 0);
    for (uint32_t i = 0; field->names && i < field->names->count; i++) {
        const char *constant = field->names->constants[i].name;
        if ((uint64_t)field->names->constants[i].value == bits) {
            return slice_of(strchr(constant, '_') ? strchr(constant, '_') + 1 : constant);
        }
    }

    const ash_asset_desc *model = field->names ? NULL : ash_asset_source(world, (ash_asset){bits});
    ash__slice file = slice_of(model && model->name ? after_last(model->name, '/') : "");
    return ash__slice_cut(&file, '.');
}

static ash__slice name_of(const name_sources *naming, const ash_world *world, ash_entity entity) {
    ash__slice name = slice_of("");

    for (uint32_t i = 0; i < naming->count && name.size == 0; i++) {
        const char *value = ash_get_id(world, entity, naming->components[i]);
        name = value ? name_in(world, naming->fields[i], value) : name;
    }
    return name;
}

uint32_t ash__shown_components(const ash_world *world, ash_entity entity,
                               const ash_component *components[ASH__MAX_SHOWN_COMPONENTS]) {
    const uint32_t count = ash_components_of(world, entity, components, ASH__MAX_SHOWN_COMPONENTS);
    const uint32_t shown = ASH_MIN(count, ASH__MAX_SHOWN_COMPONENTS);

    for (uint32_t i = 0; i < shown; i++) {
        components[i] = ash_component_flat(world, components[i]);
    }
    return shown;
}

bool ash__is_in_table(const ash_component *component) {
    return !(component->flags & (ASH_SPARSE | ASH_TRANSIENT | ASH_LOCAL | ASH_RESOURCE | ASH_RULE));
}

void ash__json_components(ash__json *json, const ash_component *const *components, uint32_t count) {
    ash__json_open(json, "components", '[');
    for (uint32_t i = 0; i < count; i++) {
        ash__json_string(json, NULL, components[i]->name);
    }
    ash__json_close(json, ']');
}

/* Writes the members that a search result and an entity's view share. */
static void write_head(ash__json *json, const name_sources *naming, const ash_world *world,
                       ash_entity entity) {
    const ash__slice name = name_of(naming, world, entity);
    const ash_group group = ash_group_of(world, entity);

    ash__json_id(json, "id", entity.bits);
    ash__json_chars(json, "name", name.data, name.size);
    ash__json_id(json, "group", group.bits);
    ash__json_boolean(json, "active", ash_active(world, entity));
    ash__json_boolean(json, "parked", ash_group_state_of(world, group) == ASH_GROUP_PARKED);

    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    ash__json_components(json, components, ash__shown_components(world, entity, components));
}

/* ---- One entity's fields ---- */

const unsigned char *ash__elements_of(const ash_world *world, ash_entity entity,
                                      const ash_component *component, uint32_t *count) {
    if (component->flags & ASH_BUFFER) {
        return ash_buffer_get_id(world, entity, component, count);
    }

    *count = 1;
    return component->size > 0 ? ash_get_id(world, entity, component) : NULL;
}

/* A list of fields, each a list of its values. The view "components" has their names. */
static void write_element(ash__json *json, const ash_component *component, const void *element) {
    ash__json_open(json, NULL, '[');

    for (uint32_t f = 0; f < component->field_count; f++) {
        const ash_field *field = &component->fields[f];

        ash__json_open(json, NULL, '[');
        for (uint32_t i = 0; i < ash_field_length(field); i++) {
            ash__json_element(json, NULL, field, element, i);
        }
        ash__json_close(json, ']');
    }

    ash__json_close(json, ']');
}

static void write_component(ash__json *json, const ash_view_request *request,
                            const ash_component *component, uint64_t from) {
    uint32_t count = 0;
    const unsigned char *elements =
        ash__elements_of(request->world, request->entity, component, &count);
    const uint32_t first = from < count ? (uint32_t)from : 0;

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", component->name);
    ash__json_uint(json, "count", count);
    ash__json_uint(json, "from", first);

    ash__json_open(json, "elements", '[');
    for (uint32_t i = first; elements && i < count && i - first < SHOWN_ELEMENTS; i++) {
        write_element(json, component, elements + (size_t)i * component->size);
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

/* Takes `from`: the first element to show of each buffer that is long enough. */
ash_status ash__view_entity(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_inspector *inspector = request->user;
    uint64_t from = 0;
    ASH_TRY(ash__http_number(inspector->query, "from", &from, err));

    const name_sources naming = naming_of(request->world);
    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    write_head(&json, &naming, request->world, request->entity);

    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    const uint32_t count = ash__shown_components(request->world, request->entity, components);

    ash__json_open(&json, "values", '[');
    for (uint32_t i = 0; i < count; i++) {
        write_component(&json, request, components[i], from);
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- The search. Every word must be part of the entity's name or of a component's, or be its
 * index, its handle, or "group:" and its group's handle. ---- */

/* A word, with all that can be worked out from it before any entity is looked at. */
typedef struct word {
    ash__slice text;
    uint64_t handle;
    uint64_t group;
    bool is_index;
    const ash_component *components[ASH__MAX_SHOWN_COMPONENTS];
    uint32_t component_count;
} word;

typedef struct search {
    ash__json json;
    name_sources naming;
    word words[MAX_WORDS];
    uint32_t word_count;
    uint64_t limit;
    uint64_t total;
} search;

static void read_word(const ash_world *world, ash__slice text, word *out) {
    char copy[32] = {0};
    memcpy(copy, text.data, ASH_MIN(text.size, sizeof copy - 1));

    out->text = text;
    out->is_index = ash__parse_digits(text.data, text.size, 10, &out->handle);
    if (!out->is_index) {
        (void)ash__read_handle(copy, &out->handle);
    }
    if (strncmp(copy, "group:", strlen("group:")) == 0) {
        (void)ash__read_handle(copy + strlen("group:"), &out->group);
    }

    const ash_component *component = NULL;
    for (uint32_t i = 0; (component = ash_component_at(world, i)) != NULL; i++) {
        if (out->component_count < ASH_COUNT_OF(out->components) &&
            contains(slice_of(component->name), text)) {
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
           contains(name_of(&state->naming, world, entity), wanted->text);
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

/* The entities share a table. Matches past the limit are counted, and not written. */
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
            ash__json_open(&state->json, NULL, '{');
            write_head(&state->json, &state->naming, world, entities[row]);
            ash__json_close(&state->json, '}');
        }
    }
}

static void search_batch(const ash_iter *it, void *context) {
    search_rows(context, it->world, it->entities, it->rows.count);
}

/* Takes `limit`. */
ash_status ash__view_search(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_inspector *inspector = request->user;
    search state = {
        .json = ash__page_json(out), .naming = naming_of(request->world), .limit = PAGE_OF_RESULTS};
    ASH_TRY(ash__http_number(inspector->query, "limit", &state.limit, err));
    state.limit = ASH_MIN(state.limit, MAX_RESULTS);

    for (ash__slice rest = slice_of(request->argument); rest.size > 0;) {
        const ash__slice text = ash__slice_cut(&rest, ' ');
        if (text.size > 0 && state.word_count == MAX_WORDS) {
            return ash_fail(err, ASH_LIMIT, "a search has at most %d words", MAX_WORDS);
        }
        if (text.size > 0) {
            read_word(request->world, text, &state.words[state.word_count++]);
        }
    }

    const ash_query_desc every_table = {.include_inactive = true, .include_parked = true};
    ash__json_open(&state.json, NULL, '{');
    ash__json_open(&state.json, "found", '[');
    /* No query matches the entity that holds the resources. */
    search_rows(&state, request->world, &ASH_WORLD, 1);
    ASH_TRY(ash__each_batch(request->world, &every_table, search_batch, &state, err));
    ash__json_close(&state.json, ']');
    ash__json_uint(&state.json, "total", state.total);
    ash__json_close(&state.json, '}');
    return ASH_OK;
}
