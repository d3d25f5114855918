/* watch.c: the listeners that tell a mirror of what write stamps do not show: removals, active bits
 * and parking. A listener stays for as long as its world, so they reach the mirror through an
 * extension, and a later server uses the same ones. */
#include "net/server/state.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct watch {
    ash__mirror *mirror;
    uint32_t last_leaver; /* While there is no mirror to hold it. */
    ASH_LIST(struct ash__watched {
        const ash_component *component;
        void (*run)(ash_iter * it);
        ash_change on;
    })
    watched;
} watch;

void ash__server_mistake(const ash_world *world, const char *message) {
    const ash_world_desc *settings = ash_world_settings(world);
    if (settings->on_mistake) {
        settings->on_mistake(settings->user, message);
        return;
    }

    fprintf(stderr, "ashlar: %s\n", message);
    abort();
}

static void destroy_watch(ash_world *world, void *self) {
    watch *watching = self;
    if (watching->mirror) {
        ash__server_mistake(world, "the world is being destroyed before its server");
    }
    ash_list_release(ash_world_allocator(world), &watching->watched);
}

/* A load or a restore changes the world, and listeners hear of it only in the next tick. */
static void doubt_everything(ash_world *world, void *self) {
    watch *watching = self;
    (void)world;

    watching->last_leaver = 0;
    if (watching->mirror) {
        watching->mirror->doubt_all = watching->mirror->reloaded = true;
    }
}

static void hear_restore(ash_world *world, void *self, const void *data, size_t size) {
    (void)data;
    (void)size;
    doubt_everything(world, self);
}

static const ash_extension watch_extension = {
    .name = "net.watch",
    .size = sizeof(watch),
    .destroy = destroy_watch,
    .forget = doubt_everything,
    .restore = hear_restore,
};

/* ---- Listeners. With no memory for a note, everything is in doubt. ---- */

/* Returns the mirror, unless it has no use for notes. */
static ash__mirror *mirror_of(const ash_iter *it) {
    ash__mirror *mirror = ((const watch *)it->user)->mirror;
    return mirror && !mirror->doubt_all ? mirror : NULL;
}

static void doubt(ash__mirror *mirror, ash_entity entity) {
    mirror->doubt_all |= !ash_list_push(mirror->schema.allocator, &mirror->doubted, entity);
}

static void note_group(ash__mirror *mirror, ash_group group, bool moved) {
    if (!group.bits) {
        return;
    }

    const uint32_t count = mirror->groups.count;
    if (count > 0 && mirror->groups.items[count - 1].group.bits == group.bits) {
        mirror->groups.items[count - 1].moved |= moved;
        return;
    }
    mirror->doubt_all |=
        !ash_list_push(mirror->schema.allocator, &mirror->groups, (ash__group_note){group, moved});
}

static void hear_entities(ash_iter *it) {
    ash__mirror *mirror = mirror_of(it);
    if (mirror) {
        ASH_EACH(it, row) {
            doubt(mirror, it->entities[row]);
        }
    }
}

static void hear_active_bits(ash_iter *it) {
    ash__mirror *mirror = mirror_of(it);
    if (!mirror) {
        return;
    }

    note_group(mirror, it->group, false);
    ASH_EACH(it, row) {
        if (ash__mirror_slot(mirror, it->entities[row]) != UINT32_MAX) {
            doubt(mirror, it->entities[row]);
        }
    }
}

static void hear_group(ash_iter *it) {
    ash__mirror *mirror = mirror_of(it);
    if (mirror) {
        note_group(mirror, it->group, true);
    }
}

/* ---- Adding them ---- */

static ash_status listen(watch *watching, ash_change on, const ash_component *component,
                         void (*run)(ash_iter *it), ash_error *err) {
    const ash__schema *schema = &watching->mirror->schema;
    for (uint32_t i = 0; i < watching->watched.count; i++) {
        const struct ash__watched *known = &watching->watched.items[i];
        if (known->on == on && known->component == component && known->run == run) {
            return ASH_OK;
        }
    }
    if (!ash_list_reserve(schema->allocator, &watching->watched, watching->watched.count + 1)) {
        return ash_no_memory(err);
    }

    const ash_listener_desc desc = {
        .name = "net.watch",
        .run = run,
        .on = on,
        .terms = {{component, 0}},
        .user = watching,
        .role = ASH_PRESENTATION,
    };
    ASH_TRY(ash_listener_add(schema->world, &desc, err));
    watching->watched.items[watching->watched.count++] = (struct ash__watched){component, run, on};
    return ASH_OK;
}

ash_status ash__watch_begin(ash__mirror *mirror, ash_error *err) {
    const ash__schema *schema = &mirror->schema;
    watch *watching = ash_extension_add(schema->world, &watch_extension);
    if (!watching) {
        return ash_no_memory(err);
    }
    if (watching->mirror) {
        return ash_fail(err, ASH_INVALID, "the world has a server already");
    }
    watching->mirror = mirror;
    mirror->attached = true;
    mirror->last_leaver = watching->last_leaver;

    ASH_TRY(listen(watching, ASH_ON_DEACTIVATE, NULL, hear_active_bits, err));
    ASH_TRY(listen(watching, ASH_ON_ACTIVATE, NULL, hear_active_bits, err));
    ASH_TRY(listen(watching, ASH_ON_PARK, NULL, hear_group, err));
    ASH_TRY(listen(watching, ASH_ON_WAKE, NULL, hear_group, err));
    ASH_TRY(listen(watching, ASH_ON_RESET, NULL, hear_group, err));

    for (uint32_t i = 0; i < schema->kinds.count; i++) {
        const ash_component *component = schema->kinds.items[i].component;
        ASH_TRY(listen(watching, ASH_ON_REMOVE, component, hear_entities, err));
    }
    for (uint32_t i = 0; i < schema->withheld.count; i++) {
        ASH_TRY(listen(watching, ASH_ON_ADD, schema->withheld.items[i], hear_entities, err));
        ASH_TRY(listen(watching, ASH_ON_REMOVE, schema->withheld.items[i], hear_entities, err));
    }
    for (uint32_t i = 0; i < schema->adapter_count; i++) {
        const ash_component *rows = schema->protocol.adapters[i].group_rows;
        ASH_TRY(rows ? listen(watching, ASH_ON_ADD, rows, hear_group, err) : ASH_OK);
    }
    return ASH_OK;
}

void ash__watch_end(ash__mirror *mirror) {
    if (mirror->attached) {
        watch *watching = ash_extension_get(mirror->schema.world, &watch_extension);
        watching->mirror = NULL;
        watching->last_leaver = mirror->last_leaver;
    }
}
