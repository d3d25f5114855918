/* fuzz_http.c: a connection's bytes, through the guards and into the inspector's views. It
 * calls the parser through the private header, since the only public way in is a socket. */
#include "net/inspect/inspect_private.h"

#include <stdlib.h>

typedef struct Name {
    char text[80];
    bool on;
    int8_t tiny;
    float position[2];
    uint64_t vast;
    ash_entity other;
} Name;
ASH_COMPONENT(Name, 0, ASH_FIELD(Name, text), ASH_FIELD(Name, on), ASH_FIELD(Name, tiny),
              ASH_FIELD(Name, position), ASH_FIELD(Name, vast), ASH_FIELD(Name, other));

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const ash_page_file page[] = {{"index.html", (const unsigned char *)"page", 4}, {0}};
    static const ash__http_guard guard = {80, .token = "0123456789abcdef0123456789abcdef"};

    ash_world *world = ash_world_create(NULL, NULL);
    ash_spawn_with(world, ASH_VALUE(Name, {.text = "gate"}));
    const ash_inspector_desc desc = {.page = page, .offline = true, .start_paused = true};
    ash_inspector *inspector = ash_inspector_create(world, &desc, NULL);

    ash_bytes out = {0};
    ash__http_request request;
    for (size_t at = 0; ash__http_read(&guard, data + at, size - at, &request) == ASH__HTTP_OK;) {
        if (request.size == 0 || request.size > size - at) {
            abort();
        }

        out.size = 0;
        (void)ash__inspector_answer(inspector, &request, &out);
        if (ash_inspector_poll(inspector) > 0 && ash_step(world, NULL) != ASH_OK) {
            abort();
        }
        at += request.size;
    }

    ash_bytes_release(&out);
    ash_inspector_destroy(inspector);
    ash_world_destroy(world);
    return 0;
}
