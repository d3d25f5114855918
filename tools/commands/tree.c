/* tree.c: `ashlar tree`, which dry-runs a behaviour tree whose leaves return scripted results. */
#include "tools/commands/tree.h"

#include "sim/base/fault.h"
#include "sim/base/file.h"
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

static ash_tree_result tick_scripted(const ash_tree_call *call) {
    const ash_tree_value *results = ash_tree_input(call, 0);
    if (!results) {
        return ash_tree_fail(call, "the entry for \"results\" is not set");
    }

    const size_t count = strlen(results->text);
    if (count == 0 || strspn(results->text, "RSF") != count) {
        return ash_tree_fail(call, "\"results\" must be made of the letters R, S and F");
    }

    uint64_t *position = ash_tree_memory(call);
    const char letter = results->text[ASH_MIN(*position, (uint64_t)count - 1)];
    ++*position;

    ash__put_u8(call->user, ' ');
    put_name(call->user, call);
    ash__put_format(call->user, "=%c", letter);
    return (ash_tree_result)(strchr(letters, letter) - letters);
}

static void halt_scripted(const ash_tree_call *call) {
    ash__put_format(call->user, " halt(");
    put_name(call->user, call);
    ash__put_u8(call->user, ')');
}

ash_tree_type tree_scripted_type(ash_bytes *events) {
    return (ash_tree_type){.name = "Scripted",
                           .tick = tick_scripted,
                           .halt = halt_scripted,
                           .user = events,
                           .memory_words = 1,
                           .ports = {{.name = "results", .type = ASH_TREE_TEXT}}};
}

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

static ash_entity spawn_agent(ash_world *world, const ash_tree_file *file, ash_bytes *events,
                              ash_error *err) {
    const ash_tree_type scripted = tree_scripted_type(events);
    const bool added = ash_tree_type_add(world, &scripted, err) == ASH_OK;
    const ash_asset tree = added ? ash_tree_load(world, file, err) : (ash_asset){0};
    if (tree.bits == 0) {
        return ASH_NO_ENTITY;
    }

    const ash_entity agent = ash_spawn_with(world, ASH_VALUE(ash_tree_agent, {tree}));
    if (agent.bits == 0) {
        (void)ash_no_memory(err);
    }
    return agent;
}

ash_status tree_trace(const ash_tree_file *file, uint32_t ticks, uint32_t tick_rate, ash_sink sink,
                      ash_error *err) {
    const ash_world_desc desc = {.tick_rate = tick_rate, .allocator = file->source.allocator};
    ash_world *world = ash_world_create(&desc, err);
    if (!world) {
        return err->status;
    }

    ash_bytes line = {.allocator = desc.allocator};
    const ash_entity agent = spawn_agent(world, file, &line, err);
    const ash_status status =
        agent.bits ? trace_agent(world, agent, ticks, &line, sink, err) : err->status;

    ash_world_destroy(world);
    ash_bytes_release(&line);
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
    const cli_option options[] = {
        {"FILE", .text = &file.source.name, .help = "BehaviorTree.CPP XML, of version 4 or 3"},
        {"--ticks", "N", "ticks to run (10)", .u32 = &ticks},
        {"--main", "ID", "the tree to run, if not the one that the file names", .text = &file.main},
        {"--tick-rate", "N", "ticks a second, for Sleep, Delay and Timeout (60)", .u32 = &tick_rate,
         .least = 1},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv,
                   "Dry-runs a behaviour tree, and prints for each tick what its leaves returned, "
                   "which were\nhalted, and the root's result. A leaf is written <Scripted "
                   "name=\"a\" results=\"RRSF\"/>: it\nreturns its next letter on each tick, for "
                   "running, success or failure, and repeats the last.",
                   options, &status)) {
        return status;
    }

    ash_error err;
    ash_bytes bytes = {0};
    ash_status result = read_file(NULL, file.source.name, &bytes, &err);
    if (result == ASH_OK) {
        file.source.data = bytes.data;
        file.source.size = bytes.size;
        result = tree_trace(&file, ticks, tick_rate, cli_stdout, &err);
    }

    ash_bytes_release(&bytes);
    status = result == ASH_OK ? CLI_DONE : cli_fail(&err);
    if (result != ASH_OK && strstr(err.message, ": unknown node ")) {
        cli_note(
            "A dry run has the built-in nodes and <Scripted name=\"a\" results=\"RS\"/> alone. "
            "`ashlar check` lists those that a game must supply.");
    }
    return status;
}
