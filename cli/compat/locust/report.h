#ifndef LOCUST_REPORT_H
#define LOCUST_REPORT_H

#include "cli/compat/dialect.h"

struct audience *locust_report_open(const struct stand_in *stand_in, struct error *error);
void locust_report_close(struct audience *audience);

#endif
