/* handshake.c: the datagrams that come before a connection. No reply is longer than its request.
 *
 *   request, response   kind:1 "ASHN" version:2 nonce:16 issued:8 cookie:16 proof:8 mac:8
 *   challenge           kind:1 issued:8 cookie:16 mac:8
 *   refusal             kind:1 cause:1 version:2 mac:8
 *
 * A request's issued, cookie and proof are zero. These MACs are keyed by the client's nonce, so
 * only someone who saw the request can answer it. Every version keeps the request and the refusal
 * as they are, so that it can refuse the others. */
#include "net/common/handshake.h"

enum { CALL_SIZE = 63, CHALLENGE_SIZE = 33, REFUSAL_SIZE = 12 };

#define MAGIC UINT32_C(0x4e485341)
#define COOKIE_LIFE_NS (30 * ASH__SECOND)

/* Keeps the keys that are derived from one secret apart. */
typedef enum key_use { FOR_COOKIE = 1, FOR_PROOF = 2, FOR_CLIENT = 3, FOR_SERVER = 4 } key_use;

/* A request or a response. */
typedef struct call {
    uint8_t kind;
    uint16_t version;
    ash__key nonce;
    uint64_t issued_ns;
    ash__key cookie;
    uint64_t proof;
} call;

/* ---- Datagrams ---- */

static void append(ash_datagram *datagram, const void *data, size_t size) {
    memcpy(datagram->data + datagram->size, data, size);
    datagram->size += size;
}

static void begin(ash_datagram *datagram, ash__packet_kind kind) {
    datagram->data[0] = (uint8_t)kind;
    datagram->size = 1;
}

static void seal(ash_datagram *datagram, const ash__key *key) {
    const uint64_t mac = ash__siphash(key, datagram->data, datagram->size);
    append(datagram, &mac, sizeof mac);
}

static bool is_sealed(const ash_datagram *datagram, size_t size, const ash__key *key) {
    if (datagram->size != size) {
        return false;
    }

    uint64_t mac;
    memcpy(&mac, datagram->data + size - sizeof mac, sizeof mac);
    return mac == ash__siphash(key, datagram->data, size - sizeof mac);
}

static ash__key take_key(ash__reader *reader) {
    ash__key key;
    key.words[0] = ash__take_u64(reader);
    key.words[1] = ash__take_u64(reader);
    return key;
}

static bool read_call(const ash_datagram *datagram, call *heard) {
    ash__reader reader = {.data = datagram->data, .size = datagram->size};
    heard->kind = ash__take_u8(&reader);
    const uint32_t magic = ash__take_u32(&reader);
    heard->version = ash__take_u16(&reader);
    heard->nonce = take_key(&reader);
    heard->issued_ns = ash__take_u64(&reader);
    heard->cookie = take_key(&reader);
    heard->proof = ash__take_u64(&reader);

    return (heard->kind == ASH__REQUEST || heard->kind == ASH__RESPONSE) && magic == MAGIC &&
           is_sealed(datagram, CALL_SIZE, &heard->nonce);
}

/* ---- Keys ---- */

/* Takes the same time wherever they differ. */
static bool keys_match(const ash__key *first, const ash__key *second) {
    return ((first->words[0] ^ second->words[0]) | (first->words[1] ^ second->words[1])) == 0;
}

static ash__key derive(const ash__key *secret, key_use use, const ash__key *nonce,
                       const void *context, size_t size) {
    unsigned char input[2 + sizeof *nonce + sizeof(ash_address) + sizeof(uint64_t)];
    input[0] = (unsigned char)use;
    memcpy(input + 2, nonce, sizeof *nonce);
    memcpy(input + 2 + sizeof *nonce, context, size);

    ash__key key;
    for (unsigned char half = 0; half < 2; half++) {
        input[1] = half;
        key.words[half] = ash__siphash(secret, input, 2 + sizeof *nonce + size);
    }
    return key;
}

static ash__key password_key(const char *password) {
    const char *text = password ? password : "";

    ash__key key;
    for (uint64_t half = 0; half < 2; half++) {
        key.words[half] = ash__siphash(&(ash__key){{MAGIC, half}}, text, strlen(text));
    }
    return key;
}

static ash__key session_key(const ash__key *password, key_use use, const ash__key *nonce,
                            const ash__key *cookie) {
    return derive(password, use, nonce, cookie, sizeof *cookie);
}

/* Checks that all its calls are there, and fills `key` from its entropy. */
static ash_status draw_key(const ash_transport *transport, ash__key *key, ash_error *err) {
    if (!transport->send || !transport->receive || !transport->entropy) {
        return ash_fail(err, ASH_INVALID, "the transport needs send, receive and entropy");
    }
    if (!transport->entropy(transport->user, key, sizeof *key)) {
        return ash_fail(err, ASH_IO, "the transport's random source failed");
    }
    return ASH_OK;
}

/* ---- The server ---- */

ash_status ash__gate_init(ash__gate *gate, const ash_transport *transport, const char *password,
                          ash_error *err) {
    gate->password = password_key(password);
    return draw_key(transport, &gate->secret, err);
}

static ash__key make_cookie(const ash__gate *gate, const ash_address *address,
                            const ash__key *nonce, uint64_t issued_ns) {
    unsigned char context[sizeof *address + sizeof issued_ns];
    memcpy(context, address, sizeof *address);
    memcpy(context + sizeof *address, &issued_ns, sizeof issued_ns);
    return derive(&gate->secret, FOR_COOKIE, nonce, context, sizeof context);
}

static bool cookie_is_good(const ash__gate *gate, uint64_t now_ns, const ash_address *address,
                           const call *heard) {
    const ash__key expected = make_cookie(gate, address, &heard->nonce, heard->issued_ns);
    if (!keys_match(&expected, &heard->cookie) || now_ns - heard->issued_ns > COOKIE_LIFE_NS ||
        heard->issued_ns < gate->forgotten_before_ns) {
        return false;
    }

    for (uint64_t i = 0; i < ASH_MIN(gate->spent_count, ASH__SPENT_COOKIES); i++) {
        if (keys_match(&gate->spent[i].cookie, &heard->cookie)) {
            return false;
        }
    }
    return true;
}

static void spend_cookie(ash__gate *gate, const call *heard) {
    struct ash__spent_cookie *oldest = &gate->spent[gate->spent_count % ASH__SPENT_COOKIES];
    if (gate->spent_count++ >= ASH__SPENT_COOKIES) {
        gate->forgotten_before_ns = ASH_MAX(gate->forgotten_before_ns, oldest->issued_ns + 1);
    }
    *oldest = (struct ash__spent_cookie){heard->cookie, heard->issued_ns};
}

static ash__verdict refuse(const call *heard, ash__refusal cause, ash_datagram *reply) {
    begin(reply, ASH__REFUSAL);
    append(reply, &(uint8_t){(uint8_t)cause}, sizeof(uint8_t));
    append(reply, &(uint16_t){ASH__WIRE_VERSION}, sizeof(uint16_t));
    seal(reply, &heard->nonce);
    return ASH__REPLY;
}

ash__verdict ash__gate_judge(ash__gate *gate, uint64_t now_ns, const ash_datagram *datagram,
                             ash__refusal no_room, ash_datagram *reply, ash__session *session) {
    call heard;
    if (!read_call(datagram, &heard)) {
        return ASH__IGNORE;
    }

    reply->address = datagram->address;
    if (heard.version != ASH__WIRE_VERSION) {
        return refuse(&heard, ASH__OTHER_VERSION, reply);
    }

    if (heard.kind == ASH__REQUEST) {
        const ash__key cookie = make_cookie(gate, &datagram->address, &heard.nonce, now_ns);
        begin(reply, ASH__CHALLENGE);
        append(reply, &now_ns, sizeof now_ns);
        append(reply, &cookie, sizeof cookie);
        seal(reply, &heard.nonce);
        return ASH__REPLY;
    }

    if (!cookie_is_good(gate, now_ns, &datagram->address, &heard)) {
        return ASH__IGNORE;
    }
    if (heard.proof !=
        session_key(&gate->password, FOR_PROOF, &heard.nonce, &heard.cookie).words[0]) {
        return refuse(&heard, ASH__WRONG_PASSWORD, reply);
    }
    if (no_room != ASH__NOT_REFUSED) {
        return refuse(&heard, no_room, reply);
    }

    spend_cookie(gate, &heard);
    session->sending = session_key(&gate->password, FOR_SERVER, &heard.nonce, &heard.cookie);
    session->receiving = session_key(&gate->password, FOR_CLIENT, &heard.nonce, &heard.cookie);
    return ASH__ADMIT;
}

/* ---- The client ---- */

ash_status ash__caller_init(ash__caller *caller, const ash_transport *transport,
                            const char *password, ash_error *err) {
    *caller = (ash__caller){.password = password_key(password)};
    return draw_key(transport, &caller->nonce, err);
}

void ash__caller_write(const ash__caller *caller, ash_datagram *datagram) {
    uint64_t proof = 0;
    if (caller->challenged) {
        proof = session_key(&caller->password, FOR_PROOF, &caller->nonce, &caller->cookie).words[0];
    }

    begin(datagram, caller->challenged ? ASH__RESPONSE : ASH__REQUEST);
    append(datagram, &(uint32_t){MAGIC}, sizeof(uint32_t));
    append(datagram, &(uint16_t){ASH__WIRE_VERSION}, sizeof(uint16_t));
    append(datagram, &caller->nonce, sizeof caller->nonce);
    append(datagram, &caller->issued_ns, sizeof caller->issued_ns);
    append(datagram, &caller->cookie, sizeof caller->cookie);
    append(datagram, &proof, sizeof proof);
    seal(datagram, &caller->nonce);
}

static ash_status explain_refusal(ash__reader *reader, ash_error *err) {
    const uint8_t cause = ash__take_u8(reader);
    const unsigned version = ash__take_u16(reader);

    switch (cause) {
    case ASH__OTHER_VERSION:
        return ash_fail(err, ASH_IO,
                        "refused: the server speaks wire protocol %u, and this client %d", version,
                        ASH__WIRE_VERSION);
    case ASH__WRONG_PASSWORD:
        return ash_fail(err, ASH_IO, "refused: wrong password");
    case ASH__FULL:
        return ash_fail(err, ASH_IO, "refused: the server is full");
    default:
        return ash_fail(err, ASH_IO, "refused: the match is over");
    }
}

ash_status ash__caller_hear(ash__caller *caller, const ash_datagram *datagram, ash_error *err) {
    ash__reader reader = {.data = datagram->data, .size = datagram->size};
    const uint8_t kind = ash__take_u8(&reader);

    if (kind == ASH__REFUSAL && is_sealed(datagram, REFUSAL_SIZE, &caller->nonce)) {
        return explain_refusal(&reader, err);
    }

    if (kind == ASH__CHALLENGE && !caller->challenged &&
        is_sealed(datagram, CHALLENGE_SIZE, &caller->nonce)) {
        caller->challenged = true;
        caller->issued_ns = ash__take_u64(&reader);
        caller->cookie = take_key(&reader);
    }
    return ASH_OK;
}

ash__session ash__caller_session(const ash__caller *caller) {
    return (ash__session){
        .sending = session_key(&caller->password, FOR_CLIENT, &caller->nonce, &caller->cookie),
        .receiving = session_key(&caller->password, FOR_SERVER, &caller->nonce, &caller->cookie),
    };
}
