/* A response must read the same whole, and cut into parts of any size. */

#include <stdlib.h>

#include "tests/unit/support/response_transcript.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) {
        return 0;
    }
    struct span bytes = {(const char *)data + 1, size - 1};
    bool is_head = data[0] & 0x80;
    struct buffer whole = {0};
    struct buffer cut = {0};
    if (response_transcribe(bytes, bytes.size, is_head, &whole) !=
            response_transcribe(bytes, 1 + (data[0] & 0x1F), is_head, &cut) ||
        !span_equals(buffer_span(&whole), buffer_span(&cut))) {
        abort();
    }
    buffer_free(&whole);
    buffer_free(&cut);
    return 0;
}
