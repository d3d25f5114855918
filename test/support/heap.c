/* heap.c: an allocator that counts, checks and fails on request. */
#include "test/support/test.h"

#include <stdlib.h>
#include <string.h>

typedef struct block_header {
    void *whole;
    size_t size;
    size_t align;
} block_header;

static void *obtain(void *user, size_t size, size_t align) {
    test_heap *heap = user;
    if (++heap->calls == heap->fail_at) {
        heap->refused = true;
        return NULL;
    }

    const block_header header = {malloc(sizeof header + align + size), size, align};
    if (!header.whole) {
        return NULL;
    }

    unsigned char *block = (unsigned char *)header.whole + sizeof header;
    block += (align - (uintptr_t)block % align) % align;
    memcpy(block - sizeof header, &header, sizeof header);

    /* So that nothing can depend on fresh memory being zero. */
    memset(block, 0xa5, size);
    heap->live_bytes += size;
    return block;
}

static void release(void *user, void *block, size_t size, size_t align) {
    test_heap *heap = user;
    block_header header;
    memcpy(&header, (unsigned char *)block - sizeof header, sizeof header);

    assert_int_equal(size, header.size);
    assert_int_equal(align, header.align);
    heap->live_bytes -= size;
    free(header.whole);
}

ash_allocator test_allocator(test_heap *heap) {
    return (ash_allocator){obtain, release, heap};
}

void fail_each_allocation(ash_status (*attempt)(ash_allocator allocator, void *user), void *user) {
    for (size_t call = 1;; call++) {
        test_heap heap = {.fail_at = call};
        const ash_status status = attempt(test_allocator(&heap), user);

        if (heap.live_bytes != 0) {
            fail_msg("%zu bytes leaked when allocation %zu failed", heap.live_bytes, call);
        }
        if (status != ASH_OK && (status != ASH_NO_MEMORY || !heap.refused)) {
            fail_msg("\"%s\" when allocation %zu failed", ash_status_text(status), call);
        }
        if (!heap.refused) {
            assert_true(call > 1);
            return;
        }
    }
}
