/* udp_os.c: the transport over UDP, for POSIX and Winsock, and the system's random source. */
#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include "ecs/support.h"
#include "net/sockets_private.h"
#include "net/transport.h"

#include <stdio.h>

#if defined(__wasi__)

static ash_status no_sockets(ash_error *err) {
    return ash__fail(err, ASH_IO, "this platform has no UDP sockets");
}

ash_status ash_udp_address_read(const char *text, uint16_t port, ash_address *address,
                                ash_error *err) {
    (void)text;
    (void)port;
    (void)address;
    return no_sockets(err);
}

const char *ash_udp_address_text(const ash_address *address, char text[ASH_ADDRESS_TEXT_SIZE]) {
    (void)address;
    text[0] = '\0';
    return text;
}

ash_udp *ash_udp_create(const ash_udp_desc *desc, ash_error *err) {
    (void)desc;
    (void)no_sockets(err);
    return NULL;
}

void ash_udp_destroy(ash_udp *udp) {
    (void)udp;
}

ash_transport ash_udp_transport(ash_udp *udp) {
    return (ash_transport){.user = udp};
}

ash_address ash_udp_address(const ash_udp *udp) {
    (void)udp;
    return (ash_address){{0}};
}

void ash_udp_wait(ash_udp *udp, uint64_t timeout_ns) {
    (void)udp;
    (void)timeout_ns;
}

#else

#if defined(_WIN32)

/* Windows reports an oversized datagram, and an earlier one that bounced, as errors. */
static bool worth_retrying(void) {
    return WSAGetLastError() == WSAEMSGSIZE || WSAGetLastError() == WSAECONNRESET;
}

static ash_status fail_to_open(ash_error *err, const char *where) {
    const int code = WSAGetLastError();
    return ash__fail(err, ASH_IO, "cannot listen on %s: %sWinsock error %d", where,
                     code == WSAEADDRINUSE ? "the address is already in use, " : "", code);
}

static void wait_for(os_socket socket, int milliseconds) {
    WSAPOLLFD watched = {.fd = socket, .events = POLLRDNORM};
    (void)WSAPoll(&watched, 1, milliseconds);
}

#else

#include <netdb.h>
#include <poll.h>

static bool worth_retrying(void) {
    return errno == EINTR || errno == ECONNREFUSED;
}

static ash_status fail_to_open(ash_error *err, const char *where) {
    return ash__fail(err, ASH_IO, "cannot listen on %s: %s", where, strerror(errno));
}

static void wait_for(os_socket socket, int milliseconds) {
    struct pollfd watched = {.fd = socket, .events = POLLIN};
    (void)poll(&watched, 1, milliseconds);
}

#endif

enum { MOST_SKIPPED = 256, SOCKET_BUFFER = 1 << 20, MOST_WAIT_MS = 60000 };

struct ash_udp {
    ash_allocator allocator;
    os_socket socket;
    ash_address address;
};

/* ---- Addresses. Only these members are kept, so that equal addresses have equal bytes. ---- */

typedef struct udp_address {
    uint16_t version; /* 4 or 6. */
    uint16_t port;    /* In network order. */
    uint32_t scope;
    uint8_t host[16];
} udp_address;

typedef union os_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} os_address;

static ash_address from_os(const os_address *from) {
    udp_address parts = {0};
    if (from->any.sa_family == AF_INET6) {
        parts = (udp_address){6, from->six.sin6_port, (uint32_t)from->six.sin6_scope_id, {0}};
        memcpy(parts.host, &from->six.sin6_addr, 16);
    } else {
        parts = (udp_address){4, from->four.sin_port, 0, {0}};
        memcpy(parts.host, &from->four.sin_addr, 4);
    }

    ash_address address = {{0}};
    memcpy(address.bytes, &parts, sizeof parts);
    return address;
}

static socklen_t to_os(const ash_address *address, os_address *to) {
    udp_address parts;
    memcpy(&parts, address->bytes, sizeof parts);
    memset(to, 0, sizeof *to);

    if (parts.version == 6) {
        to->six.sin6_family = AF_INET6;
        to->six.sin6_port = parts.port;
        to->six.sin6_scope_id = parts.scope;
        memcpy(&to->six.sin6_addr, parts.host, 16);
        return sizeof to->six;
    }

    to->four.sin_family = AF_INET;
    to->four.sin_port = parts.port;
    memcpy(&to->four.sin_addr, parts.host, 4);
    return sizeof to->four;
}

static bool read_port(const char *digits, uint16_t *port) {
    uint32_t value = 0;
    for (const char *at = digits; *at; at++) {
        value = value * 10 + (uint32_t)(*at - '0');
        if (*at < '0' || *at > '9' || value > UINT16_MAX) {
            return false;
        }
    }

    *port = (uint16_t)value;
    return *digits != '\0';
}

/* Takes the host out of HOST, HOST:PORT, [HOST] or [HOST]:PORT. Two colons mean a bare IPv6. */
static bool split_address(const char *text, char *host, size_t capacity, uint16_t *port) {
    const char *start = text;
    const char *end = text + strlen(text);
    const char *rest = end;

    if (*text == '[') {
        start++;
        end = strchr(text, ']');
        if (!end) {
            return false;
        }
        rest = end + 1;
    } else if (strchr(text, ':') && strchr(text, ':') == strrchr(text, ':')) {
        rest = end = strchr(text, ':');
    }

    const size_t length = (size_t)(end - start);
    if (length == 0 || length >= capacity) {
        return false;
    }
    memcpy(host, start, length);
    host[length] = '\0';
    return *rest == '\0' || (*rest == ':' && read_port(rest + 1, port));
}

ash_status ash_udp_address_read(const char *text, uint16_t port, ash_address *address,
                                ash_error *err) {
    char host[256];
    if (!split_address(text, host, sizeof host, &port)) {
        return ash__fail(err, ASH_BAD_DATA,
                         "\"%.100s\" is not an address: write HOST:PORT or [IPV6]:PORT, with a "
                         "port up to 65535",
                         text);
    }
    if (!start_sockets()) {
        return ash__fail(err, ASH_IO, "cannot start the system's sockets");
    }

    /* Systems disagree on whether localhost is IPv4 or IPv6, and both ends must agree. */
    const char *name = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    char service[8];
    (void)snprintf(service, sizeof service, "%u", (unsigned)port);

    const struct addrinfo wanted = {.ai_socktype = SOCK_DGRAM};
    struct addrinfo *found = NULL;
    const bool known = getaddrinfo(name, service, &wanted, &found) == 0;
    if (known) {
        os_address first = {0};
        memcpy(&first, found->ai_addr, ASH__MIN(sizeof first, (size_t)found->ai_addrlen));
        *address = from_os(&first);
        freeaddrinfo(found);
    }

    stop_sockets();
    return known ? ASH_OK : ash__fail(err, ASH_NOT_FOUND, "cannot find the host \"%s\"", host);
}

const char *ash_udp_address_text(const ash_address *address, char text[ASH_ADDRESS_TEXT_SIZE]) {
    os_address native;
    const socklen_t size = to_os(address, &native);
    char host[ASH_ADDRESS_TEXT_SIZE - 10] = "?";
    char port[6] = "?";

    if (start_sockets()) {
        (void)getnameinfo(&native.any, size, host, sizeof host, port, sizeof port,
                          NI_NUMERICHOST | NI_NUMERICSERV);
        stop_sockets();
    }

    const bool is_six = native.any.sa_family == AF_INET6;
    (void)snprintf(text, ASH_ADDRESS_TEXT_SIZE, is_six ? "[%s]:%s" : "%s:%s", host, port);
    return text;
}

/* ---- The socket ---- */

/* A client of a server on this machine stays on loopback too. */
static ash_address choose_local(const ash_udp_desc *desc) {
    if (desc->listen) {
        return *desc->listen;
    }

    static const uint8_t loopback_six[16] = {[15] = 1};
    udp_address parts = {4, 0, 0, {127, 0, 0, 1}};
    if (desc->toward) {
        udp_address toward;
        memcpy(&toward, desc->toward->bytes, sizeof toward);
        if (toward.version == 6) {
            parts = (udp_address){6, 0, 0, {[15] = memcmp(toward.host, loopback_six, 16) == 0}};
        } else if (toward.host[0] != 127) {
            parts = (udp_address){4, 0, 0, {0}};
        }
    }

    ash_address address = {{0}};
    memcpy(address.bytes, &parts, sizeof parts);
    return address;
}

static ash_status open_socket(ash_udp *udp, const ash_address *local, ash_error *err) {
    char where[ASH_ADDRESS_TEXT_SIZE];
    (void)ash_udp_address_text(local, where);

    os_address native;
    socklen_t size = to_os(local, &native);
    udp->socket = socket(native.any.sa_family, SOCK_DGRAM, 0);
    if (udp->socket == NO_SOCKET) {
        return fail_to_open(err, where);
    }

    /* Both are wishes: room for a burst, and IPv4 clients too on [::]. */
    const int room = SOCKET_BUFFER;
    const int off = 0;
    (void)setsockopt(udp->socket, SOL_SOCKET, SO_RCVBUF, (const char *)&room, sizeof room);
    if (native.any.sa_family == AF_INET6) {
        (void)setsockopt(udp->socket, IPPROTO_IPV6, IPV6_V6ONLY, (const char *)&off, sizeof off);
    }

    if (!stop_blocking(udp->socket) || bind(udp->socket, &native.any, size) != 0 ||
        getsockname(udp->socket, &native.any, &size) != 0) {
        return fail_to_open(err, where);
    }
    udp->address = from_os(&native);
    return ASH_OK;
}

ash_udp *ash_udp_create(const ash_udp_desc *desc, ash_error *err) {
    const ash_udp_desc settings = desc ? *desc : (ash_udp_desc){0};
    if (!start_sockets()) {
        ash__describe(err, ASH_IO, "cannot start the system's sockets");
        return NULL;
    }

    ash_udp *udp = ash__obtain(&settings.allocator, 1, sizeof *udp);
    if (!udp) {
        stop_sockets();
        (void)ash__no_memory(err);
        return NULL;
    }
    udp->allocator = settings.allocator;

    const ash_address local = choose_local(&settings);
    if (open_socket(udp, &local, err) != ASH_OK) {
        ash_udp_destroy(udp);
        return NULL;
    }
    return udp;
}

void ash_udp_destroy(ash_udp *udp) {
    if (!udp) {
        return;
    }

    if (udp->socket != NO_SOCKET) {
        close_socket(udp->socket);
    }
    stop_sockets();

    const ash_allocator allocator = udp->allocator;
    ash__release(&allocator, udp, 1, sizeof *udp);
}

static void udp_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    const ash_udp *udp = user;
    (void)now_ns;

    os_address native;
    const socklen_t size = to_os(&datagram->address, &native);
    if (datagram->size <= ASH_MAX_DATAGRAM) {
        (void)sendto(udp->socket, (const char *)datagram->data, (os_length)datagram->size, 0,
                     &native.any, size);
    }
}

static bool udp_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    const ash_udp *udp = user;
    (void)now_ns;

    for (int skipped = 0; skipped < MOST_SKIPPED; skipped++) {
        /* One byte more than fits, to tell an oversized datagram from a full one. */
        char data[ASH_MAX_DATAGRAM + 1];
        os_address from = {0};
        socklen_t from_size = sizeof from;
        const long size = (long)recvfrom(udp->socket, data, sizeof data, 0, &from.any, &from_size);

        if (size >= 0 && size <= ASH_MAX_DATAGRAM) {
            datagram->address = from_os(&from);
            datagram->size = (size_t)size;
            memcpy(datagram->data, data, datagram->size);
            return true;
        }
        if (size < 0 && !worth_retrying()) {
            break;
        }
    }
    return false;
}

static bool system_entropy(void *user, void *data, size_t size) {
    (void)user;
    return system_random(data, size);
}

ash_transport ash_udp_transport(ash_udp *udp) {
    return (ash_transport){udp_send, udp_receive, system_entropy, udp};
}

ash_address ash_udp_address(const ash_udp *udp) {
    return udp->address;
}

void ash_udp_wait(ash_udp *udp, uint64_t timeout_ns) {
    const uint64_t milliseconds = timeout_ns / 1000000 + (timeout_ns % 1000000 != 0);
    wait_for(udp->socket, (int)ASH__MIN(milliseconds, MOST_WAIT_MS));
}

#endif
