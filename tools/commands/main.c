/* main.c: the ashlar command's table of commands. */
#include "tools/commands/cli.h"
#include "tools/games/game.h"

#include <stdio.h>

typedef struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} command;

static const command commands[] = {
    {"play", play_command, "play a game yourself, in a browser"},
    {"run", run_command, "play a sample game or a scene file, headless"},
    {"check", check_command, "read any supported file, and say what it holds or what is wrong"},
    {"replay", replay_command, "play a recording again, and verify every tick"},
    {"diff", diff_command, "find where two saves or recordings first differ"},
    {"serve", serve_command, "run a match for clients that join it over UDP"},
    {"join", join_command, "play in a served match, as a bot"},
    {"token", token_command, "make a key, or a connect token for a server that has one"},
    {"path", path_command, "solve a Moving AI scenario on its grid map"},
    {"view", view_command, "show a match, a save or a recording in a browser"},
    {"planet", planet_command, "write a planet's mesh; `ashlar view planet` flies over one"},
    {"tree", tree_command, "dry-run a behaviour tree and print its trace"},
    {"nodes", nodes_command, "print the reference of script units and tree nodes"},
    {"components", components_command, "print the components of a scene, with their defaults"},
};

static void print_help(FILE *out) {
    fprintf(out, "Usage: ashlar COMMAND [ARGUMENTS]\n\n"
                 "Ashlar is a deterministic ECS and simulation kit for multiplayer game servers.\n"
                 "\nCommands:\n");
    for (size_t i = 0; i < ASH_COUNT_OF(commands); i++) {
        fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].summary);
    }

    fprintf(out, "\nSample games:\n");
    for (uint32_t i = 0; game_at(i); i++) {
        fprintf(out, "  %-11s %s\n", game_at(i)->name, game_at(i)->summary);
    }

    fprintf(out,
            "\n`ashlar COMMAND --help` lists a command's flags, and `ashlar --version` gives "
            "the version.\nExit status: 0 done, 1 bad input or a failed check, 2 wrong usage.\n");
}

static int run_named(int argc, char **argv) {
    ash__nearest nearest = {.wanted = argv[0]};

    for (size_t i = 0; i < ASH_COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
        ash__nearest_offer(&nearest, commands[i].name);
    }

    if (game_find(argv[0], NULL)) {
        return cli_usage(NULL, "\"%s\" is a game: play it with `ashlar run %s`", argv[0], argv[0]);
    }

    ash__nearest_offer(&nearest, "--help");
    ash__nearest_offer(&nearest, "--version");
    return cli_usage(NULL, "no command is named \"%.80s\"%s", argv[0], ash__nearest_hint(&nearest));
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return CLI_USAGE;
    }

    if (strcmp(argv[1], "--version") == 0) {
        puts("ashlar " ASH_VERSION);
        return CLI_DONE;
    }

    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0) {
        return run_named(argc - 1, argv + 1);
    }

    if (argc > 2) {
        char flag[] = "--help";
        return run_named(2, (char *[]){argv[2], flag, NULL});
    }
    print_help(stdout);
    return CLI_DONE;
}

int main(int argc, char **argv) {
    const int status = cli_start(argc, argv, dispatch);

    /* A result that never reached a full disk is not a success. */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_note("ashlar: cannot write to standard output");
        return CLI_FAILED;
    }
    return status;
}
