/* report.h: the summary that `ashlar serve` prints, with a line for each client that played. */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include "net/server.h"
#include "tools/games/game.h"

/* A client that has played, as it was when it left. */
typedef struct past_client {
    ash_seat_info seat;
    uint64_t hash;
} past_client;

typedef struct report {
    ASH_LIST(past_client) clients;
} report;

/* Call this as the client leaves, which is the last moment at which its hash is known. Returns
 * false if there is no memory. */
bool report_client(report *self, ash_server *server, const ash_seat_info *seat);

/* Each returns CLI_DONE or CLI_FAILED. */
int report_print(report *self, const game *played, ash_world *world, ash_server *server);
int report_json(report *self, const game *played, ash_world *world, ash_server *server,
                uint32_t rounds);

#endif
