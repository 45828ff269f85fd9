/* The input is read as locust.conf, then as TOML. What is accepted must be recordable, and what is
 * refused must be given a place. */

#include <stdlib.h>

#include "cli/compat/locust/arguments.h"
#include "cli/compat/locust/config_files.h"
#include "cli/options/slots.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const char *path, struct span input)
{
    struct options *options = options_new(&locust_syntax, NULL);
    struct error error = {0};
    if (!options) {
        return;
    }
    bool ok = locust_config_parse(options, path, input, &error);
    json_t *record = ok ? options_record(options) : NULL;
    if (ok ? !record : !span_starts_with(span_of(error.message), path)) {
        abort();
    }
    json_decref(record);
    options_destroy(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span input = {(const char *)data, size};
    check("locust.conf", input);
    check("locust.toml", input);
    return 0;
}
