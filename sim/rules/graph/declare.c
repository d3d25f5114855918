/* declare.c: the compiler's first pass, which reads the files and gives every nested graph,
 * variable and unit its name and index, so that the next can refer forwards. */
#include "sim/rules/graph/compiler.h"

#include <stdio.h>

static const char *const graph_keys[] = {"version", "units",   "variables", "graphs",
                                         "inputs",  "outputs", "note",      NULL};
static const char *const unit_keys[] = {"id", "unit", "in", "next", "at", "note", NULL};
static const char *const variable_keys[] = {"type", "value", "note", NULL};

/* Those that a variable can have, in the order of ash_port_type. */
static const char *const value_types[] = {"number", "bool",  "text",  "vector",
                                          "entity", "asset", "group", NULL};

/* ---- Keys, names and literals ---- */

/* One letter added, dropped or changed, or two neighbours swapped. */
static bool one_edit_apart(const char *typed, const char *known) {
    while (*typed && *typed == *known) {
        typed++;
        known++;
    }

    const bool both = *typed && *known;
    return (*typed && strcmp(typed + 1, known) == 0) || (*known && strcmp(typed, known + 1) == 0) ||
           (both && strcmp(typed + 1, known + 1) == 0) ||
           (both && typed[0] == known[1] && typed[1] == known[0] &&
            strcmp(typed + 2, known + 2) == 0);
}

/* An editor may keep any key of its own, so only repeats and near misses are faults. */
static void check_keys(ash__compiler *compiler, const ash_json *object, const char *const *keys) {
    /* One bit for each known key. A near miss counts only if the key that it resembles is absent.
     */
    uint32_t present = 0;

    for (uint32_t i = 0; i < object->count; i++) {
        for (uint32_t k = 0; keys[k]; k++) {
            if (strcmp(object->items[i].key, keys[k]) != 0) {
                continue;
            }
            if (present >> k & 1) {
                ash_report_at(&compiler->report, object->items[i].key_place,
                              "\"%s\" is given twice", keys[k]);
            }
            present |= 1U << k;
        }
    }

    for (uint32_t i = 0; i < object->count; i++) {
        const ash_json *item = &object->items[i];
        const char *meant = NULL;
        bool known = false;

        for (uint32_t k = 0; keys[k]; k++) {
            known |= strcmp(item->key, keys[k]) == 0;
            meant = !(present >> k & 1) && one_edit_apart(item->key, keys[k]) ? keys[k] : meant;
        }
        if (meant && !known && item->key_length > 1) {
            ash_report_at(&compiler->report, item->key_place,
                          "unknown key \"%s\"; did you mean \"%s\"?", item->key, meant);
        }
    }
}

/* A dot separates an id from an output, and a slash one nested graph from the next. */
static bool check_name(ash__compiler *compiler, const char *name, uint32_t length,
                       ash_place place) {
    if (length == 0 || length > ASH_MAX_NAME || strlen(name) != length || strpbrk(name, "./")) {
        ash_report_at(&compiler->report, place,
                      "\"%.63s\" is no name: it takes 1 to %d bytes, with no dot or slash", name,
                      ASH_MAX_NAME);
        return false;
    }
    return true;
}

static bool declare_name(ash__compiler *compiler, ash__symbol_kind kind, const char *name,
                         uint32_t index, ash_place place) {
    ash_registry *names = &compiler->scope_texts.items[compiler->scope].symbols[kind];
    const ash_status status = ash__index_add(compiler->scratch, names, name, index);

    if (status == ASH_INVALID) {
        ash_report_at(&compiler->report, place, "the name \"%s\" is used twice", name);
    }
    return ash__compiler_has_memory(compiler, status != ASH_NO_MEMORY) && status == ASH_OK;
}

static bool read_vector(ash_report *report, const ash_json *json, ash_vec3 *vector) {
    if (json->type != ASH_JSON_ARRAY || json->count != 3) {
        ash_report_at(report, json->place, "expected a vector, such as [1, 0, 2]");
        return false;
    }
    return ash_json_float(report, &json->items[0], &vector->x) &&
           ash_json_float(report, &json->items[1], &vector->y) &&
           ash_json_float(report, &json->items[2], &vector->z);
}

bool ash__graph_read_literal(ash__compiler *compiler, const ash_json *json, ash_port_type type,
                             ash_graph_value *value) {
    ash_report *report = &compiler->report;

    switch (type) {
    case ASH_PORT_NUMBER:
        return ash_json_double(report, json, &value->number);
    case ASH_PORT_BOOL:
        return ash_json_bool(report, json, &value->truth);
    case ASH_PORT_VECTOR:
        return read_vector(report, json, &value->vector);
    case ASH_PORT_TEXT:
        return ash_json_text(report, json, value->text, sizeof value->text);
    case ASH_PORT_ENTITY:
        return json->type == ASH_JSON_NULL ||
               ash_json_text(report, json, value->text, sizeof value->text);
    default:
        return ash_json_expect(report, json, ASH_JSON_NULL);
    }
}

/* ---- Variables and ports ---- */

/* Reads `"name": {"type": ..., "value": ...}`. A faulty type becomes "any", which fits every link,
 * so that one fault gives one message. */
static ash_port_type read_declaration(ash__compiler *compiler, const ash_json *json,
                                      ash_graph_value *value) {
    ash_report *report = &compiler->report;
    uint32_t type = ASH_PORT_ANY;

    if (ash_json_expect(report, json, ASH_JSON_OBJECT)) {
        check_keys(compiler, json, variable_keys);
        (void)ash_json_choice(report, ash_json_required(report, json, "type", ASH_JSON_STRING),
                              value_types, &type);
    }

    const ash_json *initial = ash_json_get(json, "value");
    if (initial && type != ASH_PORT_ANY &&
        !ash__graph_read_literal(compiler, initial, (ash_port_type)type, value)) {
        return ASH_PORT_ANY;
    }
    return (ash_port_type)type;
}

static void declare_variable(ash__compiler *compiler, const ash_json *json) {
    ash__graph_program *program = compiler->program;
    const uint32_t index = program->variables.count;

    if (index >= ASH_MAX_GRAPH_UNITS) {
        ash_report_at(&compiler->report, json->key_place, "more than %d variables",
                      ASH_MAX_GRAPH_UNITS);
        return;
    }
    if (!check_name(compiler, json->key, json->key_length, json->key_place) ||
        !declare_name(compiler, ASH__SYMBOL_VARIABLE, json->key, index, json->key_place)) {
        return;
    }

    ash__graph_variable variable = {
        .scope = compiler->scope, .place = json->place, .node = ASH__NO_INDEX};
    memcpy(variable.name, json->key, json->key_length);
    variable.type = read_declaration(compiler, json, &variable.initial);

    (void)ash__compiler_emit(compiler, variables, variable);
}

static void declare_ports(ash__compiler *compiler, const ash_json *object, ash__port_list *list) {
    /* "call" has one input of its own. */
    const uint32_t most = ASH_MAX_UNIT_PORTS - 1;

    for (uint32_t i = 0; object && i < object->count; i++) {
        const ash_json *json = &object->items[i];
        if (i == most) {
            ash_report_at(&compiler->report, json->key_place, "more than %u %s", most, object->key);
            return;
        }

        if (strcmp(json->key, "graph") == 0 || ash_json_get(object, json->key) != json) {
            ash_report_at(&compiler->report, json->key_place, "the name \"%.63s\" is taken",
                          json->key);
        } else if (check_name(compiler, json->key, json->key_length, json->key_place)) {
            ash_graph_value unused = {0};
            list->ports[list->count].name = json->key;
            list->ports[list->count].type = read_declaration(compiler, json, &unused);
            list->initial[list->count++] = ash_json_get(json, "value");
        }
    }
}

/* ---- Units ---- */

static const ash_unit *find_unit(ash__compiler *compiler, const ash_json *name) {
    ash_error error;
    const ash_unit *unit = ash_registry_find(compiler->units, name->text, "unit", &error);
    if (!unit) {
        ash_report_at(&compiler->report, name->place, "%s", error.message);
    }
    return unit;
}

/* Returns where a key of a unit was surely meant to be, or NULL. */
static const char *proper_place(const ash_unit *unit, const ash_json *json, const ash_json *item) {
    const char *key = item->key;
    const bool is_input =
        ash_find_named(unit->inputs, ASH_MAX_UNIT_PORTS, sizeof *unit->inputs, key, "", NULL);
    const bool is_exit = unit->exits[0] ? ash_find_named(unit->exits, ASH_MAX_UNIT_PORTS,
                                                         sizeof *unit->exits, key, "", NULL) != NULL
                                        : strcmp(key, "then") == 0;

    if (strcmp(key, "at") == 0 && item->type == ASH_JSON_ARRAY) {
        return NULL;
    }
    if (is_input && !ash_json_get(ash_json_get(json, "in"), key)) {
        return "put it inside \"in\"";
    }
    if (is_exit && item->type == ASH_JSON_STRING) {
        return "put it inside \"next\"";
    }
    return strcmp(key, "inputs") == 0 && !ash_json_get(json, "in") ? "call it \"in\"" : NULL;
}

/* Only a checker reports these, since the format lets an editor use any key. */
static void check_stray_keys(ash__compiler *compiler, const ash_unit *unit, const ash_json *json) {
    for (uint32_t i = 0; unit && compiler->file->find_names && i < json->count; i++) {
        const ash_json *item = &json->items[i];
        const char *advice = proper_place(unit, json, item);
        if (advice) {
            ash_report_at(&compiler->report, item->key_place, "\"%s\" is ignored here: %s",
                          item->key, advice);
        }
    }
}

/* A node whose unit is unknown keeps its id, so that links to it are not reported as well. */
static void declare_node(ash__compiler *compiler, const ash_json *json) {
    ash_report *report = &compiler->report;
    ash__graph_program *program = compiler->program;
    if (!ash_json_expect(report, json, ASH_JSON_OBJECT)) {
        return;
    }

    const ash_json *id = ash_json_required(report, json, "id", ASH_JSON_STRING);
    if (!id || !check_name(compiler, id->text, id->length, id->place)) {
        return;
    }

    compiler->unit_id = id->text;
    check_keys(compiler, json, unit_keys);
    const ash_json *name = ash_json_required(report, json, "unit", ASH_JSON_STRING);

    ash__graph_node node = {
        .unit = name ? find_unit(compiler, name) : NULL,
        .scope = compiler->scope,
        .place = json->place,
        .variable = ASH__NO_INDEX,
        .callee = ASH__NO_INDEX,
    };
    memcpy(node.id, id->text, id->length);
    check_stray_keys(compiler, node.unit, json);

    if (declare_name(compiler, ASH__SYMBOL_NODE, id->text, program->nodes.count, id->place) &&
        ash__compiler_note(compiler, node_texts, json)) {
        (void)ash__compiler_emit(compiler, nodes, node);
    }
}

/* A scope's nodes are all added before those of its nested graphs, so they are one run of indices.
 */
static void declare_nodes(ash__compiler *compiler, const ash_json *units) {
    ash__graph_program *program = compiler->program;
    const uint32_t first = program->nodes.count;

    if (units->count > ASH_MAX_GRAPH_UNITS - first) {
        ash_report_at(&compiler->report, units->place, "more than %d units", ASH_MAX_GRAPH_UNITS);
        return;
    }

    for (uint32_t i = 0; i < units->count && !ash__compiler_stopped(compiler); i++) {
        declare_node(compiler, &units->items[i]);
        compiler->unit_id = "";
    }
    program->scopes.items[compiler->scope].first_node = first;
    program->scopes.items[compiler->scope].node_count = program->nodes.count - first;
}

/* ---- Graphs and their files ---- */

/* The tree lasts as long as the compiler, since its symbols and ports point into it. */
static const ash_json *parse(ash__compiler *compiler, ash_source source) {
    ash_error error;
    source.allocator = *compiler->scratch;

    ash_json *root = ash_json_read(&source, ASH_JSON_TYPED, &error);
    if (!root) {
        ash_report_error(&compiler->report, (ash_place){0}, &error);
    }
    compiler->files_read += root != NULL;
    return root;
}

/* Only the files around this one count. Two graphs side by side may name the same file. */
static bool is_being_read(const ash__compiler *compiler, const char *path) {
    const ash__graph_scope *scopes = compiler->program->scopes.items;

    for (uint32_t at = compiler->scope; at != ASH__NO_INDEX; at = scopes[at].parent) {
        if (strcmp(scopes[at].file, path) == 0) {
            return true;
        }
    }
    return false;
}

/* An asset stores the nested files in the order that they are read here, with no paths, so that
 * order is a format. */
static const ash_json *read_file(ash__compiler *compiler, const ash_json *name,
                                 char path[ASH_MAX_SOURCE_PATH + 1]) {
    ash_bytes bytes = {.allocator = *compiler->scratch};
    ash_error error;

    ash_status status = ash_files_resolve(compiler->report.file, name->text, path, &error);
    if (status == ASH_OK && is_being_read(compiler, path)) {
        status = ash_fail(&error, ASH_BAD_DATA, "\"%s\" is nested in itself", path);
    }
    if (status == ASH_OK && compiler->files_read >= ASH_MAX_GRAPH_FILES) {
        status = ash_fail(&error, ASH_LIMIT, "more than %d files", ASH_MAX_GRAPH_FILES);
    }
    if (status == ASH_OK) {
        status = ash_files_read(&compiler->file->files, path, &bytes, &error);
    }

    const ash_json *root = NULL;
    if (status == ASH_OK) {
        root = parse(compiler, (ash_source){.data = bytes.data, .size = bytes.size, .name = path});
    } else {
        ash_report_error(&compiler->report, name->place, &error);
    }
    ash_bytes_release(&bytes);
    return root;
}

/* Adds a scope inside `parent`, and makes it the place of the faults that follow. */
static bool open_scope(ash__compiler *compiler, uint32_t parent, const char *name,
                       const char *file) {
    ash__graph_program *program = compiler->program;
    const char *outer = parent == ASH__NO_INDEX ? "" : program->scopes.items[parent].path;

    char path[(ASH_MAX_GRAPH_DEPTH + 1) * (ASH_MAX_NAME + 1)];
    (void)snprintf(path, sizeof path, "%s%s%s", outer, outer[0] ? "/" : "", name);
    const ash__graph_scope scope = {.path = ash__copy_text(compiler->lasting, path),
                                    .file = ash__copy_text(compiler->lasting, file),
                                    .parent = parent,
                                    .entry = ASH__NO_INDEX};

    if (!ash__compiler_has_memory(compiler, scope.path && scope.file) ||
        !ash__compiler_note(compiler, scope_texts, (ash__scope_text){0}) ||
        !ash__compiler_emit(compiler, scopes, scope)) {
        return false;
    }

    ash__compiler_at_scope(compiler, program->scopes.count - 1);
    return true;
}

static void declare_graph(ash__compiler *compiler, const ash_json *json, uint32_t depth);

/* The name is declared before the body is read. A graph that calls itself then resolves, and the
 * search for cycles gives the right message. */
static void declare_nested_graph(ash__compiler *compiler, const ash_json *json, uint32_t depth) {
    const uint32_t parent = compiler->scope;
    const uint32_t index = compiler->program->scopes.count;

    if (depth > ASH_MAX_GRAPH_DEPTH || index > ASH_MAX_GRAPH_UNITS) {
        ash_report_at(&compiler->report, json->key_place,
                      "too many nested graphs: there may be %d, up to %d deep", ASH_MAX_GRAPH_UNITS,
                      ASH_MAX_GRAPH_DEPTH);
        return;
    }
    if (!check_name(compiler, json->key, json->key_length, json->key_place) ||
        !declare_name(compiler, ASH__SYMBOL_GRAPH, json->key, index, json->key_place)) {
        return;
    }

    char path[ASH_MAX_SOURCE_PATH + 1];
    const bool is_file = json->type == ASH_JSON_STRING;
    const ash_json *body = is_file ? read_file(compiler, json, path) : json;

    /* A file that cannot be read still gets its scope, so that calls to it are not reported too. */
    if (open_scope(compiler, parent, json->key, is_file && body ? path : compiler->report.file)) {
        declare_graph(compiler, body, depth);
    }
    ash__compiler_at_scope(compiler, parent);
}

static void declare_graph(ash__compiler *compiler, const ash_json *json, uint32_t depth) {
    ash_report *report = &compiler->report;
    if (!ash_json_expect(report, json, ASH_JSON_OBJECT)) {
        return;
    }
    if (ash_json_get(json, "recipes") && !ash_json_get(json, "units")) {
        ash_report_at(report, json->place,
                      "this is a file of recipes, not a graph: a scene lists it with \"kind\": "
                      "\"recipes\"");
        return;
    }
    check_keys(compiler, json, graph_keys);

    const ash_json *version = ash_json_optional(report, json, "version", ASH_JSON_NUMBER);
    double number = 1;
    if (ash_json_double(report, version, &number) && number != 1) {
        ash_report_at(report, version->place, "this is version %s, and only 1 can be read",
                      version->text);
        return;
    }

    ash__scope_text *text = &compiler->scope_texts.items[compiler->scope];
    text->was_read = true;
    declare_ports(compiler, ash_json_optional(report, json, "inputs", ASH_JSON_OBJECT),
                  &text->inputs);
    declare_ports(compiler, ash_json_optional(report, json, "outputs", ASH_JSON_OBJECT),
                  &text->outputs);

    /* This order numbers the variables and nodes, and saves hold those numbers. */
    const ash_json *variables = ash_json_optional(report, json, "variables", ASH_JSON_OBJECT);
    for (uint32_t i = 0; variables && i < variables->count && !ash__compiler_stopped(compiler);
         i++) {
        declare_variable(compiler, &variables->items[i]);
    }

    const ash_json *units = ash_json_required(report, json, "units", ASH_JSON_ARRAY);
    if (units) {
        declare_nodes(compiler, units);
    }

    const ash_json *graphs = ash_json_optional(report, json, "graphs", ASH_JSON_OBJECT);
    for (uint32_t i = 0; graphs && i < graphs->count && !ash__compiler_stopped(compiler); i++) {
        declare_nested_graph(compiler, &graphs->items[i], depth + 1);
    }
}

void ash__graph_declare(ash__compiler *compiler) {
    ash_source source = compiler->file->source;
    source.name = compiler->report.file;

    if (open_scope(compiler, ASH__NO_INDEX, "", source.name)) {
        declare_graph(compiler, parse(compiler, source), 0);
    }
}
