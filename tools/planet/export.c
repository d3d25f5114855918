/* export.c: `ashlar planet` writes a planet's surface as one closed Wavefront mesh. */
#include "sim/base/file.h"
#include "tools/planet/planet.h"

#include <stdlib.h>

ash_status globe_open(globe *self, ash_error *err) {
    self->threads = ash_threads_create(NULL, NULL);
    self->detail.workers = ash_threads_workers(self->threads);

    self->planet = ash_planet_create(&self->desc, err);
    self->patches = self->planet ? ash_patches_create(self->planet, &self->detail, err) : NULL;
    return self->patches ? ASH_OK : err->status;
}

void globe_close(globe *self) {
    ash_patches_destroy(self->patches);
    ash_planet_destroy(self->planet);
    ash_threads_destroy(self->threads);
}

typedef struct writer {
    ash_bytes text;
    uint32_t vertices;
    uint32_t triangles;
    uint32_t *shared; /* An open table of the numbers of the vertices on patches' edges. */
    ash_dvec3 *places;
    size_t slots;
} writer;

/* Returns the number of a vertex, from 1. Patches that meet agree on it to the bit. */
static uint32_t write_vertex(writer *self, const ash_planet_patch *patch, uint32_t index) {
    const ash_vec3 offset = patch->positions[index];
    const ash_vec3 normal = patch->normals[index];
    const ash_dvec3 at = {patch->origin.x + offset.x + 0.0, patch->origin.y + offset.y + 0.0,
                          patch->origin.z + offset.z + 0.0};

    if (index % ASH_PATCH_SIDE % (ASH_PATCH_SIDE - 1) == 0 ||
        index / ASH_PATCH_SIDE % (ASH_PATCH_SIDE - 1) == 0) {
        size_t slot = (size_t)(ash__hash_bytes(0, &at, sizeof at) % self->slots);

        for (; self->shared[slot]; slot = (slot + 1) % self->slots) {
            const ash_dvec3 other = self->places[slot];
            if (other.x == at.x && other.y == at.y && other.z == at.z) {
                return self->shared[slot];
            }
        }
        self->shared[slot] = self->vertices + 1;
        self->places[slot] = at;
    }

    ash__put_format(&self->text, "v %.11g %.11g %.11g\nvn %.5f %.5f %.5f\n", at.x, at.y, at.z,
                    normal.x, normal.y, normal.z);
    return ++self->vertices;
}

static void write_patch(writer *self, const ash_planet_patch *patch) {
    uint16_t indices[ASH_MAX_PATCH_INDICES];
    unsigned numbers[ASH_PATCH_VERTICES] = {0};
    const uint32_t count = ash_patch_indices(patch->stitch, indices);

    for (uint32_t i = 0; i < count; i++) {
        numbers[indices[i]] =
            numbers[indices[i]] ? numbers[indices[i]] : write_vertex(self, patch, indices[i]);
    }
    for (uint32_t i = 0; i + 2 < count; i += 3) {
        const unsigned a = numbers[indices[i]];
        const unsigned b = numbers[indices[i + 1]];
        const unsigned c = numbers[indices[i + 2]];
        ash__put_format(&self->text, "f %u//%u %u//%u %u//%u\n", a, a, b, b, c, c);
    }
    self->triangles += count / 3;
}

static ash_status write_mesh(const ash_planet_frame *frame, const char *path, ash_error *err) {
    writer self = {.slots = (size_t)frame->drawn_count * 4 * ASH_PATCH_SIDE};
    self.shared = ash_obtain(NULL, self.slots, sizeof *self.shared);
    self.places = ash_obtain(NULL, self.slots, sizeof *self.places);

    for (uint32_t i = 0; self.shared && self.places && i < frame->drawn_count; i++) {
        write_patch(&self, frame->drawn[i]);
    }

    const ash_status status = self.text.failed || self.text.size == 0
                                  ? ash_no_memory(err)
                                  : ash_file_replace(path, self.text.data, self.text.size, err);
    if (status == ASH_OK) {
        cli_note("wrote %s: %u patches, %u vertices, %u triangles", path,
                 (unsigned)frame->drawn_count, (unsigned)self.vertices, (unsigned)self.triangles);
    }

    ash_release(NULL, self.shared, self.slots, sizeof *self.shared);
    ash_release(NULL, self.places, self.slots, sizeof *self.places);
    ash_bytes_release(&self.text);
    return status;
}

static ash_status export_globe(globe *self, ash_dvec3 eye, const char *path, ash_error *err) {
    ash_planet_frame frame = {0};
    ASH_TRY(ash_file_check_writable(path, err));
    ASH_TRY(globe_open(self, err));

    do {
        ASH_TRY(ash_patches_update(self->patches, eye, &frame, err));
    } while (frame.built > 0 && !frame.is_settled);

    return frame.is_settled
               ? write_mesh(&frame, path, err)
               : ash_fail(err, ASH_LIMIT, "that eye needs over %u patches: give a larger --cell",
                          (unsigned)self->detail.max_patches);
}

static bool read_eye(const char *text, ash_dvec3 *eye) {
    double *const parts[] = {&eye->x, &eye->y, &eye->z};

    for (size_t i = 0; i < ASH_COUNT_OF(parts); i++) {
        char *end;
        *parts[i] = strtod(text, &end);
        if (end == text || !isfinite(*parts[i]) || *end != (i < 2 ? ',' : '\0')) {
            return false;
        }
        text = end + 1;
    }
    return true;
}

int planet_command(int argc, char **argv) {
    globe self = GLOBE_DEFAULTS;
    const char *eye_text = NULL;
    const char *path = NULL;
    const cli_option options[] = {
        GLOBE_OPTIONS(&self),
        {"--eye", "X,Y,Z", "in metres from the centre (default: three radii along x)",
         .text = &eye_text},
        {"--obj", "FILE", "where to write the mesh", .text = &path},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv, "Writes a whole planet's mesh, as detailed as one eye needs.",
                   options, &status)) {
        return status;
    }

    ash_dvec3 eye = {3 * self.desc.radius, 0, 0};
    if (!path) {
        return cli_usage("planet", "it needs --obj FILE");
    }
    if (eye_text && !read_eye(eye_text, &eye)) {
        return cli_usage("planet", "--eye takes three numbers, as in 0,0,6380000, not \"%.80s\"",
                         eye_text);
    }

    ash_error err;
    self.detail.budget = self.detail.max_patches = 8192;
    status = export_globe(&self, eye, path, &err) == ASH_OK ? CLI_DONE : cli_fail(&err);
    globe_close(&self);
    return status;
}
