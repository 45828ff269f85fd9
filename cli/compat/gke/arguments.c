#include "cli/compat/gke/arguments.h"

#include "cli/compat/argument_types.h"
#include "cli/host_type.h"
#include "cli/load/list_types.h"
#include "common/plan.h"

#define FIELD(name) offsetof(struct gke_arguments, name)

static const struct option server_options[] = {
    {
        .name = "backend",
        .type = &option_choice,
        .offset = FIELD(backend),
        .fallback = "vllm",
        .choice_at = gke_backend_name,
        .help = "The kind of server",
    },
    {
        .name = "host",
        .type = &name_or_url_type,
        .offset = FIELD(host),
        .fallback = "localhost",
        .help = "The server's name or address, or its whole URL",
    },
    {
        .name = "port",
        .type = &option_port,
        .offset = FIELD(port),
        .fallback = "7080",
        .min = "1",
        .help = "Its port",
    },
    {
        .name = "endpoint",
        .type = &any_text_type,
        .offset = FIELD(endpoint),
        .placeholder = "PATH",
        .fallback = "generate",
        .help = "The path to post to; vllm always has v1/completions",
    },
    {
        .name = "models",
        .type = &name_list_type,
        .offset = FIELD(models),
        .placeholder = "NAMES",
        .help = "Models to test at the same time, with commas (required)",
    },
    {
        .name = "sax_model",
        .type = &any_text_type,
        .offset = FIELD(sax_model),
        .placeholder = "NAME",
        .help = "What requests to sax call the model, if not what --models does",
    },
    {
        .name = "tokenizer",
        .type = &option_text,
        .offset = FIELD(tokenizer),
        .placeholder = "NAME",
        .help = "A tokenizer.json, its folder, or a Hugging Face name (required)",
    },
    {
        .name = "trust-remote-code",
        .type = &option_switch,
        .offset = FIELD(trusts_remote_code),
        .help = NO_EFFECT "Throng reads only tokenizer.json, and runs no code of a model",
    },
};

static const struct option load_options[] = {
    {
        .name = "dataset",
        .type = &option_path,
        .offset = FIELD(dataset_path),
        .help = "A ShareGPT file",
    },
    {
        .name = "max-input-length",
        .type = &option_integer,
        .offset = FIELD(max_input_tokens),
        .fallback = "1024",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out longer prompts",
    },
    {
        .name = "max-output-length",
        .type = &option_integer,
        .offset = FIELD(max_output_tokens),
        .fallback = "1024",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_TOKENS),
        .help = "Leave out prompts with a longer answer",
    },
    {
        .name = "use-dummy-text",
        .type = &option_switch,
        .offset = FIELD(uses_dummy_text),
        .help = "In place of a dataset, repeat token 0, with both lengths at those limits",
    },
    {
        .name = "num-prompts",
        .type = &option_integer,
        .offset = FIELD(num_prompts),
        .fallback = "1000",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_USERS),
        .help = "Requests to each model",
    },
    {
        .name = "request-rate",
        .type = &option_real,
        .offset = FIELD(request_rate),
        .fallback = "inf",
        .min = "0.000001",
        .max = "inf",
        .help = "Poisson arrivals a second at each model; inf sends all at once",
    },
    {
        .name = "seed",
        .type = &option_integer,
        .offset = FIELD(seed),
        .help = "Decides prompts and gaps; by default the Unix time",
    },
    {
        .name = "stream-request",
        .type = &option_switch,
        .offset = FIELD(streams),
        .help = "Stream from vllm or jetstream, which gives the time to first token",
    },
    {
        .name = "request-timeout",
        .type = &option_real,
        .offset = FIELD(request_timeout_s),
        .placeholder = "SECONDS",
        .fallback = "10800",
        .max = OPTION_LITERAL(GKE_LONGEST_TIMEOUT_S),
        .help = "Fail a request that has not finished in this time; 0 waits for a year",
    },
    {
        .name = "best-of",
        .type = &option_integer,
        .offset = FIELD(best_of),
        .fallback = "1",
        .min = "1",
        .max = OPTION_LITERAL(PLAN_MAX_CHOICES),
        .help = "Sequences or beams for the server to write",
    },
    {
        .name = "use-beam-search",
        .type = &option_switch,
        .offset = FIELD(searches_beams),
        .help = "Search with beams, at a temperature of 0 instead of 1",
    },
    {
        .name = "top-k",
        .type = &option_integer,
        .offset = FIELD(top_k),
        .fallback = "32000",
        .min = "-1",
        .help = "For naive_transformers, the likeliest tokens to sample from",
    },
};

static const struct option output_options[] = {
    {
        .name = "machine-cost",
        .type = &option_real,
        .offset = FIELD(machine_cost_per_h),
        .placeholder = "DOLLARS",
        .help = "What the server costs for an hour, to show the cost of 1,000 output tokens",
    },
    {
        .name = "save-json-results",
        .type = &option_switch,
        .offset = FIELD(saves_json),
        .help = "Write a JSON file for each model",
    },
    {
        .name = "file-prefix",
        .type = &any_text_type,
        .offset = FIELD(file_prefix),
        .fallback = "benchmark",
        .help = "How the names of those files begin",
    },
    {
        .name = "save-aggregated-result",
        .type = &option_switch,
        .offset = FIELD(aggregates),
        .help = "Also report all models together",
    },
    {
        .name = "additional-metadata-metrics-to-save",
        .type = &any_text_type,
        .offset = FIELD(extra_dimensions),
        .placeholder = "JSON",
        .help = "An object to merge into each file's dimensions",
    },
    {
        .name = "output-bucket",
        .type = &option_text,
        .offset = FIELD(bucket),
        .placeholder = "BUCKET",
        .help = "Upload the files to this bucket of Google Cloud Storage",
    },
    {
        .name = "output-bucket-filepath",
        .type = &any_text_type,
        .offset = FIELD(bucket_folder),
        .placeholder = "FOLDER",
        .help = "Put them in this folder of it",
    },
    {
        .name = "scrape-server-metrics",
        .type = &option_switch,
        .offset = FIELD(scrapes),
        .help = "Add what Google's Managed Prometheus has of vllm or jetstream",
    },
};

static const struct option address_options[] = {
    {
        .name = "prometheus-port",
        .type = &option_port,
        .offset = FIELD(prometheus_port),
        .fallback = "9090",
        .help = "Serve the live figures at /metrics on this port; 0 picks a free one",
    },
    {
        .name = "prometheus-host",
        .type = &host_type,
        .offset = FIELD(prometheus_host),
        .fallback = "*",
        .help = "Address to serve them on; * is every one. Whoever reaches it can read them",
    },
    {
        .name = "output-bucket-endpoint",
        .type = &option_text,
        .offset = FIELD(bucket_endpoint),
        .placeholder = "URL",
        .help = "Upload through this address in place of https://storage.googleapis.com",
    },
    {
        .name = "monitoring-endpoint",
        .type = &option_text,
        .offset = FIELD(monitoring_endpoint),
        .placeholder = "URL",
        .fallback = "https://monitoring.googleapis.com",
        .help = "Where to ask for server metrics",
    },
};

static const struct option_section server_rows = OPTION_SECTION("Server", server_options);
static const struct option_section load_rows = OPTION_SECTION("Load", load_options);
static const struct option_section output_rows = OPTION_SECTION("Outputs", output_options);
static const struct option_section address_rows =
    OPTION_SECTION("Addresses that the original fixes", address_options);

static const struct command_section sections[] = {
    {&server_rows, 0},  {&load_rows, 0},   {&output_rows, 0},
    {&address_rows, 0}, {&own_section, 0}, {&own_cluster_section, 0},
};

json_t *gke_extra_dimensions(const struct gke_arguments *arguments)
{
    const char *text = arguments->extra_dimensions;
    return text && *text ? json_loads(text, 0, NULL) : json_object();
}

static bool check_models(const struct text_list *models, struct error *error)
{
    for (size_t i = 0; i < models->count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(models->items[i], models->items[earlier]) == 0) {
                return error_set(error,
                                 "--models names %.200s twice; name it once, and raise "
                                 "--request-rate and --num-prompts",
                                 models->items[i]);
            }
        }
    }
    return models->count > 0 ||
           error_set(error, "--models is required, as in --models google/gemma-2b");
}

static bool finish(struct options *options, struct error *error)
{
    const struct gke_arguments *arguments = options_settings(options);
    json_t *dimensions = gke_extra_dimensions(arguments);
    bool is_object = json_is_object(dimensions);
    json_decref(dimensions);
    if (!is_object) {
        return error_set(error, "--additional-metadata-metrics-to-save must be a JSON object, as "
                                "in '{\"gpu\": \"L4\"}'");
    }
    if (!arguments->tokenizer) {
        return error_set(error, "--tokenizer is required; give the model's name or its folder");
    }
    if (!arguments->dataset_path && !arguments->uses_dummy_text) {
        return error_set(error, "give a ShareGPT file with --dataset, or --use-dummy-text");
    }
    return check_models(&arguments->models, error);
}

const struct command gke_syntax = {
    .name = "compat gke",
    .summary = "Run the GKE latency profile generator's benchmark",
    .usage = "--models NAMES --tokenizer NAME [options]",
    .example = "--port 8000 --models qwen --tokenizer Qwen/Qwen3-8B --dataset sharegpt.json "
               "--request-rate 5",
    .sections = sections,
    .section_count = COUNT_OF(sections),
    .settings_size = sizeof(struct gke_arguments),
    .is_foreign = true,
    .finish = finish,
};
