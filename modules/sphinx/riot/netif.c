/* SPDX-License-Identifier: LGPL-2.1-only */

/* One image serves any node, so the radio takes the address that the directory has for it. */

#include <string.h>

#include "internal.h"
#include "net/gnrc/netif.h"
#include "net/gnrc/netif/internal.h"

/* On 6LoWPAN, neighbours work a link-local address's EUI-64 out from the address itself. */
static int _readdress(gnrc_netif_t *netif, const ipv6_addr_t *address)
{
    ipv6_addr_t old[CONFIG_GNRC_NETIF_IPV6_ADDRS_NUMOF];
    int size = gnrc_netif_ipv6_addrs_get(netif, old, sizeof(old));
    uint8_t eui64[8];

    memcpy(eui64, &address->u8[8], sizeof(eui64));
    eui64[0] ^= 0x02;
    if (gnrc_netapi_set(netif->pid, NETOPT_ADDRESS_LONG, 0, eui64, sizeof(eui64)) < 0) {
        return SPHINX_ERR_ADDRESS;
    }
    for (int i = 0; i < size / (int)sizeof(old[0]); i++) {
        if (ipv6_addr_is_link_local(&old[i])) {
            gnrc_netif_ipv6_addr_remove(netif, &old[i]);
        }
    }
    if (gnrc_netif_ipv6_addr_add(netif, address, 64, GNRC_NETIF_IPV6_ADDRS_FLAGS_STATE_VALID) < 0) {
        return SPHINX_ERR_ADDRESS;
    }
    return netif->pid;
}

int sphinx_netif_adopt(const pki_endpoint_t *own)
{
    ipv6_addr_t address;

    memcpy(&address, own->address, sizeof(address));
    if (ipv6_addr_is_ipv4_mapped(&address) || ipv6_addr_is_loopback(&address)) {
        return SPHINX_ERR_ADDRESS;
    }
    if (!ipv6_addr_is_link_local(&address)) {
        return 0; /* it comes from a router, or from the application */
    }

    gnrc_netif_t *netif = gnrc_netif_get_by_ipv6_addr(&address);
    if (netif) {
        return netif->pid;
    }
    while ((netif = gnrc_netif_iter(netif))) {
        if (netif->device_type == NETDEV_TYPE_IEEE802154) {
            return _readdress(netif, &address);
        }
    }
    return SPHINX_ERR_ADDRESS;
}
