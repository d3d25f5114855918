/* test_serve.c: `ashlar serve` and `ashlar join` as separate processes, over UDP on loopback. */
#define _XOPEN_SOURCE 700

#include "sim/base/file.h"
#include "test/tools/processes.h"
#include "tools/games/scenes/models.h"

#include <arpa/inet.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Returns the 16 digits of the first replicated hash after `text`. */
static const char *hash_after(const process *child, const char *text) {
    static const char key[] = "\"replicated_hash\": \"";
    assert_contains(child->out, text);
    assert_contains(strstr(child->out, text), key);
    return strstr(strstr(child->out, text), key) + sizeof key - 1;
}

/* Returns whether each client had the whole view. */
static bool play_match(const char *game) {
    char arguments[128];
    snprintf(arguments, sizeof arguments, "%s --players 2 --speed 10 --endless --json", game);
    process *server = serve(arguments);

    process *clients[3] = {
        join("--name A --json"),
        join("--name B --json --latency 100 --loss 0.1 --reorder 0.1 --duplicate 0.1"),
    };
    await_note(server, "the match has started");

    /* A visitor, whose stay shows that the match has got somewhere before the late one comes. */
    finish(join("--ticks 300"), 0);
    clients[2] = join("--name C --json");
    await_note(clients[2], "playing");

    kill(server->id, SIGTERM);
    finish(server, 0);

    bool whole = true;
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        const char name[] = {'"', (char)('A' + i), '"', '\0'};
        assert_contains(finish(clients[i], 0)->out, "\"finished\": true");
        assert_memory_equal(hash_after(clients[i], name), hash_after(server, name), 16);
        whole &= memcmp(hash_after(clients[i], name), hash_after(server, "{"), 16) == 0;
    }
    return whole;
}

static void siege_ends_on_one_hash_with_a_bad_link_and_a_late_joiner(void **state) {
    (void)state;
    assert_true(play_match("siege"));
}

static void skirmish_ends_on_the_hash_of_each_clients_own_view(void **state) {
    (void)state;
    assert_false(play_match("skirmish"));
}

static void a_client_that_is_killed_and_started_again_keeps_its_player_and_machine(void **state) {
    (void)state;
    ash_bytes model = {0};
    assert_true(model_write(MODEL_HAULER, ash_bytes_sink(&model)));
    assert_ok(ash_file_replace("own.vox", model.data, model.size, NULL));
    ash_bytes_release(&model);

    process *server = serve("clash --bots 1 --endless --json");
    process *first = join("--name Ada --machine own.vox --latency 75 --loss 0.05");
    await_note(first, "as player 1");
    process *namesake = join("--name Ada --json");
    await_note(namesake, "as player 2");

    kill(first->id, SIGKILL);
    assert_int_equal(waitpid(first->id, NULL, 0), first->id);
    first->id = 0;
    process *again = join("--name Ada --machine own.vox --latency 75 --loss 0.05 --json");
    await_note(again, "as player 1");
    assert_contains(finish(join("--machine /dev/null"), 1)->err, "the file is empty");

    kill(server->id, SIGTERM);
    assert_contains(finish(server, 0)->out, "\"resumes\": 1");
    assert_contains(finish(again, 0)->out, "\"hits_confirmed\": ");
    finish(namesake, 0);
}

static void a_server_plays_round_after_round_with_the_same_client(void **state) {
    (void)state;
    process *server =
        serve("clash --bots 2 --rounds 3 --ticks 120 --speed 8 --record rounds.replay --json");

    assert_contains(finish(join(""), 0)->out, "the same as the server's");
    assert_contains(finish(server, 0)->out, "\"rounds\": 3");
    assert_null(strstr(server->err, "has gone"));
    finish(launch("replay", "rounds.replay"), 0);
    finish(launch("replay", "rounds.replay.3"), 0);
}

static bool file_has(const char *path, const char *text) {
    ash_bytes file = {0};
    assert_ok(ash_file_read(path, 0, &file, NULL));
    const ash_sink sink = ash_bytes_sink(&file);
    assert_true(sink.put(sink.user, "", 1));

    const bool found = strstr((const char *)file.data, text) != NULL;
    ash_bytes_release(&file);
    return found;
}

static void a_client_with_no_files_gets_its_side_of_a_scene_through_the_fog(void **state) {
    (void)state;
    write_file("yard.tmx", "<map orientation='orthogonal' width='3' height='1' tilewidth='8' "
                           "tileheight='8'><layer name='walls' width='3' height='1'>"
                           "<data encoding='csv'>0,0,0</data></layer></map>");
    write_file(
        "yard.json",
        "{\"name\": \"dock yard\", \"assets\": {\"model\": \"/builtin/reactor.vox\"},"
        "\"maps\": [{\"file\": \"yard.tmx\", \"cell_size\": 50, \"navigation\": \"walls\"}],"
        "\"resources\": {\"ash_score_category\": [{\"name\": \"kills\"}]}, \"entities\": ["
        "{\"name\": \"statue\", \"for\": \"client\", \"position\": [75, 25, 0],"
        " \"components\": {\"ash_machine\": {\"blueprint\": \"model\"}}},"
        "{\"name\": \"trap\", \"for\": \"server\"},"
        "{\"name\": \"lookout\", \"position\": [9, 9, 0],"
        " \"components\": {\"ash_team\": 1, \"ash_sight\": {\"radius\": 50}}},"
        "{\"name\": \"intruder\", \"position\": [20, 9, 0], \"components\": {\"ash_team\": 2}},"
        "{\"name\": \"lurker\", \"position\": [140, 9, 0], \"components\": {\"ash_team\": 2}}]}");

    process *server = serve("yard.json --ticks 60 --speed 10 --record yard.replay --json");
    assert_int_equal(remove("yard.json") + remove("yard.tmx"), 0);
    const process *client = finish(join("--avatar 3 --frame 4 --banner 5 --dump seen"), 0);

    assert_contains(client->out, "dock yard, as player 1");
    assert_contains(client->out, "the same as the server's");
    assert_true(file_has("seen", "statue") && file_has("seen", "intruder"));
    assert_true(file_has("seen", "ash_terrain"));
    assert_false(file_has("seen", "trap") || file_has("seen", "lurker"));

    assert_contains(finish(server, 0)->out, "\"avatar\": 3, \"frame\": 4, \"banner\": 5");
    assert_contains(finish(launch("replay", "yard.replay --dump kept"), 0)->out, "dock yard: ");
    assert_true(file_has("kept", "trap") && file_has("kept", "lurker"));
    assert_false(file_has("kept", "statue"));
}

static void arena_plays_to_its_outcome_and_prints_the_scores_at_both_ends(void **state) {
    (void)state;
    process *server = serve("arena --speed 200");
    const process *client = finish(join("--name Ada --speed 5"), 0);

    assert_contains(client->err, "the server's speed of 200, and not at --speed 5");
    assert_contains(client->out, "the same as the server's");
    assert_contains(client->out, "Bot 17");
    assert_contains(finish(server, 0)->out, "player 1, \"Ada\"");
}

static void sigterm_ends_the_match_and_closes_a_recording_that_replays(void **state) {
    (void)state;
    process *server = serve("arena --speed 20 --endless --record match.replay");
    assert_contains(finish(join("--ticks 100"), 0)->out, "left before the end");
    await_note(server, "has gone: left");
    kill(server->id, SIGTERM);
    assert_contains(finish(server, 0)->err, "interrupted at tick");

    ash_bytes file = {0};
    ash_save_info info;
    assert_ok(ash_file_read("match.replay", 0, &file, NULL));
    assert_ok(
        ash_save_info_read(&(ash_load_desc){.data = file.data, .size = file.size}, &info, NULL));
    ash_bytes_release(&file);

    assert_true(!info.is_cut && info.end_tick > 100 && info.direct_changes == 0);
    finish(launch("replay", "match.replay"), 0);
}

static void empty_garbled_and_oversized_datagrams_get_no_answer_and_stop_nothing(void **state) {
    (void)state;
    static const char garbage[9000] = {1, 'A', 'S', 'H', 'N', 1};
    const size_t sizes[] = {0, 1, 63, 1200, 1201, sizeof garbage};
    process *server = serve("arena --ticks 20 --speed 20");

    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)served_port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int stranger = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(connect(stranger, (const struct sockaddr *)&address, sizeof address), 0);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_int_equal(send(stranger, garbage, sizes[i], 0), sizes[i]);
    }

    finish(join(""), 0);
    finish(server, 0);

    char answer;
    assert_int_equal(recv(stranger, &answer, 1, MSG_DONTWAIT), -1);
    close(stranger);
}

static void a_password_file_may_be_saved_on_windows_but_not_be_empty(void **state) {
    (void)state;
    write_file("unix", "s\xc3\xa9same\n");
    write_file("windows", "\xef\xbb\xbfs\xc3\xa9same\r\nignored\r\n");
    write_file("empty", "\n");
    process *server = serve("arena --ticks 20 --speed 20 --password-file unix");

    assert_contains(
        finish(launch("serve", "arena --port 0 --password-file unix --record ./unix"), 2)->err,
        "named twice");
    assert_contains(finish(join(""), 1)->err, "needs a password");
    assert_contains(finish(join("--password-file empty"), 1)->err, "empty:1: ");
    assert_contains(finish(join("--password-file windows --team 3"), 1)->err, "no team 3");
    assert_contains(finish(join("--password-file windows --json"), 0)->out, "\"ticks\": 20,");
    finish(server, 0);
}

static void a_taken_port_a_silent_server_and_wrong_usage_are_each_explained(void **state) {
    (void)state;
    process *server = serve("arena");
    char arguments[64];
    snprintf(arguments, sizeof arguments, "arena --port %ld", served_port);
    assert_contains(finish(launch("serve", arguments), 1)->err, "cannot listen on 127.0.0.1:");

    kill(server->id, SIGSTOP);
    assert_int_equal(waitpid(server->id, NULL, WUNTRACED), server->id);
    snprintf(arguments, sizeof arguments, "127.0.0.1:%ld --timeout 50", served_port);
    assert_contains(finish(launch("join", arguments), 1)->err, "did not answer in 50 ms");
    assert_contains(finish(join("--loss 10"), 2)->err, "from 0 to 1,");
    assert_contains(finish(launch("serve", "arena --players 3 --seats 2"), 2)->err, "never fit");
    assert_contains(finish(launch("serve", "sige"), 1)->err, "did you mean \"siege\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(siege_ends_on_one_hash_with_a_bad_link_and_a_late_joiner,
                                  end_processes),
        cmocka_unit_test_teardown(skirmish_ends_on_the_hash_of_each_clients_own_view,
                                  end_processes),
        cmocka_unit_test_teardown(
            a_client_that_is_killed_and_started_again_keeps_its_player_and_machine, end_processes),
        cmocka_unit_test_teardown(a_server_plays_round_after_round_with_the_same_client,
                                  end_processes),
        cmocka_unit_test_teardown(a_client_with_no_files_gets_its_side_of_a_scene_through_the_fog,
                                  end_processes),
        cmocka_unit_test_teardown(arena_plays_to_its_outcome_and_prints_the_scores_at_both_ends,
                                  end_processes),
        cmocka_unit_test_teardown(sigterm_ends_the_match_and_closes_a_recording_that_replays,
                                  end_processes),
        cmocka_unit_test_teardown(
            empty_garbled_and_oversized_datagrams_get_no_answer_and_stop_nothing, end_processes),
        cmocka_unit_test_teardown(a_password_file_may_be_saved_on_windows_but_not_be_empty,
                                  end_processes),
        cmocka_unit_test_teardown(a_taken_port_a_silent_server_and_wrong_usage_are_each_explained,
                                  end_processes),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
