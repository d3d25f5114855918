/* http_server.c: moves requests and responses through a fixed set of connections. A connection
 * reads nothing while its response is unsent, so it holds one request and one response at most. */
#include "net/inspect/http_private.h"

#include <stdio.h>

enum { READ_SIZE = 16384, READS_PER_POLL = 16 };

static const uint64_t quiet_limit_ns = UINT64_C(30000000000);

ash_status ash__http_server_open(ash__http_server *server, uint16_t port, ash_error *err) {
    server->guard.port = port;
    ASH_TRY(ash__socket_listen(&server->listener, &server->guard.port, err));

    unsigned char secret[ASH__TOKEN_LENGTH / 2];
    if (!ash__http_random(secret, sizeof secret)) {
        ash__socket_stop_listening(&server->listener);
        return ash_fail(err, ASH_IO, "the system gave no random bytes for the inspector's token");
    }

    for (size_t i = 0; i < sizeof secret; i++) {
        (void)snprintf(server->guard.token + 2 * i, 3, "%02x", (unsigned)secret[i]);
    }
    return ASH_OK;
}

static void drop(ash__http_connection *connection) {
    ash__socket_close(&connection->socket);
    ash_bytes_release(&connection->in);
    ash_bytes_release(&connection->out);
}

void ash__http_server_close(ash__http_server *server) {
    for (size_t i = 0; i < ASH_MAX_INSPECTOR_CONNECTIONS; i++) {
        drop(&server->connections[i]);
    }
    ash__socket_stop_listening(&server->listener);
}

/* Idle strangers go first, so that they can neither lock the page out nor interrupt it. */
static bool is_worth_less(const ash__http_connection *first, const ash__http_connection *second) {
    if (first->socket.is_open != second->socket.is_open) {
        return !first->socket.is_open;
    }
    if (first->is_trusted != second->is_trusted) {
        return !first->is_trusted;
    }
    return first->last_active_ns < second->last_active_ns;
}

/* Takes at most half of the slots in one poll, so that a new connection is read before a flood of
 * others can replace it. */
static void accept_waiting(ash__http_server *server, uint64_t now) {
    for (size_t accepted = 0; accepted < ASH_MAX_INSPECTOR_CONNECTIONS / 2; accepted++) {
        const ash__socket socket = ash__socket_accept(server->listener);
        if (!socket.is_open) {
            return;
        }

        ash__http_connection *slot = &server->connections[0];
        for (size_t i = 1; i < ASH_MAX_INSPECTOR_CONNECTIONS; i++) {
            if (is_worth_less(&server->connections[i], slot)) {
                slot = &server->connections[i];
            }
        }

        drop(slot);
        *slot = (ash__http_connection){.socket = socket,
                                       .in.allocator = server->allocator,
                                       .out.allocator = server->allocator,
                                       .last_active_ns = now};
    }
}

/* Reads until there is a request or a refusal, or no more has come. */
static bool receive(const ash__http_server *server, ash__http_connection *connection,
                    ash__http_request *request, int *status) {
    ash_bytes *in = &connection->in;
    *status = ash__http_read(&server->guard, in->data, in->size, request);

    for (int reads = 0; *status == ASH__HTTP_INCOMPLETE && reads < READS_PER_POLL; reads++) {
        unsigned char chunk[READ_SIZE];
        size_t moved = 0;
        if (!ash__socket_receive(connection->socket, chunk, sizeof chunk, &moved)) {
            return false;
        }
        if (moved == 0) {
            break;
        }

        ash__put(in, chunk, moved);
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
        connection->is_closing = request.closes;

        /* The next request may have arrived behind this one. */
        connection->in.size -= request.size;
        memmove(connection->in.data, connection->in.data + request.size, connection->in.size);
    }

    /* After a refusal the place of the next request is unknown, so the connection ends. */
    if (status != ASH__HTTP_OK && status != ASH__HTTP_INCOMPLETE) {
        ash__http_refuse(&connection->out, status);
        connection->is_closing = true;
        connection->is_trusted = false;
    }
    return !connection->out.failed;
}

static bool send_pending(ash__http_connection *connection, uint64_t now) {
    ash_bytes *out = &connection->out;
    size_t moved = 0;
    if (!ash__socket_send(connection->socket, out->data + connection->sent,
                          out->size - connection->sent, &moved)) {
        return false;
    }

    /* Only our sending counts as activity: a request that trickles in earns no more time. */
    if (moved > 0) {
        connection->last_active_ns = now;
    }

    connection->sent += moved;
    if (connection->sent == out->size) {
        connection->sent = 0;
        out->size = 0;
        if (connection->is_closing) {
            ash__socket_end_sending(connection->socket);
        }
    }
    return true;
}

/* Closing with bytes unread would reset the connection, and could lose the last response. */
static bool drain(const ash__http_connection *connection) {
    unsigned char chunk[READ_SIZE];
    size_t moved = 0;
    return ash__socket_receive(connection->socket, chunk, sizeof chunk, &moved);
}

/* Returns false when the connection should be dropped, as do the steps above. */
static bool serve(const ash__http_server *server, ash__http_connection *connection,
                  ash__http_handler *handle, void *user, uint64_t now) {
    if (connection->out.size == 0 &&
        !(connection->is_closing ? drain(connection) : answer(server, connection, handle, user))) {
        return false;
    }
    if (connection->out.size > 0 && !send_pending(connection, now)) {
        return false;
    }
    return now - connection->last_active_ns < quiet_limit_ns;
}

void ash__http_server_poll(ash__http_server *server, ash__http_handler *handle, void *user) {
    if (!server->listener.is_open) {
        return;
    }

    const uint64_t now = ash__http_now_ns();
    accept_waiting(server, now);

    for (size_t i = 0; i < ASH_MAX_INSPECTOR_CONNECTIONS; i++) {
        ash__http_connection *connection = &server->connections[i];
        if (connection->socket.is_open && !serve(server, connection, handle, user, now)) {
            drop(connection);
        }
    }
}
