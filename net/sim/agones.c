/* agones.c: each request has a connection of its own, so none holds up another, and each ends in
 * an answer, a hang-up or a time-out. */
#include "net/sim/agones.h"

#include "net/http/http.h"
#include "sim/formats/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SECOND UINT64_C(1000000000)
#define POLL_NS (SECOND / 100)

enum { MAX_ANSWER = 1 << 20, UNANSWERED = -1, WAITING = 0 };

typedef struct call {
    ash__http_connection connection;
    uint64_t began_ns;
    uint64_t next_ns; /* No new request is made before this. */
} call;

typedef struct roster {
    uint64_t ids[ASH_MAX_CLIENTS];
    uint32_t count;
} roster;

typedef enum order { READY, SHUT_DOWN, ADD, REMOVE } order;

struct ash_agones {
    ash_agones_desc desc;
    uint64_t now_ns;
    ash_agones_state state;
    ash_json *game_server; /* The watch's last line. */

    call health;
    call watch;
    bool has_head; /* The watch's has been read. */
    bool is_chunked;
    ash_bytes lines;

    call command;
    order sent;
    uint64_t sent_id;
    bool owes_ready;
    bool owes_shutdown;
    roster wanted;
    roster listed;
};

/* ---- Requests ---- */

static void begin(ash_agones *self, call *request, const char *path, const char *body) {
    ash__http_dial(&request->connection, self->desc.port, self->desc.allocator);
    ash__put_format(&request->connection.out,
                    "%s %s HTTP/1.1\r\nHost: localhost:%u\r\nConnection: close\r\n"
                    "Content-Type: application/json\r\nContent-Length: %u\r\n\r\n%s",
                    body[0] ? "POST" : "GET", path, self->desc.port, (unsigned)strlen(body), body);
    request->began_ns = self->now_ns;
    request->next_ns = self->now_ns + SECOND;
}

static bool may_begin(const ash_agones *self, const call *request) {
    return !request->connection.is_open && self->now_ns >= request->next_ns;
}

/* Returns where the text is, or the size of the bytes. */
static size_t find(const ash_bytes *bytes, const char *text) {
    const size_t size = strlen(text);
    for (size_t at = 0; at + size <= bytes->size; at++) {
        if (memcmp(bytes->data + at, text, size) == 0) {
            return at;
        }
    }
    return bytes->size;
}

static void consume(ash_bytes *bytes, size_t size) {
    bytes->size -= size;
    memmove(bytes->data, bytes->data + size, bytes->size);
}

/* Returns the status once the whole head has come, or else WAITING. */
static int status_in(const ash_bytes *answer) {
    uint64_t status = 0;
    if (find(answer, "\r\n\r\n") == answer->size) {
        return WAITING;
    }
    return answer->size > 12 && ash__parse_digits((const char *)answer->data + 9, 3, 10, &status) &&
                   status > 0
               ? (int)status
               : UNANSWERED;
}

static int follow(const ash_agones *self, call *request) {
    ash__http_connection *connection = &request->connection;
    if (!connection->is_open) {
        return WAITING;
    }

    const bool goes_on = ash__http_exchange(connection) && connection->in.size < MAX_ANSWER &&
                         self->now_ns - request->began_ns < 2 * SECOND;
    const int status = status_in(&connection->in);
    if (status == WAITING && goes_on) {
        return WAITING;
    }

    ash__http_hang_up(connection);
    return status == WAITING ? UNANSWERED : status;
}

static void report_health(ash_agones *self) {
    if (may_begin(self, &self->health)) {
        begin(self, &self->health, "/health", "{}");
    }

    const int status = follow(self, &self->health);
    self->state.is_silent = status == WAITING ? self->state.is_silent : status != ASH__HTTP_OK;
    if (status == ASH__HTTP_OK) {
        self->health.next_ns = self->health.began_ns + 2 * SECOND;
    }
}

/* ---- Commands, one at a time ---- */

static uint32_t index_in(const roster *list, uint64_t id) {
    uint32_t at = 0;
    while (at < list->count && list->ids[at] != id) {
        at++;
    }
    return at;
}

static bool find_missing(const roster *from, const roster *in, uint64_t *id) {
    for (uint32_t i = 0; i < from->count; i++) {
        if (index_in(in, from->ids[i]) == in->count) {
            *id = from->ids[i];
            return true;
        }
    }
    return false;
}

/* Saying "ready" to a server that has been allocated would offer it to another match. */
static void send_next_command(ash_agones *self) {
    static const char *const paths[] = {"/ready", "/shutdown", "/v1beta1/lists/players:addValue",
                                        "/v1beta1/lists/players:removeValue"};
    char body[48] = "{}";

    if (self->owes_shutdown) {
        self->sent = SHUT_DOWN;
    } else if (self->owes_ready && !self->state.is_allocated) {
        self->sent = READY;
    } else if (find_missing(&self->listed, &self->wanted, &self->sent_id)) {
        self->sent = REMOVE;
    } else if (find_missing(&self->wanted, &self->listed, &self->sent_id)) {
        self->sent = ADD;
    } else {
        return;
    }

    if (self->sent >= ADD) {
        (void)snprintf(body, sizeof body, "{\"value\":\"%" PRIu64 "\"}", self->sent_id);
    }
    begin(self, &self->command, paths[self->sent], body);
}

/* A list that is full, undeclared or already right is an error that asking again would not fix. */
static void give_commands(ash_agones *self) {
    if (may_begin(self, &self->command)) {
        send_next_command(self);
    }

    const int status = follow(self, &self->command);
    if (status <= WAITING || (status != ASH__HTTP_OK && self->sent < ADD)) {
        return;
    }

    roster *listed = &self->listed;
    self->command.next_ns = 0;
    if (self->sent == ADD) {
        listed->ids[listed->count++] = self->sent_id;
    } else if (self->sent == REMOVE) {
        const uint32_t at = index_in(listed, self->sent_id);
        listed->ids[at] = listed->ids[--listed->count];
    } else {
        self->state.has_shut_down |= self->sent == SHUT_DOWN;
        self->owes_shutdown &= self->sent != SHUT_DOWN;
        self->owes_ready = false;
    }
}

/* ---- The watch ---- */

static const char *text_of(const ash_json *object, const char *key) {
    const ash_json *value = ash_json_get(object, key);
    return value ? value->text : "";
}

/* False with no memory. The sidecar will not repeat the line, but a new watch starts with it. */
static bool take_line(ash_agones *self, size_t size) {
    const ash_source source = {self->lines.data, size, "the sidecar", self->desc.allocator};
    ash_error err = {0};
    ash_json *line = ash_json_read(&source, ASH_JSON_TYPED, &err);
    const ash_json *status = ash_json_get(ash_json_get(line, "result"), "status");
    if (!status) {
        ash_json_destroy(line);
        return err.status != ASH_NO_MEMORY;
    }

    ash_json_destroy(self->game_server);
    self->game_server = line;
    self->state.is_allocated |= strcmp(text_of(status, "state"), "Allocated") == 0;

    const ash_json *ports = ash_json_get(status, "ports");
    const char *host = text_of(status, "address");
    if (host[0] && ports && ports->count > 0) {
        (void)snprintf(self->state.address, sizeof self->state.address,
                       strchr(host, ':') ? "[%.255s]:%.5s" : "%.255s:%.5s", host,
                       text_of(&ports->items[0], "port"));
    }
    return true;
}

/* Moves each whole chunk's content to the lines. False at the last one, or at a malformed one. */
static bool unchunk(ash_bytes *in, ash_bytes *lines) {
    for (size_t digits; (digits = find(in, "\r\n")) < in->size;) {
        uint64_t size;
        if (!ash__parse_digits((const char *)in->data, digits, 16, &size) || size == 0 ||
            size > MAX_ANSWER) {
            return false;
        }
        if (in->size < digits + size + 4) {
            break;
        }

        ash__put(lines, in->data + digits + 2, (size_t)size);
        consume(in, digits + (size_t)size + 4);
    }
    return true;
}

static bool read_watch(ash_agones *self) {
    ash_bytes *in = &self->watch.connection.in;
    if (!self->has_head) {
        const int status = status_in(in);
        if (status != ASH__HTTP_OK) {
            return status == WAITING && self->now_ns - self->watch.began_ns < 5 * SECOND;
        }

        const size_t head = find(in, "\r\n\r\n");
        self->has_head = true;
        self->is_chunked = find(in, "chunked") < head;
        consume(in, head + 4);
    }

    bool goes_on = true;
    if (self->is_chunked) {
        goes_on = unchunk(in, &self->lines);
    } else {
        ash__put(&self->lines, in->data, in->size);
        in->size = 0;
    }

    for (size_t size; (size = find(&self->lines, "\n")) < self->lines.size;) {
        goes_on &= take_line(self, size);
        consume(&self->lines, size + 1);
    }
    return goes_on && in->size + self->lines.size < (size_t)2 * MAX_ANSWER && !self->lines.failed;
}

static void watch(ash_agones *self) {
    ash__http_connection *connection = &self->watch.connection;
    if (may_begin(self, &self->watch)) {
        begin(self, &self->watch, "/watch/gameserver", "");
        self->has_head = self->lines.failed = false;
        self->lines.size = 0;
    }

    if (connection->is_open) {
        const bool is_open = ash__http_exchange(connection);
        if (!read_watch(self) || !is_open) {
            ash__http_hang_up(connection);
        }
    }
}

/* ---- The interface ---- */

ash_agones *ash_agones_create(const ash_agones_desc *desc, ash_error *err) {
    ash_agones_desc settings = desc ? *desc : (ash_agones_desc){0};
    const char *text = settings.port ? NULL : getenv("AGONES_SDK_HTTP_PORT");
    uint64_t port = settings.port;

    if (!port && (!text || !text[0])) {
        ash_error_set(err, ASH_NOT_FOUND, "AGONES_SDK_HTTP_PORT is not set");
        return NULL;
    }
    if (text && (!ash__parse_digits(text, strlen(text), 10, &port) || port - 1 >= UINT16_MAX)) {
        ash_error_set(err, ASH_INVALID, "AGONES_SDK_HTTP_PORT is \"%.40s\", which is no port",
                      text);
        return NULL;
    }

    ash_agones *self = ash_obtain(&settings.allocator, 1, sizeof *self);
    if (!self) {
        (void)ash_no_memory(err);
        return NULL;
    }
    self->desc = (ash_agones_desc){(uint16_t)port, settings.allocator};
    self->lines.allocator = settings.allocator;
    return self;
}

void ash_agones_destroy(ash_agones *agones) {
    if (!agones) {
        return;
    }

    const ash_allocator allocator = agones->desc.allocator;
    ash__http_hang_up(&agones->health.connection);
    ash__http_hang_up(&agones->watch.connection);
    ash__http_hang_up(&agones->command.connection);
    ash_json_destroy(agones->game_server);
    ash_bytes_release(&agones->lines);
    ash_release(&allocator, agones, 1, sizeof *agones);
}

void ash_agones_poll(ash_agones *agones, uint64_t now_ns) {
    if (agones && (now_ns >= agones->now_ns + POLL_NS || agones->now_ns == 0)) {
        agones->now_ns = now_ns;
        watch(agones);
        report_health(agones);
        give_commands(agones);
    }
}

void ash_agones_ready(ash_agones *agones) {
    if (agones) {
        agones->owes_ready = true;
    }
}

void ash_agones_shut_down(ash_agones *agones) {
    if (agones) {
        agones->owes_shutdown = !agones->state.has_shut_down;
        agones->command.next_ns = 0;
    }
}

void ash_agones_list_players(ash_agones *agones, const ash_server *server) {
    if (!agones) {
        return;
    }

    agones->wanted.count = 0;
    for (uint32_t seat = 0; seat < ASH_MAX_CLIENTS; seat++) {
        const ash_seat_info *info = ash_server_seat(server, seat);
        if (info) {
            const ash_identity *identity = &info->member.identity;
            agones->wanted.ids[agones->wanted.count++] =
                identity->is_proven ? identity->client_id : info->member.player;
        }
    }
}

ash_agones_state ash_agones_state_of(const ash_agones *agones) {
    return agones ? agones->state : (ash_agones_state){0};
}

const char *ash_agones_annotation(const ash_agones *agones, const char *key) {
    const ash_json *meta =
        ash_json_get(ash_json_get(agones ? agones->game_server : NULL, "result"), "object_meta");
    const ash_json *value = ash_json_get(ash_json_get(meta, "annotations"), key);
    return value ? value->text : NULL;
}
