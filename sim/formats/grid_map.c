/* grid_map.c: reads Moving AI maps and scenarios.
 *
 *     type octile        version 1
 *     height 2           bucket  map  width  height  start x  start y  goal x  goal y  length
 *     width 3            ...
 *     map
 *     ..@
 *     .T.
 */
#include "sim/formats/grid_map.h"

#include "sim/formats/formats_private.h"
#include "sim/formats/text.h"

#include <inttypes.h>

static void skip_within_line(ash__scanner *in) {
    in->at += strspn(in->at, " \t");
}

static ash_status end_line(ash__scanner *in) {
    skip_within_line(in);
    if (*in->at != '\n' && *in->at != '\0') {
        return ash__scanner_expected(in, "the end of the line");
    }

    ash__scanner_skip_spaces(in);
    return ASH_OK;
}

static size_t word_length(ash__scanner *in) {
    skip_within_line(in);
    return strcspn(in->at, " \t\n");
}

/* A side that is too long is a limit of ours. Any other number out of range is a bad file. */
static ash_status read_whole(ash__scanner *in, const char *what, uint32_t min, uint32_t max,
                             uint32_t *result) {
    const size_t length = word_length(in);
    if (length == 0) {
        return ash__scanner_expected(in, what);
    }

    uint64_t value = 0;
    const bool is_number = ash_text_uint64(in->at, length, &value) == length;
    if (!is_number || value < min || value > max) {
        const bool is_limit = is_number && value > max && max == ASH_MAX_GRID_MAP_SIDE;
        return ash__scanner_fail(in, is_limit ? ASH_LIMIT : ASH_BAD_DATA, in->at,
                                 "expected %s, from %" PRIu32 " to %" PRIu32 ", found '%.*s'", what,
                                 min, max, (int)ASH_MIN(length, 24), in->at);
    }

    *result = (uint32_t)value;
    in->at += length;
    return ASH_OK;
}

/* ---- Maps ---- */

/* The height and the width may come in either order. */
static ash_status read_header(ash__scanner *in, ash_grid_map *map) {
    ash__scanner_skip_spaces(in);
    if (!ash__scanner_accept(in, "type")) {
        return ash__scanner_expected(in, "'type octile'");
    }
    skip_within_line(in);
    if (!ash__scanner_accept(in, "octile")) {
        return ash__scanner_expected(in, "'octile'");
    }
    ASH_TRY(end_line(in));

    while (map->width == 0 || map->height == 0) {
        if (map->height == 0 && ash__scanner_accept(in, "height")) {
            ASH_TRY(read_whole(in, "the height", 1, ASH_MAX_GRID_MAP_SIDE, &map->height));
        } else if (map->width == 0 && ash__scanner_accept(in, "width")) {
            ASH_TRY(read_whole(in, "the width", 1, ASH_MAX_GRID_MAP_SIDE, &map->width));
        } else {
            return ash__scanner_expected(in, map->height == 0 ? "'height'" : "'width'");
        }
        ASH_TRY(end_line(in));
    }

    return ash__scanner_accept(in, "map") ? end_line(in) : ash__scanner_expected(in, "'map'");
}

/* Checks the rows, and copies them if there is `terrain`. */
static ash_status read_rows(ash__scanner *in, const ash_grid_map *map, char *terrain) {
    for (uint32_t y = 0; y < map->height; y++) {
        if (*in->at == '\0') {
            return ash__scanner_fail(in, ASH_BAD_DATA, in->at,
                                     "the file ends after %" PRIu32 " of %" PRIu32 " rows", y,
                                     map->height);
        }

        const char *row = in->at;
        const size_t length = strspn(row, ".G@OTSW");
        in->at += length;
        if (*in->at != '\0' && !ash__is_space(*in->at)) {
            return ash__scanner_expected(in, "a terrain letter (one of . G S @ O T W)");
        }
        if (length != map->width) {
            return ash__scanner_fail(in, ASH_BAD_DATA, row + ASH_MIN(length, map->width),
                                     "row %" PRIu32 " has %lu cells, and the width is %" PRIu32, y,
                                     (unsigned long)length, map->width);
        }

        if (terrain) {
            memcpy(terrain + (size_t)y * map->width, row, length);
        }
        ASH_TRY(end_line(in));
    }

    if (*in->at != '\0') {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at,
                                 "there are more rows than the height, %" PRIu32, map->height);
    }
    return ASH_OK;
}

static ash_grid_map *read_map(ash__scanner *in, const ash_allocator *allocator) {
    ash_grid_map header = {0};
    if (read_header(in, &header) != ASH_OK) {
        return NULL;
    }

    /* The rows are checked first, so that a header alone cannot ask for memory. */
    const char *first_row = in->at;
    const size_t cells = (size_t)header.width * header.height;
    ash_grid_map *map =
        read_rows(in, &header, NULL) == ASH_OK
            ? ash__arena_create(allocator, sizeof *map + 2 * (uint64_t)cells + 1, in->err)
            : NULL;
    if (!map) {
        return NULL;
    }

    uint8_t *open = (uint8_t *)(map + 1);
    char *terrain = (char *)(open + cells);
    in->at = first_row;
    (void)read_rows(in, &header, terrain);
    for (size_t i = 0; i < cells; i++) {
        open[i] = terrain[i] == '.' || terrain[i] == 'G' || terrain[i] == 'S';
    }

    *map = (ash_grid_map){header.width, header.height, open, terrain};
    return map;
}

ash_grid_map *ash_grid_map_read(const ash_source *source, ash_error *err) {
    ash__scanner in;
    ash_grid_map *map =
        ash__scanner_open(&in, source, err) == ASH_OK ? read_map(&in, &source->allocator) : NULL;

    ash__scanner_close(&in);
    return map;
}

void ash_grid_map_destroy(ash_grid_map *map) {
    ash__arena_destroy(map);
}

/* ---- Scenarios ---- */

static ash_status read_length(ash__scanner *in, const char *what, double *value) {
    const size_t length = word_length(in);
    if (length == 0 || ash_text_double(in->at, length, value) != length || *value < 0) {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at,
                                 "expected %s, a number such as 1.0, found '%.*s'", what,
                                 (int)ASH_MIN(length, 24), in->at);
    }

    in->at += length;
    return ASH_OK;
}

/* The path may hold spaces, so it is every word that comes before the last seven. */
static ash_status skip_map_path(ash__scanner *in) {
    enum { NUMBERS_AFTER = 7 };
    const char *start = in->at;

    size_t words = 0;
    for (size_t length; (length = word_length(in)) > 0; in->at += length) {
        words++;
    }
    if (words <= NUMBERS_AFTER) {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at,
                                 "the line has %lu of the 9 columns: bucket, map, width, height, "
                                 "start x, start y, goal x, goal y, length",
                                 (unsigned long)words + 1);
    }

    for (in->at = start; words > NUMBERS_AFTER; words--) {
        const size_t length = word_length(in);
        in->at += length;
    }
    return ASH_OK;
}

static ash_status read_problem(ash__scanner *in, ash_grid_problem *problem) {
    problem->line = ash__scanner_place(in, in->at).line;
    ASH_TRY(read_whole(in, "the bucket", 0, UINT32_MAX, &problem->bucket));
    ASH_TRY(skip_map_path(in));

    ASH_TRY(read_whole(in, "the width", 1, ASH_MAX_GRID_MAP_SIDE, &problem->map_width));
    ASH_TRY(read_whole(in, "the height", 1, ASH_MAX_GRID_MAP_SIDE, &problem->map_height));
    ASH_TRY(read_whole(in, "the start's x", 0, problem->map_width - 1, &problem->start_x));
    ASH_TRY(read_whole(in, "the start's y", 0, problem->map_height - 1, &problem->start_y));
    ASH_TRY(read_whole(in, "the goal's x", 0, problem->map_width - 1, &problem->goal_x));
    ASH_TRY(read_whole(in, "the goal's y", 0, problem->map_height - 1, &problem->goal_y));
    ASH_TRY(read_length(in, "the length", &problem->length));
    return end_line(in);
}

/* Checks and counts the problems, and keeps them if there are `problems`. */
static ash_status read_problems(ash__scanner *in, ash_grid_problem *problems, uint32_t *count) {
    ash__scanner_rewind(in);
    ash__scanner_skip_spaces(in);
    if (!ash__scanner_accept(in, "version")) {
        return ash__scanner_expected(in, "'version 1'");
    }

    double version;
    ASH_TRY(read_length(in, "the version", &version));
    if (version != 1) {
        return ash__scanner_fail(in, ASH_BAD_DATA, in->at - 1, "only version 1 is known");
    }
    ASH_TRY(end_line(in));

    for (*count = 0; *in->at != '\0'; (*count)++) {
        ash_grid_problem unkept;
        ASH_TRY(read_problem(in, problems ? &problems[*count] : &unkept));
    }
    return ASH_OK;
}

/* Read twice, as a map is: once to count, and once into a block of the right size. */
static ash_grid_scenario *read_scenario(ash__scanner *in, const ash_allocator *allocator) {
    uint32_t count;
    if (read_problems(in, NULL, &count) != ASH_OK) {
        return NULL;
    }

    struct {
        ash_grid_scenario scenario;
        ash_grid_problem problems[];
    } *block = ash__arena_create(
        allocator, sizeof *block + (uint64_t)count * sizeof(ash_grid_problem), in->err);
    if (!block) {
        return NULL;
    }

    (void)read_problems(in, block->problems, &count);
    block->scenario = (ash_grid_scenario){block->problems, count};
    return &block->scenario;
}

ash_grid_scenario *ash_grid_scenario_read(const ash_source *source, ash_error *err) {
    ash__scanner in;
    ash_grid_scenario *scenario = ash__scanner_open(&in, source, err) == ASH_OK
                                      ? read_scenario(&in, &source->allocator)
                                      : NULL;

    ash__scanner_close(&in);
    return scenario;
}

void ash_grid_scenario_destroy(ash_grid_scenario *scenario) {
    ash__arena_destroy(scenario);
}
