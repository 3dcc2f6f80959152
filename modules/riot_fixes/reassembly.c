/* SPDX-License-Identifier: LGPL-2.1-only */

/* GNRC ages incomplete datagrams by the microsecond clock. Its timer for that would keep a board
 * awake for the whole timeout after each fragment, and without the timer that clock stands still.
 * So here they go when the application says so, whatever their age. */

#include "container.h"
#include "net/gnrc/sixlowpan.h"
#include "net/gnrc/sixlowpan/config.h"
#include "net/gnrc/sixlowpan/frag/rb.h"
#include "riot_fixes.h"
#include "wrap.h"
#include "ztimer.h"

WRAP(ztimer_set_msg);
WRAP(gnrc_sixlowpan_frag_rb_dispatch_when_complete);
WRAP(gnrc_sixlowpan_frag_rb_gc);

/* GNRC keeps its table to itself. These are the entries of it that have been seen in use. */
static gnrc_sixlowpan_frag_rb_t *_entries[CONFIG_GNRC_SIXLOWPAN_FRAG_RBUF_SIZE];

void __wrap_ztimer_set_msg(ztimer_clock_t *clock, ztimer_t *timer, uint32_t offset, msg_t *msg,
                           kernel_pid_t target)
{
    if (clock != ZTIMER_USEC || msg->type != GNRC_SIXLOWPAN_FRAG_RB_GC_MSG) {
        __real_ztimer_set_msg(clock, timer, offset, msg, target);
    }
}

/* follows each fragment that has got an entry */
int __wrap_gnrc_sixlowpan_frag_rb_dispatch_when_complete(gnrc_sixlowpan_frag_rb_t *entry,
                                                         gnrc_netif_hdr_t *netif)
{
    for (unsigned i = 0; i < ARRAY_SIZE(_entries); i++) {
        if (!_entries[i] || _entries[i] == entry) {
            _entries[i] = entry;
            break;
        }
    }
    return __real_gnrc_sixlowpan_frag_rb_dispatch_when_complete(entry, netif);
}

/* Only the message below leads here, on the 6LoWPAN thread. */
void __wrap_gnrc_sixlowpan_frag_rb_gc(void)
{
    ztimer_acquire(ZTIMER_USEC);
    uint32_t long_ago = ztimer_now(ZTIMER_USEC) - CONFIG_GNRC_SIXLOWPAN_FRAG_RBUF_TIMEOUT_US - 1;

    for (unsigned i = 0; i < ARRAY_SIZE(_entries) && _entries[i]; i++) {
        _entries[i]->super.arrival = long_ago;
    }
    __real_gnrc_sixlowpan_frag_rb_gc();
    ztimer_release(ZTIMER_USEC);
}

void riot_fixes_drop_fragments(void)
{
    msg_send(&(msg_t){ .type = GNRC_SIXLOWPAN_FRAG_RB_GC_MSG }, gnrc_sixlowpan_get_pid());
}
