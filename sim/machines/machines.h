/* machines.h: vehicles built of blocks, that lose them to blasts and are reused from a pool.
 *
 *     ash_machines_install(world, NULL, &err);
 *     ash_asset tank = ash_blueprint_load(world, &(ash_blueprint_file){
 *         .source = {vox_bytes, vox_size, "tank.vox"}}, &err);
 *     ash_entity machine = ash_pool_take(world, &(ash_machine_desc){.blueprint = tank}, &err);
 *
 *     ash_hit hit;
 *     if (ash_cast_ray(world, &(ash_ray){.from = {0, 0, 90}, .to = {0, 0, 0}}, NULL, &hit)) {
 *         ash_blast_raise(world, &(ash_blast){.centre = hit.point, .radius = 3, .damage = 100});
 *     }
 *     ash_step(world, &err);
 *     ash_pool_return(world, machine);
 *
 * A machine is an entity, and each of its blocks is an entity in a group of its own. z is up, and
 * a machine faces along its +x. No call here is for a parallel system's pieces.
 */
#ifndef ASH_MACHINES_H
#define ASH_MACHINES_H

#include "../../ecs/module.h"
#include "../base/health.h"
#include "../base/motion.h"
#include "../base/players.h"
#include "../formats/vox.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ash_machines_desc {
    uint32_t pool_capacity; /* Machines kept parked; the longest parked goes first. 0 means 128. */
    uint32_t linger_ticks;  /* Ticks before a wreck goes back to the pool. 0 means 60. */
    bool keep_wrecks;       /* A wreck stays until you return it. */
    uint32_t debris_capacity; /* Pieces in flight; the oldest goes first. 0 means 2,048. */
    uint32_t debris_ticks;    /* How long a piece lasts. 0 means 90. */
} ash_machines_desc;

/* Installs motion, players, health and faults too. `desc` may be NULL. Installing again changes
 * nothing, and is ASH_INVALID with a different `desc`. */
ash_status ash_machines_install(ash_world *world, const ash_machines_desc *desc, ash_error *err);
extern const ash_module ash_machines_module;

/* ---- Blocks and their kinds ------------------------------------------------------------------ */

/* Every block has these two, and its kind's tag. Write its values and give it sparse components as
 * you like, but keep its row: do not despawn it, move it, or add or remove a table component.
 * That is a fault, which wrecks the machine. A block is destroyed when it is inactive. */
typedef struct ash_block {
    uint32_t index; /* In the blueprint. Store it with the machine's handle to name a block. */
} ash_block;
ASH_DECLARE(ash_block);

typedef struct ash_block_health {
    uint16_t points;
} ash_block_health;
ASH_DECLARE(ash_block_health);

/* The tags of the kinds "armour", "core", "gun", "wheel" and "seat". */
ASH_DECLARE(ash_armour);
ASH_DECLARE(ash_core);
ASH_DECLARE(ash_gun);
ASH_DECLARE(ash_wheel);
ASH_DECLARE(ash_seat);

enum { ASH_MAX_BLOCK_KINDS = 64 };

/* A block's faces, in its machine's own frame. `face ^ 1` is the opposite one. */
typedef enum ash_face {
    ASH_PLUS_X = 0,
    ASH_MINUS_X = 1,
    ASH_PLUS_Y = 2,
    ASH_MINUS_Y = 3,
    ASH_PLUS_Z = 4,
    ASH_MINUS_Z = 5
} ash_face;

enum { ASH_FACES = 6, ASH_ALL_FACES = (1 << ASH_FACES) - 1 };

typedef struct ash_block_kind_desc {
    const char *name;          /* Copied. At most ASH_MAX_NAME bytes. */
    const ash_component *tag;  /* An ASH_TAG with no flags, of this kind alone. */
    uint16_t health;           /* 0 means 100, or 400 for the core. */
    ash_descriptor descriptor; /* More components for its blocks. With ash_gun, they are guns. */
    bool developer_only;       /* Refused in a player's blueprint and a player's machine. */
    uint8_t mass; /* In a rigid body, as a multiple of the lightest there can be. 0 means 1. */

    /* The faces on which its blocks hold to others, as in 1 << ASH_MINUS_Z. 0 means all. It is
     * ASH_INVALID to change them once a blueprint has been loaded. */
    uint8_t joins;
} ash_block_kind_desc;

/* Adds a kind, or redefines a built-in one, whose `tag` may be NULL. Kinds are set-up: every peer
 * adds the same ones, before the first machine is built. */
ash_status ash_block_kind_add(ash_world *world, const ash_block_kind_desc *desc, ash_error *err);

/* ---- Blueprints ------------------------------------------------------------------------------ */

enum { ASH_MAX_BLOCKS = 16000000 }; /* In one blueprint: all that a .vox file may place. */

/* Makes the blocks of one palette index, as the editor shows it, of the named kind. It does not
 * apply to those that the file itself gives a kind. */
typedef struct ash_block_mapping {
    uint8_t colour;
    const char *kind;
} ash_block_mapping;

/* The way that a model faces in its file. Each is a quarter turn on from the last. */
typedef enum ash_forward {
    ASH_FORWARD_X = 0,
    ASH_FORWARD_Y = 1,
    ASH_FORWARD_MINUS_X = 2,
    ASH_FORWARD_MINUS_Y = 3
} ash_forward;

/* The faces on which a kind joins in one blueprint, in place of the kind's own. */
typedef struct ash_block_joins {
    const char *kind;
    uint8_t faces;
} ash_block_joins;

typedef struct ash_blueprint_file {
    ash_source source;                 /* A .vox file. Copied. Its allocator is not used. */
    const ash_block_mapping *mappings; /* Other colours are armour. The later of two wins. */
    uint32_t mapping_count;
    bool by_developer; /* May use developer-only kinds. Never set it for a player's upload. */

    /* A small file can place millions of blocks. One that might take more than this to load is
     * ASH_LIMIT, before that memory is spent. 0 means that only ASH_MAX_BLOCKS applies. */
    uint64_t max_bytes;

    ash_forward forward; /* The model is turned so that this is the machine's +x. */

    const ash_block_joins *joins; /* The faces are those of the turned model. */
    uint32_t join_count;

    uint32_t max_blocks; /* As `max_bytes`, in blocks. */
} ash_blueprint_file;

/* Returns the factory id: the same for the same bytes, mapping and joining faces, in every world,
 * and decoded once in each. Null on failure, which a model with no blocks is. */
ash_asset ash_blueprint_load(ash_world *world, const ash_blueprint_file *file, ash_error *err);

typedef struct ash_block_cell {
    uint16_t x; /* From the lowest corner of the bounds. */
    uint16_t y;
    uint16_t z;
    uint8_t colour; /* In `palette`, whose order is the file's and may not be the editor's. */
    uint8_t part;   /* In the blueprint's parts. */
} ash_block_cell;

/* The blocks of one kind, which are the rows of one table: block `first` is row 0. */
typedef struct ash_part {
    const char *kind;
    uint32_t first;
    uint32_t count;
} ash_part;

/* Blocks are numbered by kind name, then by z, y and x. An island is a set of blocks joined through
 * faces. Its anchor is its deepest block of the kind "core", or else its deepest block. */
typedef struct ash_blueprint {
    const ash_block_cell *cells; /* By block index. */
    uint32_t block_count;
    const ash_part *parts;
    uint32_t part_count;
    const uint32_t *anchors; /* By island. The first is the core, of the largest island. */
    uint32_t island_count;
    uint32_t size[3];        /* Cells along each axis. */
    uint8_t palette[256][4]; /* Red, green, blue, alpha. */
    int32_t origin[3];       /* Where an editor or a builder shows cell (0, 0, 0). */
} ash_blueprint;

extern const ash_asset_kind ash_blueprint_kind;

/* Returns NULL if the world holds no such blueprint. It lives as long as the asset. */
const ash_blueprint *ash_blueprint_get(const ash_world *world, ash_asset blueprint);

/* Estimate the memory that a blueprint holds, and each machine of it. 0 for no blueprint. */
uint64_t ash_blueprint_bytes(const ash_world *world, ash_asset blueprint);
uint64_t ash_machine_bytes(const ash_world *world, ash_asset blueprint);

/* Counts the islands of a model with no world, and in a fraction of a blueprint's memory.
 * `allocator` may be NULL. */
ash_status ash_vox_count_islands(const ash_allocator *allocator, const ash_vox *vox,
                                 uint32_t *count, ash_error *err);

/* ---- Machines and the pool ------------------------------------------------------------------- */

/* A machine's position is the middle of the floor of its bounds, so the centre of a cell lies at
 * block_size * (x + 0.5 - size[0] / 2.0, y + 0.5 - size[1] / 2.0, z + 0.5) in its own frame.
 *
 * Its ash_health counts blocks: each one lost is a point of damage from the blast's source, and the
 * loss that wrecks it takes the rest, so it is tagged ash_damaged and ash_dead like anything else.
 * Healing brings back a block for each point, as ash_machine_repair does.
 * With no core, no health, or only a remnant of its blocks, it is a wreck: README.md has the rules.
 * It also has a transform, velocity, owner and team.
 *
 * An entity that gets this component some other way, as from a scene, is given blocks from the pool
 * in the next tick, and one that is despawned gives them back. The module writes `firepower`
 * and `mobility`. One that cannot be built has a fault and loses this component. To change the
 * blueprint of one that has its blocks is a fault too, and wrecks it. */
typedef struct ash_machine {
    ash_asset blueprint;
    float block_size; /* World units along a block's edge. 0 means 1. */
    float firepower;  /* The share of its guns left: 1 if it never had any, 0 in a wreck. */
    float mobility;   /* The same for its wheels. */
    bool wrecked;
    uint64_t wrecked_tick;
} ash_machine;
ASH_DECLARE(ash_machine);

typedef struct ash_machine_desc {
    ash_asset blueprint;
    ash_vec3 position;
    ash_quat rotation; /* All zero means none. */
    float block_size;  /* 0 means 1. */
    uint32_t player;   /* Its owner. 0 means nobody. */
    uint32_t team;

    /* More components for the machine's entity, as in ash_spawn_desc. The descriptor's health and
     * velocity hold, and so do its owner and team where those above are 0. */
    ash_descriptor descriptor;
    ash_values values;
} ash_machine_desc;

/* Makes a machine with a new handle, from parked blocks if there are any of that blueprint, and
 * from new ones if not. The two are alike, field for field. Returns null on failure. Queued: in a
 * system that queues, its blocks come in the same tick's cleanup, or else when the next starts. */
ash_entity ash_pool_take(ash_world *world, const ash_machine_desc *desc, ash_error *err);

/* Moves the position in `desc` to the nearest place where that machine fits: on the map, and clear
 * of walls, solids and other machines. It is lifted onto a hill, and tilted with it, but one in the
 * air stays there. In a system that queues, the place counts as taken for the rest of the tick.
 * ASH_LIMIT if there is no room within 16 of its diagonals. */
ash_status ash_machine_place(ash_world *world, ash_machine_desc *desc, ash_error *err);

/* Despawns the machine and parks its group, with whatever else you put there. ASH_STALE the second
 * time. Queued. */
ash_status ash_pool_return(ash_world *world, ash_entity machine);

/* Builds and parks machines until `count` of the blueprint are parked. ASH_LIMIT if that is more
 * than the pool's capacity, and ASH_INVALID in a system that queues. */
ash_status ash_pool_warm(ash_world *world, ash_asset blueprint, uint32_t count, ash_error *err);

/* Does now what a tick would: takes back the blocks of despawned machines, and gives blocks to the
 * machines that lack them. One that cannot be built is an error here, and not a fault.
 * ASH_INVALID in a system that queues. */
ash_status ash_pool_settle(ash_world *world, ash_error *err);

/* A resource: what this world has done since it began. A replica counts only its own pool. */
typedef struct ash_machine_totals {
    uint64_t built;  /* Pre-warmed ones included. */
    uint64_t reused; /* Takes of blocks that an earlier machine had. */
    uint64_t evicted;
    uint64_t blocks_destroyed; /* By blasts, or fallen. */
    uint32_t parked;           /* Now. */
} ash_machine_totals;
ASH_DECLARE(ash_machine_totals);

/* From a machine to the group of its blocks and back, in constant time. Null when there is none. */
ash_group ash_machine_group(const ash_world *world, ash_entity machine);
ash_entity ash_group_machine(const ash_world *world, ash_group group);

/* Returns the entity of a block, destroyed or not, or null. */
ash_entity ash_machine_block(ash_world *world, ash_entity machine, uint32_t index);

/* Writes a bit for each block, set where it is alive: bit index % 64 of word index / 64.
 * `word_count` is (block_count + 63) / 64, or the call is ASH_INVALID. It takes a fragment too. */
ash_status ash_machine_get_alive(ash_world *world, ash_entity machine, uint64_t *words,
                                 uint32_t word_count);

/* The reverse, for a replica: makes exactly those blocks alive, with no damage and no fall-off. */
ash_status ash_machine_set_alive(ash_world *world, ash_entity machine, const uint64_t *words,
                                 uint32_t word_count);

/* As ash_body_mass and a mesh give it. The lightest blocks have 64 kilograms a cubic metre. */
typedef struct ash_mass_properties {
    float mass;
    ash_vec3 centre;     /* In the entity's own frame. */
    ash_vec3 inertia[3]; /* The rows of the tensor about the centre, along those axes. */
} ash_mass_properties;

/* ---- Rays and overlaps ----------------------------------------------------------------------- */

/* Makes an entity that has a transform and is no machine into a box that rays and overlaps find,
 * and that blasts hurt through its ash_health. */
typedef struct ash_solid {
    ash_vec3 half_size;
} ash_solid;
ASH_DECLARE(ash_solid);

/* What a query looks at. NULL or all zero means every machine, fragment and solid, and for a ray
 * the hills and walls of a world that has terrain. */
typedef struct ash_hit_filter {
    ash_entity only;
    ash_entity ignored;
    uint32_t ignored_team;
    bool ground;         /* The ground whatever the rest says: in an overlap too, and z = 0 too. */
    bool through_ground; /* A ray passes through terrain, as it does with `only`. */

    const ash_entity *also_ignored; /* Such as a turret, beside its hull. */
    uint32_t also_ignored_count;

    /* For a ray: a player, whose screen it is cast against. Machines, fragments, and solids with
     * health or a velocity are then where that player sees them, with the blocks that they have
     * now. On a server that goes by their latest ash_moment, up to a second ago, and on a client by
     * what it draws. What the player owns, and all for a player with no client, is where it is. */
    uint32_t seen_by;
} ash_hit_filter;

#define ASH_NO_BLOCK UINT32_MAX

typedef struct ash_hit {
    ash_entity entity; /* The machine, fragment or solid, or null for the ground. */
    uint32_t block;    /* Its index, or ASH_NO_BLOCK on a solid or the ground. */
    ash_vec3 point;    /* Where a ray enters; in an overlap, the centre of the block or solid. */
    ash_vec3 normal;   /* Of the face entered. Zero in an overlap, or if the ray starts inside. */
    float fraction;    /* Of the way along a ray. */

    /* For a ray: where that point of the entity is now, which differs with `seen_by`. Blast here.
     */
    ash_vec3 point_now;
} ash_hit;

typedef struct ash_ray {
    ash_vec3 from;
    ash_vec3 to;
} ash_ray;

typedef struct ash_sphere {
    ash_vec3 centre;
    float radius;
} ash_sphere;

typedef struct ash_box {
    ash_vec3 centre;
    ash_vec3 half_size;
    ash_quat rotation; /* All zero means none. */
} ash_box;

/* Finds the first living block, solid or ground on the ray. `hit` may be NULL. */
bool ash_cast_ray(ash_world *world, const ash_ray *ray, const ash_hit_filter *filter, ash_hit *hit);

/* Return how many living blocks and solids touch the shape, and write the first `capacity`. The
 * ground counts once and comes last, with the point of its surface at the shape's x and y. */
uint32_t ash_overlap_sphere(ash_world *world, const ash_sphere *sphere,
                            const ash_hit_filter *filter, ash_hit *hits, uint32_t capacity);
uint32_t ash_overlap_box(ash_world *world, const ash_box *box, const ash_hit_filter *filter,
                         ash_hit *hits, uint32_t capacity);

/* ---- Blasts, wheels and repair --------------------------------------------------------------- */

/* Takes `damage` from every block and solid that ash_overlap_sphere would find. */
typedef struct ash_blast {
    ash_vec3 centre;
    float radius;
    uint16_t damage;
    uint32_t spared_team; /* 0 spares nobody. */
    ash_entity only;      /* Hurts this entity alone, if not null. */
    ash_entity source;    /* Who gets the credit. */

    /* Newton seconds for each dynamic body that it touches, away from its centre. That is given at
     * once, and is held to 30 metres a second. */
    float push;
} ash_blast;

/* Asks for a blast. "machines.blast" applies them in order in the cleanup phase, and drops what
 * they cut off. ASH_INVALID for a negative radius or push, or a number that is not finite. In a
 * replica it does nothing. */
ash_status ash_blast_raise(ash_world *world, const ash_blast *blast);

/* Brings back up to `count` destroyed blocks at full health, nearest to the living ones first, and
 * heals the machine by as many. Acts at once. ASH_INVALID for a wreck. `repaired` may be NULL. */
ash_status ash_machine_repair(ash_world *world, ash_entity machine, uint32_t count,
                              uint32_t *repaired);

/* ---- Weapons --------------------------------------------------------------------------------- */

/* What a machine's guns shoot: hitscan, unless its ash_ballistics gives a speed. A shot leaves a
 * living gun, picked at random, or the core of a machine that was built with none. It passes
 * through its shooter and its team, and raises a blast that spares the team where it lands.
 * Replicated. */
typedef struct ash_weapon {
    float range;           /* To a target, from position to position. 100 by default. */
    float blast_radius;    /* 2 by default. */
    uint16_t damage;       /* 100 by default. */
    uint32_t reload_ticks; /* With all its guns; with half, twice as long. 30 by default. */
    uint64_t ready_tick;
} ash_weapon;
ASH_DECLARE(ash_weapon);

/* How a weapon's shots fly. Without it, all of these are 0. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_ballistics,
    (float, speed),  /* Of a shell as it leaves, in units a second. 0 means hitscan. */
    (float, drop),   /* How fast a shell gains speed down z: 9.81 for a thrown stone. */
    (float, spread), /* The most that a shot strays from its aim, in radians, up to 1. */
    (float, push),   /* Of its blast. */
    (bool, lob));    /* A shell takes the high arc to its point, as from a mortar. */
/* clang-format on */

/* While the trigger is held, "machines.fire" shoots whenever the weapon is loaded. Hitscan goes
 * through the point and on to its range, and a shell is lofted to pass through the point. A system
 * that writes this in ASH_UPDATE names that one in `before`. It is ASH_PREDICTED, and its
 * shots are judged as the machine's owner sees them. Replicated to its predictor. */
ASH_STRUCT(ash_aim, (ash_vec3, point), (bool, trigger));

typedef enum ash_fire_result {
    ASH_FIRED = 0,
    ASH_RELOADING = 1,
    ASH_OUT_OF_RANGE = 2, /* Or too far for a shell to carry. */
    ASH_NO_TARGET = 3,    /* It is gone, a wreck, or has no transform. */
    ASH_UNARMED = 4,      /* No ash_weapon, no guns left, a wreck, or no machine at all. */
    ASH_BLOCKED = 5       /* A wall or a hill is in the way. */
} ash_fire_result;

/* Aims at a living block of the target, picked at random from those that the ground does not hide,
 * or at the position of a target that is no machine. A shell leads a target that moves. Returns
 * what firing now would, as the machine's owner sees it, and gives the point for ash_aim if that is
 * ASH_FIRED or ASH_RELOADING. */
ash_fire_result ash_machine_aim(ash_world *world, ash_entity machine, ash_entity target,
                                ash_vec3 *point);

/* Aims like that, and fires once, at once. A target that is neither machine nor solid takes the
 * damage itself, if the shot comes within its blast's radius. */
ash_fire_result ash_machine_fire(ash_world *world, ash_entity machine, ash_entity target);

/* True if a shot could reach the target now, loaded or not, past the ground and everything else.
 * Machines of the target's team are not in the way. */
bool ash_machine_has_line_of_fire(ash_world *world, ash_entity machine, ash_entity target);

/* A machine's latest shot, for a viewer to draw. It comes with the first. For a shell, both ends
 * are the gun. */
typedef struct ash_shot {
    uint64_t tick;
    ash_vec3 from;
    ash_vec3 to;
} ash_shot;
ASH_DECLARE(ash_shot);

/* A shell. It has no transform, since its whole flight follows from how it left: so it travels
 * once, and any peer can draw it at any moment. "machines.shells" judges it in the cleanup phase,
 * and despawns it half a second after it has ended. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_shell,
    (ash_entity, shooter), /* It may be gone, and gets the credit still. */
    (ash_entity, target),  /* Null for a shell from a trigger. */
    (uint32_t, seen_by),   /* As in ash_hit_filter. */
    (uint32_t, team),
    (uint16_t, damage),
    (float, blast_radius),
    (float, push),
    (float, drop),
    (ash_vec3, from),
    (ash_vec3, velocity),
    (uint64_t, tick),      /* In which it left. */
    (float, seconds),      /* That it flies for. Landing cuts this short. */
    (bool, landed));

/* Events on the world's bus, which the machines adapter sends to clients. A hit is a shot that
 * lands on something, whatever its blast reaches, and its block may be ASH_NO_BLOCK. A kill is any
 * entity's death, and names the owners of the two as well. */
ASH_STRUCT(ash_hit_event, (ash_entity, shooter), (ash_entity, target), (uint32_t, block),
           (ash_vec3, point));
ASH_STRUCT(ash_kill_event, (ash_entity, killer), (ash_entity, victim), (uint32_t, killer_player),
           (uint32_t, victim_player));
/* clang-format on */

/* Gives where a shell is at a tick, such as ash_tick() or the one that a client draws, and returns
 * whether it is in the air then. */
bool ash_shell_at(const ash_world *world, const ash_shell *shell, double tick, ash_vec3 *position);

/* ---- Driving --------------------------------------------------------------------------------- */

/* A machine with no ash_controls is steered through its velocity, which "machines.drive" holds to
 * top_speed * mobility, ahead of "motion.integrate". A system that steers names it in `before`. */
typedef struct ash_drive {
    float top_speed; /* World units a second. 10 by default. */
} ash_drive;
ASH_DECLARE(ash_drive);

/* Drives a machine. A dynamic body rolls on its wheel blocks or, if it was built with none, on its
 * underside. Any other is moved by "machines.drive": it follows the hills, and its bounds stop at
 * walls, the map's edges, solids and machines, and slide along them. Values beyond their range
 * count as its end. A wreck only brakes. Replicated to its predictor. */
/* clang-format off */
ASH_STRUCT(ash_controls,
    (float, throttle), /* -1 to 1: the share of ash_drive's top speed, or of 10, times mobility. */
    (float, steer),    /* -1 to 1: the share of its turn rate, to the left, moving or not. */
    (float, brake));   /* 0 to 1. It takes away as much of the throttle. */
/* clang-format on */

/* How a machine rides and drives. It is optional. Each number is at most 1000, and 0 means the
 * default. The last four are for bodies. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_handling,
    (float, acceleration), /* 5, in corners too. It coasts down at half that, and brakes at 1.5 times. */
    (float, turn_rate),    /* 1.5 radians a second. */
    (float, grip),         /* 1.2: the friction of its wheels. */
    (float, frequency),    /* 1.5 Hz, of its springs. */
    (float, damping),      /* 0.5 of what would stop all swinging. */
    (float, clearance));   /* How high the springs hold it: a fortieth of its length, or 0.06. */
/* clang-format on */

/* ---- Connections, of a machine or a fragment ------------------------------------------------- */

/* Both are by ash_face. */
typedef struct ash_neighbours {
    uint32_t blocks[ASH_FACES]; /* The living block there, or ASH_NO_BLOCK. */
    bool joined[ASH_FACES];     /* Both kinds join on that face, and it has not been severed. */
} ash_neighbours;

/* ASH_NOT_FOUND unless the entity has that block, alive. */
ash_status ash_block_neighbours(ash_world *world, ash_entity entity, uint32_t block,
                                ash_neighbours *neighbours);

/* Asks to break the connection on one face of a block, which hurts neither block. "machines.sever"
 * does so in the cleanup phase, and drops what that cuts off, to the credit of `source`, which may
 * be null. ASH_NOT_FOUND if the blueprint has no block on either side. In a replica it does
 * nothing. */
ash_status ash_block_sever(ash_world *world, ash_entity entity, uint32_t block, ash_face face,
                           ash_entity source);

/* A buffer of the connections that have been severed, each from one of its ends. One may stay
 * listed after a block of it is lost, until the next repair. Remove one to mend it. Replicated. */
ASH_STRUCT(ash_severed, (uint32_t, block), (uint8_t, face));

/* ---- Fragments ------------------------------------------------------------------------------- */

/* A piece that was cut off a rigid body, and is now a body of its own. Its blocks keep their
 * indices in the blueprint, but they are not entities. Its position is the middle of the bounds
 * that it started with, so the centre of a cell lies at block_size * (x - (low[0] + high[0]) / 2.0,
 * ...) in its own frame. Only `end_tick` is yours to write. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_fragment,
    (ash_asset, blueprint),
    (float, block_size),
    (ash_entity, machine),   /* That it was part of, which may be gone. */
    (uint32_t, block_count), /* Now. */
    (uint16_t, low, 3),      /* The least and the greatest coordinates that its cells had. */
    (uint16_t, high, 3),
    (uint64_t, end_tick));   /* It is despawned in this tick, as are the pieces that come off it. */

/* An optional resource, in which 0 means the default. */
ASH_STRUCT(ash_fragment_rule,
    (uint32_t, capacity),      /* 128. Past it, those with the least time left go first. */
    (uint32_t, ticks),         /* 600: how long a fragment lasts. */
    (uint32_t, least_blocks)); /* 8. A smaller piece is debris, as is a rod one block thick. */
/* clang-format on */

/* ---- Debris ---------------------------------------------------------------------------------- */

typedef struct ash_debris {
    ash_vec3 position; /* At the current tick. */
    ash_vec3 velocity; /* World units a second. */
    float size;
    float age; /* From 0 when thrown to 1 when it goes. */
    uint8_t colour[4];
} ash_debris;

/* Returns how many pieces are in flight, and writes the first `capacity`, oldest first. Debris is a
 * sample of the blocks destroyed. It is not state: each world, a replica too, makes its own. */
uint32_t ash_debris_get(const ash_world *world, ash_debris *pieces, uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif
