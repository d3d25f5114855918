/* test_file.c: reading, replacing and appending, and what happens when the disk says no. */
#define _XOPEN_SOURCE 700

#include "sim/base/file.h"
#include "test/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int enter_scratch(void **state) {
    const char *scratch = getenv("SCRATCH");
    (void)state;
    return scratch ? chdir(scratch) : -1;
}

static void assert_file_holds(const char *path, const char *text) {
    ash_bytes bytes = {0};
    assert_ok(ash_file_read(path, 0, &bytes, NULL));
    assert_int_equal(bytes.size, strlen(text));
    assert_memory_equal(bytes.data, text, bytes.size);
    ash_bytes_release(&bytes);
}

/* Makes writes past that size fail, as on a full disk. Returns the limit that it replaced. */
static rlim_t limit_file_size(rlim_t size) {
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);

    const rlim_t before = limit.rlim_cur;
    limit.rlim_cur = size;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    return before;
}

static void what_is_written_reads_back(void **state) {
    (void)state;

    assert_ok(ash_file_replace("./caf\xc3\xa9", "first\r\n", 7, NULL));
    assert_file_holds("caf\xc3\xa9", "first\r\n");
    assert_ok(ash_file_replace("caf\xc3\xa9", NULL, 0, NULL));
    assert_file_holds("caf\xc3\xa9", "");
}

static void a_failed_read_names_the_path_and_keeps_the_bytes(void **state) {
    ash_bytes bytes = {0};
    ash_error err;
    (void)state;

    assert_ok(ash_file_replace("five", "12345", 5, NULL));
    assert_ok(ash_file_read("five", 5, &bytes, NULL));

    assert_int_equal(ash_file_read("five", 4, &bytes, &err), ASH_LIMIT);
    assert_contains(err.message, "five: the file is over the limit of 4 bytes");
    assert_int_equal(ash_file_read("absent", 0, &bytes, &err), ASH_NOT_FOUND);
    assert_contains(err.message, "absent: cannot open");
    assert_int_equal(ash_file_read(".", 0, &bytes, &err), ASH_IO);
    assert_int_equal(ash_file_read("", 0, &bytes, &err), ASH_INVALID);
    assert_int_equal(bytes.size, 5);
    ash_bytes_release(&bytes);
}

static void a_pipe_is_written_through_and_read_up_to_the_limit(void **state) {
    ash_bytes bytes = {0};
    char paths[2][32];
    int ends[2];
    (void)state;

    assert_int_equal(pipe(ends), 0);
    snprintf(paths[0], sizeof paths[0], "/dev/fd/%d", ends[0]);
    snprintf(paths[1], sizeof paths[1], "/dev/fd/%d", ends[1]);

    assert_ok(ash_file_replace(paths[1], "12345", 5, NULL));
    assert_int_equal(ash_file_read(paths[0], 4, &bytes, NULL), ASH_LIMIT);

    close(ends[0]);
    close(ends[1]);
    ash_bytes_release(&bytes);
}

static void a_path_over_the_limit_is_refused(void **state) {
    char path[ASH_MAX_FILE_PATH + 2] = {0};
    (void)state;

    memset(path, 'a', sizeof path - 1);
    assert_int_equal(ash_file_replace(path, "x", 1, NULL), ASH_LIMIT);
}

static void a_failed_replace_leaves_the_old_file_and_no_other(void **state) {
    ash_error err;
    (void)state;
    assert_ok(ash_file_replace("kept", "old", 3, NULL));

    const rlim_t before = limit_file_size(4);
    const ash_status status = ash_file_replace("kept", "much longer", 11, &err);
    limit_file_size(before);

    assert_int_equal(status, ASH_IO);
    assert_contains(err.message, "kept: cannot write");
    assert_file_holds("kept", "old");
    assert_int_not_equal(access("kept.0.tmp", F_OK), 0);
    assert_int_equal(ash_file_replace("absent/file", "x", 1, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_file_replace(".", "x", 1, NULL), ASH_IO);
}

static void replacing_keeps_links_permissions_and_a_crashs_leftovers(void **state) {
    struct stat about;
    (void)state;
    assert_ok(ash_file_replace("private", "old", 3, NULL));
    assert_ok(ash_file_replace("private.0.tmp", "left", 4, NULL));
    assert_int_equal(chmod("private", 0600), 0);
    assert_int_equal(symlink("private", "link"), 0);

    assert_ok(ash_file_replace("link", "new", 3, NULL));

    assert_file_holds("private", "new");
    assert_file_holds("private.0.tmp", "left");
    assert_int_equal(stat("private", &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
}

static void a_link_to_no_file_yet_stays_a_link(void **state) {
    struct stat about;
    (void)state;
    assert_int_equal(mkdir("slots", 0777), 0);
    assert_int_equal(symlink("slots/newest", "latest"), 0);
    assert_int_equal(symlink("7.save", "slots/newest"), 0);
    assert_int_equal(symlink("nowhere/file", "astray"), 0);
    assert_int_equal(symlink("loop", "loop"), 0);

    assert_ok(ash_file_check_writable("latest", NULL));
    assert_ok(ash_file_replace("latest", "new", 3, NULL));
    assert_int_equal(ash_file_check_writable("astray", NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_file_replace("astray", "new", 3, NULL), ASH_NOT_FOUND);
    assert_int_equal(ash_file_replace("loop", "new", 3, NULL), ASH_IO);

    assert_file_holds("slots/7.save", "new");
    assert_int_equal(lstat("latest", &about), 0);
    assert_true(S_ISLNK(about.st_mode));
}

static void a_name_of_any_length_that_the_disk_takes_is_replaced(void **state) {
    char name[256] = "";
    (void)state;

    for (size_t length = 1; length < sizeof name; length++) {
        name[length - 1] = 'n';
        if (length > 190) {
            assert_ok(ash_file_check_writable(name, NULL));
            assert_ok(ash_file_replace(name, "new", 3, NULL));
            assert_file_holds(name, "new");
        }
    }
}

static void what_is_behind_a_descriptor_is_added_to(void **state) {
    const int log = open("shell.log", O_WRONLY | O_CREAT, 0666);
    const int reading = open("shell.log", O_RDONLY);
    char path[32];
    (void)state;

    snprintf(path, sizeof path, "/dev/fd/%d", log);
    assert_int_equal(symlink(path, "stdout"), 0);
    assert_int_equal(write(log, "1", 1), 1);

    assert_ok(ash_file_check_writable(path, NULL));
    assert_ok(ash_file_replace("stdout", "2", 1, NULL));
    ash_file *file = ash_file_open(&(ash_file_desc){.path = path, .truncate = true}, NULL);
    assert_true(ash_file_sink(file).put(file, "3", 1));
    assert_ok(ash_file_close(file, NULL));
    assert_int_equal(write(log, "4", 1), 1);

    snprintf(path, sizeof path, "/dev/fd/%d", reading);
    assert_int_equal(ash_file_check_writable(path, NULL), ASH_IO);
    assert_file_holds("shell.log", "1234");
    close(log);
    close(reading);
}

enum { OWNER = 4001, COLLEAGUE = 4002 };

static void assert_owned_and_holds(const char *path, mode_t mode, const char *text) {
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    assert_int_equal(about.st_uid, OWNER);
    assert_int_equal(about.st_gid, OWNER);
    assert_int_equal(about.st_mode & 07777, mode);
    assert_file_holds(path, text);
}

static void the_owner_stays_whoever_replaces_the_file(void **state) {
    (void)state;
    assert_int_equal(mkdir("team", 0777) | chmod("team", 0777), 0);
    assert_ok(ash_file_replace("team/save", "old", 3, NULL));
    if (chown("team/save", OWNER, OWNER) != 0) {
        skip(); /* Only root can give a file away. */
    }

    assert_int_equal(chmod("team/save", 02666), 0);
    assert_ok(ash_file_replace("team/save", "root's", 6, NULL));
    assert_owned_and_holds("team/save", 02666, "root's");

    assert_int_equal(chmod("team/save", 0666), 0);
    const pid_t child = fork();
    if (child == 0) {
        _exit(chdir("team") || setuid(COLLEAGUE) || ash_file_replace("save", "new", 3, NULL));
    }

    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_owned_and_holds("team/save", 0666, "new");
    assert_int_not_equal(access("team/save.0.tmp", F_OK), 0);
}

static void an_exclusive_file_has_one_writer_under_any_name(void **state) {
    ash_file *first = ash_file_open(&(ash_file_desc){.path = "held", .exclusive = true}, NULL);
    const ash_file_desc again = {.path = "alias", .truncate = true, .exclusive = true};
    ash_error err;
    (void)state;
    assert_true(ash_file_sink(first).put(first, "kept", 4));
    assert_int_equal(link("held", "alias"), 0);

    assert_null(ash_file_open(&again, &err));
    assert_contains(err.message, "alias: in use");
    assert_null(ash_file_open(&(ash_file_desc){.path = "held", .truncate = true}, NULL));
    assert_int_equal(ash_file_check_writable("alias", NULL), ASH_IO);
    assert_int_equal(ash_file_replace("held", "lost", 4, &err), ASH_IO);
    assert_contains(err.message, "held: in use");
    assert_file_holds("held", "kept");

    assert_ok(ash_file_close(first, NULL));
    assert_ok(ash_file_close(ash_file_open(&again, NULL), NULL));
    assert_file_holds("held", "");
}

static void append_text(const ash_file_desc *desc, const char *text, const char *expected) {
    ash_file *file = ash_file_open(desc, NULL);
    const ash_sink sink = ash_file_sink(file);

    assert_true(sink.put(sink.user, text, strlen(text)));
    assert_file_holds(desc->path, expected);
    assert_ok(ash_file_close(file, NULL));
}

static void each_put_is_in_the_file_before_it_is_closed(void **state) {
    (void)state;

    append_text(&(ash_file_desc){.path = "log"}, "ab", "ab");
    append_text(&(ash_file_desc){.path = "log", .sync = true}, "cd", "abcd");
    append_text(&(ash_file_desc){.path = "log", .truncate = true}, "e", "e");
    assert_null(ash_file_open(&(ash_file_desc){.path = "absent/log"}, NULL));
    assert_null(ash_file_open(NULL, NULL));
    assert_ok(ash_file_close(NULL, NULL));
}

static void after_a_failed_put_nothing_more_is_written(void **state) {
    ash_file *file = ash_file_open(&(ash_file_desc){.path = "cut"}, NULL);
    const ash_sink sink = ash_file_sink(file);
    ash_error err;
    (void)state;

    const rlim_t before = limit_file_size(4);
    const bool written = sink.put(sink.user, "123456", 6);
    limit_file_size(before);

    assert_false(written);
    assert_false(sink.put(sink.user, "7", 1));
    assert_int_equal(ash_file_close(file, &err), ASH_IO);
    assert_contains(err.message, "cut: cannot write");
    assert_file_holds("cut", "1234");
}

static ash_status open_and_read(ash_allocator allocator, void *user) {
    ash_bytes bytes = {.allocator = allocator};
    ash_error err;
    (void)user;

    ash_file *file = ash_file_open(&(ash_file_desc){.path = "any", .allocator = allocator}, &err);
    const ash_status status = file ? ash_file_read("any", 0, &bytes, NULL) : err.status;

    ash_file_close(file, NULL);
    ash_bytes_release(&bytes);
    return status;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation(open_and_read, NULL);
}

static void the_reader_for_loaders_reads_the_disk(void **state) {
    ash_bytes bytes = {0};
    ash_error err;
    (void)state;
    assert_ok(ash_file_replace("named", "text", 4, NULL));

    assert_ok(ash_file_reader(NULL, "named", &bytes, &err));
    assert_int_equal(ash_file_reader(NULL, "never made", &bytes, &err), ASH_NOT_FOUND);

    assert_int_equal(bytes.size, 4);
    assert_memory_equal(bytes.data, "text", 4);
    ash_bytes_release(&bytes);
}

static void a_path_is_checked_without_changing_what_is_there(void **state) {
    const char *const path = "checked";
    ash_bytes bytes = {0};
    (void)state;

    assert_ok(ash_file_check_writable(path, NULL));
    assert_int_equal(ash_file_read(path, 0, &bytes, NULL), ASH_NOT_FOUND);

    assert_ok(ash_file_replace(path, "kept", 4, NULL));
    assert_ok(ash_file_check_writable(path, NULL));
    assert_ok(ash_file_read(path, 0, &bytes, NULL));
    assert_int_equal(bytes.size, 4);

    assert_ok(ash_file_check_writable("/dev/null", NULL));
    assert_int_equal(ash_file_check_writable(".", NULL), ASH_IO);
    assert_int_equal(ash_file_check_writable("absent/file", NULL), ASH_NOT_FOUND);
    assert_int_equal(remove(path), 0);
    ash_bytes_release(&bytes);
}

static void a_file_is_known_under_any_name_and_moves_aside(void **state) {
    char moved[ASH_FILE_PATH_SPACE];
    char start[2];
    (void)state;

    assert_ok(ash_file_replace("kept", "abc", 3, NULL));
    assert_true(ash_file_same("kept", "./kept"));
    assert_false(ash_file_same("absent", "kept"));
    assert_false(ash_file_is_stored("absent"));
    assert_int_equal(ash_file_peek("kept", start, sizeof start), 2);
    assert_memory_equal(start, "ab", 2);

    const int descriptor = open("kept", O_RDONLY);
    assert_true(ash_file_is_open_as("./kept", descriptor));
    close(descriptor);

    assert_ok(ash_file_move_aside("kept", "old", moved, NULL));
    assert_string_equal(moved, "kept.0.old");
    assert_file_holds(moved, "abc");
    assert_false(ash_file_is_stored("kept"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_is_checked_without_changing_what_is_there),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_file_is_known_under_any_name_and_moves_aside),
        cmocka_unit_test(a_failed_read_names_the_path_and_keeps_the_bytes),
        cmocka_unit_test(a_pipe_is_written_through_and_read_up_to_the_limit),
        cmocka_unit_test(a_path_over_the_limit_is_refused),
        cmocka_unit_test(a_failed_replace_leaves_the_old_file_and_no_other),
        cmocka_unit_test(replacing_keeps_links_permissions_and_a_crashs_leftovers),
        cmocka_unit_test(a_link_to_no_file_yet_stays_a_link),
        cmocka_unit_test(a_name_of_any_length_that_the_disk_takes_is_replaced),
        cmocka_unit_test(what_is_behind_a_descriptor_is_added_to),
        cmocka_unit_test(the_owner_stays_whoever_replaces_the_file),
        cmocka_unit_test(an_exclusive_file_has_one_writer_under_any_name),
        cmocka_unit_test(each_put_is_in_the_file_before_it_is_closed),
        cmocka_unit_test(after_a_failed_put_nothing_more_is_written),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(the_reader_for_loaders_reads_the_disk),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
