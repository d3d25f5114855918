/* xml.c: writes XML: the palette of a world's node types, and trees that are built in C. Those are
 * then loaded as any file is, so both kinds get the same checks and the same messages. */
#include "sim/ai/tree/run.h"

/* Line ends and tabs are escaped too, because a reader turns them into spaces in an attribute. */
static void put_text(ash_bytes *xml, const char *text) {
    for (; *text != '\0'; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (strchr("<>&\"\t\n\r", byte)) {
            ash__put_format(xml, "&#%u;", (unsigned)byte);
        } else {
            ash__put_u8(xml, byte < ' ' ? '?' : byte);
        }
    }
}

/* Writes ` name="value"`, or nothing when the value is NULL. */
static void put_attribute(ash_bytes *xml, const char *name, const char *value) {
    if (value) {
        ash__put_format(xml, " %s=\"", name);
        put_text(xml, value);
        ash__put_u8(xml, '"');
    }
}

/* ---- The palette ---- */

static void put_port(ash_bytes *xml, const ash_tree_port *port) {
    static const char tags[][12] = {"input_port", "output_port", "inout_port"};
    static const char types[][12] = {"", "bool", "int", "double", "std::string", "entity", "point"};

    ash__put_format(xml, "      <%s", tags[port->direction]);
    put_attribute(xml, "name", port->name);
    put_attribute(xml, "type", port->type == ASH_TREE_ANY ? NULL : types[port->type]);
    put_attribute(xml, "default", port->initial);
    ash__put_u8(xml, '>');
    put_text(xml, port->doc ? port->doc : "");
    ash__put_format(xml, "</%s>\n", tags[port->direction]);
}

static void put_type(ash_bytes *xml, const ash_tree_type *type) {
    const char *tag = ash__tree_host_impls[type->kind].name;
    ash__put_format(xml, "    <%s", tag);
    put_attribute(xml, "ID", type->name);
    ash__put_format(xml, ">\n");

    for (uint32_t i = 0; i < ASH_MAX_TREE_PORTS && type->ports[i].name; i++) {
        put_port(xml, &type->ports[i]);
    }
    if (type->doc) {
        ash__put_format(xml, "      <MetadataFields><Metadata");
        put_attribute(xml, "description", type->doc);
        ash__put_format(xml, "/></MetadataFields>\n");
    }
    ash__put_format(xml, "    </%s>\n", tag);
}

ash_status ash_tree_types_xml(const ash_world *world, ash_sink sink, ash_error *err) {
    ash_bytes xml = {.allocator = ash_world_settings(world)->allocator};
    ash__put_format(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                          "<root BTCPP_format=\"4\">\n  <TreeNodesModel>\n");
    for (uint32_t i = 0; ash_tree_type_at(world, i); i++) {
        put_type(&xml, ash_tree_type_at(world, i));
    }
    ash__put_format(&xml, "  </TreeNodesModel>\n</root>\n");

    const ash_status status = ash__drain(&xml, sink, err);
    ash_bytes_release(&xml);
    return status;
}

/* ---- Trees built in C. Each line of the outline is one line of the XML. ---- */

typedef struct builder {
    ash_bytes xml;
    const char *open[ASH_MAX_TREE_DEPTH + 1]; /* The tags that have not been closed. */
    uint32_t depth;
} builder;

static void close_down_to(builder *out, uint32_t depth) {
    while (out->depth > depth) {
        ash__put_format(&out->xml, "</%s>", out->open[--out->depth]);
    }
}

/* Returns what is wrong with the line, or NULL. */
static const char *put_line(builder *out, const ash_tree_line *line) {
    if (line->depth > out->depth || line->depth > ASH_MAX_TREE_DEPTH) {
        return "the depth must start at 0, rise by one at a time, and stay within the limit";
    }
    if (!ash__tree_is_name(line->type)) {
        return "the type is missing, or is not a name";
    }

    close_down_to(out, line->depth);
    out->open[out->depth++] = line->type;
    ash__put_format(&out->xml, "<%s", line->type);

    for (size_t i = 0; i < ASH_COUNT_OF(line->attributes) && line->attributes[i].name; i++) {
        const ash_tree_attribute *attribute = &line->attributes[i];
        if (!ash__tree_is_name(attribute->name) || !attribute->value) {
            return "an attribute needs a name and a value";
        }
        put_attribute(&out->xml, attribute->name, attribute->value);
    }
    ash__put_format(&out->xml, ">\n");
    return NULL;
}

static ash_status put_outline(builder *out, const ash_tree_outline *outline, const char *name,
                              ash_error *err) {
    if (outline->count == 0 || !outline->lines[0].type) {
        return ash_fail(err, ASH_INVALID, "%s: the outline has no first node", name);
    }

    const ash_tree_line *first = &outline->lines[0];

    /* An outline with no BehaviorTree line is wrapped in one. The wrapper shares the first line of
     * the XML, so that a message gives the right line of the outline. */
    const bool bare = strcmp(first->type, "BehaviorTree") != 0;
    const ash_tree_attribute *id = ash_find_named(
        first->attributes, ASH_COUNT_OF(first->attributes), sizeof *id, "ID", "attribute", NULL);

    ash__put_format(&out->xml, "<root BTCPP_format=\"4\"");
    put_attribute(&out->xml, "main_tree_to_execute", bare || !id ? NULL : id->value);
    ash__put_format(&out->xml, "%s", bare ? "><BehaviorTree>" : ">");

    for (uint32_t i = 0; i < outline->count; i++) {
        const ash_tree_line *line = &outline->lines[i];
        const char *fault = put_line(out, line);
        if (!fault && !bare && line->depth == 0 && strcmp(line->type, "BehaviorTree") != 0) {
            fault = "only a BehaviorTree may stand at depth 0 here";
        }
        if (fault) {
            return ash_fail(err, ASH_INVALID, "%s:%lu: %s", name, (unsigned long)i + 1, fault);
        }
    }

    close_down_to(out, 0);
    ash__put_format(&out->xml, "%s</root>", bare ? "</BehaviorTree>" : "");
    return out->xml.failed ? ash_no_memory(err) : ASH_OK;
}

ash_asset ash_tree_build(ash_world *world, const ash_tree_outline *outline, ash_error *err) {
    const char *name = outline->name ? outline->name : "outline";
    builder out = {.xml.allocator = ash_world_settings(world)->allocator};
    ash_asset tree = {0};

    if (put_outline(&out, outline, name, err) == ASH_OK) {
        const ash_tree_file file = {
            .source = {out.xml.data, out.xml.size, name, out.xml.allocator}};
        tree = ash_tree_load(world, &file, err);
    }
    ash_bytes_release(&out.xml);
    return tree;
}
