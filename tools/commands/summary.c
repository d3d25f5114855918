/* summary.c: a match's outcome, figures, objectives, rewards and scoreboard, for a person and as
 * JSON. */
#include "tools/commands/summary.h"

#include "sim/rules/graph.h"
#include "sim/rules/objectives.h"
#include "sim/rules/rewards.h"
#include "sim/rules/scoreboard.h"
#include "tools/commands/cli.h"
#include "tools/games/faults.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_ROWS = 512, LABEL_WIDTH = 18 };

static const char *outcome_of(const game *chosen, ash_world *world) {
    const char *outcome = chosen->outcome(world);
    return outcome ? outcome : "undecided";
}

/* Ties stay in order of joining. */
static uint32_t ranked_rows(ash_world *world, ash_entity rows[MAX_ROWS]) {
    const uint32_t total = ash_scoreboard_rows(world, rows, MAX_ROWS);
    const uint32_t count = ASH_MIN(total, MAX_ROWS);

    ash_scoreboard_sort(world, rows, count, 0, ASH_HIGHEST_FIRST);
    return count;
}

/* Cleaned again, because a save may hold any bytes. */
static ash_name name_of(const ash_score_row *row) {
    char text[sizeof row->name + 1] = {0};
    memcpy(text, row->name, sizeof row->name);
    return ash_name_make(text);
}

/* ---- Objectives ---- */

typedef struct objective_list {
    ash_entity items[MAX_ROWS];
    uint32_t count;
} objective_list;

static int compare_indices(const void *first, const void *second) {
    const uint32_t a = (uint32_t)((const ash_entity *)first)->bits;
    const uint32_t b = (uint32_t)((const ash_entity *)second)->bits;
    return (a > b) - (a < b);
}

/* By index, which for a scene's is the order of its file. */
static void list_objectives(ash_world *world, objective_list *list) {
    list->count = 0;
    if (!ash_module_get(world, &ash_objectives_module)) {
        return;
    }

    const ash_query_desc desc = {.terms = {ASH_READ(ash_objective)}};
    const ash_query query = ash_query_create(world, &desc, NULL);
    for (ash_iter it = ash_iterate(world, query); query.bits && ash_next(&it);) {
        ASH_EACH(&it, row) {
            if (list->count < MAX_ROWS) {
                list->items[list->count++] = it.entities[row];
            }
        }
    }
    ash_query_destroy(world, query);
    ash_sort(list->items, list->count, sizeof *list->items, compare_indices);
}

static const char *title_of(const ash_world *world, ash_entity entity) {
    const ash_objective *objective = ash_get(world, entity, ash_objective);
    const ash_name *name = ash_get(world, entity, ash_name);
    return objective->title[0] ? objective->title : name ? name->text : objective->kind;
}

static const char *state_of(const ash_objective *objective) {
    static const char *const states[] = {"waiting", "active", "succeeded", "failed"};
    return objective->state < ASH_COUNT_OF(states) ? states[objective->state] : "unknown";
}

/* ---- For a person ---- */

/* It wipes the progress line, which may be showing. */
static void print_log_line(void *stream, const ash_event *event) {
    if (cli_on_terminal()) {
        fprintf(stderr, "\r%*s\r", 79, "");
    }
    fprintf(stream, "tick %" PRIu64 ": %s\n", event->tick,
            ((const ash_log_line *)event->value)->text);
    fflush(stream);
}

ash_status summary_follow_log(ash_world *world, bool as_json, ash_error *err) {
    const ash_subscription lines = {ASH_ID(ash_log_line), print_log_line,
                                    .user = as_json ? stderr : stdout};
    return ash_subscribe(ash_world_bus(world), &lines) == ASH_OK ? ASH_OK : ash_no_memory(err);
}

void summary_line(const char *label, const char *format, ...) {
    ash_error value;
    va_list arguments;
    va_start(arguments, format);
    ash__error_set_list(&value, ASH_OK, format, arguments);
    va_end(arguments);

    printf("  %-*s %s\n", LABEL_WIDTH, label, value.message);
}

static void print_figure(const char *key, uint64_t value) {
    char label[ASH_MAX_NAME + 1];
    snprintf(label, sizeof label, "%s", key);

    for (char *gap = strchr(label, '_'); gap; gap = strchr(gap, '_')) {
        *gap = ' ';
    }
    summary_line(label, "%" PRIu64, value);
}

static void print_faults(const faults *list) {
    for (uint64_t i = 0; i < ASH_MIN(list->count, (uint64_t)FAULTS_KEPT); i++) {
        const ash_fault *fault = &list->kept[i];
        printf("  %-*s tick %" PRIu64 ", %s \"%s\": %s\n", LABEL_WIDTH, "fault", fault->tick,
               fault->part, fault->name, fault->message);
    }
    if (list->count > FAULTS_KEPT) {
        print_figure("more_faults", list->count - FAULTS_KEPT);
    }
}

static void print_objective(const ash_world *world, ash_entity entity) {
    const ash_objective *objective = ash_get(world, entity, ash_objective);
    const double seconds = (double)objective->elapsed / ash_world_settings(world)->tick_rate;
    const bool is_late = objective->time_limit > 0 && objective->elapsed >= objective->time_limit;
    if (objective->state == ASH_OBJECTIVE_WAITING) {
        summary_line("objective", "%s: never started", title_of(world, entity));
        return;
    }

    char progress[48] = "";
    if (objective->goal > 0) {
        snprintf(progress, sizeof progress, ", %" PRIu32 " of %" PRIu32, objective->count,
                 objective->goal);
    } else if (objective->state != ASH_OBJECTIVE_SUCCEEDED) {
        snprintf(progress, sizeof progress, ", %.0f%% done", objective->progress * 100.0);
    }

    const char *ending = objective->state == ASH_OBJECTIVE_ACTIVE ? "still active"
                         : objective->state == ASH_OBJECTIVE_FAILED && is_late
                             ? "ran out of time"
                             : state_of(objective);
    summary_line("objective", "%s: %s after %.1f s%s", title_of(world, entity), ending, seconds,
                 progress);
}

static void print_mission(ash_world *world) {
    objective_list objectives;
    list_objectives(world, &objectives);
    for (uint32_t i = 0; i < objectives.count; i++) {
        print_objective(world, objectives.items[i]);
    }

    uint32_t count;
    const ash_reward *rewards = ash_buffer_get(world, ASH_WORLD, ash_reward, &count);
    for (uint32_t i = 0; i < count; i++) {
        summary_line("reward", "%s: %" PRIu64 " %s", rewards[i].name, rewards[i].count,
                     rewards[i].item);
    }
}

void summary_print(const game *chosen, ash_world *world) {
    const game_figures figures = game_figures_of(chosen, world);
    const double seconds = (double)ash_tick(world) / ash_world_settings(world)->tick_rate;

    printf("%s: %s after %" PRIu64 " ticks (%.1f s of play)\n", game_title(chosen, world).text,
           outcome_of(chosen, world), ash_tick(world), seconds);

    print_mission(world);
    if (figures.machines_built > 0) {
        print_figure("blocks_destroyed", figures.blocks_destroyed);
        print_figure("machines_built", figures.machines_built);
        print_figure("machines_reused", figures.machines_reused);
    }
    for (size_t i = 0; i < GAME_MAX_FIGURES && figures.own[i].name; i++) {
        print_figure(figures.own[i].name, figures.own[i].value);
    }
    summary_line("hash", "%016" PRIx64, ash_hash(world));
    print_faults(faults_of_match(world));
}

static void print_row(const ash_world *world, ash_entity row) {
    const ash_score_row *owner = ash_get(world, row, ash_score_row);
    const ash_name name = name_of(owner);

    /* printf pads by bytes, and a character may be several. */
    int width = LABEL_WIDTH;
    for (const char *byte = name.text; *byte; byte++) {
        width += ((unsigned char)*byte & 0xc0) == 0x80;
    }

    printf("  %-*s %4" PRIu32, width, name.text, owner->team);
    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        const int column = (int)strlen(ash_score_category_at(world, i)->name);
        printf("  %*" PRIu32, ASH_MAX(column, 5), ash_score_get(world, row, i));
    }
    puts(owner->left ? "  (left)" : "");
}

void summary_print_scoreboard(ash_world *world) {
    ash_entity rows[MAX_ROWS];
    const uint32_t count = ranked_rows(world, rows);
    if (count == 0) {
        return;
    }

    printf("\n  %-*s team", LABEL_WIDTH, "player");
    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        printf("  %5s", ash_score_category_at(world, i)->name);
    }
    putchar('\n');

    for (uint32_t i = 0; i < count; i++) {
        print_row(world, rows[i]);
    }
}

/* ---- As JSON ---- */

static void add_row(ash__json *json, const ash_world *world, ash_entity row) {
    const ash_score_row *owner = ash_get(world, row, ash_score_row);
    const ash_name name = name_of(owner);

    ash__json_open(json, NULL, '{');
    ash__json_uint(json, "player", owner->player);
    ash__json_string(json, "name", name.text);
    ash__json_uint(json, "team", owner->team);
    ash__json_uint(json, "avatar", owner->avatar);
    ash__json_uint(json, "frame", owner->frame);
    ash__json_uint(json, "banner", owner->banner);
    ash__json_boolean(json, "left", owner->left);

    ash__json_open(json, "scores", '{');
    for (uint32_t i = 0; ash_score_category_at(world, i); i++) {
        ash__json_uint(json, ash_score_category_at(world, i)->name, ash_score_get(world, row, i));
    }
    ash__json_close(json, '}');
    ash__json_close(json, '}');
}

static void add_faults(ash__json *json, const faults *list) {
    ash__json_uint(json, "fault_count", list->count);
    ash__json_open(json, "faults", '[');

    for (uint64_t i = 0; i < ASH_MIN(list->count, (uint64_t)FAULTS_KEPT); i++) {
        const ash_fault *fault = &list->kept[i];
        ash__json_open(json, NULL, '{');
        ash__json_uint(json, "tick", fault->tick);
        ash__json_string(json, "entity", fault->name);
        ash__json_string(json, "part", fault->part);
        ash__json_string(json, "message", fault->message);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

static void add_objective(ash__json *json, const ash_world *world, ash_entity entity) {
    const ash_objective *objective = ash_get(world, entity, ash_objective);

    ash__json_open(json, NULL, '{');
    ash__json_string(json, "title", title_of(world, entity));
    ash__json_string(json, "kind", objective->kind);
    ash__json_uint(json, "team", objective->team);
    ash__json_string(json, "state", state_of(objective));
    ash__json_uint(json, "ticks", objective->elapsed);
    ash__json_uint(json, "count", objective->count);
    ash__json_uint(json, "goal", objective->goal);
    ash__json_real(json, "progress", objective->progress, true);
    ash__json_close(json, '}');
}

static void add_mission(ash__json *json, ash_world *world) {
    objective_list objectives;
    list_objectives(world, &objectives);
    ash__json_open(json, "objectives", '[');
    for (uint32_t i = 0; i < objectives.count; i++) {
        add_objective(json, world, objectives.items[i]);
    }
    ash__json_close(json, ']');

    uint32_t count;
    const ash_reward *rewards = ash_buffer_get(world, ASH_WORLD, ash_reward, &count);
    ash__json_open(json, "rewards", '[');
    for (uint32_t i = 0; i < count; i++) {
        ash__json_open(json, NULL, '{');
        ash__json_uint(json, "player", rewards[i].player);
        ash__json_string(json, "name", rewards[i].name);
        ash__json_string(json, "item", rewards[i].item);
        ash__json_uint(json, "count", rewards[i].count);
        ash__json_close(json, '}');
    }
    ash__json_close(json, ']');
}

void summary_json(ash__json *json, const game *chosen, ash_world *world) {
    const game_figures figures = game_figures_of(chosen, world);

    ash__json_string(json, "game", game_title(chosen, world).text);
    ash__json_uint(json, "ticks", ash_tick(world));
    ash__json_hex(json, "hash", ash_hash(world));
    ash__json_string(json, "outcome", outcome_of(chosen, world));
    ash__json_uint(json, "blocks_destroyed", figures.blocks_destroyed);
    ash__json_uint(json, "machines_built", figures.machines_built);
    ash__json_uint(json, "machines_reused", figures.machines_reused);

    ash__json_open(json, "figures", '{');
    for (size_t i = 0; i < GAME_MAX_FIGURES && figures.own[i].name; i++) {
        ash__json_uint(json, figures.own[i].name, figures.own[i].value);
    }
    ash__json_close(json, '}');

    ash_entity rows[MAX_ROWS];
    const uint32_t count = ranked_rows(world, rows);
    ash__json_open(json, "scoreboard", '[');
    for (uint32_t i = 0; i < count; i++) {
        add_row(json, world, rows[i]);
    }
    ash__json_close(json, ']');
    add_mission(json, world);
    add_faults(json, faults_of_match(world));
}
