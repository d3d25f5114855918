/* connections.h: which neighbouring blocks of a machine or a fragment are joined. */
#ifndef ASH_MACHINES_CONNECTIONS_H
#define ASH_MACHINES_CONNECTIONS_H

#include "sim/machines/machines/blocks.h"

/* Gives the faces that its kinds do not join on, with those that were severed, as ash__structure
 * has them. They last until the next call of this or of ash__connections_cut. */
ash_status ash__cuts_of(ash_world *world, ash_entity entity, const ash__layout *layout,
                        const ash__cuts **cuts);

/* Adds to the entity's ash_severed each of the listed connections that still holds. */
ash_status ash__connections_cut(ash_world *world, ash_entity entity, const ash__living *living,
                                const ash__sever_request *requests, uint32_t count);

/* Gives the place at each end of a connection. False if there is no such connection. */
bool ash__connection_ends(const ash__layout *layout, ash_severed connection, uint32_t ends[2]);

/* Copies the connections that have both ends in the mask, and returns how many. `kept` may be
 * `all`. */
uint32_t ash__severed_within(const ash__layout *layout, const uint64_t *mask,
                             const ash_severed *all, uint32_t count, ash_severed *kept);

/* Forgets the severed connections of the blocks that a followed hull has lost. */
ash_status ash__severed_prune(const ash__hull *hull);

#endif
