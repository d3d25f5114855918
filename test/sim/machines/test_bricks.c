/* test_bricks.c: the grid of bricks and its pieces, against a plain array of cells. */
#include "sim/machines/bricks_private.h"
#include "test/support/test.h"

enum { SIDE = 14, CELLS = SIDE * SIDE * SIDE, TRIALS = 40 };

/* A cube filled at random, with some of its blocks dead and some of its connections cut. */
typedef struct sample {
    ash_vox_block cells[CELLS];
    uint32_t count;
    uint32_t block_at[SIDE + 2][SIDE + 2][SIDE + 2]; /* From -1 on each axis. */
    bool alive[CELLS];
    bool cut[CELLS][ASH__FACES];

    ash__grid grid;
    uint64_t live[CELLS];
    ash__cuts cuts[CELLS];
} sample;

static uint32_t place_of(const sample *model, const ash__grid *grid, uint32_t block) {
    const ash_vox_block cell = model->cells[block];
    return ash__grid_find(grid, cell.x, cell.y, cell.z);
}

static uint32_t neighbour_of(const sample *model, uint32_t block, uint32_t face) {
    const ash_vox_block cell = model->cells[block];
    int at[3] = {cell.x + 1, cell.y + 1, cell.z + 1};

    at[face / 2] += face % 2 ? -1 : 1;
    return model->block_at[at[0]][at[1]][at[2]];
}

static void damage(sample *model, ash_rng *rng, uint32_t cuts_in_ten) {
    for (uint32_t block = 0; block < model->count; block++) {
        const uint32_t place = place_of(model, &model->grid, block);
        const uint32_t face = ash_rng_below(rng, ASH__FACES);
        const uint32_t other = neighbour_of(model, block, face);

        model->alive[block] = ash_rng_below(rng, 10) > 0;
        model->live[place / 64] |= (uint64_t)model->alive[block] << place % 64;
        if (ash_rng_below(rng, 10) < cuts_in_ten && other != ASH__NOWHERE) {
            model->cut[block][face] = model->cut[other][face ^ 1] = true;
            ash__sever(&model->grid, model->cuts, place, face);
        }
    }
}

static sample *make_sample(uint32_t trial) {
    static const uint32_t fullness[] = {2, 30, 40, 60, 100};
    static sample model;
    ash_rng rng = {trial};

    memset(&model, 0, sizeof model);
    memset(model.block_at, 0xff, sizeof model.block_at);
    for (uint32_t i = 0; i < CELLS; i++) {
        const uint32_t at = i * 1009 % CELLS; /* Each cell once, out of order. */
        const ash_vox_block cell = {(uint16_t)(at % SIDE), (uint16_t)(at / SIDE % SIDE),
                                    (uint16_t)(at / SIDE / SIDE), 0};

        if (ash_rng_below(&rng, 100) < fullness[trial % COUNT_OF(fullness)]) {
            model.block_at[cell.x + 1][cell.y + 1][cell.z + 1] = model.count;
            model.cells[model.count++] = cell;
        }
    }

    assert_true(ash__grid_build(NULL, model.cells, model.count, &model.grid));
    damage(&model, &rng, trial % 2 * 9);
    return &model;
}

static void a_grid_finds_each_block_its_neighbours_and_its_support(void **state) {
    (void)state;
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        sample *model = make_sample(trial);
        const ash__grid *grid = &model->grid;
        const ash__structure structure = {grid, model->live, model->cuts};

        for (uint32_t block = 0; block < model->count; block++) {
            const uint32_t place = place_of(model, grid, block);
            bool supported = false;

            assert_int_equal(ash__block_at(grid, place), block);
            for (uint32_t face = 0; face < ASH__FACES; face++) {
                const uint32_t other = neighbour_of(model, block, face);

                assert_int_equal(ash__grid_neighbour(grid, place, face),
                                 other == ASH__NOWHERE ? other : place_of(model, grid, other));
                supported |=
                    other != ASH__NOWHERE && model->alive[other] && !model->cut[block][face];
            }
            assert_int_equal(ash__supported(&structure, place / 64) >> place % 64 & 1, supported);
        }

        assert_int_equal(ash__grid_find(grid, 0, SIDE, 0), ASH__NOWHERE);
        assert_int_equal(ash__grid_find(grid, UINT32_MAX, 0, 0), ASH__NOWHERE);
        ash__grid_release(NULL, &model->grid);
    }
}

/* Numbers the piece of a living block, and returns its size. */
static uint32_t flood(const sample *model, uint32_t block, uint32_t piece, uint32_t *pieces) {
    static uint32_t queue[CELLS];
    uint32_t count = 0;

    pieces[queue[count++] = block] = piece;
    for (uint32_t at = 0; at < count; at++) {
        for (uint32_t face = 0; face < ASH__FACES; face++) {
            const uint32_t other = neighbour_of(model, queue[at], face);

            if (other != ASH__NOWHERE && model->alive[other] && !model->cut[queue[at]][face] &&
                pieces[other] == ASH__NOWHERE) {
                pieces[queue[count++] = other] = piece;
            }
        }
    }
    return count;
}

/* Each piece becomes a grid of its own, which must hold just what a flood fill finds. */
static void check_pieces(const sample *model, const ash__search *search, uint32_t *pieces) {
    memset(pieces, 0xff, CELLS * sizeof *pieces);

    for (uint32_t piece = 0; piece < search->piece_count; piece++) {
        ash__grid own;

        assert_true(
            ash__grid_extract(NULL, &model->grid, search->patches, search->pieces[piece], &own));
        assert_int_equal(pieces[own.blocks[0]], ASH__NOWHERE);
        assert_int_equal(flood(model, own.blocks[0], piece, pieces), own.block_count);

        for (uint32_t i = 0; i < own.block_count; i++) {
            assert_int_equal(pieces[own.blocks[i]], piece);
            assert_int_equal(ash__block_at(&own, place_of(model, &own, own.blocks[i])),
                             own.blocks[i]);
        }
        ash__grid_release(NULL, &own);
    }
}

static void the_pieces_round_the_dead_blocks_are_those_of_a_flood_fill(void **state) {
    static uint32_t pieces[CELLS];
    ash__search search = {0};
    uint32_t found = 0;

    (void)state;
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        sample *model = make_sample(trial);
        const ash__grid *grid = &model->grid;

        assert_true(ash__search_fit(NULL, &search, grid));
        ash__search_begin(&search,
                          &(ash__structure){grid, model->live, trial % 2 ? model->cuts : NULL});
        for (uint32_t i = 0; i < grid->brick_count; i++) {
            ash__search_seed_around(&search, i, grid->bricks[i].cells & ~model->live[i]);
        }

        const uint32_t open = ash__search_run(&search, 1);
        const uint32_t whole = search.piece_count;
        assert_int_equal(ash__search_run(&search, 0), ASH__NOWHERE);
        check_pieces(model, &search, pieces);
        assert_int_equal(search.piece_count, whole + (open != ASH__NOWHERE));
        assert_true(open == ASH__NOWHERE || pieces[ash__block_at(grid, open)] == whole);

        for (uint32_t i = 0; i < ASH__FACES * model->count; i++) {
            const uint32_t block = i / ASH__FACES;
            const uint32_t other = neighbour_of(model, block, i % ASH__FACES);

            if (other != ASH__NOWHERE && !model->cut[block][i % ASH__FACES] &&
                model->alive[block] && !model->alive[other]) {
                assert_int_not_equal(pieces[block], ASH__NOWHERE);
            }
        }
        found += search.piece_count;
        ash__grid_release(NULL, &model->grid);
    }

    assert_true(found > 500);
    ash__search_release(NULL, &search);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_finds_each_block_its_neighbours_and_its_support),
        cmocka_unit_test(the_pieces_round_the_dead_blocks_are_those_of_a_flood_fill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
