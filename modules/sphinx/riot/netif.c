/* SPDX-License-Identifier: LGPL-2.1-only */

/* One image serves any node, so an interface takes the address that the directory has for it.
 * A sensor on a radio is the exception: it keeps its own link-local address. */

#include <string.h>

#include "internal.h"
#include "net/gnrc/ipv6/nib.h"
#include "net/gnrc/netif/internal.h"
#include "riot_fixes.h"

#if IS_USED(MODULE_SPHINX_RPL)
#  include "auto_init_utils.h"
#  include "net/gnrc/rpl.h"
#endif

gnrc_netif_t *sphinx_netif_radio(void)
{
    gnrc_netif_t *netif = NULL;

    while ((netif = gnrc_netif_iter(netif)) && netif->device_type != NETDEV_TYPE_IEEE802154) {
    }
    return netif;
}

#if IS_USED(MODULE_SPHINX_RPL)
static void _set_forwarding(const gnrc_netif_t *netif, netopt_enable_t state)
{
    gnrc_netapi_set(netif->pid, NETOPT_IPV6_FORWARDING, 0, &state, sizeof(state));
}

/* A node is no router until it has its address. Otherwise its neighbours would go on registering
 * with the one that it gives up, and their own addresses would lapse. */
static void _hold_routing(void)
{
    const gnrc_netif_t *netif = sphinx_netif_radio();

    if (netif) {
        _set_forwarding(netif, NETOPT_DISABLE);
    }
}

/* after the network interfaces */
AUTO_INIT(_hold_routing, 1608);
#endif

/* On 6LoWPAN, an address's lower half comes from the EUI-64, and a global prefix from a router. */
static bool _readdress(gnrc_netif_t *netif, const ipv6_addr_t *address)
{
    ipv6_addr_t old[CONFIG_GNRC_NETIF_IPV6_ADDRS_NUMOF];
    uint8_t eui64[8];

    memcpy(eui64, &address->u8[8], sizeof(eui64));
    eui64[0] ^= 0x02;
    if (netif->l2addr_len == sizeof(eui64) && !memcmp(netif->l2addr, eui64, sizeof(eui64))) {
        return true;
    }
    if (gnrc_netapi_set(netif->pid, NETOPT_ADDRESS_LONG, 0, eui64, sizeof(eui64)) < 0) {
        return false;
    }
    gnrc_ipv6_nib_iface_down(netif, false);
    int size = gnrc_netif_ipv6_addrs_get(netif, old, sizeof(old));
    for (int i = 0; i < size / (int)sizeof(old[0]); i++) {
        gnrc_netif_ipv6_addr_remove(netif, &old[i]);
    }
    gnrc_ipv6_nib_iface_up(netif);
    return true;
}

/* the interface that has the address, or will have it once a router has answered; else NULL */
static gnrc_netif_t *_adopt(const ipv6_addr_t *address)
{
    gnrc_netif_t *netif = gnrc_netif_get_by_ipv6_addr(address);

    if (netif) {
        return netif;
    }
    if ((netif = sphinx_netif_radio())) {
        bool done = _readdress(netif, address) &&
                    (!ipv6_addr_is_link_local(address) || gnrc_netif_get_by_ipv6_addr(address));
        return done ? netif : NULL;
    }
    netif = gnrc_netif_iter(NULL);
    if (!netif ||
        gnrc_netif_ipv6_addr_add(netif, address, 64, GNRC_NETIF_IPV6_ADDRS_FLAGS_STATE_VALID) < 0) {
        return NULL;
    }
    return netif;
}

int sphinx_netif_adopt(const pki_endpoint_t *own, bool sensor)
{
    gnrc_netif_t *netif = sphinx_netif_radio();
    ipv6_addr_t address;

    if (IS_USED(MODULE_SPHINX_SENSOR)) {
        riot_fixes_is_leaf = sensor && netif;
        if (riot_fixes_is_leaf) {
            gnrc_ipv6_nib_stop_search_rtr(netif);
            return netif->pid;
        }
        if (sensor && !own->port) {
            return 0;
        }
    }
    memcpy(&address, own->address, sizeof(address));
    if (ipv6_addr_is_ipv4_mapped(&address) || ipv6_addr_is_loopback(&address) ||
        !(netif = _adopt(&address))) {
        return SPHINX_ERR_ADDRESS;
    }
#if IS_USED(MODULE_SPHINX_RPL)
    _set_forwarding(netif, NETOPT_ENABLE);
    gnrc_rpl_init(netif->pid);
#endif
    return ipv6_addr_is_link_local(&address) ? netif->pid : 0;
}
