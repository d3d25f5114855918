/* cli.c: reads a command's options from its table, and prints its help, errors and JSON. */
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

/* Not strtoull or strtod, which take signs, spaces and hex, and heed the locale. */
static const char *read_digits(const char *text, uint64_t *value) {
    for (; *text >= '0' && *text <= '9'; text++) {
        const uint64_t digit = (uint64_t)(*text - '0');
        if (*value > (UINT64_MAX - digit) / 10) {
            break;
        }
        *value = *value * 10 + digit;
    }
    return text;
}

static bool read_real(const char *text, double *value) {
    uint64_t digits = 0;
    double divisor = 1;

    const char *end = read_digits(text, &digits);
    if (*end == '.') {
        const char *fraction = end + 1;
        for (end = read_digits(fraction, &digits); fraction < end; fraction++) {
            divisor *= 10;
        }
    }

    *value = (double)digits / divisor;
    return *end == '\0' && strpbrk(text, "0123456789");
}

static ash_status store_number(const cli_option *option, const char *text, ash_error *err) {
    const uint64_t widest = option->u32 ? UINT32_MAX : UINT64_MAX;
    const uint64_t most = option->most ? ASH_MIN(option->most, widest) : widest;
    uint64_t whole = 0;
    double real = 0;

    const bool valid =
        option->real
            ? read_real(text, &real) && real >= (double)option->least && real <= (double)most
            : *text && !*read_digits(text, &whole) && whole >= option->least && whole <= most;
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

/* ---- JSON. The outer braces are added when it is printed. ---- */

static ash_bytes *begin_value(cli_json *json, const char *key) {
    if (json->needs_comma) {
        ash__put(&json->bytes, ", ", 2);
    }
    if (key) {
        ash__put_json_text(&json->bytes, key, strlen(key));
        ash__put(&json->bytes, ": ", 2);
    }

    json->needs_comma = true;
    return &json->bytes;
}

void cli_json_text(cli_json *json, const char *key, const char *text) {
    if (text) {
        ash__put_json_text(begin_value(json, key), text, strlen(text));
    } else {
        ash__put(begin_value(json, key), "null", 4);
    }
}

void cli_json_count(cli_json *json, const char *key, uint64_t value) {
    ash__put_format(begin_value(json, key), "%" PRIu64, value);
}

void cli_json_real(cli_json *json, const char *key, double value) {
    ash__put_json_number(begin_value(json, key), value, false);
}

void cli_json_bool(cli_json *json, const char *key, bool value) {
    ash__put_format(begin_value(json, key), "%s", value ? "true" : "false");
}

void cli_json_hash(cli_json *json, const char *key, uint64_t hash) {
    ash__put_format(begin_value(json, key), "\"%016" PRIx64 "\"", hash);
}

void cli_json_open(cli_json *json, const char *key, char bracket) {
    ash__put(begin_value(json, key), &bracket, 1);
    json->needs_comma = false;
}

void cli_json_close(cli_json *json, char bracket) {
    ash__put(&json->bytes, &bracket, 1);
    json->needs_comma = true;
}

int cli_json_print(cli_json *json) {
    ash__put(&json->bytes, "}\n", 2);

    const bool whole = !json->bytes.failed;
    if (whole) {
        putchar('{');
        fwrite(json->bytes.data, 1, json->bytes.size, stdout);
    }

    ash_bytes_release(&json->bytes);
    *json = (cli_json){0};
    return whole ? CLI_DONE : cli_fail(&(ash_error){.status = ASH_NO_MEMORY});
}
