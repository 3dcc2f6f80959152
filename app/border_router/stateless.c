/* SPDX-License-Identifier: LGPL-2.1-only */

/* GNRC reaches a radio node's global address only through a neighbour entry. Its table of those
 * fills up, and a restart empties it. But the lower half of such an address is the node's EUI-64,
 * so the router needs no table. */

#include "net/gnrc/ipv6.h"
#include "net/gnrc/ipv6/nib.h"
#include "net/gnrc/netif/internal.h"
#include "net/icmpv6.h"
#include "net/protnum.h"
#include "router.h"

__typeof__(gnrc_ipv6_nib_get_next_hop_l2addr) __real_gnrc_ipv6_nib_get_next_hop_l2addr;
__typeof__(gnrc_ipv6_nib_handle_pkt) __real_gnrc_ipv6_nib_handle_pkt;

/* in the radio prefix, and RPL has no route of its own to it */
static bool _is_neighbour(const ipv6_addr_t *address)
{
    gnrc_ipv6_nib_ft_t route;

    return router_radio && ipv6_addr_match_prefix(address, &router_address) >= ROUTER_PREFIX_BITS &&
           (gnrc_ipv6_nib_ft_get(address, NULL, &route) < 0 || route.dst_len <= ROUTER_PREFIX_BITS);
}

/* Linux's flow label and a hop limit of 63 take 4 bytes of the first fragment, which can cost a
 * frame. The last hop has no use for either. */
static void _shorten(ipv6_hdr_t *header)
{
    if (header && header->nh == PROTNUM_UDP) {
        ipv6_hdr_set_tc(header, 0);
        ipv6_hdr_set_fl(header, 0);
        header->hl = 1;
    }
}

int __wrap_gnrc_ipv6_nib_get_next_hop_l2addr(const ipv6_addr_t *dst, gnrc_netif_t *netif,
                                             gnrc_pktsnip_t *pkt, gnrc_ipv6_nib_nc_t *nce)
{
    if (!_is_neighbour(dst)) {
        return __real_gnrc_ipv6_nib_get_next_hop_l2addr(dst, netif, pkt, nce);
    }
    _shorten(gnrc_ipv6_get_header(pkt));
    /* GNRC does take the link address from a link-local one */
    ipv6_addr_t link_local = *dst;
    ipv6_addr_set_link_local_prefix(&link_local);
    return __real_gnrc_ipv6_nib_get_next_hop_l2addr(&link_local, router_radio, pkt, nce);
}

/* A node that registers is told that it has succeeded, as it sends nothing before that. */
void __wrap_gnrc_ipv6_nib_handle_pkt(gnrc_netif_t *netif, const ipv6_hdr_t *ipv6,
                                     const icmpv6_hdr_t *icmpv6, size_t length)
{
    __real_gnrc_ipv6_nib_handle_pkt(netif, ipv6, icmpv6, length);
    if (netif == router_radio) {
        gnrc_ipv6_nib_nc_del(&ipv6->src, netif->pid);
    }
}
