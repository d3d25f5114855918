/* test_memory.c: a match with the adapters for machines, with each allocation refused in turn. */
#include "net/sim/distance.h"
#include "net/sim/drivers.h"
#include "net/sim/machines.h"
#include "net/sim/players.h"
#include "sim/rules/drivers.h"
#include "test/net/lan.h"
#include "test/sim/machines/rig.h"

static ash_status open_world(frail_match *self, uint32_t side, ash_allocator allocator) {
    const ash_world_desc desc = {.replica = side == 1, .allocator = allocator};
    ash_world *world = self->worlds[side] = ash_world_create(&desc, &self->err);
    if (!world) {
        return self->err.status;
    }

    ASH_TRY(ash_players_install(world, NULL, &self->err));
    ASH_TRY(ash_machines_install(world, NULL, &self->err));
    ASH_TRY(ash_register(world, ASH_ID(ash_driver_model), &self->err));
    return ash_add(world, ASH_WORLD, ash_player_team);
}

static ash_status open_ends(frail_match *self, const ash_bytes *model, ash_allocator allocator) {
    const ash_protocol protocol = {.adapters = {ash_players_adapter(NULL), ash_machines_adapter(),
                                                ash_drivers_adapter(NULL),
                                                ash_distance_adapter(50)}};
    const ash_server_desc server = {.protocol = &protocol, .briefing = "map", .briefing_size = 3};
    const ash_client_desc client = {.allocator = allocator, .timeout_ns = 400 * MILLISECOND};
    ASH_TRY(frail_match_open(self, server, client));

    const ash_join_desc join = {
        .protocol = &protocol, .upload = model->data, .upload_size = model->size};
    return ash_client_join(self->client, self->worlds[1], &join, &self->err);
}

static ash_status spawn_the_upload(frail_match *self) {
    const ash_seat_info *seat = ash_server_seat(self->server, 0);
    if (!seat) {
        return ASH_OK; /* The client is about to time out. */
    }

    const ash_machine_desc desc = {.blueprint = seat->member.upload, .player = seat->member.player};
    return ash_pool_take(self->worlds[0], &desc, &self->err).bits ? ASH_OK : self->err.status;
}

static ash_status play(frail_match *self, const ash_bytes *model, ash_allocator allocator) {
    ASH_TRY(open_world(self, 0, allocator));
    ASH_TRY(open_world(self, 1, allocator));
    ASH_TRY(open_ends(self, model, allocator));

    for (uint64_t frame = 1; frame < 50; frame++) {
        ASH_TRY(ash_server_poll(self->server, frame * FRAME_NS, &self->err));
        while (ash_server_due(self->server)) {
            ASH_TRY(ash_server_step(self->server, &self->err));
        }

        ASH_TRY(ash_client_poll(self->client, frame * FRAME_NS, &self->err));
        while (ash_client_due(self->client)) {
            ASH_TRY(ash_client_step(self->client, &self->err));
        }
        if (frame == 20) {
            ASH_TRY(spawn_the_upload(self));
        }
    }

    assert_int_equal(ash_client_hash(self->client), ash_server_hash(self->server, ASH_WHOLE_VIEW));
    return ASH_OK;
}

static ash_status attempt(ash_allocator allocator, void *model) {
    frail_match self = {.link = ash_link_create(NULL, NULL)};
    return frail_match_end(&self, play(&self, model, allocator));
}

static void each_failed_allocation_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    const rig_model car = rig_car();
    ash_bytes model = rig_vox(&car);

    fail_each_allocation(attempt, &model);
    ash_bytes_release(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
