/* browser.c: see browser.h. */
#define _POSIX_C_SOURCE 200809L

#include "test/net/inspect/browser.h"

#include "ecs/module.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE = 5000 }; /* Polls, each with up to a millisecond's wait. */

int browser_connect(const browser *self) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)self->port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);

    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(fcntl(connection, F_SETFL, O_NONBLOCK), 0);
    return connection;
}

browser browser_open(ash_inspector *inspector, ash_world *live) {
    assert_non_null(inspector);
    browser self = {.inspector = inspector, .live = live};

    const char *address = ash_inspector_url(inspector);
    self.port = (unsigned)strtoul(address + strlen("http://127.0.0.1:"), NULL, 10);
    (void)snprintf(self.token, sizeof self.token, "%s", strchr(address, '=') + 1);
    self.socket = browser_connect(&self);
    return self;
}

void browser_close(browser *self) {
    (void)close(self->socket);
    ash_inspector_destroy(self->inspector);
    ash_bytes_release(&self->response);
    ash_json_destroy(self->answer);
}

uint32_t browser_poll(browser *self, uint32_t times) {
    uint32_t total = 0;

    for (uint32_t i = 0; i < times; i++) {
        const uint32_t ticks = ash_inspector_poll(self->inspector);
        total += ticks;
        if (self->live) {
            run_ticks(self->live, ticks);
        }
    }
    return total;
}

void browser_send(browser *self, int socket, const void *data, size_t size) {
    size_t sent = 0;

    for (int tries = 0; sent < size; tries++) {
        assert_true(tries < PATIENCE);
        const ssize_t moved = send(socket, (const char *)data + sent, size - sent, MSG_NOSIGNAL);
        if (moved < 0) {
            assert_int_equal(errno, EAGAIN);
            browser_poll(self, 1);
        } else {
            sent += (size_t)moved;
        }
    }
}

static void append_bytes(ash_bytes *bytes, const void *data, size_t size) {
    const ash_sink sink = ash_bytes_sink(bytes);
    assert_true(sink.put(sink.user, data, size));
}

void browser_append(ash_bytes *bytes, const char *text) {
    append_bytes(bytes, text, strlen(text));
}

const char *browser_text(ash_bytes *bytes) {
    append_bytes(bytes, "", 1);
    bytes->size--;
    return (const char *)bytes->data;
}

/* Takes the head a byte at a time, so as to leave the next response where it is. */
static size_t bytes_missing(ash_bytes *response) {
    const char *text = browser_text(response);
    const char *blank = strstr(text, "\r\n\r\n");
    if (!blank) {
        return 1;
    }

    const size_t body = strtoul(strstr(text, "Content-Length: ") + 16, NULL, 10);
    return (size_t)(blank - text) + 4 + body - response->size;
}

const char *browser_receive(browser *self, int socket) {
    self->response.size = 0;

    for (int waits = 0; bytes_missing(&self->response) > 0;) {
        char chunk[65536];
        const size_t wanted = bytes_missing(&self->response);
        const ssize_t moved = recv(socket, chunk, ASH_MIN(wanted, sizeof chunk), 0);

        if (moved > 0) {
            append_bytes(&self->response, chunk, (size_t)moved);
        } else if (moved == 0 || errno != EAGAIN) {
            return "";
        } else {
            assert_true(waits++ < PATIENCE);
            browser_poll(self, 1);
            (void)poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1);
        }
    }
    return browser_text(&self->response);
}

int browser_status(browser *self, const char *request) {
    char port[16];
    (void)snprintf(port, sizeof port, "%u", self->port);

    ash_bytes filled = {0};
    for (const char *at = request; *at; at++) {
        if (at[0] == '%' && at[1] == 'P') {
            browser_append(&filled, port);
            at++;
        } else if (at[0] == '%' && at[1] == 'T') {
            browser_append(&filled, self->token);
            at++;
        } else {
            append_bytes(&filled, at, 1);
        }
    }

    const int connection = browser_connect(self);
    browser_send(self, connection, filled.data, filled.size);
    ash_bytes_release(&filled);

    const char *response = browser_receive(self, connection);
    (void)close(connection);
    return *response ? (int)strtol(response + strlen("HTTP/1.1 "), NULL, 10) : 0;
}

const char *browser_post(browser *self, const char *path, const char *body) {
    char head[2048];
    const int size =
        snprintf(head, sizeof head,
                 "%s /api/%s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\nAuthorization: Bearer %s\r\n"
                 "Content-Length: %zu\r\n\r\n",
                 body ? "POST" : "GET", path, self->port, self->token, body ? strlen(body) : 0);
    assert_true(size < (int)sizeof head);

    ash_bytes request = {0};
    browser_append(&request, head);
    browser_append(&request, body ? body : "");
    browser_send(self, self->socket, request.data, request.size);
    ash_bytes_release(&request);

    const char *blank = strstr(browser_receive(self, self->socket), "\r\n\r\n");
    const char *text = blank ? blank + 4 : "";
    browser_parse(self, text, strlen(text));
    return text;
}

const char *browser_get(browser *self, const char *path) {
    return browser_post(self, path, NULL);
}

const char *browser_id(ash_entity entity, char text[32]) {
    (void)snprintf(text, 32, "%u:%u", (unsigned)entity.bits, (unsigned)(entity.bits >> 32));
    return text;
}

/* ---- Answers ---- */

/* A refusal is plain text, and leaves no answer. */
void browser_parse(browser *self, const char *text, size_t size) {
    ash_json_destroy(self->answer);
    self->answer = NULL;
    if (text[0] == '{') {
        self->answer =
            ash_json_read(&(ash_source){.data = text, .size = size}, ASH_JSON_STRICT, NULL);
        assert_non_null(self->answer);
    }
}

static const ash_json *take_step(const ash_json *value, char *step) {
    if (value->type != ASH_JSON_ARRAY) {
        return ash_json_get(value, step);
    }

    char *equals = strchr(step, '=');
    if (!equals) {
        const size_t index = strtoul(step, NULL, 10);
        return index < value->count ? &value->items[index] : NULL;
    }

    *equals = '\0';
    for (uint32_t i = 0; i < value->count; i++) {
        const ash_json *member = ash_json_get(&value->items[i], step);
        if (member && strcmp(member->text, equals + 1) == 0) {
            return &value->items[i];
        }
    }
    return NULL;
}

const ash_json *browser_at(const browser *self, const char *path) {
    char steps[256];
    (void)snprintf(steps, sizeof steps, "%s", path);

    const ash_json *value = self->answer;
    for (char *step = strtok(steps, "."); step && value; step = strtok(NULL, ".")) {
        value = take_step(value, step);
    }
    return value;
}

const char *browser_value(const browser *self, const char *path) {
    const ash_json *value = browser_at(self, path);
    if (!value) {
        fail_msg("the answer has no %s", path);
    }
    return value ? value->text : "";
}

static bool matches(const ash_json *found, const ash_json *expected) {
    if (!found || found->type != expected->type || strcmp(found->text, expected->text) != 0) {
        return false;
    }

    bool all = expected->type == ASH_JSON_OBJECT || found->count == expected->count;
    for (uint32_t i = 0; all && i < expected->count; i++) {
        const ash_json *item = &expected->items[i];
        all = matches(item->key ? ash_json_get(found, item->key) : &found->items[i], item);
    }
    return all;
}

void check_answer(const browser *self, const char *path, const char *expected, const char *file,
                  int line) {
    char text[512];
    (void)snprintf(text, sizeof text, "%s", expected);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }

    ash_json *wanted =
        ash_json_read(&(ash_source){.data = text, .size = strlen(text)}, ASH_JSON_STRICT, NULL);
    const bool same = wanted && matches(browser_at(self, path), wanted);
    ash_json_destroy(wanted);
    if (!same) {
        fail_msg("%s:%d: %s is not %s in %s", file, line, path, text,
                 self->response.data ? (const char *)self->response.data : "the answer");
    }
}
