/* text.c: turns a text file as people save it into plain UTF-8, and finds places in it. The result
 * is valid, ends its lines with "\n" alone and has one NUL, at its end, so no parser checks a
 * bound. */
#include "sim/formats/text.h"

#include "sim/formats/formats_private.h"

#include <stdio.h>

typedef enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG, LATIN1, WINDOWS_1252, ASCII } encoding;

typedef struct encoded_text {
    const unsigned char *data; /* What is left to decode. */
    size_t size;
    encoding encoding;
    char declared[41]; /* What an XML declaration calls the encoding, or "". */
} encoded_text;

size_t ash__encode_utf8(uint32_t code, char *out) {
    if (code < 0x80) {
        out[0] = (char)code;
        return 1;
    }
    if (code >= 0xd800 && code <= 0xdfff) {
        code = 0xfffd;
    }

    const size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--) {
        bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
        code >>= 6;
    }
    bytes[0] = (unsigned char)(0xff00U >> length | code);

    memcpy(out, bytes, length);
    return length;
}

/* ---- Decoding ---- */

static bool starts_with(const encoded_text *text, const char *start, size_t size) {
    return text->size >= size && memcmp(text->data, start, size) == 0;
}

static void pass_over(encoded_text *text, size_t size) {
    text->data += size;
    text->size -= size;
}

/* Of any other encoding, only the part that is ASCII is read. A declaration that reads as ASCII is
 * not in UTF-16, whatever it says: .NET writes that one into UTF-8. */
static encoding encoding_named(const char *name) {
    static const struct {
        char name[12]; /* In lower case, and with no punctuation. */
        encoding encoding;
    } known[] = {{"utf8", UTF8},     {"utf16", UTF8},          {"iso88591", LATIN1},
                 {"latin1", LATIN1}, {"cp1252", WINDOWS_1252}, {"windows1252", WINDOWS_1252}};

    char plain[sizeof known->name + 1] = "";
    for (size_t length = 0; *name && length < sizeof known->name; name++) {
        if (*name != '-' && *name != '_') {
            plain[length++] = (char)(*name | 0x20);
        }
    }

    for (size_t i = 0; i < ASH_COUNT_OF(known); i++) {
        if (strcmp(plain, known[i].name) == 0) {
            return known[i].encoding;
        }
    }
    return ASCII;
}

/* It is read before the encoding is known, which works because every encoding that can be declared
 * here agrees with ASCII. */
static void read_declaration(encoded_text *text) {
    char head[256] = "";
    memcpy(head, text->data, ASH_MIN(text->size, sizeof head - 1));
    head[strcspn(head, ">")] = '\0';

    const char *key = strstr(head, "encoding");
    if (key && sscanf(key, "encoding = %*1[\"']%40[^\"']", text->declared) == 1) {
        text->encoding = encoding_named(text->declared);
    }
}

/* A byte-order mark settles it, then an XML declaration. Nothing is guessed from the text. */
static encoded_text find_encoding(const ash_source *source) {
    static const struct {
        char bytes[11];
        uint8_t size;
        bool is_mark;
        encoding encoding;
    } starts[] = {{"\xef\xbb\xbf", 3, true, UTF8},
                  {"\xff\xfe", 2, true, UTF16_LITTLE},
                  {"\xfe\xff", 2, true, UTF16_BIG},
                  {"<\0?\0x\0m\0l\0", 10, false, UTF16_LITTLE},
                  {"\0<\0?\0x\0m\0l", 10, false, UTF16_BIG}};

    encoded_text text = {source->data, source->size, UTF8, ""};
    for (size_t i = 0; i < ASH_COUNT_OF(starts); i++) {
        if (starts_with(&text, starts[i].bytes, starts[i].size)) {
            text.encoding = starts[i].encoding;
            pass_over(&text, starts[i].is_mark ? starts[i].size : 0);
            return text;
        }
    }

    if (starts_with(&text, "<?xml", 5)) {
        read_declaration(&text);
    }
    return text;
}

/* Returns 0 past the end. */
static uint32_t utf16_unit(const encoded_text *text, size_t at) {
    if (at + 2 > text->size) {
        return 0;
    }

    const uint32_t first = text->data[at];
    const uint32_t second = text->data[at + 1];
    return text->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* Each of these takes the next character, or takes nothing and returns 0. */

static uint32_t take_utf16(encoded_text *text) {
    const uint32_t unit = utf16_unit(text, 0);
    const uint32_t next = utf16_unit(text, 2);

    if ((unit & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
        pass_over(text, 4);
        return 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
    }
    if (unit == 0 || (unit & 0xf800) == 0xd800) {
        return 0;
    }

    pass_over(text, 2);
    return unit;
}

static uint32_t take_byte(encoded_text *text) {
    /* From 0x80, where Latin-1 has no letters. Elsewhere the two are the same. */
    static const uint16_t windows_1252[32] = {
        0x20ac, 0,      0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0,      0x017d, 0,      0,      0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0,      0x017e, 0x0178};

    uint32_t code = text->data[0];
    if (code >= 0x80 && text->encoding == ASCII) {
        code = 0;
    } else if (code >= 0x80 && code < 0xa0) {
        code = text->encoding == WINDOWS_1252 ? windows_1252[code - 0x80] : 0;
    }

    pass_over(text, code != 0);
    return code;
}

/* UTF-8 needs only checking, and is then copied in one piece. */
static size_t copy_utf8(encoded_text *text, char *out) {
    const char *letters = (const char *)text->data;
    size_t size = 0;

    for (size_t length = 1; length > 0 && size < text->size && letters[size]; size += length) {
        length = text->data[size] < 0x80 ? 1 : ash__utf8_length(letters + size, text->size - size);
    }

    if (size > 0) {
        memcpy(out, letters, size);
        pass_over(text, size);
    }
    return size;
}

static bool is_utf16(const encoded_text *text) {
    return text->encoding == UTF16_LITTLE || text->encoding == UTF16_BIG;
}

/* Stops at a NUL, or at what is no character. Returns the bytes of UTF-8 that it wrote. */
static size_t convert(encoded_text *text, char *out) {
    if (text->encoding == UTF8) {
        return copy_utf8(text, out);
    }

    size_t length = 0;
    while (text->size > 0) {
        const uint32_t code = is_utf16(text) ? take_utf16(text) : take_byte(text);
        if (code == 0) {
            break;
        }
        length += ash__encode_utf8(code, out + length);
    }
    return length;
}

/* Says why `convert` stopped where it did. */
static ash_status refuse_rest(const encoded_text *rest, const char *file, ash_place place,
                              ash_error *err) {
    if (is_utf16(rest) && (rest->size == 1 || utf16_unit(rest, 0) != 0)) {
        return ash__fail_at(err, ASH_BAD_DATA, file, place, "half a UTF-16 character");
    }
    if (rest->data[0] == 0) {
        return ash__fail_at(err, ASH_BAD_DATA, file, place,
                            "a NUL byte: this is not text in UTF-8, or in UTF-16 with a "
                            "byte-order mark");
    }
    if (rest->encoding == ASCII) {
        return ash__fail_at(err, ASH_BAD_DATA, file, place,
                            "the byte 0x%02X is not ASCII, and no more of \"%s\" is read: save the "
                            "file as UTF-8, and declare that",
                            rest->data[0], rest->declared);
    }
    if (rest->encoding == UTF8) {
        return ash__fail_at(err, ASH_BAD_DATA, file, place,
                            "the byte 0x%02X is not UTF-8: save the file as UTF-8", rest->data[0]);
    }
    return ash__fail_at(err, ASH_BAD_DATA, file, place,
                        "the byte 0x%02X is no character in \"%s\", which the file declares",
                        rest->data[0], rest->declared);
}

/* A run of carriage returns before a line feed is what converting a file twice leaves. */
static size_t unify_line_ends(char *text, size_t size) {
    const char *first = memchr(text, '\r', size);
    size_t kept = first ? (size_t)(first - text) : size;

    size_t returns = 0;
    for (size_t at = kept; at < size; at++) {
        const char letter = text[at];
        if (letter == '\n' && returns > 0) {
            kept -= returns;
        }
        returns = letter == '\r' ? returns + 1 : 0;
        text[kept++] = (char)(letter == '\r' ? '\n' : letter);
    }
    return kept;
}

/* A column is a character, so continuation bytes do not count. */
static ash_place advance_place(ash_place place, const char *from, const char *to) {
    for (; from < to; from++) {
        if (*from == '\n') {
            place = (ash_place){place.line + 1, 1};
        } else {
            place.column += (*from & 0xc0) != 0x80;
        }
    }
    return place;
}

/* The room is for the worst case, so the decoders check no bound on their output. */
ash_status ash_text_read(const ash_source *source, ash_bytes *text, ash_error *err) {
    *text = (ash_bytes){.allocator = source->allocator};
    if (source->size > ASH_MAX_TEXT_SIZE) {
        return ash__fail_at(err, ASH_LIMIT, source->name, ((ash_place){0, 0}),
                            "a text file holds at most %d MiB", ASH_MAX_TEXT_SIZE >> 20);
    }

    /* One byte of Windows-1252 can become three. */
    encoded_text encoded = find_encoding(source);
    const size_t growth = encoded.encoding == UTF8 ? 1 : encoded.encoding == WINDOWS_1252 ? 3 : 2;
    char *out = (char *)ash__put_space(text, encoded.size * growth + 1);
    if (!out) {
        ash_bytes_release(text);
        return ash_no_memory(err);
    }

    text->size = unify_line_ends(out, convert(&encoded, out));
    out[text->size] = '\0';

    /* What was decoded gives the line and column of what was not. */
    if (encoded.size > 0) {
        const ash_place place = advance_place((ash_place){1, 1}, out, out + text->size);
        ash_bytes_release(text);
        return refuse_rest(&encoded, source->name, place, err);
    }
    return ASH_OK;
}

/* ---- Scanning ---- */

ash_status ash__scanner_open(ash__scanner *scanner, const ash_source *source, ash_error *err) {
    *scanner = (ash__scanner){.file = source->name, .err = err};
    ASH_TRY(ash_text_read(source, &scanner->text, err));

    ash__scanner_rewind(scanner);
    return ASH_OK;
}

void ash__scanner_rewind(ash__scanner *scanner) {
    scanner->at = (const char *)scanner->text.data;
    scanner->known = scanner->at;
    scanner->place = (ash_place){1, 1};
}

void ash__scanner_close(ash__scanner *scanner) {
    ash_bytes_release(&scanner->text);
}

/* No parser counts lines as it goes. Places are asked for in rising order, so counting on from the
 * last one walks the text once in all. */
ash_place ash__scanner_place(ash__scanner *scanner, const char *at) {
    if (at < scanner->known) {
        scanner->known = (const char *)scanner->text.data;
        scanner->place = (ash_place){1, 1};
    }

    scanner->place = advance_place(scanner->place, scanner->known, at);
    scanner->known = at;
    return scanner->place;
}

/* The text's NUL differs from every letter, so this never reads past the end. */
bool ash__scanner_accept(ash__scanner *scanner, const char *word) {
    const char *at = scanner->at;
    for (; *word; word++, at++) {
        if (*at != *word) {
            return false;
        }
    }

    scanner->at = at;
    return true;
}

static bool is_word_letter(char letter) {
    const int lower = letter | 0x20;
    return (lower >= 'a' && lower <= 'z') || ash__is_digit(letter) || letter == '_';
}

void ash__scanner_describe_next(ash__scanner *scanner, const char *wanted) {
    const char *at = scanner->at;
    if (*at == '\0' || *at == '\n') {
        (void)ash__scanner_fail(scanner, ASH_BAD_DATA, at, "expected %s, found the end of the %s",
                                wanted, *at ? "line" : "file");
        return;
    }

    /* Quote a whole word, or else one character. */
    int length = (int)ash__utf8_length(at, 4);
    while (length < 24 && is_word_letter(at[0]) && is_word_letter(at[length])) {
        length++;
    }
    (void)ash__scanner_fail(scanner, ASH_BAD_DATA, at, "expected %s, found '%.*s'", wanted, length,
                            at);
}
