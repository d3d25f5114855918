/* samples.h: small files for the tests of the readers, and of what is built on them. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include "sim/formats/source.h"

/* A source over a string, named "in". */
ash_source text_source(const char *text);

/* Returns `before`, then `middle` so many times, then `after`. Release it with free. */
char *repeated(const char *before, const char *middle, size_t times, const char *after);

/* Files in memory, ended by one with no path. A size of 0 means that `data` is a string. */
typedef struct sample_file {
    const char *path;
    const void *data;
    size_t size;
} sample_file;

ash_files sample_files(const sample_file *files);

/* A .vox file that is being written. Each call adds one chunk. */
typedef struct vox_writer {
    unsigned char data[1 << 17];
    size_t size;
} vox_writer;

void vox_begin(vox_writer *file, uint32_t version);
void vox_chunk(vox_writer *file, const char *id, const void *content, size_t size);
void vox_model(vox_writer *file, const uint32_t size[3], const uint8_t *voxels, uint32_t count);

/* A dictionary is written "key=value;key=value", and frames are dictionaries joined by '|'. */
void vox_transform(vox_writer *file, uint32_t id, const char *dictionary, uint32_t child,
                   int32_t layer, const char *frames);
void vox_group(vox_writer *file, uint32_t id, const uint32_t *children, uint32_t count);
void vox_shape(vox_writer *file, uint32_t id, const uint32_t *models, const char *frames);
void vox_layer(vox_writer *file, uint32_t id, const char *dictionary);

ash_source vox_source(const vox_writer *file);

#endif
