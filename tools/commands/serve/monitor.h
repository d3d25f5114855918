/* monitor.h: what `ashlar serve` tells those who run it: its log, and metrics for Prometheus. */
#ifndef TOOLS_MONITOR_H
#define TOOLS_MONITOR_H

#include "net/http/http.h"
#include "net/server.h"

enum { MONITOR_BUCKETS = 9, MONITOR_CAUSES = 16 };

/* All zero logs as text, and serves nothing. */
typedef struct monitor {
    bool logs_json;
    ash__http_server http;
    uint64_t polled_ns;
    ash_world *world;
    const ash_server *server;

    uint64_t ticks[MONITOR_BUCKETS + 1]; /* By the least bound that holds each. */
    uint64_t tick_ns;
    uint64_t late_ticks;

    struct monitor_cause {
        const char *name;
        uint64_t count;
        uint64_t logged; /* How many of them. */
        uint64_t logged_ns;
    } refusals[MONITOR_CAUSES];
} monitor;

ash_status monitor_serve(monitor *self, const char *listen, uint16_t port, ash_error *err);
void monitor_poll(monitor *self, ash_world *world, const ash_server *server);
void monitor_close(monitor *self);

/* A tick is late if the next was due before it began. */
void monitor_tick(monitor *self, uint64_t nanoseconds, bool is_late);

/* Each writes a line to standard error. Refusals are summed, to a line a second for each cause. */
void monitor_note(const monitor *self, const char *format, ...) ASH__PRINTF(2, 3);
void monitor_join(const monitor *self, const ash_seat_info *seat);
void monitor_leave(const monitor *self, const ash_seat_info *seat, const char *reason);
void monitor_outcome(const monitor *self, uint32_t round, uint64_t tick, const char *outcome);
void monitor_refusal(void *self, const char *cause);

/* The viewer's table of clients. Its `user` is the server. */
ash_status monitor_view_clients(const ash_view_request *request, ash_bytes *out, ash_error *err);

#endif
