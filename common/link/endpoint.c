#include "common/link/endpoint.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/url.h"

#define MAX_HOST_BYTES 253
#define MAX_IPC_PATH_BYTES (sizeof((struct sockaddr_un){0}.sun_path) - 1)

struct host {
    char text[MAX_HOST_BYTES + 1]; /* without brackets */
    int family;                    /* AF_UNSPEC for a name or "*" */
};

static const char *ipc_path(const struct link_address *address)
{
    bool is_ipc = span_starts_with(span_of(address->host), LINK_IPC_PREFIX);
    return is_ipc ? address->host + strlen(LINK_IPC_PREFIX) : NULL;
}

static bool is_word(const char *text)
{
    if (!isalnum((unsigned char)*text)) {
        return false;
    }
    while (isalnum((unsigned char)*text) || *text == '.' || *text == '-' || *text == '_') {
        text++;
    }
    return *text == '\0';
}

static bool is_ipv6(const char *text)
{
    const char *zone = strchr(text, '%');
    char bare[MAX_HOST_BYTES + 1];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(text, "%"), text);
    struct in6_addr parsed;
    return inet_pton(AF_INET6, bare, &parsed) == 1 && (!zone || is_word(zone + 1));
}

static bool parse_host(const char *text, struct host *host)
{
    size_t size = strlen(text);
    if (size > MAX_HOST_BYTES) {
        return false;
    }
    bool bracketed = size >= 2 && text[0] == '[' && text[size - 1] == ']';
    snprintf(host->text, sizeof host->text, "%.*s", (int)size - 2 * bracketed, text + bracketed);
    struct in_addr parsed;
    host->family = inet_pton(AF_INET, host->text, &parsed) == 1 ? AF_INET : AF_UNSPEC;
    if (is_ipv6(host->text)) {
        host->family = AF_INET6;
        return true;
    }
    return !bracketed && (strcmp(text, "*") == 0 || is_word(text));
}

static bool check_ipc_path(const char *path, struct error *error)
{
    if (*path == '\0' || *path == '*') {
        return error_set(error, "an ipc address needs a path, as in ipc:///tmp/throng.sock");
    }
    if (strlen(path) > MAX_IPC_PATH_BYTES) {
        return error_set(error,
                         "the ipc socket's path has %zu bytes, and the limit is %zu; use a folder "
                         "with a shorter path",
                         strlen(path), MAX_IPC_PATH_BYTES);
    }
    return true;
}

bool link_is_public(const struct link_address *address)
{
    return !ipc_path(address) && !url_host_is_loopback(address->host);
}

static bool check_address(const struct link_address *address, struct host *host,
                          struct error *error)
{
    *host = (struct host){.family = AF_UNSPEC};
    if (!address->host) {
        return error_set(error, "the master's host is missing");
    }
    const char *path = ipc_path(address);
    if (path) {
        return check_ipc_path(path, error);
    }
    if (!parse_host(address->host, host)) {
        char shown[80];
        text_sanitize(shown, sizeof shown, span_of(address->host));
        return error_set(error,
                         "the master's host \"%s\" is not a name or an IP address; give it without "
                         "a scheme or a port",
                         shown);
    }
    if (address->port < 0 || address->port > UINT16_MAX) {
        return error_set(error, "the master's port %" PRId64 " is not between 0 and 65535",
                         address->port);
    }
    if (!link_address_has_secret(address) && !address->allows_plaintext &&
        link_is_public(address)) {
        return error_set(error,
                         "the link at %s reaches beyond this machine, so it needs the master's "
                         "secret, in THRONG_SECRET or with --secret-file. A master that made its "
                         "own has printed it. Or give both ends --plaintext",
                         host->text);
    }
    return true;
}

bool link_check_address(const struct link_address *address, struct error *error)
{
    struct host host;
    return check_address(address, &host, error);
}

static void spell(const struct link_address *address, const struct host *host,
                  struct endpoint *endpoint)
{
    *endpoint = (struct endpoint){0};
    if (ipc_path(address)) {
        snprintf(endpoint->text, sizeof endpoint->text, "%s", address->host);
        return;
    }
    bool everywhere = strcmp(host->text, "*") == 0;
    bool bracketed = host->family == AF_INET6;
    endpoint->ipv6 = bracketed || everywhere;
    endpoint->is_name = host->family == AF_UNSPEC && !everywhere;
    snprintf(endpoint->text, sizeof endpoint->text, "tcp://%s%s%s:%" PRId64, bracketed ? "[" : "",
             host->text, bracketed ? "]" : "", address->port);
}

/* ZeroMQ binds only to numbers. IPv4 comes first, as it does for workers. */
static bool resolve(struct host *host, struct error *error)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int code = getaddrinfo(host->text, NULL, &hints, &found);
    if (code == 0) {
        const struct addrinfo *chosen = found;
        for (const struct addrinfo *one = found; one; one = one->ai_next) {
            chosen = chosen->ai_family != AF_INET && one->ai_family == AF_INET ? one : chosen;
        }
        if (chosen) {
            host->family = chosen->ai_family;
            code = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, host->text, sizeof host->text,
                               NULL, 0, NI_NUMERICHOST);
        }
        freeaddrinfo(found);
    }
    return code == 0 || error_set(error, "cannot look up %s (%s); check --master-bind-host",
                                  host->text, gai_strerror(code));
}

/* ZeroMQ deletes whatever is at the path before it binds. Only a dead socket may go. */
static bool check_ipc_path_is_free(const char *path, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        return true;
    }
    bool dead = false;
    if (S_ISSOCK(status.st_mode)) {
        struct sockaddr_un peer = {.sun_family = AF_UNIX};
        snprintf(peer.sun_path, sizeof peer.sun_path, "%s", path);
        int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0) {
            return error_from_errno(error, "cannot make a socket");
        }
        dead = connect(fd, (struct sockaddr *)&peer, sizeof peer) != 0 && errno == ECONNREFUSED;
        close(fd);
    }
    char shown[MAX_IPC_PATH_BYTES + 1];
    text_sanitize(shown, sizeof shown, span_of(path));
    return dead || error_set(error, "%s is in use; choose another path for the ipc socket", shown);
}

bool endpoint_for_listening(const struct link_address *address, struct endpoint *endpoint,
                            struct error *error)
{
    struct host host;
    if (!check_address(address, &host, error)) {
        return false;
    }
    spell(address, &host, endpoint);
    if (endpoint->is_name) {
        if (!resolve(&host, error)) {
            return false;
        }
        spell(address, &host, endpoint);
    }
    const char *path = ipc_path(address);
    return !path || check_ipc_path_is_free(path, error);
}

bool endpoint_for_connecting(const struct link_address *address, struct endpoint *endpoint,
                             struct error *error)
{
    struct host host;
    if (!check_address(address, &host, error)) {
        return false;
    }
    if (strcmp(host.text, "*") == 0) {
        return error_set(error, "--master-host needs the master's name or address, not \"*\"");
    }
    if (!ipc_path(address) && address->port == 0) {
        return error_set(error, "--master-port needs the port that the master listens on, not 0");
    }
    spell(address, &host, endpoint);
    return true;
}

bool endpoint_explain_bind(const struct link_address *address, int number, struct error *error)
{
    char host[MAX_HOST_BYTES + 1];
    text_sanitize(host, sizeof host, span_of(address->host));
    if (ipc_path(address)) {
        return error_set(error, "cannot listen on %s: %s", host, strerror(number));
    }
    if (number == EADDRNOTAVAIL || number == ENODEV) {
        return error_set(error,
                         "cannot listen on %s, which is not an address of this machine; check "
                         "--master-bind-host",
                         host);
    }
    bool port_is_at_fault = number == EADDRINUSE || number == EACCES;
    return error_set(error, "cannot listen on %s port %" PRId64 ": %s%s", host, address->port,
                     number == EADDRINUSE ? "it is in use" : strerror(number),
                     port_is_at_fault ? "; choose another with --master-bind-port" : "");
}
