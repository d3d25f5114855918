/* components.c: `ashlar components` lists the fields and defaults of the kit's components. */
#include "tools/commands/cli.h"
#include "tools/games/game.h"

#include <stdio.h>

static void print_type(const ash_field *field) {
    if (field->names) {
        for (uint32_t i = 0; i < field->names->count; i++) {
            printf("%s%s", i ? " | " : "", field->names->constants[i].name);
        }
    } else {
        printf("%s", field->nested ? field->nested->name : ash__field_type_name(field->type));
    }
}

/* A field is written as a struct of one member, so that its default is spelt as in a dump. */
static bool print_field(const ash_field *field, const void *value) {
    const ash_component alone = {.fields = field, .field_count = 1};
    ash_bytes object = {0};
    ash__json_struct(&(ash__json){.out = &object, .spaced = true}, NULL, &alone, value);

    const bool is_written = !object.failed;
    if (is_written) {
        printf("  %-40.*s ", (int)object.size - 2, (const char *)object.data + 1);
        print_type(field);
        putchar('\n');
    }
    ash_bytes_release(&object);
    return is_written;
}

/* Returns false if there is no memory. */
static bool print_component(const ash_component *component) {
    static const unsigned char zero[UINT16_MAX];
    const uint64_t flags = component->flags;
    bool is_written = true;

    printf("%s%s%s%s\n", component->name, flags & (ASH_RESOURCE | ASH_RULE) ? ", a resource" : "",
           flags & ASH_BUFFER ? ", a list" : "", component->size == 0 ? ", a tag" : "");
    for (uint32_t i = 0; i < component->field_count; i++) {
        is_written &=
            print_field(&component->fields[i], component->initial ? component->initial : zero);
    }
    return is_written;
}

static int compare_names(const void *first, const void *second) {
    return strcmp((*(const ash_component *const *)first)->name,
                  (*(const ash_component *const *)second)->name);
}

static ash_status print_matches(const ash_world *world, const char *part, ash_error *err) {
    ASH_LIST(const ash_component *) found = {0};
    bool has_memory = true;

    for (uint32_t i = 0; ash_component_at(world, i); i++) {
        const ash_component *component = ash_component_at(world, i);
        if (strncmp(component->name, "ash__", 5) != 0 && strstr(component->name, part)) {
            has_memory &= ash_list_push(NULL, &found, component);
        }
    }

    const uint32_t count = found.count;
    ash_sort(found.items, count, sizeof(const ash_component *), compare_names);
    for (uint32_t i = 0; i < count; i++) {
        has_memory &= print_component(found.items[i]);
    }
    ash_list_release(NULL, &found);

    if (!has_memory) {
        return ash_no_memory(err);
    }
    if (count == 0 && ash_component_find(world, part, err)) {
        return ash_fail(err, ASH_INVALID, "\"%s\" is private", part);
    }
    return count > 0 ? ASH_OK : err->status;
}

int components_command(int argc, char **argv) {
    const char *part = "";
    const cli_option options[] = {
        {"NAME", .text = &part, .optional = true,
         .help = "list only those with this in their names"},
        {0},
    };

    int status;
    if (!cli_parse(argc, argv,
                   "Prints the components that scenes are made of, with their fields and defaults.",
                   options, &status)) {
        return status;
    }

    ash_error err;
    ash_world *world = game_create_world(game_for_scenes(), NULL, &err);
    status = world && print_matches(world, part, &err) == ASH_OK ? CLI_DONE : cli_fail(&err);

    ash_world_destroy(world);
    return status;
}
