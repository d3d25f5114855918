/* view_logic.c: behaviour trees and script graphs, and what each is doing now. */
#include "net/sim/views_private.h"
#include "sim/ai/tree.h"
#include "sim/base/name.h"
#include "sim/formats/text.h"
#include "sim/rules/graph.h"

#include <inttypes.h>

/* ---- Behaviour trees ---- */

ash_status ash__view_tree(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    (void)err;
    if (!ash_tree_node_at(request->world, request->asset, 0)) {
        return ASH_OK;
    }

    const ash_tree_node *node = NULL;
    ash__put_u8(json, '[');
    for (uint32_t i = 0; (node = ash_tree_node_at(request->world, request->asset, i)); i++) {
        ash__json_next(json);
        ash__put_format(json, "{\"depth\":%" PRIu32, node->depth);
        ash__json_member(json, "type", node->type, SIZE_MAX);
        ash__json_member(json, "name", node->name, SIZE_MAX);

        ash__put_format(json, ",\"ports\":{");
        for (uint32_t at = 0; at < node->attribute_count; at++) {
            ash__json_next(json);
            ash__json_text(json, node->attributes[at].name);
            ash__put_u8(json, ':');
            ash__json_text(json, node->attributes[at].value);
        }
        ash__put_format(json, "}}");
    }

    ash__put_u8(json, ']');
    return ASH_OK;
}

static void write_entry(ash_bytes *json, const ash_tree_entry *entry) {
    const ash_tree_value *value = &entry->value;

    ash__json_next(json);
    ash__put_format(json, "{\"subtree\":%" PRIu32, entry->subtree);
    ash__json_member(json, "key", entry->key, SIZE_MAX);
    ash__json_member(json, "type", ash_tree_value_type_name(value->type), SIZE_MAX);
    ash__put_format(json, ",\"value\":");

    if (value->type == ASH_TREE_ANY) {
        ash__put_format(json, "null");
    } else if (value->type == ASH_TREE_TEXT) {
        ash__json_text(json, value->text);
    } else if (value->type == ASH_TREE_ENTITY) {
        ash__json_handle(json, value->entity.bits);
    } else if (value->type == ASH_TREE_POINT) {
        ash__json_floats(json, value->point, 3);
    } else {
        ash__put_json_number(json, value->number, false);
    }
    ash__put_u8(json, '}');
}

ash_status ash__view_agent(const ash_view_request *request, ash_bytes *json, ash_error *err) {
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

    ash__put_format(json, "{\"tree\":");
    ash__json_asset(json, agent->tree);

    /* A root is idle again once it has finished, so it shows its last result instead. */
    ash__put_format(json, ",\"states\":\"");
    for (uint32_t i = 0; ash_tree_node_at(world, agent->tree, i); i++) {
        const size_t state = i > 0 ? ash_tree_state_at(world, request->entity, i)
                                   : ash_tree_result_of(world, request->entity);
        ash__put(json, &letters[state < sizeof letters ? state : ASH_TREE_IDLE], 1);
    }

    ash_tree_entry entry;
    ash__put_format(json, "\",\"entries\":[");
    for (uint32_t i = 0; ash_tree_entry_at(world, request->entity, i, &entry); i++) {
        write_entry(json, &entry);
    }

    ash__put_format(json, "]}");
    return ASH_OK;
}

/* ---- Script graphs ---- */

static void write_script(ash_world *world, ash_entity entity, ash_bytes *json) {
    const ash_asset graph = ash_get(world, entity, ash_script)->graph;
    const ash_name *name = ash_get(world, entity, ash_name);

    ash__json_member(json, "name", name ? name->text : "", sizeof name->text);
    ash__put_format(json, ",\"graph\":");
    ash__json_asset(json, graph);

    ash_unit_activity activity;
    ash__put_format(json, ",\"activity\":[");
    for (uint32_t i = 0; ash_unit_activity_at(world, graph, i, &activity); i++) {
        ash__json_next(json);
        ash__put_format(json, "{\"runs\":%" PRIu64 ",\"tick\":%" PRIu64, activity.runs,
                        activity.last_tick);
        ash__json_member(json, "graph", activity.graph, SIZE_MAX);
        ash__json_member(json, "unit", activity.unit, SIZE_MAX);
        ash__put_u8(json, '}');
    }
    ash__put_u8(json, ']');
}

ash_status ash__view_scripts(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    return ash__json_each(request->world, ASH_ID(ash_script), write_script, json, err);
}

ash_status ash__view_graph(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    if (!ash_asset_get(request->world, request->asset, &ash_graph_kind)) {
        return ASH_OK;
    }

    const ash_asset_desc *file = ash_asset_source(request->world, request->asset);
    const ash_source source = {file->data, file->size, file->name, json->allocator};
    ash_bytes text = {0};
    ASH_TRY(ash_text_read(&source, &text, err));

    ash__put_format(json, "{\"text\":");
    ash__put_json_text(json, (const char *)text.data, text.size);
    ash__json_member(json, "name", file->name, SIZE_MAX);
    ash__put_u8(json, '}');

    ash_bytes_release(&text);
    return ASH_OK;
}

ash_status ash__view_palette(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    ash__put_format(json, "{\"units\":");
    ASH_TRY(ash_units_json(request->world, ash_bytes_sink(json), err));

    const ash_descriptor_desc *descriptor = NULL;
    ash__put_format(json, ",\"descriptors\":[");
    for (uint32_t i = 1; (descriptor = ash_descriptor_info(request->world, (ash_descriptor){i}));
         i++) {
        ash__json_next(json);
        ash__json_text(json, descriptor->name);
    }

    ash__put_format(json, "]}");
    return ASH_OK;
}
