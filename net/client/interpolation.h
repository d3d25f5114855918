/* interpolation.h: the buffer of recent values that each interpolated component has. */
#ifndef ASH_NET_CLIENT_INTERPOLATION_H
#define ASH_NET_CLIENT_INTERPOLATION_H

#include "net/client/replica.h"

/* Keeps the value that the world now has for the part, if its type is interpolated. */
ash_status ash__samples_add(ash_client *client, const ash__ghost *ghost, ash__record_part *part,
                            uint64_t tick, ash_error *err);
void ash__samples_clear(ash__record_part *part);

/* Round a replay. Whatever it does to a predicted entity then fades into the picture. */
ash_status ash__smoothing_begin(ash_client *client, ash_error *err);
void ash__smoothing_end(ash_client *client);

/* Called before a new tick, and after it has been counted. Its motion is then carried on in the
 * picture until the next. */
ash_status ash__motion_note(ash_client *client, bool is_after, ash_error *err);

/* The `drawn` of the replica's upstream. */
bool ash__sample_for_tick(void *user, ash_entity entity, const ash_component *component,
                          void *value);

#endif
