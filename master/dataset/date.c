#include "master/dataset/date.h"

#include <strings.h>

#include "common/base/util.h"
#include "master/dataset/encoding.h"

#define BILLION INT64_C(1000000000)

struct cursor {
    const char *at, *end;
};

struct day {
    int year, month, day;
};

static bool take_one_of(struct cursor *cursor, const char *bytes)
{
    bool found = cursor->at < cursor->end && *cursor->at != '\0' && strchr(bytes, *cursor->at);
    cursor->at += found;
    return found;
}

static void skip_spaces(struct cursor *cursor)
{
    for (;;) {
        struct span rest = {cursor->at, (size_t)(cursor->end - cursor->at)};
        size_t size = span_starts_with(rest, "\xE2\x80\xAF") ? 3
                      : span_starts_with(rest, "\xC2\xA0")   ? 2
                                                             : span_starts_with(rest, " ");
        if (size == 0) {
            return;
        }
        cursor->at += size;
    }
}

/* Returns how many digits it took. */
static int take_number(struct cursor *cursor, int most_digits, int *value)
{
    int count = 0;
    *value = 0;
    while (count < most_digits && cursor->at < cursor->end && *cursor->at >= '0' &&
           *cursor->at <= '9') {
        *value = *value * 10 + (*cursor->at++ - '0');
        count++;
    }
    return count;
}

static struct span peek_word(const struct cursor *cursor)
{
    const char *at = cursor->at;
    while (at < cursor->end && (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') {
        at++;
    }
    return (struct span){cursor->at, (size_t)(at - cursor->at)};
}

static bool take_word(struct cursor *cursor, const char *word)
{
    bool found = span_is_in_any_case(peek_word(cursor), word);
    cursor->at += found ? strlen(word) : 0;
    return found;
}

/* One of the names, or three or more of its first letters. Returns its place from 1, or 0. */
static int take_name(struct cursor *cursor, const char *const *names, int count)
{
    struct span word = peek_word(cursor);
    for (int i = 0; word.size >= 3 && i < count; i++) {
        if (strncasecmp(word.data, names[i], word.size) == 0) {
            cursor->at += word.size;
            take_one_of(cursor, ".");
            return i + 1;
        }
    }
    return 0;
}

static int take_month(struct cursor *cursor)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    return take_name(cursor, months, COUNT_OF(months));
}

static void skip_weekday(struct cursor *cursor)
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    if (take_name(cursor, weekdays, COUNT_OF(weekdays))) {
        take_one_of(cursor, ",");
        skip_spaces(cursor);
    }
}

static void skip_date_mark(struct cursor *cursor)
{
    take_one_of(cursor, "-/.,");
    skip_spaces(cursor);
}

static bool take_year(struct cursor *cursor, int *year)
{
    skip_date_mark(cursor);
    int digits = take_number(cursor, 4, year);
    *year += digits != 2 ? 0 : *year < 70 ? 2000 : 1900;
    return digits == 2 || digits == 4;
}

static bool take_day(struct cursor *cursor, bool day_first, struct day *day)
{
    skip_weekday(cursor);
    day->month = take_month(cursor);
    if (day->month) {
        skip_date_mark(cursor);
        return take_number(cursor, 2, &day->day) && take_year(cursor, &day->year);
    }
    int first;
    int digits = take_number(cursor, 8, &first);
    if (digits == 8) {
        *day = (struct day){first / 10000, first / 100 % 100, first % 100};
        return true;
    }
    /* No country writes the month first with dots. */
    day_first |= cursor->at < cursor->end && *cursor->at == '.';
    skip_date_mark(cursor);
    int second = take_month(cursor);
    day_first |= second != 0;
    if (!second && !take_number(cursor, 2, &second)) {
        return false;
    }
    if (digits == 4) {
        *day = (struct day){first, second, 0};
        skip_date_mark(cursor);
        return take_number(cursor, 2, &day->day) > 0;
    }
    *day = (struct day){0, day_first ? second : first, day_first ? first : second};
    return (digits == 1 || digits == 2) && take_year(cursor, &day->year);
}

static bool days_since_1970(struct day day, int64_t *days)
{
    static const int before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (day.year < 1970 || day.year > 2200 || day.month < 1 || day.month > 12) {
        return false;
    }
    bool is_leap = day.year % 4 == 0 && (day.year % 100 != 0 || day.year % 400 == 0);
    int length =
        before_month[day.month] - before_month[day.month - 1] + (is_leap && day.month == 2);
    int past = day.year - 1;
    int leap_days = past / 4 - past / 100 + past / 400 - (1969 / 4 - 1969 / 100 + 1969 / 400);
    *days = (day.year - 1970) * 365 + leap_days + before_month[day.month - 1] +
            (is_leap && day.month > 2) + day.day - 1;
    return day.day >= 1 && day.day <= length;
}

static int64_t take_fraction_ns(struct cursor *cursor)
{
    int fraction = 0;
    int finer;
    if (take_one_of(cursor, ".,")) {
        for (int digits = take_number(cursor, 9, &fraction); digits < 9; digits++) {
            fraction *= 10;
        }
        take_number(cursor, 9, &finer);
    }
    return fraction;
}

static bool take_clock(struct cursor *cursor, int64_t *clock_ns)
{
    int hour;
    int minute = 0;
    int second = 0;
    int64_t fraction_ns = 0;
    int digits = take_number(cursor, 6, &hour);
    if (digits == 6) {
        second = hour % 100;
        minute = hour / 100 % 100;
        hour /= 10000;
        fraction_ns = take_fraction_ns(cursor);
    } else if (digits < 1 || digits > 2 || !take_one_of(cursor, ":") ||
               take_number(cursor, 2, &minute) != 2) {
        return false;
    } else if (take_one_of(cursor, ":")) {
        if (take_number(cursor, 2, &second) != 2) {
            return false;
        }
        fraction_ns = take_fraction_ns(cursor);
    }
    skip_spaces(cursor);
    bool is_afternoon = take_word(cursor, "pm");
    if (is_afternoon || take_word(cursor, "am")) {
        hour = hour < 1 || hour > 12 ? 24 : hour % 12 + (is_afternoon ? 12 : 0);
    }
    *clock_ns = ((hour * 60 + minute) * 60 + second) * BILLION + fraction_ns;
    return hour < 24 && minute < 60 && second <= 60;
}

/* Other names, such as CST, each mean several zones. */
static bool take_zone(struct cursor *cursor, int64_t *ahead_s)
{
    skip_spaces(cursor);
    if (take_word(cursor, "z")) {
        return true;
    }
    bool is_named = take_word(cursor, "utc") || take_word(cursor, "gmt");
    bool is_behind = take_one_of(cursor, "-");
    if (!is_behind && !take_one_of(cursor, "+")) {
        return true;
    }
    int hours;
    int minutes;
    int hour_digits = take_number(cursor, 2, &hours);
    bool has_colon = take_one_of(cursor, ":");
    int minute_digits = take_number(cursor, 2, &minutes);
    *ahead_s = (int64_t)(hours * 60 + minutes) * (is_behind ? -60 : 60);
    skip_spaces(cursor);
    if (!is_named) {
        take_word(cursor, "utc");
    }
    return hour_digits > 0 && minute_digits != 1 && minute_digits >= has_colon && hours < 24 &&
           minutes < 60;
}

bool date_parse(struct span text, bool day_first, int64_t *time_ns)
{
    text = encoding_trim(text);
    struct cursor cursor = {text.data, text.data + text.size};
    struct day day;
    int64_t days;
    if (!take_day(&cursor, day_first, &day) || !days_since_1970(day, &days)) {
        return false;
    }
    int64_t clock_ns = 0;
    int64_t ahead_s = 0;
    if (cursor.at < cursor.end) {
        const char *day_end = cursor.at;
        take_one_of(&cursor, "Tt,_");
        skip_spaces(&cursor);
        if (cursor.at == day_end || !take_clock(&cursor, &clock_ns) ||
            !take_zone(&cursor, &ahead_s)) {
            return false;
        }
    }
    *time_ns = (days * 86400 - ahead_s) * BILLION + clock_ns;
    return cursor.at == cursor.end && *time_ns >= 0;
}
