/* web.c: the game as WebAssembly. page/engine.js gives the page_* functions, and calls the web_*
 * ones. It is no part of the command. */
#include "tools/play/play.h"

#include "ecs/support.h"

/* Gives the size of what is stored under the name, or -1, and copies it if it fits. */
int32_t page_load(const char *name, void *data, size_t capacity);
bool page_store(const char *name, const void *data, size_t size);
bool page_connect(const char *address);
void page_send(const void *data, size_t size);
int32_t page_receive(void *data); /* The size of the next datagram, or -1. */
void page_random(void *data, size_t size);
double page_seconds(void);

void *web_request(size_t size);
const void *web_answer(double now_ms);
size_t web_reply_size(void);
void web_poll(double now_ms);

/* A module has one game, as a page has one player. */
static struct {
    play *game;
    ash_bytes request;
    const ash_bytes *reply;
} web;

static ash_status load(void *user, const char *name, ash_bytes *bytes, ash_error *err) {
    const int32_t size = page_load(name, NULL, 0);
    (void)user;
    if (size < 0) {
        return ash_fail(err, ASH_NOT_FOUND, "%s is not in the browser's storage", name);
    }

    void *space = ash__put_space(bytes, (size_t)size);
    return !bytes->failed && page_load(name, space, (size_t)size) == size ? ASH_OK
                                                                          : ash_no_memory(err);
}

static ash_status store(void *user, const char *name, const void *data, size_t size,
                        ash_error *err) {
    (void)user;
    return page_store(name, data, size)
               ? ASH_OK
               : ash_fail(err, ASH_IO,
                          "cannot keep %s: the browser's storage is full or switched off", name);
}

static void send_datagram(void *user, uint64_t now_ns, const ash_datagram *datagram) {
    (void)user, (void)now_ns;
    page_send(datagram->data, datagram->size);
}

static bool receive_datagram(void *user, uint64_t now_ns, ash_datagram *datagram) {
    const int32_t size = page_receive(datagram->data);
    (void)user, (void)now_ns;

    datagram->address = (ash_address){{0}};
    datagram->size = (size_t)ASH_MAX(size, 0);
    return size >= 0;
}

static bool entropy(void *user, void *data, size_t size) {
    (void)user;
    page_random(data, size);
    return true;
}

static ash_status connect_to(void *user, const char *address, ash_transport *transport,
                             ash_address *server, ash_error *err) {
    (void)user;
    *transport = (ash_transport){send_datagram, receive_datagram, .entropy = entropy};
    *server = (ash_address){{0}};

    return page_connect(address) ? ASH_OK
                                 : ash_fail(err, ASH_INVALID,
                                            "cannot connect to \"%.100s\": give HOST:PORT, or "
                                            "wss://HOST from a page that came by HTTPS",
                                            address);
}

static uint64_t seconds(void) {
    return (uint64_t)page_seconds();
}

/* Returns where the page is to write its request, or NULL. */
void *web_request(size_t size) {
    const play_platform platform = {load, store, connect_to, .seconds = seconds};

    web.game = web.game ? web.game : play_create(&platform);
    web.request.size = 0;
    return web.game ? ash__put_space(&web.request, size) : NULL;
}

const void *web_answer(double now_ms) {
    web.reply = play_answer(web.game, (uint64_t)(now_ms * 1e6), web.request.data, web.request.size);
    return web.reply->failed ? NULL : web.reply->data;
}

size_t web_reply_size(void) {
    return web.reply->size;
}

void web_poll(double now_ms) {
    if (web.game) {
        play_poll(web.game, (uint64_t)(now_ms * 1e6));
    }
}
