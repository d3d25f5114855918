/* scoreboard.c: rows of scores. A player in the match has exactly one row that is not locked. */
#include "sim/rules/scoreboard.h"

#include "ecs/support.h"
#include "sim/rules/checks_private.h"

enum { DEFAULT_KEPT_LEAVERS = 64 };

ASH_COMPONENT(ash_score_row, ASH_REPLICATED, ASH_FIELD(ash_score_row, order),
              ASH_FIELD(ash_score_row, player), ASH_FIELD(ash_score_row, team),
              ASH_FIELD(ash_score_row, avatar), ASH_FIELD(ash_score_row, frame),
              ASH_FIELD(ash_score_row, banner), ASH_FIELD(ash_score_row, name),
              ASH_FIELD(ash_score_row, left));
ASH_COMPONENT(ash_scores, 0, ASH_FIELD(ash_scores, values));

ASH_DEFINE(ash_scorer, 0);

/* On the row of an ash_scorer: the entity that it lasts as long as. */
ASH_STRUCT(ash__score_holder, (ash_entity, entity));
ASH_DEFINE(ash__score_holder, 0);

static const ash_score_category wide = {.bits = 16};

ASH_COMPONENT_WITH(ash_score_category, ASH_RULE | ASH_BUFFER | ASH_REPLICATED, &wide,
                   ASH_FIELD(ash_score_category, name), ASH_FIELD(ash_score_category, bits));

typedef struct scoreboard {
    ash_scoreboard_desc settings;
    uint32_t category_count; /* Of the settings. */
    bool asked_for;          /* By the game, and not just as a module's need. */
    ash_query rows;
    ash_query arrivals;
    ash_query scorers;
} scoreboard;

static scoreboard *scoreboard_of(const ash_world *world) {
    return ash_module_get(world, &ash_scoreboard_module);
}

/* ---- Scores ---- */

const ash_score_category *ash_score_category_at(const ash_world *world, uint32_t category) {
    const scoreboard *board = scoreboard_of(world);
    if (!board || category >= ASH_MAX_CATEGORIES) {
        return NULL;
    }
    if (category < board->category_count) {
        return &board->settings.categories[category];
    }

    uint32_t count;
    const ash_score_category *added = ash_buffer_get(world, ASH_WORLD, ash_score_category, &count);
    category -= board->category_count;
    return category < count ? &added[category] : NULL;
}

ash_status ash_score_category_find(const ash_world *world, const char *name, uint32_t *category,
                                   ash_error *err) {
    ash__nearest nearest = {.wanted = name};
    const ash_score_category *known;

    for (uint32_t i = 0; (known = ash_score_category_at(world, i)); i++) {
        if (strcmp(known->name, name) == 0) {
            *category = i;
            return ASH_OK;
        }
        ash__nearest_offer(&nearest, known->name);
    }
    return ash_fail(err, ASH_NOT_FOUND, "unknown score category \"%.63s\"%s", name,
                    nearest.best ? ash__nearest_hint(&nearest)
                                 : "; a scene lists them in the resource ash_score_category");
}

ash_entity ash_scoreboard_find(ash_world *world, uint32_t player) {
    const scoreboard *board = scoreboard_of(world);
    if (!board || player == 0) {
        return ASH_NO_ENTITY;
    }

    for (ash_iter it = ash_iterate(world, board->rows); ash_next(&it);) {
        const ash_score_row *owner = ash_read(&it, ash_score_row);
        ASH_EACH(&it, row) {
            if (owner[row].player == player && !owner[row].left) {
                return it.entities[row];
            }
        }
    }
    return ASH_NO_ENTITY;
}

ash_entity ash_score_row_of(ash_world *world, ash_entity entity) {
    const ash_player *player = ash_get(world, entity, ash_player);
    const ash_scorer *scorer = ash_get(world, entity, ash_scorer);
    const uint32_t owner = player ? player->id : ash_owner_of(world, entity);

    return scorer && owner == 0 ? scorer->row : ash_scoreboard_find(world, owner);
}

uint32_t ash_score_get(const ash_world *world, ash_entity row, uint32_t category) {
    const ash_scores *scores = ash_get(world, row, ash_scores);
    return scores && category < ASH_MAX_CATEGORIES ? scores->values[category] : 0;
}

/* The value is wide, so that a sum is clamped and never wraps. */
static ash_status write_score(ash_world *world, ash_entity row, uint32_t category, int64_t value) {
    if (!ash_module_require(world, &ash_scoreboard_module, "changing a score")) {
        return ASH_INVALID;
    }

    const ash_score_category *kind = ash_score_category_at(world, category);
    if (!kind) {
        return ASH_INVALID;
    }

    const ash_score_row *owner = ash_get(world, row, ash_score_row);
    if (owner && !owner->left && ash_world_settings(world)->replica) {
        return ASH_OK;
    }

    ash_scores *scores = owner && !owner->left ? ash_edit(world, row, ash_scores) : NULL;
    if (!scores) {
        return ASH_NOT_FOUND;
    }

    const int64_t largest = kind->bits == 8 ? UINT8_MAX : UINT16_MAX;
    scores->values[category] = (uint16_t)ASH_MAX(0, ASH_MIN(value, largest));
    return ASH_OK;
}

ash_status ash_score_row_add(ash_world *world, ash_entity row, uint32_t category, int32_t amount) {
    return write_score(world, row, category, (int64_t)ash_score_get(world, row, category) + amount);
}

ash_status ash_score_add(ash_world *world, uint32_t player, uint32_t category, int32_t amount) {
    return ash_score_row_add(world, ash_scoreboard_find(world, player), category, amount);
}

ash_status ash_score_set(ash_world *world, uint32_t player, uint32_t category, uint32_t value) {
    return write_score(world, ash_scoreboard_find(world, player), category, value);
}

/* ---- Listing. Insertion sorts: they are stable, need no memory, and a board is short. ---- */

/* With too little room it keeps the earliest rows, and still counts them all. */
uint32_t ash_scoreboard_rows(ash_world *world, ash_entity *rows, uint32_t capacity) {
    const scoreboard *board = scoreboard_of(world);
    if (!board) {
        return 0;
    }

    uint32_t count = 0;
    for (ash_iter it = ash_iterate(world, board->rows); ash_next(&it);) {
        const ash_score_row *owner = ash_read(&it, ash_score_row);
        ASH_EACH(&it, row) {
            uint32_t at = ASH_MIN(count, capacity);
            while (at > 0 &&
                   ash_get(world, rows[at - 1], ash_score_row)->order > owner[row].order) {
                if (at < capacity) {
                    rows[at] = rows[at - 1];
                }
                at--;
            }

            if (at < capacity) {
                rows[at] = it.entities[row];
            }
            count++;
        }
    }
    return count;
}

void ash_scoreboard_sort(const ash_world *world, ash_entity *rows, uint32_t count,
                         uint32_t category, ash_score_order order) {
    for (uint32_t i = 1; i < count; i++) {
        const ash_entity row = rows[i];
        const uint32_t score = ash_score_get(world, row, category);

        uint32_t at = i;
        for (; at > 0; at--) {
            const uint32_t above = ash_score_get(world, rows[at - 1], category);
            if (order == ASH_LOWEST_FIRST ? above <= score : above >= score) {
                break;
            }
            rows[at] = rows[at - 1];
        }
        rows[at] = row;
    }
}

/* ---- Joining and leaving ---- */

static void lock(ash_iter *it) {
    const ash_player *player = ash_read(it, ash_player);

    ASH_EACH(it, row) {
        const ash_entity found = ash_scoreboard_find(it->world, player[row].id);
        if (found.bits) {
            ash_edit(it->world, found, ash_score_row)->left = true;
        }
    }
}

static void lock_scorers(ash_iter *it) {
    const ash__score_holder *holder = ash_read(it, ash__score_holder);
    const ash_score_row *owner = ash_read(it, ash_score_row);

    ASH_EACH(it, row) {
        if (!owner[row].left && !ash_alive(it->world, holder[row].entity)) {
            ash_edit(it->world, it->entities[row], ash_score_row)->left = true;
        }
    }
}

/* Worked out from the rows on each tick, so the board keeps no state beside them. */
typedef struct census {
    uint64_t next_order;
    uint32_t leavers;
    ash_entity earliest_leaver;
} census;

static census take_census(ash_world *world, const scoreboard *board) {
    census result = {0};
    uint64_t earliest = UINT64_MAX;

    for (ash_iter it = ash_iterate(world, board->rows); ash_next(&it);) {
        const ash_score_row *owner = ash_read(&it, ash_score_row);
        ASH_EACH(&it, row) {
            result.next_order = ASH_MAX(result.next_order, owner[row].order + 1);
            result.leavers += owner[row].left;

            if (owner[row].left && owner[row].order <= earliest) {
                earliest = owner[row].order;
                result.earliest_leaver = it.entities[row];
            }
        }
    }
    return result;
}

/* A player who joined and left within one tick gets a row that is locked already. */
static void make_row(ash_world *world, ash_entity entity, uint64_t order) {
    const ash_player *player = ash_get(world, entity, ash_player);
    ash_score_row row = {
        .order = order,
        .player = player->id,
        .team = ash_team_of(world, entity),
        .avatar = player->avatar,
        .frame = player->frame,
        .banner = player->banner,
        .left = ash_has(world, entity, ash_player_leaving),
    };

    memcpy(row.name, ash_get(world, entity, ash_name)->text, sizeof row.name);
    ash_spawn_with(world, ASH_VALUE(ash_score_row, row), ASH_DEFAULT(ash_scores));
}

static void enrol_scorer(ash_world *world, ash_entity entity, census *rows) {
    const ash_family *family = ash_get(world, entity, ash_family);
    const bool shares = family && ash_has(world, family->parent, ash_scorer);
    const ash_entity holder = shares ? family->parent : entity;

    if (!ash_get(world, holder, ash_scorer)->row.bits) {
        const ash_name *name = ash_get(world, holder, ash_name);
        ash_score_row row = {.order = rows->next_order++, .team = ash_team_of(world, entity)};
        memcpy(row.name, (name ? *name : ash_name_make("Machine")).text, sizeof row.name);

        const ash_entity made =
            ash_spawn_with(world, ASH_VALUE(ash_score_row, row), ASH_DEFAULT(ash_scores),
                           ASH_VALUE(ash__score_holder, {holder}));
        ash_edit(world, holder, ash_scorer)->row = made;
    }
    ash_edit(world, entity, ash_scorer)->row = ash_get(world, holder, ash_scorer)->row;
}

/* One locked row goes each tick while there are too many, so a busy server's board is bounded. */
static void enrol(ash_iter *tick) {
    ash_world *world = tick->world;
    const scoreboard *board = tick->user;
    if (!board->asked_for && !ash_score_category_at(world, 0)) {
        return;
    }

    census rows = take_census(world, board);

    for (ash_iter it = ash_iterate(world, board->arrivals); ash_next(&it);) {
        ASH_EACH(&it, row) {
            make_row(world, it.entities[row], rows.next_order++);
        }
    }

    for (ash_iter it = ash_iterate(world, board->scorers); ash_next(&it);) {
        const ash_scorer *scorer = ash_read(&it, ash_scorer);
        ASH_EACH(&it, row) {
            if (!scorer[row].row.bits && ash_owner_of(world, it.entities[row]) == 0) {
                enrol_scorer(world, it.entities[row], &rows);
            }
        }
    }

    const uint32_t kept = board->settings.kept_leavers;
    if (rows.leavers > (kept ? kept : DEFAULT_KEPT_LEAVERS)) {
        ash_despawn(world, rows.earliest_leaver);
    }
}

/* ---- The module ---- */

/* Checks the categories, fills in their default width, and counts them. */
static ash_status read_categories(ash_scoreboard_desc *settings, uint32_t *count, ash_error *err) {
    for (*count = 0; *count < ASH_MAX_CATEGORIES && settings->categories[*count].name[0];
         ++*count) {
        ash_score_category *category = &settings->categories[*count];
        if (!memchr(category->name, 0, sizeof category->name)) {
            return ash_fail(err, ASH_LIMIT, "score category %u: its name is over %d bytes",
                            (unsigned)*count, ASH_MAX_CATEGORY_NAME);
        }

        category->bits = category->bits ? category->bits : 16;
        if (category->bits != 8 && category->bits != 16) {
            return ash_fail(err, ASH_INVALID, "score category \"%s\" has %u bits, not 8 or 16",
                            category->name, (unsigned)category->bits);
        }

        for (uint32_t i = 0; i < *count; i++) {
            if (strcmp(settings->categories[i].name, category->name) == 0) {
                return ash_fail(err, ASH_INVALID, "two score categories are named \"%s\"",
                                category->name);
            }
        }
    }

    for (uint32_t i = *count; i < ASH_MAX_CATEGORIES; i++) {
        if (settings->categories[i].name[0]) {
            return ash_fail(err, ASH_INVALID, "score category %u has no name, and %u has one",
                            (unsigned)*count, (unsigned)i);
        }
    }
    return ASH_OK;
}

ash_status ash__score_categories_check(const ash_world *world, ash_error *err) {
    const scoreboard *board = scoreboard_of(world);
    uint32_t count = 0;
    if (board) {
        (void)ash_buffer_get(world, ASH_WORLD, ash_score_category, &count);
        count += board->category_count;
    }
    if (count > ASH_MAX_CATEGORIES) {
        return ash_fail(err, ASH_LIMIT, "there are at most %d score categories",
                        ASH_MAX_CATEGORIES);
    }

    ash_scoreboard_desc all = {0};
    for (uint32_t i = 0; i < count; i++) {
        all.categories[i] = *ash_score_category_at(world, i);
        if (!all.categories[i].name[0]) {
            return ash_fail(err, ASH_INVALID, "score category %u has no name", (unsigned)i);
        }
    }
    return read_categories(&all, &count, err);
}

static bool has_settings(const scoreboard *board, const ash_scoreboard_desc *settings,
                         uint32_t category_count) {
    bool same = board->category_count == category_count &&
                board->settings.kept_leavers == settings->kept_leavers;

    for (uint32_t i = 0; same && i < category_count; i++) {
        const ash_score_category *held = &board->settings.categories[i];
        same = held->bits == settings->categories[i].bits &&
               strcmp(held->name, settings->categories[i].name) == 0;
    }
    return same;
}

/* Locking comes first, for a player who leaves and returns in one tick. */
const ash_module ash_scoreboard_module = {
    .name = "scoreboard",
    .needs = ASH_NEEDS(&ash_players_module),
    .size = sizeof(scoreboard),
    .components = ASH_COMPONENTS(ash_score_row, ash_scores, ash_score_category, ash_scorer,
                                 ash__score_holder),
    .queries = ASH_QUERIES(
        ASH_QUERY(scoreboard, rows, .terms = {ASH_READ(ash_score_row)}),
        ASH_QUERY(scoreboard, arrivals,
                  .terms = {ASH_READ(ash_player_joined), ASH_READ(ash_player), ASH_READ(ash_name)}),
        ASH_QUERY(scoreboard, scorers, .terms = {ASH_READ(ash_scorer), ASH_READ(ash_team)})),
    .systems = ASH_SYSTEMS({.name = "scoreboard.lock",
                            .run = lock,
                            .query.terms = {ASH_READ(ash_player_leaving), ASH_READ(ash_player)},
                            .phase = ASH_CREATE,
                            .after = {"players.admit"}},
                           {.name = "scoreboard.lock_scorers",
                            .run = lock_scorers,
                            .query.terms = {ASH_READ(ash__score_holder), ASH_READ(ash_score_row)},
                            .phase = ASH_CREATE},
                           {.name = "scoreboard.enrol",
                            .run = enrol,
                            .phase = ASH_CREATE,
                            .after = {"scoreboard.lock"}}),
};

/* The settings are kept by hand, because they may come after another module has installed this. */
ash_status ash_scoreboard_install(ash_world *world, const ash_scoreboard_desc *desc,
                                  ash_error *err) {
    ash_scoreboard_desc settings = desc ? *desc : (ash_scoreboard_desc){0};
    uint32_t category_count;
    ASH_TRY(read_categories(&settings, &category_count, err));
    ASH_TRY(ash_install(world, &ash_scoreboard_module, NULL, err));

    scoreboard *board = scoreboard_of(world);
    board->asked_for = true;
    if (desc && board->category_count == 0) {
        board->settings = settings;
        board->category_count = category_count;
    } else if (desc && !has_settings(board, &settings, category_count)) {
        return ash_fail(err, ASH_INVALID, "scoreboard is already installed with other settings");
    }
    return ASH_OK;
}
