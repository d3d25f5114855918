/* audit.c: see audit.h. */
#include "audit.h"

/* Zero is what a load leaves. 0x40 is far from it as an integer and as a float. */
static const unsigned char fills[ASH__GAP_RUNS] = {0, 0x40, 0x40, 0};

bool ash__has_unproven_gaps(const ash__type *type) {
    return !type->flat->mark_members && type->packed_size < type->size;
}

/* Either fills each gap or copies it out. */
typedef struct gap_job {
    unsigned char fill;
    ash_bytes *copies;
} gap_job;

static void do_gaps(void *user, const ash__type *type, void *values, size_t count) {
    const gap_job *job = user;

    for (size_t row = 0; ash__has_unproven_gaps(type) && row < count; row++) {
        for (uint32_t i = 0; i <= type->flat->field_count; i++) {
            const ash__run gap = ash__gap_before(type->flat, i);
            unsigned char *bytes = (unsigned char *)values + row * type->size + gap.first;

            if (job->copies) {
                ash__put(job->copies, bytes, gap.end - gap.first);
            } else {
                memset(bytes, job->fill, gap.end - gap.first);
            }
        }
    }
}

void ash__fill_gaps(const ash__type *type, uint32_t run) {
    ash__visit_values(type, do_gaps, &(gap_job){.fill = fills[run]});
}

void ash__collect_gaps(const ash__type *type, ash_bytes *gaps) {
    ash__visit_values(type, do_gaps, &(gap_job){.copies = gaps});
}

static bool follows_fill(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth) {
    return first == fourth && second == third && first != second;
}

static bool is_fill(unsigned char byte) {
    return byte == fills[0] || byte == fills[1];
}

bool ash__gaps_are_used(const uint64_t hashes[ASH__GAP_RUNS], const ash_bytes *gaps) {
    if (hashes[0] != hashes[1] || hashes[1] != hashes[2] || hashes[2] != hashes[3]) {
        return follows_fill(hashes[0], hashes[1], hashes[2], hashes[3]);
    }

    /* The states are equal, so each run collected as many bytes. */
    const size_t size = gaps->size / ASH__GAP_RUNS;
    for (size_t i = 0; i < size; i++) {
        const unsigned char *byte = gaps->data + i;
        if (!is_fill(byte[0]) && !is_fill(byte[size]) &&
            follows_fill(byte[0], byte[size], byte[2 * size], byte[3 * size])) {
            return true;
        }
    }
    return false;
}

static void find_integer(void *found, const ash__type *type, void *values, size_t count) {
    for (uint32_t i = 0; i < type->flat->field_count; i++) {
        const ash_field *field = &type->flat->fields[i];

        for (size_t row = 0; field->type == ASH_F32 && row < count; row++) {
            const unsigned char *bytes = (unsigned char *)values + row * type->size + field->offset;
            for (uint32_t at = 0; at < field->size; at += sizeof(float)) {
                *(bool *)found |= ash__load_integer(ASH_U32, bytes + at) > 0xffc00000U;
            }
        }
    }
}

bool ash__holds_integer_as_float(const ash__type *type) {
    bool found = false;
    ash__visit_values(type, find_integer, &found);
    return found;
}
