#include "master/terminal/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A braille character is two dots wide and four high. */
#define BRAILLE 0x2800
#define DOTS_WIDE 2
#define DOTS_HIGH 4
#define LABEL_COLUMNS 5

struct field {
    struct area area;
    double from_s;
    double until_s;
    double low;
    double high;
};

struct dot {
    int x;
    int y;
};

struct clock_text plot_clock(double seconds)
{
    struct clock_text clock;
    int64_t whole = (int64_t)seconds;
    if (whole >= 3600) {
        snprintf(clock.text, sizeof clock.text, "%" PRId64 ":%02d:%02d", whole / 3600,
                 (int)(whole / 60 % 60), (int)(whole % 60));
    } else {
        snprintf(clock.text, sizeof clock.text, "%d:%02d", (int)(whole / 60), (int)(whole % 60));
    }
    return clock;
}

/* A round number with some room above `value`, whose half is round too. */
static double ceiling_over(double value)
{
    static const double steps[] = {1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10};
    if (value <= 0) {
        return 0;
    }
    double decade = pow(10, floor(log10(value * 1.05)));
    size_t i = 0;
    while (i + 1 < COUNT_OF(steps) && steps[i] * decade < value * 1.05) {
        i++;
    }
    return steps[i] * decade;
}

/* The axis grows in steps, so that the lines stand still in between. */
static double end_of_axis_s(const struct board *board)
{
    if (!board->is_live) {
        return fmax(board->elapsed_s, 1);
    }
    double end_s = 15;
    while (end_s < board->elapsed_s) {
        end_s += end_s < 60 ? 15 : 30 * exp2(floor(log2(end_s / 60)));
    }
    return board->run_time_s >= board->elapsed_s ? fmin(end_s, board->run_time_s) : end_s;
}

static int column_of_dots(const struct field *field, double time_s)
{
    double share = (time_s - field->from_s) / (field->until_s - field->from_s);
    return (int)lround(fmin(fmax(share, 0), 1) * (field->area.width * DOTS_WIDE - 1));
}

static struct dot dot_at(const struct field *field, double time_s, double value)
{
    double share = (field->high - value) / (field->high - field->low);
    return (struct dot){column_of_dots(field, time_s),
                        (int)lround(share * (field->area.height * DOTS_HIGH - 1))};
}

static void put_dot(const struct field *field, struct dot dot, bool is_main)
{
    static const wchar_t bits[DOTS_HIGH][DOTS_WIDE] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    struct glyph *glyph = area_glyph(field->area, dot.x / DOTS_WIDE, dot.y / DOTS_HIGH);
    if (!glyph || dot.x < 0 || dot.y < 0 || (!is_main && dot.x % DOTS_WIDE != 0)) {
        return;
    }
    wchar_t dots = (glyph->character & ~0xFF) == BRAILLE ? glyph->character : BRAILLE;
    glyph->style = is_main ? STYLE_ACCENT : STYLE_SECOND;
    glyph->character = field->area.canvas->has_unicode
                           ? dots | bits[dot.y % DOTS_HIGH][dot.x % DOTS_WIDE]
                       : is_main ? L'*'
                                 : L'.';
}

static void join(const struct field *field, struct dot from, struct dot to, bool is_main)
{
    int steps = (int)max_i64(max_i64(abs(to.x - from.x), abs(to.y - from.y)), 1);
    for (int i = 0; i <= steps; i++) {
        double share = (double)i / steps;
        put_dot(field,
                (struct dot){from.x + (int)lround(share * (to.x - from.x)),
                             from.y + (int)lround(share * (to.y - from.y))},
                is_main);
    }
}

static double value_at(const struct plot_line *line, const struct board *board, size_t point)
{
    return line->name && point < board->point_count ? line->value(line->source, point) : NAN;
}

/* Every point is drawn, even where many share a column: a mean of percentiles would be none. */
static void draw_line(const struct field *field, const struct plot_line *line,
                      const struct board *board, bool is_main)
{
    for (size_t i = 0; i < board->point_count; i++) {
        const struct time_point *point = &board->points[i];
        double value = value_at(line, board, i);
        double next = value_at(line, board, i + 1);
        double start_s = (double)point->start_s;
        if (!isfinite(value)) {
            continue;
        }
        struct dot middle = dot_at(field, start_s + point->length_s / 2, value);
        if (i == 0 || !isfinite(value_at(line, board, i - 1))) {
            join(field, dot_at(field, start_s, value), middle, is_main);
        }
        join(field, middle,
             isfinite(next) ? dot_at(field, (double)point[1].start_s + point[1].length_s / 2, next)
                            : dot_at(field, start_s + point->length_s, value),
             is_main);
    }
}

static void label_level(struct area area, int y, double value)
{
    char text[32];
    double size = fabs(value);
    snprintf(text, sizeof text, "%.3g%s",
             size >= 1e6   ? value / 1e6
             : size >= 1e3 ? value / 1e3
                           : value,
             size >= 1e6   ? "M"
             : size >= 1e3 ? "k"
                           : "");
    area_right(area, LABEL_COLUMNS, y, STYLE_DIM, text);
    area_repeat(area, LABEL_COLUMNS, y, 1, STYLE_DIM, "┤");
}

static int draw_mark(const struct field *field, struct area axis, double time_s)
{
    int x = column_of_dots(field, time_s) / DOTS_WIDE;
    for (int y = 0; y < field->area.height; y++) {
        area_repeat(field->area, x, y, 1, STYLE_GOOD, "┊");
    }
    area_repeat(axis, x, 0, 1, STYLE_GOOD, "┴");
    return x;
}

static void draw_time_axis(const struct field *field, const struct board *board, struct area axis)
{
    area_repeat(axis, 0, 0, axis.width, STYLE_DIM, "─");
    char end[sizeof(struct clock_text) + 1];
    snprintf(end, sizeof end, " %s", plot_clock(field->until_s).text);
    int free_until = area_right(axis, axis.width, 0, STYLE_DIM, end);
    if (isnan(board->steady_from_s)) {
        return;
    }
    struct area line = area_part(axis, 0, 0, free_until, 1);
    if (!board->is_live && board->steady_until_s < field->until_s) {
        draw_mark(field, line, board->steady_until_s);
    }
    int x = draw_mark(field, line, board->steady_from_s);
    const char *name = board->window_was_chosen ? " window " : " steady ";
    if (x + 1 + (int)strlen(name) <= free_until) {
        area_text(axis, x + 1, 0, STYLE_GOOD, span_of(name));
    } else {
        area_right(axis, (int)min_i64(x, free_until), 0, STYLE_GOOD, name);
    }
}

static void draw_legend(const struct plot *plot, struct area area)
{
    int end = area.width;
    bool has_unicode = area.canvas->has_unicode;
    if (plot->second.name && area.width >= 30) {
        end = area_right(area, end, 0, STYLE_DIM, plot->second.name);
        end = area_right(area, end, 0, STYLE_SECOND, "  ┄ ");
        end = area_right(area, end, 0, STYLE_DIM, plot->main.name);
        end = area_right(area, end, 0, STYLE_ACCENT, has_unicode ? " ━ " : " * ");
    }
    area_text(area_part(area, 0, 0, end, 1), 0, 0, STYLE_BOLD, span_of(plot->title));
}

void plot_draw(const struct plot *plot, const struct board *board, struct area area)
{
    struct field field = {
        .area = area_part(area, LABEL_COLUMNS + 1, 1, area.width, area.height - 2),
        .from_s = board->point_count > 0 ? (double)board->points[0].start_s : 0,
    };
    field.until_s = fmax(end_of_axis_s(board), field.from_s + 1);
    if (field.area.width < 8 || field.area.height < 2) {
        return;
    }
    double least = NAN;
    double most = NAN;
    for (size_t i = 0; i < 2 * board->point_count; i++) {
        double value = value_at(i % 2 ? &plot->second : &plot->main, board, i / 2);
        least = isfinite(value) ? fmin(least, value) : least;
        most = isfinite(value) ? fmax(most, value) : most;
    }
    draw_legend(plot, area);
    for (int y = 0; y < field.area.height; y++) {
        area_repeat(area, LABEL_COLUMNS, 1 + y, 1, STYLE_DIM, "│");
    }
    area_right(area, LABEL_COLUMNS - 1, area.height - 1, STYLE_DIM,
               field.from_s > 0 ? plot_clock(field.from_s).text : "");
    area_repeat(area, LABEL_COLUMNS, area.height - 1, 1, STYLE_DIM, "└");
    draw_time_axis(&field, board,
                   area_part(area, LABEL_COLUMNS + 1, area.height - 1, area.width, 1));
    if (isnan(most)) {
        area_text(field.area, 2, field.area.height / 2, STYLE_DIM, span_of("no figures"));
        return;
    }
    field.low = least < 0 ? -ceiling_over(-least) : 0;
    field.high = most == 0 && least == 0 ? 1 : ceiling_over(most);
    label_level(area, 1, field.high);
    label_level(area, field.area.height, field.low);
    if (field.area.height >= 5 && field.area.height % 2 == 1) {
        label_level(area, 1 + field.area.height / 2, (field.low + field.high) / 2);
    }
    draw_line(&field, &plot->second, board, false);
    draw_line(&field, &plot->main, board, true);
}
