/* test_fleet.c: `ashlar serve` as a public server: tokens, metrics, logs, and a mock of the Agones
 * sidecar, which is a process that appends each request to the file "sidecar". */
#define _XOPEN_SOURCE 700

#include "test/tools/processes.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t sidecar;

static struct sockaddr_in loopback(long port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* Until it listens, the port refuses connections, as for a sidecar that is late. */
static int bind_sidecar(void) {
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = loopback(0);
    char port[8];

    assert_int_equal(fcntl(listener, F_SETFD, FD_CLOEXEC), 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    snprintf(port, sizeof port, "%d", ntohs(address.sin_port));
    assert_int_equal(setenv("AGONES_SDK_HTTP_PORT", port, 1), 0);
    return listener;
}

static void say(int to, const char *text) {
    (void)send(to, text, strlen(text), MSG_NOSIGNAL);
}

/* A line comes in two chunks, with a pause inside the first. */
static void tell_state(int watch, const char *state, const char *annotations) {
    char line[512];
    char chunks[600];
    const int size = snprintf(
        line, sizeof line,
        "{\"result\": {\"object_meta\": {\"annotations\": {%s}},  \"status\": {\"state\": \"%s\", "
        "\"address\": \"192.0.2.9\", \"ports\": [{\"port\": 7001}], \"players\": null}}}\n",
        annotations, state);

    snprintf(chunks, sizeof chunks, "%.17s\r\n%x\r\n%s\r\n", line + 3, (unsigned)size - 20,
             line + 20);
    say(watch, "14\r\n{\"r");
    nap();
    say(watch, chunks);
}

/* It fails the first /ready and every change to the list, and hangs up on the first watch. */
static void be_sidecar(int listener, const char *annotations) {
    int watch = -1;
    int watches = 0;
    int readies = 0;

    for (;;) {
        const int client = accept(listener, NULL, NULL);
        char request[1024] = "";
        (void)recv(client, request, sizeof request - 1, 0);

        const char *body = strstr(request, "\r\n\r\n");
        FILE *log = fopen("sidecar", "a");
        fprintf(log, "%.*s %s\n", (int)strcspn(request, "H") - 1, request, body ? body + 4 : "");
        fclose(log);

        if (strstr(request, "GET /watch/gameserver ")) {
            say(client, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
            tell_state(client, "Scheduled", "");
            watch = watches++ > 0 ? dup(client) : -1;
        } else {
            const bool fails =
                strstr(request, "/lists/") || (strstr(request, "/ready") && readies++ == 0);
            const bool is_whole = strstr(request, "application/json") && body && body[4] == '{';
            say(client, !is_whole ? "HTTP/1.1 400 Bad Request\r\n\r\n"
                        : fails   ? "HTTP/1.1 500 Error\r\n\r\n"
                                  : "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}");
        }

        if (watch >= 0 && readies > 1) {
            tell_state(watch, "Allocated", annotations);
        }
        close(client);
    }
}

static void start_sidecar(int listener, const char *annotations) {
    write_file("sidecar", "");
    assert_int_equal(listen(listener, 16), 0);

    sidecar = fork();
    if (sidecar == 0) {
        be_sidecar(listener, annotations);
    }
    close(listener);
}

static int end_all(void **state) {
    if (sidecar > 0) {
        kill(sidecar, SIGKILL);
        waitpid(sidecar, NULL, 0);
    }
    sidecar = 0;
    return unsetenv("AGONES_SDK_HTTP_PORT") || end_processes(state);
}

static uint32_t count_requests(const char *text) {
    char line[256];
    uint32_t count = 0;
    FILE *log = fopen("sidecar", "r");

    while (fgets(line, sizeof line, log)) {
        count += strstr(line, text) != NULL;
    }
    fclose(log);
    return count;
}

static void await_request(const char *text) {
    for (int naps = 0; naps < MOST_NAPS && count_requests(text) == 0; naps++) {
        nap();
    }
    assert_true(count_requests(text) > 0);
}

static void make_token(const char *servers, int client_id) {
    char arguments[160];
    snprintf(arguments, sizeof arguments, "--server %s --client-id %d --out %d.token", servers,
             client_id, client_id);
    finish(launch("token --key-file game.key --protocol-id 0x10 --silence 60", arguments), 0);
}

static int set_up(void **state) {
    const int status = enter_scratch(state);
    write_file("game.key", "\xef\xbb\xbf"
                           "00112233445566778899AABBCCDDEEFF00112233445566778899aabbccddeeff \r\n");
    return status;
}

#define KEYED "--token-key-file game.key --protocol-id 16 "

static const char *fetch(long port, const char *path) {
    static char answer[4096];
    const struct sockaddr_in address = loopback(port);
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (const struct sockaddr *)&address, sizeof address), 0);

    snprintf(answer, sizeof answer, "GET %s HTTP/1.1\r\nHost: pod\r\nConnection: close\r\n\r\n",
             path);
    say(client, answer);
    const ssize_t size = recv(client, answer, sizeof answer - 1, MSG_WAITALL);
    answer[size > 0 ? size : 0] = '\0';
    close(client);
    return answer;
}

static void only_a_token_gets_in_and_the_log_and_metrics_say_so(void **state) {
    (void)state;
    process *server = serve("arena --endless --log json --metrics-port 0 " KEYED);
    const long metrics = strtol(await_note(server, "TCP port "), NULL, 10);
    finish(join("--timeout 300"), 1);

    char servers[64];
    snprintf(servers, sizeof servers, "127.0.0.1:%ld", served_port);
    make_token(servers, 42);
    process *client = launch("join --token 42.token --json", "--name 'A\"da'");
    await_note(client, "playing");
    await_note(server,
               "\"event\":\"join\",\"name\":\"A\\\"da\",\"player\":1,\"client_id\":\"42\"}\n");
    await_note(server, "\"event\":\"refusal\",\"cause\":\"no_token\"");

    assert_contains(fetch(metrics, "/metrics"), "\nashlar_clients 1\n");
    assert_contains(fetch(metrics, "/metrics"), "ashlar_refusals_total{cause=\"no_token\"}");
    assert_contains(fetch(metrics, "/"), "404");

    kill(server->id, SIGTERM);
    assert_contains(finish(client, 0)->out, "\"finished\": true");
    assert_contains(finish(server, 0)->err, "\"event\":\"outcome\"");
    assert_contains(server->err, "\"event\":\"leave\"");
}

static void keys_are_private_and_a_server_is_not_open_by_accident(void **state) {
    (void)state;
    struct stat file;
    finish(launch("token", "--new-key new.key"), 0);
    assert_int_equal(stat("new.key", &file), 0);
    assert_int_equal(file.st_mode & 077, 0);
    assert_contains(finish(launch("token", "--new-key new.key"), 1)->err, "there already");

    write_file("short.key", "abcdef123456");
    assert_null(strstr(finish(launch("serve arena --port 0", "--token-key-file short.key"), 1)->err,
                       "abcdef"));
    assert_contains(finish(launch("join", "--token short.key"), 1)->err, "no connect token");
    assert_contains(finish(launch("serve arena", "--listen 192.0.2.1"), 1)->err, "--open");
}

static void a_late_and_faulty_sidecar_sees_a_whole_life(void **state) {
    (void)state;
    const int listener = bind_sidecar();
    process *server = serve("siege --json " KEYED);
    await_note(server, "sidecar does not answer");
    start_sidecar(listener, "\"ashlar/game\": \"arena\", \"ashlar/ticks\": \"90\"");

    await_note(server, "serving arena");
    await_note(server, "tokens must name 192.0.2.9:7001");
    make_token("192.0.2.9:7001", 42);
    assert_contains(finish(join("--token 42.token --json"), 0)->out, "\"ticks\": 90");

    await_request("POST /shutdown {}");
    kill(server->id, SIGTERM);
    finish(server, 0);
    assert_int_equal(count_requests("POST /ready {}"), 2);
    assert_int_equal(count_requests("players:addValue {\"value\":\"42\"}"), 1);
    assert_true(count_requests("POST /health {}") > 0);
}

static void a_bad_annotation_shuts_the_server_down(void **state) {
    (void)state;
    start_sidecar(bind_sidecar(), "\"ashlar/players\": \"many\"");
    process *server = serve("arena");

    await_request("POST /shutdown");
    kill(server->id, SIGTERM);
    assert_contains(finish(server, 1)->err, "\"many\"");
}

static void an_allocation_that_nobody_joins_is_given_up(void **state) {
    (void)state;
    start_sidecar(bind_sidecar(), "");
    process *server = serve("arena --rounds 0 --idle 100");

    await_request("POST /shutdown");
    kill(server->id, SIGTERM);
    assert_contains(finish(server, 0)->err, "given up");
}

static void with_a_silent_sidecar_it_plays_and_drains_on_sigterm(void **state) {
    (void)state;
    const int listener = bind_sidecar();
    assert_int_equal(listen(listener, 16), 0);
    process *server = serve("arena --endless --grace 600000 --record drained.rec");
    process *client = join("--name First");
    await_note(client, "playing");

    kill(server->id, SIGTERM);
    assert_contains(finish(join("--name Late"), 1)->err, "refused");
    assert_false(has_ended(client));

    kill(client->id, SIGTERM);
    finish(server, 0);
    finish(launch("replay", "drained.rec"), 0);
    close(listener);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_a_token_gets_in_and_the_log_and_metrics_say_so, end_all),
        cmocka_unit_test_teardown(keys_are_private_and_a_server_is_not_open_by_accident, end_all),
        cmocka_unit_test_teardown(a_late_and_faulty_sidecar_sees_a_whole_life, end_all),
        cmocka_unit_test_teardown(a_bad_annotation_shuts_the_server_down, end_all),
        cmocka_unit_test_teardown(an_allocation_that_nobody_joins_is_given_up, end_all),
        cmocka_unit_test_teardown(with_a_silent_sidecar_it_plays_and_drains_on_sigterm, end_all),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
