/* handshake.c: the datagrams that come before a connection. No reply is longer than its request,
 * so the server cannot be used to amplify a flood.
 *
 *   request, response   kind:1 "ASHN" version:2 nonce:16 issued:8 cookie:16 proof:8 mac:8
 *   challenge           kind:1 issued:8 cookie:16 mac:8
 *   refusal             kind:1 cause:1 version:2 mac:8
 *
 * A request's issued, cookie and proof are zero. These MACs are keyed by the client's nonce, so
 * only someone who saw the request can answer it. Every version keeps the request and the refusal
 * as they are, so that it can refuse the others. */
#include "net/common/handshake.h"

enum { REQUEST_SIZE = 63, CHALLENGE_SIZE = 33, REFUSAL_SIZE = 12 };

#define MAGIC UINT32_C(0x4e485341)
#define COOKIE_LIFE_NS (30 * ASH__SECOND)

/* Separates the keys that are derived from one secret. */
typedef enum key_use {
    FOR_COOKIE = 1,
    FOR_PROOF = 2,
    FOR_CLIENT = 3,
    FOR_SERVER = 4,
    FOR_SECRET = 5
} key_use;

/* A request or a response. */
typedef struct client_request {
    uint8_t kind;
    uint16_t version;
    ash__key nonce;
    uint64_t issued_ns;
    ash__key cookie;
    uint64_t proof;
    ash__claim claim; /* Of a response, and still masked. */
} client_request;

/* ---- Datagrams ---- */

static void begin(ash_datagram *datagram, ash__packet_kind kind) {
    datagram->data[0] = (uint8_t)kind;
    datagram->size = 1;
}

static void seal(ash_datagram *datagram, const ash__key *key) {
    ash__append_number(datagram, ash__siphash(key, datagram->data, datagram->size), ASH__MAC_SIZE);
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

/* A request is as long as a response, with zeros for what the client does not know yet. That
 * padding is what keeps the challenge shorter than the datagram that asked for it. */
static bool read_request(const ash_datagram *datagram, client_request *request) {
    ash__reader reader = {.data = datagram->data, .size = datagram->size};
    request->kind = ash__take_u8(&reader);
    const uint32_t magic = ash__take_u32(&reader);
    request->version = ash__take_u16(&reader);
    request->nonce = take_key(&reader);
    request->issued_ns = ash__take_u64(&reader);
    request->cookie = take_key(&reader);
    request->proof = ash__take_u64(&reader);

    if (request->kind == ASH__RESPONSE) {
        request->claim.secret = take_key(&reader);
        request->claim.insists = ash__take_u8(&reader) != 0;
    }

    const size_t size = REQUEST_SIZE + (request->kind == ASH__RESPONSE ? sizeof(ash__key) + 1 : 0);
    return (request->kind == ASH__REQUEST || request->kind == ASH__RESPONSE) && magic == MAGIC &&
           is_sealed(datagram, size, &request->nonce);
}

/* ---- Keys ---- */

/* Hashes `use:1 half:1 nonce:16 context` twice, once for each word of the key. */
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

/* A server with no password uses the empty one, so that both kinds take the same path. */
static ash__key password_key(const char *password) {
    const char *text = password ? password : "";

    ash__key key;
    for (uint64_t half = 0; half < 2; half++) {
        key.words[half] = ash__siphash(&(ash__key){{MAGIC, half}}, text, strlen(text));
    }
    return key;
}

/* Shows that the client knows the password. It is good for this nonce and cookie alone. */
static uint64_t make_proof(const ash__key *password, const ash__key *nonce,
                           const ash__key *cookie) {
    return derive(password, FOR_PROOF, nonce, cookie, sizeof *cookie).words[0];
}

/* Hides a secret from those who lack the password, or gives it back. */
static ash__key mask(const ash__key *password, const ash__key *nonce, const ash__key *cookie,
                     ash__key secret) {
    const ash__key pad = derive(password, FOR_SECRET, nonce, cookie, sizeof *cookie);
    return (ash__key){{secret.words[0] ^ pad.words[0], secret.words[1] ^ pad.words[1]}};
}

/* Returns the keys as the client uses them. The server's are the same two, swapped. */
static ash__session_keys client_keys(const ash__key *password, const ash__key *nonce,
                                     const ash__key *cookie) {
    return (ash__session_keys){derive(password, FOR_CLIENT, nonce, cookie, sizeof *cookie),
                               derive(password, FOR_SERVER, nonce, cookie, sizeof *cookie)};
}

/* Checks that the transport has all its functions, and fills `key` from its entropy. */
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

ash_status ash__acceptor_init(ash__acceptor *acceptor, const ash_transport *transport,
                              const char *password, ash_error *err) {
    acceptor->password = password_key(password);
    return draw_key(transport, &acceptor->secret, err);
}

/* The cookie is a MAC of the address, the nonce and the time, so the server can check it later
 * without having stored it. */
static ash__key make_cookie(const ash__acceptor *acceptor, const ash_address *address,
                            const ash__key *nonce, uint64_t issued_ns) {
    unsigned char context[sizeof *address + sizeof issued_ns];
    memcpy(context, address, sizeof *address);
    memcpy(context + sizeof *address, &issued_ns, sizeof issued_ns);
    return derive(&acceptor->secret, FOR_COOKIE, nonce, context, sizeof context);
}

/* The list of spent cookies is searched last, so that only an address that has proved itself can
 * make the server do that work. */
static bool cookie_is_valid(const ash__acceptor *acceptor, uint64_t now_ns,
                            const ash_address *address, const client_request *request) {
    const ash__key expected = make_cookie(acceptor, address, &request->nonce, request->issued_ns);
    if (!ash__keys_match(&expected, &request->cookie) ||
        now_ns - request->issued_ns > COOKIE_LIFE_NS ||
        request->issued_ns < acceptor->forgotten_before_ns) {
        return false;
    }

    for (uint64_t i = 0; i < ASH_MIN(acceptor->spent_count, ASH__SPENT_COOKIES); i++) {
        if (ash__keys_match(&acceptor->spent[i].cookie, &request->cookie)) {
            return false;
        }
    }
    return true;
}

/* The ring holds only so many. When one drops out, every cookie as old as it is refused instead. */
static void spend_cookie(ash__acceptor *acceptor, const client_request *request) {
    struct ash__spent_cookie *oldest = &acceptor->spent[acceptor->spent_count % ASH__SPENT_COOKIES];
    if (acceptor->spent_count++ >= ASH__SPENT_COOKIES) {
        acceptor->forgotten_before_ns =
            ASH_MAX(acceptor->forgotten_before_ns, oldest->issued_ns + 1);
    }
    *oldest = (struct ash__spent_cookie){request->cookie, request->issued_ns};
}

static ash__verdict refuse(const client_request *request, ash__refusal cause, ash_datagram *reply) {
    begin(reply, ASH__REFUSAL);
    ash__append_number(reply, cause, sizeof(uint8_t));
    ash__append_number(reply, ASH__WIRE_VERSION, sizeof(uint16_t));
    seal(reply, &request->nonce);
    return ASH__REPLY;
}

/* The password and the seats are checked only after the cookie, so that a forged address learns
 * nothing about either. */
ash__verdict ash__acceptor_receive(ash__acceptor *acceptor, uint64_t now_ns,
                                   const ash_datagram *datagram, ash__doorman doorman,
                                   ash_datagram *reply, ash__session_keys *keys) {
    client_request request = {0};
    if (!read_request(datagram, &request)) {
        return ASH__IGNORE;
    }

    reply->address = datagram->address;
    if (request.version != ASH__WIRE_VERSION) {
        return refuse(&request, ASH__OTHER_VERSION, reply);
    }

    if (request.kind == ASH__REQUEST) {
        const ash__key cookie = make_cookie(acceptor, &datagram->address, &request.nonce, now_ns);
        begin(reply, ASH__CHALLENGE);
        ash__append(reply, &now_ns, sizeof now_ns);
        ash__append(reply, &cookie, sizeof cookie);
        seal(reply, &request.nonce);
        return ASH__REPLY;
    }

    if (!cookie_is_valid(acceptor, now_ns, &datagram->address, &request)) {
        return ASH__IGNORE;
    }

    request.claim.secret =
        mask(&acceptor->password, &request.nonce, &request.cookie, request.claim.secret);
    const ash__refusal refusal = doorman.judge(doorman.user, &request.claim);
    if (refusal != ASH__TOO_OFTEN &&
        request.proof != make_proof(&acceptor->password, &request.nonce, &request.cookie)) {
        return refuse(&request, ASH__WRONG_PASSWORD, reply);
    }
    if (refusal != ASH__NOT_REFUSED) {
        return refuse(&request, refusal, reply);
    }

    spend_cookie(acceptor, &request);
    const ash__session_keys theirs =
        client_keys(&acceptor->password, &request.nonce, &request.cookie);
    *keys = (ash__session_keys){.sending = theirs.receiving, .receiving = theirs.sending};
    return ASH__ADMIT;
}

/* ---- The client ---- */

ash_status ash__connector_init(ash__connector *connector, const ash_transport *transport,
                               const char *password, ash_error *err) {
    *connector = (ash__connector){.password = password_key(password)};
    ASH_TRY(draw_key(transport, &connector->claim.secret, err));
    return ash__connector_renew(connector, transport, err);
}

ash_status ash__connector_renew(ash__connector *connector, const ash_transport *transport,
                                ash_error *err) {
    *connector = (ash__connector){.password = connector->password, .claim = connector->claim};
    return draw_key(transport, &connector->nonce, err);
}

void ash__connector_write(const ash__connector *connector, ash_datagram *datagram) {
    const uint64_t proof = connector->challenged ? make_proof(&connector->password,
                                                              &connector->nonce, &connector->cookie)
                                                 : 0;

    begin(datagram, connector->challenged ? ASH__RESPONSE : ASH__REQUEST);
    ash__append_number(datagram, MAGIC, sizeof(uint32_t));
    ash__append_number(datagram, ASH__WIRE_VERSION, sizeof(uint16_t));
    ash__append(datagram, &connector->nonce, sizeof connector->nonce);
    ash__append(datagram, &connector->issued_ns, sizeof connector->issued_ns);
    ash__append(datagram, &connector->cookie, sizeof connector->cookie);
    ash__append(datagram, &proof, sizeof proof);
    if (connector->challenged) {
        const ash__key secret = mask(&connector->password, &connector->nonce, &connector->cookie,
                                     connector->claim.secret);
        ash__append(datagram, &secret, sizeof secret);
        ash__append_number(datagram, connector->claim.insists, 1);
    }
    seal(datagram, &connector->nonce);
}

static ash_status explain_refusal(const ash__connector *connector, ash__reader *reader,
                                  ash_error *err) {
    const ash__key no_password = password_key(NULL);
    const uint8_t cause = ash__take_u8(reader);
    const unsigned version = ash__take_u16(reader);

    switch (cause) {
    case ASH__OTHER_VERSION:
        return ash_fail(err, ASH_IO,
                        "refused: the server speaks wire protocol %u, and this client %d", version,
                        ASH__WIRE_VERSION);
    case ASH__WRONG_PASSWORD:
        return ash_fail(err, ASH_IO, "refused: %s",
                        ash__keys_match(&connector->password, &no_password)
                            ? "the server needs a password, and none was given"
                            : "wrong password");
    case ASH__FULL:
        return ash_fail(err, ASH_IO, "refused: the server is full");
    case ASH__SEAT_GONE:
        return ash_fail(err, ASH_IO,
                        "the connection was lost, and the server no longer has its seat");
    case ASH__TOO_OFTEN:
        return ash_fail(err, ASH_IO,
                        "refused: too many attempts from this host: wait, and try again");
    case ASH__HOST_FULL:
        return ash_fail(err, ASH_IO, "refused: this host has all the seats that one may");
    default:
        return ash_fail(err, ASH_IO, "refused: the match is over");
    }
}

/* Each copy of the request earns its own challenge. Only the first is taken, because the session
 * keys follow from its cookie. */
ash_status ash__connector_receive(ash__connector *connector, const ash_datagram *datagram,
                                  ash_error *err) {
    ash__reader reader = {.data = datagram->data, .size = datagram->size};
    const uint8_t kind = ash__take_u8(&reader);

    if (kind == ASH__REFUSAL && is_sealed(datagram, REFUSAL_SIZE, &connector->nonce)) {
        return explain_refusal(connector, &reader, err);
    }

    if (kind == ASH__CHALLENGE && !connector->challenged &&
        is_sealed(datagram, CHALLENGE_SIZE, &connector->nonce)) {
        connector->challenged = true;
        connector->issued_ns = ash__take_u64(&reader);
        connector->cookie = take_key(&reader);
    }
    return ASH_OK;
}

ash__session_keys ash__connector_keys(const ash__connector *connector) {
    return client_keys(&connector->password, &connector->nonce, &connector->cookie);
}
