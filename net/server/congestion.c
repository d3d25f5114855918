/* congestion.c: cuts the budget by a quarter while updates are lost or queue up on the way, and
 * otherwise gives it back in small steps. Radio links lose some packets at any rate, so it takes
 * more loss than that. */
#include "net/server/congestion.h"

#define HEAVY_LOSS 0.25F
#define LEAST_SHARE 0.125F
#define RECOVERY 0.0625F
#define QUEUE_NS (100 * ASH__MILLISECOND)
#define DECISION_NS (250 * ASH__MILLISECOND)

void ash__congestion_note(ash__congestion *self, bool was_lost) {
    self->loss += ((was_lost ? 1.0F : 0) - self->loss) / 48;
}

uint32_t ash__congestion_allow(const ash__congestion *self, uint32_t budget) {
    return ASH_MAX(budget - (uint32_t)((double)budget * self->cut), 1);
}

/* It waits a round trip, to see what the last decision did. */
void ash__congestion_decide(ash__congestion *self, const ash__connection *connection) {
    const uint64_t round_trip = connection->traffic.round_trip_ns;
    uint64_t *least = &self->least_round_trip_ns;
    if (connection->now_ns - self->decided_ns < ASH_MAX(round_trip, DECISION_NS)) {
        return;
    }
    self->decided_ns = connection->now_ns;

    /* The least creeps up, so that a route which has become longer is not punished for ever. */
    *least = *least == 0 || round_trip < *least ? round_trip : *least + (round_trip - *least) / 64;

    const bool is_congested =
        self->loss > HEAVY_LOSS || round_trip > *least + ASH_MAX(*least / 2, QUEUE_NS);
    self->cut = is_congested ? 1 - ASH_MAX((1 - self->cut) * 0.75F, LEAST_SHARE)
                             : ASH_MAX(self->cut - RECOVERY, 0);
}
