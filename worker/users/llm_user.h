#ifndef LLM_USER_H
#define LLM_USER_H

#include "worker/request/llm_client.h"
#include "worker/users/user.h"
#include "worker/workload/workload.h"

/* The built-in user: each task is one request from the workload, or a conversation. */
struct llm_user_class {
    struct user_class base;
    struct llm_client *client;
    struct workload *workload;
};

/* Borrows both. */
void llm_user_class_init(struct llm_user_class *class, struct llm_client *client,
                         struct workload *workload);

#endif
