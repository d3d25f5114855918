/* test_cli.c: the option parser and the embedded files. */
#include "sim/base/file.h"
#include "test/support/test.h"
#include "tools/commands/cli.h"
#include "tools/games/embedded.h"

#include <stdio.h>

typedef struct parsed {
    int status;
    const char *file;
    const char *name;
    uint32_t port;
    uint64_t seed;
    double loss;
    bool json;
    bool seed_given;
    char words[128];
} parsed;

static bool parse(parsed *self, const char *line) {
    char *argv[16];
    int argc = 0;

    *self = (parsed){.port = 80};
    snprintf(self->words, sizeof self->words, "try %s", line);
    for (char *word = strtok(self->words, " "); word; word = strtok(NULL, " ")) {
        argv[argc++] = word;
    }

    const cli_option options[] = {
        {"FILE", .text = &self->file},
        {"--name", .text = &self->name},
        {"--port", .u32 = &self->port, .least = 1, .most = 65535},
        {"--seed", .u64 = &self->seed, .given = &self->seed_given},
        {"--loss", .real = &self->loss, .most = 1},
        {"--json", .flag = &self->json},
        {0},
    };
    return cli_parse(argc, argv, "Tries.", options, &self->status);
}

static void flags_come_in_any_order_and_either_form(void **state) {
    parsed self;
    (void)state;

    assert_true(parse(&self, "--seed 18446744073709551615 a.vox --name=x=y --loss .25 --json"));

    assert_string_equal(self.file, "a.vox");
    assert_string_equal(self.name, "x=y");
    assert_int_equal(self.seed, UINT64_MAX);
    assert_int_equal(self.port, 80);
    assert_true(self.loss == 0.25 && self.json && self.seed_given);
}

static void two_dashes_end_the_flags(void **state) {
    parsed self;
    (void)state;

    assert_true(parse(&self, "-- --help"));
    assert_string_equal(self.file, "--help");
    assert_false(self.seed_given);

    assert_false(parse(&self, "--help"));
    assert_int_equal(self.status, CLI_DONE);
}

static void anything_doubtful_is_wrong_usage(void **state) {
    const char *const lines[] = {
        "",
        "a b",
        "a --prot 1",
        "a --port",
        "a --port 0",
        "a --port 65536",
        "a --port 8x",
        "a --seed -1",
        "a --seed 18446744073709551616",
        "a --seed=",
        "a --loss 1.01",
        "a --loss .",
        "a --loss 0,5",
        "a --loss nan",
        "a --json=yes",
        "a --name --json",
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        parsed self;
        assert_false(parse(&self, lines[i]));
        assert_int_equal(self.status, CLI_USAGE);
    }
}

static void each_embedded_file_equals_the_one_in_the_checkout(void **state) {
    (void)state;

    for (const ash_page_file *file = embedded_files; file->name; file++) {
        char path[256];
        snprintf(path, sizeof path, EMBEDDED_FOLDER "%s", file->name);

        ash_bytes stored = {0};
        ash_bytes embedded = {0};
        assert_ok(ash_file_read(path, 0, &stored, NULL));
        assert_ok(embedded_read(NULL, path, &embedded, NULL));

        assert_same_bytes(embedded, stored);
        assert_int_equal(file->data[file->size], 0);
        ash_bytes_release(&stored);
        ash_bytes_release(&embedded);
    }
    assert_int_equal(embedded_read(NULL, "tools/games/game.c", &(ash_bytes){0}, NULL),
                     ASH_NOT_FOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_come_in_any_order_and_either_form),
        cmocka_unit_test(two_dashes_end_the_flags),
        cmocka_unit_test(anything_doubtful_is_wrong_usage),
        cmocka_unit_test(each_embedded_file_equals_the_one_in_the_checkout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
