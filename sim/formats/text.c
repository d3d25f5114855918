/* text.c: turns a text file as people save it into plain UTF-8, and finds places in it. */
#include "sim/formats/text.h"

#include "sim/formats/formats_private.h"

typedef enum encoding { UTF8, LATIN1, UTF16_LITTLE, UTF16_BIG } encoding;

typedef struct encoded_text {
    const unsigned char *data; /* After any BOM. */
    size_t size;
    encoding encoding;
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

int ash__hex_digit(char letter) {
    const int lower = letter | 0x20;
    if (ash__is_digit(letter)) {
        return letter - '0';
    }
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* ---- Decoding ---- */

static bool is_utf8(const unsigned char *data, size_t size) {
    for (size_t at = 0; at < size;) {
        const size_t length =
            data[at] < 0x80 ? 1 : ash__utf8_length((const char *)data + at, size - at);
        if (length == 0) {
            return false;
        }
        at += length;
    }
    return true;
}

static encoded_text detect_encoding(const unsigned char *data, size_t size) {
    if (size >= 2 && data[0] == 0xff && data[1] == 0xfe) {
        return (encoded_text){data + 2, size - 2, UTF16_LITTLE};
    }
    if (size >= 2 && data[0] == 0xfe && data[1] == 0xff) {
        return (encoded_text){data + 2, size - 2, UTF16_BIG};
    }

    /* With no BOM, UTF-16 shows in the zero halves of its first two ASCII characters. */
    if (size >= 4 && size % 2 == 0 && data[0] && !data[1] && data[2] && !data[3]) {
        return (encoded_text){data, size, UTF16_LITTLE};
    }
    if (size >= 4 && size % 2 == 0 && !data[0] && data[1] && !data[2] && data[3]) {
        return (encoded_text){data, size, UTF16_BIG};
    }

    if (size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0) {
        data += 3;
        size -= 3;
    }
    return (encoded_text){data, size, is_utf8(data, size) ? UTF8 : LATIN1};
}

static uint32_t utf16_unit(const encoded_text *text, size_t at) {
    const uint32_t first = text->data[at];
    const uint32_t second = text->data[at + 1];
    return text->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

static size_t convert_utf16(const encoded_text *text, char *out) {
    size_t length = 0;
    for (size_t at = 0; at < text->size; at += 2) {
        uint32_t code = utf16_unit(text, at);
        const uint32_t next = at + 2 < text->size ? utf16_unit(text, at + 2) : 0;

        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        length += ash__encode_utf8(code, out + length);
    }
    return length;
}

/* `out` has room for twice the input, or for as much when that is UTF-8 already. */
static size_t convert(const encoded_text *text, char *out) {
    size_t length = 0;
    if (text->encoding == UTF8) {
        length = text->size;
        if (length > 0) {
            memcpy(out, text->data, length);
        }
    } else if (text->encoding == LATIN1) {
        for (size_t at = 0; at < text->size; at++) {
            length += ash__encode_utf8(text->data[at], out + length);
        }
    } else {
        length = convert_utf16(text, out);
    }
    return length;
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

ash_status ash_text_read(const ash_source *source, ash_bytes *text, ash_error *err) {
    const char *file = ash__source_name(source);
    *text = (ash_bytes){.allocator = source->allocator};
    if (source->size > ASH_MAX_TEXT_SIZE) {
        return ash__fail(err, ASH_LIMIT, "%s: a text file holds at most %d MiB", file,
                         ASH_MAX_TEXT_SIZE >> 20);
    }

    const encoded_text encoded = detect_encoding(source->data, source->size);
    if (encoded.encoding >= UTF16_LITTLE && encoded.size % 2 != 0) {
        return ash__fail(err, ASH_BAD_DATA, "%s: offset %lu: UTF-16 text ends inside a character",
                         file, (unsigned long)source->size - 1);
    }

    const size_t room = encoded.size * (encoded.encoding == UTF8 ? 1 : 2) + 1;
    char *out = (char *)ash__put_space(text, room);
    if (!out) {
        ash_bytes_release(text);
        return ash__no_memory(err);
    }

    text->size = unify_line_ends(out, convert(&encoded, out));
    out[text->size] = '\0';

    const size_t before_nul = strlen(out);
    if (before_nul < text->size) {
        const ash_place place = advance_place((ash_place){1, 1}, out, out + before_nul);
        ash_bytes_release(text);
        return ash__fail_at(err, ASH_BAD_DATA, file, place, "a NUL byte: this is not a text file");
    }
    return ASH_OK;
}

/* ---- Scanning ---- */

ash_status ash__scanner_open(ash__scanner *scanner, const ash_source *source, ash_error *err) {
    *scanner = (ash__scanner){.file = ash__source_name(source), .err = err};
    ASH__TRY(ash_text_read(source, &scanner->text, err));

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

ash_place ash__scanner_place(ash__scanner *scanner, const char *at) {
    if (at < scanner->known) {
        scanner->known = (const char *)scanner->text.data;
        scanner->place = (ash_place){1, 1};
    }

    scanner->place = advance_place(scanner->place, scanner->known, at);
    scanner->known = at;
    return scanner->place;
}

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

    int length = (int)ash__utf8_length(at, 4);
    while (length < 24 && is_word_letter(at[0]) && is_word_letter(at[length])) {
        length++;
    }
    (void)ash__scanner_fail(scanner, ASH_BAD_DATA, at, "expected %s, found '%.*s'", wanted, length,
                            at);
}
