/* interpolation.h: the buffer of recent values that each interpolated component has. */
#ifndef ASH_NET_CLIENT_INTERPOLATION_H
#define ASH_NET_CLIENT_INTERPOLATION_H

#include "net/client/replica.h"

/* Keeps the value that the world now has for the part, if its type is interpolated. */
ash_status ash__samples_add(ash_client *client, const ash__ghost *ghost, ash__record_part *part,
                            uint64_t tick, ash_error *err);
void ash__samples_clear(ash__record_part *part);

#endif
