/* test_path_lengths.c: `ashlar path` against the published lengths of the real maps. */
#define _POSIX_C_SOURCE 200809L

#include "test/support/test.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The length is the last word of each line but the first. This does not use the product's reader.
 */
static void check_scenario(const char *path) {
    assert_int_equal(setenv("SCENARIO", path, 1), 0);
    FILE *published = fopen(path, "r");
    FILE *printed = popen("\"$ASHLAR\" path \"${SCENARIO%.scen}\" \"$SCENARIO\"", "r");
    char line[1024];
    char answer[64];
    assert_non_null(published);
    assert_non_null(printed);
    assert_non_null(fgets(line, sizeof line, published));

    while (fgets(line, sizeof line, published)) {
        const char *last = NULL;
        for (const char *word = strtok(line, " \t\r\n"); word; word = strtok(NULL, " \t\r\n")) {
            last = word;
        }
        if (last) {
            assert_non_null(fgets(answer, sizeof answer, printed));
            assert_true(fabs(strtod(answer, NULL) - strtod(last, NULL)) <= 0.01);
        }
    }

    assert_null(fgets(answer, sizeof answer, printed));
    assert_int_equal(pclose(printed), 0);
    fclose(published);
}

static void every_length_matches_the_published_one(void **state) {
    (void)state;
    char pattern[4096];
    glob_t found;
    assert_non_null(getenv("ASHLAR_DATA"));
    snprintf(pattern, sizeof pattern, "%s/maps/*.map.scen", getenv("ASHLAR_DATA"));
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);

    for (size_t i = 0; i < found.gl_pathc; i++) {
        check_scenario(found.gl_pathv[i]);
    }
    globfree(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_matches_the_published_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
