/* host.c: hot reload. For each line of its input it loads that build of the game, and runs a tick.
 *
 * A world points into every library whose components it has met, so those stay loaded until the
 * world is destroyed. */
#include "game.h"

#include "ecs/module.h"

#include <dlfcn.h>
#include <stdio.h>

typedef struct session {
    ash_world *world;
    ASH_LIST(void *) libraries;
} session;

static void end_session(session *self) {
    ash_world_destroy(self->world);

    for (uint32_t i = 0; i < self->libraries.count; i++) {
        dlclose(self->libraries.items[i]);
    }
    ash_list_release(NULL, &self->libraries);
}

static ash_status open_build(session *self, const char *path, const game_build **build,
                             ash_error *err) {
    if (!ash_list_reserve(NULL, &self->libraries, self->libraries.count + 1)) {
        return ash_no_memory(err);
    }

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return ash_fail(err, ASH_IO, "%s", dlerror());
    }

    self->libraries.items[self->libraries.count++] = library;
    *build = dlsym(library, "game");
    return *build ? ASH_OK : ash_fail(err, ASH_BAD_DATA, "%s has no game", path);
}

/* Keeps the world, with its checkpoints. It fails if a component has changed, or the list of
 * systems has. */
static ash_status replace_systems(session *self, const char *path, ash_error *err) {
    const game_build *build;
    ASH_TRY(open_build(self, path, &build, err));
    if (!self->world || ash_system_at(self->world, build->system_count)) {
        return ash_fail(err, ASH_INVALID, "the systems differ");
    }

    ASH_TRY(ash_register_all(self->world, build->components, build->component_count, err));
    for (uint32_t i = 0; i < build->system_count; i++) {
        ASH_TRY(ash_system_replace(self->world, &build->systems[i], err));
    }
    return ASH_OK;
}

static ash_status start_session(session *self, const char *path, ash_error *err) {
    const game_build *build;
    ASH_TRY(open_build(self, path, &build, err));

    self->world = ash_world_create(NULL, err);
    if (!self->world) {
        return err->status;
    }

    ASH_TRY(ash_register_all(self->world, build->components, build->component_count, err));
    for (uint32_t i = 0; i < build->system_count; i++) {
        ASH_TRY(ash_system_add(self->world, &build->systems[i], err));
    }
    return ASH_OK;
}

static ash_status carry_over(ash_world *from, ash_world *to, ash_error *err) {
    ash_bytes save = {.size = 0};
    ash_status status = ash_save(from, &(ash_save_desc){.sink = ash_bytes_sink(&save)}, err);
    if (status == ASH_OK) {
        status = ash_load(to, &(ash_load_desc){.data = save.data, .size = save.size}, err);
    }

    ash_bytes_release(&save);
    return status;
}

/* Moves the state to a new world through a save, and unloads the older builds. */
static ash_status migrate(session *self, const char *path, ash_error *err) {
    session fresh = {.world = NULL};
    ash_status status = start_session(&fresh, path, err);
    if (status == ASH_OK && self->world) {
        status = carry_over(self->world, fresh.world, err);
    }

    if (status != ASH_OK) {
        end_session(&fresh);
        return status;
    }
    end_session(self);
    *self = fresh;
    return ASH_OK;
}

int main(void) {
    session self = {.world = NULL};
    ash_error err;

    for (char path[1024]; fgets(path, sizeof path, stdin);) {
        path[strcspn(path, "\n")] = '\0';

        if (replace_systems(&self, path, &err) == ASH_OK) {
            puts("same world");
        } else if (migrate(&self, path, &err) == ASH_OK) {
            puts("new world");
        } else {
            printf("refused: %s\n", err.message);
        }

        if (self.world && ash_step(self.world, &err) != ASH_OK) {
            puts(err.message);
        }
    }

    end_session(&self);
    return 0;
}
