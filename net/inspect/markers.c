/* markers.c: the scene of a world that has no view of its own: a marker at each position. */
#include "net/inspect/inspect_private.h"

enum { MAX_MARKERS = 20000 };

typedef struct markers {
    ash_bytes *json;
    const ash_component *component;
    ash_field axes[3];
    uint32_t axis_count;
    uint32_t count;
} markers;

/* Takes the first two or three floats of a component, or of a field, named "...position". */
static bool find_axes(const ash_component *component, markers *state) {
    state->component = component;
    state->axis_count = 0;

    for (uint32_t f = 0; f < component->field_count; f++) {
        const ash_field *field = &component->fields[f];
        const uint32_t size = ash_field_type_size(field->type);
        const bool is_float = field->type == ASH_F32 || field->type == ASH_F64;
        const bool is_named =
            ash__ends_with(component->name, "position") || ash__ends_with(field->name, "position");

        for (uint32_t at = 0; is_float && is_named && at < field->size; at += size) {
            if (state->axis_count < 3) {
                state->axes[state->axis_count++] =
                    (ash_field){.type = field->type, .offset = field->offset + at};
            }
        }
    }
    return state->axis_count >= 2 && !(component->flags & ASH_BUFFER);
}

static double read_axis(const unsigned char *value, const ash_field *axis) {
    if (axis->type == ASH_F32) {
        float single = 0;
        memcpy(&single, value + axis->offset, sizeof single);
        return single;
    }

    double wide = 0;
    memcpy(&wide, value + axis->offset, sizeof wide);
    return wide;
}

static void write_markers(const ash_iter *it, void *context) {
    markers *state = context;

    ASH_EACH(it, row) {
        if (state->count++ >= MAX_MARKERS) {
            return;
        }

        const unsigned char *value = ash_get_id(it->world, it->entities[row], state->component);
        ash__json_next(state->json);
        ash__put_format(state->json, "{\"id\":");
        ash__json_handle(state->json, it->entities[row].bits);
        ash__put_format(state->json, ",\"at\":[");

        for (uint32_t axis = 0; axis < 3; axis++) {
            ash__json_next(state->json);
            ash__json_coarse(state->json,
                             axis < state->axis_count ? read_axis(value, &state->axes[axis]) : 0);
        }
        ash__put_format(state->json, "]}");
    }
}

ash_status ash__view_positions(const ash_view_request *request, ash_bytes *json, ash_error *err) {
    markers state = {.json = json};
    ash__put_format(json, "{\"bodies\":[");

    const ash_component *component = NULL;
    for (uint32_t i = 0; (component = ash_component_at(request->world, i)) != NULL; i++) {
        if (state.count == 0 && find_axes(ash_component_flat(request->world, component), &state)) {
            const ash_query_desc placed = {.terms = {{component, 0}}};
            ASH_TRY(ash__each_batch(request->world, &placed, write_markers, &state, err));
        }
    }

    ash__put_format(json, "]}");
    return ASH_OK;
}
