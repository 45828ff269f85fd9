#include "common/request_details.h"

#include "common/base/clock.h"

#define HAS_CHOICES 1
#define HAS_OUTPUT 2
#define HAS_CONTENT 4
#define FLAG_BITS 3

void request_details_wire(struct wire *wire, struct request_details *details)
{
    int64_t *numbers[] = {
        &details->user,
        &details->head_ns,
        &details->first_event_ns,
        &details->end_ns,
        &details->planned_input_tokens,
        &details->asked_output_tokens,
        &details->listed_tokens,
        &details->characters,
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        wire_natural(wire, numbers[i]);
    }
    wire_bytes(wire, &details->events);
    wire_bytes(wire, &details->text);
}

void reply_marks_add(struct buffer *events, struct reply_mark mark)
{
    struct wire wire = wire_writer(events);
    int64_t packed = max_i64(mark.after_ns, 0) << FLAG_BITS | (mark.has_choices ? HAS_CHOICES : 0) |
                     (mark.has_output ? HAS_OUTPUT : 0) | (mark.has_content ? HAS_CONTENT : 0);
    wire_natural(&wire, &packed);
    events->failed |= wire.failed;
}

struct reply_marks reply_marks_of(const struct request_details *details)
{
    return (struct reply_marks){details->events, details->first_event_ns};
}

bool reply_marks_next(struct reply_marks *marks, struct reply_mark *mark)
{
    struct wire wire = wire_reader(marks->rest);
    int64_t packed = 0;
    wire_natural(&wire, &packed);
    if (wire.failed) {
        return false;
    }
    marks->rest = wire.in;
    marks->after_ns = min_i64(marks->after_ns + (packed >> FLAG_BITS), NEVER_NS);
    *mark = (struct reply_mark){marks->after_ns, packed & HAS_CHOICES, packed & HAS_OUTPUT,
                                packed & HAS_CONTENT};
    return true;
}
