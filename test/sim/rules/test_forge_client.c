/* test_forge_client.c: the client's cache and baskets, over a link that the test works by hand. */
#include "test/sim/rules/forge_fixture.h"
#include "test/support/test.h"

typedef struct shop {
    ash_forge *forge;
    ash_forge_client *client;
    const ash_forge_view *view;
    ash_bytes request; /* At most one of each is on its way. */
    ash_bytes reply;
} shop;

static ash_status answer(shop *self) {
    const ash_status status =
        ash_forge_answer(self->forge, 1, 0, self->request.data, self->request.size,
                         ash_bytes_sink(&self->reply), NULL);
    self->request.size = 0;
    return status;
}

static ash_status hear(shop *self) {
    const ash_status status =
        ash_forge_client_receive(self->client, self->reply.data, self->reply.size, NULL);
    self->reply.size = 0;
    return status;
}

static void exchange(shop *self) {
    assert_ok(answer(self));
    assert_ok(hear(self));
}

static void refresh(shop *self) {
    assert_ok(ash_forge_client_refresh(self->client, NULL));
    exchange(self);
}

static void open_shop(shop *self, void **state) {
    *self = (shop){.forge = ((forge_fixture *)*state)->forge};
    self->client = ash_forge_client_create(
        &(ash_forge_client_desc){.send = ash_bytes_sink(&self->request)}, NULL);
    self->view = ash_forge_client_view(self->client);
    refresh(self);
}

static void close_shop(shop *self) {
    ash_forge_client_destroy(self->client);
    ash_bytes_release(&self->request);
    ash_bytes_release(&self->reply);
}

static void order(shop *self, const char *recipe, uint32_t count) {
    assert_ok(ash_forge_client_choose(self->client, recipe, count, NULL));
    assert_ok(ash_forge_client_order(self->client, ASH_FORGE, NULL));
}

static uint64_t cached(const shop *self, const char *item) {
    assert_non_null(self->view->inventory);
    return ash_inventory_count(self->view->inventory, item);
}

static void the_cache_is_used_until_it_is_marked_dirty(void **state) {
    shop self;
    open_shop(&self, state);
    assert_ok(ash_forge_grant(self.forge, 1, "scrap", 5, NULL));

    assert_ok(ash_forge_client_refresh(self.client, NULL));
    assert_int_equal(self.request.size, 0);
    assert_int_equal(cached(&self, "scrap"), 100);

    ash_forge_client_mark_dirty(self.client, ASH_DIRTY_INVENTORY);
    assert_null(self.view->inventory);
    assert_int_equal(self.view->recipes->count, 4);
    assert_int_equal(ash_forge_client_check(self.client, ASH_FORGE, NULL), ASH_INVALID);

    assert_ok(ash_forge_client_refresh(self.client, NULL));
    refresh(&self);
    assert_int_equal(cached(&self, "scrap"), 105);
    close_shop(&self);
}

static void an_answer_from_before_the_last_mark_leaves_the_cache_dirty(void **state) {
    shop self;
    open_shop(&self, state);
    ash_forge_client_mark_dirty(self.client, ASH_DIRTY_INVENTORY | ASH_DIRTY_RECIPES);
    assert_ok(ash_forge_client_refresh(self.client, NULL));
    assert_ok(answer(&self));

    assert_ok(ash_forge_grant(self.forge, 1, "scrap", 5, NULL));
    ash_forge_client_mark_dirty(self.client, ASH_DIRTY_INVENTORY);
    assert_ok(hear(&self));

    assert_null(self.view->inventory);
    assert_non_null(self.view->recipes);
    refresh(&self);
    assert_int_equal(cached(&self, "scrap"), 105);
    close_shop(&self);
}

static void each_station_has_its_own_basket(void **state) {
    shop self;
    open_shop(&self, state);
    assert_ok(ash_forge_client_choose(self.client, "gun", 1, NULL));
    assert_ok(ash_forge_client_choose(self.client, "wheel", 9, NULL));
    assert_ok(ash_forge_client_choose(self.client, "gun", 0, NULL));
    order(&self, "wheel", 3);

    assert_ok(ash_forge_client_choose(self.client, "melt", 2, NULL));
    assert_int_equal(ash_forge_client_choose(self.client, "wheel", 0, NULL), ASH_INVALID);
    assert_int_equal(ash_forge_client_order(self.client, ASH_ATOMISER, NULL), ASH_INVALID);
    exchange(&self);

    assert_ok(self.view->result.status);
    assert_int_equal(cached(&self, "wheel"), 3);
    assert_string_equal(self.view->baskets[ASH_FORGE].lines[0].recipe, "");

    assert_ok(ash_forge_client_order(self.client, ASH_ATOMISER, NULL));
    exchange(&self);
    assert_int_equal(cached(&self, "scrap"), 82);
    close_shop(&self);
}

static void an_order_that_fails_the_check_is_not_sent(void **state) {
    shop self;
    ash_error err;
    open_shop(&self, state);

    assert_int_equal(ash_forge_client_choose(self.client, "whel", 1, NULL), ASH_NOT_FOUND);
    assert_ok(ash_forge_client_choose(self.client, "wheel", 11, NULL));
    assert_int_equal(ash_forge_client_order(self.client, ASH_FORGE, &err), ASH_INVALID);

    assert_contains(err.message, "too little \"scrap\"");
    assert_int_equal(self.request.size, 0);
    assert_int_equal(cached(&self, "scrap"), 100);
    close_shop(&self);
}

static void the_authority_refuses_what_an_old_cache_allowed(void **state) {
    shop self;
    open_shop(&self, state);
    assert_ok(ash_forge_order(self.forge, 1, 0, &(ash_order){1, ASH_FORGE, {{"wheel", 8}}}, NULL));

    order(&self, "wheel", 5);
    exchange(&self);

    assert_int_equal(self.view->result.status, ASH_STALE);
    assert_int_equal(self.view->baskets[ASH_FORGE].lines[0].count, 5);
    assert_int_equal(cached(&self, "scrap"), 20);

    order(&self, "wheel", 2);
    exchange(&self);
    assert_int_equal(cached(&self, "wheel"), 10);
    close_shop(&self);
}

static void an_order_whose_reply_was_lost_goes_again_and_buys_once(void **state) {
    shop self;
    open_shop(&self, state);
    assert_ok(ash_forge_grant(self.forge, 1, "wheel", 2, NULL));
    ash_forge_client_mark_dirty(self.client, ASH_DIRTY_INVENTORY);
    refresh(&self);

    order(&self, "gun", 1);
    assert_ok(answer(&self));
    self.reply.size = 0;
    ash_forge_client_mark_dirty(self.client, ASH_DIRTY_LINK);
    refresh(&self);

    assert_false(self.view->ordering);
    assert_ok(self.view->result.status);
    assert_int_equal(cached(&self, "scrap"), 80);
    assert_int_equal(self.view->inventory->craft_count, 1);
    close_shop(&self);
}

static void an_order_that_could_not_be_sent_is_not_waited_for(void **state) {
    shop self;
    open_shop(&self, state);
    assert_ok(ash_forge_client_choose(self.client, "wheel", 1, NULL));

    self.request.failed = true;
    assert_int_equal(ash_forge_client_order(self.client, ASH_FORGE, NULL), ASH_IO);

    assert_false(self.view->ordering);
    assert_null(ash_forge_client_create(NULL, NULL));
    close_shop(&self);
}

static void a_message_cut_anywhere_changes_nothing(void **state) {
    shop self;
    open_shop(&self, state);
    order(&self, "wheel", 1);

    for (size_t size = 0; size < self.request.size; size++) {
        assert_int_equal(ash_forge_answer(self.forge, 1, 0, self.request.data, size,
                                          ash_bytes_sink(&self.reply), NULL),
                         ASH_BAD_DATA);
    }
    assert_int_equal(count_at(self.forge, 0, "wheel"), 0);

    assert_ok(answer(&self));
    for (size_t size = 0; size < self.reply.size; size++) {
        assert_int_equal(ash_forge_client_receive(self.client, self.reply.data, size, NULL),
                         ASH_BAD_DATA);
    }
    assert_true(self.view->ordering);
    close_shop(&self);
}

static ash_status buy_a_wheel(shop *self) {
    ash_status status = ash_forge_client_refresh(self->client, NULL);
    status = status ? status : answer(self);
    status = status ? status : hear(self);
    status = status ? status : ash_forge_client_choose(self->client, "wheel", 1, NULL);
    status = status ? status : ash_forge_client_order(self->client, ASH_FORGE, NULL);
    status = status ? status : answer(self);
    return status ? status : hear(self);
}

static ash_status shop_with(ash_allocator allocator, void *fixture) {
    ash_forge_desc desc = {fixture_recipes(), fixture_ledger(fixture)};
    ash_error err = {0};
    shop self = {0};

    desc.recipes.allocator = allocator;
    self.forge = ash_forge_create(&desc, &err);
    self.client = ash_forge_client_create(
        &(ash_forge_client_desc){ash_bytes_sink(&self.request), allocator}, &err);
    const ash_status status = self.forge && self.client ? buy_a_wheel(&self) : err.status;

    ash_forge_destroy(self.forge);
    close_shop(&self);
    return status;
}

static void any_allocation_may_fail(void **state) {
    ash_forge *forge = ((forge_fixture *)*state)->forge;
    assert_ok(ash_forge_grant(forge, 1, "scrap", 900, NULL));

    fail_each_allocation(shop_with, *state);

    assert_int_equal(count_at(forge, 0, "scrap") + 10 * count_at(forge, 0, "wheel"), 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        forge_test(the_cache_is_used_until_it_is_marked_dirty),
        forge_test(an_answer_from_before_the_last_mark_leaves_the_cache_dirty),
        forge_test(each_station_has_its_own_basket),
        forge_test(an_order_that_fails_the_check_is_not_sent),
        forge_test(the_authority_refuses_what_an_old_cache_allowed),
        forge_test(an_order_whose_reply_was_lost_goes_again_and_buys_once),
        forge_test(an_order_that_could_not_be_sent_is_not_waited_for),
        forge_test(a_message_cut_anywhere_changes_nothing),
        forge_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
