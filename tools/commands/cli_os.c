/* cli_os.c: sleeping, the terminal, signals and the program's arguments, on each system. */
#define _POSIX_C_SOURCE 200809L

#include "tools/commands/cli.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __wasi__

/* WASI has no signals. */
void cli_catch_interrupts(void) {
}

bool cli_interrupted(void) {
    return false;
}

#else

#include <signal.h>

/* A handler can reach nothing but a global. */
static volatile sig_atomic_t interrupted;

/* A second signal of the same kind ends a command that has stopped listening. */
static void on_interrupt(int number) {
    interrupted = 1;
    signal(number, SIG_DFL);
}

void cli_catch_interrupts(void) {
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_interrupt);
}

bool cli_interrupted(void) {
    return interrupted != 0;
}

#endif

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <direct.h>
#include <io.h>
#include <shellapi.h>

#define HOME "USERPROFILE"

static int make_folder(const char *path) {
    return _mkdir(path);
}

bool cli_on_terminal(void) {
    return _isatty(_fileno(stderr)) != 0;
}

void cli_sleep(uint64_t nanoseconds) {
    Sleep((DWORD)(nanoseconds / CLI_MILLISECOND));
}

int cli_start(int argc, char **argv, int (*run)(int argc, char **argv)) {
    /* A UTF-16 unit is at most three bytes of UTF-8. */
    const size_t capacity = 3 * (wcslen(GetCommandLineW()) + MAX_PATH + 1);
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &argc);
    char *text = malloc(capacity);
    argv = wide ? calloc((size_t)argc + 1, sizeof *argv) : NULL;

    int status;
    if (text && argv) {
        for (int i = 0, used = 0; i < argc; i++) {
            argv[i] = text + used;
            used += WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, argv[i], (int)capacity - used,
                                        NULL, NULL);
        }
        status = run(argc, argv);
    } else {
        status = cli_fail(&(ash_error){.status = ASH_NO_MEMORY});
    }

    free(argv);
    free(text);
    LocalFree(wide);
    return status;
}

#else

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HOME "HOME"

static int make_folder(const char *path) {
    return mkdir(path, S_IRWXU);
}

bool cli_on_terminal(void) {
    return isatty(STDERR_FILENO) != 0;
}

void cli_sleep(uint64_t nanoseconds) {
    const struct timespec span = {(time_t)(nanoseconds / 1000000000),
                                  (long)(nanoseconds % 1000000000)};
    (void)nanosleep(&span, NULL);
}

int cli_start(int argc, char **argv, int (*run)(int argc, char **argv)) {
    return run(argc, argv);
}

#endif

/* Windows gives a file the rights of its folder, and WASI has none. */
void cli_keep_files_private(void) {
#if !defined(_WIN32) && !defined(__wasi__)
    (void)umask(S_IRWXG | S_IRWXO);
#endif
}

ash_status cli_own_folder(const char *name, char *path, size_t capacity, ash_error *err) {
    const char *chosen = getenv("ASHLAR_HOME");
    const char *home = chosen ? chosen : getenv(HOME);
    if (!home) {
        return ash_fail(err, ASH_NOT_FOUND, "neither ASHLAR_HOME nor " HOME " is set");
    }

    const char *const levels[] = {"", name};
    for (size_t i = 0; i < ASH_COUNT_OF(levels); i++) {
        if ((size_t)snprintf(path, capacity, "%s%s/%s", home, chosen ? "" : "/.ashlar",
                             levels[i]) >= capacity) {
            return ash_fail(err, ASH_LIMIT, "%.100s...: the path is too long", home);
        }
        if (make_folder(path) != 0 && errno != EEXIST) {
            return ash_fail(err, ASH_IO, "%.250s: %s", path, strerror(errno));
        }
    }
    return ASH_OK;
}
