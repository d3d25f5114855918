/* manifold.c: chooses a pair's contact points, and parts shapes that are inside each other.
 *
 * Points that were loaded in the last step stay, because a fresh choice each tick makes stacks
 * jitter. */
#include "sim/physics/physics/manifold.h"

#define SAME_DIRECTION 0.95F
#define PATIENCE 0.045F /* Seconds for which the nearest faces may try to part two shapes. */
#define DEEP 0.35F      /* A depth at which shapes part at the greatest speed. */

void ash__manifold_start(ash__manifold *manifold, const ash__frame *axes, ash__impulses previous) {
    memset(manifold, 0, offsetof(ash__manifold, extras));
    manifold->axes = axes;
    manifold->previous = previous;
    manifold->count = 0;
}

void ash__manifold_add_spring(ash__manifold *manifold, const ash__point *spring) {
    uint32_t at = 0;
    while (at < manifold->extra_count && manifold->extras[at].key != spring->key) {
        at++;
    }

    if (at == manifold->extra_count) {
        manifold->extras[manifold->extra_count++] = *spring;
    } else if (spring->separation < manifold->extras[at].separation) {
        manifold->extras[at] = *spring;
    }
}

/* ---- Choosing ---- */

/* The extremes along the two diagonals, and then the deepest. */
enum { EXTREMES = 4, DEEPEST = EXTREMES };

/* Points with nearly one normal. */
typedef struct cluster {
    v4 normal;
    v4 diagonals[2];
    float scores[EXTREMES + 1];
    uint32_t best[EXTREMES + 1];
    uint32_t loaded[ASH__CLUSTER_POINTS];
    uint32_t loaded_count;
} cluster;

static void start_cluster(cluster *group, const ash__frame *axes, v4 normal) {
    uint32_t steepest = 0;
    for (uint32_t axis = 1; axis < 3; axis++) {
        if (fabsf(v4_dot(axes->axes[axis], normal)) > fabsf(v4_dot(axes->axes[steepest], normal))) {
            steepest = axis;
        }
    }

    const v4 u = axes->axes[(steepest + 1) % 3];
    const v4 v = axes->axes[(steepest + 2) % 3];
    group->normal = normal;
    group->diagonals[0] = v4_add(u, v);
    group->diagonals[1] = v4_sub(u, v);
    group->loaded_count = 0;

    for (uint32_t i = 0; i <= DEEPEST; i++) {
        group->scores[i] = -INFINITY;
        group->best[i] = 0;
    }
}

/* Once there is no room for another, a point joins the nearest. */
static cluster *cluster_for(cluster *groups, uint32_t *count, const ash__frame *axes, v4 normal) {
    cluster *nearest = groups;
    float likeness = -INFINITY;

    for (uint32_t i = 0; i < *count; i++) {
        const float cosine = v4_dot(groups[i].normal, normal);
        if (cosine > SAME_DIRECTION) {
            return &groups[i];
        }
        if (cosine > likeness) {
            likeness = cosine;
            nearest = &groups[i];
        }
    }

    if (*count == ASH__CLUSTERS) {
        return nearest;
    }
    start_cluster(&groups[*count], axes, normal);
    return &groups[(*count)++];
}

static ASH__HOT void compete(cluster *group, uint32_t contest, float score, uint32_t number) {
    if (score > group->scores[contest]) {
        group->scores[contest] = score;
        group->best[contest] = number;
    }
}

static ASH__HOT void rank(cluster *group, const ash__point *point, uint32_t number) {
    const float first = v4_dot(point->position, group->diagonals[0]);
    const float second = v4_dot(point->position, group->diagonals[1]);

    compete(group, 0, first, number);
    compete(group, 1, -first, number);
    compete(group, 2, second, number);
    compete(group, 3, -second, number);
    compete(group, DEEPEST, -point->separation, number);
}

static void keep_best(const cluster *group, uint64_t *kept) {
    uint32_t order[1 + ASH__CLUSTER_POINTS + EXTREMES] = {group->best[DEEPEST]};
    memcpy(order + 1, group->loaded, group->loaded_count * sizeof *order);
    memcpy(order + 1 + group->loaded_count, group->best, EXTREMES * sizeof *order);

    uint32_t count = 0;
    for (uint32_t i = 0; i < 1 + group->loaded_count + EXTREMES && count < ASH__CLUSTER_POINTS;
         i++) {
        count += !ash__bit(kept, order[i]);
        kept[order[i] / 64] |= UINT64_C(1) << order[i] % 64;
    }
}

static ASH__HOT uint64_t key_bit(uint32_t key) {
    return UINT64_C(1) << (key * 0x85ebca6bU >> 26);
}

void ash__manifold_reduce(ash__manifold *manifold) {
    if (manifold->count <= EXTREMES) {
        return;
    }

    /* Rules out most keys without a search. */
    uint64_t known = 0;
    for (uint32_t i = 0; i < manifold->previous.count; i++) {
        known |= key_bit(manifold->previous.items[i].key);
    }

    cluster groups[ASH__CLUSTERS];
    uint32_t group_count = 0;
    for (uint32_t i = 0; i < manifold->count; i++) {
        const ash__point *point = &manifold->points[i];
        cluster *group = cluster_for(groups, &group_count, manifold->axes, point->normal);

        rank(group, point, i);
        if (known & key_bit(point->key) && group->loaded_count < ASH__CLUSTER_POINTS &&
            ash__impulse_find(manifold->previous, point->key)) {
            group->loaded[group->loaded_count++] = i;
        }
    }

    uint64_t kept[ASH__MANIFOLD_ROOM / 64] = {0};
    for (uint32_t i = 0; i < group_count; i++) {
        keep_best(&groups[i], kept);
    }

    manifold->count = 0;
    for (uint32_t word = 0; word < ASH_COUNT_OF(kept); word++) {
        for (uint64_t left = kept[word]; left; left &= left - 1) {
            manifold->points[manifold->count++] =
                manifold->points[64 * word + ash__lowest_bit(left)];
        }
    }
}

/* ---- Parting ---- */

static float half_width(const ash__placement *place, v4 direction) {
    const ash__frame back = ash__frame_transpose(&place->axes);
    return v4_dot(v4_abs(ash__frame_apply(&back, direction)),
                  ash__collider_half_size(place->collider));
}

/* Returns the axis of either's bounds along which they overlap least. Sideways is preferred, since
 * the ground is often in the way below. */
static v4 shortest_way_out(const ash__placement places[2]) {
    const v4 offset = v4_sub(ash__placed(&places[0], ash__collider_middle(places[0].collider)),
                             ash__placed(&places[1], ash__collider_middle(places[1].collider)));
    v4 best = v4_make(0, 0, 1);
    float least = INFINITY;

    for (uint32_t i = 0; i < 6; i++) {
        const v4 axis = places[i / 3].axes.axes[i % 3];
        const float apart = v4_dot(offset, axis);
        const float depth =
            half_width(&places[0], axis) + half_width(&places[1], axis) - fabsf(apart);
        const float cost = depth * (1 + 3 * fabsf(axis.at[2]));

        if (cost < least) {
            least = cost;
            best = v4_scale(axis, apart < 0 ? -1 : 1);
        }
    }
    return best;
}

/* The nearest faces of two shapes that are deep in each other disagree, and would hold them there.
 * So one axis is chosen, and kept until no probe is inside. */
void ash__manifold_part(ash__manifold *manifold, const ash__placement places[2],
                        ash__overlap *overlap, float seconds) {
    if (manifold->inside_count == 0) {
        *overlap = (ash__overlap){.seconds = 0};
        return;
    }

    const bool is_tangled =
        manifold->is_buried || v4_length(manifold->exits) < 0.6F * (float)manifold->inside_count;
    overlap->seconds = ASH_MIN(overlap->seconds + seconds, 1);

    if (v4_dot(overlap->axis, overlap->axis) == 0) {
        if (!is_tangled && overlap->seconds < PATIENCE) {
            return;
        }
        overlap->axis = is_tangled ? shortest_way_out(places) : v4_unit(manifold->exits);
    }

    uint32_t count = 0;
    for (uint32_t i = 0; i < manifold->count; i++) {
        if (v4_dot(manifold->points[i].normal, overlap->axis) > 0.5F) {
            manifold->points[count] = manifold->points[i];
            manifold->points[count++].kind = ASH__SLIPPERY;
        }
    }
    manifold->count = count;
    ash__manifold_reduce(manifold);

    manifold->extra_count = 1;
    manifold->extras[0] =
        (ash__point){manifold->inside_position,
                     overlap->axis,
                     is_tangled ? -ASH_MAX(manifold->depth, DEEP) : -manifold->depth,
                     ash__point_key(UINT32_MAX, 0),
                     {manifold->inside_places[0], manifold->inside_places[1]},
                     ASH__PARTING};
}
