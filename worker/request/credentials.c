#include "worker/request/credentials.h"

#include <ctype.h>

#include "common/url.h"
#include "worker/providers/body_template.h"

/* A shorter value is hidden only as a whole word, or a header of "1" would riddle every message. */
#define SHORTEST_EMBEDDED_SECRET 6

static bool has_header(const struct plan *plan, const char *name_and_colon)
{
    for (size_t i = 0; i < plan->headers.count; i++) {
        if (span_starts_in_any_case(span_of(plan->headers.items[i]), name_and_colon)) {
            return true;
        }
    }
    return false;
}

/* The value, and its last word, which is the token in "Bearer TOKEN". */
static bool add_header(struct credentials *credentials, const char *header)
{
    const char *value = header + strcspn(header, ":");
    value += strspn(value, ":");
    value += strspn(value, " \t");
    const char *last_space = strrchr(value, ' ');
    return text_list_add(&credentials->headers, span_of(header)) &&
           text_list_add(&credentials->secrets, span_of(value)) &&
           (!last_space || text_list_add(&credentials->secrets, span_of(last_space + 1)));
}

static bool add_api_key(struct credentials *credentials, const char *api_key)
{
    struct buffer header = {0};
    buffer_printf(&header, "Authorization: Bearer %s", api_key);
    bool added = !header.failed && text_list_add(&credentials->headers, buffer_span(&header)) &&
                 text_list_add(&credentials->secrets, span_of(api_key));
    buffer_free(&header);
    return added;
}

static bool add_url_secrets(struct credentials *credentials, const struct plan *plan)
{
    struct error unused;
    bool done = true;
    for (size_t i = 0; i < plan->urls.count; i++) {
        done &= url_list_secrets(plan->urls.items[i], &credentials->secrets);
    }
    bool has_proxy = plan->proxy && url_check(plan->proxy, &unused);
    return done && (!has_proxy || url_list_secrets(plan->proxy, &credentials->secrets));
}

bool credentials_init(struct credentials *credentials, const struct plan *plan)
{
    *credentials = (struct credentials){0};
    bool done = add_url_secrets(credentials, plan);
    const char *content_type =
        plan->work == WORK_TRANSCRIPTION
            ? "Content-Type: multipart/form-data; boundary=" BODY_FORM_BOUNDARY
            : "Content-Type: application/json";
    if (!has_header(plan, "Content-Type:") && (plan->work != WORK_HTTP || plan->body)) {
        done &= text_list_add(&credentials->headers, span_of(content_type));
    }
    credentials->first_given = credentials->headers.count;
    for (size_t i = 0; i < plan->script_params.count; i++) {
        const char *value = strchr(plan->script_params.items[i], '=');
        if (value && plan_param_is_secret(plan->script_params.items[i])) {
            done &= text_list_add(&credentials->secrets, span_of(value + 1));
        }
    }
    if (plan->api_key && !has_header(plan, "Authorization:")) {
        done &= add_api_key(credentials, plan->api_key);
    }
    for (size_t i = 0; i < plan->headers.count; i++) {
        done &= add_header(credentials, plan->headers.items[i]);
    }
    return done;
}

void credentials_free(struct credentials *credentials)
{
    text_list_free(&credentials->headers);
    text_list_free(&credentials->secrets);
}

static bool is_whole_word(struct span text, size_t at, size_t size)
{
    return (at == 0 || !isalnum((unsigned char)text.data[at - 1])) &&
           (at + size == text.size || !isalnum((unsigned char)text.data[at + size]));
}

/* How many bytes from `at` on spell the secret, or 0. Raw JSON may have put a backslash before a
 * character, and a text that was cut may end in the middle of the secret. */
static size_t secret_size_at(const char *secret, struct span text, size_t at)
{
    size_t matched = 0;
    size_t end = at;
    for (; secret[matched] && end < text.size; end++) {
        if (text.data[end] == secret[matched]) {
            matched++;
        } else if (matched == 0 || text.data[end] != '\\' || end - at > 2 * matched) {
            return 0;
        }
    }
    bool found = matched >= SHORTEST_EMBEDDED_SECRET ||
                 (!secret[matched] && is_whole_word(text, at, end - at));
    return found ? end - at : 0;
}

static size_t longest_secret_at(const struct credentials *credentials, struct span text, size_t at)
{
    size_t longest = 0;
    for (size_t i = 0; i < credentials->secrets.count; i++) {
        size_t size = secret_size_at(credentials->secrets.items[i], text, at);
        longest = size > longest ? size : longest;
    }
    return longest;
}

void credentials_hide(const struct credentials *credentials, struct span text, struct buffer *out)
{
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        size_t size = longest_secret_at(credentials, text, at);
        if (size > 0) {
            buffer_append(out, text.data + copied, at - copied);
            buffer_append_text(out, "***");
            copied = at + size;
        }
        at += size > 0 ? size : 1;
    }
    buffer_append(out, text.data + copied, text.size - copied);
}
