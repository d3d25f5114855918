/* test_play.c: the rules of the game that a person plays, through the page's own interface. */
#include "sim/base/maths.h"
#include "sim/formats/json.h"
#include "test/support/test.h"
#include "tools/play/play.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Straight down on the cell at those x and y. */
#define ABOVE(x, y) "'origin':[" #x "," #y ",50],'direction':[0,0,-1]"

typedef struct bench {
    struct stored {
        char name[32];
        ash_bytes bytes;
    } files[12];

    bool is_full;
    play *game;
    uint64_t now_ns;
    ash_json *reply;
    uint32_t chunk_bytes;
} bench;

static bench rig;

static struct stored *file_named(const char *name) {
    struct stored *file = rig.files;
    while (file->name[0] && strcmp(file->name, name) != 0) {
        file++;
    }
    return file;
}

static ash_status load(void *user, const char *name, ash_bytes *bytes, ash_error *err) {
    const struct stored *file = file_named(name);
    (void)user;
    return file->name[0] && ash_bytes_sink(bytes).put(bytes, file->bytes.data, file->bytes.size)
               ? ASH_OK
               : ash_fail(err, ASH_NOT_FOUND, "no %s", name);
}

static ash_status store(void *user, const char *name, const void *data, size_t size,
                        ash_error *err) {
    struct stored *file = file_named(name);
    (void)user;
    if (rig.is_full) {
        return ash_fail(err, ASH_IO, "the disk is full");
    }

    snprintf(file->name, sizeof file->name, "%s", name);
    file->bytes.size = 0;
    return ash_bytes_sink(&file->bytes).put(&file->bytes, data, size) ? ASH_OK : ASH_NO_MEMORY;
}

static uint64_t seconds(void) {
    return 1000 + rig.now_ns / 1000000000;
}

/* Takes the members of a request, with ' for ". Returns the error, or "". */
static const char *ask(const char *format, ...) ASH__PRINTF(1, 2);
static const char *ask(const char *format, ...) {
    char members[256];
    char request[260];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(members, sizeof members, format, arguments);
    va_end(arguments);

    snprintf(request, sizeof request, "{%s}", members);
    for (char *quote; (quote = strchr(request, '\''));) {
        *quote = '"';
    }

    uint32_t sizes[3];
    rig.now_ns += 50000000;
    const ash_bytes *reply = play_answer(rig.game, rig.now_ns, request, strlen(request));
    assert_false(reply->failed);
    memcpy(sizes, reply->data, sizeof sizes);

    const ash_source json = {reply->data + sizeof sizes + sizes[1] + sizes[2], .size = sizes[0]};
    ash_json_destroy(rig.reply);
    rig.reply = ash_json_read(&json, ASH_JSON_STRICT, NULL);
    rig.chunk_bytes = sizes[2];
    assert_non_null(rig.reply);
    return ash_json_get(rig.reply, "error") ? ash_json_get(rig.reply, "error")->text : "";
}

static const char *text_at(const char *screen, const char *key) {
    const ash_json *value = ash_json_get(ash_json_get(rig.reply, screen), key);
    return value ? value->text : "";
}

static long blocks(void) {
    return strtol(text_at("garage", "blocks"), NULL, 10);
}

static const char *restart(void) {
    play_destroy(rig.game);
    rig.game = play_create(&(play_platform){load, store, .seconds = seconds});
    return ask("'do':'hello'");
}

static int begin(void **state) {
    (void)state;
    assert_string_equal(restart(), "");
    assert_string_equal(ask("'do':'garage','act':'add','stock':0"), "");
    return 0;
}

static int end(void **state) {
    (void)state;
    play_destroy(rig.game);
    ash_json_destroy(rig.reply);
    for (size_t i = 0; i < COUNT_OF(rig.files); i++) {
        ash_bytes_release(&rig.files[i].bytes);
    }

    rig = (bench){0};
    return 0;
}

static void the_ghost_refuses_a_block_that_touches_nothing_or_that_is_not_owned(void **state) {
    (void)state;
    const long before = blocks();

    ask("'do':'garage','act':'click'," ABOVE(30.5, 0.5));
    assert_contains(text_at("garage", "refusal"), "must touch");
    ask("'do':'garage','act':'click','kind':3," ABOVE(0.5, 0.5));
    assert_contains(text_at("garage", "refusal"), "too few");
    assert_int_equal(blocks(), before);

    ask("'do':'garage','act':'click','kind':2,'mirrors':true," ABOVE(0.5, 2.5));
    assert_int_equal(blocks(), before + 2);
    ask("'do':'garage','act':'click','erases':true," ABOVE(0.5, -2.5));
    assert_int_equal(blocks(), before + 1);
}

static void a_machine_that_is_not_fit_says_why_and_stays_at_home(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 2; i++) {
        ask("'do':'garage','act':'click','erases':true,'mirrors':true," ABOVE(-0.5, 0.5));
        ask("'do':'garage','act':'click','erases':true,'mirrors':true," ABOVE(-1.5, 0.5));
    }

    assert_contains(text_at("garage", "unfit"), "core");
    assert_contains(ask("'do':'start','game':'clash','bay':0"), "Kart is not fit to fight");
}

static void blocks_that_are_atomised_are_missed_by_the_machine_that_uses_them(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 11; i++) {
        ask("'do':'garage','act':'click'," ABOVE(0.5, 0.5));
    }

    ask("'do':'forge','choose':'melt armour','count':1");
    assert_string_equal(ask("'do':'forge','order':1"), "");
    assert_contains(ask("'do':'start','game':'clash','bay':0"),
                    "1 more armour blocks than you own");

    ask("'do':'forge','choose':'core','count':1");
    assert_contains(ask("'do':'forge','order':0"), "scrap");
}

/* The model is a list of counts of blocks, and a place in it. */
static void random_edits_undos_and_restarts_lose_nothing(void **state) {
    (void)state;
    long counts[200] = {blocks()};
    uint32_t now = 0;
    uint32_t newest = 0;
    ash_rng rng = {3};

    for (uint32_t turn = 0; turn < 150; turn++) {
        const uint32_t act = ash_rng_below(&rng, 12);
        if (act == 0) {
            counts[0] = counts[now];
            now = newest = 0;
            assert_string_equal(restart(), "");
            ask("'do':'garage','act':'open','bay':0");
        } else if (act < 5) {
            now = act < 3 ? now - (now > 0) : now + (now < newest);
            ask("'do':'garage','act':'%s'", act < 3 ? "undo" : "redo");
        } else {
            ask("'do':'garage','act':'click','erases':%s,'origin':[%d.5,%d.5,50],'direction':[0,0,-"
                "1]",
                act % 2 ? "true" : "false", (int)ash_rng_below(&rng, 14) - 6, (int)(turn % 6) - 2);
            newest = blocks() != counts[now] ? ++now : newest;
            counts[now] = blocks();
        }
        assert_int_equal(blocks(), counts[now]);
    }
    assert_int_not_equal(blocks(), 342);
}

static void a_damaged_profile_and_a_full_disk_are_told_and_nothing_is_written_over(void **state) {
    (void)state;
    rig.is_full = true;
    assert_contains(ask("'do':'garage','act':'click'," ABOVE(0.5, 0.5)), "the disk is full");
    rig.is_full = false;

    file_named("profile.json")->bytes.data[0] = '!';
    assert_contains(restart(), "profile.json:1:1");
    assert_contains(ask("'do':'profile','name':'Ada'"), "profile.json:1:1");
    assert_int_equal(file_named("profile.json")->bytes.data[0], '!');
}

static void a_hit_sends_the_page_only_part_of_one_machines_mesh(void **state) {
    (void)state;
    uint32_t first = 0;
    uint32_t smallest = UINT32_MAX;
    assert_string_equal(ask("'do':'start','game':'clash'"), "");

    for (uint32_t frame = 0; frame < 300; frame++) {
        assert_string_equal(ask("'do':'battle'"), "");
        first += frame < 20 ? rig.chunk_bytes : 0;
        smallest = frame >= 20 && rig.chunk_bytes > 0 && rig.chunk_bytes < smallest
                       ? rig.chunk_bytes
                       : smallest;
    }
    assert_true(smallest < first / 8 / 4);
}

static void every_game_runs_under_any_controls(void **state) {
    (void)state;
    const char *const names[] = {"canyon", "siege", "arena", "skirmish"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(ask("'do':'start','game':'%s','bay':0", names[i]), "");
        for (int frame = 0; frame < 40; frame++) {
            assert_string_equal(ask("'do':'battle','move':[1e30,%d],'fires':true,'orders':true,"
                                    "'squads':%d,'scores':true,'skips':true," ABOVE(40, 30),
                                    frame - 20, frame),
                                "");
        }
        assert_string_equal(text_at("battle", "stage"), "playing");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            the_ghost_refuses_a_block_that_touches_nothing_or_that_is_not_owned, begin, end),
        cmocka_unit_test_setup_teardown(a_machine_that_is_not_fit_says_why_and_stays_at_home, begin,
                                        end),
        cmocka_unit_test_setup_teardown(
            blocks_that_are_atomised_are_missed_by_the_machine_that_uses_them, begin, end),
        cmocka_unit_test_setup_teardown(random_edits_undos_and_restarts_lose_nothing, begin, end),
        cmocka_unit_test_setup_teardown(
            a_damaged_profile_and_a_full_disk_are_told_and_nothing_is_written_over, begin, end),
        cmocka_unit_test_setup_teardown(a_hit_sends_the_page_only_part_of_one_machines_mesh, begin,
                                        end),
        cmocka_unit_test_setup_teardown(every_game_runs_under_any_controls, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
