/* test_view.c: `ashlar view`, and the editor's actions. test/browser drives the page itself. */
#define _POSIX_C_SOURCE 200809L

#include "sim/base/file.h"
#include "sim/rules/graph.h"
#include "test/net/inspect/browser.h"
#include "tools/commands/match.h"
#include "tools/commands/viewer.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char scene[] =
    "{\"assets\": {\"g\": \"g.json\"},"
    " \"entities\": [{\"name\": \"boss\", \"components\": {\"ash_script\": {\"graph\": \"g\"}}}]}";
static const char idle[] = "{\"units\": []}";
static const char ending[] =
    "{\"graphs\": {\"nested\": \"idle.json\"}, \"units\": ["
    "{\"id\": \"go\", \"unit\": \"on_start\", \"next\": \"end\"},"
    "{\"id\": \"end\", \"unit\": \"end_match\", \"in\": {\"outcome\": \"edited\"}}]}";
static const char faulty[] = "{\"units\": [{\"id\": \"go\", \"unit\": \"on_strat\"}]}";

static int enter_scratch(void **state) {
    const char *scratch = getenv("SCRATCH");
    (void)state;
    return !scratch || chdir(scratch);
}

static void put_file(const char *path, const char *text) {
    assert_ok(ash_file_replace(path, text, strlen(text), NULL));
}

static void assert_file_holds(const char *path, const char *part) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(path, 0, &bytes, NULL));
    assert_contains(browser_text(&bytes), part);
    ash_bytes_release(&bytes);
}

/* Splits the line at its spaces. */
static int call(int (*command)(int argc, char **argv), const char *line) {
    char text[256];
    char *arguments[16] = {0};
    int count = 0;

    (void)snprintf(text, sizeof text, "%s", line);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) {
        arguments[count++] = word;
    }
    return command(count, arguments);
}

static void a_game_a_scene_a_save_and_a_recording_all_export(void **state) {
    (void)state;
    put_file("scene.json", scene);
    put_file("g.json", idle);
    assert_int_equal(call(run_command, "run arena --ticks 20 --record played --save s.sav"), 0);

    assert_int_equal(call(view_command, "view arena --ticks 8 --frames 3 --html a.html"), 0);
    assert_file_holds("a.html", "\"ticks\":[0,4,8]");
    assert_int_equal(call(view_command, "view played --frames 3 --html a.html"), 0);
    assert_file_holds("a.html", "\"ticks\":[0,10,20]");
    assert_int_equal(call(view_command, "view s.sav --ticks 22 --html a.html"), 0);
    assert_file_holds("a.html", "\"ticks\":[20,21,22]");
    assert_int_equal(call(view_command, "view scene.json --ticks 1 --html a.html"), 0);
    assert_file_holds("a.html", "boss");
}

static void bad_input_fails_and_writes_nothing(void **state) {
    (void)state;
    put_file("junk.bin", "junk");
    put_file("bad.json", "{\"entities\": 3}");
    put_file("bad.vox", "VOX junk");

    assert_int_equal(call(view_command, "view sieg --html b.html"), CLI_FAILED);
    assert_int_equal(call(view_command, "view missing.rec --html b.html"), CLI_FAILED);
    assert_int_equal(call(view_command, "view junk.bin --html b.html"), CLI_FAILED);
    assert_int_equal(call(view_command, "view bad.json --html b.html"), CLI_FAILED);
    assert_int_equal(call(view_command, "view bad.vox --html b.html"), CLI_FAILED);
    assert_int_equal(call(view_command, "view arena --ticks 1 --html no/b.html"), CLI_FAILED);
    assert_int_equal(call(view_command, "view arena --port 65536"), CLI_USAGE);
    assert_int_equal(call(view_command, "view junk.bin --html junk.bin"), CLI_USAGE);
    assert_int_equal(call(view_command, "view junk.bin --html ./junk.bin"), CLI_USAGE);
    assert_int_equal(call(view_command, "view siege --machine bad.vox --html bad.vox"), CLI_USAGE);
    assert_int_equal(access("b.html", F_OK), -1);
}

static void it_prints_its_address_and_ends_cleanly_on_a_signal(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    (void)fflush(stdout);

    const pid_t child = fork();
    if (child == 0) {
        (void)dup2(ends[1], STDOUT_FILENO);
        _exit(call(view_command, "view arena"));
    }
    (void)close(ends[1]);

    char address[128] = {0};
    const ssize_t size = read(ends[0], address, sizeof address - 1);
    int status = -1;
    assert_int_equal(kill(child, SIGTERM), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    (void)close(ends[0]);

    assert_true(size > 0);
    assert_contains(address, "http://127.0.0.1:");
    assert_int_equal(status, 0);
}

static browser open_editor(viewer *self, const char *subject) {
    ash_error err;
    put_file("scene.json", scene);
    put_file("g.json", idle);
    put_file("idle.json", idle);

    *self = (viewer){.seed = 1};
    self->game = match_choose(subject, &self->options, &err);
    assert_ok(view_begin(self, &err));
    self->inspector = view_open(self->match.live, (ash_inspector_desc){.start_paused = true}, &err);
    assert_ok(view_add_actions(self, &err));
    return browser_open(self->inspector, NULL);
}

/* Posts as a page that has the scene's last graph open, as it was when last listed. */
static const char *act(browser *page, const viewer *self, const char *action, const char *text) {
    const draft *file = &self->graphs.list.items[0];
    for (uint32_t i = 0; i < self->graphs.list.count; i++) {
        file = self->graphs.list.items[i].top == i ? &self->graphs.list.items[i] : file;
    }

    char path[1200];
    (void)snprintf(path, sizeof path, "%s?q=%s&asset=%" PRIx64, action, file->path, file->revision);
    return browser_post(page, path, text);
}

static void a_graph_is_saved_only_when_sound_and_over_what_was_opened(void **state) {
    (void)state;
    viewer self;
    browser page = open_editor(&self, "scene.json");

    assert_contains(act(&page, &self, "check_graph", ending), "{\"faults\":[]}");
    assert_contains(act(&page, &self, "check_graph", faulty), "\"unit\":\"go\"");
    assert_contains(act(&page, &self, "save_graph", faulty), "on_start");
    assert_contains(browser_post(&page, "save_graph?q=scene.json", idle), "only a graph");
    assert_file_holds("g.json", idle);

    assert_contains(act(&page, &self, "save_graph", ending), "graph\":null");
    assert_file_holds("g.json", ending);
    run_ticks(self.match.live, 1);
    assert_string_equal(self.game->outcome(self.match.live), "edited");

    put_file("g.json", "{\"units\": [/* theirs */]}");
    assert_contains(act(&page, &self, "save_graph", idle), "not as the editor opened it");
    assert_file_holds("g.json", "theirs");

    browser_close(&page);
    view_release(&self);
}

static void saving_keeps_a_byte_order_mark_and_line_ends(void **state) {
    (void)state;
    viewer self;
    browser page = open_editor(&self, "scene.json");
    put_file("g.json", "\xef\xbb\xbf{\"units\": []}\r\n");
    assert_string_equal(browser_post(&page, "restart", ""), "{\"restart\":null}");

    for (int saves = 0; saves < 2; saves++) {
        assert_contains(act(&page, &self, "save_graph", "{\n\"units\": []}\n"), "graph\":null");
        assert_file_holds("g.json", "\xef\xbb\xbf{\r\n\"units\": []}\r\n");
    }

    browser_close(&page);
    view_release(&self);
}

static void saving_never_writes_another_file_of_the_same_text(void **state) {
    (void)state;
    put_file("copied.json",
             "{\"assets\": {\"first\": \"idle.json\", \"g\": \"g.json\"},"
             " \"entities\": [{\"components\": {\"ash_script\": {\"graph\": \"g\"}}}]}");
    viewer self;
    browser page = open_editor(&self, "copied.json");

    assert_contains(act(&page, &self, "save_graph", "{\"units\": [/* mine */]}"), "graph\":null");
    assert_file_holds("idle.json", idle);
    assert_file_holds("g.json", "mine");

    browser_close(&page);
    view_release(&self);
}

static void every_script_of_a_saved_graph_starts_again_with_it(void **state) {
    (void)state;
    put_file("pair.json", "{\"assets\": {\"g\": \"g.json\"}, \"entities\": ["
                          "{\"components\": {\"ash_script\": {\"graph\": \"g\"}}},"
                          "{\"components\": {\"ash_script\": {\"graph\": \"g\"}}}]}");
    viewer self;
    browser page = open_editor(&self, "pair.json");

    char old[17];
    const char *graph = strstr(browser_get(&page, "scripts"), "\"graph\":\"");
    (void)snprintf(old, sizeof old, "%.16s", graph + strlen("\"graph\":\""));

    assert_contains(act(&page, &self, "save_graph", ending), "graph\":null");
    assert_null(strstr(browser_get(&page, "scripts"), old));

    browser_close(&page);
    view_release(&self);
}

static void a_built_in_graph_runs_as_edited_and_is_never_saved(void **state) {
    (void)state;
    viewer self;
    browser page = open_editor(&self, "siege");
    run_ticks(self.match.live, 1);

    assert_contains(act(&page, &self, "save_graph", idle), "is built in");
    assert_contains(act(&page, &self, "run_graph", ending), "no such file is built in");
    assert_int_equal(ash_tick(self.match.live), 1);

    assert_contains(act(&page, &self, "run_graph", idle), "graph\":null");
    assert_int_equal(ash_tick(self.match.live), 0);
    assert_contains(browser_get(&page, "scripts"), "\"activity\":[]");

    browser_close(&page);
    view_release(&self);
}

static void an_edit_that_was_run_outlasts_a_restart_until_it_is_given_up(void **state) {
    (void)state;
    viewer self;
    browser page = open_editor(&self, "scene.json");

    assert_contains(act(&page, &self, "run_graph", ending), "graph\":null");
    assert_contains(browser_post(&page, "restart", ""), "restart\":null");
    assert_contains(browser_get(&page, "graphs"), "\"tried\":true");
    run_ticks(self.match.live, 1);
    assert_string_equal(self.game->outcome(self.match.live), "edited");

    assert_contains(act(&page, &self, "run_graph", idle), "graph\":null");
    assert_null(strstr(browser_get(&page, "graphs"), "\"tried\":true"));

    browser_close(&page);
    view_release(&self);
}

static void a_file_is_not_saved_if_it_needs_an_unsaved_edit_of_another(void **state) {
    static const char with_variable[] = "{\"graphs\": {\"nested\": \"idle.json\"}, \"units\": [],"
                                        "\"variables\": {\"v\": {\"type\": \"bool\"}}}";
    static const char reader[] =
        "{\"units\": [{\"id\": \"r\", \"unit\": \"get_variable\", \"in\": {\"variable\": \"v\"}}]}";
    (void)state;
    viewer self;
    browser page = open_editor(&self, "scene.json");

    assert_contains(act(&page, &self, "save_graph", ending), "graph\":null");
    assert_contains(act(&page, &self, "run_graph", with_variable), "graph\":null");
    assert_contains(browser_post(&page, "save_graph?q=idle.json&asset=1", reader), "other edits");
    assert_file_holds("idle.json", idle);

    browser_close(&page);
    view_release(&self);
}

static void a_name_that_the_scene_lacks_is_refused(void **state) {
    static const char misnamed[] =
        "{\"units\": [{\"id\": \"w\", \"unit\": \"wave_info\", \"in\": {\"wave\": \"bos\"}}]}";
    (void)state;
    viewer self;
    browser page = open_editor(&self, "scene.json");

    assert_contains(act(&page, &self, "check_graph", misnamed), "\"unit\":\"w\"");
    assert_contains(act(&page, &self, "save_graph", misnamed), "boss");
    assert_file_holds("g.json", idle);

    browser_close(&page);
    view_release(&self);
}

static void a_scene_of_any_shape_gets_a_first_graph(void **state) {
    static const char *const scenes[] = {
        "{}", "/* \xc3\xa9 { */ {\"name\": \"\xc3\xa9\", \"assets\": {}, \"entities\": []}",
        "\xef\xbb\xbf{\r\n\t\"entities\": [ // mine\r\n{\"name\": \"a\"}]}"};
    (void)state;

    for (size_t i = 0; i < ASH_COUNT_OF(scenes); i++) {
        viewer self;
        put_file("bare.json", scenes[i]);
        browser page = open_editor(&self, "bare.json");

        assert_contains(browser_post(&page, "create_graph", ""), "graph\":null");
        assert_contains(browser_get(&page, "scripts"), "\"activity\"");
        assert_file_holds("bare.json", i == 2 ? "// mine\r\n" : "script");

        browser_close(&page);
        view_release(&self);
    }
    assert_file_holds("script3.json", "on_start");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_game_a_scene_a_save_and_a_recording_all_export),
        cmocka_unit_test(bad_input_fails_and_writes_nothing),
        cmocka_unit_test(it_prints_its_address_and_ends_cleanly_on_a_signal),
        cmocka_unit_test(a_graph_is_saved_only_when_sound_and_over_what_was_opened),
        cmocka_unit_test(saving_keeps_a_byte_order_mark_and_line_ends),
        cmocka_unit_test(saving_never_writes_another_file_of_the_same_text),
        cmocka_unit_test(every_script_of_a_saved_graph_starts_again_with_it),
        cmocka_unit_test(an_edit_that_was_run_outlasts_a_restart_until_it_is_given_up),
        cmocka_unit_test(a_file_is_not_saved_if_it_needs_an_unsaved_edit_of_another),
        cmocka_unit_test(a_name_that_the_scene_lacks_is_refused),
        cmocka_unit_test(a_scene_of_any_shape_gets_a_first_graph),
        cmocka_unit_test(a_built_in_graph_runs_as_edited_and_is_never_saved),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
