/* SPDX-License-Identifier: LGPL-2.1-only */

/* The node's socket. */

#include <string.h>

#include "internal.h"
#include "net/sock/async.h"
#include "net/sock/udp.h"
#include "riot_fixes.h"

static sock_udp_t _sock;
static uint16_t _netif;
static bool _open;

static void _on_sock(sock_udp_t *sock, sock_async_flags_t flags, void *arg)
{
    (void)sock;
    (void)arg;
    if (flags & SOCK_ASYNC_MSG_RECV) {
        sphinx_thread_wake();
    }
}

int sphinx_udp_open(const pki_node_t *self, bool sensor)
{
    const bool own_port = !sensor || (self->endpoint.port && !sphinx_netif_radio());
    const sock_udp_ep_t local = { .family = AF_INET6,
                                  .port = own_port ? self->endpoint.port : SPHINX_RADIO_PORT };
    int netif = sphinx_netif_adopt(&self->endpoint, sensor);

    if (netif < 0) {
        return netif;
    }
    if (sock_udp_create(&_sock, &local, NULL, 0) < 0) {
        return SPHINX_ERR_PORT;
    }
    sock_udp_set_cb(&_sock, _on_sock, NULL);
    if (IS_USED(MODULE_RIOT_FIXES_GNRC_DROPS)) {
        riot_fixes_watch_queue(&_sock.reg.mbox);
    }
    _netif = (uint16_t)netif;
    _open = true;
    return 0;
}

/* false once the socket's queue is empty */
static bool _take_one(void)
{
    sock_udp_ep_t remote;
    void *data;
    void *context = NULL;
    ssize_t length = sock_udp_recv_buf(&_sock, &data, &context, 0, &remote);

    if (context) {
        pki_endpoint_t from = { .port = remote.port };
        memcpy(from.address, remote.addr.ipv6, sizeof(from.address));
        sphinx_node_input(&sphinx_riot_node, &from, data, (size_t)length);
        sock_udp_recv_buf(&_sock, &data, &context, 0, NULL); /* releases it */
    }
    return length != -EAGAIN;
}

bool sphinx_udp_drain(void)
{
    for (unsigned i = 0; i < GNRC_SOCK_MBOX_SIZE; i++) {
        if (!_open || !_take_one()) {
            return false;
        }
    }
    return true;
}

void sphinx_udp_close(void)
{
    sock_udp_close(&_sock);
    /* closing leaves the queue as it is, and its datagrams would stay in the packet buffer */
    sphinx_udp_drain();
    _open = false;
}

bool sphinx_udp_transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    (void)arg;
    sock_udp_ep_t remote = { .family = AF_INET6, .netif = _netif, .port = to->port };

    memcpy(remote.addr.ipv6, to->address, sizeof(to->address));
    /* with gnrc_tx_sync, this returns when the last fragment has left: one datagram at a time */
    return sock_udp_send(&_sock, data, length, &remote) >= 0;
}
