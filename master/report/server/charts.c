#include <math.h>
#include <stdlib.h>

#include "master/report/html/chart.h"
#include "master/report/server/server_report.h"
#include "master/scrape/server_figures.h"

#define MAX_LINES 3
#define FIELD(name) offsetof(struct server_figures, name)

struct line_source {
    const char *name; /* NULL past the last */
    size_t offset;
};

struct chart_source {
    const char *title;
    const char *unit;
    double scale;
    struct line_source lines[MAX_LINES];
};

static const struct chart_source built_in[] = {
    {"Server: load",
     "requests",
     1,
     {{"running", FIELD(running_requests.mean)}, {"queued", FIELD(queued_requests.mean)}}},
    {"Server: cache and slots",
     "%",
     100,
     {{"KV cache use", FIELD(kv_cache_usage.mean)},
      {"prefix cache hits", FIELD(prefix_cache_hit_rate)},
      {"slots in use", FIELD(slot_usage.mean)}}},
    {"Server: draft acceptance",
     "%",
     100,
     {{"all tokens", FIELD(acceptance_rate)},
      {"position 0", FIELD(acceptance_at[0])},
      {"position 1", FIELD(acceptance_at[1])}}},
    {"Server: acceptance length", "tokens", 1, {{"mean", FIELD(acceptance_length)}}},
};

struct drawing {
    const char *axis_id;
    struct server_figures *figures;
    size_t count;
    double *values; /* MAX_LINES rows of that many */
    struct buffer *out;
};

static void draw(const struct drawing *drawing, const struct chart_source *source)
{
    static const enum chart_style styles[MAX_LINES] = {CHART_FIRST, CHART_SECOND, CHART_THIRD};
    struct chart_line lines[MAX_LINES] = {0};
    size_t line = 0;
    for (; line < MAX_LINES && source->lines[line].name; line++) {
        double *values = drawing->values + line * drawing->count;
        for (size_t i = 0; i < drawing->count; i++) {
            memcpy(&values[i], (const char *)&drawing->figures[i] + source->lines[line].offset,
                   sizeof *values);
            values[i] *= source->scale;
        }
        lines[line] = (struct chart_line){source->lines[line].name, styles[line], values};
    }
    struct chart chart = {drawing->axis_id, source->title, source->unit, lines, line,
                          drawing->count};
    chart_write(&chart, drawing->out);
}

static void draw_named(const struct drawing *drawing, size_t number)
{
    const struct server_named *named = &drawing->figures[0].named[number];
    bool is_rate = named->kind == NAMED_COUNTER;
    size_t offset = (is_rate ? FIELD(named[0].per_s) : FIELD(named[0].level.mean)) +
                    number * sizeof(struct server_named);
    struct buffer title = {0};
    buffer_printf(&title, "Server: %s", named->name);
    draw(drawing, &(struct chart_source){buffer_text(&title),
                                         is_rate ? "per second" : "",
                                         1,
                                         {{is_rate ? "rate" : "mean", offset}}});
    drawing->out->failed |= title.failed;
    buffer_free(&title);
}

void server_write_charts(const struct result *result, const char *axis_id,
                         const struct time_point *points, size_t count, struct buffer *out)
{
    if (!result->server_readings || count == 0) {
        return;
    }
    struct drawing drawing = {axis_id, calloc(count, sizeof *drawing.figures), count,
                              calloc(MAX_LINES * count, sizeof *drawing.values), out};
    if (drawing.figures && drawing.values) {
        for (size_t i = 0; i < count; i++) {
            drawing.figures[i] =
                server_figures_at(result, (double)points[i].start_s, points[i].length_s);
        }
        for (size_t i = 0; i < COUNT_OF(built_in); i++) {
            draw(&drawing, &built_in[i]);
        }
        for (size_t i = 0; i < drawing.figures[0].named_count; i++) {
            draw_named(&drawing, i);
        }
    } else {
        out->failed = true;
    }
    free(drawing.figures);
    free(drawing.values);
}
