/* test_encodings.c: text files as people save them, and a decimal-comma locale, change nothing. */
#define _POSIX_C_SOURCE 200809L

#include "sim/base/file.h"
#include "test/support/test.h"
#include "test/tools/command.h"
#include "tools/commands/match.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct habit {
    const char *folder;
    bool bom;
    bool crlf;
    enum { UTF8, UTF16_LE, UTF16_BE, LATIN1 } encoding;
} habit;

/* In Latin-1, and with ` for a double quote. Files are named in UTF-8. */
static const char *const files[][2] = {
    {"sc\xc3\xa8ne.json",
     "{`assets`: {`brain`: `arbre \xe9.xml`, `plot`: `plot.json`},\n"
     " `maps`: [{`file`: `map.tmj`, `cell_size`: 1.5, `navigation`: `v\xe4ggar`}],\n"
     " `entities`: [{`name`: `Zo\xeb`, `position`: [0.25, 1.5e1, 0],\n"
     "  `components`: {`ash_tree_agent`: {`tree`: `brain`}, `ash_script`: `plot`}}]}\n"},
    {"arbre \xc3\xa9.xml", "<root BTCPP_format=`4`>\n<include path=`more.xml`/>\n"
                           "<BehaviorTree ID=`Main`>\n<Sequence name=`d\xe9part`>\n"
                           "<Script code=`x := 0.5 * 2.5;\n said := 'caf\xe9 ' .. x`/>\n"
                           "</Sequence>\n</BehaviorTree>\n</root>\n"},
    {"more.xml", "<root BTCPP_format=`4`>\n</root>\n"},
    {"plot.json", "{`variables`: {`\xe2ge`: {`type`: `number`, `value`: 2.75}},\n"
                  " `graphs`: {`inner`: `inner.json`}, // \xe0 suivre\n"
                  " `units`: [{`id`: `start`, `unit`: `on_start`}]}\n"},
    {"inner.json", "{\n`units`: []\n}\n"},
    {"map.tmj",
     "{`width`: 2, `height`: 1, `tilewidth`: 8, `tileheight`: 8, `layers`: [\n"
     "{`type`: `tilelayer`, `name`: `v\xe4ggar`, `width`: 2, `height`: 1, `data`: [0,1]},\n"
     "{`type`: `objectgroup`, `objects`: [{`template`: `post.tx`, `x`: 4.5}]}]}\n"},
    {"post.tx", "<template>\n<object name=`entr\xe9"
                "e` type=`spawn_point` width=`2.5`/>\n</template>\n"},
    {"recipes.json",
     "{`items`: [`bl\xe9`],\n`recipes`: [{`name`: `p\xe2te`, `costs`: {`bl\xe9`: 1},"
     " `returns`: {`bl\xe9`: 2}}]}\n"},
    {"grid.map", "type octile\nheight 2\nwidth 2\nmap\n.@\n..\n"},
    {"grid.scen", "version 1\n0\tcarr\xe9.map\t2\t2\t0\t0\t1\t1\t2.00000000\n"},
};

static void put_letter(ash_bytes *bytes, const habit *way, uint32_t code) {
    const uint8_t high = (uint8_t)(code >> 8);
    const uint8_t low = (uint8_t)code;
    const ash_sink sink = ash_bytes_sink(bytes);

    if (way->encoding == UTF16_LE || way->encoding == UTF16_BE) {
        const bool little = way->encoding == UTF16_LE;
        assert_true(sink.put(sink.user, (uint8_t[]){little ? low : high, little ? high : low}, 2));
    } else if (code < 0x80 || way->encoding == LATIN1) {
        assert_true(sink.put(sink.user, &low, 1));
    } else if (code == 0xfeff) {
        assert_true(sink.put(sink.user, "\xef\xbb\xbf", 3));
    } else {
        const uint8_t pair[] = {(uint8_t)(0xc0 | low >> 6), (uint8_t)(0x80 | (low & 0x3f))};
        assert_true(sink.put(sink.user, pair, 2));
    }
}

static void write_files(const habit *way) {
    (void)mkdir(way->folder, 0777);

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        ash_bytes bytes = {0};
        if (way->bom) {
            put_letter(&bytes, way, 0xfeff);
        }
        for (const char *at = files[i][1]; *at; at++) {
            if (*at == '\n' && way->crlf) {
                put_letter(&bytes, way, '\r');
            }
            put_letter(&bytes, way, *at == '`' ? '"' : (uint8_t)*at);
        }

        char path[128];
        (void)snprintf(path, sizeof path, "%s/%s", way->folder, files[i][0]);
        assert_ok(ash_file_replace(path, bytes.data, bytes.size, NULL));
        ash_bytes_release(&bytes);
    }
}

/* Plays the folder's scene for a moment, and appends the world as JSON. Returns its hash. */
static uint64_t play(const char *folder, ash_bytes *dump) {
    char path[128];
    (void)snprintf(path, sizeof path, "%s/%s", folder, files[0][0]);

    ash_error err;
    game_options options = {0};
    const game *chosen = match_choose(path, &options, NULL);
    ash_world *world = game_create_world(chosen, NULL, NULL);
    if (game_start(chosen, world, &options, &err) != ASH_OK) {
        fail_msg("%s", err.message);
    }

    run_ticks(world, 3);
    const uint64_t hash = ash_hash(world);
    assert_ok(ash_dump_json(world, ash_bytes_sink(dump), NULL));
    ash_world_destroy(world);
    return hash;
}

static result checked_in(const char *folder, const char *name) {
    char line[128];
    (void)snprintf(line, sizeof line, "check --json '%s/%s'", folder, name);

    const result done = ashlar(line);
    assert_string_equal(done.err, "");
    return done;
}

static void every_way_of_saving_text_gives_the_same_world_and_facts(void **state) {
    static const char *const others[] = {"recipes.json", "grid.map", "grid.scen"};
    static const habit habits[] = {
        {"bom", .bom = true},
        {"crlf", .crlf = true},
        {"r\xc3\xa9pertoire \xe6\x9c\xa8", .encoding = UTF8},
        {"notepad", .bom = true, .crlf = true, .encoding = UTF16_LE},
        {"big-endian", .bom = true, .encoding = UTF16_BE},
    };
    ash_bytes dumps = {0};
    (void)state;

    write_files(&(habit){.folder = "clean"});
    const uint64_t hash = play("clean", &dumps);

    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        write_files(&habits[i]);
        assert_int_equal(play(habits[i].folder, &dumps), hash);

        for (size_t k = 0; k < COUNT_OF(others); k++) {
            const result clean = checked_in("clean", others[k]);
            const result other = checked_in(habits[i].folder, others[k]);
            assert_string_equal(other.out, clean.out);
        }
    }
    ash_bytes_release(&dumps);
}

static void a_file_in_an_undeclared_encoding_is_refused_with_its_place(void **state) {
    static const char *const cases[][2] = {
        {"check latin/sc\xc3\xa8ne.json", "ne.json:1:29: the byte 0xE9 is not UTF-8"},
        {"view latin/sc\xc3\xa8ne.json --html page", "ne.json:1:29: the byte 0xE9"},
        {"run latin/sc\xc3\xa8ne.json", "ne.json:1:29: the byte 0xE9"},
        {"check latin/arbre*.xml", ".xml:4:18: the byte 0xE9"},
        {"check latin/plot.json", "plot.json:1:17: the byte 0xE2"},
        {"check latin/map.tmj", "map.tmj:2:33: the byte 0xE4"},
        {"check latin/post.tx", "post.tx:2:19: the byte 0xE9"},
        {"check latin/recipes.json", "recipes.json:1:15: the byte 0xE9"},
        {"check latin/grid.scen", "grid.scen:2:7: the byte 0xE9"},
        {"serve arena --port 0 --password-file latin/post.tx", "post.tx:2:19: the byte 0xE9"},
    };
    (void)state;

    write_files(&(habit){.folder = "latin", .encoding = LATIN1});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(cases[i][0], 1, cases[i][1]);
    }
}

/* Takes the system's own, or has one made here. */
static bool use_a_decimal_comma(void) {
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8") && !setlocale(LC_NUMERIC, "fr_FR.UTF-8")) {
        const int made = system("localedef -i de_DE -f ISO-8859-1 ./comma >localedef.log 2>&1");
        if (made != 0 || setenv("LOCPATH", ".", 1) != 0 || !setlocale(LC_NUMERIC, "comma")) {
            return false;
        }
    }
    return strcmp(localeconv()->decimal_point, ",") == 0;
}

static void a_decimal_comma_changes_neither_what_is_read_nor_what_is_written(void **state) {
    ash_bytes plain = {0};
    ash_bytes local = {0};
    (void)state;
    if (!use_a_decimal_comma()) {
        skip();
    }

    write_files(&(habit){.folder = "clean"});
    const uint64_t hash = play("clean", &local);
    assert_non_null(setlocale(LC_NUMERIC, "C"));

    assert_int_equal(play("clean", &plain), hash);
    assert_same_bytes(local, plain);
    ash_bytes_release(&plain);
    ash_bytes_release(&local);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_text_gives_the_same_world_and_facts),
        cmocka_unit_test(a_file_in_an_undeclared_encoding_is_refused_with_its_place),
        cmocka_unit_test(a_decimal_comma_changes_neither_what_is_read_nor_what_is_written),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
