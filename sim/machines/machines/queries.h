/* queries.h: the ray cast of something that takes time to fly. */
#ifndef ASH_MACHINES_QUERIES_H
#define ASH_MACHINES_QUERIES_H

#include "sim/machines/machines.h"

/* As ash_cast_ray, for a ray that was flown over the last `seconds`. It meets whatever moved across
 * it in that time, and gives the point on that as it stands now. */
bool ash__sweep_ray(ash_world *world, const ash_ray *ray, float seconds,
                    const ash_hit_filter *filter, ash_hit *hit);

#endif
