/* manifest.c: lists what a server and a client must agree on, in words, so that a refusal can
 * quote the difference. */
#include "net/common/manifest.h"

#include "ecs/json_writer.h"

#include <float.h>

/* Appends formatted text and the NUL that ends it. */
#define put_text(manifest, ...) (ash__put_format(manifest, __VA_ARGS__), ash__put_u8(manifest, 0))

static void put_entry(ash_bytes *manifest, const char *subject, const char *detail) {
    put_text(manifest, "%s", subject);
    put_text(manifest, "%s", detail);
}

/* ---- Writing ---- */

/* Probes how floats behave. The values are volatile so that the compiler cannot fold the
 * answers. */
static void put_floats(ash_bytes *manifest) {
    const volatile float one = 1;
    const volatile float step = FLT_EPSILON;
    const volatile float least = FLT_MIN;

    const volatile float near_one = one + 1.0F / 4096;
    const volatile float rounded_square = near_one * near_one;
    const bool wider = near_one * near_one - rounded_square != 0;
    put_entry(manifest, "float precision",
              wider ? "fused multiply-add or extra precision" : "each operation rounded");

    const volatile float up = one + step * 0.75F;
    const volatile float down = one + step * 0.25F;
    put_entry(manifest, "float rounding", up > one && down == one ? "to nearest" : "directed");

    const volatile float tiny = least / 2;
    put_entry(manifest, "the handling of subnormal floats",
              tiny * 2 == least ? "kept" : "flushed to zero");
}

/* Offsets and padding are left out, because values are sent field by field. */
static void put_type(ash_bytes *manifest, const char *role, const ash_component *type) {
    put_text(manifest, "%s \"%s\"", role, type->name);
    put_text(manifest, "%s%s%s%s", type->size == 0 ? "a tag" : "a value",
             type->flags & ASH_BUFFER ? " in a buffer" : "",
             type->flags & (ASH_RESOURCE | ASH_RULE) ? " of the world" : "",
             type->flags & ASH_FOR_PREDICTOR ? " for its predictor" : "");

    for (uint32_t i = 0; i < type->field_count; i++) {
        const ash_field *field = &type->fields[i];
        put_text(manifest, "field \"%s\" of %s \"%s\"", field->name, role, type->name);

        const uint32_t count = field->size / ash_field_type_size(field->type);
        ash__put_format(manifest, "%s", ash__field_type_name(field->type));
        if (count > 1) {
            ash__put_format(manifest, "[%lu]", (unsigned long)count);
        }
        if (field->quantum > 0) {
            ash__put_format(manifest, " in steps of ");
            ash__json_real(&(ash__json){.out = manifest}, NULL, field->quantum, true);
        }
        ash__put_u8(manifest, 0);
    }
}

/* Only predicted systems run at both ends, so the others may differ freely. */
static void put_systems(ash_bytes *manifest, const ash_world *world) {
    const ash_system_desc *system;
    for (uint32_t i = 0; (system = ash_system_at(world, i)); i++) {
        if (system->role == ASH_PREDICTED) {
            put_text(manifest, "predicted system \"%s\"", system->name);
            put_text(manifest, "phase %d, every %lu ticks from %lu", (int)system->phase,
                     (unsigned long)ASH_MAX(system->every, 1), (unsigned long)system->offset);
        }
    }
}

void ash__manifest_write(ash__schema *schema) {
    ash_bytes *manifest = &schema->manifest;
    const ash_protocol *protocol = &schema->protocol;

    put_entry(manifest, "the game's version", protocol->version ? protocol->version : "none");
    put_text(manifest, "the tick rate");
    put_text(manifest, "%lu", (unsigned long)ash_world_settings(schema->world)->tick_rate);
    put_floats(manifest);

    /* Adapters come first, since a missing one explains the events that are missing with it. */
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_adapter *adapter = &protocol->adapters[i];
        put_text(manifest, "adapter \"%s\"", adapter->name);
        put_text(manifest, "rows of %s",
                 adapter->group_rows ? adapter->group_rows->name : "nothing");
    }
    for (uint32_t i = 0; i < schema->types.count; i++) {
        put_type(manifest, "component", schema->types.items[i].component);
    }
    for (uint32_t i = 0; i < schema->input_count; i++) {
        put_type(manifest, "input", protocol->inputs[i]);
    }
    for (uint32_t i = 0; i < schema->events.count; i++) {
        put_type(manifest, "event", schema->events.items[i].flat);
    }
    put_entry(manifest, "lag compensation", schema->has_moments ? "on" : "off");
    put_systems(manifest, schema->world);
}

/* ---- Comparing ---- */

typedef struct entry {
    const char *subject; /* NULL at the end. */
    const char *detail;
} entry;

static const char *take_text(ash__reader *reader) {
    const unsigned char *start = reader->data + reader->at;
    const unsigned char *end = memchr(start, 0, reader->size - reader->at);
    return end ? (const char *)ash__take(reader, (size_t)(end - start) + 1) : NULL;
}

/* The client's bytes may stop anywhere, so an entry that is cut short counts as the end. */
static entry take_entry(ash__reader *reader) {
    const char *subject = take_text(reader);
    const char *detail = take_text(reader);
    return (entry){detail ? subject : NULL, detail};
}

static bool comes_later(ash__reader rest, const char *subject) {
    for (entry next = take_entry(&rest); next.subject; next = take_entry(&rest)) {
        if (strcmp(next.subject, subject) == 0) {
            return true;
        }
    }
    return false;
}

static const char *advice_for(const char *subject) {
    static const char *const advice[][2] = {
        {"component ", ": register it at both ends, or install the module that it belongs to"},
        {"predicted system ", ": add it at both ends, or install the module that it belongs to"},
        {"adapter ", ": give both ends the same protocol"},
        {"input ", ": give both ends the same protocol"},
        {"the game's version", ": give both ends the same protocol"},
    };

    for (size_t i = 0; i < ASH_COUNT_OF(advice); i++) {
        if (strncmp(subject, advice[i][0], strlen(advice[i][0])) == 0) {
            return advice[i][1];
        }
    }
    return "";
}

/* At the first subject that differs, a search of the rest tells a missing entry from a reordered
 * one. */
ash_status ash__manifest_compare(const ash_bytes *ours, const unsigned char *theirs, size_t size,
                                 ash_error *err) {
    ash__reader server_rest = {.data = ours->data, .size = ours->size};
    ash__reader client_rest = {.data = theirs, .size = size};
    entry server = take_entry(&server_rest);
    entry client = take_entry(&client_rest);

    while (server.subject && client.subject && strcmp(server.subject, client.subject) == 0) {
        if (strcmp(server.detail, client.detail) != 0) {
            return ash_fail(
                err, ASH_INVALID, "refused: %s differs: the server has %s, and the client has %s%s",
                server.subject, server.detail, client.detail, advice_for(server.subject));
        }
        server = take_entry(&server_rest);
        client = take_entry(&client_rest);
    }

    if (server.subject && !comes_later(client_rest, server.subject)) {
        return ash_fail(err, ASH_INVALID, "refused: the client lacks %s%s", server.subject,
                        advice_for(server.subject));
    }
    if (client.subject && !comes_later(server_rest, client.subject)) {
        return ash_fail(err, ASH_INVALID, "refused: the server lacks %s%s", client.subject,
                        advice_for(client.subject));
    }
    if (server.subject && client.subject) {
        return ash_fail(err, ASH_INVALID,
                        "refused: the server has %s before %s, and the client after",
                        server.subject, client.subject);
    }
    return ASH_OK;
}
