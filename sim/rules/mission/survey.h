/* survey.h: which units of a world's graphs can ever run, and what those units can do. */
#ifndef ASH_MISSION_SURVEY_H
#define ASH_MISSION_SURVEY_H

#include "ecs/support.h"
#include "sim/rules/graph/program.h"

/* What can happen to a subject: an entity, the name of a signal or a score, or the match. */
typedef enum ash__deed {
    ASH__STARTED,       /* An objective is given a state. */
    ASH__WON,           /* It is made to succeed, or given other rules. */
    ASH__RETARGETED,    /* It is given a target. */
    ASH__AWAITED,       /* Its end is waited for, heard or polled. */
    ASH__FAILURE_HEARD, /* Its failure is. */
    ASH__DEATH_HEARD,
    ASH__SPAWNED,
    ASH__MOVED, /* It or its target is put elsewhere, or a wave is spawned away from its place. */
    ASH__DESPAWNED,
    ASH__PLAYED,
    ASH__RAISED,
    ASH__HEARD,
    ASH__SCORED,
    ASH__RECRUITED, /* Entities come or change sides in ways that cannot be followed. */
    ASH__OBJECTIVE_MADE
} ash__deed;

/* The subject of a unit whose input is linked, and so may be anything. */
#define ASH__ANYTHING UINT64_MAX

/* One unit of one graph. */
typedef struct ash__site {
    const ash__graph_program *program;
    const ash__graph_node *node;
    const ash_entity *entities; /* By variable: those that the graph names. */
    uint32_t first;             /* The site of the graph's first unit. */
    bool reached;
    bool passes; /* The caller has it go on, whatever it waits for. */
    bool fails;  /* The caller has it never take its first exit. */
} ash__site;

/* An arena. */
typedef struct ash__survey {
    ash_world *world;
    ASH_LIST(ash__site) sites;
    ASH_LIST(uint32_t) pending; /* Reached, but not yet followed. */
    ASH_LIST(uint32_t) stalled; /* Reached, and waiting for what nothing that is reached does. */
    ash__map deeds;
    ASH_LIST(uint64_t) tree_signals;
    uint32_t endings; /* The end_match units that are reached. */
    uint64_t work;
    bool out_of_memory;
} ash__survey;

/* These add what an entity runs. A second of one asset, or an asset of another kind, is ignored. */
void ash__survey_add_graph(ash__survey *survey, ash_asset graph);
void ash__survey_add_tree(ash__survey *survey, ash_asset tree);

/* Follows the flow from every event, afresh. Unless it `waits`, every wait and event goes on. */
void ash__survey_run(ash__survey *survey, bool waits);

/* Can a unit that was reached do this? */
bool ash__survey_finds(const ash__survey *survey, ash__deed deed, uint64_t subject);

/* Does the unit wait for something that no unit that was reached brings about? */
bool ash__site_stalls(const ash__survey *survey, const ash__site *site);

/* ---- A unit's inputs ---- */

bool ash__site_is(const ash__site *site, const char *unit);

/* Returns the value in the file, or NULL for an input that is linked or that the unit lacks. */
const ash_graph_value *ash__site_literal(const ash__site *site, const char *input);

/* Returns the bits of the entity that an input names, the hash of its text, or ASH__ANYTHING. */
uint64_t ash__site_subject(const ash__site *site, const char *input);

#endif
