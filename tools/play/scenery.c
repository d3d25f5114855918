/* scenery.c: draws a match: its ground and fog, all that stands there, and what flies. */
#include "net/sim/views/writers.h"
#include "sim/ai/fog.h"
#include "sim/base/ground.h"
#include "sim/rules/objectives.h"
#include "sim/rules/pickups.h"
#include "tools/play/battle.h"

enum { MOST_DEBRIS = 2048, DRAWN_DEBRIS = 700, TRACER_TICKS = 4, DISSOLVE_TICKS = 30 };

#define FLASH_NS UINT64_C(280000000)
#define FOG_NS UINT64_C(150000000)
#define AMBER 0xf5b14cU

static float seconds_of(const battle *self) {
    return (float)(self->now_ns / 1000000 % 62832) / 1000;
}

/* Returns the tick that the entity is drawn at. */
static double tick_of(const battle *self, ash_entity entity) {
    return ash_has(self->world, entity, ash_predicted) ? self->info->due_tick
                                                       : self->info->drawn_tick;
}

/* ---- Machines ---- */

static void draw_machine(const battle *self, picture *onto, ash_entity entity, ash_transform pose) {
    const ash_machine *machine = ash_get(self->world, entity, ash_machine);
    const ash_shot *shot = ash_get(self->world, entity, ash_shot);
    const float dead_for = (float)(self->info->drawn_tick - (double)machine->wrecked_tick);
    const double age = shot ? tick_of(self, entity) - (double)shot->tick : -1;

    picture_add_blocks(onto, self->world, entity, pose,
                       machine->wrecked ? ash_clamp(1.2F - dead_for / 20, 0, 0.99F) : 1);

    if (shot && age >= 0 && age < (double)TRACER_TICKS) {
        const float spent = (float)age / (float)TRACER_TICKS;
        const ash_ray streak = {ash_vec3_lerp(shot->from, shot->to, spent * 0.7F), shot->to};

        picture_add_line(onto, streak, 0.09F, picture_colour(0xffe9b0, 1));
        picture_add_cube(onto, SHAPE_GLOW, shot->from, 0.3F * (1 - spent),
                         picture_colour(0xfff3c8, 1));
    }
}

static void draw_shells(const battle *self, picture *onto) {
    for (ash_iter it = ash_iterate(self->world, self->shells); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const ash_shell *shell = &ash_read(&it, ash_shell)[row];
            const double tick = tick_of(self, it.entities[row]);
            ash_ray streak;

            (void)ash_shell_at(self->world, shell, tick - 2, &streak.from);
            if (ash_shell_at(self->world, shell, tick, &streak.to)) {
                picture_add_line(onto, streak, 0.28F, picture_colour(0xffc46b, 1));
            }
        }
    }
}

static void draw_debris(const battle *self, picture *onto) {
    ash_debris pieces[MOST_DEBRIS];
    const uint32_t count = ASH_MIN(ash_debris_get(self->world, pieces, MOST_DEBRIS), MOST_DEBRIS);

    for (uint32_t i = count - ASH_MIN(count, DRAWN_DEBRIS); i < count; i++) {
        const ash_debris *piece = &pieces[i];
        const float half = piece->size / 2 * ash_clamp(3 * (1 - piece->age), 0, 1);
        const ash_vec3 spin = ash_vec3_scale(piece->velocity, piece->age);
        const uint32_t rgb =
            (uint32_t)(piece->colour[0] << 16 | piece->colour[1] << 8 | piece->colour[2]);

        picture_add(onto, SHAPE_CUBE, (ash_transform){piece->position, {spin.y, spin.x, 1, 1}},
                    ash_vec3_make(half, half, half), picture_colour(rgb, 0.1F));
    }
}

/* Each is a few glowing cubes that fly apart and shrink. */
static void draw_flashes(const battle *self, picture *onto) {
    for (uint32_t i = 0; i < ASH_MIN(self->news.flash_count, BATTLE_FLASHES); i++) {
        const struct battle_flash *flash = &self->news.flashes[i];
        const float age =
            (float)(self->now_ns - flash->at_ns) / (float)FLASH_NS / sqrtf(flash->size);
        ash_rng rng = {flash->at_ns + i};

        for (uint32_t spark = 0; age < 1 && spark < 7; spark++) {
            ash_vec3 way = {ash_rng_float(&rng, -1, 1), 0, 0};
            way.y = ash_rng_float(&rng, -1, 1);
            way.z = ash_rng_float(&rng, -0.3F, 1.2F);

            const float half = flash->size * 0.4F * (1 - age);
            const ash_vec3 centre =
                ash_vec3_add(flash->point, ash_vec3_scale(way, flash->size * 1.6F * sqrtf(age)));
            picture_add(onto, SHAPE_GLOW, (ash_transform){centre, {way.x, way.y, way.z, 1}},
                        ash_vec3_make(half, half, half),
                        (picture_tint){1, 0.95F - 0.65F * age, 0.7F - 0.7F * sqrtf(age), 1});
        }
    }
}

static void draw_routes(const battle *self, picture *onto) {
    for (ash_iter it = ash_iterate(self->world, self->objectives); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const ash_objective *objective = &ash_read(&it, ash_objective)[row];
            uint32_t count;
            const ash_escort_point *route =
                ash_buffer_get(self->world, it.entities[row], ash_escort_point, &count);

            for (uint32_t i = objective->count;
                 objective->state == ASH_OBJECTIVE_ACTIVE && i < count; i++) {
                picture_add_ring(onto, ash_vec3_add(route[i].position, ash_vec3_make(0, 0, 0.4F)),
                                 ASH_MAX(route[i].radius, 2), picture_colour(AMBER, 1));
            }
        }
    }
}

/* ---- Everything else ---- */

static void stand(picture *onto, picture_shape shape, ash_transform pose, ash_vec3 half,
                  picture_tint tint) {
    pose.position.z += half.z;
    picture_add(onto, shape, pose, half, tint);
}

/* The skirmish ignores z, so its units are lifted onto the hills. They face the way that they go.
 */
static void draw_unit(const battle *self, picture *onto, ash_entity entity, ash_transform pose) {
    const skirmish_unit *unit = ash_get(self->world, entity, skirmish_unit);
    const ash_vec3 way =
        ash_vec3_sub(ash_get(self->world, entity, ash_transform)->position, pose.position);
    const ash_ground ground = ash_ground_get(self->world);
    const uint32_t team = ash_team_of(self->world, entity);
    const float size = unit->kind == SKIRMISH_MINER ? 0.34F : 0.45F;

    pose.position.z = ash_ground_height(&ground, pose.position, NULL);
    if (unit->kind == SKIRMISH_BASE) {
        stand(onto, SHAPE_BUILDING, pose, ash_vec3_make(2.1F, 2.1F, 2.4F), picture_team(team, 0));
    } else if (unit->kind == SKIRMISH_FIELD) {
        stand(onto, SHAPE_GEM, pose, ash_vec3_make(1.6F, 1.6F, 2.6F),
              picture_colour(0x5fe3b3, 0.25F));
    } else {
        pose.rotation = ash_quat_yaw(ash_atan2(way.y, way.x));
        stand(onto, SHAPE_UNIT, pose, ash_vec3_make(size, size * 0.9F, size * 0.6F),
              picture_team(team, unit->kind == SKIRMISH_MINER ? 0.4F : 0));

        if (team == self->info->self.team && self->wishes.squads >> unit->squad % 32 & 1) {
            pose.position.z += 0.05F;
            picture_add_ring(onto, pose.position, 0.7F, picture_colour(0xffffff, 1));
        }
    }
}

static void draw_entity(const battle *self, picture *onto, ash_entity entity) {
    const ash_world *world = self->world;
    const ash_fragment *piece = ash_get(world, entity, ash_fragment);
    const ash_health_kit *kit = ash_get(world, entity, ash_health_kit);
    const ash_solid *solid = ash_get(world, entity, ash_solid);
    const ash_health *health = ash_get(world, entity, ash_health);
    const arena_rules *arena = ash_resource(world, arena_rules);
    ash_transform pose = battle_pose(self, entity);

    if (ash_has(world, entity, ash_machine)) {
        draw_machine(self, onto, entity, pose);
    } else if (piece) {
        const float left = (float)((double)piece->end_tick - self->info->drawn_tick);
        picture_add_blocks(onto, self->world, entity, pose,
                           ash_clamp(left / (float)DISSOLVE_TICKS, 0, 1));
    } else if (solid && !(health && health->current <= 0)) {
        picture_add(onto, SHAPE_BUILDING, pose, solid->half_size,
                    picture_team(ash_team_of(world, entity), 0));
    } else if (kit) {
        pose.rotation = ash_quat_yaw(2 * seconds_of(self));
        stand(onto, SHAPE_GEM, pose, ash_vec3_make(kit->radius, kit->radius, kit->radius),
              picture_colour(0x5fe3b3, 0.5F));
    } else if (ash_has(world, entity, skirmish_unit)) {
        draw_unit(self, onto, entity, pose);
    } else if (arena && ash_has(world, entity, arena_fighter)) {
        const float radius = arena->fighter_radius;
        stand(onto, SHAPE_UNIT, pose, ash_vec3_make(radius, radius * 0.9F, radius * 0.6F),
              picture_team(ash_owner_of(world, entity), 0));
    } else if (ash_has(world, entity, arena_bolt)) {
        pose.position.z += 0.5F;
        picture_add_cube(onto, SHAPE_GLOW, pose.position, 0.16F, picture_colour(0xffe9b0, 1));
    }
}

/* ---- Ground and fog ---- */

static ash_status copy_terrain(battle *self, const ash_terrain *terrain, ash_error *err) {
    const size_t count = (size_t)terrain->width * terrain->height;
    uint8_t *heights = ash_obtain(NULL, count, 1);
    self->lookout = heights ? ash_world_create(NULL, err) : NULL;

    for (size_t i = 0; heights && i < count; i++) {
        heights[i] = ash_terrain_height(
            self->world, (ash_cell){(int32_t)(i % terrain->width), (int32_t)(i / terrain->width)});
    }

    const ash_terrain_map map = {terrain->width, terrain->height, .heights = heights,
                                 .cell_size = terrain->cell_size, .origin = terrain->origin};
    const bool is_ready = self->lookout && ash_fog_install(self->lookout, NULL, err) == ASH_OK &&
                          ash_terrain_set(self->lookout, &map, err) == ASH_OK;
    ash_release(NULL, heights, count, 1);
    return is_ready ? ASH_OK : ash_no_memory(err);
}

/* Stands the player's units in a world of their own, as team 1, for one tick. */
static ash_status look_out(battle *self, ash_error *err) {
    const ash_group eyes = ash_group_create(self->lookout);

    for (ash_iter it = ash_iterate(self->world, self->placed); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const skirmish_unit *unit = ash_get(self->world, it.entities[row], skirmish_unit);
            if (unit && ash_team_of(self->world, it.entities[row]) == self->info->self.team) {
                const ash_spawn_desc eye = {
                    .values = ASH_VALUES(
                        ASH_VALUE(ash_transform, ash_read(&it, ash_transform)[row]),
                        ASH_VALUE(ash_team, {1}),
                        ASH_VALUE(ash_sight, skirmish_sights[unit->kind % SKIRMISH_KINDS])),
                    .group = eyes};
                (void)ash_spawn(self->lookout, &eye);
            }
        }
    }

    ASH_TRY(ash_step(self->lookout, err));
    return ash_group_destroy(self->lookout, eyes) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

static ash_status write_view(const talk *asked, const char *key, ash__view_writer *view,
                             ash_world *world) {
    ash_bytes *out = asked->reply->out;
    ash__json_key(asked->reply, key);

    const size_t start = out->size;
    const ash_status status = view(&(ash_view_request){.world = world}, out, asked->err);
    ash__put(out, "null", out->size == start ? 4 : 0);
    return status;
}

static ash_status write_ground(battle *self, const talk *asked) {
    const ash_terrain *terrain = ash_resource(self->world, ash_terrain);
    const uint64_t version = ash_ground_get(self->world).revision;

    if (version != self->terrain_sent) {
        self->terrain_sent = version;
        ASH_TRY(write_view(asked, "terrain", ash__view_terrain, self->world));
    }
    if (!terrain || battle_style_of(self) != STYLE_ORDERS || self->now_ns - self->fog_ns < FOG_NS) {
        return ASH_OK;
    }

    self->fog_ns = self->now_ns;
    ASH_TRY(self->lookout ? ASH_OK : copy_terrain(self, terrain, asked->err));
    ASH_TRY(look_out(self, asked->err));
    return write_view(asked, "fog", ash__view_fog, self->lookout);
}

ash_status battle_draw(battle *self, const talk *asked) {
    const siege_strike_rules *strikes = ash_resource(self->world, siege_strike_rules);
    picture *onto = asked->picture;

    for (ash_iter it = ash_iterate(self->world, self->placed); ash_next(&it);) {
        ASH_EACH(&it, row) {
            draw_entity(self, onto, it.entities[row]);
        }
    }

    if (self->shells.bits) {
        draw_shells(self, onto);
        draw_debris(self, onto);
        draw_routes(self, onto);
    }
    if (strikes && battle_style_of(self) == STYLE_STRIKE) {
        picture_add_ring(onto, ash_vec3_make(self->wishes.point.x, self->wishes.point.y, 0.3F),
                         strikes->radius, picture_colour(0xff7d6e, 1));
    }
    draw_flashes(self, onto);
    return write_ground(self, asked);
}
