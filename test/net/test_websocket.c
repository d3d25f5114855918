/* test_websocket.c: the WebSocket transport, from a plain socket on loopback. */
#define _XOPEN_SOURCE 700

#include "net/transport.h"
#include "test/support/test.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_WAITS = 20000 };

typedef struct rig {
    ash_websocket *websocket;
    ash_transport transport;
    int socket;
    ash_datagram last; /* That the transport gave. */
    uint32_t received;
    char reply[512];
} rig;

static void pump(rig *self) {
    for (ash_datagram next;
         self->transport.receive && self->transport.receive(self->transport.user, 0, &next);
         self->received++) {
        self->last = next;
    }
}

static void say(const rig *self, const void *data, size_t size) {
    assert_int_equal(send(self->socket, data, size, 0), size);
}

static size_t hear(rig *self) {
    for (int waits = 0; pump(self), poll(&(struct pollfd){self->socket, POLLIN, 0}, 1, 1) == 0;
         waits++) {
        assert_true(waits < MOST_WAITS);
    }

    const ssize_t size = recv(self->socket, self->reply, sizeof self->reply - 1, 0);
    assert_true(size >= 0);
    self->reply[size] = '\0';
    return (size_t)size;
}

static void knock(rig *self, const char *allowed, const char *headers) {
    *self = (rig){ash_websocket_create(&(ash_websocket_desc){.origin = allowed}, NULL),
                  .socket = socket(AF_INET, SOCK_STREAM, 0)};
    self->transport = ash_websocket_transport(self->websocket);

    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(ash_websocket_port(self->websocket)),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    char request[512];
    snprintf(request, sizeof request,
             "GET / HTTP/1.1\r\nHost: game\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
             "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n%s\r\n\r\n",
             headers);

    assert_int_equal(connect(self->socket, (const struct sockaddr *)&address, sizeof address), 0);
    say(self, request, strlen(request));
    (void)hear(self);
}

#define VERSION "Sec-WebSocket-Version: 13"

static void close_rig(const rig *self) {
    close(self->socket);
    ash_websocket_destroy(self->websocket);
}

static void only_pages_from_loopback_and_the_named_site_get_in(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {NULL, VERSION, "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"},
        {NULL, VERSION "\r\nOrigin: http://localhost:8000", " 101 "},
        {NULL, VERSION "\r\nOrigin: http://localhost.example", " 403 "},
        {NULL, VERSION "\r\nOrigin: null", " 403 "},
        {"https://a.example", VERSION "\r\nOrigin: https://a.example", " 101 "},
        {"https://a.example", VERSION "\r\nOrigin: https://a.example.b", " 403 "},
        {"*", VERSION "\r\nOrigin: https://b.example", " 101 "},
        {NULL, "Sec-WebSocket-Version: 8", " 426 "},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig self;
        knock(&self, cases[i][0], cases[i][1]);
        assert_contains(self.reply, cases[i][2]);
        close_rig(&self);
    }
}

static void a_message_in_fragments_round_a_ping_is_one_datagram(void **state) {
    (void)state;
    rig self;
    knock(&self, NULL, VERSION);

    say(&self,
        "\x02\x82    AB"
        "\x80\x81    C"
        "\x02\x81    D"
        "\x89\x81    P",
        29);
    assert_int_equal(hear(&self), 3);
    assert_string_equal(self.reply, "\x8a\x01p");
    assert_true(self.received == 1 && self.last.size == 3);
    assert_memory_equal(self.last.data, "abc", 3);

    self.last.size = 200;
    self.transport.send(self.transport.user, 0, &self.last);
    assert_int_equal(hear(&self), 204);
    assert_memory_equal(self.reply,
                        "\x82\x7e\x00\xc8"
                        "abc",
                        7);
    close_rig(&self);
}

static void each_bad_frame_closes_the_connection_with_its_code(void **state) {
    (void)state;
    static const struct {
        char head[11];
        int code;
    } cases[] = {
        {"\x82\x01", 1002},         {"\xc2\x81", 1002},
        {"\x83\x81", 1002},         {"\x80\x81", 1002},
        {"\x09\x81", 1002},         {"\x81\x81", 1003},
        {"\x82\xfe\x04\xb1", 1009}, {"\x82\xff\xff\xff\xff\xff\xff\xff\xff\xff", 1009},
        {"\x88\x80", 1000},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig self;
        knock(&self, NULL, VERSION);
        say(&self, cases[i].head, 10);

        assert_int_equal(hear(&self), 4);
        assert_int_equal((uint8_t)self.reply[2] << 8 | (uint8_t)self.reply[3], cases[i].code);
        assert_int_equal(self.received, 0);
        close_rig(&self);
    }
}

static void what_a_client_does_not_read_is_dropped_and_not_kept(void **state) {
    (void)state;
    rig self;
    knock(&self, NULL, VERSION);
    say(&self,
        "\x82\x81    A"
        "\x89\x80    ",
        13);
    (void)hear(&self);

    self.last.size = ASH_MAX_DATAGRAM;
    for (uint32_t i = 0; i < 40000; i++) {
        self.transport.send(self.transport.user, 0, &self.last);
    }

    size_t total = 0;
    for (int quiet = 0; quiet < 50;) {
        char bytes[1 << 16];
        pump(&self);

        const bool has_more = poll(&(struct pollfd){self.socket, POLLIN, 0}, 1, 1) > 0;
        total += has_more ? (size_t)recv(self.socket, bytes, sizeof bytes, 0) : 0;
        quiet = has_more ? 0 : quiet + 1;
    }

    assert_in_range(total, 1204, 20000 * 1204);
    close_rig(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_pages_from_loopback_and_the_named_site_get_in),
        cmocka_unit_test(a_message_in_fragments_round_a_ping_is_one_datagram),
        cmocka_unit_test(each_bad_frame_closes_the_connection_with_its_code),
        cmocka_unit_test(what_a_client_does_not_read_is_dropped_and_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
