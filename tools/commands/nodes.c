/* nodes.c: `ashlar nodes`, the reference of script units and tree nodes, from their registrations.
 */
#include "sim/ai/tree.h"
#include "sim/formats/json.h"
#include "sim/rules/graph.h"
#include "tools/commands/cli.h"
#include "tools/games/game.h"

#include <stdio.h>

static const char *const tree_kinds[] = {"action", "condition", "decorator", "control", "subtree"};
static const char *const directions[] = {"in", "out", "inout"};

/* ---- As JSON. The text is printed from this too, so that the two cannot differ. ---- */

static void describe_tree_port(ash__json *json, const ash_tree_port *port) {
    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", port->name);
    ash__json_string(json, "type", ash_tree_value_type_name(port->type));
    ash__json_string(json, "direction", directions[port->direction]);
    ash__json_string(json, "doc", port->doc ? port->doc : "");
    if (port->initial) {
        ash__json_string(json, "default", port->initial);
    }
    ash__json_boolean(json, "optional", port->optional);
    ash__json_close(json, '}');
}

static void describe_tree_node(ash__json *json, const ash_tree_type *type) {
    ash__json_open(json, NULL, '{');
    ash__json_string(json, "name", type->name);
    ash__json_string(json, "kind", tree_kinds[type->kind]);
    ash__json_string(json, "doc", type->doc ? type->doc : "");

    ash__json_open(json, "ports", '[');
    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS && type->ports[i].name; i++) {
        describe_tree_port(json, &type->ports[i]);
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

static ash_status describe(const ash_world *world, ash__json *json, ash_error *err) {
    ash__json_open(json, "tree_nodes", '[');
    for (uint32_t i = 0; ash_tree_type_at(world, i); i++) {
        describe_tree_node(json, ash_tree_type_at(world, i));
    }
    ash__json_close(json, ']');

    ash__json_key(json, "units");
    return ash_units_json(world, ash_bytes_sink(json->out), err);
}

/* ---- As text ---- */

static const char *text_of(const ash_json *object, const char *key) {
    const ash_json *value = ash_json_get(object, key);
    return value ? value->text : "";
}

static void print_list(const char *before, const ash_json *list, const char *between,
                       const char *after) {
    for (uint32_t i = 0; list && i < list->count; i++) {
        printf("%s%s%s", i ? between : before, list->items[i].text,
               i + 1 == list->count ? after : "");
    }
}

static void print_ports(const ash_json *ports, const char *direction) {
    for (uint32_t i = 0; ports && i < ports->count; i++) {
        const ash_json *port = &ports->items[i];
        const ash_json *initial = ash_json_get(port, "default");

        printf("    %-5s %-13s %-11s %s", direction ? direction : text_of(port, "direction"),
               text_of(port, "name"), text_of(port, "type"), text_of(port, "doc"));
        print_list(" One of: ", ash_json_get(port, "choices"), " ", ".");

        if (initial && initial->type == ASH_JSON_ARRAY) {
            print_list(" Default: [", initial, ", ", "].");
        } else if (initial) {
            printf(" Default: %s.", initial->text[0] ? initial->text : "empty");
        }
        putchar('\n');
    }
}

static void print_entry(const ash_json *entry) {
    printf("\n  %s (%s)\n    %s\n", text_of(entry, "name"), text_of(entry, "kind"),
           text_of(entry, "doc"));

    print_ports(ash_json_get(entry, "ports"), NULL);
    print_ports(ash_json_get(entry, "inputs"), "in");
    print_ports(ash_json_get(entry, "outputs"), "out");
    print_list("    exits ", ash_json_get(entry, "exits"), ", ", "\n");
    print_list("    needs ", ash_json_get(entry, "services"), ", ", "\n");
}

static bool has_category(const ash_json *unit, const char *category) {
    return strcmp(text_of(unit, "category"), category) == 0;
}

/* By category, in the order in which each category first appears. */
static void print_units(const ash_json *units) {
    for (uint32_t first = 0; first < units->count; first++) {
        const char *category = text_of(&units->items[first], "category");
        uint32_t earliest = 0;
        while (!has_category(&units->items[earliest], category)) {
            earliest++;
        }
        if (earliest < first) {
            continue;
        }

        printf("Script units: %s\n", category);
        for (uint32_t i = first; i < units->count; i++) {
            if (has_category(&units->items[i], category)) {
                print_entry(&units->items[i]);
            }
        }
        putchar('\n');
    }
}

static ash_status print_reference(ash__json *json, ash_error *err) {
    ash__json_close(json, '}');
    const ash_source source = {.data = json->out->data, .size = json->out->size};
    ash_json *root = json->out->failed ? NULL : ash_json_read(&source, ASH_JSON_TYPED, err);
    if (!root) {
        return json->out->failed ? ash_no_memory(err) : err->status;
    }

    print_units(ash_json_get(root, "units"));

    const ash_json *nodes = ash_json_get(root, "tree_nodes");
    puts("Tree nodes, beside those built into BehaviorTree.CPP");
    for (uint32_t i = 0; i < nodes->count; i++) {
        print_entry(&nodes->items[i]);
    }

    ash_json_destroy(root);
    return ASH_OK;
}

/* ---- The command ---- */

static int print_nodes(const ash_world *world, bool groot, bool as_json) {
    ash_error err;
    if (groot) {
        return ash_tree_types_xml(world, cli_stdout, &err) == ASH_OK ? CLI_DONE : cli_fail(&err);
    }

    ash__json json = cli_json_begin(&(ash_bytes){0});
    ash_status status = describe(world, &json, &err);
    if (status == ASH_OK && as_json) {
        return cli_json_print(&json);
    }

    status = status == ASH_OK ? print_reference(&json, &err) : status;
    ash_bytes_release(json.out);
    return status == ASH_OK ? CLI_DONE : cli_fail(&err);
}

int nodes_command(int argc, char **argv) {
    bool groot = false;
    bool as_json = false;
    const cli_option options[] = {
        {"--groot", .flag = &groot, .help = "write the tree nodes as a TreeNodesModel, for Groot"},
        {"--json", .flag = &as_json, .help = "print one JSON object"},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv, "Prints the script units and tree nodes that a scene can use.",
                   options, &status)) {
        return status;
    }
    if (groot && as_json) {
        return cli_usage(argv[0], "give --groot or --json, not both");
    }

    ash_error err;
    ash_world *world = game_create_world(game_for_scenes(), NULL, &err);
    if (!world) {
        return cli_fail(&err);
    }

    status = print_nodes(world, groot, as_json);
    ash_world_destroy(world);
    return status;
}
