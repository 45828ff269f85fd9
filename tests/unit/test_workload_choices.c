/* From a command line to the content of its requests. */
#include "tests/unit/support/check.h"

#include "cli/load/load_options.h"
#include "common/padded.h"
#include "common/stats/moments.h"
#include "master/report/wording.h"
#include "tests/unit/support/memory_file.h"
#include "tests/unit/support/read_options.h"
#include "tests/unit/support/word_tokenizer.h"
#include "worker/workload/lengths.h"
#include "worker/workload/workload.h"

#define HOST "-H http://127.0.0.1:1 --provider vllm -m m "
#define ROWS 50
#define SPECIAL_TOKENS 2

static struct memory_file tokenizer_file, rows_file, trace_file;
static struct options *options;
static const struct plan *plan;
static struct workload workload;

/* In both files, usable row n asks for n + 1 tokens, and is followed by one that is filtered out.
 */
static int write_files(void **state)
{
    struct buffer rows = {0};
    struct buffer trace = {0};
    buffer_append_text(&trace, "Timestamp,Model,Request tokens,Response tokens\n");
    for (int row = 0; row < ROWS; row++) {
        buffer_printf(&rows, "{\"prompt\": \"p\", \"output_tokens\": %d}\n", row + 1);
        buffer_append_text(&rows, "{\"prompt\": \"p\", \"output_tokens\": 0}\n");
        buffer_printf(&trace, "%d,GPT-4,9,%d\n%d,ChatGPT,9,999\n", row, row + 1, row);
    }
    tokenizer_file = word_tokenizer_file();
    rows_file = memory_file_of(buffer_span(&rows));
    trace_file = memory_file_of(buffer_span(&trace));
    buffer_free(&rows);
    buffer_free(&trace);
    return clear_variables(state);
}

static int finish(void **state)
{
    (void)state;
    workload_free(&workload);
    workload = (struct workload){0};
    options_destroy(&options);
    return 0;
}

/* The words TOKENIZER, ROWS and TRACE stand for the flags that name those files. */
static void spell(const char *words, struct buffer *line)
{
    buffer_append_text(line, HOST);
    for (struct span word; *words; words += word.size + (words[word.size] == ' ')) {
        word = (struct span){words, strcspn(words, " ")};
        if (span_is(word, "TOKENIZER")) {
            buffer_printf(line, "--tokenizer %s ", tokenizer_file.path);
        } else if (span_is(word, "ROWS")) {
            buffer_printf(line, "--dataset-path %s ", rows_file.path);
        } else if (span_is(word, "TRACE")) {
            buffer_printf(line, "--dataset-path %s --dataset-category GPT-4 ", trace_file.path);
        } else {
            buffer_printf(line, "%.*s ", (int)word.size, word.data);
        }
    }
}

static void start_seeded(int seed, const char *words)
{
    struct buffer line = {0};
    finish(NULL);
    spell(words, &line);
    buffer_printf(&line, "--seed %d", seed);
    options = accept_options(&run_syntax, buffer_text(&line), NULL);
    plan = &((struct load_settings *)options_settings(options))->plan;
    require(plan_is_within_limits(plan) && workload_init(&workload, plan));
    buffer_free(&line);
}

static void start(const char *words)
{
    start_seeded(42, words);
}

static struct request_content request(int64_t index)
{
    struct request_content content;
    require(workload_task(&workload, index, 0, 0, &content));
    return content;
}

static int64_t row_of(int64_t index)
{
    int64_t row = request(index).max_tokens - 1;
    require(row >= 0 && row < ROWS);
    return row;
}

/* As that tokenizer counts, without its special tokens. */
static int64_t tokens_in(const char *text)
{
    int64_t tokens = 1;
    for (; *text; text++) {
        tokens += strchr(" .,", *text) != NULL;
    }
    return tokens;
}

static void assert_worded(const char *part)
{
    struct buffer text = {0};
    wording_requests(plan, &((struct load_settings *)options_settings(options))->master.workload,
                     &text);
    assert_contains(buffer_text(&text), part);
    buffer_free(&text);
}

static void a_padded_prompt_is_words_and_then_the_request(void **state)
{
    (void)state;
    char bare[PADDED_REQUEST_CHARS + 1];
    start("--dataset padded -p 35");
    require(request(0).prompt.size == PADDED_REQUEST_CHARS);
    memcpy(bare, request(0).prompt.data, sizeof bare);

    start("--dataset padded -p 1035");
    struct request_content content = request(7);
    assert_true(content.prompt_tokens == 1035 && !content.is_exact);
    for (size_t word = 0; word < 1000; word++) {
        assert_memory_equal(content.prompt.data + 4 * word, "and ", 4);
    }
    assert_string_equal(content.prompt.data + 4000, bare);

    start("--dataset padded -p 1035 TOKENIZER");
    content = request(0);
    assert_int_equal(content.prompt.size, 4000 + PADDED_REQUEST_CHARS);
    assert_int_equal(content.prompt_tokens, tokens_in(content.prompt.data) + SPECIAL_TOKENS);
    assert_true(content.is_exact);

    for (int64_t characters = 1; characters < 170; characters++) {
        struct buffer text = {0};
        padded_write(&(struct plan){.prompt_chars = characters}, 0, &text);
        int64_t kept = min_i64(characters, PADDED_REQUEST_CHARS);
        assert_int_equal(text.size, characters);
        assert_memory_equal(text.data + characters - kept, bare, (size_t)kept);
        assert_true(kept == characters || text.data[characters - kept - 1] == ' ');
        buffer_free(&text);
    }
}

static void random_letters_replace_the_padding(void **state)
{
    (void)state;
    char first[64];
    start("--dataset padded --prompt-chars 4161 --prompt-randomize");
    struct span prompt = request(0).prompt;
    require(prompt.size == 2000 + PADDED_REQUEST_CHARS);
    unsigned letters = 0;
    for (size_t i = 0; i < 2000; i += 2) {
        require(prompt.data[i] >= 'a' && prompt.data[i] <= 'z' && prompt.data[i + 1] == ' ');
        letters |= 1U << (prompt.data[i] - 'a');
    }
    assert_int_equal(letters, (1U << 26) - 1);
    memcpy(first, prompt.data, sizeof first);
    assert_memory_not_equal(request(1).prompt.data, first, sizeof first);
    assert_memory_equal(request(0).prompt.data, first, sizeof first);
}

static void a_pad_token_is_all_of_the_prompt(void **state)
{
    (void)state;
    start("--dataset padded --pad-token-id 0 -p 3 TOKENIZER");
    struct request_content content = request(5);
    assert_string_equal(content.prompt.data, "<s> <s> <s>");
    assert_true(content.prompt_tokens == 3 && !content.is_exact);
}

static void c_rand_follows_the_c_library(void **state)
{
    (void)state;
    static const int seeds[] = {0, 42, INT32_MAX};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        start_seeded(seeds[i],
                     "ROWS --draw c-rand --no-shuffle --dataset-size 37 --num-requests 400");
        srand((unsigned)seeds[i]);
        for (int64_t index = 0; index < 400; index++) {
            assert_int_equal(row_of(index), rand() % 37); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
        }
    }
}

/* Of 20 draws from 50, a pair is equal once in 50, wherever it stands. */
static void random_draws_are_uniform_and_independent_over_the_whole_file(void **state)
{
    (void)state;
    static const char *const lines[] = {"ROWS --draw random --num-requests 20",
                                        "TRACE --qps 5 --draw random --num-requests 20"};
    for (size_t line = 0; line < COUNT_OF(lines); line++) {
        int64_t times[ROWS] = {0};
        int64_t equal_pairs[2] = {0};
        for (int seed = 0; seed < 1000; seed++) {
            int64_t rows[20];
            start_seeded(seed, lines[line]);
            assert_int_equal(workload.samples.count, 20);
            for (int64_t i = 0; i < 20; i++) {
                times[rows[i] = row_of(i)]++;
                for (int64_t earlier = i / 10 * 10; earlier < i; earlier++) {
                    equal_pairs[i / 10] += rows[earlier] == rows[i];
                }
            }
        }
        for (size_t row = 0; row < ROWS; row++) {
            assert_near(times[row], 400, 4 * 20);
        }
        assert_near(equal_pairs[0], 900, 4 * 30);
        assert_near(equal_pairs[1], 900, 4 * 30);
    }
}

static int64_t different_rows(int64_t from, int64_t until)
{
    uint64_t rows = 0;
    for (int64_t index = from; index < until; index++) {
        rows |= UINT64_C(1) << row_of(index);
    }
    return __builtin_popcountll(rows);
}

static void random_draws_keep_to_the_size_and_repeat_from_the_start(void **state)
{
    (void)state;
    start("ROWS --draw random --dataset-size 7 --num-requests 500");
    assert_int_equal(different_rows(0, 500), 7);
    assert_worded("draws from 7 samples of");
    start("ROWS --draw random -u 2");
    assert_int_equal(different_rows(0, 2000), ROWS);
    assert_in_range(different_rows(0, ROWS), 20, 42);
}

static void distinct_draws_use_all_rows_before_any_again(void **state)
{
    (void)state;
    static const char *const lines[] = {"ROWS --draw distinct -u 2",
                                        "TRACE --draw distinct --qps 5"};
    for (size_t line = 0; line < COUNT_OF(lines); line++) {
        start(lines[line]);
        assert_int_equal(different_rows(0, ROWS), ROWS);
        assert_int_equal(different_rows(ROWS, ROWS + ROWS), ROWS);
    }
    struct moments rows = {0};
    for (int seed = 0; seed < 200; seed++) {
        start_seeded(seed, "TRACE --draw distinct --qps inf --num-requests 5");
        assert_int_equal(different_rows(0, 5), 5);
        moments_add(&rows, (double)row_of(0));
    }
    assert_near(moments_mean(&rows), 24.5, 4);
}

static void a_file_can_give_the_count(void **state)
{
    (void)state;
    start("ROWS --no-oversample --qps inf");
    assert_int_equal(plan->num_requests, ROWS);
    start("ROWS --no-oversample --qps 5 --qps-distribution exponential --fit-gaps");
    assert_true(plan->num_requests == ROWS && plan->gap_scale > 0);
}

static void speakers_can_be_ignored(void **state)
{
    (void)state;
    struct memory_file file =
        memory_file_of(span_of("{\"conversations\": [{\"from\": \"gpt\", \"value\": \"a b c\"},"
                               " {\"from\": \"human\", \"value\": \"d e\"}, {\"from\": \"gpt\", "
                               "\"value\": \"f g h i\"}]}"));
    for (int ignores = 0; ignores < 2; ignores++) {
        char words[200];
        snprintf(words, sizeof words, "TOKENIZER --dataset-path %s --%signore-speakers", file.path,
                 ignores ? "" : "no-");
        start(words);
        assert_string_equal(request(0).prompt.data, ignores ? "a b c" : "d e");
        assert_int_equal(request(0).max_tokens, (ignores ? 2 : 4) + SPECIAL_TOKENS);
    }
    close(file.descriptor);
}

static struct moments outputs_of(const char *words)
{
    struct moments lengths = {0};
    start(words);
    for (int64_t index = 0; index < 100000; index++) {
        moments_add(&lengths, (double)output_length_for(plan, index));
    }
    return lengths;
}

#define DOWN "--length-rounding down --max-tokens-distribution "

static void lengths_round_down_and_fit_under_a_low_cap(void **state)
{
    (void)state;
    struct moments lengths = outputs_of(DOWN "normal -o 20 --max-tokens-range 0.1");
    assert_near(moments_mean(&lengths), 19.5, 0.03);
    lengths = outputs_of(DOWN "exponential -o 4");
    assert_near(moments_mean(&lengths), 1 / (1 - exp(-0.25)), 0.05);
    lengths = outputs_of(DOWN "uniform -o 100 --max-tokens-range 0.29");
    assert_true(lengths.min == 72 && lengths.max == 128);
    lengths = outputs_of(DOWN "uniform -o 10000 --max-tokens-cap 7002");
    assert_true(lengths.min == 7000 && lengths.max == 7002);
    assert_near(moments_mean(&lengths), 7001, 0.02);
    lengths = outputs_of(DOWN "exponential -o 10 --max-tokens-cap 2");
    assert_near(moments_mean(&lengths), 1 + 1 / (1 + exp(0.1)), 0.01);
}

static void outward_lengths_are_those_of_the_text(void **state)
{
    (void)state;
    static const struct {
        const char *words;
        double least, most;
    } cases[] = {
        {"TOKENIZER -p 23 --length-rounding outward", 21, 21},
        {"TOKENIZER -p 23 --length-rounding outward --chat", 21, 21},
        {"TOKENIZER -p 23 --length-rounding outward --prompt-tokens-distribution uniform", 14, 28},
        {"TOKENIZER -p 23 --length-rounding outward --prompt-tokens-distribution uniform --chat "
         "--prefix-tokens 10",
         24, 38},
        {"TOKENIZER -p 23 --add-special-tokens", 23, 23},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct moments lengths = {0};
        start(cases[i].words);
        for (int64_t index = 0; index < 500; index++) {
            struct request_content content = request(index);
            int64_t tokens = tokens_in(content.prompt.data);
            assert_int_equal(content.prompt_tokens, tokens + (plan->chat ? 0 : SPECIAL_TOKENS));
            moments_add(&lengths, (double)tokens);
        }
        assert_near(lengths.min, cases[i].least, 0);
        assert_near(lengths.max, cases[i].most, 0);
    }
    struct moments outputs = outputs_of(
        "--length-rounding outward --max-tokens-distribution uniform -o 3 --max-tokens-range 0.9");
    assert_true(outputs.min == 1 && outputs.max == 6);
    assert_near(moments_mean(&outputs), 3.5, 0.03);
}

static struct moments input_lengths(struct request_content content)
{
    struct moments lengths = {0};
    for (size_t at = 0; at < content.inputs.size; at += strlen(content.inputs.data + at) + 1) {
        moments_add(&lengths, (double)tokens_in(content.inputs.data + at));
    }
    return lengths;
}

static void a_query_takes_its_share_and_the_last_batch_is_short(void **state)
{
    (void)state;
    char query[1000];
    start("TOKENIZER --task rerank -p 101 --query-tokens 49 --same-query --batch-size 4 "
          "--num-inputs 10 --qps inf");
    assert_int_equal(plan->num_requests, 3);
    assert_worded("49 of them in a shared query, 10 inputs in all");
    snprintf(query, sizeof query, "%s", request(0).prompt.data);
    assert_int_equal(tokens_in(query), 49 - SPECIAL_TOKENS);
    for (int64_t index = 0; index < 3; index++) {
        struct request_content content = request(index);
        struct moments lengths = input_lengths(content);
        assert_string_equal(content.prompt.data, query);
        assert_int_equal(lengths.count, index < 2 ? 4 : 2);
        assert_true(lengths.min == 51 && lengths.max == 51);
        assert_int_equal(content.prompt_tokens, 101 * lengths.count);
    }
    start("TOKENIZER --task rerank -p 101 --query-tokens 49 --batch-size 900 --length-rounding "
          "outward --prompt-tokens-distribution uniform");
    struct moments lengths = input_lengths(request(0));
    assert_true(lengths.min == 35 && lengths.max == 67);
    assert_string_not_equal(request(1).prompt.data, query);

    start("TOKENIZER --task embeddings -p 23 --batch-size 500 --length-rounding outward "
          "--prompt-tokens-distribution uniform");
    lengths = input_lengths(request(0));
    assert_true(lengths.min == 14 && lengths.max == 28);
}

static void a_file_that_has_just_enough_inputs_is_sent_whole(void **state)
{
    (void)state;
    start("ROWS --task embeddings --batch-size 8 --num-inputs 50 --no-oversample");
    assert_true(plan->num_requests == 7 && plan->num_inputs == 50);
    start("ROWS --task embeddings --batch-size 8 --num-inputs 51 --no-oversample");
    assert_true(plan->num_requests == 6 && plan->num_inputs == 48);
}

static void images_vary_in_number_and_size(void **state)
{
    (void)state;
    struct moments counts = {0};
    struct moments are_large = {0};
    start("--chat --synthetic-images 2 --synthetic-images-range 0.6 --synthetic-images-cap 3 "
          "--image-size 1,400,40 --image-size-weights 0.75,0,0.25");
    assert_worded("with 0 to 3 images");
    for (int64_t index = 0; index < 4000; index++) {
        struct request_content content = request(index);
        moments_add(&counts, (double)content.media_count);
        for (size_t i = 0; i < content.media_count; i++) {
            assert_in_range(content.media[i].url[1].size, 1, 10000);
            moments_add(&are_large, content.media[i].url[1].size > 1000);
        }
    }
    assert_true(counts.min == 0 && counts.max == 3);
    assert_near(moments_mean(&counts), 1.5, 0.07);
    assert_near(moments_mean(&are_large), 0.25, 0.025);
    start("--chat --synthetic-images 3 --synthetic-images-cap 255");
    assert_int_equal(request(0).media_count, 3);
}

static void what_cannot_be_done_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--dataset padded -p 34", "takes 35"},
        {"--dataset padded -p 50 --prompt-chars 200", "without --prompt-chars"},
        {"--dataset padded --prefix-tokens 5", "--prefix-tokens would do nothing"},
        {"--dataset padded --task rerank", "other than rerank"},
        {"--dataset padded --pad-token-id 0", "give one with --tokenizer"},
        {"--dataset padded --pad-token-id 258 TOKENIZER", "end at 257"},
        {"--pad-token-id 0 TOKENIZER", "needs --dataset padded"},
        {"--draw random", "needs a dataset of rows"},
        {"TRACE --draw distinct", "needs --qps or --burst"},
        {"ROWS --draw c-rand -t 1", "give --num-requests"},
        {"ROWS --draw random --no-oversample", "without replacement"},
        {"ROWS --draw random --no-shuffle", "needs --dataset-size"},
        {"ROWS --draw distinct --no-shuffle", "other than distinct"},
        {"ROWS --ignore-speakers", "a ShareGPT file"},
        {"--no-oversample --qps inf", "needs a dataset of rows"},
        {DOWN "uniform -o 100 --max-tokens-cap 69", "raise the cap"},
        {DOWN "normal -o 100 --max-tokens-cap 20", "raise the cap"},
        {DOWN "exponential -o 1000 --max-tokens-cap 5", "raise the cap"},
        {"--query-tokens 5", "needs --task rerank"},
        {"--task rerank -p 10 --query-tokens 9", "leave nothing"},
        {"--task rerank --query-tokens 2 TOKENIZER", "--query-tokens is 2"},
        {"--task rerank --same-query", "needs --query-tokens"},
        {"--num-inputs 5", "--num-inputs does not go with --task generate"},
        {"--task embeddings --batch-size 2 --num-inputs 5 --num-requests 2", "makes 3 requests"},
        {"--synthetic-images-range 0.5", "needs --synthetic-images"},
        {"--synthetic-images 60 --synthetic-images-range 0.5", "up to 90 images"},
        {"--synthetic-images 3 --synthetic-images-cap 2", "at least 3"},
        {"--task embeddings --synthetic-images 1 --synthetic-images-range 1", "only in a chat"},
        {"--image-size 8,9 --image-size-weights 1", "one for each size"},
        {"--image-size 8,9 --image-size-weights 0,0", "all 0"},
        {"--image-size 8,9 --image-size-weights 1,-1", "--image-size-weights"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer line = {0};
        spell(cases[i][0], &line);
        expect_refusal(&run_syntax, buffer_text(&line), NULL, cases[i][1]);
        buffer_free(&line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_padded_prompt_is_words_and_then_the_request),
        cmocka_unit_test(random_letters_replace_the_padding),
        cmocka_unit_test(a_pad_token_is_all_of_the_prompt),
        cmocka_unit_test(c_rand_follows_the_c_library),
        cmocka_unit_test(random_draws_are_uniform_and_independent_over_the_whole_file),
        cmocka_unit_test(random_draws_keep_to_the_size_and_repeat_from_the_start),
        cmocka_unit_test(distinct_draws_use_all_rows_before_any_again),
        cmocka_unit_test(a_file_can_give_the_count),
        cmocka_unit_test(speakers_can_be_ignored),
        cmocka_unit_test(lengths_round_down_and_fit_under_a_low_cap),
        cmocka_unit_test(outward_lengths_are_those_of_the_text),
        cmocka_unit_test(a_query_takes_its_share_and_the_last_batch_is_short),
        cmocka_unit_test(a_file_that_has_just_enough_inputs_is_sent_whole),
        cmocka_unit_test(images_vary_in_number_and_size),
        cmocka_unit_test(what_cannot_be_done_is_refused),
    };
    return cmocka_run_group_tests(tests, write_files, finish);
}
