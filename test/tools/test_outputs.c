/* test_outputs.c: no command overwrites a file that is wanted, whatever it is called. */
#define _XOPEN_SOURCE 700

#include "sim/base/file.h"
#include "test/support/test.h"
#include "test/tools/command.h"
#include "tools/games/scenes/models.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With ` for a double quote. */
static const char *const level[][2] = {
    {"level/scene.json",
     "{`assets`: {`brain`: `brain.xml`, `plot`: `plot.json`, `tank`: `tank.vox`},"
     " `maps`: [{`file`: `map.tmj`}], `entities`: []}"},
    {"level/brain.xml", "<root BTCPP_format=`4`><include path=`more.xml`/>"
                        "<BehaviorTree ID=`Main`><AlwaysSuccess/></BehaviorTree></root>"},
    {"level/more.xml", "<root BTCPP_format=`4`></root>"},
    {"level/plot.json", "{`graphs`: {`inner`: `inner.json`}, `units`: []}"},
    {"level/inner.json", "{`units`: []}"},
    {"level/map.tmj", "{`width`: 1, `height`: 1, `tilewidth`: 8, `tileheight`: 8, `layers`: ["
                      "{`type`: `objectgroup`, `objects`: [{`template`: `post.tx`}]}],"
                      " `tilesets`: [{`firstgid`: 1, `source`: `unused.tsx`}, {`firstgid`: 9, "
                      "`image`: `art.png`}]}"},
    {"level/unused.tsx", "<tileset/>"},
    {"level/art.png", "picture"},
    {"level/post.tx", "<template><object type=`spawn_point`/></template>"},
    {"password", "secret\n"},
};

static ash_bytes read_bytes(const char *path) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(path, 0, &bytes, NULL));
    return bytes;
}

static void assert_holds_and_release(const char *path, ash_bytes expected) {
    ash_bytes found = read_bytes(path);
    assert_same_bytes(found, expected);
    ash_bytes_release(&found);
    ash_bytes_release(&expected);
}

static int write_level(void **state) {
    if (enter_scratch(state) != 0 || mkdir("level", 0777) != 0 || symlink(".", "here") != 0) {
        return -1;
    }

    for (size_t i = 0; i < COUNT_OF(level); i++) {
        char text[512];
        (void)snprintf(text, sizeof text, "%s", level[i][1]);
        for (char *quote = strchr(text, '`'); quote; quote = strchr(quote, '`')) {
            *quote = '"';
        }
        assert_ok(ash_file_replace(level[i][0], text, strlen(text), NULL));
    }

    ash_bytes model = {0};
    (void)model_write(0, ash_bytes_sink(&model));
    assert_ok(ash_file_replace("level/tank.vox", model.data, model.size, NULL));
    ash_bytes_release(&model);
    return 0;
}

/* Gives the command, whose last word is an output flag, each name that the input has. */
static void assert_spared(const char *command, const char *input) {
    static const char *const prefixes[] = {"", "\"$PWD\"/", "here/", "hard #", "soft #"};
    const ash_bytes before = read_bytes(input);
    assert_int_equal(link(input, "hard") | symlink(input, "soft"), 0);

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char line[256];
        (void)snprintf(line, sizeof line, "%s %s%s", command, prefixes[i], input);
        assert_refused(line, 2, "would overwrite the input");
    }

    assert_holds_and_release(input, before);
    assert_int_equal(remove("hard") | remove("soft"), 0);
}

static void no_output_overwrites_a_file_that_a_scene_reaches(void **state) {
    static const char *const commands[] = {
        "run level/scene.json --ticks 1 --record", "run level/scene.json --ticks 1 --save",
        "run level/scene.json --ticks 1 --dump",   "run level/scene.json --ticks 1 --trace",
        "view level/scene.json --ticks 1 --html",  "serve level/scene.json --port 0 --record"};
    (void)state;

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_spared(commands[i], "level/tank.vox");
        for (size_t k = 0; k + 1 < COUNT_OF(level); k++) {
            assert_spared(commands[i], level[k][0]);
        }
    }
}

static void no_output_overwrites_a_file_that_a_flag_names(void **state) {
    (void)state;
    (void)hash_of("run arena --ticks 5 --save s --record r --json");

    assert_spared("serve arena --port 0 --password-file password --record", "password");
    assert_spared("serve siege --port 0 --machine level/tank.vox --record", "level/tank.vox");
    assert_spared("run siege --machine level/tank.vox --save", "level/tank.vox");
    assert_spared("view level/tank.vox --html", "level/tank.vox");
    assert_spared("run --load s --record", "s");
    assert_spared("view s --html", "s");
    assert_spared("view r --html", "r");
    assert_spared("replay r --dump", "r");

    const uint64_t hash = hash_of("run --load s --ticks 9 --save here/s --json");
    assert_int_equal(hash_of("run --load s --ticks 9 --json"), hash);
}

static void an_argument_that_a_file_overrules_is_said_to_be_ignored(void **state) {
    (void)state;
    (void)hash_of("run level/scene.json --ticks 5 --save s --record r --json");

    assert_contains(ashlar("run level/scene.json --load s --ticks 6").err, "are ignored");
    assert_contains(ashlar("view s --seed 2 --ticks 6 --html page").err, "are ignored");
    assert_contains(ashlar("view s --ticks 1 --html page").err, "--ticks is ignored");
    assert_refused("view level/tank.vox --machine other.vox --html page", 1, "give one");
}

static void two_outputs_cannot_be_one_file_even_before_it_exists(void **state) {
    (void)state;
    assert_int_equal(symlink("unborn", "ahead"), 0);

    assert_refused("run arena --save unborn --dump here/unborn", 2,
                   "--dump would overwrite --save");
    assert_refused("run arena --record ahead --trace unborn", 2, "named twice");
    assert_refused("run arena --record unborn --trace ahead", 2, "named twice");
    assert_int_not_equal(access("unborn", F_OK), 0);

    (void)hash_of("run arena --ticks 1 --save /dev/null --dump /dev/null --json");
}

static void only_text_shares_a_stream_with_the_summary_and_it_erases_nothing(void **state) {
    static char text[1 << 16];
    (void)state;
    assert_refused("run arena --save out", 2, "where this command prints");
    assert_refused("run arena --dump err", 2, "where this command prints");
    assert_refused("run arena --record /dev/stdout", 2, "where this command prints");

    assert_ok(ash_file_replace("log", "earlier\n", 8, NULL));
    assert_int_equal(ashlar("run arena --ticks 1 --dump /dev/stdout >>log").status, 0);
    assert_int_equal(ashlar("run arena --ticks 1 --trace /dev/fd/3 3>>log").status, 0);

    read_text("log", text, sizeof text);
    assert_contains(text, "earlier\n{\"tick\":1");
    assert_contains(strstr(text, "arena: undecided"), "traceEvents");
}

static void an_unfinished_recording_is_kept_aside_and_a_finished_one_replaced(void **state) {
    (void)state;
    assert_int_equal(signal_an_endless_run(SIGKILL).status, -1);
    ash_bytes killed = read_bytes("live");

    assert_contains(ashlar("run arena --ticks 9 --record live").err, "kept as live.0.unfinished");
    assert_string_equal(ashlar("run arena --ticks 9 --record live").err, "");

    /* As a power cut leaves it, and behind a link. */
    memset(killed.data + killed.size - 500, 0, 500);
    assert_ok(ash_file_replace("live", killed.data, killed.size, NULL));
    assert_int_equal(symlink("live", "current"), 0);
    assert_contains(ashlar("run arena --ticks 7 --record current").err, "live.1.unfinished");

    assert_holds_and_release("live.1.unfinished", killed);
    assert_contains(ashlar("replay live.0.unfinished --json").out, "\"cut\": true");
    assert_contains(ashlar("replay live --json").out, "\"ticks\": 7,");
}

static void a_recording_that_is_being_written_is_left_to_its_writer(void **state) {
    (void)state;
    ash_file *file = ash_file_open(&(ash_file_desc){.path = "busy", .exclusive = true}, NULL);
    assert_true(ash_file_sink(file).put(file, "ASHLARRC", 8));
    const ash_bytes before = read_bytes("busy");

    assert_refused("serve arena --port 0 --record busy", 1, "busy: in use");
    assert_refused("run arena --trace busy", 1, "busy: in use");
    assert_refused("run arena --ticks 1 --save busy", 1, "busy: in use");
    assert_refused("run arena --ticks 1 --dump busy", 1, "busy: in use");

    assert_ok(ash_file_close(file, NULL));
    assert_holds_and_release("busy", before);
}

static void a_machine_is_refused_by_a_scene_that_has_no_model_to_replace(void **state) {
    (void)state;
    assert_ok(ash_file_replace("bare.json", "{\"entities\": []}", 16, NULL));

    assert_refused("run bare.json --ticks 1 --machine level/tank.vox", 1,
                   "bare.json has no model for level/tank.vox to replace");
    assert_int_equal(ashlar("run level/scene.json --ticks 1 --machine level/tank.vox").status, 0);
}

static void a_recording_that_was_just_kept_aside_is_not_overwritten(void **state) {
    (void)state;
    assert_ok(ash_file_replace("cut", "ASHLARRC", 8, NULL));
    const ash_bytes before = read_bytes("cut");

    assert_refused("run arena --ticks 1 --record cut --dump cut.0.unfinished", 2, "named twice");
    assert_holds_and_release("cut.0.unfinished", before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_output_overwrites_a_file_that_a_scene_reaches),
        cmocka_unit_test(no_output_overwrites_a_file_that_a_flag_names),
        cmocka_unit_test(an_argument_that_a_file_overrules_is_said_to_be_ignored),
        cmocka_unit_test(two_outputs_cannot_be_one_file_even_before_it_exists),
        cmocka_unit_test(only_text_shares_a_stream_with_the_summary_and_it_erases_nothing),
        cmocka_unit_test(an_unfinished_recording_is_kept_aside_and_a_finished_one_replaced),
        cmocka_unit_test(a_recording_that_is_being_written_is_left_to_its_writer),
        cmocka_unit_test(a_machine_is_refused_by_a_scene_that_has_no_model_to_replace),
        cmocka_unit_test(a_recording_that_was_just_kept_aside_is_not_overwritten),
    };
    return cmocka_run_group_tests(tests, write_level, NULL);
}
