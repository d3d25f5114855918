/* mission_files.c: serves a mission's files from memory. */
#include "test/sim/rules/mission_files.h"

#include "sim/rules/scene.h"

#include <stdio.h>

/* clang-format off */
static const char bar[] = "VOX \x96\0\0\0" "MAIN\0\0\0\0\x38\0\0\0"
    "SIZE\x0c\0\0\0\0\0\0\0" "\4\0\0\0\1\0\0\0\1\0\0\0"
    "XYZI\x14\0\0\0\0\0\0\0" "\4\0\0\0" "\0\0\0\1" "\1\0\0\1" "\2\0\0\1" "\3\0\0\1";
/* clang-format on */

static ash_status read_file(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const mission_files *files = user;
    const ash_sink sink = ash_bytes_sink(bytes);
    char text[8192];

    if (strcmp(path, "bar.vox") == 0) {
        return sink.put(sink.user, bar, sizeof bar - 1) ? ASH_OK : ash_no_memory(err);
    }
    if (strcmp(path, "tree.xml") == 0) {
        (void)snprintf(text, sizeof text,
                       "<root BTCPP_format='4'><BehaviorTree ID='T'>%s</BehaviorTree></root>",
                       files->tree ? files->tree : "<AlwaysSuccess/>");
    } else {
        const bool is_graph = strcmp(path, "script.json") == 0;
        swap_quotes(text, sizeof text,
                    is_graph ? files->graph : "{'items':['scrap','gem'],'recipes':[]}");
    }
    return sink.put(sink.user, text, strlen(text)) ? ASH_OK : ash_no_memory(err);
}

ash_status install_mission(ash_world *world, ash_error *err) {
    ASH_TRY(ash_mission_install(world, NULL, err));
    return install_scripts(world, err);
}

ash_status try_files(ash_world *world, const mission_files *files, ash_error *err) {
    char text[8192];
    char scene[8192];
    (void)snprintf(text, sizeof text,
                   "{%s'assets':{'bar':'bar.vox','tree':'tree.xml','script':'script.json',"
                   "'recipes':{'file':'forge.json','kind':'recipes'}},"
                   "'entities':[%s{'name':'script','components':{'ash_script':'script'}}]}",
                   files->sections ? files->sections : "", files->entities ? files->entities : "");

    mission_files copy = *files;
    const ash_scene_file file = {
        .source = {swap_quotes(scene, sizeof scene, text), strlen(text), .name = "scene.json"},
        .files = {read_file, &copy}};
    ASH_TRY(install_mission(world, err));
    if (!ash_scene_load(world, &file, err).bits) {
        return err->status;
    }

    ash_report report = {.file = "scene.json"};
    ash_mission_check(world, &report);
    return ash_report_status(&report, err);
}

ash_entity load_files(ash_world *world, const mission_files *files) {
    ash_error err;
    if (try_files(world, files, &err) != ASH_OK) {
        fail_msg("%s", err.message);
    }
    return named(world, "script");
}

ash_world *reload_mission(ash_world *world) {
    ash_bytes save = {0};
    ash_world *loaded = ash_world_create(NULL, NULL);

    assert_ok(ash_save(world, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, NULL));
    assert_ok(install_mission(loaded, NULL));
    assert_ok(ash_load(loaded, &(ash_load_desc){.data = save.data, .size = save.size}, NULL));
    ash_bytes_release(&save);
    return loaded;
}
