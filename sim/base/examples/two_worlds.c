/* two_worlds.c: a match at 60 Hz streams its squads' strength to a strategy layer at 10 Hz, which
 * has a thread of its own. Here both run as fast as they can. */
#include "sim/base/stream.h"
#include "sim/base/threads.h"

#include <stdio.h>

enum { SQUADS = 4, TICKS = 600 };

ASH_STRUCT(Squad, (uint32_t, number), (uint32_t, strength));
ASH_DEFINE(Squad, 0);

ASH_STRUCT(Front, (uint32_t, strengths, SQUADS));
ASH_DEFINE(Front, ASH_RESOURCE);

static void fight(ash_iter *it) {
    Squad *squads = ash_write(it, Squad);
    ASH_EACH(it, row) {
        squads[row].strength -= ash_tick(it->world) % (squads[row].number + 2) == 0;
    }
}

static void survey(ash_iter *it) {
    for (ash_stream_item item = {0}; ash_stream_next(it->world, ASH_ID(Squad), &item);) {
        const Squad *squad = item.value;
        if (squad) {
            ash_edit(it->world, ASH_WORLD, Front)->strengths[squad->number] = squad->strength;
        }
    }
}

typedef struct campaign {
    ash_world *match;
    ash_world *strategy;
    ash_stream *squads;
    ash_stream_reader reader;
} campaign;

static void run_world(void *context, uint32_t index) {
    campaign *self = context;

    for (uint32_t tick = 0; index == 0 && tick < TICKS; tick++) {
        (void)ash_step(self->match, NULL);
    }
    for (uint32_t tick = 0; index == 1 && tick < TICKS / 6; tick++) {
        (void)ash_stream_deliver(&self->reader, self->strategy, NULL);
        (void)ash_step(self->strategy, NULL);
    }
}

static ash_status set_up(campaign *self, ash_error *err) {
    const ash_system_desc fighting = {"fight", fight, .query.terms = {ASH_WRITE(Squad)}};
    ASH_TRY(ash_system_add(self->match, &fighting, err));
    ASH_TRY(ash_stream_watch(self->match, ASH_ID(Squad), err));
    for (uint32_t number = 0; number < SQUADS; number++) {
        (void)ash_spawn_with(self->match, ASH_VALUE(Squad, {number, 1000}));
    }

    ASH_TRY(ash_stream_accept(self->strategy, ASH_ID(Squad), err));
    ASH_TRY(ash_add(self->strategy, ASH_WORLD, Front));
    ASH_TRY(ash_system_add(self->strategy, &(ash_system_desc){"survey", survey, .immediate = true},
                           err));

    self->squads = ash_stream_create(self->match, &(ash_stream_desc){.type = ASH_ID(Squad)}, err);
    return self->squads ? ASH_OK : err->status;
}

int main(void) {
    ash_error err = {0};
    campaign self = {.match = ash_world_create(&(ash_world_desc){.tick_rate = 60}, &err),
                     .strategy = ash_world_create(&(ash_world_desc){.tick_rate = 10}, &err)};
    ash_threads *threads = ash_threads_create(&(ash_threads_desc){.count = 2}, &err);
    if (!self.match || !self.strategy || !threads || set_up(&self, &err) != ASH_OK) {
        puts(err.message);
        return 1;
    }

    const ash_workers workers = ash_threads_workers(threads);
    self.reader = ash_stream_open(self.squads, 0);
    workers.run(workers.user, run_world, &self, 2);

    /* Whichever thread ended first, one more tick hears the rest. */
    (void)ash_stream_deliver(&self.reader, self.strategy, NULL);
    (void)ash_step(self.strategy, NULL);
    const uint32_t strength = ash_resource(self.strategy, Front)->strengths[0];
    printf("the first squad is down to %u\n", (unsigned)strength);

    ash_stream_destroy(self.squads);
    ash_world_destroy(self.match);
    ash_world_destroy(self.strategy);
    ash_threads_destroy(threads);
    return strength == 1000 - TICKS / 2 ? 0 : 1;
}
