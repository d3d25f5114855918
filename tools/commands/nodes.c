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

static bool put_on_stdout(void *user, const void *data, size_t size) {
    (void)user;
    return fwrite(data, 1, size, stdout) == size;
}

/* ---- As JSON. The text is printed from this too, so that the two cannot differ. ---- */

static void describe_tree_port(cli_json *json, const ash_tree_port *port) {
    cli_json_open(json, NULL, '{');
    cli_json_text(json, "name", port->name);
    cli_json_text(json, "type", ash_tree_value_type_name(port->type));
    cli_json_text(json, "direction", directions[port->direction]);
    cli_json_text(json, "doc", port->doc ? port->doc : "");
    if (port->initial) {
        cli_json_text(json, "default", port->initial);
    }
    cli_json_bool(json, "optional", port->optional);
    cli_json_close(json, '}');
}

static void describe_tree_node(cli_json *json, const ash_tree_type *type) {
    cli_json_open(json, NULL, '{');
    cli_json_text(json, "name", type->name);
    cli_json_text(json, "kind", tree_kinds[type->kind]);
    cli_json_text(json, "doc", type->doc ? type->doc : "");

    cli_json_open(json, "ports", '[');
    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS && type->ports[i].name; i++) {
        describe_tree_port(json, &type->ports[i]);
    }
    cli_json_close(json, ']');
    cli_json_close(json, '}');
}

static ash_status describe(const ash_world *world, cli_json *json, ash_error *err) {
    cli_json_open(json, "tree_nodes", '[');
    for (uint32_t i = 0; ash_tree_type_at(world, i); i++) {
        describe_tree_node(json, ash_tree_type_at(world, i));
    }
    cli_json_close(json, ']');

    ash__put_format(&json->bytes, ",\"units\":");
    return ash_units_json(world, ash_bytes_sink(&json->bytes), err);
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

static ash_status print_reference(cli_json *json, ash_error *err) {
    ash__put_u8(&json->bytes, '}');
    const ash_source source = {.data = json->bytes.data, .size = json->bytes.size};
    ash_json *root = json->bytes.failed ? NULL : ash_json_read(&source, ASH_JSON_TYPED, err);
    if (!root) {
        return json->bytes.failed ? ash_no_memory(err) : err->status;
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
        const ash_sink out = {put_on_stdout, NULL};
        return ash_tree_types_xml(world, out, &err) == ASH_OK ? CLI_DONE : cli_fail(&err);
    }

    /* cli_json_print adds the outer braces, and the text is read back from whole JSON. */
    cli_json json = {0};
    ash__put_format(&json.bytes, "%s", as_json ? "" : "{");
    ash_status status = describe(world, &json, &err);
    if (status == ASH_OK && as_json) {
        return cli_json_print(&json);
    }

    status = status == ASH_OK ? print_reference(&json, &err) : status;
    ash_bytes_release(&json.bytes);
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
    const game *siege = game_find("siege", &err);
    ash_world *world = siege ? game_create_world(siege, NULL, &err) : NULL;
    if (!world) {
        return cli_fail(&err);
    }

    status = print_nodes(world, groot, as_json);
    ash_world_destroy(world);
    return status;
}
