/* models.h: the built-in machines, made by code as .vox files. Each has about 10,000
 * blocks and faces +x. */
#ifndef TOOLS_MODELS_H
#define TOOLS_MODELS_H

#include "ecs/ecs.h"

typedef enum model_id {
    MODEL_GUARDIAN, /* The defenders' twin-gun tank, in blue. */
    MODEL_RAIDER,   /* An eight-wheeled armoured car, in red. */
    MODEL_LAUNCHER, /* A rocket lorry, in orange. */
    MODEL_HAULER,   /* The tanker that is escorted. */
    MODEL_REACTOR,  /* The structure that is defended, */
    MODEL_CITADEL,  /* and the one that is attacked. */
    MODEL_SCOUT,    /* The raider in blue, */
    MODEL_RANGER,   /* the launcher in blue, */
    MODEL_BRUTE,    /* and the guardian in red. */
    MODEL_COUNT
} model_id;

/* Returns a file name for the model, such as "guardian.vox". */
const char *model_name(model_id model);

/* Writes the model as a .vox file. Gives false if the sink does. */
bool model_write(model_id model, ash_sink sink);

#endif
