/* congestion.h: how much of its budget a client's route can take. */
#ifndef ASH_NET_SERVER_CONGESTION_H
#define ASH_NET_SERVER_CONGESTION_H

#include "net/common/connection.h"

/* All zero is a route that takes everything. */
typedef struct ash__congestion {
    float cut;  /* The share of the budget that is withheld. */
    float loss; /* The share of recent updates that were lost. */
    uint64_t least_round_trip_ns;
    uint64_t decided_ns;
} ash__congestion;

void ash__congestion_note(ash__congestion *self, bool was_lost);

/* Returns what is left of a budget, which is at least a byte. */
uint32_t ash__congestion_allow(const ash__congestion *self, uint32_t budget);

/* Call it at each update. */
void ash__congestion_decide(ash__congestion *self, const ash__connection *connection);

#endif
