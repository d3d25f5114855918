/* test_xml.c: the XML reader. */
#include "sim/formats/xml.h"
#include "test/sim/formats/samples.h"
#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char document[] =
    "<?xml version='1.0'?>\n<!DOCTYPE root [<!ENTITY big 'x'>]>\n"
    "<root a=\"1\" b = '&lt;&#65;&#xe9;&big;&#0;&#9z;'>\n"
    "  <!-- <gone/> --> <If test=\"x<2 && y>3\"/>\n"
    "  <ns:b> one &amp; two <c/> three </ns:b ><d><![CDATA[<&amp;>]]></d>\n"
    "</root>\n<!-- end -->";

static ash_error refusal(const char *text) {
    const ash_source source = text_source(text);
    ash_error err = {0};
    assert_null(ash_xml_read(&source, &err));
    return err;
}

static void elements_keep_their_order_text_and_places(void **state) {
    const ash_source source = text_source(document);
    ash_xml *root = ash_xml_read(&source, NULL);
    (void)state;

    assert_string_equal(root->name, "root");
    assert_string_equal(root->text, "");
    assert_int_equal(root->child_count, 3);
    assert_memory_equal(&root->children[0].place, (&(ash_place){4, 20}), sizeof(ash_place));
    assert_memory_equal(&root->attributes[1].place, (&(ash_place){3, 13}), sizeof(ash_place));
    assert_string_equal(root->children[1].name, "ns:b");
    assert_string_equal(root->children[1].text, "one & two");
    assert_string_equal(root->children[1].children[0].name, "c");
    assert_string_equal(root->children[2].text, "<&amp;>");
    ash_xml_destroy(root);
}

static void attributes_take_bare_operators_and_define_no_entities(void **state) {
    const ash_source source = text_source(document);
    ash_xml *root = ash_xml_read(&source, NULL);
    (void)state;

    assert_string_equal(ash_xml_get(root, "b"), "<A\xc3\xa9&big;&#0;&#9z;");
    assert_string_equal(ash_xml_get(&root->children[0], "test"), "x<2 && y>3");
    assert_null(ash_xml_get(root, "test"));
    ash_xml_destroy(root);
}

static void a_malformed_file_gives_its_place_and_cause(void **state) {
    static const char *const cases[][2] = {
        {"  ", "expected an XML element"},
        {"<a>\n<b>\n</a>", "in:3:1: found </a>, but <b> from line 2 is still open"},
        {"<a>\n <b></b>", "in:1:1: the file ends before this <a> is closed"},
        {"<a x=1/>", "in:1:6: expected a value in quotes"},
        {"<a x/>", "expected '='"},
        {"<a x='1/>", "in:1:6: this value is never closed"},
        {"<a x='1' x='2'/>", "in:1:10: the attribute \"x\" is given twice"},
        {"<a><!-- </a>", "in:1:4: this comment is never closed"},
        {"<a><1/></a>", "expected the name of an element"},
        {"<a/ >", "expected '>' or '/>'"},
        {"<a></a x>", "expected '>'"},
        {"<a/><b/>", "expected nothing after the root element"},
    };
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(refusal(cases[i][0]).message, cases[i][1]);
    }
}

static void a_file_cut_inside_its_root_is_an_error(void **state) {
    const size_t end = (size_t)(strstr(document, "</root>") - document) + strlen("</root>");
    (void)state;

    for (size_t size = 0; size < end; size++) {
        assert_null(ash_xml_read(&(ash_source){.data = document, .size = size}, NULL));
    }
}

static void depth_attributes_and_size_stop_at_their_limits(void **state) {
    char *deep = repeated("", "<a>", ASH_MAX_XML_DEPTH + 1, "");
    char *large = repeated("<a>", "<b/>", ASH_MAX_XML_NODES, "</a>");
    char wide[4000] = "<a";
    (void)state;

    for (int i = 0; i <= ASH_MAX_XML_ATTRIBUTES; i++) {
        (void)snprintf(wide + strlen(wide), sizeof wide - strlen(wide), " p%d=''", i);
    }

    assert_int_equal(refusal(deep).status, ASH_LIMIT);
    assert_int_equal(refusal(large).status, ASH_LIMIT);
    assert_int_equal(refusal(wide).status, ASH_LIMIT);
    free(deep);
    free(large);
}

static ash_status read_with(ash_allocator allocator, void *user) {
    ash_source source = text_source(document);
    ash_error err = {0};
    (void)user;

    source.allocator = allocator;
    ash_xml_destroy(ash_xml_read(&source, &err));
    return err.status;
}

static void running_out_of_memory_is_an_error_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(read_with, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_keep_their_order_text_and_places),
        cmocka_unit_test(attributes_take_bare_operators_and_define_no_entities),
        cmocka_unit_test(a_malformed_file_gives_its_place_and_cause),
        cmocka_unit_test(a_file_cut_inside_its_root_is_an_error),
        cmocka_unit_test(depth_attributes_and_size_stop_at_their_limits),
        cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
