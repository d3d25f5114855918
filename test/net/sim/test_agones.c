/* test_agones.c: the Agones client, against a mock of the sidecar on loopback. The rest of its
 * behaviour is tested through `ashlar serve`, in test/tools/test_fleet.c. */
#define _XOPEN_SOURCE 700

#include "net/sim/agones.h"
#include "test/support/test.h"

#include <arpa/inet.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_CALLS = 8, MOST_POLLS = 5000 };

typedef struct sidecar {
    struct pollfd sockets[1 + MOST_CALLS]; /* The listener, and the requests not yet answered. */
    uint16_t port;
} sidecar;

static sidecar open_sidecar(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, MOST_CALLS), 0);
    assert_int_equal(
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);

    sidecar self = {.port = ntohs(address.sin_port)};
    for (size_t i = 0; i < COUNT_OF(self.sockets); i++) {
        self.sockets[i] = (struct pollfd){i == 0 ? listener : -1, POLLIN, 0};
    }
    return self;
}

/* A watch stays open, as the real one does, so that a line that is lost does not come again. */
static void answer(struct pollfd *call) {
    static const char reply[] =
        "HTTP/1.1 200 OK\r\n\r\n"
        "{\"result\": {\"object_meta\": {\"annotations\": {\"map\": \"canyon\"}},"
        " \"status\": {\"state\": \"Allocated\"}}}\n";
    char request[512] = "";

    const bool has_asked = recv(call->fd, request, sizeof request - 1, 0) > 0;
    if (has_asked) {
        (void)send(call->fd, reply, sizeof reply - 1, MSG_NOSIGNAL);
    }
    if (!strstr(request, "/watch/")) {
        close(call->fd);
        call->fd = -1;
    }
}

static void serve(sidecar *self) {
    (void)poll(self->sockets, COUNT_OF(self->sockets), 1);

    bool is_called = self->sockets[0].revents != 0;
    for (size_t i = 1; i < COUNT_OF(self->sockets); i++) {
        if (self->sockets[i].revents) {
            answer(&self->sockets[i]);
        } else if (is_called && self->sockets[i].fd < 0) {
            self->sockets[i].fd = accept(self->sockets[0].fd, NULL, NULL);
            is_called = false;
        }
    }
}

static ash_status learn_and_shut_down(ash_allocator allocator, void *user) {
    (void)user;
    sidecar mock = open_sidecar();
    ash_error err = {0};
    ash_agones *agones = ash_agones_create(&(ash_agones_desc){mock.port, allocator}, &err);
    ash_agones_shut_down(agones);

    ash_agones_state state = {0};
    for (uint64_t polls = 1; agones && !(state.is_allocated && state.has_shut_down); polls++) {
        assert_true(polls < MOST_POLLS);
        ash_agones_poll(agones, polls * 50000000);
        serve(&mock);
        state = ash_agones_state_of(agones);
    }
    if (agones) {
        assert_string_equal(ash_agones_annotation(agones, "map"), "canyon");
    }

    ash_agones_destroy(agones);
    for (size_t i = 0; i < COUNT_OF(mock.sockets); i++) {
        (void)close(mock.sockets[i].fd);
    }
    return err.status;
}

static void a_request_that_runs_out_of_memory_is_made_again(void **state) {
    (void)state;
    fail_each_allocation(learn_and_shut_down, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_that_runs_out_of_memory_is_made_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
