/* http.c: reads and guards requests, and writes responses.
 *
 * Any web page that the user has open can send requests to loopback. Host stops one that has
 * pointed its own name at 127.0.0.1, Origin stops one that posts across sites, and the token stops
 * everything else, other users of the machine included. */
#include "net/http/http.h"

#include <stdio.h>

/* The headers that matter. Any other is checked for its form, and then ignored. */
enum {
    HOST,
    ORIGIN,
    AUTHORIZATION,
    CONTENT_LENGTH,
    TRANSFER_ENCODING,
    CONNECTION,
    UPGRADE,
    SOCKET_VERSION,
    SOCKET_KEY,
    HEADERS
};
static const char *const header_names[HEADERS] = {
    "host",       "origin",  "authorization",         "content-length",   "transfer-encoding",
    "connection", "upgrade", "sec-websocket-version", "sec-websocket-key"};

bool ash__slice_is(ash__slice slice, const char *text) {
    return slice.data && slice.size == strlen(text) && memcmp(slice.data, text, slice.size) == 0;
}

ash__slice ash__slice_cut(ash__slice *rest, char separator) {
    if (rest->size == 0) {
        return *rest;
    }

    const char *found = memchr(rest->data, separator, rest->size);
    const ash__slice before = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    const size_t taken = before.size + (found ? 1 : 0);

    rest->data += taken;
    rest->size -= taken;
    return before;
}

static bool is_ignoring_case(ash__slice slice, const char *lower) {
    if (slice.size != strlen(lower)) {
        return false;
    }

    for (size_t i = 0; i < slice.size; i++) {
        const char c = slice.data[i];
        if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != lower[i]) {
            return false;
        }
    }
    return true;
}

bool ash__slice_drop(ash__slice *slice, const char *prefix) {
    const size_t size = strlen(prefix);
    if (slice->size < size || memcmp(slice->data, prefix, size) != 0) {
        return false;
    }

    slice->data += size;
    slice->size -= size;
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static ash__slice trimmed(ash__slice slice) {
    while (slice.size > 0 && is_blank(slice.data[0])) {
        slice.data++;
        slice.size--;
    }
    while (slice.size > 0 && is_blank(slice.data[slice.size - 1])) {
        slice.size--;
    }
    return slice;
}

/* ---- Reading ---- */

/* Finds the empty line that ends the head, and refuses bytes that no head may hold. A bare CR or LF
 * is refused, so that there is only one way to cut the head into lines. */
static int measure_head(const unsigned char *data, size_t size, size_t *head_size) {
    for (size_t at = 0; at < ASH_MIN(size, ASH_MAX_INSPECTOR_HEAD); at++) {
        const bool follows_return = at > 0 && data[at - 1] == '\r';
        const bool is_control = data[at] < ' ' && data[at] != '\t' && data[at] != '\r';

        if (data[at] == '\n' ? !follows_return : is_control || follows_return) {
            return ASH__HTTP_BAD_REQUEST;
        }
        if (data[at] == '\n' && at >= 3 && data[at - 2] == '\n') {
            *head_size = at + 1;
            return ASH__HTTP_OK;
        }
    }
    return size < ASH_MAX_INSPECTOR_HEAD ? ASH__HTTP_INCOMPLETE : ASH__HTTP_HEAD_TOO_LARGE;
}

/* Takes "GET /FILE", "GET /api/..." and "POST /api/...". A path is never decoded or resolved: it is
 * only compared with the names of the files and views. */
static int read_request_line(ash__slice line, ash__http_request *request) {
    const ash__slice method = ash__slice_cut(&line, ' ');
    ash__slice target = ash__slice_cut(&line, ' ');

    request->closes = ash__slice_is(line, "HTTP/1.0");
    if (!(request->closes || ash__slice_is(line, "HTTP/1.1")) || !ash__slice_drop(&target, "/")) {
        return ASH__HTTP_BAD_REQUEST;
    }

    request->is_post = ash__slice_is(method, "POST");
    request->is_api = ash__slice_drop(&target, "api/");
    request->path = ash__slice_cut(&target, '?');
    request->query = target;

    const bool is_allowed = ash__slice_is(method, "GET") || (request->is_post && request->is_api);
    return is_allowed ? ASH__HTTP_OK : ASH__HTTP_BAD_METHOD;
}

static int read_header(ash__slice line, ash__slice found[HEADERS]) {

    const size_t whole = line.size;
    const ash__slice name = ash__slice_cut(&line, ':');
    if (name.size == 0 || name.size == whole || trimmed(name).size != name.size) {
        return ASH__HTTP_BAD_REQUEST;
    }

    for (size_t i = 0; i < HEADERS; i++) {
        if (is_ignoring_case(name, header_names[i])) {
            /* With two values, a guard would have to pick one. */
            if (found[i].data) {
                return ASH__HTTP_BAD_REQUEST;
            }
            found[i] = trimmed(line);
        }
    }
    return ASH__HTTP_OK;
}

static bool cut_loopback(ash__slice *host) {
    const ash__slice name = ash__slice_cut(host, ':');
    return ash__slice_is(name, "127.0.0.1") || is_ignoring_case(name, "localhost");
}

/* A browser leaves port 80 out. */
static bool names_this_server(const ash__http_guard *guard, ash__slice host) {
    char port[8];
    (void)snprintf(port, sizeof port, "%u", (unsigned)guard->port);

    return cut_loopback(&host) &&
           (ash__slice_is(host, port) || (host.size == 0 && guard->port == 80));
}

/* Takes the same time wherever the first wrong character is. */
static bool holds_token(const ash__http_guard *guard, ash__slice authorization,
                        const char *prefix) {
    if (!ash__slice_drop(&authorization, prefix) || authorization.size != ASH__TOKEN_LENGTH) {
        return false;
    }

    unsigned difference = 0;
    for (size_t i = 0; i < ASH__TOKEN_LENGTH; i++) {
        difference |= (unsigned char)(authorization.data[i] ^ guard->token[i]);
    }
    return difference == 0;
}

/* A program that is no browser names no origin. */
static bool admits_origin(const ash__http_guard *guard, ash__slice origin) {
    if (!origin.data || (guard->origin && (ash__slice_is(origin, guard->origin) ||
                                           strcmp(guard->origin, "*") == 0))) {
        return true;
    }
    return ash__slice_drop(&origin, "http://") &&
           (guard->is_public ? cut_loopback(&origin) : names_this_server(guard, origin));
}

/* The page's own files need no token: they hold no secret, and a browser cannot add a header when
 * it opens an address. Nor can it for a WebSocket, which has the token as its query. */
static int check_guards(const ash__http_guard *guard, const ash__slice found[HEADERS],
                        const ash__http_request *request) {
    if (!(guard->is_public || names_this_server(guard, found[HOST])) ||
        !admits_origin(guard, found[ORIGIN])) {
        return ASH__HTTP_FORBIDDEN;
    }
    if (request->is_api && !holds_token(guard, found[AUTHORIZATION], "Bearer ") &&
        !(request->socket_key.data && holds_token(guard, request->query, "token="))) {
        return ASH__HTTP_UNAUTHORIZED;
    }
    return found[TRANSFER_ENCODING].data ? ASH__HTTP_NOT_IMPLEMENTED : ASH__HTTP_OK;
}

static int read_length(ash__slice text, size_t limit, size_t *length) {
    uint64_t number = 0;
    if (text.data && !ash__parse_digits(text.data, text.size, 10, &number)) {
        /* The head goes on past the value, so strspn stops within it. */
        const bool overflows = text.size > 0 && strspn(text.data, "0123456789") == text.size;
        return overflows ? ASH__HTTP_BODY_TOO_LARGE : ASH__HTTP_BAD_REQUEST;
    }

    *length = (size_t)number;
    return number > limit ? ASH__HTTP_BODY_TOO_LARGE : ASH__HTTP_OK;
}

/* It keeps nothing between calls, and reads an incomplete request again from its start. The head is
 * bounded, so that is cheap. */
int ash__http_read(const ash__http_guard *guard, const void *data, size_t size,
                   ash__http_request *request) {
    *request = (ash__http_request){0};

    size_t head_size = 0;
    int status = measure_head(data, size, &head_size);
    if (status != ASH__HTTP_OK) {
        return status;
    }

    ash__slice head = {data, head_size - strlen("\r\n")};
    ash__slice found[HEADERS] = {{0}};
    status = read_request_line(trimmed(ash__slice_cut(&head, '\n')), request);
    while (status == ASH__HTTP_OK && head.size > 0) {
        status = read_header(ash__slice_cut(&head, '\n'), found);
    }

    if (is_ignoring_case(found[UPGRADE], "websocket") &&
        ash__slice_is(found[SOCKET_VERSION], "13")) {
        request->socket_key = found[SOCKET_KEY];
    }
    if (status == ASH__HTTP_OK) {
        status = check_guards(guard, found, request);
    }

    /* Only a post has a body, so a stranger can make us hold no more than a head. */
    if (status == ASH__HTTP_OK) {
        const size_t limit = request->is_post ? ASH_MAX_INSPECTOR_BODY : 0;
        status = read_length(found[CONTENT_LENGTH], limit, &request->body.size);
    }
    if (status != ASH__HTTP_OK) {
        return status;
    }

    request->closes |= is_ignoring_case(found[CONNECTION], "close");
    request->body.data = (const char *)data + head_size;
    request->size = head_size + request->body.size;
    return request->size <= size ? ASH__HTTP_OK : ASH__HTTP_INCOMPLETE;
}

/* Undoes percent-encoding. A NUL is refused, since the value is used as a C string. */
static bool decode(ash__slice text, char *value, size_t capacity) {
    size_t size = 0;

    for (size_t at = 0; at < text.size; at++) {
        uint64_t byte = text.data[at] == '+' ? ' ' : (unsigned char)text.data[at];
        if (byte == '%') {
            if (at + 2 >= text.size || !ash__parse_digits(text.data + at + 1, 2, 16, &byte)) {
                return false;
            }
            at += 2;
        }

        if (byte == 0 || size + 1 >= capacity) {
            return false;
        }
        value[size++] = (char)byte;
        value[size] = '\0';
    }
    return true;
}

bool ash__http_parameter(ash__slice query, const char *name, char *value, size_t capacity) {
    value[0] = '\0';

    while (query.size > 0) {
        ash__slice pair = ash__slice_cut(&query, '&');
        if (ash__slice_is(ash__slice_cut(&pair, '='), name)) {
            return decode(pair, value, capacity);
        }
    }
    return true;
}

ash_status ash__http_number(ash__slice query, const char *name, uint64_t *number, ash_error *err) {
    char text[24];
    if (!ash__http_parameter(query, name, text, sizeof text) ||
        (text[0] && !ash__parse_digits(text, strlen(text), 10, number))) {
        return ash_fail(err, ASH_INVALID, "%s is not a whole number", name);
    }
    return ASH_OK;
}

/* ---- Writing ---- */

typedef struct reason {
    int status;
    const char *phrase;
    const char *advice;
} reason;

/* An unknown status gets the first entry. */
static const reason *reason_for(int status) {
    static const reason reasons[] = {
        {ASH__HTTP_BAD_REQUEST, "Bad Request", "This is not well-formed HTTP/1.1.\n"},
        {ASH__HTTP_OK, "OK", ""},
        {ASH__HTTP_UNAUTHORIZED, "Unauthorized",
         "Send the token in the printed address as \"Authorization: Bearer TOKEN\".\n"},
        {ASH__HTTP_FORBIDDEN, "Forbidden", "This server does not answer to that Host or Origin.\n"},
        {ASH__HTTP_NOT_FOUND, "Not Found", "There is no such file or view.\n"},
        {ASH__HTTP_BAD_METHOD, "Method Not Allowed", "Use POST for actions, and otherwise GET.\n"},
        {ASH__HTTP_BODY_TOO_LARGE, "Content Too Large", "A post may hold 1 MiB, a get nothing.\n"},
        {ASH__HTTP_UPGRADE_REQUIRED, "Upgrade Required", "This is a WebSocket, of version 13.\n"},
        {ASH__HTTP_HEAD_TOO_LARGE, "Request Header Fields Too Large", "The limit is 8 KiB.\n"},
        {ASH__HTTP_NOT_IMPLEMENTED, "Not Implemented", "Send a Content-Length instead.\n"}};

    size_t at = ASH_COUNT_OF(reasons) - 1;
    while (at > 0 && reasons[at].status != status) {
        at--;
    }
    return &reasons[at];
}

/* Nothing may be cached, since the next run on this port may be another build. The policy keeps the
 * page from loading anything else, and from being framed by another site. */
void ash__http_respond(ash_bytes *out, int status, const char *type, const void *body,
                       size_t size) {
    ash__put_format(out,
                    "HTTP/1.1 %d %s\r\n"
                    "Content-Type: %s; charset=utf-8\r\n"
                    "Content-Length: %lu\r\n"
                    "Cache-Control: no-store\r\n"
                    "X-Content-Type-Options: nosniff\r\n"
                    "Content-Security-Policy: default-src 'self'; img-src 'self' data:; "
                    "base-uri 'none'; frame-ancestors 'none'\r\n"
                    "%s\r\n",
                    status, reason_for(status)->phrase, type, (unsigned long)size,
                    status == ASH__HTTP_OK ? "" : "Connection: close\r\n");
    ash__put(out, body, size);
}

void ash__http_refuse(ash_bytes *out, int status) {
    const char *advice = reason_for(status)->advice;
    ash__http_respond(out, status, "text/plain", advice, strlen(advice));
}

static const char *media_type(const char *name) {
    static const char *const types[][2] = {
        {".html", "text/html"}, {".js", "text/javascript"}, {".css", "text/css"}};
    const char *extension = strrchr(name, '.');

    for (size_t i = 0; extension && i < ASH_COUNT_OF(types); i++) {
        if (strcmp(extension, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return "application/octet-stream";
}

int ash__http_respond_file(ash_bytes *out, const ash_page_file *files, ash__slice name) {
    for (const ash_page_file *file = files; file && file->name; file++) {
        if (name.size > 0 ? ash__slice_is(name, file->name) : !strcmp(file->name, "index.html")) {
            ash__http_respond(out, ASH__HTTP_OK, media_type(file->name), file->data, file->size);
            return ASH__HTTP_OK;
        }
    }
    return ASH__HTTP_NOT_FOUND;
}
