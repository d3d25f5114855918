/* test_timeline.c: pause, speed, seeking, timings, and the export of a run as one page. */
#include "ecs/module.h"
#include "test/net/inspect/browser.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Counter {
    uint32_t value;
} Counter;
ASH_COMPONENT(Counter, ASH_RESOURCE, ASH_FIELD(Counter, value));

static void count_up(ash_iter *it) {
    ash_edit(it->world, ASH_WORLD, Counter)->value++;
}

/* Returns NULL if memory runs out. */
static ash_world *counting_world(ash_allocator allocator) {
    ash_world *world = ash_world_create(&(ash_world_desc){.allocator = allocator}, NULL);
    const ash_system_desc system = {.name = "count", .run = count_up};

    if (world && (ash_register(world, ASH_ID(Counter), NULL) != ASH_OK ||
                  ash_add(world, ASH_WORLD, Counter) != ASH_OK ||
                  ash_system_add(world, &system, NULL) != ASH_OK)) {
        ash_world_destroy(world);
        return NULL;
    }
    return world;
}

typedef struct fixture {
    ash_world *live;
    ash_world *past;
    browser page;
} fixture;

static fixture open_with_history(size_t history_bytes) {
    fixture f = {counting_world((ash_allocator){0}), counting_world((ash_allocator){0}), {0}};
    const ash_inspector_desc desc = {.page = ash_viewer_page,
                                     .past = f.past,
                                     .start_paused = true,
                                     .history_bytes = history_bytes};

    f.page = browser_open(ash_inspector_create(f.live, &desc, NULL), f.live);
    return f;
}

static void close_all(fixture *f) {
    browser_close(&f->page);
    ash_world_destroy(f->live);
    ash_world_destroy(f->past);
}

static void assert_shows(browser *page, uint32_t tick, uint32_t value) {
    browser_get(page, "time,entity?id=0:1");
    assert_int_equal(strtoul(browser_value(page, "time.tick"), NULL, 10), tick);

    const char *counter = browser_value(page, "entity.values.name=Counter.elements.0.0.0");
    assert_int_equal(strtoul(counter, NULL, 10), value);
}

static void seek(browser *page, uint32_t tick) {
    char path[64];
    (void)snprintf(path, sizeof path, "control?tick=%u", (unsigned)tick);
    browser_post(page, path, "");
    assert_non_null(browser_at(page, "control.tick"));
}

static void poll_grants_the_ticks_that_pause_step_and_speed_allow(void **state) {
    browser page = browser_open(ash_inspector_create(*state, NULL, NULL), *state);
    assert_int_equal(ash_inspector_poll(NULL), 1);
    assert_int_equal(browser_poll(&page, 10), 10);

    browser_post(&page, "control?speed=25", "");
    assert_int_equal(browser_poll(&page, 40), 10);
    browser_post(&page, "control?speed=400", "");
    assert_int_equal(browser_poll(&page, 10), 40);
    browser_post(&page, "control?speed=0", "");
    assert_contains(browser_value(&page, "control.error"), "speed is from 1");

    ash_inspector_pause(page.inspector);
    const uint64_t paused_at = ash_tick(*state);
    browser_post(&page, "control?step=3", "");
    browser_post(&page, "control?tick=0", ""); /* With no history, there is nowhere to go. */
    assert_int_equal(browser_poll(&page, 10), 0);
    assert_int_equal(ash_tick(*state), paused_at + 3);
    browser_close(&page);
}

static void any_earlier_tick_is_shown_while_the_live_world_stands_still(void **state) {
    fixture f = open_with_history(0);
    ash_rng rng = ash_rng_open(*state, "seek", ASH_NO_ENTITY);
    browser_post(&f.page, "control?step=700", "");
    const uint64_t hash = ash_hash(f.live);

    for (int i = 0; i < 30; i++) {
        const uint32_t tick = ash_rng_below(&rng, 750);
        seek(&f.page, tick);
        assert_shows(&f.page, ASH_MIN(tick, 700), ASH_MIN(tick, 700));
        assert_int_equal(ash_hash(f.live), hash);
    }
    close_all(&f);
}

static void a_host_that_steps_without_leave_harms_no_history(void **state) {
    (void)state;
    fixture f = open_with_history(0);
    browser_post(&f.page, "control?step=10", "");
    seek(&f.page, 5);

    run_ticks(f.live, 2000);

    seek(&f.page, 6);
    assert_shows(&f.page, 6, 6);
    seek(&f.page, 1500);
    assert_shows(&f.page, 1500, 1500);
    close_all(&f);
}

static void a_host_that_steps_without_leave_keeps_a_bounded_history(void **state) {
    (void)state;
    fixture f = open_with_history(1);

    for (int i = 0; i < 1000; i++) {
        assert_int_equal(ash_inspector_poll(f.page.inspector), 0);
        run_ticks(f.live, 1);
    }

    browser_get(&f.page, "time");
    assert_answer(&f.page, "time.first", "500");
    close_all(&f);
}

static void a_switch_to_a_world_that_is_its_own_past_is_refused(void **state) {
    (void)state;
    fixture f = open_with_history(0);

    assert_int_equal(ash_inspector_switch(f.page.inspector, f.live, f.live, NULL), ASH_INVALID);
    browser_post(&f.page, "control?step=10", "");
    seek(&f.page, 5);

    assert_int_equal(ash_tick(f.live), 10);
    close_all(&f);
}

static void playing_from_the_past_catches_up_and_goes_live(void **state) {
    (void)state;
    fixture f = open_with_history(0);
    browser_post(&f.page, "control?step=50", "");
    seek(&f.page, 20);
    browser_post(&f.page, "edit?id=0:1&component=Counter&field=value", "1");
    assert_contains(browser_value(&f.page, "edit.error"), "latest tick");

    browser_post(&f.page, "control?paused=0", "");
    assert_int_equal(browser_poll(&f.page, 20), 0);
    assert_true(browser_poll(&f.page, 40) >= 30);

    seek(&f.page, 70);
    assert_shows(&f.page, 70, 70);
    close_all(&f);
}

static void an_edit_is_part_of_the_history(void **state) {
    (void)state;
    fixture f = open_with_history(0);
    browser_post(&f.page, "control?step=5", "");
    browser_post(&f.page, "edit?id=0:1&component=Counter&field=value", "1000");

    /* Looking back does not lose an edit that is waiting. */
    seek(&f.page, 2);
    seek(&f.page, 5);
    browser_post(&f.page, "control?step=5", "");

    seek(&f.page, 5);
    assert_shows(&f.page, 5, 5);
    seek(&f.page, 7);
    assert_shows(&f.page, 7, 1002);
    close_all(&f);
}

static void a_full_history_forgets_its_oldest_half(void **state) {
    (void)state;
    fixture f = open_with_history(1);
    for (int i = 0; i < 60; i++) {
        browser_post(&f.page, "control?step=50", "");
    }

    seek(&f.page, 0);
    const uint32_t first = (uint32_t)ash_tick(f.past);
    assert_in_range(first, 2500, 2750);

    for (uint32_t tick = first; tick <= 3000; tick += 25) {
        seek(&f.page, tick);
        assert_shows(&f.page, tick, tick);
    }
    close_all(&f);
}

static void a_recording_plays_by_itself_and_pauses_at_its_end(void **state) {
    (void)state;
    ash_world *world = counting_world((ash_allocator){0});
    ash_bytes bytes = {0};
    assert_ok(ash_record_start(world, &(ash_save_desc){.sink = ash_bytes_sink(&bytes)}, NULL));
    run_ticks(world, 40);
    assert_ok(ash_record_stop(world, NULL, NULL));

    ash_inspector_desc desc = {.recording = {.data = bytes.data, .size = bytes.size}};
    browser page = browser_open(ash_inspector_create(world, &desc, NULL), NULL);
    assert_int_equal(browser_poll(&page, 50), 0);
    browser_get(&page, "time");
    assert_answer(&page, "time", "{'paused': true, 'live': false}");
    assert_shows(&page, 40, 40);

    seek(&page, 9);
    assert_shows(&page, 9, 9);
    browser_close(&page);

    ash_error err;
    desc.recording.size = 6;
    assert_null(ash_inspector_create(world, &desc, &err));
    assert_int_equal(err.status, ASH_BAD_DATA);
    assert_null(ash_inspector_create(world, &(ash_inspector_desc){.past = world}, NULL));

    ash_bytes_release(&bytes);
    ash_world_destroy(world);
}

static void a_switch_keeps_the_page_and_lets_the_old_worlds_go(void **state) {
    fixture f = open_with_history(0);
    browser_post(&f.page, "control?step=9", "");
    seek(&f.page, 4);

    assert_ok(ash_inspector_switch(f.page.inspector, *state, NULL, NULL));
    f.page.live = *state;
    run_ticks(f.live, 1);

    browser_get(&f.page, "time,systems");
    assert_answer(&f.page, "time", "{'run': 1, 'tick': 0}");
    assert_answer(&f.page, "systems", "{'names': [], 'ticks': []}");
    close_all(&f);
}

static void timings_cover_the_last_ticks_of_each_system(void **state) {
    (void)state;
    fixture f = open_with_history(0);
    browser_post(&f.page, "control?step=200", "");

    browser_get(&f.page, "systems");
    assert_answer(&f.page, "systems.names", "['count']");
    assert_answer(&f.page, "systems.ticks.0.tick", "80");
    assert_answer(&f.page, "systems.ticks.119.tick", "199");
    assert_non_null(browser_at(&f.page, "systems.ticks.0.ns.0"));
    close_all(&f);
}

static void an_idle_poll_allocates_nothing(void **state) {
    (void)state;
    test_heap heap = {0};
    ash_world *world = counting_world(test_allocator(&heap));
    browser page = browser_open(ash_inspector_create(world, NULL, NULL), world);
    browser_poll(&page, 5);

    const size_t calls = heap.calls;
    browser_poll(&page, 300);
    assert_int_equal(heap.calls, calls);

    browser_close(&page);
    ash_world_destroy(world);
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) {
        count++;
    }
    return count;
}

static void an_export_holds_even_frames_as_changes_and_titles_as_text(void **state) {
    (void)state;
    ash_world *live = counting_world((ash_allocator){0});
    ash_world *past = counting_world((ash_allocator){0});
    const ash_inspector_desc desc = {
        .page = ash_viewer_page, .title = "</script><!--", .offline = true, .past = past};
    ash_inspector *inspector = ash_inspector_create(live, &desc, NULL);
    const ash_entity brief = ash_spawn(live, NULL);
    run_ticks(live, 45);
    assert_ok(ash_despawn(live, brief));
    run_ticks(live, 45);

    ash_bytes html = {0};
    assert_ok(ash_inspector_export(inspector,
                                   &(ash_export_desc){ash_bytes_sink(&html), .frames = 4}, NULL));
    (void)browser_text(&html);

    const char *text = (const char *)html.data;
    assert_string_equal(ash_inspector_url(inspector), "");

    const char *data = strchr(strstr(text, "id=\"exported\""), '>') + 1;
    browser page = {0};
    browser_parse(&page, data, (size_t)(strstr(data, "</script>") - data));
    assert_answer(&page, "ticks", "[0, 30, 60, 90]");
    /* A track is frame numbers, each followed by the whole text or by the pieces that changed. */
    char id[32];
    char path[64];
    (void)snprintf(path, sizeof path, "tracks.entity/%s", browser_id(brief, id));
    const ash_json *gone = browser_at(&page, path);
    assert_int_equal(gone->count, 4);
    assert_string_equal(gone->items[2].text, "2");
    assert_string_equal(gone->items[3].text, "null");
    assert_answer(&page, "tracks.entity/0:1.4", "2");
    assert_contains(browser_value(&page, "tracks.entity/0:1.5.1"), "[[[60]]]");
    ash_json_destroy(page.answer);

    assert_int_equal(occurrences(text, "</script>"), 2);
    assert_int_equal(occurrences(text, "<!--"), 0);
    assert_int_equal(ash_inspector_poll(inspector), 1);

    ash_export_desc wrong = {ash_bytes_sink(&html), .frames = 10001};
    assert_int_equal(ash_inspector_export(inspector, &wrong, NULL), ASH_LIMIT);
    html.failed = true;
    wrong.frames = 1;
    assert_int_equal(ash_inspector_export(inspector, &wrong, NULL), ASH_IO);

    ash_bytes_release(&html);
    ash_inspector_destroy(inspector);
    ash_world_destroy(live);
    ash_world_destroy(past);
}

static ash_status use_inspector(ash_inspector *inspector, ash_world *live, ash_error *err) {
    ASH_TRY(ash_step(live, err));
    ASH_TRY(ash_step(live, err));

    /* Out of memory, an answer is whole or the connection ends. */
    browser page = browser_open(inspector, NULL);
    const char *json = browser_get(&page, "tables,search");
    assert_true(!*json || browser_at(&page, "search.total") ||
                strstr(browser_value(&page, "search.error"), "out of memory"));
    page.inspector = NULL;
    browser_close(&page);

    ash_bytes html = {0};
    const ash_status status =
        ash_inspector_export(inspector, &(ash_export_desc){.sink = ash_bytes_sink(&html)}, err);
    ash_bytes_release(&html);
    return status;
}

static ash_status watch_and_export(ash_allocator allocator, void *user) {
    static const ash_page_file page[] = {{"boot.js", (const unsigned char *)"", 0}, {0}};
    ash_world *live = counting_world(allocator);
    ash_world *past = counting_world(allocator);
    const ash_inspector_desc desc = {.page = page, .title = "title", .past = past};
    (void)user;

    ash_error err = {.status = ASH_NO_MEMORY};
    ash_inspector *inspector = live && past ? ash_inspector_create(live, &desc, &err) : NULL;
    const ash_status status = inspector ? use_inspector(inspector, live, &err) : err.status;

    ash_inspector_destroy(inspector);
    ash_world_destroy(live);
    ash_world_destroy(past);
    return status;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(watch_and_export, NULL);
}

static void count_call(void *calls, const char *name) {
    (void)name;
    ++*(int *)calls;
}

static void the_hosts_timing_hook_outlives_any_inspector(void **state) {
    (void)state;
    ash_world *world = counting_world((ash_allocator){0});
    const ash_inspector_desc offline = {.offline = true};
    int early = 0;
    int late = 0;

    ash_set_timing(world, &(ash_timing){count_call, count_call, &early});
    ash_inspector *first = ash_inspector_create(world, &offline, NULL);
    ash_inspector *second = ash_inspector_create(world, &offline, NULL);
    run_ticks(world, 1);
    ash_inspector_destroy(first);
    run_ticks(world, 1);
    ash_inspector_destroy(second);
    run_ticks(world, 1);
    assert_int_equal(early, 6);

    ash_inspector *third = ash_inspector_create(world, &offline, NULL);
    ash_set_timing(world, &(ash_timing){count_call, count_call, &late});
    ash_inspector_destroy(third);
    run_ticks(world, 1);
    assert_int_equal(early, 6);
    assert_int_equal(late, 2);
    ash_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        world_test(poll_grants_the_ticks_that_pause_step_and_speed_allow),
        world_test(any_earlier_tick_is_shown_while_the_live_world_stands_still),
        cmocka_unit_test(a_host_that_steps_without_leave_harms_no_history),
        cmocka_unit_test(a_host_that_steps_without_leave_keeps_a_bounded_history),
        cmocka_unit_test(a_switch_to_a_world_that_is_its_own_past_is_refused),
        cmocka_unit_test(playing_from_the_past_catches_up_and_goes_live),
        cmocka_unit_test(an_edit_is_part_of_the_history),
        cmocka_unit_test(a_full_history_forgets_its_oldest_half),
        cmocka_unit_test(a_recording_plays_by_itself_and_pauses_at_its_end),
        world_test(a_switch_keeps_the_page_and_lets_the_old_worlds_go),
        cmocka_unit_test(timings_cover_the_last_ticks_of_each_system),
        cmocka_unit_test(an_idle_poll_allocates_nothing),
        cmocka_unit_test(an_export_holds_even_frames_as_changes_and_titles_as_text),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(the_hosts_timing_hook_outlives_any_inspector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
