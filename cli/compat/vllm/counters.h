#ifndef VLLM_COUNTERS_H
#define VLLM_COUNTERS_H

#include "cli/compat/translation.h"
#include "master/scrape/server_figures.h"

/* The figures that come from the growth of a server's counters. */

void vllm_counters_ask(struct translation *translation);

/* Adds the keys of speculative and diffusion decoding, if there was any. Takes the object, and
 * gives NULL if memory runs out. */
json_t *vllm_counters_add(json_t *object, const struct server_figures *server, double duration_s);

#endif
