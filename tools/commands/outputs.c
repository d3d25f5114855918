/* outputs.c: finds the output that would overwrite a file that the command has another use for. */
#include "tools/commands/outputs.h"

#include "sim/base/file.h"
#include "sim/formats/json.h"
#include "tools/commands/cli.h"
#include "tools/commands/sniff.h"

enum { STANDARD_OUTPUT = 1, STANDARD_ERROR = 2 };

/* For the first clash only. */
static ash_error *unreported(outputs *self) {
    return self->clash.status == ASH_OK ? &self->clash : NULL;
}

void outputs_spare(outputs *self, const char *input) {
    for (size_t i = 0; input && i < ASH_COUNT_OF(self->list); i++) {
        const output *each = &self->list[i];
        const bool may_replace = each->replaces && strcmp(each->replaces, input) == 0;

        if (each->path && !may_replace && ash_file_same(each->path, input)) {
            ash_error_set(unreported(self), ASH_INVALID,
                          "%.150s is named twice: %s would overwrite the input %.150s", each->path,
                          each->flag, input);
        }
    }
}

/* Spares each "source" and "image" anywhere in a Tiled map. */
static void spare_named(outputs *self, const char *map, const ash_json *value) {
    const ash_json *const names[] = {ash_json_get(value, "source"), ash_json_get(value, "image")};

    for (size_t i = 0; i < ASH_COUNT_OF(names); i++) {
        char path[ASH_MAX_SOURCE_PATH + 1];
        if (names[i] && names[i]->type == ASH_JSON_STRING &&
            ash_files_resolve(map, names[i]->text, path, NULL) == ASH_OK) {
            outputs_spare(self, path);
        }
    }

    for (uint32_t i = 0; i < value->count; i++) {
        spare_named(self, map, &value->items[i]);
    }
}

static bool has_outputs(const outputs *self) {
    bool found = false;
    for (size_t i = 0; i < ASH_COUNT_OF(self->list); i++) {
        found |= self->list[i].path != NULL;
    }
    return found;
}

/* A clash does not fail the read: it is kept for outputs_check, so that it is reported as wrong
 * usage and not as an error inside a scene. */
static ash_status read_and_spare(void *user, const char *path, ash_bytes *bytes, ash_error *err) {
    outputs_spare(user, path);
    ASH_TRY(ash_file_reader(NULL, path, bytes, err));

    /* A map also names tilesets and images that nothing reads. */
    const ash_source source = {.data = bytes->data, .size = bytes->size, .name = path};
    if (has_outputs(user) && sniff(&source) == SNIFF_TILED) {
        ash_json *map = ash_json_read(&source, ASH_JSON_TYPED, NULL);
        if (map) {
            spare_named(user, path, map);
        }
        ash_json_destroy(map);
    }
    return ASH_OK;
}

ash_files outputs_files(outputs *self) {
    return (ash_files){read_and_spare, self};
}

/* Text may share a pipe or a terminal with the summary. In a stored file, one would overwrite the
 * other. */
static bool meets_the_summary(const output *each) {
    const bool is_shared = ash_file_is_open_as(each->path, STANDARD_OUTPUT) ||
                           ash_file_is_open_as(each->path, STANDARD_ERROR);
    return is_shared && (!each->is_text || ash_file_is_stored(each->path));
}

ash_status outputs_check(outputs *self, ash_error *err) {
    for (size_t i = 0; i < ASH_COUNT_OF(self->list); i++) {
        const output *each = &self->list[i];
        if (each->path && meets_the_summary(each)) {
            ash_error_set(unreported(self), ASH_INVALID,
                          "%.150s is named twice: it is %s, and where this command prints",
                          each->path, each->flag);
        }

        for (const output *other = self->list; each->path && other < each; other++) {
            if (other->path && ash_file_same(each->path, other->path)) {
                ash_error_set(unreported(self), ASH_INVALID,
                              "%.150s is named twice: %s would overwrite %s %.150s", each->path,
                              each->flag, other->flag, other->path);
            }
        }
    }

    if (self->clash.status != ASH_OK) {
        return ash_fail(err, ASH_INVALID, "%s", self->clash.message);
    }

    for (size_t i = 0; i < ASH_COUNT_OF(self->list); i++) {
        /* These are written when the command ends, which is too late to find that they cannot be.
         */
        if (self->list[i].path && !self->list[i].is_appended) {
            ASH_TRY(ash_file_check_writable(self->list[i].path, err));
        }
    }
    return ASH_OK;
}

int outputs_fail(const outputs *self, const char *command, const ash_error *err) {
    return self->clash.status == ASH_OK ? cli_fail(err)
                                        : cli_usage(command, "%s", self->clash.message);
}
