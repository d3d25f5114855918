/* processes.c: the command, as separate processes whose output goes to files. */
#define _XOPEN_SOURCE 700

#include "test/tools/processes.h"

#include "sim/base/file.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static process processes[MOST_PROCESSES];
static size_t process_count;
long served_port;

/* A test that fails leaves its processes running. */
int end_processes(void **state) {
    (void)state;
    for (; process_count > 0; process_count--) {
        const pid_t id = processes[process_count - 1].id;
        if (id > 0) {
            kill(id, SIGKILL);
            waitpid(id, NULL, 0);
        }
    }
    return 0;
}

void write_file(const char *path, const char *text) {
    assert_ok(ash_file_replace(path, text, strlen(text), NULL));
}

void read_output(const process *child, const char *stream, char text[8192]) {
    char path[32];
    snprintf(path, sizeof path, "%s%d", stream, (int)child->id);

    FILE *file = fopen(path, "rb");
    text[file ? fread(text, 1, 8191, file) : 0] = '\0';
    if (file) {
        fclose(file);
    }
}

process *launch(const char *command, const char *arguments) {
    char line[512];
    snprintf(line, sizeof line, "exec \"$ASHLAR\" %s %s >out$$ 2>err$$", command, arguments);

    assert_true(process_count < MOST_PROCESSES);
    process *child = &processes[process_count++];
    *child = (process){.id = fork()};
    if (child->id == 0) {
        execl("/bin/sh", "sh", "-c", line, (char *)NULL);
        _exit(127);
    }
    assert_true(child->id > 0);
    return child;
}

void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

/* Leaves it to be waited for. */
bool has_ended(const process *child) {
    siginfo_t info = {0};
    waitid(P_PID, (id_t)child->id, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

const char *await_note(process *child, const char *text) {
    bool ended = false;
    for (int naps = 0; naps < MOST_NAPS && !ended && !strstr(child->err, text); naps++) {
        nap();
        ended = has_ended(child);
        read_output(child, "err", child->err);
    }
    assert_contains(child->err, text);
    return strstr(child->err, text) + strlen(text);
}

process *finish(process *child, int expected) {
    for (int naps = 0; naps < MOST_NAPS && !has_ended(child); naps++) {
        nap();
    }
    assert_int_equal(waitpid(child->id, &child->status, WNOHANG), child->id);
    read_output(child, "out", child->out);
    read_output(child, "err", child->err);
    child->id = 0;

    if (!WIFEXITED(child->status) || WEXITSTATUS(child->status) != expected) {
        fail_msg("wait status %d, after: %s", child->status, child->err);
    }
    return child;
}

/* On a free port, which must be on loopback though nothing asked for that. */
process *serve(const char *arguments) {
    process *server = launch("serve --port 0 " PATIENTLY, arguments);
    await_note(server, ", waiting for");
    served_port = strtol(await_note(server, " on 127.0.0.1:"), NULL, 10);
    return server;
}

process *join(const char *arguments) {
    char command[64];
    snprintf(command, sizeof command, "join 127.0.0.1:%ld " PATIENTLY, served_port);
    return launch(command, arguments);
}
