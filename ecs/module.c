/* module.c: installs modules, and keeps the memory of modules and extensions beside the world.
 * An install is a fixed series of steps, and the world counts those taken. So a second install
 * does nothing, and one that ran out of memory goes on from where it stopped. */
#include "error.h"

/* ---- Memory beside the world ---- */

static ash__attached *find(const ash_world *world, const void *key) {
    const ash__store *store = world->store;
    for (uint32_t i = 0; i < store->extensions.all.count; i++) {
        if (store->extensions.all.items[i].key == key) {
            return &store->extensions.all.items[i];
        }
    }
    return NULL;
}

static void *memory_of(const ash_world *world, const void *key) {
    return ash__map_get(&world->store->extensions.memory_by_key, (uintptr_t)key);
}

static void *attach(ash_world *world, const void *key, const ash_extension *extension) {
    const ash_allocator *allocator = ash__allocator(world->store);
    const ash__attached attached = {
        .key = key, .extension = *extension, .memory = ash_obtain(allocator, 1, extension->size)};

    ash__extensions *extensions = &world->store->extensions;
    if (!attached.memory ||
        !ash_list_reserve(allocator, &extensions->all, extensions->all.count + 1) ||
        !ash__map_put(allocator, &extensions->memory_by_key, (uintptr_t)key, attached.memory)) {
        ash_release(allocator, attached.memory, 1, extension->size);
        return NULL;
    }

    extensions->all.items[extensions->all.count++] = attached;
    return attached.memory;
}

void *ash_extension_get(const ash_world *world, const ash_extension *extension) {
    return memory_of(world, extension);
}

const ash_extension *ash_extension_at(const ash_world *world, uint32_t index) {
    const ash__extensions *extensions = &world->store->extensions;
    return index < extensions->all.count ? &extensions->all.items[index].extension : NULL;
}

void *ash_extension_add(ash_world *world, const ash_extension *extension) {
    void *memory = memory_of(world, extension);
    if (memory || ash__require_main(world, "ash_extension_add") != ASH_OK) {
        return memory;
    }
    return attach(world, extension, extension);
}

void *ash_module_get(const ash_world *world, const ash_module *module) {
    return memory_of(world, module);
}

void *ash_module_require(ash_world *world, const ash_module *module, const char *call) {
    void *memory = memory_of(world, module);

    if (!memory && (world->store->ticker.ticking || world->deferrals)) {
        ash_error cause;
        ash_error_set(&cause, ASH_INVALID, "%s needs the %s module, which is not installed", call,
                      module->name);
        ash_fail_tick(world, &cause);
    }
    return memory;
}

/* ---- Settings ---- */

/* Returns the bytes that a field of the settings stands for: its own, or for zero, the default. */
static const char *setting(const ash_component *type, const ash_field *field, const void *given) {
    for (uint32_t i = 0; given && i < field->size; i++) {
        if (((const char *)given)[field->offset + i] != 0) {
            return (const char *)given + field->offset;
        }
    }

    const char *source = type->initial ? type->initial : given;
    return source ? source + field->offset : NULL;
}

static void take_settings(const ash_component *type, const void *given, char *self) {
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        const char *bytes = setting(type, field, given);
        if (bytes) {
            memcpy(self + field->offset, bytes, field->size);
        }
    }
}

/* Modules install each other, so settings that come late would otherwise be lost in silence. */
static ash_status check_settings(const ash_module *module, const void *given, const char *self,
                                 ash_error *err) {
    const ash_component *type = module->settings;

    for (uint32_t i = 0; given && i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        if (memcmp(self + field->offset, setting(type, field, given), field->size) != 0) {
            return ash_fail(err, ASH_INVALID,
                            "%s is already installed with another %s, perhaps by a module that "
                            "needs it: install it with your settings first",
                            module->name, field->name);
        }
    }
    return ASH_OK;
}

static ash_status check_module(const ash_module *module, const void *settings, ash_error *err) {
    if (!module || !module->name) {
        return ash_fail(err, ASH_INVALID, "a module needs a name");
    }
    if (!module->settings) {
        return settings ? ash_fail(err, ASH_INVALID, "%s takes no settings", module->name) : ASH_OK;
    }

    ASH_TRY(ash__check_component(module->settings, err));
    if (module->size < module->settings->size) {
        return ash_fail(err, ASH_INVALID, "%s: its size leaves no room for its settings, %s",
                        module->name, module->settings->name);
    }
    for (uint32_t i = 0; i < module->settings->field_count; i++) {
        const ash_field *field = &module->settings->fields[i];
        const void *initial = module->settings->initial;

        if (field->nested) {
            return ash_fail(err, ASH_INVALID, "%s: the setting %s is a struct, not a plain value",
                            module->name, field->name);
        }
        if (field->type == ASH_BOOL && initial && ash_field_bits(field, initial, 0)) {
            return ash_fail(err, ASH_INVALID,
                            "%s: the setting %s could never be false, since zero means its "
                            "default: name its opposite",
                            module->name, field->name);
        }
    }
    return ASH_OK;
}

/* Two descriptors of one name are usually two copies of one module, whose systems would clash. */
static ash_status check_name_is_free(const ash_world *world, const char *name, ash_error *err) {
    const ash__extensions *extensions = &world->store->extensions;

    for (uint32_t i = 0; i < extensions->all.count; i++) {
        const char *taken = extensions->all.items[i].extension.name;
        if (taken && strcmp(taken, name) == 0) {
            return ash_fail(err, ASH_INVALID, "the world has another module named %s", name);
        }
    }
    return ASH_OK;
}

/* ---- The steps ---- */

typedef struct installer {
    ash_world *world;
    const ash_module *module;
    const struct installer *needed_by;
    void *self;
    uint32_t step;
} installer;

/* A step may attach more memory and move the list, so the count is looked up each time. */
static bool is_due(installer *install) {
    return install->step++ == find(install->world, install->module)->steps;
}

static ash_status count_step(const installer *install, ash_status status) {
    find(install->world, install->module)->steps += status == ASH_OK;
    return status;
}

#define STEP(install, call) ASH_TRY(is_due(install) ? count_step(install, call) : ASH_OK)

static ash_status add_query(const installer *install, const ash_module_query *query,
                            ash_error *err) {
    const ash_module *module = install->module;
    if (query->offset + sizeof(ash_query) > module->size) {
        return ash_fail(err, ASH_INVALID, "%s: its size leaves no room for its queries",
                        module->name);
    }

    if (module->settings && query->offset < module->settings->size) {
        return ash_fail(err, ASH_INVALID, "%s: its settings must be the first member of its memory",
                        module->name);
    }

    const ash_query handle = ash_query_create(install->world, query->desc, err);
    memcpy((char *)install->self + query->offset, &handle, sizeof handle);
    return handle.bits ? ASH_OK : err->status;
}

static ash_status set_up(const installer *install, ash_error *err) {
    const ash_module *module = install->module;
    ash_error cause = {ASH_OK, ""};
    const ash_status status = module->setup(install->world, install->self, &cause);

    if (status == ASH_OK) {
        return ASH_OK;
    }
    return cause.message[0] ? ash_fail(err, status, "%s", cause.message)
                            : ash_fail(err, status, "%s: its setup failed: %s", module->name,
                                       ash_status_text(status));
}

static ash_status add_system(const installer *install, ash_system_desc system, ash_error *err) {
    system.user = system.user ? system.user : install->self;
    if (install->module->adjust) {
        install->module->adjust(install->self, &system);
    }
    return ash_system_add(install->world, &system, err);
}

static ash_status add_listener(const installer *install, ash_listener_desc listener,
                               ash_error *err) {
    listener.user = listener.user ? listener.user : install->self;
    return ash_listener_add(install->world, &listener, err);
}

static ash_status take_steps(installer *install, ash_error *err) {
    ash_world *world = install->world;
    const ash_module *module = install->module;

    for (size_t i = 0; module->components && module->components[i]; i++) {
        STEP(install, ash_register(world, module->components[i], err));
    }
    for (size_t i = 0; module->asset_kinds && module->asset_kinds[i]; i++) {
        STEP(install, ash_asset_kind_add(world, module->asset_kinds[i], err));
    }
    for (size_t i = 0; module->queries && module->queries[i].desc; i++) {
        STEP(install, add_query(install, &module->queries[i], err));
    }
    if (module->setup) {
        STEP(install, set_up(install, err));
    }
    find(world, module)->is_set_up = true;

    for (size_t i = 0; module->systems && (module->systems[i].name || module->systems[i].run);
         i++) {
        STEP(install, add_system(install, module->systems[i], err));
    }
    for (size_t i = 0; module->listeners && (module->listeners[i].name || module->listeners[i].run);
         i++) {
        STEP(install, add_listener(install, module->listeners[i], err));
    }
    return ASH_OK;
}

/* A module's setup may make a call that installs the module itself, which must not start over. */
static ash_status resume(installer *install, ash_error *err) {
    if (find(install->world, install->module)->installing) {
        return ASH_OK;
    }

    find(install->world, install->module)->installing = true;
    const ash_status status = take_steps(install, err);
    find(install->world, install->module)->installing = false;
    return status;
}

static ash_status run_install(installer *install, const void *settings, ash_error *err) {
    ash_world *world = install->world;
    const ash_module *module = install->module;
    ASH_TRY(check_module(module, settings, err));

    const ash__attached *begun = find(world, module);
    if (begun) {
        install->self = begun->memory;

        /* Settings that the module's setup refused can be put right. */
        if (settings && !begun->is_set_up && !begun->installing) {
            take_settings(module->settings, settings, install->self);
        }
        ASH_TRY(check_settings(module, settings, install->self, err));
        return resume(install, err);
    }

    ASH_TRY(ash__require_rest(world, "ash_install", err));
    ASH_TRY(check_name_is_free(world, module->name, err));
    for (const installer *outer = install->needed_by; outer; outer = outer->needed_by) {
        if (outer->module == module) {
            return ash_fail(err, ASH_INVALID, "%s needs itself, by way of %s", module->name,
                            install->needed_by->module->name);
        }
    }

    /* What it needs is attached before it, and so is destroyed after it. */
    for (size_t i = 0; module->needs && module->needs[i]; i++) {
        installer needed = {.world = world, .module = module->needs[i], .needed_by = install};
        ASH_TRY(run_install(&needed, NULL, err));
    }

    const ash_extension extension = {module->name,   module->size,       module->destroy,
                                     module->forget, module->checkpoint, module->restore};
    install->self = attach(world, module, &extension);
    if (!install->self) {
        return ash_no_memory(err);
    }

    take_settings(module->settings, settings, install->self);
    return resume(install, err);
}

ash_status ash_install(ash_world *world, const ash_module *module, const void *settings,
                       ash_error *err) {
    installer install = {.world = world, .module = module};
    ash_error ignored;

    return run_install(&install, settings, err ? err : &ignored);
}
