#include "worker/users/conversation.h"

#include "worker/counting/history_count.h"
#include "worker/providers/messages.h"

void conversation_say(struct conversation *conversation, struct request_content *content)
{
    messages_append_user(content, content->turn == 0, &conversation->messages);
    content->messages = buffer_span(&conversation->messages);
    content->prompt_tokens += conversation->tokens;
    conversation->tokens = content->prompt_tokens;
}

void conversation_hear(struct conversation *conversation, const struct output *output)
{
    struct span answer = buffer_span(&output->texts[0].answer);
    const char *tag = memmem(answer.data, answer.size, THINKING_CLOSING, strlen(THINKING_CLOSING));
    size_t reasoning = tag ? (size_t)(tag - answer.data) + strlen(THINKING_CLOSING) : 0;
    if (output->choices[0].thinking.stage == THINKING_INSIDE) {
        reasoning = answer.size;
    }
    messages_append_assistant((struct span){answer.data + reasoning, answer.size - reasoning},
                              &conversation->messages);
    conversation->tokens =
        max_i64(conversation->tokens, output->input_tokens) + history_tokens_of(output);
}

void conversation_free(struct conversation *conversation)
{
    buffer_free(&conversation->messages);
    *conversation = (struct conversation){0};
}
