/* mission_files.c: serves a mission's files from memory. */
#include "test/sim/rules/mission_files.h"

#include "sim/machines/builder.h"
#include "sim/rules/scene.h"
#include "test/sim/ai/tanks.h"

#include <stdio.h>

/* clang-format off */
static const char bar[] = "VOX \x96\0\0\0" "MAIN\0\0\0\0\x38\0\0\0"
    "SIZE\x0c\0\0\0\0\0\0\0" "\4\0\0\0\1\0\0\0\1\0\0\0"
    "XYZI\x14\0\0\0\0\0\0\0" "\4\0\0\0" "\0\0\0\1" "\1\0\0\1" "\2\0\0\1" "\3\0\0\1";
/* clang-format on */

static ash_status write_tank(ash_bytes *bytes, ash_error *err) {
    ash_world *world = ash_world_create(NULL, NULL);
    assert_ok(ash_machines_install(world, NULL, NULL));
    const ash_status status = ash_blueprint_write(world, tank_blueprint(world), bytes, err);

    ash_world_destroy(world);
    return status;
}

static bool put_text(ash_sink sink, const char *text) {
    return sink.put(sink.user, text, strlen(text));
}

static bool put_layer(ash_sink sink, const char *name, const char *map, size_t width) {
    char text[100];
    (void)snprintf(text, sizeof text, "<layer name='%s' width='%zu' height='%zu'><data>", name,
                   width, strlen(map) / (width + 1));
    bool written = put_text(sink, text);

    for (; *map; map++) {
        const int height = *map >= '0' && *map <= '9' ? *map - '0' : 0;
        (void)snprintf(text, sizeof text, "<tile gid='%d'/>",
                       name[0] == 'w' ? *map == '#' : height);
        written = written && (*map == '\n' || put_text(sink, text));
    }
    return written && put_text(sink, "</data></layer>");
}

/* Its one object, "mark", is in the middle of cell (1, 1). */
static bool put_map(ash_sink sink, const char *map) {
    const size_t width = strcspn(map, "\n");
    char head[300];
    (void)snprintf(head, sizeof head,
                   "<map width='%zu' height='%zu' tilewidth='2' tileheight='2'><tileset "
                   "firstgid='1'/><objectgroup><object name='mark' type='spawn_point' x='3' "
                   "y='3'/></objectgroup>",
                   width, strlen(map) / (width + 1));

    return put_text(sink, head) && put_layer(sink, "walls", map, width) &&
           put_layer(sink, "hills", map, width) && put_text(sink, "</map>");
}

static ash_status read_file(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const mission_files *files = user;
    const ash_sink sink = ash_bytes_sink(bytes);
    char text[8192];

    if (strcmp(path, "bar.vox") == 0) {
        return sink.put(sink.user, bar, sizeof bar - 1) ? ASH_OK : ash_no_memory(err);
    }
    if (strcmp(path, "tank.vox") == 0) {
        return write_tank(bytes, err);
    }
    if (strcmp(path, "map.tmx") == 0) {
        return put_map(sink, files->map) ? ASH_OK : ash_no_memory(err);
    }
    if (strcmp(path, "tree.xml") == 0) {
        (void)snprintf(text, sizeof text,
                       "<root BTCPP_format='4'><BehaviorTree ID='T'>%s</BehaviorTree></root>",
                       files->tree ? files->tree : "<AlwaysSuccess/>");
    } else {
        const bool is_graph = strcmp(path, "script.json") == 0;
        swap_quotes(text, sizeof text,
                    is_graph ? (files->graph ? files->graph : GRAPH(""))
                             : "{'items':['scrap','gem'],'recipes':[]}");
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
    (void)snprintf(
        text, sizeof text,
        "{%s%s'assets':{'bar':'bar.vox','tank':'tank.vox','tree':'tree.xml','script':'script.json',"
        "'recipes':{'file':'forge.json','kind':'recipes'}},"
        "'entities':[%s{'name':'script','components':{'ash_script':'script'}}]}",
        files->map ? "'maps':[{'file':'map.tmx','cell_size':4,'level_height':1,"
                     "'navigation':'walls','heights':'hills'}],"
                   : "",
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

typedef struct player {
    ash_status (*play)(ash_world *world, ash_error *err);
} player;

static ash_status attempt(ash_allocator allocator, void *user) {
    ash_error err;
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &err);
    const ash_status status = world ? ((const player *)user)->play(world, &err) : err.status;

    ash_world_destroy(world);
    return status;
}

void fail_each_allocation_in(ash_status (*play)(ash_world *world, ash_error *err)) {
    fail_each_allocation(attempt, &(player){play});
}
