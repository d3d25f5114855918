/* flight.c: `ashlar view planet` serves the page in page/, with the same guards as the viewer.
 *
 * The page posts doubles: the eye's x, y and z, and then the sorted ids of the patches that it has.
 * The reply starts with four doubles: the planet's radius, the surface's radius under the eye,
 * whether the detail has settled, and the number of patches. Each patch follows as its id, level,
 * stitch, origin and bound, and then its vertices as floats if the page does not have them yet. */
#include "net/http/http.h"
#include "tools/planet/planet.h"

#include <stdio.h>

extern const ash_page_file planet_page[];

static double double_at(ash__slice body, size_t index) {
    double value;
    memcpy(&value, body.data + index * sizeof value, sizeof value);
    return value;
}

static bool is_held(ash__slice body, double id) {
    size_t low = 3;
    for (size_t high = body.size / sizeof id; low < high;) {
        const size_t middle = (low + high) / 2;
        const double held = double_at(body, middle);
        if (held == id) {
            return true;
        }

        if (held < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return false;
}

static bool put_frame(globe *self, ash__slice body, ash_bytes *out) {
    const ash_dvec3 eye = {double_at(body, 0), double_at(body, 1), double_at(body, 2)};
    ash_planet_frame frame;
    if (ash_patches_update(self->patches, eye, &frame, NULL) != ASH_OK) {
        return false;
    }

    const double radius = self->desc.radius;
    const double head[] = {radius, radius + ash_planet_height(self->planet, eye, NULL),
                           frame.is_settled, frame.drawn_count};
    ash__put(out, head, sizeof head);

    for (uint32_t i = 0; i < frame.drawn_count; i++) {
        const ash_planet_patch *patch = frame.drawn[i];
        const double facts[] = {(double)patch->id, patch->level,    patch->stitch, patch->origin.x,
                                patch->origin.y,   patch->origin.z, patch->bound};
        ash__put(out, facts, sizeof facts);

        if (!is_held(body, facts[0])) {
            ash__put(out, patch->positions, sizeof patch->positions);
            ash__put(out, patch->normals, sizeof patch->normals);
        }
    }
    return true;
}

/* Writes the radius and the relief, from which the page places its first eye, and then each list of
 * indices as its count followed by room for the longest list. */
static void put_setup(const globe *self, ash_bytes *out) {
    const ash_planet_desc *settings = ash_planet_settings(self->planet);
    const double sizes[] = {settings->radius, settings->relief};
    ash__put(out, sizes, sizeof sizes);

    for (uint32_t stitch = 0; stitch < ASH_PATCH_STITCHES; stitch++) {
        uint16_t indices[ASH_MAX_PATCH_INDICES] = {0};
        ash__put_u16(out, (uint16_t)ash_patch_indices(stitch, indices));
        ash__put(out, indices, sizeof indices);
    }
}

static int answer(void *user, const ash__http_request *request, ash_bytes *out) {
    if (!request->is_api) {
        return ash__http_respond_file(out, planet_page, request->path);
    }

    ash_bytes body = {0};
    int status = ASH__HTTP_OK;
    if (ash__slice_is(request->path, "setup")) {
        put_setup(user, &body);
    } else if (request->body.size < 3 * sizeof(double) || !put_frame(user, request->body, &body)) {
        status = ASH__HTTP_BAD_REQUEST;
    }

    if (status == ASH__HTTP_OK) {
        out->failed |= body.failed;
        ash__http_respond(out, status, "application/octet-stream", body.data, body.size);
    }
    ash_bytes_release(&body);
    return status;
}

static ash_status serve(globe *self, ash__http_server *server, uint16_t port, ash_error *err) {
    ASH_TRY(globe_open(self, err));
    ASH_TRY(ash__http_server_open(server, &(ash__http_desc){.port = port, .slots = 16}, err));

    cli_catch_interrupts();
    printf("http://127.0.0.1:%u/#token=%s\n", server->guard.port, server->guard.token);
    (void)fflush(stdout);
    cli_note("Open that address in a browser. Ctrl-C stops.");

    while (!cli_interrupted()) {
        ash__http_server_poll(server, answer, self);
        cli_sleep(2 * CLI_MILLISECOND);
    }
    return ASH_OK;
}

int view_planet_command(int argc, char **argv) {
    globe self = GLOBE_DEFAULTS;
    uint32_t port = 0;
    const cli_option options[] = {
        {"planet", .text = &(const char *){NULL}, .help = "this very word"},
        GLOBE_OPTIONS(&self),
        {"--port", "N", "listen on 127.0.0.1:N (default: any free port)", .u32 = &port,
         .most = UINT16_MAX},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv, "Flies from orbit to the ground of a planet, in a browser.", options,
                   &status)) {
        return status;
    }

    ash_error err;
    ash__http_server server = {0};
    self.detail.budget = 48;
    status = serve(&self, &server, (uint16_t)port, &err) == ASH_OK ? CLI_DONE : cli_fail(&err);

    ash__http_server_close(&server);
    globe_close(&self);
    return status;
}
