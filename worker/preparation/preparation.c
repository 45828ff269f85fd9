#include "worker/preparation/preparation.h"

#include "common/url.h"
#include "worker/providers/suitability.h"

static enum exit_code make_requests(struct preparation *preparation, struct error *error)
{
    const struct plan *plan = &preparation->plan;
    bool ok = provider_check(provider_find(plan->provider), plan, error) &&
              request_maker_init(&preparation->maker, plan, &preparation->credentials,
                                 buffer_span(&preparation->probe.server_info), error);
    return ok ? EXIT_CODE_DONE : EXIT_CODE_USAGE;
}

static enum exit_code make_workload(struct preparation *preparation, struct error *error)
{
    const struct plan *plan = &preparation->plan;
    preparation->script = plan->script ? script_load(plan, NULL, error) : NULL;
    preparation->is_ready =
        (!plan->script || preparation->script) &&
        (workload_init(&preparation->workload, plan) || error_out_of_memory(error));
    return preparation->is_ready ? EXIT_CODE_DONE : EXIT_CODE_COULD_NOT_START;
}

enum exit_code preparation_complete(struct preparation *preparation, struct error *error)
{
    enum exit_code code = make_requests(preparation, error);
    return code == EXIT_CODE_DONE ? make_workload(preparation, error) : code;
}

static void on_calibrated(struct calibrator *calibrator, plan_scale scale)
{
    struct preparation *preparation = CONTAINER_OF(calibrator, struct preparation, calibrator);
    struct error error = {0};
    preparation->plan.scale = scale;
    preparation->on_done(preparation, make_workload(preparation, &error), &error);
}

static void on_probed(struct probe *probe, enum exit_code code, const struct error *error)
{
    struct preparation *preparation = CONTAINER_OF(probe, struct preparation, probe);
    struct error own_error = {0};
    preparation->patience_left_ns = max_i64(probe->give_up_ns - loop_now_ns(probe->loop), 0);
    if (code != EXIT_CODE_DONE) {
        preparation->on_done(preparation, code, error);
        return;
    }
    code = make_requests(preparation, &own_error);
    if (code == EXIT_CODE_DONE && calibration_applies(probe->plan, preparation->maker.provider)) {
        preparation->calibrator = (struct calibrator){
            .query = {.loop = probe->loop,
                      .transport = probe->transport,
                      .plan = probe->plan,
                      .credentials = probe->credentials},
            .on_done = on_calibrated,
        };
        calibrator_start(&preparation->calibrator, &preparation->maker);
        return;
    }
    preparation->on_done(preparation,
                         code == EXIT_CODE_DONE ? make_workload(preparation, &own_error) : code,
                         &own_error);
}

static void on_waiting(struct probe *probe, const char *cause)
{
    struct preparation *preparation = CONTAINER_OF(probe, struct preparation, probe);
    preparation->on_waiting(preparation, cause);
}

static bool check_plan(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->urls.count; i++) {
        if (!url_check(plan->urls.items[i], error)) {
            return false;
        }
    }
    return !plan->provider || provider_find(plan->provider) ||
           error_set(error, "this worker does not know the provider %s; upgrade it",
                     plan->provider);
}

static bool make_room(struct preparation *preparation, const struct parcel *parcel,
                      struct error *error)
{
    int64_t concurrency = plan_concurrency(&preparation->plan);
    int64_t workers = parcel->assignment.workers;
    int64_t connections = divide_up(concurrency, workers);
    bool all_are_local = parcel->assignment.local_workers == workers;
    return preparation->make_room(connections, all_are_local ? concurrency : connections, error);
}

static bool add_own_credentials(struct preparation *preparation, struct error *error)
{
    const struct own_credentials *own = &preparation->own;
    struct plan *plan = &preparation->plan;
    bool ok = plan->api_key || !own->api_key || text_replace(&plan->api_key, own->api_key);
    for (size_t i = 0; ok && i < own->headers.count; i++) {
        ok = text_list_add(&plan->headers, span_of(own->headers.items[i]));
    }
    return ok || error_out_of_memory(error);
}

/* The transport remembers its settings and the headers, so this is done only once. */
static bool set_up_transport(struct preparation *preparation, struct error *error)
{
    const struct plan *plan = &preparation->plan;
    struct transport *transport = preparation->probe.transport;
    struct transport_settings settings = {
        .ca_pem = plan->ca_pem,
        .client_cert_pem = plan->client_cert_pem,
        .client_key_pem = plan->client_key_pem,
        .proxy = plan->proxy,
        .insecure = plan->insecure,
        .http2 = plan->http2,
        .only_libcurl = plan->only_libcurl,
        .new_connections = !plan->keep_alive,
    };
    bool was_set_up = preparation->has_set_up_transport;
    preparation->has_set_up_transport = true;
    return was_set_up ||
           (transport->configure(transport, &settings, error) &&
            (credentials_init(&preparation->credentials, plan) || error_out_of_memory(error)));
}

static void forget_plan(struct preparation *preparation)
{
    probe_free(&preparation->probe);
    calibrator_free(&preparation->calibrator);
    request_maker_free(&preparation->maker);
    workload_free(&preparation->workload);
    script_destroy(&preparation->script);
    plan_free(&preparation->plan);
    preparation->is_ready = false;
}

void preparation_start(struct preparation *preparation, struct parcel *parcel)
{
    forget_plan(preparation);
    preparation->plan = parcel->assignment.plan;
    parcel->assignment.plan = (struct plan){0};
    struct error error;
    if (!check_plan(&preparation->plan, &error) || !make_room(preparation, parcel, &error) ||
        !add_own_credentials(preparation, &error) || !set_up_transport(preparation, &error)) {
        preparation->on_done(preparation, EXIT_CODE_COULD_NOT_START, &error);
        return;
    }
    preparation->probe.plan = &preparation->plan;
    preparation->probe.credentials = &preparation->credentials;
    preparation->probe.on_done = on_probed;
    preparation->probe.on_waiting = on_waiting;
    probe_start(&preparation->probe);
}

void preparation_stop(struct preparation *preparation)
{
    probe_stop(&preparation->probe);
    calibrator_free(&preparation->calibrator);
}

void preparation_free(struct preparation *preparation)
{
    forget_plan(preparation);
    credentials_free(&preparation->credentials);
}
