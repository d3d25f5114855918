/* checker.c: runs `ashlar check` and reads what it prints. */
#define _POSIX_C_SOURCE 200809L

#include "test/tools/checker.h"

#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static void read_output(const char *name, char *text, size_t capacity) {
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%s", getenv("SCRATCH"), name);

    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    (void)fclose(file);
}

checked run_check(const char *path, const char *flags) {
    char line[256];
    (void)snprintf(line, sizeof line,
                   "\"$ASHLAR\" check %s \"$CHECKED\" >\"$SCRATCH/out\" 2>\"$SCRATCH/err\"", flags);
    assert_true(getenv("ASHLAR") && getenv("SCRATCH"));
    assert_int_equal(setenv("CHECKED", path, 1), 0);

    const int status = system(line);
    checked result = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1};
    read_output("out", result.out, sizeof result.out);
    read_output("err", result.err, sizeof result.err);
    return result;
}

ash_json *facts_of(const char *path, const char *kind) {
    const checked result = run_check(path, "--json");
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);

    const ash_source printed = {.data = result.out, .size = strlen(result.out)};
    ash_json *facts = ash_json_read(&printed, ASH_JSON_STRICT, NULL);
    assert_string_equal(fact(facts, "kind"), kind);
    return facts;
}

const char *fact(const ash_json *facts, const char *key) {
    const ash_json *item = ash_json_get(facts, key);
    return item ? item->text : "(missing)";
}
