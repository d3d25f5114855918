/* fuzz_recording.c: a recording is refused, or plays and seeks without harm. */
#include "test/fuzz/ecs_fuzzing.h"

enum { MOST_STEPS = 32 };

/* Repairs the checks of each record that fits, and of the save in each frame. */
static void seal_recording(unsigned char *data, size_t size) {
    const size_t frame = ASH__RECORD_HEAD_SIZE + sizeof(uint64_t);

    for (size_t at = ASH__MAGIC_SIZE + sizeof(uint32_t); at + frame <= size;) {
        unsigned char *head = data + at;
        unsigned char *content = head + ASH__RECORD_HEAD_SIZE;
        uint64_t length;
        memcpy(&length, head + 1, sizeof length);

        const uint32_t check = (uint32_t)ash__hash_bytes(0, head, 1 + sizeof length);
        memcpy(content - sizeof check, &check, sizeof check);
        if (length > size - at - frame) {
            return;
        }

        if ((*head == ASH__KEY_FRAME || *head == ASH__DIRECT_FRAME) && length > sizeof(uint64_t)) {
            seal_save(content + sizeof(uint64_t), (size_t)length - sizeof(uint64_t));
        }
        const uint64_t checksum = ash__hash_bytes(0, content, (size_t)length);
        memcpy(content + length, &checksum, sizeof checksum);
        at += frame + (size_t)length;
    }
}

static void play(ash_world *world, ash_replay *replay, const ash_save_info *info) {
    /* A desync still moves the world on, so carry on through it. */
    for (int step = 0; step < MOST_STEPS; step++) {
        uint64_t hash;
        (void)ash_replay_hash(replay, ash_tick(world), &hash);
        (void)ash_replay_step(replay, NULL);
    }

    (void)ash_replay_seek(replay, info->tick, NULL);
    if (ash_replay_seek(replay, info->end_tick, NULL) == ASH_OK) {
        exercise(world);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *recording = copy_of(data, size);
    seal_recording(recording, size);

    const ash_load_desc file = {.data = recording, .size = size, .on_skip = ignore_skip};
    ash_save_info info;
    const ash_status inspected = ash_save_info_read(&file, &info, NULL);

    ash_world *world = installed_world();
    ash_replay *replay = ash_replay_create(world, &file, NULL);
    if (replay) {
        require(inspected == ASH_OK);
        play(world, replay, &info);
    }

    ash_replay_destroy(replay);
    ash_world_destroy(world);
    free(recording);
    return 0;
}
