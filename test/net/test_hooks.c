/* test_hooks.c: what a hook or a system may do to the server that is calling it. */
#include "test/net/lan.h"

#include <stdio.h>

typedef struct host {
    ash_server *server;
    bool kicks_in_tick;
    ash_status nested[2];
    char mistake[200];
} host;
static const ash_extension host_extension = {.name = "host", .size = sizeof(host)};

static host *host_of(const ash_world *world) {
    return ash_extension_get(world, &host_extension);
}

static void referee(ash_iter *it) {
    host *self = it->user;
    if (self->kicks_in_tick) {
        ash_server_kick(self->server, 1, "off side");
    }
}

static void install(ash_world *world) {
    const ash_system_desc desc = {"referee", referee,
                                  .user = ash_extension_add(world, &host_extension)};
    assert_ok(ash_system_add(world, &desc, NULL));
}

static ash_status hear_rudeness(ash_channel *channel, const void *data, size_t size,
                                ash_error *err) {
    host *self = host_of(channel->world);
    (void)data;
    (void)size;
    (void)err;

    ash_server_kick(self->server, channel->member->seat, "language");
    self->nested[0] = ash_server_poll(self->server, 0, NULL);
    self->nested[1] = ash_server_step(self->server, NULL);
    return ASH_OK;
}

/* Nobody stays without the one in the seat after theirs. */
static void take_a_friend_along(ash_channel *channel) {
    if (channel->on_server && channel->member->seat > 0) {
        ash_server_kick(host_of(channel->world)->server, channel->member->seat - 1, "alone");
    }
}

static lan *begin(void) {
    const ash_adapter chat = {
        .name = "chat", .receive = hear_rudeness, .leave = take_a_friend_along};
    lan *net = lan_create(&(lan_desc){.protocol.adapters = {chat}, .install = install});
    host_of(net->world)->server = net->server;
    return net;
}

static void a_hook_may_kick_the_client_that_it_hears_but_not_poll_or_step(void **state) {
    (void)state;
    lan *net = begin();
    const guest *who = lan_add(net);

    ash_channel *chat = ash_client_channel(who->client, "chat");
    assert_ok(ash_channel_send(chat, ASH_RELIABLE, "!", 1, NULL));
    assert_ok(ash_channel_send(chat, ASH_RELIABLE, "!!", 2, NULL));
    lan_run(net, 4);

    assert_string_equal(who->err.message, "language");
    assert_int_equal(net->left_count, 1);
    assert_int_equal(host_of(net->world)->nested[0], ASH_INVALID);
    assert_int_equal(host_of(net->world)->nested[1], ASH_INVALID);
    lan_destroy(net);
}

static void a_system_may_kick_and_so_may_the_hook_that_follows(void **state) {
    (void)state;
    lan *net = begin();
    const guest *guests[] = {lan_add(net), NULL, NULL};
    guests[1] = lan_add(net);
    guests[2] = lan_add(net);

    host_of(net->world)->kicks_in_tick = true;
    assert_ok(ash_server_step(net->server, NULL));
    assert_int_equal(net->left_count, 2);

    lan_run(net, 4);
    assert_string_equal(guests[0]->err.message, "alone");
    assert_string_equal(guests[1]->err.message, "off side");
    assert_int_equal(guests[2]->info->stage, ASH_CLIENT_PLAYING);
    lan_destroy(net);
}

/* ---- Mistakes ---- */

static void note_mistake(void *user, const char *message) {
    host *self = user;
    (void)snprintf(self->mistake, sizeof self->mistake, "%s", message);
}

static void destroy_server(ash_iter *it) {
    ash_server_destroy(((host *)it->user)->server);
}

static void destroying_the_server_from_a_system_is_a_mistake(void **state) {
    (void)state;
    host self = {0};
    ash_world *world =
        ash_world_create(&(ash_world_desc){.on_mistake = note_mistake, .user = &self}, NULL);
    assert_ok(
        ash_system_add(world, &(ash_system_desc){"quit", destroy_server, .user = &self}, NULL));

    ash_link *link = ash_link_create(NULL, NULL);
    ash_server_desc desc = {0};
    assert_ok(ash_link_open(link, &desc.transport, NULL, NULL));
    self.server = ash_server_create(world, &desc, NULL);
    ash_server_start(self.server);

    assert_ok(ash_server_step(self.server, NULL));
    assert_contains(self.mistake, "ash_server_destroy was called from a hook or a system");

    ash_server_destroy(self.server);
    ash_world_destroy(world);
    ash_link_destroy(link);
}

/* The server that is left behind cannot be destroyed, so its memory is from an arena. */
typedef struct arena {
    _Alignas(4096) unsigned char bytes[1 << 22];
    size_t used;
} arena;

static void *obtain(void *user, size_t size, size_t align) {
    arena *self = user;
    const size_t start = (self->used + align - 1) / align * align;
    self->used = start + size;
    return self->used <= sizeof self->bytes ? self->bytes + start : NULL;
}

static void release(void *user, void *block, size_t size, size_t align) {
    (void)user;
    (void)block;
    (void)size;
    (void)align;
}

static void destroying_the_world_before_its_server_is_a_mistake(void **state) {
    (void)state;
    static arena memory;
    host self = {0};
    const ash_world_desc settings = {
        .allocator = {obtain, release, &memory}, .on_mistake = note_mistake, .user = &self};
    ash_world *world = ash_world_create(&settings, NULL);

    ash_link *link = ash_link_create(NULL, NULL);
    ash_server_desc desc = {0};
    assert_ok(ash_link_open(link, &desc.transport, NULL, NULL));
    assert_non_null(ash_server_create(world, &desc, NULL));

    ash_world_destroy(world);
    assert_contains(self.mistake, "the world is being destroyed before its server");
    ash_link_destroy(link);
}

static ash_status misuse_client(ash_channel *channel, const void *data, size_t size,
                                ash_error *err) {
    ash_client *client = *(ash_client **)channel->user;
    (void)data;
    (void)size;
    (void)err;

    assert_int_equal(ash_client_poll(client, 0, NULL), ASH_INVALID);
    assert_int_equal(ash_client_step(client, NULL), ASH_INVALID);
    ash_client_destroy(client);
    return ASH_OK;
}

static void a_clients_hook_may_not_poll_step_or_destroy_it(void **state) {
    (void)state;
    host self = {0};
    ash_client *client = NULL;
    lan *net =
        lan_create(&(lan_desc){.protocol.adapters = {{"chat", &client, .receive = misuse_client}}});

    guest *who = lan_connect(net, NULL);
    client = who->client;
    ash_world_destroy(who->world);
    who->world = lan_world(
        net, &(ash_world_desc){.replica = true, .on_mistake = note_mistake, .user = &self});
    lan_join(who, NULL);
    lan_run(net, 20);

    assert_ok(
        ash_channel_send(ash_server_channel(net->server, 0, "chat"), ASH_RELIABLE, "!", 1, NULL));
    lan_run(net, 4);

    assert_contains(self.mistake, "ash_client_destroy was called from a hook");
    lan_finish(net);
    lan_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hook_may_kick_the_client_that_it_hears_but_not_poll_or_step),
        cmocka_unit_test(a_system_may_kick_and_so_may_the_hook_that_follows),
        cmocka_unit_test(destroying_the_server_from_a_system_is_a_mistake),
        cmocka_unit_test(destroying_the_world_before_its_server_is_a_mistake),
        cmocka_unit_test(a_clients_hook_may_not_poll_step_or_destroy_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
