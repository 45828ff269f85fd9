#include "cli/compat/locust/output_paths.h"

#include <errno.h>

#include "cli/compat/locust/arguments.h"
#include "common/base/folders.h"
#include "master/report/output_file.h"
#include "master/report/publish.h"

static bool make_folder(const char *flag, char *path, struct error *error)
{
    return !path || folders_make_above(path) ||
           error_set(error, "%s: cannot write in the folder of %.300s: %s; name another", flag,
                     path, strerror(errno));
}

static bool check_apart(const char *flag, const char *path, const char *other, struct error *error)
{
    return !other || !output_file_is_same(path, other) ||
           error_set(
               error,
               "%s would write to %.300s, which has another use in this run; name another file",
               flag, path);
}

static bool check_file(const struct stand_in *stand_in, const char *name, const char *path,
                       struct error *error)
{
    const struct locust_arguments *arguments = options_settings(stand_in->arguments);
    const struct master_config *master = &stand_in->native->master;
    const char *flag = options_origin(stand_in->arguments, name);
    const char *prompt = arguments->prompt_text;
    return output_file_check(flag, path, error) &&
           publish_check_spares(&master->outputs, path, error) &&
           check_apart(flag, path, master->record_path, error) &&
           check_apart(flag, path, prompt && *prompt == '@' ? prompt + 1 : NULL, error);
}

bool locust_prepare_outputs(const struct stand_in *stand_in, const struct locust_csv *csv,
                            struct error *error)
{
    const struct options *options = stand_in->arguments;
    const char *summary =
        ((const struct locust_arguments *)options_settings(options))->summary_path;
    const char *csv_flag = options_origin(options, "csv");
    bool ok = make_folder(csv_flag, csv->paths[0], error) &&
              make_folder(options_origin(options, "html"), stand_in->native->master.outputs.html,
                          error) &&
              (!summary || check_file(stand_in, "summary-file", summary, error));
    for (size_t i = 0; ok && i < LOCUST_CSV_COUNT && csv->paths[i]; i++) {
        ok = check_file(stand_in, "csv", csv->paths[i], error) &&
             check_apart(csv_flag, csv->paths[i], summary, error);
    }
    return ok;
}
