/* monitor.c: no metric is labelled by player, and no line holds a key or a token. */
#include "tools/commands/serve/monitor.h"

#include "tools/commands/cli.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define SECOND (1000 * CLI_MILLISECOND)

/* ---- The log ---- */

static ash__json begin_line(ash_bytes *line, const char *event) {
    const time_t now = time(NULL);
    char stamp[32] = "";
    (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));

    ash__json json = {.out = line};
    ash__json_open(&json, NULL, '{');
    ash__json_string(&json, "time", stamp);
    ash__json_string(&json, "event", event);
    return json;
}

static void end_line(ash__json *json) {
    ash__json_close(json, '}');
    ash__put_u8(json->out, '\n');

    if (!json->out->failed) {
        (void)fwrite(json->out->data, 1, json->out->size, stderr);
    }
    ash_bytes_release(json->out);
}

/* A client id is text, since it may not fit a double. */
static void add_player(ash__json *json, const ash_member *member) {
    char id[24];
    (void)snprintf(id, sizeof id, "%" PRIu64, member->identity.client_id);

    ash__json_string(json, "name", member->name);
    ash__json_uint(json, "player", member->player);
    if (member->identity.is_proven) {
        ash__json_string(json, "client_id", id);
    }
}

void monitor_note(const monitor *self, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    if (self->logs_json) {
        ash_bytes line = {0};
        ash__json json = begin_line(&line, "note");
        ash__json_string(&json, "message", text);
        end_line(&json);
    } else {
        cli_note("ashlar: %s", text);
    }
}

void monitor_join(const monitor *self, const ash_seat_info *seat) {
    if (self->logs_json) {
        ash_bytes line = {0};
        ash__json json = begin_line(&line, "join");
        add_player(&json, &seat->member);
        end_line(&json);
    } else {
        monitor_note(self, "\"%s\" joined as player %" PRIu32, seat->member.name,
                     seat->member.player);
    }
}

void monitor_leave(const monitor *self, const ash_seat_info *seat, const char *reason) {
    if (self->logs_json) {
        ash_bytes line = {0};
        ash__json json = begin_line(&line, "leave");
        add_player(&json, &seat->member);
        ash__json_string(&json, "reason", reason);
        end_line(&json);
    } else if (!seat->member.name[0] && !seat->member.playing) {
        monitor_note(self, "a client has gone before it had a seat: %s", reason);
    } else if (!seat->finished) {
        monitor_note(self, "\"%s\", player %" PRIu32 ", has gone: %s", seat->member.name,
                     seat->member.player, reason);
    }
}

void monitor_outcome(const monitor *self, uint32_t round, uint64_t tick, const char *outcome) {
    outcome = outcome ? outcome : "undecided";

    if (self->logs_json) {
        ash_bytes line = {0};
        ash__json json = begin_line(&line, "outcome");
        ash__json_uint(&json, "round", round);
        ash__json_uint(&json, "tick", tick);
        ash__json_string(&json, "outcome", outcome);
        end_line(&json);
    } else {
        monitor_note(self, "round %" PRIu32 " has ended at tick %" PRIu64 ": %s", round, tick,
                     outcome);
    }
}

static void log_refusals(monitor *self, uint64_t least_gap_ns) {
    const uint64_t now_ns = ash_clock_ns();

    for (struct monitor_cause *cause = self->refusals; cause->name; cause++) {
        if (cause->count == cause->logged ||
            (cause->logged && now_ns - cause->logged_ns < least_gap_ns)) {
            continue;
        }

        if (self->logs_json) {
            ash_bytes line = {0};
            ash__json json = begin_line(&line, "refusal");
            ash__json_string(&json, "cause", cause->name);
            ash__json_uint(&json, "count", cause->count - cause->logged);
            end_line(&json);
        } else {
            monitor_note(self, "refused: %s (%" PRIu64 " so far)", cause->name, cause->count);
        }
        cause->logged = cause->count;
        cause->logged_ns = now_ns;
    }
}

/* The causes are constants, and fewer than the list holds. Its last entry stays empty. */
void monitor_refusal(void *self, const char *cause) {
    struct monitor_cause *known = ((monitor *)self)->refusals;

    for (size_t i = 0; i + 1 < MONITOR_CAUSES; i++) {
        if (!known[i].name || strcmp(known[i].name, cause) == 0) {
            known[i].name = cause;
            known[i].count++;
            return;
        }
    }
}

/* ---- Metrics ---- */

static const uint64_t tick_bounds_us[MONITOR_BUCKETS] = {250,  500,   1000,  2000, 4000,
                                                         8000, 16000, 32000, 64000};

void monitor_tick(monitor *self, uint64_t nanoseconds, bool is_late) {
    size_t bucket = 0;
    while (bucket < MONITOR_BUCKETS && nanoseconds > 1000 * tick_bounds_us[bucket]) {
        bucket++;
    }

    self->ticks[bucket]++;
    self->tick_ns += nanoseconds;
    self->late_ticks += is_late;
}

static void describe(ash_bytes *out, const char *name, const char *type, const char *help) {
    ash__put_format(out, "# HELP ashlar_%s %s\n# TYPE ashlar_%s %s\n", name, help, name, type);
}

static void put_metric(ash_bytes *out, const char *name, const char *help, double value) {
    describe(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    ash__put_format(out, "ashlar_%s %.15g\n", name, value);
}

static void put_ticks(const monitor *self, ash_bytes *out) {
    uint64_t count = 0;
    describe(out, "tick_duration_seconds", "histogram", "Time to run a tick and send its updates.");

    for (size_t i = 0; i < MONITOR_BUCKETS; i++) {
        count += self->ticks[i];
        ash__put_format(out, "ashlar_tick_duration_seconds_bucket{le=\"%g\"} %" PRIu64 "\n",
                        (double)tick_bounds_us[i] / 1e6, count);
    }

    count += self->ticks[MONITOR_BUCKETS];
    ash__put_format(out,
                    "ashlar_tick_duration_seconds_bucket{le=\"+Inf\"} %" PRIu64 "\n"
                    "ashlar_tick_duration_seconds_sum %.9f\n"
                    "ashlar_tick_duration_seconds_count %" PRIu64 "\n",
                    count, (double)self->tick_ns / 1e9, count);
    put_metric(out, "late_ticks_total", "Ticks that began when the next was already due.",
               (double)self->late_ticks);
}

static void put_clients(const monitor *self, ash_bytes *out) {
    uint32_t count = 0;
    double sum = 0;
    double longest = 0;

    for (uint32_t number = 0; number < ASH_MAX_CLIENTS; number++) {
        const ash_seat_info *seat = ash_server_seat(self->server, number);
        if (seat && !seat->held) {
            const double seconds = (double)seat->traffic.round_trip_ns / 1e9;
            count++;
            sum += seconds;
            longest = ASH_MAX(longest, seconds);
        }
    }

    const ash_traffic traffic = ash_server_traffic(self->server);
    put_metric(out, "clients", "Clients that are connected.", count);
    put_metric(out, "round_trip_mean_seconds", "Their mean round trip.", sum / ASH_MAX(count, 1));
    put_metric(out, "round_trip_max_seconds", "Their longest round trip.", longest);
    put_metric(out, "sent_bytes_total", "Datagrams sent, before encryption.",
               (double)traffic.bytes_sent);
    put_metric(out, "received_bytes_total", "Datagrams received, after decryption.",
               (double)traffic.bytes_received);
}

static int answer(void *user, const ash__http_request *request, ash_bytes *out) {
    const monitor *self = user;
    if (request->is_api || request->is_post || !ash__slice_is(request->path, "metrics")) {
        return ASH__HTTP_NOT_FOUND;
    }

    ash_bytes text = {0};
    put_ticks(self, &text);
    put_clients(self, &text);
    put_metric(&text, "memory_bytes", "Memory that the world holds.",
               (double)ash_world_stats(self->world).bytes);

    describe(&text, "refusals_total", "counter", "Attempts to join that were refused.");
    for (const struct monitor_cause *cause = self->refusals; cause->name; cause++) {
        ash__put_format(&text, "ashlar_refusals_total{cause=\"%s\"} %" PRIu64 "\n", cause->name,
                        cause->count);
    }

    out->failed |= text.failed;
    ash__http_respond(out, ASH__HTTP_OK, "text/plain; version=0.0.4", text.data, text.size);
    ash_bytes_release(&text);
    return ASH__HTTP_OK;
}

ash_status monitor_serve(monitor *self, const char *listen, uint16_t port, ash_error *err) {
    const ash__http_desc desc = {.listen = listen, .port = port, .slots = 8, .is_public = true};
    ASH_TRY(ash__http_server_open(&self->http, &desc, err));

    monitor_note(self, "metrics are at /metrics on TCP port %u", self->http.guard.port);
    return ASH_OK;
}

void monitor_poll(monitor *self, ash_world *world, const ash_server *server) {
    if (ash_clock_ns() - self->polled_ns >= 20 * CLI_MILLISECOND) {
        self->polled_ns = ash_clock_ns();
        self->world = world;
        self->server = server;

        ash__http_server_poll(&self->http, answer, self);
        log_refusals(self, SECOND);
    }
}

void monitor_close(monitor *self) {
    log_refusals(self, 0);
    ash__http_server_close(&self->http);
}

/* ---- The viewer ---- */

ash_status monitor_view_clients(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = {.out = out};
    (void)err;

    ash__json_open(&json, NULL, '[');
    for (uint32_t number = 0; number < ASH_MAX_CLIENTS; number++) {
        const ash_seat_info *seat = ash_server_seat(request->user, number);
        if (seat) {
            ash__json_open(&json, NULL, '{');
            ash__json_string(&json, "name", seat->member.name);
            ash__json_uint(&json, "team", seat->member.team);
            ash__json_boolean(&json, "held", seat->held);
            ash__json_uint(&json, "roundTrip", seat->traffic.round_trip_ns);
            ash__json_real(&json, "behind", seat->ticks_behind, true);
            ash__json_uint(&json, "late", seat->inputs_late);
            ash__json_uint(&json, "sent", seat->traffic.bytes_sent);
            ash__json_uint(&json, "received", seat->traffic.bytes_received);
            ash__json_close(&json, '}');
        }
    }
    ash__json_close(&json, ']');
    return ASH_OK;
}
