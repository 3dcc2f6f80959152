/* SPDX-License-Identifier: LGPL-2.1-only */

/* GNRC counts only some of its losses. */

#include "mbox.h"
#include "modules.h"
#include "net/gnrc/netif.h"
#include "net/gnrc/pktbuf.h"
#include "riot_fixes.h"
#include "wrap.h"

static const void *_watched;
static unsigned _buffer_full;
static unsigned _queue_full;

WRAP(gnrc_pktbuf_add);
WRAP(_mbox_put);

void riot_fixes_watch_queue(const void *mbox)
{
    _watched = mbox;
}

gnrc_pktsnip_t *__wrap_gnrc_pktbuf_add(gnrc_pktsnip_t *next, const void *data, size_t size,
                                       gnrc_nettype_t type)
{
    gnrc_pktsnip_t *snip = __real_gnrc_pktbuf_add(next, data, size, type);

    if (!snip) {
        _buffer_full++;
    }
    return snip;
}

int __wrap__mbox_put(mbox_t *mbox, msg_t *msg, int blocking)
{
    int stored = __real__mbox_put(mbox, msg, blocking);

    if (!stored && mbox == _watched) {
        _queue_full++;
    }
    return stored;
}

#if IS_USED(MODULE_GNRC_SIXLOWPAN_FRAG_STATS)
#  include "net/gnrc/sixlowpan/frag/rb.h"
#  include "net/gnrc/sixlowpan/frag/stats.h"

static unsigned _fragments;

WRAP(gnrc_sixlowpan_frag_rb_add);

gnrc_sixlowpan_frag_rb_t *__wrap_gnrc_sixlowpan_frag_rb_add(gnrc_netif_hdr_t *netif_hdr,
                                                            gnrc_pktsnip_t *frag, size_t offset,
                                                            unsigned page)
{
    _fragments++;
    return __real_gnrc_sixlowpan_frag_rb_add(netif_hdr, frag, offset, page);
}
#endif

void riot_fixes_report_drops(void (*report)(const char *name, unsigned count))
{
    unsigned radio_failed = 0;

    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        radio_failed += netif->stats.tx_failed;
    }
    report("drop_gnrc_radio", radio_failed);
    report("drop_gnrc_buffer_full", _buffer_full);
    report("drop_gnrc_queue_full", _queue_full);
#if IS_USED(MODULE_GNRC_SIXLOWPAN_FRAG_STATS)
    const gnrc_sixlowpan_frag_stats_t *frag = gnrc_sixlowpan_frag_stats_get();
    report("drop_gnrc_reassembly_full", frag->rbuf_full);
    report("drop_gnrc_fragmenter_busy", frag->frag_full);
    report("drop_gnrc_lone_fragments", _fragments - frag->fragments);
#endif
}
