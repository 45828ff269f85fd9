/* Numbers and JSON as Python writes them, and statistics as NumPy takes them. */
#include "tests/unit/support/check.h"

#include "cli/compat/python.h"
#include "cli/compat/sample_set.h"
#include "common/base/random.h"

static void test_reals_are_written_as_by_repr(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0, "0.0"},
        {-0.0, "-0.0"},
        {5, "5.0"},
        {100, "100.0"},
        {0.1, "0.1"},
        {-2.5, "-2.5"},
        {0.1 + 0.2, "0.30000000000000004"},
        {1.0 / 3, "0.3333333333333333"},
        {0.0001, "0.0001"},
        {0.00001, "1e-05"},
        {1.5e-7, "1.5e-07"},
        {1e15, "1000000000000000.0"},
        {1e16, "1e+16"},
        {5e-324, "5e-324"},
        {INFINITY, "inf"},
        {99.9, "99.9"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(python_real(cases[i].value).text, cases[i].text);
    }
}

static void test_any_real_reads_back(void **state)
{
    (void)state;
    struct random random = random_for(7, RANDOM_ARRIVALS, 0);
    for (int i = 0; i < 20000; i++) {
        double value = random_normal(&random) * pow(10, 50 * random_uniform(&random) - 25);
        assert_true(strtod(python_real(value).text, NULL) == value);
    }
}

static void test_json_is_one_line_of_ascii(void **state)
{
    (void)state;
    json_t *value = json_pack("{s[fin]so}", "k\xC3\xA9y", 0.1, 2, "text",
                              python_string((struct span){"a\n\0\xFF", 4}));
    struct buffer text = {0};
    python_write_json(value, &text);
    assert_string_equal(buffer_text(&text),
                        "{\"k\\u00E9y\": [0.1, 2, null], \"text\": \"a\\n\\u0000\\uFFFD\"}");
    python_write_json(NULL, &text);
    assert_true(text.failed);
    buffer_free(&text);
    json_decref(value);
}

static void test_an_odd_filler_goes_right(void **state)
{
    (void)state;
    struct buffer text = {0};
    python_write_centred("abc", '=', 8, &text);
    python_write_centred("too long", '=', 4, &text);
    assert_string_equal(buffer_text(&text), "==abc===\ntoo long\n");
    buffer_free(&text);
}

static void test_percentiles_are_interpolated(void **state)
{
    (void)state;
    struct sample_set set = {0};
    assert_near(sample_set_percentile(&set, 99) + sample_set_mean(&set) + sample_set_sd(&set), 0,
                0);
    static const double values[] = {40, 10, 30, 20};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        sample_set_add(&set, values[i]);
    }
    assert_near(sample_set_percentile(&set, 50), 25, 1e-12);
    assert_near(sample_set_percentile(&set, 99), 39.7, 1e-12);
    assert_near(sample_set_percentile(&set, 100), 40, 0);
    assert_near(sample_set_sd(&set), sqrt(125), 1e-12);
    sample_set_add(&set, 0);
    assert_near(sample_set_percentile(&set, 0), 0, 0);
    assert_near(sample_set_mean(&set), 20, 0);
    sample_set_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reals_are_written_as_by_repr),
        cmocka_unit_test(test_any_real_reads_back),
        cmocka_unit_test(test_json_is_one_line_of_ascii),
        cmocka_unit_test(test_an_odd_filler_goes_right),
        cmocka_unit_test(test_percentiles_are_interpolated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
