/* samples.c: small files for the tests of the readers. */
#include "test/sim/formats/samples.h"

#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ash_source text_source(const char *text) {
    return (ash_source){.data = text, .size = strlen(text), .name = "in"};
}

char *repeated(const char *before, const char *middle, size_t times, const char *after) {
    const size_t start = strlen(before);
    const size_t step = strlen(middle);
    char *text = malloc(start + step * times + strlen(after) + 1);
    if (!text) {
        abort();
    }

    memcpy(text, before, start + 1);
    for (size_t i = 0; i < times; i++) {
        memcpy(text + start + i * step, middle, step + 1);
    }
    memcpy(text + start + times * step, after, strlen(after) + 1);
    return text;
}

static ash_status read_sample(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    for (const sample_file *file = user; file->path; file++) {
        if (strcmp(file->path, path) == 0) {
            const size_t size = file->size > 0 ? file->size : strlen(file->data);
            return ash_bytes_sink(bytes).put(bytes, file->data, size) ? ASH_OK : ASH_NO_MEMORY;
        }
    }

    (void)snprintf(err->message, sizeof err->message, "%.200s: no such file", path);
    return ASH_NOT_FOUND;
}

ash_files sample_files(const sample_file *files) {
    return (ash_files){read_sample, (void *)files};
}

/* ---- .vox ---- */

enum { MAIN_END = 20 };

static void put(vox_writer *file, const void *data, size_t size) {
    assert_true(size <= sizeof file->data - file->size);
    if (size > 0) {
        memcpy(file->data + file->size, data, size);
    }
    file->size += size;
}

static void put_word(vox_writer *file, size_t value) {
    put(file, &(uint32_t){(uint32_t)value}, 4);
}

static size_t open_chunk(vox_writer *file, const char *id) {
    put(file, id, 4);
    put_word(file, 0);
    put_word(file, 0);
    return file->size;
}

static void close_chunk(vox_writer *file, size_t start) {
    memcpy(file->data + start - 8, &(uint32_t){(uint32_t)(file->size - start)}, 4);
    memcpy(file->data + MAIN_END - 4, &(uint32_t){(uint32_t)(file->size - MAIN_END)}, 4);
}

static size_t count_letter(const char *text, size_t length, char letter) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        count += text[i] == letter;
    }
    return count;
}

/* Returns where the next frame starts. */
static const char *put_dictionary(vox_writer *file, const char *text) {
    const size_t pairs = count_letter(text, strcspn(text, "|"), '=');
    put_word(file, pairs);

    for (size_t i = 0; i < 2 * pairs; i++) {
        const size_t length = strcspn(text, "=;|");
        put_word(file, length);
        put(file, text, length);
        text += length + (text[length] == '=' || text[length] == ';');
    }
    return text + (*text == '|');
}

static void put_frames(vox_writer *file, const uint32_t *models, const char *frames) {
    const size_t count = 1 + count_letter(frames, strlen(frames), '|');
    put_word(file, count);

    for (size_t i = 0; i < count; i++) {
        if (models) {
            put_word(file, models[i]);
        }
        frames = put_dictionary(file, frames);
    }
}

void vox_begin(vox_writer *file, uint32_t version) {
    file->size = 0;
    put(file, "VOX ", 4);
    put_word(file, version);
    (void)open_chunk(file, "MAIN");
}

void vox_chunk(vox_writer *file, const char *id, const void *content, size_t size) {
    const size_t start = open_chunk(file, id);
    put(file, content, size);
    close_chunk(file, start);
}

void vox_model(vox_writer *file, const uint32_t size[3], const uint8_t *voxels, uint32_t count) {
    vox_chunk(file, "SIZE", size, 3 * sizeof *size);

    const size_t start = open_chunk(file, "XYZI");
    put_word(file, count);
    put(file, voxels, (size_t)count * 4);
    close_chunk(file, start);
}

void vox_transform(vox_writer *file, uint32_t id, const char *dictionary, uint32_t child,
                   int32_t layer, const char *frames) {
    const size_t start = open_chunk(file, "nTRN");
    put_word(file, id);
    (void)put_dictionary(file, dictionary);
    put_word(file, child);
    put_word(file, UINT32_MAX);
    put_word(file, (uint32_t)layer);
    put_frames(file, NULL, frames);
    close_chunk(file, start);
}

void vox_group(vox_writer *file, uint32_t id, const uint32_t *children, uint32_t count) {
    const size_t start = open_chunk(file, "nGRP");
    put_word(file, id);
    (void)put_dictionary(file, "");
    put_word(file, count);
    put(file, children, count * sizeof *children);
    close_chunk(file, start);
}

void vox_shape(vox_writer *file, uint32_t id, const uint32_t *models, const char *frames) {
    const size_t start = open_chunk(file, "nSHP");
    put_word(file, id);
    (void)put_dictionary(file, "");
    put_frames(file, models, frames);
    close_chunk(file, start);
}

void vox_layer(vox_writer *file, uint32_t id, const char *dictionary) {
    const size_t start = open_chunk(file, "LAYR");
    put_word(file, id);
    (void)put_dictionary(file, dictionary);
    put_word(file, UINT32_MAX);
    close_chunk(file, start);
}

ash_source vox_source(const vox_writer *file) {
    return (ash_source){.data = file->data, .size = file->size, .name = "in.vox"};
}
