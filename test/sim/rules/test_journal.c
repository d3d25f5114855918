/* test_journal.c: the file ledger, through kills, damage and a full disk. */
#define _XOPEN_SOURCE 700

#include "sim/base/file.h"
#include "test/sim/rules/forge_fixture.h"
#include "test/support/test.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATH "forge.ledger"

typedef struct opened {
    ash_journal *journal;
    ash_forge *forge;
} opened;

static int enter_scratch(void **state) {
    const char *scratch = getenv("SCRATCH");
    (void)state;
    return scratch ? chdir(scratch) : -1;
}

static opened open_forge(void) {
    ash_journal *journal = ash_journal_open(&(ash_journal_desc){.path = PATH}, NULL);
    const ash_forge_desc desc = {fixture_recipes(), ash_journal_ledger(journal)};
    const opened result = {journal, ash_forge_create(&desc, NULL)};

    assert_non_null(result.forge);
    return result;
}

static void close_forge(opened self) {
    ash_forge_destroy(self.forge);
    ash_journal_close(self.journal);
}

static ash_status buy_wheel(ash_forge *forge, uint64_t id) {
    return ash_forge_order(forge, 1, 0, &(ash_order){id, ASH_FORGE, {{"wheel", 1}}}, NULL);
}

static ash_bytes read_journal(void) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(PATH, 0, &bytes, NULL));
    return bytes;
}

static void write_journal(const void *data, size_t size) {
    FILE *file = fopen(PATH, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* Returns a new journal's bytes after a grant of 100 scrap and that many orders of a wheel. */
static ash_bytes journal_after(uint64_t orders) {
    remove(PATH);
    const opened self = open_forge();

    assert_ok(ash_forge_grant(self.forge, 1, "scrap", 100, NULL));
    for (uint64_t id = 1; id <= orders; id++) {
        assert_ok(buy_wheel(self.forge, id));
    }
    close_forge(self);
    return read_journal();
}

static void assert_reopens_with_wheels(uint64_t wheels) {
    const opened self = open_forge();
    assert_int_equal(count_at(self.forge, 0, "wheel"), wheels);
    assert_int_equal(count_at(self.forge, 0, "scrap"), 100 - 10 * wheels);
    close_forge(self);
}

static void limit_file_size(rlim_t size) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

static void kill_self(int number) {
    (void)number;
    raise(SIGKILL);
}

/* A child gives the second order, and is killed when the file reaches `size`. */
static void order_and_die_at(size_t size) {
    const pid_t child = fork();
    if (child == 0) {
        const opened self = open_forge();
        signal(SIGXFSZ, kill_self);
        limit_file_size(size);
        buy_wheel(self.forge, 2);
        _exit(0);
    }

    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
}

static void an_acknowledged_order_survives_a_kill_at_any_byte_of_the_next(void **state) {
    ash_bytes before = journal_after(1);
    ash_bytes after = journal_after(2);
    (void)state;

    for (size_t size = before.size; size < after.size; size++) {
        write_journal(before.data, before.size);
        order_and_die_at(size);

        ash_bytes torn = read_journal();
        assert_int_equal(torn.size, size);
        ash_bytes_release(&torn);

        const opened self = open_forge();
        assert_int_equal(count_at(self.forge, 0, "wheel"), 1);
        assert_ok(buy_wheel(self.forge, 1));
        assert_ok(buy_wheel(self.forge, 2));
        close_forge(self);
        assert_reopens_with_wheels(2);
    }
    ash_bytes_release(&before);
    ash_bytes_release(&after);
}

static void a_tail_of_zeros_is_a_write_that_never_finished(void **state) {
    ash_bytes before = journal_after(1);
    ash_bytes after = journal_after(2);
    (void)state;

    for (size_t lost = 1; lost <= after.size - before.size; lost += 7) {
        memset(after.data + after.size - lost, 0, lost);
        write_journal(after.data, after.size);
        assert_reopens_with_wheels(1);
    }
    ash_bytes_release(&before);
    ash_bytes_release(&after);
}

static void a_flipped_bit_anywhere_is_refused_and_the_file_left_alone(void **state) {
    ash_bytes good = journal_after(2);
    (void)state;

    for (size_t at = 0; at < good.size; at++) {
        ash_error err;
        good.data[at] ^= 0x10;
        write_journal(good.data, good.size);

        assert_null(ash_journal_open(&(ash_journal_desc){.path = PATH}, &err));
        assert_int_equal(err.status, ASH_BAD_DATA);
        assert_contains(err.message, at < 4 ? PATH ": not a journal" : "offset");

        ash_bytes left = read_journal();
        assert_int_equal(left.size, good.size);
        assert_memory_equal(left.data, good.data, good.size);
        ash_bytes_release(&left);
        good.data[at] ^= 0x10;
    }
    ash_bytes_release(&good);
}

static void a_full_disk_fails_the_order_and_the_next_one_mends_the_file(void **state) {
    ash_bytes before = journal_after(1);
    const opened self = open_forge();
    (void)state;

    signal(SIGXFSZ, SIG_IGN);
    limit_file_size(before.size + 20);
    const ash_status status = buy_wheel(self.forge, 2);
    limit_file_size(RLIM_INFINITY);

    assert_int_equal(status, ASH_IO);
    assert_int_equal(count_at(self.forge, 0, "wheel"), 1);
    assert_ok(buy_wheel(self.forge, 2));
    close_forge(self);

    assert_reopens_with_wheels(2);
    ash_bytes_release(&before);
}

static void old_records_are_dropped_and_every_account_is_kept(void **state) {
    const uint64_t accounts[] = {0, 7, UINT64_MAX};
    unsigned char record[10000];
    ash_error err;
    (void)state;

    remove(PATH);
    opened self = open_forge();
    ash_ledger ledger = ash_journal_ledger(self.journal);
    for (int round = 0; round < 60; round++) {
        memset(record, round, sizeof record);
        assert_ok(ledger.store(ledger.user, accounts[round % 3], record, sizeof record, &err));
    }
    close_forge(self);

    ash_bytes bytes = read_journal();
    assert_true(bytes.size < 15 * sizeof record);

    self = open_forge();
    ledger = ash_journal_ledger(self.journal);
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        bytes.size = 0;
        assert_ok(ledger.load(ledger.user, accounts[i], ash_bytes_sink(&bytes), &err));
        assert_int_equal(bytes.size, sizeof record);
        assert_int_equal(bytes.data[sizeof record - 1], 57 + i);
    }
    close_forge(self);
    ash_bytes_release(&bytes);
}

static ash_status mend_and_store(ash_allocator allocator, void *user) {
    const ash_bytes *good = user;
    ash_error err = {0};
    write_journal(good->data, good->size - 1);

    ash_journal *journal = ash_journal_open(&(ash_journal_desc){PATH, allocator}, &err);
    const ash_ledger ledger = ash_journal_ledger(journal);
    const ash_status status = journal ? ledger.store(ledger.user, 2, "x", 1, &err) : err.status;
    ash_journal_close(journal);

    assert_reopens_with_wheels(1);
    return status;
}

static void any_allocation_may_fail_and_no_order_is_lost(void **state) {
    ash_bytes good = journal_after(2);
    (void)state;

    fail_each_allocation(mend_and_store, &good);

    assert_null(ash_journal_open(NULL, NULL));
    ash_bytes_release(&good);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_acknowledged_order_survives_a_kill_at_any_byte_of_the_next),
        cmocka_unit_test(a_tail_of_zeros_is_a_write_that_never_finished),
        cmocka_unit_test(a_flipped_bit_anywhere_is_refused_and_the_file_left_alone),
        cmocka_unit_test(a_full_disk_fails_the_order_and_the_next_one_mends_the_file),
        cmocka_unit_test(old_records_are_dropped_and_every_account_is_kept),
        cmocka_unit_test(any_allocation_may_fail_and_no_order_is_lost),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
