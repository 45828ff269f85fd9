#ifndef PADDING_H
#define PADDING_H

#include "cli/options/options.h"
#include "cli/workload/counters.h"

/* For --dataset padded: checks the length, finds the pad token's text, and counts the prompt if
 * there is a tokenizer. */
bool padding_settle(struct options *options, struct sample_counter *counter, struct error *error);

#endif
