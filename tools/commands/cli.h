/* cli.h: what the commands share: options, help, errors and JSON results.
 *
 *     int count_command(int argc, char **argv) {
 *         const char *path = NULL;
 *         bool json = false;
 *         const cli_option options[] = {
 *             {"FILE", .text = &path, .help = "the file to count"},
 *             {"--json", .flag = &json, .help = "print one JSON object"},
 *             {0},
 *         };
 *         int status;
 *         if (!cli_parse(argc, argv, "Counts what a file holds.", options, &status)) {
 *             return status;
 *         }
 *         ...
 *     }
 *
 * To add a command, declare it at the end of this file and list it in main.c.
 */
#ifndef TOOLS_CLI_H
#define TOOLS_CLI_H

#include "ecs/json_writer.h"
#include "net/transport.h"

enum { CLI_DONE = 0, CLI_FAILED = 1, CLI_USAGE = 2 };

/* A flag ("--seed") or, with no dashes, a required argument ("GAME"). Give one destination: it
 * keeps its value unless the option is given. A list ends with an entry that has no name. */
typedef struct cli_option {
    const char *name;
    const char *value; /* What the help calls a flag's value: "N", "FILE". */
    const char *help;

    bool *flag;
    const char **text;
    uint32_t *u32;
    uint64_t *u64;
    double *real; /* Digits with an optional point: never negative. */

    uint64_t least;
    uint64_t most; /* 0 means as much as the destination holds. */
    bool optional; /* An argument that may be left out. */
    bool *given;   /* If not NULL, set to true when the option is given. */
} cli_option;

/* Reads a command's arguments, where argv[0] is its name. Takes "--flag VALUE" and "--flag=VALUE",
 * and only arguments after "--". Returns false when the command should return `*status` at once:
 * the help was asked for and printed, or the usage was wrong and that has been said. */
bool cli_parse(int argc, char **argv, const char *about, const cli_option *options, int *status);

/* Print to standard error, and return CLI_FAILED and CLI_USAGE. */
int cli_fail(const ash_error *err);
int cli_usage(const char *command, const char *format, ...) ASH__PRINTF(2, 3);

/* Prints a line of progress or warning to standard error, with no control characters. */
void cli_note(const char *format, ...) ASH__PRINTF(1, 2);

/* Writes to standard output. */
extern const ash_sink cli_stdout;

/* Opens the one JSON object that is a command's result, in `text`, which is empty. */
ash__json cli_json_begin(ash_bytes *text);

/* Closes the object, prints it on one line and releases it. Returns CLI_DONE or CLI_FAILED. */
int cli_json_print(ash__json *json);

/* ---- The system, in cli_os.c ---- */

#define CLI_MILLISECOND UINT64_C(1000000)

/* A signal cuts it short. */
void cli_sleep(uint64_t nanoseconds);

/* True when standard error is a terminal. */
bool cli_on_terminal(void);

/* From now on SIGINT and SIGTERM only make cli_interrupted true, so that a command ends cleanly. */
void cli_catch_interrupts(void);
bool cli_interrupted(void);

/* Gives a folder for what a command keeps between runs, and makes it, for the user alone. It is in
 * $ASHLAR_HOME, or else in .ashlar in the user's home. */
ash_status cli_own_folder(const char *name, char *path, size_t capacity, ash_error *err);

/* Files that are made from now on can be read by the user alone. */
void cli_keep_files_private(void);

/* Calls `run` with the program's arguments as UTF-8, which on Windows they are not. */
int cli_start(int argc, char **argv, int (*run)(int argc, char **argv));

/* ---- The commands ---- */

int play_command(int argc, char **argv);
int run_command(int argc, char **argv);
int replay_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int serve_command(int argc, char **argv);
int join_command(int argc, char **argv);
int token_command(int argc, char **argv);
int planet_command(int argc, char **argv);
int view_planet_command(int argc, char **argv);
int path_command(int argc, char **argv);
int check_command(int argc, char **argv);
int view_command(int argc, char **argv);
int tree_command(int argc, char **argv);
int nodes_command(int argc, char **argv);
int components_command(int argc, char **argv);

#endif
