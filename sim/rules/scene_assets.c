/* scene_assets.c: the loaders that bring blueprints, trees and graphs into a scene. Each
 * also estimates the memory that its assets take, for the scene's limit. */
#include "sim/rules/scene_assets.h"

#include "sim/ai/tree.h"
#include "sim/formats/vox.h"
#include "sim/machines/machines.h"
#include "sim/rules/graph/graph_private.h"
#include "sim/rules/graph/runner.h"
#include "sim/rules/scene/read.h"

enum { COLOURS = 256 };

#define LIST_BYTES(list) ((uint64_t)(list).capacity * sizeof *(list).items)

/* "blocks" lists, for each kind of block, its palette indices. */
static uint32_t read_mappings(const ash_asset_file *file, ash_block_mapping mappings[COLOURS]) {
    const ash_json *blocks =
        ash_json_optional(file->report, file->options, "blocks", ASH_JSON_OBJECT);
    const char *kinds[COLOURS] = {NULL};
    uint32_t count = 0;

    for (uint32_t i = 0; blocks && i < blocks->count; i++) {
        const ash_json *kind = &blocks->items[i];
        const bool is_list = kind->type == ASH_JSON_ARRAY;

        for (uint32_t k = 0; k < (is_list ? kind->count : 1); k++) {
            const ash_json *index = is_list ? &kind->items[k] : kind;
            uint32_t colour;
            if (!ash_json_uint32(file->report, index, 0, COLOURS - 1, &colour)) {
                continue;
            }

            if (kinds[colour]) {
                ash_report_at(file->report, index->place, "colour %s is already \"%.63s\"",
                              index->text, kinds[colour]);
            } else {
                kinds[colour] = kind->key;
                mappings[count++] = (ash_block_mapping){(uint8_t)colour, kind->key};
            }
        }
    }
    return count;
}

static ash_forward read_forward(const ash_asset_file *file) {
    static const char *const axes[] = {"+x", "+y", "-x", "-y"};
    const ash_json *name =
        ash_json_optional(file->report, file->options, "forward", ASH_JSON_STRING);

    for (size_t i = 0; name && i < ASH_COUNT_OF(axes); i++) {
        if (strcmp(name->text, axes[i]) == 0) {
            return (ash_forward)i;
        }
    }
    if (name) {
        ash_report_at(file->report, name->place, "forward is \"+x\", \"+y\", \"-x\" or \"-y\"");
    }
    return ASH_FORWARD_X;
}

static uint8_t read_face(const ash_asset_file *file, const ash_json *name) {
    static const char *const faces[ASH_FACES] = {"+x", "-x", "+y", "-y", "+z", "-z"};

    for (uint32_t face = 0; name->type == ASH_JSON_STRING && face < ASH_FACES; face++) {
        if (strcmp(name->text, faces[face]) == 0) {
            return (uint8_t)(1U << face);
        }
    }
    ash_report_at(file->report, name->place,
                  "a face is \"+x\", \"-x\", \"+y\", \"-y\", \"+z\" or \"-z\"");
    return 0;
}

/* "joins" lists, for each kind of block, its faces. */
static uint32_t read_joins(const ash_asset_file *file, ash_block_joins joins[ASH_MAX_BLOCK_KINDS]) {
    const ash_json *all = ash_json_optional(file->report, file->options, "joins", ASH_JSON_OBJECT);
    if (all && all->count > ASH_MAX_BLOCK_KINDS) {
        ash_report_at(file->report, all->place, "a world has at most %d kinds of block",
                      ASH_MAX_BLOCK_KINDS);
        return 0;
    }

    for (uint32_t i = 0; all && i < all->count; i++) {
        const ash_json *kind = &all->items[i];
        const bool is_list = kind->type == ASH_JSON_ARRAY;

        joins[i] = (ash_block_joins){kind->key, 0};
        for (uint32_t k = 0; k < (is_list ? kind->count : 1); k++) {
            joins[i].faces |= read_face(file, is_list ? &kind->items[k] : kind);
        }
        if (is_list && kind->count == 0) {
            ash_report_at(file->report, kind->place, "a kind joins on at least one face");
        }
    }
    return all ? all->count : 0;
}

/* Models often share one set of options, so a single colour that a model lacks is no mistake. */
static void check_colours(const ash_asset_file *file, const ash_blueprint_file *desc) {
    ash_error error;
    ash_vox *vox = ash_vox_read(&file->source, &error);
    if (!vox) {
        ash_report_error(file->report, (ash_place){0, 0}, &error);
        return;
    }

    bool is_used[COLOURS] = {false};
    for (uint32_t i = 0; i < vox->block_count; i++) {
        is_used[vox->blocks[i].colour] = true;
    }

    bool matches = false;
    for (uint32_t i = 0; i < desc->mapping_count; i++) {
        matches |= is_used[vox->shown_colours[desc->mappings[i].colour]];
    }

    ash_error_set(&error, ASH_BAD_DATA, "no block has any of these colours; the model uses");
    for (uint32_t shown = 0; shown < COLOURS; shown++) {
        if (is_used[vox->shown_colours[shown]]) {
            ash_error_set(&error, ASH_BAD_DATA, "%s %u", error.message, (unsigned)shown);
        }
    }
    if (!matches) {
        ash_report_error(file->report, ash_json_get(file->options, "blocks")->place, &error);
    }
    ash_vox_destroy(vox);
}

static ash_asset load_blueprint(const ash_asset_file *file) {
    ash_block_mapping mappings[COLOURS];
    ash_block_joins joins[ASH_MAX_BLOCK_KINDS];
    ash_blueprint_file desc = {
        .source = file->source, .mappings = mappings, .max_bytes = file->max_bytes, .joins = joins};

    (void)ash_json_check_keys(
        file->report, file->options,
        (const char *const[]){"blocks", "developer", "forward", "joins", NULL});
    (void)ash_json_bool(file->report, ash_json_get(file->options, "developer"), &desc.by_developer);
    desc.mapping_count = read_mappings(file, mappings);
    desc.forward = read_forward(file);
    desc.join_count = read_joins(file, joins);

    /* A fault that is not in the bytes is in the options. */
    ash_error error;
    const ash_asset asset = ash_blueprint_load(file->world, &desc, &error);
    if (!asset.bits) {
        const bool in_options =
            file->options && (error.status == ASH_NOT_FOUND || error.status == ASH_INVALID);
        ash_report_error(file->report, in_options ? file->options->place : (ash_place){0, 0},
                         &error);
    } else if (desc.mapping_count > 0 && ash__scene_is_being_checked(file)) {
        check_colours(file, &desc);
    }
    return asset;
}

static ash_asset_weight weigh_blueprint(ash_world *world, ash_asset asset) {
    return (ash_asset_weight){ash_blueprint_bytes(world, asset), ash_machine_bytes(world, asset)};
}

static void report_tree_fault(void *user, const ash_error *error) {
    ash_report_error(user, (ash_place){0, 0}, error);
}

static ash_asset load_tree(const ash_asset_file *file) {
    (void)ash_json_check_keys(file->report, file->options, (const char *const[]){"main", NULL});
    const ash_json *chosen =
        ash_json_optional(file->report, file->options, "main", ASH_JSON_STRING);
    const ash_tree_file tree = {.source = file->source,
                                .files = file->files,
                                .main = chosen ? chosen->text : NULL,
                                .on_error = report_tree_fault,
                                .user = file->report};

    return ash_tree_load(file->world, &tree, NULL);
}

/* A buffer may have room for twice what it holds. */
static uint64_t buffer_bytes(uint64_t used) {
    return 2 * used;
}

/* An entry of a blackboard takes a slot, and a string too unless it is given a number. */
static uint64_t entry_bytes(const char *value) {
    enum { SLOT = 48 };
    const char first = value[strspn(value, " -")];
    return SLOT + (first >= '0' && first <= '9' ? 0 : ASH_MAX_TREE_TEXT + 1);
}

/* Errs on the high side: any attribute may name an entry, as may each ":=" of a script. */
static ash_asset_weight weigh_tree(ash_world *world, ash_asset asset) {
    enum { COMPILED_NODE = 320, COMPILED_ENTRY = 320, AGENT_NODE = 8 };
    uint32_t nodes = 0;
    uint64_t entries = 0;
    uint64_t blackboard = 0;

    for (const ash_tree_node *node; (node = ash_tree_node_at(world, asset, nodes)); nodes++) {
        for (uint32_t i = 0; i < node->attribute_count; i++) {
            for (const char *at = node->attributes[i].value; at; entries++) {
                blackboard += entry_bytes(at);
                at = strstr(at, ":=");
                at = at ? at + 2 : NULL;
            }
        }
    }
    return (ash_asset_weight){(uint64_t)nodes * COMPILED_NODE + entries * COMPILED_ENTRY,
                              buffer_bytes((uint64_t)nodes * AGENT_NODE + blackboard)};
}

/* In these two, `user` points to the loader's `file`. */
static void report_graph_fault(void *user, const ash_graph_fault *fault) {
    ash_report_error((*(const ash_asset_file **)user)->report, (ash_place){0, 0}, fault->error);
}

static ash_status keep_descriptor(void *user, const char *name, ash_error *err) {
    return ash__scene_keep_descriptor(*(const ash_asset_file **)user, name, err);
}

static ash_asset load_graph(const ash_asset_file *file) {
    (void)ash_json_check_keys(file->report, file->options, (const char *const[]){NULL});
    const uint32_t faults = file->report->count;
    const ash_graph_file graph = {.source = file->source,
                                  .files = file->files,
                                  .on_fault = report_graph_fault,
                                  .user = (void *)&file,
                                  .find_descriptor = keep_descriptor};

    ash_error error;
    const ash_asset asset = ash_graph_load(file->world, &graph, &error);
    if (!asset.bits && file->report->count == faults) {
        ash_report_error(file->report, (ash_place){0, 0}, &error);
    }
    return asset;
}

static ash_asset_weight weigh_graph(ash_world *world, ash_asset asset) {
    const ash__graph_program *program = ash__graph_program_of(world, asset, NULL);
    if (!program) {
        return (ash_asset_weight){0, 0};
    }

    return (ash_asset_weight){
        LIST_BYTES(program->scopes) + LIST_BYTES(program->nodes) + LIST_BYTES(program->slots) +
            LIST_BYTES(program->values) + LIST_BYTES(program->variables),
        buffer_bytes((program->variables.count + UINT64_C(1)) * sizeof(ash__script_cell))};
}

static const ash_asset_loader loaders[] = {
    {"blueprint", ".vox", load_blueprint, weigh_blueprint, ASH_ID(ash_machine), true},
    {"tree", ".xml", load_tree, weigh_tree, ASH_ID(ash_tree_agent), false},
    {"graph", ".json", load_graph, weigh_graph, ASH_ID(ash_script), false},
};

static ash_status add_loaders(ash_world *world, void *self, ash_error *err) {
    (void)self;

    for (size_t i = 0; i < ASH_COUNT_OF(loaders); i++) {
        ASH_TRY(ash_asset_loader_add(world, &loaders[i], err));
    }
    return ASH_OK;
}

const ash_module ash_scene_assets_module = {
    .name = "scene_assets",
    .needs = ASH_NEEDS(&ash_scene_module),
    .setup = add_loaders,
};

ash_status ash_scene_assets_install(ash_world *world, const ash_scene_assets_desc *desc,
                                    ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_scene_assets_module, NULL, err);
}
