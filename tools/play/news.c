/* news.c: keeps the hits and the kills that the player has just seen. */
#include "tools/play/battle.h"

ash_name battle_name_of(ash_world *world, ash_entity entity, uint32_t player) {
    const ash_family *family = ash_get(world, entity, ash_family);
    const ash_name *name =
        ash_get(world, player ? ash_player_find(world, player) : entity, ash_name);
    name = name || !family ? name : ash_get(world, family->parent, ash_name);

    ash_name copy = name ? *name : (ash_name){""};
    copy.text[ASH_MAX_NAME] = '\0';
    return copy;
}

static void flash(battle *self, ash_vec3 point, float size) {
    self->news.flashes[self->news.flash_count++ % BATTLE_FLASHES] =
        (struct battle_flash){point, size, self->now_ns};
}

static void hear_hit(void *user, const ash_event *event) {
    battle *self = user;
    const ash_hit_event *hit = event->value;
    const ash_machine *target = ash_get(self->world, hit->target, ash_machine);
    const uint32_t player = self->info->self.player;

    flash(self, hit->point, 0.7F);
    self->news.hits +=
        target && !target->wrecked && ash_owner_of(self->world, hit->shooter) == player;
    self->news.wounds += ash_owner_of(self->world, hit->target) == player;
}

static void hear_kill(void *user, const ash_event *event) {
    battle *self = user;
    ash_world *world = self->world;
    const ash_kill_event *kill = event->value;
    const ash_entity sides[] = {kill->killer, kill->victim};
    const uint32_t players[] = {kill->killer_player, kill->victim_player};
    struct battle_kill *line = &self->news.feed[self->news.kill_count++ % BATTLE_FEED];

    for (size_t i = 0; i < 2; i++) {
        line->names[i] = battle_name_of(world, sides[i], players[i]);
        line->teams[i] =
            ash_team_of(world, players[i] ? ash_player_find(world, players[i]) : sides[i]);
    }
    line->at_ns = self->now_ns;

    if (ash_has(world, kill->victim, ash_transform)) {
        flash(self,
              ash_vec3_add(battle_pose(self, kill->victim).position, ash_vec3_make(0, 0, 1.5F)), 3);
    }
}

ash_status battle_listen(battle *self, ash_error *err) {
    const ash_subscription hits = {ASH_ID(ash_hit_event), hear_hit, .user = self};
    const ash_subscription kills = {ASH_ID(ash_kill_event), hear_kill, .user = self};

    return ash_subscribe(ash_world_bus(self->world), &hits) == ASH_OK &&
                   ash_subscribe(ash_world_bus(self->world), &kills) == ASH_OK
               ? ASH_OK
               : ash_no_memory(err);
}
