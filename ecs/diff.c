/* diff.c: finding where two states first differ. What a person can act on comes first: entities
 * and their fields, by index and by name. Order and bookkeeping come after. */
#include "format.h"

#include <stdio.h>

typedef struct differ {
    ash_world *worlds[2];
    const ash_component **components[2]; /* Room for every type of each. */
    ash_difference *found;
} differ;

/* Always true, so that a comparison can return it. */
static bool note(ash_difference *found, const char *component, const char *first,
                 const char *second) {
    (void)snprintf(found->component, sizeof found->component, "%s", component);
    (void)snprintf(found->first, sizeof found->first, "%s", first);
    (void)snprintf(found->second, sizeof found->second, "%s", second);
    return true;
}

static bool numbers_differ(ash_difference *found, const char *what, uint64_t first,
                           uint64_t second) {
    char texts[2][24];
    if (first == second) {
        return false;
    }

    (void)snprintf(texts[0], sizeof texts[0], "%llu", (unsigned long long)first);
    (void)snprintf(texts[1], sizeof texts[1], "%llu", (unsigned long long)second);
    return note(found, what, texts[0], texts[1]);
}

static bool flags_differ(ash_difference *found, const char *what, bool first, bool second,
                         const char *yes, const char *no) {
    return first != second && note(found, what, first ? yes : no, second ? yes : no);
}

static bool same_element(const ash_field *field, const unsigned char *first,
                         const unsigned char *second, uint32_t index) {
    const uint32_t unit = ash_field_type_size(field->type);
    first += field->offset + index * unit;
    second += field->offset + index * unit;
    if (field->type == ASH_TEXT) {
        return strncmp((const char *)first, (const char *)second, field->size) == 0;
    }

    const uint64_t a = ash__load_integer(field->type, first);
    const uint64_t b = ash__load_integer(field->type, second);
    const uint64_t infinity = field->type == ASH_F32 ? 0x7f800000U : UINT64_C(0x7ff0000000000000);
    const uint64_t magnitude = field->type == ASH_F32 ? INT32_MAX : INT64_MAX;
    const bool are_reals = field->type == ASH_F32 || field->type == ASH_F64;
    return a == b || (are_reals && (a & magnitude) > infinity && (b & magnitude) > infinity);
}

/* Memory for one short text, so that describing a difference cannot fail. */
typedef struct text_room {
    _Alignas(ASH__CACHE_LINE) unsigned char bytes[512];
    bool taken;
} text_room;

static void *obtain_room(void *user, size_t size, size_t align) {
    text_room *room = user;
    const bool fits = !room->taken && size <= sizeof room->bytes && align <= ASH__CACHE_LINE;
    room->taken = true;
    return fits ? room->bytes : NULL;
}

static void describe_element(char *text, size_t capacity, const ash_field *field, const void *value,
                             uint32_t index) {
    text_room room = {.taken = false};
    ash_bytes bytes = {.allocator = {obtain_room, NULL, &room}};
    ash__put_json_element(&bytes, field, value, index);
    (void)snprintf(text, capacity, "%.*s", (int)bytes.size, (const char *)room.bytes);
}

bool ash__diff_values(const ash_component *flat, const void *first, const void *second,
                      uint32_t element, ash_difference *difference) {
    for (uint32_t i = 0; i < flat->field_count; i++) {
        const ash_field *field = &flat->fields[i];

        for (uint32_t index = 0; index < ash_field_length(field); index++) {
            if (same_element(field, first, second, index)) {
                continue;
            }

            char before[16] = "";
            char after[16] = "";
            if (element != ASH__ABSENT) {
                (void)snprintf(before, sizeof before, "[%u].", (unsigned)element);
            }
            if (ash_field_length(field) > 1) {
                (void)snprintf(after, sizeof after, "[%u]", (unsigned)index);
            }

            note(difference, flat->name, "", "");
            (void)snprintf(difference->field, sizeof difference->field, "%.12s%.63s%.8s", before,
                           field->name, after);
            describe_element(difference->first, sizeof difference->first, field, first, index);
            describe_element(difference->second, sizeof difference->second, field, second, index);
            return true;
        }
    }
    return false;
}

static bool components_differ(const differ *diff, ash_entity entity, const ash_component *first,
                              const ash_component *second) {
    if (!ash__same_layout(first, second)) {
        return note(diff->found, first->name, "one layout", "another");
    }
    if (!(first->flags & ASH_BUFFER)) {
        return first->size > 0 &&
               ash__diff_values(first, ash_get_id(diff->worlds[0], entity, first),
                                ash_get_id(diff->worlds[1], entity, second), ASH__ABSENT,
                                diff->found);
    }

    uint32_t counts[2];
    const unsigned char *a = ash_buffer_get_id(diff->worlds[0], entity, first, &counts[0]);
    const unsigned char *b = ash_buffer_get_id(diff->worlds[1], entity, second, &counts[1]);
    for (uint32_t i = 0; i < counts[0] && i < counts[1]; i++) {
        const size_t offset = (size_t)i * first->size;
        if (ash__diff_values(first, a + offset, b + offset, i, diff->found)) {
            return true;
        }
    }

    if (counts[0] != counts[1]) {
        (void)snprintf(diff->found->field, sizeof diff->found->field, "(length)");
    }
    return numbers_differ(diff->found, first->name, counts[0], counts[1]);
}

/* Lists the flat descriptions of an entity's components that are state. */
static uint32_t list_state(const differ *diff, uint32_t side, ash_entity entity) {
    const ash_component **list = diff->components[side];
    const ash_world *world = diff->worlds[side];
    const uint32_t count = ash_components_of(world, entity, list, world->store->types.count);
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        list[kept] = ash_component_flat(world, list[i]);
        kept += !(list[i]->flags & ASH_LOCAL);
    }
    return kept;
}

static bool entities_differ(const differ *diff, ash_entity entity) {
    ash_world *const *worlds = diff->worlds;
    if (flags_differ(diff->found, "(entity)", ash_alive(worlds[0], entity),
                     ash_alive(worlds[1], entity), "alive", "dead")) {
        return true;
    }

    const uint32_t counts[2] = {list_state(diff, 0, entity), list_state(diff, 1, entity)};
    for (uint32_t i = 0; i < counts[0] || i < counts[1]; i++) {
        const ash_component *a = i < counts[0] ? diff->components[0][i] : NULL;
        const ash_component *b = i < counts[1] ? diff->components[1][i] : NULL;

        if (a && (!b || strcmp(a->name, b->name) < 0)) {
            return note(diff->found, a->name, "present", "absent");
        }
        if (b && (!a || strcmp(a->name, b->name) > 0)) {
            return note(diff->found, b->name, "absent", "present");
        }
        if (a && b && components_differ(diff, entity, a, b)) {
            return true;
        }
    }

    const ash_group group = ash_group_of(worlds[0], entity);
    return flags_differ(diff->found, "(active)", ash_active(worlds[0], entity),
                        ash_active(worlds[1], entity), "active", "inactive") ||
           numbers_differ(diff->found, "(group)", (uint32_t)group.bits,
                          (uint32_t)ash_group_of(worlds[1], entity).bits) ||
           flags_differ(
               diff->found, "(group)", ash_group_state_of(worlds[0], group) == ASH_GROUP_PARKED,
               ash_group_state_of(worlds[1], group) == ASH_GROUP_PARKED, "parked", "awake");
}

static bool places_differ(const differ *diff, ash_entity entity) {
    const ash__store *a = diff->worlds[0]->store;
    const ash__store *b = diff->worlds[1]->store;
    if (numbers_differ(diff->found, "(row)", ash__record_row(ash__record_of(a, entity)),
                       ash__record_row(ash__record_of(b, entity)))) {
        return true;
    }

    for (uint32_t i = 0; i < a->sparse_types.count; i++) {
        const ash__type *type = a->sparse_types.items[i];
        const ash__type *other = ash__type_of(b, type->component);

        if (other && !type->set.sheet.local &&
            numbers_differ(diff->found, type->component->name, ash__set_find(&type->set, entity),
                           ash__set_find(&other->set, entity))) {
            (void)snprintf(diff->found->field, sizeof diff->found->field, "(order)");
            return true;
        }
    }
    return false;
}

static bool any_entity(const differ *diff, bool (*differs)(const differ *diff, ash_entity entity)) {
    const ash__store *a = diff->worlds[0]->store;
    const ash__store *b = diff->worlds[1]->store;

    for (uint32_t i = 0; i < a->index.count || i < b->index.count; i++) {
        ash_entity entity = ash__living_handle(i < a->index.count ? ash__records(a)[i] : 0, i);
        if (!entity.bits) {
            entity = ash__living_handle(i < b->index.count ? ash__records(b)[i] : 0, i);
        }

        if (entity.bits && differs(diff, entity)) {
            diff->found->entity = entity;
            return true;
        }
    }
    return false;
}

static void find_difference(const differ *diff) {
    const ash__store *a = diff->worlds[0]->store;
    const ash__store *b = diff->worlds[1]->store;
    ash_difference *found = diff->found;

    (void)(any_entity(diff, entities_differ) ||
           numbers_differ(found, "(tick)", a->globals.tick, b->globals.tick) ||
           numbers_differ(found, "(seed)", a->globals.seed, b->globals.seed) ||
           flags_differ(found, "(rule book)", a->globals.frozen, b->globals.frozen, "frozen",
                        "open") ||
           any_entity(diff, places_differ) ||
           numbers_differ(found, "(next free entity)", a->globals.free_entity,
                          b->globals.free_entity) ||
           numbers_differ(found, "(hash of the entity slots)", a->index.hash, b->index.hash) ||
           numbers_differ(found, "(hash of the groups)", a->groups.hash, b->groups.hash) ||
           numbers_differ(found, "(hash of what listeners have yet to hear)", a->hash, b->hash));
}

ash_status ash__fail_with_difference(const ash_difference *difference, const char *lead,
                                     ash_error *err) {
    char system[sizeof difference->system + 16] = "";
    char entity[48] = "";
    if (difference->system[0]) {
        (void)snprintf(system, sizeof system, ", system %s", difference->system);
    }
    if (difference->entity.bits) {
        (void)snprintf(entity, sizeof entity, ", entity %u:%u", (unsigned)difference->entity.bits,
                       (unsigned)(difference->entity.bits >> 32));
    }

    return ash_fail(err, ASH_DESYNC, "%s at tick %llu%s%s, %s%s%s: %s against %s", lead,
                    (unsigned long long)difference->tick, system, entity, difference->component,
                    difference->field[0] && difference->field[0] != '[' ? "." : "",
                    difference->field, difference->first, difference->second);
}

ash_status ash_diff(ash_world *first, ash_world *second, ash_difference *difference,
                    ash_error *err) {
    ASH_TRY(ash__require_rest(first, "ash_diff", err));
    ASH_TRY(ash__require_rest(second, "ash_diff", err));

    ash_difference unwanted;
    differ diff = {{first, second}, {NULL, NULL}, difference ? difference : &unwanted};
    *diff.found = (ash_difference){.tick = ash_tick(first)};
    if (ash_hash(first) == ash_hash(second)) {
        return ASH_OK;
    }

    const ash_allocator *allocator = ash__allocator(first->store);
    const size_t room = (size_t)first->store->types.count + second->store->types.count;
    diff.components[0] = ash_obtain(allocator, room, sizeof *diff.components[0]);
    if (!diff.components[0]) {
        return ash_no_memory(err);
    }

    diff.components[1] = diff.components[0] + first->store->types.count;
    find_difference(&diff);
    ash_release(allocator, diff.components[0], room, sizeof *diff.components[0]);
    return ash__fail_with_difference(diff.found, "the states differ", err);
}
