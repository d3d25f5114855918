/* test_splitting.c: random machines are blasted and sawn to bits, and each piece is compared with
 * a model that floods block by block. */
#include "test/sim/physics/pieces.h"

enum {
    SIDE = 11,
    MOST = SIDE * SIDE * SIDE,
    LEAST_BLOCKS = 4,
    GUN_MASS = 5,
    GONE = -1,
    MACHINE = 0
};

/* Wheels join only along y, and seats everywhere but above. */
enum {
    WHEEL_FACES = 1 << ASH_PLUS_Y | 1 << ASH_MINUS_Y,
    SEAT_FACES = ASH_ALL_FACES ^ 1 << ASH_PLUS_Z
};

typedef struct model {
    const ash_blueprint *plan;
    uint32_t next[MOST][ASH_FACES];
    bool holds[MOST][ASH_FACES];
    int health[MOST];
    int owner[MOST]; /* The number of its piece. */
    int piece_count;
} model;

static bool is_of_kind(const model *self, uint32_t block, const char *kind) {
    return strcmp(self->plan->parts[self->plan->cells[block].part].kind, kind) == 0;
}

static bool joins_on(const model *self, uint32_t block, uint32_t face) {
    const int faces = is_of_kind(self, block, "wheel")  ? WHEEL_FACES
                      : is_of_kind(self, block, "seat") ? SEAT_FACES
                                                        : ASH_ALL_FACES;
    return faces >> face & 1;
}

static void open_model(model *self, const ash_blueprint *plan) {
    *self = (model){.plan = plan, .piece_count = 1};

    for (uint32_t block = 0; block < plan->block_count; block++) {
        self->health[block] = is_of_kind(self, block, "core") ? 400 : 100;

        for (uint32_t face = 0; face < ASH_FACES; face++) {
            int at[3] = {plan->cells[block].x, plan->cells[block].y, plan->cells[block].z};
            at[face / 2] += face % 2 ? -1 : 1;

            const uint32_t other = self->next[block][face] =
                rig_block_at(plan, at[0], at[1], at[2]);
            self->holds[block][face] = other != ASH_NO_BLOCK && joins_on(self, block, face) &&
                                       joins_on(self, other, face ^ 1);
        }
    }
}

/* Gives the blocks that are joined to one a new owner, and returns how many they are. */
static int flood(model *self, uint32_t block, int from, int to) {
    if (self->owner[block] != from) {
        return 0;
    }

    int count = 1;
    self->owner[block] = to;
    for (uint32_t face = 0; face < ASH_FACES; face++) {
        count += self->holds[block][face] ? flood(self, self->next[block][face], from, to) : 0;
    }
    return count;
}

static bool is_rod(const model *self, uint32_t first) {
    const ash_block_cell start = self->plan->cells[first];
    bool varies[3] = {false};

    for (uint32_t block = 0; block < self->plan->block_count; block++) {
        const ash_block_cell cell = self->plan->cells[block];
        const bool is_own = self->owner[block] == self->owner[first];

        varies[0] |= is_own && cell.x != start.x;
        varies[1] |= is_own && cell.y != start.y;
        varies[2] |= is_own && cell.z != start.z;
    }
    return varies[0] + varies[1] + varies[2] < 2;
}

static void split(model *self, int piece) {
    const int loose = self->piece_count++;

    for (uint32_t block = 0; block < self->plan->block_count; block++) {
        if (self->owner[block] == piece) {
            self->owner[block] = self->health[block] > 0 ? loose : GONE;
        }
    }
    for (uint32_t island = 0; piece == MACHINE && island < self->plan->island_count; island++) {
        flood(self, self->plan->anchors[island], loose, MACHINE);
    }

    for (uint32_t block = 0; block < self->plan->block_count; block++) {
        if (self->owner[block] != loose) {
            continue;
        }

        const int own = self->piece_count++;
        if (flood(self, block, loose, own) < LEAST_BLOCKS || is_rod(self, block)) {
            flood(self, block, own, GONE);
        }
    }
}

/* ---- The comparison ---- */

static void check_block(ash_world *world, const model *self, ash_entity piece, uint32_t block) {
    ash_neighbours found;
    assert_ok(ash_block_neighbours(world, piece, block, &found));

    for (uint32_t face = 0; face < ASH_FACES; face++) {
        const uint32_t other = self->next[block][face];
        const bool is_there = other != ASH_NO_BLOCK && self->owner[other] == self->owner[block];

        assert_int_equal(found.blocks[face], is_there ? other : ASH_NO_BLOCK);
        assert_int_equal(found.joined[face], is_there && self->holds[block][face]);
    }

    const ash_vec3 point = piece_point(world, piece, block);
    const ash_ray ray = {point, ash_vec3_add(point, (ash_vec3){1, 2, 3})};
    ash_hit hit;
    assert_true(ash_cast_ray(world, &ray, &(ash_hit_filter){.only = piece}, &hit));
    assert_int_equal(hit.block, block);
}

/* Checks that it has just the blocks of one of the model's pieces, and returns how many. */
static uint32_t check_piece(ash_world *world, const model *self, ash_entity piece, ash_rng *rng) {
    bool alive[MOST];
    const uint32_t count = piece_blocks(world, piece, alive);
    int number = MACHINE;

    for (uint32_t block = 0; ash_has(world, piece, ash_fragment) && block < self->plan->block_count;
         block++) {
        number = alive[block] ? self->owner[block] : number;
    }
    assert_true(ash_has(world, piece, ash_machine) || number > MACHINE);

    float mass = 0;
    ash_vec3 moment = {0, 0, 0};
    for (uint32_t block = 0; block < self->plan->block_count; block++) {
        assert_int_equal(alive[block], self->owner[block] == number);
        if (!alive[block]) {
            continue;
        }

        const float own = is_of_kind(self, block, "gun") ? GUN_MASS : 1;
        mass += own;
        moment = ash_vec3_add(moment, ash_vec3_scale(piece_point(world, piece, block), own));
        if (ash_rng_below(rng, 16) == 0) {
            check_block(world, self, piece, block);
        }
    }

    assert_near(mass_of(world, piece).mass, mass, 1e-3F);
    if (count > 0) {
        assert_below(ash_vec3_distance(centre_of(world, piece), ash_vec3_scale(moment, 1 / mass)),
                     1e-3F);
    }
    return count;
}

static void check_world(ash_world *world, const model *self, const piece_list *pieces,
                        ash_rng *rng) {
    uint32_t found = 0;
    uint32_t expected = 0;

    for (uint32_t i = 0; i < pieces->count; i++) {
        found += check_piece(world, self, pieces->items[i], rng);
    }
    for (uint32_t block = 0; block < self->plan->block_count; block++) {
        expected += self->owner[block] != GONE;
    }
    assert_int_equal(found, expected);
}

/* ---- Attacks, on the world and the model alike ---- */

static void blast(ash_world *world, model *self, ash_entity piece, uint32_t block, ash_rng *rng) {
    const ash_sphere sphere = {piece_point(world, piece, block),
                               YARD_BLOCK * (0.3F + (float)ash_rng_below(rng, 3))};
    const uint16_t damage = (uint16_t)(30 + ash_rng_below(rng, 120));
    static ash_hit hits[MOST];

    const uint32_t count =
        ash_overlap_sphere(world, &sphere, &(ash_hit_filter){.only = piece}, hits, MOST);
    for (uint32_t i = 0; i < count; i++) {
        self->health[hits[i].block] -= damage;
    }
    assert_ok(
        ash_blast_raise(world, &(ash_blast){sphere.centre, sphere.radius, damage, .only = piece}));
}

/* Severs most of the connections on the plane of one of a block's faces. */
static void saw(ash_world *world, model *self, ash_entity piece, uint32_t block, ash_rng *rng) {
    const uint32_t face = ash_rng_below(rng, ASH_FACES);
    const ash_block_cell start = self->plan->cells[block];

    for (uint32_t own = 0; own < self->plan->block_count; own++) {
        const ash_block_cell cell = self->plan->cells[own];
        const bool on_plane[3] = {cell.x == start.x, cell.y == start.y, cell.z == start.z};
        const uint32_t other = self->next[own][face];

        if (on_plane[face / 2] && self->owner[own] == self->owner[block] && other != ASH_NO_BLOCK &&
            ash_rng_below(rng, 10) > 0) {
            assert_ok(ash_block_sever(world, piece, own, (ash_face)face, ASH_NO_ENTITY));
            self->holds[own][face] = self->holds[other][face ^ 1] = false;
        }
    }
}

static void attack(ash_world *world, model *self, ash_entity piece, ash_rng *rng) {
    bool alive[MOST];
    if (piece_blocks(world, piece, alive) == 0) {
        return;
    }

    const bool saws = ash_rng_below(rng, 3) == 0;
    uint32_t block = 0;
    for (uint32_t left = 1 + ash_rng_below(rng, 4); left > 0; left--) {
        do {
            block = ash_rng_below(rng, self->plan->block_count);
        } while (!alive[block]);
        (saws ? saw : blast)(world, self, piece, block, rng);
    }
    split(self, self->owner[block]);
}

/* Blasts are aimed before a tick and land after its step, so nothing may move. */
static void hold_still(ash_world *world, const piece_list *pieces) {
    for (uint32_t i = 0; i < pieces->count; i++) {
        ash_edit(world, pieces->items[i], ash_body)->type = ASH_STATIC;
    }
}

/* Returns the most fragments that there were at once. */
static uint32_t break_a_random_machine(uint64_t seed) {
    static const ash_block_kind_desc kinds[] = {{.name = "gun", .mass = GUN_MASS},
                                                {.name = "wheel", .joins = WHEEL_FACES},
                                                {.name = "seat", .joins = SEAT_FACES}};
    static model expected;
    ash_rng rng = {seed};
    ash_world *world = yard_world(NULL);

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        assert_ok(ash_block_kind_add(world, &kinds[i], NULL));
    }
    assert_ok(ash_set(world, ASH_WORLD, ash_fragment_rule, {MOST_PIECES - 1, 1000, LEAST_BLOCKS}));

    rig_model shape = rig_random(&rng, SIDE, 45 + ash_rng_below(&rng, 50));
    rig_fill(&shape, 4, 4, 4, 3, 3, 3, ARMOUR);
    shape.colours[5][5][5] = CORE;

    const ash_asset blueprint = rig_load(world, &shape);
    const ash_entity machine = yard_machine(world, blueprint, (ash_vec3){0, 0, 5});
    open_model(&expected, ash_blueprint_get(world, blueprint));
    yard_turn(world, machine, (ash_vec3){0, 0.6F, 0.8F}, (float)seed);

    uint32_t most = 0;
    for (uint32_t tick = 0; tick < 40; tick++) {
        piece_list pieces = list_fragments(world);
        most = ASH_MAX(most, pieces.count);
        pieces.items[pieces.count++] = machine;

        check_world(world, &expected, &pieces, &rng);
        hold_still(world, &pieces);
        for (uint32_t i = 0; i < pieces.count; i++) {
            if (ash_rng_below(&rng, 3) == 0) {
                attack(world, &expected, pieces.items[i], &rng);
            }
        }

        if (tick % 7 == 6) {
            ash_go_cold(world);
        }
        run_ticks(world, 1);
    }

    ash_world_destroy(world);
    return most;
}

static void pieces_are_those_of_a_flood_fill_and_weigh_what_their_blocks_do(void **state) {
    uint32_t fragments = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= 25; seed++) {
        fragments += break_a_random_machine(seed);
    }
    assert_above(fragments, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_those_of_a_flood_fill_and_weigh_what_their_blocks_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
