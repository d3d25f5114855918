/* number.c: decimal text to numbers. The C library's readers follow the locale and differ in their
 * last bit, so a float is found by exact long division of two big integers. */
#include "sim/formats/formats_private.h"
#include "sim/formats/text.h"

#include <float.h>

enum {
    /* No double, nor the midpoint of two, has more than 768 significant digits. What follows
     * matters only in being zero or not. */
    KEPT_DIGITS = 780,

    /* Powers of ten beyond which every double is infinite or zero. */
    LARGEST_POWER = 310,
    SMALLEST_POWER = -326,

    /* Holds 10^(KEPT_DIGITS + 1 - SMALLEST_POWER), shifted by a few bits. */
    BIG_WORDS = 120
};

/* The number `digits` * 10^exponent, with no zero at either end of the digits. */
typedef struct decimal {
    bool negative;
    uint32_t count;
    int64_t exponent;
    uint8_t digits[KEPT_DIGITS + 1];
} decimal;

typedef struct float_format {
    int precision; /* Bits of mantissa, with the hidden one. */
    int min_exponent;
    uint64_t infinity;
    uint32_t exact_digits; /* It holds any whole number of so many digits, */
    int64_t exact_power;   /* and the powers of ten up to this one. */
} float_format;

static const float_format double_format = {53, -1022, UINT64_C(0x7ff0000000000000), 15, 22};
static const float_format single_format = {24, -126, 0x7f800000, 7, 10};

/* ---- Scanning ---- */

static size_t scan_sign(const char *text, size_t size, bool *negative) {
    *negative = size > 0 && text[0] == '-';
    return *negative || (size > 0 && text[0] == '+');
}

/* Returns the bytes in a leading "e-12", or 0. Its value stops growing far outside any range. */
static size_t scan_exponent(const char *text, size_t size, int64_t *exponent) {
    if (size == 0 || (text[0] | 0x20) != 'e') {
        return 0;
    }

    bool negative;
    const size_t start = 1 + scan_sign(text + 1, size - 1, &negative);
    size_t at = start;
    int64_t value = 0;
    for (; at < size && ash__is_digit(text[at]); at++) {
        value = ASH_MIN(value * 10 + (text[at] - '0'), INT64_C(1) << 48);
    }

    *exponent += negative ? -value : value;
    return at > start ? at : 0;
}

/* Leading zeros are dropped, and the last place records whether any later digit is not zero. */
static void add_digit(decimal *number, uint8_t digit) {
    if (number->count > KEPT_DIGITS) {
        number->digits[KEPT_DIGITS] |= digit != 0 && number->digits[KEPT_DIGITS] == 0;
        number->exponent++;
    } else if (number->count > 0 || digit != 0) {
        number->digits[number->count++] = digit;
    }
}

/* Trailing zeros move into the exponent. So "1500" takes the fast path as 15e2, and a number is
 * whole exactly when its exponent is not negative. */
static size_t scan_decimal(const char *text, size_t size, decimal *number) {
    const size_t start = scan_sign(text, size, &number->negative);
    number->count = 0;
    number->exponent = 0;

    size_t at = start;
    bool after_point = false;
    for (; at < size && (ash__is_digit(text[at]) || (text[at] == '.' && !after_point)); at++) {
        if (text[at] == '.') {
            after_point = true;
        } else {
            add_digit(number, (uint8_t)(text[at] - '0'));
            number->exponent -= after_point;
        }
    }
    if (at == start + after_point) {
        return 0;
    }

    while (number->count > 0 && number->digits[number->count - 1] == 0) {
        number->count--;
        number->exponent++;
    }
    return at + scan_exponent(text + at, size - at, &number->exponent);
}

/* ---- Big integers ---- */

typedef struct big {
    uint32_t count; /* The highest word is never zero. */
    uint32_t words[BIG_WORDS];
} big;

/* There is no bound to check: nearest_bits has refused every number that BIG_WORDS cannot hold. */
static void multiply_add(big *number, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (uint32_t i = 0; i < number->count; i++) {
        carry += (uint64_t)number->words[i] * factor;
        number->words[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry != 0) {
        number->words[number->count++] = (uint32_t)carry;
    }
}

/* Does nothing for a negative power. */
static void multiply_by_power(big *number, uint32_t base, int64_t power) {
    while (power > 0) {
        uint32_t factor = 1;
        for (; power > 0 && factor <= UINT32_MAX / base; power--) {
            factor *= base;
        }
        multiply_add(number, factor, 0);
    }
}

static int bit_length(const big *number) {
    int bits = 0;
    if (number->count > 0) {
        bits = 32 * ((int)number->count - 1);
        for (uint32_t top = number->words[number->count - 1]; top != 0; top >>= 1) {
            bits++;
        }
    }
    return bits;
}

static int compare(const big *first, const big *second) {
    if (first->count != second->count) {
        return first->count < second->count ? -1 : 1;
    }

    for (uint32_t i = first->count; i-- > 0;) {
        if (first->words[i] != second->words[i]) {
            return first->words[i] < second->words[i] ? -1 : 1;
        }
    }
    return 0;
}

static void subtract(big *larger, const big *smaller) {
    uint64_t borrow = 0;
    for (uint32_t i = 0; i < larger->count; i++) {
        const uint64_t taken = borrow + (i < smaller->count ? smaller->words[i] : 0);
        borrow = taken > larger->words[i];
        larger->words[i] = (uint32_t)(larger->words[i] - taken);
    }

    while (larger->count > 0 && larger->words[larger->count - 1] == 0) {
        larger->count--;
    }
}

/* ---- Rounding ---- */

/* Sets top / bottom, in [1, 2), to the number over a power of two, and returns that power. */
static int make_fraction(const decimal *number, big *top, big *bottom) {
    top->count = 0;
    for (uint32_t i = 0; i < number->count; i++) {
        multiply_add(top, 10, number->digits[i]);
    }
    bottom->count = 1;
    bottom->words[0] = 1;
    multiply_by_power(top, 10, number->exponent);
    multiply_by_power(bottom, 10, -number->exponent);

    int power = bit_length(top) - bit_length(bottom);
    multiply_by_power(bottom, 2, power);
    multiply_by_power(top, 2, -power);
    if (compare(top, bottom) < 0) {
        multiply_add(top, 2, 0);
        power--;
    }
    return power;
}

/* Returns the bits of the nearest float, with no sign: at least `infinity` if it is too large. */
static uint64_t nearest_bits(const decimal *number, const float_format *format) {
    const int64_t magnitude = number->exponent + number->count;
    if (number->count == 0 || magnitude < SMALLEST_POWER) {
        return 0;
    }
    if (magnitude > LARGEST_POWER) {
        return format->infinity;
    }

    big top;
    big bottom;
    const int above_subnormal = make_fraction(number, &top, &bottom) - format->min_exponent;
    const int precision = format->precision + ASH_MIN(above_subnormal, 0);
    if (precision < 0) {
        return 0;
    }

    /* Long division, a bit at a time. What remains says which way to round. */
    uint64_t mantissa = 0;
    for (int i = 0; i < precision; i++) {
        mantissa *= 2;
        if (compare(&top, &bottom) >= 0) {
            subtract(&top, &bottom);
            mantissa++;
        }
        multiply_add(&top, 2, 0);
    }

    const int against_half = compare(&top, &bottom);
    mantissa += against_half > 0 || (against_half == 0 && mantissa % 2 == 1);

    /* The hidden bit, and any carry from rounding, add themselves to the exponent. */
    return ((uint64_t)ASH_MAX(above_subnormal, 0) << (format->precision - 1)) + mantissa;
}

/* Clinger's fast path: when the digits and the power of ten are both exact in the format, one
 * operation rounds once. */
static bool compute_exactly(const decimal *number, const float_format *format, double *result) {
    const int64_t steps = number->exponent < 0 ? -number->exponent : number->exponent;
    if (FLT_EVAL_METHOD != 0 || number->count > format->exact_digits ||
        steps > format->exact_power) {
        return false;
    }

    double digits = 0;
    for (uint32_t i = 0; i < number->count; i++) {
        digits = digits * 10 + number->digits[i];
    }
    double power = 1;
    for (int64_t i = 0; i < steps; i++) {
        power *= 10;
    }

    *result = number->exponent < 0 ? digits / power : digits * power;
    return true;
}

/* A float's result is rounded again by the caller. That changes nothing: the slow path gives a
 * float already, and one operation on two floats has the same result by way of a double. */
static size_t read_real(const char *text, size_t size, const float_format *format, double *value) {
    decimal number;
    const size_t used = scan_decimal(text, size, &number);
    if (used == 0) {
        return 0;
    }

    double result;
    if (!compute_exactly(&number, format, &result)) {
        const union {
            uint64_t bits;
            double wide;
            float narrow;
        } nearest = {nearest_bits(&number, format)};
        if (nearest.bits >= format->infinity) {
            return 0;
        }
        result = format == &single_format ? nearest.narrow : nearest.wide; /* Little-endian. */
    }

    *value = number.negative ? -result : result;
    return used;
}

size_t ash_text_double(const char *text, size_t size, double *value) {
    return read_real(text, size, &double_format, value);
}

size_t ash_text_float(const char *text, size_t size, float *value) {
    double wide;
    const size_t used = read_real(text, size, &single_format, &wide);
    if (used > 0) {
        *value = (float)wide;
    }
    return used;
}

/* ---- Whole numbers ---- */

static bool append_digit(uint64_t *value, uint64_t digit) {
    if (*value > (UINT64_MAX - digit) / 10) {
        return false;
    }

    *value = *value * 10 + digit;
    return true;
}

static size_t scan_integer(const char *text, size_t size, bool *negative, uint64_t *magnitude) {
    const size_t start = scan_sign(text, size, negative);
    size_t at = start;

    for (*magnitude = 0; at < size && ash__is_digit(text[at]); at++) {
        if (!append_digit(magnitude, (uint64_t)(text[at] - '0'))) {
            return 0;
        }
    }
    return at > start ? at : 0;
}

bool ash__signed_from(bool negative, uint64_t magnitude, int64_t *value) {
    if (magnitude > (uint64_t)INT64_MAX + negative) {
        return false;
    }

    /* In two steps, since INT64_MIN has no positive twin. */
    *value = negative && magnitude > 0 ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return true;
}

size_t ash_text_int64(const char *text, size_t size, int64_t *value) {
    bool negative;
    uint64_t magnitude;
    const size_t used = scan_integer(text, size, &negative, &magnitude);
    return used > 0 && ash__signed_from(negative, magnitude, value) ? used : 0;
}

size_t ash_text_uint64(const char *text, size_t size, uint64_t *value) {
    bool negative;
    uint64_t magnitude;
    const size_t used = scan_integer(text, size, &negative, &magnitude);
    if (used == 0 || (negative && magnitude > 0)) {
        return 0;
    }

    *value = magnitude;
    return used;
}

/* The loop ends at the first overflow, so a huge exponent costs no more than twenty steps. */
bool ash__text_whole(const char *text, size_t size, bool *negative, uint64_t *magnitude) {
    decimal number;
    if (size == 0 || scan_decimal(text, size, &number) != size) {
        return false;
    }

    *negative = number.negative;
    *magnitude = 0;
    if (number.count == 0) {
        return true;
    }

    bool fits = number.exponent >= 0;
    for (int64_t i = 0; fits && i < number.count + number.exponent; i++) {
        fits = append_digit(magnitude, i < number.count ? number.digits[i] : 0);
    }
    return fits;
}
