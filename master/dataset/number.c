#include "master/dataset/number.h"

#include "common/base/util.h"
#include "master/dataset/encoding.h"

#define MOST_BYTES 64

struct digits {
    char values[MOST_BYTES];
    int count;
    int whole_count; /* before the decimal mark, once the exponent has moved it */
};

static bool is_digit(const char *at, const char *end)
{
    return at < end && *at >= '0' && *at <= '9';
}

static int take_digits(const char **at, const char *end, struct digits *digits)
{
    int before = digits->count;
    for (; is_digit(*at, end); ++*at) {
        digits->values[digits->count++] = (char)(**at - '0');
    }
    return digits->count - before;
}

static size_t group_mark_size(struct span rest, char mark)
{
    static const char *const marks[] = {",",           ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF",
                                        "\xE2\x80\x99"};
    for (size_t i = 0; rest.size > 0 && i < COUNT_OF(marks); i++) {
        if (marks[i][0] != mark && span_starts_with(rest, marks[i])) {
            return strlen(marks[i]);
        }
    }
    return 0;
}

static bool take_exponent(const char **at, const char *end, int *exponent)
{
    *exponent = 0;
    if (*at == end || (**at | 0x20) != 'e') {
        return true;
    }
    ++*at;
    bool is_negative = *at < end && **at == '-';
    *at += is_negative || (*at < end && **at == '+');
    const char *first = *at;
    for (; is_digit(*at, end) && *at - first < 3; ++*at) {
        *exponent = *exponent * 10 + (**at - '0');
    }
    *exponent = is_negative ? -*exponent : *exponent;
    return *at > first;
}

static bool read_digits(struct span text, char mark, struct digits *digits)
{
    const char *end = text.data + text.size;
    const char *at = text.data + span_starts_with(text, "+");
    digits->count = 0;
    int leading = take_digits(&at, end, digits);
    for (size_t size; (size = group_mark_size((struct span){at, (size_t)(end - at)}, mark));) {
        at += size;
        if (leading < 1 || leading > 3 || digits->values[0] == 0 ||
            take_digits(&at, end, digits) != 3) {
            return false;
        }
    }
    digits->whole_count = digits->count;
    if (at < end && *at == mark) {
        at++;
        take_digits(&at, end, digits);
    }
    int exponent;
    bool ok = digits->count > 0 && take_exponent(&at, end, &exponent) && at == end;
    digits->whole_count += ok ? exponent : 0;
    return ok;
}

bool number_scaled(struct span text, char mark, int power, int64_t *value, bool *is_exact)
{
    struct digits digits;
    text = encoding_trim(text);
    if (text.size == 0 || text.size > MOST_BYTES || !read_digits(text, mark, &digits)) {
        return false;
    }
    int kept = digits.whole_count + power;
    *value = 0;
    *is_exact = true;
    for (int i = 0; i < kept || i < digits.count; i++) {
        int digit = i < digits.count ? digits.values[i] : 0;
        if (i >= kept) {
            *is_exact &= digit == 0;
        } else if (__builtin_mul_overflow(*value, 10, value) ||
                   __builtin_add_overflow(*value, digit, value)) {
            return false;
        }
    }
    return true;
}

bool number_count(struct span text, enum number_marks marks, int64_t *count)
{
    bool point_is_whole = false;
    bool has_point = number_scaled(text, '.', 0, count, &point_is_whole);
    if (has_point && marks == MARKS_POINT_FIRST) {
        return point_is_whole;
    }
    int64_t by_comma = 0;
    bool comma_is_whole = false;
    if (!number_scaled(text, ',', 0, &by_comma, &comma_is_whole) || !comma_is_whole) {
        return has_point && point_is_whole;
    }
    if (has_point && point_is_whole) {
        bool agree = *count == by_comma;
        *count = *count > by_comma ? *count : by_comma;
        return agree || marks == MARKS_GROUP;
    }
    *count = by_comma;
    return true;
}
