/* test_memory.c: every sample game, with each allocation of its set-up and its ticks refused in
 * turn.
 *
 * To start a match again for each would take minutes. So the match is played once, and forks at
 * every allocation: the child is refused, checks what comes of that, and exits. Of the thousands
 * that open a match it tries a spread, unless EVERY_ALLOCATION is set in the environment. */
#define _POSIX_C_SOURCE 200809L

#include "test/support/test.h"
#include "tools/games/game.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLAYED_TICKS = 400, OPENING_STRIDE = 23 };

typedef enum verdict { SOUND, WRONG_ERROR, STALE_HASH, WRONG_STATE, LEAK } verdict;

typedef struct trial {
    test_heap heap; /* `refused` says that this is a child. */
    size_t stride;  /* It forks at one allocation in so many, or at none if 0. */
    size_t children;
    const game *game;
} trial;

static void *obtain_or_fork(void *user, size_t size, size_t align) {
    static const char *const faults[] = {[WRONG_ERROR] = "the error is another",
                                         [STALE_HASH] = "the hash misses a change",
                                         [WRONG_STATE] = "the match goes otherwise",
                                         [LEAK] = "memory leaks"};
    trial *self = user;

    if (self->stride > 0 && self->heap.calls % self->stride == 0 && !self->heap.refused) {
        const pid_t child = fork();
        int status = 0;
        if (child == 0) {
            (void)signal(SIGSEGV, SIG_DFL); /* cmocka would catch it, and test on. */
            self->heap.fail_at = self->heap.calls + 1;
        } else if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
            const bool told = WIFEXITED(status) && WEXITSTATUS(status) <= LEAK && child > 0;
            fail_msg("%s, allocation %zu: %s", self->game->name, self->heap.calls + 1,
                     told ? faults[WEXITSTATUS(status)] : "it crashes");
        }
        self->children++;
    }
    return test_allocator(&self->heap).obtain(&self->heap, size, align);
}

static void release(void *user, void *block, size_t size, size_t align) {
    trial *self = user;
    test_allocator(&self->heap).release(&self->heap, block, size, align);
}

static ash_status play_tick(const game *chosen, ash_world *world, ash_error *err) {
    const ash_status status = game_play_bots(chosen, world, err);
    return status == ASH_OK ? ash_step(world, err) : status;
}

/* Leaves the world in `*world` even after a failure, if it got so far. */
static ash_status open_match(const game *chosen, ash_allocator allocator, ash_world **world,
                             ash_error *err) {
    *world = game_create_world(chosen, &(ash_world_desc){.allocator = allocator}, err);

    ash_status status = *world ? game_start(chosen, *world, NULL, err) : err->status;
    status = status == ASH_OK ? game_join_bots(chosen, *world, 0, err) : status;
    return status == ASH_OK ? play_tick(chosen, *world, err) : status;
}

/* A refusal is either survived, with the true result, or told, with a world that is still valid. */
static verdict judge(ash_world *world, ash_status status, const ash_error *err, uint64_t truth) {
    if (status == ASH_OK) {
        return ash_hash(world) == truth ? SOUND : WRONG_STATE;
    }
    if (status != ASH_NO_MEMORY || !strstr(err->message, "memory")) {
        return WRONG_ERROR;
    }
    if (!world) {
        return SOUND;
    }

    const uint64_t hash = ash_hash(world);
    ash_go_cold(world);
    return ash_hash(world) == hash ? SOUND : STALE_HASH;
}

static void end_child(const trial *self, ash_world *world, verdict found) {
    ash_world_destroy(world);
    _exit((int)(found == SOUND && self->heap.live_bytes != 0 ? LEAK : found));
}

/* After a tick that failed, a restore must bring the match back on its course. */
static void try_tick(trial *self, ash_world *world, uint64_t truth) {
    const uint64_t tick = ash_tick(world);
    ash_error err = {0};

    self->stride = 0;
    assert_ok(ash_checkpoint(world, NULL));
    self->stride = 1;

    ash_status status = play_tick(self->game, world, &err);
    if (!self->heap.refused) {
        assert_ok(status);
        return;
    }

    verdict found = judge(world, status, &err, truth);
    if (found == SOUND && status != ASH_OK) {
        status = ash_restore(world, tick, NULL, &err);
        status = status == ASH_OK ? play_tick(self->game, world, &err) : status;
        found = status == ASH_OK && ash_hash(world) == truth ? SOUND : WRONG_STATE;
    }
    end_child(self, world, found);
}

static void try_game(const game *chosen) {
    uint64_t truths[PLAYED_TICKS];
    ash_error err = {0};
    ash_world *world;

    assert_ok(open_match(chosen, (ash_allocator){0}, &world, &err));
    for (uint32_t i = 0; i < PLAYED_TICKS; i++) {
        truths[i] = ash_hash(world);
        assert_ok(play_tick(chosen, world, NULL));
    }
    ash_world_destroy(world);

    trial self = {.stride = getenv("EVERY_ALLOCATION") ? 1 : OPENING_STRIDE, .game = chosen};
    const ash_status status =
        open_match(chosen, (ash_allocator){obtain_or_fork, release, &self}, &world, &err);
    if (self.heap.refused) {
        end_child(&self, world, judge(world, status, &err, truths[0]));
    }
    assert_ok(status);

    const size_t opening = self.children;
    for (uint32_t i = 1; i < PLAYED_TICKS; i++) {
        try_tick(&self, world, truths[i]);
    }

    ash_world_destroy(world);
    assert_true(opening > 0 && self.children > opening);
    assert_int_equal(self.heap.live_bytes, 0);
}

static void any_allocation_of_any_game_may_fail(void **state) {
    (void)state;
    for (uint32_t i = 0; game_at(i); i++) {
        try_game(game_at(i));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_of_any_game_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
