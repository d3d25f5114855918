/* picture.c: lists the things of one frame, and keeps the page's meshes up to date chunk by chunk.
 */
#include "tools/play/picture.h"

#include "ecs/support.h"

/* As VERTEX_BYTES in the viewer's model.js. It is measured in cells, from a corner of one. */
typedef struct vertex {
    ash_vec3 position;
    uint8_t colour[4];
    int8_t normal[4]; /* A last of -1 has the shader show the cells. */
} vertex;

void picture_release(picture *self) {
    for (uint32_t i = 0; i < self->meshes.count; i++) {
        ash_mesh_destroy(self->meshes.items[i].mesh);
    }

    ash_list_release(NULL, &self->meshes);
    ash_list_release(NULL, &self->things);
    ash_bytes_release(&self->chunks);
    *self = (picture){0};
}

void picture_begin(picture *self) {
    self->things.count = 0;
    self->chunks.size = 0;
    self->frame++;
}

picture_tint picture_colour(uint32_t rgb, float glow) {
    return (picture_tint){(float)(rgb >> 16 & 255) / 255, (float)(rgb >> 8 & 255) / 255,
                          (float)(rgb & 255) / 255, glow};
}

/* The page's own are in the viewer's widgets.js. */
picture_tint picture_team(uint32_t team, float glow) {
    static const uint32_t colours[] = {0x4fa3ff, 0xff6b5e, 0x56d68c, 0xc58bff,
                                       0xffd24d, 0x45d7e0, 0xff8fc7};
    return picture_colour(team ? colours[(team - 1) % ASH_COUNT_OF(colours)] : 0xb4bdcb, glow);
}

/* ---- Shapes ---- */

static void add_thing(picture *self, uint32_t shape, ash_transform pose, ash_vec3 half_size,
                      picture_tint tint) {
    const picture_thing thing = {(float)shape, pose.position, ash_quat_normalize(pose.rotation),
                                 half_size, tint};
    self->failed |= !ash_list_push(NULL, &self->things, thing);
}

void picture_add(picture *self, picture_shape shape, ash_transform pose, ash_vec3 half_size,
                 picture_tint tint) {
    add_thing(self, shape, pose, half_size, tint);
}

void picture_add_cube(picture *self, picture_shape shape, ash_vec3 centre, float half_size,
                      picture_tint tint) {
    add_thing(self, shape, (ash_transform){.position = centre},
              ash_vec3_make(half_size, half_size, half_size), tint);
}

void picture_add_ring(picture *self, ash_vec3 centre, float radius, picture_tint tint) {
    add_thing(self, SHAPE_RING, (ash_transform){.position = centre},
              ash_vec3_make(radius, radius, radius), tint);
}

void picture_add_line(picture *self, ash_ray line, float width, picture_tint tint) {
    const ash_vec3 along = ash_vec3_sub(line.to, line.from);
    const ash_vec3 way = ash_vec3_normalize(along);
    const ash_transform pose = {ash_vec3_lerp(line.from, line.to, 0.5F),
                                {0, -way.z, way.y, 1 + way.x}};

    add_thing(self, SHAPE_GLOW, pose,
              ash_vec3_make(ash_vec3_length(along) / 2, width / 2, width / 2), tint);
}

/* ---- Blocks ---- */

/* Returns the entity's own, or one that the last frame did not draw, or a new one, or NULL. */
static struct picture_mesh *mesh_for(picture *self, ash_entity entity) {
    struct picture_mesh *spare = NULL;

    for (uint32_t i = 0; i < self->meshes.count; i++) {
        struct picture_mesh *each = &self->meshes.items[i];
        if (each->entity.bits == entity.bits) {
            return each;
        }
        spare = !spare && each->frame + 1 < self->frame ? each : spare;
    }

    if (!spare && ash_list_reserve(NULL, &self->meshes, self->meshes.count + 1)) {
        spare = &self->meshes.items[self->meshes.count];
        spare->mesh = ash_mesh_create(NULL, NULL);
        self->meshes.count += spare->mesh != NULL;
    }
    return spare && spare->mesh ? spare : NULL;
}

static void put_chunk(ash_bytes *out, const ash_mesh_chunk *chunk, float block_size,
                      ash_vec3 middle) {
    ash__put_u32(out, chunk->quad_count * 4 * (uint32_t)sizeof(vertex));

    for (uint32_t i = 0; i < chunk->quad_count; i++) {
        const uint8_t *colour = chunk->quads[i].colour;
        ash_vec3 corners[4];
        vertex face[4];
        const ash_vec3 normal = ash_quad_corners(&chunk->quads[i], corners);

        for (size_t k = 0; k < 4; k++) {
            face[k] = (vertex){ash_vec3_add(ash_vec3_scale(corners[k], 1 / block_size), middle),
                               {colour[0], colour[1], colour[2], 255},
                               {(int8_t)normal.x, (int8_t)normal.y, (int8_t)normal.z, -1}};
        }
        ash__put(out, face, sizeof face);
    }
}

/* Gives how many cells the entity's own origin is from the corner of its first. */
static ash_vec3 middle_of(const ash_blueprint *model, const ash_fragment *piece) {
    if (!piece) {
        return ash_vec3_make((float)model->size[0] / 2, (float)model->size[1] / 2, 0);
    }
    return ash_vec3_make((float)(piece->low[0] + piece->high[0] + 1) / 2,
                         (float)(piece->low[1] + piece->high[1] + 1) / 2,
                         (float)(piece->low[2] + piece->high[2] + 1) / 2);
}

void picture_add_blocks(picture *self, ash_world *world, ash_entity entity, ash_transform pose,
                        float whole) {
    struct picture_mesh *kept = mesh_for(self, entity);
    if (!kept || ash_mesh_update(kept->mesh, world, entity, NULL) != ASH_OK) {
        self->failed = true;
        return;
    }
    kept->entity = entity;
    kept->frame = self->frame;

    const ash_mesh *mesh = kept->mesh;
    const ash_blueprint *model = ash_blueprint_get(world, mesh->blueprint);
    const ash_fragment *piece = ash_get(world, entity, ash_fragment);
    const float given = piece ? piece->block_size : ash_get(world, entity, ash_machine)->block_size;
    const float size = given > 0 ? given : 1;
    const ash_vec3 middle = model ? middle_of(model, piece) : (ash_vec3){0};
    const uint32_t shape = SHAPE_FIRST_MESH + (uint32_t)(kept - self->meshes.items);

    for (uint32_t i = 0; i < mesh->changed_count; i++) {
        ash__put_u32(&self->chunks, shape);
        ash__put_u32(&self->chunks, mesh->changed[i]);
        put_chunk(&self->chunks, &mesh->chunks[mesh->changed[i]], size, middle);
    }

    pose.rotation = ash_quat_normalize(pose.rotation);
    pose.position = ash_transform_to_world(&pose, ash_vec3_scale(middle, -size));
    add_thing(self, shape, pose, ash_vec3_make(size, size, size),
              (picture_tint){whole, .glow = whole < 1 ? -0.45F : 0});
}
