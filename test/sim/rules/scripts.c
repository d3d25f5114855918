/* scripts.c: loads graphs for tests, and keeps the trail of what they do in the world. */
#include "test/sim/rules/scripts.h"

#include <stdio.h>
#include <string.h>

typedef struct Noted {
    double number;
} Noted;
ASH_COMPONENT(Noted, ASH_BUFFER, ASH_FIELD(Noted, number));

static ash_unit_result note(ash_unit_call *call) {
    if (ash_add(call->world, call->script, Noted) != ASH_OK ||
        ash_buffer_push(call->world, call->script, Noted, {call->in[0].number}) != ASH_OK) {
        *call->error = (ash_error){ASH_NO_MEMORY, "out of memory"};
    }
    return ASH_UNIT_DONE;
}

static const ash_unit note_unit = {.name = "note", .run = note, .inputs = {{.name = "number"}}};

const char *swap_quotes(char *json, size_t capacity, const char *text) {
    assert_true(strlen(text) < capacity);

    for (size_t i = 0; i == 0 || text[i - 1]; i++) {
        json[i] = text[i] == '\'' ? '"' : text[i];
    }
    return json;
}

ash_status install_scripts(ash_world *world, ash_error *err) {
    const ash_status status = ash_register(world, ASH_ID(Noted), err);
    return status == ASH_OK ? ash_unit_add(world, &note_unit, err) : status;
}

ash_entity try_script(ash_world *world, const char *text, ash_error *err) {
    char json[8192];
    const ash_graph_file file = {
        .source = {swap_quotes(json, sizeof json, text), strlen(text), .name = "test.json"}};
    if (install_scripts(world, err) != ASH_OK) {
        return ASH_NO_ENTITY;
    }

    const ash_asset graph = ash_graph_load(world, &file, err);
    if (!graph.bits) {
        return ASH_NO_ENTITY;
    }

    *err = (ash_error){ASH_NO_MEMORY, "the script could not be spawned"};
    return ash_spawn_with(world, ASH_VALUE(ash_script, {graph}));
}

ash_entity start_script(ash_world *world, const char *text) {
    ash_error err;
    const ash_entity script = try_script(world, text, &err);
    if (!script.bits) {
        fail_msg("%s", err.message);
    }
    return script;
}

void check_trail(ash_world *world, ash_entity script, const char *expected, const char *file,
                 int line) {
    uint32_t count;
    const Noted *noted = ash_buffer_get(world, script, Noted, &count);
    char trail[1024] = "";

    for (uint32_t i = 0; i < count; i++) {
        const size_t used = strlen(trail);
        (void)snprintf(trail + used, sizeof trail - used, "%s%g", i ? " " : "", noted[i].number);
    }
    if (strcmp(trail, expected) != 0) {
        fail_msg("%s:%d: the trail is \"%s\", not \"%s\"", file, line, trail, expected);
    }
}
