/* logic.c: behaviour trees and script graphs, and what each is doing now. */
#include "net/sim/views/writers.h"
#include "sim/ai/tree.h"
#include "sim/base/name.h"
#include "sim/formats/text.h"
#include "sim/rules/graph.h"

/* ---- Behaviour trees ---- */

static void write_node(ash__json *json, const ash_tree_node *node) {
    ash__json_open(json, NULL, '{');
    ash__json_uint(json, "depth", node->depth);
    ash__json_label(json, "type", node->type);
    ash__json_label(json, "name", node->name);

    ash__json_open(json, "ports", '{');
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        ash__json_label(json, node->attributes[i].name, node->attributes[i].value);
    }
    ash__json_close(json, '}');
    ash__json_close(json, '}');
}

/* The nodes come depth first, which is also the order of an agent's states. */
ash_status ash__view_tree(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    (void)err;
    if (!ash_tree_node_at(request->world, request->asset, 0)) {
        return ASH_OK;
    }

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '[');
    for (uint32_t i = 0; ash_tree_node_at(request->world, request->asset, i); i++) {
        write_node(&json, ash_tree_node_at(request->world, request->asset, i));
    }
    ash__json_close(&json, ']');
    return ASH_OK;
}

static void write_entry(ash__json *json, const ash_tree_entry *entry) {
    const ash_tree_value *value = &entry->value;

    ash__json_open(json, NULL, '{');
    ash__json_uint(json, "subtree", entry->subtree);
    ash__json_label(json, "key", entry->key);
    ash__json_label(json, "type", ash_tree_value_type_name(value->type));

    if (value->type == ASH_TREE_ANY) {
        ash__json_string(json, "value", NULL);
    } else if (value->type == ASH_TREE_TEXT) {
        ash__json_label(json, "value", value->text);
    } else if (value->type == ASH_TREE_ENTITY) {
        ash__json_id(json, "value", value->entity.bits);
    } else if (value->type == ASH_TREE_POINT) {
        ash__json_floats(json, "value", value->point, 3);
    } else {
        ash__json_real(json, "value", value->number, false);
    }
    ash__json_close(json, '}');
}

ash_status ash__view_agent(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    static const char letters[] = {[ASH_TREE_IDLE] = '.',
                                   [ASH_TREE_RUNNING] = 'r',
                                   [ASH_TREE_SUCCESS] = 's',
                                   [ASH_TREE_FAILURE] = 'f',
                                   [ASH_TREE_SKIPPED] = 'k'};
    const ash_world *world = request->world;
    const ash_tree_agent *agent = ash_get(world, request->entity, ash_tree_agent);
    (void)err;
    if (!agent || !agent->tree.bits) {
        return ASH_OK;
    }

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_hex(&json, "tree", agent->tree.bits);

    /* A root is idle again once it has finished, so it shows its last result instead. */
    ash__json_open(&json, "states", '"');
    for (uint32_t i = 0; ash_tree_node_at(world, agent->tree, i); i++) {
        const size_t state = i > 0 ? ash_tree_state_at(world, request->entity, i)
                                   : ash_tree_result_of(world, request->entity);
        ash__put(out, &letters[state < sizeof letters ? state : ASH_TREE_IDLE], 1);
    }
    ash__json_close(&json, '"');

    ash_tree_entry entry;
    ash__json_open(&json, "entries", '[');
    for (uint32_t i = 0; ash_tree_entry_at(world, request->entity, i, &entry); i++) {
        write_entry(&json, &entry);
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- Script graphs ---- */

static void write_variable(ash__json *json, const ash_script_variable *variable) {
    const ash_graph_value *value = &variable->value;

    ash__json_open(json, NULL, '{');
    ash__json_label(json, "graph", variable->graph);
    ash__json_label(json, "name", variable->name);

    if (variable->type == ASH_PORT_NUMBER) {
        ash__json_real(json, "value", value->number, false);
    } else if (variable->type == ASH_PORT_BOOL) {
        ash__json_boolean(json, "value", value->truth);
    } else if (variable->type == ASH_PORT_TEXT) {
        ash__json_string_within(json, "value", value->text, sizeof value->text);
    } else if (variable->type == ASH_PORT_VECTOR) {
        const float vector[] = {value->vector.x, value->vector.y, value->vector.z};
        ash__json_floats(json, "value", vector, 3);
    } else if (variable->type == ASH_PORT_ASSET) {
        ash__json_hex(json, "value", value->asset.bits);
    } else {
        const bool is_entity = variable->type == ASH_PORT_ENTITY;
        ash__json_id(json, "value", is_entity ? value->entity.bits : value->group.bits);
    }
    ash__json_close(json, '}');
}

static void write_script(ash__json *json, ash_world *world, ash_entity entity) {
    const ash_asset graph = ash_get(world, entity, ash_script)->graph;
    const ash_name *name = ash_get(world, entity, ash_name);

    ash__json_string_within(json, "name", (name ? name : &(const ash_name){0})->text,
                            sizeof name->text);
    if (graph.bits) {
        ash__json_hex(json, "graph", graph.bits);
    } else {
        ash__json_string(json, "graph", NULL);
    }

    ash_script_variable variable;
    ash__json_open(json, "variables", '[');
    for (uint32_t i = 0; ash_script_variable_at(world, entity, i, &variable); i++) {
        write_variable(json, &variable);
    }
    ash__json_close(json, ']');

    ash_unit_activity activity;
    ash__json_open(json, "activity", '[');
    for (uint32_t i = 0; ash_unit_activity_at(world, graph, i, &activity); i++) {
        ash__json_open(json, NULL, '{');
        ash__json_uint(json, "runs", activity.runs);
        ash__json_uint(json, "tick", activity.last_tick);
        ash__json_label(json, "graph", activity.graph);
        ash__json_label(json, "unit", activity.unit);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

ash_status ash__view_scripts(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = ash__page_json(out);
    return ash__json_each(&json, NULL, request->world, ASH_ID(ash_script), write_script, err);
}

/* The editor is given the file's text, as UTF-8, so that it can keep comments and layout. */
ash_status ash__view_graph(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    if (!ash_asset_get(request->world, request->asset, &ash_graph_kind)) {
        return ASH_OK;
    }

    const ash_asset_desc *file = ash_asset_source(request->world, request->asset);
    const ash_source source = {file->data, file->size, file->name, out->allocator};
    ash_bytes text = {0};
    ASH_TRY(ash_text_read(&source, &text, err));

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_chars(&json, "text", (const char *)text.data, text.size);
    ash__json_label(&json, "name", file->name);
    ash__json_close(&json, '}');

    ash_bytes_release(&text);
    return ASH_OK;
}

ash_status ash__view_palette(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_world *world = request->world;
    ash__json json = ash__page_json(out);

    ash__json_open(&json, NULL, '{');
    ash__json_key(&json, "units");
    ASH_TRY(ash_units_json(world, ash_bytes_sink(out), err));

    ash__json_open(&json, "descriptors", '[');
    for (ash_descriptor each = {1}; ash_descriptor_info(world, each); each.bits++) {
        ash__json_label(&json, NULL, ash_descriptor_info(world, each)->name);
    }
    ash__json_close(&json, ']');
    ash__json_close(&json, '}');
    return ASH_OK;
}
