/* scene_fixture.c: a small game for scenes to be loaded into. */
#include "test/sim/rules/scene_fixture.h"

#include "ecs/module.h"
#include "sim/rules/services.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct LampSettings {
    uint32_t watts;
    ash_entity lights;
} LampSettings;

ASH_COMPONENT(LampSettings, 0, ASH_FIELD(LampSettings, watts), ASH_FIELD(LampSettings, lights));
ASH_COMPONENT(Guard, 0, ASH_FIELD(Guard, health), ASH_FIELD(Guard, speed), ASH_FIELD(Guard, alert),
              ASH_FIELD(Guard, post), ASH_FIELD(Guard, speech));
ASH_COMPONENT(Patrol, ASH_BUFFER, ASH_FIELD(Patrol, stop), ASH_FIELD(Patrol, pause));
ASH_COMPONENT(Laws, ASH_RULE, ASH_FIELD(Laws, lives), ASH_FIELD(Laws, motto),
              ASH_FIELD(Laws, judge), ASH_FIELD(Laws, anthem));
ASH_COMPONENT(Swell, ASH_RESOURCE | ASH_BUFFER, ASH_FIELD(Swell, level));
ASH_TAG(Shiny, ASH_SPARSE);

static void *decode_letter(const ash_allocator *allocator, const ash_asset_desc *source,
                           ash_error *err) {
    (void)allocator;
    if (source->size == 0 || *(const char *)source->data == '!') {
        ash_error_set(err, ASH_BAD_DATA, "%s:1:1: no letter", source->name);
        return NULL;
    }
    return (void *)source->data;
}

static void destroy_letter(const ash_allocator *allocator, void *decoded) {
    (void)allocator, (void)decoded;
}

const ash_asset_kind letter_kind = {"letter", decode_letter, destroy_letter};

static ash_asset load_letter(const ash_asset_file *file) {
    const ash_source *source = &file->source;
    const ash_asset_desc desc = {
        .kind = &letter_kind, .data = source->data, .size = source->size, .name = source->name};
    ash_error err;

    const ash_asset asset = ash_asset_load(file->world, &desc, &err);
    if (!asset.bits) {
        ash_report_error(file->report, (ash_place){0, 0}, &err);
    }
    return asset;
}

static void note(char *diary, char sign, uint32_t watts) {
    (void)snprintf(diary + strlen(diary), 16, "%c%u", sign, (unsigned)watts);
}

static ash_status bake_lamp(ash_bake *bake, ash_error *err) {
    const LampSettings *settings = bake->settings;
    if (settings->watts == 0) {
        return ash_fail(err, ASH_INVALID, "a lamp needs power");
    }

    const ash_entity lamp = ash_spawn_with(bake->world, ASH_VALUE(LampSettings, *settings));
    if (!lamp.bits) {
        return ASH_NO_MEMORY;
    }

    assert_true(!settings->lights.bits || ash_has(bake->world, settings->lights, ash_name));
    note(bake->services[0], '+', settings->watts);
    bake->memo = lamp.bits;
    return ASH_OK;
}

static void undo_lamp(const ash_bake *bake) {
    const ash_entity lamp = {bake->memo};
    note(bake->services[0], '-', ash_get(bake->world, lamp, LampSettings)->watts);
    assert_ok(ash_despawn(bake->world, lamp));
}

static const ash_asset_loader letter_loader = {"letter", ".txt", .load = load_letter};
static const ash_baker lamp_baker = {"lamp", ASH_ID(LampSettings), {"diary"}, bake_lamp, undo_lamp};

ash_status stage_open(stage *self, ash_allocator allocator) {
    const ash_component *const components[] = {ASH_ID(Guard), ASH_ID(Patrol), ASH_ID(Laws),
                                               ASH_ID(Swell), ASH_ID(Shiny)};
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, &self->err);
    self->world = world;
    if (!world) {
        return self->err.status;
    }

    for (size_t i = 0; i < COUNT_OF(components); i++) {
        ASH_TRY(ash_register(world, components[i], NULL));
    }
    ASH_TRY(ash_asset_kind_add(world, &letter_kind, NULL));
    ASH_TRY(ash_asset_loader_add(world, &letter_loader, NULL));
    ASH_TRY(ash_baker_add(world, &lamp_baker, NULL));
    ASH_TRY(ash_service_add(world, "diary", self->diary, NULL));

    const ash_descriptor_desc guard = {
        .name = "guard",
        .values = ASH_VALUES(ASH_VALUE(Guard, {.health = 100, .speed = 2}), ASH_DEFAULT(Patrol))};
    return ash_descriptor_add(world, &guard, &self->err).bits ? ASH_OK : self->err.status;
}

static void requote(char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        text[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }
}

static ash_status read_requoted(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    const stage *self = user;
    const ash_files files = sample_files(self->files ? self->files : &(sample_file){NULL, NULL, 0});

    ASH_TRY(files.read(files.user, path, bytes, err));
    requote((char *)bytes->data, strstr(path, ".vox") ? 0 : bytes->size);
    return ASH_OK;
}

static void note_error(void *user, const ash_error *error) {
    stage *self = user;
    const size_t used = strlen(self->errors);
    (void)snprintf(self->errors + used, sizeof self->errors - used, "%s\n", error->message);
    self->error_count++;
}

ash_entity stage_try(stage *self, const char *text) {
    char *json = repeated(text, "", 0, "");
    requote(json, strlen(json));
    self->errors[0] = '\0';
    self->error_count = 0;

    const ash_scene_file file = {
        .source = {.data = json, .size = strlen(json), .name = "levels/a.json"},
        .files = {read_requoted, self},
        .side = self->side,
        .max_bytes = self->max_bytes,
        .on_error = note_error,
        .user = self};
    const ash_entity scene = ash_scene_load(self->world, &file, &self->err);
    free(json);
    return scene;
}

ash_entity stage_load(stage *self, const char *text) {
    const ash_entity scene = stage_try(self, text);
    assert_string_equal(self->errors, "");
    assert_true(ash_alive(self->world, scene));
    return scene;
}

ash_entity stage_find(const stage *self, const char *name) {
    return ash_name_find(self->world, name, NULL);
}

int set_up_stage(void **state) {
    *state = test_calloc(1, sizeof(stage));
    return stage_open(*state, (ash_allocator){0}) == ASH_OK ? 0 : -1;
}

int tear_down_stage(void **state) {
    ash_world_destroy(((stage *)*state)->world);
    test_free(*state);
    return 0;
}
