/* tree_fixtures.c: see tree_fixtures.h. */
#include "test/sim/ai/tree_fixtures.h"

#include "tools/commands/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void append(ash_bytes *text, const char *format, ...) {
    char piece[1024];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);

    assert_in_range(length, 0, sizeof piece - 1);
    assert_true(ash_bytes_sink(text).put(text, piece, (size_t)length + 1));
    text->size--;
}

ash_tree_file tree_file(const char *xml) {
    return (ash_tree_file){.source = {.data = xml, .size = strlen(xml), .name = "test.xml"}};
}

ash_asset load_tree(ash_world *world, const char *xml) {
    ash_error err = {0};
    const ash_tree_file file = tree_file(xml);
    const ash_asset tree = ash_tree_load(world, &file, &err);
    if (tree.bits == 0) {
        fail_msg("%s", err.message);
    }
    return tree;
}

ash_entity spawn_agent(ash_world *world, const char *xml) {
    const ash_tree_agent agent = {load_tree(world, xml)};
    return ash_spawn_with(world, ASH_VALUE(ash_tree_agent, agent));
}

/* Takes a line of a trace, and keeps it in the short form. */
static bool put_tick(void *user, const void *data, size_t size) {
    const ash_sink sink = ash_bytes_sink(user);
    const char *events = (const char *)memchr(data, ' ', size) + 1;
    const size_t length = size - (size_t)(events - (const char *)data) - 1;
    return sink.put(sink.user, events, length) && sink.put(sink.user, "|", 1);
}

static ash_status trace(const char *xml, uint32_t ticks, ash_bytes *text, ash_error *err) {
    const ash_tree_file file = tree_file(xml);
    const ash_status status = tree_trace(&file, ticks, 0, NULL, (ash_sink){put_tick, text}, err);
    assert_true(ash_bytes_sink(text).put(text, "", 1));
    return status;
}

void check_trace(const char *xml, const char *expected, const char *file, int line) {
    uint32_t ticks = 0;
    for (const char *at = expected; *at != '\0'; at++) {
        ticks += *at == '|';
    }

    ash_bytes text = {0};
    ash_error err = {0};
    const bool ran = trace(xml, ticks, &text, &err) == ASH_OK;
    _assert_string_equal(ran ? (const char *)text.data : err.message, expected, file, line);
    ash_bytes_release(&text);
}

void check_refused(const char *xml, const char *part, const char *file, int line) {
    ash_bytes text = {0};
    ash_error err = {0};
    const bool ran = trace(xml, 10, &text, &err) == ASH_OK;
    ash_bytes_release(&text);
    check_contains(ran ? "(it ran)" : err.message, part, file, line);
}

ash_tree_value entry_of(const ash_world *world, ash_entity agent, const char *key) {
    ash_tree_value value = {0};
    assert_ok(ash_tree_get(world, agent, key, &value, NULL));
    return value;
}
