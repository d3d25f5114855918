/* test_forge_link.c: forge orders between a server and a client, over a bad link. */
#include "net/client.h"
#include "net/server.h"
#include "net/sim/forge.h"
#include "test/sim/rules/forge_fixture.h"
#include "test/support/test.h"

#include <string.h>

enum { FRAME_NS = 16666667, PATIENCE_FRAMES = 2000 };

typedef struct rig {
    uint64_t now_ns;
    ash_link *network;
    ash_address address;
    ash_world *world;
    ash_server *server;
    ash_forge_link server_end;

    ash_world *replica;
    ash_client *client;
    ash_forge_link client_end;
    const ash_forge_view *view;
    ash_error client_error;
} rig;

static bool account_of(void *user, const ash_member *member, uint64_t *account) {
    (void)user;
    *account = 1;
    return strcmp(member->name, "customer") == 0;
}

static uint64_t seconds(void *user) {
    return ((const rig *)user)->now_ns / 1000000000;
}

static void connect_as(rig *self, const char *name) {
    const ash_protocol protocol = {.adapters = {ash_forge_adapter(&self->client_end)}};
    ash_client_desc desc = {.server = self->address};
    assert_ok(ash_link_open(self->network, &desc.transport, NULL, NULL));

    self->replica = ash_world_create(&(ash_world_desc){.replica = true}, NULL);
    self->client = ash_client_create(&desc, NULL);
    assert_ok(ash_client_join(self->client, self->replica,
                              &(ash_join_desc){.name = name, .protocol = &protocol}, NULL));
}

static void disconnect(rig *self) {
    ash_client_destroy(self->client);
    ash_world_destroy(self->replica);
}

static void open_rig(rig *self, void **state, const char *name) {
    const ash_link_desc faults = {
        .loss = 0.1F, .duplication = 0.1F, .reordering = 0.1F, .delay_ns = 100000000};
    *self = (rig){
        .network = ash_link_create(&faults, NULL),
        .world = ash_world_create(NULL, NULL),
        .server_end = {((forge_fixture *)*state)->forge, account_of, seconds, .user = self},
    };

    const ash_protocol protocol = {.adapters = {ash_forge_adapter(&self->server_end)}};
    ash_server_desc desc = {.protocol = &protocol};
    assert_ok(ash_link_open(self->network, &desc.transport, &self->address, NULL));
    self->server = ash_server_create(self->world, &desc, NULL);

    self->client_end.client = ash_forge_client_create(
        &(ash_forge_client_desc){.send = ash_forge_link_sink(&self->client_end)}, NULL);
    self->view = ash_forge_client_view(self->client_end.client);
    connect_as(self, name);
}

static void close_rig(rig *self) {
    disconnect(self);
    ash_forge_client_destroy(self->client_end.client);
    ash_server_destroy(self->server);
    ash_world_destroy(self->world);
    ash_link_destroy(self->network);
}

/* Returns false once the client has been dropped. */
static bool run_frame(rig *self) {
    self->now_ns += FRAME_NS;
    assert_true(self->now_ns < (uint64_t)PATIENCE_FRAMES * FRAME_NS);

    assert_ok(ash_server_poll(self->server, self->now_ns, NULL));
    while (ash_server_due(self->server)) {
        assert_ok(ash_server_step(self->server, NULL));
    }

    if (ash_client_poll(self->client, self->now_ns, &self->client_error) != ASH_OK) {
        return false;
    }
    if (ash_client_info_of(self->client)->stage == ASH_CLIENT_PLAYING) {
        assert_ok(ash_forge_client_refresh(self->client_end.client, NULL));
    }
    return true;
}

static void settle(rig *self) {
    while (!self->view->recipes || !self->view->inventory || self->view->ordering) {
        assert_true(run_frame(self));
    }
}

static void order_a_wheel(rig *self) {
    assert_ok(ash_forge_client_choose(self->client_end.client, "wheel", 1, NULL));
    assert_ok(ash_forge_client_order(self->client_end.client, ASH_FORGE, NULL));
}

static void each_order_is_applied_once_despite_loss_and_repeats(void **state) {
    rig self;
    open_rig(&self, state, "customer");
    settle(&self);

    for (uint64_t wheels = 1; wheels <= 10; wheels++) {
        order_a_wheel(&self);
        settle(&self);
        assert_int_equal(ash_inventory_count(self.view->inventory, "wheel"), wheels);
    }

    assert_int_equal(count_at(self.server_end.forge, 0, "scrap"), 0);
    close_rig(&self);
}

static void an_order_cut_off_from_its_reply_is_settled_on_the_next_connection(void **state) {
    rig self;
    open_rig(&self, state, "customer");
    settle(&self);

    order_a_wheel(&self);
    while (count_at(self.server_end.forge, 0, "wheel") == 0) {
        assert_true(run_frame(&self));
    }
    assert_true(self.view->ordering);
    disconnect(&self);
    assert_null(self.client_end.channel);

    connect_as(&self, "customer");
    settle(&self);

    assert_ok(self.view->result.status);
    assert_int_equal(count_at(self.server_end.forge, 0, "wheel"), 1);
    close_rig(&self);
}

static void a_client_with_no_account_is_told_so(void **state) {
    rig self;
    open_rig(&self, state, "stranger");

    while (run_frame(&self)) {
        assert_null(self.view->inventory);
    }

    assert_contains(self.client_error.message, "has no account at the forge");
    close_rig(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        forge_test(each_order_is_applied_once_despite_loss_and_repeats),
        forge_test(an_order_cut_off_from_its_reply_is_settled_on_the_next_connection),
        forge_test(a_client_with_no_account_is_told_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
