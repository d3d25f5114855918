/* marksman.c: follows each predicted ash_hit_event to its fate. */
#include "tools/games/marksman.h"

#include "sim/machines/machines.h"

static void note_hit(void *user, const ash_event *event) {
    marksman *self = user;
    const ash_hit_event *hit = event->value;

    /* The server has yet to reach a predicted event's tick, and never does if the match ends. */
    const bool is_ahead = event->tick >= self->info->server_tick;
    if (event->fate == ASH_RAISED) {
        const struct foreseen_hit foreseen = {event->id, hit->block};
        if (is_ahead && ash_has(self->world, hit->target, ash_machine)) {
            (void)ash_list_push(NULL, &self->waiting, foreseen);
        }
        return;
    }

    for (uint32_t i = 0; i < self->waiting.count; i++) {
        if (self->waiting.items[i].id == event->id) {
            const bool is_confirmed = event->fate == ASH_CONFIRMED;

            self->seen += is_confirmed || !is_ahead;
            self->confirmed += is_confirmed;
            self->on_the_block += is_confirmed && self->waiting.items[i].block == hit->block;
            self->waiting.items[i] = self->waiting.items[--self->waiting.count];
            return;
        }
    }
}

ash_status marksman_watch(marksman *self, ash_world *world, const ash_client *client,
                          ash_error *err) {
    const ash_subscription hits = {ASH_ID(ash_hit_event), note_hit, .user = self,
                                   .all_fates = true};

    *self = (marksman){.world = world, .info = ash_client_info_of(client)};
    return ash_subscribe(ash_world_bus(world), &hits) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

void marksman_release(marksman *self) {
    ash_list_release(NULL, &self->waiting);
}
