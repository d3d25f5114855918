/* check.c: `ashlar check` reads any supported file, and says what it holds or what is wrong.
 * It reads through the same calls as a game, so a file that passes here also loads there. */
#include "sim/ai/terrain.h"
#include "sim/ai/tree.h"
#include "sim/formats/grid_map.h"
#include "sim/formats/text.h"
#include "sim/formats/tiled.h"
#include "sim/formats/vox.h"
#include "sim/machines/machines.h"
#include "sim/rules/forge.h"
#include "sim/rules/graph.h"
#include "sim/rules/mission.h"
#include "sim/rules/scene.h"
#include "tools/commands/cli.h"
#include "tools/commands/drafts.h"
#include "tools/commands/sniff.h"
#include "tools/games/game.h"
#include "tools/games/scenes/scenes.h"

#include <inttypes.h>
#include <stdio.h>

/* The facts go both ways at once, and one of the two is printed. */
typedef struct check {
    sniffed input;
    ash_source source;
    ash_files files; /* Reaches those that it names. */
    ash__json json;
    ash_bytes words;
    uint32_t printed_errors;
    ash__map printed; /* By the hash of the message. */
    ash_error err;
} check;

/* ---- Facts ---- */

static void say_label(check *self, const char *key) {
    ash__put_format(&self->words, "  %-14s", key);
}

static void say_count(check *self, const char *key, uint64_t count) {
    ash__json_uint(&self->json, key, count);
    say_label(self, key);
    ash__put_format(&self->words, "%" PRIu64 "\n", count);
}

static void say_bool(check *self, const char *key, bool value) {
    ash__json_boolean(&self->json, key, value);
    say_label(self, key);
    ash__put_format(&self->words, "%s\n", value ? "yes" : "no");
}

/* Quoted as JSON, since text from a file must not reach a terminal as it is. */
static void say_text(check *self, const char *key, const char *text) {
    ash__json_string(&self->json, key, text);
    say_label(self, key);
    ash__json_string(&(ash__json){.out = &self->words}, NULL, text);
    ash__put_u8(&self->words, '\n');
}

static void say_names(check *self, const char *key, const char *const *names, uint32_t count) {
    ash__json words = {.out = &self->words, .spaced = true};
    ash__json_open(&self->json, key, '[');
    say_label(self, key);

    for (uint32_t i = 0; i < count; i++) {
        ash__json_string(&self->json, NULL, names[i]);
        ash__json_string(&words, NULL, names[i]);
    }

    ash__json_close(&self->json, ']');
    ash__put_format(&self->words, "%s\n", count == 0 ? "none" : "");
}

static void say_size(check *self, const uint32_t size[3]) {
    ash__json_open(&self->json, "size", '[');
    for (int axis = 0; axis < 3; axis++) {
        ash__json_uint(&self->json, NULL, size[axis]);
    }
    ash__json_close(&self->json, ']');

    say_label(self, "size");
    ash__put_format(&self->words, "%" PRIu32 " x %" PRIu32 " x %" PRIu32 "\n", size[0], size[1],
                    size[2]);
}

/* The palette indices that blocks use, as MagicaVoxel shows them and a scene maps them. */
static void say_colours(check *self, const ash_vox *vox) {
    bool is_used[256] = {false};
    for (uint32_t i = 0; i < vox->block_count; i++) {
        is_used[vox->blocks[i].colour] = true;
    }

    ash__json words = {.out = &self->words, .spaced = true};
    ash__json_open(&self->json, "colours", '[');
    say_label(self, "colours");

    for (uint32_t index = 1; index < 256; index++) {
        if (is_used[vox->shown_colours[index]]) {
            ash__json_uint(&self->json, NULL, index);
            ash__json_uint(&words, NULL, index);
        }
    }
    ash__json_close(&self->json, ']');
    ash__put_u8(&self->words, '\n');
}

/* A file that is read twice, or a subtree that is used twice, still has each fault printed once. */
static void print_error(void *user, const ash_error *error) {
    check *self = user;
    const uint64_t key = ash__hash_bytes(0, error->message, strlen(error->message)) | 1;
    if (ash__map_get(&self->printed, key)) {
        return;
    }

    (void)ash__map_put(&self->words.allocator, &self->printed, key, self);
    self->printed_errors++;
    (void)cli_fail(error);
}

/* ---- Each kind of file ---- */

static bool check_vox(check *self) {
    ash_vox *vox = ash_vox_read(&self->source, &self->err);
    if (!vox) {
        return false;
    }

    say_count(self, "version", vox->version);
    say_count(self, "models", vox->model_count);
    say_count(self, "voxels", vox->voxel_count);
    say_count(self, "blocks", vox->block_count);
    say_size(self, vox->size);
    say_colours(self, vox);

    uint32_t islands = 0;
    const bool counted = ash_vox_count_islands(NULL, vox, &islands, &self->err) == ASH_OK;
    say_count(self, "islands", islands);
    ash_vox_destroy(vox);
    return counted;
}

static bool check_tree(check *self) {
    const ash_tree_file file = {.source = self->source, .files = self->files};
    ash_tree_summary *summary = ash_tree_summary_read(&file, &self->err);
    if (!summary) {
        return false;
    }

    say_count(self, "format", summary->format);
    say_count(self, "trees", summary->trees);
    say_count(self, "nodes", summary->nodes);
    say_names(self, "host_nodes", summary->host_nodes, summary->host_node_count);
    say_names(self, "host_subtrees", summary->host_subtrees, summary->host_subtree_count);
    ash_tree_summary_destroy(summary);
    return true;
}

static bool check_map(check *self) {
    ash_grid_map *map = ash_grid_map_read(&self->source, &self->err);
    if (!map) {
        return false;
    }

    uint64_t open = 0;
    for (size_t i = 0; i < (size_t)map->width * map->height; i++) {
        open += map->open[i];
    }

    say_count(self, "width", map->width);
    say_count(self, "height", map->height);
    say_count(self, "open_cells", open);
    ash_grid_map_destroy(map);
    return true;
}

static bool check_scenario(check *self) {
    ash_grid_scenario *scenario = ash_grid_scenario_read(&self->source, &self->err);
    if (!scenario) {
        return false;
    }

    say_count(self, "problems", scenario->problem_count);
    ash_grid_scenario_destroy(scenario);
    return true;
}

static uint64_t count_tiles(const ash_tiled_layer *layer) {
    uint64_t tiles = 0;
    for (uint32_t k = 0; k < layer->chunk_count; k++) {
        const ash_tiled_chunk *chunk = &layer->chunks[k];
        for (uint32_t i = 0; i < chunk->width * chunk->height; i++) {
            tiles += (chunk->tiles[i] & ASH_TILED_GID) != 0;
        }
    }
    return tiles;
}

static void say_missing_files(check *self, const ash_tiled *map) {
    const char *names[32];
    uint32_t count = 0;

    for (uint32_t i = 0; i < map->object_count && count < ASH_COUNT_OF(names); i++) {
        const char *name = map->objects[i].missing_file;
        for (uint32_t k = 0; name && k < count; k++) {
            name = strcmp(names[k], name) == 0 ? NULL : name;
        }
        if (name) {
            names[count++] = name;
        }
    }
    say_names(self, "missing_files", names, count);
}

static bool check_tiled(check *self) {
    const ash_files files = self->files;
    ash_tiled *map = ash_tiled_read(&self->source, &files, &self->err);
    if (!map) {
        return false;
    }

    uint64_t tiles = 0;
    for (uint32_t i = 0; i < map->tile_layer_count; i++) {
        tiles += count_tiles(&map->tile_layers[i]);
    }

    say_count(self, "width", map->width);
    say_count(self, "height", map->height);
    say_bool(self, "infinite", map->infinite);
    say_count(self, "tile_layers", map->tile_layer_count);
    say_count(self, "objects", map->object_count);
    say_count(self, "tiles", tiles);
    say_missing_files(self, map);
    ash_tiled_destroy(map);
    return true;
}

static uint64_t count_values(const ash_json *value) {
    uint64_t count = 1;
    for (uint32_t i = 0; i < value->count; i++) {
        count += count_values(&value->items[i]);
    }
    return count;
}

/* Strict JSON is tried first, to tell whether other programs can read the file too. */
static bool check_json(check *self) {
    ash_json *strict = ash_json_read(&self->source, ASH_JSON_STRICT, NULL);
    ash_json *root = strict ? strict : ash_json_read(&self->source, ASH_JSON_TYPED, &self->err);
    if (!root) {
        return false;
    }

    say_count(self, "values", count_values(root));
    say_bool(self, "strict", strict != NULL);
    ash_json_destroy(root);
    return true;
}

static void print_graph_fault(void *user, const ash_graph_fault *fault) {
    print_error(user, fault->error);
}

/* A scene's load has already said which descriptors it lacks. With no scene, any name may be one of
 * a scene's, but for a kind of objective. */
static ash_status allow_descriptor(void *user, const char *name, ash_error *err) {
    const check *self = user;
    (void)err;
    return self->input.kind == SNIFF_SCENE || !strchr(name, '.') ? ASH_OK : ASH_NOT_FOUND;
}

/* With `find_names`, the entities that the graph names must be in the world. */
static bool is_sound_graph(check *self, ash_world *world, ash_source source, bool find_names) {
    const ash_graph_file file = {.source = source,
                                 .files = self->files,
                                 .on_fault = print_graph_fault,
                                 .user = self,
                                 .find_names = find_names,
                                 .find_descriptor = allow_descriptor};
    return ash_graph_check(world, &file, &self->err) == ASH_OK;
}

/* A scene loads its graphs before its entities exist, so their names wait for this second look. It
 * goes by the scene's text, since a graph with another fault has not become an asset. */
static void check_names_in_graphs(check *self, ash_world *world) {
    const ash_files files = self->files;
    ash_json *root = ash_json_read(&self->source, ASH_JSON_TYPED, NULL);
    const ash_json *assets = root ? ash_json_get(root, "assets") : NULL;

    for (uint32_t i = 0; assets && assets->type == ASH_JSON_OBJECT && i < assets->count; i++) {
        const char *name = drafts_path_of_asset(&assets->items[i]);
        char path[ASH_MAX_SOURCE_PATH + 1];
        ash_bytes bytes = {0};

        if (name && ash_files_resolve(self->source.name, name, path, NULL) == ASH_OK &&
            ash_files_read(&files, path, &bytes, NULL) == ASH_OK) {
            const ash_source graph = {.data = bytes.data, .size = bytes.size, .name = path};
            (void)is_sound_graph(self, world, graph, true);
        }
        ash_bytes_release(&bytes);
    }
    ash_json_destroy(root);
}

static void check_loaded_scene(check *self, ash_world *world, ash_entity scene) {
    ash_report report = {self->source.name, print_error, self, .count = self->printed_errors};
    check_names_in_graphs(self, world);
    ash_mission_check(world, &report);
    if (self->printed_errors == 0) {
        ash_mission_review(world, &report);
    }

    uint32_t count;
    const ash_scene_asset *assets = ash_buffer_get(world, scene, ash_scene_asset, &count);
    uint32_t named = 0;
    for (uint32_t i = 0; i < count; i++) {
        named += assets[i].name[0] != '\0';
    }

    (void)ash_buffer_get(world, scene, ash_scene_member, &count);
    say_count(self, "entities", count);
    say_count(self, "assets", named);
    say_bool(self, "terrain", ash_resource(world, ash_terrain) != NULL);
}

/* With keep_faulty the load goes on past an error, so that one run reports all of them. */
static bool check_scene(check *self) {
    const ash_scene_file file = {.source = self->source,
                                 .files = self->files,
                                 .on_error = print_error,
                                 .user = self,
                                 .keep_faulty = true};
    ash_world *world = game_create_world(game_for_scenes(), NULL, &self->err);
    const ash_entity scene = world ? ash_scene_load(world, &file, &self->err) : ASH_NO_ENTITY;

    if (scene.bits) {
        check_loaded_scene(self, world, scene);
    }
    ash_world_destroy(world);
    return scene.bits && self->printed_errors == 0;
}

static bool check_graph(check *self) {
    ash_world *world = game_create_world(game_for_scenes(), NULL, &self->err);
    const bool is_sound = world && is_sound_graph(self, world, self->source, false);
    ash_world_destroy(world);

    ash_json *root = is_sound ? ash_json_read(&self->source, ASH_JSON_TYPED, &self->err) : NULL;
    if (!root) {
        return false;
    }

    const ash_json *units = ash_json_get(root, "units");
    say_count(self, "units", units ? units->count : 0);
    ash_json_destroy(root);
    return true;
}

/* Reading recipes touches no account, but a forge needs a ledger. */
static ash_status refuse_load(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    (void)user, (void)account, (void)bytes;
    return ash_fail(err, ASH_INVALID, "there is no ledger");
}

static ash_status refuse_store(void *user, uint64_t account, const void *data, size_t size,
                               ash_error *err) {
    (void)user, (void)account, (void)data, (void)size;
    return ash_fail(err, ASH_INVALID, "there is no ledger");
}

static bool check_recipes(check *self) {
    const ash_forge_desc desc = {.recipes = self->source,
                                 .ledger = {refuse_load, refuse_store, NULL}};
    ash_forge *forge = ash_forge_create(&desc, &self->err);
    if (!forge) {
        return false;
    }

    say_count(self, "recipes", ash_forge_recipes(forge)->count);
    ash_forge_destroy(forge);
    return true;
}

/* The account is text, since JSON's readers round a number of 64 bits. */
static void say_account(void *user, uint64_t account, const ash_inventory *inventory) {
    check *self = user;
    ash__json words = {.out = &self->words, .spaced = true};
    char number[24];
    (void)snprintf(number, sizeof number, "%" PRIu64, account);

    ash__put_format(&self->words, "  %-21s", number);
    ash__json_open(&self->json, number, '{');
    ash__json_open(&words, NULL, '{');
    for (uint32_t i = 0; i < inventory->item_count; i++) {
        ash__json_uint(&self->json, inventory->items[i].item, inventory->items[i].count);
        ash__json_uint(&words, inventory->items[i].item, inventory->items[i].count);
    }
    ash__json_close(&self->json, '}');
    ash__json_close(&words, '}');
    ash__put_u8(&self->words, '\n');
}

static bool check_journal(check *self) {
    ash__json_open(&self->json, "accounts", '{');
    const ash_status status = ash_journal_read(&self->source, say_account, self, &self->err);
    ash__json_close(&self->json, '}');
    return status == ASH_OK;
}

static bool check_save(check *self) {
    ash_save_info info;
    if (ash_save_info_read(&self->input.match, &info, &self->err) != ASH_OK) {
        return false;
    }

    say_text(self, "label", info.label);
    say_count(self, "tick", info.tick);
    say_count(self, "tick_rate", info.tick_rate);
    if (info.is_recording) {
        say_count(self, "ticks", info.end_tick - info.tick);
        say_bool(self, "cut", info.is_cut);
    }
    return true;
}

static bool refuse_unknown(check *self) {
    /* It may be a known kind in an unknown encoding. */
    ash_bytes text;
    if (ash_text_read(&self->source, &text, &self->err) != ASH_OK) {
        (void)cli_fail(&self->err);
    }
    ash_bytes_release(&text);

    ash_error_set(&self->err, ASH_BAD_DATA, "%s: %s", self->source.name,
                  self->source.size == 0
                      ? "the file is empty"
                      : "not a kind of file that Ashlar reads: `ashlar check --help` lists them");
    return false;
}

/* ---- The command ---- */

typedef struct file_kind {
    const char *name;
    const char *summary;
    bool (*check)(check *self);
} file_kind;

static const file_kind kinds[] = {
    [SNIFF_VOX] = {"vox", "a MagicaVoxel model", check_vox},
    [SNIFF_TREE] = {"tree", "a file of behaviour trees", check_tree},
    [SNIFF_MAP] = {"map", "a Moving AI map", check_map},
    [SNIFF_SCENARIO] = {"scenario", "a Moving AI scenario", check_scenario},
    [SNIFF_TILED] = {"tiled", "a Tiled map", check_tiled},
    [SNIFF_SCENE] = {"scene", "a scene", check_scene},
    [SNIFF_GRAPH] = {"graph", "a script graph", check_graph},
    [SNIFF_RECIPES] = {"recipes", "a file of forge recipes", check_recipes},
    [SNIFF_JOURNAL] = {"journal", "a forge journal, with these accounts", check_journal},
    [SNIFF_JSON] = {"json", "JSON, of no kind that Ashlar loads", check_json},
    [SNIFF_SAVE] = {"save", "a save", check_save},
    [SNIFF_RECORDING] = {"recording", "a recording", check_save},
    [SNIFF_UNKNOWN] = {"unknown", "", refuse_unknown},
};

static int check_file(check *self, bool as_json) {
    const file_kind *kind = &kinds[self->input.kind];
    ash__json_string(&self->json, "kind", kind->name);

    if (!kind->check(self)) {
        if (self->printed_errors > 1) {
            cli_note("%s: %" PRIu32 " errors", self->source.name, self->printed_errors);
        }
        return self->printed_errors > 0 ? CLI_FAILED : cli_fail(&self->err);
    }
    if (as_json) {
        return cli_json_print(&self->json);
    }
    if (self->words.failed) {
        return cli_fail(&(ash_error){.status = ASH_NO_MEMORY});
    }

    /* An error's message is the text that is known to be safe on a terminal. */
    ash_error heading;
    ash_error_set(&heading, ASH_OK, "%.300s is %s", self->source.name, kind->summary);
    printf("%s\n%.*s", heading.message, (int)self->words.size, (const char *)self->words.data);
    return CLI_DONE;
}

/* The name of a sample mission stands for its built-in scene. */
static ash_status open_input(check *self, const char *path) {
    const game *sample = game_find(path, NULL);
    const char *built_in = sample ? sample->scene : NULL;
    self->files = built_in ? sample_files() : scene_files();

    if (built_in) {
        self->input.kind = SNIFF_SCENE;
        ASH_TRY(ash_files_read(&self->files, built_in, &self->input.bytes, &self->err));
    } else {
        ASH_TRY(sniff_open(&self->input, path, &self->err));
    }

    self->source = (ash_source){.data = self->input.bytes.data,
                                .size = self->input.bytes.size,
                                .name = built_in ? built_in : path};
    return ASH_OK;
}

int check_command(int argc, char **argv) {
    const char *path = NULL;
    bool as_json = false;
    const cli_option options[] = {
        {"FILE", .text = &path, .help = "the file to read, or the name of a sample mission"},
        {"--json", .flag = &as_json, .help = "print one JSON object"},
        {0},
    };

    int status;
    if (!cli_parse(
            argc, argv,
            "Reads a file, and says what it holds or what is wrong with it. It takes .vox\n"
            "models, behaviour trees, Moving AI maps and scenarios, Tiled maps, scenes with\n"
            "their assets, script graphs, forge recipes and journals, any JSON, saves and\n"
            "recordings.",
            options, &status)) {
        return status;
    }

    check self = {.json = cli_json_begin(&(ash_bytes){0})};
    status = open_input(&self, path) == ASH_OK ? check_file(&self, as_json) : cli_fail(&self.err);

    ash_bytes_release(self.json.out);
    ash__map_release(&self.words.allocator, &self.printed);
    ash_bytes_release(&self.words);
    sniff_close(&self.input);
    return status;
}
