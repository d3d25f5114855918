/* ecs_fuzzing.h: what the targets for saves and recordings share. */
#ifndef TEST_FUZZ_ECS_FUZZING_H
#define TEST_FUZZ_ECS_FUZZING_H

#include "ecs/format.h"

/* A target is built from one source file. */
#include "test/ecs/harbour.c" /* NOLINT(bugprone-suspicious-include) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static inline unsigned char *copy_of(const uint8_t *data, size_t size) {
    unsigned char *copy = malloc(size + !size);
    require(copy != NULL);
    return memcpy(copy, data, size);
}

/* Gives a save the right size and checksum, so that the fuzzer reaches what lies behind them. */
static inline void seal_save(unsigned char *save, size_t size) {
    const size_t size_at = ASH__MAGIC_SIZE + sizeof(uint32_t);
    const uint64_t stated = size;

    if (size >= size_at + 2 * sizeof stated) {
        memcpy(save + size_at, &stated, sizeof stated);
        const uint64_t checksum = ash__hash_bytes(0, save, size - sizeof checksum);
        memcpy(save + size - sizeof checksum, &checksum, sizeof checksum);
    }
}

static inline void ignore_skip(void *user, const char *message) {
    (void)user;
    (void)message;
}

/* The seeds named "renamed" hold this as Bunting, with its constants in another order. */
typedef enum Hue { RED, GREEN, BLUE } Hue;
ASH_ENUM(Hue, RED, GREEN, BLUE);
ASH_STRUCT(Flag, (Hue, hues, 3), (int32_t, height));
ASH_DEFINE_RENAMED(Flag, "Bunting", 0, NULL);

static inline ash_world *installed_world(void) {
    ash_world *world = ash_world_create(NULL, NULL);
    require(world && harbour_install(world) == ASH_OK);
    require(ash_register(world, ASH_ID(Flag), NULL) == ASH_OK);
    return world;
}

/* Whatever state was accepted must roll back, step, despawn, and survive another save. */
static inline void exercise(ash_world *world) {
    const uint64_t tick = ash_tick(world);
    const uint64_t hash = ash_hash(world);
    require(ash_checkpoint(world, NULL) == ASH_OK);
    (void)harbour_play(world, 2);
    require(ash_restore(world, tick, NULL, NULL) == ASH_OK && ash_hash(world) == hash);

    const ash_query all = ash_query_create(
        world, &(ash_query_desc){.include_inactive = true, .include_parked = true}, NULL);
    ash_defer(world);
    for (ash_iter it = ash_iterate(world, all); ash_next(&it);) {
        require(ash_despawn(world, it.entities[0]) == ASH_OK);
    }
    require(ash_flush(world, NULL) == ASH_OK);

    ash_bytes bytes = {.data = NULL};
    require(ash_dump_json(world, ash_bytes_sink(&bytes), NULL) == ASH_OK);
    bytes.size = 0;
    require(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes)}, NULL) == ASH_OK);

    ash_world *second = installed_world();
    require(ash_load(second, &(ash_load_desc){.data = bytes.data, .size = bytes.size}, NULL) ==
            ASH_OK);
    require(ash_diff(world, second, NULL, NULL) == ASH_OK);
    ash_world_destroy(second);
    ash_bytes_release(&bytes);
}

#endif
