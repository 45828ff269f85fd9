/* Numbers and dates. */

#include "master/report/wording.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#define LATEST_UNIX_S 1e11

struct figure wording_figure(double value)
{
    struct figure figure = {"-"};
    double size = fabs(value);
    if (size >= 1e7 || (size > 0 && size < 0.0005)) {
        snprintf(figure.text, sizeof figure.text, isfinite(value) ? "%.2g" : "-", value);
    } else if (isfinite(value)) {
        int decimals = size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
        snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
    }
    return figure;
}

struct figure wording_count(int64_t count)
{
    struct figure figure;
    if (count < 1000000) {
        snprintf(figure.text, sizeof figure.text, "%" PRId64, count);
    } else {
        snprintf(figure.text, sizeof figure.text, "%.24sM",
                 wording_figure((double)count / 1e6).text);
    }
    return figure;
}

struct figure wording_date(double unix_s)
{
    bool is_a_date = unix_s > 0 && unix_s < LATEST_UNIX_S;
    time_t instant = is_a_date ? (time_t)unix_s : 0;
    struct tm parts;
    struct figure date;
    if (!is_a_date || !gmtime_r(&instant, &parts) ||
        strftime(date.text, sizeof date.text, "%Y-%m-%d %H:%M:%S UTC", &parts) == 0) {
        date.text[0] = '\0';
    }
    return date;
}
