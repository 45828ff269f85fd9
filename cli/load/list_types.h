#ifndef LIST_TYPES_H
#define LIST_TYPES_H

#include "cli/options/option.h"
#include "common/plan.h"

/* Lists that may be repeated or written with commas, since a variable cannot be repeated. A list of
 * one is recorded as that value. */

extern const struct option_type url_list_type;      /* struct text_list */
extern const struct option_type name_list_type;     /* the same */
extern const struct option_type ssh_host_list_type; /* the same */
extern const struct option_type weight_list_type;   /* plan_integers */
extern const struct option_type size_list_type;     /* the same: widths and heights, in turn */

/* A weight for each size of image, which may be 0. */
struct size_weights {
    double items[PLAN_MAX_IMAGE_SIZES];
    size_t count;
};
extern const struct option_type size_weights_type;

/* For other types of this kind. NULL if memory runs out. */
json_t *list_record_each(const struct text_list *list, json_t *(*record)(const char *item));
json_t *list_record_url(const char *url);

#endif
