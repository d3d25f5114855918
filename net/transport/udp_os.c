/* udp_os.c: the transport over UDP, for POSIX and Winsock. No call blocks, except a name lookup
 * and ash_udp_wait. */
#include "net/sockets_private.h"

#include "ecs/support.h"
#include "net/transport.h"
#include "net/transport/ip.h"

bool ash_udp_is_loopback(const ash_address *address) {
    ash__ip_address parts;
    memcpy(&parts, address, sizeof parts);
    return host_number(parts.host, parts.version == 6) == 0;
}

#if defined(__wasi__)

static ash_status no_sockets(ash_error *err) {
    return ash_fail(err, ASH_IO, "this platform has no UDP sockets");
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

ash_address ash_udp_server(const ash_udp *udp) {
    return ash_udp_address(udp);
}

/* The wait is rounded up, because less than a millisecond would become none, and the caller would
 * spin. */
void ash_udp_wait(ash_udp *udp, uint64_t timeout_ns) {
    (void)udp;
    (void)timeout_ns;
}

#else

/* ---- What the systems do differently ---- */

typedef union os_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} os_address;

/* What goes with a datagram: the other end, and at most one control message, which names ours. */
typedef struct message_info {
    os_address peer;
    socklen_t peer_size;
    size_t control_size;
    _Alignas(max_align_t) char control[64];
} message_info;

#if defined(_WIN32)

#include <mswsock.h>

typedef WSAPOLLFD os_poll;
typedef WSACMSGHDR os_control;
#define CONTROL_DATA WSA_CMSG_DATA
#define CONTROL_LENGTH(size) (sizeof(WSACMSGHDR) + (size))
#define CONTROL_SPACE(size) ((CONTROL_LENGTH(size) + sizeof(void *) - 1) & ~(sizeof(void *) - 1))
#define ASK_SIX IPV6_PKTINFO

/* Windows reports an oversized datagram, and an earlier one that bounced, as errors. */
static bool worth_retrying(void) {
    return WSAGetLastError() == WSAEMSGSIZE || WSAGetLastError() == WSAECONNRESET;
}

static ash_status fail_to_open(ash_error *err, const char *where) {
    const int code = WSAGetLastError();
    return ash_fail(err, ASH_IO, "cannot listen on %s: %sWinsock error %d", where,
                    code == WSAEADDRINUSE ? "the address is already in use, " : "", code);
}

static void wait_for(os_poll *watched, uint32_t count, int milliseconds) {
    (void)WSAPoll(watched, count, milliseconds);
}

static WSAMSG describe_message(WSABUF *buffer, message_info *info) {
    const WSABUF control = {(ULONG)info->control_size, info->control_size ? info->control : NULL};
    return (WSAMSG){&info->peer.any, info->peer_size, buffer, 1, control, 0};
}

static bool send_message(os_socket socket, const void *data, size_t size, message_info *info) {
    WSAMSG message = describe_message(&(WSABUF){(ULONG)size, (char *)data}, info);
    DWORD sent;
    return WSASendMsg(socket, &message, 0, &sent, NULL, NULL) == 0;
}

/* Winsock exports no WSARecvMsg: each socket is asked for its own. */
static long receive_message(os_socket socket, void *data, size_t size, message_info *info) {
    WSAMSG message = describe_message(&(WSABUF){(ULONG)size, data}, info);
    GUID name = WSAID_WSARECVMSG;
    LPFN_WSARECVMSG receive;
    DWORD count;

    if (WSAIoctl(socket, SIO_GET_EXTENSION_FUNCTION_POINTER, &name, sizeof name, &receive,
                 sizeof receive, &count, NULL, NULL) != 0 ||
        receive(socket, &message, &count, NULL, NULL) != 0) {
        return -1;
    }
    info->control_size = message.Control.len;
    return (long)count;
}

#else

#include <netdb.h>
#include <poll.h>
#include <sys/uio.h>

typedef struct pollfd os_poll;
typedef struct cmsghdr os_control;
#define CONTROL_DATA CMSG_DATA
#define CONTROL_LENGTH CMSG_LEN
#define CONTROL_SPACE CMSG_SPACE
#define ASK_SIX IPV6_RECVPKTINFO

static bool worth_retrying(void) {
    return errno == EINTR || errno == ECONNREFUSED;
}

static ash_status fail_to_open(ash_error *err, const char *where) {
    return ash_fail(err, ASH_IO, "cannot listen on %s: %s", where, strerror(errno));
}

static void wait_for(os_poll *watched, uint32_t count, int milliseconds) {
    (void)poll(watched, count, milliseconds);
}

static struct msghdr describe_message(struct iovec *buffer, message_info *info) {
    return (struct msghdr){
        .msg_name = &info->peer,
        .msg_namelen = info->peer_size,
        .msg_iov = buffer,
        .msg_iovlen = 1,
        .msg_control = info->control_size ? info->control : NULL,
        .msg_controllen = (socklen_t)info->control_size,
    };
}

static bool send_message(os_socket socket, const void *data, size_t size, message_info *info) {
    const struct msghdr message = describe_message(&(struct iovec){(void *)data, size}, info);
    return sendmsg(socket, &message, 0) >= 0;
}

static long receive_message(os_socket socket, void *data, size_t size, message_info *info) {
    struct msghdr message = describe_message(&(struct iovec){data, size}, info);
    const long count = (long)recvmsg(socket, &message, 0);
    info->control_size = message.msg_controllen;
    return count;
}

#endif

/* The control message that names our IPv4 address, and where in it the address is on the way in
 * and on the way out. The BSDs have one of their own. */
#if defined(IP_SENDSRCADDR)
typedef struct in_addr info_four;
enum { ASK_FOUR = IP_RECVDSTADDR, TELL_FOUR = IP_SENDSRCADDR, FOUR_IN = 0, FOUR_OUT = 0 };
#else
typedef struct in_pktinfo info_four;
enum { ASK_FOUR = IP_PKTINFO, TELL_FOUR = IP_PKTINFO, FOUR_IN = offsetof(info_four, ipi_addr) };
#if defined(_WIN32)
enum { FOUR_OUT = FOUR_IN };
#else
enum { FOUR_OUT = offsetof(info_four, ipi_spec_dst) };
#endif
#endif

/* ---- Addresses ---- */

enum { MAX_ADDRESSES = 32 };

typedef ash__ip_address udp_address;

typedef struct address_list {
    udp_address items[MAX_ADDRESSES];
    uint32_t count;
} address_list;

static ash_address pack(udp_address parts) {
    ash_address address = {{0}};
    memcpy(address.bytes, &parts, sizeof parts);
    return address;
}

static udp_address unpack(const ash_address *address) {
    udp_address parts;
    memcpy(&parts, address->bytes, sizeof parts);
    return parts;
}

static bool is_same(const udp_address *first, const udp_address *second) {
    return memcmp(first, second, sizeof *first) == 0;
}

/* True for 0.0.0.0 and ::. */
static bool is_wildcard(const udp_address *address) {
    return memcmp(address->host, (const uint8_t[16]){0}, 16) == 0;
}

static udp_address loopback(uint16_t version, uint16_t port) {
    return version == 6 ? (udp_address){6, port, 0, {[15] = 1}}
                        : (udp_address){4, port, 0, {127, 0, 0, 1}};
}

/* An IPv4 address in IPv6's form is taken as the IPv4 address that it is. */
static udp_address from_os(const os_address *from) {
    udp_address parts = {.version = 4};

    if (from->any.sa_family != AF_INET6) {
        parts.port = from->four.sin_port;
        memcpy(parts.host, &from->four.sin_addr, 4);
    } else if (IN6_IS_ADDR_V4MAPPED(&from->six.sin6_addr)) {
        parts.port = from->six.sin6_port;
        memcpy(parts.host, from->six.sin6_addr.s6_addr + 12, 4);
    } else {
        parts = (udp_address){6, from->six.sin6_port, (uint32_t)from->six.sin6_scope_id, {0}};
        memcpy(parts.host, &from->six.sin6_addr, 16);
    }
    return parts;
}

static socklen_t to_os(const udp_address *parts, os_address *to) {
    memset(to, 0, sizeof *to);

    if (parts->version == 6) {
        to->six.sin6_family = AF_INET6;
        to->six.sin6_port = parts->port;
        to->six.sin6_scope_id = parts->scope;
        memcpy(&to->six.sin6_addr, parts->host, 16);
        return sizeof to->six;
    }

    to->four.sin_family = AF_INET;
    to->four.sin_port = parts->port;
    memcpy(&to->four.sin_addr, parts->host, 4);
    return sizeof to->four;
}

static bool read_port(const char *digits, uint16_t *port) {
    uint64_t value = 0;
    const bool valid = ash__parse_digits(digits, strlen(digits), 10, &value) && value <= UINT16_MAX;
    *port = (uint16_t)value;
    return valid;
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

/* Resolves the text to its addresses, in the order that the system prefers. */
static ash_status look_up(const char *text, uint16_t port, address_list *list, ash_error *err) {
    char host[256];
    if (!split_address(text, host, sizeof host, &port)) {
        return ash_fail(err, ASH_BAD_DATA,
                        "\"%.100s\" is not an address: write HOST:PORT or [IPV6]:PORT, with a "
                        "port up to 65535",
                        text);
    }
    if (!start_sockets()) {
        return ash_fail(err, ASH_IO, "cannot start the system's sockets");
    }

    /* Systems disagree on whether localhost is IPv4 or IPv6, and both ends must agree. */
    const char *name = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    char service[8];
    (void)snprintf(service, sizeof service, "%u", (unsigned)port);

    const struct addrinfo wanted = {.ai_socktype = SOCK_DGRAM};
    struct addrinfo *found = NULL;
    list->count = 0;

    if (getaddrinfo(name, service, &wanted, &found) == 0) {
        for (const struct addrinfo *at = found; at && list->count < MAX_ADDRESSES;
             at = at->ai_next) {
            os_address native = {0};
            memcpy(&native, at->ai_addr, ASH_MIN(sizeof native, (size_t)at->ai_addrlen));
            list->items[list->count++] = from_os(&native);
        }
        freeaddrinfo(found);
    }

    stop_sockets();
    return list->count > 0 ? ASH_OK
                           : ash_fail(err, ASH_NOT_FOUND, "cannot find the host \"%s\"", host);
}

ash_status ash_udp_address_read(const char *text, uint16_t port, ash_address *address,
                                ash_error *err) {
    address_list list = {0};
    ASH_TRY(look_up(text, port, &list, err));
    *address = pack(list.items[0]);
    return ASH_OK;
}

const char *ash_udp_address_text(const ash_address *address, char text[ASH_ADDRESS_TEXT_SIZE]) {
    const udp_address parts = unpack(address);
    os_address native;
    const socklen_t size = to_os(&parts, &native);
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

/* ---- Sockets ---- */

enum { MAX_SKIPPED = 256, SOCKET_BUFFER = 1 << 20, MAX_WAIT_MS = 60000, PORT_TRIES = 16 };
enum { ROUTES = 2048, ROUTE_PROBES = 16 };

typedef struct udp_socket {
    os_socket handle;
    udp_address local;
    udp_address target; /* On a client, one of its server's addresses. */
} udp_socket;

/* Which of our addresses a peer last sent to. It accepts an answer from no other. */
typedef struct route {
    udp_address peer;
    udp_address local;
    uint64_t used;
} route;

/* A server on :: has a socket for IPv4 too, as not every system lets one serve both. A client has
 * one for each of its server's addresses, until one of those answers. */
struct ash_udp {
    ash_allocator allocator;
    udp_socket sockets[MAX_ADDRESSES];
    uint32_t count;
    uint32_t turn; /* So that one busy socket starves no other. */

    udp_address server; /* On a client, what stands for every target. */
    route *routes;      /* On a server that listens everywhere. */
    uint64_t received;
    size_t max_size;
    bool roams;
};

static bool set_option(os_socket socket, int level, int name, int value) {
    return setsockopt(socket, level, name, (const char *)&value, sizeof value) == 0;
}

/* The address is read back after binding, because port 0 becomes a real one only then. */
static bool set_up(const ash_udp *udp, udp_socket *added) {
    const os_socket handle = added->handle;
    const bool is_six = added->local.version == 6;

    /* Ask for room for a burst. The system may refuse. */
    (void)set_option(handle, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER);
    if (is_six && !set_option(handle, IPPROTO_IPV6, IPV6_V6ONLY, 1)) {
        return false;
    }
    if (udp->routes && !(is_six ? set_option(handle, IPPROTO_IPV6, ASK_SIX, 1)
                                : set_option(handle, IPPROTO_IP, ASK_FOUR, 1))) {
        return false;
    }

    os_address native;
    socklen_t size = to_os(&added->local, &native);
    if (!stop_blocking(handle) || bind(handle, &native.any, size) != 0 ||
        getsockname(handle, &native.any, &size) != 0) {
        return false;
    }
    added->local = from_os(&native);
    return true;
}

static ash_status add_socket(ash_udp *udp, udp_address local, udp_address target, ash_error *err) {
    const ash_address packed = pack(local);
    char where[ASH_ADDRESS_TEXT_SIZE];
    (void)ash_udp_address_text(&packed, where);

    udp_socket added = {socket(local.version == 6 ? AF_INET6 : AF_INET, SOCK_DGRAM, 0), local,
                        target};
    if (added.handle == NO_SOCKET) {
        return fail_to_open(err, where);
    }
    if (!set_up(udp, &added)) {
        const ash_status status = fail_to_open(err, where);
        close_socket(added.handle);
        return status;
    }

    udp->sockets[udp->count++] = added;
    return ASH_OK;
}

static void close_sockets_past(ash_udp *udp, uint32_t kept) {
    while (udp->count > kept) {
        close_socket(udp->sockets[--udp->count].handle);
    }
}

/* A wildcard socket would answer from whichever address the route picks, so it keeps a table of
 * the address that each peer used. */
static ash_status open_server(ash_udp *udp, udp_address local, ash_error *err) {
    const udp_address none = {0};
    if (is_wildcard(&local)) {
        udp->routes = ash_obtain(&udp->allocator, ROUTES, sizeof *udp->routes);
        if (!udp->routes) {
            return ash_no_memory(err);
        }
    }
    if (!udp->routes || local.version != 6) {
        return add_socket(udp, local, none, err);
    }

    /* The port that the system picks for IPv6 may be taken for IPv4. */
    ash_error cause = {0};
    for (int tries = local.port == 0 ? PORT_TRIES : 1; tries > 0; tries--) {
        close_sockets_past(udp, 0);
        ASH_TRY(add_socket(udp, local, none, err));

        const udp_address four = {.version = 4, .port = udp->sockets[0].local.port};
        if (add_socket(udp, four, none, &cause) == ASH_OK) {
            return ASH_OK;
        }
    }
    return ash_fail(err, cause.status, "%s", cause.message);
}

/* A client of a server on this machine stays on loopback too. */
static udp_address choose_local(const udp_address *target) {
    const udp_address home = loopback(target->version, 0);
    const bool is_home = memcmp(target->host, home.host, target->version == 6 ? 16 : 1) == 0;
    return is_home ? home : (udp_address){.version = target->version};
}

/* An address of a kind that this machine lacks is left out. */
static ash_status open_client(ash_udp *udp, const address_list *list, ash_error *err) {
    ash_error cause = {0};
    udp->server = list->items[0];
    if (udp->server.port == 0) {
        return ash_fail(err, ASH_INVALID,
                        "no server is at port 0: give the one that it listens on");
    }

    for (uint32_t i = 0; i < list->count; i++) {
        /* A wildcard, as a server prints it, means this machine. */
        const udp_address *listed = &list->items[i];
        const udp_address target =
            is_wildcard(listed) ? loopback(listed->version, listed->port) : *listed;
        (void)add_socket(udp, choose_local(&target), target, &cause);
    }
    return udp->count > 0 ? ASH_OK : ash_fail(err, cause.status, "%s", cause.message);
}

static ash_status open_sockets(ash_udp *udp, const ash_udp_desc *desc, ash_error *err) {
    address_list list = {.count = 1};

    if ((desc->listen != NULL) + (desc->toward != NULL) + (desc->host != NULL) > 1) {
        return ash_fail(err, ASH_INVALID, "set only one of `listen`, `toward` and `host`");
    }
    if (desc->host) {
        ASH_TRY(look_up(desc->host, desc->port, &list, err));
        return open_client(udp, &list, err);
    }

    /* An address that is all zero would otherwise listen everywhere. */
    const ash_address *given = desc->listen ? desc->listen : desc->toward;
    list.items[0] = given ? unpack(given) : loopback(4, 0);
    if (list.items[0].version != 4 && list.items[0].version != 6) {
        return ash_fail(err, ASH_INVALID, "the address did not come from ash_udp_address_read");
    }
    return desc->toward ? open_client(udp, &list, err) : open_server(udp, list.items[0], err);
}

ash_udp *ash_udp_create(const ash_udp_desc *desc, ash_error *err) {
    const ash_udp_desc settings = desc ? *desc : (ash_udp_desc){0};
    if (!start_sockets()) {
        ash_error_set(err, ASH_IO, "cannot start the system's sockets");
        return NULL;
    }

    ash_udp *udp = ash_obtain(&settings.allocator, 1, sizeof *udp);
    if (!udp) {
        stop_sockets();
        (void)ash_no_memory(err);
        return NULL;
    }
    udp->allocator = settings.allocator;
    udp->max_size = ASH_MAX_DATAGRAM;
    udp->roams = settings.roams;

    if (open_sockets(udp, &settings, err) != ASH_OK) {
        ash_udp_destroy(udp);
        return NULL;
    }
    return udp;
}

void ash_udp_destroy(ash_udp *udp) {
    if (!udp) {
        return;
    }

    close_sockets_past(udp, 0);
    stop_sockets();

    const ash_allocator allocator = udp->allocator;
    ash_release(&allocator, udp->routes, ROUTES, sizeof *udp->routes);
    ash_release(&allocator, udp, 1, sizeof *udp);
}

/* ---- Answering from the address that was called ---- */

/* Returns the peer's route or, failing that, the one that it would replace. The table has a fixed
 * size and a bounded search, so that forged senders can neither grow it nor slow it down. */
static route *find_route(const ash_udp *udp, const udp_address *peer) {
    const uint64_t hash = ash__hash_bytes(0, peer, sizeof *peer);
    route *stalest = &udp->routes[hash % ROUTES];

    for (uint32_t probe = 0; probe < ROUTE_PROBES; probe++) {
        route *found = &udp->routes[(hash + probe) % ROUTES];
        if (is_same(&found->peer, peer)) {
            return found;
        }
        stalest = found->used < stalest->used ? found : stalest;
    }
    return stalest;
}

/* Notes which of our addresses the peer sent to, from the datagram's control message. */
static void learn_route(ash_udp *udp, const udp_address *peer, message_info *info) {
    os_control *control = (os_control *)(void *)info->control;
    udp_address local = {.version = peer->version};
    if (info->control_size < sizeof *control) {
        return;
    }

    if (peer->version == 6) {
        struct in6_pktinfo source;
        memcpy(&source, CONTROL_DATA(control), sizeof source);
        memcpy(local.host, &source.ipi6_addr, 16);
        local.scope = IN6_IS_ADDR_LINKLOCAL(&source.ipi6_addr) ? (uint32_t)source.ipi6_ifindex : 0;
    } else {
        memcpy(local.host, CONTROL_DATA(control) + FOUR_IN, 4);
    }
    *find_route(udp, peer) = (route){*peer, local, ++udp->received};
}

/* Adds the control message that sets a datagram's source address. */
static void name_source(const udp_address *local, message_info *info) {
    os_control *control = (os_control *)(void *)info->control;
    size_t size = sizeof(info_four);

    if (local->version == 6) {
        struct in6_pktinfo source = {.ipi6_ifindex = local->scope};
        memcpy(&source.ipi6_addr, local->host, 16);
        size = sizeof source;
        *control = (os_control){.cmsg_level = IPPROTO_IPV6, .cmsg_type = IPV6_PKTINFO};
        memcpy(CONTROL_DATA(control), &source, size);
    } else {
        *control = (os_control){.cmsg_level = IPPROTO_IP, .cmsg_type = TELL_FOUR};
        memcpy(CONTROL_DATA(control) + FOUR_OUT, local->host, 4);
    }

    control->cmsg_len = (unsigned)CONTROL_LENGTH(size);
    info->control_size = CONTROL_SPACE(size);
}

/* ---- The transport ---- */

static void send_to(const ash_udp *udp, const udp_socket *from, const udp_address *peer,
                    const ash_datagram *datagram) {
    message_info info = {0};
    info.peer_size = to_os(peer, &info.peer);

    const route *known = udp->routes ? find_route(udp, peer) : NULL;
    if (known && is_same(&known->peer, peer)) {
        name_source(&known->local, &info);
        if (send_message(from->handle, datagram->data, datagram->size, &info)) {
            return;
        }
    }

    /* The peer may have called a broadcast address, which cannot be a source. */
    info.control_size = 0;
    (void)send_message(from->handle, datagram->data, datagram->size, &info);
}

/* Until one of the server's addresses has answered, a client sends to all of them. */
static void udp_send(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    ash_udp *udp = user;
    const udp_address peer = unpack(&datagram->address);
    (void)now_ns;

    if (udp->roams && !is_same(&peer, &udp->server)) {
        close_sockets_past(udp, 0);
        (void)open_client(udp, &(address_list){{peer}, 1}, NULL);
    }

    for (uint32_t i = 0; i < udp->count && datagram->size <= udp->max_size; i++) {
        const udp_socket *from = &udp->sockets[i];
        if (is_same(&peer, &udp->server)) {
            send_to(udp, from, &from->target, datagram);
        } else if (peer.version == from->local.version) {
            send_to(udp, from, &peer, datagram);
            return;
        }
    }
}

/* The first of the server's addresses to answer is the one from then on. */
static void settle_on(ash_udp *udp, udp_socket *answered) {
    const udp_socket kept = *answered;
    *answered = udp->sockets[0];
    udp->sockets[0] = kept;
    close_sockets_past(udp, 1);
}

/* Skips oversized datagrams and stale errors, but only so many, so that a flood cannot hold the
 * caller. */
static bool receive_on(ash_udp *udp, udp_socket *on, ash_datagram *datagram) {
    for (int skipped = 0; skipped < MAX_SKIPPED; skipped++) {
        /* One byte more than fits, to tell an oversized datagram from a full one. */
        char data[ASH_MAX_WIDE_DATAGRAM + 1];
        message_info info = {.peer_size = sizeof info.peer, .control_size = sizeof info.control};
        const long size = receive_message(on->handle, data, sizeof data, &info);
        if (size < 0 && !worth_retrying()) {
            break;
        }
        if (size < 0 || (size_t)size > udp->max_size) {
            continue;
        }

        udp_address peer = from_os(&info.peer);
        if (udp->routes) {
            learn_route(udp, &peer, &info);
        } else if (is_same(&peer, &on->target)) {
            settle_on(udp, on);
            peer = udp->server;
        }

        datagram->address = pack(peer);
        datagram->size = (size_t)size;
        memcpy(datagram->data, data, datagram->size);
        return true;
    }
    return false;
}

static bool udp_receive(void *user, uint64_t now_ns, ash_datagram *datagram) {
    ash_udp *udp = user;
    (void)now_ns;

    for (uint32_t tried = 0; tried < udp->count; tried++) {
        udp->turn = (udp->turn + 1) % udp->count;
        if (receive_on(udp, &udp->sockets[udp->turn], datagram)) {
            return true;
        }
    }
    return false;
}

static bool system_entropy(void *user, void *data, size_t size) {
    (void)user;
    return system_random(data, size);
}

/* One subscriber has a whole /64 of IPv6. */
static uint64_t udp_host(void *user, const ash_address *address) {
    const udp_address parts = unpack(address);
    (void)user;
    return host_number(parts.host, parts.version == 6);
}

static void udp_widen(void *user) {
    ((ash_udp *)user)->max_size = ASH_MAX_WIDE_DATAGRAM;
}

ash_transport ash_udp_transport(ash_udp *udp) {
    return (ash_transport){udp_send, udp_receive, system_entropy,
                           udp,      udp_host,    .widen = udp_widen};
}

ash_address ash_udp_address(const ash_udp *udp) {
    return pack(udp->sockets[0].local);
}

ash_address ash_udp_server(const ash_udp *udp) {
    return pack(udp->server);
}

void ash_udp_wait(ash_udp *udp, uint64_t timeout_ns) {
    const uint64_t milliseconds = timeout_ns / 1000000 + (timeout_ns % 1000000 != 0);
    os_poll watched[MAX_ADDRESSES];

    for (uint32_t i = 0; i < udp->count; i++) {
        watched[i] = (os_poll){.fd = udp->sockets[i].handle, .events = POLLIN};
    }
    wait_for(watched, udp->count, (int)ASH_MIN(milliseconds, MAX_WAIT_MS));
}

#endif
