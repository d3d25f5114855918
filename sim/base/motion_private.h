/* motion_private.h: what the modules that move things share, beyond motion.h. */
#ifndef ASH_MOTION_PRIVATE_H
#define ASH_MOTION_PRIVATE_H

#include "sim/base/motion.h"

/* The tag of an entity whose mover, body or collector is only there to be copied, as a wave's is.
 */
ASH_DECLARE(ash__template);

#endif
