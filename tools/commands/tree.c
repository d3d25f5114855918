/* tree.c: `ashlar tree`, which dry-runs a behaviour tree whose leaves return scripted results. */
#include "tools/commands/tree.h"

#include "sim/base/fault.h"
#include "sim/base/file.h"
#include "sim/rules/mission.h"
#include "tools/commands/cli.h"

/* By ash_tree_result. */
static const char letters[] = "IRSFK";

/* A name comes from the file, and goes to a terminal. */
static void put_name(ash_bytes *events, const ash_tree_call *call) {
    for (const unsigned char *at = (const void *)ash_tree_called_node(call)->name; *at; at++) {
        const bool wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        ash__put_u8(events, wide_control || *at < ' ' || *at == 0x7f ? '?' : *at);
        at += wide_control;
    }
}

/* Returns the node's next letter, of `count`, and then the last again. */
static ash_tree_result play_letter(const ash_tree_call *call, ash_bytes *events,
                                   const char *results, size_t count) {
    uint64_t *position = ash_tree_memory(call);
    const char letter = results[ASH_MIN(*position, (uint64_t)count - 1)];
    ++*position;

    ash__put_u8(events, ' ');
    put_name(events, call);
    ash__put_format(events, "=%c", letter);
    return (ash_tree_result)(strchr(letters, letter) - letters);
}

static void note_halt(const ash_tree_call *call, ash_bytes *events) {
    ash__put_format(events, " halt(");
    put_name(events, call);
    ash__put_u8(events, ')');
}

static ash_tree_result tick_scripted(const ash_tree_call *call) {
    const ash_tree_value *results = ash_tree_input(call, 0);
    if (!results) {
        return ash_tree_fail(call, "the entry for \"results\" is not set");
    }

    const size_t count = strlen(results->text);
    if (count == 0 || strspn(results->text, "RSF") != count) {
        return ash_tree_fail(call, "\"results\" must be made of the letters R, S and F");
    }
    return play_letter(call, call->user, results->text, count);
}

static void halt_scripted(const ash_tree_call *call) {
    note_halt(call, call->user);
}

ash_tree_type tree_scripted_type(ash_bytes *events) {
    return (ash_tree_type){.name = "Scripted",
                           .tick = tick_scripted,
                           .halt = halt_scripted,
                           .user = events,
                           .memory_words = 1,
                           .ports = {{.name = "results", .type = ASH_TREE_TEXT}}};
}

/* ---- Stand-ins for Ashlar's own leaves, which have the same ports and no world to act on ---- */

typedef struct dry_run {
    ash_bytes events;
    const char *results; /* "NAME=LETTERS", with commas between. */
} dry_run;

static const char *next_entry(const char *entry) {
    entry += strcspn(entry, ",");
    return entry + (*entry == ',');
}

static bool entry_is_for(const char *entry, const char *name) {
    return strlen(name) == strcspn(entry, "=") && strncmp(entry, name, strlen(name)) == 0;
}

static const char *letters_for(const dry_run *run, const char *name) {
    for (const char *entry = run->results; *entry; entry = next_entry(entry)) {
        if (entry_is_for(entry, name)) {
            return strchr(entry, '=') + 1;
        }
    }
    return NULL;
}

/* On success each output is set, so that the nodes which read it can run. */
static ash_tree_result tick_stand_in(const ash_tree_call *call) {
    dry_run *run = call->user;
    const ash_tree_node *node = ash_tree_called_node(call);
    const char *given = letters_for(run, node->name);
    given = given ? given : letters_for(run, node->type);

    const ash_tree_result result =
        play_letter(call, &run->events, given ? given : "S", given ? strcspn(given, ",") : 1);

    const ash_tree_type *type = ash_tree_type_at(call->world, 0);
    for (uint32_t i = 1; strcmp(type->name, node->type) != 0; i++) {
        type = ash_tree_type_at(call->world, i);
    }
    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS && type->ports[i].name; i++) {
        const ash_tree_value blank = {type->ports[i].type, .entity = call->entity, .text = ""};
        if (result == ASH_TREE_SUCCESS && type->ports[i].direction == ASH_TREE_OUTPUT) {
            ash_tree_output(call, i, &blank);
        }
    }
    return result;
}

static void halt_stand_in(const ash_tree_call *call) {
    note_halt(call, &((dry_run *)call->user)->events);
}

static ash_status add_stand_ins(ash_world *world, dry_run *run, ash_error *err) {
    const ash_world_desc desc = {.allocator = run->events.allocator};
    ash_world *mission = ash_world_create(&desc, err);
    ash_status status = mission ? ash_mission_install(mission, NULL, err) : err->status;

    for (uint32_t i = 0; status == ASH_OK && ash_tree_type_at(mission, i); i++) {
        const ash_tree_type *real = ash_tree_type_at(mission, i);
        ash_tree_type stand_in = {real->name, tick_stand_in,     halt_stand_in,
                                  run,        .memory_words = 1, .check = real->check};
        memcpy(stand_in.ports, real->ports, sizeof stand_in.ports);
        status = ash_tree_type_add(world, &stand_in, err);
    }
    ash_world_destroy(mission);
    return status;
}

static ash_status check_entry(const ash_world *world, ash_asset tree, const char *entry,
                              ash_error *err) {
    const size_t length = strcspn(entry, ",");
    const size_t name = strcspn(entry, "=");
    if (name + 1 >= length || name + 1 + strspn(entry + name + 1, "RSF") != length) {
        return ash_fail(
            err, ASH_INVALID,
            "--results: \"%.*s\" is not a leaf's name, \"=\", and the letters R, S and F",
            (int)ASH_MIN(length, 80U), entry);
    }

    const ash_tree_node *node;
    for (uint32_t i = 0; (node = ash_tree_node_at(world, tree, i)); i++) {
        const ash_tree_type *type;
        for (uint32_t k = 0; (type = ash_tree_type_at(world, k)); k++) {
            if (type->tick == tick_stand_in && strcmp(type->name, node->type) == 0 &&
                (entry_is_for(entry, node->name) || entry_is_for(entry, node->type))) {
                return ASH_OK;
            }
        }
    }
    return ash_fail(err, ASH_NOT_FOUND,
                    "--results: the tree has none of Ashlar's leaves named \"%.*s\"",
                    (int)ASH_MIN(name, 80U), entry);
}

/* ---- The run ---- */

static void keep_fault(void *user, const ash_fault *fault) {
    ash_error_set(user, (ash_status)fault->status, "tick %llu: %s",
                  (unsigned long long)fault->tick + 1, fault->message);
}

/* With one agent, its fault is the end of the run. */
static ash_status trace_agent(ash_world *world, ash_entity agent, uint32_t ticks, ash_bytes *line,
                              ash_sink sink, ash_error *err) {
    ASH_TRY(ash_faults_install(world, &(ash_faults_desc){keep_fault, err}, err));

    for (uint32_t tick = 0; tick < ticks; tick++) {
        line->size = 0;
        ash__put_format(line, "%lu:", (unsigned long)tick + 1);
        ASH_TRY(ash_step(world, err));
        if (ash_has(world, agent, ash_faulted)) {
            return err->status;
        }
        ash__put_format(line, " -> %c\n", letters[ash_tree_result_of(world, agent)]);

        if (line->failed) {
            return ash_no_memory(err);
        }
        if (!sink.put(sink.user, line->data, line->size)) {
            return ash_fail(err, ASH_IO, "the trace could not be written");
        }
    }
    return ASH_OK;
}

static ash_entity spawn_agent(ash_world *world, const ash_tree_file *file, dry_run *run,
                              ash_error *err) {
    const ash_tree_type scripted = tree_scripted_type(&run->events);
    const bool added = ash_tree_type_add(world, &scripted, err) == ASH_OK &&
                       add_stand_ins(world, run, err) == ASH_OK;
    const ash_asset tree = added ? ash_tree_load(world, file, err) : (ash_asset){0};
    if (tree.bits == 0) {
        return ASH_NO_ENTITY;
    }

    for (const char *entry = run->results; *entry; entry = next_entry(entry)) {
        if (check_entry(world, tree, entry, err) != ASH_OK) {
            return ASH_NO_ENTITY;
        }
    }

    const ash_entity agent = ash_spawn_with(world, ASH_VALUE(ash_tree_agent, {tree}));
    if (agent.bits == 0) {
        (void)ash_no_memory(err);
    }
    return agent;
}

ash_status tree_trace(const ash_tree_file *file, uint32_t ticks, uint32_t tick_rate,
                      const char *results, ash_sink sink, ash_error *err) {
    const ash_world_desc desc = {.tick_rate = tick_rate, .allocator = file->source.allocator};
    ash_world *world = ash_world_create(&desc, err);
    if (!world) {
        return err->status;
    }

    dry_run run = {{.allocator = desc.allocator}, results ? results : ""};
    const ash_entity agent = spawn_agent(world, file, &run, err);
    const ash_status status =
        agent.bits ? trace_agent(world, agent, ticks, &run.events, sink, err) : err->status;

    ash_world_destroy(world);
    ash_bytes_release(&run.events);
    return status;
}

static ash_status read_file(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    (void)user;
    return ash_file_read(path, ASH_MAX_TREE_SIZE, bytes, err);
}

int tree_command(int argc, char **argv) {
    ash_tree_file file = {.files.read = read_file};
    uint32_t ticks = 10;
    uint32_t tick_rate = 0;
    const char *results = NULL;
    const cli_option options[] = {
        {"FILE", .text = &file.source.name, .help = "BehaviorTree.CPP XML, of version 4 or 3"},
        {"--ticks", "N", "ticks to run (10)", .u32 = &ticks},
        {"--main", "ID", "the tree to run, if not the one that the file names", .text = &file.main},
        {"--results", "LIST", "what Ashlar's leaves return, by name or type: MoveTo=RRS,FireAt=F",
         .text = &results},
        {"--tick-rate", "N", "ticks a second, for Sleep, Delay and Timeout (60)", .u32 = &tick_rate,
         .least = 1},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv,
                   "Dry-runs a behaviour tree, and prints for each tick what its leaves returned, "
                   "which were\nhalted, and the root's result. A leaf is written <Scripted "
                   "name=\"a\" results=\"RRSF\"/>: it\nreturns its next letter on each tick, for "
                   "running, success or failure, and repeats the last.\nAshlar's own leaves "
                   "succeed, unless --results says otherwise.",
                   options, &status)) {
        return status;
    }

    ash_error err;
    ash_bytes bytes = {0};
    ash_status result = read_file(NULL, file.source.name, &bytes, &err);
    if (result == ASH_OK) {
        file.source.data = bytes.data;
        file.source.size = bytes.size;
        result = tree_trace(&file, ticks, tick_rate, results, cli_stdout, &err);
    }

    ash_bytes_release(&bytes);
    status = result == ASH_OK ? CLI_DONE : cli_fail(&err);
    if (result != ASH_OK && strstr(err.message, ": unknown node ")) {
        cli_note("A dry run has the built-in nodes, Ashlar's leaves and <Scripted name=\"a\" "
                 "results=\"RS\"/> alone. "
                 "`ashlar check` lists those that a game must supply.");
    }
    return status;
}
