/* step6.c: a server and two clients in one process, over a bad network. */
#include "network.h"

static void report(ash_world *world, const char *whose) {
    printf("%-7s tick %d", whose, (int)ash_tick(world));

    for (uint32_t player = 1; player <= 2; player++) {
        const ash_entity tank = tank_of(world, player);
        CHECK(tank.bits);
        printf(", %s has %.1f m to go", ash_get(world, tank, ash_name)->text,
               ash_vec3_length(ash_get(world, tank, ash_transform)->position) - HILL_RADIUS);
    }
    printf("\n");
}

int main(void) {
    ash_link *link = ash_link_create(&(ash_link_desc){.loss = 0.1F, .delay_ns = 100000000}, &error);
    CHECK(link);

    ash_transport ends[3];
    ash_address address;
    CHECK(ash_link_open(link, &ends[0], &address, &error) == ASH_OK);
    CHECK(ash_link_open(link, &ends[1], NULL, &error) == ASH_OK);
    CHECK(ash_link_open(link, &ends[2], NULL, &error) == ASH_OK);

    const Host host = open_host(ends[0]);
    const Guest ada = open_guest(ends[1], address, "Ada");
    const Guest bob = open_guest(ends[2], address, "Bob");

    for (uint64_t now_ns = 0; update_host(host, now_ns, 600); now_ns += 1000000) {
        update_guest(ada, now_ns, think);
        update_guest(bob, now_ns, think);

        if (now_ns == 3000000000) {
            report(host.world, "server:");
            report(ada.world, "Ada:");
            report(bob.world, "Bob:");
            CHECK(ada.info->corrections == 0 && bob.info->corrections == 0);
        }
    }

    const uint64_t hash = ash_server_hash(host.server, ASH_WHOLE_VIEW);
    CHECK(ash_client_hash(ada.client) == hash && ash_client_hash(bob.client) == hash);
    printf("all three end alike, after %d corrections\n",
           (int)(ada.info->corrections + bob.info->corrections));

    close_guest(ada);
    close_guest(bob);
    close_host(host);
    ash_link_destroy(link);
    return 0;
}
