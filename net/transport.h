/* transport.h: carries datagrams between a server and its clients. UDP, WebSocket and a simulated
 * network in memory are supplied. To use another, such as Steam's, fill in an ash_transport.
 *
 *     const ash_link_desc faults = {.loss = 0.1f, .delay_ns = 100000000};
 *     ash_link *link = ash_link_create(&faults, &err);
 *     ash_link_open(link, &server_desc.transport, &client_desc.server, &err);
 *     ash_link_open(link, &client_desc.transport, NULL, &err);
 *
 * Servers, clients and transports take the time from their caller, as `now_ns`, so a test can make
 * it up. It counts nanoseconds from any start, and must never go back.
 */
#ifndef ASH_NET_TRANSPORT_H
#define ASH_NET_TRANSPORT_H

#include "../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The most bytes in a datagram, and the most once secure.h has encrypted it. */
enum { ASH_MAX_DATAGRAM = 1200, ASH_MAX_WIDE_DATAGRAM = 1225 };

/* Only its transport knows what the bytes mean. Equal addresses must have equal bytes. */
typedef struct ash_address {
    uint8_t bytes[32];
} ash_address;

typedef struct ash_datagram {
    ash_address address; /* Its destination when it is sent, and its source when received. */
    size_t size;
    uint8_t data[ASH_MAX_WIDE_DATAGRAM];
} ash_datagram;

enum { ASH_USER_DATA_SIZE = 256 };

/* Who a client is, according to your backend. */
typedef struct ash_identity {
    bool is_proven; /* If this is false, the other fields are zero. */
    uint64_t client_id;
    uint8_t user_data[ASH_USER_DATA_SIZE];
} ash_identity;

/* A transport may lose, repeat and reorder datagrams. None of its functions may block. */
typedef struct ash_transport {
    /* Sends the datagram, or drops it if it cannot. */
    void (*send)(void *user, uint64_t now_ns, const ash_datagram *datagram);

    /* Fills in the next datagram, or returns false if none is waiting. It must drop any that is
     * longer than ASH_MAX_DATAGRAM. */
    bool (*receive)(void *user, uint64_t now_ns, ash_datagram *datagram);

    /* Fills `data` with cryptographically random bytes, for keys, or returns false. */
    bool (*entropy)(void *user, void *data, size_t size);
    void *user;

    /* Optional. Returns a number that all addresses of one computer share, so that a server can
     * limit each computer. 0 means that no limit applies, as for loopback. */
    uint64_t (*host)(void *user, const ash_address *address);

    /* Optional. Returns who is at an address. A server gives a seat back to the same client id. */
    ash_identity (*identify)(void *user, const ash_address *address);

    /* Needed only underneath secure.h, which calls it once. From then on, the transport must carry
     * datagrams of up to ASH_MAX_WIDE_DATAGRAM bytes. */
    void (*widen)(void *user);

    /* Optional. A client calls it at each poll. Return an error once the transport has given up for
     * good, and ash_client_poll fails with that error instead of waiting for its time-out. */
    ash_status (*check)(void *user, ash_error *err);
} ash_transport;

/* Returns the system's monotonic clock in nanoseconds, to pass as `now_ns`. */
uint64_t ash_clock_ns(void);

/* ---- A simulated network --------------------------------------------------------------------- */

typedef struct ash_link ash_link;

/* The faults apply to each datagram, in each direction. The same seed and the same calls produce
 * the same faults. */
typedef struct ash_link_desc {
    uint64_t seed;
    float loss;         /* The fraction of datagrams that are dropped, from 0 to 1. */
    float duplication;  /* The fraction that arrive twice. */
    float reordering;   /* The fraction held back by up to 100 ms, so that later ones pass them. */
    uint64_t delay_ns;  /* One way. */
    uint64_t jitter_ns; /* Up to this much is added to the delay. */
    uint32_t capacity;  /* Datagrams in flight to one end. More are dropped. 0 means 4096. */
    ash_allocator allocator;
} ash_link_desc;

/* Creates a network with no ends, or returns NULL on failure. NULL for `desc` means no faults. */
ash_link *ash_link_create(const ash_link_desc *desc, ash_error *err);

/* Frees the link. Its transports must not be used afterwards. Accepts NULL. */
void ash_link_destroy(ash_link *link);

/* Adds an end, and writes its transport and the address at which other ends reach it. `address` may
 * be NULL. Its entropy comes from the seed, so its keys protect nothing. Fails only for lack of
 * memory. */
ash_status ash_link_open(ash_link *link, ash_transport *transport, ash_address *address,
                         ash_error *err);

/* Writes a transport that adds the link's faults to a real one, in both directions. `inner` is
 * copied. Delayed datagrams are sent during later calls of the new transport. Returns ASH_INVALID
 * if `inner` lacks a required function. */
ash_status ash_link_wrap(ash_link *link, const ash_transport *inner, ash_transport *transport,
                         ash_error *err);

/* ---- UDP ------------------------------------------------------------------------------------- */

typedef struct ash_udp ash_udp;

enum { ASH_ADDRESS_TEXT_SIZE = 72 };

/* Parses "127.0.0.1:7777", "[::1]:7777", "::1" or "localhost", and uses `port` if the text has
 * none. Any other name is looked up, which may block, and its first address is used. Fails for
 * malformed text or an unknown name. To join a server by name, prefer ash_udp_desc.host. */
ash_status ash_udp_address_read(const char *text, uint16_t port, ash_address *address,
                                ash_error *err);

/* Formats the address as ash_udp_address_read takes it, and returns `text`. */
const char *ash_udp_address_text(const ash_address *address, char text[ASH_ADDRESS_TEXT_SIZE]);

/* Returns true for an address that only this computer can reach. */
bool ash_udp_is_loopback(const ash_address *address);

/* Set one of `listen`, `toward`, `host` and `roams`. With none, it listens on 127.0.0.1:0. */
typedef struct ash_udp_desc {
    /* For a server. Port 0 means any free port. "0.0.0.0" means all IPv4 addresses of the computer,
     * and "::" all IPv4 and IPv6 ones. Each client is answered from the address that it sent to. */
    const ash_address *listen;

    const ash_address *toward; /* For a client of the server at this address. */
    ash_allocator allocator;

    /* For a client of the server that this text names, as in ash_udp_address_read. The socket tries
     * each of the name's addresses, up to 32, and keeps the first that answers. */
    const char *host;
    uint16_t port; /* Used if `host` has no port. */

    /* For a client that tries several servers in turn, as with a connect token. The socket switches
     * to whichever address it is asked to send to. */
    bool roams;
} ash_udp_desc;

/* Opens a non-blocking socket. Looking up `host` may block. Returns NULL on failure, which on WASI
 * is always. `desc` may be NULL. */
ash_udp *ash_udp_create(const ash_udp_desc *desc, ash_error *err);

/* Closes the socket. Destroy the server or client that uses it first. Accepts NULL. */
void ash_udp_destroy(ash_udp *udp);

/* Returns the socket's transport, which is valid until the socket is destroyed. Its entropy is the
 * system's random source. */
ash_transport ash_udp_transport(ash_udp *udp);

/* Returns the address that the socket is bound to, with the port that the system chose. */
ash_address ash_udp_address(const ash_udp *udp);

/* For a client's socket, returns the address to put in ash_client_desc.server. It stands for
 * whichever of the host's addresses answers. */
ash_address ash_udp_server(const ash_udp *udp);

/* Sleeps until a datagram or a signal arrives, or the time is up. The time is rounded up to whole
 * milliseconds, and is a minute at most. */
void ash_udp_wait(ash_udp *udp, uint64_t timeout_ns);

/* ---- WebSocket, for a server whose clients are in browsers ----------------------------------- */

typedef struct ash_websocket ash_websocket;

typedef struct ash_websocket_desc {
    const char *listen; /* An address with no port, or a name. NULL means 127.0.0.1. */
    uint16_t port;      /* 0 means any free port. */

    /* The site whose pages may connect, such as "https://game.example", or "*" for any. Pages from
     * loopback may always connect. The text is not copied, and must outlive the WebSocket. */
    const char *origin;

    uint32_t connections; /* The most at once. One computer may have half. 0 means 64. */

    /* Optional. A UDP or link transport to merge with this one, so that a single server has both
     * native clients and browsers. */
    ash_transport beside;
    ash_allocator allocator;
} ash_websocket_desc;

/* Listens for WebSocket connections, with no TLS. Each binary message is one datagram, and a longer
 * message closes its connection. Datagrams to a client are dropped while 64 KiB are waiting for it.
 * Returns NULL on failure. `desc` may be NULL. */
ash_websocket *ash_websocket_create(const ash_websocket_desc *desc, ash_error *err);

/* Closes every connection, but not `beside`. Destroy the server first. Accepts NULL. */
void ash_websocket_destroy(ash_websocket *websocket);

/* Returns the transport, which is valid until the WebSocket is destroyed. Its entropy is the
 * system's random source. */
ash_transport ash_websocket_transport(ash_websocket *websocket);

/* Returns the TCP port that it listens on. */
uint16_t ash_websocket_port(const ash_websocket *websocket);

#ifdef __cplusplus
}
#endif

#endif
