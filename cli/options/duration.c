#include "cli/options/duration.h"

#include "common/base/span.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define MAX_NS (DURATION_MAX_HOURS * NS_PER_HOUR)

static const struct {
    const char *name;
    int64_t ns;
} units[] = {
    {"h", NS_PER_HOUR}, {"m", NS_PER_MINUTE}, {"s", NS_PER_S}, {"ms", NS_PER_MS}, {"us", NS_PER_US},
};

/* Kept apart, since a double cannot hold every nanosecond of a long duration. */
struct decimal {
    int64_t whole; /* stops growing once it is too large for any unit */
    double fraction;
};

static bool read_decimal(const char **cursor, struct decimal *number)
{
    const char *at = *cursor;
    size_t digits = 0;
    *number = (struct decimal){0};
    for (; isdigit((unsigned char)*at); at++, digits++) {
        number->whole = min_i64(number->whole * 10 + (*at - '0'), MAX_NS);
    }
    if (*at == '.') {
        double place = 1;
        for (at++; isdigit((unsigned char)*at); at++, digits++) {
            place /= 10;
            number->fraction += place * (*at - '0');
        }
    }
    *cursor = at + strspn(at, " ");
    return digits > 0;
}

/* 0 if there is no unit. */
static int64_t read_unit(const char **cursor)
{
    size_t size = 0;
    while (isalpha((unsigned char)(*cursor)[size])) {
        size++;
    }
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (span_is_in_any_case((struct span){*cursor, size}, units[i].name)) {
            *cursor += size + strspn(*cursor + size, " ");
            return units[i].ns;
        }
    }
    return 0;
}

bool duration_parse(const char *text, int64_t *duration_ns, struct error *error)
{
    const char *at = text + strspn(text, " ");
    int64_t total_ns = 0;
    int64_t previous_unit_ns = INT64_MAX;
    do {
        struct decimal number;
        int64_t unit_ns = 0;
        if (read_decimal(&at, &number)) {
            unit_ns = *at == '\0' && previous_unit_ns == INT64_MAX ? NS_PER_S : read_unit(&at);
        }
        if (unit_ns == 0 || unit_ns >= previous_unit_ns) {
            return error_set(error,
                             "\"%.40s\" is not a duration; write it like 30s, 1m30s, 2h or "
                             "250ms",
                             text);
        }
        total_ns += min_i64(number.whole, MAX_NS / unit_ns + 1) * unit_ns +
                    llround(number.fraction * (double)unit_ns);
        if (total_ns > MAX_NS) {
            return error_set(error, "%.40s is too long; the most is %dh", text, DURATION_MAX_HOURS);
        }
        previous_unit_ns = unit_ns;
    } while (*at);
    *duration_ns = total_ns;
    return true;
}

void duration_format(int64_t duration_ns, char text[DURATION_TEXT_CAPACITY])
{
    if (duration_ns > 0 && duration_ns < NS_PER_S && duration_ns % NS_PER_MS == 0) {
        snprintf(text, DURATION_TEXT_CAPACITY, "%dms", (int)(duration_ns / NS_PER_MS));
        return;
    }
    char hours[16] = "";
    char minutes[8] = "";
    char seconds[24] = "";
    if (duration_ns >= NS_PER_HOUR) {
        snprintf(hours, sizeof hours, "%dh", (int)(duration_ns / NS_PER_HOUR));
    }
    if (duration_ns % NS_PER_HOUR >= NS_PER_MINUTE) {
        snprintf(minutes, sizeof minutes, "%dm", (int)(duration_ns % NS_PER_HOUR / NS_PER_MINUTE));
    }
    int64_t rest_ns = duration_ns % NS_PER_MINUTE;
    if (rest_ns > 0 || duration_ns == 0) {
        int size = snprintf(seconds, sizeof seconds, "%d.%09d", (int)(rest_ns / NS_PER_S),
                            (int)(rest_ns % NS_PER_S));
        while (seconds[size - 1] == '0') {
            size--;
        }
        memcpy(seconds + size - (seconds[size - 1] == '.'), "s", sizeof "s");
    }
    snprintf(text, DURATION_TEXT_CAPACITY, "%s%s%s", hours, minutes, seconds);
}
