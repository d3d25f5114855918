/* scene.c: what the page draws. A blueprint is sent once; after that a machine or a fragment
 * costs its place and the runs of its living blocks. */
#include "net/sim/views/writers.h"
#include "sim/ai/fog.h"
#include "sim/ai/movement.h"
#include "sim/machines/machines.h"
#include "sim/physics/physics.h"
#include "sim/rules/pickups.h"

enum {
    MAX_DEBRIS = 768,
    MAX_EXPORTED_DEBRIS = 192,
    MAX_CORNERS = 16,
    MAX_DRAWN_CELLS = 1 << 20,
    FOG_TEAMS = 8, /* Each is named by one digit. */
    SHOT_TICKS = 5
};

void ash__json_pack_point(ash__json *json, ash_vec3 point) {
    ash__json_pack(json, point.x);
    ash__json_pack(json, point.y);
    ash__json_pack(json, point.z);
}

static void write_vector(ash__json *json, const char *key, ash_vec3 vector) {
    ash__json_floats(json, key, (const float[]){vector.x, vector.y, vector.z}, 3);
}

/* ---- Bodies ---- */

/* The lengths of the runs of blocks, alive and dead by turns. */
static void write_runs(ash__json *json, const uint64_t *alive, uint32_t count) {
    bool is_alive = true;
    uint32_t start = 0;

    /* The last run is left out if it is alive, so a whole machine has none. */
    for (uint32_t block = 0; block <= count; block++) {
        if (block % 64 == 0 && block + 64 <= count && alive[block / 64] == (is_alive ? ~0ULL : 0)) {
            block += 63;
        } else if ((block == count || ash__bit(alive, block)) != is_alive) {
            ash__json_pack(json, block - start);
            start = block;
            is_alive = !is_alive;
        }
    }
}

static void write_blocks(ash_world *world, ash_entity entity, ash_asset model, float block_size,
                         ash__json *json) {
    const ash_blueprint *blueprint = ash_blueprint_get(world, model);

    ash__json_hex(json, "model", model.bits);
    ash__json_real(json, "block", block_size > 0 ? block_size : 1, true);

    const uint32_t word_count = (blueprint->block_count + 63) / 64;
    uint64_t *alive = ash_obtain(ash_world_allocator(world), word_count, sizeof *alive);
    json->out->failed |= !alive;

    ash__json_open(json, "alive", '"');
    if (alive && ash_machine_get_alive(world, entity, alive, word_count) == ASH_OK) {
        write_runs(json, alive, blueprint->block_count);
    }
    ash__json_close(json, '"');
    ash_release(ash_world_allocator(world), alive, word_count, sizeof *alive);
}

static void write_fragment(ash_world *world, ash_entity entity, const ash_fragment *fragment,
                           ash__json *json) {
    const uint16_t *low = fragment->low;
    const uint16_t *high = fragment->high;

    write_blocks(world, entity, fragment->blueprint, fragment->block_size, json);
    write_vector(json, "low", ash_vec3_make(low[0], low[1], low[2]));
    write_vector(json, "high", ash_vec3_make(high[0], high[1], high[2]));
}

static void write_machine(ash_world *world, ash_entity entity, const ash_machine *machine,
                          ash__json *json) {
    write_blocks(world, entity, machine->blueprint, machine->block_size, json);
    ash__json_id(json, "group", ash_machine_group(world, entity).bits);

    const ash_shot *shot = ash_get(world, entity, ash_shot);
    ash__json_open(json, "shot", '"');
    if (shot && ash_tick(world) - shot->tick <= SHOT_TICKS) {
        ash__json_pack_point(json, shot->from);
        ash__json_pack_point(json, shot->to);
    }
    ash__json_close(json, '"');
}

static void write_shape(ash__json *json, const char *shape, ash_vec3 half_size) {
    ash__json_string(json, "shape", shape);
    write_vector(json, "size", half_size);
}

/* Games give their entities no looks, so this goes by what an entity does. */
static void write_looks(const ash_world *world, ash_entity entity, ash__json *json) {
    const ash_solid *solid = ash_get(world, entity, ash_solid);
    const ash_mover *mover = ash_get(world, entity, ash_mover);
    const ash_collector *collector = ash_get(world, entity, ash_collector);
    const ash_health_kit *kit = ash_get(world, entity, ash_health_kit);
    const ash_health *health = ash_get(world, entity, ash_health);

    /* A destroyed solid stops nothing, so only a mark is left of it. */
    if (solid && health && health->current <= 0) {
        write_shape(json, "marker", ash_vec3_make(0.5F, 0.5F, 0.1F));
    } else if (solid) {
        write_shape(json, "box", solid->half_size);
    } else if (mover || collector) {
        const float radius = mover ? mover->radius : collector->radius;
        write_shape(json, "unit", ash_vec3_make(radius, radius * 0.9F, radius * 0.6F));
    } else if (kit) {
        write_shape(json, "gem", ash_vec3_make(kit->radius, kit->radius, kit->radius));
    } else if (health) {
        write_shape(json, "tower", ash_vec3_make(1, 1, 1));
    } else if (ash_has(world, entity, ash_velocity)) {
        write_shape(json, "marker", ash_vec3_make(0.3F, 0.1F, 0.1F));
    } else {
        write_shape(json, "gem", ash_vec3_make(0.6F, 0.6F, 0.6F));
    }
}

static void write_path(const ash_world *world, ash_entity entity, ash_vec3 position,
                       ash__json *json) {
    const ash_mover *mover = ash_get(world, entity, ash_mover);
    const ash_terrain *terrain = ash_resource(world, ash_terrain);

    ash__json_open(json, "path", '"');
    if (mover->state == ASH_MOVE_WALKING) {
        ash_cell corners[MAX_CORNERS];
        const uint32_t count =
            terrain ? ash_path_corners(world, entity, ash_terrain_cell(terrain, position), corners,
                                       MAX_CORNERS)
                    : 0;

        for (uint32_t i = 0; i < ASH_MAX(count, 1); i++) {
            const ash_vec3 turn = count > 0 ? ash_terrain_centre(terrain, corners[i]) : mover->goal;
            ash__json_pack(json, turn.x);
            ash__json_pack(json, turn.y);
        }
    }
    ash__json_close(json, '"');
}

static void write_status(ash_world *world, ash_entity entity, ash__json *json) {
    const ash_name *name = ash_get(world, entity, ash_name);
    const ash_health *health = ash_get(world, entity, ash_health);
    const uint32_t owner = ash_owner_of(world, entity);
    const ash_entity player = owner ? ash_player_find(world, owner) : ASH_NO_ENTITY;

    if (name) {
        ash__json_string_within(json, "name", name->text, sizeof name->text);
    }
    if (health && health->maximum > 0) {
        /* Rounding must not make the living look dead. */
        const double share = ASH_MAX((double)health->current / health->maximum, 0.001);
        ash__json_coarse(json, "health", health->current > 0 ? share : 0);
    }

    const uint32_t team = ash_team_of(world, entity);
    ash__json_uint(json, "team", team ? team : ash_team_of(world, player));

    if (ash_resource(world, ash_terrain)) {
        unsigned hidden = 0; /* A bit for each team that cannot see it. */
        for (uint32_t viewer = 1; viewer <= FOG_TEAMS; viewer++) {
            hidden |= (unsigned)ash_fog_hidden(world, viewer, entity) << (viewer - 1);
        }
        ash__json_uint(json, "hidden", hidden);
    }
}

static void write_shell(ash__json *json, ash_world *world, ash_entity entity) {
    const ash_shell *shell = ash_get(world, entity, ash_shell);
    ash_ray streak;

    (void)ash_shell_at(world, shell, (double)ash_tick(world) - 2, &streak.from);
    const bool flies = ash_shell_at(world, shell, (double)ash_tick(world), &streak.to);
    ash__json_open(json, "shot", '"');
    if (flies) {
        ash__json_pack_point(json, streak.from);
        ash__json_pack_point(json, streak.to);
    }
    ash__json_close(json, '"');
}

static void write_body(ash__json *json, ash_world *world, ash_entity entity) {
    const ash_transform place = *ash_get(world, entity, ash_transform);
    const ash_quat turn = place.rotation;

    write_vector(json, "at", place.position);
    ash__json_floats(json, "turn", (const float[]){turn.x, turn.y, turn.z, turn.w}, 4);
    write_status(world, entity, json);

    const ash_machine *machine = ash_get(world, entity, ash_machine);
    const ash_fragment *fragment = ash_get(world, entity, ash_fragment);
    if (machine && ash_blueprint_get(world, machine->blueprint)) {
        write_machine(world, entity, machine, json);
    } else if (fragment && ash_blueprint_get(world, fragment->blueprint)) {
        write_fragment(world, entity, fragment, json);
    } else {
        write_looks(world, entity, json);
    }

    if (ash_has(world, entity, ash_mover)) {
        write_path(world, entity, place.position, json);
    }
}

static uint32_t packed(const uint8_t *colour) {
    return (uint32_t)colour[0] << 16 | (uint32_t)colour[1] << 8 | colour[2];
}

static void write_debris(const ash_world *world, uint32_t limit, ash__json *json) {
    const uint32_t count = ash_debris_get(world, NULL, 0);
    if (count == 0) {
        return;
    }

    ash_debris *pieces = ash_obtain(ash_world_allocator(world), count, sizeof *pieces);
    if (!pieces) {
        json->out->failed = true;
        return;
    }

    /* The newest, each shrinking away as it ages. */
    (void)ash_debris_get(world, pieces, count);
    for (uint32_t i = count - ASH_MIN(count, limit); i < count; i++) {
        ash__json_pack_point(json, pieces[i].position);
        ash__json_pack(json, pieces[i].size * ash_clamp(3 * (1 - pieces[i].age), 0.1F, 1));
        ash__json_pack(json, packed(pieces[i].colour));
    }
    ash_release(ash_world_allocator(world), pieces, count, sizeof *pieces);
}

ash_status ash__view_scene(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ASH_TRY(
        ash__json_each(&json, "bodies", request->world, ASH_ID(ash_transform), write_body, err));
    ASH_TRY(ash__json_each(&json, "shells", request->world, ASH_ID(ash_shell), write_shell, err));

    ash__json_open(&json, "debris", '"');
    write_debris(request->world, request->is_export ? MAX_EXPORTED_DEBRIS : MAX_DEBRIS, &json);
    ash__json_close(&json, '"');
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- Physics ---- */

static void write_touches(ash__json *json, ash_world *world, ash_entity entity) {
    uint32_t count = 0;
    const ash_contact *contacts = ash_buffer_get(world, entity, ash_contact, &count);
    ash__json_open(json, "contacts", '"');
    for (uint32_t i = 0; i < count; i++) {
        ash__json_pack_point(json, contacts[i].point);
        ash__json_pack_point(json, contacts[i].normal);
    }
    ash__json_close(json, '"');

    ash_ray rays[ASH_MAX_WHEEL_RAYS];
    count = ash_body_wheels(world, entity, rays);
    ash__json_open(json, "wheels", '"');
    for (uint32_t i = 0; i < count; i++) {
        ash__json_pack_point(json, rays[i].from);
        ash__json_pack_point(json, rays[i].to);
    }
    ash__json_close(json, '"');
}

/* An export leaves it out, since nearly every number changes in every frame. */
ash_status ash__view_physics(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    ash__json json = ash__page_json(out);
    return request->is_export
               ? ASH_OK
               : ash__json_each(&json, NULL, request->world, ASH_ID(ash_body), write_touches, err);
}

/* ---- Blueprints ---- */

static uint32_t row_length(const ash_block_cell *cells, uint32_t count) {
    uint32_t length = 1;
    while (length < count && cells[length].x == cells->x + length && cells[length].y == cells->y &&
           cells[length].z == cells->z && cells[length].colour == cells->colour) {
        length++;
    }
    return length;
}

/* Blocks come in order, as rows along x: x, y, z, colour and length. */
ash_status ash__view_blueprint(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_blueprint *blueprint = ash_blueprint_get(request->world, request->asset);
    (void)err;
    if (!blueprint) {
        return ASH_OK;
    }

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_open(&json, "size", '[');
    for (size_t axis = 0; axis < ASH_COUNT_OF(blueprint->size); axis++) {
        ash__json_uint(&json, NULL, blueprint->size[axis]);
    }
    ash__json_close(&json, ']');

    ash__json_open(&json, "palette", '"');
    for (size_t i = 0; i < ASH_COUNT_OF(blueprint->palette); i++) {
        ash__json_pack(&json, packed(blueprint->palette[i]));
    }
    ash__json_close(&json, '"');

    ash__json_open(&json, "rows", '"');
    for (uint32_t at = 0; at < blueprint->block_count;) {
        const ash_block_cell *cell = &blueprint->cells[at];
        const uint32_t length = row_length(cell, blueprint->block_count - at);

        ash__json_pack_point(&json, ash_vec3_make(cell->x, cell->y, cell->z));
        ash__json_pack(&json, cell->colour);
        ash__json_pack(&json, length);
        at += length;
    }
    ash__json_close(&json, '"');

    ash__json_label(&json, "name", ash_asset_source(request->world, request->asset)->name);
    ash__json_close(&json, '}');
    return ASH_OK;
}

/* ---- Terrain and fog: runs of cells, each a value and a length ---- */

typedef struct run {
    float value;
    uint32_t length;
} run;

static void end_run(ash__json *json, run *current) {
    if (current->length > 0) {
        ash__json_pack(json, current->value);
        ash__json_pack(json, current->length);
    }
    current->length = 0;
}

static void extend_run(ash__json *json, run *current, float value) {
    if (value != current->value) {
        end_run(json, current);
    }
    current->value = value;
    current->length++;
}

static const ash_terrain *drawn_terrain(const ash_world *world) {
    const ash_terrain *terrain = ash_resource(world, ash_terrain);
    return terrain && (uint64_t)terrain->width * terrain->height <= MAX_DRAWN_CELLS ? terrain
                                                                                    : NULL;
}

static void write_cells(ash__json *json, const ash_ground *ground, bool walls) {
    run current = {0};
    ash__json_open(json, walls ? "walls" : "heights", '"');

    for (int32_t row = 0; row < ground->rows; row++) {
        for (int32_t column = 0; column < ground->columns; column++) {
            const ash_ground_cell cell = ash_ground_cell_at(ground, column, row);
            extend_run(json, &current, walls ? cell.wall : cell.height);
        }
    }

    end_run(json, &current);
    ash__json_close(json, '"');
}

/* It reads the world's ground and not the terrain's levels, so the page draws what rays meet. */
ash_status ash__view_terrain(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_terrain *terrain = ash_resource(request->world, ash_terrain);
    const ash_ground ground = ash_ground_get(request->world);
    const int64_t cells = (int64_t)ground.columns * ground.rows;
    (void)err;
    if (cells > MAX_DRAWN_CELLS || (cells == 1 && !terrain)) {
        return ASH_OK;
    }

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    ash__json_uint(&json, "width", (uint32_t)ground.columns);
    ash__json_uint(&json, "height", (uint32_t)ground.rows);
    ash__json_real(&json, "cell", ground.cell_size, true);
    write_vector(&json, "origin",
                 ash_vec3_make(ground.x, ground.y, terrain ? terrain->origin.z : 0));
    write_cells(&json, &ground, false);
    write_cells(&json, &ground, true);
    ash__json_close(&json, '}');
    return ASH_OK;
}

ash_status ash__view_fog(const ash_view_request *request, ash_bytes *out, ash_error *err) {
    const ash_terrain *terrain = drawn_terrain(request->world);
    if (!terrain) {
        return ASH_OK;
    }

    const size_t count = (size_t)terrain->width * terrain->height;
    uint8_t *states = ash_obtain(ash_world_allocator(request->world), count, 1);
    if (!states) {
        return ash_no_memory(err);
    }

    ash__json json = ash__page_json(out);
    ash__json_open(&json, NULL, '{');
    for (uint32_t team = 1;
         team <= FOG_TEAMS && ash_fog_copy(request->world, team, states, count) == ASH_OK; team++) {
        const char key[] = {(char)('0' + team), '\0'};
        ash__json_open(&json, key, '"');

        run current = {0};
        for (size_t i = 0; i < count; i++) {
            extend_run(&json, &current, states[i]);
        }
        end_run(&json, &current);
        ash__json_close(&json, '"');
    }

    ash__json_close(&json, '}');
    ash_release(ash_world_allocator(request->world), states, count, 1);
    return ASH_OK;
}
