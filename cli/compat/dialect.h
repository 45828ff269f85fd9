#ifndef DIALECT_H
#define DIALECT_H

#include "cli/compat/screen.h"
#include "cli/compat/translation.h"
#include "cli/load/load_options.h"
#include "master/audience.h"

/* One of the programs that Throng stands in for: its arguments, and its reports. */

/* All borrowed, and alive until the audience is closed. */
struct stand_in {
    const struct options *arguments; /* the program's own */
    struct load_settings *native; /* checked and complete; the plan's `lists_` may be turned on */
    struct screen *screen;
};

struct dialect {
    const char *name;
    const char *program;
    const struct command *syntax;
    const char *leading_words[3]; /* what may be left of the program's name; ends with NULL */

    /* False for what is wrong or refused. */
    bool (*translate)(struct translation *translation, struct error *error);

    /* Before the load, so it checks that its files can be written. NULL on failure. Requests come
     * to the audience with their details. */
    struct audience *(*open)(const struct stand_in *stand_in, struct error *error);
    void (*close)(struct audience *audience);
};

extern const struct dialect gke_dialect;
extern const struct dialect locust_dialect;
extern const struct dialect openvino_dialect;
extern const struct dialect vllm_dialect;

#endif
