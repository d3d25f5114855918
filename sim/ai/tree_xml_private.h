/* tree_xml_private.h: writing XML, for outlines made in C and for Groot's palette. */
#ifndef ASH_TREE_XML_PRIVATE_H
#define ASH_TREE_XML_PRIVATE_H

#include "sim/ai/tree_private.h"

/* True for a name that can stand as a tag or an attribute. Accepts NULL. */
bool ash__tree_is_name(const char *name);

#endif
