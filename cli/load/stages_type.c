#include "cli/load/stages_type.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/options/duration.h"
#include "common/plan.h"
#include "master/report/json_building.h"

#define EXAMPLE "as in 30s:users=10 or 1m:qps=50:ramp"

struct draft {
    struct stage stage;
    unsigned given; /* a bit for each of the keys */
    bool has_users;
    bool has_rate;
};

static bool take_duration(struct stage *stage, const char *text, struct error *error)
{
    return duration_parse(text, &stage->duration_ns, error) &&
           ((stage->duration_ns > 0 && stage->duration_ns % NS_PER_S == 0 &&
             stage->duration_ns <= PLAN_MAX_STAGE_S * NS_PER_S) ||
            error_set(error, "give whole seconds, from 1s to a year"));
}

static bool take_name(struct stage *stage, const char *text, struct error *error)
{
    if (!option_check_line(text, error)) {
        return false;
    }
    text_sanitize(stage->name, sizeof stage->name, span_of(text));
    return strlen(text) < sizeof stage->name ||
           error_set(error, "give at most %d bytes", PLAN_MAX_STAGE_NAME_BYTES);
}

static bool take_field(struct draft *draft, const char *key, const char *text, struct error *error)
{
    static const struct option count = {.name = "stages", .max = OPTION_LITERAL(PLAN_MAX_USERS)};
    static const struct option rate = {.name = "stages", .max = OPTION_LITERAL(PLAN_MAX_QPS)};
    struct stage *stage = &draft->stage;
    static const char *const keys[] = {"duration", "users", "qps", "ramp", "name"};
    int64_t users = 0;
    bool ok;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        unsigned bit = strcasecmp(key, keys[i]) == 0 ? 1U << i : 0;
        if (draft->given & bit) {
            return error_set(error, "it has %s twice; put a comma between stages", keys[i]);
        }
        draft->given |= bit;
    }
    if (strcasecmp(key, "duration") == 0) {
        ok = take_duration(stage, text, error);
    } else if (strcasecmp(key, "users") == 0) {
        ok = draft->has_users = option_integer.parse(&count, text, &users, error);
        stage->target = (double)users;
    } else if (strcasecmp(key, "qps") == 0) {
        ok = draft->has_rate = option_real.parse(&rate, text, &stage->target, error);
    } else if (strcasecmp(key, "ramp") == 0) {
        ok = option_switch.parse(&count, text, &stage->ramps, error);
    } else if (strcasecmp(key, "name") == 0) {
        ok = take_name(stage, text, error);
    } else {
        return error_set(error, "there is no \"%.40s\"; use duration, users, qps, ramp and name",
                         key);
    }
    return ok || error_set(error, "%s: %s", key, error->message);
}

static bool add_stage(plan_stages *stages, const struct draft *draft, struct error *error)
{
    size_t capacity = stages->count;
    if (draft->stage.duration_ns == 0 || draft->has_users == draft->has_rate) {
        return error_set(error, "give a duration, and either users or qps, " EXAMPLE);
    }
    if (stages->count > 0 && stages->set_rate != draft->has_rate) {
        return error_set(error,
                         "the stages of a run all set users, or all set qps; run them apart");
    }
    if (stages->count == PLAN_MAX_STAGES) {
        return error_set(error, "a run has at most %d; a ramp can replace steps", PLAN_MAX_STAGES);
    }
    if (!array_reserve(&stages->items, &capacity, stages->count + 1, sizeof *stages->items)) {
        return error_out_of_memory(error);
    }
    stages->set_rate = draft->has_rate;
    stages->items[stages->count++] = draft->stage;
    return true;
}

static bool read_object(const char *text, plan_stages *stages, struct error *error)
{
    struct draft draft = {0};
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    bool ok = object || error_set(error, "it is not valid JSON; write it " EXAMPLE);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char *dump = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        const char *said = json_is_string(value) ? json_string_value(value) : dump;
        ok = ok && (json_is_null(value) ||
                    (said ? take_field(&draft, key, said, error) : error_out_of_memory(error)));
        free(dump);
    }
    json_decref(object);
    return ok && add_stage(stages, &draft, error);
}

static char *trim(char *text)
{
    for (size_t size = strlen(text); size > 0 && text[size - 1] == ' ';) {
        text[--size] = '\0';
    }
    return text + strspn(text, " ");
}

static bool read_fields(char *text, plan_stages *stages, struct error *error)
{
    struct draft draft = {0};
    bool ok = true;
    for (bool is_first = true; ok && text; is_first = false) {
        char *value = strsep(&text, ":");
        char *key = trim(strsep(&value, "="));
        ok = value      ? take_field(&draft, key, trim(value), error)
             : is_first ? take_field(&draft, "duration", key, error)
             : strcasecmp(key, "ramp") == 0
                 ? take_field(&draft, key, "on", error)
                 : error_set(error, "say what \"%.40s\" is, " EXAMPLE, key);
    }
    return ok && add_stage(stages, &draft, error);
}

static bool parse(const struct option *option, const char *text, void *field, struct error *error)
{
    (void)option;
    plan_stages *stages = field;
    char *copy = strdup(text);
    if (!copy) {
        return error_out_of_memory(error);
    }
    bool ok = text[0] != '{' || read_object(text, stages, error);
    for (char *rest = text[0] == '{' ? NULL : copy; ok && rest;) {
        ok = read_fields(strsep(&rest, ","), stages, error);
    }
    free(copy);
    return ok || error_set(error, "stage %zu: %s", stages->count + 1, error->message);
}

static json_t *record(const struct option *option, const void *field)
{
    (void)option;
    const plan_stages *stages = field;
    json_t *list = json_array();
    for (size_t i = 0; list && i < stages->count; i++) {
        const struct stage *stage = &stages->items[i];
        char duration[DURATION_TEXT_CAPACITY];
        duration_format(stage->duration_ns, duration);
        json_t *target =
            stages->set_rate ? json_real(stage->target) : json_integer(llround(stage->target));
        json_t *item =
            json_pack("{sssosbss*}", "duration", duration, stages->set_rate ? "qps" : "users",
                      target, "ramp", stage->ramps, "name", stage->name[0] ? stage->name : NULL);
        list = appended(list, item);
    }
    return list;
}

static void release(void *field)
{
    plan_stages *stages = field;
    free(stages->items);
    *stages = (plan_stages){0};
}

const struct option_type stages_type = {
    .placeholder = "STAGES",
    .parse = parse,
    .record = record,
    .release = release,
    .repeats = true,
    .is_json = true,
};
