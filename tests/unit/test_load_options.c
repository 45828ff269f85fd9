#include "cli/load/load_options.h"

#include "common/base/clock.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/read_options.h"

#define HOST "-H http://127.0.0.1:1 "

static void has_the_promised_defaults(void **state)
{
    (void)state;
    struct options *options = accept_options(&master_syntax, HOST, NULL);
    const struct load_settings *settings = options_settings(options);
    const struct plan *plan = &settings->plan;
    assert_true(!plan->chat && plan->stream && plan->ignore_eos);
    assert_true(plan->models.count == 0 && !plan->provider && !plan->api_key);
    assert_int_equal(plan->prompt_tokens, 512);
    assert_int_equal(plan->max_tokens, 64);
    assert_near(plan->max_tokens_range, 0.3, 0);
    assert_near(plan->burstiness, 1, 0);
    assert_int_equal(plan->users, 0);
    assert_int_equal(plan->stop_timeout_ns, 30 * NS_PER_S);
    assert_int_equal(plan->request_timeout_ns, 600 * NS_PER_S);
    assert_int_equal(plan->lease_ns, 3 * NS_PER_S);

    const struct master_config *master = &settings->master;
    assert_int_equal(master->local_workers, 0);
    assert_int_equal(master->expect_workers, 1);
    assert_int_equal(master->expect_workers_max_wait_ns, 60 * NS_PER_S);
    assert_int_equal(master->worker_timeout_ns, 10 * NS_PER_S);
    assert_string_equal(master->bind_host, "127.0.0.1");
    assert_int_equal(master->bind_port, 5557);
    assert_int_equal(master->steady.mode, STEADY_AUTO);
    assert_true(!master->secret && !master->outputs.json && !master->quiet);

    struct options *again = accept_options(&master_syntax, HOST, NULL);
    assert_int_not_equal(plan->seed, ((struct load_settings *)options_settings(again))->plan.seed);
    options_destroy(&again);
    options_destroy(&options);
}

static void each_flag_fills_its_field(void **state)
{
    (void)state;
    setenv("THRONG_SECRET", "short", 1); /* not for `run` */
    struct options *options = accept_options(
        &run_syntax,
        HOST
        "-m m --provider VLLM --no-ignore-eos -p 2 -o 3 --max-tokens-distribution normal "
        "--max-tokens-range 0.5 --max-tokens-cap 4 --qps 5 --burstiness 0.25 --ramp-to 6 "
        "--ramp-shape exponential --ramp-time 7 -t 8 --num-requests 9 --stop-timeout 0 --seed 0 "
        "--steady-state 2s --max-error-rate 5% --json - -q --workers 3",
        NULL);
    const struct load_settings *settings = options_settings(options);
    const struct plan *plan = &settings->plan;
    assert_string_equal(plan->models.items[0], "m");
    assert_string_equal(plan->provider, "vllm");
    assert_false(plan->ignore_eos);
    assert_true(plan->prompt_tokens == 2 && plan->max_tokens == 3 && plan->max_tokens_cap == 4);
    assert_true(plan->max_tokens_distribution == LENGTH_NORMAL && plan->max_tokens_range == 0.5);
    assert_true(plan->qps == 5 && plan->qps_distribution == ARRIVAL_GAMMA &&
                plan->burstiness == 0.25);
    assert_true(plan->ramp_to_qps == 6 && plan->ramp_shape == RAMP_EXPONENTIAL);
    assert_true(plan->ramp_time_ns == 7 * NS_PER_S && plan->run_time_ns == 8 * NS_PER_S);
    assert_true(plan->num_requests == 9 && plan->stop_timeout_ns == 0 && plan->seed == 0);

    const struct master_config *master = &settings->master;
    assert_true(master->steady.mode == STEADY_AFTER_DURATION &&
                master->steady.after_ns == 2 * NS_PER_S);
    assert_near(master->max_error_rate, 0.05, 0);
    assert_string_equal(master->outputs.json, "-");
    assert_true(master->quiet && !master->secret);
    assert_true(master->local_workers == 3 && master->expect_workers == 3);
    options_destroy(&options);
}

static void refuses_options_that_contradict_or_do_nothing(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-u 1", "-H/--host is required"},
        {HOST "--qps 5 -r 1", "add that cap with -u"},
        {HOST "--qps 5 --burst 1", "--burst and --qps"},
        {HOST "-u 4 --spawn-batch 2", "--spawn-batch needs --spawn-rate"},
        {HOST "--spawn-jitter 1 --qps inf -u 2", "but --qps sets the pace"},
        {HOST "--spawn-jitter 1 --burst 1 -r 1", "but --burst sets the pace"},
        {HOST "--spawn-jitter 1 --stages 1:users=2", "but --stages sets the pace"},
        {HOST "--first-gap", "--first-gap is for the gaps of a set rate"},
        {HOST "--fit-gaps --qps inf --num-requests 5", "--fit-gaps is for the gaps of a set rate"},
        {HOST "--fit-gaps --qps 5 -t 5", "add --num-requests"},
        {HOST "--fit-gaps --qps 5 --ramp-to 6 --num-requests 5", "but --ramp-to changes it"},
        {HOST "--fit-gaps --stages 1:qps=2 --num-requests 5", "but --stages changes it"},
        {HOST "--fit-gaps --qps 5 --burstiness 2 --num-requests 10000001", "at most 10000000"},
        {HOST "--qps 1 --ramp-over requests", "--ramp-over needs a ramp"},
        {HOST "--qps 1 --ramp-to 5 --ramp-over requests -t 5", "add --num-requests"},
        {HOST "--qps 1 --ramp-to 5 --ramp-over requests --ramp-time 5", "or --ramp-time"},
        {HOST "--qps 1 --ramp-to 5 --ramp-over requests --rate-per-model", "needs one schedule"},
        {HOST "--metadata a=1 b", "--metadata: write KEY=VALUE"},
        {HOST "--metadata =1", "--metadata: write KEY=VALUE"},
        {HOST "--metadata a=\xFF", "not UTF-8"},
        {HOST "--qps inf -t 5", "add --num-requests"},
        {HOST "--qps inf --num-requests 10000001", "cap them with -u"},
        {HOST "--qps 0", "foot of a linear ramp"},
        {HOST "--qps 0 --ramp-to 5 -t 5 --ramp-shape exponential", "foot of a linear ramp"},
        {HOST "--qps 1e-9", "too small"},
        {HOST "--qps 2e7", "too large"},
        {HOST "--ramp-to 5 -t 5", "needs a finite --qps"},
        {HOST "--qps inf -u 1 --ramp-to 5 -t 5", "needs a finite --qps"},
        {HOST "--qps 1 --ramp-to 5", "--ramp-time, --run-time or --num-requests"},
        {HOST "--qps 1 --ramp-time 5", "--ramp-time needs a ramp"},
        {HOST "--qps 1 --ramp-shape exponential", "--ramp-shape needs a ramp"},
        {HOST "--qps 1 --burstiness 2 --qps-distribution constant", "asks for others"},
        {HOST "--burstiness 2", "--burstiness shapes the gaps"},
        {HOST "--qps-distribution poisson", "add a finite --qps"},
        {HOST "--max-tokens-cap 63", "below the 64 of --max-tokens"},
        {HOST "-t 10 --steady-state 10s", "--steady-state must be shorter than --run-time"},
        {HOST "--lease 10s", "--lease must be shorter than --worker-timeout"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_refusal(&run_syntax, cases[i][0], NULL, cases[i][1]);
    }
    expect_refusal(&sweep_syntax, HOST "--sweep-qps 1,2 -u 4 -r 1", NULL, "must hold one load");
    expect_refusal(&search_syntax, HOST "--fit-gaps", NULL, "--fit-gaps needs a count");
}

static void metadata_comes_as_words_a_list_or_a_mapping(void **state)
{
    (void)state;
    const char *const sources[][2] = {
        {HOST "--metadata a=0 b= --metadata c:d={\"x\":^\"y=z\"} a=1 --chat", NULL},
        {HOST, "metadata: [a=1, b=, 'c:d={\"x\": \"y=z\"}']"},
        {HOST, "metadata:\n  a: 1\n  b:\n  c:d: '{\"x\": \"y=z\"}'"},
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct options *options = accept_options(&run_syntax, sources[i][0], sources[i][1]);
        const struct load_settings *settings = options_settings(options);
        const struct text_list *pairs = &settings->master.metadata;
        assert_int_equal(pairs->count, 3);
        assert_string_equal(pairs->items[0], "a=1");
        assert_string_equal(pairs->items[1], "b=");
        assert_string_equal(pairs->items[2], "c:d={\"x\": \"y=z\"}");
        options_destroy(&options);
    }
}

static char *dump_record(const struct options *options)
{
    json_t *record = options_record(options);
    char *text = json_dumps(record, JSON_INDENT(2));
    json_decref(record);
    require(text);
    return text;
}

#define SAME_text(a, b) assert_string_equal((a) ? (a) : "", (b) ? (b) : "");
#define SAME_texts(a, b) assert_int_equal((a).count, (b).count);
#define SAME_flag(a, b) assert_int_equal(a, b);
#define SAME_integer(a, b) assert_int_equal(a, b);
#define SAME_real(a, b) assert_true((a) == (b));
#define SAME_integers SAME_texts
#define SAME_bytes(a, b) assert_int_equal((a).size, (b).size);
#define SAME_settings(a, b)                                                            \
    for (size_t at = 0; at < SETTING_COUNT; at++) {                                    \
        assert_true((a)[at].given == (b)[at].given && (a)[at].value == (b)[at].value); \
    }
#define SAME_scale(a, b) assert_memory_equal(&(a), &(b), sizeof(a));
#define SAME_stages(a, b)                                                         \
    assert_int_equal((a).count, (b).count);                                       \
    if ((a).count > 0) {                                                          \
        assert_memory_equal((a).items, (b).items, (a).count * sizeof *(a).items); \
    }
#define SAME_FIELD(type, name) SAME_##type(before->name, after->name)

static void the_record_is_a_config_file_for_the_same_plan(void **state)
{
    (void)state;
    static const char *const lines[] = {
        HOST,
        HOST
        "-m null --provider openai --chat --no-stream -u 4 -r 0.1 -t 1h0.5s --steady-state off",
        HOST "-m a\"\\:^#\xF0\x9F\x98\x80 --burst 250ms --seed 9007199254740991 --steady-state 3",
        HOST "--qps inf --num-requests 5 --max-error-rate 0.001% --max-tokens-cap 99",
        HOST "--qps 0 --ramp-to 1e7 --ramp-time 1m --qps-distribution poisson",
        HOST "--qps 0.1 --burstiness 0.001 --steady-state first-response",
        HOST "--qps 3 --qps-distribution gamma",
        HOST "--qps 3 --burstiness 2 --first-gap --fit-gaps --num-requests 9 -u 4 -r 2",
        HOST "--qps 0 --ramp-to 4 --ramp-over requests --num-requests 9 --metadata a= b=:^\n***",
        HOST "-u 9 -r 2.5 --spawn-batch 2 --spawn-jitter 1s",
        HOST "-H https://b -m a,b --model-weights 0.75,0.25 --served-model-name x,y --insecure",
        HOST "-m a -m b --qps 2 --rate-per-model --endpoint v2/chat/completions --num-warmups 3",
        HOST "--temperature 0 --top-k -1 --presence-penalty -0.5 --logprobs 0 --n 2 --best-of 3",
        HOST "--extra-body {\"a\":{\"b\":[1,0.5,\"2\",null,true,\"\",\"null\",[],{}]},\"c\":null}",
        HOST "--task embeddings --batch-size 8 --image http://i/1.png --image data:,x",
        HOST "--task transcription --ready-check-timeout 1m --request-id-prefix 12",
        HOST
        "--dataset prefix_repetition --turns 3 --think-time 2s --think-time-distribution normal",
        HOST "--prompt-text a\n\"b --prompt-randomize --no-calibrate --image-size 8x9,10 --chat",
        HOST "--prompt-chars 100 --calibrate --video data:,v",
        HOST "--stages 30s:users=10,1m:users=0:ramp:name=7",
        HOST "--stages 1:qps=0.25:name=null --stages 2h:qps=0 -u 3 -t 1h",
        HOST "--dataset padded --length-rounding down --max-tokens-distribution exponential "
             "--max-tokens-cap 9",
        HOST "--task rerank --query-tokens 9 --same-query --batch-size 4 --num-inputs 10",
        HOST "--image-size 8,9 --image-size-weights 0.1,0 --synthetic-images-range 1 "
             "--synthetic-images-cap 255 --add-special-tokens",
        HOST "--provider http --method put --body {}",
        "-H http://h/v2/models/m/infer --use-beam-search --n 4",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct options *first = accept_options(&run_syntax, lines[i], NULL);
        char *record = dump_record(first);
        struct options *second = accept_options(&run_syntax, "", record);
        struct options *on_master = accept_options(&master_syntax, "", record);
        char *second_record = dump_record(second);
        assert_string_equal(second_record, record);
        const struct plan *before = &((struct load_settings *)options_settings(first))->plan;
        const struct plan *after = &((struct load_settings *)options_settings(on_master))->plan;
        PLAN_FIELDS(SAME_FIELD)
        free(record);
        free(second_record);
        options_destroy(&first);
        options_destroy(&second);
        options_destroy(&on_master);
    }
}

static void the_record_holds_no_secret_and_asks_for_them_again(void **state)
{
    (void)state;
    setenv("THRONG_SECRET", "hunter2hunter2", 1);
    struct options *options = accept_options(
        &master_syntax,
        "-H http://u:hunter2@h?k=hunter2 -k hunter2 --header A:hunter2 --json hunter2 "
        "--master-bind-host hunter2",
        NULL);
    char *record = dump_record(options);
    options_destroy(&options);
    assert_null(strstr(record, "hunter2"));
    assert_contains(record, "\"A: ***\"");
    expect_refusal(&run_syntax, "", record, "give the whole URL with --host");
    expect_refusal(&run_syntax, HOST, record, "give the real one with --api-key");
    expect_refusal(&run_syntax, HOST "-k k", record, "give every header with --header");
    options = accept_options(&run_syntax, HOST "-k k --header A:b", record);
    options_destroy(&options);
    free(record);
}

static void a_limit_on_failed_requests_excuses_no_broken_script(void **state)
{
    (void)state;
    struct options *options = accept_options(&run_syntax, HOST "--threshold error_rate<1%", NULL);
    const struct load_settings *settings = options_settings(options);
    assert_true(settings->master.max_error_rate == 1 &&
                settings->master.goals.forbids_script_errors);
    options_destroy(&options);
    expect_refusal(&run_syntax, HOST "--threshold tasks.failed<1", NULL, "needs a script");
    expect_refusal(&run_syntax, HOST "--stages 1s:qps=1 --threshold error_rate{stage=2}<1", NULL,
                   "has no stage 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(has_the_promised_defaults, clear_variables),
        cmocka_unit_test_setup(a_limit_on_failed_requests_excuses_no_broken_script,
                               clear_variables),
        cmocka_unit_test_setup(each_flag_fills_its_field, clear_variables),
        cmocka_unit_test_setup(metadata_comes_as_words_a_list_or_a_mapping, clear_variables),
        cmocka_unit_test_setup(refuses_options_that_contradict_or_do_nothing, clear_variables),
        cmocka_unit_test_setup(the_record_is_a_config_file_for_the_same_plan, clear_variables),
        cmocka_unit_test_setup(the_record_holds_no_secret_and_asks_for_them_again, clear_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
