/* name.c: entity names, and finding an entity by one. There is no index to keep in step with
 * rollbacks: a search reads the names themselves. */
#include "sim/base/name.h"

#include "ecs/support.h"

ASH_COMPONENT(ash_name, ASH_REPLICATED, ASH_FIELD(ash_name, text));

typedef struct names {
    ash_query named;
} names;

const ash_module ash_name_module = {
    .name = "name",
    .size = sizeof(names),
    .components = ASH_COMPONENTS(ash_name),
    .queries = ASH_QUERIES(
        ASH_QUERY(names, named, .terms = {ASH_READ(ash_name)}, .include_inactive = true)),
};

ash_status ash_name_install(ash_world *world, const ash_name_desc *desc, ash_error *err) {
    (void)desc;
    return ash_install(world, &ash_name_module, NULL, err);
}

/* C0, DEL, and C1, which is two bytes in UTF-8. */
static bool is_control(const unsigned char *character) {
    return character[0] < 0x20 || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

/* Names reach terminals and logs, so what is not printable becomes '?'. A long one is cut between
 * characters. */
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
    const names *self = ash_module_get(world, &ash_name_module);
    if (!self || !self->named.bits) {
        ash_error_set(err, ASH_INVALID, "names are not installed: call ash_name_install first");
        return ASH_NO_ENTITY;
    }

    for (ash_iter it = ash_iterate(world, self->named); ash_next(&it);) {
        const ash_name *name = ash_read(&it, ash_name);
        ASH_EACH(&it, row) {
            if (strncmp(name[row].text, text, sizeof name->text) == 0) {
                return it.entities[row];
            }
        }
    }

    /* A name that a game wrote itself may fill the array and have no NUL. */
    ash__nearest nearest = {.wanted = text};
    for (ash_iter it = ash_iterate(world, self->named); err && ash_next(&it);) {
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
