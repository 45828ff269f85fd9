#ifndef QUERY_H
#define QUERY_H

#include "master/scrape/outbox.h"

/* Asks a Prometheus for what it has scraped from the servers, and blocks. */

/* Before the load, so that a wrong address or token shows early. */
void query_try(const struct scrape_kit *kit);

/* After it. Waits for a scrape that is later than the end of the load. */
void query_run(const struct scrape_kit *kit, int64_t start_ns);

/* Appends the URL of one of its paths, with one parameter. */
void query_write_url(const struct scrape_config *config, const char *path, const char *key,
                     const char *value, struct buffer *out);

#endif
