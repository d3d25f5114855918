/* play.c: hands each request to its screen, and packs the reply.
 *
 *   reply   json_size:4 things_size:4 chunks_size:4 things chunks json download */
#include "tools/play/battle.h"
#include "tools/play/garage.h"

struct play {
    play_platform platform;
    profile profile;
    workshop workshop;
    garage garage;
    battle battle;

    picture picture;
    ash_bytes json;
    ash_bytes download;
    ash_bytes reply;
};

play *play_create(const play_platform *platform) {
    play *self = ash_obtain(NULL, 1, sizeof *self);

    if (self) {
        self->platform = *platform;
        self->profile.platform = &self->platform;
        self->battle.profile = self->garage.profile = &self->profile;
        self->battle.workshop = self->garage.workshop = &self->workshop;
    }
    return self;
}

void play_destroy(play *self) {
    if (!self) {
        return;
    }

    battle_close(&self->battle);
    garage_close(&self->garage);
    workshop_close(&self->workshop);
    picture_release(&self->picture);
    ash_bytes_release(&self->json);
    ash_bytes_release(&self->download);
    ash_bytes_release(&self->reply);
    ash_release(NULL, self, 1, sizeof *self);
}

void play_poll(play *self, uint64_t now_ns) {
    battle_poll(&self->battle, now_ns);
}

/* ---- Requests ---- */

static void write_menu(const play *self, ash__json *json) {
    ash__json_open(json, "menu", '{');
    ash__json_label(json, "folder", self->platform.folder);
    ash__json_label(json, "game", self->platform.game);
    ash__json_label(json, "address", self->platform.address);
    ash__json_boolean(json, "inBattle", self->battle.client != NULL);

    ash__json_open(json, "games", '{');
    for (uint32_t i = 0; game_at(i); i++) {
        ash__json_string(json, game_at(i)->name, game_at(i)->summary);
    }
    ash__json_close(json, '}');

    ash__json_open(json, "kinds", '{');
    for (size_t i = 0; i < PROFILE_KINDS; i++) {
        ash__json_uint(json, workshop_kinds[i].name, workshop_kinds[i].colour);
    }
    ash__json_close(json, '}');

    ash__json_open(json, "stock", '[');
    for (size_t i = 0; i < ASH_COUNT_OF(design_stock_names); i++) {
        ash__json_string(json, NULL, design_stock_names[i]);
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

/* The page is new, and has no meshes and no terrain. */
static ash_status greet(play *self, const talk *asked) {
    picture_release(&self->picture);
    self->battle.terrain_sent = 0;

    workshop_close(&self->workshop);
    ASH_TRY(workshop_open(&self->workshop, &self->platform, asked->err));
    write_menu(self, asked->reply);
    return ASH_OK;
}

static ash_status begin_battle(play *self, const talk *asked) {
    const uint32_t bay = talk_count(asked, "bay", PROFILE_BAYS);
    ash_bytes model = {0};

    if (bay < PROFILE_BAYS && garage_send_out(&self->garage, bay, &model, asked->err) != ASH_OK) {
        ash_bytes_release(&model);
        return asked->err->status;
    }
    return battle_open(&self->battle, asked, model);
}

/* Another tab or process may have changed the profile, so it is read again before any change. */
static ash_status dispatch(play *self, const talk *asked) {
    if (talk_is(asked, "battle")) {
        return battle_answer(&self->battle, asked);
    }
    if (talk_is(asked, "leave")) {
        battle_close(&self->battle);
        return ASH_OK;
    }

    const bool only_looks = talk_is(asked, "showroom") || talk_is(asked, "forge") ||
                            (talk_is(asked, "garage") && !*talk_text(asked, "act"));
    ASH_TRY(only_looks ? ASH_OK : profile_load(&self->profile, asked->err));

    if (talk_is(asked, "hello")) {
        return greet(self, asked);
    }
    if (!self->workshop.client || !self->profile.is_loaded) {
        return ash_fail(asked->err, ASH_INVALID, "the first request must be \"hello\"");
    }

    return talk_is(asked, "profile")    ? profile_change(&self->profile, asked)
           : talk_is(asked, "garage")   ? garage_answer(&self->garage, asked)
           : talk_is(asked, "showroom") ? garage_show_stock(&self->garage, asked)
           : talk_is(asked, "forge")    ? workshop_answer(&self->workshop, asked)
           : talk_is(asked, "start") || talk_is(asked, "join")
               ? begin_battle(self, asked)
               : ash_fail(asked->err, ASH_INVALID, "no request is named \"%.40s\"",
                          talk_text(asked, "do"));
}

static void pack(play *self) {
    const picture *drawn = &self->picture;
    const size_t things_size = drawn->things.count * sizeof(picture_thing);
    ash_bytes *reply = &self->reply;

    reply->size = 0;
    ash__put_u32(reply, (uint32_t)self->json.size);
    ash__put_u32(reply, (uint32_t)things_size);
    ash__put_u32(reply, (uint32_t)drawn->chunks.size);
    ash__put(reply, drawn->things.items, things_size);
    ash__put(reply, drawn->chunks.data, drawn->chunks.size);
    ash__put(reply, self->json.data, self->json.size);
    ash__put(reply, self->download.data, self->download.size);
    reply->failed |=
        drawn->failed || drawn->chunks.failed || self->json.failed || self->download.failed;
}

const ash_bytes *play_answer(play *self, uint64_t now_ns, const void *request, size_t size) {
    const char *end = size > 0 ? memchr(request, '\0', size) : NULL;
    const size_t text_size = end ? (size_t)(end - (const char *)request) : size;
    ash__json json = ash__page_json(&self->json);
    ash_error err = {0};

    self->json.size = self->download.size = 0;
    picture_begin(&self->picture);
    ash__json_open(&json, NULL, '{');

    ash_json *root = ash_json_read(&(ash_source){request, text_size, .name = "the request"},
                                   ASH_JSON_STRICT, &err);
    const talk asked = {root,
                        {end ? end + 1 : "", .size = end ? size - text_size - 1 : 0},
                        now_ns,
                        &json,
                        &self->picture,
                        &self->download,
                        &err};
    if (!root || dispatch(self, &asked) != ASH_OK) {
        ash__json_string(&json, "error", err.message);
    }
    if (!talk_is(&asked, "battle") && self->profile.is_loaded) {
        profile_write(&self->profile, &json, "profile");
    }

    ash__json_close(&json, '}');
    ash_json_destroy(root);
    pack(self);
    return &self->reply;
}
