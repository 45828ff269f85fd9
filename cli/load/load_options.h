#ifndef LOAD_OPTIONS_H
#define LOAD_OPTIONS_H

#include "cli/load/attachments.h"
#include "cli/load/script_options.h"
#include "cli/load/transport_options.h"
#include "cli/options/options.h"
#include "cli/secret_options.h"
#include "cli/workload/workload_options.h"
#include "common/plan.h"
#include "master/master_config.h"

/* The settings of `throng run` and `throng master`. */
struct load_settings {
    struct plan plan; /* borrows from the next four */
    struct script_files script;
    struct workload_settings workload;
    struct attachments attachments;
    struct transport_files certificates;
    struct master_config master; /* borrows the secret */
    struct secret_settings secret;
    int64_t workers; /* as given; 0 for auto */
    bool dry_run;
};

/* Rows of a struct plan. */
extern const struct option_section server_section;
extern const struct option_section request_section;
extern const struct option_section sampling_section;
extern const struct option_section load_section;
extern const struct option_section ending_section;

/* Rows of a struct load_settings. */
extern const struct option_section prelude_section;
extern const struct option_section local_section;
extern const struct option_section deadline_section;

/* Rows of a struct master_config. */
extern const struct option_section cluster_section;

/* Settle the workers that a command starts, or the link to those that it waits for. */
bool own_workers_finish(struct options *options, struct error *error);
bool other_workers_finish(struct options *options, struct error *error);

/* Checks the options that both commands have against each other, and derives what is left. */
bool load_finish(struct options *options, struct error *error);

/* Derives --num-requests from --num-inputs, before any rule asks for it. */
bool request_settle_count(struct options *options, struct error *error);

/* Its part for servers and requests. */
bool request_finish(struct options *options, struct error *error);

#endif
