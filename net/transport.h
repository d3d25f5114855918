/* transport.h: how datagrams travel. UDP, WebSocket and an in-memory link are supplied; fill in an
 * ash_transport to use Steam or an encrypted library instead.
 *
 *     const ash_link_desc faults = {.loss = 0.1f, .delay_ns = 100000000};
 *     ash_link *link = ash_link_create(&faults, &err);
 *     ash_link_open(link, &server_desc.transport, &client_desc.server, &err);
 *     ash_link_open(link, &client_desc.transport, NULL, &err);
 *
 * Nothing here reads a clock. `now_ns` is the caller's: any start, never going back.
 */
#ifndef ASH_NET_TRANSPORT_H
#define ASH_NET_TRANSPORT_H

#include "../ecs/ecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The second is the first with what secure.h adds to it. */
enum { ASH_MAX_DATAGRAM = 1200, ASH_MAX_WIDE_DATAGRAM = 1225 };

/* Only its transport knows what the bytes mean. Equal addresses have equal bytes. */
typedef struct ash_address {
    uint8_t bytes[32];
} ash_address;

typedef struct ash_datagram {
    ash_address address; /* Where it goes, or where it came from. */
    size_t size;
    uint8_t data[ASH_MAX_WIDE_DATAGRAM];
} ash_datagram;

enum { ASH_USER_DATA_SIZE = 256 };

/* Who a client is, as a backend has vouched. */
typedef struct ash_identity {
    bool is_proven; /* If not, the rest is zero. */
    uint64_t client_id;
    uint8_t user_data[ASH_USER_DATA_SIZE];
} ash_identity;

/* A transport may lose, repeat and reorder datagrams. None of its calls blocks. */
typedef struct ash_transport {
    /* A datagram that cannot be sent is lost. */
    void (*send)(void *user, uint64_t now_ns, const ash_datagram *datagram);

    /* Returns false when none is waiting. Drops those longer than ASH_MAX_DATAGRAM. */
    bool (*receive)(void *user, uint64_t now_ns, ash_datagram *datagram);

    /* Fills `data` with bytes that nobody can guess, for keys, or returns false. */
    bool (*entropy)(void *user, void *data, size_t size);
    void *user;

    /* Optional. Returns a number that one machine's addresses share, for a server's limits on
     * each. 0 means that no limit applies, as for loopback. */
    uint64_t (*host)(void *user, const ash_address *address);

    /* Optional. Says who is at an address. A server gives a seat back to the same client id. */
    ash_identity (*identify)(void *user, const ash_address *address);

    /* Only for a transport under secure.h: from now on it carries ASH_MAX_WIDE_DATAGRAM bytes. */
    void (*widen)(void *user);

    ash_status (*check)(void *user, ash_error *err);
} ash_transport;

uint64_t ash_clock_ns(void);

/* ---- A simulated network --------------------------------------------------------------------- */

typedef struct ash_link ash_link;

/* The faults apply to each datagram, each way. The same seed and calls give the same faults. */
typedef struct ash_link_desc {
    uint64_t seed;
    float loss;         /* The share of datagrams that are dropped, from 0 to 1. */
    float duplication;  /* The share that arrive twice. */
    float reordering;   /* The share held back by up to 100 ms, so that later ones pass them. */
    uint64_t delay_ns;  /* One way. */
    uint64_t jitter_ns; /* Up to this much is added to the delay. */
    uint32_t capacity;  /* Datagrams on their way to one end, past which they drop. 0 means 4096. */
    ash_allocator allocator;
} ash_link_desc;

/* Returns NULL on failure. `desc` may be NULL, for a perfect link. */
ash_link *ash_link_create(const ash_link_desc *desc, ash_error *err);

/* Its transports end with it. Accepts NULL. */
void ash_link_destroy(ash_link *link);

/* Adds an end in memory. Its entropy comes from the seed. `address` may be NULL. */
ash_status ash_link_open(ash_link *link, ash_transport *transport, ash_address *address,
                         ash_error *err);

/* Gives a transport that is `inner`, which is copied, with the link's faults added both ways.
 * Delayed datagrams leave during its later calls. */
ash_status ash_link_wrap(ash_link *link, const ash_transport *inner, ash_transport *transport,
                         ash_error *err);

/* ---- UDP, in transport/udp_os.c -------------------------------------------------------------- */

typedef struct ash_udp ash_udp;

enum { ASH_ADDRESS_TEXT_SIZE = 72 };

/* Reads "127.0.0.1:7777", "[::1]:7777", "::1" or "localhost", with `port` where the text has none.
 * Any other name is looked up, which may block, and stands for its first address. To join a server
 * by its name, give that to ash_udp_desc.host. */
ash_status ash_udp_address_read(const char *text, uint16_t port, ash_address *address,
                                ash_error *err);

/* Writes the address in the form that is read above, and returns `text`. */
const char *ash_udp_address_text(const ash_address *address, char text[ASH_ADDRESS_TEXT_SIZE]);

/* True for an address that only this machine can reach. */
bool ash_udp_is_loopback(const ash_address *address);

/* Set one of `listen`, `toward` and `host`. With none, it listens on 127.0.0.1:0. */
typedef struct ash_udp_desc {
    /* For a server. Port 0 means any that is free. "0.0.0.0" is every IPv4 address of the machine,
     * and "::" every address of both kinds. Each client is answered from the one that it used. */
    const ash_address *listen;

    const ash_address *toward; /* For a client of the server at that address. */
    ash_allocator allocator;

    /* For a client of the server that this text names, as in ash_udp_address_read. It tries each of
     * the name's addresses, up to 32, and uses the first that answers. */
    const char *host;
    uint16_t port; /* Where `host` has none. */

    /* For a client that tries one server after another: it turns to any address that it is given to
     * send to. It needs none of the three above. */
    bool roams;
} ash_udp_desc;

/* Returns NULL on failure, as it always does on WASI. `desc` may be NULL. */
ash_udp *ash_udp_create(const ash_udp_desc *desc, ash_error *err);
void ash_udp_destroy(ash_udp *udp);

/* Good for as long as the socket. Its entropy is the system's random source. */
ash_transport ash_udp_transport(ash_udp *udp);

/* Returns the address that the socket is bound to. */
ash_address ash_udp_address(const ash_udp *udp);

/* On a client: returns the address for ash_client_desc.server. It stands for all of the host's. */
ash_address ash_udp_server(const ash_udp *udp);

/* Sleeps until a datagram or a signal comes, or the time is up. */
void ash_udp_wait(ash_udp *udp, uint64_t timeout_ns);

/* ---- WebSocket, for a server whose clients are in browsers ----------------------------------- */

typedef struct ash_websocket ash_websocket;

typedef struct ash_websocket_desc {
    const char *listen; /* An address with no port, or a name. NULL means 127.0.0.1. */
    uint16_t port;      /* 0 means any that is free. */

    /* The site whose pages may connect, such as "https://game.example", or "*" for any. Pages from
     * loopback always may. The text must outlive the WebSocket. */
    const char *origin;

    uint32_t connections; /* At once, and half of them for one host. 0 means 64. */
    ash_transport beside; /* Optional. One of Ashlar's own, whose clients join the same server. */
    ash_allocator allocator;
} ash_websocket_desc;

/* Each binary message is one datagram. A longer one closes its connection, and datagrams are
 * dropped while 64 KiB wait for a client. Returns NULL on failure. `desc` may be NULL. */
ash_websocket *ash_websocket_create(const ash_websocket_desc *desc, ash_error *err);
void ash_websocket_destroy(ash_websocket *websocket);

/* Good for as long as the WebSocket. Its entropy is the system's random source. */
ash_transport ash_websocket_transport(ash_websocket *websocket);

uint16_t ash_websocket_port(const ash_websocket *websocket);

#ifdef __cplusplus
}
#endif

#endif
