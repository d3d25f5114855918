/* door.c: UDP, perhaps a WebSocket beside it, and perhaps tokens over both. */
#include "tools/commands/serve/door.h"

#include "sim/base/file.h"
#include "sim/formats/text.h"

enum { KEY_DIGITS = 2 * ASH_KEY_SIZE, MAX_KEY_FILE = 4096 };

static bool parse_key(const char *text, uint8_t key[ASH_KEY_SIZE]) {
    static const char space[] = " \t\n";
    text += strspn(text, space);
    if (strspn(text, "0123456789abcdefABCDEF") != KEY_DIGITS ||
        text[KEY_DIGITS + strspn(text + KEY_DIGITS, space)] != '\0') {
        return false;
    }

    uint64_t any = 0;
    for (size_t i = 0; i < ASH_KEY_SIZE; i++) {
        uint64_t byte = 0;
        (void)ash__parse_digits(text + 2 * i, 2, 16, &byte);
        key[i] = (uint8_t)byte;
        any |= byte;
    }
    return any != 0;
}

static void release_secret(ash_bytes *bytes) {
    if (bytes->data) {
        ash_wipe(bytes->data, bytes->capacity);
    }
    ash_bytes_release(bytes);
}

ash_status door_read_key(const char *path, uint8_t key[ASH_KEY_SIZE], ash_error *err) {
    if (parse_key(path, key)) {
        return ash_fail(err, ASH_INVALID,
                        "give the name of the key's file, and not the key, which others could see");
    }

    ash_bytes file = {0};
    ash_bytes text = {0};
    ash_status status = ash_file_read(path, MAX_KEY_FILE, &file, err);
    const ash_source source = {.data = file.data, .size = file.size};

    if (status == ASH_OK && (ash_text_read(&source, &text, NULL) != ASH_OK || text.size == 0 ||
                             !parse_key((const char *)text.data, key))) {
        status = ash_fail(
            err, ASH_BAD_DATA,
            "%.250s: a key is %d random hex digits and nothing else; `ashlar token --new-key "
            "FILE` makes one",
            path, KEY_DIGITS);
    }
    release_secret(&file);
    release_secret(&text);
    return status;
}

static ash_status lock(door *self, const door_flags *flags, monitor *watcher, ash_error *err) {
    uint8_t key[ASH_KEY_SIZE];
    char text[ASH_ADDRESS_TEXT_SIZE];
    ash_secure_listen_desc desc = {.inner = self->transport,
                                   .key = key,
                                   .protocol_id = flags->protocol_id,
                                   .address = ash_udp_address(self->udp),
                                   .on_refusal = monitor_refusal,
                                   .user = watcher};

    if (flags->public_address) {
        uint64_t port = 0;
        const char *digits = strrchr(ash_udp_address_text(&desc.address, text), ':') + 1;
        (void)ash__parse_digits(digits, strlen(digits), 10, &port);
        ASH_TRY(ash_udp_address_read(flags->public_address, (uint16_t)port, &desc.address, err));
    }

    const ash_status status = door_read_key(flags->key_file, key, err);
    self->secure = status == ASH_OK ? ash_secure_listen(&desc, err) : NULL;
    ash_wipe(key, sizeof key);
    if (!self->secure) {
        return err->status;
    }

    self->transport = ash_secure_transport(self->secure);
    monitor_note(watcher, "tokens must name %s", ash_udp_address_text(&desc.address, text));
    return ASH_OK;
}

ash_status door_open(door *self, const door_flags *flags, uint32_t seats, monitor *watcher,
                     ash_error *err) {
    ash_address address;
    ASH_TRY(ash_udp_address_read(flags->listen, (uint16_t)flags->port, &address, err));

    if (!ash_udp_is_loopback(&address) && !flags->key_file && !flags->password_file &&
        !flags->is_open) {
        return ash_fail(err, ASH_INVALID,
                        "anyone who can reach %.80s could join: give --token-key-file or "
                        "--password-file, or --open if that is meant",
                        flags->listen);
    }

    self->udp = ash_udp_create(&(ash_udp_desc){.listen = &address}, err);
    if (!self->udp) {
        return err->status;
    }
    self->transport = ash_udp_transport(self->udp);

    if (flags->has_websocket) {
        const ash_websocket_desc desc = {flags->listen, (uint16_t)flags->ws_port, flags->ws_origin,
                                         4 * seats, .beside = self->transport};
        self->websocket = ash_websocket_create(&desc, err);
        if (!self->websocket) {
            return err->status;
        }

        self->transport = ash_websocket_transport(self->websocket);
        monitor_note(watcher, "browsers join on WebSocket port %u",
                     ash_websocket_port(self->websocket));
    }
    return flags->key_file ? lock(self, flags, watcher, err) : ASH_OK;
}

void door_close(door *self) {
    ash_secure_destroy(self->secure);
    ash_websocket_destroy(self->websocket);
    ash_udp_destroy(self->udp);
}
