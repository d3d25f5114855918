/* controls.c: turns sticks and a pointer into each game's own input. */
#include "tools/play/battle.h"

/* A hidden page sends nothing, and its last wish must not stand for ever. */
#define WISH_LIFE_NS UINT64_C(500000000)
#define POINTER_REACH 600.0F

ash_entity battle_own(const battle *self) {
    const ash_entity player = ash_player_find(self->world, self->info->self.player);
    const ash_driver *driver = ash_get(self->world, player, ash_driver);
    const ash_family *family = ash_get(self->world, player, ash_family);
    const ash_entity own = driver ? driver->machine : family ? family->first_child : ASH_NO_ENTITY;

    return ash_has(self->world, own, ash_transform) ? own : ASH_NO_ENTITY;
}

ash_transform battle_pose(const battle *self, ash_entity entity) {
    ash_transform pose = {0};
    (void)ash_client_sample(self->client, entity, ASH_ID(ash_transform), &pose);
    pose.rotation = ash_quat_normalize(pose.rotation);
    return pose;
}

/* Finds what the pointer is on in the player's own picture. */
static void point(battle *self, const talk *asked, ash_entity own) {
    battle_wishes *wishes = &self->wishes;
    ash_ray ray;
    ash_hit hit;
    if (!talk_ray(asked, POINTER_REACH, &ray)) {
        return;
    }

    const ash_hit_filter filter = {
        .ignored = own, .ground = true, .seen_by = self->info->self.player};
    const float drop = ray.from.z - ray.to.z;
    const bool is_hit = self->shells.bits && ash_cast_ray(self->world, &ray, &filter, &hit);

    wishes->pointed_at = is_hit ? hit.entity : ASH_NO_ENTITY;
    wishes->point = is_hit ? hit.point
                           : ash_vec3_lerp(ray.from, ray.to,
                                           drop > ray.from.z && drop > 0 ? ray.from.z / drop : 1);
}

/* Reversing with the stick to the left swings the tail to the left, as in a car. */
static void drive(battle *self, const talk *asked) {
    ash_world *world = self->world;
    ash_driver_input *input = &self->wishes.driving;
    const ash_player_team *team = ash_player_team_find(
        world, ash_team_of(world, ash_player_find(world, self->info->self.player)));
    const uint32_t choice = talk_count(asked, "choice", ASH_MAX_TEAM_MACHINES);
    const float throttle = talk_real(asked, "move", 1);
    const float steer = talk_real(asked, "move", 0) * (throttle < -0.3F ? 1.0F : -1.0F);

    input->controls = (ash_controls){throttle, steer, talk_flag(asked, "brakes") ? 1.0F : 0.0F};
    input->aim = (ash_aim){self->wishes.point, talk_flag(asked, "fires")};
    input->choice = team && choice < ASH_MAX_TEAM_MACHINES ? team->machines[choice] : input->choice;
    input->scuttle |= talk_flag(asked, "scuttles");
    input->skip |= talk_flag(asked, "skips");
}

static int8_t tilt(float value) {
    return (int8_t)(ash_clamp(value, -1, 1) * INT8_MAX);
}

/* With no second stick, the pointer aims. A tilt of under half turns and does not fire. */
static void use_sticks(battle *self, const talk *asked, ash_entity own) {
    ash_vec3 aim = ash_vec3_make(talk_real(asked, "aim", 0), talk_real(asked, "aim", 1), 0);

    if (ash_vec3_length(aim) == 0) {
        aim = ash_vec3_sub(self->wishes.point, battle_pose(self, own).position);
        aim = ash_vec3_scale(ash_vec3_normalize(aim), talk_flag(asked, "fires") ? 1 : 0.3F);
    }
    self->wishes.sticks =
        (arena_sticks){{tilt(talk_real(asked, "move", 0)), tilt(talk_real(asked, "move", 1))},
                       {tilt(aim.x), tilt(aim.y)}};
}

/* Returns the enemy or the field that the pointer is on, or null. */
static ash_entity find_target(const battle *self) {
    ash_world *world = self->world;
    ash_entity nearest = ASH_NO_ENTITY;
    float least = 1.5F;

    for (ash_iter it = ash_iterate(world, self->placed); ash_next(&it);) {
        ASH_EACH(&it, row) {
            const ash_entity each = it.entities[row];
            const float distance =
                ash_vec3_distance(ash_read(&it, ash_transform)[row].position, self->wishes.point);

            if (ash_has(world, each, skirmish_unit) &&
                ash_team_of(world, each) != self->info->self.team &&
                distance - skirmish_bulk(world, each) < least) {
                least = distance - skirmish_bulk(world, each);
                nearest = each;
            }
        }
    }
    return nearest;
}

static void give_orders(battle *self, const talk *asked) {
    battle_wishes *wishes = &self->wishes;
    wishes->squads = talk_count(asked, "squads", 0);

    for (uint32_t squad = 0; talk_flag(asked, "orders") && squad < 32; squad++) {
        if (wishes->squads >> squad & 1 && wishes->order_count < BATTLE_ORDERS) {
            wishes->orders[wishes->order_count++] = (skirmish_order){
                squad, find_target(self), wishes->point, talk_flag(asked, "queues")};
        }
    }
}

void battle_read_controls(battle *self, const talk *asked) {
    battle_wishes *wishes = &self->wishes;
    const ash_entity own = battle_own(self);

    point(self, asked, own);
    wishes->made_ns = self->now_ns;
    wishes->taps |= talk_flag(asked, "fires");

    switch (battle_style_of(self)) {
    case STYLE_DRIVE:
        drive(self, asked);
        break;
    case STYLE_STICKS:
        use_sticks(self, asked, own);
        break;
    case STYLE_ORDERS:
        give_orders(self, asked);
        break;
    case STYLE_STRIKE:
        wishes->strike = (siege_strike){wishes->point.x, wishes->point.y};
        break;
    }
}

void battle_submit(battle *self) {
    battle_wishes *wishes = &self->wishes;
    const battle_style style = battle_style_of(self);
    if (!self->host.server && self->now_ns - wishes->made_ns > WISH_LIFE_NS) {
        return;
    }

    if (style == STYLE_DRIVE) {
        ash_driver_input input = wishes->driving;
        input.aim.trigger |= wishes->taps;
        (void)ash_client_submit(self->client, ash_driver_input, input);
    } else if (style == STYLE_STICKS) {
        (void)ash_client_submit(self->client, arena_sticks, wishes->sticks);
    } else if (style == STYLE_ORDERS && wishes->order_count > 0) {
        (void)ash_client_submit(self->client, skirmish_order,
                                wishes->orders[--wishes->order_count]);
    } else if (style == STYLE_STRIKE && wishes->taps) {
        (void)ash_client_submit(self->client, siege_strike, wishes->strike);
    }
    wishes->taps = wishes->driving.scuttle = wishes->driving.skip = false;
}
