#include "cli/workload/drawing.h"

#include "cli/load/load_options.h"
#include "master/dataset/draws.h"

bool drawing_settle(struct options *options, const struct dataset_request *request,
                    struct error *error)
{
    struct load_settings *settings = options_settings(options);
    struct workload_source *source = &settings->workload.source;
    struct plan *plan = &settings->plan;
    int64_t samples = source->dataset.sample_count;
    int64_t most_requests = DRAWS_MAX_COUNT / plan_texts_per_request(plan);
    bool ok = true;
    if (plan->draw == DRAW_C_RAND) {
        if (plan->num_requests == 0 || plan->num_requests > most_requests) {
            return error_set(error,
                             "%s c-rand draws before the run; give --num-requests, up to %lld",
                             options_origin(options, "draw"), (long long)most_requests);
        }
        ok = draws_like_rand(plan->seed, samples, plan->num_requests * plan_texts_per_request(plan),
                             &source->draws);
    } else if (plan->draw == DRAW_RANDOM && settings->workload.size == 0 &&
               samples == request->wanted) {
        /* The file may have more rows than were taken, and each must have the same chance. */
        ok = draws_from_ranks(&source->dataset.ranks, plan->seed, &source->draws);
    }
    plan->drawn_samples = source->draws;
    return ok || error_out_of_memory(error);
}
