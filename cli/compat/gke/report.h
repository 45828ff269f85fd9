#ifndef GKE_REPORT_H
#define GKE_REPORT_H

#include "cli/compat/dialect.h"

struct audience *gke_report_open(const struct stand_in *stand_in, struct error *error);
void gke_report_close(struct audience *audience);

#endif
