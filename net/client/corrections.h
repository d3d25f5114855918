/* corrections.h: tells whether a replay has changed the prediction, and where. */
#ifndef ASH_NET_CLIENT_CORRECTIONS_H
#define ASH_NET_CLIENT_CORRECTIONS_H

#include "net/client/replica.h"

/* Its memory is the schema's arena's. */
typedef struct ash__corrections {
    ASH_LIST(struct ash__predicted_part) parts;
    ASH_LIST(unsigned char) values;
} ash__corrections;

/* Before any update overwrites it: keeps the predicted state of the ghosts that need a rollback. */
ash_status ash__corrections_keep(ash_client *client, ash_error *err);

/* After a replay to the same tick: counts and describes a correction, if that state has changed. */
void ash__corrections_count(ash_client *client);

#endif
