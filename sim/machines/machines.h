/* machines.h: destructible vehicles built of blocks, with their weapons, their driving, the queries
 * that find them, and the pool that reuses them.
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
 * A machine is an entity. Each of its blocks is an entity too, in a group that belongs to that
 * machine. z is up, a machine faces along its +x, and positions are in world space unless a comment
 * says otherwise. Do not call these functions from the pieces of a parallel system.
 *
 * A function that takes a machine and returns a status returns ASH_STALE if the entity has been
 * despawned, and ASH_INVALID if it is not a machine or has not been given its blocks yet.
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
    uint32_t pool_capacity;   /* How many machines the pool keeps parked. 0 means 128. */
    uint32_t linger_ticks;    /* Ticks before a wreck is returned to the pool. 0 means 60. */
    bool keep_wrecks;         /* A wreck stays in the world until you return it. */
    uint32_t debris_capacity; /* Pieces in flight; the oldest is dropped first. 0 means 2,048. */
    uint32_t debris_ticks;    /* How long a piece of debris lasts. 0 means 90. */
} ash_machines_desc;

/* Installs the module, along with motion, players, health and faults. `desc` may be NULL.
 * Installing again changes nothing, and returns ASH_INVALID if `desc` is different. */
ash_status ash_machines_install(ash_world *world, const ash_machines_desc *desc, ash_error *err);
extern const ash_module ash_machines_module;

/* ---- Blocks and their kinds ------------------------------------------------------------------ */

/* Every block has an ash_block, an ash_block_health and the tag of its kind. A destroyed block is
 * inactive, and stays in its row. You may write a block's values and give it sparse components.
 * Despawning it, moving it to another group, or adding or removing a table component is a fault
 * that wrecks its machine. */
typedef struct ash_block {
    uint32_t index; /* In the blueprint. To refer to a block, store this and its machine. */
} ash_block;
ASH_DECLARE(ash_block);

/* How much more damage the block can take. It is not replicated. */
typedef struct ash_block_health {
    uint16_t points;
} ash_block_health;
ASH_DECLARE(ash_block_health);

/* The tags of the built-in kinds "armour", "core", "gun", "wheel" and "seat". */
ASH_DECLARE(ash_armour);
ASH_DECLARE(ash_core);
ASH_DECLARE(ash_gun);
ASH_DECLARE(ash_wheel);
ASH_DECLARE(ash_seat);

enum { ASH_MAX_BLOCK_KINDS = 64 }; /* In one world, the built-in ones included. */

/* A block's faces, in its machine's local space. `face ^ 1` is the opposite face. */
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
    const char *name;         /* Copied. At most ASH_MAX_NAME bytes. */
    const ash_component *tag; /* An ASH_TAG with no flags, which no other kind uses as its tag. */
    uint16_t health;          /* Of each block. 0 means 100, or 400 for the core. */

    /* More components for each block. If they include ash_gun or ash_wheel, the blocks count as
     * guns or wheels. */
    ash_descriptor descriptor;
    bool developer_only; /* Refused in a player's blueprint, and in a machine that a player owns. */
    uint8_t mass;        /* Multiplies the density of 64 kg per cubic metre. 0 means 1. */

    /* A bit for each face on which its blocks connect to their neighbours, as in 1 << ASH_MINUS_Z.
     * 0 means all six. */
    uint8_t joins;
} ash_block_kind_desc;

/* Adds a kind of block, or redefines the kind of that name. For a built-in kind, `tag` may be NULL.
 * Kinds are not saved or replicated, so every peer must add the same ones while it sets up.
 * Returns ASH_INVALID once a machine has been built, or if it would change a kind's `joins` after a
 * blueprint has been loaded, and ASH_LIMIT past ASH_MAX_BLOCK_KINDS. */
ash_status ash_block_kind_add(ash_world *world, const ash_block_kind_desc *desc, ash_error *err);

/* ---- Blueprints ------------------------------------------------------------------------------ */

enum { ASH_MAX_BLOCKS = 16000000 }; /* In one blueprint. A .vox file may place no more. */

/* Gives a kind to the blocks of one colour, unless the file itself gives them a kind. */
typedef struct ash_block_mapping {
    uint8_t colour; /* The palette index, as MagicaVoxel shows it. */
    const char *kind;
} ash_block_mapping;

/* The direction in which a model faces in its file. Each is a quarter turn from the one before. */
typedef enum ash_forward {
    ASH_FORWARD_X = 0,
    ASH_FORWARD_Y = 1,
    ASH_FORWARD_MINUS_X = 2,
    ASH_FORWARD_MINUS_Y = 3
} ash_forward;

/* Overrides a kind's `joins` for one blueprint. */
typedef struct ash_block_joins {
    const char *kind;
    uint8_t faces;
} ash_block_joins;

typedef struct ash_blueprint_file {
    ash_source source; /* The bytes of a .vox file, which are copied. Its allocator is not used. */

    /* Colours that are not mapped become armour. If a colour is mapped twice, the later wins. */
    const ash_block_mapping *mappings;
    uint32_t mapping_count;
    bool by_developer; /* Allows developer-only kinds. Never set it for a player's upload. */

    /* A small file can place millions of blocks. If loading might take more memory than this, it
     * fails with ASH_LIMIT before that memory is allocated. 0 means no limit but ASH_MAX_BLOCKS. */
    uint64_t max_bytes;

    ash_forward forward; /* The model is rotated so that this direction becomes the machine's +x. */

    const ash_block_joins *joins; /* The faces are those of the model after that rotation. */
    uint32_t join_count;

    uint32_t max_blocks; /* Like `max_bytes`, but counted in blocks. */
} ash_blueprint_file;

/* Loads a model as an asset of the world, and returns its handle, which is called the factory id.
 * The same bytes, mapping, direction and joins have the same id in every world, and each world
 * decodes them only once. Keeps no pointer into `file`. Returns a null handle on failure: the file
 * is malformed or has no blocks, names a kind that is unknown or not allowed, or passes a limit. */
ash_asset ash_blueprint_load(ash_world *world, const ash_blueprint_file *file, ash_error *err);

typedef struct ash_block_cell {
    uint16_t x; /* In cells, from the lowest corner of the blueprint's bounds. */
    uint16_t y;
    uint16_t z;
    uint8_t colour; /* An index into `palette`, whose order is the file's and not the editor's. */
    uint8_t part;   /* An index into the blueprint's `parts`. */
} ash_block_cell;

/* The blocks of one kind. They are the rows of one table, in which block `first` is row 0. */
typedef struct ash_part {
    const char *kind;
    uint32_t first;
    uint32_t count;
} ash_part;

/* Blocks are numbered in order of their kind's name, and then of z, y and x. An island is a set of
 * connected blocks. Its anchor is its deepest block of the kind "core" or, if it has none, its
 * deepest block. Blocks fall off when they lose their connection to the anchor. */
typedef struct ash_blueprint {
    const ash_block_cell *cells; /* By block index. */
    uint32_t block_count;
    const ash_part *parts;
    uint32_t part_count;
    const uint32_t *anchors; /* A block for each island. The first is the machine's core. */
    uint32_t island_count;
    uint32_t size[3];        /* Cells along each axis. */
    uint8_t palette[256][4]; /* Red, green, blue, alpha. */
    int32_t origin[3];       /* Where an editor or a builder shows cell (0, 0, 0). */
} ash_blueprint;

extern const ash_asset_kind ash_blueprint_kind;

/* Returns the decoded blueprint, or NULL if the world has no such blueprint. The world owns it, and
 * it stays valid for as long as the asset does. */
const ash_blueprint *ash_blueprint_get(const ash_world *world, ash_asset blueprint);

/* Return estimates of the memory that a loaded blueprint holds, and of the memory that each machine
 * built from it adds. Both return 0 if the world has no such blueprint. */
uint64_t ash_blueprint_bytes(const ash_world *world, ash_asset blueprint);
uint64_t ash_machine_bytes(const ash_world *world, ash_asset blueprint);

/* Counts a model's islands, taking all blocks that share a face as connected. It needs no world,
 * and far less memory than a blueprint. `allocator` may be NULL. It can fail with ASH_NO_MEMORY. */
ash_status ash_vox_count_islands(const ash_allocator *allocator, const ash_vox *vox,
                                 uint32_t *count, ash_error *err);

/* ---- Machines and the pool ------------------------------------------------------------------- */

/* Makes an entity a machine. A machine also has a transform, a velocity, an owner, a team and an
 * ash_health. Its position is the middle of the bottom of its bounds, so in its local space the
 * centre of a cell is at block_size * (x + 0.5 - size[0] / 2.0, y + 0.5 - size[1] / 2.0, z + 0.5).
 *
 * Its health counts blocks. Each lost block is one point of damage from the source of the blast,
 * and the loss that wrecks the machine takes all remaining health, so it is tagged ash_damaged and
 * ash_dead like any other entity. Healing restores one block per point. It is a wreck once it has
 * no core, no health, or only a remnant of its blocks; README.md has the exact rules.
 *
 * If an entity gets this component other than through ash_pool_take, as from a scene, it is given
 * its blocks in the next tick. If they cannot be built, it has a fault and loses the component. A
 * despawned machine's blocks go back to the pool. Changing `blueprint` once a machine has its
 * blocks is a fault that wrecks it. Replicated. */
typedef struct ash_machine {
    ash_asset blueprint;
    float block_size; /* The length of a block's edge, in world units. 0 means 1. */

    /* The module writes the rest. */
    float firepower; /* The fraction of its guns left: 1 if it never had any, and 0 in a wreck. */
    float mobility;  /* The same for its wheels. */
    bool wrecked;
    uint64_t wrecked_tick;
} ash_machine;
ASH_DECLARE(ash_machine);

typedef struct ash_machine_desc {
    ash_asset blueprint;
    ash_vec3 position;
    ash_quat rotation; /* All zero means no rotation. */
    float block_size;  /* 0 means 1. */
    uint32_t player;   /* Its owner. 0 means nobody. */
    uint32_t team;     /* 0 means no team. */

    /* More components for the machine's entity, as in ash_spawn_desc. A transform, velocity, owner,
     * team or health in `values` overrides everything else. The descriptor's health and velocity
     * are used too, and so are its owner and team if `player` and `team` are 0. */
    ash_descriptor descriptor;
    ash_values values;
} ash_machine_desc;

/* Spawns a machine and returns its handle, which is always a new one. It reuses a parked group of
 * blocks if the pool has one of that blueprint, and builds a new group otherwise; the two results
 * are identical. Returns a null handle on failure. Queued: in a system that queues its changes, the
 * blocks arrive in the same tick's cleanup phase or, if that has passed, as the next tick starts.
 */
ash_entity ash_pool_take(ash_world *world, const ash_machine_desc *desc, ash_error *err);

/* Changes the position and rotation in `desc` to the nearest place where that machine fits: on the
 * map, and clear of walls, solids and other machines. Call it before ash_pool_take. A position
 * under a hill is lifted onto it and tilted to match, and one in the air stays in the air. In a
 * system that queues, the place is reserved for the rest of the tick. Returns ASH_LIMIT, and leaves
 * `desc` unchanged, if there is no room within 16 times the machine's diagonal. */
ash_status ash_machine_place(ash_world *world, ash_machine_desc *desc, ash_error *err);

/* Despawns the machine, and parks its group for reuse, along with any entities that you have put in
 * that group. Returns ASH_STALE if it has already been returned. Queued. */
ash_status ash_pool_return(ash_world *world, ash_entity machine);

/* Builds and parks machines until `count` of that blueprint are parked, so that taking them later
 * is quick. Returns ASH_LIMIT if `count` is more than the pool's capacity, and ASH_INVALID in a
 * system that queues. */
ash_status ash_pool_warm(ash_world *world, ash_asset blueprint, uint32_t count, ash_error *err);

/* Does at once what the next tick would do: parks the blocks of despawned machines, and gives
 * blocks to the machines that have none yet. A machine that cannot be built makes this call fail,
 * where a tick would report a fault. Returns ASH_INVALID in a system that queues. */
ash_status ash_pool_settle(ash_world *world, ash_error *err);

/* A resource of counters since the world began. A replica counts only what its own pool did. */
typedef struct ash_machine_totals {
    uint64_t built;            /* Groups built, including those that ash_pool_warm built. */
    uint64_t reused;           /* Machines that got the blocks of an earlier machine. */
    uint64_t evicted;          /* Parked groups that the pool has freed. */
    uint64_t blocks_destroyed; /* By blasts, or by falling off. */
    uint32_t parked;           /* Groups in the pool now. */
} ash_machine_totals;
ASH_DECLARE(ash_machine_totals);

/* Return the group that holds a machine's blocks, and the machine that a group belongs to. Both
 * take constant time, and return a null handle when there is none. */
ash_group ash_machine_group(const ash_world *world, ash_entity machine);
ash_entity ash_group_machine(const ash_world *world, ash_group group);

/* Returns the entity of the block with that index, whether or not it is destroyed, or null if there
 * is no such block. Do not keep the handle, since the pool lends the entity to a later machine. */
ash_entity ash_machine_block(ash_world *world, ash_entity machine, uint32_t index);

/* Writes one bit for each block of a machine or a fragment, set if the block is alive: bit
 * index % 64 of word index / 64. Returns ASH_INVALID unless `word_count` is (block_count + 63) / 64
 * for its blueprint. */
ash_status ash_machine_get_alive(ash_world *world, ash_entity machine, uint64_t *words,
                                 uint32_t word_count);

/* Makes exactly those blocks of a machine alive, given bits in the same layout. It is meant for a
 * replica, so it does no damage, and blocks that it leaves unconnected do not fall off. */
ash_status ash_machine_set_alive(ash_world *world, ash_entity machine, const uint64_t *words,
                                 uint32_t word_count);

/* Sets the mass of a solid, or of a machine with all its blocks, from 0.001 to 1e9 kilograms. A
 * damaged machine or a fragment weighs its own blocks' share of that. Without this component,
 * solids weigh 64 kg per cubic metre, and blocks that times their kind's `mass`. Rigid bodies and
 * meshes read it. Replicated. */
ASH_STRUCT(ash_mass, (float, kilograms));

/* What ash_body_mass and a mesh report, in the entity's local space. */
typedef struct ash_mass_properties {
    float mass;          /* In kilograms. */
    ash_vec3 centre;     /* Of mass. */
    ash_vec3 inertia[3]; /* The rows of the inertia tensor about that centre. */
} ash_mass_properties;

/* ---- Rays and overlaps ----------------------------------------------------------------------- */

/* Gives a box, centred on its transform, to an entity that is not a machine. Rays and overlaps find
 * the box, machines drive round it, and blasts damage the entity's ash_health if it has one. While
 * that health is 0 the solid is destroyed: queries, shots, machines and rigid bodies all pass
 * through it, though the entity is not despawned. Replicated. */
typedef struct ash_solid {
    ash_vec3 half_size;
} ash_solid;
ASH_DECLARE(ash_solid);

/* Chooses what a query can find. NULL or all zero means every machine, fragment and solid. A ray
 * also finds the hills and walls of a world that has terrain. */
typedef struct ash_hit_filter {
    ash_entity only;       /* If not null, finds only this entity, and not the terrain. */
    ash_entity ignored;    /* Such as the shooter. */
    uint32_t ignored_team; /* 0 ignores no team. */
    bool ground;           /* Always finds the ground: in overlaps too, and at z = 0 with no map. */
    bool through_ground;   /* A ray passes through the terrain. */

    const ash_entity *also_ignored; /* More entities to ignore, such as the shooter's turret. */
    uint32_t also_ignored_count;

    /* Lag compensation for a ray: the player whose view it is cast against, or 0. Machines,
     * fragments, and solids that have health or a velocity are then tested where that player sees
     * them, with the blocks that they have now. A server rewinds to the player's latest ash_moment,
     * by at most a second, and a client uses what it draws. Entities that the player owns are not
     * rewound, and nothing is for a player who has no client. Nor is a loose body that is next to
     * the player's predicted machine, since a client draws that in the present. */
    uint32_t seen_by;
} ash_hit_filter;

#define ASH_NO_BLOCK UINT32_MAX

typedef struct ash_hit {
    ash_entity entity; /* The machine, fragment or solid, or null for the ground. */
    uint32_t block;    /* The block's index, or ASH_NO_BLOCK on a solid or the ground. */
    ash_vec3 point;    /* Where a ray enters. In an overlap, the centre of the block or solid. */
    ash_vec3 normal;   /* Of the face entered. Zero in an overlap, or if the ray starts inside. */
    float fraction;    /* How far along a ray the point is, from 0 to 1. */

    /* For a ray, where that point of the entity is now, which is where to raise a blast. It differs
     * from `point` only when `seen_by` has rewound the entity. */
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
    ash_quat rotation; /* All zero means no rotation. */
} ash_box;

/* Finds the first living block, solid or piece of ground between the ray's two ends, and returns
 * whether there is one. It changes nothing. `filter` and `hit` may be NULL. */
bool ash_cast_ray(ash_world *world, const ash_ray *ray, const ash_hit_filter *filter, ash_hit *hit);

/* Return how many living blocks and solids touch the shape, which may be more than `capacity`, and
 * write the first `capacity` of them. The hits on one entity are consecutive, in order of z, y and
 * x. If the filter asks for the ground, it counts once and comes last, with the point of its
 * surface at the shape's x and y. `filter` may be NULL, and so may `hits` if `capacity` is 0. */
uint32_t ash_overlap_sphere(ash_world *world, const ash_sphere *sphere,
                            const ash_hit_filter *filter, ash_hit *hits, uint32_t capacity);
uint32_t ash_overlap_box(ash_world *world, const ash_box *box, const ash_hit_filter *filter,
                         ash_hit *hits, uint32_t capacity);

/* ---- Blasts and repair ----------------------------------------------------------------------- */

/* Does its full `damage` to every block and solid that ash_overlap_sphere would find. */
typedef struct ash_blast {
    ash_vec3 centre;
    float radius;
    uint16_t damage;
    uint32_t spared_team; /* This team is not hurt or pushed. 0 spares nobody. */
    ash_entity only;      /* If not null, the blast affects only this entity. */
    ash_entity source;    /* The entity that gets the credit. It may be null. */

    /* An impulse in newton seconds, away from the centre, for each dynamic rigid body that the
     * blast touches. It is applied at once, and adds at most 30 metres a second to a body. */
    float push;
} ash_blast;

/* Requests a blast, from any system or between ticks. "machines.blast" applies the requests in
 * order in the cleanup phase, and drops the blocks that they cut off. Returns ASH_INVALID if the
 * radius or push is negative or a number is not finite. In a replica it does nothing. */
ash_status ash_blast_raise(ash_world *world, const ash_blast *blast);

/* Restores up to `count` destroyed blocks at once, at full health, starting with those nearest to
 * the living ones, and heals the machine by one point for each. Writes how many to `repaired`,
 * which may be NULL. Returns ASH_INVALID for a wreck. */
ash_status ash_machine_repair(ash_world *world, ash_entity machine, uint32_t count,
                              uint32_t *repaired);

/* ---- Weapons --------------------------------------------------------------------------------- */

/* Arms a machine. Shots are hitscan unless the machine's ash_ballistics gives them a speed. Each
 * leaves a living gun block that is picked at random, or the core of a machine that was built with
 * no guns. It passes through the shooter and the shooter's team, and where it lands it raises a
 * blast that spares that team. Replicated.
 *
 * The defaults apply to ASH_DEFAULT and to scenes. A field that you leave out of a C initialiser is
 * 0, so a weapon that is added with no range, or with no damage and no push, is reported as a
 * fault. */
typedef struct ash_weapon {
    float range;           /* The greatest distance to a target's position. 100 by default. */
    float blast_radius;    /* 2 by default. */
    uint16_t damage;       /* 100 by default. */
    uint32_t reload_ticks; /* 30 by default. It is divided by the machine's `firepower`. */
    uint64_t ready_tick;   /* The first tick on which it can fire again. Each shot sets it. */
} ash_weapon;
ASH_DECLARE(ash_weapon);

/* How a weapon's shots fly. It is optional, and every field is 0 by default. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_ballistics,
    (float, speed),  /* The muzzle speed of a shell, in units a second. 0 means hitscan. */
    (float, drop),   /* A shell's acceleration down z, such as 9.81. */
    (float, spread), /* The most that a shot strays from its aim, in radians, up to 1. */
    (float, push),   /* The `push` of the blast where it lands. */
    (bool, lob));    /* A shell takes the high arc to its point, as from a mortar. */
/* clang-format on */

/* Fires a machine's ash_weapon at a point in the world. While `trigger` is true, "machines.fire"
 * shoots whenever the weapon is loaded. A hitscan shot passes through the point and continues to
 * its range, and a shell is given the elevation that takes it through the point. An ASH_UPDATE
 * system that writes this should name "machines.fire" in its `before`. Clients predict these shots,
 * and the server judges them against what the machine's owner saw. Replicated to its predictor. */
ASH_STRUCT(ash_aim, (ash_vec3, point), (bool, trigger));

typedef enum ash_fire_result {
    ASH_FIRED = 0,
    ASH_RELOADING = 1,
    ASH_OUT_OF_RANGE = 2, /* Beyond the weapon's range, or further than its shells can carry. */
    ASH_NO_TARGET = 3,    /* The target is despawned, is a wreck, or has no transform. */
    ASH_UNARMED = 4,      /* The shooter has no ash_weapon or guns, is a wreck, or is no machine. */
    ASH_BLOCKED = 5       /* A wall or a hill is in the way. */
} ash_fire_result;

/* Works out where to aim, without firing or changing anything, as a bot does to fill in an ash_aim.
 * It picks at random a living block of the target that the ground does not hide, or the position of
 * a target that is not a machine, and leads a moving target if the weapon fires shells. It sees the
 * world as the machine's owner does. Returns what firing now would return, and writes `point` only
 * if that is ASH_FIRED or ASH_RELOADING. */
ash_fire_result ash_machine_aim(ash_world *world, ash_entity machine, ash_entity target,
                                ash_vec3 *point);

/* Aims in the same way, but at where the target really is, and fires one shot at once. Returns
 * ASH_FIRED, or the reason why it did not fire. A target that is neither a machine nor a solid
 * takes the damage directly if the shot passes within the blast's radius of it. */
ash_fire_result ash_machine_fire(ash_world *world, ash_entity machine, ash_entity target);

/* Returns whether a shot could reach the target now, whether or not the weapon is loaded. The
 * ground, solids, fragments and machines can all block it, except those of the shooter's team and
 * the machines of the target's team. */
bool ash_machine_has_line_of_fire(ash_world *world, ash_entity machine, ash_entity target);

/* A machine's latest shot, for a renderer to draw. The machine gets this component when it first
 * fires. For a shell, both ends are at the gun. Replicated. */
typedef struct ash_shot {
    uint64_t tick;
    ash_vec3 from;
    ash_vec3 to;
} ash_shot;
ASH_DECLARE(ash_shot);

/* A shell's entity has this component and no transform. Its whole flight follows from how it was
 * fired, so it needs no updates over the network, and ash_shell_at can place it at any moment.
 * "machines.shells" tests it for hits in the cleanup phase, and despawns it half a second after its
 * flight ends. Replicated.
 *
 * If the shooter has been despawned when the shell lands, the shell's entity is given the shooter's
 * owner and team, and is the source of the damage, so that the player still gets the credit. Hit
 * and kill events always name the shooter. */
/* clang-format off */
ASH_STRUCT(ash_shell,
    (ash_entity, shooter), /* It may have been despawned since. */
    (ash_entity, target),  /* Null for a shell that an ash_aim fired. */
    (uint32_t, seen_by),   /* As in ash_hit_filter. */
    (uint32_t, team),
    (uint16_t, damage),
    (float, blast_radius),
    (float, push),
    (float, drop),
    (ash_vec3, from),
    (ash_vec3, velocity),  /* As it left the gun. */
    (uint64_t, tick),      /* On which it was fired. */
    (float, seconds),      /* The length of its flight, which is shortened when it lands. */
    (bool, landed));

/* Events on the world's bus, which the machines adapter also sends to clients. A hit event reports
 * the entity that a shot landed on, and not the others that its blast reaches. Its `block` may be
 * ASH_NO_BLOCK. A kill event reports the death of any entity, with the players who own the two. */
ASH_STRUCT(ash_hit_event, (ash_entity, shooter), (ash_entity, target), (uint32_t, block),
           (ash_vec3, point));
ASH_STRUCT(ash_kill_event, (ash_entity, killer), (ash_entity, victim), (uint32_t, killer_player),
           (uint32_t, victim_player));
/* clang-format on */

/* Writes where a shell is at a tick, such as ash_tick() or the fractional tick that a client draws,
 * and returns whether it is in flight then. If it is not, the position is an end of its flight. */
bool ash_shell_at(const ash_world *world, const ash_shell *shell, double tick, ash_vec3 *position);

/* ---- Driving --------------------------------------------------------------------------------- */

/* Sets a machine's top speed, which is multiplied by its `mobility`. You can move a machine that
 * has no ash_controls by writing its velocity, and "machines.drive" then limits that to the top
 * speed. A system that does so should name "machines.drive" in its `before`. Replicated. */
typedef struct ash_drive {
    float top_speed; /* In world units a second. 10 by default. */
} ash_drive;
ASH_DECLARE(ash_drive);

/* Drives a machine. A dynamic rigid body rolls on its wheel blocks or, if it was built with none,
 * on its underside. Any other machine is moved by "machines.drive": it follows the hills, and its
 * bounds slide along walls, the map's edges, solids and other machines. Values outside their range
 * are clamped. A wreck ignores its controls and brakes. Replicated to its predictor. */
/* clang-format off */
ASH_STRUCT(ash_controls,
    (float, throttle), /* -1 to 1: the fraction of its top speed, which is 10 with no ash_drive. */
    (float, steer),    /* -1 to 1: the fraction of its turn rate. Positive turns left. */
    (float, brake));   /* 0 to 1. It also cancels that fraction of the throttle. */
/* clang-format on */

/* Tunes how a machine drives. It is optional. Each number is at most 1000, and 0 means the default.
 * A machine coasts to a stop at half of its acceleration, and brakes at 1.5 times it. The last four
 * fields apply only to rigid bodies. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_handling,
    (float, acceleration), /* Forwards and in corners, in units a second squared. 0 means 5. */
    (float, turn_rate),    /* In radians a second. 0 means 1.5. */
    (float, grip),         /* The friction of its wheels. 0 means 1.2. */
    (float, frequency),    /* Of its suspension, in hertz. 0 means 1.5. */
    (float, damping),      /* Of its suspension, where 1 is critical damping. 0 means 0.5. */
    (float, clearance));   /* Its ride height. 0 means a fortieth of its length, at least 0.06. */
/* clang-format on */

/* ---- Connections, in a machine or a fragment ------------------------------------------------- */

/* Both arrays are indexed by ash_face. */
typedef struct ash_neighbours {
    uint32_t blocks[ASH_FACES]; /* The living block on that side, or ASH_NO_BLOCK. */
    bool joined[ASH_FACES];     /* Both kinds join on that face, and it has not been severed. */
} ash_neighbours;

/* Writes the living blocks around a block, and which of them it is connected to. Returns
 * ASH_NOT_FOUND if the entity has no such block, or the block is destroyed. */
ash_status ash_block_neighbours(ash_world *world, ash_entity entity, uint32_t block,
                                ash_neighbours *neighbours);

/* Requests that the connection on one face of a block be broken, which damages neither block.
 * "machines.sever" breaks it in the cleanup phase, and drops the blocks that this cuts off.
 * `source` gets the credit for those, and may be null. Returns ASH_NOT_FOUND unless the blueprint
 * has a block on both sides of that face. In a replica it does nothing. */
ash_status ash_block_sever(ash_world *world, ash_entity entity, uint32_t block, ash_face face,
                           ash_entity source);

/* A buffer of an entity's severed connections, each named from one of its two blocks. Remove an
 * entry to restore that connection. An entry may stay after one of its blocks is lost, until the
 * next repair. Replicated. */
ASH_STRUCT(ash_severed, (uint32_t, block), (uint8_t, face));

/* ---- Fragments ------------------------------------------------------------------------------- */

/* Marks a piece that was cut off a rigid body and has become a body of its own. Its blocks keep
 * their indices in the blueprint, but they are not entities. Its position is the middle of the
 * bounds that it started with, so in its local space the centre of a cell is at
 * block_size * (x - (low[0] + high[0]) / 2.0, ...). Write no field but `end_tick`. Replicated. */
/* clang-format off */
ASH_STRUCT(ash_fragment,
    (ash_asset, blueprint),
    (float, block_size),
    (ash_entity, machine),   /* The machine that it came from, which may have been despawned. */
    (uint32_t, block_count), /* How many blocks it has now. */
    (uint16_t, low, 3),      /* The lowest and highest coordinates of the cells it started with. */
    (uint16_t, high, 3),
    (uint64_t, end_tick));   /* It is despawned on this tick, as are the pieces that come off it. */

/* An optional resource that limits fragments. */
ASH_STRUCT(ash_fragment_rule,
    (uint32_t, capacity),      /* Past this many, those with least time left go. 0 means 128. */
    (uint32_t, ticks),         /* How long a fragment lasts. 0 means 600. */
    (uint32_t, least_blocks)); /* A smaller piece becomes debris, as does a thin rod. 0 means 8. */
/* clang-format on */

/* ---- Debris ---------------------------------------------------------------------------------- */

typedef struct ash_debris {
    ash_vec3 position; /* At the current tick. */
    ash_vec3 velocity; /* In world units a second. */
    float size;
    float age;         /* From 0 when it is thrown to 1 when it disappears. */
    uint8_t colour[4]; /* Red, green, blue, alpha. */
} ash_debris;

/* Returns how many pieces of debris are in flight, and writes the first `capacity` of them, oldest
 * first. Debris is a sample of the destroyed blocks, and is only for drawing. It is not simulation
 * state: each world makes its own, and so does a replica. */
uint32_t ash_debris_get(const ash_world *world, ash_debris *pieces, uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif
