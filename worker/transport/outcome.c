#include "worker/transport/outcome.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/util.h"
#include "worker/transport/shard.h"
#include "worker/transport/tls_cause.h"

/* libcurl's own messages quote hosts, ports and times, so the causes are all worded here. */

int outcome_probe_descriptors(void)
{
    /* As many as a name lookup takes. */
    int fds[4];
    size_t count = 0;
    while (count < COUNT_OF(fds) && (fds[count] = eventfd(0, EFD_CLOEXEC)) >= 0) {
        count++;
    }
    int shortage = count < COUNT_OF(fds) && (errno == EMFILE || errno == ENFILE) ? errno : 0;
    while (count > 0) {
        close(fds[--count]);
    }
    return shortage;
}

static int shortage_of(const struct attempt *attempt)
{
    switch (attempt->result) {
    case CURLE_COULDNT_CONNECT:
        return attempt->sent ? 0 : attempt->limit_errno;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_FAILED_INIT:
        /* These open files and pipes, and do not say when that is what failed. */
        return attempt->sent ? 0 : outcome_probe_descriptors();
    case CURLE_OUT_OF_MEMORY: {
        /* Before 8.6 this is also the code for a header line of over 100 KB. */
        if (attempt->replied && !attempt->headers_complete) {
            return 0;
        }
        int shortage = attempt->limit_errno ? attempt->limit_errno : outcome_probe_descriptors();
        return shortage ? shortage : ENOMEM;
    }
    default:
        return 0;
    }
}

const char *outcome_shortage_cause(int number)
{
    switch (number) {
    case EMFILE:
        return "out of file descriptors (raise ulimit -n, or add workers)";
    case ENFILE:
        return "the system is out of file descriptors (raise fs.file-max)";
    case EADDRNOTAVAIL:
        return "out of ephemeral ports (widen net.ipv4.ip_local_port_range, or add machines)";
    default:
        return "out of memory";
    }
}

static const char *connect_cause(int number)
{
    switch (number) {
    case ECONNREFUSED:
        return "connection refused";
    case ECONNRESET:
        return "connection reset while connecting";
    case ETIMEDOUT:
        return "connecting timed out";
    case ENETUNREACH:
    case EAFNOSUPPORT:
        return "network unreachable";
    case EHOSTUNREACH:
        return "no route to host";
    case EACCES:
    case EPERM:
        return "connecting is not permitted";
    default:
        return "could not connect";
    }
}

static long number_of(const struct slot *slot, CURLINFO which)
{
    long number = 0;
    return curl_easy_getinfo(slot->easy, which, &number) == CURLE_OK ? number : 0;
}

/* NULL unless a proxy answered CONNECT with a refusal. */
static const char *tunnel_cause(const struct slot *slot)
{
    long status = number_of(slot, CURLINFO_HTTP_CONNECTCODE);
    if (status == 407) {
        return "the proxy wants a valid user and password (status 407)";
    }
    return status >= 500   ? "the proxy could not reach the server"
           : status >= 300 ? "the proxy refused a tunnel to the server"
                           : NULL;
}

static const char *not_connected_cause(const struct slot *slot)
{
    const struct attempt *attempt = &slot->attempt;
    const char *refusal = tunnel_cause(slot);
    if (refusal) {
        return refusal;
    }
    switch (attempt->result) {
    case CURLE_COULDNT_CONNECT:
        return attempt->to_proxy ? "cannot connect to the proxy"
                                 : connect_cause(attempt->connect_errno);
    case CURLE_OPERATION_TIMEDOUT:
        return connect_cause(ETIMEDOUT);
    case CURLE_PROXY:
        return "the SOCKS proxy refused, or could not reach the server";
    case CURLE_NOT_BUILT_IN:
        return "--http2 cannot go through an https:// proxy";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return "not a usable http or https URL";
    default:
        return attempt->to_proxy ? "the proxy broke off, or is not a proxy"
                                 : "connection setup failed";
    }
}

static const char *verification_cause(const struct slot *slot)
{
    long code = max_i64(number_of(slot, CURLINFO_SSL_VERIFYRESULT),
                        number_of(slot, CURLINFO_PROXY_SSL_VERIFYRESULT));
    /* libcurl checks the name itself, and has no code for that. */
    return tls_cause_of_verification(
        strstr(slot->error_text, "subject name") ? X509_V_ERR_HOSTNAME_MISMATCH : code);
}

/* NULL unless TLS is to blame. */
static const char *tls_cause(const struct slot *slot)
{
    const struct attempt *attempt = &slot->attempt;
    if (attempt->result == CURLE_PEER_FAILED_VERIFICATION) {
        return verification_cause(slot);
    }
    if (attempt->result == CURLE_SSL_CACERT_BADFILE) {
        return TLS_CAUSE_NO_CA_FILE;
    }
    /* In TLS 1.3 the verdict on a client certificate comes after the request has left. */
    const char *named =
        attempt->opened_socket && !attempt->replied ? tls_cause_in(slot->error_text) : NULL;
    if (named || attempt->result != CURLE_SSL_CONNECT_ERROR) {
        return named;
    }
    bool closed = strstr(slot->error_text, " in connection to ") ||
                  strstr(slot->error_text, "unexpected eof") ||
                  strstr(slot->error_text, " failure: ");
    return closed ? TLS_CAUSE_CLOSED : TLS_CAUSE_UNKNOWN;
}

/* NULL unless a name is to blame. */
static const char *name_cause(const struct slot *slot)
{
    bool of_socks_target = slot->attempt.result == CURLE_PROXY &&
                           number_of(slot, CURLINFO_PROXY_ERROR) == CURLPX_RESOLVE_HOST;
    if (slot->attempt.result == CURLE_COULDNT_RESOLVE_HOST || of_socks_target) {
        return "host name not found";
    }
    return slot->attempt.result == CURLE_COULDNT_RESOLVE_PROXY ? "proxy name not found" : NULL;
}

static const char *broken_cause(const struct attempt *attempt)
{
    if (attempt->retry_refused) {
        return CAUSE_NO_REPLY;
    }
    switch (attempt->result) {
    case CURLE_OK:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
        if (!attempt->replied) {
            return CAUSE_NO_REPLY;
        }
        return attempt->result == CURLE_RECV_ERROR ? CAUSE_RESET_MIDWAY : CAUSE_CLOSED_MIDWAY;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return attempt->replied ? CAUSE_MALFORMED : CAUSE_NOT_HTTP;
    default:
        return CAUSE_MALFORMED;
    }
}

enum transfer_end outcome_of(const struct slot *slot, const char **cause)
{
    const struct attempt *attempt = &slot->attempt;
    if (attempt->abandoned) {
        *cause = CAUSE_ABANDONED;
        return TRANSFER_BROKEN;
    }
    /* Some versions of libcurl accept a response that ends inside its headers. */
    if (attempt->result == CURLE_OK && attempt->headers_complete) {
        *cause = "";
        return TRANSFER_COMPLETE;
    }
    int shortage = shortage_of(attempt);
    if (shortage) {
        *cause = outcome_shortage_cause(shortage);
        return TRANSFER_CLIENT_LIMIT;
    }
    *cause = name_cause(slot);
    if (*cause) {
        return TRANSFER_NAME_UNKNOWN;
    }
    *cause = tls_cause(slot);
    if (*cause) {
        return TRANSFER_TLS_FAILED;
    }
    *cause = attempt->sent ? broken_cause(attempt) : not_connected_cause(slot);
    return attempt->sent ? TRANSFER_BROKEN : TRANSFER_NOT_CONNECTED;
}
