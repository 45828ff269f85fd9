#ifndef TRANSFERS_H
#define TRANSFERS_H

#include "common/base/buffer.h"
#include "tests/unit/support/loopback.h"
#include "worker/transport/http_transport.h"

/* The real transport, and a server that the test plays by hand on the same thread. */
struct rig {
    struct loop *loop;
    struct transport *transport;
    int listener;
    char url[64];
    struct http_request request;
    struct buffer seen; /* the request that the server read last */
    bool starting;
    bool only_libcurl;
};

extern struct rig rig;

/* A transfer that records what it is told. */
struct caller {
    struct transfer transfer;
    struct buffer body;
    int pieces, ends;
    enum transfer_end end;
    bool abandons;
    const char *cause;
    struct arrival first, last, ended;
    void (*after_bytes)(struct caller *caller);
    void (*after_end)(struct caller *caller);
};

#define CALLER_COUNT 200
extern struct caller callers[CALLER_COUNT];

#define OK_RESPONSE "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define CHUNKED_HEAD "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

int rig_set_up(void **state);
int rig_set_up_libcurl(void **state);
int rig_tear_down(void **state);

/* Both ways of speaking HTTP/1.1 pass the same tests. */
#define RIG_TEST_ONCE(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)
#define RIG_TEST(name)                                                      \
    RIG_TEST_ONCE(name),                                                    \
    {                                                                       \
#name ", by libcurl", name, rig_set_up_libcurl, rig_tear_down, NULL \
    }

void rig_configure(struct transport_settings settings);

/* Sends rig.request. */
void caller_start(struct caller *caller);
void caller_expect_end(struct caller *caller, enum transfer_end end, const char *cause);

int server_accept(void);
void server_read_request(int fd);
void server_write(int fd, const char *text);
void server_reset(int fd);
void server_expect_no_connection(void);

/* Starts the caller, and returns the new connection with its request read. */
int server_take_request(struct caller *caller);

/* Makes one good request, and returns the connection, now idle. */
int server_warm_up(struct caller *caller);

#endif
