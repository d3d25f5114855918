/* xml.c: parses XML, twice over with the same code. The first pass checks the text and counts, so
 * a bad file costs no memory; the second fills one block of exactly the right size:
 *
 *     root | the children of each element, in the order that they open | attributes | text */
#include "sim/formats/xml.h"

#include "sim/formats/formats_private.h"

typedef struct span {
    const char *start;
    size_t length;
} span;

typedef struct parser {
    ash__scanner in;
    const ash_allocator *allocator;

    ASH_LIST(uint32_t) child_counts; /* Of each element, in the order that they open. */
    uint32_t elements;
    uint32_t attributes;
    size_t text_size;
    span names[ASH_MAX_XML_ATTRIBUTES]; /* Of the attributes in the tag that is being read. */

    /* Null in the first pass. */
    ash_xml *next_element;
    ash_xml_attribute *all_attributes;
    char *text;
} parser;

static ash_status parse_element(parser *xml, ash_xml *element, uint32_t depth);

/* Places cost a walk over the text, so the first pass does without. */
static ash_place place_of(parser *xml, const char *at) {
    return xml->text ? ash__scanner_place(&xml->in, at) : (ash_place){0, 0};
}

static bool same_span(span first, span second) {
    return first.length == second.length && memcmp(first.start, second.start, first.length) == 0;
}

/* For a "%.*s" in a message. */
static int shown(span name) {
    return (int)ASH_MIN(name.length, 63);
}

static ash_status check_node_limit(parser *xml) {
    if (xml->elements + xml->attributes >= ASH_MAX_XML_NODES) {
        return ash__scanner_fail(&xml->in, ASH_LIMIT, xml->in.at,
                                 "a file holds at most %d elements and attributes",
                                 ASH_MAX_XML_NODES);
    }
    return ASH_OK;
}

/* ---- Names and text ---- */

/* Looser than the standard: any character outside ASCII counts as a letter. */
static bool starts_name(char letter) {
    const int lower = letter | 0x20;
    return (lower >= 'a' && lower <= 'z') || letter == '_' || letter == ':' ||
           (unsigned char)letter >= 0x80;
}

static ash_status parse_name(ash__scanner *in, const char *wanted, span *name) {
    if (!starts_name(*in->at)) {
        return ash__scanner_expected(in, wanted);
    }

    name->start = in->at;
    while (starts_name(*in->at) || ash__is_digit(*in->at) || *in->at == '-' || *in->at == '.') {
        in->at++;
    }
    name->length = (size_t)(in->at - name->start);
    return ASH_OK;
}

/* Returns the length of the "&#65;" or "&#x41;" at `at`, or 0. */
static size_t read_character_number(const char *at, uint32_t *code) {
    const size_t start = at[2] == 'x' ? 3 : 2;
    const size_t end = start + strspn(at + start, "0123456789abcdefABCDEF");
    uint64_t number;
    if (at[end] != ';' ||
        !ash__parse_digits(at + start, end - start, start == 3 ? 16 : 10, &number) || number == 0 ||
        number > 0x10ffff) {
        return 0;
    }

    *code = (uint32_t)number;
    return end + 1;
}

/* Returns the length of the entity at `at`, or 0 if this '&' starts none. */
static size_t read_entity(const char *at, uint32_t *code) {
    static const char names[][7] = {"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};
    static const char meanings[] = "<>&\"'";

    for (size_t i = 0; i < ASH_COUNT_OF(names); i++) {
        if (strncmp(at, names[i], strlen(names[i])) == 0) {
            *code = (uint32_t)meanings[i];
            return strlen(names[i]);
        }
    }
    return at[1] == '#' ? read_character_number(at, code) : 0;
}

/* No entity is shorter than what it stands for, so the raw length is room enough. */
static const char *keep(parser *xml, span raw, bool has_entities) {
    char *const kept = xml->text ? xml->text + xml->text_size : NULL;
    xml->text_size += raw.length + 1;
    if (!kept) {
        return "?"; /* Not empty, so that offer_text counts only an element's first run. */
    }

    char *out = kept;
    for (const char *at = raw.start; at < raw.start + raw.length;) {
        uint32_t code = 0;
        const size_t length = has_entities && *at == '&' ? read_entity(at, &code) : 0;
        if (length > 0) {
            out += ash__encode_utf8(code, out);
            at += length;
        } else {
            *out++ = *at++;
        }
    }
    return kept;
}

/* An element keeps only its first run of text that is not blank, trimmed. */
static void offer_text(parser *xml, ash_xml *element, span run, bool has_entities) {
    while (run.length > 0 && ash__is_space(run.start[0])) {
        run = (span){run.start + 1, run.length - 1};
    }
    while (run.length > 0 && ash__is_space(run.start[run.length - 1])) {
        run.length--;
    }

    if (run.length > 0 && element->text[0] == '\0') {
        element->text = keep(xml, run, has_entities);
    }
}

/* ---- What is skipped ---- */

/* The fault is placed at `opener`, since the end of the file says nothing about the mistake. */
static ash_status skip_past(ash__scanner *in, const char *opener, const char *closer,
                            const char *what) {
    while (!ash__scanner_accept(in, closer)) {
        if (*in->at == '\0') {
            return ash__scanner_fail(in, ASH_BAD_DATA, opener, "this %s is never closed by '%s'",
                                     what, closer);
        }
        in->at++;
    }
    return ASH_OK;
}

/* A DOCTYPE may hold further declarations, between square brackets. */
static ash_status skip_declaration(ash__scanner *in, const char *opener) {
    in->at += strcspn(in->at, "[>");
    if (*in->at == '[') {
        ASH_TRY(skip_past(in, opener, "]", "declaration"));
    }
    return skip_past(in, opener, ">", "declaration");
}

static bool at_markup(const ash__scanner *in) {
    return in->at[0] == '<' && (in->at[1] == '!' || in->at[1] == '?');
}

/* Steps over a comment, a declaration, or CDATA, which it offers to any `element`. */
static ash_status parse_markup(parser *xml, ash_xml *element) {
    ash__scanner *in = &xml->in;
    const char *opener = in->at;

    if (ash__scanner_accept(in, "<!--")) {
        return skip_past(in, opener, "-->", "comment");
    }
    if (ash__scanner_accept(in, "<?")) {
        return skip_past(in, opener, "?>", "declaration");
    }
    if (!element || !ash__scanner_accept(in, "<![CDATA[")) {
        return skip_declaration(in, opener);
    }

    const char *start = in->at;
    ASH_TRY(skip_past(in, opener, "]]>", "CDATA section"));
    offer_text(xml, element, (span){start, (size_t)(in->at - 3 - start)}, false);
    return ASH_OK;
}

static ash_status skip_outside_root(parser *xml) {
    for (ash__scanner_skip_spaces(&xml->in); at_markup(&xml->in);
         ash__scanner_skip_spaces(&xml->in)) {
        ASH_TRY(parse_markup(xml, NULL));
    }
    return ASH_OK;
}

/* ---- Elements ---- */

static ash_status parse_attribute_value(ash__scanner *in, span *value) {
    ash__scanner_skip_spaces(in);
    if (!ash__scanner_accept(in, "=")) {
        return ash__scanner_expected(in, "'=' after the attribute's name");
    }

    ash__scanner_skip_spaces(in);
    const char *quote = in->at;
    if (*quote != '"' && *quote != '\'') {
        return ash__scanner_expected(in, "a value in quotes");
    }

    in->at++;
    ASH_TRY(skip_past(in, quote, *quote == '"' ? "\"" : "'", "value"));
    *value = (span){quote + 1, (size_t)(in->at - quote - 2)};
    return ASH_OK;
}

static ash_status parse_attribute(parser *xml, ash_xml *element) {
    ash__scanner *in = &xml->in;
    span name;
    span value;

    ASH_TRY(check_node_limit(xml));
    ASH_TRY(parse_name(in, "an attribute, '>' or '/>'", &name));
    ASH_TRY(parse_attribute_value(in, &value));

    if (element->attribute_count == ASH_MAX_XML_ATTRIBUTES) {
        return ash__scanner_fail(in, ASH_LIMIT, name.start, "an element has at most %d attributes",
                                 ASH_MAX_XML_ATTRIBUTES);
    }

    /* The limit above is what keeps this quadratic search cheap. */
    for (uint32_t i = 0; !xml->text && i < element->attribute_count; i++) {
        if (same_span(xml->names[i], name)) {
            return ash__scanner_fail(in, ASH_BAD_DATA, name.start,
                                     "the attribute \"%.*s\" is given twice", shown(name),
                                     name.start);
        }
    }
    xml->names[element->attribute_count++] = name;

    ash_xml_attribute attribute;
    attribute.name = keep(xml, name, false);
    attribute.value = keep(xml, value, true);
    attribute.place = place_of(xml, name.start);
    attribute.value_place = place_of(xml, value.start);
    if (xml->all_attributes) {
        xml->all_attributes[xml->attributes] = attribute;
    }
    xml->attributes++;
    return ASH_OK;
}

static ash_status parse_end_tag(ash__scanner *in, span name) {
    const char *tag = in->at - 2;
    span found;
    ASH_TRY(parse_name(in, "the name of the element to close", &found));

    if (!same_span(found, name)) {
        const unsigned long line = ash__scanner_place(in, name.start).line;
        return ash__scanner_fail(in, ASH_BAD_DATA, tag,
                                 "found </%.*s>, but <%.*s> from line %lu is still open",
                                 shown(found), found.start, shown(name), name.start, line);
    }

    ash__scanner_skip_spaces(in);
    return ash__scanner_accept(in, ">") ? ASH_OK : ash__scanner_expected(in, "'>'");
}

/* Reads from after the start tag to after the end tag. `children` is NULL in the first pass. */
static ash_status parse_content(parser *xml, ash_xml *element, span name, ash_xml *children,
                                uint32_t depth) {
    for (ash__scanner *in = &xml->in;;) {
        const span run = {in->at, strcspn(in->at, "<")};
        offer_text(xml, element, run, true);
        in->at += run.length;

        if (*in->at == '\0') {
            return ash__scanner_fail(in, ASH_BAD_DATA, name.start - 1,
                                     "the file ends before this <%.*s> is closed", shown(name),
                                     name.start);
        }
        if (ash__scanner_accept(in, "</")) {
            return parse_end_tag(in, name);
        }

        if (at_markup(in)) {
            ASH_TRY(parse_markup(xml, element));
        } else {
            ash_xml unkept;
            ash_xml *child = children ? &children[element->child_count] : &unkept;
            ASH_TRY(parse_element(xml, child, depth + 1));
            element->child_count++;
        }
    }
}

/* An element's attributes are all read before its children's, so they lie together. */
static ash_status parse_start_tag(parser *xml, ash_xml *element, span *name) {
    ash__scanner *in = &xml->in;
    *element = (ash_xml){.text = "", .place = place_of(xml, in->at)};
    element->attributes = xml->all_attributes ? xml->all_attributes + xml->attributes : NULL;

    in->at++;
    ash__scanner_skip_spaces(in);
    ASH_TRY(parse_name(in, "the name of an element", name));
    element->name = keep(xml, *name, false);

    for (ash__scanner_skip_spaces(in); *in->at != '>' && *in->at != '/';
         ash__scanner_skip_spaces(in)) {
        ASH_TRY(parse_attribute(xml, element));
    }
    return ASH_OK;
}

/* The second pass reserves all the children now, so that they lie together before any of theirs.
 * The limit on depth bounds the C stack. */
static ash_status parse_element(parser *xml, ash_xml *element, uint32_t depth) {
    ash__scanner *in = &xml->in;
    ASH_TRY(check_node_limit(xml));
    if (depth == ASH_MAX_XML_DEPTH) {
        return ash__scanner_fail(in, ASH_LIMIT, in->at, "elements are nested more than %d deep",
                                 ASH_MAX_XML_DEPTH);
    }

    const uint32_t index = xml->elements++;
    ash_xml *children = xml->next_element;
    if (children) {
        xml->next_element += xml->child_counts.items[index];
    } else if (!ash_list_push(xml->allocator, &xml->child_counts, 0)) {
        return ash_no_memory(in->err);
    }

    span name;
    ASH_TRY(parse_start_tag(xml, element, &name));
    element->children = children;

    if (ash__scanner_accept(in, ">")) {
        ASH_TRY(parse_content(xml, element, name, children, depth));
    } else if (!ash__scanner_accept(in, "/>")) {
        return ash__scanner_expected(in, "'>' or '/>'");
    }

    xml->child_counts.items[index] = element->child_count;
    return ASH_OK;
}

static ash_status parse_document(parser *xml, ash_xml *root) {
    ash__scanner *in = &xml->in;
    ash__scanner_rewind(in);
    xml->elements = 0;
    xml->attributes = 0;
    xml->text_size = 0;

    ASH_TRY(skip_outside_root(xml));
    if (*in->at != '<') {
        return ash__scanner_expected(in, "an XML element");
    }

    ASH_TRY(parse_element(xml, root, 0));
    ASH_TRY(skip_outside_root(xml));
    return *in->at ? ash__scanner_expected(in, "nothing after the root element") : ASH_OK;
}

static ash_xml *build_tree(parser *xml) {
    const uint64_t size = (uint64_t)xml->elements * sizeof(ash_xml) +
                          (uint64_t)xml->attributes * sizeof(ash_xml_attribute) + xml->text_size;
    ash_xml *root = ash__arena_create(xml->allocator, size, xml->in.err);
    if (!root) {
        return NULL;
    }

    /* What passed once cannot fail now. */
    xml->next_element = root + 1;
    xml->all_attributes = (ash_xml_attribute *)(root + xml->elements);
    xml->text = (char *)(xml->all_attributes + xml->attributes);
    (void)parse_document(xml, root);
    return root;
}

ash_xml *ash_xml_read(const ash_source *source, ash_error *err) {
    parser xml = {.allocator = &source->allocator};
    if (ash__scanner_open(&xml.in, source, err) != ASH_OK) {
        return NULL;
    }

    ash_xml unkept;
    ash_xml *root = parse_document(&xml, &unkept) == ASH_OK ? build_tree(&xml) : NULL;

    ash_list_release(xml.allocator, &xml.child_counts);
    ash__scanner_close(&xml.in);
    return root;
}

void ash_xml_destroy(ash_xml *root) {
    ash__arena_destroy(root);
}

const char *ash_xml_get(const ash_xml *element, const char *name) {
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        if (strcmp(element->attributes[i].name, name) == 0) {
            return element->attributes[i].value;
        }
    }
    return NULL;
}
