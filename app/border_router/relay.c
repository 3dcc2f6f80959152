/* SPDX-License-Identifier: LGPL-2.1-only */

/* Carries datagrams between the sensors of rounds and the gateway on the uplink.
 *
 * Both links use only link-local addresses, so nothing here depends on the floor or the network. A
 * sensor seeks at the address of all routers, and then talks to one that has answered. On the
 * uplink a datagram has a header that names its sensor, and the gateway puts the same header before
 * its answer. So the router keeps nothing between the two.
 *
 *     +---------+-------------------------------------+-----------------------+
 *     | 1       | lower half of the sensor's address  | the sensor's datagram |
 *     +---------+-------------------------------------+-----------------------+
 *      version   8 bytes
 */

#include <string.h>

#include "event/thread.h"
#include "net/gnrc/netif/internal.h"
#include "net/sock/async/event.h"
#include "net/sock/udp.h"
#include "riot_fixes.h"
#include "router.h"

#define RADIO_PORT  61621
#define UPLINK_PORT 61622
#define VERSION     1

/* A sensor listens while its answer backs off, and has the channel to itself in its turn. */
#define MIN_BACKOFF 1

typedef struct {
    uint8_t version;
    uint8_t sensor[8];
} header_t;

static sock_udp_t _radio;
static sock_udp_t _uplink;
static sock_udp_ep_t _gateway = { .family = AF_INET6, .port = UPLINK_PORT };

static void _pass_up(const sock_udp_ep_t *from, uint8_t *data, size_t length)
{
    header_t header = { .version = VERSION };
    iolist_t payload = { .iol_base = data, .iol_len = length };
    iolist_t datagram = { .iol_next = &payload, .iol_base = &header, .iol_len = sizeof(header) };

    if (from->netif == router_radio->pid && from->port == RADIO_PORT &&
        ipv6_addr_is_link_local((const ipv6_addr_t *)&from->addr)) {
        memcpy(header.sensor, &from->addr.ipv6[8], sizeof(header.sensor));
        sock_udp_sendv(&_uplink, &datagram, &_gateway);
    }
}

static void _pass_down(const sock_udp_ep_t *from, uint8_t *data, size_t length)
{
    const header_t *header = (const header_t *)data;
    sock_udp_ep_t sensor = {
        .family = AF_INET6,
        .addr.ipv6 = { 0xfe, 0x80 },
        .netif = (uint16_t)router_radio->pid,
        .port = RADIO_PORT,
    };

    if (from->netif == _gateway.netif && length > sizeof(*header) && header->version == VERSION) {
        memcpy(&sensor.addr.ipv6[8], header->sensor, sizeof(header->sensor));
        riot_fixes_set_min_backoff(MIN_BACKOFF);
        sock_udp_send(&_radio, data + sizeof(*header), length - sizeof(*header), &sensor);
    }
}

/* One event may stand for several datagrams. */
static void _drain(sock_udp_t *sock, sock_async_flags_t flags, void *arg)
{
    (void)flags;
    (void)arg;
    for (ssize_t length = 0; length != -EAGAIN;) {
        sock_udp_ep_t from;
        void *data;
        void *context = NULL;

        length = sock_udp_recv_buf(sock, &data, &context, 0, &from);
        if (context) {
            (sock == &_radio ? _pass_up : _pass_down)(&from, data, (size_t)length);
            sock_udp_recv_buf(sock, &data, &context, 0, NULL); /* releases it */
        }
    }
}

static bool _listen(sock_udp_t *sock, const gnrc_netif_t *netif, uint16_t port)
{
    const sock_udp_ep_t local = { .family = AF_INET6, .netif = (uint16_t)netif->pid, .port = port };

    if (sock_udp_create(sock, &local, NULL, 0) < 0) {
        return false;
    }
    sock_udp_event_init(sock, EVENT_PRIO_LOWEST, _drain, NULL);
    return true;
}

bool router_relay(const gnrc_netif_t *uplink, const ipv6_addr_t *host)
{
    memcpy(&_gateway.addr, host, sizeof(*host));
    _gateway.netif = (uint16_t)uplink->pid;
    return gnrc_netif_ipv6_group_join_internal(router_radio, &ipv6_addr_all_routers_link_local) >=
               0 &&
           _listen(&_uplink, uplink, UPLINK_PORT) && _listen(&_radio, router_radio, RADIO_PORT);
}
