/* command.c: runs the built command through the shell, and reads what it prints. */
#define _XOPEN_SOURCE 700

#include "test/tools/command.h"

#include "sim/base/file.h"
#include "test/support/test.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int enter_scratch(void **state) {
    const char *command = getenv("ASHLAR");
    const char *scratch = getenv("SCRATCH");
    char path[PATH_MAX];
    (void)state;

    if (!command || !scratch || !realpath(command, path)) {
        print_error("build the command first, and name it in ASHLAR\n");
        return -1;
    }
    return setenv("ASHLAR", path, 1) || setenv("ASHLAR_HOME", "home", 1) || chdir(scratch);
}

static pid_t launch(const char *arguments) {
    char line[512];
    snprintf(line, sizeof line, "exec \"$ASHLAR\" >out 2>err %s", arguments);

    const pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    assert_true(child > 0);
    return child;
}

void read_text(const char *path, char *text, size_t capacity) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

static result finish(pid_t child) {
    result done;
    assert_int_equal(waitpid(child, &done.status, 0), child);

    done.status = WIFEXITED(done.status) ? WEXITSTATUS(done.status) : -1;
    read_text("out", done.out, sizeof done.out);
    read_text("err", done.err, sizeof done.err);
    return done;
}

result ashlar(const char *arguments) {
    return finish(launch(arguments));
}

ash_json *read_json(const char *path) {
    ash_bytes bytes = {0};
    ash_error err;
    assert_ok(ash_file_read(path, 0, &bytes, NULL));

    ash_json *json =
        ash_json_read(&(ash_source){.data = bytes.data, .size = bytes.size}, ASH_JSON_STRICT, &err);
    ash_bytes_release(&bytes);
    if (!json) {
        fail_msg("%s: %s", path, err.message);
    }
    return json;
}

const char *text_of(const ash_json *object, const char *key) {
    assert_non_null(ash_json_get(object, key));
    return ash_json_get(object, key)->text;
}

uint64_t hash_in_output(void) {
    ash_json *json = read_json("out");
    const uint64_t hash = strtoull(text_of(json, "hash"), NULL, 16);
    ash_json_destroy(json);
    return hash;
}

uint64_t hash_of(const char *arguments) {
    const result done = ashlar(arguments);
    if (done.status != 0) {
        fail_msg("%s: %s", arguments, done.err);
    }
    return hash_in_output();
}

void assert_refused(const char *arguments, int status, const char *message) {
    const result done = ashlar(arguments);
    assert_contains(done.err, message);
    assert_int_equal(done.status, status);
    assert_string_equal(done.out, "");
}

result signal_an_endless_run(int number) {
    remove("live");
    const pid_t child = launch("run arena --endless --ticks 1000000 --record live --json");

    struct stat about = {0};
    for (int i = 0; i < 20000 && (stat("live", &about) != 0 || about.st_size < 30000); i++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    kill(child, number);
    return finish(child);
}
