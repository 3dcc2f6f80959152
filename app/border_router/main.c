/* SPDX-License-Identifier: LGPL-2.1-only */

/* A border router. It relays for the sensors of rounds, and routes between two fixed prefixes for
 * the nodes of a continuous network. It is no Sphinx node, and holds no key. */

#include <stdio.h>

#include "event/periodic_callback.h"
#include "event/thread.h"
#include "net/gnrc/ipv6.h"
#include "net/gnrc/ipv6/nib.h"
#include "net/gnrc/netif.h"
#include "net/gnrc/netif/internal.h"
#include "net/gnrc/rpl.h"
#include "net/gnrc/sixlowpan.h"
#include "net/gnrc/sixlowpan/ctx.h"
#include "router.h"
#include "shell.h"

#if IS_USED(MODULE_WATCHDOG)
#  include "watchdog.h"
#else
#  define watchdog_feed() ((void)0)
#endif

#define RENEW_S 3600
#define CHECK_S 60

static const ipv6_addr_t _host = { .u8 = { 0xfe, 0x80, [15] = 1 } };

static ipv6_addr_t _prefixes[2]; /* by context id */

gnrc_netif_t *router_radio;
ipv6_addr_t router_address;

/* GNRC lets even a border router's own contexts and authority expire */
static void _renew(void *arg)
{
    (void)arg;
    for (unsigned id = 0; id < ARRAY_SIZE(_prefixes); id++) {
        gnrc_sixlowpan_ctx_update(id, &_prefixes[id], ROUTER_PREFIX_BITS, UINT16_MAX, true);
    }
    gnrc_ipv6_nib_abr_add(&router_address);
}

/* A thread of GNRC that hangs does not answer, and then the watchdog is not fed. */
static void _check(void *arg)
{
    uint8_t hops;

    (void)arg;
    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        gnrc_netapi_get(netif->pid, NETOPT_HOP_LIMIT, 0, &hops, sizeof(hops));
    }
    gnrc_netapi_get(gnrc_ipv6_pid, NETOPT_HOP_LIMIT, 0, &hops, sizeof(hops));
    gnrc_netapi_get(gnrc_sixlowpan_get_pid(), NETOPT_HOP_LIMIT, 0, &hops, sizeof(hops));
    watchdog_feed();
}

/* NULL, or what went wrong */
static const char *_set_up(void)
{
    gnrc_netif_t *radio = NULL;
    gnrc_netif_t *uplink = NULL;

    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        *(gnrc_netif_is_6ln(netif) ? &radio : &uplink) = netif;
    }
    if (!radio || !uplink) {
        return "it needs a radio and an uplink";
    }
    if (!ipv6_addr_from_str(&_prefixes[0], RADIO_PREFIX) ||
        !ipv6_addr_from_str(&_prefixes[1], UPLINK_PREFIX) ||
        ipv6_addr_match_prefix(&_prefixes[0], &_prefixes[1]) >= ROUTER_PREFIX_BITS) {
        return "RADIO_PREFIX and UPLINK_PREFIX must be two /64 prefixes, written like fd00:1::";
    }

    int index =
        gnrc_netif_ipv6_add_prefix(radio, _prefixes, ROUTER_PREFIX_BITS, UINT32_MAX, UINT32_MAX);
    if (index < 0 || gnrc_ipv6_nib_ft_add(NULL, 0, &_host, uplink->pid, 0) < 0) {
        return "GNRC has no room for its addresses";
    }
    router_address = radio->ipv6.addrs[index];
    router_radio = radio;
    _renew(NULL);
    gnrc_ipv6_nib_change_rtr_adv_iface(radio, true);
    gnrc_rpl_configure_root(radio, &router_address);
    return router_relay(uplink, &_host) ? NULL : "it cannot open its sockets";
}

int main(void)
{
    static event_periodic_callback_t renewal;
    static event_periodic_callback_t check;
    char line[SHELL_DEFAULT_BUFSIZE];
    const char *fault = _set_up();

    if (fault) {
        printf("border_router: error: %s\n", fault);
        return 1;
    }
    event_periodic_callback_create(&renewal, ZTIMER_SEC, RENEW_S, EVENT_PRIO_LOWEST, _renew, NULL);
    event_periodic_callback_create(&check, ZTIMER_SEC, CHECK_S, EVENT_PRIO_LOWEST, _check, NULL);
    puts("border_router: ready");
    shell_run(NULL, line, sizeof(line));
    return 0;
}
