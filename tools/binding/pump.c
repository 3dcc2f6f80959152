/* SPDX-License-Identifier: LGPL-2.1-only */

#define _GNU_SOURCE

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "node/node.h"
#include "shell/shell.h"

#include "pump.h"

#define BATCH        64
#define STEPS_MAX    (3 * BATCH) /* a packet takes up to three; about 5 ms in all */
#define QUEUE_MAX    (2 * BATCH + STEPS_MAX)
#define DATAGRAM_MAX 1280 /* more than any of ours, so a longer one is still seen as too long */

/* A border router puts a version and the lower half of a sensor's address before each datagram. */
#define RELAY_PORT        61622
#define RELAY_VERSION     1
#define RELAY_HEADER_SIZE 9

typedef struct {
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } peer;
    /* the local address, so that a reply comes from where its request went */
    _Alignas(struct cmsghdr) uint8_t local[CMSG_SPACE(sizeof(struct in6_pktinfo))];
    struct iovec vector;
    size_t socket;
    uint8_t data[DATAGRAM_MAX];
} datagram_t;

struct pump_queue {
    struct mmsghdr in_headers[BATCH];
    datagram_t in[BATCH];
    const struct msghdr *request; /* what the node is taking in, or NULL */
    const datagram_t *request_datagram;
    struct mmsghdr out_headers[QUEUE_MAX];
    datagram_t out[QUEUE_MAX];
    size_t count;
};

static const uint8_t _mapped[12] = { [10] = 0xff, [11] = 0xff };
static const uint8_t _router[16] = { 0xfe, 0x80, [15] = 2 };

bool pump_init(pump_t *pump)
{
    pump->queue = calloc(1, sizeof(*pump->queue));
    return pump->queue;
}

void pump_deinit(pump_t *pump)
{
    free(pump->queue);
    free(pump->facts);
    free(pump->text);
}

uint64_t pump_now(void *arg)
{
    struct timespec now;

    (void)arg;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void pump_remember(void *arg, const sphinx_fact_t *fact)
{
    pump_t *pump = arg;

    if (pump->fact_count == pump->fact_room) {
        size_t room = 2 * pump->fact_room + BATCH;
        sphinx_fact_t *facts = realloc(pump->facts, room * sizeof(*facts));
        if (!facts) {
            pump->is_out_of_memory = true;
            return;
        }
        pump->facts = facts;
        pump->fact_room = room;
    }
    pump->facts[pump->fact_count++] = *fact;
}

static void _gather(void *arg, const char *text)
{
    pump_t *pump = arg;
    const size_t length = strlen(text);

    if (length >= pump->text_room - pump->text_size) {
        size_t room = 2 * pump->text_room + length + 1;
        char *larger = realloc(pump->text, room);
        if (!larger) {
            pump->is_out_of_memory = true;
            return;
        }
        pump->text = larger;
        pump->text_room = room;
    }
    memcpy(pump->text + pump->text_size, text, length);
    pump->text_size += length;
}

/* A server prints each message of a batch. Calls into Python would cost more than opening it. */
void pump_observe(void *arg, const sphinx_event_t *event)
{
    static const sphinx_shell_host_t host = { .print = _gather };
    pump_t *pump = arg;
    sphinx_shell_t shell;

    if (event->kind != SPHINX_EVENT_RECEIVED || pump->node->receiver || event->trace.next) {
        pump->observe(arg, event);
        return;
    }
    sphinx_shell_init(&shell, pump->node, &host, pump);
    sphinx_shell_event(&shell, event);
}

static struct msghdr _header(datagram_t *datagram, size_t length, size_t local_length)
{
    datagram->vector = (struct iovec){ datagram->data, length };
    return (struct msghdr){
        .msg_name = &datagram->peer,
        .msg_namelen = sizeof(datagram->peer),
        .msg_iov = &datagram->vector,
        .msg_iovlen = 1,
        .msg_control = local_length ? datagram->local : NULL,
        .msg_controllen = local_length,
    };
}

/* The bytes before the node's own, which go back with the reply */
static size_t _relay_size(const datagram_t *datagram)
{
    const struct sockaddr_in6 *peer = &datagram->peer.v6;
    bool relayed = peer->sin6_family == AF_INET6 && peer->sin6_port == htons(RELAY_PORT) &&
                   memcmp(&peer->sin6_addr, _router, sizeof(_router)) == 0;

    return relayed ? RELAY_HEADER_SIZE : 0;
}

static pki_endpoint_t _peer_of(const datagram_t *datagram)
{
    pki_endpoint_t peer = { .port = ntohs(datagram->peer.v4.sin_port) };

    if (datagram->peer.v4.sin_family == AF_INET) {
        memcpy(peer.address, _mapped, sizeof(_mapped));
        memcpy(&peer.address[sizeof(_mapped)], &datagram->peer.v4.sin_addr, 4);
    }
    else {
        memcpy(peer.address, &datagram->peer.v6.sin6_addr, sizeof(peer.address));
    }
    if (_relay_size(datagram)) {
        /* the interface tells the routers apart, and so the channels that their sensors share */
        memcpy(&peer.address[4], &datagram->peer.v6.sin6_scope_id, 4);
        memcpy(&peer.address[8], &datagram->data[1], 8);
    }
    return peer;
}

static bool _is_reply(const pump_queue_t *queue, const pki_endpoint_t *to)
{
    if (!queue->request) {
        return false;
    }
    pki_endpoint_t from = _peer_of(queue->request_datagram);
    return from.port == to->port && memcmp(from.address, to->address, sizeof(from.address)) == 0;
}

/* false if the node has no socket for that version of IP */
static bool _address(const pump_t *pump, datagram_t *datagram, const pki_endpoint_t *to)
{
    bool ipv6 = memcmp(to->address, _mapped, sizeof(_mapped)) != 0;

    memset(&datagram->peer, 0, sizeof(datagram->peer));
    datagram->peer.v4.sin_family = ipv6 ? AF_INET6 : AF_INET;
    datagram->peer.v4.sin_port = htons(to->port);
    if (ipv6) {
        memcpy(&datagram->peer.v6.sin6_addr, to->address, sizeof(to->address));
    }
    else {
        memcpy(&datagram->peer.v4.sin_addr, &to->address[sizeof(_mapped)], 4);
    }
    for (datagram->socket = 0; datagram->socket < pump->socket_count; datagram->socket++) {
        if (pump->is_ipv6[datagram->socket] == ipv6) {
            return true;
        }
    }
    return false;
}

bool pump_transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    pump_t *pump = arg;
    pump_queue_t *queue = pump->queue;
    size_t local_length = 0;
    size_t relay_size = 0;

    if (queue->count == QUEUE_MAX || length > DATAGRAM_MAX - RELAY_HEADER_SIZE) {
        return false;
    }
    datagram_t *datagram = &queue->out[queue->count];
    if (_is_reply(queue, to)) {
        relay_size = _relay_size(queue->request_datagram);
        memcpy(datagram, queue->request_datagram, offsetof(datagram_t, data) + relay_size);
        local_length = queue->request->msg_controllen;
    }
    else if (!_address(pump, datagram, to)) {
        return false;
    }
    memcpy(&datagram->data[relay_size], data, length);
    queue->out_headers[queue->count++].msg_hdr =
        _header(datagram, relay_size + length, local_length);
    return true;
}

/* The routing table picks the way back, whichever interface the request came in by. */
static void _forget_interface(struct msghdr *header)
{
    struct cmsghdr *local = CMSG_FIRSTHDR(header);

    if (local && local->cmsg_level == IPPROTO_IP) {
        ((struct in_pktinfo *)(void *)CMSG_DATA(local))->ipi_ifindex = 0;
    }
    else if (local) {
        ((struct in6_pktinfo *)(void *)CMSG_DATA(local))->ipi6_ifindex = 0;
    }
}

static void _receive(pump_t *pump, size_t socket)
{
    pump_queue_t *queue = pump->queue;

    for (size_t i = 0; i < BATCH; i++) {
        queue->in_headers[i].msg_hdr =
            _header(&queue->in[i], DATAGRAM_MAX, sizeof(queue->in[i].local));
    }
    int count = recvmmsg(pump->sockets[socket], queue->in_headers, BATCH, MSG_DONTWAIT, NULL);
    for (int i = 0; i < count; i++) {
        size_t length = queue->in_headers[i].msg_len;
        if (pump->paused_size && length == pump->paused_size) {
            pump->paused++;
            continue;
        }
        size_t relay_size = _relay_size(&queue->in[i]);
        if (relay_size && (length < relay_size || queue->in[i].data[0] != RELAY_VERSION)) {
            sphinx_node_count_drops(pump->node, SPHINX_DROP_malformed, 1);
            continue;
        }
        const pki_endpoint_t from = _peer_of(&queue->in[i]);
        _forget_interface(&queue->in_headers[i].msg_hdr);
        queue->in[i].socket = socket;
        queue->request = &queue->in_headers[i].msg_hdr;
        queue->request_datagram = &queue->in[i];
        sphinx_node_input(pump->node, &from, &queue->in[i].data[relay_size], length - relay_size);
        queue->request = NULL;
    }
}

void pump_work(pump_t *pump)
{
    for (size_t i = 0; i < pump->socket_count && pump->queue->count <= BATCH; i++) {
        _receive(pump, i);
    }
    for (unsigned i = 0; i < STEPS_MAX && !pump->held; i++) {
        if (sphinx_node_step(pump->node) > pump_now(pump)) {
            break;
        }
    }
}

void pump_flush(pump_t *pump)
{
    pump_queue_t *queue = pump->queue;

    for (size_t first = 0; first < queue->count;) {
        size_t socket = queue->out[first].socket;
        size_t end = first + 1;
        while (end < queue->count && queue->out[end].socket == socket) {
            end++;
        }
        int sent = socket < pump->socket_count
                       ? sendmmsg(pump->sockets[socket], &queue->out_headers[first],
                                  (unsigned)(end - first), MSG_DONTWAIT)
                       : 0;
        if (sent <= 0) {
            sphinx_node_count_drops(pump->node, SPHINX_DROP_send_failed, 1);
        }
        first += sent > 0 ? (size_t)sent : 1;
    }
    queue->count = 0;
}
