/* browser.h: a client of a test's own inspector, which it polls while it waits. */
#ifndef TEST_BROWSER_H
#define TEST_BROWSER_H

#include "net/inspect/inspect.h"
#include "sim/formats/json.h"
#include "test/support/test.h"

typedef struct browser {
    ash_inspector *inspector;
    ash_world *live; /* If not NULL, it is given the ticks that each poll grants. */
    unsigned port;
    char token[33];
    int socket;
    ash_bytes response;
    ash_json *answer; /* The last body from /api/, parsed. */
} browser;

/* Takes over the inspector, and connects to it. */
browser browser_open(ash_inspector *inspector, ash_world *live);
void browser_close(browser *self);

/* Returns another connection to the inspector. */
int browser_connect(const browser *self);

/* Polls the inspector this many times, and returns the ticks that it granted. */
uint32_t browser_poll(browser *self, uint32_t times);

void browser_send(browser *self, int socket, const void *data, size_t size);

/* Returns the next whole response, or "" if the connection ends first. Good until the next. */
const char *browser_receive(browser *self, int socket);

/* Sends the text on a new connection, with %P as the port and %T as the token, and returns the
 * status of the response. */
int browser_status(browser *self, const char *request);

/* Ask for /api/PATH as the page does, parse the answer, and return its text. */
const char *browser_get(browser *self, const char *path);
const char *browser_post(browser *self, const char *path, const char *body);

/* Returns the value at a path in the last answer, or NULL. The path's steps are parted by dots, and
 * each is a key, an index, or KEY=TEXT for the first item of a list that has that member. */
const ash_json *browser_at(const browser *self, const char *path);

/* Parses `text` as the answer, for JSON that did not come from /api/. */
void browser_parse(browser *self, const char *text, size_t size);

/* Asserts the value at a path. `expected` is JSON with ' for ". Its objects need list only the
 * members that matter, in any order. */
#define assert_answer(self, path, expected) check_answer(self, path, expected, __FILE__, __LINE__)
void check_answer(const browser *self, const char *path, const char *expected, const char *file,
                  int line);

/* Returns the text of the string or number at a path, which must be there. */
const char *browser_value(const browser *self, const char *path);

/* Appends text, with no NUL. */
void browser_append(ash_bytes *bytes, const char *text);

/* Returns the bytes as a string, which is good until they change. */
const char *browser_text(ash_bytes *bytes);

/* Returns "INDEX:GENERATION" in `text`. */
const char *browser_id(ash_entity entity, char text[32]);

#endif
