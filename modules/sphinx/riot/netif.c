/* SPDX-License-Identifier: LGPL-2.1-only */

/* One image serves any node, so an interface takes the address that the directory has for it. */

#include <string.h>

#include "internal.h"
#include "net/gnrc/ipv6/nib.h"
#include "net/gnrc/netif/internal.h"
#include "net/gnrc/sixlowpan/ctx.h"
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

static ipv6_addr_t _address_of(const pki_endpoint_t *endpoint)
{
    ipv6_addr_t address;

    memcpy(&address, endpoint->address, sizeof(address));
    return address;
}

void sphinx_netif_refresh(const pki_endpoint_t *own, const pki_endpoint_t *gateway)
{
    const ipv6_addr_t prefixes[] = { _address_of(own), _address_of(gateway) };
    const gnrc_netif_t *netif = sphinx_netif_radio();
    ipv6_addr_t router = ipv6_addr_link_local_prefix;

    if (!netif || ipv6_addr_is_link_local(&prefixes[0])) {
        return;
    }
    /* the border router derives its own address from the prefix in the same way */
    memcpy(&router.u8[9], &prefixes[0].u8[1], 7);
    gnrc_ipv6_nib_ft_add(NULL, 0, &router, netif->pid, 0);
    for (uint8_t id = 0; IS_USED(MODULE_GNRC_SIXLOWPAN_CTX) && id < 2; id++) {
        gnrc_sixlowpan_ctx_update(id, &prefixes[id], 64, UINT16_MAX, true);
    }
}

/* Forgets what routers have said, as that would expire and take the address with it. */
static gnrc_netif_t *_become_leaf(gnrc_netif_t *netif, const pki_endpoint_t *own,
                                  const pki_endpoint_t *gateway)
{
    const ipv6_addr_t address = _address_of(own);
    gnrc_ipv6_nib_pl_t prefix;

    if (!_readdress(netif, &address)) {
        return NULL;
    }
    gnrc_ipv6_nib_stop_search_rtr(netif);
    while (gnrc_ipv6_nib_pl_iter(netif->pid, &(void *){ NULL }, &prefix)) {
        gnrc_ipv6_nib_pl_del(netif->pid, &prefix.pfx, prefix.pfx_len);
    }
    gnrc_ipv6_nib_ft_del(NULL, 0);
    /* the route first: after the address, GNRC has no room for it */
    sphinx_netif_refresh(own, gateway);
    if (!ipv6_addr_is_link_local(&address)) {
        gnrc_netif_ipv6_addr_remove(netif, (ipv6_addr_t *)&address);
        gnrc_netif_ipv6_addr_add(netif, &address, 64, GNRC_NETIF_IPV6_ADDRS_FLAGS_STATE_VALID);
    }
    return gnrc_netif_get_by_ipv6_addr(&address);
}

int sphinx_netif_adopt(const pki_endpoint_t *own, const pki_endpoint_t *gateway)
{
    const ipv6_addr_t address = _address_of(own);
    gnrc_netif_t *leaf = IS_USED(MODULE_SPHINX_SENSOR) && gateway ? sphinx_netif_radio() : NULL;

    if (ipv6_addr_is_ipv4_mapped(&address) || ipv6_addr_is_loopback(&address)) {
        return SPHINX_ERR_ADDRESS;
    }
    if (IS_USED(MODULE_SPHINX_SENSOR)) {
        riot_fixes_is_leaf = leaf != NULL;
    }
    const gnrc_netif_t *netif = leaf ? _become_leaf(leaf, own, gateway) : _adopt(&address);
    if (!netif) {
        return SPHINX_ERR_ADDRESS;
    }
#if IS_USED(MODULE_SPHINX_RPL)
    if (!leaf) {
        _set_forwarding(netif, NETOPT_ENABLE);
        gnrc_rpl_init(netif->pid);
    }
#endif
    return ipv6_addr_is_link_local(&address) ? netif->pid : 0;
}
