/* fuzz_recording.c: a recording is refused, or plays and seeks without harm. */
#include "ecs/codec.h"
#include "test/fuzz/ecs_fuzzing.h"

enum { MOST_STEPS = 32 };

static void put_record(ash_bytes *out, uint8_t kind, const unsigned char *content, size_t size) {
    const size_t head = out->size;
    ash__put_u8(out, kind);
    ash__put_u64(out, size);
    ash__put_u32(out, (uint32_t)ash__hash_bytes(0, out->data + head, out->size - head));
    ash__put(out, content, size);
    ash__put_u64(out, ash__hash_bytes(0, content, size));
}

/* One changed byte of code changes all that follows it. So that the fuzzer reaches the pages,
 * assets and patches themselves, the kinds 'p', 'a' and 'c' stand for 'P', 'A' and 'C' that are yet
 * to be compressed. A patch's hash never is. */
static void seal_record(ash_bytes *out, uint8_t kind, unsigned char *content, size_t size,
                        bool holds_saves) {
    if (kind == 'p' || kind == 'a' || kind == 'c') {
        const size_t plain = kind == 'c' ? ASH_MIN(size, sizeof(uint64_t)) : 0;
        ash_bytes code = {.data = NULL};
        ash__put(&code, content, plain);
        ash__compress(&code, content + plain, size - plain);
        put_record(out, (uint8_t)(kind - 'a' + 'A'), code.data, code.size);
        ash_bytes_release(&code);
        return;
    }

    if (holds_saves && (kind == ASH__KEY_FRAME || kind == ASH__DIRECT_FRAME) &&
        size > sizeof(uint64_t)) {
        seal_save(content + sizeof(uint64_t), size - sizeof(uint64_t));
    }
    put_record(out, kind, content, size);
}

/* Repairs the checks of each record that fits, and in version 1 of the save in each frame. */
static ash_bytes sealed_recording(const uint8_t *data, size_t size) {
    const size_t overhead = ASH__RECORD_HEAD_SIZE + sizeof(uint64_t);
    size_t at = ASH_MIN(size, ASH__MAGIC_SIZE + sizeof(uint32_t));
    unsigned char *copy = copy_of(data, size);
    ash_bytes out = {.data = NULL};
    ash__put(&out, copy, at);

    while (size - at >= overhead) {
        uint64_t length;
        memcpy(&length, copy + at + 1, sizeof length);
        if (length > size - at - overhead) {
            break;
        }

        seal_record(&out, copy[at], copy + at + ASH__RECORD_HEAD_SIZE, (size_t)length,
                    copy[ASH__MAGIC_SIZE] == 1);
        at += overhead + (size_t)length;
    }

    ash__put(&out, copy + at, size - at);
    free(copy);
    return out;
}

static bool read_part(void *user, uint64_t offset, void *data, size_t size) {
    const ash_bytes *recording = user;
    require(offset + size <= recording->size);
    memcpy(data, recording->data + offset, size);
    return true;
}

static void play(ash_world *world, ash_replay *replay, const ash_save_info *info) {
    /* A desync still moves the world on, so carry on through it. */
    for (int step = 0; step < MOST_STEPS; step++) {
        uint64_t hash;
        (void)ash_replay_hash(replay, ash_tick(world), &hash);
        (void)ash_replay_step(replay, NULL);
    }

    /* Whatever a patch left must pass the checks of a load. */
    ash_bytes save = {.data = NULL};
    if (ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL) == ASH_OK) {
        ash_world *second = installed_world();
        const ash_load_desc saved = {.data = save.data, .size = save.size, .on_skip = ignore_skip};
        require(ash_load(second, &saved, NULL) == ASH_OK);
        require(ash_diff(world, second, NULL, NULL) == ASH_OK);
        ash_world_destroy(second);
    }
    ash_bytes_release(&save);

    (void)ash_replay_seek(replay, info->tick, NULL);
    if (ash_replay_seek(replay, info->end_tick, NULL) == ASH_OK) {
        exercise(world);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_bytes recording = sealed_recording(data, size);

    /* It is inspected where it lies, and played a part at a time. */
    ash_load_desc file = {.data = recording.data, .size = recording.size, .on_skip = ignore_skip};
    ash_save_info info;
    const ash_status inspected = ash_save_info_read(&file, &info, NULL);
    file.source = (ash_byte_source){read_part, &recording, recording.size};

    ash_world *world = installed_world();
    ash_replay *replay = ash_replay_create(world, &file, NULL);
    if (replay) {
        require(inspected == ASH_OK);
        play(world, replay, &info);
    }

    ash_replay_destroy(replay);
    ash_world_destroy(world);
    ash_bytes_release(&recording);
    return 0;
}
