/* error.c: error messages, programmers' mistakes and failed ticks. Every message is safe to print:
 * it holds no control character and no broken UTF-8, whatever it quotes. */
#include "error.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Messages ---- */

const char *ash_status_text(ash_status status) {
    switch (status) {
    case ASH_OK:
        return "ok";
    case ASH_NO_MEMORY:
        return "out of memory";
    case ASH_STALE:
        return "stale handle";
    case ASH_NOT_FOUND:
        return "not found";
    case ASH_INVALID:
        return "invalid call";
    case ASH_BAD_DATA:
        return "bad data";
    case ASH_LIMIT:
        return "limit reached";
    case ASH_FROZEN:
        return "the rule book is frozen";
    case ASH_IO:
        return "input or output failed";
    case ASH_DESYNC:
        return "desync";
    }
    return "unknown status";
}

size_t ash__utf8_length(const char *text, size_t left) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return 1;
    }

    const size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > left) {
        return 0;
    }

    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }

    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

/* U+0080 to U+009F are controls too, and some terminals obey them. */
static void make_printable(char *text) {
    for (size_t left = strlen(text); left > 0;) {
        const unsigned char lead = (unsigned char)text[0];
        size_t length = ash__utf8_length(text, left);
        const bool high_control = length == 2 && lead == 0xc2 && (unsigned char)text[1] < 0xa0;

        if (length == 0 || lead < 0x20 || lead == 0x7f || high_control) {
            text[0] = '?';
            length = 1;
        }
        text += length;
        left -= length;
    }
}

void ash__error_set_list(ash_error *err, ash_status status, const char *format, va_list arguments) {
    if (!err) {
        return;
    }

    /* Through a copy, so that a caller can put a place in front of the message it was given. */
    ash_error filled = {status, ""};
    (void)vsnprintf(filled.message, sizeof filled.message, format, arguments);
    make_printable(filled.message);
    *err = filled;
}

void ash_error_set(ash_error *err, ash_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(err, status, format, arguments);
    va_end(arguments);
}

/* ---- Refusing a call in a world ---- */

void ash__report_mistake(const ash__store *store, const char *format, ...) {
    ash_error err;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&err, ASH_INVALID, format, arguments);
    va_end(arguments);

    if (store->ticker.running) {
        ash_error_set(&err, ASH_INVALID, "%s: %s", store->ticker.running, err.message);
    }
    if (store->settings.on_mistake) {
        store->settings.on_mistake(store->settings.user, err.message);
        return;
    }

    fprintf(stderr, "ashlar: %s\n", err.message);
    abort();
}

/* The first failure stays, since later ones usually follow from it. */
void ash_fail_tick(ash_world *world, const ash_error *cause) {
    const ash__store *store = world->store;
    const ash_status status = cause && cause->status != ASH_OK ? cause->status : ASH_INVALID;
    const char *message = cause ? cause->message : "it failed";

    if (world->failure.status != ASH_OK) {
        return;
    }
    if (store->ticker.running) {
        ash_error_set(&world->failure, status, "tick %llu, %s: %s",
                      (unsigned long long)store->globals.tick, store->ticker.running, message);
    } else {
        ash_error_set(&world->failure, status, "%s", message);
    }
}

bool ash_require(ash_world *world, ash_status status) {
    if (status != ASH_OK) {
        ash_error cause;
        ash_error_set(&cause, status, "%s", ash_status_text(status));
        ash_fail_tick(world, &cause);
    }
    return status == ASH_OK;
}

ash_status ash__out_of_memory(ash_world *world) {
    if (world->store->ticker.ticking) {
        ash_require(world, ASH_NO_MEMORY);
    }
    return ASH_NO_MEMORY;
}

/* A subscriber that is hearing of a tick is not between ticks either: the event log is being
 * walked. */
ash_status ash__require_rest(const ash_world *world, const char *call, ash_error *err) {
    const ash__store *store = world->store;
    if (store->ticker.ticking || store->ticker.announcing || world->deferrals) {
        return ash_fail(err, ASH_INVALID, "%s works only between ticks, with nothing deferred",
                        call);
    }
    return ASH_OK;
}
