/* cli.c: reads a command's options from its table, and prints its help, errors and JSON.
 * Text from a file or an argument goes through an ash_error on its way to the terminal, because
 * that replaces control characters. */
#include "tools/commands/cli.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- Messages ---- */

void cli_note(const char *format, ...) {
    ash_error note;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&note, ASH_OK, format, arguments);
    va_end(arguments);

    fprintf(stderr, "%s\n", note.message);
}

int cli_fail(const ash_error *err) {
    fprintf(stderr, "ashlar: %s\n", err->message[0] ? err->message : ash_status_text(err->status));
    return CLI_FAILED;
}

int cli_usage(const char *command, const char *format, ...) {
    ash_error err;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&err, ASH_INVALID, format, arguments);
    va_end(arguments);

    cli_fail(&err);
    fprintf(stderr, "See `ashlar %s%s--help`.\n", command ? command : "", command ? " " : "");
    return CLI_USAGE;
}

/* ---- Options ---- */

/* A lone dash is an argument. */
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] != '\0';
}

static void print_help(const char *command, const char *about, const cli_option *options) {
    bool has_flags = false;

    printf("Usage: ashlar %s", command);
    for (const cli_option *option = options; option->name; option++) {
        if (is_flag(option->name)) {
            has_flags = true;
        } else {
            printf(option->optional ? " [%s]" : " %s", option->name);
        }
    }
    printf("%s\n\n%s\n%s", has_flags ? " [FLAGS]" : "", about, options->name ? "\n" : "");

    for (const cli_option *option = options; option->name; option++) {
        char usage[64];
        snprintf(usage, sizeof usage, "%s %s", option->name, option->value ? option->value : "");
        printf("  %-21s %s\n", usage, option->help ? option->help : "");
    }
}

/* Not strtod, which takes signs, spaces and hex, and heeds the locale. */
static bool read_real(const char *text, double *value) {
    const size_t point = strcspn(text, ".");
    const char *fraction = text + point + (text[point] == '.');

    char digits[64];
    uint64_t whole = 0;
    const size_t count =
        (size_t)snprintf(digits, sizeof digits, "%.*s%s", (int)point, text, fraction);
    if (count >= sizeof digits || !ash__parse_digits(digits, count, 10, &whole)) {
        return false;
    }

    double divisor = 1;
    for (; *fraction; fraction++) {
        divisor *= 10;
    }
    *value = (double)whole / divisor;
    return true;
}

static ash_status store_number(const cli_option *option, const char *text, ash_error *err) {
    const uint64_t widest = option->u32 ? UINT32_MAX : UINT64_MAX;
    const uint64_t most = option->most ? ASH_MIN(option->most, widest) : widest;
    uint64_t whole = 0;
    double real = 0;
    const size_t prefix = strncmp(text, "0x", 2) == 0 ? 2 : 0;

    const bool valid =
        option->real
            ? read_real(text, &real) && real >= (double)option->least && real <= (double)most
            : ash__parse_digits(text + prefix, strlen(text + prefix), prefix ? 16 : 10, &whole) &&
                  whole >= option->least && whole <= most;
    if (!valid) {
        return ash_fail(err, ASH_INVALID,
                        "%s takes a %snumber from %" PRIu64 " to %" PRIu64 ", not \"%.80s\"",
                        option->name, option->real ? "" : "whole ", option->least, most, text);
    }

    if (option->real) {
        *option->real = real;
    } else if (option->u32) {
        *option->u32 = (uint32_t)whole;
    } else {
        *option->u64 = whole;
    }
    return ASH_OK;
}

static ash_status store(const cli_option *option, const char *text, ash_error *err) {
    if (option->given) {
        *option->given = true;
    }

    if (option->flag) {
        *option->flag = true;
        return text ? ash_fail(err, ASH_INVALID, "%s takes no value", option->name) : ASH_OK;
    }
    if (!text || !*text) {
        return ash_fail(err, ASH_INVALID, "%s needs a value", option->name);
    }
    if (option->text) {
        *option->text = text;
        return ASH_OK;
    }
    return store_number(option, text, err);
}

/* Reads the flag at argv[*at], and moves past its value if that is a word of its own. */
static ash_status read_flag(int argc, char **argv, int *at, const cli_option *options,
                            ash_error *err) {
    const char *equals = strchr(argv[*at], '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argv[*at], "="), argv[*at]);

    ash__nearest nearest = {.wanted = name};
    for (const cli_option *option = options; option->name; option++) {
        if (strcmp(option->name, name) == 0) {
            /* So that "--save --json" does not write a file named --json. */
            const bool follows = *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0;
            const char *value = equals ? equals + 1 : NULL;
            return store(option, !value && !option->flag && follows ? argv[++*at] : value, err);
        }
        if (is_flag(option->name)) {
            ash__nearest_offer(&nearest, option->name);
        }
    }

    ash__nearest_offer(&nearest, "--help");
    return ash_fail(err, ASH_INVALID, "%s has no flag \"%s\"%s", argv[0], name,
                    ash__nearest_hint(&nearest));
}

static const cli_option *next_argument(const cli_option *option) {
    while (option->name && is_flag(option->name)) {
        option++;
    }
    return option;
}

static ash_status read_options(int argc, char **argv, const cli_option *options, ash_error *err) {
    const cli_option *argument = next_argument(options);
    bool flags_ended = false;

    for (int at = 1; at < argc; at++) {
        if (!flags_ended && strcmp(argv[at], "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(argv[at])) {
            ASH_TRY(read_flag(argc, argv, &at, options, err));
        } else if (argument->name) {
            ASH_TRY(store(argument, argv[at], err));
            argument = next_argument(argument + 1);
        } else {
            return ash_fail(err, ASH_INVALID, "\"%.80s\" is one argument too many for %s", argv[at],
                            argv[0]);
        }
    }

    if (argument->name && !argument->optional) {
        return ash_fail(err, ASH_INVALID, "%s needs %s%s%s", argv[0], argument->name,
                        argument->help ? ": " : "", argument->help ? argument->help : "");
    }
    return ASH_OK;
}

bool cli_parse(int argc, char **argv, const char *about, const cli_option *options, int *status) {
    *status = CLI_DONE;

    /* The help wins over any mistake elsewhere on the line. */
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0) {
            print_help(argv[0], about, options);
            return false;
        }
    }

    ash_error err;
    if (read_options(argc, argv, options, &err) != ASH_OK) {
        *status = cli_usage(argv[0], "%s", err.message);
        return false;
    }
    return true;
}

/* ---- Results ---- */

static bool put_on_stdout(void *user, const void *data, size_t size) {
    (void)user;
    return fwrite(data, 1, size, stdout) == size;
}

const ash_sink cli_stdout = {put_on_stdout, NULL};

ash__json cli_json_begin(ash_bytes *text) {
    ash__json json = {.out = text, .spaced = true};
    ash__json_open(&json, NULL, '{');
    return json;
}

/* main notices a write that failed. */
int cli_json_print(ash__json *json) {
    ash__json_close(json, '}');
    ash__put_u8(json->out, '\n');

    const bool whole = !json->out->failed;
    if (whole) {
        put_on_stdout(NULL, json->out->data, json->out->size);
    }

    ash_bytes_release(json->out);
    return whole ? CLI_DONE : cli_fail(&(ash_error){.status = ASH_NO_MEMORY});
}
