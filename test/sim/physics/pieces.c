/* pieces.c: ways to find, hit and examine the blocks of machines and fragments alike. */
#include "test/sim/physics/pieces.h"

piece_list list_fragments(ash_world *world) {
    const ash_query query =
        ash_query_create(world, &(ash_query_desc){.terms = {ASH_READ(ash_fragment)}}, NULL);
    piece_list list = {.count = 0};

    for (ash_iter it = ash_iterate(world, query); ash_next(&it);) {
        ASH_EACH(&it, row) {
            assert_true(list.count < MOST_PIECES);
            list.items[list.count++] = it.entities[row];
        }
    }
    ash_query_destroy(world, query);
    return list;
}

ash_entity only_fragment(ash_world *world) {
    const piece_list list = list_fragments(world);

    assert_int_equal(list.count, 1);
    return list.items[0];
}

const ash_blueprint *piece_blueprint(const ash_world *world, ash_entity piece) {
    const ash_fragment *fragment = ash_get(world, piece, ash_fragment);
    return fragment ? ash_blueprint_get(world, fragment->blueprint)
                    : rig_blueprint_of(world, piece);
}

uint32_t piece_blocks(ash_world *world, ash_entity piece, bool *alive) {
    const uint32_t blocks = piece_blueprint(world, piece)->block_count;
    uint64_t words[RIG_MOST_BLOCKS / 64];
    uint32_t count = 0;

    assert_ok(ash_machine_get_alive(world, piece, words, (blocks + 63) / 64));
    for (uint32_t i = 0; i < blocks; i++) {
        count += (uint32_t)(words[i / 64] >> i % 64 & 1);
        if (alive) {
            alive[i] = words[i / 64] >> i % 64 & 1;
        }
    }
    return count;
}

ash_vec3 piece_point(const ash_world *world, ash_entity piece, uint32_t block) {
    const ash_block_cell cell = piece_blueprint(world, piece)->cells[block];
    const ash_fragment *fragment = ash_get(world, piece, ash_fragment);
    if (!fragment) {
        return yard_cell(world, piece, cell.x, cell.y, cell.z);
    }

    const ash_vec3 local = {(float)cell.x - (float)(fragment->low[0] + fragment->high[0]) / 2,
                            (float)cell.y - (float)(fragment->low[1] + fragment->high[1]) / 2,
                            (float)cell.z - (float)(fragment->low[2] + fragment->high[2]) / 2};
    return ash_transform_to_world(ash_get(world, piece, ash_transform),
                                  ash_vec3_scale(local, fragment->block_size));
}

void piece_hit(ash_world *world, ash_entity piece, int x, int y, int z, uint16_t damage) {
    const uint32_t block = rig_block_at(piece_blueprint(world, piece), x, y, z);
    const ash_blast blast = {piece_point(world, piece, block), .damage = damage, .only = piece};

    assert_ok(ash_blast_raise(world, &blast));
}

ash_asset load_bar(ash_world *world, int length, int side) {
    rig_model bar = {0};

    rig_fill(&bar, 0, 0, 0, length, side, side, ARMOUR);
    bar.colours[0][0][0] = CORE;
    return rig_load(world, &bar);
}

void blast_across(ash_world *world, ash_entity piece, int x) {
    const int side = (int)piece_blueprint(world, piece)->size[1];

    for (int i = 0; i < side * side; i++) {
        piece_hit(world, piece, x, i % side, i / side, UINT16_MAX);
    }
}

void saw_across(ash_world *world, ash_entity piece, int x) {
    const ash_blueprint *bar = piece_blueprint(world, piece);

    for (uint32_t block = 0; block < bar->block_count; block++) {
        if (bar->cells[block].x == x) {
            assert_ok(ash_block_sever(world, piece, block, ASH_PLUS_X, ASH_NO_ENTITY));
        }
    }
}
