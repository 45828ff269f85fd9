#include "master/dataset/dataset.h"

#include <stdlib.h>

#include "master/dataset/encoding.h"
#include "master/dataset/layout.h"
#include "master/dataset/selection.h"
#include "master/dataset/trace.h"

bool dataset_load(const struct dataset_request *request, struct dataset *dataset,
                  struct error *error)
{
    *dataset = (struct dataset){0};
    struct reading reading = {.request = request};
    bool ok = rows_open(&reading.rows, request, error) && layout_settle(&reading) &&
              (reading.kind >= DATASET_MOONCAKE
                   ? trace_load(&reading, dataset)
                   : selection_load(&reading, SELECTION_WAITING_BYTES, dataset)) &&
              reading_conclude(&reading, dataset);
    dataset->kind = reading.kind;
    rows_close(&reading.rows);
    return ok;
}

void dataset_free(struct dataset *dataset)
{
    buffer_free(&dataset->samples);
    buffer_free(&dataset->files);
    free(dataset->arrivals_ns.items);
    free(dataset->ranks.items);
    free(dataset->sound_name);
    text_list_free(&dataset->warnings);
    *dataset = (struct dataset){0};
}

bool dataset_read_text(const char *path, size_t max_bytes, struct buffer *text, struct error *error)
{
    struct source source;
    if (source_open(&source, path, path, error)) {
        struct span whole = source_fill(&source, max_bytes + (max_bytes < SIZE_MAX));
        size_t valid = encoding_valid_size(whole);
        if (whole.size > max_bytes) {
            source_fail(&source, "it is longer than %zu bytes; shorten it", max_bytes);
        } else if (valid < whole.size) {
            source_drop(&source, valid);
            source_fail(&source, "line %lld is not UTF-8 text; " ENCODING_ADVICE,
                        (long long)source.line);
        } else if (!source.failed) {
            buffer_append(text, whole.data, whole.size);
        }
    }
    bool ok = !source.failed && (!text->failed || error_out_of_memory(error));
    source_close(&source);
    return ok;
}
