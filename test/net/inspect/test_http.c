/* test_http.c: the server's guards and limits, over a real loopback socket. */
#define _POSIX_C_SOURCE 200809L

#include "test/net/inspect/browser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST "Host: 127.0.0.1:%P\r\n"
#define TOKEN "Authorization: Bearer %T\r\n"

enum { LARGE = 16 << 20 };

static ash_status write_large(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    (void)err;
    ++*(int *)request->user;

    char ones[1025] = {0};
    memset(ones, '1', sizeof ones - 1);
    for (size_t size = 0; size < LARGE; size += sizeof ones - 1) {
        browser_append(json, ones);
    }
    return ASH_OK;
}

static ash_status write_size(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    (void)err;
    char size[24];
    (void)snprintf(size, sizeof size, "%zu", request->body_size);
    browser_append(json, size);
    return ASH_OK;
}

static browser open_page(ash_world *world) {
    return browser_open(
        ash_inspector_create(world, &(ash_inspector_desc){.page = ash_viewer_page}, NULL), NULL);
}

static void each_request_gets_the_status_that_the_guards_give_it(void **state) {
    static const struct {
        int status;
        const char *request;
    } cases[] = {
        {200, "GET / HTTP/1.1\r\n" HOST "\r\n"},
        {200, "GET /main.js?x HTTP/1.1\r\nhOsT:\t LOCALHOST:%P \r\n\r\n"},
        {200, "GET /api/time HTTP/1.1\r\n" HOST TOKEN "Origin: http://127.0.0.1:%P\r\n\r\n"},

        {401, "GET /api/time HTTP/1.1\r\n" HOST "\r\n"},
        {401, "GET /api/time?token=%T HTTP/1.1\r\n" HOST "\r\n"},
        {401, "GET /api/time HTTP/1.1\r\n" HOST "Authorization: Bearer %T0\r\n\r\n"},
        {401, "GET /api/time HTTP/1.1\r\n" HOST
              "Authorization: Bearer 00000000000000000000000000000000\r\n\r\n"},
        {401, "POST /api/control HTTP/1.1\r\n" HOST "Content-Length: 900\r\n\r\n"},

        {403, "GET / HTTP/1.1\r\n\r\n"},
        {403, "GET / HTTP/1.1\r\nHost: game.example:%P\r\n\r\n"},
        {403, "GET / HTTP/1.1\r\nHost: 127.0.0.1.example:%P\r\n\r\n"},
        {403, "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"},
        {403, "GET / HTTP/1.1\r\nHost: 127.0.0.1:%P0\r\n\r\n"},
        {403, "GET /api/time HTTP/1.1\r\n" HOST TOKEN "Origin: null\r\n\r\n"},
        {403, "GET /api/time HTTP/1.1\r\n" HOST TOKEN "Origin:\r\n\r\n"},
        {403, "POST /api/control HTTP/1.1\r\n" HOST TOKEN "Origin: http://localhost:1\r\n\r\n"},

        {404, "GET /Makefile HTTP/1.1\r\n" HOST "\r\n"},
        {404, "GET /../web/main.js HTTP/1.1\r\n" HOST "\r\n"},
        {404, "GET /net/inspect/page/main.js HTTP/1.1\r\n" HOST "\r\n"},
        {404, "GET /api/ HTTP/1.1\r\n" HOST TOKEN "\r\n"},
        {404, "GET /api/time,tmie HTTP/1.1\r\n" HOST TOKEN "\r\n"},

        {405, "GET /api/control?paused=1 HTTP/1.1\r\n" HOST TOKEN "\r\n"},
        {405, "POST /api/time HTTP/1.1\r\n" HOST TOKEN "\r\n"},
        {405, "POST / HTTP/1.1\r\n" HOST "\r\n"},
        {405, "OPTIONS /api/time HTTP/1.1\r\n" HOST "\r\n"},

        {413, "POST /api/edit HTTP/1.1\r\n" HOST TOKEN "Content-Length: 1048577\r\n\r\n"},
        {413,
         "POST /api/edit HTTP/1.1\r\n" HOST TOKEN "Content-Length: 18446744073709551617\r\n\r\n"},
        {413, "GET / HTTP/1.1\r\n" HOST "Content-Length: 1\r\n\r\n"},
        {501, "POST /api/edit HTTP/1.1\r\n" HOST TOKEN "Transfer-Encoding: chunked\r\n\r\n"},

        {400, "\r\n\r\n"},
        {400, "\x16\x03\x01"},
        {400, "GET / HTTP/1.1\n"},
        {400, "GET / HTTP/2\r\n" HOST "\r\n"},
        {400, "GET main.js HTTP/1.1\r\n" HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "Origin : null\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "no colon\r\n\r\n"},
        {400, "POST /api/edit HTTP/1.1\r\n" HOST TOKEN "Content-Length: -1\r\n\r\n"},
        {400, "POST /api/edit HTTP/1.1\r\n" HOST TOKEN "Content-Length:\r\n\r\n"},
        {400, "GET /api/search?q=%4 HTTP/1.1\r\n" HOST TOKEN "\r\n"},
        {400, "GET /api/search?q=%00 HTTP/1.1\r\n" HOST TOKEN "\r\n"},
        {400, "GET /api/entity?id=1:4294967296 HTTP/1.1\r\n" HOST TOKEN "\r\n"},
        {400, "GET /api/entity?asset=xyz HTTP/1.1\r\n" HOST TOKEN "\r\n"},
    };
    browser page = open_page(*state);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int status = browser_status(&page, cases[i].request);
        if (status != cases[i].status) {
            fail_msg("%d, not %d, for %s", status, cases[i].status, cases[i].request);
        }
    }

    browser_get(&page, "time");
    assert_answer(&page, "time.paused", "false");
    browser_close(&page);
}

static void the_page_has_its_types_a_strict_policy_and_no_token(void **state) {
    browser page = open_page(*state);
    browser_status(&page, "GET / HTTP/1.1\r\n" HOST "\r\n");

    assert_contains((char *)page.response.data, "Content-Type: text/html");
    assert_contains((char *)page.response.data, "default-src 'self'");
    assert_contains((char *)page.response.data, "<!doctype html>");
    assert_null(strstr((char *)page.response.data, page.token));

    browser_status(&page, "GET /main.js HTTP/1.1\r\n" HOST "\r\n");
    assert_contains((char *)page.response.data, "Content-Type: text/javascript");
    browser_close(&page);
}

static void each_run_has_its_own_token_and_a_taken_port_is_an_error(void **state) {
    browser first = open_page(*state);
    browser second = open_page(*state);
    assert_int_equal(strlen(first.token), 32);
    assert_string_not_equal(first.token, second.token);

    ash_error err;
    assert_null(
        ash_inspector_create(*state, &(ash_inspector_desc){.port = (uint16_t)first.port}, &err));
    assert_int_equal(err.status, ASH_IO);
    assert_contains(err.message, "cannot listen on 127.0.0.1:");

    browser_close(&first);
    browser_close(&second);
}

static void a_head_may_fill_its_limit_and_no_more(void **state) {
    browser page = open_page(*state);

    for (size_t size = ASH_MAX_INSPECTOR_HEAD; size <= ASH_MAX_INSPECTOR_HEAD + 1; size++) {
        char request[ASH_MAX_INSPECTOR_HEAD + 2];
        const int start = snprintf(request, sizeof request,
                                   "GET / HTTP/1.1\r\nHost: localhost:%u\r\nX: ", page.port);
        memset(request + start, 'x', size - (size_t)start);
        memcpy(request + size - 4, "\r\n\r\n", 5);

        assert_int_equal(browser_status(&page, request),
                         size == ASH_MAX_INSPECTOR_HEAD ? 200 : 431);
    }
    browser_close(&page);
}

static void a_body_may_fill_its_limit(void **state) {
    browser page = open_page(*state);
    const ash_view_desc view = {"size", ASH_VIEW_ACTION, write_size, NULL};
    assert_ok(ash_inspector_view_add(page.inspector, &view, NULL));

    char *body = calloc(ASH_MAX_INSPECTOR_BODY + 1, 1);
    memset(body, 'x', ASH_MAX_INSPECTOR_BODY);
    browser_post(&page, "size", body);
    assert_answer(&page, "size", "1048576");

    free(body);
    browser_close(&page);
}

static void requests_may_come_in_pieces_or_together(void **state) {
    browser page = open_page(*state);
    char two[256];
    const int size = snprintf(two, sizeof two,
                              "GET /dom.js HTTP/1.1\r\nHost: localhost:%u\r\n\r\n"
                              "GET / HTTP/1.1\r\nHost: localhost:%u\r\nConnection: close\r\n\r\n",
                              page.port, page.port);

    for (int at = 0; at < 20; at++) {
        browser_send(&page, page.socket, two + at, 1);
        browser_poll(&page, 1);
    }
    browser_send(&page, page.socket, two + 20, (size_t)size - 20);

    assert_contains(browser_receive(&page, page.socket), "text/javascript");
    assert_contains(browser_receive(&page, page.socket), "text/html");
    assert_string_equal(browser_receive(&page, page.socket), "");
    browser_close(&page);
}

static void a_browser_that_stops_reading_costs_no_tick_and_one_response(void **state) {
    browser page = open_page(*state);
    int answered = 0;
    const ash_view_desc view = {"large", ASH_VIEW_WORLD, write_large, &answered};
    assert_ok(ash_inspector_view_add(page.inspector, &view, NULL));

    char request[256];
    const int size = snprintf(
        request, sizeof request,
        "GET /api/large HTTP/1.1\r\nHost: localhost:%u\r\nAuthorization: Bearer %s\r\n\r\n",
        page.port, page.token);
    const int stalled = browser_connect(&page);
    for (int i = 0; i < 10; i++) {
        browser_send(&page, stalled, request, (size_t)size);
    }

    assert_int_equal(browser_poll(&page, 200), 200);
    browser_get(&page, "time");
    assert_answer(&page, "time.tick", "0");
    assert_int_equal(answered, 1);

    /* Nor does its going, with the response half sent, raise a signal. */
    (void)close(stalled);
    assert_int_equal(browser_poll(&page, 20), 20);
    browser_close(&page);
}

static void idle_connections_displace_each_other_and_never_the_page(void **state) {
    browser page = open_page(*state);
    browser_get(&page, "time");
    assert_non_null(browser_at(&page, "time.tick"));

    int idle[2 * ASH_MAX_INSPECTOR_CONNECTIONS];
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        idle[i] = browser_connect(&page);
        browser_poll(&page, 1);
    }

    assert_string_equal(browser_receive(&page, idle[0]), "");
    browser_get(&page, "time");
    assert_non_null(browser_at(&page, "time.tick"));
    assert_int_equal(browser_status(&page, "GET / HTTP/1.1\r\n" HOST "\r\n"), 200);

    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        (void)close(idle[i]);
    }
    browser_close(&page);
}

static void a_page_that_only_watches_can_post_nothing(void **state) {
    const ash_inspector_desc desc = {.watch_only = true};
    browser page = browser_open(ash_inspector_create(*state, &desc, NULL), NULL);

    assert_int_equal(
        browser_status(&page, "POST /api/control?paused=1 HTTP/1.1\r\n" HOST TOKEN "\r\n"), 403);
    ash_inspector_pause(page.inspector);

    assert_int_equal(browser_poll(&page, 3), 3);
    browser_get(&page, "about");
    assert_answer(&page, "about.watchOnly", "true");
    browser_close(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(each_request_gets_the_status_that_the_guards_give_it),
        world_test(the_page_has_its_types_a_strict_policy_and_no_token),
        world_test(each_run_has_its_own_token_and_a_taken_port_is_an_error),
        world_test(a_head_may_fill_its_limit_and_no_more),
        world_test(a_body_may_fill_its_limit),
        world_test(requests_may_come_in_pieces_or_together),
        world_test(a_browser_that_stops_reading_costs_no_tick_and_one_response),
        world_test(idle_connections_displace_each_other_and_never_the_page),
        world_test(a_page_that_only_watches_can_post_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
