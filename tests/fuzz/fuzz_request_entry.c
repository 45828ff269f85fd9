/* The entries in a worker's report, with their events. */
#include <assert.h>

#include "common/base/clock.h"
#include "common/request_entry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span packed = {(const char *)data, size};
    for (struct request_entry entry; request_entry_unpack(&packed, &entry);) {
        struct reply_marks marks = reply_marks_of(&entry.details);
        int64_t before_ns = 0;
        for (struct reply_mark mark; reply_marks_next(&marks, &mark); before_ns = mark.after_ns) {
            assert(mark.after_ns >= before_ns && mark.after_ns <= NEVER_NS);
        }
        struct buffer again = {0};
        request_entry_pack(&entry, &again);
        struct span rest = buffer_span(&again);
        bool reads_back = request_entry_unpack(&rest, &entry);
        assert(reads_back && rest.size == 0);
        buffer_free(&again);
    }
    return 0;
}
