/* map_shapes.c: where a Tiled object stands in the world, and the area or the route that it draws.
 * Areas and routes are found by reflection, so that scenes need neither graphs nor trees. */
#include "sim/base/motion.h"
#include "sim/rules/scene/read.h"
#include "sim/rules/scene/values.h"

#include <float.h>

/* Half the height of an area that is given none, so that it holds whatever is over its shape. */
enum { ANY_HEIGHT = 1000000 };

/* ---- From the picture to the world ---- */

static bool fits_float(double value) {
    return value >= -FLT_MAX && value <= FLT_MAX;
}

/* Turns a distance on the screen as Tiled turns an object, and gives it in map pixels. */
static ash_tiled_point turned(const ash_tiled *tiled, ash_quat turn, ash_tiled_point screen) {
    const ash_vec3 along = ash_quat_rotate(turn, ash_vec3_make(1, 0, 0));

    return ash_tiled_unproject(tiled, (ash_tiled_point){screen.x * along.x - screen.y * along.y,
                                                        screen.x * along.y + screen.y * along.x});
}

/* Where tiles are not drawn square, an angle on the screen is another on the ground. */
static ash_quat turn_on_ground(const ash_tiled *tiled, ash_quat turn) {
    if (turn.z == 0 || (!ash__is_isometric(tiled) && tiled->tile_width == tiled->tile_height)) {
        return turn;
    }

    const ash_tiled_point x_axis = {tiled->tile_width,
                                    ash__is_isometric(tiled) ? tiled->tile_height : 0};
    const ash_tiled_point ahead = ash__in_tiles(tiled, turned(tiled, turn, x_axis));
    return ash_quat_yaw(ash_atan2((float)ahead.y, (float)ahead.x));
}

static ash_quat turn_of(const ash_tiled_object *object) {
    const double degrees = fits_float(object->rotation) ? object->rotation : 0;
    return ash_quat_yaw((float)degrees * (ASH_PI / 180));
}

/* Sets the x and y of a point of the object, given on the screen and before its rotation. */
static bool locate(const ash__map_import *from, const ash_tiled_object *object,
                   ash_tiled_point screen, float position[2]) {
    const ash_tiled *tiled = from->map->tiled;
    const ash_tiled_point reach = turned(tiled, turn_of(object), screen);
    const ash_tiled_point at =
        ash__in_tiles(tiled, (ash_tiled_point){object->x + reach.x, object->y + reach.y});
    const double x = from->origin.x + at.x * from->cell_size;
    const double y = from->origin.y + at.y * from->cell_size;

    if (!fits_float(x) || !fits_float(y)) {
        ash_report_at(&from->plan->report, object->json->place, "this object is too far away");
        return false;
    }
    position[0] = (float)x;
    position[1] = (float)y;
    return true;
}

/* Returns the length in the world of a side of the object, which is given in map pixels. */
static float length_of(const ash__map_import *from, const ash_tiled_object *object,
                       ash_tiled_point side) {
    const ash_tiled *tiled = from->map->tiled;
    const ash_tiled_point tiles =
        ash__in_tiles(tiled, turned(tiled, turn_of(object), ash_tiled_project(tiled, side)));
    const double length = sqrt(tiles.x * tiles.x + tiles.y * tiles.y) * from->cell_size;

    return fits_float(length) ? (float)length : FLT_MAX;
}

/* An entity stands at the middle of its object. A tile on an isometric map is a picture of
 * something upright, so there it stands at the middle of the bottom edge. */
void ash__scene_place_object(const ash__map_import *from, const ash_tiled_object *object) {
    const ash_tiled *tiled = from->map->tiled;
    const bool is_upright = ash__is_isometric(tiled) && object->shape == ASH_TILED_TILE;
    const ash_tiled_point foot = {object->middle.x,
                                  object->middle.y + (is_upright ? object->height / 2 : 0)};

    ash_transform *transform = ash__scene_draft_edit(from->plan, ASH_ID(ash_transform));
    float at[2];
    if (object->is_unsized) {
        ash_report_at(&from->plan->report, object->json->place,
                      "this object's place depends on the size of its tile's image, which the "
                      "tileset does not give: save the tileset again in Tiled");
    } else if (locate(from, object, foot, at) && transform) {
        const float hill = ash__scene_hill_at(from, ash_vec3_make(at[0], at[1], 0));
        const float z = from->origin.z + transform->position.z + hill;
        *transform = (ash_transform){{at[0], at[1], z}, turn_on_ground(tiled, turn_of(object))};
    }
}

/* ---- Areas and routes ---- */

/* Returns the component's field of that name, if it is so many floats. */
static const ash_field *floats_named(const ash_component *component, const char *name,
                                     uint32_t count) {
    const ash_field *field = ash_field_find(component, name, NULL);
    return field && field->type == ASH_F32 && field->size == count * sizeof(float) ? field : NULL;
}

/* An area is a box grown by a radius, so an ellipse becomes the capsule of its width and height. */
static void draw_area(const ash__map_import *from, const ash_tiled_object *object,
                      const ash_component *area) {
    const ash_field *box = floats_named(area, "half_size", 3);
    const ash_field *round = floats_named(area, "radius", 1);
    char *data = box && round ? ash__scene_draft_edit(from->plan, area) : NULL;
    if (!data) {
        return;
    }

    float *half_size = (float *)(void *)(data + box->offset);
    float *radius = (float *)(void *)(data + round->offset);
    const float x = length_of(from, object, (ash_tiled_point){object->width / 2, 0});
    const float y = length_of(from, object, (ash_tiled_point){0, object->height / 2});

    if (half_size[0] == 0 && half_size[1] == 0 && *radius == 0 && x + y > 0) {
        *radius = object->shape == ASH_TILED_RECTANGLE ? 0 : ASH_MIN(x, y);
        half_size[0] = x - *radius;
        half_size[1] = y - *radius;
        half_size[2] = half_size[2] != 0 ? half_size[2] : (float)ANY_HEIGHT;
    }
}

/* The entity moves to the start, since the middle of a route is often what it goes round. */
static void draw_route(const ash__map_import *from, const ash_tiled_object *object,
                       const ash_component *route) {
    const ash_field *field = floats_named(route, "position", 3);
    ash_transform *transform = ash__scene_draft_edit(from->plan, ASH_ID(ash_transform));
    const ash_tiled *tiled = from->map->tiled;
    float at[3];
    if (!field || !transform ||
        !locate(from, object, ash_tiled_project(tiled, object->points[0]), at)) {
        return;
    }

    at[2] = transform->position.z;
    transform->position = ash_vec3_make(at[0], at[1], at[2]);

    char *points = ash__scene_draft_buffer(from->plan, route, object->point_count);
    for (uint32_t i = 0; points && i < object->point_count; i++) {
        if (!locate(from, object, ash_tiled_project(tiled, object->points[i]), at)) {
            return;
        }
        memcpy(points + (size_t)i * route->size + field->offset, at, sizeof at);
    }
}

void ash__scene_shape_object(const ash__map_import *from, const ash_tiled_object *object) {
    const ash__scene_span draft = ash__scene_draft(from->plan);

    for (uint32_t i = 0; i < draft.count; i++) {
        const ash__scene_value value = from->plan->values.items[draft.first + i];
        if (value.baker) {
            continue;
        }

        if (object->point_count > 0 && value.count == 0) {
            draw_route(from, object, value.component);
        } else if (object->shape <= ASH_TILED_CAPSULE &&
                   strcmp(value.component->name, "ash_area") == 0) {
            draw_area(from, object, value.component);
        }
    }
}
