/* http.h: as much of HTTP/1.1 as a page on loopback and a WebSocket need. It knows no world. */
#ifndef ASH_HTTP_H
#define ASH_HTTP_H

#include "ecs/support.h"
#include "net/inspect/inspect.h"

/* ---- Messages (http.c) ---- */

enum {
    ASH__HTTP_INCOMPLETE = 0,
    ASH__HTTP_SWITCHING = 101,
    ASH__HTTP_OK = 200,
    ASH__HTTP_BAD_REQUEST = 400,
    ASH__HTTP_UNAUTHORIZED = 401,
    ASH__HTTP_FORBIDDEN = 403,
    ASH__HTTP_NOT_FOUND = 404,
    ASH__HTTP_BAD_METHOD = 405,
    ASH__HTTP_BODY_TOO_LARGE = 413,
    ASH__HTTP_UPGRADE_REQUIRED = 426,
    ASH__HTTP_HEAD_TOO_LARGE = 431,
    ASH__HTTP_NOT_IMPLEMENTED = 501
};

enum { ASH__TOKEN_LENGTH = 32 };

/* Text that need not end with a NUL, such as part of a request.
 * `data` is NULL for a header that is absent. */
typedef struct ash__slice {
    const char *data;
    size_t size;
} ash__slice;

typedef struct ash__http_request {
    bool is_post;
    bool closes;
    bool is_api; /* Then `path` is what follows "/api/", and otherwise what follows "/". */
    ash__slice path;
    ash__slice query;
    ash__slice body;
    ash__slice socket_key; /* Of a request for a WebSocket of version 13. */
    size_t size;           /* Of the whole request. */
} ash__http_request;

/* What a request must know about this server. */
typedef struct ash__http_guard {
    uint16_t port;
    char token[ASH__TOKEN_LENGTH + 1];

    /* It answers to any Host and takes no post. A page must be from loopback, or from `origin`. */
    bool is_public;
    const char *origin;
} ash__http_guard;

bool ash__slice_is(ash__slice slice, const char *text);

/* Takes the prefix off the slice, or returns false. */
bool ash__slice_drop(ash__slice *slice, const char *prefix);

/* Takes from `rest` what comes before the separator, and drops the separator. */
ash__slice ash__slice_cut(ash__slice *rest, char separator);

/* Reads the request at the start of the bytes. Returns ASH__HTTP_OK when it is whole and passes
 * every guard, or the refusal, which is known as soon as the head is. */
int ash__http_read(const ash__http_guard *guard, const void *data, size_t size,
                   ash__http_request *request);

/* Decodes a query's parameter; one that is absent is "". False if it is malformed or too long. */
bool ash__http_parameter(ash__slice query, const char *name, char *value, size_t capacity);

/* Reads one as a whole number, and leaves `*number` as it is if the parameter is absent. */
ash_status ash__http_number(ash__slice query, const char *name, uint64_t *number, ash_error *err);

void ash__http_respond(ash_bytes *out, int status, const char *type, const void *body, size_t size);
void ash__http_refuse(ash_bytes *out, int status);

/* Responds with the file of that name from the table, or with index.html for no name. So no path
 * can reach the disk. Returns what a handler should. */
int ash__http_respond_file(ash_bytes *out, const ash_page_file *files, ash__slice name);

/* ---- Connections (http_os.c) ---- */

typedef struct ash__http_connection {
    uintptr_t socket;
    bool is_open;
    ash_bytes in;
    ash_bytes out;
    size_t sent;
    uint64_t last_active_ns;
    bool is_closing; /* Its last response is in `out`, or sent. */
    bool is_trusted; /* It has shown the token. */
    uint64_t serial; /* No other connection of the server has had it. */
    uint64_t host;   /* As ash_transport's. */

    /* For websocket.h, once it has been upgraded. */
    bool is_socket;
    bool is_mid_message;
    uint32_t hang_ups; /* The first leaves one more poll, for its last messages to be taken. */
    size_t taken;      /* Of `in`. */
    ash_bytes message;
} ash__http_connection;

/* Writes a response and returns its status, or returns a refusal. */
typedef int ash__http_handler(void *user, const ash__http_request *request, ash_bytes *out);

typedef struct ash__http_desc {
    const char *listen; /* An address or a name. NULL means 127.0.0.1. */
    uint16_t port;
    uint32_t slots;
    bool is_public; /* These two are as in the guard. */
    const char *origin;
    size_t max_message; /* A WebSocket is not read while it holds much more than this. */
    ash_allocator allocator;
} ash__http_desc;

typedef struct ash__http_server {
    ash__http_desc desc;
    uintptr_t listener;
    bool is_open;
    ash__http_guard guard;
    ash__http_connection *connections;
    uint64_t accepted;
} ash__http_server;

/* Listens, and draws the token. Close the server even if this fails. */
ash_status ash__http_server_open(ash__http_server *server, const ash__http_desc *desc,
                                 ash_error *err);
void ash__http_server_close(ash__http_server *server);

/* Handles at most one request of each connection. */
void ash__http_server_poll(ash__http_server *server, ash__http_handler *handle, void *user);

/* Sends what it can of `out` now, and not at the next poll. */
void ash__http_flush(ash__http_connection *connection);

/* For a client of a port on 127.0.0.1. Dialling does not wait, and a failure shows in an exchange,
 * which sends some of `out`, adds to `in`, and returns false once the connection is over. */
void ash__http_dial(ash__http_connection *connection, uint16_t port, ash_allocator allocator);
bool ash__http_exchange(ash__http_connection *connection);
void ash__http_hang_up(ash__http_connection *connection);

bool ash__http_random(void *data, size_t size);

#endif
