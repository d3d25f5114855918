/* websocket.c: the opening handshake, and frames.
 *
 *   frame   final:1 reserved:3 opcode:4 masked:1 size:7 [size:16 or 64] [mask:32] bytes */
#include "net/http/websocket.h"

enum { CONTINUATION = 0, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10, FINAL = 0x80 };
enum { NORMAL = 1000, PROTOCOL_ERROR = 1002, NOT_BINARY = 1003, TOO_BIG = 1009 };
enum { KEY_LENGTH = 24, MAX_CONTROL = 125, MAX_PONG_BACKLOG = 4096 };

/* ---- The handshake ---- */

static uint32_t rotated(uint32_t word, uint32_t bits) {
    return word << bits | word >> (32 - bits);
}

static uint64_t big_endian(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | bytes[i];
    }
    return value;
}

static void sha1_block(uint32_t state[5], const unsigned char *block) {
    static const uint32_t constants[] = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
    uint32_t words[80];
    uint32_t v[5];
    memcpy(v, state, sizeof v);

    for (size_t i = 0; i < 80; i++) {
        words[i] = i < 16 ? (uint32_t)big_endian(block + 4 * i, 4)
                          : rotated(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);

        const uint32_t mixed = i / 20 == 0   ? (v[1] & v[2]) | (~v[1] & v[3])
                               : i / 20 == 2 ? (v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])
                                             : v[1] ^ v[2] ^ v[3];
        const uint32_t next = rotated(v[0], 5) + mixed + v[4] + constants[i / 20] + words[i];

        v[1] = rotated(v[1], 30);
        memmove(v + 1, v, 4 * sizeof *v);
        v[0] = next;
    }

    for (size_t i = 0; i < 5; i++) {
        state[i] += v[i];
    }
}

/* The answer is base64(SHA-1(key + a fixed text)). That is always 60 bytes, so its padding is fixed
 * too: a set bit, and 480 as the last two of 128 bytes. */
int ash__websocket_accept(const ash__http_request *request, ash_bytes *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11\x80";
    if (request->socket_key.size != KEY_LENGTH) {
        return ASH__HTTP_UPGRADE_REQUIRED;
    }

    unsigned char text[128] = {[126] = 480 >> 8, [127] = 480 & 0xFF};
    uint32_t state[6] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    memcpy(text, request->socket_key.data, KEY_LENGTH);
    memcpy(text + KEY_LENGTH, suffix, sizeof suffix);
    sha1_block(state, text);
    sha1_block(state, text + 64);

    char answer[28] = "";
    for (size_t i = 0; i < 27; i++) {
        const uint64_t pair = (uint64_t)state[6 * i / 32] << 32 | state[6 * i / 32 + 1];
        answer[i] = digits[pair >> (58 - 6 * i % 32) & 63];
    }

    ash__put_format(out,
                    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                    "Connection: Upgrade\r\nSec-WebSocket-Accept: %s=\r\n\r\n",
                    answer);
    return ASH__HTTP_SWITCHING;
}

/* ---- Writing ---- */

static void put_frame(ash__http_connection *connection, uint8_t opcode, const void *data,
                      size_t size) {
    const size_t more = size <= MAX_CONTROL ? 0 : size <= UINT16_MAX ? 2 : 8;
    if (connection->is_closing) {
        return;
    }

    ash__put_u8(&connection->out, FINAL | opcode);
    ash__put_u8(&connection->out, (uint8_t)(more == 0 ? size : more == 2 ? 126 : 127));
    for (size_t i = more; i-- > 0;) {
        ash__put_u8(&connection->out, (uint8_t)((uint64_t)size >> 8 * i));
    }
    ash__put(&connection->out, data, size);
}

void ash__websocket_put(ash__http_connection *connection, const void *data, size_t size) {
    put_frame(connection, BINARY, data, size);
}

void ash__websocket_close(ash__http_connection *connection, uint16_t code) {
    put_frame(connection, CLOSE, (const uint8_t[]){(uint8_t)(code >> 8), (uint8_t)code}, 2);
    connection->is_closing = true;
}

/* ---- Reading ---- */

typedef struct frame {
    uint8_t opcode;
    bool is_final;
    size_t head_size;
    uint64_t size;
} frame;

/* Returns the code to close with, or 0. The head is enough to tell. */
static uint16_t fault_of(const ash__http_connection *connection, const unsigned char *head,
                         const frame *next, size_t limit) {
    if (head[0] & 0x70 || !(head[1] & 0x80) || next->opcode % CLOSE > BINARY) {
        return PROTOCOL_ERROR;
    }
    if (next->opcode >= CLOSE) {
        return next->is_final && next->size <= MAX_CONTROL ? 0 : PROTOCOL_ERROR;
    }
    if ((next->opcode == CONTINUATION) != connection->is_mid_message) {
        return PROTOCOL_ERROR;
    }
    return next->opcode == TEXT                            ? NOT_BINARY
           : next->size > limit - connection->message.size ? TOO_BIG
                                                           : 0;
}

/* Returns the next whole frame's bytes, unmasked, or NULL. */
static const unsigned char *take_frame(ash__http_connection *connection, size_t limit,
                                       frame *next) {
    const size_t held = connection->in.size - connection->taken;
    if (held < 2 || connection->is_closing) {
        return NULL;
    }

    unsigned char *head = connection->in.data + connection->taken;
    const size_t code = head[1] & 0x7F;
    const size_t more = code <= MAX_CONTROL ? 0 : code == 126 ? 2 : 8;
    if (held < 2 + more) {
        return NULL;
    }

    *next = (frame){head[0] & 0x0F, head[0] & FINAL, 2 + more + 4,
                    more ? big_endian(head + 2, more) : code};
    const uint16_t fault = fault_of(connection, head, next, limit);
    if (fault) {
        ash__websocket_close(connection, fault);
    }
    if (fault || held < next->head_size + next->size) {
        return NULL;
    }

    for (size_t i = 0; i < next->size; i++) {
        head[next->head_size + i] ^= head[2 + more + i % 4];
    }
    connection->taken += next->head_size + (size_t)next->size;
    return head + next->head_size;
}

bool ash__websocket_take(ash__http_connection *connection, size_t limit, ash__slice *message) {
    ash_bytes *whole = &connection->message;
    whole->size = connection->is_mid_message ? whole->size : 0;

    frame next;
    for (const unsigned char *data; (data = take_frame(connection, limit, &next));) {
        if (next.opcode == CLOSE) {
            ash__websocket_close(connection, NORMAL);
        } else if (next.opcode == PING && connection->out.size < MAX_PONG_BACKLOG) {
            put_frame(connection, PONG, data, (size_t)next.size);
        } else if (next.opcode < CLOSE) {
            ash__put(whole, data, (size_t)next.size);
            connection->is_mid_message = !next.is_final;

            if (next.is_final && !whole->failed) {
                *message = (ash__slice){(const char *)whole->data, whole->size};
                return true;
            }
        }
    }
    return false;
}
