#ifndef GKE_GOOGLE_H
#define GKE_GOOGLE_H

#include "common/base/buffer.h"
#include "common/base/error.h"

/* The account and the project of this machine: from variables, else from gcloud, else from the
 * metadata server. Both block, and fill an empty buffer. No error quotes what they found. */

bool google_find_token(struct buffer *token, struct error *error);

/* Fit for the path of a URL. */
bool google_find_project(struct buffer *project, struct error *error);

#endif
