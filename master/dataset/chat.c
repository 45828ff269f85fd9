#include "master/dataset/chat.h"

#include <stdlib.h>

#include "common/json/quote.h"
#include "common/json/scanner.h"
#include "master/dataset/encoding.h"
#include "master/dataset/value.h"

#define MOST_MESSAGES 100000

enum role {
    ROLE_USER,
    ROLE_ASSISTANT,
    ROLE_SYSTEM,
    ROLE_OTHER,
    ROLE_UNSAID
};

struct message {
    struct span json;
    struct span content; /* JSON; empty if there is none */
    enum role role;
    bool is_plain; /* a role and a string, and nothing else */
};

struct chat {
    struct message *messages;
    size_t count, capacity;
};

static const char *const role_names[] = {"user", "assistant", "system"};

static enum role role_of(struct span json)
{
    static const struct {
        const char *name;
        enum role role;
    } roles[] = {
        {"user", ROLE_USER},       {"human", ROLE_USER},        {"prompter", ROLE_USER},
        {"gpt", ROLE_ASSISTANT},   {"chatgpt", ROLE_ASSISTANT}, {"assistant", ROLE_ASSISTANT},
        {"bard", ROLE_ASSISTANT},  {"bing", ROLE_ASSISTANT},    {"bot", ROLE_ASSISTANT},
        {"model", ROLE_ASSISTANT}, {"ai", ROLE_ASSISTANT},      {"system", ROLE_SYSTEM},
    };
    struct scanner scanner = scanner_start(json);
    struct span name;
    bool is_text = scanner_read_string(&scanner, &name);
    for (size_t i = 0; is_text && i < COUNT_OF(roles); i++) {
        if (span_is_in_any_case(encoding_trim(name), roles[i].name)) {
            return roles[i].role;
        }
    }
    return ROLE_OTHER;
}

static bool read_message(struct reading *reading, struct span json, struct message *message)
{
    struct fields fields;
    if (!fields_from_json(&fields, json, NULL)) {
        return reading_bad_row(reading, "a message in it is not a JSON object");
    }
    enum field role = fields_has(&fields, FIELD_ROLE) ? FIELD_ROLE : FIELD_FROM;
    enum field content = fields.forms[FIELD_CONTENT] ? FIELD_CONTENT
                         : fields.forms[FIELD_VALUE] ? FIELD_VALUE
                                                     : FIELD_TEXT;
    if (fields.forms[role] == VALUE_TWICE || fields.forms[content] == VALUE_TWICE) {
        return reading_bad_row(reading, "a message in it has a key twice");
    }
    *message = (struct message){
        .json = json,
        .content = fields_has(&fields, content) ? fields.values[content] : span_of(""),
        .role = fields_has(&fields, role) ? role_of(fields.values[role]) : ROLE_UNSAID,
    };
    message->is_plain = fields.key_count == 2 && span_starts_with(message->content, "\"");
    return true;
}

static bool read_chat(struct reading *reading, struct span list, struct chat *chat)
{
    struct scanner scanner = scanner_start(list);
    scanner_enter_array(&scanner);
    for (; scanner_next_element(&scanner); chat->count++) {
        if (chat->count == MOST_MESSAGES) {
            return reading_bad_row(reading, "it has more than %d messages", MOST_MESSAGES);
        }
        if (!array_reserve(&chat->messages, &chat->capacity, chat->count + 1,
                           sizeof *chat->messages)) {
            return reading_out_of_memory(reading);
        }
        if (!read_message(reading, scanner_skip(&scanner), &chat->messages[chat->count])) {
            return false;
        }
    }
    return true;
}

static bool has_role(const struct chat *chat, size_t index, enum role role)
{
    return index < chat->count && chat->messages[index].role == role;
}

static bool read_text(struct draft *draft, const struct message *message, struct buffer *out)
{
    buffer_clear(out);
    return value_json_text(draft->reading, message->content, "message's content", out);
}

/* Adds turns from the user's message at `at` on. `ending` has the output of the chat's last turn;
 * without one, a turn needs a reply. */
static bool add_turns(struct draft *draft, const struct chat *chat, size_t at,
                      const struct draft_turn *ending)
{
    struct reading *reading = draft->reading;
    for (; draft_has_room(draft) && has_role(chat, at, ROLE_USER); at += 2) {
        bool has_reply = has_role(chat, at + 1, ROLE_ASSISTANT);
        if (!has_reply && !ending) {
            break;
        }
        buffer_clear(&draft->reply);
        if (!read_text(draft, &chat->messages[at], &draft->text) ||
            (has_reply && !read_text(draft, &chat->messages[at + 1], &draft->reply))) {
            return false;
        }
        struct draft_turn turn = ending && at + 2 >= chat->count ? *ending : (struct draft_turn){0};
        turn.text = buffer_span(&draft->text);
        turn.reply = turn.reply.size > 0 ? turn.reply : buffer_span(&draft->reply);
        bool lacks_length = !ending && turn.reply.size == 0 && reading->request->output_tokens <= 0;
        if (turn.text.size == 0 || lacks_length) {
            return draft->turn_count > 0 || reading_filtered(reading, FILTERED_NO_TOKENS);
        }
        if (!draft_add_turn(draft, &turn)) {
            return draft->turn_count > 0 && !reading_failed(reading);
        }
    }
    return draft->turn_count > 0 || reading_filtered(reading, FILTERED_NO_EXCHANGE);
}

static bool draft_exchanges(struct draft *draft, struct chat *chat)
{
    /* Turns that name no speaker alternate, and the user starts. */
    for (size_t i = 0; i < chat->count; i++) {
        if (chat->messages[i].role == ROLE_UNSAID || draft->reading->request->ignores_speakers) {
            bool is_reply = i > 0 && chat->messages[i - 1].role == ROLE_USER;
            chat->messages[i].role = is_reply ? ROLE_ASSISTANT : ROLE_USER;
        }
    }
    size_t at = 0;
    for (; has_role(chat, at, ROLE_SYSTEM) || has_role(chat, at, ROLE_ASSISTANT); at++) {
        if (has_role(chat, at, ROLE_SYSTEM) && draft->reading->request->most_turns > 1 &&
            !read_text(draft, &chat->messages[at], &draft->system)) {
            return false;
        }
    }
    if (has_role(chat, at, ROLE_OTHER)) {
        return reading_bad_row(draft->reading,
                               "its first speaker is none of human, user, gpt, assistant, system");
    }
    return add_turns(draft, chat, at, NULL);
}

bool chat_draft_exchanges(struct draft *draft, struct span list)
{
    struct chat chat = {0};
    bool ok = read_chat(draft->reading, list, &chat) && draft_exchanges(draft, &chat);
    free(chat.messages);
    return ok;
}

/* Without the white space between its tokens, so that layout does not change what is sent. */
static void append_compact(struct buffer *out, struct span json)
{
    char *first = buffer_reserve(out, json.size);
    if (!first) {
        return;
    }
    char *next = first;
    bool in_string = false;
    for (size_t i = 0; i < json.size; i++) {
        char byte = json.data[i];
        if (in_string || (unsigned char)byte > ' ') {
            *next++ = byte;
        }
        if (byte == '\\') {
            *next++ = json.data[++i];
        }
        in_string ^= byte == '"';
    }
    buffer_commit(out, (size_t)(next - first));
}

/* Servers know only role and content, and only in lower case. */
static void append_message(struct buffer *out, const struct message *message)
{
    struct scanner scanner = scanner_start(message->json);
    const char *before = "{\"";
    scanner_enter_object(&scanner);
    for (struct span key; scanner_next_member(&scanner, &key); before = ",\"") {
        struct span value = scanner_skip(&scanner);
        enum field field = fields_named(key);
        bool is_role = field == FIELD_ROLE || field == FIELD_FROM;
        key = is_role                               ? span_of("role")
              : value.data == message->content.data ? span_of("content")
                                                    : key;
        buffer_append_text(out, before);
        buffer_append(out, key.data, key.size);
        buffer_append_text(out, "\":");
        if (is_role && message->role < ROLE_OTHER) {
            quote_json(out, span_of(role_names[message->role]));
        } else {
            append_compact(out, value);
        }
    }
    buffer_append_text(out, "}");
}

/* Appends the text of a string, or of a list of parts. *first is set to the first, if unset. */
static bool gather_text(struct draft *draft, struct span content, struct buffer *out,
                        const char **first)
{
    if (content.size == 0) {
        return true;
    }
    if (content.data[0] != '[') {
        *first = *first ? *first : content.data + 1;
        return value_json_text(draft->reading, content, "message's content", out);
    }
    struct scanner scanner = scanner_start(content);
    scanner_enter_array(&scanner);
    while (scanner_next_element(&scanner)) {
        struct fields part;
        if (fields_from_json(&part, scanner_skip(&scanner), NULL) &&
            fields_has(&part, FIELD_TEXT)) {
            *first = *first ? *first : part.values[FIELD_TEXT].data + 1;
            if (!value_json_text(draft->reading, part.values[FIELD_TEXT], "message's text", out)) {
                return false;
            }
        }
    }
    return true;
}

/* Appends a message to the draft's text, and counts it. */
static bool add_message(struct draft *draft, const struct message *message, struct draft_turn *turn)
{
    struct reading *reading = draft->reading;
    struct buffer *out = &draft->text;
    if (message->role == ROLE_UNSAID) {
        return reading_bad_row(reading, "a message in it has no role");
    }
    if (message->content.size == 0 && message->role != ROLE_ASSISTANT) {
        return reading_bad_row(reading, "a message in it has no content");
    }
    buffer_append_text(out, out->size ? "," : "");
    size_t start = out->size;
    append_message(out, message);
    if (out->failed) {
        return reading_out_of_memory(reading);
    }
    struct span json = {out->data + start, out->size - start};
    struct message written = {0};
    struct buffer text = {0};
    const char *first = NULL;
    bool ok = value_check_encoding(reading, json) && read_message(reading, json, &written) &&
              gather_text(draft, written.content, &text, &first) &&
              draft_count(draft, buffer_span(&text), &turn->input_tokens);
    if (first && turn->opening_at == 0) {
        turn->opening_at = first - out->data;
    }
    buffer_free(&text);
    return ok;
}

static bool is_plain_conversation(const struct chat *chat, size_t start)
{
    for (size_t i = 0; i < chat->count; i++) {
        enum role role = i < start ? ROLE_SYSTEM : (i - start) % 2 ? ROLE_ASSISTANT : ROLE_USER;
        if (!chat->messages[i].is_plain || chat->messages[i].role != role) {
            return false;
        }
    }
    return chat->count > start;
}

static bool draft_messages(struct draft *draft, const struct chat *chat, struct draft_turn turn)
{
    size_t start = has_role(chat, 0, ROLE_SYSTEM);
    bool has_place_for_files = draft->attachment_count > 0 && chat->count <= start + 2;
    if ((draft->reading->request->most_turns > 1 || has_place_for_files) &&
        is_plain_conversation(chat, start)) {
        return (start == 0 || read_text(draft, &chat->messages[0], &draft->system)) &&
               add_turns(draft, chat, start, &turn);
    }
    if (draft->attachment_count > 0) {
        return reading_bad_row(draft->reading, "it does not say which of its messages the "
                                               "attachments go with; put them into that message");
    }
    size_t sent =
        chat->count - (chat->count > 0 && has_role(chat, chat->count - 1, ROLE_ASSISTANT));
    if (sent <= start) {
        return reading_bad_row(draft->reading, "it has no message from the user");
    }
    if (sent < chat->count && turn.reply.size == 0) {
        const char *first = NULL;
        if (!gather_text(draft, chat->messages[sent].content, &draft->reply, &first)) {
            return false;
        }
        turn.reply = buffer_span(&draft->reply);
    }
    for (size_t i = 0; i < sent; i++) {
        if (!add_message(draft, &chat->messages[i], &turn)) {
            return false;
        }
    }
    buffer_clear(&draft->system);
    turn.form = TURN_MESSAGES;
    turn.text = buffer_span(&draft->text);
    return draft_add_turn(draft, &turn);
}

bool chat_draft_messages(struct draft *draft, struct span list, int64_t output_tokens,
                         struct span reply)
{
    struct chat chat = {0};
    struct draft_turn turn = {.output_tokens = output_tokens, .reply = reply};
    bool ok = read_chat(draft->reading, list, &chat) && draft_messages(draft, &chat, turn);
    free(chat.messages);
    return ok;
}
