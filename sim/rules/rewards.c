/* rewards.c: a grant is a total in the world and an event. Only the event's confirmation reaches
 * the forge, and the bus confirms an event once however often its tick has run. */
#include "sim/rules/rewards.h"

#include "ecs/arena.h"
#include "sim/base/players.h"
#include "sim/formats/text.h"
#include "sim/rules/checks_private.h"
#include "sim/rules/forge/recipes.h"
#include "sim/rules/scene.h"

#include <inttypes.h>

ASH_COMPONENT(ash_reward, ASH_RESOURCE | ASH_BUFFER | ASH_REPLICATED, ASH_FIELD(ash_reward, count),
              ASH_FIELD(ash_reward, player), ASH_FIELD(ash_reward, name),
              ASH_FIELD(ash_reward, item));

/* A grant that waits for "rewards.total". It is an entity because a system's calls are queued, so
 * the system cannot add the buffer of totals and then write to it. */
typedef ash_reward ash__grant;
ASH_COMPONENT(ash__grant, 0, ASH_FIELD(ash__grant, count), ASH_FIELD(ash__grant, player),
              ASH_FIELD(ash__grant, name), ASH_FIELD(ash__grant, item));

typedef struct rewards {
    ash_rewards_desc host;
    ash_query scenes;
    uint32_t refused;
    ash_error first_refusal;
} rewards;

/* ---- A scene's recipes ---- */

/* What is decoded is the list of items, in an arena. */
static void *decode_recipes(const ash_allocator *allocator, const ash_asset_desc *source,
                            ash_error *err) {
    ash__forge_names *items = ash__arena_create(allocator, sizeof *items, err);
    if (!items) {
        return NULL;
    }

    const ash_source text = {source->data, source->size, source->name,
                             *ash__arena_allocator(items)};
    if (ash__recipes_read(&text, &(ash_recipes){0}, items, err) != ASH_OK) {
        ash__arena_destroy(items);
        return NULL;
    }
    return items;
}

static void release_recipes(const ash_allocator *allocator, void *items) {
    (void)allocator;
    ash__arena_destroy(items);
}

static const ash_asset_kind recipes_kind = {"recipes", decode_recipes, release_recipes};

/* The text is made plain first, so that its line ends change no hash. */
static ash_asset load_recipes(const ash_asset_file *file) {
    ash_asset asset = {0};
    ash_bytes text = {0};
    ash_error error;
    (void)ash_json_check_keys(file->report, file->options, (const char *const[]){NULL});

    if (ash_text_read(&file->source, &text, &error) == ASH_OK) {
        const ash_asset_desc desc = {&recipes_kind, text.data, text.size,
                                     .name = file->source.name};
        asset = ash_asset_load(file->world, &desc, &error);
    }
    if (!asset.bits) {
        ash_report_error(file->report, (ash_place){0, 0}, &error);
    }
    ash_bytes_release(&text);
    return asset;
}

static ash_asset find_recipes(ash_world *world) {
    const rewards *self = ash_module_get(world, &ash_rewards_module);
    ash_asset found = {0};
    if (!self) {
        return found;
    }

    for (ash_iter it = ash_iterate(world, self->scenes); ash_next(&it);) {
        ASH_EACH(&it, row) {
            uint32_t count;
            const ash_scene_asset *assets =
                ash_buffer_get(world, it.entities[row], ash_scene_asset, &count);

            for (uint32_t i = 0; i < count && !found.bits; i++) {
                found =
                    ash_asset_get(world, assets[i].asset, &recipes_kind) ? assets[i].asset : found;
            }
        }
    }
    return found;
}

ash_source ash_scene_recipes(ash_world *world) {
    const ash_asset_desc *file = ash_asset_source(world, find_recipes(world));
    return file ? (ash_source){file->data, file->size, file->name, *ash_world_allocator(world)}
                : (ash_source){0};
}

/* ---- Granting ---- */

ash_status ash__reward_check(ash_world *world, const char *item, ash_error *err) {
    const ash__forge_names *items = ash_asset_get(world, find_recipes(world), &recipes_kind);
    if (!item[0] || strlen(item) > ASH_MAX_FORGE_NAME) {
        return ash_fail(err, ASH_NOT_FOUND, "an item's name is 1 to %d bytes", ASH_MAX_FORGE_NAME);
    }
    return !items || ash__item_find(items, item, err) ? ASH_OK : ASH_NOT_FOUND;
}

static ash_status add_to_total(ash_world *world, const ash_reward *reward) {
    uint32_t count;
    ash_reward *totals = ash_buffer_edit(world, ASH_WORLD, ash_reward, &count);

    for (uint32_t i = 0; i < count; i++) {
        if (totals[i].player == reward->player && strcmp(totals[i].item, reward->item) == 0) {
            totals[i].count += ASH_MIN(reward->count, UINT64_MAX - totals[i].count);
            return ASH_OK;
        }
    }

    return ash_buffer_push(world, ASH_WORLD, ash_reward, *reward);
}

static ash_status record(ash_world *world, const ash_reward *reward) {
    ASH_TRY(ash_add(world, ASH_WORLD, ash_reward));
    if (!ash_deferred(world)) {
        return add_to_total(world, reward);
    }
    return ash_spawn_with(world, ASH_VALUE(ash__grant, *reward)).bits ? ASH_OK : ASH_NO_MEMORY;
}

static void total_grants(ash_iter *it) {
    const ash__grant *grants = ash_read(it, ash__grant);

    ASH_EACH(it, row) {
        (void)ash_require(it->world, add_to_total(it->world, &grants[row]));
        (void)ash_despawn(it->world, it->entities[row]);
    }
}

ash_status ash_reward_grant(ash_world *world, uint32_t player, const char *item, uint64_t count,
                            ash_error *err) {
    const ash_name *name = ash_get(world, ash_player_find(world, player), ash_name);
    ASH_TRY(ash__reward_check(world, item, err));
    if (!name) {
        return ash_fail(err, ASH_NOT_FOUND, "player %" PRIu32 " is not in the match", player);
    }
    if (!ash_module_get(world, &ash_rewards_module)) {
        return ash_fail(err, ASH_INVALID, "rewards are not installed");
    }
    if (!ash_ticking(world)) {
        return ash_fail(err, ASH_INVALID,
                        "a reward is granted during a tick: outside one, use ash_forge_grant");
    }
    if (count == 0 || ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ash_reward reward = {.count = count, .player = player};
    memcpy(reward.name, name->text, sizeof reward.name);
    memcpy(reward.item, item, strlen(item));

    /* The event comes last, so that a grant that fails is never paid. */
    ash_status status = record(world, &reward);
    if (status == ASH_OK && !ash_replaying(world)) {
        status = ash_emit(world, ash_reward, reward);
    }
    (void)ash_require(world, status);
    return status == ASH_OK ? ASH_OK : ash_fail(err, status, "%s", ash_status_text(status));
}

/* ---- Paying ---- */

/* FNV-1a. Ledgers hold these numbers, so this is a format. */
uint64_t ash_account_of_name(const char *name) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    }
    return hash;
}

/* A refused grant is not tried again: a ledger that fails may still have stored it. */
static void pay(void *user, const ash_event *event) {
    rewards *self = user;
    const ash_rewards_desc *host = &self->host;
    const ash_reward *reward = event->value;
    uint64_t account = ash_account_of_name(reward->name);

    if (event->fate != ASH_CONFIRMED || !host->forge ||
        (host->account && !host->account(host->user, reward, &account))) {
        return;
    }

    ash_error cause;
    const ash_status status =
        ash_forge_grant(host->forge, account, reward->item, reward->count, &cause);
    if (status != ASH_OK && self->refused++ == 0) {
        ash_error_set(&self->first_refusal, status, "%" PRIu64 " %s for \"%s\": %s", reward->count,
                      reward->item, reward->name, cause.message);
    }
}

ash_status ash_rewards_settle(ash_world *world, ash_error *err) {
    rewards *self = ash_module_get(world, &ash_rewards_module);
    ash_confirm(world, ash_tick(world));

    const uint32_t refused = self ? self->refused : 0;
    if (refused == 0) {
        return ASH_OK;
    }

    self->refused = 0;
    return ash_fail(err, self->first_refusal.status,
                    "rewards that did not reach the ledger: %" PRIu32 ", and the first is %s",
                    refused, self->first_refusal.message);
}

/* ---- The module ---- */

static ash_status set_up(ash_world *world, void *self, ash_error *err) {
    static const ash_asset_loader loader = {.kind = "recipes", .load = load_recipes};
    const ash_subscription grants = {ASH_ID(ash_reward), pay, .user = self, .all_fates = true};

    ASH_TRY(ash_asset_loader_add(world, &loader, err));
    return ash_subscribe(ash_world_bus(world), &grants) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

const ash_module ash_rewards_module = {
    .name = "rewards",
    .needs = ASH_NEEDS(&ash_players_module, &ash_scene_module),
    .size = sizeof(rewards),
    .components = ASH_COMPONENTS(ash_reward, ash__grant),
    .systems = ASH_SYSTEMS({.name = "rewards.total",
                            .run = total_grants,
                            .query.terms = {ASH_READ(ash__grant)},
                            .phase = ASH_CLEANUP}),
    .asset_kinds = ASH_ASSET_KINDS(&recipes_kind),
    .queries = ASH_QUERIES(ASH_QUERY(rewards, scenes, .terms = {ASH_READ(ash_scene)})),
    .setup = set_up,
};

/* The host is not a setting of the module, since it changes no result. */
ash_status ash_rewards_install(ash_world *world, const ash_rewards_desc *desc, ash_error *err) {
    ASH_TRY(ash_install(world, &ash_rewards_module, NULL, err));
    if (desc) {
        ((rewards *)ash_module_get(world, &ash_rewards_module))->host = *desc;
    }
    return ASH_OK;
}
