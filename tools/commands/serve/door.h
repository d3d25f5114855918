/* door.h: the ports of `ashlar serve`, and who may come in by them. */
#ifndef TOOLS_DOOR_H
#define TOOLS_DOOR_H

#include "net/secure.h"
#include "tools/commands/serve/monitor.h"

typedef struct door_flags {
    const char *listen;
    uint32_t port;
    uint32_t ws_port;
    bool has_websocket;
    const char *ws_origin;
    const char *password_file;
    const char *key_file;
    uint64_t protocol_id;
    const char *public_address;
    bool is_open; /* Anyone may join from anywhere, and that is meant. */
} door_flags;

/* All zero is closed. */
typedef struct door {
    ash_udp *udp;
    ash_websocket *websocket;
    ash_secure *secure;
    ash_transport transport; /* For the server: with a key, there is no other way in. */
} door;

/* Close it even after a failure. */
ash_status door_open(door *self, const door_flags *flags, uint32_t seats, monitor *watcher,
                     ash_error *err);
void door_close(door *self);

/* Reads a file of 64 hex digits. No message repeats any of it. The caller wipes the key. */
ash_status door_read_key(const char *path, uint8_t key[ASH_KEY_SIZE], ash_error *err);

#endif
