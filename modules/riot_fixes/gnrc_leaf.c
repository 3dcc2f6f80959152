/* SPDX-License-Identifier: LGPL-2.1-only */

/* A host that has been given its address and its router still solicits and registers, and any
 * advertisement that it overhears starts that anew. RIOT can drop the solicitations only for a
 * whole image, and the rest not at all. */

#include "net/gnrc/ipv6/nib.h"
#include "net/gnrc/ndp.h"
#include "riot_fixes.h"
#include "wrap.h"

WRAP(gnrc_ndp_rtr_sol_send);
WRAP(gnrc_ndp_nbr_sol_send);
WRAP(gnrc_ipv6_nib_handle_pkt);

bool riot_fixes_is_leaf;

static bool _is_silent(const gnrc_netif_t *netif)
{
    return riot_fixes_is_leaf && netif->device_type == NETDEV_TYPE_IEEE802154;
}

void __wrap_gnrc_ndp_rtr_sol_send(gnrc_netif_t *netif, const ipv6_addr_t *dst)
{
    if (!_is_silent(netif)) {
        __real_gnrc_ndp_rtr_sol_send(netif, dst);
    }
}

void __wrap_gnrc_ndp_nbr_sol_send(const ipv6_addr_t *tgt, gnrc_netif_t *netif,
                                  const ipv6_addr_t *src, const ipv6_addr_t *dst,
                                  gnrc_pktsnip_t *ext_opts)
{
    if (!_is_silent(netif)) {
        __real_gnrc_ndp_nbr_sol_send(tgt, netif, src, dst, ext_opts);
    }
    else if (ext_opts) {
        gnrc_pktbuf_release(ext_opts);
    }
}

void __wrap_gnrc_ipv6_nib_handle_pkt(gnrc_netif_t *netif, const ipv6_hdr_t *ipv6,
                                     const icmpv6_hdr_t *icmpv6, size_t length)
{
    if (!_is_silent(netif)) {
        __real_gnrc_ipv6_nib_handle_pkt(netif, ipv6, icmpv6, length);
    }
}
