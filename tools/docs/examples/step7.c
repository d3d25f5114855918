/* step7.c: the game over UDP, with the server and each client in a process of its own. */
#define _POSIX_C_SOURCE 200809L

#include "net/sim/views.h"
#include "network.h"
#include "terminal.h"

#include <string.h>
#include <sys/wait.h>

enum { PORT = 7777, MATCH_TICKS = 3 * 60 * 60, TEST_TICKS = 30 };
enum { MILLISECOND = 1000000, FRAME = 33 * MILLISECOND };

static ash_udp *listen_on(const char *text) {
    ash_address address;
    CHECK(ash_udp_address_read(text, PORT, &address, &error) == ASH_OK);
    ash_udp *udp = ash_udp_create(&(ash_udp_desc){.listen = &address}, &error);
    CHECK(udp);
    return udp;
}

static void print_scores(ash_world *world) {
    for (uint32_t id = ash_player_next(world, 0); id; id = ash_player_next(world, id)) {
        const ash_name *name = ash_get(world, ash_player_find(world, id), ash_name);
        const Score *score = ash_get(world, tank_of(world, id), Score);
        printf("%s: %d points\n", name->text, score ? score->points : 0);
    }
}

static void serve(ash_udp *udp, bool is_test) {
    const Host host = open_host(ash_udp_transport(udp));

    const ash_inspector_desc desc = {.page = ash_viewer_page, .title = "tanks", .watch_only = true};
    ash_inspector *inspector = ash_inspector_create(host.world, &desc, &error);
    CHECK(inspector);
    CHECK(ash_sim_views_add(host.world, inspector, &error) == ASH_OK);
    if (!is_test) {
        fprintf(stderr, "watch at %s\n", ash_inspector_url(inspector));
    }

    while (update_host(host, ash_clock_ns(), is_test ? TEST_TICKS : MATCH_TICKS)) {
        ash_inspector_poll(inspector);
        ash_udp_wait(udp, MILLISECOND);
    }

    print_scores(host.world);
    ash_inspector_destroy(inspector);
    close_host(host);
    ash_udp_destroy(udp);
}

static void join(const char *server, bool is_person) {
    ash_udp *udp = ash_udp_create(&(ash_udp_desc){.host = server, .port = PORT}, &error);
    CHECK(udp);
    const char *name = is_person ? "You" : "Bot";
    const Guest guest = open_guest(ash_udp_transport(udp), ash_udp_server(udp), name);
    uint64_t drawn_ns = 0;

    while (!keys.quitting && update_guest(guest, ash_clock_ns(), is_person ? ask_keys : think)) {
        if (is_person && ash_clock_ns() - drawn_ns > FRAME) {
            drawn_ns = ash_clock_ns();
            read_keys();
            draw(guest.world, guest.client, guest.info->self.player);
        }
        ash_udp_wait(udp, MILLISECOND);
    }

    CHECK(keys.quitting || ash_client_hash(guest.client) == guest.info->server_hash);
    close_guest(guest);
    ash_udp_destroy(udp);
}

/* Half a second of play on a free port, with a bot in a second process. */
static void test(void) {
    ash_udp *udp = listen_on("127.0.0.1:0");
    const ash_address address = ash_udp_address(udp);
    char text[ASH_ADDRESS_TEXT_SIZE];

    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        ash_udp_destroy(udp);
        join(ash_udp_address_text(&address, text), false);
        return;
    }

    alarm(30); /* A server would wait for ever for a client that failed to start. */
    serve(udp, true);

    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    printf("the client's process ended with the server's state\n");
}

int main(int argc, char **argv) {
    const char *address = argc > 2 ? argv[2] : "127.0.0.1";

    if (argc == 1) {
        test();
    } else if (strcmp(argv[1], "serve") == 0) {
        serve(listen_on(address), false);
    } else if (strcmp(argv[1], "bot") == 0) {
        join(address, false);
    } else if (strcmp(argv[1], "play") == 0) {
        take_terminal();
        join(address, true);
    } else {
        fprintf(stderr, "usage: step7 [serve|bot|play [ADDRESS]]\n");
        return EXIT_FAILURE;
    }
    return 0;
}
