#ifndef VLLM_REPORT_H
#define VLLM_REPORT_H

#include "cli/compat/dialect.h"

struct audience *vllm_report_open(const struct stand_in *stand_in, struct error *error);
void vllm_report_close(struct audience *audience);

#endif
