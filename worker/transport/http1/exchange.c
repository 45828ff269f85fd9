#include <errno.h>
#include <sys/epoll.h>

#include "common/base/clock.h"
#include "worker/transport/http1/line.h"
#include "worker/transport/http1/request_head.h"
#include "worker/transport/outcome.h"
#include "worker/transport/request_parts.h"
#include "worker/transport/resend.h"

/* On loopback the sender also does the receiver's work, so a long prompt goes in parts, with reads
 * between them. */
#define SEND_BYTES_PER_TURN ((size_t)64 * 1024)

bool line_rewrite_head(struct line *line)
{
    struct http1 *pool = line->pool;
    buffer_clear(&pool->head);
    return http1_head_write(&line->request, line->route, pool->new_connections, &pool->head) &&
           !pool->head.failed;
}

static struct iovec rest_of(struct span bytes, size_t *skipped_bytes)
{
    size_t skipped = *skipped_bytes < bytes.size ? *skipped_bytes : bytes.size;
    size_t size = bytes.size - skipped;
    *skipped_bytes -= skipped;
    return (struct iovec){size > 0 ? (char *)bytes.data + skipped : NULL,
                          size < SEND_BYTES_PER_TURN ? size : SEND_BYTES_PER_TURN};
}

int line_send(struct line *line)
{
    struct span head = buffer_span(&line->pool->head);
    struct span body = request_body(&line->request);
    size_t skipped_bytes = line->sent_bytes;
    struct iovec parts[2];
    parts[0] = rest_of(head, &skipped_bytes);
    parts[1] = rest_of(body, &skipped_bytes);
    bool head_fits = line->sent_bytes + parts[0].iov_len >= head.size;
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = head_fits ? 2 : 1};
    ssize_t sent = sendmsg(line->watch.fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    int failure = sent < 0 && errno != EAGAIN && errno != EINTR ? errno : 0;
    line->sent_bytes += sent > 0 ? (size_t)sent : 0;
    line->is_sent = line->sent_bytes == head.size + body.size;
    /* After a later failure there may still be a reply to read, such as "too large". */
    line->is_sending = !line->is_sent && failure == 0;
    return line->sent_bytes == 0 ? failure : 0;
}

bool line_watch(struct line *line)
{
    struct watch *watch = &line->watch;
    uint32_t events =
        line->state == LINE_IN_DOUBT ? 0 : EPOLLIN | (line->is_sending ? EPOLLOUT : 0);
    if ((!watch->registered || watch->epoll_events != events) &&
        !loop_watch(line->pool->loop, watch, events)) {
        return false;
    }
    if (watch->urgent != line->transfer->urgent) {
        loop_set_urgent(line->pool->loop, watch, line->transfer->urgent);
    }
    return true;
}

static void fail(struct line *line, enum transfer_end end, const char *cause)
{
    int64_t now_ns = clock_monotonic_ns();
    line->arrival = (struct arrival){now_ns, now_ns};
    line_end(line, end, cause, false);
}

static void check_memory(struct line *line, bool had_enough)
{
    if (!had_enough) {
        fail(line, TRANSFER_CLIENT_LIMIT, outcome_shortage_cause(ENOMEM));
    }
}

static enum resend_verdict judge(const struct line *line)
{
    return line->is_reused
               ? resend_decide(line->watch.fd, clock_monotonic_ns() - line->began_ns, false)
               : RESEND_NO;
}

static void settle(struct line *line, enum resend_verdict verdict)
{
    if (verdict != RESEND_YES) {
        fail(line, TRANSFER_BROKEN, CAUSE_NO_REPLY);
        return;
    }
    line->transfer->resent = true;
    line->began_ns = clock_monotonic_ns();
    check_memory(line, line_rewrite_head(line) && line_open(line));
}

static void on_doubt_over(struct timer *timer)
{
    struct line *line = CONTAINER_OF(timer, struct line, doubt);
    settle(line, judge(line));
}

static void end_unanswered(struct line *line)
{
    enum resend_verdict verdict = judge(line);
    if (verdict != RESEND_IF_RESET) {
        settle(line, verdict);
        return;
    }
    line->state = LINE_IN_DOUBT;
    line->doubt.on_due = on_doubt_over;
    loop_arm(line->pool->loop, &line->doubt, loop_now_ns(line->pool->loop) + RESEND_WAIT_NS);
    check_memory(line, line_watch(line));
}

static void take_close(struct line *line, bool is_orderly)
{
    if (!line->has_reply) {
        end_unanswered(line);
    } else if (is_orderly && line->parser.stage == STAGE_BODY_UNTIL_CLOSE) {
        line_end(line, TRANSFER_COMPLETE, "", false);
    } else {
        fail(line, TRANSFER_BROKEN, is_orderly ? CAUSE_CLOSED_MIDWAY : CAUSE_RESET_MIDWAY);
    }
}

static void take_bytes(struct line *line, struct span bytes)
{
    struct transfer *transfer = line->transfer;
    for (struct response_piece piece;;) {
        switch (response_parser_next(&line->parser, &bytes, &piece)) {
        case RESPONSE_NEEDS_BYTES:
            check_memory(line, line_watch(line));
            return;
        case RESPONSE_HEADER:
            if (transfer->on_header) {
                transfer->on_header(transfer, piece.name, piece.bytes);
            }
            break;
        case RESPONSE_HEAD_END:
            transfer->status = line->parser.status;
            transfer->head_ns = line->arrival.arrived_ns;
            break;
        case RESPONSE_BODY:
            if (!transfer->on_bytes(transfer, piece.bytes, line->arrival)) {
                fail(line, TRANSFER_BROKEN, CAUSE_ABANDONED);
                return;
            }
            break;
        case RESPONSE_END:
            line_end(line, TRANSFER_COMPLETE, "",
                     line->parser.stays_open && line->is_sent && bytes.size == 0);
            return;
        case RESPONSE_NOT_HTTP:
            fail(line, TRANSFER_BROKEN, CAUSE_NOT_HTTP);
            return;
        case RESPONSE_BAD_HEAD:
            fail(line, TRANSFER_BROKEN, CAUSE_MALFORMED);
            return;
        case RESPONSE_BAD_CHUNK:
            fail(line, TRANSFER_BROKEN, CAUSE_RESET_MIDWAY);
            return;
        case RESPONSE_OUT_OF_MEMORY:
            check_memory(line, false);
            return;
        }
    }
}

static void receive(struct line *line)
{
    struct http1 *pool = line->pool;
    if (line->workplace.size > 0) {
        prefetch(line->workplace.data, line->workplace.size);
    }
    ssize_t size = receive_stamp_read(&line->stamp, line->watch.fd, pool->room, sizeof pool->room);
    if (size > 0) {
        struct arrival arrival = receive_stamp_claim(&line->stamp, &pool->wall_offset, 0);
        arrival.arrived_ns = max_i64(arrival.arrived_ns, line->arrival.arrived_ns);
        line->arrival = arrival;
        line->has_reply = true;
        take_bytes(line, (struct span){pool->room, (size_t)size});
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        take_close(line, size == 0);
    }
}

void line_on_ready(struct watch *watch, uint32_t epoll_events)
{
    struct line *line = CONTAINER_OF(watch, struct line, watch);
    prefetch(line, offsetof(struct line, route));
    if (line->state == LINE_BUSY && (epoll_events & ~(uint32_t)EPOLLOUT)) {
        receive(line);
    } else if (line->state == LINE_IDLE) {
        line_free(line);
    } else if (line->state == LINE_IN_DOUBT) {
        settle(line, judge(line));
    } else if (!line_rewrite_head(line)) {
        check_memory(line, false);
    } else if (line->state == LINE_CONNECTING) {
        check_memory(line, line_go_on_connecting(line));
    } else {
        (void)line_send(line); /* A failure shows in the next read. */
        check_memory(line, line_watch(line));
    }
}
