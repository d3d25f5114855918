/* presentation.h: the corrections that a restore or a load owes to presentation listeners. */
#ifndef ASH_PRESENTATION_H
#define ASH_PRESENTATION_H

#include "storage.h"

/* Topics of a correction, above the ids of components. */
enum { ASH__INACTIVITY = 1 << 16, ASH__PARKING, ASH__RESETTING };

/* One way in which a restore left the world unlike what presentation listeners were told. */
typedef struct ash__correction {
    uint64_t subject; /* An entity or a group. */
    size_t value;     /* The offset of a component's value that went. */
    uint32_t topic;
    int32_t weight; /* Above 0 where it came, and below where it went. */
} ash__correction;

typedef struct ash__presentation {
    ASH_LIST(ash__correction) corrections; /* By topic, then by subject. */
    ash_bytes values;
    uint64_t ticks; /* Counts those that presentation listeners took part in. */
    uint32_t heard; /* A bit for each ash_change that one of them is `on`. */
    bool due;       /* The next tick starts by telling them. */
    bool replaced;  /* After a load: all that they knew went, and all that is there came. */
    bool correcting;

    /* A despawn takes along the bit which says that listeners believe the entity to be inactive,
     * and so does the end of a parked group. Until they hear of that, a restore needs the
     * belief. */
    ASH_LIST(ash__correction) lost;
    uint32_t promised; /* Room reserved there for the removals that are being prepared. */
} ash__presentation;

/* For a subject that is going while listeners believe it to be inactive or parked. Promise
 * first. */
bool ash__promise_lost_belief(ash__store *store);
void ash__note_lost_belief(ash__store *store, uint32_t topic, uint64_t subject);

/* After a restore: what it brought back has its bit again. */
void ash__drop_revived_beliefs(ash__store *store);

/* For a restore that will copy the pages stamped after `since` from the shadows. Reserve first. */
bool ash__reserve_corrections(ash__store *store, uint64_t since);
void ash__correct_for_restore(ash__store *store, uint64_t since);

/* For a patch of those pages, with the same reserve: a weight of -1 before it, and 1 after. */
void ash__correct_for_patch(ash__store *store, uint64_t since, int32_t weight);

/* These go round a load, and change nothing if they fail. The second waits for the next tick. */
bool ash__correct_before_load(ash__store *store);
bool ash__correct_after_load(ash__store *store);

/* The first correction that is not before this topic and subject. */
uint32_t ash__correction_rank(const ash__presentation *presentation, uint32_t topic,
                              uint64_t subject);

#endif
