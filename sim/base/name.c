/* name.c: entity names, and finding an entity by one. */
#include "sim/base/name.h"

#include "sim/base/install_private.h"

ASH_COMPONENT(ash_name, ASH_REPLICATED, ASH_FIELD(ash_name, text));

/* It holds the query of everything named. */
static const ash_extension names_extension = {.name = "names", .size = sizeof(ash_query)};

ash_status ash_name_install(ash_world *world, const ash_name_desc *desc, ash_error *err) {
    const ash_query_desc terms = {.terms = {ASH_READ(ash_name)}, .include_inactive = true};
    (void)desc;

    ash_query *named = ash_extension_add(world, &names_extension);
    if (!named) {
        return ash_no_memory(err);
    }

    ASH_TRY(ash_register(world, ASH_ID(ash_name), err));
    return ash__query_ensure(world, &terms, named, err);
}

/* C0, DEL, and C1, which is two bytes in UTF-8. */
static bool is_control(const unsigned char *character) {
    return character[0] < 0x20 || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

ash_name ash_name_make(const char *text) {
    ash_name name = {{0}};
    size_t used = 0;
    size_t left = text ? strlen(text) : 0;

    while (left > 0) {
        const size_t length = ash__utf8_length(text, left);
        const bool kept = length > 0 && !is_control((const unsigned char *)text);
        const size_t written = kept ? length : 1;
        if (used + written > ASH_MAX_NAME) {
            break;
        }

        memcpy(name.text + used, kept ? text : "?", written);
        used += written;
        text += ASH_MAX(length, 1);
        left -= ASH_MAX(length, 1);
    }
    return name;
}

ash_entity ash_name_find(ash_world *world, const char *text, ash_error *err) {
    const ash_query *named = ash_extension_get(world, &names_extension);
    if (!named || !named->bits) {
        ash_error_set(err, ASH_INVALID, "names are not installed: call ash_name_install first");
        return ASH_NO_ENTITY;
    }

    for (ash_iter it = ash_iterate(world, *named); ash_next(&it);) {
        const ash_name *name = ash_read(&it, ash_name);
        ASH_EACH(&it, row) {
            if (strncmp(name[row].text, text, sizeof name->text) == 0) {
                return it.entities[row];
            }
        }
    }

    ash__nearest nearest = {.wanted = text};
    for (ash_iter it = ash_iterate(world, *named); err && ash_next(&it);) {
        const ash_name *name = ash_read(&it, ash_name);
        ASH_EACH(&it, row) {
            if (memchr(name[row].text, 0, sizeof name->text)) {
                ash__nearest_offer(&nearest, name[row].text);
            }
        }
    }

    ash_error_set(err, ASH_NOT_FOUND, "no entity is named \"%s\"%s", text,
                  ash__nearest_hint(&nearest));
    return ASH_NO_ENTITY;
}

static ash_status set_up_by_hand(ash_world *world, void *self, ash_error *err) {
    (void)self;
    return ash_name_install(world, NULL, err);
}

const ash_module ash_name_module = {.name = "name", .setup = set_up_by_hand};
