/* prefab.c: a set of component values as an asset, so that it is saved with the world. Components
 * and fields go by name, and one that a later build has dropped or retyped is passed over.
 *
 *     prefab   { name  u32 count  element for each }
 *     element  u32 count, and for each field:  name  u8 type  u32 length  value for each
 *     value    a byte of text, or else u64 bits
 *     name     u32 size, and that many bytes, the last of them 0
 */
#include "sim/rules/prefab_private.h"

#include "ecs/support.h"

ASH_STRUCT(ash__prefab, (char, name, ASH_MAX_NAME + 1), (ash_asset, user), (ash_asset, values));
ASH_DEFINE(ash__prefab, ASH_BUFFER | ASH_SPARSE);

enum { ALIGNMENT = 16 };

typedef struct prefabs {
    ash_query holders;

    /* The prefab that was last read. */
    ASH_LIST(ash_value) values;
    ash_bytes data;
} prefabs;

/* The bytes are read at each use, since what they mean depends on the world's components. */
static void *decode(const ash_allocator *allocator, const ash_asset_desc *source, ash_error *err) {
    ash__reader *reader = ash_obtain(allocator, 1, sizeof *reader);
    if (!reader) {
        (void)ash_no_memory(err);
        return NULL;
    }

    *reader = (ash__reader){.data = source->data, .size = source->size};
    return reader;
}

static void release(const ash_allocator *allocator, void *reader) {
    ash_release(allocator, reader, 1, sizeof(ash__reader));
}

static const ash_asset_kind prefab_kind = {"prefab", decode, release};

/* ---- Writing ---- */

static void put_name(ash_bytes *bytes, const char *name) {
    ash__put_u32(bytes, (uint32_t)strlen(name) + 1);
    ash__put(bytes, name, strlen(name) + 1);
}

static void put_element(ash_bytes *bytes, const ash_component *flat, const char *element) {
    ash__put_u32(bytes, flat->field_count);

    for (uint32_t i = 0; i < flat->field_count; i++) {
        const ash_field *field = &flat->fields[i];
        put_name(bytes, field->name);
        ash__put_u8(bytes, (uint8_t)field->type);

        if (field->type == ASH_TEXT) {
            put_name(bytes, element + field->offset);
            continue;
        }

        ash__put_u32(bytes, ash_field_length(field));
        for (uint32_t k = 0; k < ash_field_length(field); k++) {
            ash__put_u64(bytes, ash_field_bits(field, element, k));
        }
    }
}

ash_status ash__prefab_add(ash_world *world, ash_entity holder, const char *name, ash_asset user,
                           ash_values values, ash_error *err) {
    ash_bytes bytes = {.allocator = *ash_world_allocator(world)};

    for (uint32_t i = 0; i < values.count; i++) {
        const ash_value *value = &values.items[i];
        const ash_component *flat = ash_component_flat(world, value->component);
        const uint32_t count = value->data ? ASH_MAX(value->count, 1U) : 0;

        put_name(&bytes, flat->name);
        ash__put_u32(&bytes, count);
        for (uint32_t k = 0; k < count; k++) {
            put_element(&bytes, flat, (const char *)value->data + (size_t)k * flat->size);
        }
    }

    const ash_asset_desc desc = {&prefab_kind, bytes.data, bytes.size, .name = name};
    ash__prefab added = {.user = user};
    added.values = bytes.failed ? added.values : ash_asset_load(world, &desc, NULL);
    memcpy(added.name, name, ASH_MIN(strlen(name), (size_t)ASH_MAX_NAME));
    ash_bytes_release(&bytes);

    const bool kept = added.values.bits && ash_add(world, holder, ash__prefab) == ASH_OK &&
                      ash_buffer_push(world, holder, ash__prefab, added) == ASH_OK;
    return kept ? ASH_OK : ash_no_memory(err);
}

/* ---- Reading. The bytes may come from a save, so nothing in them is taken on trust. ---- */

ash_asset ash__prefab_find(ash_world *world, const char *name, ash_asset user) {
    const prefabs *self = ash_module_get(world, &ash__prefab_module);
    ash_asset found = {0};
    if (!self) {
        return found;
    }

    for (ash_iter it = ash_iterate(world, self->holders); ash_next(&it);) {
        ASH_EACH(&it, row) {
            uint32_t count;
            const ash__prefab *held = ash_buffer_get(world, it.entities[row], ash__prefab, &count);

            for (uint32_t i = 0; i < count; i++) {
                if (strcmp(held[i].name, name) == 0 &&
                    (!found.bits || held[i].user.bits == user.bits)) {
                    found = held[i].values;
                }
            }
        }
    }
    return found;
}

static const char *take_name(ash__reader *reader) {
    const uint32_t size = ash__take_u32(reader);
    const char *name = (const char *)ash__take(reader, size);

    reader->failed |= size == 0 || !name || name[size - 1] != '\0';
    return reader->failed ? "" : name;
}

/* With no `element`, it only reads past the field. */
static void take_field(ash__reader *reader, const ash_component *flat, unsigned char *element) {
    const char *name = take_name(reader);
    const uint8_t type = ash__take_u8(reader);
    const ash_field *field = element ? ash_field_find(flat, name, NULL) : NULL;
    const bool fits = field && field->type == type;

    if (type == ASH_TEXT) {
        const char *text = take_name(reader);
        if (fits) {
            (void)strncpy((char *)element + field->offset, text, field->size - 1);
        }
        return;
    }

    for (uint32_t k = 0, length = ash__take_u32(reader); k < length && !reader->failed; k++) {
        const uint64_t bits = ash__take_u64(reader);
        if (fits && k < ash_field_length(field)) {
            ash_field_set_bits(field, element, k, bits);
        }
    }
}

static bool can_be_spawned(const prefabs *self, const ash_component *component) {
    for (uint32_t i = 0; i < self->values.count; i++) {
        if (self->values.items[i].component == component) {
            return false;
        }
    }
    return component && component != ASH_ID(ash_family) &&
           !(component->flags & (ASH_RESOURCE | ASH_RULE));
}

static size_t room_of(const ash_value *value) {
    return ((size_t)value->count * value->component->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Leaves the value's `data` to be set, since the bytes move as they grow. */
static ash_status take_value(ash_world *world, prefabs *self, ash__reader *reader) {
    const ash_component *component = ash_component_find(world, take_name(reader), NULL);
    const uint32_t count = ash__take_u32(reader);
    ash_value value = {component, NULL, 0};
    unsigned char *data = NULL;
    if (count > reader->size - reader->at) {
        return ASH_BAD_DATA;
    }

    if (can_be_spawned(self, component)) {
        value.count = component->flags & ASH_BUFFER ? count : ASH_MIN(count, 1U);
        data = room_of(&value) > 0 ? ash__put_space(&self->data, room_of(&value)) : NULL;
        if (self->data.failed || !ash_list_push(&self->data.allocator, &self->values, value)) {
            return ASH_NO_MEMORY;
        }
    }

    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        unsigned char *element =
            data && i < value.count ? data + (size_t)i * component->size : NULL;
        if (element && component->initial) {
            memcpy(element, component->initial, component->size);
        } else if (element) {
            memset(element, 0, component->size);
        }

        for (uint32_t fields = ash__take_u32(reader); fields > 0 && !reader->failed; fields--) {
            take_field(reader, ash_component_flat(world, component), element);
        }
    }
    return reader->failed ? ASH_BAD_DATA : ASH_OK;
}

ash_status ash__prefab_values(ash_world *world, ash_asset prefab, ash_values *values,
                              ash_error *err) {
    prefabs *self = ash_module_get(world, &ash__prefab_module);
    const ash__reader *bytes = ash_asset_get(world, prefab, &prefab_kind);
    if (!bytes) {
        return ash_asset_missing(world, prefab, &prefab_kind, err);
    }

    self->values.count = 0;
    self->data.allocator = *ash_world_allocator(world);
    self->data.size = 0;
    self->data.failed = false;
    for (ash__reader reader = *bytes; reader.at < reader.size;) {
        const ash_status status = take_value(world, self, &reader);
        if (status != ASH_OK) {
            return ash_fail(err, status, "reading a descriptor: %s", ash_status_text(status));
        }
    }

    for (size_t i = 0, offset = 0; i < self->values.count; i++) {
        ash_value *value = &self->values.items[i];
        value->data = room_of(value) > 0 ? self->data.data + offset : NULL;
        offset += room_of(value);
        value->count = value->component->flags & ASH_BUFFER ? value->count : 0;
    }
    *values = (ash_values){self->values.items, self->values.count};
    return ASH_OK;
}

/* ---- The module ---- */

static void destroy(ash_world *world, void *memory) {
    prefabs *self = memory;
    ash_list_release(ash_world_allocator(world), &self->values);
    ash_bytes_release(&self->data);
}

const ash_module ash__prefab_module = {
    .name = "prefabs",
    .size = sizeof(prefabs),
    .components = ASH_COMPONENTS(ash__prefab),
    .asset_kinds = ASH_ASSET_KINDS(&prefab_kind),
    .queries = ASH_QUERIES(ASH_QUERY(prefabs, holders, .terms = {{ASH_ID(ash__prefab), 0}})),
    .destroy = destroy,
};
