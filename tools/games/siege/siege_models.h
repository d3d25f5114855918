/* siege_models.h: the siege's own machines, made by code as .vox files. Each has about 10,000
 * blocks and faces +x. */
#ifndef SIEGE_MODELS_H
#define SIEGE_MODELS_H

#include "ecs/ecs.h"

typedef enum siege_model {
    SIEGE_GUARDIAN, /* The defenders' twin-gun tank, in blue. */
    SIEGE_RAIDER,   /* An eight-wheeled armoured car, in red. */
    SIEGE_LAUNCHER, /* A rocket lorry, in orange. */
    SIEGE_HAULER,   /* The tanker that is escorted. */
    SIEGE_REACTOR,  /* The structure that is defended, */
    SIEGE_CITADEL,  /* and the one that is attacked. */
    SIEGE_MODEL_COUNT
} siege_model;

/* Returns a file name for the model, such as "guardian.vox". */
const char *siege_model_name(siege_model model);

/* Writes the model as a .vox file. Gives false if the sink does. */
bool siege_model_write(siege_model model, ash_sink sink);

#endif
