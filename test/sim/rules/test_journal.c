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
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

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

static void second_order(ash_forge *forge) {
    buy_wheel(forge, 2);
}

static void any_grant(ash_forge *forge) {
    ash_forge_grant(forge, 9, "scrap", 1, NULL);
}

/* A child makes the change, and is killed when the file reaches `size`. */
static void die_at(size_t size, void (*change)(ash_forge *forge)) {
    const pid_t child = fork();
    if (child == 0) {
        const opened self = open_forge();
        signal(SIGXFSZ, kill_self);
        limit_file_size(size);
        change(self.forge);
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
        die_at(size, second_order);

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
        assert_same_bytes(left, good);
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

static ash_journal *open_journal(const char *path, ash_error *err) {
    return ash_journal_open(&(ash_journal_desc){.path = path}, err);
}

static ash_status store_filled(ash_journal *journal, uint64_t account, int fill, size_t size,
                               ash_error *err) {
    static unsigned char data[100000];
    const ash_ledger ledger = ash_journal_ledger(journal);
    return ledger.store(ledger.user, account, memset(data, fill, size), size, err);
}

static void assert_holds(ash_journal *journal, uint64_t account, int fill) {
    const ash_ledger ledger = ash_journal_ledger(journal);
    ash_bytes bytes = {0};
    ash_error err;

    assert_ok(ledger.load(ledger.user, account, ash_bytes_sink(&bytes), &err));
    assert_true(bytes.size > 0);
    assert_int_equal(bytes.data[bytes.size - 1], fill);
    ash_bytes_release(&bytes);
}

static void a_journal_in_use_is_refused_under_any_name_for_as_long_as_it_is_open(void **state) {
    ash_error err;
    (void)state;
    remove(PATH);
    ash_journal *journal = open_journal(PATH, NULL);
    assert_int_equal(link(PATH, "hard") | symlink(PATH, "soft"), 0);

    for (int round = 0; round < 12; round++) {
        assert_ok(store_filled(journal, 1, round, 40000, &err));
        assert_null(open_journal(round % 2 ? "hard" : "soft", &err));
        assert_contains(err.message, ": in use");
    }

    ash_journal_close(journal);
    journal = open_journal("hard", NULL);
    assert_holds(journal, 1, 11);
    ash_journal_close(journal);
}

/* Which is all that a mount point, or a folder that cannot be written, asks. */
static void compacting_keeps_the_same_file_and_makes_no_other(void **state) {
    struct stat about;
    ash_error err;
    (void)state;
    assert_int_equal(mkdir("shut", 0777), 0);
    ash_journal *journal = open_journal("shut/ledger", NULL);
    assert_int_equal(link("shut/ledger", "mounted"), 0);
    assert_int_equal(utime("shut", &(struct utimbuf){0}), 0);

    for (int round = 0; round < 40; round++) {
        assert_ok(store_filled(journal, 1, round, 10000, &err));
    }
    ash_journal_close(journal);

    /* Making or renaming any file there would have set the folder's time. */
    assert_int_equal(stat("shut", &about), 0);
    assert_int_equal(about.st_mtime, 0);
    assert_int_equal(stat("mounted", &about), 0);
    assert_true(about.st_size < 100000);
    journal = open_journal("mounted", NULL);
    assert_holds(journal, 1, 39);
    ash_journal_close(journal);
}

static void a_file_changed_from_outside_acknowledges_nothing_more(void **state) {
    ash_bytes backup = journal_after(1);
    ash_journal *journal = open_journal(PATH, NULL);
    ash_error err;
    (void)state;
    assert_ok(store_filled(journal, 2, 1, 10, &err));

    write_journal(backup.data, backup.size);
    assert_int_equal(store_filled(journal, 2, 2, 10, &err), ASH_IO);
    assert_contains(err.message, "something else has written to it");
    ash_journal_close(journal);

    remove(PATH);
    journal = open_journal(PATH, NULL);
    assert_int_equal(ash_file_replace(PATH, backup.data, backup.size, NULL), ASH_IO);
    assert_ok(store_filled(journal, 2, 3, 10, &err));

    /* The open file keeps a name and its size, but the path now leads to a copy. */
    assert_int_equal(rename(PATH, "moved"), 0);
    write_journal(backup.data, backup.size);
    assert_int_equal(store_filled(journal, 2, 4, 10, &err), ASH_IO);
    assert_contains(err.message, "removed or replaced");

    ash_journal_close(journal);
    ash_bytes_release(&backup);
}

/* Leaves two small accounts, in a journal that its next store will compact. */
static ash_bytes journal_due_for_compacting(void) {
    ash_error err;
    remove(PATH);
    ash_journal *journal = open_journal(PATH, NULL);

    assert_ok(store_filled(journal, 1, 'x', 100000, &err));
    assert_ok(store_filled(journal, 2, 'b', 20, &err));
    assert_ok(store_filled(journal, 1, 'a', 20, &err));
    ash_journal_close(journal);
    return read_journal();
}

static void assert_compacting_recovers(void) {
    ash_error err;
    ash_journal *journal = open_journal(PATH, NULL);
    assert_non_null(journal);
    assert_ok(store_filled(journal, 3, 'c', 20, &err));
    ash_journal_close(journal);

    journal = open_journal(PATH, NULL);
    for (int account = 1; account <= 3; account++) {
        assert_holds(journal, (uint64_t)account, 'a' + account - 1);
    }
    ash_journal_close(journal);
}

/* Adds the spare that compacting would. It is taken from a child that is killed one byte short of
 * it, and that last byte is the spare's mark. */
static void put_spare(ash_bytes *file, const ash_bytes *compacted) {
    enum { HEAD = 16, OFFSET = 8, CHECKSUM = 8 };
    const size_t start = file->size;
    const uint64_t offset = start;

    write_journal(file->data, start);
    die_at(start + HEAD + compacted->size + OFFSET + CHECKSUM, any_grant);
    ash_bytes_release(file);
    *file = read_journal();
    assert_true(ash_bytes_sink(file).put(file, "\xa5", 1));

    assert_memory_equal(file->data + start + HEAD, compacted->data, compacted->size);
    assert_memory_equal(file->data + start + HEAD + compacted->size, &offset, OFFSET);
}

static void every_account_survives_a_crash_at_any_byte_of_compacting(void **state) {
    ash_bytes file = journal_due_for_compacting();
    const size_t before = file.size;
    ash_error err;
    (void)state;

    ash_journal *journal = open_journal(PATH, NULL);
    assert_ok(store_filled(journal, 3, 0, 0, &err));
    ash_journal_close(journal);
    ash_bytes compacted = read_journal();
    compacted.size -= 25; /* That store's own empty record. */
    put_spare(&file, &compacted);

    for (size_t size = before; size < file.size; size++) {
        write_journal(file.data, before);
        die_at(size, any_grant);

        ash_bytes torn = read_journal();
        assert_int_equal(torn.size, size);
        assert_memory_equal(torn.data, file.data, size);
        ash_bytes_release(&torn);
        assert_compacting_recovers();
    }

    for (size_t written = 0; written <= compacted.size; written++) {
        memcpy(file.data, compacted.data, written);
        write_journal(file.data, file.size);
        assert_compacting_recovers();
    }
    ash_bytes_release(&file);
    ash_bytes_release(&compacted);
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

static void a_file_removed_after_a_failed_write_acknowledges_nothing_more(void **state) {
    ash_bytes file = journal_after(0);
    const opened self = open_forge();
    (void)state;

    signal(SIGXFSZ, SIG_IGN);
    limit_file_size(file.size + 5);
    const ash_status status = buy_wheel(self.forge, 1);
    limit_file_size(RLIM_INFINITY);
    assert_int_equal(status, ASH_IO);

    assert_int_equal(remove(PATH), 0);
    assert_int_equal(buy_wheel(self.forge, 1), ASH_IO);

    close_forge(self);
    ash_bytes_release(&file);
}

static void note_wheels(void *user, uint64_t account, const ash_inventory *inventory) {
    uint64_t *digits = user;
    *digits = *digits * 100 + account * 10 + ash_inventory_count(inventory, "wheel");
}

static ash_status read_accounts(ash_allocator allocator, void *user) {
    const ash_bytes *file = user;
    uint64_t digits = 0;
    const ash_source source = {file->data, file->size, .allocator = allocator};
    const ash_status status = ash_journal_read(&source, note_wheels, &digits, NULL);

    assert_true(status != ASH_OK || digits == 1275);
    return status;
}

static void a_journal_that_is_in_use_can_be_read_from_its_bytes(void **state) {
    (void)state;
    ash_bytes file = journal_after(1);
    const opened self = open_forge();
    assert_ok(ash_forge_grant(self.forge, 7, "wheel", 5, NULL));
    assert_ok(buy_wheel(self.forge, 2));
    ash_bytes_release(&file);
    file = read_journal();

    fail_each_allocation(read_accounts, &file);

    uint64_t digits = 0;
    const ash_source cut = {.data = file.data, .size = file.size - 1};
    assert_ok(ash_journal_read(&cut, note_wheels, &digits, NULL));
    assert_int_equal(digits, 1175);

    file.data[40] ^= 1;
    assert_int_equal(ash_journal_read(&cut, note_wheels, &digits, NULL), ASH_BAD_DATA);
    close_forge(self);
    ash_bytes_release(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_acknowledged_order_survives_a_kill_at_any_byte_of_the_next),
        cmocka_unit_test(a_tail_of_zeros_is_a_write_that_never_finished),
        cmocka_unit_test(a_flipped_bit_anywhere_is_refused_and_the_file_left_alone),
        cmocka_unit_test(a_full_disk_fails_the_order_and_the_next_one_mends_the_file),
        cmocka_unit_test(old_records_are_dropped_and_every_account_is_kept),
        cmocka_unit_test(a_journal_in_use_is_refused_under_any_name_for_as_long_as_it_is_open),
        cmocka_unit_test(compacting_keeps_the_same_file_and_makes_no_other),
        cmocka_unit_test(a_file_changed_from_outside_acknowledges_nothing_more),
        cmocka_unit_test(every_account_survives_a_crash_at_any_byte_of_compacting),
        cmocka_unit_test(any_allocation_may_fail_and_no_order_is_lost),
        cmocka_unit_test(a_file_removed_after_a_failed_write_acknowledges_nothing_more),
        cmocka_unit_test(a_journal_that_is_in_use_can_be_read_from_its_bytes),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
