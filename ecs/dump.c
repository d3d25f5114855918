/* dump.c: values and whole worlds as JSON. An entity or a group is "index:generation" or null, and
 * an asset is 16 hex digits or null. */
#include "format.h"

enum { DRAIN_BYTES = 1 << 16 };

static void put_handle(ash_bytes *out, uint64_t bits) {
    ash__put_format(out, bits ? "\"%u:%u\"" : "null", (unsigned)bits, (unsigned)(bits >> 32));
}

static void put_real(ash_bytes *out, ash_field_type type, const unsigned char *bytes) {
    double real;
    if (type == ASH_F32) {
        float single;
        memcpy(&single, bytes, sizeof single);
        real = (double)single;
    } else {
        memcpy(&real, bytes, sizeof real);
    }
    ash__put_json_number(out, real, type == ASH_F32);
}

void ash__put_json_element(ash_bytes *out, const ash_field *field, const void *value,
                           uint32_t index) {
    const ash_field_type type = field->type;
    const unsigned char *bytes =
        (const unsigned char *)value + field->offset + index * ash_field_type_size(type);
    const uint64_t bits = ash__load_integer(type, bytes);
    const char *name = ash_enum_name(field->names, (int64_t)bits);

    if (name) {
        ash__put_json_text(out, name, strlen(name));
    } else if (type == ASH_TEXT) {
        const unsigned char *nul = memchr(bytes, 0, field->size);
        ash__put_json_text(out, (const char *)bytes, nul ? (size_t)(nul - bytes) : field->size);
    } else if (type == ASH_F32 || type == ASH_F64) {
        put_real(out, type, bytes);
    } else if (type == ASH_ENTITY || type == ASH_GROUP) {
        put_handle(out, bits);
    } else if (type == ASH_ASSET) {
        ash__put_format(out, bits ? "\"%016llx\"" : "null", (unsigned long long)bits);
    } else if (type == ASH_BOOL) {
        ash__put_format(out, bits ? "true" : "false");
    } else if (type == ASH_U64) {
        ash__put_format(out, "%llu", (unsigned long long)bits);
    } else {
        ash__put_format(out, "%lld", (long long)bits);
    }
}

static void put_key(ash_bytes *out, bool is_first, const char *key) {
    ash__put(out, ",", !is_first);
    ash__put_json_text(out, key, strlen(key));
    ash__put_u8(out, ':');
}

static void put_value(ash_bytes *out, const ash_component *component, const void *value);

static void put_field(ash_bytes *out, const ash_field *field, const unsigned char *value) {
    const uint32_t count = ash_field_length(field);

    ash__put(out, "[", count > 1);
    for (uint32_t index = 0; index < count; index++) {
        ash__put(out, ",", index > 0);
        if (field->nested) {
            put_value(out, field->nested, value + field->offset + index * field->nested->size);
        } else {
            ash__put_json_element(out, field, value, index);
        }
    }
    ash__put(out, "]", count > 1);
}

static void put_value(ash_bytes *out, const ash_component *component, const void *value) {
    if (component->field_count == 1 && !component->fields->name[0]) {
        put_field(out, component->fields, value);
        return;
    }

    ash__put_u8(out, '{');
    for (uint32_t i = 0; i < component->field_count; i++) {
        put_key(out, i == 0, component->fields[i].name);
        put_field(out, &component->fields[i], value);
    }
    ash__put_u8(out, '}');
}

ash_status ash_value_json(const ash_component *component, const void *value, ash_sink sink) {
    ASH_TRY(ash__check_component(component, NULL));

    /* With no world there is no allocator, but a sink of bytes brings its own. */
    if (sink.put == ash_bytes_sink(NULL).put) {
        ash_bytes *bytes = sink.user;
        put_value(bytes, component, value);
        return bytes->failed ? ASH_NO_MEMORY : ASH_OK;
    }

    ash_bytes bytes = {.data = NULL};
    put_value(&bytes, component, value);
    const ash_status status = ash__drain(&bytes, sink, NULL);
    ash_bytes_release(&bytes);
    return status;
}

static void put_component(ash_bytes *out, const ash_world *world, ash_entity entity,
                          const ash_component *component) {
    if (!(component->flags & ASH_BUFFER)) {
        put_value(out, component, component->size ? ash_get_id(world, entity, component) : NULL);
        return;
    }

    uint32_t count;
    const unsigned char *elements = ash_buffer_get_id(world, entity, component, &count);
    ash__put_u8(out, '[');
    for (uint32_t i = 0; i < count; i++) {
        ash__put(out, ",", i > 0);
        put_value(out, component, elements + (size_t)i * component->size);
    }
    ash__put_u8(out, ']');
}

typedef struct dumper {
    ash_world *world;
    ash_sink sink;
    ash_bytes out;
    const ash_component **components; /* Room for every type. */
} dumper;

static void put_components(dumper *dump, ash_entity entity) {
    const uint32_t count =
        ash_components_of(dump->world, entity, dump->components, dump->world->store->types.count);
    bool is_first = true;

    ash__put_u8(&dump->out, '{');
    for (uint32_t i = 0; i < count; i++) {
        if (!(dump->components[i]->flags & ASH_LOCAL)) {
            put_key(&dump->out, is_first, dump->components[i]->name);
            put_component(&dump->out, dump->world, entity, dump->components[i]);
            is_first = false;
        }
    }
    ash__put_u8(&dump->out, '}');
}

static void put_head(dumper *dump) {
    ash__store *store = dump->world->store;
    ash_bytes *out = &dump->out;
    ash__put_format(
        out, "{\"tick\":%llu,\"seed\":%llu,\"hash\":\"%016llx\",\"frozen\":%s,\n\"groups\":[",
        (unsigned long long)store->globals.tick, (unsigned long long)store->globals.seed,
        (unsigned long long)ash__hash_state(store), store->globals.frozen ? "true" : "false");

    const char *comma = "";
    for (uint32_t index = 1; index < store->groups.count; index++) {
        const ash__group_row *row = &ash__group_rows(store)[index];
        if (row->alive) {
            ash__put_format(out, "%s{\"group\":\"%u:%u\",\"parked\":%s}", comma, (unsigned)index,
                            (unsigned)row->generation, row->parked ? "true" : "false");
            comma = ",";
        }
    }

    ash__unmark_assets(store);
    ash__mark_named_assets(store);
    out->failed |= !ash__list_marked_assets(store);

    ash__put_format(out, "],\n\"assets\":[");
    for (uint32_t i = 0; i < store->marked_assets.count; i++) {
        const ash__asset *asset = store->marked_assets.items[i];
        ash__put_format(out, "%s{\"asset\":\"%016llx\",\"size\":%llu,\"kind\":", i ? "," : "",
                        (unsigned long long)asset->id.bits, (unsigned long long)asset->source.size);
        ash__put_json_text(out, asset->source.kind->name, strlen(asset->source.kind->name));
        ash__put_u8(out, '}');
    }

    ash__put_format(out, "],\n\"resources\":");
    put_components(dump, ASH_WORLD);
}

static ash_status put_world(dumper *dump, ash_error *err) {
    const ash__store *store = dump->world->store;
    ash_bytes *out = &dump->out;
    put_head(dump);
    ash__put_format(out, ",\n\"entities\":[");

    const char *comma = "";
    for (uint32_t index = 1; index < store->index.count; index++) {
        const ash_entity entity = ash__living_handle(ash__records(store)[index], index);
        if (!entity.bits) {
            continue;
        }

        ash__put_format(out, "%s\n{\"entity\":", comma);
        put_handle(out, entity.bits);
        ash__put_format(out, ",\"group\":");
        put_handle(out, ash_group_of(dump->world, entity).bits);
        ash__put_format(out, ",\"active\":%s,\"components\":",
                        ash_active(dump->world, entity) ? "true" : "false");
        put_components(dump, entity);
        ash__put_u8(out, '}');
        comma = ",";

        if (out->size >= DRAIN_BYTES || out->failed) {
            ASH_TRY(ash__drain(out, dump->sink, err));
        }
    }

    ash__put_format(out, "\n]}\n");
    return ash__drain(out, dump->sink, err);
}

ash_status ash_dump_json(ash_world *world, ash_sink sink, ash_error *err) {
    ASH_TRY(ash__require_rest(world, "ash_dump_json", err));
    const ash_allocator *allocator = ash__allocator(world->store);
    const uint32_t type_count = world->store->types.count;

    dumper dump = {world, sink, {.allocator = *allocator}, NULL};
    dump.components = ash_obtain(allocator, type_count, sizeof *dump.components);
    const ash_status status = dump.components ? put_world(&dump, err) : ash_no_memory(err);

    ash_release(allocator, dump.components, type_count, sizeof *dump.components);
    ash_bytes_release(&dump.out);
    return status;
}
