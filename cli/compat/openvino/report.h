#ifndef OPENVINO_REPORT_H
#define OPENVINO_REPORT_H

#include "cli/compat/dialect.h"

struct audience *openvino_report_open(const struct stand_in *stand_in, struct error *error);
void openvino_report_close(struct audience *audience);

#endif
