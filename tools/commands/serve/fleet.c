/* fleet.c: follows a game server's state in Agones, from ready through allocated to shut down. */
#include "tools/commands/serve/fleet.h"

#include "tools/commands/cli.h"

#include <stdio.h>

ash_status fleet_open(fleet *self, ash_error *err) {
    self->agones = ash_agones_create(NULL, err);
    return self->agones || err->status == ASH_NOT_FOUND ? ASH_OK : err->status;
}

static void take_address(const fleet *self, ash_secure *secure, const monitor *watcher) {
    ash_address address;
    ash_error cause;

    if (ash_udp_address_read(self->state.address, 0, &address, &cause) == ASH_OK) {
        ash_secure_set_address(secure, &address);
        monitor_note(watcher, "tokens must name %s", self->state.address);
    } else {
        monitor_note(watcher, "the fleet's address is of no use: %s", cause.message);
    }
}

bool fleet_poll(fleet *self, const ash_server *server, bool has_clients, ash_secure *secure,
                const monitor *watcher) {
    const uint64_t now = ash_clock_ns();
    const ash_agones_state before = self->state;

    ash_agones_list_players(self->agones, server);
    ash_agones_poll(self->agones, now);
    self->state = ash_agones_state_of(self->agones);

    if (self->state.is_silent != before.is_silent) {
        monitor_note(watcher, "the Agones sidecar %s",
                     self->state.is_silent ? "does not answer" : "answers");
    }

    if (!before.is_allocated || has_clients) {
        self->wanted_ns = now;
    } else if (!self->is_abandoned && now - self->wanted_ns > self->idle_ms * CLI_MILLISECOND) {
        monitor_note(watcher, "nobody is playing, so the match is given up");
        self->is_abandoned = true;
    }

    if (secure && strcmp(before.address, self->state.address) != 0) {
        take_address(self, secure, watcher);
    }
    return self->state.is_allocated && !before.is_allocated;
}

int fleet_arguments(fleet *self, const char *game, char *argv[FLEET_FLAGS + 2]) {
    static const char *const names[FLEET_FLAGS] = {"players", "seats", "bots",  "seed",
                                                   "scale",   "ticks", "rounds"};
    static char end_of_flags[] = "--";
    int count = 0;

    for (int i = 0; i < FLEET_FLAGS; i++) {
        char *word = self->flags[i];
        snprintf(word, sizeof self->flags[i], "ashlar/%s", names[i]);

        const char *value = ash_agones_annotation(self->agones, word);
        if (value) {
            snprintf(word, sizeof self->flags[i], "--%s=%.40s", names[i], value);
            argv[count++] = word;
        }
    }

    const char *named = ash_agones_annotation(self->agones, "ashlar/game");
    if (!named && count == 0) {
        return 0;
    }

    snprintf(self->game, sizeof self->game, "%s", named ? named : game);
    argv[count++] = end_of_flags;
    argv[count++] = self->game;
    return count;
}

/* Kubernetes answers a shutdown with SIGTERM. A server that ended first would be restarted. */
void fleet_close(fleet *self) {
    const uint64_t until = ash_clock_ns() + FLEET_WAIT_MS * CLI_MILLISECOND;
    ash_agones_shut_down(self->agones);

    while (self->agones && ash_clock_ns() < until &&
           !(cli_interrupted() && ash_agones_state_of(self->agones).has_shut_down)) {
        ash_agones_poll(self->agones, ash_clock_ns());
        cli_sleep(10 * CLI_MILLISECOND);
    }
    ash_agones_destroy(self->agones);
}
