/* http_os.c: moves requests and responses through a fixed set of connections, for POSIX
 * and Windows. No call waits. A connection reads nothing while its response is unsent, so it holds
 * one request and one response at most. */

/* First, since it chooses what the system's headers declare. */
#include "net/sockets_private.h"

#include "net/http/http.h"
#include "net/transport.h"

#if defined(_WIN32)

#define SHUT_WR SD_SEND
/* On Windows, SO_REUSEADDR would let another process take the port over. */
#define BIND_OPTION SO_EXCLUSIVEADDRUSE

static bool would_wait(void) {
    return WSAGetLastError() == WSAEWOULDBLOCK || WSAGetLastError() == WSAENOTCONN;
}

static const char *last_failure(void) {
    return WSAGetLastError() == WSAEADDRINUSE ? "Address already in use" : "Winsock refused";
}

#endif

#if !defined(_WIN32) && !defined(__wasi__)

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>

/* So that a host that restarts can have its fixed port again at once. */
#define BIND_OPTION SO_REUSEADDR

static bool would_wait(void) {
    return errno == EAGAIN || errno == EINTR || errno == ENOTCONN;
}

static const char *last_failure(void) {
    return strerror(errno);
}

#endif

bool ash__http_random(void *data, size_t size) {
    return system_random(data, size);
}

#if !defined(__wasi__)

/* A browser that goes away must not raise SIGPIPE in the host. Where send has no flag for that, the
 * socket has SO_NOSIGPIPE. */
#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

/* Winsock counts bytes in an int. */
enum { LARGEST_SEND = 1 << 22 };

static void set_option(os_socket native, int level, int option, int value) {
    (void)setsockopt(native, level, option, (const char *)&value, sizeof value);
}

typedef union any_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} any_address;

static bool listen_at(ash__http_server *server, const struct addrinfo *found) {
    const os_socket native = socket(found->ai_family, SOCK_STREAM, 0);
    any_address bound = {0};
    socklen_t size = sizeof bound;

    server->listener = (uintptr_t)native;
    set_option(native, SOL_SOCKET, BIND_OPTION, 1);
    set_option(native, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (native == NO_SOCKET || bind(native, found->ai_addr, (socklen_t)found->ai_addrlen) != 0 ||
        listen(native, 64) != 0 || getsockname(native, &bound.any, &size) != 0) {
        return false;
    }

    server->guard.port =
        ntohs(found->ai_family == AF_INET ? bound.four.sin_port : bound.six.sin6_port);
    return stop_blocking(native);
}

static uint64_t host_of(const any_address *address) {
    const unsigned char *six = address->six.sin6_addr.s6_addr;
    if (address->any.sa_family == AF_INET) {
        return host_number((const unsigned char *)&address->four.sin_addr, false);
    }
    return IN6_IS_ADDR_V4MAPPED(&address->six.sin6_addr) ? host_number(six + 12, false)
                                                         : host_number(six, true);
}

enum { READ_SIZE = 16384, READS_PER_POLL = 16 };

static const uint64_t quiet_limit_ns = UINT64_C(30000000000);

ash_status ash__http_server_open(ash__http_server *server, const ash__http_desc *desc,
                                 ash_error *err) {
    server->desc = *desc;
    server->guard.is_public = desc->is_public;
    server->guard.origin = desc->origin;
    server->connections = ash_obtain(&desc->allocator, desc->slots, sizeof *server->connections);
    if (!server->connections) {
        return ash_no_memory(err);
    }

    unsigned char secret[ASH__TOKEN_LENGTH / 2];
    if (!system_random(secret, sizeof secret)) {
        return ash_fail(err, ASH_IO, "the system gave no random bytes for a token");
    }
    for (size_t i = 0; i < sizeof secret; i++) {
        (void)snprintf(server->guard.token + 2 * i, 3, "%02x", (unsigned)secret[i]);
    }

    if (!start_sockets()) {
        return ash_fail(err, ASH_IO, "cannot start the system's sockets");
    }
    server->is_open = true;

    const char *name = desc->listen ? desc->listen : "127.0.0.1";
    char port[8];
    struct addrinfo *found = NULL;
    (void)snprintf(port, sizeof port, "%u", (unsigned)desc->port);
    server->listener = (uintptr_t)NO_SOCKET;
    if (getaddrinfo(name, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) {
        return ash_fail(err, ASH_IO, "cannot listen on \"%.200s\": it is no address", name);
    }

    const ash_status status =
        listen_at(server, found)
            ? ASH_OK
            : ash_fail(err, ASH_IO, "cannot listen on %.200s:%s: %s", name, port, last_failure());
    freeaddrinfo(found);
    return status;
}

static void drop(ash__http_connection *connection) {
    if (connection->is_open) {
        close_socket((os_socket)connection->socket);
    }
    connection->is_open = connection->is_socket = false;
    ash_bytes_release(&connection->message);
    ash_bytes_release(&connection->in);
    ash_bytes_release(&connection->out);
}

void ash__http_server_close(ash__http_server *server) {
    for (size_t i = 0; server->connections && i < server->desc.slots; i++) {
        drop(&server->connections[i]);
    }
    ash_release(&server->desc.allocator, server->connections, server->desc.slots,
                sizeof *server->connections);

    /* Closing NO_SOCKET, after a failure to open, only returns an error. */
    if (server->is_open) {
        close_socket((os_socket)server->listener);
        stop_sockets();
    }
}

/* Idle strangers go first, so that they can neither lock the page out nor interrupt it. */
static bool is_worth_less(const ash__http_connection *first, const ash__http_connection *second) {
    if (first->is_open != second->is_open) {
        return !first->is_open;
    }
    if (first->is_trusted != second->is_trusted) {
        return !first->is_trusted;
    }
    return first->last_active_ns < second->last_active_ns;
}

/* Returns NULL if the host has half of the slots, or if only a WebSocket could make way. */
static ash__http_connection *find_slot(const ash__http_server *server, uint64_t host) {
    ash__http_connection *slot = NULL;
    uint32_t held = 0;

    for (uint32_t i = 0; i < server->desc.slots; i++) {
        ash__http_connection *other = &server->connections[i];
        held += other->is_open && host != 0 && other->host == host;
        slot = !other->is_socket && (!slot || is_worth_less(other, slot)) ? other : slot;
    }
    return 2 * held < server->desc.slots ? slot : NULL;
}

/* Takes at most half of the slots in one poll, so that a new connection is read before a flood of
 * others can replace it. */
static void accept_waiting(ash__http_server *server, uint64_t now) {
    for (size_t accepted = 0; 2 * accepted < server->desc.slots; accepted++) {
        any_address from = {0};
        const os_socket socket =
            accept((os_socket)server->listener, &from.any, &(socklen_t){sizeof from});
        if (socket == NO_SOCKET) {
            return;
        }

        ash__http_connection *slot = find_slot(server, host_of(&from));
        if (!slot || !stop_blocking(socket)) {
            close_socket(socket);
            continue;
        }

        /* The page waits for each answer, so a delayed packet is a dropped frame. */
        set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
#ifdef SO_NOSIGPIPE
        set_option(socket, SOL_SOCKET, SO_NOSIGPIPE, 1);
#endif

        drop(slot);
        *slot = (ash__http_connection){.socket = (uintptr_t)socket,
                                       .is_open = true,
                                       .in.allocator = server->desc.allocator,
                                       .out.allocator = server->desc.allocator,
                                       .message.allocator = server->desc.allocator,
                                       .serial = ++server->accepted,
                                       .host = host_of(&from),
                                       .last_active_ns = now};
    }
}

/* Appends what has come to `in`, or discards it if that is NULL. False if the connection is over.
 */
static bool read_chunk(const ash__http_connection *connection, ash_bytes *in) {
    char chunk[READ_SIZE];
    const ptrdiff_t moved = recv((os_socket)connection->socket, chunk, (os_length)sizeof chunk, 0);

    if (moved > 0 && in) {
        ash__put(in, chunk, (size_t)moved);
    }
    return moved > 0 || (moved < 0 && would_wait());
}

/* Reads until there is a request or a refusal, or no more has come. */
static bool receive(const ash__http_server *server, ash__http_connection *connection,
                    ash__http_request *request, int *status) {
    ash_bytes *in = &connection->in;
    *status = ash__http_read(&server->guard, in->data, in->size, request);

    for (int reads = 0; *status == ASH__HTTP_INCOMPLETE && reads < READS_PER_POLL; reads++) {
        const size_t held = in->size;
        if (!read_chunk(connection, in)) {
            return false;
        }
        if (in->size == held) {
            break;
        }
        *status = ash__http_read(&server->guard, in->data, in->size, request);
    }
    return !in->failed;
}

static bool answer(const ash__http_server *server, ash__http_connection *connection,
                   ash__http_handler *handle, void *user) {
    ash__http_request request;
    int status = ASH__HTTP_INCOMPLETE;
    if (!receive(server, connection, &request, &status)) {
        return false;
    }

    if (status == ASH__HTTP_OK) {
        status = handle(user, &request, &connection->out);
        connection->is_trusted |= request.is_api;
        connection->is_socket = status == ASH__HTTP_SWITCHING;
        connection->is_closing = request.closes;

        /* The next request may have arrived behind this one. */
        connection->in.size -= request.size;
        memmove(connection->in.data, connection->in.data + request.size, connection->in.size);
    }

    /* After a refusal the place of the next request is unknown, so the connection ends. */
    if (status > ASH__HTTP_OK) {
        ash__http_refuse(&connection->out, status);
        connection->is_closing = true;
        connection->is_trusted = false;
    }
    return !connection->out.failed;
}

static bool send_pending(ash__http_connection *connection, uint64_t now) {
    ash_bytes *out = &connection->out;
    const os_socket socket = (os_socket)connection->socket;
    const size_t size = ASH_MIN(out->size - connection->sent, LARGEST_SEND);
    const ptrdiff_t moved =
        send(socket, (const char *)out->data + connection->sent, (os_length)size, MSG_NOSIGNAL);
    if (moved <= 0) {
        return moved == 0 || would_wait();
    }

    /* Only our sending counts as activity: a request that trickles in earns no more time. */
    connection->last_active_ns = now;
    connection->sent += (size_t)moved;
    if (connection->sent == out->size) {
        connection->sent = 0;
        out->size = 0;
        if (connection->is_closing) {
            (void)shutdown(socket, SHUT_WR);
        }
    }
    return true;
}

void ash__http_flush(ash__http_connection *connection) {
    (void)send_pending(connection, ash_clock_ns());
}

/* What its owner has not taken stays, and past the limit holds the sender up. */
static bool read_frames(const ash__http_server *server, ash__http_connection *connection) {
    ash_bytes *in = &connection->in;
    in->size -= connection->taken;
    memmove(in->data, in->data + connection->taken, in->size);
    connection->taken = 0;

    for (size_t held = SIZE_MAX;
         in->size != held && in->size < server->desc.max_message + READ_SIZE;) {
        held = in->size;
        if (!read_chunk(connection, in)) {
            return held > 0 && ++connection->hang_ups == 1;
        }
    }
    return !in->failed && !connection->out.failed && !connection->message.failed;
}

/* Returns false when the connection should be dropped, as do the steps above. */
static bool serve(const ash__http_server *server, ash__http_connection *connection,
                  ash__http_handler *handle, void *user, uint64_t now) {
    /* A closing connection is still read: closing it with bytes unread would reset it, and could
     * lose the last response. */
    if (connection->is_socket && !connection->is_closing) {
        if (!read_frames(server, connection)) {
            return false;
        }
    } else if (connection->out.size == 0 &&
               !(connection->is_closing ? read_chunk(connection, NULL)
                                        : answer(server, connection, handle, user))) {
        return false;
    }
    if (connection->out.size > 0 && !send_pending(connection, now)) {
        return false;
    }
    return now - connection->last_active_ns < quiet_limit_ns;
}

void ash__http_server_poll(ash__http_server *server, ash__http_handler *handle, void *user) {
    if (!server->is_open) {
        return;
    }

    const uint64_t now = ash_clock_ns();
    accept_waiting(server, now);

    for (size_t i = 0; i < server->desc.slots; i++) {
        ash__http_connection *connection = &server->connections[i];
        if (connection->is_open && !serve(server, connection, handle, user, now)) {
            drop(connection);
        }
    }
}

/* ---- A client ---- */

void ash__http_dial(ash__http_connection *connection, uint16_t port, ash_allocator allocator) {
    const any_address to = {.four = {.sin_family = AF_INET,
                                     .sin_port = htons(port),
                                     .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    const os_socket native = start_sockets() ? socket(AF_INET, SOCK_STREAM, 0) : NO_SOCKET;

    *connection = (ash__http_connection){.socket = (uintptr_t)native,
                                         .is_open = true,
                                         .in.allocator = allocator,
                                         .out.allocator = allocator};
#ifdef SO_NOSIGPIPE
    set_option(native, SOL_SOCKET, SO_NOSIGPIPE, 1);
#endif
    if (native != NO_SOCKET && stop_blocking(native)) {
        (void)connect(native, &to.any, sizeof to.four);
    }
}

bool ash__http_exchange(ash__http_connection *connection) {
    return (connection->out.size == 0 || send_pending(connection, 0)) &&
           read_chunk(connection, &connection->in) && !connection->in.failed;
}

void ash__http_hang_up(ash__http_connection *connection) {
    if (connection->is_open) {
        drop(connection);
        stop_sockets();
    }
}

#else /* WASI has no sockets. */

void ash__http_dial(ash__http_connection *connection, uint16_t port, ash_allocator allocator) {
    (void)port;
    *connection = (ash__http_connection){.is_open = true, .out.allocator = allocator};
}

bool ash__http_exchange(ash__http_connection *connection) {
    (void)connection;
    return false;
}

void ash__http_hang_up(ash__http_connection *connection) {
    ash_bytes_release(&connection->out);
    connection->is_open = false;
}

ash_status ash__http_server_open(ash__http_server *server, const ash__http_desc *desc,
                                 ash_error *err) {
    server->desc = *desc;
    return ash_fail(err, ASH_IO, "cannot listen on port %u: WASI has no sockets",
                    (unsigned)desc->port);
}

void ash__http_flush(ash__http_connection *connection) {
    (void)connection;
}

void ash__http_server_close(ash__http_server *server) {
    (void)server;
}

void ash__http_server_poll(ash__http_server *server, ash__http_handler *handle, void *user) {
    (void)server, (void)handle, (void)user;
}

#endif
