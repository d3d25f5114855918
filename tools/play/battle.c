/* battle.c: takes the player's client from connecting to the end, and runs its clock. */
#include "tools/play/battle.h"

#include "sim/rules/objectives.h"
#include "sim/rules/rewards.h"

#define MILLISECOND UINT64_C(1000000)

/* A match alone runs in steps of no more than a tick, and drops what a frame takes beyond this. */
#define STEP_NS (16 * MILLISECOND)
#define LONGEST_FRAME_NS (250 * MILLISECOND)

enum { FAST_FORWARD = 12 };

void battle_close(battle *self) {
    ash_client_destroy(self->client);
    ash_world_destroy(self->world);
    ash_world_destroy(self->lookout);
    ash_bytes_release(&self->model);
    host_close(&self->host);
    *self = (battle){self->profile, .workshop = self->workshop};
}

ash_status battle_open(battle *self, const talk *asked, ash_bytes model) {
    const play_platform *platform = self->profile->platform;
    ash_client_desc desc = {.password = talk_text(asked, "password")};
    battle_close(self);
    self->model = model;
    self->asked_ns = asked->now_ns;

    for (uint32_t i = 0; i < ASH_SECRET_SIZE; i++) {
        desc.secret[i] = (uint8_t)ash_clamp(talk_real(asked, "secret", i), 0, UINT8_MAX);
    }

    const ash_status status = talk_is(asked, "join")
                                  ? platform->connect(platform->user, talk_text(asked, "address"),
                                                      &desc.transport, &desc.server, asked->err)
                                  : host_open(&self->host, talk_text(asked, "game"),
                                              platform->seconds(), &desc, asked->err);
    self->client = status == ASH_OK ? ash_client_create(&desc, asked->err) : NULL;
    if (!self->client) {
        battle_close(self);
        return asked->err->status;
    }

    self->info = ash_client_info_of(self->client);
    ash__json_open(asked->reply, "secret", '[');
    for (uint32_t i = 0; i < ASH_SECRET_SIZE; i++) {
        ash__json_uint(asked->reply, NULL, self->info->secret[i]);
    }
    ash__json_close(asked->reply, ']');
    return ASH_OK;
}

/* ---- Running ---- */

static ash_query query_for(ash_world *world, const ash_component *component, ash_error *err) {
    return ash_query_create(world, &(ash_query_desc){.terms = {{component, 0}}}, err);
}

/* Only a mission takes a machine. A server whose mission has none to drive says so itself. */
static ash_status take_seat(battle *self, ash_error *err) {
    const profile *me = self->profile;
    const game *named = game_of_label(self->info->label, NULL);
    const bool takes_model = self->host.world
                                 ? ash_has(self->host.world, ASH_WORLD, ash_player_team)
                                 : named && named->predicted == ASH_ID(ash_controls);
    const ash_join_desc desc = {
        .name = me->name,
        .start_unready = !self->host.server,
        .interpolated = {{ASH_ID(ash_transform), .jumps = ash_transform_jumps}},
        .avatar = me->avatar,
        .frame = me->frame,
        .banner = me->banner,
        .upload = self->model.data,
        .upload_size = takes_model ? self->model.size : 0};
    ASH_TRY(network_join(self->client, desc, &self->game, &self->world, err));

    self->placed = query_for(self->world, ASH_ID(ash_transform), err);
    if (ash_module_get(self->world, &ash_drivers_module)) {
        self->shells = query_for(self->world, ASH_ID(ash_shell), err);
        self->objectives = query_for(self->world, ASH_ID(ash_objective), err);
    }
    return err->status == ASH_OK ? battle_listen(self, err) : err->status;
}

/* The totals that are there on arriving were paid by an earlier visit. A new round clears them. */
static ash_status collect_rewards(battle *self, ash_error *err) {
    uint32_t count;
    const ash_reward *totals = ash_buffer_get(self->world, ASH_WORLD, ash_reward, &count);
    uint32_t own = 0;

    for (uint32_t i = 0; i < count && own < BATTLE_REWARDS; i++) {
        if (totals[i].player != self->info->self.player) {
            continue;
        }

        char item[sizeof totals->item] = "";
        const uint64_t paid = self->paid[own];
        memcpy(item, totals[i].item, sizeof item - 1);
        self->paid[own++] = totals[i].count;

        if (self->knows_rewards && totals[i].count > paid &&
            workshop_grant(self->workshop, item, totals[i].count - paid, err) == ASH_IO) {
            return ASH_IO;
        }
    }

    memset(self->paid + own, 0, (BATTLE_REWARDS - own) * sizeof *self->paid);
    self->knows_rewards |= ash_player_find(self->world, self->info->self.player).bits != 0;
    return ASH_OK;
}

static ash_status run(battle *self, uint64_t now_ns, ash_error *err) {
    self->now_ns = now_ns;
    ASH_TRY(self->host.server ? host_poll(&self->host, now_ns, err) : ASH_OK);
    ASH_TRY(ash_client_poll(self->client, now_ns, err));

    if (self->info->stage == ASH_CLIENT_GREETED && !self->world) {
        *err = (ash_error){0};
        ASH_TRY(take_seat(self, err));
    }
    while (ash_client_due(self->client)) {
        battle_submit(self);
        ASH_TRY(ash_client_step(self->client, err));
    }
    return self->world ? collect_rewards(self, err) : ASH_OK;
}

static void run_or_fail(battle *self, uint64_t now_ns) {
    ash_error cause;
    if (self->failure.status == ASH_OK && run(self, now_ns, &cause) != ASH_OK) {
        self->failure = cause;
    }
}

void battle_poll(battle *self, uint64_t now_ns) {
    if (self->client && !self->host.server) {
        run_or_fail(self, now_ns);
    }
}

static void advance(battle *self, const talk *asked) {
    const uint64_t speed = talk_flag(asked, "paused")    ? 0
                           : talk_flag(asked, "hurries") ? FAST_FORWARD
                                                         : 1;
    const uint64_t until =
        self->now_ns + speed * ASH_MIN(asked->now_ns - self->asked_ns, LONGEST_FRAME_NS);

    self->asked_ns = asked->now_ns;
    battle_poll(self, asked->now_ns);
    while (self->host.server && self->now_ns < until && self->failure.status == ASH_OK) {
        run_or_fail(self, ASH_MIN(self->now_ns + STEP_NS, until));
    }
}

/* ---- A frame ---- */

static void write_lobby(const ash_client_info *info, ash__json *json) {
    ash__json_uint(json, "teams", info->teams);
    ash__json_open(json, "members", '[');

    for (const ash_member *each = info->members; each < info->members + info->member_count;
         each++) {
        ash__json_open(json, NULL, '{');
        ash__json_string(json, "name", each->name);
        ash__json_uint(json, "player", each->player);
        ash__json_uint(json, "team", each->team);
        ash__json_uint(json, "avatar", each->avatar);
        ash__json_uint(json, "frame", each->frame);
        ash__json_uint(json, "banner", each->banner);
        ash__json_boolean(json, "ready", each->ready);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

static void obey(battle *self, const talk *asked) {
    if (self->info->stage == ASH_CLIENT_PLAYING) {
        battle_read_controls(self, asked);
    }
    if (talk_count(asked, "team", 0) > 0) {
        (void)ash_client_set_team(self->client, talk_count(asked, "team", 0), NULL);
    }
    if (ash_json_get(asked->request, "ready")) {
        (void)ash_client_set_ready(self->client, talk_flag(asked, "ready"), NULL);
    }
    if (talk_flag(asked, "saves")) {
        ash__put(asked->download, self->host.recording.data, self->host.recording.size);
    }
}

ash_status battle_answer(battle *self, const talk *asked) {
    static const char *const stages[] = {
        [ASH_CLIENT_CONNECTING] = "connecting", [ASH_CLIENT_GREETED] = "connecting",
        [ASH_CLIENT_LOBBY] = "lobby",           [ASH_CLIENT_PLAYING] = "playing",
        [ASH_CLIENT_FINISHED] = "finished",     [ASH_CLIENT_CLOSED] = "closed"};
    ash__json *json = asked->reply;
    if (!self->client) {
        return ash_fail(asked->err, ASH_INVALID, "no match is being played");
    }

    obey(self, asked);
    advance(self, asked);

    const ash_client_stage stage = self->failure.status ? ASH_CLIENT_CLOSED : self->info->stage;
    const bool shows_world = stage == ASH_CLIENT_PLAYING || stage == ASH_CLIENT_FINISHED;
    ASH_TRY(shows_world ? battle_draw(self, asked) : ASH_OK);

    ash__json_open(json, "battle", '{');
    ash__json_string(json, "stage", stages[stage]);
    ash__json_string(json, "failure", self->failure.message);
    ash__json_string(json, "title", game_title_in(self->info->label).text);
    ash__json_boolean(json, "alone", self->host.server != NULL);
    ash__json_uint(json, "player", self->info->self.player);
    ash__json_uint(json, "resumes", self->info->resumes);
    ash__json_uint(json, "ping", self->info->traffic.round_trip_ns / MILLISECOND);

    if (stage == ASH_CLIENT_LOBBY) {
        write_lobby(self->info, json);
    }
    if (stage == ASH_CLIENT_FINISHED && self->host.server) {
        ash__json_hex(json, "hash", ash_hash(self->host.world));
    }
    if (shows_world) {
        battle_write_hud(self, asked);
    }
    ash__json_close(json, '}');
    return ASH_OK;
}
