/* fuzz_xml.c: any bytes as XML. */
#include "sim/formats/xml.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void visit(const ash_xml *element) {
    if (!element->name[0] || !element->text) {
        abort();
    }

    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const ash_xml_attribute *attribute = &element->attributes[i];
        if (ash_xml_get(element, attribute->name) != attribute->value) {
            abort();
        }
    }
    for (uint32_t i = 0; i < element->child_count; i++) {
        visit(&element->children[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ash_error err;
    ash_xml *root = ash_xml_read(&(ash_source){.data = data, .size = size}, &err);
    if (root) {
        visit(root);
    }
    ash_xml_destroy(root);
    return 0;
}
