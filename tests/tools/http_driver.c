/* Drives the HTTP transport with closed-loop users, and prints a JSON line for each request.
 *
 *     http_driver [SETTING...] URL[,URL...] USERS REQUESTS [BODY_FILE]
 *     http_driver --room CONNECTIONS
 *
 * The settings are --cacert FILE, --cert FILE, --key FILE, --proxy URL, --insecure, --http2,
 * --libcurl and --no-keep-alive.
 */

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "worker/transport/http_transport.h"

struct user {
    struct transfer transfer;
    int64_t sent_ns;
    size_t bytes;
    struct arrival last;
};

static struct loop *loop;
static struct transport *transport;
static struct http_request request;
static long unstarted, unfinished;
static const char *urls[16];
static long url_count;
static struct buffer body, ca, cert, key;

static void die(const char *message)
{
    fprintf(stderr, "http_driver: %s\n", message);
    exit(1);
}

static void start_next(struct user *user)
{
    if (unstarted == 0) {
        return;
    }
    request.url = urls[--unstarted % url_count];
    user->bytes = 0;
    user->sent_ns = clock_monotonic_ns();
    if (!transport->start(transport, &user->transfer, &request)) {
        die("out of memory");
    }
}

static bool on_bytes(struct transfer *transfer, struct span bytes, struct arrival arrival)
{
    struct user *user = CONTAINER_OF(transfer, struct user, transfer);
    user->bytes += bytes.size;
    user->last = arrival;
    return true;
}

static void on_end(struct transfer *transfer, enum transfer_end end, const char *cause,
                   struct arrival arrival)
{
    (void)arrival;
    static const char *const names[] = {
        [TRANSFER_COMPLETE] = "complete",
        [TRANSFER_NOT_CONNECTED] = "not_connected",
        [TRANSFER_NAME_UNKNOWN] = "name_unknown",
        [TRANSFER_TLS_FAILED] = "tls_failed",
        [TRANSFER_BROKEN] = "broken",
        [TRANSFER_CLIENT_LIMIT] = "client_limit",
    };
    struct user *user = CONTAINER_OF(transfer, struct user, transfer);
    printf("{\"end\":\"%s\",\"cause\":\"%s\",\"status\":%d,\"bytes\":%zu,\"resent\":%d,"
           "\"connect_ns\":%" PRId64 ",\"sent_ns\":%" PRId64 ",\"arrived_ns\":%" PRId64
           ",\"read_ns\":%" PRId64 "}\n",
           names[end], cause, transfer->status, user->bytes, transfer->resent, transfer->connect_ns,
           user->sent_ns, user->last.arrived_ns, user->last.read_ns);
    start_next(user);
    if (--unfinished == 0) {
        loop_stop(loop);
    }
}

static const char *read_file(const char *path, struct buffer *contents)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        die("cannot open a file");
    }
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        buffer_append(contents, block, size);
    }
    if (ferror(file) || fclose(file) != 0 || contents->failed) {
        die("cannot read a file");
    }
    return buffer_text(contents);
}

static struct transport_settings read_settings(int argc, char **argv)
{
    static const struct option flags[] = {
        {"cacert", required_argument, NULL, 'a'},
        {"cert", required_argument, NULL, 'c'},
        {"key", required_argument, NULL, 'k'},
        {"proxy", required_argument, NULL, 'p'},
        {"insecure", no_argument, NULL, 'i'},
        {"http2", no_argument, NULL, '2'},
        {"no-keep-alive", no_argument, NULL, 'n'},
        {"libcurl", no_argument, NULL, 'l'},
        {0},
    };
    struct transport_settings settings = {0};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == '?') {
            die("unknown setting");
        }
        settings.ca_pem = flag == 'a' ? read_file(optarg, &ca) : settings.ca_pem;
        settings.client_cert_pem =
            flag == 'c' ? read_file(optarg, &cert) : settings.client_cert_pem;
        settings.client_key_pem = flag == 'k' ? read_file(optarg, &key) : settings.client_key_pem;
        settings.proxy = flag == 'p' ? optarg : settings.proxy;
        settings.insecure |= flag == 'i';
        settings.http2 |= flag == '2';
        settings.only_libcurl |= flag == 'l';
        settings.new_connections |= flag == 'n';
    }
    return settings;
}

int main(int argc, char **argv)
{
    struct error error;
    if (argc == 3 && strcmp(argv[1], "--room") == 0) {
        long connections = strtol(argv[2], NULL, 10);
        if (!http_transport_make_room(connections, connections, &error)) {
            die(error.message);
        }
        return 0;
    }
    struct transport_settings settings = read_settings(argc, argv);
    argc -= optind - 1;
    argv += optind - 1;
    long user_count = argc >= 4 ? strtol(argv[2], NULL, 10) : 0;
    unstarted = unfinished = argc >= 4 ? strtol(argv[3], NULL, 10) : 0;
    if (user_count < 1 || unstarted < 1) {
        die("usage: http_driver [SETTING...] URL[,URL...] USERS REQUESTS [BODY_FILE]");
    }
    char *rest = argv[1];
    do {
        urls[url_count++] = strsep(&rest, ",");
    } while (rest && url_count < (long)COUNT_OF(urls));
    static char *lines[] = {"Content-Type: application/json"};
    static const struct text_list headers = {lines, COUNT_OF(lines), 0};
    if (argc > 4) {
        read_file(argv[4], &body);
    }
    request = (struct http_request){.headers = &headers, .body = {body.data, body.size}};
    struct user *users = calloc((size_t)user_count, sizeof *users);
    if (!users || signal(SIGPIPE, SIG_IGN) == SIG_ERR) {
        die("cannot start");
    }
    loop = loop_new(&error);
    transport = loop ? http_transport_new(loop, &error) : NULL;
    if (!transport || !transport->configure(transport, &settings, &error)) {
        die(error.message);
    }
    for (long i = 0; i < user_count; i++) {
        users[i].transfer = (struct transfer){.on_bytes = on_bytes, .on_end = on_end};
        start_next(&users[i]);
    }
    if (!loop_run(loop, &error)) {
        die(error.message);
    }
    transport->destroy(transport);
    loop_destroy(&loop);
    buffer_free(&body);
    buffer_free(&ca);
    buffer_free(&cert);
    buffer_free(&key);
    free(users);
    return fflush(stdout) != 0;
}
