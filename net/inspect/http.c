/* http.c: reads and guards requests, and writes responses.
 *
 * Any web page that the user has open can send requests to loopback. Host stops one that has
 * pointed its own name at 127.0.0.1, Origin stops one that posts across sites, and the token stops
 * everything else, other users of the machine included. */
#include "net/inspect/http_private.h"

#include <stdio.h>

/* The headers that matter. Any other is checked for its form, and then ignored. */
enum { HOST, ORIGIN, AUTHORIZATION, CONTENT_LENGTH, TRANSFER_ENCODING, CONNECTION, HEADERS };
static const char *const header_names[HEADERS] = {
    "host", "origin", "authorization", "content-length", "transfer-encoding", "connection"};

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

static bool drop_prefix(ash__slice *slice, const char *prefix) {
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
    if (!(request->closes || ash__slice_is(line, "HTTP/1.1")) || !drop_prefix(&target, "/")) {
        return ASH__HTTP_BAD_REQUEST;
    }

    request->is_post = ash__slice_is(method, "POST");
    request->is_api = drop_prefix(&target, "api/");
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

/* A browser leaves port 80 out. */
static bool names_this_server(const ash__http_guard *guard, ash__slice host) {
    char port[8];
    (void)snprintf(port, sizeof port, "%u", (unsigned)guard->port);

    const ash__slice name = ash__slice_cut(&host, ':');
    const bool is_loopback =
        ash__slice_is(name, "127.0.0.1") || is_ignoring_case(name, "localhost");
    return is_loopback && (ash__slice_is(host, port) || (host.size == 0 && guard->port == 80));
}

/* Takes the same time wherever the first wrong character is. */
static bool holds_token(const ash__http_guard *guard, ash__slice authorization) {
    if (!drop_prefix(&authorization, "Bearer ") || authorization.size != ASH__TOKEN_LENGTH) {
        return false;
    }

    unsigned difference = 0;
    for (size_t i = 0; i < ASH__TOKEN_LENGTH; i++) {
        difference |= (unsigned char)(authorization.data[i] ^ guard->token[i]);
    }
    return difference == 0;
}

/* The page's own files need no token: they hold no secret, and a browser cannot add a header when
 * it opens an address. */
static int check_guards(const ash__http_guard *guard, ash__slice found[HEADERS], bool is_api) {
    if (!names_this_server(guard, found[HOST])) {
        return ASH__HTTP_FORBIDDEN;
    }
    if (found[ORIGIN].data &&
        !(drop_prefix(&found[ORIGIN], "http://") && names_this_server(guard, found[ORIGIN]))) {
        return ASH__HTTP_FORBIDDEN;
    }
    if (is_api && !holds_token(guard, found[AUTHORIZATION])) {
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

    if (status == ASH__HTTP_OK) {
        status = check_guards(guard, found, request->is_api);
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
        {ASH__HTTP_FORBIDDEN, "Forbidden", "Host and Origin must be those of the address.\n"},
        {ASH__HTTP_NOT_FOUND, "Not Found", "There is no such file or view.\n"},
        {ASH__HTTP_BAD_METHOD, "Method Not Allowed", "Use POST for actions, and otherwise GET.\n"},
        {ASH__HTTP_BODY_TOO_LARGE, "Content Too Large", "A post may hold 1 MiB, a get nothing.\n"},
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
