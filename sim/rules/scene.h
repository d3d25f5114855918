/* scene.h: loads a level from JSON, all or nothing, and unloads exactly what it made.
 *
 *     ash_scene_install(world, NULL, &err);
 *     ash_entity level = ash_scene_load(world, &(ash_scene_file){
 *         .source = {bytes, size, "levels/dock.json"}, .files = {ash_file_reader}}, &err);
 *     ash_entity gate = ash_name_find(world, "gate", &err);
 *     ...
 *     ash_scene_unload(world, level, &err);
 *
 * A scene can name any registered component and any descriptor, so install the game first.
 * scenes.md has the file format, and scene_assets.h the loaders of .vox files, trees and graphs.
 */
#ifndef ASH_SCENE_H
#define ASH_SCENE_H

#include "../../ecs/module.h"
#include "../formats/json.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Has no settings yet: pass NULL. */
typedef struct ash_scene_desc ash_scene_desc;

/* Installs names, motion, attachments and terrain too, and adds the descriptor "spawn_point". A
 * world that will load a save of a scene needs it, with the same bakers and services. */
ash_status ash_scene_install(ash_world *world, const ash_scene_desc *desc, ash_error *err);
extern const ash_module ash_scene_module;

/* ---- Loading --------------------------------------------------------------------------------- */

enum {
    ASH_MAX_SCENE_BYTES = 1 << 29, /* The default of ash_scene_file.max_bytes. */
    ASH_MAX_SCENE_DEPTH = 64       /* Of descriptors that extend others, and of parents. */
};

/* Which entries to load. */
typedef enum ash_scene_side {
    ASH_SCENE_ALL = 0,    /* Every one, as in a game with no network. */
    ASH_SCENE_SERVER = 1, /* Those for the server or for both. */
    ASH_SCENE_CLIENT = 2, /* Those for the client or for both. */

    /* The client's, less the resources and the entries for both that have an ASH_REPLICATED
     * component, and less the terrain: the server sends those. */
    ASH_SCENE_REPLICA = 3
} ash_scene_side;

typedef struct ash_scene_file {
    /* Its name is the path that assets are relative to. Its allocator is not used. */
    ash_source source;
    ash_files files;
    ash_scene_side side;

    /* Optional. It is called for each error in the scene or its assets. `err` gets the first. */
    void (*on_error)(void *user, const ash_error *error);
    void *user;

    /* For a tool that goes on to check other things. A scene with errors still has its entities
     * spawned, with the values that could be read, but no parents, resources, terrain or bakers.
     * The call returns that scene, and `err` gets the first error. */
    bool keep_faulty;

    /* The memory that the scene may take, with its assets and the machines, agents and scripts made
     * from them. Past it the load is ASH_LIMIT. 0 means ASH_MAX_SCENE_BYTES. */
    uint64_t max_bytes;
} ash_scene_file;

/* Returns the entity that stands for the scene, or null on failure. The whole file is checked
 * before any state changes. A later failure, of a baker or of memory, takes back all that was made,
 * and leaves only the entity slots that it used one generation older. It is refused while calls are
 * queued. */
ash_entity ash_scene_load(ash_world *world, const ash_scene_file *file, ash_error *err);

/* Undoes the bakers in reverse order, despawns the scene's entities that are left, with their
 * descendants, and gives resources and terrain back what they held. A frozen rule stays, and so
 * does a resource that a later scene has set, until that one is unloaded. It needs only the world's
 * state, so it works after a restore or a load. It is refused while calls are queued. */
ash_status ash_scene_unload(ash_world *world, ash_entity scene, ash_error *err);

/* On a scene's own entity, by which a query finds it again. Read these three; do not write them. */
typedef struct ash_scene {
    char name[ASH_MAX_NAME + 1]; /* The file's "name", or empty. */
} ash_scene;
ASH_DECLARE(ash_scene);

/* A buffer: the entities that the scene made, in order. Some may be gone. */
typedef struct ash_scene_member {
    ash_entity entity;
} ash_scene_member;
ASH_DECLARE(ash_scene_member);

/* A buffer: the assets that the scene keeps alive, under the names that it gave them. */
typedef struct ash_scene_asset {
    char name[ASH_MAX_NAME + 1];
    ash_asset asset;
} ash_scene_asset;
ASH_DECLARE(ash_scene_asset);

/* The tags of entries that are for one side alone. A server never sends such an entity. */
ASH_DECLARE(ash_server_only);
ASH_DECLARE(ash_client_only);

/* ---- Spawn points ---------------------------------------------------------------------------- */

/* A place to start from. Its entity has an ash_transform, and often an ash_name. */
typedef struct ash_spawn_point {
    uint32_t team; /* 0 means any. */
} ash_spawn_point;
ASH_DECLARE(ash_spawn_point);

/* Returns the team's spawn point number `turn`, modulo how many it has. A team with none uses those
 * of team 0, and if there are none of those it returns null. */
ash_entity ash_spawn_point_find(ash_world *world, uint32_t team, uint32_t turn);

/* ---- Asset loaders --------------------------------------------------------------------------- */

/* One entry of a scene's "assets". It lasts for the call. */
typedef struct ash_asset_file {
    ash_world *world;
    ash_source source;       /* Named by its resolved path. */
    ash_files files;         /* For those that it names in turn. */
    const ash_json *options; /* The entry's "options" object, or NULL. */
    ash_report *report;      /* Its `file` is the scene, where the options are. */
    uint64_t max_bytes; /* What the scene's limit leaves. Refuse a file that would take more. */
} ash_asset_file;

/* Memory that an asset takes beside its file's bytes. */
typedef struct ash_asset_weight {
    uint64_t bytes;
    uint64_t bytes_an_instance;
} ash_asset_weight;

/* The constant description of a way to load one kind of file. It must outlive the world. */
typedef struct ash_asset_loader {
    const char *kind;      /* What an entry's "kind" calls it. */
    const char *extension; /* Such as ".vox": it is chosen for those when "kind" is left out. */

    /* Returns the asset, or reports each fault and returns null. It changes no state. */
    ash_asset (*load)(const ash_asset_file *file);

    /* Optional: gives what counts against the scene's limit, or zero for an asset of another kind.
     * An instance is an entity whose `instance` component names the asset. */
    ash_asset_weight (*weigh)(ash_world *world, ash_asset asset);
    const ash_component *instance;

    /* An instance whose asset is null is an error, unless it has a baker that could supply one. */
    bool asset_required;
} ash_asset_loader;

/* Installs scenes if need be. Adding it twice is harmless, and another loader of the same kind is
 * ASH_INVALID. Of two with one extension, the later is chosen. */
ash_status ash_asset_loader_add(ash_world *world, const ash_asset_loader *loader, ash_error *err);

/* ---- Bakers ---------------------------------------------------------------------------------- */

enum { ASH_MAX_BAKER_SERVICES = 4 };

/* One run of a baker, or of its undo. It lasts for the call. */
typedef struct ash_bake {
    ash_world *world;
    ash_entity entity;     /* In an undo, it may be gone. */
    void *const *services; /* In the order that the baker asked for them. */

    /* What the entry gives, as the baker's `settings` type with names resolved, and as it was
     * written. Both are NULL in an undo. */
    const void *settings;
    const ash_json *json;

    /* For the undo: what `bake` leaves here is state, so store a handle or an id, not a pointer. */
    uint64_t memo;
} ash_bake;

/* The constant description of code that an entry asks for under "bake". It must outlive the world.
 * Bakers run in file order, once all the scene's entities, resources and terrain are in place. */
typedef struct ash_baker {
    const char *name;
    const ash_component *settings; /* A plain ASH_COMPONENT, or NULL to take any JSON. */
    const char *services[ASH_MAX_BAKER_SERVICES]; /* By name: see services.h. */

    /* One that fails takes back its own work, and says why in `err`, which is never NULL. */
    ash_status (*bake)(ash_bake *bake, ash_error *err);

    /* Optional. Called for each `bake` that succeeded, on unload and when the load fails. */
    void (*undo)(const ash_bake *bake);
} ash_baker;

/* Installs scenes if need be. Adding it twice is harmless, and another baker of the same name is
 * ASH_INVALID. */
ash_status ash_baker_add(ash_world *world, const ash_baker *baker, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
