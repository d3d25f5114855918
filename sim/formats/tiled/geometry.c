/* geometry.c: where Tiled draws an object or a tile, before any rotation. */
#include "sim/formats/text.h"
#include "sim/formats/tiled/reader.h"

static bool is_isometric(const ash_tiled *map) {
    return strcmp(map->orientation, "isometric") == 0 && map->tile_width > 0 &&
           map->tile_height > 0;
}

/* On an isometric map the x axis runs down to the right, and the y axis down to the left. Both are
 * measured in tile heights. */
ash_tiled_point ash_tiled_unproject(const ash_tiled *map, ash_tiled_point screen) {
    if (!is_isometric(map)) {
        return screen;
    }

    const double across = screen.x * map->tile_height / map->tile_width;
    return (ash_tiled_point){screen.y + across, screen.y - across};
}

ash_tiled_point ash_tiled_project(const ash_tiled *map, ash_tiled_point point) {
    if (!is_isometric(map)) {
        return point;
    }
    return (ash_tiled_point){(point.x - point.y) * map->tile_width / map->tile_height / 2,
                             (point.x + point.y) / 2};
}

/* ---- Shapes ---- */

typedef ASH_LIST(ash_tiled_point) point_list;

/* XML has them as one text: "x,y x,y". */
static void read_written_points(reader *in, const ash_json *points, point_list *list) {
    const char *end = points->text + points->length;

    for (const char *at = points->text; (at += strspn(at, " \t\n")) < end && is_ok(in);) {
        ash_tiled_point point;
        const size_t x_size = ash_text_double(at, (size_t)(end - at), &point.x);
        const char *y = at + x_size + 1;
        const size_t y_size =
            x_size > 0 && y[-1] == ',' ? ash_text_double(y, (size_t)(end - y), &point.y) : 0;

        if (y_size == 0) {
            ash_report_at(&in->report, points->place, "expected points as \"x,y x,y\"");
            return;
        }
        PUSH(in, list, point);
        at = y + y_size;
    }
}

static point_list read_points(reader *in, const ash_json *points) {
    point_list list = {0};

    if (points->type == ASH_JSON_STRING) {
        read_written_points(in, points, &list);
    } else if (ash_json_expect(&in->report, points, ASH_JSON_ARRAY)) {
        for (uint32_t i = 0; i < points->count && is_ok(in); i++) {
            (void)ash_json_expect(&in->report, &points->items[i], ASH_JSON_OBJECT);
            const ash_tiled_point point = point_of(in, &points->items[i], "x", "y");
            PUSH(in, &list, point);
        }
    }
    return list;
}

/* The middle of their bounding box, and not their mean, which extra points along an edge would
 * move. */
static ash_tiled_point middle_of(point_list points) {
    ash_tiled_point low = points.count > 0 ? points.items[0] : (ash_tiled_point){0, 0};
    ash_tiled_point high = low;

    for (uint32_t i = 1; i < points.count; i++) {
        const ash_tiled_point point = points.items[i];
        low = (ash_tiled_point){ASH_MIN(low.x, point.x), ASH_MIN(low.y, point.y)};
        high = (ash_tiled_point){ASH_MAX(high.x, point.x), ASH_MAX(high.y, point.y)};
    }
    return (ash_tiled_point){(low.x + high.x) / 2, (low.y + high.y) / 2};
}

/* Some exporters write every key, with false or null for the shapes that an object is not. */
static const ash_json *shape_key(const ash_json *object, const char *key) {
    const ash_json *item = ash_json_get(object, key);
    const bool is_off = !item || item->type == ASH_JSON_NULL ||
                        (item->type == ASH_JSON_BOOL && item->text[0] == 'f');
    return is_off ? NULL : item;
}

void ash__tiled_read_shape(reader *in, const ash_json *from, ash_tiled_object *object) {
    static const char *const keys[] = {
        [ASH_TILED_ELLIPSE] = "ellipse", [ASH_TILED_CAPSULE] = "capsule",
        [ASH_TILED_POINT] = "point",     [ASH_TILED_TEXT] = "text",
        [ASH_TILED_POLYGON] = "polygon", [ASH_TILED_POLYLINE] = "polyline"};

    for (uint32_t shape = ASH_TILED_ELLIPSE; shape <= ASH_TILED_POLYLINE; shape++) {
        const ash_json *given = shape_key(from, keys[shape]);
        if (given) {
            const point_list points =
                shape >= ASH_TILED_POLYGON ? read_points(in, given) : (point_list){0};
            object->shape = (ash_tiled_shape)shape;
            object->points = points.items;
            object->point_count = points.count;
            object->middle = middle_of(points);
            return;
        }
    }
}

/* Text stands upright on the screen, and every other shape lies on the ground. */
void ash__tiled_place_shape(const ash_tiled *map, ash_tiled_object *object) {
    const ash_tiled_point half = {object->width / 2, object->height / 2};
    const bool fills_box = object->shape <= ASH_TILED_CAPSULE;

    object->middle = object->shape == ASH_TILED_TEXT
                         ? half
                         : ash_tiled_project(map, fills_box ? half : object->middle);
}

/* ---- Tiles ---- */

tile_style ash__tiled_read_style(reader *in, const ash_json *tileset) {
    static const char *const alignments[] = {"unspecified", "topleft",     "top",   "topright",
                                             "left",        "center",      "right", "bottomleft",
                                             "bottom",      "bottomright", NULL};
    const ash_json *offset = ash_json_optional(&in->report, tileset, "tileoffset", ASH_JSON_OBJECT);
    tile_style style = {.natural = {point_of(in, offset, "x", "y"),
                                    point_of(in, tileset, "tilewidth", "tileheight")},
                        .fills_cell = strcmp(text_of(in, tileset, "tilerendersize"), "grid") == 0,
                        .keeps_aspect =
                            strcmp(text_of(in, tileset, "fillmode"), "preserve-aspect-fit") == 0};

    (void)ash_json_choice(&in->report, ash_json_get(tileset, "objectalignment"), alignments,
                          &style.alignment);
    return style;
}

static bool has_area(ash_tiled_point size) {
    return size.x > 0 && size.y > 0;
}

/* A tileset's offset grows with the tile, but is not flipped with it. */
static ash_tiled_point scaled_offset(const tile_style *style, ash_tiled_point natural,
                                     ash_tiled_point drawn) {
    ash_tiled_point scale = {1, 1};

    if (has_area(natural)) {
        scale = (ash_tiled_point){drawn.x / natural.x, drawn.y / natural.y};
    }
    if (style->keeps_aspect) {
        scale.x = scale.y = ASH_MIN(scale.x, scale.y);
    }
    return (ash_tiled_point){style->natural.offset.x * scale.x, style->natural.offset.y * scale.y};
}

ash_tiled_tileset ash__tiled_style_in_layer(const ash_tiled *map, const tile_style *style) {
    const ash_tiled_point cell = {map->tile_width, map->tile_height};

    return style->fills_cell
               ? (ash_tiled_tileset){scaled_offset(style, style->natural.tile_size, cell), cell}
               : style->natural;
}

/* The object's position is a point of the picture that the alignment names, as a column and a row
 * of three. The middle is measured from there. */
void ash__tiled_place_tile(const ash_tiled *map, const tile_style *style, const tile_details *tile,
                           ash_tiled_object *object) {
    enum { BOTTOM_LEFT = 7, BOTTOM = 8 };
    const bool has_image = tile && tile->has_image;
    const ash_tiled_point natural = has_image ? tile->size : style->natural.tile_size;
    const bool has_offset = style->natural.offset.x != 0 || style->natural.offset.y != 0;

    object->shape = ASH_TILED_TILE;
    object->point_count = 0;
    object->width = object->width != 0 ? object->width : natural.x;
    object->height = object->height != 0 ? object->height : natural.y;
    const ash_tiled_point size = {object->width, object->height};
    object->is_unsized = has_image && !has_area(natural) && (has_offset || !has_area(size));

    const uint32_t usual = is_isometric(map) ? BOTTOM : BOTTOM_LEFT;
    const uint32_t column = ((style->alignment ? style->alignment : usual) - 1) % 3;
    const uint32_t row = ((style->alignment ? style->alignment : usual) - 1) / 3;
    const ash_tiled_point offset = scaled_offset(style, natural, size);

    /* A diagonal flip swaps the sides, and Tiled shifts the picture by half their difference. */
    const double swap = object->tile & ASH_TILED_FLIP_DIAGONAL ? (size.y - size.x) / 2 : 0;
    object->middle = (ash_tiled_point){size.x * (1.0 - column) / 2 + offset.x + swap,
                                       size.y * (1.0 - row) / 2 + offset.y + swap};
}
