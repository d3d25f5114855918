/* processes.h: runs `ashlar serve`, `join` and the rest, over loopback. */
#ifndef TEST_PROCESSES_H
#define TEST_PROCESSES_H

#include "test/support/test.h"
#include "test/tools/command.h"

#include <sys/types.h>

/* Only a failure waits this long: two minutes of naps, and as much of silence between processes. */
enum { MOST_PROCESSES = 16, MOST_NAPS = 24000 };
#define PATIENTLY "--timeout 120000"

typedef struct process {
    pid_t id; /* 0 once it has ended. */
    int status;
    char out[8192];
    char err[8192];
} process;

/* Each test's tear-down. The group's set-up is enter_scratch. */
int end_processes(void **state);

process *launch(const char *command, const char *arguments);
process *serve(const char *arguments);
process *join(const char *arguments);
extern long served_port;

/* Waits for a text on standard error, and returns what follows it. */
const char *await_note(process *child, const char *text);

/* Waits for the process to end with that status. */
process *finish(process *child, int expected);

bool has_ended(const process *child);
void read_output(const process *child, const char *stream, char text[8192]);
void write_file(const char *path, const char *text);
void nap(void);

#endif
