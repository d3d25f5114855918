/* diff.c: the state as a person reads it: dumped as JSON, or as the first place where two states
 * differ. Both go through the public calls by entity and by name, so neither shows an id or an
 * address. */
#include "error.h"
#include "json_writer.h"
#include "lookup.h"

#include <stdio.h>

/* ---- Dumps ---- */

enum { DRAIN_BYTES = 1 << 16 };

ash_status ash_value_json(const ash_component *component, const void *value, ash_sink sink) {
    ASH_TRY(ash__check_component(component, NULL));

    /* With no world there is no allocator, but a sink of bytes brings its own. */
    if (sink.put == ash_bytes_sink(NULL).put) {
        ash_bytes *bytes = sink.user;
        ash__json_struct(&(ash__json){.out = bytes}, NULL, component, value);
        return bytes->failed ? ASH_NO_MEMORY : ASH_OK;
    }

    ash_bytes bytes = {.data = NULL};
    ash__json_struct(&(ash__json){.out = &bytes}, NULL, component, value);
    const ash_status status = ash__drain(&bytes, sink, NULL);
    ash_bytes_release(&bytes);
    return status;
}

typedef struct dumper {
    ash_world *world;
    ash_sink sink;
    ash__json json;
    const ash_component **components; /* Room for every type. */
} dumper;

static void put_component(dumper *dump, ash_entity entity, const ash_component *component) {
    if (!(component->flags & ASH_BUFFER)) {
        const void *value = component->size ? ash_get_id(dump->world, entity, component) : NULL;
        ash__json_struct(&dump->json, component->name, component, value);
        return;
    }

    uint32_t count;
    const unsigned char *elements = ash_buffer_get_id(dump->world, entity, component, &count);
    ash__json_open(&dump->json, component->name, '[');
    for (uint32_t i = 0; i < count; i++) {
        ash__json_struct(&dump->json, NULL, component, elements + (size_t)i * component->size);
    }
    ash__json_close(&dump->json, ']');
}

static void put_components(dumper *dump, const char *key, ash_entity entity) {
    const uint32_t count = ash_components_of(dump->world, entity, dump->components,
                                             dump->world->store->types.all.count);

    ash__json_open(&dump->json, key, '{');
    for (uint32_t i = 0; i < count; i++) {
        if (!(dump->components[i]->flags & ASH_LOCAL)) {
            put_component(dump, entity, dump->components[i]);
        }
    }
    ash__json_close(&dump->json, '}');
}

static void put_group_list(ash__json *json, const ash__store *store) {
    json->breaks_line = true;
    ash__json_open(json, "groups", '[');

    for (uint32_t index = 1; index < store->groups.storage.count; index++) {
        if (ash__group_rows(store)[index].alive) {
            ash__json_open(json, NULL, '{');
            ash__json_id(json, "group", ash__group_at(store, index).bits);
            ash__json_boolean(json, "parked", ash__group_rows(store)[index].parked);
            ash__json_close(json, '}');
        }
    }
    ash__json_close(json, ']');
}

static void put_asset_list(ash__json *json, ash__store *store) {
    ash__mark_named_assets(store);
    json->out->failed |= !ash__list_marked_assets(store);
    json->breaks_line = true;
    ash__json_open(json, "assets", '[');

    for (uint32_t i = 0; i < store->assets.marked.count; i++) {
        const ash__asset *asset = store->assets.marked.items[i];
        ash__json_open(json, NULL, '{');
        ash__json_hex(json, "asset", asset->id.bits);
        ash__json_uint(json, "size", asset->source.size);
        ash__json_string(json, "kind", asset->source.kind->name);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

/* Each entity is one line, so that two dumps can be compared with any diff. */
static void put_entity(dumper *dump, ash_entity entity) {
    ash__json *json = &dump->json;
    json->breaks_line = true;

    ash__json_open(json, NULL, '{');
    ash__json_id(json, "entity", entity.bits);
    ash__json_id(json, "group", ash_group_of(dump->world, entity).bits);
    ash__json_boolean(json, "active", ash_active(dump->world, entity));
    put_components(dump, "components", entity);
    ash__json_close(json, '}');
}

static ash_status put_world(dumper *dump, ash_error *err) {
    ash__store *store = dump->world->store;
    ash__json *json = &dump->json;

    ash__json_open(json, NULL, '{');
    ash__json_uint(json, "tick", store->globals.tick);
    ash__json_uint(json, "seed", store->globals.seed);
    ash__json_hex(json, "hash", ash__hash_state(store));
    ash__json_boolean(json, "frozen", store->globals.frozen);
    put_group_list(json, store);
    put_asset_list(json, store);

    json->breaks_line = true;
    put_components(dump, "resources", ASH_WORLD);

    json->breaks_line = true;
    ash__json_open(json, "entities", '[');
    for (uint32_t index = 1; index < store->index.storage.count; index++) {
        const ash_entity entity = ash__living_handle(ash__records(store)[index], index);
        if (entity.bits) {
            put_entity(dump, entity);
        }
        if (json->out->size >= DRAIN_BYTES || json->out->failed) {
            ASH_TRY(ash__drain(json->out, dump->sink, err));
        }
    }

    ash__put_format(json->out, "\n]}\n");
    return ash__drain(json->out, dump->sink, err);
}

ash_status ash_dump_json(ash_world *world, ash_sink sink, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_dump_json", err));
    const ash_allocator *allocator = ash__allocator(world->store);
    const uint32_t type_count = world->store->types.all.count;

    ash_bytes out = {.allocator = *allocator};
    dumper dump = {world, sink, {.out = &out}, NULL};
    dump.components = ash_obtain(allocator, type_count, sizeof *dump.components);
    const ash_status status = dump.components ? put_world(&dump, err) : ash_no_memory(err);

    ash_release(allocator, dump.components, type_count, sizeof *dump.components);
    ash_bytes_release(&out);
    return status;
}

/* ---- Differences ----
 *
 * What a person can act on comes first: entities and their fields, by index and by name. Order and
 * bookkeeping come after. */

typedef struct differ {
    ash_world *worlds[2];
    const ash_component **components[2]; /* Room for every type of each. */
    ash_difference *found;
} differ;

/* Always true, so that a comparison can return it. */
static bool note_difference(ash_difference *found, const char *component, const char *first,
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
    return note_difference(found, what, texts[0], texts[1]);
}

static bool flags_differ(ash_difference *found, const char *what, bool first, bool second,
                         const char *yes, const char *no) {
    return first != second && note_difference(found, what, first ? yes : no, second ? yes : no);
}

static bool is_nan(const ash_field *field, const void *value, uint32_t index) {
    const double number = ash_field_number(field, value, index);
    return number != number;
}

/* By bits, as the hash goes, so -0 differs from +0 and every NaN is alike. */
static bool same_element(const ash_field *field, const char *first, const char *second,
                         uint32_t index) {
    if (field->type == ASH_TEXT) {
        return strncmp(first + field->offset, second + field->offset, field->size) == 0;
    }

    return ash_field_bits(field, first, index) == ash_field_bits(field, second, index) ||
           (is_nan(field, first, index) && is_nan(field, second, index));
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
    ash__json_element(&(ash__json){.out = &bytes}, NULL, field, value, index);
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

            note_difference(difference, flat->name, "", "");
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
        return note_difference(diff->found, first->name, "one layout", "another");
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
    const uint32_t count = ash_components_of(world, entity, list, world->store->types.all.count);
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        list[kept] = ash_component_flat(world, list[i]);
        kept += !(list[i]->flags & ASH_LOCAL);
    }
    return kept;
}

/* Both lists of components are in name order, so the first mismatch shows which side lacks one. */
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
            return note_difference(diff->found, a->name, "present", "absent");
        }
        if (b && (!a || strcmp(a->name, b->name) > 0)) {
            return note_difference(diff->found, b->name, "absent", "present");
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

/* The order of rows and of sparse sets is state too, since it is the order of visits. */
static bool places_differ(const differ *diff, ash_entity entity) {
    const ash__store *a = diff->worlds[0]->store;
    const ash__store *b = diff->worlds[1]->store;
    if (numbers_differ(diff->found, "(row)", ash__record_row(ash__record_of(a, entity)),
                       ash__record_row(ash__record_of(b, entity)))) {
        return true;
    }

    for (uint32_t i = 0; i < a->types.sparse.count; i++) {
        const ash__type *type = a->types.sparse.items[i];
        const ash__type *other = ash__type_of(b, type->component);

        if (other && !type->set.storage.local &&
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

    for (uint32_t i = 0; i < a->index.storage.count || i < b->index.storage.count; i++) {
        ash_entity entity =
            ash__living_handle(i < a->index.storage.count ? ash__records(a)[i] : 0, i);
        if (!entity.bits) {
            entity = ash__living_handle(i < b->index.storage.count ? ash__records(b)[i] : 0, i);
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
           numbers_differ(found, "(hash of the entity slots)", a->index.storage.hash,
                          b->index.storage.hash) ||
           numbers_differ(found, "(hash of the groups)", a->groups.storage.hash,
                          b->groups.storage.hash) ||
           numbers_differ(found, "(hash of what listeners have yet to hear)", a->hasher.sum,
                          b->hasher.sum));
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

/* Equal hashes end it at once. The search runs only to describe a difference that the hashes have
 * shown. */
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
    const size_t room = (size_t)first->store->types.all.count + second->store->types.all.count;
    diff.components[0] = ash_obtain(allocator, room, sizeof *diff.components[0]);
    if (!diff.components[0]) {
        return ash_no_memory(err);
    }

    diff.components[1] = diff.components[0] + first->store->types.all.count;
    find_difference(&diff);
    ash_release(allocator, diff.components[0], room, sizeof *diff.components[0]);
    return ash__fail_with_difference(diff.found, "the states differ", err);
}
