/* websocket.c: a server's transport for browsers, with one datagram in each binary message. TCP
 * loses nothing, so what a slow client has no time for is dropped here. */
#include "net/transport.h"

#include "net/http/websocket.h"

enum { DEFAULT_CONNECTIONS = 64, MAX_BACKLOG = 64 << 10 };

/* Its last byte is what tells it from an address of the transport beside. */
typedef struct socket_address {
    uint64_t serial;
    uint32_t slot;
    uint8_t unused[19];
    uint8_t is_socket;
} socket_address;

_Static_assert(sizeof(socket_address) == sizeof(ash_address), "an address has no padding");

struct ash_websocket {
    ash__http_server server;
    ash_transport beside;
    uint32_t next_slot; /* In this round of receiving. */
    bool has_polled;
    size_t max_size;
};

static socket_address unpacked(const ash_address *address) {
    socket_address parts;
    memcpy(&parts, address, sizeof parts);
    return parts;
}

static ash__http_connection *connection_at(const ash_websocket *self, socket_address address) {
    ash__http_connection *found = &self->server.connections[address.slot % self->server.desc.slots];
    return found->is_socket && found->serial == address.serial ? found : NULL;
}

static int upgrade(void *user, const ash__http_request *request, ash_bytes *out) {
    (void)user;
    return ash__websocket_accept(request, out);
}

static void socket_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    const ash_websocket *self = user;
    const socket_address to = unpacked(&datagram->address);
    ash__http_connection *connection = to.is_socket ? connection_at(self, to) : NULL;

    if (connection && connection->out.size < MAX_BACKLOG) {
        ash__websocket_put(connection, datagram->data, datagram->size);
        ash__http_flush(connection);
    } else if (!to.is_socket && self->beside.send) {
        self->beside.send(self->beside.user, now_ns, datagram);
    }
}

/* A round reads the sockets once, and ends when there is nothing more from either transport. */
static bool socket_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    ash_websocket *self = user;
    if (!self->has_polled) {
        ash__http_server_poll(&self->server, upgrade, NULL);
        self->next_slot = 0;
    }

    for (; self->next_slot < self->server.desc.slots; self->next_slot++) {
        ash__http_connection *connection = &self->server.connections[self->next_slot];
        const socket_address from = {connection->serial, self->next_slot, .is_socket = true};
        ash__slice message;

        while (connection->is_socket && ash__websocket_take(connection, self->max_size, &message)) {
            if (message.size > 0) {
                memcpy(&datagram->address, &from, sizeof from);
                memcpy(datagram->data, message.data, message.size);
                datagram->size = message.size;
                return self->has_polled = true;
            }
        }
    }

    return self->has_polled =
               self->beside.receive && self->beside.receive(self->beside.user, now_ns, datagram);
}

static bool socket_entropy(void *user, void *data, size_t size) {
    (void)user;
    return ash__http_random(data, size);
}

static uint64_t socket_host(void *user, const ash_address *address) {
    const ash_websocket *self = user;
    if (!unpacked(address).is_socket) {
        return self->beside.host ? self->beside.host(self->beside.user, address) : 0;
    }

    const ash__http_connection *connection = connection_at(self, unpacked(address));
    return connection ? connection->host : 0;
}

static void socket_widen(void *user) {
    ash_websocket *self = user;

    self->max_size = ASH_MAX_WIDE_DATAGRAM;
    if (self->beside.widen) {
        self->beside.widen(self->beside.user);
    }
}

ash_websocket *ash_websocket_create(const ash_websocket_desc *desc, ash_error *err) {
    const ash_websocket_desc settings = desc ? *desc : (ash_websocket_desc){0};
    ash_websocket *self = ash_obtain(&settings.allocator, 1, sizeof *self);
    if (!self) {
        (void)ash_no_memory(err);
        return NULL;
    }

    const ash__http_desc http = {.listen = settings.listen,
                                 .port = settings.port,
                                 .slots = settings.connections ? settings.connections
                                                               : DEFAULT_CONNECTIONS,
                                 .is_public = true,
                                 .origin = settings.origin,
                                 .max_message = MAX_BACKLOG,
                                 .allocator = settings.allocator};
    self->beside = settings.beside;
    self->max_size = ASH_MAX_DATAGRAM;
    if (ash__http_server_open(&self->server, &http, err) != ASH_OK) {
        ash_websocket_destroy(self);
        return NULL;
    }
    return self;
}

void ash_websocket_destroy(ash_websocket *websocket) {
    if (websocket) {
        const ash_allocator allocator = websocket->server.desc.allocator;
        ash__http_server_close(&websocket->server);
        ash_release(&allocator, websocket, 1, sizeof *websocket);
    }
}

ash_transport ash_websocket_transport(ash_websocket *websocket) {
    return (ash_transport){socket_send, socket_receive, socket_entropy,
                           websocket,   socket_host,    .widen = socket_widen};
}

uint16_t ash_websocket_port(const ash_websocket *websocket) {
    return websocket->server.guard.port;
}
