/* scene.h: loads a level from a JSON file. A load either succeeds whole or changes nothing, and an
 * unload removes exactly what the scene made.
 *
 *     ash_scene_install(world, NULL, &err);
 *     ash_entity level = ash_scene_load(world, &(ash_scene_file){
 *         .source = {bytes, size, "levels/dock.json"}, .files = {ash_file_reader}}, &err);
 *     ash_entity gate = ash_name_find(world, "gate", &err);
 *     ...
 *     ash_scene_unload(world, level, &err);
 *
 * A scene can name any registered component and any descriptor, so install your game before you
 * load one. scenes.md describes the file format. scene_assets.h adds loaders for models, behaviour
 * trees and script graphs. */
#ifndef ASH_SCENE_H
#define ASH_SCENE_H

#include "../../ecs/module.h"
#include "../formats/json.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reserved for future settings: pass NULL. */
typedef struct ash_scene_desc ash_scene_desc;

/* Installs scenes, along with names, motion, attachments and terrain, and adds the descriptor
 * "spawn_point". Installing again changes nothing. A world that loads a save of a scene also needs
 * this module, with the same bakers and services. */
ash_status ash_scene_install(ash_world *world, const ash_scene_desc *desc, ash_error *err);
extern const ash_module ash_scene_module;

/* ---- Loading --------------------------------------------------------------------------------- */

enum {
    ASH_MAX_SCENE_BYTES = 1 << 29, /* The default of ash_scene_file.max_bytes. */
    ASH_MAX_SCENE_DEPTH = 64       /* The longest chain of "extends", or of parents. */
};

/* Selects the entries to load, by their "for" key. */
typedef enum ash_scene_side {
    ASH_SCENE_ALL = 0,    /* Every one, as in a game with no network. */
    ASH_SCENE_SERVER = 1, /* Those for the server or for both. */
    ASH_SCENE_CLIENT = 2, /* Those for the client or for both. */

    /* As ASH_SCENE_CLIENT, but without what the server will send: the terrain, and the resources
     * and shared entries that have an ASH_REPLICATED component. */
    ASH_SCENE_REPLICA = 3
} ash_scene_side;

typedef struct ash_scene_file {
    /* The scene's text. Its name is the path that assets are relative to, and its allocator is not
     * used. */
    ash_source source;
    ash_files files; /* Reads the assets and maps. */
    ash_scene_side side;

    /* Optional. Called for each error in the scene or its assets; `err` receives only the first. */
    void (*on_error)(void *user, const ash_error *error);
    void *user;

    /* For a checker that wants to report further errors. A scene with errors still has its entities
     * spawned, with the values that could be read, but it gets no parents, resources, terrain or
     * bakers. ash_scene_load then returns that scene and also fills in `err`. With this set, it is
     * also an error for a model to have none of the colours that its options map. */
    bool keep_faulty;

    /* The memory that the scene may take, counting its assets and the machines, agents and scripts
     * made from them. A larger scene fails with ASH_LIMIT. 0 means ASH_MAX_SCENE_BYTES. */
    uint64_t max_bytes;
} ash_scene_file;

/* Loads a scene and returns the entity that represents it, or null on failure. Nothing in `file`
 * needs to outlive the call.
 *
 * The whole file is checked before any state changes. If a baker fails or memory runs out after
 * that, everything that was made is removed again, and only the generations of the entity slots
 * that were used have changed. The call fails where changes are queued, as in an ordinary system.
 */
ash_entity ash_scene_load(ash_world *world, const ash_scene_file *file, ash_error *err);

/* Undoes the scene's bakers in reverse order, despawns its remaining entities with their
 * descendants, and restores the resources and the terrain that it set. A frozen rule is not
 * restored, and a resource that a later scene has set is restored only when that scene is unloaded.
 *
 * It works after a rollback or a load too, since all that it needs is state. Returns ASH_STALE if
 * the entity is not a loaded scene, and fails where changes are queued. */
ash_status ash_scene_unload(ash_world *world, ash_entity scene, ash_error *err);

/* The component of a scene's own entity, which a query can use to find it. That entity also has the
 * next two components. Treat all three as read-only. */
typedef struct ash_scene {
    char name[ASH_MAX_NAME + 1]; /* The file's "name", or empty. */
} ash_scene;
ASH_DECLARE(ash_scene);

/* A buffer of the entities that the scene made, in order. Some may have been despawned since. */
typedef struct ash_scene_member {
    ash_entity entity;
} ash_scene_member;
ASH_DECLARE(ash_scene_member);

/* A buffer of the assets that the scene keeps alive, under the names that it gave them. */
typedef struct ash_scene_asset {
    char name[ASH_MAX_NAME + 1];
    ash_asset asset;
} ash_scene_asset;
ASH_DECLARE(ash_scene_asset);

/* These tag an entry that is for one side only. A server never replicates such an entity. */
ASH_DECLARE(ash_server_only);
ASH_DECLARE(ash_client_only);

/* ---- Spawn points ---------------------------------------------------------------------------- */

/* A place to start from. Its entity has an ash_transform, and often an ash_name. */
typedef struct ash_spawn_point {
    uint32_t team; /* 0 means any. */
} ash_spawn_point;
ASH_DECLARE(ash_spawn_point);

/* Returns the team's spawn point number `turn`, modulo how many it has, so a rising `turn` cycles
 * through them. A team with no points of its own uses those of team 0. Returns null if there are
 * none. */
ash_entity ash_spawn_point_find(ash_world *world, uint32_t team, uint32_t turn);

/* ---- Asset loaders --------------------------------------------------------------------------- */

/* What a loader is given for one entry of a scene's "assets". It is valid during the call. */
typedef struct ash_asset_file {
    ash_world *world;
    ash_source source;       /* Named by its resolved path. */
    ash_files files;         /* Reads any further files that this one names. */
    const ash_json *options; /* The entry's "options" object, or NULL. */
    ash_report *report;      /* Its `file` is the scene, where the options are. */
    uint64_t max_bytes; /* What the scene's limit leaves. Refuse a file that would take more. */
} ash_asset_file;

/* The memory that an asset takes beyond its file's bytes: once, and for each entity that uses it.
 */
typedef struct ash_asset_weight {
    uint64_t bytes;
    uint64_t bytes_an_instance;
} ash_asset_weight;

/* Describes how to load one kind of file. It is not copied, so it must outlive the world. */
typedef struct ash_asset_loader {
    const char *kind;      /* What an entry's "kind" calls it. */
    const char *extension; /* Such as ".vox". It selects this loader if "kind" is absent. */

    /* Returns the asset, or reports each error to `file->report` and returns null. It must not
     * change the world's state. */
    ash_asset (*load)(const ash_asset_file *file);

    /* Optional. Returns what counts against the scene's memory limit, or zeros for an asset of
     * another kind. An instance is an entity whose `instance` component refers to the asset. */
    ash_asset_weight (*weigh)(ash_world *world, ash_asset asset);
    const ash_component *instance;

    /* Makes an instance with a null asset an error, unless it has a baker that could supply one. */
    bool asset_required;
} ash_asset_loader;

/* Adds a loader, and installs scenes if necessary. Adding the same loader twice is harmless, and a
 * different loader of the same kind is ASH_INVALID. If two loaders share an extension, the one
 * added later is used. */
ash_status ash_asset_loader_add(ash_world *world, const ash_asset_loader *loader, ash_error *err);

/* ---- Bakers ---------------------------------------------------------------------------------- */

enum { ASH_MAX_BAKER_SERVICES = 4 };

/* What a baker, or its undo, is given for one entity. It is valid during the call. */
typedef struct ash_bake {
    ash_world *world;
    ash_entity entity;     /* In an undo, it may be gone. */
    void *const *services; /* In the order that the baker asked for them. */

    /* The entry's settings: as the baker's `settings` type, with names resolved to handles, and as
     * the JSON that was written. Both are NULL in an undo. */
    const void *settings;
    const ash_json *json;

    /* A value that `bake` leaves for `undo`. It is saved with the world, so store a handle or an id
     * and not a pointer. */
    uint64_t memo;
} ash_bake;

/* Describes set-up code that an entry asks for under "bake". It is not copied, so it must outlive
 * the world. Bakers run in file order, once all of the scene's entities, resources and terrain are
 * in place. */
typedef struct ash_baker {
    const char *name;
    const ash_component *settings; /* A plain ASH_COMPONENT, or NULL to take any JSON. */
    const char *services[ASH_MAX_BAKER_SERVICES]; /* By name: see services.h. */

    /* If it fails, it must undo its own work and fill in `err`, which is never NULL. */
    ash_status (*bake)(ash_bake *bake, ash_error *err);

    /* Optional. Called for each `bake` that succeeded, on unload and when the load fails. */
    void (*undo)(const ash_bake *bake);
} ash_baker;

/* Adds a baker, and installs scenes if necessary. Adding the same baker twice is harmless, and a
 * different baker of the same name is ASH_INVALID. */
ash_status ash_baker_add(ash_world *world, const ash_baker *baker, ash_error *err);

#ifdef __cplusplus
}
#endif

#endif
