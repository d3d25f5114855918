/* view.c: what views share: numbers for drawing, and loops over a world that leave no query
 * behind in it. */
#include "net/inspect/view_private.h"

#include <math.h>

void ash__json_label(ash__json *json, const char *key, const char *text) {
    ash__json_string(json, key, text ? text : "");
}

/* By hand, because a scene holds thousands of these and printf would be most of its cost. */
static void put_coarse(ash_bytes *out, double value) {
    uint64_t rest = fabs(value) < 1e15 ? (uint64_t)(fabs(value) * 1000 + 0.5) : 0;
    const bool is_negative = value < 0 && rest > 0;

    int decimals = 3;
    for (; decimals > 0 && rest % 10 == 0; decimals--) {
        rest /= 10;
    }

    char text[24];
    size_t start = sizeof text;
    for (; rest > 0 || decimals >= 0; rest /= 10) {
        text[--start] = (char)('0' + rest % 10);
        if (--decimals == 0) {
            text[--start] = '.';
        }
    }

    ash__put(out, "-", is_negative);
    ash__put(out, text + start, sizeof text - start);
}

void ash__json_coarse(ash__json *json, const char *key, double value) {
    ash__json_key(json, key);
    put_coarse(json->out, value);
}

void ash__json_floats(ash__json *json, const char *key, const float *values, size_t count) {
    ash__json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        ash__json_coarse(json, NULL, values[i]);
    }
    ash__json_close(json, ']');
}

void ash__json_pack(ash__json *json, double value) {
    ash__put(json->out, " ", json->after_value);
    put_coarse(json->out, value);
    json->after_value = true;
}

ash_status ash__each_batch(ash_world *world, const ash_query_desc *desc,
                           void (*visit)(const ash_iter *it, void *context), void *context,
                           ash_error *err) {
    ash_error cause;
    const ash_query query = ash_query_create(world, desc, &cause);
    if (!query.bits) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        visit(&it, context);
    }
    ash_query_destroy(world, query);
    return ASH_OK;
}

typedef struct listing {
    ash__json *json;
    void (*write)(ash__json *json, ash_world *world, ash_entity entity);
} listing;

static void list_batch(const ash_iter *it, void *context) {
    const listing *list = context;

    ASH_EACH(it, row) {
        ash__json_open(list->json, NULL, '{');
        ash__json_id(list->json, "id", it->entities[row].bits);
        list->write(list->json, it->world, it->entities[row]);
        ash__json_close(list->json, '}');
    }
}

ash_status ash__json_each(ash__json *json, const char *key, ash_world *world,
                          const ash_component *component,
                          void (*write)(ash__json *json, ash_world *world, ash_entity entity),
                          ash_error *err) {
    const ash_query_desc desc = {.terms = {{component, 0}}};

    ash__json_open(json, key, '[');
    ASH_TRY(ash__each_batch(world, &desc, list_batch, &(listing){json, write}, err));
    ash__json_close(json, ']');
    return ASH_OK;
}
