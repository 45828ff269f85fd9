#ifndef OWN_OPTIONS_H
#define OWN_OPTIONS_H

#include "cli/compat/translation.h"
#include "cli/options/option.h"

/* What every dialect takes beside its program's arguments. */
struct own_arguments {
    int64_t workers;
    char *record_path;
    char *json_path;
    double max_error_rate;
    char *secret_path;
    bool allows_plaintext;
    bool prints_native;
    struct text_list overrides;

    int64_t expect_workers;
    char *bind_host;
    int64_t bind_port;
};

/* Rows of a struct own_arguments. A program that has flags of the second's names leaves it out. */
extern const struct option_section own_section;
extern const struct option_section own_cluster_section;

/* Before the dialect's translation, which may choose another. The dialect's settings must begin
 * with a struct own_arguments. */
bool own_options_choose_command(struct translation *translation, struct error *error);

/* After it: those that the command takes. */
void own_options_pass_on(struct translation *translation);

#endif
