/* test_trees.c: real behaviour trees, and the traces that BehaviorTree.CPP itself left. */
#define _POSIX_C_SOURCE 200809L

#include "sim/base/file.h"
#include "test/support/test.h"
#include "tools/commands/tree.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct path {
    char text[1024];
} path;

static path path_of(const char *folder, const char *name, size_t length, const char *ending) {
    path made;
    const int size = snprintf(made.text, sizeof made.text, "%s/bt/%s%.*s%s", getenv("ASHLAR_DATA"),
                              folder, (int)length, name, ending);
    assert_in_range(size, 1, sizeof made.text - 1);
    return made;
}

static ash_status read_file(void *user, const char *name, ash_bytes *bytes, ash_error *err) {
    (void)user;
    return ash_file_read(name, 0, bytes, err);
}

static const char *as_text(ash_bytes *bytes) {
    assert_true(ash_bytes_sink(bytes).put(bytes, "", 1));
    return (const char *)bytes->data;
}

static ash_tree_file open_tree(const path *name, ash_bytes *bytes) {
    assert_ok(ash_file_read(name->text, 0, bytes, NULL));
    return (ash_tree_file){.source = {.data = bytes->data, .size = bytes->size, .name = name->text},
                           .files.read = read_file};
}

static void check_trace(const char *name, size_t length) {
    ash_bytes xml = {0};
    ash_bytes expected = {0};
    ash_bytes actual = {0};
    ash_error err = {0};
    const path tree = path_of("traces/", name, length, ".xml");
    const path trace = path_of("traces/", name, length, ".trace");
    const ash_tree_file file = open_tree(&tree, &xml);
    assert_ok(ash_file_read(trace.text, 0, &expected, NULL));

    tree_trace(&file, 10, 0, NULL, ash_bytes_sink(&actual), &err);

    if (strcmp(as_text(&actual), as_text(&expected)) != 0) {
        fail_msg("%s gave:\n%s%s", tree.text, (const char *)actual.data, err.message);
    }
    ash_bytes_release(&xml);
    ash_bytes_release(&expected);
    ash_bytes_release(&actual);
}

static void every_trace_is_reproduced(void **state) {
    (void)state;
    const path traces = path_of("traces", "", 0, "");
    DIR *folder = opendir(traces.text);
    uint32_t count = 0;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *ending = strrchr(entry->d_name, '.');
        if (ending && strcmp(ending, ".trace") == 0) {
            check_trace(entry->d_name, (size_t)(ending - entry->d_name));
            count++;
        }
    }

    assert_true(count > 0 && closedir(folder) == 0);
}

/* A row is the file's name, its format, its trees and its nodes, with tabs between. */
static void check_facts(const char *row) {
    ash_bytes xml = {0};
    ash_error err = {0};
    const size_t name_length = strcspn(row, "\t");
    const path tree = path_of("", row, name_length, "");
    const ash_tree_file file = open_tree(&tree, &xml);

    ash_tree_summary *summary = ash_tree_summary_read(&file, &err);

    char facts[sizeof err.message];
    if (summary) {
        snprintf(facts, sizeof facts, "%.*s\t%u\t%u\t%u", (int)name_length, row,
                 (unsigned)summary->format, (unsigned)summary->trees, (unsigned)summary->nodes);
    }
    assert_string_equal(summary ? facts : err.message, row);
    ash_tree_summary_destroy(summary);
    ash_bytes_release(&xml);
}

static void every_real_tree_gives_its_facts(void **state) {
    (void)state;
    ash_bytes table = {0};
    const path facts = path_of("facts.tsv", "", 0, "");
    assert_ok(ash_file_read(facts.text, 0, &table, NULL));
    as_text(&table);

    uint32_t count = 0;
    assert_contains(strtok((char *)table.data, "\r\n"), "format");
    for (const char *row; (row = strtok(NULL, "\r\n")); count++) {
        check_facts(row);
    }

    assert_true(count > 0);
    ash_bytes_release(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_trace_is_reproduced),
        cmocka_unit_test(every_real_tree_gives_its_facts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
