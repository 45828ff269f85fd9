#include "tests/unit/support/check.h"

#include "tests/unit/support/response_transcript.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"
#define SEEN_CHUNKED "[Transfer-Encoding=chunked]<200 keep>"

static void expect(const char *bytes, bool is_head, enum response_news last, const char *seen)
{
    for (size_t step = 1; step <= strlen(bytes); step++) {
        struct buffer text = {0};
        if (response_transcribe(span_of(bytes), step, is_head, &text) != last ||
            (seen && strcmp(buffer_text(&text), seen) != 0)) {
            fail_msg("%s in parts of %zu gave %s", bytes, step, buffer_text(&text));
        }
        buffer_free(&text);
    }
}

static void test_each_framing_gives_its_body_however_it_is_cut(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {OK "content-LENGTH:\t2 \r\n\r\nokmore", "[content-LENGTH=2]<200 keep>ok"},
        {OK "Content-Length: 2, 2\r\n\r\nok", "[Content-Length=2, 2]<200 keep>ok"},
        {OK "Content-Length: 0\r\n\r\n", "[Content-Length=0]<200 keep>"},
        {"HTTP/1.1 200\nContent-Length: 1\n\n.", "[Content-Length=1]<200 keep>."},
        {CHUNKED "3\r\nabc\r\n00A ;x=y\r\n0\r\n\r\n12345\r\n0\r\nX: y\r\n\r\n",
         SEEN_CHUNKED "abc0\r\n\r\n12345"},
        {CHUNKED "1\na\n0\n\n", SEEN_CHUNKED "a"},
        {OK "Content-Length: 9\r\nTransfer-Encoding: Chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
         "[Content-Length=9][Transfer-Encoding=Chunked]<200 keep>a"},
        {"HTTP/1.1 204 None\r\nContent-Length: 5\r\n\r\n", "[Content-Length=5]<204 keep>"},
        {"HTTP/1.1 304 Same\r\n\r\n", "<304 keep>"},
        {"HTTP/1.1 100 Go on\r\nContent-Length: 7\r\n\r\nHTTP/1.1 204 None\r\n folded: "
         "x\r\nbare\r\n\r\n",
         "<204 keep>"},
        {"HTTP/1.1 204 None\r\nConnection: x, Close\r\n\r\n", "[Connection=x, Close]<204 close>"},
        {"HTTP/1.0 204 None\r\n\r\n", "<204 close>"},
        {"HTTP/1.0 204 None\r\nConnection: Keep-Alive\r\n\r\n",
         "[Connection=Keep-Alive]<204 keep>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(cases[i][0], false, RESPONSE_END, cases[i][1]);
    }
    expect(CHUNKED, true, RESPONSE_END, SEEN_CHUNKED);
    expect(OK "\r\nabc", false, RESPONSE_NEEDS_BYTES, "<200 close>abc");
}

static void test_what_is_wrong_fails_without_waiting_for_more(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        enum response_news news;
    } cases[] = {
        {"SSH", RESPONSE_NOT_HTTP},
        {"\r\n" OK, RESPONSE_NOT_HTTP},
        {"HTTP/2 200\r\n", RESPONSE_BAD_HEAD},
        {"HTTP/1.1 20 OK\r\n", RESPONSE_BAD_HEAD},
        {"HTTP/1.1 2000 OK\r\n", RESPONSE_BAD_HEAD},
        {"HTTP/1.1 101 Switching\r\n", RESPONSE_BAD_HEAD},
        {"HTTP/1.1 100 Go on\r\n\r\ndata", RESPONSE_BAD_HEAD},
        {OK "Content-Length: -1\r\n", RESPONSE_BAD_HEAD},
        {OK "Content-Length:\r\n", RESPONSE_BAD_HEAD},
        {OK "Content-Length: 1\r\nContent-Length: 2\r\n", RESPONSE_BAD_HEAD},
        {OK "Content-Length: 18446744073709551617\r\n", RESPONSE_BAD_HEAD},
        {CHUNKED "z", RESPONSE_BAD_CHUNK},
        {CHUNKED "data: {}\n", RESPONSE_BAD_CHUNK},
        {CHUNKED "10000000000000003\r\n", RESPONSE_BAD_CHUNK},
        {CHUNKED "2\r\nabc", RESPONSE_BAD_CHUNK},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(cases[i].bytes, false, cases[i].news, NULL);
    }
}

static enum response_news news_of_repeats(const char *start, const char *part, size_t bytes)
{
    struct buffer response = {0};
    struct buffer text = {0};
    buffer_append_text(&response, start);
    while (response.size < bytes) {
        buffer_append_text(&response, part);
    }
    enum response_news news = response_transcribe(buffer_span(&response), 4096, false, &text);
    buffer_free(&response);
    buffer_free(&text);
    return news;
}

static void test_heads_and_trailers_are_limited_but_bodies_are_not(void **state)
{
    (void)state;
    size_t beyond = RESPONSE_MAX_HEAD_BYTES + 1000;
    assert_int_equal(news_of_repeats(OK, "x", RESPONSE_MAX_LINE_BYTES), RESPONSE_NEEDS_BYTES);
    assert_int_equal(news_of_repeats(OK, "x", RESPONSE_MAX_LINE_BYTES + 99), RESPONSE_BAD_HEAD);
    assert_int_equal(news_of_repeats(OK, "X: y\r\n", beyond), RESPONSE_BAD_HEAD);
    assert_int_equal(news_of_repeats("", "HTTP/1.1 100 Go on\r\n\r\n", beyond), RESPONSE_BAD_HEAD);
    assert_int_equal(news_of_repeats(CHUNKED "0\r\n", "X: y\r\n", beyond), RESPONSE_BAD_CHUNK);
    assert_int_equal(news_of_repeats(CHUNKED, "1\r\na\r\n", 4 * beyond), RESPONSE_NEEDS_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_framing_gives_its_body_however_it_is_cut),
        cmocka_unit_test(test_what_is_wrong_fails_without_waiting_for_more),
        cmocka_unit_test(test_heads_and_trailers_are_limited_but_bodies_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
