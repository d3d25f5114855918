/* xml.h: XML as a tree of elements that know their line and column.
 *
 *     ash_xml *root = ash_xml_read(&source, &err);
 *     for (uint32_t i = 0; root && i < root->child_count; i++) {
 *         const ash_xml *child = &root->children[i];
 *         printf("%s %s\n", child->name, ash_xml_get(child, "ID") ? "has an ID" : "has none");
 *     }
 *     ash_xml_destroy(root);
 *
 * It is as lenient as the readers that editors use: an attribute may hold a bare "&", "<" or ">",
 * and an unknown entity stays as it was written. Comments, processing instructions and a DOCTYPE
 * are skipped, so no entity is ever defined or fetched. A namespace prefix is part of the name.
 */
#ifndef ASH_XML_H
#define ASH_XML_H

#include "source.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ASH_MAX_XML_DEPTH = 500,      /* Elements, one inside another. */
    ASH_MAX_XML_ATTRIBUTES = 256, /* Of one element. */
    ASH_MAX_XML_NODES = 1 << 21   /* Elements and attributes in one file. */
};

typedef struct ash_xml_attribute {
    const char *name;  /* Unique in its element. */
    const char *value; /* UTF-8, with entities decoded and white space kept. */
    ash_place place;   /* Of the name. */
    ash_place value_place;
} ash_xml_attribute;

/* One element. Everything that it points to is valid until the root is destroyed. */
typedef struct ash_xml {
    const char *name;
    const char *text; /* Its first run of text or CDATA that is not blank, trimmed; or "". */
    const ash_xml_attribute *attributes; /* In file order, like the children. */
    const struct ash_xml *children;
    uint32_t attribute_count;
    uint32_t child_count;
    ash_place place;
} ash_xml;

/* Parses a document and returns its root element, or NULL on failure. */
ash_xml *ash_xml_read(const ash_source *source, ash_error *err);

/* Frees a whole document. Pass the root that ash_xml_read returned, or NULL. */
void ash_xml_destroy(ash_xml *root);

/* Returns the value of the element's attribute of that name, or NULL if it has none. */
const char *ash_xml_get(const ash_xml *element, const char *name);

#ifdef __cplusplus
}
#endif

#endif
