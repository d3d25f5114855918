/* page.h: writes the world as one web page, which holds Ashlar's viewer. */
#pragma once
#include "check.h"
#include "net/sim/views.h"
#include "sim/base/file.h"

static inline void write_page(ash_world *world, const char *path) {
    const ash_inspector_desc desc = {.page = ash_viewer_page, .title = "tanks", .offline = true};
    ash_inspector *inspector = ash_inspector_create(world, &desc, &error);
    CHECK(inspector);
    CHECK(ash_sim_views_add(world, inspector, &error) == ASH_OK);

    ash_file *file = ash_file_open(&(ash_file_desc){.path = path, .truncate = true}, &error);
    CHECK(file);
    const ash_export_desc page = {.sink = ash_file_sink(file)};
    CHECK(ash_inspector_export(inspector, &page, &error) == ASH_OK);
    CHECK(ash_file_close(file, &error) == ASH_OK);
    ash_inspector_destroy(inspector);
}
