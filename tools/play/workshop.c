/* workshop.c: a forge and its client, joined by a call where a server's would be by a link. */
#include "tools/play/workshop.h"

#include "tools/games/embedded.h"

#define RECIPES EMBEDDED_FOLDER "canyon/forge.json"
#define LEDGER "inventory"

enum { ACCOUNT = 1 };

const struct workshop_kind workshop_kinds[PROFILE_KINDS] = {{"armour", 0x3b74c4},
                                                            {"wheel", 0x464a55},
                                                            {"gun", 0x8d949e},
                                                            {"seat", 0x8fe3f5},
                                                            {"core", 0x7dffb0}};

/* ---- The ledger ---- */

static ash_status load_record(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    const play_platform *platform = ((const workshop *)user)->platform;
    ash_bytes record = {0};
    ash_status status = platform->load(platform->user, LEDGER, &record, err);
    (void)account;

    if (status == ASH_OK && !bytes.put(bytes.user, record.data, record.size)) {
        status = ash_no_memory(err);
    }
    ash_bytes_release(&record);
    return status == ASH_NOT_FOUND ? ASH_OK : status;
}

static ash_status store_record(void *user, uint64_t account, const void *data, size_t size,
                               ash_error *err) {
    const play_platform *platform = ((const workshop *)user)->platform;
    (void)account;
    return platform->store(platform->user, LEDGER, data, size, err);
}

ash_status workshop_grant(workshop *self, const char *item, uint64_t count, ash_error *err) {
    return ash_forge_grant(self->forge, ACCOUNT, item, count, err);
}

ash_status workshop_count(workshop *self, uint64_t owned[PROFILE_KINDS], ash_error *err) {
    const ash_inventory *inventory =
        ash_forge_inventory(self->forge, ACCOUNT, self->platform->seconds(), err);

    for (size_t kind = 0; inventory && kind < PROFILE_KINDS; kind++) {
        owned[kind] = ash_inventory_count(inventory, workshop_kinds[kind].name);
    }
    return inventory ? ASH_OK : err->status;
}

/* ---- Its life ---- */

static bool ask_forge(void *user, const void *data, size_t size) {
    workshop *self = user;
    self->answer.size = 0;
    return ash_forge_answer(self->forge, ACCOUNT, self->platform->seconds(), data, size,
                            ash_bytes_sink(&self->answer), NULL) == ASH_OK;
}

static ash_status give_start(workshop *self, ash_error *err) {
    static const ash_amount start[] = {
        {"scrap", 30}, {"armour", 60}, {"wheel", 8}, {"gun", 4}, {"core", 1}};
    const ash_inventory *inventory = ash_forge_inventory(self->forge, ACCOUNT, 0, err);
    if (!inventory || inventory->item_count > 0 || inventory->last_order > 0) {
        return inventory ? ASH_OK : err->status;
    }

    for (size_t i = 0; i < ASH_COUNT_OF(start); i++) {
        ASH_TRY(workshop_grant(self, start[i].item, start[i].count, err));
    }
    return ASH_OK;
}

ash_status workshop_open(workshop *self, const play_platform *platform, ash_error *err) {
    ash_bytes recipes = {0};
    self->platform = platform;

    if (embedded_read(NULL, RECIPES, &recipes, err) == ASH_OK) {
        const ash_forge_desc desc = {{recipes.data, recipes.size, .name = RECIPES},
                                     {load_record, store_record, self}};
        self->forge = ash_forge_create(&desc, err);
    }
    ash_bytes_release(&recipes);

    const ash_forge_client_desc client = {.send = {ask_forge, self}};
    self->client = self->forge ? ash_forge_client_create(&client, err) : NULL;
    return self->client ? give_start(self, err) : err->status;
}

void workshop_close(workshop *self) {
    ash_forge_client_destroy(self->client);
    ash_forge_destroy(self->forge);
    ash_bytes_release(&self->answer);
    *self = (workshop){0};
}

/* ---- The screen ---- */

static ash_status hear_forge(workshop *self, ash_error *err) {
    return ash_forge_client_receive(self->client, self->answer.data, self->answer.size, err);
}

/* A match or the clock may have changed the inventory since the last frame. */
static ash_status refresh(workshop *self, ash_error *err) {
    ash_forge_client_mark_dirty(self->client, ASH_DIRTY_INVENTORY | ASH_DIRTY_LINK);
    ASH_TRY(ash_forge_client_refresh(self->client, err));
    return hear_forge(self, err);
}

static void write_amounts(ash__json *json, const char *key, const ash_amount *amounts,
                          uint32_t most) {
    ash__json_open(json, key, '{');
    for (uint32_t i = 0; i < most && amounts[i].item[0]; i++) {
        ash__json_uint(json, amounts[i].item, amounts[i].count);
    }
    ash__json_close(json, '}');
}

static void write_station(workshop *self, ash__json *json, ash_station station) {
    const ash_forge_view *view = ash_forge_client_view(self->client);
    const ash_order_line *lines = view->baskets[station].lines;
    ash_error refusal = {0};
    (void)ash_forge_client_check(self->client, station, &refusal);

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "refusal", refusal.message);
    ash__json_open(json, "recipes", '[');

    for (uint32_t i = 0; i < view->recipes->count; i++) {
        const ash_recipe *recipe = &view->recipes->items[i];
        uint32_t chosen = 0;
        if (recipe->station != station) {
            continue;
        }
        for (size_t line = 0; line < ASH_MAX_ORDER_LINES; line++) {
            chosen += strcmp(lines[line].recipe, recipe->name) == 0 ? lines[line].count : 0;
        }

        ash__json_open(json, NULL, '{');
        ash__json_string(json, "name", recipe->name);
        ash__json_uint(json, "seconds", recipe->seconds);
        ash__json_uint(json, "chosen", chosen);
        write_amounts(json, "costs", recipe->costs, ASH_MAX_RECIPE_AMOUNTS);
        write_amounts(json, "returns", recipe->returns, ASH_MAX_RECIPE_AMOUNTS);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

static void write_screen(workshop *self, ash__json *json) {
    const ash_inventory *inventory = ash_forge_client_view(self->client)->inventory;

    ash__json_open(json, "forge", '{');
    write_amounts(json, "inventory", inventory->items, inventory->item_count);

    ash__json_open(json, "stations", '[');
    write_station(self, json, ASH_FORGE);
    write_station(self, json, ASH_ATOMISER);
    ash__json_close(json, ']');

    ash__json_open(json, "queue", '[');
    for (uint32_t i = 0; i < inventory->craft_count; i++) {
        const ash_craft *craft = &inventory->crafts[i];
        ash__json_open(json, NULL, '{');
        ash__json_uint(json, "due", craft->due);
        write_amounts(json, "returns", craft->returns, ASH_MAX_RECIPE_AMOUNTS);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
    ash__json_close(json, '}');
}

/* A block of that kind, turning: a plate of armour, a wheel, a barrel, a cabin or a core. */
static void draw_sample(const talk *asked) {
    static const ash_vec3 sizes[PROFILE_KINDS] = {
        {2, 2, 1}, {2, 1, 2}, {3, 1, 1}, {2, 2, 2}, {1, 1, 1}};
    const uint32_t kind = talk_count(asked, "kind", 0) % PROFILE_KINDS;
    const ash_vec3 half = sizes[kind];
    const ash_transform stand = {{0, 0, 3},
                                 ash_quat_yaw((float)(asked->now_ns / 1000000 % 6283) / 1000)};

    for (int32_t cell = 0; cell < 6 * 4 * 4; cell++) {
        const int32_t row = cell / 6 % 4;
        const int32_t layer = cell / 24;
        const ash_vec3 at = {(float)(cell % 6) - 2.5F, (float)row - 1.5F, (float)layer - 1.5F};
        const bool is_corner = half.z > 1 && fabsf(at.x) > 1 && at.z * (half.y > 1 ? 1 : at.z) > 1;

        if (fabsf(at.x) < half.x && fabsf(at.y) < half.y && fabsf(at.z) < half.z && !is_corner) {
            picture_add(asked->picture, SHAPE_CUBE,
                        (ash_transform){ash_transform_to_world(&stand, at), stand.rotation},
                        ash_vec3_make(0.47F, 0.47F, 0.47F),
                        picture_colour(workshop_kinds[kind].colour, 0.1F));
        }
    }
    picture_add_ring(asked->picture, ash_vec3_make(0, 0, 0.1F), 4, picture_colour(0xf5b14c, 1));
}

ash_status workshop_answer(workshop *self, const talk *asked) {
    const uint32_t station = talk_count(asked, "order", UINT32_MAX);
    const char *recipe = talk_text(asked, "choose");
    ASH_TRY(refresh(self, asked->err));

    if (recipe[0]) {
        ASH_TRY(ash_forge_client_choose(self->client, recipe, talk_count(asked, "count", 0),
                                        asked->err));
    }
    if (station <= ASH_ATOMISER) {
        const ash_error *result = &ash_forge_client_view(self->client)->result;

        ASH_TRY(ash_forge_client_order(self->client, (ash_station)station, asked->err));
        ASH_TRY(hear_forge(self, asked->err));
        ASH_TRY(result->status ? ash_fail(asked->err, result->status, "%s", result->message)
                               : refresh(self, asked->err));
    }

    write_screen(self, asked->reply);
    draw_sample(asked);
    return ASH_OK;
}
